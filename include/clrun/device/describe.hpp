#pragma once

#include <string>

#include "platform.hpp"

namespace clrun {

/// "GPU", "accelerator", "CPU" or "other".
inline const char* typeName(DeviceType type) {
  constexpr const char* kNames[] = {"GPU", "accelerator", "CPU", "other"};
  return kNames[static_cast<int>(type)];
}

/// A device for people to read, one property a line.
inline std::string describe(const Device& device, std::string_view indent = "") {
  std::string text;
  const auto line = [&](const char* label, detail::Pieces value) {
    detail::append(text, {indent, label, detail::cat(value), "\n"});
  };
  line("Name:           ", {device.name()});
  line("Type:           ", {typeName(device.type())});
  line("Vendor:         ", {device.vendor()});
  line("Driver:         ", {device.driverVersion()});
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

/// A platform and its devices.
inline std::string describe(const Platform& platform, std::string_view indent = "") {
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
