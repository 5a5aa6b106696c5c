#pragma once

// A recursive-descent parser for OpenCL C, with one function for each rule of the grammar. Whatever fails
// here is not an error, since the driver may well accept it. That one declaration is then not understood.

#include "calls.hpp"
#include "initializer.hpp"

namespace clrun::CLRUN_DETAIL {

class Parser {
 public:
  Parser(const Vocabulary& vocabulary, Dialect dialect, bool inCondition = false)
      : build(vocabulary, dialect, inCondition), vocabulary_(vocabulary) {}

  // One declaration of a function.
  struct Heading {
    const Entity* function;
    const Token* parameters;  // This is the "(" that opens them.
  };

  // A place where a variable is declared or named.
  struct Mention {
    const Token* token;
    const Entity* variable;
  };

  ExpressionBuilder build;
  bool hasState = false;          // Some variable outlives a launch, and may change.
  bool layoutsAreNatural = true;  // This is false after a "#pragma pack".
  Entity* declared = nullptr;     // This is the function that the last declaration was about, if any.
  List<Heading> headings;
  List<Mention> mentions;
  const CallSite* outerCalls = nullptr;  // These stand outside any body, as in an operand of sizeof.
  const Token* firstFailure = nullptr;

  // Reads one declaration at file scope. If only a function's body fails, the function gets a `problem`.
  // `end` is a token too.
  void topLevel(const Token* first, const Token* end) {
    at_ = first;
    end_ = end;
    declared = function_ = nullptr;
    switch_ = nullptr;
    hidden_.clear();
    try {
      declaration();
      if (at_ != end_) unexpected();
    } catch (const NotUnderstood& failure) {
      if (scope_ != 0) leaveScope({outer_, 0});
      if (firstFailure == nullptr) firstFailure = failure.at;
      if (function_ == nullptr) throw;
      function_->problem = build.arena.keep(failure.reason);
    }
  }

  // It is null unless the tokens are a constant expression.
  const Node* constant(const Token* first, const Token* end) {
    at_ = first;
    end_ = end;
    const Node* node = build.value(conditional());
    return at_ == end_ && node->isConstant() ? node : nullptr;
  }

 private:
  using Kind = Node::Kind;

  // Tokens

  bool peek(const char* spelling) const { return at_ != end_ && at_->is(spelling); }
  bool peekIn(const char* list) const { return at_ != end_ && at_->isIn(list); }
  bool accept(const char* spelling) { return peek(spelling) && ++at_ != nullptr; }
  [[noreturn]] void unexpected() const {
    vocabulary_.giveUp(*at_, {"'", at_->text(), "' is not understood here"});
  }

  const Token* next() {
    if (at_ == end_) unexpected();
    return at_++;
  }
  void expect(const char* spelling) {
    if (!accept(spelling)) unexpected();
  }
  const Token* identifier() {
    if (!at_->symbol->isName) unexpected();
    return next();
  }
  void skipBrackets() {
    int depth = 0;
    do {
      const Token* token = next();
      depth += token->is("(") || token->is("{") ? 1 : token->is(")") || token->is("}") ? -1 : 0;
    } while (depth > 0);
  }
  // The place of all that was read since `first`.
  Node since(const Token* first) const { return {Kind::Opaque, first, at_}; }

  // Scopes. A name points straight at its meaning, and leaving a scope puts back what that hid.

  struct Hidden {
    Entity** meaning;
    Entity* before;
  };
  struct Scope {
    std::size_t hidden, id;
  };

  Scope enterScope() {
    if (scope_ == 0) outer_ = hidden_.size();
    return {hidden_.size(), std::exchange(scope_, ++scopes_)};
  }
  void leaveScope(Scope outer) {
    for (scope_ = outer.id; hidden_.size() > outer.hidden; hidden_.pop())
      *hidden_.back().meaning = hidden_.back().before;
  }

  Entity* declare(Entity::Kind kind, const Token* name, const Type* type, bool isTag = false) {
    Entity* entity = build.arena.make(Entity{kind, name, type, nullptr, scope_});
    if (name == nullptr) return entity;
    if (kind == Entity::Kind::Variable) mentions.push({name, entity});
    Entity*& meaning = isTag ? name->symbol->tag : name->symbol->entity;
    hidden_.push({&meaning, std::exchange(meaning, entity)});
    return entity;
  }

  // Types

  struct Attributes {
    std::size_t alignment = 0;
    bool isPacked = false, isOdd = false;  // The second says that the layout cannot be worked out.
    const Token* unknown = nullptr;        // This one may be harmless only on a function.
    bool any() const { return alignment != 0 || isPacked || isOdd || unknown != nullptr; }
  };

  struct Specifiers {
    const Type* type = nullptr;
    Type qualifiers;
    Attributes attributes;
    bool isTypedef = false, isStatic = false, isKernel = false;
  };

