option(CLRUN_SHORT_TESTS "Build only the tests that suit Windows and emulators" ${WIN32})

find_package(Catch2 QUIET)
if(NOT Catch2_FOUND)
  message(FATAL_ERROR "The tests need Catch2 2.13 or 3 (Debian and Ubuntu: catch2). Or set BUILD_TESTING=OFF.")
endif()

add_library(test_support INTERFACE)
if(Catch2_VERSION VERSION_LESS 3)
  add_library(catch2_main OBJECT support/catch2_main.cpp)
  target_link_libraries(catch2_main PRIVATE Catch2::Catch2)
  target_compile_definitions(test_support INTERFACE CLRUN_CATCH2_V2)
  target_link_libraries(test_support INTERFACE clrun::compiled Catch2::Catch2 $<TARGET_OBJECTS:catch2_main>)
else()
  target_link_libraries(test_support INTERFACE clrun::compiled Catch2::Catch2WithMain)
endif()

set(test_environment
  "CLRUN_KERNEL_PATH=${PROJECT_SOURCE_DIR}/kernels" "CLRUN_CACHE_DIR=${PROJECT_BINARY_DIR}/cache")

# add_catch_test(<name> <label> <program> <Catch2 test spec> [<variable>=<value>...])
function(add_catch_test name label program spec)
  add_test(NAME ${name} COMMAND ${program} --filenames-as-tags "${spec}")
  set_tests_properties(${name} PROPERTIES
    LABELS ${label} ENVIRONMENT "${test_environment};${ARGN}" FAIL_REGULAR_EXPRESSION "No test")
endfunction()

function(add_test_per_file label program)
  foreach(file IN LISTS ARGN)
    get_filename_component(stem ${file} NAME_WE)
    string(REGEX REPLACE "_test$" "" topic ${stem})
    add_catch_test(${label}.${topic} ${label} ${program} "[#${stem}]~[.]")
  endforeach()
endfunction()

file(GLOB_RECURSE suite_files CONFIGURE_DEPENDS *_test.cpp)
set(fault_files ${suite_files})
list(FILTER fault_files INCLUDE REGEX "/(faults/[a-z_]+|tuner)_test.cpp$")
list(FILTER suite_files EXCLUDE REGEX "/(faults/[a-z_]+|tuner|allocation)_test.cpp$")
find_path(BOOST_MULTI_ARRAY_INCLUDE_DIR boost/multi_array.hpp)
find_package(Eigen3 QUIET NO_MODULE)
find_path(XTENSOR_INCLUDE_DIR xtensor/xtensor.hpp)
if(NOT XTENSOR_INCLUDE_DIR)
  message(STATUS "Leaving out the test with xtensor (Debian and Ubuntu: xtensor-dev)")
  list(FILTER suite_files EXCLUDE REGEX "/xtensor_test.cpp$")
endif()
if(CLRUN_SHORT_TESTS)
  list(FILTER suite_files INCLUDE REGEX "/(arrays|buffer|event|image|program|range|scalar|source|typed_call|types|view|windows)_test.cpp$")
elseif(Eigen3_FOUND AND BOOST_MULTI_ARRAY_INCLUDE_DIR)
  set(other_libraries "${BOOST_MULTI_ARRAY_INCLUDE_DIR}" "$<TARGET_PROPERTY:Eigen3::Eigen,INTERFACE_INCLUDE_DIRECTORIES>")
else()
  message(STATUS "Leaving out the tests with Eigen and Boost (Debian and Ubuntu: libeigen3-dev libboost-dev)")
  list(FILTER suite_files EXCLUDE REGEX "/other_libraries_test.cpp$")
endif()
if(NOT WIN32)
  list(FILTER suite_files EXCLUDE REGEX "/windows_test.cpp$")
endif()
add_library(suite OBJECT ${suite_files})
target_link_libraries(suite PUBLIC test_support)
target_include_directories(suite SYSTEM PRIVATE ${other_libraries})
clrun_add_kernels(suite kernels/typed.cl DEFINES STEP=10)
clrun_add_kernels(suite kernels/blas.cl TYPES REAL=float,long DEFINES STEP=1)

add_executable(clrun_tests support/failed_copies.cpp)
target_link_libraries(clrun_tests PRIVATE suite)
add_test_per_file(suite clrun_tests ${suite_files})
if(WIN32)
  add_library(windows_plugin MODULE support/windows_plugin.cpp)
  target_link_libraries(windows_plugin PRIVATE clrun::compiled)
  add_dependencies(clrun_tests windows_plugin)
endif()
# The rest needs a POSIX system, and a loader that the fault driver can stand in front of.
if(CLRUN_SHORT_TESTS OR CLRUN_DYNAMIC_LOADER)
  return()
endif()

add_catch_test(pocl.two_devices pocl clrun_tests "[two-devices]" "POCL_DEVICES=pthread pthread" POCL_MEMORY_LIMIT=1)
# A sanitizer aborts where malloc would fail.
if(NOT CMAKE_CXX_FLAGS MATCHES "sanitize")
  add_catch_test(pocl.address_space pocl clrun_tests "[address-space]" CLRUN_DEVICE=portable)
