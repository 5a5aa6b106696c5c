#pragma once

// A launch in debug mode. Every array, a Buffer's too, is copied between two guard zones, and is copied back
// only if the kernel left all guards alone.

#include <list>
#include <vector>

#include "enqueue.hpp"

namespace clrun::detail {

class DebugLaunch {
 public:
  DebugLaunch(Call& call, Grid& grid) : call_(call), grid_(grid), lane_(call.lane) {}

  CLRUN_COLD void run(KernelEvents& events) {
    try {
      for (std::size_t i = 0; i < call_.args.size; ++i) addShadow(i);
      enqueueWithSvm(call_, grid_, events);
      lane_.finish();
      for (const Shadow& shadow : shadows_) checkGuards(shadow);
      for (const Shadow& shadow : shadows_) copyBack(shadow);
      lane_.finish();
    } catch (const DeviceError& error) {
      lane_.finishQuietly();
      fail<DeviceError>({error.what(), "\n", circumstances()}, error.status());
    } catch (...) {
      lane_.finishQuietly();
      throw;
    }
  }

 private:
  static constexpr std::size_t kGuardBytes = std::size_t{64} << 10;
  using Bytes = std::vector<char>;

  struct Shadow {
    std::size_t index, bytes, guardBytes;
    Region resident;  // no root for a host array
    cl::Buffer whole, inner;
    bool poisoned;
  };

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
  CLRUN_COLD void move(Way way, const Shadow& shadow, std::size_t offset, void* host, std::size_t bytes) {
    if (bytes == 0) return;
    const Copy copy{shadow.whole(), offset, static_cast<char*>(host), bytes};
    const cl_int status = lane_.trySubmit(
        [&](cl_command_queue queue, cl_event* event) { return copy.enqueue(way, queue, event); });
    const cl_int finished = clFinish(lane_.queue.handle()());
    if (finished != CL_SUCCESS) lane_.finishQuietly();
    check(status != CL_SUCCESS ? status : finished, "transfer an array");
  }

  Region residentRegion(std::size_t index) const {
    const ArgData& arg = call_.args[index];
    if (!call_.bindings[index].isArray || arg.kind == ArgKind::Array) return {};
    return arg.kind == ArgKind::Buffer ? bufferOf(arg).region : regionOf(static_cast<cl_mem>(arg.data));
  }

  // The first argument with exactly this memory. None if slices partly overlap: copies would hide their
  // sharing.
  CLRUN_COLD std::size_t ownerOf(std::size_t index) const {
    const Region mine = residentRegion(index);
    if (mine.root == nullptr) return call_.bindings[index].sameAs;
    std::size_t owner = index;
    for (std::size_t i = 0; i < call_.args.size; ++i) {
      const Region other = residentRegion(i);
      if (other.root != mine.root || other.offset >= mine.offset + mine.bytes ||
          mine.offset >= other.offset + other.bytes)
        continue;
      if (other.offset != mine.offset || other.bytes != mine.bytes) return kMaxSize;
      owner = std::min(owner, i);
    }
    return owner;
  }

  CLRUN_COLD void addShadow(std::size_t index) {
    Binding& binding = call_.bindings[index];
    if (binding.isArray && binding.arrayBytes == 0) {
      call_.note(index, "empty",
                 {"is empty, so the kernel gets a null pointer; size it if the kernel uses it"});
    }
    if (!binding.isArray || binding.isSvm || binding.arrayBytes == 0) return;
    const std::size_t owner = ownerOf(index);
    if (owner == kMaxSize) return;
    if (owner != index) return binding.passMemory(call_.bindings[owner].memory);

    const ArgData& arg = call_.args[index];
    const std::size_t bytes = binding.arrayBytes;
    const std::size_t guardBytes = bytes + 2 * kGuardBytes <= lane_.device.maxAlloc ? kGuardBytes : 0;
    const bool poisoned = binding.onHost && !binding.upload;
    Shadow& shadow =
        shadows_.emplace_back(Shadow{index, bytes, guardBytes, residentRegion(index), {}, {}, poisoned});
    shadow.whole = lane_.resources->pool.create(bytes + 2 * guardBytes);
    shadow.inner = subBuffer({shadow.whole(), guardBytes, bytes});
    binding.passMemory(shadow.inner());

    Bytes guard = repeated(guardPattern(index), guardBytes);
    move(Way::ToDevice, shadow, 0, guard.data(), guardBytes);
    move(Way::ToDevice, shadow, guardBytes + bytes, guard.data(), guardBytes);
    if (!binding.onHost) return copyRegion(lane_, shadow.resident, shadow.whole(), guardBytes);
    move(Way::ToDevice, shadow, guardBytes, poisoned ? repeated(kPoison, bytes).data() : arg.data, bytes);
    if (!poisoned) lane_.context.recorder.toDevice.add(bytes);
  }

