#pragma once

#include "../arg.hpp"
#include "../detail/transfer/pending_call.hpp"

namespace clrun::CLRUN_DETAIL {

CLRUN_API void awaitWriters(const void* variable, std::size_t bytes) {
  PendingCall::settle({{variable, bytes}, false});
}

CLRUN_API ArgVector::ArgVector(const std::vector<Arg>& list) {
  for (const Arg& arg : list) args.push_back(arg.internal());
}

}  // namespace clrun::CLRUN_DETAIL
