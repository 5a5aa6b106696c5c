#!/usr/bin/env bash
# Gets the test suites of other projects into build/real, and runs them under the command that is the first argument.
set -euo pipefail
work=$PWD/build/real
pyopencl=2026.1.5

# Debian ships the tests of Boost and of OpenCV only in their source packages. The system's own lists stay as they are.
get_sources() {
  local apt=(apt-get -qq -o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=/dev/null -o "Dir::State::Lists=$PWD/lists"
    -o "Dir::Cache=$PWD" -o APT::Sandbox::User="$(id -un)")
  # shellcheck disable=SC2016
  apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' 'Identifier: Packages' |
    grep -E ' (main|universe)$' | grep -E '/(debian|ubuntu)/? ' | sort -u >sources.list
  mkdir -p lists/partial
  "${apt[@]}" update
  "${apt[@]}" source --download-only "$(dpkg-query --search /usr/include/boost/version.hpp | cut -d: -f1)" opencv
  tar xf boost*.orig.tar.* --strip-components=1 --wildcards '*/libs/compute/test'
  tar xf opencv*.orig.tar.* --strip-components=1 --wildcards '*/modules/'{ts,core,imgproc}
}

get_pyopencl() {
  python3 -m venv python
  python/bin/pip install --quiet pyopencl==$pyopencl pytest mako
  python/bin/pip download --quiet --no-deps --no-binary pyopencl pyopencl==$pyopencl
  mkdir -p pyopencl
  tar xf pyopencl-*.tar.gz -C pyopencl --strip-components=1 --wildcards '*/test'
}

mkdir -p "$work/sources"
[[ -d $work/sources/modules ]] || (cd "$work/sources" && get_sources)
[[ -d $work/pyopencl/test ]] || (cd "$work" && get_pyopencl)
cmake -S tests/real -B "$work/bin" -G Ninja -DCMAKE_CXX_COMPILER=clang++ -DSOURCES="$work/sources" --log-level=WARNING >/dev/null
cmake --build "$work/bin" -j "$(nproc)"
python3 tests/real/run_suites.py "$work" "$@"
