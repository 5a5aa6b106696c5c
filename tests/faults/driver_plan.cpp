// The fault driver's settings, and the choice of which call fails.

#include <map>
#include <mutex>
#include <utility>

#include "forward.hpp"

namespace fault {
namespace {

struct Plan {
  std::mutex mutex;
  std::map<std::string, long> calls;
  long skipped = -1;
  cl_int status = CL_SUCCESS;
  std::string only, failed;
};

// Never destroyed, since handles may be released at exit.
Plan& plan() {
  static auto* const instance = new Plan;
  return *instance;
}

}  // namespace

Settings& settings() {
  static auto* const instance = [] {
    const char* pose = std::getenv("CLRUN_TEST_POSE");
    auto* first = new Settings;
    first->discreteGpu = pose != nullptr;
    first->reachesHost = pose != nullptr && pose == std::string("reaching");
    return first;
  }();
  return *instance;
}

Scope::~Scope() {
  endPlan();
  settings() = before_;
}

void failOnce(long skipped, cl_int status, const std::string& name) {
  const std::lock_guard lock(plan().mutex);
  plan().skipped = skipped;
  plan().status = status;
  plan().only = name;
}

std::string endPlan() {
  const std::lock_guard lock(plan().mutex);
  plan().skipped = -1;
  return std::exchange(plan().failed, {});
}

long callsOf(const std::string& name) {
  const std::lock_guard lock(plan().mutex);
  return plan().calls[name];
}

cl_int plannedFailure(const char* name) {
  const std::lock_guard lock(plan().mutex);
  ++plan().calls[name];
  if ((!plan().only.empty() && plan().only != name) || plan().skipped-- != 0) return CL_SUCCESS;
  plan().failed = name;
  return plan().status;
}

}  // namespace fault
