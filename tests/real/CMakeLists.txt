# Builds the test suites of Boost.Compute and of OpenCV's OpenCL path against Debian's libraries, for ./dev real.
# SOURCES is the folder in which Debian's source packages were unpacked.
cmake_minimum_required(VERSION 3.20...4.0)
project(clrun_real LANGUAGES CXX)
add_compile_options(-w)

file(CONFIGURE OUTPUT boost_main.cpp CONTENT "#define BOOST_TEST_MODULE compute\n#include <boost/test/unit_test.hpp>\n")
add_library(boost_main OBJECT "${PROJECT_BINARY_DIR}/boost_main.cpp")
add_library(boost_settings INTERFACE)
target_compile_definitions(boost_settings INTERFACE
  BOOST_TEST_DYN_LINK "BOOST_COMPUTE_TEST_DATA_PATH=\"${SOURCES}/libs/compute/test/data\"")
target_link_libraries(boost_settings INTERFACE boost_unit_test_framework OpenCL pthread)
target_link_libraries(boost_main PRIVATE boost_settings)

file(GLOB files "${SOURCES}/libs/compute/test/test_*.cpp")
foreach(file IN LISTS files)
  get_filename_component(name "${file}" NAME_WE)
  add_executable(boost_${name} "${file}")
  target_link_libraries(boost_${name} PRIVATE boost_main boost_settings)
  if(name MATCHES lexicographical)
    continue()  # Its header has no guard, so it cannot follow the precompiled one.
  elseif(first)
    target_precompile_headers(boost_${name} REUSE_FROM ${first})
  else()
    target_precompile_headers(boost_${name} PRIVATE <boost/compute.hpp> <boost/test/unit_test.hpp>)
    set(first boost_${name})
  endif()
endforeach()

set(modules "${SOURCES}/modules")
file(GLOB files "${modules}/ts/src/ts*.cpp" "${modules}/ts/src/ocl_test.cpp" "${modules}/ts/src/cuda_test.cpp")
file(TOUCH "${PROJECT_BINARY_DIR}/opencv_tests_config.hpp" "${PROJECT_BINARY_DIR}/cv_cpu_config.h")
add_library(opencv_ts STATIC ${files})
target_compile_definitions(opencv_ts PUBLIC __OPENCV_BUILD __OPENCV_TESTS)
target_include_directories(opencv_ts PUBLIC "${modules}/ts/include" "${modules}/core/include" "${PROJECT_BINARY_DIR}"
  /usr/include/eigen3 /usr/include/opencv4 /usr/include/${CMAKE_LIBRARY_ARCHITECTURE}/opencv4/opencv2 /usr/include/opencv4/opencv2)
target_link_libraries(opencv_ts PUBLIC opencv_core opencv_imgproc opencv_imgcodecs opencv_highgui pthread)
foreach(module IN ITEMS core imgproc)
  file(GLOB files "${modules}/${module}/test/ocl/*.cpp")
  add_executable(opencv_${module}_tests ${files} "${modules}/${module}/test/test_main.cpp")
  target_precompile_headers(opencv_${module}_tests PRIVATE "${modules}/${module}/test/test_precomp.hpp")
  target_link_libraries(opencv_${module}_tests PRIVATE opencv_ts)
endforeach()