  // attributes = ("__attribute__" "((" (name ("(" ... ")")? ","?)* "))")*
  void attributes(Attributes& found) {
    while (accept("__attribute__") || accept("__attribute")) {
      expect("(");
      for (expect("("); !accept(")");) {
        const Token* token = next();
        std::string_view name = token->text();
        if (take(name, "__") && name.size() > 2) name.remove_suffix(2);
        if (name == "aligned") {
          const std::size_t given = peek("(") && !startsType(1) ? sizeIn(primary()) : 0;
          found.alignment = std::max(found.alignment, given);
          found.isOdd = found.isOdd || given == 0;
        }
        found.isPacked = found.isPacked || name == "packed";
        if (isOneOf(name, " alias weakref enable_if vector_size ext_vector_type address_space mode "))
          vocabulary_.giveUp(*token, {"the attribute ", name, " is not known"});
        if (!isOneOf(name, " , aligned packed unused used maybe_unused may_alias nosvm endian deprecated "))
          found.unknown = token;
        if (peek("(")) skipBrackets();
      }
      expect(")");
    }
  }

  const Type* withAttributes(const Type* type, const Attributes& given, bool setsAlignment) {
    if (given.unknown != nullptr)
      vocabulary_.giveUp(*given.unknown, {"the attribute ", given.unknown->text(), " is not known"});
    if (!given.any()) return type;
    Type* copy = build.arena.make(*type);
    if (given.alignment != 0)
      copy->alignment = std::max(given.alignment, setsAlignment ? 1 : alignmentOf(*type));
    if (!given.isOdd) return copy;
    copy->size = copy->alignment = 0;
    if (type->record != nullptr)
      copy->record = build.arena.make(Record{type->record->members, 0, 0, type->record->isUnion, true});
    return copy;
  }

  // Returns false if the next token is not a qualifier.
  bool qualifier(Specifiers& found) {
    std::string_view word = at_->text();
    if (at_ == end_ || !at_->symbol->isName || at_->symbol->entity != nullptr) return false;
    const bool isPlain = isOneOf(word, " typedef static extern register auto _Noreturn __extension__ ");
    const bool isGnu = isOneOf(word, " __inline__ __const__ __volatile__ __restrict__ ");
    if (isGnu) word.remove_suffix(2);
    take(word, "__");
    const bool isKeyword = isOneOf(word,
                                   " inline const volatile restrict kernel global local constant private "
                                   "generic read_only write_only read_write ");
    if (!isPlain && !isKeyword && !(word == "kernel_exec" && at_[1].is("("))) return false;
    Type& type = found.qualifiers;
    found.isTypedef = found.isTypedef || word == "typedef";
    found.isStatic = found.isStatic || word == "static" || word == "extern";
    found.isKernel = found.isKernel || startsWith(word, "kernel");
    type.isConst = type.isConst || word == "const";
    type.isVolatile = type.isVolatile || word == "volatile";
    type.isRestrict = type.isRestrict || word == "restrict";
    type.space = word == "global"     ? Space::Global
                 : word == "local"    ? Space::Local
                 : word == "constant" ? Space::Constant
                 : word == "private"  ? Space::Private
                                      : type.space;
    ++at_;
    if (word == "kernel_exec") skipBrackets();
    return true;
  }

  const Type* namedType() {
    if (at_ == end_ || !at_->symbol->isName) return nullptr;
    const Entity* entity = at_->symbol->entity;
    if (entity != nullptr) return entity->kind == Entity::Kind::Typedef ? entity->type : nullptr;
    return build.builtinTypeNamed(at_->text());
  }

  bool peekTypeof() const { return peekIn(" typeof __typeof __typeof__ ") && at_->symbol->entity == nullptr; }

  bool startsType(std::size_t ahead = 0) {
    if (end_ - at_ <= static_cast<std::ptrdiff_t>(ahead)) return false;
    const Token* start = std::exchange(at_, at_ + ahead);
    Specifiers ignored;
    const bool starts = at_->symbol->isName && !peek("__extension__") &&
                        (qualifier(ignored) || peekIn(" struct union enum signed unsigned __attribute__ ") ||
                         peekTypeof() || namedType() != nullptr);
    at_ = start;
    return starts;
  }

