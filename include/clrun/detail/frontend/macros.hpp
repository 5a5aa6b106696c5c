#pragma once

// Defines and expands macros, by C's rules.

#include <forward_list>

#include "../base/scoped_value.hpp"
#include "builtins.hpp"

namespace clrun::CLRUN_DETAIL {

struct Macro {
  const Token* tokens = nullptr;  // The parameters come first, and then the body.
  std::size_t parameters = 0, size = 0;
  bool takesArguments = false, isVariadic = false;
};

class MacroExpander {
 public:
  explicit MacroExpander(Vocabulary& vocabulary) : vocabulary_(vocabulary) {}

  // `tokens` are those after "#define". The driver will complain of a definition that is wrong.
  void define(const Tokens& tokens) {
    if (tokens.empty()) return;
    Macro& macro = *vocabulary_.arena.make(Macro{});
    Tokens kept;
    std::size_t at = 1;
    macro.takesArguments = tokens.size() > 1 && tokens[1].is("(") && !tokens[1].spaced;
    for (; macro.takesArguments && at < tokens.size() && !tokens[at - 1].is(")"); ++at) {
      if (tokens[at].symbol->isName) kept.push(tokens[at]);
      if (!tokens[at].is("...")) continue;
      macro.isVariadic = true;
      if (!tokens[at - 1].symbol->isName) kept.push({vocabulary_.symbol("__VA_ARGS__")});
    }
    macro.parameters = kept.size();
    for (macro.size = tokens.size() - at; at < tokens.size(); ++at) kept.push(tokens[at]);
    macro.tokens = reinterpret_cast<const Token*>(vocabulary_.arena.keep(kept.bytes()));
    tokens[0].symbol->macro = &macro;
    tokens[0].symbol->isSettled = true;
  }

  // In a Condition, the operands of `defined` and `__has_include` stay as they are.
  enum Purpose { Code, Condition, Directive };

  // How far an expansion has come, at a point where no macro's call is open.
  struct Progress {
    std::size_t read, given;
    std::size_t counts;  // It has used __COUNTER__ so many times since the last such point.
  };

  // Adds to `out`, and notes each such point in `progress`.
  void expand(const Tokens& input, Tokens& out, Purpose purpose, List<Progress>* progress = nullptr) {
    ++run_;
    open_ = 0;
    purpose_ = purpose;
    rescan(input, out, progress);
  }

  // Whether these tokens would use up a value of __COUNTER__, if they were expanded.
  bool mayCount(const Tokens& input) {
    const ScopedValue<std::size_t> counter(counter_, 0);
    try {
      Tokens ignored;
      expand(input, ignored, Directive);
    } catch (const NotUnderstood&) {
      return true;
    }
    return counter_ != 0;
  }

 private:
  static constexpr std::uint8_t kFinal = 1;    // met inside its own expansion, so never expanded
  static constexpr std::uint8_t kEnd = 2;      // no token: its macro's expansion ends here
  static constexpr std::uint8_t kScanned = 3;  // left as it was, where the driver's own macros get their turn

  // `pending` holds what is still to be read, last token first.
  void closeEndedCalls(Tokens& pending) {
    while (!pending.empty() && pending.back().state == kEnd) {
      pending.pop().symbol->expandingIn = 0;
      --open_;
    }
  }

  bool pop(Tokens& pending, Token& token) {
    closeEndedCalls(pending);
    if (pending.empty()) return false;
    token = pending.pop();
    if (token.symbol->expandingIn == run_) token.state = kFinal;
    return true;
  }

  static bool opensNext(const Tokens& pending) {
    std::size_t at = pending.size();
    while (at != 0 && pending[at - 1].state == kEnd) --at;
    return at != 0 && pending[at - 1].is("(");
  }

  static void pushReversed(const Tokens& tokens, Tokens& pending) {
    for (std::size_t at = tokens.size(); at-- != 0;) pending.push(tokens[at]);
  }

