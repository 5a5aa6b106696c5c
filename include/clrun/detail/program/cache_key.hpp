#pragma once

#include "../base/environment.hpp"
#include "../device/device_info.hpp"
#include "cache_entry.hpp"

namespace clrun::CLRUN_DETAIL {

// All but the text that decides what a build gives. Every key of the disk cache starts with this.
inline std::string keyOfBuilds(const DeviceInfo& device, const std::string& flags) {
  std::string key = cat({"clrun ", CLRUN_VERSION_MAJOR, ".", CLRUN_VERSION_MINOR, ".", CLRUN_VERSION_PATCH});
  append(key, {" format ", kCacheFormat, " ", sizeof(void*), " ", sizeof(Instruction), "\n"});
  for (const std::string* part : {&device.platformName, &device.platformVersion, &device.name,
                                  &device.versionText, &device.driver, &flags})
    append(key, {*part, "\n"});
  for (const std::string& name : splitAt(kBuildVariables, ' '))
    append(key, {cString(environment(name.c_str())), "\n"});
  return key;
}

}  // namespace clrun::CLRUN_DETAIL
