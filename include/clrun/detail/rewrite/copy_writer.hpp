#pragma once

// Changes to a program's tokens, and the writer that turns them into the text of a copy.
//
// The copy is the driver's text of the program, with its directives and macros. Only a passage with
// a change inside is written out from its tokens, so the driver, and not the library, says what the rest
// means. Each line keeps its number. Where added or written-out text has a name that the program has made a
// macro of, that one statement is written out whole, and the macro is set aside for it.

#include "../base/find.hpp"
#include "../frontend/preprocessed.hpp"

namespace clrun::CLRUN_DETAIL {

struct Edit {
  const char* before = "";
  const char* replacement = nullptr;
  const char* after = "";
  bool isRemoved = false;

  bool changesItem() const { return isRemoved || replacement != nullptr; }
  bool any() const { return changesItem() || *before != '\0' || *after != '\0'; }
};

// There is one for each token and each pragma of the program.
struct Edits {
  List<Edit> tokens, pragmas;
};

class CopyWriter {
 public:
  CopyWriter(Preprocessed& program, const Edits& edits) : program_(program), edits_(edits) {}

  // Throws NotUnderstood.
  std::string write() && {
    for (std::size_t first = 0; first < program_.passages.size();) {
      const Span statement{first, endOfStatement(first)};
      writeStatement(statement);
      first = statement.end;
    }
    copyUpTo(source_.size());
    return cat({skipsCounts_ ? kSkipMacros : "", withoutCommentLines(text_)});
  }

 private:
  // They use up a value of __COUNTER__, so that later ones stay as they were.
  static constexpr const char* kSkipMacros = "#define CLRUN_DROP(x)\n#define CLRUN_SKIP(x) CLRUN_DROP(x)\n";

  // The disk cache keeps the copy beside its source.
  static std::string withoutCommentLines(std::string_view text) {
    std::string kept;
    LogicalLine line;
    for (LineReader reader(text); reader.next(line);) {
      const bool isBlank = trim(line.code).empty();
      kept += isBlank ? std::string(countLines(line.raw), '\n') : line.raw;
    }
    return kept;
  }

  // Calls `visit` for each token of some text that an edit adds.
  static void forEachToken(const Edit& edit, FunctionRef<void(std::string_view)> visit) {
    for (const char* added : {edit.before, edit.replacement, edit.after}) {
      std::string_view rest = added != nullptr ? added : "";
      for (std::string_view token = takeToken(rest); !token.empty(); token = takeToken(rest)) visit(token);
    }
  }

  void forEachEdit(const Passage& passage, FunctionRef<void(const Edit&)> visit) const {
    for (std::size_t i = passage.pragmas.begin; i < passage.pragmas.end; ++i) visit(edits_.pragmas[i]);
    for (std::size_t i = passage.tokens.begin; i < passage.tokens.end; ++i) visit(edits_.tokens[i]);
  }

  // How many more parentheses the passage's own tokens open than they close.
  int balanceOf(const Passage& passage) const {
    int balance = 0;
    for (std::size_t i = passage.tokens.begin; i < passage.tokens.end; ++i)
      balance += bracketStep(program_.tokens[i].text(), '(', ')');
    return balance;
  }

  // A directive cannot stand within the arguments of a macro, so a statement ends only outside parentheses.
  std::size_t endOfStatement(std::size_t at) const {
    for (int depth = 0; at < program_.passages.size();) {
      const Passage& passage = program_.passages[at++];
      depth += balanceOf(passage);
      forEachEdit(passage, [&](const Edit& edit) {
        forEachToken(edit, [&](std::string_view token) { depth += bracketStep(token, '(', ')'); });
      });
      const bool closes = !passage.tokens.empty() && program_.tokens[passage.tokens.end - 1].isIn(" ; { } ");
      if (depth <= 0 && (closes || passage.isDirective)) break;
    }
    return at;
  }

  bool isEdited(const Passage& passage) const {
    bool any = false;
    forEachEdit(passage, [&](const Edit& edit) { any = any || edit.any(); });
    return any;
  }

  // Whether its edits are more than text in front of it and behind it.
  bool isChangedInside(const Passage& passage) const {
    if (passage.isDirective) return edits_.pragmas[passage.pragmas.begin].isRemoved;
    if (!passage.pragmas.empty()) return isEdited(passage);
    for (std::size_t i = passage.tokens.begin; i < passage.tokens.end; ++i) {
      const Edit& edit = edits_.tokens[i];
      if (edit.changesItem()) return true;
      if (i != passage.tokens.begin && *edit.before != '\0') return true;
      if (i + 1 != passage.tokens.end && *edit.after != '\0') return true;
    }
    return false;
  }

  // An added macro takes its arguments before they are expanded, so their parentheses must show.
  bool needsWritingOut(const Passage& passage) const {
    const bool hidesParentheses = balanceOf(passage) != 0 && !isPlainToken(passage);
    return hidesParentheses || isChangedInside(passage);
  }

  bool isPlainToken(const Passage& passage) const {
    const Span place = program_.written[passage.written.begin].text;
    return passage.tokens.size() == 1 &&
           source_.substr(place.begin, place.size()) == program_.tokens[passage.tokens.begin].text();
  }

