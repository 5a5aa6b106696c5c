#!/usr/bin/env bash
# Gets clrun in one way, in a folder outside the checkout, and runs a kernel with it. Since each build takes
# long, a way that only wraps another is held against that one.
set -euxo pipefail
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export CMAKE_GENERATOR=Ninja

mkdir source
cp -r "$here"/../../{CMakeLists.txt,LICENSE,cmake,include,src} source
cp -r "$here/simple" .

configure_source() { cmake -S source -B staged -DBUILD_TESTING=OFF -DCLRUN_BUILD_EXAMPLES=OFF "$@"; }

# Leaves a package that was installed somewhere else, and nothing of where it came from.
install_and_move() {
  configure_source
  cmake --install staged --prefix "$work/first"
  mv first "$1"
  rm -r source staged
}

pack() {
  configure_source
  cpack --config staged/CPackConfig.cmake -G "$1" -B packages
  cmake --install staged --prefix "$work/installed"
}

with_cmake() {
  cmake -S simple -B build -DWAY="$1" -DCLRUN_FROM="$2"
  cmake --build build
  build/simple
}

by_hand() {
  "$CXX" -std=c++17 simple/main.cpp "$@" -o program
  ./program
}

with_settings() {
  "$CXX" -std=c++17 -Wall -Wextra -Wpedantic -Wconversion -Werror -Isource/include "$here/settings/main.cpp" "$@"
}

embedding() {
  install_and_move prefix
  cp -r "$here/app" "my app"
  cmake -S "my app" -B build -DCMAKE_PREFIX_PATH="$work/prefix"
  cmake --build build
  [[ $(build/app) == 321 ]]

  cp -r "my app" folder
  echo 'clrun_embed_kernels(app kernels)' >>folder/CMakeLists.txt
  cmake -S folder -B warned -DCMAKE_PREFIX_PATH="$work/prefix" &>log
  grep 'takes files' log

  printf '\xEF\xBB\xBF// "ü"; ]]\r\n#define STEP 2' >"my app/shared headers/far.h"
  cmake --build build
  echo '#define STEP 3' >"my app/shared headers/far.h"
  [[ $(CLRUN_PREFER_DISK=1 CLRUN_KERNEL_PATH="my app" build/app) == 323 ]]
  rm -r "my app"
  [[ $(build/app) == 322 ]]

  mkdir kernels
  echo 'kernel void add(global int* total) { *total += 9; }' >kernels/main.cl
  [[ $(build/app) == 322 ]]
  [[ $(CLRUN_PREFER_DISK=1 build/app) == 329 ]]
}

typed() {
  cp -r "$here/typed" "my app"
  local step="my app/my headers/step.h"
  cmake -S "my app" -B build -G "Unix Makefiles" -DCMAKE_PREFIX_PATH="$1"
  cmake --build build --target generated
  build/generated
  grep -q "my app/generated.cl" build/generated && exit 1
  cmake --build build
  [[ $(build/app) == 1109 ]]

  echo '#define STEP 200' >"$step"
  cmake --build build >log
  [[ $(build/app) == 1209 && $(cat log) != *main.cpp* ]]

  echo '#define STEP nothing' >"$step"
  for _ in first again; do
    cmake --build build &>log && exit 1
    grep "$work/my app/count.cl:3:[0-9]*: error: .*nothing" log
  done
}

case $1 in
subdirectory) cmake -S simple -B build -DWAY=subdirectory -DCLRUN_FROM="$work/source" ;;
fetch)
  git -C source init -b main
  git -C source add .
  git -C source -c user.name=test -c user.email=test@example.invalid commit -qm snapshot
  with_cmake fetch "file://$work/source"
  ;;
installed)
  install_and_move "moved prefix"
  typed "$work/moved prefix"
  ;;
pkg_config)
  install_and_move prefix
  read -ra flags < <(PKG_CONFIG_PATH=$work/prefix/share/pkgconfig pkg-config --cflags --libs clrun)
  by_hand "${flags[@]}"
  ;;
deb)
  pack DEB
  [[ $(dpkg-deb --field packages/libclrun-dev_*_all.deb Depends) == *opencl-clhpp-headers* ]]
  dpkg-deb --extract packages/libclrun-dev_*_all.deb root
  diff -r installed root/usr
  ;;
