// Users get the kernel as written if clrun's copy of it does not build. That would hide the fault from a
// test, so a program that links this file ends at such a copy.

#include <clrun/detail/program/compiler.hpp>
#include <cstdio>

namespace {

void endAtFailedCopy(const std::string& text, const std::string& log) {
  std::fprintf(stderr, "The driver did not build this copy of a kernel:\n%s\n%s\n", text.c_str(),
               log.c_str());
  std::abort();
}

const bool kIsSet = (clrun::detail::onFailedCopy() = endAtFailedCopy) != nullptr;

}  // namespace
