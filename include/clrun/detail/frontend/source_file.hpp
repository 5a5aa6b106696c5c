#pragma once

// Finds and reads kernel files, embedded or on disk.

#include <algorithm>
#include <fstream>
#include <string>
#include <vector>

#include "../base/fail.hpp"
#include "../base/find.hpp"
#include "../base/system.hpp"
#include "embedded.hpp"

namespace clrun::CLRUN_DETAIL {

constexpr std::size_t kMaxSourceBytes = std::size_t{16} << 20;

inline void checkSourceSize(std::uintmax_t bytes, std::string_view name) {
  if (bytes <= kMaxSourceBytes) return;
  fail<BuildError>({name, " is over the limit of ", kMaxSourceBytes >> 20,
                    " MiB for a program with its includes; split it, or pass large tables as arguments"});
}

inline bool readFile(const fs::path& path, std::size_t bytes, std::string& contents) {
  contents.resize(bytes);
  std::ifstream file(path, std::ios::binary);
  return !file.read(contents.data(), static_cast<std::streamsize>(bytes)).fail();
}

constexpr std::string_view kTypesHeader = "clrun/types.h";

// What that header means to a kernel. Macros need no probe, and no device with double.
inline std::string kernelTypesText() {
  std::string text = "#pragma once\n#define cl_half ushort\n";
  for (const std::string& scalar : splitAt("char uchar short ushort int uint long ulong float double", ' ')) {
    for (const char* lanes : {"", "2", "3", "4", "8", "16"})
      append(text, {"#define cl_", scalar, lanes, " ", scalar, lanes, "\n"});
  }
  return text;
}

// Where a file is, or might be.
struct SourceFile {
  fs::path path;
  const EmbeddedBundle* bundle = nullptr;
  std::vector<fs::path> includeDirs{};  // for a file on disk, those of the embedded one that it stands in for

  bool isTypesHeader = false;

  std::string name() const { return utf8Of(path); }

  const EmbeddedFile* embedded() const { return bundle->find(withSlashes(path.lexically_normal())); }

  bool exists() const {
    std::error_code ignored;
    return isTypesHeader || (bundle != nullptr ? embedded() != nullptr : fs::is_regular_file(path, ignored));
  }

  // The same for every path that leads to the file.
  std::string identity() const {
    std::error_code ignored;
    if (isTypesHeader) return name();
    if (bundle == nullptr) return utf8Of(fs::canonical(path, ignored));
    return cat({"embedded at ", reinterpret_cast<std::uintptr_t>(embedded()->contents.data())});
  }

