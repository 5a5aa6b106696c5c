#!/usr/bin/env bash
# Makes the Conan or the vcpkg package (default: both), and runs a kernel with it outside the checkout.
# The system's OpenCL stands in for the registry's, so only the tool itself is ever downloaded.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/install.sh
root=$PWD

if (($# > 1)) || [[ ! ${1:-conan} =~ ^(conan|vcpkg)$ ]]; then
  echo "Usage: scripts/try-packages.sh [conan|vcpkg]" >&2
  exit 2
fi
need "${FOR_BUILDING[@]}"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export CMAKE_GENERATOR=Ninja

# Takes the version that was installed, then arguments for CMake.
consume() {
  cp -r "$root/packaging/consumer" .
  cmake -S consumer -B build -DPACKAGE_VERSION="$1" "${@:2}"
  # find_package() would also settle for a clrun that is installed on the system.
  if ! grep -F "clrun_DIR:PATH=$PWD/" build/CMakeCache.txt; then
    echo "CMake found another clrun than the package's." >&2
    exit 1
  fi
  cmake --build build
  build/with_clrun
  build/with_compiled
}

try_conan() {
  PATH=$PATH:$root/build/conan/bin
  if ! command -v conan >/dev/null; then
    echo "Installing Conan in build/conan"
    need python3-venv
    python3 -m venv "$root/build/conan"
    "$root/build/conan/bin/pip" install --quiet 'conan>=2.1,<3'
  fi
  export CONAN_HOME=$PWD/home
  conan --version
  conan profile detect
  cat >system <<'TEXT'
include(default)
[settings]
build_type=Debug
compiler.cppstd=17
[platform_requires]
opencl-headers/2023.02.06
opencl-clhpp-headers/2023.02.06
opencl-icd-loader/2023.02.06
TEXT
  conan create "$root" --profile ./system --no-remote
  conan install --requires 'clrun/[*]' --profile ./system --no-remote -g CMakeDeps -g CMakeToolchain -of generated
  consume "$(conan list 'clrun/*' | sed -n 's|^ *clrun/||p')" \
    -DCMAKE_TOOLCHAIN_FILE="$PWD/generated/conan_toolchain.cmake" -DCMAKE_BUILD_TYPE=Debug
}

try_vcpkg() {
  if [[ -n ${VCPKG_ROOT:-} ]]; then
    PATH=$VCPKG_ROOT:$PATH
  else
    if [[ ! -x $root/build/vcpkg/bin/vcpkg ]]; then
      if ! command -v micromamba >/dev/null; then
        echo "Set VCPKG_ROOT, or install micromamba so that vcpkg can come from conda-forge." >&2
        exit 1
      fi
      echo "Installing vcpkg in build/vcpkg"
      micromamba create --quiet --yes --prefix "$root/build/vcpkg" --override-channels -c conda-forge vcpkg
    fi
    export VCPKG_ROOT=$root/build/vcpkg/share/vcpkg
    PATH=$PATH:$root/build/vcpkg/bin
  fi
  export VCPKG_DISABLE_METRICS=1 VCPKG_FORCE_SYSTEM_BINARIES=1
  vcpkg version
  mkdir -p system/opencl downloads
  echo '{"name": "opencl", "version-string": "system"}' >system/opencl/vcpkg.json
  echo 'set(VCPKG_POLICY_EMPTY_PACKAGE enabled)' >system/opencl/portfile.cmake
  vcpkg install clrun --overlay-ports="$root/packaging/vcpkg" --overlay-ports=system \
    --binarysource=clear --enforce-port-checks --x-install-root=installed \
    --downloads-root=downloads --x-buildtrees-root=buildtrees --x-packages-root=packages
  consume "$(vcpkg list clrun --x-install-root=installed | awk '{print $2}')" \
    -DCMAKE_TOOLCHAIN_FILE="$VCPKG_ROOT/scripts/buildsystems/vcpkg.cmake" -DVCPKG_INSTALLED_DIR="$PWD/installed"
}

for tool in ${1:-conan vcpkg}; do
  mkdir "$work/$tool"
  cd "$work/$tool"
  "try_$tool"
  echo "== $tool: both targets ran the embedded kernel correctly"
done
