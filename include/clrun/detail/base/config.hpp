#pragma once

#define CLRUN_VERSION_MAJOR 3
#define CLRUN_VERSION_MINOR 0
#define CLRUN_VERSION_PATCH 0

#if !defined(__cpp_exceptions) && !defined(_CPPUNWIND)
#define CLRUN_LACKS_EXCEPTIONS
#error \
    "clrun reports errors as exceptions: remove -fno-exceptions from the files that include it (MSVC: add /EHsc)"
#endif

// The real name of clrun::detail holds the version, so that two releases in one process share no state. An
// inline namespace around the public classes would clash with users' own forward declarations of them.
#define CLRUN_DETAIL_PASTE(major, minor, patch) detail_##major##_##minor##_##patch
#define CLRUN_DETAIL_OF(major, minor, patch) CLRUN_DETAIL_PASTE(major, minor, patch)
#define CLRUN_DETAIL CLRUN_DETAIL_OF(CLRUN_VERSION_MAJOR, CLRUN_VERSION_MINOR, CLRUN_VERSION_PATCH)

namespace clrun {
namespace CLRUN_DETAIL {}
namespace detail = CLRUN_DETAIL;  // NOLINT(misc-unused-alias-decls)
}  // namespace clrun

// CLRUN_SHARED keeps one definition per process, even in libraries built with hidden visibility.

#if defined(__GNUC__) && !defined(_WIN32)
#define CLRUN_SHARED __attribute__((visibility("default")))
#else
#define CLRUN_SHARED
#endif

// CLRUN_NOINLINE marks a function with so many callers that copies of it would slow every user's build.
#ifdef __GNUC__
#define CLRUN_NOINLINE __attribute__((noinline))
#else
#define CLRUN_NOINLINE
#endif

// CLRUN_API marks the definitions in impl/. They are inline, unless CLRUN_COMPILED says that only the one
// source file which also defines CLRUN_IMPLEMENTATION compiles them. The two files of clrun::compiled each
// define one of the last two macros instead.
#ifdef CLRUN_COMPILED
#define CLRUN_API
#else
#define CLRUN_API inline
#endif
#if !defined(CLRUN_COMPILED) || defined(CLRUN_IMPLEMENTATION)
#define CLRUN_DEFINITIONS
#define CLRUN_READING_DEFINITIONS
#endif
