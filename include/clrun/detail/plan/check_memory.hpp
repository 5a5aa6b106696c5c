#pragma once

// Checks of the arguments that are arrays, images and samplers.

#include "check_struct.hpp"

namespace clrun::CLRUN_DETAIL {

inline bool fitsPointee(const Element& given, const KernelType& type) {
  if (type.isVector3 && given.size != type.element.size) return false;
  if (type.element.base == Scalar::Half && given.size == 2) return true;
  // The user's own Vec4 for a float4.
  const bool isVector = type.size() > sizeOf(type.element.base);
  if (given.base == Scalar::Struct && isVector && given.size == type.size()) return true;
  return sameBase(given, type.element);
}

// Whether the elements are of a type that the kernel casts its byte pointer to.
inline bool fitsCast(const Element& given, const CastType& cast) {
  if (holdsOtherScalars(given, cast.type)) return false;
  if (given.base != Scalar::Struct && cast.type.element.base != Scalar::Struct)
    return fitsPointee(given, cast.type);
  const std::vector<Member> host = hostMembers(given);
  return areRunsOfOneScalar(given, host, cast.type, cast.members) ||
         (fitsPointee(given, cast.type) &&
          findDisagreement(host, deviceMembers(cast.type, cast.members), {}).empty());
}

inline const char* adviceOnElements(const Element& given, const KernelType& type) {
  const Scalar wanted = type.element.base;
  const bool isStruct = given.base == Scalar::Struct;
  if (isStruct && wanted == Scalar::Struct)
    return "; match the device's layout with the cl_ types and alignas";
  const bool lacksPadding = given.base == wanted || (isStruct && given.size == 3 * sizeOf(wanted));
  if (type.isVector3 && lacksPadding)
    return "; the kernel's elements are padded to four lanes, as cl_float3 is, and yours are not";
  if (type.size() == 1) return "; to pass its bytes, wrap it in as<cl_uchar>()";
  const bool areIntegers = isInteger(given.base) && isInteger(wanted);
  if (areIntegers && sizeOf(given.base) != sizeOf(wanted))
    return "; their sizes differ, so use one type on both sides";
  const bool mayAgree = areIntegers || isStruct || wanted == Scalar::Struct;
  return mayAgree ? "; if the layouts agree, wrap it in as<T>() or unchecked()"
                  : "; use one type on both sides";
}

[[noreturn]] inline void refuseElements(const LaunchPlan& plan, std::size_t index, const Element& given) {
  const Parameter& parameter = plan.kernel.signature[index];
  const KernelType& type = parameter.internal;
  std::string casts;
  for (const CastType& cast : plan.kernel.facts.parameters[index].casts) {
    append(casts, {" or ", nameOf(cast.type.element)});
    if (given.size != cast.type.size()) continue;
    const std::string wrong = findDisagreement(hostMembers(given), deviceMembers(cast.type, cast.members),
                                               "the type that it is cast to");
    if (!wrong.empty()) plan.refuse(index, {wrong});
  }
  plan.refuse(index, {"needs an array of ", wordsFor(parameter), casts, ", got ", wordsFor(plan.args[index]),
                      adviceOnElements(given, type)});
}

// Checks an array's type and size, and counts its elements as the kernel sees them.
inline void bindElements(LaunchPlan& plan, std::size_t index, const Element& given, std::size_t bytes) {
  const ArgData& arg = plan.args[index];
  const Parameter& parameter = plan.kernel.signature[index];
  const KernelType& type = parameter.internal;
  if (arg.isRecast && bytes % given.size != 0)
    plan.refuse(index, {"has ", bytes, " bytes, which are not a whole number of the ", given.size,
                        "-byte elements that as() names"});
  std::size_t castBytes = 0;
  for (const CastType& cast : plan.kernel.facts.parameters[index].casts) {
    if (castBytes == 0 && given.size > 1 && sizeOf(given.base) != 1 && fitsCast(given, cast))
      castBytes = bytes % cast.type.size() == 0 ? cast.type.size() : given.size;
  }
  if (type.known() && !arg.unchecked && castBytes == 0) {
    const bool regroups =
        areSameScalars(plan, index, given) && (!type.isVector3 || given.size == type.element.size);
    if (holdsOtherScalars(given, type) || (given.size != 0 && !regroups && !fitsPointee(given, type)))
      refuseElements(plan, index, given);
    if (given.size != 0 && given.size != type.size() && bytes % type.size() != 0) {
      plan.refuse(index, {"needs whole ", type.size(), "-byte elements of ", wordsFor(parameter), ", got ",
                          bytes, " bytes"});
    }
  }
  const DeviceInfo& device = plan.queue.device;
  if (parameter.addressSpace == AddressSpace::Constant && bytes > device.constantMem) {
    plan.refuse(index,
                {"has ", bytes, " bytes, over the limit of ", device.constantMem, " for constant memory on ",
                 device.name, "; make the parameter const global"},
                CL_OUT_OF_RESOURCES);
  }
  Binding& binding = plan[index];
  binding.arrayBytes = bytes;
  binding.items = bytes / (castBytes != 0 ? castBytes
                           : type.known() ? type.size()
                                          : std::max<std::size_t>(given.size, 1));
}

inline void bindArray(LaunchPlan& plan, std::size_t index, const Element& given, std::size_t bytes) {
  const ArgData& arg = plan.args[index];
  const Parameter& parameter = plan.kernel.signature[index];
  if (arg.access == Access::Out && parameter.isConst)
    plan.refuse(index, {"is const, so the kernel cannot write it; remove out()"});
  bindElements(plan, index, given, bytes);
  plan.arrayBytes += bytes;
  Binding& binding = plan[index];
  binding.written = arg.access < Access::Out ? parameter.mayWrite : !parameter.isConst;
  const bool wanted = arg.access != Access::In && !(arg.kind == ArgKind::Array && arg.isConst);
  binding.isOutput = binding.written && wanted;
  binding.looksLikeOutput = !parameter.isConst && wanted;
}

// The kernel gets the address itself, so no copy can mend its alignment.
inline void bindSvm(LaunchPlan& plan, std::size_t index) {
  const ArgData& arg = plan.args[index];
  const std::size_t alignment = plan.kernel.signature[index].internal.alignment;
  if (alignment != 0 && !isAligned(arg.data, alignment) && !arg.unchecked) {
    plan.refuse(index, {"is shared virtual memory that does not start at a multiple of ", alignment,
                        " bytes, as ", withArticle(wordsFor(plan.kernel.signature[index])),
                        " must; start the part at a whole element, or use vloadN and vstoreN"});
  }
  plan.setPassed(index, Passed::Svm);
  plan[index].svm = arg.data;
}

inline void bindHostArray(LaunchPlan& plan, std::size_t index) {
  const ArgData& arg = plan.args[index];
  if (arg.isConst && arg.access >= Access::Out)
    plan.refuse(index, {"is const data, which is never written; pass a writable array, or use in()"});
  checkNotLazy(plan, index);
  if (arg.data == nullptr && arg.bytes != 0)
    plan.refuse(index, {"is a view of ", arg.bytes, " bytes at a null pointer"});
  bindArray(plan, index, arg.element, arg.bytes);
  Binding& binding = plan[index];
  binding.passMemory(nullptr);
  if (arg.bytes == 0) return plan.setPassed(index, Passed::Empty);

  if (binding.isOutput && arg.isCopy) {
    plan.refuse(index, {"may be written, but with() has only a copy of it; pass std::ref(array) to get the "
                        "results"});
  }
  if (binding.isOutput && !arg.isTemporary && arg.layout != nullptr &&
      overlapsItself(arg.data, *arg.layout)) {
    plan.refuse(index, {"is a view whose elements overlap each other, and it may be written; correct its "
                        "strides, or wrap it in in()"});
  }
  binding.extent = ArrayExtent::onHost(arg.data, arg.bytes, arg.layout);
  const bool isSvm = arg.layout == nullptr && plan.queue.device.svm != 0 &&
                     plan.queue.pools->hostMemory.find(arg.data).isSvm();
  if (arg.isSvm && !isSvm)
    plan.refuse(index, {"is an SvmVector of another Context; make it from the kernel's own"},
                CL_INVALID_CONTEXT);
  isSvm ? bindSvm(plan, index) : plan.setPassed(index, Passed::HostArray);
}

inline void checkContext(const LaunchPlan& plan, std::size_t index, cl_context context) {
  if (context == plan.queue.context.handle()) return;
  plan.refuse(index, {"belongs to another OpenCL context; make it from the kernel's own Context"},
              CL_INVALID_CONTEXT);
}

inline void checkUnmapped(const LaunchPlan& plan, std::size_t index, bool mapped) {
  if (mapped)
    plan.refuse(index, {"is mapped; unmap it, or let the view from map() go out of scope"},
                CL_INVALID_OPERATION);
}

// A buffer that is made over the host's memory has those bytes, whatever its handle.
inline ArrayExtent extentIn(const DeviceMemory& memory, Span part) {
  if (memory.host == nullptr) return {part, nullptr, &memory};
  return ArrayExtent::onHost(static_cast<const char*>(memory.host) + part.begin, part.size());
}

inline void bindBuffer(LaunchPlan& plan, std::size_t index) {
  const ArgData& arg = plan.args[index];
  const BufferState& buffer = bufferOf(arg);
  const Region& region = buffer.region;
  checkContext(plan, index, buffer.queue->context.handle());
  checkUnmapped(plan, index, buffer.isMapped());
  bindArray(plan, index, arg.isRecast ? arg.element : buffer.element, region.span.size());
  Binding& binding = plan[index];
  binding.passMemory(nullptr);
  if (region.span.empty()) return plan.setPassed(index, Passed::Empty);

  plan.setPassed(index, Passed::Buffer);
  binding.claim = binding.written ? buffer.updating() : buffer.reading();
  binding.region = region;
  binding.extent = extentIn(*binding.claim.memory, region.span);
  if (region.span.begin != 0 && !buffer.isAligned()) {
    binding.shift = region.span.begin;
    return binding.passMemory(region.root);
  }
  // Two Contexts that adopted the same OpenCL context count their serials apart.
  binding.passMemory(buffer.handle(), &buffer.queue->context == &plan.kernel.owner ? buffer.serial : 0);
}

inline cl_mem_object_type imageTypeNamed(std::string_view name) {
  if (name == "image2d_t") return CL_MEM_OBJECT_IMAGE2D;
  if (name == "image3d_t") return CL_MEM_OBJECT_IMAGE3D;
  if (name == "image1d_t") return CL_MEM_OBJECT_IMAGE1D;
  if (name == "image1d_array_t") return CL_MEM_OBJECT_IMAGE1D_ARRAY;
  if (name == "image1d_buffer_t") return CL_MEM_OBJECT_IMAGE1D_BUFFER;
  return name == "image2d_array_t" ? CL_MEM_OBJECT_IMAGE2D_ARRAY : 0;
}

inline void checkImage(const LaunchPlan& plan, std::size_t index, cl_mem_object_type type,
                       cl_mem_flags flags) {
  const ArgData& arg = plan.args[index];
  const Parameter& parameter = plan.kernel.signature[index];
  const cl_mem_object_type wanted = arg.unchecked ? 0 : imageTypeNamed(parameter.type);
  if (type == CL_MEM_OBJECT_BUFFER || (wanted != 0 && type != wanted))
    plan.refuse(index, {"needs an ", parameter.type, ", got ", wordsFor(arg)});
  if (arg.unchecked) return;
  if ((flags & CL_MEM_READ_ONLY) != 0 && !parameter.isConst)
    plan.refuse(index, {"is written by the kernel, but the image is CL_MEM_READ_ONLY"});
  if ((flags & CL_MEM_WRITE_ONLY) != 0 && !parameter.isWriteOnly)
    plan.refuse(index, {"is read by the kernel, but the image is CL_MEM_WRITE_ONLY"});
}

// The count may still include a mapping whose end is in the queue.
inline bool isMapped(QueueState& queue, cl_mem memory) {
  if (info<cl_uint>(clGetMemObjectInfo, memory, CL_MEM_MAP_COUNT) == 0) return false;
  queue.finish();
  return info<cl_uint>(clGetMemObjectInfo, memory, CL_MEM_MAP_COUNT) != 0;
}

inline void bindClMemory(LaunchPlan& plan, std::size_t index) {
  const ArgData& arg = plan.args[index];
  const Parameter& parameter = plan.kernel.signature[index];
  auto* handle = static_cast<cl_mem>(arg.data);
  checkContext(plan, index, info<cl_context>(clGetMemObjectInfo, handle, CL_MEM_CONTEXT));
  checkUnmapped(plan, index, isMapped(plan.queue, handle));
  const auto type = info<cl_mem_object_type>(clGetMemObjectInfo, handle, CL_MEM_TYPE);
  const auto flags = info<cl_mem_flags>(clGetMemObjectInfo, handle, CL_MEM_FLAGS);
  const bool isBuffer = type == CL_MEM_OBJECT_BUFFER;
  if (parameter.kind == ParameterKind::Image) checkImage(plan, index, type, flags);
  if (parameter.kind == ParameterKind::Pointer && !isBuffer)
    plan.refuse(index, {"needs an array of ", wordsFor(parameter), ", got ", wordsFor(arg)});

  // An image may be made over a buffer, and that may be a sub-buffer.
  auto* under = isBuffer ? handle : info<cl_mem>(clGetMemObjectInfo, handle, CL_MEM_ASSOCIATED_MEMOBJECT);
  const Region region = under != nullptr ? regionOf(under) : Region{handle, {0, 1}};
  const std::shared_ptr<DeviceMemory> memory = SharedMemory::find(plan.queue, region.root);
  plan.held.push_back(memory);

  Binding& binding = plan[index];
  plan.setPassed(index, isBuffer ? Passed::Buffer : Passed::Image);
  if (isBuffer) {
    bindArray(plan, index, arg.element, region.span.size());
    binding.region = region;
  } else {
    binding.written = !parameter.isConst;
    binding.isOutput = binding.written && arg.access != Access::In;
  }
  if ((flags & CL_MEM_READ_ONLY) != 0 && parameter.kind != ParameterKind::Image)
    binding.isOutput = binding.looksLikeOutput = false;
  binding.passMemory(handle);
  binding.claim = {memory.get(), binding.written ? Touch::Writes : Touch::Reads};
  binding.extent = extentIn(*memory, region.span);
}

inline void bindSampler(LaunchPlan& plan, std::size_t index) {
  Binding& binding = plan[index];
  plan.setPassed(index, Passed::Sampler);
  binding.sampler = static_cast<cl_sampler>(plan.args[index].data);
  checkContext(plan, index, info<cl_context>(clGetSamplerInfo, binding.sampler, CL_SAMPLER_CONTEXT));
  binding.valueBytes = sizeof(void*);
}

inline void bindLocal(LaunchPlan& plan, std::size_t index) {
  const ArgData& arg = plan.args[index];
  bindElements(plan, index, arg.element, arg.bytes);
  // OpenCL refuses a size of 0, and a kernel that asked for none reads none.
  plan[index].valueBytes = std::max<std::size_t>(arg.bytes, 1);
  plan.setPassed(index, Passed::Local);
}

}  // namespace clrun::CLRUN_DETAIL