  // The program's macros that would act on the added and the written-out tokens of a statement.
  List<const Symbol*> findClashes(Span statement, bool isAllWrittenOut) const {
    const std::size_t end = program_.passages[statement.end - 1].tokens.end;
    List<const Symbol*> clashes;
    const auto check = [&](const Symbol* name) {
      if (name->settledAt < end && std::count(clashes.begin(), clashes.end(), name) == 0) clashes.push(name);
    };
    for (std::size_t p = statement.begin; p < statement.end; ++p) {
      const Passage& passage = program_.passages[p];
      forEachEdit(passage, [&](const Edit& edit) {
        forEachToken(edit, [&](std::string_view token) { check(program_.vocabulary.symbol(token)); });
      });
      if (!isAllWrittenOut && !needsWritingOut(passage)) continue;
      for (std::size_t i = passage.tokens.begin; i < passage.tokens.end; ++i) {
        if (!edits_.tokens[i].changesItem()) check(program_.tokens[i].symbol);
      }
    }
    return clashes;
  }

  void writeStatement(Span statement) {
    const Passage* first = program_.passages.begin() + statement.begin;
    const Passage* end = program_.passages.begin() + statement.end;
    if (!anyOf(first, end, [&](const Passage& passage) { return isEdited(passage); })) return;
    if (!findClashes(statement, false).empty()) return writeWithoutMacros(statement);
    for (const Passage* passage = first; passage != end; ++passage) {
      needsWritingOut(*passage) ? writeOut(*passage) : keep(*passage);
    }
  }

  void writeWithoutMacros(Span statement) {
    const List<const Symbol*> macros = findClashes(statement, true);
    const Written& first = program_.written[program_.passages[statement.begin].written.begin];
    const Written& last = program_.written[program_.passages[statement.end - 1].written.end - 1];
    const std::string_view original = source_.substr(first.text.begin, last.text.end - first.text.begin);
    if (contains(original, "#") && (contains(original, "define") || contains(original, "undef")))
      throw NotUnderstood{"a macro is changed in the middle of a statement"};

    copyUpTo(first.text.begin);
    for (const Symbol* macro : macros)
      append(text_, {"\n#pragma push_macro(\"", macro->text, "\")\n#undef ", macro->text});
    resumeAt(first, 0);
    for (std::size_t p = statement.begin; p < statement.end; ++p) {
      const Passage& passage = program_.passages[p];
      passage.isDirective && !isChangedInside(passage) ? keep(passage) : writeOut(passage);
    }
    for (const Symbol* macro : macros) append(text_, {"\n#pragma pop_macro(\"", macro->text, "\")"});
    resumeAt(last, countLines(source_.substr(last.text.begin, last.text.size())));
  }

  void resumeAt(const Written& place, std::size_t laterLines) {
    const Token token{nullptr, place.line, place.file};
    append(text_,
           {"\n#line ", place.line + laterLines, " ", cString(program_.vocabulary.fileOf(token)), "\n"});
  }

  void copyUpTo(std::size_t end) {
    text_ += source_.substr(copied_, end - copied_);
    copied_ = end;
  }

  void addApart(std::string_view added) {
    if (!added.empty()) append(text_, {" ", added, " "});
  }

  void keep(const Passage& passage) {
    const Written& first = program_.written[passage.written.begin];
    copyUpTo(first.text.begin);
    if (passage.isDirective && isEdited(passage)) {
      addApart(edits_.pragmas[passage.pragmas.begin].before);
      resumeAt(first, 0);
    }
    if (!passage.tokens.empty()) addApart(edits_.tokens[passage.tokens.begin].before);
    copyUpTo(program_.written[passage.written.end - 1].text.end);
    if (!passage.tokens.empty()) addApart(edits_.tokens[passage.tokens.end - 1].after);
  }

  // Of what was written, only the ends of lines and what lies between the tokens stay.
  void writeOut(const Passage& passage) {
    copyUpTo(program_.written[passage.written.begin].text.begin);
    std::size_t pragma = passage.pragmas.begin;
    for (std::size_t token = passage.tokens.begin; token <= passage.tokens.end; ++token) {
      for (; pragma < passage.pragmas.end && program_.pragmas[pragma].before == token; ++pragma)
        spellPragma(pragma);
      if (token < passage.tokens.end) spellToken(token);
    }
    for (std::size_t i = 0; i < passage.counts; ++i) addApart("CLRUN_SKIP(__COUNTER__)");
    skipsCounts_ = skipsCounts_ || passage.counts != 0;

    for (std::size_t i = passage.written.begin; i < passage.written.end; ++i) {
      const Span place = program_.written[i].text;
      copyUpTo(place.begin);
      text_.append(" ").append(countLines(source_.substr(place.begin, place.size())), '\n');
      copied_ = place.end;
    }
  }

  void spellToken(std::size_t index) {
    const Token& token = program_.tokens[index];
    const Edit& edit = edits_.tokens[index];
    if (edit.isRemoved) return;
    if (token.symbol->mayDiffer && edit.replacement == nullptr)
      program_.vocabulary.giveUp(token, {"the driver may read ", token.text(), " otherwise"});
    addApart(edit.before);
    addApart(edit.replacement != nullptr ? edit.replacement : token.text());
    addApart(edit.after);
  }

  void spellPragma(std::size_t index) {
    const Edit& edit = edits_.pragmas[index];
    if (edit.isRemoved) return;
    addApart(edit.before);
    text_ += " _Pragma(\"";
    for (const char c : std::string_view(program_.pragmas[index].text)) {
      if (c == '"' || c == '\\') text_ += '\\';
      text_ += c;
    }
    text_ += "\") ";
  }

  Preprocessed& program_;
  const Edits& edits_;
  const std::string_view source_ = program_.source.text();
  std::string text_;
  std::size_t copied_ = 0;  // The source has been dealt with up to here.
  bool skipsCounts_ = false;
};

}  // namespace clrun::CLRUN_DETAIL
