#pragma once

// Every known driver fault and oddity. docs/contributors/systems.md has the drivers that they were seen on.
//
// These are avoided on all drivers, so they need no switch:
// - quotedIncludePath (PoCL 3.1 fails, Oclgrind crashes on a space): the library expands includes itself.
// - anyValueSize (PoCL takes any size for a struct or typedef): the library checks sizes itself.
// - argInfoLostInBinary (Intel): the disk cache stores signatures.
// - requiredBlockIgnored (PoCL fails, Oclgrind uses 1): a launch always names its block.
// - unalignedHostPointer (PoCL crashes): an array is used in place only if aligned for the kernel's type.
// - readOnlyIgnored (PoCL): an array is used in place only if it is never written or is read back.
// - privateCopyOfHostPointer (some unified devices): in-place results are still read back.
// - blockingReadStallsOthers (NVIDIA, across queues): transfers never block; the library waits on events.
// - profilingSlowsTransfers (NVIDIA): only work that is being timed goes to a profiling queue.
// - sharedSubBuffersCrash (NVIDIA, with pinned memory on several queues): kernels get only whole pinned
// buffers.
// - wantsPaddedRectangles (NVIDIA): a box whose last row or slice lacks its padding is moved in pieces.
// - binaryResetsVariables (PoCL 7.1): the binary of a program with variables of its own is never asked for.
// - compilesAtExit (PoCL crashes): queues are drained before static objects are destroyed.
// - samplerNotRetained (PoCL-Remote crashes): the context keeps the samplers that it hands out.
// - failedUserEventAborts (PoCL 3.1): user events are made only to stage for a discrete GPU.
// - privateArraysCountAsLocal (AMD): whether a kernel uses local memory is taken from its source.
// - refusesHostPointer (Intel's GPUs, on some pages): an array that cannot be used in place is copied.
// - refusesProfiling (Rusticl, on some devices): only duration(), tune() and profiles need times.
// - oneKernelFails (Apple): a kernel that cannot be created leaves the rest of its program usable.
// - keepsSvmArguments (NVIDIA, suspected): a launch on a buffer had no effect after the same kernel object
// had taken SVM. So a launch with SVM gets a kernel object of its own.
// - contextDiesBeforeItsQueue (Intel): the library holds the context for as long as any of its objects.
// - forgetsReleasedParent (Intel): a sub-buffer whose parent's handle is dead is taken for a whole buffer.
// - branchAfterBarrier (PoCL takes it for the same in all items): checked copies put a store between them.
//
// These have no remedy:
// - hidesSharedMemory (AMD's APUs, before December 2023): they are taken for discrete GPUs, and get copies.
// - mapCountAlwaysZero (Oclgrind, Rusticl): a cl::Buffer that the application has mapped cannot be refused.

#include <cstddef>
#include <string>

#include "../base/text.hpp"

