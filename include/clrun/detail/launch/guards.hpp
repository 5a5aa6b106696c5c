#pragma once

// Debug mode's way to place arrays: each, a Buffer too, lies between two guard zones, and its results count
// only if the kernel left all guards alone.

#include <list>
#include <vector>

#include "words.hpp"

namespace clrun::CLRUN_DETAIL {

class Guards {
 public:
  explicit Guards(LaunchPlan& plan) : plan_(plan), queue_(plan.queue) {}

  // Says in `copy` where the array travels to and from.
  CLRUN_COLD void placeHostArray(std::size_t index, Copy& copy) {
    const Shadow& shadow = addShadow(index);
    copy.buffer = shadow.whole();
    copy.offset = shadow.guardBytes;
    if (!plan_[index].upload)
      move(CopyDirection::ToDevice, shadow, shadow.guardBytes, repeated(kPoison, shadow.bytes).data(),
           shadow.bytes);
  }

  // For any argument that is not a host array.
  CLRUN_COLD void placeResident(std::size_t index) {
    Binding& binding = plan_[index];
    if (!binding.isArray || binding.isSvm) return;
    if (binding.arrayBytes == 0)
      return note(index, "empty",
                  {"is empty, so the kernel gets a null pointer; size it if the kernel uses it"});
    const std::size_t owner = ownerOf(index);
    if (owner == kMaxSize) return;
    if (owner != index) {
      plan_[owner].written = plan_[owner].written || binding.written;
      return binding.passMemory(plan_[owner].memory);
    }
    const Shadow& shadow = addShadow(index);
    copyRegion(queue_, shadow.resident, shadow.whole(), shadow.guardBytes);
  }

  // Waits for the kernel. Throws if it touched a guard, and otherwise gives the buffers their results.
  CLRUN_COLD void inspect() {
    queue_.finish();
    for (const Shadow& shadow : shadows_) checkGuards(shadow);
    for (const Shadow& shadow : shadows_) {
      if (plan_[shadow.index].onHost) {
        reviewHostArray(shadow);
      } else if (plan_[shadow.index].written) {
        copyRegion(queue_, {shadow.whole(), shadow.guardBytes, shadow.bytes}, shadow.resident.root,
                   shadow.resident.offset);
      }
    }
  }

  // Apart from the rest, because the user's handler must run under no lock.
  CLRUN_COLD void giveNotes() const {
    for (const Note& found : notes_) plan_.note(found.index, found.kind, {found.text});
  }

  CLRUN_COLD std::string circumstances() const {
    std::string text = cat({"  in ", plan_.kernel.signature.str(), " over ", plan_.rangeInWords()});
    for (std::size_t i = 0; i < plan_.args.size; ++i) {
      append(text, {"\n  ", plan_.label(i), ": ", wordsFor(plan_.args[i])});
      if (plan_[i].isArray) append(text, {", ", plan_[i].items, " elements to the kernel"});
    }
    return text;
  }

 private:
  static constexpr std::size_t kGuardBytes = std::size_t{64} << 10;
  using Bytes = std::vector<char>;

  struct Shadow {
    std::size_t index, bytes, guardBytes;
    Region resident;  // no root for a host array
    cl::Buffer whole, inner;
  };

  struct Note {
    std::size_t index;
    const char* kind;
    std::string text;
  };

  CLRUN_COLD void note(std::size_t index, const char* kind, Message text) {
    notes_.push_back({index, kind, cat(text)});
  }

  // A small number as a float or a double, so that arithmetic changes it, and another for each argument, so
  // that copying one guard onto another does too.
  static cl_uint guardPattern(std::size_t index) {
    return static_cast<cl_uint>(0x3C9D43A7 + index % 4 * 0x01000000 + index % 64 * 0x010203);
  }

  static Bytes repeated(cl_uint pattern, std::size_t size) {
    Bytes bytes(roundUp(size, sizeof pattern));
    for (std::size_t at = 0; at < size; at += sizeof pattern)
      std::memcpy(&bytes[at], &pattern, sizeof pattern);
    bytes.resize(size);
    return bytes;
  }

  // Debug mode's own traffic stays out of the counters.
  CLRUN_COLD void move(CopyDirection direction, const Shadow& shadow, std::size_t offset, void* host,
                       std::size_t bytes) {
    if (bytes == 0) return;
    const Copy copy{shadow.whole(), offset, static_cast<char*>(host), bytes};
    const cl_int status = queue_.trySubmit(
        [&](cl_command_queue queue, cl_event* event) { return copy.enqueue(direction, queue, event); });
    const cl_int finished = clFinish(queue_.commands.handle()());
    if (finished != CL_SUCCESS) queue_.finishQuietly();
    checkStatus(status != CL_SUCCESS ? status : finished, "transfer an array");
  }

  Region residentRegion(std::size_t index) const {
    const ArgData& arg = plan_.args[index];
    if (!plan_[index].isArray || arg.kind == ArgKind::Array) return {};
    return arg.kind == ArgKind::Buffer ? bufferOf(arg).region : regionOf(static_cast<cl_mem>(arg.data));
  }

