// The fault driver's platforms and devices.

#include <algorithm>
#include <cstring>
#include <vector>

#include "forward.hpp"

namespace fault {
namespace {

char handles[16];
auto* const kEmptyPlatform = reinterpret_cast<cl_platform_id>(&handles[0]);
auto* const kFailingPlatform = reinterpret_cast<cl_platform_id>(&handles[1]);
auto* const kGpuPlatform = reinterpret_cast<cl_platform_id>(&handles[2]);

cl_device_id extraGpu(int index) { return reinterpret_cast<cl_device_id>(&handles[3 + index]); }

int gpuIndex(cl_device_id device) {
  for (int index = 0; index < settings().extraGpus; ++index) {
    if (device == extraGpu(index)) return index;
  }
  return -1;
}

// The real platform is PoCL, even where there are others. The comparison with the truth has only Oclgrind.
cl_platform_id poclPlatform() {
  static auto* const pocl = [] {
    cl_platform_id all[16] = {};
    REAL(clGetPlatformIDs)(16, all, nullptr);
    for (cl_platform_id platform : all) {
      char name[256] = {};
      if (platform != nullptr)
        REAL(clGetPlatformInfo)(platform, CL_PLATFORM_NAME, sizeof name, name, nullptr);
      if (std::strstr(name, "Portable") != nullptr || all[1] == nullptr) return platform;
    }
    return cl_platform_id{};
  }();
  return pocl;
}

template <class Handle>
cl_int list(const std::vector<Handle>& all, cl_uint room, Handle* out, cl_uint* count) {
  if (count != nullptr) *count = static_cast<cl_uint>(all.size());
  if (out != nullptr) std::copy_n(all.begin(), std::min<std::size_t>(room, all.size()), out);
  return CL_SUCCESS;
}

std::string realText(cl_device_id device, cl_device_info name) {
  char text[4096] = {};
  REAL(clGetDeviceInfo)(realDevice(device), name, sizeof text, text, nullptr);
  return text;
}

}  // namespace

bool stopsAtFailedEvents() {
  cl_device_id device = nullptr;
  REAL(clGetDeviceIDs)(poclPlatform(), CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
  return std::stoi(realText(device, CL_DRIVER_VERSION)) >= 7;
}

bool isExtraGpu(cl_device_id device) { return gpuIndex(device) >= 0; }

cl_device_id realDevice(cl_device_id device) {
  if (isExtraGpu(device)) REAL(clGetDeviceIDs)(poclPlatform(), CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
  return device;
}

extern "C" {

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id* out, cl_uint* count) {
  if (const cl_int failure = plannedFailure(__func__)) return failure;
  if (settings().noPlatforms || poclPlatform() == nullptr) return clrun::detail::kPlatformNotFound;
  if (settings().extraGpus == 0) return list({poclPlatform()}, room, out, count);
  return list({kEmptyPlatform, kFailingPlatform, poclPlatform(), kGpuPlatform}, room, out, count);
}

cl_int clGetPlatformInfo(cl_platform_id /*platform*/, cl_platform_info name, size_t room, void* value,
                         size_t* needed) {
  if (name == CL_PLATFORM_NAME && !settings().platform.empty())
    return Reply{room, value, needed}.text(settings().platform);
  if (name == CL_PLATFORM_VERSION && settings().openCl12)
    return Reply{room, value, needed}.text("OpenCL 1.2 ");
  return FORWARD(clGetPlatformInfo, poclPlatform(), name, room, value, needed);
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id* out,
                      cl_uint* count) {
  if (platform == kEmptyPlatform) return CL_DEVICE_NOT_FOUND;
  if (platform == kFailingPlatform) return CL_OUT_OF_HOST_MEMORY;
  if (platform != kGpuPlatform) return FORWARD(clGetDeviceIDs, platform, type, room, out, count);
  std::vector<cl_device_id> gpus;
  while (static_cast<int>(gpus.size()) < settings().extraGpus)
    gpus.push_back(extraGpu(static_cast<int>(gpus.size())));
  return list(gpus, room, out, count);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t room, void* value, size_t* needed) {
  const Reply reply{room, value, needed};
  if (settings().openCl12) {
    if (name == CL_DEVICE_VERSION) return reply.text("OpenCL 1.2 ");
    if (name > CL_DEVICE_PRINTF_BUFFER_SIZE) return CL_INVALID_VALUE;
  }
  if (settings().discreteGpu || settings().integratedGpu || isExtraGpu(device)) {
    if (name == CL_DEVICE_TYPE) return reply.of<cl_device_type>(CL_DEVICE_TYPE_GPU);
    if (name == CL_DEVICE_HOST_UNIFIED_MEMORY)
      return reply.of<cl_bool>(settings().discreteGpu || isExtraGpu(device) ? CL_FALSE : CL_TRUE);
    if (name == CL_DEVICE_SVM_CAPABILITIES) return reply.of(settings().svm);
  }
  if (const auto index = static_cast<cl_uchar>(gpuIndex(device)); isExtraGpu(device)) {
    // The first tells its address in the standard way, the second as NVIDIA's older drivers do, and the rest
    // as AMD's.
    if (name == CL_DEVICE_EXTENSIONS)
      return reply.text(realText(device, name) + " cl_khr_device_uuid " +
                        (index == 0   ? "cl_khr_pci_bus_info"
                         : index == 1 ? "cl_nv_device_attribute_query"
                                      : "cl_amd_device_attribute_query"));
    if (name == 0x106A)
      return reply.of(
          std::array<cl_uchar, 16>{0xAB, 0xCD, 0xEF, index, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12});
    if (name == 0x410F) return reply.of(std::array<cl_uint, 4>{1, 0x6A, 0, 0});
    if (name == 0x4037) return reply.of(std::array<cl_uint, 6>{1, 0, 0, 0, 0, 0x0102C300});
    if (name >= 0x4000 && name <= 0x4009) return reply.of<cl_uint>(name == 0x4005 ? 0 : 0x19);
  }
  if (settings().globalMem != 0 &&
      (name == CL_DEVICE_GLOBAL_MEM_SIZE || name == CL_DEVICE_MAX_MEM_ALLOC_SIZE))
    return reply.of<cl_ulong>(settings().globalMem / (name == CL_DEVICE_GLOBAL_MEM_SIZE ? 1 : 4));
  if (settings().hasWatchdog) {
    if (name == CL_DEVICE_EXTENSIONS)
      return reply.text(realText(device, name) + " cl_nv_device_attribute_query");
    if (name == CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV || name == CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV)
      return reply.of<cl_uint>(9);
  }
  if (name == CL_DEVICE_EXTENSIONS && settings().reachesHost)
    return reply.text(realText(device, name) + " cl_nv_create_buffer");
  if (name == CL_DEVICE_EXTENSIONS && settings().noDouble) {
    std::string extensions = realText(device, name);
    return reply.text(extensions.erase(extensions.find("cl_khr_fp64"), std::strlen("cl_khr_fp64")));
  }
  if (name == CL_DEVICE_MAX_PARAMETER_SIZE && settings().parameterBytes != 0)
    return reply.of(settings().parameterBytes);
  if (name == CL_DEVICE_MAX_WORK_GROUP_SIZE && settings().maxBlock != SIZE_MAX)
    return reply.of(settings().maxBlock);
  if (name == CL_DEVICE_NAME && !settings().device.empty())
    return reply.text(settings().device + settings().nameSuffix);
  if (name == CL_DEVICE_NAME) {
    return reply.text(
        (isExtraGpu(device) ? "Stub GPU " + std::to_string(gpuIndex(device)) : realText(device, name)) +
        settings().nameSuffix);
  }
  if (name == CL_DEVICE_VERSION && settings().remote) return reply.text("OpenCL 3.0 PoCL HSTR: pocl-remote");
  if (name == CL_DRIVER_VERSION) return reply.text(realText(device, name) + settings().driverSuffix);
  return FORWARD(clGetDeviceInfo, realDevice(device), name, room, value, needed);
}

cl_int clRetainDevice(cl_device_id /*device*/) { return CL_SUCCESS; }
cl_int clReleaseDevice(cl_device_id /*device*/) { return CL_SUCCESS; }

cl_context clCreateContext(const cl_context_properties* /*properties*/, cl_uint /*count*/,
                           const cl_device_id* devices,
                           void(CL_CALLBACK* notify)(const char*, const void*, size_t, void*), void* data,
                           cl_int* status) {
  if (isExtraGpu(*devices) && settings().gpusRefuseContexts) {
    *status = CL_DEVICE_NOT_AVAILABLE;
    return nullptr;
  }
  cl_device_id device = realDevice(*devices);
  return CREATE(clCreateContext, status, nullptr, 1U, &device, notify, data);
}

}  // extern "C"
}  // namespace fault