endif()

add_executable(clrun_allocation_test detail/run/allocation_test.cpp)
target_link_libraries(clrun_allocation_test PRIVATE test_support)
target_link_options(clrun_allocation_test PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/detail/run/allocation_test.map")
add_catch_test(heap.warm_launch heap clrun_allocation_test "*")

add_library(fault_driver OBJECT
  faults/driver_commands.cpp faults/driver_devices.cpp faults/driver_objects.cpp faults/driver_plan.cpp)
target_link_libraries(fault_driver PUBLIC clrun::clrun ${CMAKE_DL_LIBS})

add_executable(clrun_fault_tests ${fault_files})
target_link_libraries(clrun_fault_tests PRIVATE suite fault_driver)
add_test_per_file(faults clrun_fault_tests ${fault_files})
# The tests that move data, again on a device that claims to be a discrete GPU.
foreach(pose IN ITEMS discrete reaching)
  add_catch_test(faults.${pose} faults clrun_fault_tests
    "[#arrays_test],[#results_test],[#queues_test],[#event_test],[#buffer_test],[#host_vector_test],[#threads_test],[#device_group_test]~[.],[#directions_test],[#proofs_test],[#routes_test],[#view_test],[#other_libraries_test],[#image_test],[#same_bits_test]~[.],[#model_test],[#watch_test]"
    CLRUN_TEST_POSE=${pose})
endforeach()
add_catch_test(faults.algorithms faults clrun_fault_tests "[#algorithms_test]~[.]" CLRUN_TEST_POSE=discrete)
# A bare ./dev test has no time for these.
set_property(TEST suite.together faults.each_call faults.discrete faults.reaching APPEND PROPERTY LABELS slow)
# Only ./dev test-drivers runs these.
foreach(vendor IN ITEMS amd intel-gpu apple mali clvk)
  list(TRANSFORM suite_files REPLACE "^.*/(.*)\\.cpp$" "[#\\1]~[.]" OUTPUT_VARIABLE specs)
  list(JOIN specs , spec)
  add_test(NAME simulated.${vendor} COMMAND clrun_fault_tests --filenames-as-tags "${spec}" CONFIGURATIONS simulated)
  set_tests_properties(simulated.${vendor} PROPERTIES
    LABELS simulated ENVIRONMENT "${test_environment};CLRUN_TEST_POSE=${vendor}")
endforeach()

# ./dev truth runs this.
add_executable(clrun_truth EXCLUDE_FROM_ALL truth/main.cpp support/failed_copies.cpp)
target_link_libraries(clrun_truth PRIVATE clrun::compiled fault_driver)

add_executable(clrun_thread_tests EXCLUDE_FROM_ALL threads_test.cpp event_test.cpp queues_test.cpp view_test.cpp
  device_group_test.cpp model_test.cpp detail/transfer/routes_test.cpp detail/run/progress_test.cpp
  detail/run/watch_test.cpp)
target_link_libraries(clrun_thread_tests PRIVATE test_support fault_driver)
if(CMAKE_CXX_FLAGS MATCHES "sanitize=thread")
  add_catch_test(threads.in_place threads clrun_thread_tests "~[.]")
  add_catch_test(threads.staging threads clrun_thread_tests "~[.]" CLRUN_TEST_POSE=discrete)
  add_catch_test(threads.reaching threads clrun_thread_tests "~[.]" CLRUN_TEST_POSE=reaching)
endif()

add_subdirectory(compile_fail)
add_subdirectory(docs)
add_subdirectory(packaging)

if(TARGET clrun_cli)
  add_test(NAME cli.command COMMAND python3 "${CMAKE_CURRENT_SOURCE_DIR}/tools/clrun_test.py" $<TARGET_FILE:clrun_cli>)
  separate_arguments(flags NATIVE_COMMAND "${CMAKE_CXX_FLAGS}")
  add_test(NAME cli.header COMMAND python3 "${CMAKE_CURRENT_SOURCE_DIR}/tools/header_test.py" $<TARGET_FILE:clrun_cli>
    "${CMAKE_CXX_COMPILER}" -std=c++17 ${flags} -DCLRUN_COMPILED "-I${PROJECT_SOURCE_DIR}/include"
    $<TARGET_FILE:clrun_compiled> "${OpenCL_LIBRARY}" -pthread)
  set_tests_properties(cli.command cli.header PROPERTIES LABELS cli ENVIRONMENT "${test_environment}")
endif()
if(TARGET clrun_layer)
  add_executable(plain_program tools/plain_program.cpp)
  target_link_libraries(plain_program PRIVATE clrun::clrun)
  add_test(NAME cli.run COMMAND python3 "${CMAKE_CURRENT_SOURCE_DIR}/tools/run_test.py" $<TARGET_FILE:clrun_cli>
    $<TARGET_FILE:plain_program>)
  set_tests_properties(cli.run PROPERTIES LABELS layer)
endif()
