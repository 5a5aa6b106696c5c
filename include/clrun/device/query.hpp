#pragma once

#include <optional>
#include <string>
#include <vector>

#include "describe.hpp"

namespace clrun {

/// Conditions that a device must meet. An empty query means the default device.
class DeviceQuery {
 public:
  DeviceQuery& type(DeviceType type) {
    type_ = type;
    return *this;
  }
  /// Part of the device's name, or else of its platform's, in any letter case.
  DeviceQuery& name(std::string_view part) {
    name_ = part;
    return *this;
  }
  /// Positions in platforms() and in that platform's devices().
  DeviceQuery& index(Count platform, Count device) {
    index_ = {platform.get<DeviceError>("a platform index"), device.get<DeviceError>("a device index")};
    return *this;
  }
  DeviceQuery& minOpenClC(int major, int minor) {
    openClC_ = {major, minor};
    return *this;
  }
  /// May be given several times.
  DeviceQuery& extension(std::string_view name) {
    extensions_.emplace_back(name);
    return *this;
  }

  /// Reads the form that CLRUN_DEVICE takes: "gpu", "cpu", "accelerator", "1:0", or part of a name.
  CLRUN_COLD static DeviceQuery parse(std::string_view selector) {
    selector = detail::trim(selector);
    for (const DeviceType type : {DeviceType::Gpu, DeviceType::Accelerator, DeviceType::Cpu}) {
      if (detail::lowerCase(selector) == detail::lowerCase(typeName(type))) return DeviceQuery().type(type);
    }
    std::string_view rest = selector;
    std::size_t platform = 0;
    std::size_t device = 0;
    if (detail::takeNumber(rest, platform) && detail::take(rest, ":") && detail::takeNumber(rest, device) &&
        rest.empty()) {
      return DeviceQuery().index(platform, device);
    }
    return DeviceQuery().name(selector);
  }

  /// The conditions in words; empty if there are none.
  CLRUN_COLD std::string str() const {
    std::vector<std::string> parts;
    if (type_) parts.push_back(detail::cat({"type ", typeName(*type_)}));
    if (!name_.empty()) parts.push_back(detail::cat({"name containing '", name_, "'"}));
    if (index_) parts.push_back(detail::cat({"index ", index_->first, ":", index_->second}));
    if (openClC_.known()) parts.push_back(detail::cat({"OpenCL C ", openClC_.str(), " or later"}));
    for (const std::string& extension : extensions_) parts.push_back("extension " + extension);
    return detail::join(parts, ", ");
  }

  CLRUN_COLD bool matches(const detail::ListedDevice& listed) const {
    const Device& device = listed.device;
    for (const std::string& extension : extensions_) {
      if (!device.hasExtension(extension)) return false;
    }
    const std::string names = detail::lowerCase(detail::cat({device.name(), "\n", device.platformName()}));
    return (!type_ || *type_ == device.type()) && detail::contains(names, detail::lowerCase(name_)) &&
           (!index_ || *index_ == std::pair(listed.platformIndex, listed.deviceIndex)) &&
           device.openClCVersion().atLeast(openClC_.major, openClC_.minor);
  }

 private:
  std::optional<DeviceType> type_;
  std::string name_;
  std::optional<std::pair<std::size_t, std::size_t>> index_;
  Version openClC_;
  std::vector<std::string> extensions_;
};

}  // namespace clrun
