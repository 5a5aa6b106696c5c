#include <clrun/detail/program/cache_entry.hpp>
#include <clrun/detail/program/disk_cache.hpp>

#include "fuzz.hpp"

static void fuzz(std::string_view input) {
  using namespace clrun::detail;
  std::string value;
  if (CacheSlot("key").unwrap(input, value)) expect(value.size() < input.size());

  ProgramEntry entry, again;
  if (!EntryCodec::decode(input, entry)) return;
  const std::string encoded = EntryCodec::encode(entry);
  expect(EntryCodec::decode(encoded, again) && EntryCodec::encode(again) == encoded);
  for (const clrun::Signature& signature : entry.signatures) expect(signature.str().back() == ')');
}
