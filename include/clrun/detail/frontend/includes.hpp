#pragma once

// Finds and reads the files of one program. Drivers mishandle -I, and the cache must know of every header.

#include <list>
#include <map>

#include "source_file.hpp"

namespace clrun::CLRUN_DETAIL {

// One question to the file system, with its answer. A cached program holds for as long as all of its do.
struct Lookup {
  std::size_t from = 0;         // the including file's number
  std::string header;           // with its opening quote or bracket
  bool skipsOwnFolder = false;  // as #include_next does
  bool reads = false;           // __has_include does not
  std::string found, contents;  // the name is empty if there is no such file
};

class IncludeFinder {
 public:
  struct File {
    SourceFile place;
    std::size_t number;
    std::string identity, contents;
    bool isFromMemory = false;  // so it has no folder: its includes are looked up as kernel files are
  };

  IncludeFinder(const SourceFile& root, std::string_view contents, bool fromMemory,
                std::vector<fs::path> folders)
      : folders_(std::move(folders)) {
    addRoot(root, contents, fromMemory);
  }

  // A further source, which no other includes. Only before the first lookup.
  void addRoot(const SourceFile& root, std::string_view contents, bool fromMemory) {
    files_.push_back({root, roots_, fromMemory ? cat({"text ", roots_}) : root.identity(),
                      std::string(contents), fromMemory});
    ++roots_;
    folders_.insert(folders_.begin(), root.includeDirs.begin(), root.includeDirs.end());
  }

  const File& root(std::size_t number = 0) const {
    return *std::next(files_.begin(), static_cast<std::ptrdiff_t>(number));
  }
  std::size_t roots() const { return roots_; }
  const std::vector<Lookup>& lookups() const { return lookups_; }

  // Null if there is none. The same question always gets the same answer, whatever becomes of the files.
  const File* find(const File& from, Lookup lookup) {
    lookup.from = from.number;
    const auto [answer, isNew] =
        answers_.try_emplace(cat({from.number, lookup.skipsOwnFolder, lookup.reads, lookup.header}));
    if (!isNew) return answer->second;
    const Places places = placesFor(from, lookup);
    if (const SourceFile* place = firstExisting(places)) {
      answer->second = lookup.reads ? &load(*place, lookup) : &from;
      lookup.found = answer->second->place.name();
    }
    lookups_.push_back(std::move(lookup));
    return answer->second;
  }

  bool stillHold(const std::vector<Lookup>& earlier) {
    for (const Lookup& lookup : earlier) {
      const File* from = nullptr;
      for (const File& file : files_) from = file.number == lookup.from ? &file : from;
      const std::size_t asked = lookups_.size();
      if (from != nullptr) find(*from, {0, lookup.header, lookup.skipsOwnFolder, lookup.reads, {}, {}});
      if (lookups_.size() == asked || lookups_.back().found != lookup.found ||
          lookups_.back().contents != lookup.contents)
        return false;
    }
    return true;
  }

  Places placesFor(const File& from, const Lookup& lookup) const {
    const fs::path name = pathOf(lookup.header.substr(1));
    const EmbeddedBundle* bundle = from.place.bundle;
    Places places;
    if (lookup.header[0] == '"' || name.is_absolute()) {
      places = from.isFromMemory ? placesOfKernelFile(name, Embedder::List)
                                 : Places{{from.place.path.parent_path() / name, bundle}};
    }
    if (bundle != nullptr) {
      for (const std::string& folder : splitAt(bundle->includeDirs(), '\n'))
        places.push_back({pathOf(folder) / name, bundle});
    }
    for (const fs::path& folder : folders_) places.push_back({folder / name});
    if (lookup.header.substr(1) == kTypesHeader) return Places(1, {name, nullptr, {}, true});
    if (!lookup.skipsOwnFolder) return places;
    // Drivers end their search in the working directory.
    places.push_back({name});
    Places later;
    for (const SourceFile& place : places) {
      later.push_back(place);
      if (place.exists() && place.identity() == from.identity) later.clear();
    }
    return later;
  }

 private:
  const File& load(const SourceFile& place, Lookup& lookup) {
    const std::string identity = place.identity();
    for (const File& file : files_) {
      if (file.identity == identity) return file;
    }
    lookup.contents = place.read();
    // Some file systems take a name in any letter case.
    for (const File& file : files_) {
      std::error_code ignored;
      if (file.contents == lookup.contents && !file.isFromMemory && place.bundle == nullptr &&
          file.place.bundle == nullptr && identity.size() == file.identity.size() &&
          fs::equivalent(place.path, file.place.path, ignored))
        return file;
    }
    files_.push_back({place, files_.size(), identity, lookup.contents});
    return files_.back();
  }

  std::size_t roots_ = 0;
  std::vector<fs::path> folders_;
  std::list<File> files_;
  std::map<std::string, const File*> answers_;
  std::vector<Lookup> lookups_;
};

}  // namespace clrun::CLRUN_DETAIL
