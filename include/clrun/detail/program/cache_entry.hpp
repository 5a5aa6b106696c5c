#pragma once

// What the disk cache keeps of a program, and its encoding.

#include <string>
#include <vector>

#include "../../signature.hpp"

namespace clrun::CLRUN_DETAIL {

// Part of every key. Raise it when the encoding, or the meaning of anything in it, changes.
constexpr int kCacheFormat = 2;

struct ProgramEntry {
  std::vector<Signature> signatures;
  std::string log;
  std::string binary;  // empty until it was worth asking the driver for
};

// Writes numbers as "12,", and strings and lists with their length in front. One walk over the fields both
// writes and reads, so that the two cannot disagree.
class EntryCodec {
 public:
  CLRUN_COLD static std::string encode(ProgramEntry entry) {
    EntryCodec codec;
    codec.walk(entry);
    return std::move(codec.output_);
  }

  CLRUN_COLD static bool decode(std::string_view bytes, ProgramEntry& entry) {
    EntryCodec codec;
    codec.reading_ = true;
    codec.input_ = bytes;
    codec.walk(entry);
    return codec.valid_ && codec.input_.empty();
  }

 private:
  static constexpr std::size_t kAnySize = 999999999;

  CLRUN_COLD void walk(ProgramEntry& entry) {
    entry.signatures.resize(length(entry.signatures.size()));
    for (Signature& signature : entry.signatures) {
      text(signature.name);
      field(signature.hasArgInfo, true);
      for (std::size_t& side : signature.requiredBlock) field(side, kAnySize);
      signature.parameters.resize(length(signature.size()));
      for (Parameter& parameter : signature.parameters) walk(parameter);
    }
    text(entry.log);
    text(entry.binary);
  }

  CLRUN_COLD void walk(Parameter& parameter) {
    text(parameter.name);
    text(parameter.type);
    field(parameter.kind, ParameterKind::Sampler);
    field(parameter.addressSpace, AddressSpace::Local);
    field(parameter.isConst, true);
    field(parameter.isWriteOnly, true);
    KernelType& type = parameter.internal;
    field(type.element.base, Scalar::Double);
    field(type.element.isEnum, true);
    field(type.element.size, kAnySize);
    field(type.repeat, kAnySize);
    field(type.alignment, kAnySize);
    field(type.isVector3, true);
    valid_ = valid_ && type.repeat != 0;
  }

  std::size_t number(std::size_t value, std::size_t highest) {
    if (reading_) {
      valid_ = valid_ && takeNumber(input_, value) && take(input_, ",") && value <= highest;
    } else {
      append(output_, {value, ","});
    }
    return valid_ ? value : 0;
  }

  std::size_t length(std::size_t value) { return number(value, input_.size()); }

  template <class T>
  void field(T& value, T highest) {
    value = static_cast<T>(number(static_cast<std::size_t>(value), static_cast<std::size_t>(highest)));
  }

  void text(std::string& value) {
    const std::size_t size = length(value.size());
    if (reading_) {
      value = input_.substr(0, size);
      valid_ = valid_ && value.size() == size;
      input_.remove_prefix(value.size());
    } else {
      output_ += value;
    }
  }

  bool reading_ = false, valid_ = true;
  std::string_view input_;
  std::string output_;
};

}  // namespace clrun::CLRUN_DETAIL
