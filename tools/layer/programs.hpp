#pragma once

// Follows the program's cl_programs, and loads the source of each into clrun when it is first needed.

#include "callbacks.hpp"
#include "contexts.hpp"

namespace layer {

constexpr const char* kFromBinary =
    "it was loaded as a binary, which has no source. If the program keeps a cache of binaries, switch that "
    "off, as PYOPENCL_NO_CACHE=1 and OPENCV_OPENCL_CACHE_ENABLE=0 do";

// A cl_program on one device, as clrun has it.
struct Loaded {
  std::shared_ptr<const Source> source;
  std::shared_ptr<const clrun::Context> home;
  clrun::Program program;  // If it is empty, the next says why.
  std::string problem;
};

class ProgramRecord {
 public:
  // If `whyUnread` is null, the program was made from the text.
  ProgramRecord(cl_context context, std::string text, const char* whyUnread)
      : context_(context), text_(std::move(text)), whyUnread_(whyUnread) {}

  // A null device stands for all that have no source of their own.
  void setSource(cl_device_id device, std::shared_ptr<const Source> source) {
    const std::lock_guard lock(mutex_);
    if (device == nullptr) sources_.clear();
    sources_[device] = std::move(source);
    device != nullptr ? void(loaded_.erase(device)) : loaded_.clear();
  }

  std::shared_ptr<const Source> sourceFor(cl_device_id device) {
    const std::lock_guard lock(mutex_);
    auto found = sources_.find(device);
    if (found == sources_.end()) found = sources_.find(nullptr);
    return found != sources_.end() ? found->second : nullptr;
  }

  // `devices` is empty if the program named none.
  void noteBuild(cl_program handle, const std::vector<cl_device_id>& devices, const char* options) {
    if (whyUnread_ != nullptr) return;
    const auto source = std::make_shared<const Source>(Source{text_, options != nullptr ? options : ""});
    if (devices.empty()) setSource(nullptr, source);
    for (cl_device_id device : devices) setSource(device, source);
    // By the first launch, its headers may have changed or gone, and the current folder may be another.
    if (!source->mayInclude()) return;
    for (cl_device_id device : devices.empty() ? devicesOf(handle) : devices) load(device);
  }

  std::shared_ptr<const Loaded> load(cl_device_id device) {
    const std::lock_guard lock(mutex_);
    std::shared_ptr<const Loaded>& loaded = loaded_[device];
    if (!loaded) loaded = std::make_shared<const Loaded>(loadNow(device));
    return loaded;
  }

  static std::vector<cl_device_id> devicesOf(cl_program handle) {
    std::vector<cl_device_id> devices(infoOf<cl_uint>(clGetProgramInfo, handle, CL_PROGRAM_NUM_DEVICES));
    clGetProgramInfo(handle, CL_PROGRAM_DEVICES, devices.size() * sizeof(void*), devices.data(), nullptr);
    return devices;
  }

 private:
  Loaded loadNow(cl_device_id device) {
    Loaded loaded{sourceFor(device), {}, {}, {}};
    if (!loaded.source) {
      loaded.problem = whyUnread_ != nullptr ? whyUnread_ : "it was built for another device";
    } else if (loaded.source->options.find_first_of("'\\") != std::string::npos) {
      loaded.problem = "its build options have a ' or a \\, which drivers read in different ways";
    } else {
      compile(device, loaded);
    }
    return loaded;
  }

  void compile(cl_device_id device, Loaded& loaded) const {
    try {
      loaded.home = the<Homes>().of(context_, device);
      // The program has had the warnings. The driver's own cache will have the build.
      const auto options = clrun::BuildOptions().flag(loaded.source->options).flag("-w").cache(false);
      loaded.program = loaded.home->compile(loaded.source->text, options);
    } catch (const std::exception& failure) {
      const std::string message = failure.what();
      loaded.problem =
          "clrun could not load its source: " + message.substr(0, message.find('\n', message.find('\n') + 1));
    }
  }

  cl_context const context_;
  const std::string text_;
  const char* const whyUnread_;
  std::recursive_mutex mutex_;  // guards all below, and is held while the source is loaded
  std::map<cl_device_id, std::shared_ptr<const Source>> sources_;
  std::map<cl_device_id, std::shared_ptr<const Loaded>> loaded_;
};

using Programs = Handles<ProgramRecord>;

// The sources of the binaries that this process has asked for. Some libraries build a kernel once, and make
// the programs of later contexts from its binary.
class KnownBinaries {
 public:
  void add(std::string_view binary, std::shared_ptr<const Source> source) {
    if (!source || source->mayInclude()) return;
    const std::lock_guard lock(mutex_);
    sources_[keyOf(binary)] = std::move(source);
  }