  // specifiers = (attributes | qualifier | sign | record | enumeration | "typeof" "(" ... ")" | type name)+
  Specifiers specifiers() {
    Specifiers found;
    const Token* sign = nullptr;
    for (;;) {
      attributes(found.attributes);
      if (qualifier(found)) continue;
      if (peekIn(" signed unsigned ")) {
        sign = next();
      } else if (peekIn(" struct union enum ")) {
        found.type = peek("enum") ? enumeration() : record();
      } else if (peekTypeof()) {
        ++at_;
        found.type = typeOrOperand();
        if (found.type->isOpaque() && found.type->size == 0) unexpected();
      } else if (found.type == nullptr &&
                 (sign != nullptr ? peekIn(" char short int long ") : namedType() != nullptr)) {
        found.type = namedType();
        ++at_;
      } else if (peekIn(" int short long ")) {
        if (!peek("int"))
          found.type = build.builtinTypeNamed(found.type->base == Scalar::Long ? "long long" : at_->text());
        ++at_;
      } else {
        break;
      }
    }
    if (found.type == nullptr && sign == nullptr) unexpected();
    if (found.type == nullptr) found.type = build.number(Scalar::Int);
    if (sign != nullptr && found.type->isInteger())
      found.type = build.number(ExpressionBuilder::withSignOf(found.type->base, sign->is("signed")));
    if (sign != nullptr && found.type->base == Scalar::Char) found.type = build.signedChar();
    found.type = build.qualified(found.type, found.qualifiers);
    return found;
  }

  // Finds or declares the type that follows "struct", "union" or "enum". A definition, or the name alone
  // before a ";", makes a new type unless this very scope has one.
  Entity* tagged(bool isRecord, Attributes& given) {
    attributes(given);
    const Token* tag = peek("{") ? nullptr : identifier();
    Entity* known = tag != nullptr ? tag->symbol->tag : nullptr;
    if (known == nullptr || (peekIn(" { ; ") && known->scope != scope_)) {
      const Type record{Type::Kind::Record, Scalar::Struct, 1, 0, 0, nullptr, build.arena.make(Record{})};
      known = declare(Entity::Kind::Typedef, tag, isRecord ? build.arena.make(record) : build.opaque, true);
    }
    if (isRecord != (known->type->record != nullptr)) unexpected();
    // What an attribute means on a mere mention of the type differs between compilers.
    known->hasAttributes = known->hasAttributes || (given.any() && !peek("{"));
    given.isOdd = given.isOdd || known->hasAttributes;
    return known;
  }

  // enumeration = "enum" name? ("{" (name ("=" conditional)? ","?)* "}")?
  const Type* enumeration() {
    ++at_;
    Attributes given;
    Entity* tag = tagged(false, given);
    if (!accept("{")) return tag->type;
    bool isKnown = true, hasSign = false;
    for (std::int64_t value = 0; !accept("}"); ++value) {
      const Token* name = identifier();
      if (accept("=")) {
        const Node* node = build.value(conditional());
        isKnown = node->isConstant() && (node->type->base != Scalar::ULong || node->value >= 0);
        value = node->value;
      }
      isKnown = isKnown && value == wrapped(bitsOf(value), Scalar::Int);
      if (!isKnown) value = 0;
      const Type* type = build.dialect.isCpp ? enumType(true) : build.number(Scalar::Int);
      Entity* constant = declare(Entity::Kind::Constant, name, isKnown ? type : build.opaque);
      constant->value = value;
      given.isOdd = given.isOdd || !isKnown;
      hasSign = hasSign || value < 0;
      accept(",");
    }
    attributes(given);
    // Clang makes it unsigned unless a value is negative, and C++ promotes it differently.
    if (given.any()) return tag->type;
    return tag->type = build.dialect.isCpp ? build.arena.make(Type{Type::Kind::Opaque, Scalar::Int, 1, 4, 4})
                                           : enumType(hasSign);
  }

  const Type* enumType(bool hasSign) {
    Type* type = build.arena.make(*build.number(hasSign ? Scalar::Int : Scalar::UInt));
    type->isEnum = true;
    return type;
  }

  // record = ("struct" | "union") name? ("{" (specifiers (declarator ","?)* ";")* "}")?
  const Type* record() {
    const Nesting nesting(depth_, vocabulary_, *at_);
    const bool isUnion = next()->is("union");
    Attributes given;
    const Type* type = tagged(true, given)->type;
    if (!accept("{")) return type;
    if (type->record->isComplete) unexpected();
    // Until it is read to its end, it is complete but has no known members.
    *type->record = {nullptr, 0, 0, isUnion, true};
    Entity* members = nullptr;
    for (Entity** link = &members; !accept("}");) {
      if (accept(";")) continue;
      const bool mayBeAnonymous = peekIn(" struct union ") && at_[1].is("{");
      const Specifiers specified = specifiers();
      do {
        Attributes own = specified.attributes;
        Entity* member = *link = build.arena.make(Entity{});
        member->type = declarator(specified.type, member->name, own);
        member->type = withAttributes(member->type, own, false);

        given.isOdd = given.isOdd || own.isPacked;
        member->hasAttributes = own.any();
        if (member->name == nullptr && !mayBeAnonymous) unexpected();
        link = &member->next;
      } while (accept(","));
      if (!peek("}")) expect(";");
    }
    type->record->members = members;
    attributes(given);
    if (layoutsAreNatural && !given.isOdd && given.unknown == nullptr) layOut(*type->record, given);
    return type;
  }