  void spend(std::size_t tokens, const Token& at) {
    if ((spent_[purpose_] += tokens) > kMaxExpansion)
      vocabulary_.giveUp(at, {"macros expand to more than the limit of ", kMaxExpansion, " tokens"});
  }

  void rescan(const Tokens& input, Tokens& out, List<Progress>* progress = nullptr) {
    Tokens pending;
    pushReversed(input, pending);
    std::size_t counted = counter_;
    for (Token token; pop(pending, token);) {
      const Macro* macro = token.symbol->macro;
      const bool isCall =
          macro != nullptr && token.state != kFinal && (!macro->takesArguments || opensNext(pending));
      if (isCall) {
        call(*macro, token, pending);
      } else {
        if (token.state != kFinal) token.state = kScanned;
        out.push(withBuiltinMacro(token));
        if (purpose_ == Condition) keepOperand(token, pending, out);
      }
      closeEndedCalls(pending);
      if (progress == nullptr || open_ != 0) continue;
      progress->push({input.size() - pending.size(), out.size(), counter_ - counted});
      counted = counter_;
    }
  }

  Token withBuiltinMacro(Token token) {
    if (token.is("__LINE__")) token.symbol = vocabulary_.symbol(cat({token.lineForMacros()}));
    if (token.is("__COUNTER__")) token.symbol = vocabulary_.symbol(cat({counter_++}));
    return token;
  }

  // Puts the macro's result in front of what is pending.
  void call(const Macro& macro, Token name, Tokens& pending) {
    Token last = name;
    const std::vector<Tokens> arguments =
        macro.takesArguments ? takeArguments(macro, name, pending, last) : std::vector<Tokens>();
    const Tokens result = substitute(macro, name, arguments);
    for (Token& token : result) token.lineOfCall = last.lineForMacros();
    name.symbol->expandingIn = run_;
    ++open_;
    name.state = kEnd;
    pending.push(name);
    pushReversed(result, pending);
  }

  void keepOperand(const Token& word, Tokens& pending, Tokens& out) {
    const bool isHeader =
        startsWith(word.text(), "__has_include") && pending.size() > 1 && pending[pending.size() - 2].is("<");
    if (!isHeader && !word.is("defined")) return;
    for (Token token; pop(pending, token);) {
      out.push(token);
      if (isHeader ? token.is(">") : !token.is("(")) return;
    }
  }

  // `token` ends up as the closing parenthesis.
  std::vector<Tokens> takeArguments(const Macro& macro, const Token& name, Tokens& pending, Token& token) {
    std::vector<Tokens> arguments(std::max<std::size_t>(macro.parameters, 1));
    pop(pending, token);
    for (std::size_t depth = 0, index = 0; pop(pending, token) && index < arguments.size();) {
      spend(1, name);
      if (token.is(")") && depth-- == 0) {
        // "f(a,)" has an empty last argument, and "f(a)" has none.
        if (macro.isVariadic && index + 1 < arguments.size()) arguments.emplace_back();
        return arguments;
      }
      if (token.is("(")) ++depth;
      if (token.is(",") && depth == 0 && !(macro.isVariadic && index + 1 == arguments.size())) {
        ++index;
      } else {
        arguments[index].push(token);
      }
    }
    vocabulary_.giveUp(name, {"the arguments of ", name.text(), " are too many, or hold a directive"});
  }

  static std::size_t parameterAt(const Macro& macro, std::size_t at) {
    std::size_t index = 0;
    while (index < macro.parameters &&
           (at >= macro.size || macro.tokens[index].symbol != macro.tokens[macro.parameters + at].symbol))
      ++index;
    return index < macro.parameters ? index : std::string::npos;
  }

