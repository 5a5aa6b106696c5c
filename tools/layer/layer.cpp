// The OpenCL layer of "clrun run": the functions that a loader calls, and the calls that it takes over.
#include "launch.hpp"

namespace layer {
namespace {

// Each of these stands in for the function `kCall` of the table.

template <auto kCall, class Result, class... Parameters>
Result CL_API_CALL collectAfter(Parameters... parameters) {
  const Result result = (below().*kCall)(parameters...);
  the<UnderWay>().collect();
  return result;
}

template <auto kCall, class Result, class... Parameters>
Result CL_API_CALL countObject(Parameters... parameters) {
  const Result result = (below().*kCall)(parameters...);
  ++the<ObjectsMade>();
  return result;
}

template <auto kCall, class Records, class Handle>
cl_int CL_API_CALL retain(Handle handle) {
  the<Records>().retain(handle);
  return (below().*kCall)(handle);
}

template <auto kCall, class Records, class Handle>
cl_int CL_API_CALL release(Handle handle) {
  the<Records>().release(handle);
  the<UnderWay>().collect();
  return (below().*kCall)(handle);
}

cl_int CL_API_CALL releaseEvent(cl_event event) {
  the<OpenUserEvents>().release(event);
  if (the<StandIns>().release(event)) the<UnderWay>().collect();
  return below().clReleaseEvent(event);
}

cl_int CL_API_CALL setDestructorCallback(cl_mem memory, void(CL_CALLBACK* notify)(cl_mem, void*),
                                         void* data) {
  const auto set = [&](auto marked, void* kept) {
    return below().clSetMemObjectDestructorCallback(memory, marked, kept);
  };
  return MarkedCallback<cl_mem>{notify, data, nullptr}.giveTo(set);
}

// A program may poll an event instead of waiting for it.
cl_int CL_API_CALL pollEvent(cl_event event, cl_event_info name, std::size_t room, void* value,
                             std::size_t* size) {
  const cl_int status = getEventInfo(event, name, room, value, size);
  if (name == CL_EVENT_COMMAND_EXECUTION_STATUS) the<UnderWay>().collect();
  return status;
}

using Table = cl_icd_dispatch;

template <auto... kCalls>
void setWaits(Table& table) {
  ((table.*kCalls = collectAfter<kCalls>), ...);
}

template <auto... kCalls>
void setMakers(Table& table) {
  ((table.*kCalls = countObject<kCalls>), ...);
}

// The loader fills the gaps.
Table makeTable() {
  Table table{};
  table.clCreateProgramWithSource = createWithSource;
  table.clCreateProgramWithBinary = createWithBinary;
  table.clCreateProgramWithIL = createWithIl;
  table.clLinkProgram = link;
  table.clBuildProgram = build;
  table.clGetProgramInfo = getProgramInfo;
  table.clRetainProgram = retain<&Table::clRetainProgram, Programs>;
  table.clReleaseProgram = release<&Table::clReleaseProgram, Programs>;

  table.clCreateKernel = createKernel;
  table.clCreateKernelsInProgram = createKernels;
  table.clCloneKernel = cloneKernel;
  table.clSetKernelArg = setArgument;
  table.clSetKernelArgSVMPointer = setSvmArgument;
  table.clSetKernelExecInfo = setExecInfo;
  table.clGetExtensionFunctionAddressForPlatform = getExtension;
  table.clRetainKernel = retain<&Table::clRetainKernel, Kernels>;
  table.clReleaseKernel = releaseKernel;

  table.clCreateCommandQueue = createQueue;
  table.clCreateCommandQueueWithProperties = createQueueWithProperties;
  table.clGetCommandQueueInfo = getQueueInfo;
  table.clRetainCommandQueue = retain<&Table::clRetainCommandQueue, Queues>;
  table.clReleaseCommandQueue = release<&Table::clReleaseCommandQueue, Queues>;

  table.clCreateUserEvent = createUserEvent;
  table.clSetUserEventStatus = setUserEventStatus;
  table.clSetEventCallback = setEventCallback;
  table.clGetEventInfo = pollEvent;
  table.clGetEventProfilingInfo = getProfilingInfo;
  table.clRetainEvent = retainEvent;
  table.clReleaseEvent = releaseEvent;

  table.clEnqueueNDRangeKernel = enqueueRange;
  table.clEnqueueTask = enqueueTask;
  table.clEnqueueNativeKernel = enqueueNative;
  table.clSetMemObjectDestructorCallback = setDestructorCallback;

  setWaits<&Table::clFinish, &Table::clWaitForEvents, &Table::clEnqueueReadBuffer,
           &Table::clEnqueueReadBufferRect, &Table::clEnqueueReadImage, &Table::clEnqueueMapBuffer,
           &Table::clEnqueueWriteBuffer, &Table::clEnqueueWriteBufferRect, &Table::clEnqueueWriteImage,
           &Table::clEnqueueMapImage, &Table::clEnqueueSVMMap, &Table::clEnqueueSVMMemcpy,
           &Table::clReleaseContext>(table);
  setMakers<&Table::clCreateBuffer, &Table::clCreateBufferWithProperties, &Table::clCreateSubBuffer,
            &Table::clCreateImage, &Table::clCreateImageWithProperties, &Table::clCreateImage2D,
            &Table::clCreateImage3D, &Table::clCreateSampler, &Table::clCreateSamplerWithProperties,
            &Table::clCreateFromGLBuffer, &Table::clCreateFromGLTexture>(table);
  return table;
}

}  // namespace
}  // namespace layer

cl_int CL_API_CALL clGetLayerInfo(cl_layer_info name, std::size_t room, void* value, std::size_t* size) {
  constexpr cl_layer_api_version kVersion = CL_LAYER_API_VERSION_100;
  if (name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  return layer::answer(&kVersion, sizeof kVersion, room, value, size);
}

cl_int CL_API_CALL clInitLayer(cl_uint count, const cl_icd_dispatch* target, cl_uint* ownCount,
                               const cl_icd_dispatch** own) {
  static const cl_icd_dispatch table = layer::makeTable();
  if (!layer::the<layer::Reporter>().start()) return CL_INVALID_OPERATION;
  layer::setBelow(target, count);
  *ownCount = sizeof table / sizeof(void*);
  *own = &table;
  return CL_SUCCESS;
}

// Newer loaders pass over a layer that lacks these two.
extern "C" cl_int CL_API_CALL clInitLayerWithProperties(cl_uint count, const cl_icd_dispatch* target,
                                                        cl_uint* ownCount, const cl_icd_dispatch** own,
                                                        const cl_ulong* /*properties*/) {
  return clInitLayer(count, target, ownCount, own);
}

extern "C" cl_int CL_API_CALL clDeinitLayer() { return CL_SUCCESS; }