  static void layOut(Record& record, const Attributes& given) {
    std::size_t size = 0, alignment = std::max<std::size_t>(given.alignment, 1);
    for (Entity* member = record.members; member != nullptr; member = member->next) {
      const std::size_t own = sizeOf(*member->type), step = given.isPacked ? 1 : alignmentOf(*member->type);
      if (own == 0 || step == 0 || size > ExpressionBuilder::kMaxObjectBytes ||
          (given.isPacked && member->hasAttributes))
        return;
      const std::size_t offset = record.isUnion ? 0 : roundUp(size, step);
      member->value = static_cast<std::int64_t>(offset);
      alignment = std::max(alignment, step);
      size = std::max(size, offset + own);
    }
    record.size = roundUp(size, record.alignment = alignment);
  }

  // declarator = ("*" qualifier*)* ("(" declarator ")" | name?) extents
  // It leaves a function's parameters unread. `name` stays null if there is none.
  const Type* declarator(const Type* type, const Token*& name, Attributes& given) {
    const Nesting nesting(depth_, vocabulary_, *at_);
    while (accept("*")) {
      Specifiers own;
      do attributes(given);
      while (qualifier(own));
      type = build.qualified(build.pointerTo(type), own.qualifiers);
    }
    if (peek("(")) {
      // What follows the parentheses binds first.
      const Token* inner = at_ + 1;
      skipBrackets();
      if (peek("(") &&
          std::find_if(inner, at_, [](const Token& token) { return token.isIn(" * ^ & "); }) != at_)
        unexpected();
      type = extents(type);
      const Token* after = std::exchange(at_, inner);
      type = declarator(type, name, given);
      expect(")");
      at_ = after;
    } else {
      if (at_ != end_ && at_->symbol->isName && !startsWith(at_->text(), "__attribute")) name = next();
      type = extents(type);
    }
    attributes(given);
    return type;
  }

  // It is 0 unless the node is a constant that could be a size.
  std::size_t sizeIn(Node* node) {
    node = build.value(node);
    return node->isConstant() && bitsOf(node->value) <= ExpressionBuilder::kMaxObjectBytes
               ? static_cast<std::size_t>(node->value)
               : 0;
  }

  // extents = ("[" qualifier* conditional? "]")*
  const Type* extents(const Type* type) {
    const Nesting nesting(depth_, vocabulary_, *at_);
    if (!accept("[")) return type;
    for (Specifiers ignored; qualifier(ignored);) {
    }
    const bool isGiven = !peek("]");
    const std::size_t count = isGiven ? sizeIn(conditional()) : 0;
    expect("]");
    return build.arrayOf(extents(type),
                         isGiven && count == 0 ? ExpressionBuilder::kMaxObjectBytes + 1 : count);
  }

  // typeName = "(" specifiers declarator ")"
  const Type* typeName() {
    const Token* name = nullptr;
    expect("(");
    Specifiers specified = specifiers();
    const Type* type = declarator(specified.type, name, specified.attributes);
    if (name != nullptr) unexpected();
    expect(")");
    return withAttributes(type, specified.attributes, false);
  }

  // The operand of sizeof and its kin, which is not evaluated.
  const Type* typeOrOperand() {
    if (peek("(") && startsType(1)) {
      const Token* first = at_;
      const CallSite* earlier = calls();
      const Type* type = typeName();
      if (type->isVector() && peek("(")) unexpected();
      if (!peek("{")) return type;
      at_ = first;
      calls() = earlier;
    }
    Node* operand = at_[-1].isIn(" typeof __typeof __typeof__ ") ? primary() : unary();
    forEachNode(operand, [&](const Node& node) {
      if (node.kind == Kind::Call && node.isUnclear) unexpected();
    });
    // C++ types some expressions otherwise, and the width of a floating literal depends on the flags.
    const bool isLvalue = operand->kind == Kind::Variable ||
                          (operand->kind >= Kind::Dereference && operand->kind <= Kind::Lanes);
    return isLvalue || (!build.dialect.isCpp && operand->type->base != Scalar::Double) ? operand->type
                                                                                       : build.opaque;
  }

  // Declarations

  bool peekStaticAssertion() const {
    return peekIn(" _Static_assert static_assert ") && at_->symbol->entity == nullptr;
  }

