#!/usr/bin/env bash
set -euo pipefail
warnings=(-Wall -Wextra -Wpedantic -Wconversion -Werror)
step() { echo "== $1"; }
sources() { git ls-files -z --cached --others --exclude-standard "$@"; }

step clang-format
sources '*.hpp' '*.h' '*.cpp' '*.cl' | xargs -0 clang-format --dry-run --Werror

step "Includes point one way"
# Each layer may include those before it, and the public headers that hold plain values.
layers=(base opencl arg diagnostics device frontend analysis witness rewrite program memory transfer buffer plan run explain algorithms)
allowed='\.\./(error|count|range|signature|profile|build_options|device_query|explanation)\.hpp'
for layer in "${layers[@]}"; do
  allowed+="|($layer)/"
  if grep -rn '^#include "\.\./' include/clrun/detail | grep -E "^include/clrun/detail/($layer)/" | grep -vE "\"\.\./($allowed)"; then exit 1; fi
done
diff <(ls include/clrun/detail) <(printf '%s\n' "${layers[@]}" | sort)
if grep -rnE 'detail(::|/)|internal' tools | grep -vE 'base/json\.hpp|::jsonString'; then exit 1; fi

step "No header of the system is lightly optimised"
echo '#include <clrun/kernel.hpp>' | g++ -std=c++17 -O2 -Iinclude -E -x c++ - |
  awk '/pragma GCC optimize."Og/ { light = 1 } /pragma GCC pop_options/ { light = 0 }
       light && /^# 1 "\/usr.*\.(h|tcc)"/ { print "Include " $3 " at the top of impl/reading.hpp"; failed = 1 } END { exit failed }'

step "Scripts"
sources '*.sh' dev .ci/run | xargs -0 shellcheck --external-sources
if [[ ! -x build/python/bin/mypy ]]; then
  echo "Installing ruff and mypy in build/python"
  python3 -m venv build/python
  build/python/bin/pip install --quiet ruff==0.6.9 mypy==1.11.2
fi
sources '*.py' | xargs -0 build/python/bin/ruff check --no-cache --line-length 110 --select E,F,W,I,B,UP
sources '*.py' | xargs -0 build/python/bin/ruff format --no-cache --line-length 110 --check
sources '*.py' ':!tests' | xargs -0 build/python/bin/mypy --strict --ignore-missing-imports --cache-dir build/mypy

step "The presets that nothing else configures"
for preset in bench fuzz; do cmake --preset $preset --log-level=WARNING >/dev/null; done

step "clang-tidy, each header alone, C++20, MinGW and MSVC's layouts"
work=build/lint
mkdir -p $work/{typed/other,windows}
ln -sfn /usr/include/CL /usr/include/catch2 $work/windows
flags=(-std=c++17 "${warnings[@]}" -Iinclude)
# The headers that a build would generate.
clang++ "${flags[@]}" src/header/main.cpp -o $work/header -lOpenCL -pthread
header() { $work/header header "$1" --check-with none -o "$work/typed/$2" "${@:3}"; }
for file in kernels/{add,blur}.cl tests/kernels/typed.cl; do header "$file" "$(basename "$file").hpp"; done
echo "kernel void k(global int* y) {}" >$work/generated.cl
header $work/generated.cl generated.cl.hpp
header tests/kernels/blas.cl blas.cl.hpp --types REAL=float,long
header tests/packaging/typed/other/count.cl count.cl.hpp
header tests/packaging/typed/other/count.cl other/count.cl.hpp --namespace other::count
flags+=(-isystem "$work/typed")
# Queues a command. They run side by side at the end, so the long ones come first.
job() { printf '%s\0' "${*@Q}" >>$work/jobs; }
: >$work/jobs

