#include "below.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

namespace layer {
namespace {

struct Tables {
  cl_icd_dispatch forProgram, forClrun;
};

// A process may have several loaders, or open one again. Any will do, and the last is the surest to be there.
std::atomic<const Tables*> tables{nullptr};
thread_local std::size_t enqueued = 0;

// A program may launch a kernel on memory that it has mapped for reading. clrun would wait, and then refuse.
cl_int CL_API_CALL getUnmappedInfo(cl_mem memory, cl_mem_info name, std::size_t room, void* value,
                                   std::size_t* size) {
  const cl_int status = below().clGetMemObjectInfo(memory, name, room, value, size);
  if (status == CL_SUCCESS && name == CL_MEM_MAP_COUNT && value != nullptr) *static_cast<cl_uint*>(value) = 0;
  return status;
}

template <class... Arguments>
cl_int CL_API_CALL enqueueCounted(Arguments... arguments) {
  const cl_int status = below().clEnqueueNDRangeKernel(arguments...);
  if (status == CL_SUCCESS) ++enqueued;
  return status;
}

}  // namespace

const cl_icd_dispatch& below() { return tables.load()->forProgram; }

void setBelow(const cl_icd_dispatch* functions, std::size_t count) {
  auto* made = new Tables{};
  std::memcpy(&made->forProgram, functions, std::min(count * sizeof(void*), sizeof *functions));
  made->forClrun = made->forProgram;
  made->forClrun.clGetMemObjectInfo = getUnmappedInfo;
  made->forClrun.clEnqueueNDRangeKernel = enqueueCounted;
  tables = made;
}

std::size_t kernelsEnqueued() { return enqueued; }

}  // namespace layer

#define CLRUN_REAL(name) \
  auto* const real = reinterpret_cast<decltype(name)*>(layer::tables.load()->forClrun.name)
#include "../../src/loader.cpp"