  // declaration = specifiers (declarator (function | ("=" initializer)?) ","?)* ";"
  Node* declaration() {
    const Token* first = at_;
    Node *list = nullptr, **link = &list;
    if (peekStaticAssertion()) {
      ++at_;
      skipBrackets();
    }
    const Specifiers specified = peek(";") ? Specifiers{} : specifiers();
    const Token* firstDeclarator = at_;
    while (!accept(";")) {
      const Token *start = at_, *name = nullptr;
      Attributes given = specified.attributes;
      const Type* type = declarator(specified.type, name, given);
      if (name == nullptr || (specified.isTypedef && peek("("))) unexpected();
      if (specified.isTypedef) {
        declare(Entity::Kind::Typedef, name, withAttributes(type, given, true));
      } else if (!peek("(")) {
        *link = variable(name, withAttributes(type, given, false), specified.isStatic);
        (*link)->name = start;
        link = &(*link)->next;
      } else if (function(name, type, specified.isKernel)) {
        break;
      }
      if (!peek(";")) expect(",");
    }
    Node* node = build.make(Kind::Block, since(first), nullptr, list);
    node->name = firstDeclarator;
    return node;
  }

  Node* variable(const Token* name, const Type* type, bool isStatic) {
    constexpr std::ptrdiff_t kLongestTable = 20'000;
    Entity* entity = declare(Entity::Kind::Variable, name, type);
    entity->isStatic =
        function_ == nullptr || isStatic || type->space == Space::Global || type->space == Space::Constant;
    const bool isFixed = type->isConst || type->space == Space::Constant;
    hasState = hasState || (entity->isStatic && !isFixed);
    Node* value = nullptr;
    if (accept("=")) {
      const Token* start = at_;
      if (entity->isStatic && peek("{")) skipBrackets();
      if (at_ - start < kLongestTable) {
        at_ = start;
        value = initializer();
        // A string may fill an array with or without braces.
        if (type->kind == Type::Kind::Array && value->kind != Kind::Braces)
          value = build.make(Kind::Braces, *value, nullptr, value);
        value = value->kind == Kind::Braces ? Initializer::of(build, type, value) : build.cast(value, type);
        entity->type = value->type->kind == Type::Kind::Array ? value->type : type;
      }
    }
    entity->hasValue = value != nullptr && value->isConstant() && isFixed && !type->isVolatile;
    if (entity->hasValue) entity->value = value->value;
    if (entity->isStatic) entity->body = std::exchange(value, nullptr);
    Node* node = build.make(Kind::Declare, since(name), nullptr, value);
    node->entity = entity;
    return node;
  }

  // initializer = assignment | "{" (designator? initializer ","?)* "}"
  Node* initializer() {
    const Nesting nesting(depth_, vocabulary_, *at_);
    const Token* first = at_;
    if (!accept("{")) return build.value(assignment());
    Node* list = nullptr;
    bool hasDesignators = false;
    for (Node** link = &list; !accept("}"); link = &(*link)->next) {
      const bool isDesignated = peekIn(" . [ ");
      while (isDesignated && !next()->is("=")) {
      }
      hasDesignators = hasDesignators || isDesignated;
      *link = initializer();
      accept(",");
    }
    Node* node = build.make(Kind::Braces, since(first), nullptr, list);
    node->isUnclear = hasDesignators;
    return node;
  }

  // function = "(" (specifiers declarator ","?)* ")" attributes block?
  // Returns whether it has a body.
  bool function(const Token* name, const Type* result, bool isKernel) {
    if (function_ != nullptr) unexpected();
    Entity* overloads =
        name->symbol->entity != nullptr && name->symbol->entity->kind == Entity::Kind::Function
            ? name->symbol->entity
            : nullptr;
    const Scope outer = enterScope();
    const Token* parenthesis = next();
    if (peek("void") && at_[1].is(")")) ++at_;
    Entity* parameters = nullptr;
    for (Entity** link = &parameters; !accept(")"); link = &(*link)->next) {
      const Token* parameter = nullptr;
      Specifiers specified = specifiers();
      const Type* type = declarator(specified.type, parameter, specified.attributes);
      type = type->kind == Type::Kind::Array ? build.pointerTo(type->target) : type;
      *link = declare(Entity::Kind::Variable, parameter, withAttributes(type, specified.attributes, false));
      if (!peek(")")) expect(",");
    }
    Attributes ignored;
    attributes(ignored);
    Entity* entity = overloads;
    while (entity != nullptr && !haveSameTypes(entity->parameters, parameters)) entity = entity->next;
    if (entity == nullptr) {
      entity = build.arena.make(Entity{Entity::Kind::Function, name, result, overloads});
      entity->parameters = parameters;
      // A parameter may be hiding the name for now.
      Entity** meaning = &name->symbol->entity;
      for (std::size_t i = hidden_.size(); i-- > outer.hidden;)
        meaning = hidden_[i].meaning == &name->symbol->entity ? &hidden_[i].before : meaning;
      *meaning = entity;
    }
    entity->isKernel = entity->isKernel || isKernel;
    declared = entity;
    headings.push({entity, parenthesis});
    const bool hasBody = peek("{");
    if (hasBody) {
      function_ = entity;
      if (entity->body != nullptr)
        vocabulary_.giveUp(*name, {"the overloads of ", name->text(), " cannot be told apart"});
      entity->name = name;
      entity->parameters = parameters;
      entity->body = block();
    }
    leaveScope(outer);
    return hasBody;
  }