  std::string read() const {
    if (isTypesHeader) return kernelTypesText();
    if (bundle != nullptr) return std::string(embedded()->contents);
    std::error_code error;
    const std::uintmax_t bytes = fs::file_size(path, error);
    if (!error) checkSourceSize(bytes, name());
    std::string contents;
    if (error || !readFile(path, static_cast<std::size_t>(bytes), contents)) {
      fail<BuildError>({"cannot read ", name(), "; check its permissions"});
    }
    return contents;
  }
};

using Places = std::vector<SourceFile>;

// Null if there is none.
inline const SourceFile* firstExisting(const Places& places) {
  for (const SourceFile& place : places) {
    if (place.exists()) return &place;
  }
  return nullptr;
}

inline std::string listOf(const Places& places) {
  std::vector<std::string> names;
  for (const SourceFile& place : places) {
    std::error_code ignored;
    const std::string name =
        place.bundle != nullptr ? "embedded " + place.name() : utf8Of(fs::absolute(place.path, ignored));
    if (std::count(names.begin(), names.end(), name) == 0) names.push_back(name);
  }
  return join(names, ", ");
}

// A file that was listed by its absolute path is embedded under a relative one, so that the program does not
// tell where it was built. An entry that is named after a hash of the first holds the second.
inline SourceFile placeInBundle(const fs::path& path, const EmbeddedBundle& bundle) {
  if (path.is_relative()) return {path, &bundle};
  std::uint32_t hash = 2166136261;
  for (const char c : withSlashes(path.lexically_normal()))
    hash = (hash ^ static_cast<unsigned char>(c)) * 16777619;
  const EmbeddedFile* alias = bundle.find(cat({"\n", hash}));
  return {alias != nullptr ? pathOf(alias->contents) : path, &bundle};
}

inline Places embeddedAs(const fs::path& path) {
  Places places;
  EmbeddedBundle::forEach([&](const EmbeddedBundle& bundle) {
    if (const SourceFile place = placeInBundle(path, bundle); place.exists()) places.push_back(place);
  });
  return places;
}

inline bool areOneFile(const Places& embedded) {
  const auto isLikeFirst = [&](const SourceFile& place) {
    return place.embedded()->contents == embedded[0].embedded()->contents;
  };
  return allOf(embedded, isLikeFirst);
}

inline std::vector<fs::path> foldersOfKernelPath() {
  std::vector<fs::path> folders;
  for (const std::string& folder : splitAt(environment("CLRUN_KERNEL_PATH"), kPathListSeparator))
    folders.push_back(pathOf(folder));
  return folders;
}

// `bundle` is that of the embedded file for which these may stand in, or null.
inline Places placesOnDisk(const fs::path& path, const std::vector<fs::path>& folders,
                           const EmbeddedBundle* bundle) {
  Places places;
  for (const fs::path& folder : folders) {
    places.push_back({folder / path});
    for (const std::string& relative : splitAt(bundle != nullptr ? bundle->includeDirs() : "", '\n'))
      places.back().includeDirs.push_back(folder / pathOf(relative));
  }
  return places;
}

// A typed call takes a file on disk only from a folder that the user has named, and only if it is clear which
// embedded file that stands for.
inline Places placesOfTypedFile(const fs::path& path, const EmbeddedBundle& own) {
  const bool mayBeOnDisk = environmentSwitch("CLRUN_PREFER_DISK", false) && areOneFile(embeddedAs(path));
  Places places = mayBeOnDisk ? placesOnDisk(path, foldersOfKernelPath(), &own) : Places();
  places.push_back({path, &own});
  return places;
}

// Where a kernel file is looked for, in order. The files of embedders after `lastToLead` come after those on
// disk.
inline Places placesOfKernelFile(const fs::path& path, Embedder lastToLead) {
  std::vector<fs::path> folders{""};
  if (path.is_relative()) {
    for (const fs::path& folder : foldersOfKernelPath()) folders.push_back(folder);
    if (const fs::path folder = executableFolder(); !folder.empty()) folders.push_back(folder);
  }
  const Places embedded = embeddedAs(path);
  Places places;
  for (const SourceFile& place : embedded) {
    if (place.bundle->embedder <= lastToLead && !environmentSwitch("CLRUN_PREFER_DISK", false))
      places.push_back(place);
  }
  const Places onDisk = placesOnDisk(path, folders, embedded.empty() ? nullptr : embedded[0].bundle);
  if (places.empty() && firstExisting(onDisk) == nullptr) places = embedded;
  if (!areOneFile(places)) {
    fail<BuildError>({"two different files are embedded as ", utf8Of(path),
                      "; list them under different names, such as with their folder in front"});
  }
  places.insert(places.end(), onDisk.begin(), onDisk.end());
  return places;
}

inline SourceFile findKernelFile(const fs::path& path, const EmbeddedBundle* own = nullptr) {
  const Places places =
      own != nullptr ? placesOfTypedFile(path, *own) : placesOfKernelFile(path, Embedder::Build);
  if (const SourceFile* found = firstExisting(places)) return *found;
  const std::string name = utf8Of(path);
  if (contains(name, "kernel ") && contains(name, "{")) {
    fail<BuildError>({"got source text where a file name belongs; use fromSource() or compile()"});
  }
  std::error_code ignored;
  if (fs::is_directory(path, ignored))
    fail<BuildError>({"'", name, "' is a folder; name a kernel file in it"});
  std::vector<std::string> namesakes;
  EmbeddedBundle::forEach([&](const EmbeddedBundle& bundle) {
    for (const EmbeddedFile& file : bundle) {
      if (pathOf(file.name).filename() == path.filename()) namesakes.emplace_back(file.name);
    }
  });
  fail<BuildError>({"cannot find kernel file '", name, "'; tried ", listOf(places),
                    ". Correct the path, or add its folder to CLRUN_KERNEL_PATH",
                    namesakes.empty() ? "" : ". Embedded files go by the names that they were listed under: ",
                    join(namesakes, ", ")});
}

inline void refuseFileName(std::string_view text) {
  if (text.size() <= 3 || text.substr(text.size() - 3) != ".cl" ||
      text.find_first_of("\n#") != std::string_view::npos || contains(text, "//"))
    return;
  fail<BuildError>(
      {"got the file name '", text, "' where source text belongs; use loadProgram() or addFile()"});
}

inline bool isSpirV(std::string_view contents) {
  return startsWith(contents, "\x03\x02\x23\x07") || startsWith(contents, "\x07\x23\x02\x03");
}

// Text without a byte order mark, whose every line ends in '\n'.
inline std::string cleanText(std::string_view contents, std::string_view name) {
  checkSourceSize(contents.size(), name);
  take(contents, "\xEF\xBB\xBF");
  while (!contents.empty() && contents.back() == '\0')
    contents.remove_suffix(1);  // as sizeof counts a literal
  if (startsWith(contents, "\xFF\xFE") || startsWith(contents, "\xFE\xFF") ||
      contents.find('\0') != std::string_view::npos) {
    fail<BuildError>({name, " is UTF-16 or holds NUL bytes; save it as UTF-8 text"});
  }
  std::string text;
  for (std::size_t i = 0; i < contents.size(); ++i) {
    if (contents.substr(i, 2) != "\r\n") text += contents[i] == '\r' ? '\n' : contents[i];
  }
  // The second one ends a last line that is continued with a backslash.
  return text + "\n\n";
}

}  // namespace clrun::CLRUN_DETAIL