# tidy NAME PATHSPEC... -- FLAG...
# Lints the files as one, since clang-tidy spends most of its time in the headers that they share. It compiles them
# with clang's warnings too. The entry points are renamed, after which they may lack a return or a caller.
tidy() {
  local unit=$work/$1.cpp paths=() file count=0
  while shift && [[ $1 != -- ]]; do paths+=("$1"); done
  sources "${paths[@]}" | while IFS= read -rd '' file; do
    count=$((count + 1))
    printf '#define main main%s\n#define fuzz fuzz%s\n#include "%s"\n#undef main\n#undef fuzz\n' $count $count "$PWD/$file"
  done >"$unit"
  job clang-tidy --quiet "$unit" -- "${flags[@]}" -fno-caret-diagnostics "${@:2}"
}
read -ra libraries < <({ pkg-config --cflags-only-I eigen3 mpi-cxx && echo -I/usr/include/opencv4; } | xargs | sed 's/\(^\| \)-I/ -isystem /g')
declarations=(-DCLRUN_COMPILED "${libraries[@]}")
programs=(examples tools packaging tests/packaging tests/compile_fail)
mingw_library=$(x86_64-w64-mingw32-g++-posix -print-file-name=include/c++)
with_macros=(tests/packaging/{exports,settings}/main.cpp)
windows=('tests/*windows*.cpp')
tidy tests 'tests/*.cpp' "${programs[@]/#/:!}" ':!tests/fuzz' "${windows[@]/#/:!}" -- "${declarations[@]}" -DCLRUN_CATCH2_V2
tidy library 'src/*.cpp' 'tests/fuzz/*.cpp' -- -Wno-unused-function
tidy programs "${programs[@]/%//*.cpp}" "${with_macros[@]/#/:!}" ':!tools/layer' -- "${declarations[@]}" -Wno-return-type -DUSE_clrun \
  '-DCLRUN_BUILT_FOR=""' '-DCLRUN_LAYER_FOLDER=""'
tidy layer 'tools/layer/*.cpp' -- "${declarations[@]}"
tidy benchmarks 'benchmarks/*.cpp' -- "${declarations[@]}" -Wno-return-type -Wno-macro-redefined \
  '-DCLRUN_CXX=""' '-DCLRUN_TWINS=""' '-DCLRUN_HUNDRED=""' '-DCLRUN_COMMAND=""'
tidy windows "${windows[@]}" -- --target=x86_64-w64-mingw32 -DCLRUN_COMPILED -DCLRUN_CATCH2_V2 -isystem "$work/windows" \
  -isystem "$mingw_library" -isystem "$mingw_library/x86_64-w64-mingw32"
tidy with_macros "${with_macros[@]}" -- "${declarations[@]}" -Wno-return-type

job g++ "${flags[@]}" -std=c++20 -fsyntax-only examples/sigmoid.cpp
mingw=(x86_64-w64-mingw32-g++-posix "${flags[@]}" -isystem "$work/windows")
job "${mingw[@]}" -Wa,-mbig-obj -include windows.h -c examples/sigmoid.cpp -o $work/sigmoid.o
job "${mingw[@]}" -include clrun/clrun.hpp -include windows.h -fsyntax-only examples/group.cpp

# A public header must be enough to use what it declares, and to link.
for header in include/clrun/*.hpp; do
  name=$(basename "$header" .hpp)
  job clang++ "${flags[@]}" -Wcomma -include "$header" "-DUSE_$name" tests/packaging/alone.cpp -o "$work/$name" -lOpenCL -pthread
done
# Any other must include the headers of clrun that it uses. Precompiling it shows that, and instantiates no template.
precompile=(clang++ "${flags[@]}" -DCLRUN_COMPILED -x c++-header)
{ echo '#include <clrun/detail/opencl/opencl.hpp>' && grep -rhE '^#include <[a-z_]+>' include | sort -u; } >$work/system.hpp
"${precompile[@]}" $work/system.hpp -o $work/system.pch
while IFS= read -rd '' header; do
  job "${precompile[@]}" -include-pch $work/system.pch -include "$header" /dev/null -o /dev/null
done < <(sources 'include/clrun/detail/*.hpp')

# Unlike MSVC, clang defines macros under which the OpenCL headers give some vectors an aligned member.
msvc=("${warnings[@]}" -U__MMX__ -U__SSE__ -U__SSE2__ -Iinclude -isystem "$work/windows" -fsyntax-only)
for order in -DOPENCL_FIRST -UOPENCL_FIRST; do
  for processor in x86_64 i686 aarch64; do
    for language in c c++; do
      job clang --target=$processor-pc-windows-msvc -ffreestanding "${msvc[@]}" $order -x $language tests/msvc/layout.h
    done
  done
  job clang++ -std=c++17 -fms-extensions -DCLRUN_COMPILED "${msvc[@]}" $order -x c++ tests/msvc/with_clhpp.h
done

xargs -0 -n 1 -P "$(nproc)" bash -c <$work/jobs
