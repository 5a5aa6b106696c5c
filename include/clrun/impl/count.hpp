#pragma once

#include "../count.hpp"
#include "../detail/opencl/status.hpp"

namespace clrun {

CLRUN_API std::size_t detail::bytesOf(std::size_t count, std::size_t elementSize, std::size_t limit) {
  if (elementSize != 0 && count > limit / elementSize) {
    fail<ArgumentError>({count, " elements of ", elementSize, " bytes overflow the limit of ", limit,
                         " bytes; check the count"},
                        CL_INVALID_BUFFER_SIZE);
  }
  return count * elementSize;
}

CLRUN_API std::string Count::complaint(const char* what) const {
  return negative_ ? detail::cat({what, " cannot be negative, got ", static_cast<std::int64_t>(value_)})
                   : detail::cat({what, " of ", value_, " does not fit a size_t"});
}

}  // namespace clrun
