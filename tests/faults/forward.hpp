#pragma once

// What the parts of the fault driver share.

#include <dlfcn.h>

#include <cstdlib>
#include <cstring>

#include "driver.hpp"

namespace fault {

// Counts the call, and gives the status that it must fail with, if any.
cl_int plannedFailure(const char* name);

void addReference(void* handle, long change);
cl_device_id realDevice(cl_device_id device);
bool isExtraGpu(cl_device_id device);

template <class Function>
Function* realFunction(const char* name) {
  static void* const loader = dlopen("libOpenCL.so.1", RTLD_NOW);
  return reinterpret_cast<Function*>(dlsym(loader, name));
}

// Calls a function that returns a status.
template <class Function, class... Args>
cl_int forward(const char* name, Args... args) {
  const cl_int failure = plannedFailure(name);
  return failure != CL_SUCCESS ? failure : realFunction<Function>(name)(args...);
}

// Calls a function that returns a new object, and takes its status last.
template <class Function, class... Args>
auto create(const char* name, cl_int* status, Args... args) {
  cl_int result = plannedFailure(name);
  auto made = result == CL_SUCCESS ? realFunction<Function>(name)(args..., &result) : nullptr;
  if (status != nullptr) *status = result;
  if (made != nullptr) addReference(made, 1);
  return made;
}

inline void requireOpenCl20() {
  if (settings().openCl12) std::abort();
}

// Where a clGet*Info call wants its answer.
struct Reply {
  std::size_t room;
  void* value;
  std::size_t* needed;

  cl_int bytes(const void* data, std::size_t size) const {
    if (needed != nullptr) *needed = size;
    if (value != nullptr && room < size) return CL_INVALID_VALUE;
    if (value != nullptr) std::memcpy(value, data, size);
    return CL_SUCCESS;
  }
  template <class T>
  cl_int of(T answer) const {
    return bytes(&answer, sizeof(T));
  }  // NOLINT(bugprone-sizeof-expression)
  cl_int text(const std::string& answer) const { return bytes(answer.c_str(), answer.size() + 1); }
};

}  // namespace fault

#define REAL(name) fault::realFunction<decltype(name)>(#name)
#define FORWARD(name, ...) fault::forward<decltype(name)>(#name, __VA_ARGS__)
#define CREATE(name, status, ...) fault::create<decltype(name)>(#name, status, __VA_ARGS__)
