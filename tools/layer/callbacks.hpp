#pragma once

// Nothing may wait, or build a program, on a thread that the driver is calling back on. So the layer marks
// the thread while one of the program's callbacks runs.

#include <memory>
#include <utility>

#include "below.hpp"

namespace layer {

inline bool& isInCallback() {
  thread_local bool isInside = false;
  return isInside;
}

// The parameters are those that come before the callback's data.
template <class... Parameters>
struct MarkedCallback {
  void(CL_CALLBACK* notify)(Parameters..., void*);
  void* data;
  void (*afterwards)();

  static void CL_CALLBACK call(Parameters... parameters, void* kept) {
    const std::unique_ptr<MarkedCallback> self(static_cast<MarkedCallback*>(kept));
    const bool before = std::exchange(isInCallback(), true);
    self->notify(parameters..., self->data);
    isInCallback() = before;
    if (self->afterwards != nullptr) self->afterwards();
  }

  // `set` gives a callback and its data to the driver. A build that fails may still call back.
  template <class Set>
  cl_int giveTo(const Set& set) const {
    if (notify == nullptr) return set(notify, data);
    auto* kept = new MarkedCallback(*this);
    const cl_int status = set(call, kept);
    if (status != CL_SUCCESS && status != CL_BUILD_PROGRAM_FAILURE) delete kept;
    return status;
  }
};

}  // namespace layer
