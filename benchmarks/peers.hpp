#pragma once

// The other ways to launch a kernel. They share clrun's device and context, each with a queue of its own.

#include "race.hpp"
// After clrun, which chooses the OpenCL version.
#include <boost/compute/algorithm/copy.hpp>
#include <boost/compute/container/vector.hpp>
#include <boost/compute/core.hpp>

namespace bench {

namespace compute = boost::compute;

constexpr const char* kAdd = R"(
kernel void add(global float* a, global float* b, global float* c) {
  size_t i = get_global_id(0);
  c[i] = a[i] + b[i];
})";

struct Boost {
  explicit Boost(const char* source) : program(compute::program::build_with_source(source, context)) {}

  compute::context context{clrun::Context().cl()()};
  compute::command_queue queue{context, context.get_device()};
  compute::program program;
};

// cl:: objects to own the handles of CLHPP code and of code on the C API.
struct Raw {
  explicit Raw(const char* source, const char* name, const char* flags = "") : program(context, source) {
    require(program.build(flags) == CL_SUCCESS, "a build");
    kernel = cl::Kernel(program, name);
  }

  void launch(std::size_t items, const cl::Buffer& a, const cl::Buffer& b, const cl::Buffer& c,
              const std::size_t* block = nullptr) const {
    clSetKernelArg(kernel(), 0, sizeof(void*), &a());
    clSetKernelArg(kernel(), 1, sizeof(void*), &b());
    clSetKernelArg(kernel(), 2, sizeof(void*), &c());
    clEnqueueNDRangeKernel(queue(), kernel(), 1, nullptr, &items, block, 0, nullptr, nullptr);
  }

  cl::Context context = clrun::Context().cl();
  cl::CommandQueue queue{context, clrun::Context().device().cl()};
  cl::Program program;
  cl::Kernel kernel;
};

using AddFunctor = cl::KernelFunctor<cl::Buffer, cl::Buffer, cl::Buffer>;

}  // namespace bench