  static bool haveSameTypes(const Entity* a, const Entity* b) {
    for (; a != nullptr && b != nullptr && areSame(*a->type, *b->type); a = a->next, b = b->next) {
      if (a->type->isAddress() && std::max(a->type->target->space, Space::Private) !=
                                      std::max(b->type->target->space, Space::Private))
        return false;
    }
    return a == nullptr && b == nullptr;
  }

  // Statements

  Node* parenthesised() {
    expect("(");
    Node* inner = expression();
    expect(")");
    return inner;
  }

  Node* expressionBefore(const char* closer) {
    Node* inner = peek(closer) ? nullptr : expression();
    expect(closer);
    return inner;
  }

  // block = "{" statement* "}"
  Node* block() {
    const Token* first = at_;
    const Scope outer = enterScope();
    expect("{");
    Node* list = nullptr;
    for (Node** link = &list; !accept("}"); link = &(*link)->next)
      *link = peekLabel() ? label() : statement();
    leaveScope(outer);
    return build.make(Kind::Block, since(first), nullptr, list);
  }

  bool peekLabel() const {
    return peekIn(" case default ") || (at_ != end_ && at_->symbol->isName && at_[1].is(":"));
  }

  Entity* labelNamed(const Token* name) {
    if (function_ == nullptr) unexpected();
    Entity** link = &function_->labels;
    while (*link != nullptr && (*link)->name->symbol != name->symbol) link = &(*link)->next;
    return *link != nullptr ? *link : *link = build.arena.make(Entity{Entity::Kind::Label, name});
  }

  // label = ("case" conditional | "default" | name) ":"
  Node* label() {
    const Token* first = next();
    Node* node = build.make(Kind::Label, since(first), nullptr);
    if (first->isIn(" case default ")) {
      if (switch_ == nullptr) unexpected();
      node->entity = switch_->entity =
          build.arena.make(Entity{Entity::Kind::Label, first, nullptr, switch_->entity});
      if (first->is("case")) node->entity->body = build.cast(conditional(), switch_->cond->type);
    } else {
      node->entity = labelNamed(first);
    }
    expect(":");
    return node;
  }

  // statement = label statement | block | declaration | "if" ... | "for" ... | "while" ... | "do" ...
  //           | "switch" ... | ("goto" name | "break" | "continue" | "return" expression? | expression) ";"
  Node* statement() {
    const Nesting nesting(depth_, vocabulary_, *at_);
    const Token* first = at_;
    Attributes ignored;
    attributes(ignored);
    if (peek("{")) return block();
    if (!peekLabel() && (peek(";") || peekStaticAssertion() || startsType())) {
      if (!peek(";")) at_ = first;
      return declaration();
    }
    Node node{Kind::Block, first};
    if (peekLabel()) {
      node.lhs = label();
      node.lhs->next = statement();
    } else if (peekIn(" if for while do switch ")) {
      const Scope outer = enterScope();
      controlStatement(node);
      leaveScope(outer);
    } else if (peekIn(" asm __asm __asm__ ") && at_->symbol->entity == nullptr) {
      node.kind = Kind::Assembly;
      while (!peek("(")) next();
      skipBrackets();
    } else {
      node.kind = accept("break")      ? Kind::Break
                  : accept("return")   ? Kind::Return
                  : accept("goto")     ? Kind::Goto
                  : accept("continue") ? Kind::Continue
                                       : Kind::Block;
      if (node.kind == Kind::Goto) node.entity = labelNamed(identifier());
      node.lhs = expressionBefore(";");
      if (node.kind == Kind::Block) return node.lhs;
      if (node.lhs != nullptr && function_ != nullptr) node.lhs = build.cast(node.lhs, function_->type);
    }
    node.end = at_;
    return build.make(node);
  }

  // A type that such a statement defines, even in an expression, ends with it.
  Node* innerStatement() {
    const Scope outer = enterScope();
    Node* inner = statement();
    leaveScope(outer);
    return inner;
  }

