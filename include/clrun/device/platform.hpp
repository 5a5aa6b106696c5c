#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "device.hpp"

namespace clrun {

/// An installed OpenCL driver.
class Platform {
 public:
  explicit Platform(cl_platform_id id) : id_(id) {}
  explicit Platform(const cl::Platform& platform) : id_(platform()) {}

  std::string name() const { return detail::infoText(clGetPlatformInfo, id_, CL_PLATFORM_NAME); }
  std::string vendor() const { return detail::infoText(clGetPlatformInfo, id_, CL_PLATFORM_VENDOR); }
  std::string version() const { return detail::infoText(clGetPlatformInfo, id_, CL_PLATFORM_VERSION); }

  /// Throws DeviceError if the driver is broken.
  CLRUN_COLD std::vector<Device> devices() const {
    cl_uint count = 0;
    const cl_int status = clGetDeviceIDs(id_, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
    if (status != CL_DEVICE_NOT_FOUND) detail::check(status, "list the devices");
    if (status == CL_DEVICE_NOT_FOUND || count == 0) return {};
    std::vector<cl_device_id> ids(count);
    detail::check(clGetDeviceIDs(id_, CL_DEVICE_TYPE_ALL, count, ids.data(), nullptr), "list the devices");
    return {ids.begin(), ids.end()};
  }

  cl::Platform cl() const { return cl::Platform(id_); }

 private:
  cl_platform_id id_;
};

inline Platform Device::platform() const { return Platform(info_->platform); }

/// Empty when there is no driver.
CLRUN_COLD inline std::vector<Platform> platforms() {
  cl_uint count = 0;
  const cl_int status = clGetPlatformIDs(0, nullptr, &count);
  if (status != detail::kPlatformNotFound) detail::check(status, "list the platforms");
  if (status == detail::kPlatformNotFound || count == 0) return {};
  std::vector<cl_platform_id> ids(count);
  detail::check(clGetPlatformIDs(count, ids.data(), nullptr), "list the platforms");
  return {ids.begin(), ids.end()};
}

namespace detail {

struct ListedDevice {
  Device device;
  std::size_t platformIndex, deviceIndex;
};

// Adds a line to `log` for each platform that it passes over.
CLRUN_COLD inline std::vector<ListedDevice> listDevices(std::string& log) {
  // Some drivers start up on the first listing, and show a second thread no devices until they are done.
  static std::mutex listing;
  const std::lock_guard lock(listing);
  std::vector<ListedDevice> listed;
  const std::vector<Platform> all = platforms();
  for (std::size_t p = 0; p < all.size(); ++p) {
    std::string name;
    try {
      name = all[p].name();
      const std::vector<Device> found = all[p].devices();
      for (std::size_t d = 0; d < found.size(); ++d) listed.push_back({found[d], p, d});
      if (found.empty()) append(log, {"passed over platform ", p, " (", name, "): it has no devices\n"});
    } catch (const Error& error) {
      append(log, {"passed over platform ", p, " (", name, "): ", error.what(), "\n"});
    }
  }
  return listed;
}

}  // namespace detail

/// The devices of every working platform.
CLRUN_COLD inline std::vector<Device> devices() {
  std::string log;
  std::vector<Device> all;
  for (const auto& listed : detail::listDevices(log)) all.push_back(listed.device);
  return all;
}

}  // namespace clrun
