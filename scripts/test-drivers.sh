#!/usr/bin/env bash
# Runs the built tests on the named drivers, or on every one that can be found or installed.
# shellcheck disable=SC2317 # the on_* functions are called by name
set -euo pipefail
source scripts/install.sh
prefixes=$PWD/build/drivers

run_suite() { env "$@" ctest --preset test -L 'suite|examples' -j "$(nproc)"; }

# Gives 77 if the packages cannot be had.
from_conda_forge() {
  local prefix=$prefixes/$1
  shift
  [[ -d $prefix/etc/OpenCL/vendors ]] && return
  command -v micromamba >/dev/null || { echo "Install micromamba to get $* from conda-forge." && return 77; }
  echo "Installing $* in $prefix"
  micromamba create -y -q -p "$prefix" -c conda-forge "$@" || return 77
}

on_pocl() { run_suite CLRUN_DEVICE=portable; }

on_pocl7() {
  from_conda_forge pocl7 pocl-cpu pocl-remote || return
  run_suite OCL_ICD_VENDORS="$prefixes/pocl7/etc/OpenCL/vendors" CLRUN_DEVICE=portable
}

on_intel() {
  from_conda_forge intel intel-opencl-rt || return
  run_suite OCL_ICD_VENDORS="$prefixes/intel/etc/OpenCL/vendors" CLRUN_DEVICE=intel \
    LD_LIBRARY_PATH="$prefixes/intel/lib:$prefixes/intel/lib/intel-ocl-cpu"
}

on_nvidia() {
  nvidia-smi -L 2>/dev/null || return 77
  run_suite OCL_ICD_FILENAMES=libnvidia-opencl.so.1 CLRUN_DEVICE=nvidia
}

# Oclgrind reports in its log, and leaves the exit code alone. Some tests build wrong source on purpose.
on_oclgrind() {
  need oclgrind || return 77
  local log=build/test/oclgrind.log
  CLRUN_KERNEL_PATH=kernels CLRUN_CACHE_DIR=build/test/cache \
    oclgrind --check-api --data-races build/test/tests/clrun_tests '~[large]~[unsafe]~[.]' 2>"$log" || return
  ! grep -E -A8 '^\s+Error: |data race|^Invalid |divergence|Unaligned|FATAL' <(grep -v CL_BUILD_PROGRAM_FAILURE "$log")
}

drivers=("$@")
(($#)) || drivers=(pocl oclgrind pocl7 intel nvidia)
summary=() failed=0
for driver in "${drivers[@]}"; do
  if ! declare -F "on_$driver" >/dev/null; then
    echo "Unknown driver $driver; choose from pocl, oclgrind, pocl7, intel and nvidia." >&2
    exit 2
  fi
  echo "== $driver"
  status=0
  "on_$driver" || status=$?
  case $status in
  0) summary+=("$driver: passed") ;;
  77) summary+=("$driver: not available") && failed=$((failed || $# > 0)) ;;
  *) summary+=("$driver: FAILED") && failed=1 ;;
  esac
done
printf '%s\n' "${summary[@]}"
exit "$failed"
