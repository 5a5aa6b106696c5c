# shellcheck shell=bash disable=SC2034
# Installs the Debian packages that a command lacks. What counts is whether a thing works, not how it came.

FOR_BUILDING=(g++ cmake ninja-build opencl-c-headers opencl-clhpp-headers ocl-icd-opencl-dev pocl-opencl-icd)
FOR_TESTS=("${FOR_BUILDING[@]}" catch2 git pkg-config python3 libeigen3-dev libboost-dev xtensor-dev)
FOR_BENCHMARKS=("${FOR_BUILDING[@]}" libbenchmark-dev libboost-dev)
FOR_LINTING=(clang clang-format clang-tidy libclang-rt-dev g++-mingw-w64-x86-64-posix shellcheck python3-venv
  libclblast-dev libopenmpi-dev libopencv-core-dev)
FOR_REAL_SUITES=(clang python3-venv libeigen3-dev libboost-test-dev clblast-tests libopencv-highgui-dev)

has_header() {
  printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$1" | "${CXX:-c++}" -x c++ -E - &>/dev/null
}

is_there() {
  case $1 in
  g++) command -v "${CXX:-c++}" ;;
  ninja-build) command -v ninja ;;
  g++-mingw-w64-x86-64-posix) command -v x86_64-w64-mingw32-g++-posix ;;
  g++-*) command -v "${1#g++-}-g++" ;;
  qemu-user-static) command -v qemu-aarch64-static ;;
  wine64 | libclc-15 | libc++* | libboost-test-dev | clblast-tests | libopencv-highgui-dev)
    dpkg-query --status "$1" | grep 'ok installed' ;;
  opencl-c-headers) has_header CL/cl.h ;;
  opencl-clhpp-headers) has_header CL/opencl.hpp ;;
  catch2) has_header catch2/catch.hpp || has_header catch2/catch_test_macros.hpp ;;
  libbenchmark-dev) has_header benchmark/benchmark.h ;;
  libboost-dev) has_header boost/compute/core.hpp ;;
  xtensor-dev) has_header xtensor/xtensor.hpp ;;
  libeigen3-dev) pkg-config --exists eigen3 ;;
  libopencv-core-dev) has_header opencv4/opencv2/core.hpp ;;
  libclblast-dev) has_header clblast.h ;;
  libopenmpi-dev) command -v mpicxx ;;
  libclang-rt-dev) compgen -G "$(clang -print-resource-dir)/lib/*/libclang_rt.asan*" ;;
  ocl-icd-opencl-dev) [[ $("${CXX:-c++}" -print-file-name=libOpenCL.so) == /* ]] ;;
  pocl-opencl-icd) grep -qs pocl /etc/OpenCL/vendors/*.icd ;;
  python3-venv) python3 -c 'import ensurepip' ;;
  *) command -v "$1" ;;
  esac &>/dev/null
}

need() {
  local package missing=() as_root=()
  for package in "$@"; do
    is_there "$package" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ! command -v apt-get >/dev/null; then
    echo "Missing, by their Debian names: ${missing[*]}. Install them, or use the CMake presets directly." >&2
    return 1
  fi
  echo "Installing what is missing: ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
}
