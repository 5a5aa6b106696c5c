find_package(benchmark QUIET)
find_path(BOOST_COMPUTE_INCLUDE_DIR boost/compute/core.hpp)
if(NOT benchmark_FOUND OR NOT BOOST_COMPUTE_INCLUDE_DIR)
  message(FATAL_ERROR
    "The benchmarks need Google Benchmark and Boost.Compute (Debian and Ubuntu: libbenchmark-dev libboost-dev).")
endif()

add_executable(clrun_bench main.cpp add.cpp launch.cpp blocks.cpp load.cpp programs.cpp rereading.cpp soak.cpp cut.cpp
  views.cpp witnesses.cpp kernels.cpp debug_mode.cpp compile_time.cpp waits.cpp growth.cpp watch.cpp layer.cpp explain.cpp
  algorithms.cpp)
target_link_libraries(clrun_bench PRIVATE clrun::compiled benchmark::benchmark)
target_include_directories(clrun_bench SYSTEM PRIVATE "${BOOST_COMPUTE_INCLUDE_DIR}")
target_compile_definitions(clrun_bench PRIVATE
  CLRUN_CXX="${CMAKE_CXX_COMPILER}" CLRUN_TWINS="${CMAKE_CURRENT_SOURCE_DIR}/compile_time" CLRUN_COMMAND="$<TARGET_FILE:clrun_cli>")
add_dependencies(clrun_bench clrun_cli)

clrun_add_kernels(clrun_bench add.cl BASE_DIR "${PROJECT_SOURCE_DIR}/kernels")

# compile_time.cpp times the header of a file of 100 kernels.
foreach(i RANGE 1 100)
  string(APPEND hundred "// Kernel ${i}.\nkernel void k${i}(global const float* a, global float* b, global int* c, int n, float s${i}) {}\n")
endforeach()
file(CONFIGURE OUTPUT hundred.cl CONTENT "${hundred}")
clrun_add_kernels(clrun_bench hundred.cl BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
target_compile_definitions(clrun_bench PRIVATE CLRUN_HUNDRED="${CMAKE_BINARY_DIR}/clrun_kernels/clrun_bench/hundred.cl.hpp")

# The CUDA runtime is a peer where there is a compiler and a card for it.
find_program(NVCC nvcc)
find_program(NVIDIA_SMI nvidia-smi)
if(NVCC AND NVIDIA_SMI)
  enable_language(CUDA)
  set_target_properties(clrun_bench PROPERTIES CUDA_ARCHITECTURES native)
  target_sources(clrun_bench PRIVATE cuda_peer.cu cub_peer.cu)
  target_compile_definitions(clrun_bench PRIVATE CLRUN_CUDA_PEER)
endif()
