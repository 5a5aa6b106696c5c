#pragma once

// Sets the variables of the environment under which a program gets the layer.

#include <dlfcn.h>
#include <link.h>

#include <cstdlib>

#include "run_report.hpp"

namespace cli {

inline std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

inline void prependToList(const char* name, const std::string& entry) {
  const std::string before = variable(name);
  setenv(name, (before.empty() ? entry : entry + ":" + before).c_str(), 1);
}

// It lies beside the command in a build folder, and among the libraries once it is installed.
inline void addLayer() {
  constexpr const char* kName = "libclrun_layer.so";
  if (variable("OPENCL_LAYERS").find(kName) != std::string::npos) return;  // This is a run inside a run.
  const std::filesystem::path own = std::filesystem::canonical("/proc/self/exe").parent_path();
  for (const std::filesystem::path& layer : {own / kName, own / CLRUN_LAYER_FOLDER / kName}) {
    if (std::filesystem::exists(layer)) return prependToList("OPENCL_LAYERS", layer);
  }
  throw std::runtime_error((own / CLRUN_LAYER_FOLDER / kName).string() + " is missing; install clrun again");
}

inline bool readsLayers(const std::filesystem::path& loader) {
  return readFrom(loader).find("OPENCL_LAYERS") != std::string::npos;
}

// It is empty if the loader that programs get by default reads layers, or if none in the library path does.
inline std::filesystem::path findBetterLoader() {
  constexpr const char* kName = "libOpenCL.so.1";
  void* usual = dlopen(kName, RTLD_LAZY);
  link_map* loaded = nullptr;
  if (usual == nullptr || dlinfo(usual, RTLD_DI_LINKMAP, &loaded) != 0 || readsLayers(loaded->l_name))
    return {};
#ifdef __GLIBC__
  Dl_serinfo sizes{};
  dlinfo(usual, RTLD_DI_SERINFOSIZE, &sizes);
  std::vector<Dl_serinfo> room(sizes.dls_size / sizeof sizes + 1, sizes);
  dlinfo(usual, RTLD_DI_SERINFO, room.data());
  const Dl_serpath* folders = room.front().dls_serpath;
  for (unsigned i = 0; i < sizes.dls_cnt; ++i) {
    const std::filesystem::path candidate = std::filesystem::path(folders[i].dls_name) / kName;
    if (readsLayers(candidate)) return std::filesystem::absolute(candidate);
  }
#endif
  return {};
}

// The loaders that ignore layers are old ones of Khronos. They also take drivers from OCL_ICD_FILENAMES,
// which ocl-icd does not, and put those first.
inline void keepDrivers(const std::filesystem::path& folder) {
  std::istringstream names(variable("OCL_ICD_FILENAMES"));
  if (names.str().empty()) return;
  const std::string given = variable("OCL_ICD_VENDORS");
  std::filesystem::create_directory(folder);
  std::error_code noVendors;
  std::filesystem::copy(given.empty() ? "/etc/OpenCL/vendors" : given, folder, noVendors);
  int count = 0;
  for (std::string name; std::getline(names, name, ':');)
    std::ofstream(folder / ("0-named-" + std::to_string(count++) + ".icd")) << name << '\n';
  setenv("OCL_ICD_VENDORS", folder.c_str(), 1);
}

// The CUDA toolkit installs a loader that ignores layers, ahead of the system's.
inline void useLoaderWithLayers(const std::filesystem::path& runFolder) {
  const std::filesystem::path loader = findBetterLoader();
  if (loader.empty()) return;
  const std::filesystem::path folder = runFolder / "loader";
  std::filesystem::create_directory(folder);
  for (const char* name : {"libOpenCL.so", "libOpenCL.so.1"})
    std::filesystem::create_symlink(loader, folder / name);
  prependToList("LD_LIBRARY_PATH", folder);
  keepDrivers(runFolder / "vendors");
  std::cerr << "clrun: the usual OpenCL loader ignores layers, so the program gets " << loader.string()
            << '\n';
}

}  // namespace cli
