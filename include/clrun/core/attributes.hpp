#pragma once

// CLRUN_SHARED keeps one definition per process, even in libraries built with hidden visibility.
// CLRUN_COLD marks code that runs once or on failure, so that compilers spend little time on it.
#if defined(__GNUC__) && !defined(_WIN32)
#define CLRUN_SHARED __attribute__((visibility("default")))
#else
#define CLRUN_SHARED
#endif

#if defined(__GNUC__)
#define CLRUN_COLD __attribute__((cold))
#else
#define CLRUN_COLD
#endif

// CLRUN_API marks the definitions in the *_impl.hpp headers. They are inline, unless CLRUN_COMPILED says
// that one source file compiles them for the whole program.
#ifdef CLRUN_COMPILED
#define CLRUN_API
#else
#define CLRUN_API inline
#endif