  // `arguments` has one too many if the variable ones were left out.
  Tokens substitute(const Macro& macro, const Token& name, const std::vector<Tokens>& arguments) {
    const Nesting nesting(depth_, vocabulary_, name);
    const Token* body = macro.tokens + macro.parameters;
    Tokens out;
    // Each argument is expanded once, however often it is used.
    std::vector<Tokens> expanded(arguments.size());
    bool pasting = false, leftIsEmpty = false;
    for (std::size_t at = 0; at < macro.size; ++at) {
      if (body[at].is("__VA_OPT__")) vocabulary_.giveUp(name, {"__VA_OPT__ is not followed"});
      if (body[at].is("##")) {
        pasting = true;
        continue;
      }
      const std::size_t start = out.size(), parameter = parameterAt(macro, at);
      const bool spaced = at == 0 ? name.spaced : body[at].spaced;
      Token own = name;
      own.symbol = body[at].symbol;
      own.state = 0;
      if (body[at].is("#") && parameterAt(macro, at + 1) != std::string::npos) {
        own.symbol = stringOf(arguments[parameterAt(macro, ++at)], name);
        out.push(own);
      } else if (parameter == std::string::npos) {
        out.push(own);
      } else if (pasting || (at + 1 < macro.size && body[at + 1].is("##"))) {
        for (const Token& token : arguments[parameter]) out.push(token);
      } else {
        spend(arguments[parameter].size(), name);
        if (expanded[parameter].empty()) rescan(arguments[parameter], expanded[parameter]);
        for (const Token& token : expanded[parameter]) out.push(token);
      }
      spend(out.size() - start + 1, name);
      const bool isEmpty = out.size() == start;
      if (!isEmpty) out[start].spaced = spaced;
      if (pasting && !leftIsEmpty && start != 0) {
        // In ", ## __VA_ARGS__", nothing is pasted, and the comma goes if no argument follows.
        const bool optionalComma =
            macro.isVariadic && parameter + 1 == macro.parameters && out[start - 1].is(",");
        if (optionalComma && isEmpty && macro.parameters == 1)
          vocabulary_.giveUp(name,
                             {"compilers differ on the comma before the empty arguments of ", name.text()});
        if (optionalComma && arguments.size() > macro.parameters) out.pop();
        if (!optionalComma && !isEmpty) paste(out, start);
      }
      leftIsEmpty = isEmpty && (!pasting || leftIsEmpty);
      pasting = false;
    }
    return out;
  }

  // PoCL has a macro for each built-in function.
  static bool mayBeReplacedByDriver(const Token& token) {
    const Symbol& symbol = *token.symbol;
    if (symbol.mayDiffer) return true;
    if (token.state != kScanned || !symbol.isName || symbol.isSettled) return false;
    return mayBeDrivers(symbol.text) || !builtinNamed(symbol.text).is(Role::Unknown);
  }

  void paste(Tokens& tokens, std::size_t right) {
    Token& left = tokens[right - 1];
    spend(left.text().size() + tokens[right].text().size(), left);
    const bool mayDiffer = mayBeReplacedByDriver(left) || mayBeReplacedByDriver(tokens[right]);
    left.symbol = vocabulary_.symbol(cat({left.text(), tokens[right].text()}));
    // A program that makes a built-in function's name would not build if the driver made another.
    if (mayDiffer && builtinNamed(left.text()).is(Role::Unknown)) left.symbol->mayDiffer = true;
    left.state = 0;
    std::copy(&tokens[right] + 1, tokens.end(), &tokens[right]);
    tokens.pop();
  }

  Symbol* stringOf(const Tokens& tokens, const Token& at) {
    std::string text = "\"";
    for (const char c : spell(tokens.begin(), tokens.end()))
      text.append(c == '"' || c == '\\' ? 1 : 0, '\\') += c;
    spend(text.size(), at);
    Symbol* string = vocabulary_.symbol(text + '"');
    for (const Token& token : tokens) string->mayDiffer = string->mayDiffer || mayBeReplacedByDriver(token);
    return string;
  }

  Vocabulary& vocabulary_;

  std::size_t run_ = 0, depth_ = 0, counter_ = 0, open_ = 0, spent_[3] = {};
  Purpose purpose_ = Code;
};

}  // namespace clrun::CLRUN_DETAIL
