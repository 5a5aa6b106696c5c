#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "detail/opencl/opencl.hpp"

namespace clrun {

/// The name of an OpenCL status code, such as "CL_OUT_OF_RESOURCES".
std::string statusName(cl_int status);

/// The base of everything that the library throws.
///
///     try {
///       kernel(0, x, y);
///     } catch (const clrun::Error& error) {
///       std::cerr << error.what();
///     }
class CLRUN_SHARED Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message, cl_int status = CL_INVALID_VALUE)
      : std::runtime_error(message), status_(status) {}

  /// The driver's status code, or the closest one where the library refused the call itself.
  cl_int status() const noexcept { return status_; }

 private:
  cl_int status_;
};

/// No device fits, the driver failed, or memory ran out.
class CLRUN_SHARED DeviceError : public Error {
 public:
  using Error::Error;
};

/// An argument does not fit its parameter, or a kernel's name is unknown.
class CLRUN_SHARED ArgumentError : public Error {
 public:
  using Error::Error;
};

/// The range or block cannot be inferred or run, or is sure to overrun an array.
class CLRUN_SHARED RangeError : public Error {
 public:
  using Error::Error;
};

/// The kernel's own logic is at fault: it has a race, a barrier that not all items reach, a value that
/// nothing wrote, an endless loop or a failed assert.
class CLRUN_SHARED KernelError : public Error {
 public:
  using Error::Error;
};

/// A kernel read or wrote outside an array as it ran.
class CLRUN_SHARED BoundsError : public KernelError {
 public:
  using KernelError::KernelError;
};

/// A program could not be found, read or compiled.
class CLRUN_SHARED BuildError : public Error {
 public:
  explicit BuildError(const std::string& message, cl_int status = CL_BUILD_PROGRAM_FAILURE,
                      const std::string& log = {})
      : Error(log.empty() ? message : message + ":\n" + log, status), log_(log) {}

  /// The compiler's output, in the user's file names and lines. Empty if the compiler never ran.
  std::string log() const { return log_.what(); }

 private:
  std::runtime_error log_;  // a string that copies without throwing
};

/// The work-items from `begin` up to, but not including, `end`.
struct ItemRange {
  std::size_t begin = 0, end = 0;
};

/// A launch that ran in pieces failed midway, or was cancelled.
class CLRUN_SHARED SplitError : public DeviceError {
 public:
  SplitError(const std::string& message, cl_int status, std::vector<ItemRange> completed)
      : DeviceError(message, status),
        completed_(std::make_shared<std::vector<ItemRange>>(std::move(completed))) {}

  /// The items whose results have arrived, in order. The others' elements are as they were. Items are
  /// numbered from 0, with the first dimension counting fastest.
  const std::vector<ItemRange>& completed() const { return *completed_; }

 private:
  std::shared_ptr<const std::vector<ItemRange>> completed_;
};

namespace CLRUN_DETAIL {

[[noreturn]] void failOutOfHostMemory();

template <class T>
std::vector<T> vectorOf(std::size_t size) {
  try {
    return std::vector<T>(size);
  } catch (const std::bad_alloc&) {
    failOutOfHostMemory();
  }
}

}  // namespace CLRUN_DETAIL
}  // namespace clrun

#ifdef CLRUN_DEFINITIONS
#include "impl/error.hpp"
#endif
