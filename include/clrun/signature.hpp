#pragma once

#include <array>
#include <string>
#include <vector>

#include "detail/base/element.hpp"

namespace clrun {

enum class AddressSpace { Private, Global, Constant, Local };

/// Unknown where the driver has no argument info.
enum class ParameterKind { Unknown, Value, Pointer, Image, Sampler };

/// One parameter of a kernel.
///
///     const bool takesImage = kernel.signature()[0].kind == clrun::ParameterKind::Image;
struct Parameter {
  std::string name;
  /// As written, without qualifiers: "float*", "real", "struct Body*", "image2d_t".
  std::string type;
  ParameterKind kind = ParameterKind::Unknown;
  AddressSpace addressSpace = AddressSpace::Private;
  /// The kernel cannot write through it: a const or constant pointer, or a read_only image.
  bool isConst = false;
  /// A write_only image.
  bool isWriteOnly = false;
  /// What the kernel may do to an array or an image: true unless proved false.
  bool mayRead = true, mayWrite = true;
  /// What a host argument with no tag does: "by value", "to device", "to device and back", "none", "unknown",
  /// or "from device", which holds when the range covers the array.
  std::string transfer;
  /// What could not be proved or checked, and where. Empty if there is nothing.
  std::string reason;
  detail::KernelType internal;

  /// The size of a value, or of one element of an array. Zero if it is not known.
  std::size_t bytes() const { return internal.known() ? internal.size() : 0; }
  /// Such as "const global float* x".
  std::string str() const;
};

/// A kernel's name, and a container of its parameters.
///
///     for (const clrun::Parameter& parameter : kernel.signature()) std::cout << parameter.name;
struct Signature {
  std::string name;
  std::vector<Parameter> parameters;
  /// False if the driver gave only the number of parameters. Arguments are then passed as they are.
  bool hasArgInfo = true;
  /// Its reqd_work_group_size; zeros if it has none.
  std::array<std::size_t, 3> requiredBlock{};

  std::size_t size() const { return parameters.size(); }
  bool empty() const { return parameters.empty(); }
  const Parameter& operator[](std::size_t index) const { return parameters[index]; }
  std::vector<Parameter>::const_iterator begin() const { return parameters.begin(); }
  std::vector<Parameter>::const_iterator end() const { return parameters.end(); }

  /// Such as "scale(float a, global float* x)".
  std::string str() const;
};

}  // namespace clrun

#ifdef CLRUN_DEFINITIONS
#include "impl/signature.hpp"
#endif