  std::shared_ptr<const Source> find(std::string_view binary) {
    const std::lock_guard lock(mutex_);
    const auto found = sources_.find(keyOf(binary));
    return found != sources_.end() ? found->second : nullptr;
  }

 private:
  using Key = std::pair<std::size_t, std::size_t>;
  static Key keyOf(std::string_view binary) { return {binary.size(), std::hash<std::string_view>()(binary)}; }

  std::mutex mutex_;  // guards `sources_`
  std::map<Key, std::shared_ptr<const Source>> sources_;
};

// The program's calls

inline cl_program noteUnread(cl_program program, cl_context context, const char* why) {
  if (program != nullptr) the<Programs>().add(program, std::make_shared<ProgramRecord>(context, "", why));
  return program;
}

inline cl_program CL_API_CALL createWithSource(cl_context context, cl_uint count, const char** texts,
                                               const std::size_t* lengths, cl_int* status) {
  cl_program program = below().clCreateProgramWithSource(context, count, texts, lengths, status);
  if (program == nullptr) return nullptr;
  std::string text;
  for (cl_uint i = 0; i < count; ++i)
    text += lengths != nullptr && lengths[i] != 0 ? std::string_view(texts[i], lengths[i]) : texts[i];
  // A length often counts the final zero.
  text.erase(text.find_last_not_of('\0') + 1);
  the<Programs>().add(program, std::make_shared<ProgramRecord>(context, std::move(text), nullptr));
  return program;
}

inline cl_program CL_API_CALL createWithBinary(cl_context context, cl_uint count, const cl_device_id* devices,
                                               const std::size_t* sizes, const unsigned char** binaries,
                                               cl_int* statuses, cl_int* status) {
  cl_program program =
      below().clCreateProgramWithBinary(context, count, devices, sizes, binaries, statuses, status);
  if (noteUnread(program, context, kFromBinary) == nullptr) return nullptr;
  for (cl_uint i = 0; i < count; ++i) {
    const std::string_view binary(reinterpret_cast<const char*>(binaries[i]), sizes[i]);
    the<Programs>().find(program)->setSource(devices[i], the<KnownBinaries>().find(binary));
  }
  return program;
}

template <class... Rest>
cl_program CL_API_CALL createWithIl(cl_context context, Rest... rest) {
  return noteUnread(below().clCreateProgramWithIL(context, rest...), context,
                    "it was loaded as SPIR-V, which has no source");
}

template <class... Rest>
cl_program CL_API_CALL link(cl_context context, Rest... rest) {
  return noteUnread(below().clLinkProgram(context, rest...), context, "it was linked from separate compiles");
}

inline cl_int CL_API_CALL build(cl_program program, cl_uint count, const cl_device_id* devices,
                                const char* options, void(CL_CALLBACK* notify)(cl_program, void*),
                                void* data) {
  const auto start = [&](auto marked, void* kept) {
    return below().clBuildProgram(program, count, devices, options, marked, kept);
  };
  const cl_int status = MarkedCallback<cl_program>{notify, data, nullptr}.giveTo(start);
  const std::shared_ptr<ProgramRecord> record = the<Programs>().find(program);
  if (status == CL_SUCCESS && record) record->noteBuild(program, {devices, devices + count}, options);
  return status;
}

inline cl_int CL_API_CALL getProgramInfo(cl_program program, cl_program_info name, std::size_t room,
                                         void* value, std::size_t* size) {
  const cl_int status = below().clGetProgramInfo(program, name, room, value, size);
  if (status != CL_SUCCESS || name != CL_PROGRAM_BINARIES || value == nullptr) return status;
  const std::shared_ptr<ProgramRecord> record = the<Programs>().find(program);
  if (!record) return status;
  const std::vector<cl_device_id> devices = ProgramRecord::devicesOf(program);
  std::vector<std::size_t> sizes(devices.size());
  clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizes.size() * sizeof sizes[0], sizes.data(), nullptr);
  for (std::size_t i = 0; i < devices.size(); ++i) {
    const char* binary = static_cast<char**>(value)[i];
    if (binary != nullptr) the<KnownBinaries>().add({binary, sizes[i]}, record->sourceFor(devices[i]));
  }
  return status;
}

}  // namespace layer
