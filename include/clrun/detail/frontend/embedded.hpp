#pragma once

// Kernel files compiled into the program by clrun_embed_kernels(). The generated source includes only this.

#include <cstddef>
#include <mutex>
#include <string_view>

#include "../base/config.hpp"

#ifdef __APPLE__
#include <mach-o/dyld.h>
#include <mach-o/getsect.h>
#endif

namespace clrun::CLRUN_DETAIL {

struct EmbeddedFile {
  std::string_view name, contents;
};

// What has embedded a bundle: clrun_embed_kernels(), clrun_add_kernels(), or `clrun header` by itself.
enum class Embedder { List, Build, Command };

// The files of one clrun_embed_kernels() call, registered while the object lives.
class CLRUN_SHARED EmbeddedBundle {
 public:
  // `includeDirs` has one folder a line.
  EmbeddedBundle(const EmbeddedFile* files, std::size_t count, std::string_view includeDirs, Embedder by)
      : embedder(by), files_(files), count_(count), includeDirs_(includeDirs) {
    const std::lock_guard lock(mutex());
    next_ = first();
    first() = this;
  }
  EmbeddedBundle(const EmbeddedBundle&) = delete;
  EmbeddedBundle& operator=(const EmbeddedBundle&) = delete;
  ~EmbeddedBundle() {
    const std::lock_guard lock(mutex());
    EmbeddedBundle** link = &first();
    while (*link != this) link = &(*link)->next_;
    *link = next_;
  }

  const Embedder embedder;

  const EmbeddedFile* begin() const { return files_; }
  const EmbeddedFile* end() const { return files_ + count_; }

  const EmbeddedFile* find(std::string_view name) const {
    for (const EmbeddedFile& file : *this) {
      if (file.name == name) return &file;
    }
    return nullptr;
  }

  std::string_view includeDirs() const { return includeDirs_; }

  template <class Visit>
  static void forEach(const Visit& visit) {
#ifdef __APPLE__
    // Nothing orders the globals of two objects there, so each bundle also lists the function that makes it.
    for (std::uint32_t image = 0; image < _dyld_image_count(); ++image) {
      const auto* header = reinterpret_cast<const mach_header_64*>(_dyld_get_image_header(image));
      unsigned long bytes = 0;
      void* section =
          header != nullptr ? getsectiondata(header, "__DATA", "__clrun_bundles", &bytes) : nullptr;
      for (std::size_t i = 0; section != nullptr && i < bytes / sizeof(void*); ++i)
        static_cast<void (**)()>(section)[i]();
    }
#endif
    const std::lock_guard lock(mutex());
    for (const EmbeddedBundle* bundle = first(); bundle != nullptr; bundle = bundle->next_) visit(*bundle);
  }

 private:
  static EmbeddedBundle*& first() {
    static EmbeddedBundle* bundle = nullptr;
    return bundle;
  }
  static std::mutex& mutex() {
    static std::mutex instance;
    return instance;
  }

  const EmbeddedFile* files_;
  std::size_t count_;
  std::string_view includeDirs_;
  EmbeddedBundle* next_ = nullptr;
};

}  // namespace clrun::CLRUN_DETAIL
