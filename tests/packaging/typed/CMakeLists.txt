# A user's project with typed calls.
cmake_minimum_required(VERSION 3.20)
project(typed CXX)
find_package(clrun 3.0 REQUIRED)

add_executable(app main.cpp)
target_link_libraries(app PRIVATE clrun::compiled)
clrun_add_kernels(app count.cl INCLUDE_DIRS "my headers" FLAGS -cl-mad-enable "$<$<CONFIG:Odd>:-w>"
  DEFINES "$<$<CONFIG:Odd>:ODD=1>" "TEXT=\"a $b 'c'\"" "HEADER=\"step.h\"")

# It holds nothing but another file of the same name.
add_library(other SHARED)
set_target_properties(other PROPERTIES CXX_VISIBILITY_PRESET hidden)
clrun_add_kernels(other BASE_DIR other count.cl NAMESPACE other::count)
target_link_libraries(app PRIVATE other)
target_include_directories(app PRIVATE "${CMAKE_BINARY_DIR}/clrun_kernels")

# Its kernel includes two headers that the build writes.
add_executable(generated generated.cpp)
target_link_libraries(generated PRIVATE clrun::compiled)
foreach(name IN ITEMS first second)
  file(WRITE "${CMAKE_BINARY_DIR}/${name}.in" "#define ${name} 3\n")
  add_custom_command(OUTPUT ${name}.h COMMAND "${CMAKE_COMMAND}" -E copy ${name}.in ${name}.h)
endforeach()
clrun_add_kernels(generated "${CMAKE_CURRENT_SOURCE_DIR}/generated.cl" INCLUDE_DIRS "${CMAKE_BINARY_DIR}"
  DEPENDS "${CMAKE_BINARY_DIR}/first.h")
add_custom_target(tables DEPENDS second.h)
add_dependencies(generated tables)
