# An application that ships its kernels inside an executable, a static and a shared library.
cmake_minimum_required(VERSION 3.20)
project(app CXX)
find_package(clrun REQUIRED)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)

add_library(in_static STATIC)
clrun_embed_kernels(in_static BASE_DIR kernels/lib static.cl)

add_library(in_shared SHARED shared.cpp)
target_link_libraries(in_shared PRIVATE clrun::clrun)
clrun_embed_kernels(in_shared "${CMAKE_CURRENT_SOURCE_DIR}/kernels/lib/shared.cl")

add_executable(app main.cpp second.cpp)
target_link_libraries(app PRIVATE clrun::clrun in_static in_shared)
clrun_embed_kernels(app kernels/main.cl INCLUDE_DIRS "shared headers")
