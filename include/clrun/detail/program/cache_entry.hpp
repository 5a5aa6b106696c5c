#pragma once

// What the disk cache keeps of a program, and its encoding.

#include <string>
#include <vector>

#include "../../count.hpp"
#include "../../signature.hpp"
#include "../analysis/facts.hpp"
#include "../frontend/preprocessor.hpp"

namespace clrun::CLRUN_DETAIL {

// Part of every key. Raise it when the encoding, or the meaning of anything in it, changes.
constexpr int kCacheFormat = 15;

struct ProgramEntry {
  std::vector<Lookup> lookups;
  Answers answers;
  std::vector<Signature> signatures;
  std::vector<KernelFacts> facts;  // of each signature
  std::string log;
  std::string unaliased;  // This is the text of the usual build, unless that is the source.
  std::string binary;     // empty if there is none
  bool mayKeepBinary = false;
  bool hasVariables = true;  // Some may outlive a launch.
};

// Writes numbers as "12,", and strings and lists with their length in front. One walk over the fields both
// writes and reads, so that the two cannot disagree.
class EntryCodec {
 public:
  static std::string encode(ProgramEntry& entry) {
    EntryCodec codec;
    codec.walk(entry);
    return std::move(codec.output_);
  }

  static bool decode(std::string_view bytes, ProgramEntry& entry) {
    EntryCodec codec;
    codec.reading_ = true;
    codec.input_ = bytes;
    codec.walk(entry);
    return codec.valid_ && codec.input_.empty();
  }

 private:
  static constexpr std::size_t kAnySize = kMaxSize;

  void walk(ProgramEntry& entry) {
    list(entry.lookups);
    std::size_t count = length(entry.answers.size());
    for (auto next = entry.answers.begin(); count != 0 && valid_; --count) {
      std::pair<std::string, bool> answer;
      if (!reading_) answer = *next++;
      text(answer.first);
      field(answer.second, true);
      entry.answers[answer.first] = answer.second;
    }
    list(entry.signatures);
    entry.facts.resize(entry.signatures.size());
    for (std::size_t i = 0; i < entry.facts.size(); ++i) walk(entry.facts[i], entry.signatures[i].size());
    text(entry.log);
    text(entry.unaliased);
    text(entry.binary);
    field(entry.mayKeepBinary, true);
    field(entry.hasVariables, true);
  }

  void walk(Lookup& lookup) {
    field(lookup.from, kAnySize);
    for (bool* flag : {&lookup.skipsOwnFolder, &lookup.reads}) field(*flag, true);
    for (std::string* part : {&lookup.header, &lookup.found, &lookup.contents}) text(*part);
    valid_ = valid_ && !lookup.header.empty();
  }

  void walk(Signature& signature) {
    text(signature.name);
    field(signature.hasArgInfo, true);
    for (std::size_t& side : signature.requiredBlock) field(side, kAnySize);
    list(signature.parameters);
  }

  void walk(KernelFacts& facts, std::size_t parameters) {
    plain(static_cast<BodyFacts&>(facts));
    text(facts.whyNotFollowed);
    facts.parameters.resize(parameters);
    for (ParameterFacts& parameter : facts.parameters) {
      plain(static_cast<ArrayFacts&>(parameter));
      list(parameter.members);
      list(parameter.casts);
      text(parameter.reason);
    }
    Code& code = facts.code;
    for (ByteList* table : std::initializer_list<ByteList*>{
             &code.instructions, &code.objects, &code.inputs, &code.tables, &code.counters, &code.text,
             &facts.steps, &facts.accesses, &facts.sureWrites}) {
      const std::string_view read = bytes(table->bytes());
      if (reading_) table->assign(read);
    }
    for (std::uint32_t* count : {&code.registers, &code.arrays}) field(*count, kNone);
  }

  // The key of an entry names the ABI, so plain data can be kept as it lies in memory.
  template <class T>
  void plain(T& data) {
    T copy = data;
    const std::string_view read = bytes({reinterpret_cast<const char*>(&copy), sizeof copy});
    valid_ = valid_ && read.size() == sizeof copy;
    if (reading_ && valid_) std::memcpy(&copy, read.data(), sizeof copy);
    data = copy;
  }

  void walk(Member& member) {
    text(member.name);
    field(member.base, Scalar::Double);
    for (std::size_t* size : {&member.count, &member.offset}) field(*size, kAnySize);
    for (bool* flag : {&member.isUsed, &member.isPointer}) field(*flag, true);
  }

  template <class T>
  void list(std::vector<T>& items) {
    const std::size_t count = length(items.size());
    for (std::size_t i = 0; i < count && valid_; ++i) walk(reading_ ? items.emplace_back() : items[i]);
  }

  void walk(Parameter& parameter) {
    text(parameter.name);
    text(parameter.type);

    field(parameter.kind, ParameterKind::Sampler);
    field(parameter.addressSpace, AddressSpace::Local);
    field(parameter.isConst, true);
    field(parameter.isWriteOnly, true);
    walk(parameter.internal);
  }

  void walk(CastType& cast) {
    walk(cast.type);
    list(cast.members);
  }

  void walk(KernelType& type) {
    field(type.element.base, Scalar::Double);
    field(type.element.isEnum, true);
    field(type.element.size, kAnySize);
    field(type.repeat, kAnySize);
    field(type.alignment, kAnySize);
    field(type.isVector3, true);
    valid_ = valid_ && type.repeat != 0;
  }

  std::uint64_t number(std::uint64_t value, std::uint64_t highest) {
    if (!reading_) {
      append(output_, {value, ","});
      return value;
    }
    for (value = 0; !input_.empty() && isDigit(input_[0]); input_.remove_prefix(1))
      value = value * 10 + static_cast<std::uint64_t>(input_[0] - '0');
    valid_ = valid_ && take(input_, ",") && value <= highest;
    return valid_ ? value : 0;
  }

  std::size_t length(std::size_t value) { return static_cast<std::size_t>(number(value, input_.size())); }

  template <class T>
  void field(T& value, T highest) {
    value = static_cast<T>(number(static_cast<std::uint64_t>(value), static_cast<std::uint64_t>(highest)));
  }

  std::string_view bytes(std::string_view value) {
    const std::size_t size = length(value.size());
    if (!reading_) output_ += value;
    if (!reading_) return value;
    value = input_.substr(0, size);
    valid_ = valid_ && value.size() == size;
    input_.remove_prefix(value.size());
    return value;
  }

  void text(std::string& value) {
    const std::string_view read = bytes(value);
    if (reading_) value = read;
  }

  bool reading_ = false, valid_ = true;

  std::string_view input_;
  std::string output_;
};

}  // namespace clrun::CLRUN_DETAIL
