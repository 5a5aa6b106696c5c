#pragma once

#include "../arg.hpp"
#include "../detail/base/shared.hpp"
#include "../detail/transfer/earlier_calls.hpp"

namespace clrun::CLRUN_DETAIL {

CLRUN_API void awaitWriters(const void* variable, std::size_t bytes) {
  awaitEarlierCalls({ArrayExtent::onHost(variable, bytes)});
}

CLRUN_API ArgData currentOf(const ArgData& arg) {
  if (arg.describeAgain == nullptr) return arg;
  ArgData now = arg.describeAgain(arg.container);
  if (arg.owner) keepToo(now.owner, arg.owner);
  if (arg.access != Access::Inferred) now.access = arg.access;
  if (arg.perItem != 0) now.perItem = arg.perItem;
  now.container = arg.container;
  now.describeAgain = arg.describeAgain;
  now.isHeld = arg.isHeld;
  now.unchecked = now.unchecked || arg.unchecked;
  now.isRacy = now.isRacy || arg.isRacy;
  if (arg.isRecast) recast(now, arg.element, arg.itemBytes);
  return now;
}

CLRUN_API void copyIfInside(ArgData& arg, const void* object, std::size_t bytes) {
  const ArrayExtent extent = ArrayExtent::onHost(arg.data, arg.bytes, arg.layout);
  if (arg.kind != ArgKind::Array || arg.bytes == 0 || !Span::ofMemory(object, bytes).holds(extent.span))
    return;
  awaitEarlierCalls({extent});
  const auto copy = makeShared<std::vector<char>>(arg.bytes);
  Copy::ofHost(arg.data, arg.bytes, arg.layout).packInto(copy->data());
  arg.data = copy->data();
  arg.layout = nullptr;
  arg.owner = copy;
  arg.isCopy = true;
}

CLRUN_API ArgVector::ArgVector(const std::vector<Arg>& list) {
  for (const Arg& arg : list) args.push_back(currentOf(arg.internal()));
}

}  // namespace clrun::CLRUN_DETAIL