  // The first argument with exactly this memory. None if slices partly overlap: copies would hide their
  // sharing.
  CLRUN_COLD std::size_t ownerOf(std::size_t index) const {
    const Region mine = residentRegion(index);

    std::size_t owner = index;
    for (std::size_t i = 0; i < plan_.args.size; ++i) {
      const Region other = residentRegion(i);
      if (other.root != mine.root || other.offset >= mine.offset + mine.bytes ||
          mine.offset >= other.offset + other.bytes)
        continue;
      if (other.offset != mine.offset || other.bytes != mine.bytes) return kMaxSize;
      owner = std::min(owner, i);
    }
    return owner;
  }

  CLRUN_COLD const Shadow& addShadow(std::size_t index) {
    Binding& binding = plan_[index];
    const std::size_t bytes = binding.arrayBytes;
    const std::size_t guardBytes = bytes + 2 * kGuardBytes <= queue_.device.maxAlloc ? kGuardBytes : 0;

    Shadow& shadow = shadows_.emplace_back(Shadow{index, bytes, guardBytes, residentRegion(index), {}, {}});
    shadow.whole = queue_.pools->pool.create(bytes + 2 * guardBytes);
    shadow.inner = subBuffer({shadow.whole(), guardBytes, bytes});
    binding.passMemory(shadow.inner());

    Bytes guard = repeated(guardPattern(index), guardBytes);
    move(CopyDirection::ToDevice, shadow, 0, guard.data(), guardBytes);
    move(CopyDirection::ToDevice, shadow, guardBytes + bytes, guard.data(), guardBytes);
    return shadow;
  }

  std::size_t elementBytes(const Shadow& shadow) const {
    return shadow.bytes / std::max<std::size_t>(plan_[shadow.index].items, 1);
  }

  CLRUN_COLD void checkGuards(const Shadow& shadow) {
    const Bytes intact = repeated(guardPattern(shadow.index), shadow.guardBytes);
    const std::size_t size = elementBytes(shadow);
    const std::size_t items = shadow.bytes / size;
    for (const bool after : {true, false}) {
      Bytes guard(shadow.guardBytes);
      move(CopyDirection::ToHost, shadow, after ? shadow.guardBytes + shadow.bytes : 0, guard.data(),
           guard.size());
      // The farthest changed byte, counted from the array.
      std::size_t reach = guard.size();
      const auto at = [&] { return after ? reach - 1 : guard.size() - reach; };
      while (reach != 0 && guard[at()] == intact[at()]) --reach;
      if (reach == 0) continue;
      const std::size_t distance = (reach + size - 1) / size;
      fail<BoundsError>(
          {plan_.kernel.signature.name, " wrote ", reach + size > guard.size() ? "at least " : "as far as ",
           distance, distance == 1 ? " element " : " elements ", after ? "past the end" : "before the start",
           " of ", plan_.label(shadow.index), " (index ", after ? "" : "-",
           after ? items + distance - 1 : distance, " of ", items,
           " elements); check its bounds and the range. No array was changed.\n", circumstances()},
          CL_INVALID_KERNEL_ARGS);
    }
  }

  CLRUN_COLD void reviewHostArray(const Shadow& shadow) {
    const Binding& binding = plan_[shadow.index];
    const ArgData& arg = plan_.args[shadow.index];
    const bool constByAccident = arg.isConst && arg.access == Access::Inferred && binding.written;
    if (!binding.download && !constByAccident) return;
    Bytes result(shadow.bytes);
    move(CopyDirection::ToHost, shadow, shadow.guardBytes, result.data(), result.size());
    const bool unchanged = std::memcmp(result.data(), arg.data, result.size()) == 0;
    if (!binding.download) {
      if (!unchanged)
        note(shadow.index, "lost",
             {"is const data, so what the kernel wrote to it is lost; if that is meant, pass it as in()"});
      return;
    }
    if (!binding.upload) {
      notePoison(shadow, result);
    } else if (unchanged && arg.access == Access::Inferred) {
      note(shadow.index, "unchanged",
           {"was read back unchanged; if the kernel only reads it, make the parameter const or pass it as "
            "in()"});
    }
  }

  // A byte or two may equal the poison by chance, so small elements are judged four bytes at a time.
  CLRUN_COLD void notePoison(const Shadow& shadow, const Bytes& result) {
    const std::size_t size = elementBytes(shadow);
    const std::size_t step = size >= 4 ? size : size == 3 ? 6 : 4;
    const Bytes poison = repeated(kPoison, step + 4);
    std::size_t unwritten = 0;
    std::size_t first = 0;
    for (std::size_t at = 0; at + step <= result.size(); at += step) {
      if (std::memcmp(&result[at], &poison[at % 4], step) != 0) continue;
      if (unwritten == 0) first = at / size;
      unwritten += step / size;
    }
    if (unwritten == 0) return;
    note(shadow.index, "unwritten",
         {"is out(), but ", unwritten, " of its ", shadow.bytes / size,
          " elements were left unwritten, first at index ", first,
          "; write them all, or drop out() to keep their values"});
  }

  LaunchPlan& plan_;

  QueueState& queue_;
  std::list<Shadow> shadows_;
  std::vector<Note> notes_;
};

}  // namespace clrun::CLRUN_DETAIL
