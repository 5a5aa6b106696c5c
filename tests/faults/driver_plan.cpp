// The fault driver's settings, and the choice of which call fails.

#include <map>
#include <mutex>
#include <stdexcept>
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
  bool isForGood = false;
};

// Never destroyed, since handles may be released at exit.
Plan& plan() {
  static auto* const instance = new Plan;
  return *instance;
}

}  // namespace

void poseAs(const std::string& name, Settings& posing) {
  posing.discreteGpu = name == "discrete" || name == "reaching" || name == "amd";
  posing.reachesHost = name == "reaching";
  if (name == "discrete" || name == "reaching") return;
  posing.integratedGpu = !posing.discreteGpu;
  posing.waitsForFlush = true;
  posing.maxBlock = 256;
  if (name == "amd") {
    posing.platform = "AMD Accelerated Parallel Processing", posing.device = "gfx1100";
    posing.svm |= CL_DEVICE_SVM_FINE_GRAIN_BUFFER;
    posing.movesPrivateToLocal = posing.limitsSides = true;
  } else if (name == "intel-gpu") {
    posing.platform = "Intel(R) OpenCL Graphics", posing.device = "Intel(R) Iris(R) Xe Graphics";
    posing.picksHostPointers = posing.cutsOffsets = posing.noDouble = true;
  } else if (name == "apple") {
    posing.platform = "Apple", posing.device = "Apple M1";
    posing.openCl12 = posing.noDouble = posing.countsTicks = posing.fillsWrongly = true;
    posing.uncreatableKernel = "tooLarge";
  } else if (name == "mali") {
    posing.platform = "ARM Platform", posing.device = "Mali-G78";
    posing.keepsOwnCopy = posing.noDouble = true;
  } else if (name == "clvk") {
    posing.platform = "clvk", posing.device = "Vulkan device";
    posing.svm = 0;
    posing.keepsOwnCopy = posing.sumsLocalMemory = posing.refusesNullBuffers = true;
  } else {
    throw std::invalid_argument("there is no pose named " + name);
  }
}

Settings& settings() {
  static auto* const instance = [] {
    const char* pose = std::getenv("CLRUN_TEST_POSE");
    auto* first = new Settings;
    if (pose != nullptr) poseAs(pose, *first);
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
  plan().isForGood = false;
}

void failFrom(long skipped, cl_int status) {
  failOnce(skipped, status);
  plan().isForGood = true;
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
  if (plan().isForGood && !plan().failed.empty() && std::strstr(name, "clEnqueue") != nullptr)
    return plan().status;
  if ((!plan().only.empty() && plan().only != name) || plan().skipped-- != 0) return CL_SUCCESS;
  plan().failed = name;
  return plan().status;
}

}  // namespace fault
