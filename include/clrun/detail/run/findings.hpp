#pragma once

// What debug mode makes of a launch's results.

#include "../plan/refusals.hpp"
#include "../plan/routes.hpp"

namespace clrun::CLRUN_DETAIL {

inline std::string repeated(cl_uint pattern, std::size_t size) {
  std::string bytes(roundUp(size, sizeof pattern), '\0');
  for (std::size_t at = 0; at < size; at += sizeof pattern) std::memcpy(&bytes[at], &pattern, sizeof pattern);
  bytes.resize(size);
  return bytes;
}

class Findings {
 public:
  explicit Findings(const LaunchPlan& plan) : words(plan), plan_(plan) { noteSlips(); }

  const LaunchWords words;

  // What an array that is not sent starts as: a NaN both as a float and, repeated, as a double.
  static constexpr cl_uint kPoison = 0xFFF4FFEB;

  void note(std::size_t index, const char* kind, Message text) {
    const std::string subject =
        cat({plan_.kernel.signature.name, ": ", index != kMaxSize ? plan_.label(index) + " " : ""});
    notes_.push_back({subject + kind, subject + cat(text)});
  }

  // These concern the call, whatever the kernel then does.
  void noteSlips() {
    const KernelState& kernel = plan_.kernel;
    if (contains(kernel.program.log, "warning")) {
      notes_.push_back(
          {"warnings of " + kernel.program.build,
           cat({"the compiler warned of ", kernel.program.name, ":\n", trim(kernel.program.log)})});
    }
    if (plan_.range.dimensions == 1 && kernel.facts.isFollowed && kernel.may(kIndexesBeyondX))
      note(kMaxSize, "dimensions",
           {"uses the id of a second dimension, which is always 0, since the range has only one"});
    if (!plan_.whyUnchecked.empty())
      note(kMaxSize, "reads", {"its reads, races and asserts are not checked: ", plan_.whyUnchecked});
    for (std::size_t i = 0; i < plan_.args.size; ++i) {
      if (plan_[i].is(Passed::Empty))
        note(i, "empty", {"is empty, so the kernel gets a null pointer; size it if the kernel uses it"});
    }
  }

  // Apart from the rest, because the user's handler must run under no lock.
  void giveNotes() const {
    for (const Note& note : notes_) plan_.queue.context.notes.add(note.subject, note.text);
  }

  std::string circumstances() const {
    std::string text = cat({"  in ", plan_.kernel.signature.str(), " over ", plan_.rangeInWords()});
    for (std::size_t i = 0; i < plan_.args.size; ++i) {
      append(text, {"\n  ", plan_.label(i), ": ", wordsFor(plan_.args[i])});
      if (plan_[i].isArray()) append(text, {", ", plan_[i].items, " elements to the kernel"});
    }
    return text;
  }

  // Returns if the user lets the finding pass that `raise` throws, or has done so before the launch.
  void judge(const std::string& subject, FunctionRef<void()> raise) const {
    for (std::size_t i = 0; plan_.verdict && plan_.overrun == nullptr && i < plan_.verdict->mistakes.size();
         ++i) {
      if (subjectOf(words.code, plan_.verdict->mistakes[i]) == subject) return;
    }
    plan_.queue.context.findings.judge(words.subject(subject), raise);
  }

  // The end of a finding's message.
  std::string closing() const {
    return cat(
        {plan_.queue.context.findings.mayLetPass() ? ".\n" : ". No array was changed.\n", circumstances()});
  }

  // `reach` is in bytes from the array. `where` may be empty.
  [[noreturn]] void failBounds(const NamedArray& array, bool wrote, bool after, std::size_t reach,
                               bool mayBeFarther, std::string_view where, std::string_view wayPast) const {
    const std::int64_t items = array.elements,
                       distance = (static_cast<std::int64_t>(reach) - 1) / array.elementBytes + 1;
    fail<BoundsError>(
        {plan_.kernel.signature.name, wrote ? " wrote " : " read ", mayBeFarther ? "at least " : "as far as ",
         distance, distance == 1 ? " element " : " elements ", after ? "past the end" : "before the start",
         " of ", array.name, " (index ", after ? "" : "-", after ? items + distance - 1 : distance, " of ",
         items, " elements", where.empty() ? "" : "; ", where, "); check its bounds and the range. ", wayPast,
         closing()},
        CL_INVALID_KERNEL_ARGS);
  }

  [[noreturn]] void failProof(std::size_t index) const {
    plan_.refuse<Error>({plan_.label(index), " was changed, though clrun took it for an input", kOwnFault});
  }

  // Of a host array that the kernel may write.
  void review(std::size_t index, const std::string& result) {
    const Binding& binding = plan_[index];
    const ArgData& arg = plan_.args[index];
    if (binding.route.start != Route::Start::Sent) return notePoison(index, result);
    if (arg.access == Access::Out && !binding.sharing.hasTwins && !takesOutAtItsWord(plan_, index)) {
      note(index, "sent",
           {"is out(), but is sent all the same, as the kernel ",
            plan_.kernel.facts.parameters[index].mayRead ? "may read it" : "does not write all of it",
            "; if that is meant, drop out()"});
    }
    if (arg.access != Access::Inferred) return;
    std::string before(result.size(), '\0');
    hostCopyOf(arg).packInto(before.data());
    const bool unchanged = before == result;
    if (!binding.sharing.isKept && arg.isConst && !unchanged)
      note(index, "lost",
           {"is const data, so what the kernel wrote to it is lost; if that is meant, pass it as in()"});
    const KernelFacts& facts = plan_.kernel.facts;
    const bool isWritten =
        plan_.kernel.usesBody && isSureToWrite(facts, facts.parameters[index].object, plan_.numbers);
    if (binding.sharing.isKept && unchanged && !isWritten)
      note(index, "unchanged",
           {"was read back unchanged; if the kernel only reads it, make the parameter const or pass it as "
            "in()"});
  }

 private:
  struct Note {
    std::string subject, text;
  };

  // A byte or two may equal the poison by chance, so small elements are judged four bytes at a time.
  void notePoison(std::size_t index, const std::string& result) {
    const auto size = static_cast<std::size_t>(NamedArray::ofArgument(plan_, index).elementBytes);
    const std::size_t step = size >= 4 ? size : size == 3 ? 6 : 4;
    const std::string poison = repeated(kPoison, step + 4);
    std::size_t unwritten = 0;
    std::size_t first = 0;
    for (std::size_t at = 0; at + step <= result.size(); at += step) {
      if (std::memcmp(&result[at], &poison[at % 4], step) != 0) continue;
      if (unwritten == 0) first = at / size;
      unwritten += step / size;
    }
    if (unwritten == 0) return;
    note(index, "unwritten",
         {"was not sent, as clrun took it to be written in full, but ", unwritten, " of its ",
          result.size() / size, " elements were left unwritten, first at index ", first, kOwnFault});
  }

  static constexpr const char* kOwnFault =
      ". That is a fault of clrun's: please report the kernel, and meanwhile pass it as inout() or set "
      "CLRUN_ANALYSE=0";

  const LaunchPlan& plan_;
  std::vector<Note> notes_;
};

}  // namespace clrun::CLRUN_DETAIL
