#pragma once

#include <array>
#include <cstring>
#include <string>

#include "../../device_query.hpp"
#include "../base/fork.hpp"
#include "../opencl/info.hpp"
#include "../opencl/newer_calls.hpp"
#include "quirks.hpp"

namespace clrun::CLRUN_DETAIL {

constexpr const char* kLostToFork =
    " cannot be used after fork(), since its driver was started in the parent; fork before the first use of "
    "OpenCL, or exec a new program in the child";

// What a device says about itself, read once.
struct DeviceInfo {
  cl_device_id id = nullptr;
  cl_platform_id platform = nullptr;
  DeviceType type = DeviceType::Other;
  std::string name, vendor, driver, profile, versionText, extensions, platformName, platformVersion;
  std::string pci, uuid;  // These are empty if the driver does not tell.
  Version version, openClC;
  std::string openClCVersions, features;  // lists, as `extensions` is
  std::size_t computeUnits = 0, globalMem = 0, localMem = 0, constantMem = 0, maxAlloc = 0;
  std::size_t baseAlignment = 1, maxBlock = 1, maxItems = kMaxSize, maxParameterBytes = 0;
  std::array<std::size_t, 3> maxBlockShape{1, 1, 1};
  cl_bitfield svm = 0;
  cl_uint lockstep = 0;      // So many neighbouring items run in step, where the vendor says so.
  bool hasWatchdog = false;  // It ends a launch that keeps a display waiting.
  bool unified = false, images = false, spirv = false;
  Quirks quirks;

  bool discreteGpu() const { return type == DeviceType::Gpu && !unified; }
  bool hasExtension(std::string_view wanted) const { return isOneOf(wanted, extensions); }
  bool isLostToFork() const { return forkDepth() != 0 && quirks.hangsAfterFork; }