namespace clrun::CLRUN_DETAIL {

struct Quirks {
  // NVIDIA: with -cl-kernel-arg-info, a kernel without parameters fails the whole build.
  bool argInfoBreaksEmptyKernels = false;
  // NVIDIA: every kernel takes a byte of local memory that it does not declare, padded for what follows.
  bool phantomLocalMemory = false;
  // NVIDIA and Oclgrind ignore #line in their logs, and put this before the line's number in the whole text.
  std::string_view logPositionPrefix;
  // PoCL: asking for a program's binary compiles every kernel in it.
  bool slowBinaries = false;
  // PoCL: it writes a binary into so many bytes from malloc, and crashes if it did not get them.
  std::size_t binaryScratch = 0;
  // PoCL: each new block size is compiled anew.
  bool compilesPerBlockSize = false;
  // NVIDIA, and PoCL on a CPU: lanes have been measured to pay. Intel's CPU runtime makes its own, and loses.
  bool gainsFromLanes = false;
  // Intel's CPU runtime: it makes no vector code for a block whose rows have fewer items than this.
  std::size_t narrowestVectorRow = 0;
  // PoCL: a kernel named like a built-in function, such as "step", is reported as "_cl_step".
  bool prefixesBuiltinNames = false;
  // PoCL before 7, on a CPU: it can abort if one kernel runs on two queues at once, over a small and a large
  // range.
  bool abortsOnConcurrentKernels = false;
  // PoCL-Remote: it gives a kernel's reqd_work_group_size only in the text of its attributes.
  bool omitsRequiredBlock = false;
  // CL_MEM_USE_HOST_PTR copies unless the address and the size are multiples of these: any on PoCL, 64 on
  // Intel's GPUs, and pages, it is assumed, on the others.
  std::size_t inPlaceAlignment = 4096, inPlaceGrain = 1;
  // Mali and clvk: it always copies.
  bool copiesHostPointers = false;
  // Intel: reading a buffer into its own host memory takes far longer than mapping it. On PoCL it is quicker.
  bool slowReadInPlace = false;
  // Intel's CPU runtime: it calls a program from a binary built before it is, and crashes on its kernels.
  // Only the empty log tells.
  bool callsBinariesBuilt = false;
  // Intel's CPU runtime: it miscompiles sums of a local array's address, if they are constants, as for t[0].
  // Oclgrind: its LLVM aborts when it turns a choice between addresses back into one between pointers.
  bool misfoldsAddresses = false;
  // All but Intel's CPU runtime and Oclgrind: the driver hangs in a child that was forked after it started.
  bool hangsAfterFork = true;
  // PoCL, on a CPU: the private memory of all items of a group lies on one thread's stack.
  bool stacksPrivateMemory = false;
  // PoCL, on a CPU: it allocates memory at its first use and aborts if there is none, unless it is made with
  // CL_MEM_ALLOC_HOST_PTR.
  bool abortsWithoutMemory = false;
  // NVIDIA: it reports 256 as every kernel's largest block, and runs any that the registers suffice for.
  bool understatesLargestBlock = false;
  // The GPUs of NVIDIA and AMD: their manuals say that a barrier does not wait for items that have returned.
  bool forgivesEarlyReturns = false;
  // AMD's GPUs: the items of a wavefront run in step. NVIDIA's did so before Volta.
  bool runsInLockstep = false;
  // NVIDIA: pinning the rings takes as long as the driver's own copy of some 50 MiB.
  bool pinsSlowly = false;
  // Oclgrind: clCreateKernelsInProgram also gives kernels that it failed to create, and crashes on them.
  bool listsBrokenKernels = false;
  // Oclgrind: it reports races, also the harmless ones on debug mode's shadows.
  bool reportsRaces = false;
  // Oclgrind: its state is thread-local, so a call from an atexit handler corrupts the heap.
  bool stopsAtExit = false;
  // NVIDIA, beyond the specification: a kernel reads and writes a mapped buffer from clCreateBufferNV where
  // it lies in the host's memory, and three queues may work on different parts of one buffer at once.
  bool reachesHostMemory = false;
  // NVIDIA: an event adds a sixth to the time of a small call, which waiting for the whole queue does not.
  bool slowEvents = false;
  // Rusticl, and assumed of all but NVIDIA's and PoCL: nothing starts until the queue is flushed.
  bool waitsForFlush = true;
  // Oclgrind: clFlush waits for the work, and so for ever on a queue that the caller holds.
  bool flushWaits = false;
  // Rusticl 22: clFinish does not wait for commands that were flushed before it.
  bool finishSkipsFlushedWork = false;
  // Rusticl: its compiler makes static objects during the first launch, on a thread of its own.
  bool compilerStartsLate = false;
  // AMD and Rusticl: one queue waits for another on a thread of the host's, so one timed queue serves for
  // everything.
  bool slowWaitsAcrossQueues = false;
  // AMD: no dimension of a range may be longer.
  std::size_t longestSide = ~std::size_t{0};
  // Intel's GPUs: they cut an offset to 32 bits, and any piece of a launch may start at one.
  std::size_t highestId = ~std::size_t{0};
  // PoCL: it counts the groups of a launch in 32 bits.
  std::size_t mostGroups = ~std::size_t{0};
  // Intel's GPUs: Linux resets them during a long launch, whether or not they drive a display.
  bool resetsLongLaunches = false;
  // NVIDIA: a thread that waits in the driver keeps a core busy.
  bool spinsWhileWaiting = false;
  // PoCL, Oclgrind and AMD: they add the flags in this variable of the environment to every build.
  const char* flagsVariable = nullptr;
  // clvk: a kernel's local memory is reported as that of its whole program.
  bool sumsLocalMemory = false;
  // clvk: a pointer cannot be null.
  bool refusesNullBuffers = false;
  // Apple's own GPUs: times are counted in ticks of 24 MHz.
  double nanosPerTick = 1;
  // Apple: clEnqueueFillBuffer has been reported to write wrong values.
  bool unreliableFill = false;
};

// Drivers build the same text differently under these variables of the environment.
constexpr const char* kBuildVariables =
    "POCL_EXTRA_BUILD_FLAGS OCLGRIND_BUILD_OPTIONS AMD_OCL_BUILD_OPTIONS AMD_OCL_BUILD_OPTIONS_APPEND "
    "AMD_OCL_LINK_OPTIONS AMD_OCL_LINK_OPTIONS_APPEND CLOVER_EXTRA_BUILD_OPTIONS "
    "CLOVER_EXTRA_COMPILE_OPTIONS "
    "CLVK_CLSPV_OPTIONS RUSTICL_FEATURES InjectApiBuildOptions InjectInternalBuildOptions "
    "CL_CONFIG_USE_FAST_RELAXED_MATH CL_CONFIG_CPU_TARGET_ARCH";

inline const char* adviceWithoutDevices(std::string_view platformName) {
  return contains(platformName, "rusticl")
             ? "; name its driver in RUSTICL_ENABLE, such as radeonsi, iris or llvmpipe"
             : "";
}

inline Quirks quirksOf(std::string_view platformName, std::string_view deviceName,
                       std::string_view deviceVersion, std::string_view driverVersion,
                       std::string_view extensions, bool isCpu) {
  const bool nvidia = contains(platformName, "NVIDIA");
  const bool pocl = contains(platformName, "Portable Computing Language");
  Quirks quirks;
  quirks.argInfoBreaksEmptyKernels = nvidia;
  quirks.phantomLocalMemory = nvidia;
  std::size_t release = 0;
  quirks.abortsOnConcurrentKernels = pocl && isCpu && takeNumber(driverVersion, release) && release < 7;
  quirks.logPositionPrefix = contains(platformName, "Oclgrind") ? "input.cl:" : "<kernel>:";
  quirks.omitsRequiredBlock = contains(deviceVersion, "pocl-remote");
  quirks.hangsAfterFork = !isCpu || !(contains(platformName, "Intel") || contains(platformName, "Oclgrind"));
  // The version names the kind of PoCL's device, whatever a layer above it says the type is.
  quirks.stacksPrivateMemory = quirks.abortsWithoutMemory = contains(deviceVersion, "HSTR: pthread") ||
                                                            contains(deviceVersion, "HSTR: cpu") ||
                                                            contains(deviceVersion, "HSTR: basic");
  quirks.understatesLargestBlock = quirks.pinsSlowly = nvidia;
  quirks.slowBinaries = pocl;
  if (pocl) quirks.binaryScratch = 256 << 20;
  quirks.prefixesBuiltinNames = pocl;
  quirks.compilesPerBlockSize = pocl;
  quirks.gainsFromLanes = isCpu ? pocl : nvidia;
  if (pocl) quirks.inPlaceAlignment = 1;
  quirks.slowReadInPlace = contains(platformName, "Intel");
  quirks.callsBinariesBuilt = contains(platformName, "Intel") && isCpu;
  if (contains(platformName, "Intel") && isCpu) quirks.narrowestVectorRow = 16;
  quirks.misfoldsAddresses = quirks.callsBinariesBuilt || contains(platformName, "Oclgrind");
  if (contains(platformName, "Intel") && !isCpu) {
    quirks.inPlaceAlignment = quirks.inPlaceGrain = 64;
    quirks.highestId = 0xFFFFFFFF;
    quirks.resetsLongLaunches = true;
  }
  if (pocl) quirks.mostGroups = 0xFFFFFFFF;
  quirks.reachesHostMemory = quirks.slowEvents = quirks.spinsWhileWaiting =
      isOneOf("cl_nv_create_buffer", extensions);
  const bool amd = contains(platformName, "AMD Accelerated"), clvk = contains(platformName, "clvk");
  quirks.flushWaits = quirks.reportsRaces = quirks.stopsAtExit = quirks.listsBrokenKernels =
      contains(platformName, "Oclgrind");
  quirks.waitsForFlush = !nvidia && !pocl && !quirks.flushWaits;
  const bool rusticl = contains(platformName, "rusticl");
  quirks.finishSkipsFlushedWork = quirks.compilerStartsLate = rusticl;
  quirks.slowWaitsAcrossQueues = amd || rusticl;
  quirks.forgivesEarlyReturns = (nvidia || amd) && !isCpu;
  quirks.runsInLockstep = amd && !isCpu;
  if (amd) quirks.longestSide = 0xFFFFFFFF;
  if (amd) quirks.flagsVariable = "AMD_OCL_BUILD_OPTIONS_APPEND";
  if (pocl) quirks.flagsVariable = "POCL_EXTRA_BUILD_FLAGS";
  if (contains(platformName, "Oclgrind")) quirks.flagsVariable = "OCLGRIND_BUILD_OPTIONS";
  quirks.copiesHostPointers = clvk || contains(platformName, "ARM Platform");
  quirks.sumsLocalMemory = quirks.refusesNullBuffers = clvk;
  quirks.unreliableFill = startsWith(platformName, "Apple");
  if (startsWith(platformName, "Apple") && startsWith(deviceName, "Apple")) quirks.nanosPerTick = 125. / 3;
  return quirks;
}

}  // namespace clrun::CLRUN_DETAIL
