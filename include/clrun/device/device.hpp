#pragma once

#include <memory>
#include <string>
#include <vector>

#include "device_info.hpp"

namespace clrun {

class Platform;

/// An OpenCL device. Cheap to copy.
class Device {
 public:
  explicit Device(cl_device_id id)
      : info_(std::make_shared<detail::DeviceInfo>(detail::readDeviceInfo(id))) {}
  explicit Device(const cl::Device& device) : Device(device()) {}

  std::string name() const { return info_->name; }
  std::string vendor() const { return info_->vendor; }
  Platform platform() const;
  std::string platformName() const { return info_->platformName; }
  std::string driverVersion() const { return info_->driver; }
  std::string profile() const { return info_->profile; }
  DeviceType type() const { return info_->type; }
  Version version() const { return info_->version; }
  /// The highest OpenCL C version that the device compiles.
  Version openClCVersion() const { return info_->openClC; }

  std::size_t computeUnits() const { return info_->computeUnits; }
  std::size_t globalMemSize() const { return info_->globalMem; }
  std::size_t localMemSize() const { return info_->localMem; }
  std::size_t constantMemSize() const { return info_->constantMem; }
  std::size_t maxAllocSize() const { return info_->maxAlloc; }
  std::size_t maxBlockSize() const { return info_->maxBlock; }
  /// In bytes: what the offset of a slice must be a multiple of to be a kernel argument.
  std::size_t sliceAlignment() const { return info_->baseAlignment; }

  bool sharesHostMemory() const { return info_->unified; }
  bool hasImages() const { return info_->images; }
  bool hasSvm() const { return (info_->svm & detail::kSvmCoarseGrain) != 0; }
  bool hasSpirV() const { return info_->spirv; }
  bool hasExtension(std::string_view name) const { return detail::isOneOf(name, info_->extensions); }
  std::vector<std::string> extensions() const { return detail::splitAt(info_->extensions, ' '); }

  cl::Device cl() const { return cl::Device(info_->id, true); }
  const detail::DeviceInfo& internal() const { return *info_; }

  friend bool operator==(const Device& a, const Device& b) { return a.info_->id == b.info_->id; }
  friend bool operator!=(const Device& a, const Device& b) { return !(a == b); }

 private:
  std::shared_ptr<const detail::DeviceInfo> info_;
};

}  // namespace clrun
