# A newcomer's first project. CHECKOUT is the folder of a release of clrun. With TYPED it has a typed call, as the
# tutorial of release 2.0 had.
cmake_minimum_required(VERSION 3.20)
project(app CXX)
add_subdirectory("${CHECKOUT}" clrun)
if(TYPED)
  add_executable(app main.cpp)
  clrun_add_kernels(app BASE_DIR "${CHECKOUT}/kernels" add.cl)
else()
  add_executable(app ../with_clrun.cpp)
endif()
target_link_libraries(app PRIVATE clrun::compiled)
