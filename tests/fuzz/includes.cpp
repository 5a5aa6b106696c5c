#include "program.hpp"

// The input is up to three files, a, b and c, with '@' between them. They include each other from memory.
static void fuzz(std::string_view input) {
  std::vector<std::string> texts = splitAt(input, '@');
  texts.resize(3);
  const EmbeddedFile files[] = {{"a", texts[0]}, {"b", texts[1]}, {"c", texts[2]}};
  const EmbeddedBundle bundle(files, 3, ".", Embedder::List);
  try {
    const Program program(texts[0], {"a", &bundle});
    const Source& source = program.out.source;
    expect(IncludeFinder({"a", &bundle}, texts[0], false, {}).stillHold(program.text.files.lookups()));
    expect(source.text().size() <= kMaxSourceBytes && source.text().back() == '\n');
    expect(!contains(source.inUserTerms(texts[2], "<kernel>:"), "<kernel>:1:"));
  } catch (const clrun::BuildError& error) {
    expect(*error.what() != '\0');
  }
}
