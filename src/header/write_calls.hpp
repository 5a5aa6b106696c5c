#pragma once

// Writes the C++ for one kernel: a few function templates, which check their arguments' types and then make
// the same call as Kernel does. They stand once in the namespace, and once in the class Kernels.

#include "cpp_text.hpp"
#include "read_kernels.hpp"

namespace cli {

class CallWriter {
 public:
  // `label` is the function's name with its namespace. `variants` names the choices of the TYPES.
  CallWriter(const KernelFamily& family, std::string function, std::string async, std::string label,
             std::string variants)
      : family_(family),
        function_(std::move(function)),
        async_(std::move(async)),
        label_(std::move(label)),
        variants_(std::move(variants)) {
    for (const TypedParameter& parameter : kernel_.parameters)
      parameters_.push_back(names.take(parameter.name));
    names.taken.insert({function_, async_});
    for (std::size_t i = 0; i < parameters_.size(); ++i)
      types_.push_back(names.take(detail::cat({"T", i + 1})));
    context_ = names.take("context");
    extent_ = names.take("extent");
  }

  Names names;  // These are local to the functions.

  std::string functions() {
    std::string text = description() + checks();
    for (const bool isAsync : {false, true}) {
      const std::string onContext = detail::cat({"const ::clrun::Context& ", context_, ", "});
      text += typedCall(isAsync, "", "::clrun::detail::TypedPrograms(clrun_file, {})", "");
      text +=
          typedCall(isAsync, onContext, "::clrun::detail::TypedPrograms(clrun_file, " + context_ + ")", "");
      text += anyCall(isAsync, "clrun_file", "");
    }
    return text;
  }

  std::string members() const {
    std::string text;
    for (const bool isAsync : {false, true})
      text +=
          typedCall(isAsync, "", "clrun_programs", " const") + anyCall(isAsync, "clrun_programs", " const");
    return text;
  }

 private:
  // This is what a call needs to choose a variant.
  std::string description() const {
    std::string likeness, elements;
    std::size_t count = 0;
    const auto& variants = family_.variants;
    for (std::size_t variant = 0; variant < variants.size(); ++variant) {
      const std::optional<TypedKernel>& own = variants[variant];
      const auto isSame = [&](const std::optional<TypedKernel>& other) {
        return &other == &own || (other && other->fingerprint != 0 && other->fingerprint == own->fingerprint);
      };
      likeness += own ? static_cast<char>(
                            '0' + (std::find_if(variants.begin(), variants.end(), isSame) - variants.begin()))
                      : ' ';
      for (std::size_t i = 0; variants.size() > 1 && own && own->isCounted && i < own->parameters.size();
           ++i) {
        const TypedParameter& parameter = own->parameters[i];
        if (!detail::isOneOf(parameter.shape, " Number Bytes Array Local ")) continue;
        detail::append(elements,
                       {"{", variant, ", ", i, ", ::clrun::detail::Shaped::", parameter.shape, ", ",
                        parameter.scalars & 0xFFFF, ", ::clrun::detail::Scalar{",
                        static_cast<int>(parameter.element.base), "}, ", parameter.element.size, "},\n"});
        ++count;
      }
    }
    const std::string list = count != 0 ? "clrun_elements_" + function_ : "nullptr";
    const std::string table = count != 0 ? detail::cat({"inline constexpr ::clrun::detail::TypedElements ",
                                                        list, "[] = {", elements, "};\n"})
                                         : "";
    return detail::cat({table, "inline constexpr ::clrun::detail::TypedKernel clrun_kernel_", function_, "{",
                        literal(kernel_.name), ", ", literal(likeness), ", ", list, ", ", count, "};\n"});
  }

  std::string takes(const TypedParameter& parameter, std::size_t index) const {
    if (parameter.shape == "Any") return "true";
    return detail::cat({"::clrun::detail::takes<", types_[index], ">(::clrun::detail::Shaped::",
                        parameter.shape, ", ", parameter.scalars & 0xFFFF, ", ", parameter.bytes, ")"});
  }

  // Without the constant, a compiler would quote the whole condition.
  static std::string assertion(const std::string& constant, const std::string& condition,
                               const std::string& message) {
    return detail::cat({"  constexpr bool ", constant, " = ", condition, ";\n  static_assert(", constant,
                        ",\n    ", literal(message), ");\n"});
  }

