#pragma once

#include <clrun/detail/source/preprocessor.hpp>

#include "fuzz.hpp"

using namespace clrun::detail;

// A text after the preprocessor, with no driver to correct its guesses.
struct Program {
  explicit Program(std::string_view contents, const SourceFile& file = {"/nowhere/k.cl"})
      : text{{file, contents, false, {}}, {}, {}, " ", {}, false} {
    Preprocessor(text, out).run();
  }

  ProgramText text;
  Preprocessed out{Source("k.cl")};
};
