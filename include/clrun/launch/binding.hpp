#pragma once

#include <optional>
#include <vector>

#include "../memory/buffer_state.hpp"
#include "../program/program_state.hpp"
#include "arg.hpp"

namespace clrun::detail {

// A checked argument: what the driver will be given, and what must travel. It has no constructor, so that a
// stack array of them costs nothing until each is set.
struct Binding {
  const void* value;  // for clSetKernelArg, or the SVM pointer
  std::size_t valueBytes;
  union {
    cl_mem memory;
    cl_sampler sampler;
    std::uint64_t scalar;
  };
  std::uint64_t serial;    // of the Buffer whose handle is passed; 0 for anything else
  std::size_t arrayBytes;  // for an array on either side
  std::size_t items;       // in the kernel's own element type
  std::size_t sameAs;      // the first argument with the same host memory; its own index if none
  bool isArray, onHost, isSvm, upload, download, isOutput;

  void pass(const void* bytes, std::size_t size) {
    value = bytes;
    valueBytes = size;
  }

  void passMemory(cl_mem handle, std::uint64_t bufferSerial = 0) {
    memory = handle;
    serial = bufferSerial;
    pass(&memory, sizeof(void*));
  }
};

// One launch on its way through the checks.
class Call {
 public:
  Call(Lane& queue, KernelState& called, ArgList given) : lane(queue), kernel(called), args(given) {
    if (given.size > kOnStack) bindings = spilled_.emplace(given.size).data();
  }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() = default;

  Lane& lane;
  KernelState& kernel;
  const ArgList args;
  Binding* bindings = onStack_;
  bool hasHostMemory = false;
  std::vector<std::vector<char>> resizedValues;

  // Such as "argument 2 'x'".
  CLRUN_COLD std::string label(std::size_t index) const {
    const std::string& name = kernel.signature[index].name;
    return name.empty() ? cat({"argument ", index + 1}) : cat({"argument ", index + 1, " '", name, "'"});
  }

  template <class Failure = ArgumentError>
  [[noreturn]] CLRUN_COLD void refuse(Pieces why, cl_int status = CL_INVALID_ARG_VALUE) const {
    fail<Failure>({kernel.signature.str(), ": ", cat(why)}, status);
  }

  [[noreturn]] CLRUN_COLD void refuse(std::size_t index, Pieces why,
                                      cl_int status = CL_INVALID_ARG_VALUE) const {
    refuse({label(index), " ", cat(why)}, status);
  }

  // For debug mode: given once for each kernel, argument and `kind`.
  CLRUN_COLD void note(std::size_t index, const char* kind, Pieces text) const {
    const std::string subject = cat({kernel.signature.name, ": ", label(index), " "});
    lane.context.notes.add(subject + kind, subject + cat(text));
  }

 private:
  static constexpr std::size_t kOnStack = 64;
  Binding onStack_[kOnStack];
  std::optional<std::vector<Binding>> spilled_;
};

inline const BufferState& bufferOf(const ArgData& arg) { return *static_cast<const BufferState*>(arg.data); }

CLRUN_COLD inline std::string withArticle(const std::string& noun) {
  return (noun.find_first_of("aeioAEIO8") == 0 ? "an " : "a ") + noun;
}

// What an argument is, in the words of an error message.
CLRUN_COLD inline std::string wordsFor(const ArgData& arg) {
  switch (arg.kind) {
    case ArgKind::Null: return "a null pointer or empty handle";
    case ArgKind::Number: return "the number " + arg.number.str();
    case ArgKind::Struct: return withArticle(nameOf(arg.element));
    case ArgKind::Array: return (arg.isSingle ? "a reference to one " : "an array of ") + nameOf(arg.element);
    case ArgKind::Buffer: return "a buffer of " + nameOf(bufferOf(arg).element);
    case ArgKind::Sampler: return "a sampler";
    case ArgKind::Local:
      return arg.element.size != 0 ? "local memory of " + nameOf(arg.element) : "local memory";
    case ArgKind::SplitOffset: return "splitOffset()";
    case ArgKind::ClMemory: break;
  }
  const auto type = info<cl_mem_object_type>(clGetMemObjectInfo, static_cast<cl_mem>(arg.data), CL_MEM_TYPE);
  return type == CL_MEM_OBJECT_BUFFER    ? "a cl::Buffer"
         : type == CL_MEM_OBJECT_IMAGE2D ? "a 2D image"
         : type == CL_MEM_OBJECT_IMAGE3D ? "a 3D image"
                                         : "another kind of image";
}

// A parameter's type, and what it stands for if that is not plain from its name.
CLRUN_COLD inline std::string wordsFor(const Parameter& parameter) {
  const TypeName name = parseTypeName(parameter.type);
  const Element& element = parameter.internal.element;
  if (element.size == 0 || builtinType(name.base).known()) return name.base + name.extents;
  return cat({name.base, name.extents, " (", nameOf(element), ")"});
}

}  // namespace clrun::detail
