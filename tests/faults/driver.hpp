#pragma once

// A driver that stands in front of the real one, and misbehaves on request. A program that links it gets
// its cl* functions in place of the ICD loader's.

#include <clrun/detail/opencl/opencl.hpp>
#include <string>

namespace fault {

// Change these only while no other thread calls OpenCL.
struct Settings {
  // How the real device describes itself. CLRUN_TEST_POSE names a default for poseAs().
  std::string platform, device;  // another vendor's names
  bool integratedGpu = false, noDouble = false;
  cl_bitfield svm = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER;  // of a GPU
  std::size_t maxBlock = SIZE_MAX;
  // These are the largest block that a kernel reports, and the largest that it runs.
  std::size_t reportedBlock = SIZE_MAX, blockWithRegisters = SIZE_MAX;
  std::size_t parameterBytes = 0;  // If this is set, it is the limit that the device reports.
  bool discreteGpu = false;
  bool reachesHost = false;              // as NVIDIA's does
  bool hasWatchdog = false;              // and says so as NVIDIA's does
  std::size_t watchdogItems = SIZE_MAX;  // The watchdog ends a launch that has more.
  std::size_t globalMem = 0;             // If this is set, one array may have a quarter of it.
  bool openCl12 = false;                 // newer entry points abort, as null ones would
  bool noArgInfo = false, argInfoBreaksEmptyKernels = false;
  bool remote = false;  // and, like PoCL-Remote, reports no required block
  std::string nameSuffix, driverSuffix;

  // The platforms become: an empty one, a failing one, the real one, and one with this many GPUs.
  int extraGpus = 0;
  bool gpusRefuseContexts = false;
  bool noPlatforms = false;

  bool keepsOwnCopy = false;   // of CL_MEM_USE_HOST_PTR memory
  bool waitsForFlush = false;  // nothing starts until its queue is flushed
  bool picksHostPointers =
      false;  // copies those not aligned to 64 bytes, and refuses read-only and mapped ones
  bool movesPrivateToLocal = false, sumsLocalMemory = false;
  bool refusesNullBuffers = false, refusesProfiling = false, limitsSides = false;
  bool cutsOffsets = false;  // to 32 bits
  bool countsTicks = false, fillsWrongly = false;
  std::string uncreatableKernel;
  bool refusesBinaries = false;
  bool constantsShareLimit = false;  // and pass it, so that every launch fails
  std::size_t memoryLimit = SIZE_MAX;
  // In place of the time that a kernel took, in nanoseconds, by the width of its block.
  cl_ulong (*kernelTime)(std::size_t block) = nullptr;
};

Settings& settings();

// "discrete" and "reaching" are a plain and an NVIDIA-like card. "amd", "intel-gpu", "apple", "mali" and
// "clvk" do what those drivers' sources, manuals and bug reports say.
void poseAs(const std::string& name, Settings& posing = settings());

// Restores the settings, and calls off any planned failure, at the end of its scope.
class Scope {
 public:
  Scope() = default;
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope();

 private:
  Settings before_ = settings();
};

// Fails one call, after letting `skipped` through. With a `name`, only calls of that function count.
void failOnce(long skipped, cl_int status, const std::string& name = {});
// The same for a lost device: every later command fails too.
void failFrom(long skipped, cl_int status);
// Calls off the plan, and gives the function that failed; empty if none did.
std::string endPlan();

// Whether the real driver keeps the commands behind a failed user event from running.
bool stopsAtFailedEvents();
long failedUserEvents();

// The width of the block of the last launch.
std::size_t lastBlock();
long callsOf(const std::string& name);
// References held to OpenCL objects, plus open mappings and SVM blocks.
long liveHandles();
std::size_t liveBufferBytes();
// Whether a queue has commands that have not started for want of a flush.
bool hasUnflushedWork();
// Whether a transfer that has not ended reads or writes this host memory.
bool isTransferring(const void* host, std::size_t bytes);

}  // namespace fault
