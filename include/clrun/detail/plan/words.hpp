#pragma once

// Arguments and parameters, in the words of a message.

#include "../frontend/kernel_type.hpp"
#include "convert.hpp"
#include "launch_plan.hpp"

namespace clrun::CLRUN_DETAIL {

inline std::string withArticle(const std::string& noun) {
  return (noun.find_first_of("aeioAEIO8") == 0 ? "an " : "a ") + noun;
}

// What an argument is, in the words of an error message.
inline std::string wordsFor(const ArgData& arg) {
  switch (arg.kind) {
    case ArgKind::Null: return "a null pointer or empty handle";
    case ArgKind::Number: return "the number " + textOf(arg.number);
    case ArgKind::Struct: return withArticle(nameOf(arg.element));
    case ArgKind::Array: return (arg.isSingle ? "a reference to one " : "an array of ") + nameOf(arg.element);
    case ArgKind::Buffer: return "a buffer of " + nameOf(arg.isRecast ? arg.element : bufferOf(arg).element);
    case ArgKind::Sampler: return "a sampler";
    case ArgKind::Local:
      return arg.element.size != 0 ? "local memory of " + nameOf(arg.element) : "local memory";

    case ArgKind::ClMemory: break;
  }
  const auto type = info<cl_mem_object_type>(clGetMemObjectInfo, static_cast<cl_mem>(arg.data), CL_MEM_TYPE);
  return type == CL_MEM_OBJECT_BUFFER    ? "a cl::Buffer"
         : type == CL_MEM_OBJECT_IMAGE2D ? "a 2D image"
         : type == CL_MEM_OBJECT_IMAGE3D ? "a 3D image"
                                         : "another kind of image";
}

// A parameter's type, and what it stands for if that is not plain from its name.
inline std::string wordsFor(const Parameter& parameter) {
  const TypeName name = parseTypeName(parameter.type);
  const Element& element = parameter.internal.element;
  if (name.base == "uint8" || name.base == "int8")
    return cat({name.base, " (a vector of eight ", nameOf(element.base), "s; a byte is a ",
                name.base[0] == 'u' ? "uchar)" : "char)"});
  if (element.size == 0 || builtinType(name.base).known()) return name.base + name.extents;
  return cat({name.base, name.extents, " (", nameOf(element), ")"});
}

}  // namespace clrun::CLRUN_DETAIL
