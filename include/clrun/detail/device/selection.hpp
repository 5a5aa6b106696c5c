#pragma once

#include <string>
#include <vector>

#include "../base/environment.hpp"
#include "listing.hpp"

#ifdef CLRUN_DYNAMIC_LOADER
// In src/loader.cpp. Null if the loader could be opened.
extern "C" const char* clrunLoaderProblem();
#endif

namespace clrun::CLRUN_DETAIL {

// A device that has shown that it can make a context.
struct Selection {
  DeviceInfo device;
  cl::Context context;
  std::string log;
};

inline cl::Context createContext(const DeviceInfo& device) {
  device.checkNotForked();
  if (device.version.known() && !device.version.atLeast(1, 2)) {
    fail<DeviceError>(
        {device.name, " has OpenCL ", device.version.str(), " and clrun needs 1.2; update its driver"},
        CL_INVALID_DEVICE);
  }
  const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                              reinterpret_cast<cl_context_properties>(device.platform), 0};
  cl_int status = CL_SUCCESS;
  cl::Context context(clCreateContext(properties, 1, &device.id, nullptr, nullptr, &status));
  checkStatus(status, {"create a context on ", device.name});
  return context;
}

inline std::string labelOf(const ListedDevice& listed) {
  return cat({listed.platformIndex, ":", listed.deviceIndex, " ", listed.device.name, " (",
              typeName(listed.device.type), ")"});
}

inline bool matches(const DeviceQuery& query, const ListedDevice& listed) {
  const DeviceConditions& wanted = query.internal();
  const DeviceInfo& device = listed.device;
  for (const std::string& extension : wanted.extensions) {
    if (!device.hasExtension(extension)) return false;
  }
  for (const std::string& feature : wanted.features) {
    if (!isOneOf(feature, device.features)) return false;
  }
  if (wanted.exactOpenClC.known() && !isOneOf(wanted.exactOpenClC.str(), device.openClCVersions))
    return false;
  if ((!wanted.pci.empty() && wanted.pci != device.pci) || !startsWith(device.uuid, wanted.uuid))
    return false;
  const std::string names = lowerCase(cat({device.name, "\n", device.platformName}));
  return (!wanted.type || *wanted.type == device.type) && contains(names, lowerCase(wanted.name)) &&
         (!wanted.index || *wanted.index == std::pair(listed.platformIndex, listed.deviceIndex)) &&
         device.openClC.atLeast(wanted.openClC.major, wanted.openClC.minor);
}

// Best first.
constexpr const char* kTiers[] = {"a discrete GPU", "a GPU", "an accelerator", "a CPU", "a device"};

inline std::size_t tierOf(const DeviceInfo& device) {
  return device.discreteGpu() ? 0 : 1 + static_cast<std::size_t>(device.type);
}

// This process's position among those that MPI or a job launcher started on the node.
inline std::size_t localRank(std::string& log) {
  std::size_t rank = 0;
  // Slurm's comes last: an mpirun inside a job inherits it with one value for all ranks.
  for (const char* name :
       {"OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "PALS_LOCAL_RANKID",
        "FLUX_TASK_LOCAL_ID", "JSM_NAMESPACE_LOCAL_RANK", "SLURM_LOCALID"}) {
    if (!environmentNumber(name, rank)) continue;
    append(log, {"local rank ", rank, " (", name, "): ranks take the best devices in turn\n"});
    break;
  }
  return rank;
}

[[noreturn]] inline void failSelection(const std::string& request, const std::vector<ListedDevice>& all,
                                       const std::string& log) {
  std::string message =
      request.empty() ? "no usable OpenCL device" : "no usable OpenCL device matches " + request;
#ifdef CLRUN_DYNAMIC_LOADER
  if (const char* problem = clrunLoaderProblem())
    fail<DeviceError>({message, ": ", problem}, CL_DEVICE_NOT_FOUND);
#endif
  if (!all.empty()) {
    message += ". Ask for another device, or install the missing driver. The devices are:";
  } else if (forkDepth() == 0) {
    message +=
        ". Install your GPU's OpenCL driver, or PoCL to run on the CPU (Debian and Ubuntu: sudo apt install "
        "pocl-opencl-icd)";
  }
  for (const ListedDevice& listed : all) {
    const DeviceInfo& device = listed.device;
    append(message, {"\n  ", labelOf(listed), device.pci.empty() ? "" : " at ", device.pci,
                     device.uuid.empty() ? "" : ", UUID ", device.uuid});
  }
  fail<DeviceError>({message, log.empty() ? "" : "\n", trim(log)}, CL_DEVICE_NOT_FOUND);
}

inline Selection select(const DeviceQuery& query) {
  std::string log;
  const std::vector<ListedDevice> all = listDevices(log);
  const std::size_t rank = localRank(log);
  const std::string selector = environment("CLRUN_DEVICE");
  const DeviceQuery preferred = DeviceQuery::parse(selector);
  const std::string asked = query.str();
  const std::string overridden = selector.empty() ? selector : "CLRUN_DEVICE=" + selector;

  // CLRUN_DEVICE replaces the default choice. Against the program's own query it is only a preference.
  for (const bool usePreference : {true, false}) {
    if (!usePreference && (asked.empty() || selector.empty())) break;
    for (std::size_t tier = 0; tier < std::size(kTiers); ++tier) {
      std::vector<std::size_t> peers;
      for (std::size_t i = 0; i < all.size(); ++i) {
        const bool wanted = matches(query, all[i]) && (!usePreference || matches(preferred, all[i]));
        if (wanted && tierOf(all[i].device) == tier) peers.push_back(i);
      }
      for (std::size_t turn = 0; turn < peers.size(); ++turn) {
        const ListedDevice& listed = all[peers[(rank + turn) % peers.size()]];
        try {
          cl::Context context = createContext(listed.device);
          const std::string& request = asked.empty() ? overridden : asked;
          append(log, {"chose ", labelOf(listed), ": ", kTiers[tier], " is the best kind that ",
                       request.empty() ? "is available" : "matches ", request, "\n"});
          return {listed.device, std::move(context), log};
        } catch (const Error& error) {
          append(log, {"passed over ", labelOf(listed), ": ", error.what(), "\n"});
        }
      }
    }
  }
  failSelection(asked.empty() ? overridden : asked, all, log);
}

}  // namespace clrun::CLRUN_DETAIL