  void controlStatement(Node& node) {
    if (accept("if")) {
      node.kind = Kind::If;
      node.cond = build.condition(parenthesised());
      node.then = innerStatement();
      if (accept("else")) node.otherwise = innerStatement();
    } else if (accept("for")) {
      expect("(");
      Node loop{Kind::Loop, node.first};
      node.lhs = statement();
      loop.cond = build.condition(expressionBefore(";"));
      loop.lhs = expressionBefore(")");
      loop.then = innerStatement();
      loop.end = at_;
      node.lhs->next = build.make(loop);
    } else if (accept("while")) {
      node.kind = Kind::Loop;
      node.cond = build.condition(parenthesised());
      node.then = innerStatement();
    } else if (accept("do")) {
      node.kind = Kind::DoLoop;
      node.then = innerStatement();
      expect("while");
      node.cond = build.condition(parenthesised());
      expect(";");
    } else if (accept("switch")) {
      node.kind = Kind::Switch;
      node.cond = parenthesised();
      node.cond = build.cast(node.cond, build.common(*node.cond->type, *node.cond->type));
      Node* outer = std::exchange(switch_, &node);
      node.then = innerStatement();
      switch_ = outer;
    }
  }

  // Expressions

  // expression = assignment ("," assignment)*
  Node* expression() {
    Node* lhs = assignment();
    while (accept(",")) {
      Node* rhs = build.value(assignment());
      lhs = build.make(Kind::Comma, since(lhs->first), rhs->type, lhs, rhs);
    }
    return lhs;
  }

  // assignment = conditional (("=" | "+=" | ...) assignment)?
  Node* assignment() {
    Node* lhs = conditional();
    if (!peekIn(" = += -= *= /= %= <<= >>= &= |= ^= ")) return lhs;
    const Nesting nesting(depth_, vocabulary_, *at_);
    const std::string_view spelling = next()->text();
    return build.assignment(spelling.substr(0, spelling.size() - 1), lhs, assignment());
  }

  // conditional = binary ("?" expression? ":" conditional)?
  Node* conditional() {
    Node* cond = binary(1);
    if (!accept("?")) return cond;
    const Nesting nesting(depth_, vocabulary_, *at_);
    Node* then = expressionBefore(":");
    return build.choice(cond, then, conditional());
  }

  // It is 0 if the next token is not a binary operator.
  int precedence() const {
    constexpr const char* kLevels[] = {" || ",    " && ",        " | ",     " ^ ",   " & ",
                                       " == != ", " < > <= >= ", " << >> ", " + - ", " * / % "};
    if (peekIn(" ; ) , ] = ")) return 0;
    int level = 10;
    while (level != 0 && !peekIn(kLevels[level - 1])) --level;
    return level;
  }

  // binary = unary (operator unary)*, of which this call takes the operators from the level `lowest` up
  Node* binary(int lowest) {
    Node* lhs = unary();
    for (int level = precedence(); level >= lowest; level = precedence()) {
      const std::string_view spelling = next()->text();
      lhs = build.binary(spelling, lhs, binary(level + 1));
    }
    return lhs;
  }

  Node* increment(const Token* token, Node* target) {
    Node* node = build.assignment(token->text().substr(1), target, build.integer(*target, 1));
    node->first = std::min(token, target->first);
    node->end = at_;
    node->isPostfix = token > target->first;
    return node;
  }

  // unary = cast | ("sizeof" | "_Alignof" | "vec_step") (typeName | unary) | ("+" | "-" | ...) unary |
  // postfix
  Node* unary() {
    const Nesting nesting(depth_, vocabulary_, *at_);
    const Token* first = at_;
    accept("__extension__");
    if (peek("(") && startsType(1)) return cast();
    if (peekIn(" sizeof _Alignof __alignof __alignof__ vec_step ")) {
      const Token* word = next();
      const bool isOfType = peek("(") && startsType(1);
      const Type& type = *typeOrOperand();
      // A variable or a member may have an alignment of its own.
      const std::size_t size = word->is("sizeof")      ? sizeOf(type)
                               : !word->is("vec_step") ? (isOfType ? alignmentOf(type) : 0)
                               : type.isNumber()       ? sizeOf(type) / sizeOf(type.base)
                                                       : 0;
      if (size == 0) return build.make(Kind::Opaque, since(first), build.sizeType());
      return build.constant(since(first), build.sizeType(), static_cast<std::int64_t>(size));
    }
    if (!peekIn(" + - ~ ! * & ++ -- ")) return postfix(primary());
    first = next();
    Node* operand = unary();
    if (first->is("*")) return build.dereference(since(first), operand);
    if (first->is("&")) return build.address(first, operand);
    return first->text().size() == 2 ? increment(first, operand) : build.unary(first, operand);
  }

