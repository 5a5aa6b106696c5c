# A project like the tutorial's. CHECKOUT is the folder of a release of clrun.
cmake_minimum_required(VERSION 3.20)
project(app CXX)
add_subdirectory("${CHECKOUT}" clrun)
add_executable(app main.cpp)
target_link_libraries(app PRIVATE clrun::compiled)
clrun_add_kernels(app BASE_DIR "${CHECKOUT}/kernels" add.cl)