  std::size_t elementBytes(const Shadow& shadow) const {
    return shadow.bytes / std::max<std::size_t>(call_.bindings[shadow.index].items, 1);
  }

  CLRUN_COLD void checkGuards(const Shadow& shadow) {
    const Bytes intact = repeated(guardPattern(shadow.index), shadow.guardBytes);
    const std::size_t size = elementBytes(shadow);
    const std::size_t items = shadow.bytes / size;
    for (const bool after : {true, false}) {
      Bytes guard(shadow.guardBytes);
      move(Way::ToHost, shadow, after ? shadow.guardBytes + shadow.bytes : 0, guard.data(), guard.size());
      // The farthest changed byte, counted from the array.
      std::size_t reach = guard.size();
      const auto at = [&] { return after ? reach - 1 : guard.size() - reach; };
      while (reach != 0 && guard[at()] == intact[at()]) --reach;
      if (reach == 0) continue;
      const std::size_t distance = (reach + size - 1) / size;
      fail<BoundsError>(
          {call_.kernel.signature.name, " wrote ", reach + size > guard.size() ? "at least " : "as far as ",
           distance, distance == 1 ? " element " : " elements ", after ? "past the end" : "before the start",
           " of ", call_.label(shadow.index), " (index ", after ? "" : "-",
           after ? items + distance - 1 : distance, " of ", items,
           " elements); check its bounds and the range. No array was changed.\n", circumstances()},
          CL_INVALID_KERNEL_ARGS);
    }
  }

  CLRUN_COLD void copyBack(const Shadow& shadow) {
    const Binding& binding = call_.bindings[shadow.index];
    if (!binding.onHost)
      return copyRegion(lane_, {shadow.whole(), shadow.guardBytes, shadow.bytes}, shadow.resident.root,
                        shadow.resident.offset);
    const ArgData& arg = call_.args[shadow.index];
    const bool constByAccident =
        arg.isConst && arg.direction == Direction::Inferred && !call_.kernel.signature[shadow.index].isConst;
    if (!binding.download && !constByAccident) return;
    Bytes result(shadow.bytes);
    move(Way::ToHost, shadow, shadow.guardBytes, result.data(), result.size());
    const bool unchanged = std::memcmp(result.data(), arg.data, result.size()) == 0;
    if (!binding.download) {
      if (!unchanged)
        call_.note(
            shadow.index, "lost",
            {"is const data, so what the kernel wrote to it is lost; if that is meant, pass it as in()"});
      return;
    }
    lane_.context.recorder.toHost.add(shadow.bytes);
    std::memcpy(arg.data, result.data(), result.size());
    if (shadow.poisoned) {
      notePoison(shadow, result);
    } else if (unchanged && arg.direction == Direction::Inferred) {
      call_.note(
          shadow.index, "unchanged",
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
    call_.note(shadow.index, "unwritten",
               {"is out(), but ", unwritten, " of its ", shadow.bytes / size,
                " elements were left unwritten, first at index ", first,
                "; write them all, or drop out() to keep their values"});
  }

  CLRUN_COLD std::string circumstances() const {
    std::string text = cat({"  in ", call_.kernel.signature.str(), " over ", grid_.str()});
    for (std::size_t i = 0; i < call_.args.size; ++i) {
      append(text, {"\n  ", call_.label(i), ": ", wordsFor(call_.args[i])});
      if (call_.bindings[i].isArray) append(text, {", ", call_.bindings[i].items, " elements to the kernel"});
    }
    return text;
  }

  Call& call_;
  Grid& grid_;
  Lane& lane_;
  std::list<Shadow> shadows_;
};

}  // namespace clrun::detail
