#pragma once

#include "../detail/base/shared.hpp"
#include "../detail/device/selection.hpp"
#include "../device.hpp"

namespace clrun {

CLRUN_API Device::Device(cl_device_id id) : Device(std::in_place, detail::readDeviceInfo(id)) {}
CLRUN_API Device::Device(std::in_place_t, const detail::DeviceInfo& info)
    : info_(detail::makeShared<detail::DeviceInfo>(info)) {}

CLRUN_API std::string Device::name() const { return info_->name; }
CLRUN_API std::string Device::vendor() const { return info_->vendor; }
CLRUN_API std::string Device::platformName() const { return info_->platformName; }
CLRUN_API std::string Device::driverVersion() const { return info_->driver; }
CLRUN_API std::string Device::profile() const { return info_->profile; }
CLRUN_API std::string Device::pci() const { return info_->pci; }
CLRUN_API std::string Device::uuid() const { return info_->uuid; }
CLRUN_API DeviceType Device::type() const { return info_->type; }
CLRUN_API Version Device::version() const { return info_->version; }
CLRUN_API Version Device::openClCVersion() const { return info_->openClC; }
CLRUN_API std::size_t Device::computeUnits() const { return info_->computeUnits; }
CLRUN_API std::size_t Device::globalMemSize() const { return info_->globalMem; }
CLRUN_API std::size_t Device::localMemSize() const { return info_->localMem; }
CLRUN_API std::size_t Device::constantMemSize() const { return info_->constantMem; }
CLRUN_API std::size_t Device::maxAllocSize() const { return info_->maxAlloc; }
CLRUN_API std::size_t Device::maxBlockSize() const { return info_->maxBlock; }
CLRUN_API std::size_t Device::sliceAlignment() const { return info_->baseAlignment; }
CLRUN_API bool Device::sharesHostMemory() const { return info_->unified; }
CLRUN_API bool Device::hasImages() const { return info_->images; }
CLRUN_API bool Device::hasSpirV() const { return info_->spirv; }
CLRUN_API bool Device::hasSvm() const { return (info_->svm & detail::kSvmCoarseGrain) != 0; }
CLRUN_API bool Device::hasExtension(std::string_view name) const { return info_->hasExtension(name); }
CLRUN_API std::vector<std::string> Device::extensions() const {
  return detail::splitAt(info_->extensions, ' ');
}
CLRUN_API Platform Device::platform() const { return Platform(info_->platform); }
CLRUN_API cl::Device Device::cl() const { return cl::Device(info_->id, true); }
CLRUN_API cl_device_id Device::id() const { return info_->id; }

CLRUN_API std::string Platform::name() const {
  return detail::infoText(clGetPlatformInfo, id_, CL_PLATFORM_NAME);
}
CLRUN_API std::string Platform::vendor() const {
  return detail::infoText(clGetPlatformInfo, id_, CL_PLATFORM_VENDOR);
}
CLRUN_API std::string Platform::version() const {
  return detail::infoText(clGetPlatformInfo, id_, CL_PLATFORM_VERSION);
}

CLRUN_API std::vector<Device> Platform::devices() const {
  const std::vector<cl_device_id> ids = detail::deviceIds(id_);
  return {ids.begin(), ids.end()};
}

CLRUN_API std::vector<Platform> platforms() {
  const std::vector<cl_platform_id> ids = detail::platformIds();
  return {ids.begin(), ids.end()};
}

CLRUN_API std::vector<Device> devices() {
  std::string log;
  std::vector<Device> all;
  for (const auto& listed : detail::listDevices(log)) all.emplace_back(std::in_place, listed.device);
  return all;
}

CLRUN_API Device selectDevice(const DeviceQuery& query) {
  return {std::in_place, detail::select(query).device};
}

CLRUN_API std::string describe(const Device& device, std::string_view indent) {
  std::string text;
  const auto line = [&](const char* label, detail::Message value) {
    detail::append(text, {indent, label, detail::cat(value), "\n"});
  };
  line("Name:           ", {device.name()});
  line("Type:           ", {typeName(device.type())});
  line("Vendor:         ", {device.vendor()});
  line("Driver:         ", {device.driverVersion()});
  if (!device.pci().empty()) line("PCI address:    ", {device.pci()});
  if (!device.uuid().empty()) line("UUID:           ", {device.uuid()});
  line("Profile:        ", {device.profile()});
  line("Device version: ", {device.version().str()});
  line("OpenCL C:       ", {device.openClCVersion().str()});
  line("Compute units:  ", {device.computeUnits()});
  line("Global memory:  ",
       {device.globalMemSize() >> 20, " MiB", device.sharesHostMemory() ? ", shared with the host" : ""});
  line("Largest array:  ", {device.maxAllocSize() >> 20, " MiB"});
  line("Local memory:   ", {device.localMemSize() >> 10, " KiB"});
  return text;
}

CLRUN_API std::string describe(const Platform& platform, std::string_view indent) {
  std::string text;
  try {
    detail::append(text, {indent, "Platform: ", platform.name(), "\n", indent, "Vendor:   ",
                          platform.vendor(), "\n", indent, "Version:  ", platform.version(), "\n"});
    std::size_t index = 0;
    for (const Device& device : platform.devices()) {
      detail::append(text,
                     {indent, "Device ", index++, ":\n", describe(device, detail::cat({indent, "  "}))});
    }
  } catch (const Error& error) {
    detail::append(text, {indent, "Not usable: ", error.what(), "\n"});
  }
  return text;
}

}  // namespace clrun
