#pragma once

// Finds a file's kernels, and what each parameter takes on any device.

#include <clrun/detail/analysis/read_kernel.hpp>
#include <clrun/detail/buffer/host_members.hpp>
#include <clrun/signature.hpp>
#include <optional>

#include "kernel_file.hpp"

namespace cli {

struct TypedParameter {
  std::string name;
  std::string shape = "Any";  // This and the next two are for detail::takes().
  unsigned scalars = ~0U;
  std::size_t bytes = 0;
  std::vector<std::string> needs{};  // These are the alternatives, in words.
  detail::Element element{};         // This is of the value, or of the array.

  void merge(const TypedParameter& other) {
    if (shape != other.shape) shape = "Any";
    if (bytes != other.bytes) bytes = 0;
    scalars |= other.scalars;
    for (const std::string& words : other.needs) {
      if (std::count(needs.begin(), needs.end(), words) == 0) needs.push_back(words);
    }
  }
};

struct TypedKernel {
  std::string name, declaration;
  std::vector<std::string> comment;
  std::vector<TypedParameter> parameters{};
  bool isParsed = false, isCounted = false;  // The second says that it has these parameters on every device.
  // It is a hash of what the kernel does, or 0 if that is not known.
  std::uint64_t fingerprint = 0;
};

// The scalars that a host array may be made of, for elements of this type.
inline unsigned scalarsFor(const detail::KernelType& type, const std::vector<detail::Member>& members) {
  const detail::Element wanted = detail::asScalars(type.element, members);
  unsigned scalars = 0;
  for (int i = 1; i < detail::kScalarCount; ++i) {
    const auto base = static_cast<detail::Scalar>(i);
    if (!type.known() || detail::sameBase({base, false, detail::sizeOf(base)}, wanted)) scalars |= 1U << i;
  }
  return scalars;
}

inline std::string wordsFor(const detail::KernelType& type) {
  return type.element.base == detail::Scalar::Struct ? "structs"
         : type.isVector3                            ? detail::cat({detail::nameOf(type.element.base), 3})
                                                     : detail::nameOf(type.element);
}

// `spelling` is the parameter's declaration, between spaces.
inline clrun::Parameter parameterOf(const detail::Type& type, std::string_view spelling) {
  const bool isImage = detail::contains(spelling, " image1d_") || detail::contains(spelling, " image2d_") ||
                       detail::contains(spelling, " image3d_t ");
  clrun::Parameter parameter;
  parameter.internal = detail::kernelTypeOf(type.isAddress() ? *type.target : type);
  parameter.kind = type.isAddress()                            ? clrun::ParameterKind::Pointer
                   : !type.isOpaque()                          ? clrun::ParameterKind::Value
                   : detail::contains(spelling, " sampler_t ") ? clrun::ParameterKind::Sampler
                   : isImage                                   ? clrun::ParameterKind::Image
                                                               : clrun::ParameterKind::Unknown;
  if (detail::contains(spelling, " pipe ")) parameter.kind = clrun::ParameterKind::Unknown;
  return parameter;
}

inline TypedParameter describe(const detail::Entity& entity, const clrun::Parameter& parameter,
                               const detail::ParameterFacts& facts) {
  const std::string name(entity.name != nullptr ? entity.name->text() : "unnamed");
  const detail::KernelType& type = parameter.internal;
  switch (parameter.kind) {
    case clrun::ParameterKind::Unknown: return {name};
    case clrun::ParameterKind::Image: return {name, "Image", 0, 0, {"an image"}};
    case clrun::ParameterKind::Sampler: return {name, "Sampler", 0, 0, {"a sampler"}};
    case clrun::ParameterKind::Value:
      if (!entity.type->isNumber()) return {name, "Bytes", ~0U, 0, {"a struct"}, type.element};
      if (!entity.type->isVector())
        return {name, "Number", scalarsFor(type, {}), entity.type->isEnum ? 0 : type.size(), {"a number"}};
      return {name, "Bytes", scalarsFor(type, {}), type.size(), {"a cl_" + wordsFor(type)}, type.element};
    case clrun::ParameterKind::Pointer: break;
  }
  const bool isLocal = entity.type->target->space == detail::Space::Local;
  const auto arrayOf = [&](const detail::KernelType& element,
                           const std::vector<detail::Member>& members) -> TypedParameter {
    const std::string words = detail::cat(
        {isLocal ? "clrun::local<T>(count)" : "an array", element.known() ? " of " + wordsFor(element) : ""});
    return {name,
            isLocal ? "Local" : "Array",
            scalarsFor(element, members),
            0,
            {words},
            {detail::asScalars(element.element, members).base, false, element.element.size}};
  };
  TypedParameter array = arrayOf(type, detail::MemberLister().membersOf(*entity.type->target));
  for (const detail::CastType& cast : facts.casts) array.merge(arrayOf(cast.type, cast.members));
  return array;
}

// The comment that ends on the line above, without its slashes and stars.
inline std::vector<std::string> commentAbove(const std::vector<std::string>& lines, std::size_t line) {
  std::vector<std::string> comment;
  for (bool isInBlock = false; line > 1 && line <= lines.size();) {
    std::string_view text = detail::trim(lines[--line]);
    const bool isLine = !isInBlock && detail::startsWith(text, "//");
    const bool closes = !isLine && text.size() >= 2 && text.substr(text.size() - 2) == "*/";
    const bool opens = !isLine && detail::contains(text, "/*");
    if (!isLine && !isInBlock && !closes) break;
    // Code stands in front of it, so it is about that.
    if (opens && !isInBlock && !detail::startsWith(text, "/*")) break;
    isInBlock = !isLine && !opens;
    if (closes) text = text.substr(0, text.find_last_not_of("*/") + 1);
    text.remove_prefix(std::min(text.size(), text.find_first_not_of("/*!")));
    if (!text.empty() || (!comment.empty() && !opens)) comment.emplace(comment.begin(), detail::trim(text));
  }
  return comment;
}

// A declaration that the parser could not read still shows its name, which follows the word void.
inline const detail::Token* kernelNameIn(const detail::Unit::Declaration& declaration) {
  if (declaration.function != nullptr)
    return declaration.function->isKernel ? declaration.function->name : nullptr;
  const detail::Token* name = nullptr;
  bool isKernel = false;
  for (const detail::Token* token = declaration.first; token != declaration.body; ++token) {
    if (isKernel && name == nullptr && token->is("void") && token[2].is("(")) name = token + 1;
    isKernel = isKernel || token->isIn(" kernel __kernel ");
  }
  return name;
}

inline std::uint64_t fingerprintOf(const detail::KernelFacts& facts, const clrun::Signature& signature,
                                   const detail::Unit& unit, const detail::Unit::Declaration& kernel) {
  // The instructions lack the contents of tables and of strings, so then all that the kernel may use counts.
  const detail::Code& code = facts.code;
  const auto isTable = [](const detail::Object& object) {
    return object.parameter == detail::kNone && object.space != detail::Space::Private &&
           object.space != detail::Space::Local;
  };
  const bool hasContents = (facts.uses & detail::kOtherEffects) != 0 ||
                           std::any_of(code.objects.begin(), code.objects.end(), isTable);
  std::string text;
  for (const detail::Unit::Declaration& declaration : unit.declarations) {
    const bool isOtherKernel = &declaration != &kernel && kernelNameIn(declaration) != nullptr;
    for (const detail::Token* token = declaration.first;
         hasContents && !isOtherKernel && token != declaration.end; ++token)
      detail::append(text, {token->text(), " "});
  }
  for (const clrun::Parameter& parameter : signature)
    detail::append(text, {wordsFor(parameter.internal), parameter.internal.size(), ","});
  for (const detail::Instruction& at : facts.code.instructions) {
    detail::append(
        text, {static_cast<int>(at.kind), ",", static_cast<int>(at.op), ",", static_cast<int>(at.type), ",",
               at.a, ",", at.b, ",", at.c, ",", at.value, ",", at.bytes, ";"});
  }
  return facts.isFollowed ? detail::checksum(text) | 1 : 0;
}

inline void readParameters(detail::Unit& unit, const detail::Unit::Declaration& declaration,
                           TypedKernel& kernel) {
  clrun::Signature signature;
  const detail::Token* token = declaration.parameters;
  for (const detail::Entity* entity = declaration.function->parameters; entity != nullptr;
       entity = entity->next) {
    std::string spelling = " ";
    for (; entity->name != nullptr && token < entity->name; ++token)
      detail::append(spelling, {token->text(), " "});
    token = entity->name != nullptr ? entity->name + 1 : token;
    signature.parameters.push_back(parameterOf(*entity->type, spelling));
  }
  std::size_t budget = detail::budgetFor(unit);
  detail::KernelFacts facts = detail::readKernel(unit, declaration.function->name->text(), budget).facts;
  facts.parameters.resize(signature.size());
  kernel.fingerprint = fingerprintOf(facts, signature, unit, declaration);
  std::vector<TypedParameter>& parameters = kernel.parameters;
  for (const detail::Entity* entity = declaration.function->parameters; entity != nullptr;
       entity = entity->next) {
    const clrun::Parameter& parameter = signature[parameters.size()];
    TypedParameter& described =
        parameters.emplace_back(describe(*entity, parameter, facts.parameters[parameters.size()]));
    // With the driver's signature, a launch may still find what a byte pointer is cast to.
    if (!facts.isFollowed && parameter.internal.size() == 1) described.scalars = ~0U;
  }
}

inline void mergeKernel(TypedKernel& known, const TypedKernel& other) {
  if (!known.isParsed) known = other;
  if (!other.isParsed) return;
  const bool areKnown = known.fingerprint != 0 && other.fingerprint != 0;
  known.fingerprint = areKnown ? detail::mixed(known.fingerprint, other.fingerprint) | 1 : 0;
  known.isCounted = known.isCounted && known.parameters.size() == other.parameters.size();
  for (std::size_t i = 0; known.isCounted && i < known.parameters.size(); ++i)
    known.parameters[i].merge(other.parameters[i]);
}

inline std::vector<TypedKernel> readKernels(KernelFile& file) {
  std::vector<TypedKernel> kernels;
  std::string unreadable;
  const bool hasReadAll = file.forEachReading(" ", [&](detail::Unit& unit) {
    if (unreadable.empty()) unreadable = unit.program.unreadable;
    for (const detail::Unit::Declaration& declaration : unit.declarations) {
      const detail::Token* name = declaration.body != declaration.end ? kernelNameIn(declaration) : nullptr;
      if (name == nullptr) continue;
      TypedKernel kernel{std::string(name->text()), detail::spell(name, declaration.body),
                         commentAbove(file.linesOf(unit.program.vocabulary.fileOf(*declaration.first)),
                                      declaration.first->line)};
      kernel.isParsed = kernel.isCounted = declaration.function != nullptr;
      if (kernel.isParsed) readParameters(unit, declaration, kernel);
      const auto known = std::find_if(kernels.begin(), kernels.end(),
                                      [&](const TypedKernel& other) { return other.name == kernel.name; });
      known != kernels.end() ? mergeKernel(*known, kernel) : kernels.push_back(kernel);
    }
    return true;
  });
  if (kernels.empty() && !unreadable.empty())
    throw clrun::BuildError("cannot list the kernels, since " + unreadable +
                            "; embed the file with clrun_embed_kernels(), and call them by name");
  for (TypedKernel& kernel : kernels) kernel.isCounted = kernel.isCounted && hasReadAll;
  return kernels;
}

// A kernel in all variants of its file.
struct KernelFamily {
  TypedKernel merged;
  std::vector<std::optional<TypedKernel>> variants;
};

inline std::vector<KernelFamily> readFamilies(KernelFiles& files) {
  std::vector<KernelFamily> families;
  std::size_t variant = 0;
  for (KernelFile& file : files.all) {
    for (const TypedKernel& kernel : readKernels(file)) {
      const auto isNamesake = [&](const KernelFamily& family) { return family.merged.name == kernel.name; };
      auto family = std::find_if(families.begin(), families.end(), isNamesake);
      if (family == families.end()) family = families.insert(family, {kernel, {}});
      mergeKernel(family->merged, kernel);
      family->merged.isCounted = family->merged.isCounted && kernel.isCounted;
      family->variants.resize(files.all.size());
      family->variants[variant] = kernel;
    }
    ++variant;
  }
  return families;
}

}  // namespace cli
