#pragma once

#include <memory>
#include <stdexcept>
#include <string>

#include "status.hpp"

namespace clrun {

/// The base of everything that the library throws.
class CLRUN_SHARED Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message, cl_int status = CL_INVALID_VALUE)
      : std::runtime_error(message), status_(status) {}

  /// The driver's status code, or the closest one where the library refused the call itself.
  cl_int status() const noexcept { return status_; }

 private:
  cl_int status_;
};

/// No device fits, or the driver failed.
class CLRUN_SHARED DeviceError : public Error {
 public:
  using Error::Error;
};

/// An argument does not fit its parameter, or a kernel's name is unknown.
class CLRUN_SHARED ArgumentError : public Error {
 public:
  using Error::Error;
};

/// The range or block cannot be inferred or run.
class CLRUN_SHARED RangeError : public Error {
 public:
  using Error::Error;
};

/// Debug mode saw a kernel write outside an array.
class CLRUN_SHARED BoundsError : public Error {
 public:
  using Error::Error;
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

namespace detail {

template <class Failure>
[[noreturn]] CLRUN_COLD void fail(Pieces message, cl_int status = CL_INVALID_VALUE) {
  throw Failure(cat(message), status);
}

inline bool isOutOfMemory(cl_int status) {
  return status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_RESOURCES ||
         status == CL_OUT_OF_HOST_MEMORY;
}

[[noreturn]] CLRUN_COLD inline void failDriver(cl_int status, Pieces attempt) {
  const char* hint = "";
  if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE) {
    hint = "; free some device memory, or work in pieces with clrun::split()";
  } else if (status == CL_OUT_OF_RESOURCES || status == CL_INVALID_COMMAND_QUEUE || status == -9999 ||
             status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) {
    hint = "; an earlier kernel may have failed: run with CLRUN_DEBUG=1 to find it";
  }
  fail<DeviceError>({"could not ", cat(attempt), ": ", statusName(status), hint}, status);
}

// For clean-up, which has nobody to report to.
template <class Call>
void tryTwice(const Call& call) {
  if (call() != CL_SUCCESS) call();
}

// The one check of a driver's status. `attempt` completes "could not ...".
inline void check(cl_int status, const char* attempt) {
  if (status != CL_SUCCESS) failDriver(status, {attempt});
}

inline void check(cl_int status, Pieces attempt) {
  if (status != CL_SUCCESS) failDriver(status, attempt);
}

}  // namespace detail
}  // namespace clrun
