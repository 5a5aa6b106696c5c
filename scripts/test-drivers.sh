#!/usr/bin/env bash
# Runs the tests on the named drivers and systems, or on every driver that can be found or installed.
# shellcheck disable=SC2317 # the on_* functions are called by name
set -euo pipefail
source scripts/install.sh
prefixes=$PWD/build/drivers
source scripts/other-systems.sh

build_tests() { cmake --preset test --log-level=WARNING >/dev/null && cmake --build --preset test; }

run_suite() { build_tests && env "$@" ctest --preset test -L 'suite|examples' -j "$(nproc)"; }

# Gives 77 if the packages cannot be had.
from_conda_forge() {
  local prefix=$prefixes/$1
  shift
  [[ -d $prefix/conda-meta ]] && return
  command -v micromamba >/dev/null || { echo "Install micromamba to get $* from conda-forge." && return 77; }
  echo "Installing $* in $prefix"
  micromamba create -y -q -p "$prefix" -c conda-forge "$@" || return 77
}

on_pocl() { run_suite CLRUN_DEVICE=portable && CLRUN_DEVICE=portable build/test/tests/clrun_tests '[endless],[every-type]'; }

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
  build_tests || return
  local log=build/test/oclgrind.log
  # Without its cache of freed blocks, glibc notices a heap that is corrupted at exit.
  GLIBC_TUNABLES=glibc.malloc.tcache_count=0 CLRUN_KERNEL_PATH=kernels CLRUN_CACHE_DIR=build/test/cache \
    oclgrind --check-api --data-races build/test/tests/clrun_tests '~[large]~[unsafe]~[.]' 2>"$log" || return
  ! grep -E -A8 '^\s+Error: |data race|^Invalid |divergence|Unaligned|FATAL' <(grep -v CL_BUILD_PROGRAM_FAILURE "$log")
}

# It is only unpacked, so that it does not become the machine's default.
on_rusticl() {
  local root=$prefixes/rusticl
  need libclc-15 && scripts/sysroot.sh "$root" "$(dpkg --print-architecture)" mesa-opencl-icd || return 77
  mkdir -p "$root/vendors" && cp "$root/etc/OpenCL/vendors/rusticl.icd" "$root/vendors"
  local libraries=("$root"/usr/lib/*-linux-gnu)
  local use=(OCL_ICD_VENDORS="$root/vendors" LD_LIBRARY_PATH="${libraries[0]}")
  run_suite "${use[@]}" RUSTICL_ENABLE=llvmpipe || return
  [[ $(env -u RUSTICL_ENABLE "${use[@]}" build/test/tools/clrun/clrun devices 2>&1) == *RUSTICL_ENABLE* ]]
}

# The suite on PoCL, behind a driver that acts as another vendor's.
on_simulated() {
  build_tests && ctest --preset test -C simulated -L simulated -j "$(nproc)"
}

names=("$@")
(($#)) || names=(pocl oclgrind pocl7 intel rusticl nvidia simulated)
summary=() failed=0
for name in "${names[@]}"; do
  if ! declare -F "on_$name" >/dev/null; then
    echo "Unknown name $name; choose from: $(compgen -A function on_ | cut -c4- | xargs)" >&2
    exit 2
  fi
  echo "== $name"
  status=0
  "on_$name" || status=$?
  case $status in
  0) summary+=("$name: passed") ;;
  77) summary+=("$name: not available") && failed=$((failed || $# > 0)) ;;
  *) summary+=("$name: FAILED") && failed=1 ;;
  esac
done
printf '%s\n' "${summary[@]}"
exit "$failed"