tarball)
  pack TGZ
  mkdir root
  tar -xf packages/clrun-*.tar.gz -C root --strip-components=1
  diff -r installed root
  ;;
single_header)
  cmake -Doutput=one/clrun/clrun.hpp -P source/cmake/SingleHeader.cmake
  # It is linked against a loader that has only OpenCL 1.2, and then runs on the real one.
  { echo clGetPlatformIDs && sed -n '/^\/\/ Sharing with OpenGL/q; s/^FORWARD(\(.*\), .*/\1/p' source/src/loader.cpp; } | sed 's/.*/void &(void) {}/' |
    "$CXX" -x c -shared -fPIC -Wl,-soname,libOpenCL.so.1 - -o one/libOpenCL.so
  rm -r source
  by_hand -Ione -Wall -Wextra -Werror -Lone -lOpenCL -pthread
  ;;
embedding) embedding ;;
compile_with) with_settings "${@:2}" -fsyntax-only ;;
run_with)
  with_settings "${@:2}" -o program -lOpenCL -pthread
  ./program
  ;;
plugin)
  cp -r source/include other
  sed -i 's/define CLRUN_VERSION_PATCH .*/&1/' other/clrun/detail/base/config.hpp
  sed -i -E 's/^(struct ContextState|class QueueState|class PendingCall)( : .*)? \{/& char added[200] = {};/' other/clrun/detail/*/*.hpp
  [[ $(grep -r 'char added' other | wc -l) == 3 ]]
  "$CXX" -std=c++17 -shared -fPIC -fvisibility=hidden -Iother "$here/plugin/plugin.cpp" -o libplugin.so
  "$CXX" -std=c++17 -rdynamic -Isource/include "$here/plugin/host.cpp" ./libplugin.so -o host -lOpenCL -pthread
  ./host
  ;;
dynamic_loader)
  install_and_move prefix
  cp "$here/fallback/main.cpp" simple
  cmake -S simple -B build -DWAY=package -DCLRUN_FROM="$work/prefix" -DCLRUN_DYNAMIC_LOADER=ON
  cmake --build build
  [[ $(readelf --dynamic build/simple) != *libOpenCL* ]]
  [[ $(build/simple) == 'with: 42' ]]
  [[ $(CLRUN_OPENCL_LIBRARY=$("$CXX" -print-file-name=libOpenCL.so) build/simple) == 'with: 42' ]]
  CLRUN_OPENCL_LIBRARY=$work/absent.so build/simple | grep "without: .*CLRUN_OPENCL_LIBRARY=$work/absent.so.*Install"
  CLRUN_OPENCL_LIBRARY=libm.so.6 build/simple | grep 'without: .*not an OpenCL library'
  mkdir broken && touch broken/libOpenCL.so{,.1}
  LD_LIBRARY_PATH=$work/broken build/simple | grep 'without: .*apt install ocl-icd-libopencl1'
  ;;
loader_exports)
  "$CXX" -std=c++17 -Wall -Wextra -Wpedantic -Wconversion -Werror -Isource/include -c source/src/loader.cpp
  # The link fails unless it defines all that this machine's loader exports.
  mapfile -t required < <(nm -D --defined-only "$("$CXX" -print-file-name=libOpenCL.so)" |
    sed -n 's/.* T \(cl[A-Za-z0-9]*\).*/-Wl,--require-defined=\1/p')
  ((${#required[@]} > 100))
  "$CXX" -std=c++17 "$here/exports/main.cpp" loader.o "${required[@]}" -ldl -o program
  echo 'int clGetPlatformIDs(void) { return 0; } int clGetKernelSuggestedLocalWorkSize(void) { return 7; }' |
    "$CXX" -x c -shared -fPIC - -o newer.so
  [[ $(CLRUN_OPENCL_LIBRARY=$work/newer.so ./program) == '7 -59' ]]
  [[ $(./program) == *' -34' ]] # CL_INVALID_CONTEXT, from the real loader
  ;;
missing_header)
  configure_source -DCMAKE_FIND_ROOT_PATH="$work" -DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY &>log && exit 1
  grep opencl-clhpp-headers log
  grep opencl-c-headers log
  ;;
*) exit 2 ;;
esac
