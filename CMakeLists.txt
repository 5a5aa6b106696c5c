cmake_minimum_required(VERSION 3.20...4.0)

file(STRINGS include/clrun/detail/core/config.hpp version REGEX "define CLRUN_VERSION_")
string(REGEX MATCHALL "[0-9]+" version "${version}")
list(JOIN version . version)
project(clrun VERSION ${version} DESCRIPTION "Call an OpenCL kernel like a function" LANGUAGES CXX)

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" top_level)
if(top_level)
  option(BUILD_TESTING "Build the tests" ON)
endif()
option(CLRUN_BUILD_EXAMPLES "Build the examples and the clrun command" ${top_level})
option(CLRUN_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(CLRUN_BUILD_FUZZERS "Build the libFuzzer targets (needs clang)" OFF)
option(CLRUN_DYNAMIC_LOADER "Open the OpenCL loader on first use, so that programs start without one" OFF)
option(CLRUN_INSTALL "Install the headers and the package files" ${top_level})
option(CLRUN_INSTALL_CLI "Build and install the clrun command" OFF)

include(GNUInstallDirs)
include(cmake/clrunDependencies.cmake)
include(cmake/clrunFunctions.cmake)
if(clrun_MISSING)
  message(FATAL_ERROR "${clrun_MISSING}")
endif()

add_library(clrun INTERFACE)
add_library(clrun::clrun ALIAS clrun)
target_compile_features(clrun INTERFACE cxx_std_17)
target_include_directories(clrun INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
# Without optimisation, the library has more functions than an ordinary Windows object file holds.
target_compile_options(clrun INTERFACE "$<$<COMPILE_LANG_AND_ID:CXX,MSVC>:/bigobj>"
  "$<$<AND:$<PLATFORM_ID:Windows>,$<COMPILE_LANG_AND_ID:CXX,GNU>>:-Wa,-mbig-obj>")
target_link_libraries(clrun INTERFACE Threads::Threads)
_clrun_link_dependencies(clrun "${PROJECT_SOURCE_DIR}/src/loader.cpp")
_clrun_add_compiled("${PROJECT_SOURCE_DIR}/src/clrun.cpp")

if(CLRUN_INSTALL)
  include(cmake/Install.cmake)
endif()

# A parent project's BUILD_TESTING is about its own tests.
if(top_level AND BUILD_TESTING)
  set(clrun_testing ON)
  enable_testing()
endif()
if(CLRUN_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(CLRUN_BUILD_EXAMPLES OR CLRUN_INSTALL_CLI)
  add_subdirectory(tools/clrun examples/cli)  # the build path that the manual has always given
endif()
if(clrun_testing)
  add_subdirectory(tests)
endif()
if(CLRUN_BUILD_FUZZERS)
  add_subdirectory(tests/fuzz)
endif()
if(CLRUN_BUILD_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