  bool hasChecks() const { return kernel_.isCounted && !types_.empty(); }
  std::string head() const {
    return types_.empty() ? "inline " : "template <class " + detail::join(types_, ", class ") + ">\n";
  }

  std::string checks() {
    if (!hasChecks()) return {};
    std::string text = head() + "constexpr void clrun_check_" + function_ + "() {\n";
    std::vector<std::string>
        waysToPass;  // The arrays' agreement is no further error if one of them is wrong.
    for (std::size_t i = 0; i < types_.size(); ++i) {
      const TypedParameter& parameter = kernel_.parameters[i];
      const std::string fits = names.take(parameters_[i] + "_fits");
      text += assertion(
          fits, takes(parameter, i),
          detail::cat({label_, ": ", parameter.name, " needs ", detail::join(parameter.needs, " or ")}));
      waysToPass.push_back("!" + fits);
    }
    if (family_.variants.size() == 1) return text + "}\n";

    for (const std::optional<TypedKernel>& variant : family_.variants) {
      std::vector<std::string> all;
      for (std::size_t i = 0; variant && i < types_.size(); ++i)
        all.push_back(takes(variant->parameters[i], i));
      if (variant) waysToPass.push_back("(" + detail::join(all, " && ") + ")");
    }
    return text +
           assertion("clrun_types_agree", detail::join(waysToPass, " || "),
                     label_ + ": the arguments must agree on one of " + variants_) +
           "}\n";
  }

  std::string comment() const {
    std::string text;
    for (const std::string& line : kernel_.comment) text += commentLine(line);
    return text + (text.empty() ? "" : "///\n") + commentLine("    kernel void " + kernel_.declaration);
  }

  std::string start(bool isAsync) const { return isAsync ? "::clrun::Event " + async_ : "void " + function_; }

  // `first` comes before the other parameters, and `qualifier` after them.
  std::string typedCall(bool isAsync, const std::string& first, const std::string& programs,
                        const char* qualifier) const {
    if (!kernel_.isCounted) return {};
    std::string declared = first + "const ::clrun::Extent& " + extent_, passed = extent_;
    for (std::size_t i = 0; i < types_.size(); ++i) {
      detail::append(declared, {", ", types_[i], "&& ", parameters_[i]});
      detail::append(passed, {", static_cast<", types_[i], "&&>(", parameters_[i], ")"});
    }
    const std::string check =
        hasChecks() ? detail::cat({"  clrun_check_", function_, "<", detail::join(types_, ", "), ">();\n"})
                    : "";
    return detail::cat({comment(), head(), start(isAsync), "(", declared, ")", qualifier, " {\n", check,
                        "  return ", programs, ".call<", isAsync ? "true" : "false", ">(clrun_kernel_",
                        function_, ", ", passed, ");\n}\n"});
  }

  std::string anyCall(bool isAsync, const char* target, const char* qualifier) const {
    const std::string heading =
        kernel_.isCounted
            ? detail::cat(
                  {"/// It takes the arguments as a std::vector<clrun::Arg>.\ntemplate <class... clrun_Args, "
                   "::clrun::detail::IfMiscounted<",
                   types_.size(), ", clrun_Args...> = 0>\n"})
            : comment() + "template <class... clrun_Args>\n";
    const std::string wanted =
        detail::cat({label_, " takes a Range or a block", parameters_.empty() ? " alone" : ", then ",
                     detail::join(parameters_, ", ")});
    return detail::cat(
        {heading, start(isAsync), "(clrun_Args&&... clrun_args)", qualifier, " {\n",
         assertion("clrun_count_fits",
                   kernel_.isCounted ? "::clrun::detail::kIsArgList<clrun_Args...>" : "true", wanted),
         "  return ::clrun::detail::callWithAny<", isAsync ? "true" : "false", ", clrun_count_fits>(", target,
         ", clrun_kernel_", function_, ", static_cast<clrun_Args&&>(clrun_args)...);\n}\n\n"});
  }

  const KernelFamily& family_;
  const TypedKernel& kernel_ = family_.merged;
  const std::string function_, async_, label_, variants_;
  std::vector<std::string> parameters_, types_;
  std::string context_, extent_;
};

}  // namespace cli
