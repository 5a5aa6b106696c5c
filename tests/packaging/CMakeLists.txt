foreach(way IN ITEMS subdirectory fetch installed pkg_config deb tarball single_header embedding plugin
    dynamic_loader missing_header)
  add_test(NAME packaging.${way} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/try.sh" ${way})
  set_tests_properties(packaging.${way} PROPERTIES LABELS packaging ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER};${test_environment}")
endforeach()

function(add_settings_test name)
  add_executable(settings_${name} settings/main.cpp)
  target_link_libraries(settings_${name} PRIVATE clrun::clrun)
  target_compile_definitions(settings_${name} PRIVATE ${ARGN})
  add_test(NAME packaging.settings_${name} COMMAND settings_${name})
  set_tests_properties(packaging.settings_${name} PROPERTIES LABELS packaging ENVIRONMENT "${test_environment}")
endfunction()

set(target CL_HPP_TARGET_OPENCL_VERSION)
add_settings_test(first_120 OPENCL_FIRST ${target}=120 CL_HPP_MINIMUM_OPENCL_VERSION=120 CL_HPP_ENABLE_EXCEPTIONS)
add_settings_test(first_200 OPENCL_FIRST ${target}=200)
add_settings_test(first_300 OPENCL_FIRST ${target}=300 CL_HPP_ENABLE_EXCEPTIONS)
add_settings_test(later_120 ${target}=120)
add_settings_test(later_200 ${target}=200 CL_HPP_ENABLE_EXCEPTIONS)
add_settings_test(later_default)

# Not built by default: listed so that the linters know how to compile them.
add_library(packaging_sources OBJECT EXCLUDE_FROM_ALL simple/main.cpp app/main.cpp app/second.cpp app/shared.cpp
  plugin/host.cpp plugin/plugin.cpp fallback/main.cpp ../../packaging/consumer/main.cpp ../../src/loader.cpp)
target_link_libraries(packaging_sources PRIVATE clrun::compiled)
set_target_properties(packaging_sources PROPERTIES UNITY_BUILD OFF)