  void checkNotForked() const {
    if (!isLostToFork()) return;
    fail<DeviceError>({name, kLostToFork}, CL_DEVICE_NOT_AVAILABLE);
  }
};

// A 3.0 device may report "OpenCL C 1.2" and list later versions elsewhere.
inline void readLanguages(DeviceInfo& device) {
  device.openClC = Version::parse(infoText(clGetDeviceInfo, device.id, CL_DEVICE_OPENCL_C_VERSION));
  device.openClCVersions = device.features = " ";
  for (const Version older : {Version{1, 0}, Version{1, 1}, Version{1, 2}, Version{2, 0}}) {
    if (device.openClC.atLeast(older.major, older.minor) &&
        (older.major == 1 || !device.version.atLeast(3, 0)))
      append(device.openClCVersions, {older.str(), " "});
  }
  if (!device.version.atLeast(3, 0)) return;
  constexpr std::size_t kEntryBytes = sizeof(cl_uint) + 64;  // cl_name_version
  const std::string versions = infoBytes(clGetDeviceInfo, device.id, kDeviceOpenClCAllVersions);
  for (std::size_t at = 0; at + kEntryBytes <= versions.size(); at += kEntryBytes) {
    cl_uint packed = 0;
    std::memcpy(&packed, &versions[at], sizeof packed);
    const Version listed{static_cast<int>(packed >> 22), static_cast<int>(packed >> 12 & 0x3FF)};
    if (listed.atLeast(device.openClC.major, device.openClC.minor)) device.openClC = listed;
    append(device.openClCVersions, {listed.str(), " "});
  }
  const std::string features = infoBytes(clGetDeviceInfo, device.id, kDeviceOpenClCFeatures);
  for (std::size_t at = 0; at + kEntryBytes <= features.size(); at += kEntryBytes)
    append(device.features, {&features[at + sizeof(cl_uint)], " "});
}

inline void readLimits(DeviceInfo& device) {
  const auto bytes = [&](int name) {
    return static_cast<std::size_t>(
        std::min<cl_ulong>(info<cl_ulong>(clGetDeviceInfo, device.id, name), kMaxSize));
  };
  const auto number = [&](int name) { return info<cl_uint>(clGetDeviceInfo, device.id, name); };
  device.computeUnits = number(CL_DEVICE_MAX_COMPUTE_UNITS);
  device.globalMem = bytes(CL_DEVICE_GLOBAL_MEM_SIZE);
  device.localMem = bytes(CL_DEVICE_LOCAL_MEM_SIZE);
  device.constantMem = bytes(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE);
  device.maxAlloc = bytes(CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  device.baseAlignment = std::max(1U, number(CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8);
  if (number(CL_DEVICE_ADDRESS_BITS) == 32) device.maxItems = 0xFFFFFFFF;
  device.unified = number(CL_DEVICE_HOST_UNIFIED_MEMORY) != 0;
  device.images = number(CL_DEVICE_IMAGE_SUPPORT) != 0;
  device.maxBlock = info<std::size_t>(clGetDeviceInfo, device.id, CL_DEVICE_MAX_WORK_GROUP_SIZE);
  device.maxParameterBytes = info<std::size_t>(clGetDeviceInfo, device.id, CL_DEVICE_MAX_PARAMETER_SIZE);
  const std::string shape = infoBytes(clGetDeviceInfo, device.id, CL_DEVICE_MAX_WORK_ITEM_SIZES);
  std::memcpy(device.maxBlockShape.data(), shape.data(), std::min(shape.size(), sizeof device.maxBlockShape));
}

inline void readVendorAttributes(DeviceInfo& device) {
  constexpr int kMajorVersionNv = 0x4000, kTimeoutNv = 0x4005, kWavefrontAmd = 0x4043;
  const auto number = [&](const char* extension, int name, cl_uint otherwise) {
    return device.hasExtension(extension) ? info<cl_uint>(clGetDeviceInfo, device.id, name) : otherwise;
  };
  device.lockstep = device.quirks.runsInLockstep ? number("cl_amd_device_attribute_query", kWavefrontAmd, 32)
                    : number("cl_nv_device_attribute_query", kMajorVersionNv, 7) < 7 ? 32
                                                                                     : 0;
#if defined(_WIN32) || defined(__APPLE__)
  const bool isUsuallyWatched = device.type == DeviceType::Gpu;
#else
  const bool isUsuallyWatched = device.quirks.resetsLongLaunches;
#endif
  device.hasWatchdog = number("cl_nv_device_attribute_query", kTimeoutNv, isUsuallyWatched ? 1 : 0) != 0;
}

inline void readIdentity(DeviceInfo& device) {
  constexpr cl_device_info kUuid = 0x106A, kBusInfo = 0x410F, kBusNv = 0x4008, kSlotNv = 0x4009,
                           kDomainNv = 0x400A, kTopologyAmd = 0x4037;
  // The vendors' own queries are not in every version of their extensions.
  const auto read = [&](const char* extension, cl_device_info name, auto& value) {
    return device.hasExtension(extension) &&
           clGetDeviceInfo(device.id, name, sizeof value, &value, nullptr) == CL_SUCCESS;
  };
  cl_uchar uuid[16] = {}, topology[24] = {};
  cl_uint parts[4] = {};
  if (read("cl_khr_device_uuid", kUuid, uuid) && std::count(uuid, uuid + 16, 0) != 16) {
    for (const cl_uchar byte : uuid) device.uuid += hexOf(byte, 2);
    device.uuid = uuidOf(device.uuid);
  }
  if (read("cl_khr_pci_bus_info", kBusInfo, parts)) {
    device.pci = pciAddress(parts[0], parts[1], parts[2], parts[3]);
  } else if (const char* nv = "cl_nv_device_attribute_query";
             read(nv, kBusNv, parts[1]) && read(nv, kSlotNv, parts[2])) {
    read(nv, kDomainNv, parts[0]);
    device.pci = pciAddress(parts[0], parts[1], parts[2] >> 3, parts[2] & 7);
  } else if (read("cl_amd_device_attribute_query", kTopologyAmd, topology) && topology[0] == 1) {
    device.pci = pciAddress(0, topology[21], topology[22], topology[23]);
  }
}

inline DeviceInfo readDeviceInfo(cl_device_id id) {
  const auto text = [&](int name) { return infoText(clGetDeviceInfo, id, name); };
  forkDepth();  // the driver has started, so forks count from here
  DeviceInfo device;
  device.id = id;
  device.platform = info<cl_platform_id>(clGetDeviceInfo, id, CL_DEVICE_PLATFORM);
  device.platformName = infoText(clGetPlatformInfo, device.platform, CL_PLATFORM_NAME);
  device.platformVersion = infoText(clGetPlatformInfo, device.platform, CL_PLATFORM_VERSION);

  // A simulator claims every type, and runs on the CPU.
  const auto types = info<cl_device_type>(clGetDeviceInfo, id, CL_DEVICE_TYPE);
  if ((types & CL_DEVICE_TYPE_ACCELERATOR) != 0) device.type = DeviceType::Accelerator;
  if ((types & CL_DEVICE_TYPE_GPU) != 0) device.type = DeviceType::Gpu;
  if ((types & CL_DEVICE_TYPE_CPU) != 0) device.type = DeviceType::Cpu;

  device.name = text(CL_DEVICE_NAME);
  device.vendor = text(CL_DEVICE_VENDOR);
  device.driver = text(CL_DRIVER_VERSION);

  device.profile = text(CL_DEVICE_PROFILE);
  device.extensions = cat({" ", text(CL_DEVICE_EXTENSIONS), " "});
  device.versionText = text(CL_DEVICE_VERSION);
  device.quirks = quirksOf(device.platformName, device.name, device.versionText, device.driver,
                           device.extensions, device.type == DeviceType::Cpu);
  device.version = Version::parse(device.versionText);
  readLanguages(device);
  readLimits(device);
  readVendorAttributes(device);
  readIdentity(device);
  if (device.version.atLeast(2, 0) && newerCalls().svmAlloc != nullptr)
    device.svm = info<cl_bitfield>(clGetDeviceInfo, id, kDeviceSvmCapabilities);
  if (device.version.atLeast(2, 1) && newerCalls().createWithIl != nullptr)
    device.spirv = contains(text(kDeviceIlVersion), "SPIR-V");
  return device;
}

}  // namespace clrun::CLRUN_DETAIL
