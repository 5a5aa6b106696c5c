# A user's project, for scripts/try-packages.sh. PACKAGE_VERSION is what the package manager says it installed.
cmake_minimum_required(VERSION 3.20)
project(consumer CXX)

find_package(clrun "${PACKAGE_VERSION}" EXACT REQUIRED)

foreach(target IN ITEMS clrun compiled)
  add_executable(with_${target} main.cpp)
  target_link_libraries(with_${target} PRIVATE clrun::${target})
  clrun_embed_kernels(with_${target} scale.cl)
endforeach()
