#pragma once

// Asks the device's compiler what the typedefs, enums and structs in a program's signatures are.

#include <string>
#include <vector>

#include "compiler.hpp"
#include "read_signature.hpp"

namespace clrun::CLRUN_DETAIL {

class TypeProbe {
 public:
  TypeProbe(const ContextState& context, const std::string& text, const std::string& flags)
      : context_(context), text_(text), flags_(flags) {}

  CLRUN_COLD void resolve(std::vector<Signature>& signatures) {
    std::vector<std::string> names;
    for (Signature& signature : signatures) {
      for (Parameter& parameter : signature.parameters) {
        const bool typed = parameter.kind == ParameterKind::Value || parameter.kind == ParameterKind::Pointer;
        const std::string name = parseTypeName(parameter.type).base;
        if (!typed || parameter.internal.known() || name == "void" || contains(name, "*")) continue;
        unresolved_.push_back(&parameter);
        if (std::count(names.begin(), names.end(), name) == 0) names.push_back(name);
      }
    }
    if (!names.empty()) ask(names);
  }

 private:
  struct Answer {
    cl_uint size, alignment, code, isEnum;
  };

  // A code is 32 * Scalar + lanes, where no lanes means an array.
  static constexpr cl_uint kSamplerCode = 1;

  CLRUN_COLD std::string classifier() const {
    std::string macro = "#define CLRUN_IS(T, U) __builtin_types_compatible_p(T, U)\n#define CLRUN_CODE(T) ";
    for (int i = 1; i < kScalarCount; ++i) {
      const auto base = static_cast<Scalar>(i);
      if (base == Scalar::Double && !context_.device.hasExtension("cl_khr_fp64")) continue;
      const char* name = nameOf(base);
      append(macro, {"CLRUN_IS(T, ", name, ") ? ", 32 * i + 1, " : "});
      append(macro, {"CLRUN_IS(T, ", name, "[(sizeof(T) + ", sizeOf(base) - 1, ") / ", sizeOf(base), "]) ? ",
                     32 * i, " : "});
      if (base == Scalar::Boolean || (base == Scalar::Half && !context_.device.hasExtension("cl_khr_fp16")))
        continue;
      for (const int lanes : {2, 3, 4, 8, 16})
        append(macro, {"CLRUN_IS(T, ", name, lanes, ") ? ", 32 * i + lanes, " : "});
    }
    return cat({macro, "CLRUN_IS(T, signed char) ? ", 32 * static_cast<int>(Scalar::Char) + 1,
                " : CLRUN_IS(T, sampler_t) ? ", kSamplerCode, " : 0\n"});
  }

  // For "typedef float4 Mat[4][2]", an expression of type float4. Only the number of brackets is read here.
  CLRUN_COLD std::string innermostOf(const std::string& name) const {
    LogicalLine line;
    for (LineReader reader(text_); reader.next(line);) {
      const Tokens tokens = contains(line.code, "typedef") ? tokenize(line.code) : Tokens();
      const auto declared = std::find(std::find(tokens.begin(), tokens.end(), "typedef"), tokens.end(), name);
      std::string indices;
      for (auto at = declared; at != tokens.end() && at + 1 != tokens.end() && at[1] == "[";
           at = std::find(at + 1, tokens.end(), "]"))
        indices += "[0]";
      if (!indices.empty()) return cat({"__typeof__((*(", name, "*)0)", indices, ")"});
    }
    return name;
  }

  CLRUN_COLD std::string probeText(const std::vector<std::string>& names) const {
    std::string text = text_ + "\n";
    for (const char* extension : {"cl_khr_fp64", "cl_khr_fp16"}) {
      if (context_.device.hasExtension(extension))
        append(text, {"#pragma OPENCL EXTENSION ", extension, " : enable\n"});
    }
    // An enum is compatible with its integer type, but not with another enum.
    append(text, {classifier(),
                  "enum clrun_u { clrun_one = 1 }; enum clrun_s { clrun_minus = -1 };\n"
                  "__kernel void clrun_probe(__global uint* clrun_out) {\n"});
    for (const std::string& name : names) {
      append(text, {"*clrun_out++ = sizeof(", name, "); *clrun_out++ = __alignof__(", name,
                    "); *clrun_out++ = CLRUN_CODE(", innermostOf(name), "); *clrun_out++ = !CLRUN_IS(", name,
                    ", enum clrun_u) && !CLRUN_IS(", name, ", enum clrun_s);\n"});
    }
    return text + "}\n";
  }

  CLRUN_COLD void ask(const std::vector<std::string>& names) {
    const Compiled compiled = compileText(context_, probeText(names), flags_ + " -w");
    if (compiled.ok()) {
      const std::vector<Answer> answers = run(compiled.program, names.size());
      for (std::size_t i = 0; i < names.size(); ++i) apply(names[i], answers[i]);
    } else if (names.size() > 1) {
      // One opaque type fails the build for all, so halve the list to isolate it.
      const auto middle = names.begin() + static_cast<std::ptrdiff_t>(names.size() / 2);
      ask({names.begin(), middle});
      ask({middle, names.end()});
    }
  }

  // On a queue of its own, so that loading a program never waits for other work.
  CLRUN_COLD std::vector<Answer> run(const cl::Program& program, std::size_t count) const {
    constexpr const char* kAttempt = "resolve a program's type names";
    std::vector<Answer> answers(count);
    const std::size_t bytes = count * sizeof(Answer);
    const std::size_t one = 1;
    const cl::CommandQueue queue = context_.createQueue();
    const cl::Kernel kernel = createKernel(program, "clrun_probe");
    cl_int status = CL_SUCCESS;
    cl::Buffer buffer(clCreateBuffer(context_.handle(), CL_MEM_WRITE_ONLY, bytes, nullptr, &status));
    checkStatus(status, kAttempt);
    checkStatus(clSetKernelArg(kernel(), 0, sizeof(void*), &buffer()), kAttempt);
    checkStatus(clEnqueueNDRangeKernel(queue(), kernel(), 1, nullptr, &one, &one, 0, nullptr, nullptr),
                kAttempt);
    checkStatus(clFinish(queue()), kAttempt);
    checkStatus(
        clEnqueueReadBuffer(queue(), buffer(), CL_TRUE, 0, bytes, answers.data(), 0, nullptr, nullptr),
        kAttempt);
    return answers;
  }

  CLRUN_COLD void apply(const std::string& name, const Answer& answer) {
    const auto base = static_cast<Scalar>(std::min<cl_uint>(answer.code / 32, kScalarCount - 1));
    const cl_uint lanes = innermostOf(name) == name ? answer.code % 32 : 0;
    const bool isEnum = answer.isEnum != 0 && lanes == 1 && (base == Scalar::Int || base == Scalar::UInt);
    for (Parameter* parameter : unresolved_) {
      if (parseTypeName(parameter->type).base != name) continue;
      if (answer.code == kSamplerCode) parameter->kind = ParameterKind::Sampler;
      parameter->internal = {
          {base, isEnum, answer.size}, parameter->internal.repeat, answer.alignment, lanes == 3};
    }
  }

  const ContextState& context_;
  const std::string& text_;
  const std::string& flags_;
  std::vector<Parameter*> unresolved_;
};

}  // namespace clrun::CLRUN_DETAIL