  // cast = typeName (unary | "(" arguments | initializer)
  Node* cast() {
    const Token* first = at_;
    const Type* type = typeName();
    if (!peek("{") && !(type->isVector() && peek("(") && !startsType(1))) {
      Node* converted = build.cast(unary(), type);
      return converted->isConstant() ? build.constant(since(first), type, converted->value)
                                     : build.make(Kind::Cast, since(first), type, converted);
    }
    Node* braces = peek("{") ? initializer() : build.make(Kind::Braces, since(first), nullptr, arguments());
    Node* only =
        at_[-1].is(")") && braces->lhs != nullptr && braces->lhs->next == nullptr ? braces->lhs : nullptr;
    Node* node =
        only != nullptr ? build.make(Kind::Cast, *only, type, only) : Initializer::of(build, type, braces);
    node->first = first;
    node->end = at_;
    return postfix(node);
  }

  // arguments = "(" (assignment ","?)* ")"
  Node* arguments() {
    Node* list = nullptr;
    expect("(");
    for (Node** link = &list; !accept(")"); link = &(*link)->next) {
      *link = build.value(assignment());
      if (!peek(")")) expect(",");
    }
    return list;
  }

  // postfix = primary ("[" expression "]" | ("." | "->") name | "++" | "--")*
  Node* postfix(Node* node) {
    for (;;) {
      if (accept("[")) {
        Node* index = expression();
        expect("]");
        node = build.subscript(at_, node, index);
      } else if (peekIn(" . -> ")) {
        if (next()->is("->")) node = build.dereference(since(node->first), node);
        node = build.member(node, identifier());
      } else if (peekIn(" ++ -- ")) {
        node = increment(next(), node);
      } else {
        return node;
      }
    }
  }

  const CallSite*& calls() { return function_ != nullptr ? function_->calls : outerCalls; }

  // Code that must not meet Windows' macros calls a function as (min)(a, b).
  bool peekNameInParentheses() const {
    if (end_ - at_ < 4 || !peek("(") || !at_[2].is(")") || !at_[3].is("(")) return false;
    const Symbol& name = *at_[1].symbol;
    return name.entity == nullptr && !name.isSuspect && builtinNamed(name.text).is(Role::Lanewise);
  }

  // `overloads` is null for a built-in function.
  Node* call(const Token* first, const Token* name, Entity* overloads) {
    Node* list = arguments();
    Node* node = build.make(Kind::Call, since(first), nullptr, list);
    node->name = name;
    node = overloads != nullptr ? helperCall(build, node, overloads) : builtinCall(build, node);
    if (node->kind == Kind::Call) calls() = build.arena.make(CallSite{node, calls()});
    return node;
  }

  // primary = "(" (expression | block) ")" | literal | name arguments?
  Node* primary() {
    const Token* token = at_;
    if (peekNameInParentheses()) {
      at_ += 3;
      return call(token, token + 1, nullptr);
    }
    if (accept("(")) {
      const bool isBlock = peek("{");
      Node* inner = isBlock ? block() : expression();
      expect(")");
      for (const Node* last = inner->lhs; isBlock && last != nullptr; last = last->next)
        inner->type =
            last->type->kind == Type::Kind::Array ? build.pointerTo(last->type->target) : last->type;
      inner->first = token;
      inner->end = at_;
      return inner;
    }
    const char start = next()->text()[0];
    if (start == '"') {
      while (at_ != end_ && at_->text()[0] == '"') ++at_;
      return build.make(Kind::Parts, since(token), build.arrayOf(build.number(Scalar::Char), 0));
    }
    if (isDigit(start) || start == '\'' || (start == '.' && token->text().size() > 1))
      return build.literal(token);
    Entity* entity = token->symbol->entity;
    if (entity == nullptr ? token->symbol->isSuspect || token->symbol->mayDiffer
                          : token->symbol->isSuspect && peek("("))
      vocabulary_.giveUp(*token, {"the declaration of ", token->text(), " was not understood"});
    const bool isFunction = entity != nullptr && entity->kind == Entity::Kind::Function;
    if (!token->symbol->isName ||
        (entity != nullptr && (entity->kind == Entity::Kind::Typedef || isFunction != peek("(")))) {
      at_ = token;
      unexpected();
    }
    if (peek("(")) return call(token, token, entity);
    if (entity == nullptr) return build.driversName(token);
    if (entity->kind == Entity::Kind::Constant)
      return entity->type->isOpaque() ? build.make(Kind::Opaque, since(token), nullptr)
                                      : build.constant(since(token), entity->type, entity->value);
    mentions.push({token, entity});
    Node* node = build.make(Kind::Variable, since(token), entity->type);
    node->entity = entity;
    return node;
  }

  const Vocabulary& vocabulary_;
  const Token *at_ = nullptr, *end_ = nullptr;
  List<Hidden> hidden_;
  Entity* function_ = nullptr;  // This is the one whose body is being read.
  Node* switch_ = nullptr;
  std::size_t scope_ = 0, scopes_ = 0, outer_ = 0, depth_ = 0;
};

}  // namespace clrun::CLRUN_DETAIL
