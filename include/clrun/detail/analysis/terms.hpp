#pragma once

// Formulas over a kernel's ids, arguments and loop turns, while they are being built. Equal formulas have
// one number. A condition is a formula too, and the condition of a path is a chain of Ands that grows on the
// right, so two paths that parted at a branch share the start of their chains.

#include "facts.hpp"

namespace clrun::CLRUN_DETAIL {

using TermId = std::uint32_t;

struct Term : Step {
  Sources sources = 0;
  std::uint32_t depth = 0;
  TermId newestUnknown = 0;
  std::uint32_t variables = 0;  // It has a bit for each variable.
  bool isAffine = true;         // It is a sum of multiples of the variables.
  // It lies between perId * get_global_id(0) + low and the same + high, and no part of it is negative.
  bool isLinear = false;
  bool scalesX = false;
  std::int64_t perId = 0, low = 0, high = 0;
  std::uint32_t rewrittenIn = 0;  // These two remember what rewrite() made of it.
  TermId rewritten = 0;
};

class Terms {
 public:
  using Kind = Step::Kind;
  static constexpr TermId kFalse = 0, kTrue = 1;

  Terms() {
    constant(0);
    constant(1);
  }

  Term& operator[](TermId id) const { return terms_[id]; }
  TermId size() const { return static_cast<TermId>(terms_.size()); }
  bool isConstant(TermId id) const { return terms_[id].kind == Kind::Constant; }
  bool isKnown(TermId id) const { return (terms_[id].sources & kUnknowable) == 0; }
  bool isUniform(TermId id) const { return (terms_[id].sources & (kUnknowable | kVarying)) == 0; }

  // It is equal to no other.
  CLRUN_NOINLINE TermId unknown(Scalar type, Sources sources = kFromUnclear) {
    return leaf(Kind::Unknown, size(), sources | ((sources & kUnknowable) == 0 ? kFromFloats : 0), type);
  }
  // This stands for any value that is not an integer or a pointer, and tells only where that came from.
  TermId real(Sources sources) {
    return leaf(Kind::Unknown, static_cast<std::int64_t>(~sources), sources | kFromFloats, Scalar::Float);
  }

  TermId constant(std::int64_t value) { return leaf(Kind::Constant, value, 0); }

  CLRUN_NOINLINE TermId leaf(Kind kind, std::int64_t value, Sources sources, Scalar type = Scalar::Long,
                             TermId last = 0, TermId loop = 0) {
    Term term{{kind, Op::Add, type, last, loop, 0, value}, sources, terms_.empty() ? 0 : terms_[last].depth};
    const bool isX = kind == Kind::Variable && value == 0,
               isTurn = kind == Kind::Variable && bitsOf(value) >= kFirstCounter;
    term.isAffine = kind != Kind::Unknown;
    term.variables = kind == Kind::Variable ? 1U << value : 0;
    term.newestUnknown = kind == Kind::Unknown || isTurn ? size() : 0;
    term.perId = isX ? 1 : 0;
    term.low = term.high = kind == Kind::Constant ? value : 0;
    term.isLinear = (isX || kind == Kind::Constant) && term.low >= 0 && term.high <= kMaxLinear;
    return intern(term);
  }

  TermId sum(TermId a, TermId b) { return compute(Op::Add, Scalar::Long, a, b); }
  TermId difference(TermId a, TermId b) { return compute(Op::Subtract, Scalar::Long, a, b); }
  TermId product(TermId a, TermId b) { return compute(Op::Multiply, Scalar::Long, a, b); }

  CLRUN_NOINLINE TermId compute(Op op, Scalar type, TermId a, TermId b) {
    if (isConstant(a) && isConstant(b)) {
      std::int64_t folded = 0;
      const bool isDefined = detail::compute(op, type, terms_[a].value, terms_[b].value, folded);
      return isDefined ? constant(folded) : unknown(type);
    }
    const bool scales = op == Op::Multiply || op == Op::Divide;
    const bool passesOverZero = op <= Op::ShiftRight && op != Op::Remainder;
    if (scales ? b == kTrue : passesOverZero && b == kFalse) return a;
    if (op == Op::Cast && (sizeOf(type) == 8 || isCondition(a) || fitsIn(terms_[a].type, type))) return a;
    if ((op == Op::Add && a == kFalse) || (op == Op::Multiply && a == kTrue)) return b;
    if (op == Op::Multiply && (a == kFalse || b == kFalse)) return kFalse;
    if (op == Op::Equal && (a == kFalse || b == kFalse) && isCondition(a + b)) return negation(a + b);
    for (const auto& [scaled, other] : {std::pair{a, b}, std::pair{b, a}}) {
      const TermId position = op == Op::Add ? positionIn(scaled, other) : kFalse;
      if (position == kFalse) continue;
      const Term& product = terms_[scaled];
      const bool isWide = sizeOf(type) == 8 && product.op == Op::Multiply && sizeOf(product.type) == 8 &&
                          terms_[product.a].kind != Kind::Compute && terms_[product.b].kind != Kind::Compute;
      return isWide ? position : compute(Op::Within, Scalar::Int, position, constant(32));
    }
    return make({Kind::Compute, op, type, a, b});
  }

  TermId select(TermId condition, TermId a, TermId b, Scalar type) {
    if (isConstant(condition) || a == b) return condition == kFalse ? b : a;
    if (b == kFalse && isCondition(a)) return both(condition, a);
    if (a == kFalse && isCondition(b)) return both(negation(condition), b);
    if (a == kTrue && isCondition(b)) return negation(both(negation(condition), negation(b)));
    if (b == kTrue && isCondition(a)) return negation(both(condition, negation(a)));
    // Nearly everything is under a guard on the id, which does not make the value depend on it.
    if (type >= Scalar::Half)
      return real(terms_[a].sources | terms_[b].sources | (terms_[condition].sources & ~kFromId));
    return make({Kind::Select, Op::Add, Scalar::Long, a, b, condition});
  }

  CLRUN_NOINLINE TermId make(const Step& step) {
    const Term x = terms_[step.a], y = terms_[step.b], z = terms_[step.c];
    // A limit is not part of the value that it limits.
    const bool isLimit = step.kind >= Kind::AtMost;
    Term term{step, x.sources | (isLimit ? 0 : y.sources | z.sources),
              std::max({x.depth, y.depth, z.depth}) + 1,
              std::max({x.newestUnknown, y.newestUnknown, z.newestUnknown}),
              x.variables | y.variables | z.variables};
    if (term.depth > kMaxDepth)
      return isLimit && step.kind <= Kind::Except
                 ? step.a
                 : unknown(isCondition(term) ? Scalar::Boolean : Scalar::Long, term.sources | kFromUnclear);
    describe(term, x, y);
    return intern(term);
  }

  // Conditions

  bool isCondition(TermId id) const { return id <= kTrue || isCondition(terms_[id]); }
  TermId truth(TermId id) {
    return isCondition(id) ? id : negation(compute(Op::Equal, Scalar::Long, id, kFalse));
  }
  TermId negation(TermId a) {
    return a <= kTrue                    ? kTrue - a
           : terms_[a].kind == Kind::Not ? terms_[a].a
                                         : make({Kind::Not, Op::Add, Scalar::Boolean, a});
  }

  TermId both(TermId a, TermId b) {
    if (a == kFalse || b == kTrue || a == b) return a;
    return b == kFalse || a == kTrue ? b : make({Kind::And, Op::Add, Scalar::Boolean, a, b});
  }

  // Takes the common start off two paths, and returns it.
  TermId takeCommonStart(TermId& a, TermId& b) {
    TermId ends[] = {a, b}, rests[] = {kTrue, kTrue};
    while (ends[0] != ends[1]) {
      const int later = ends[0] < ends[1] ? 1 : 0;
      const Term link = terms_[ends[later]];
      rests[later] = both(link.kind == Kind::And ? link.b : ends[later], rests[later]);
      ends[later] = link.kind == Kind::And ? link.a : kTrue;
    }
    a = rests[0];
    b = rests[1];
    return ends[0];
  }

  TermId either(TermId a, TermId b) {
    if (a == kFalse || b == kFalse) return a + b;
    const TermId start = takeCommonStart(a, b);
    return a == kTrue || b == kTrue || negation(a) == b
               ? start
               : both(start, make({Kind::Or, Op::Add, Scalar::Boolean, a, b}));
  }

  // Calls `visit` for each comparison that the condition asserts or denies.
  void forEachComparison(TermId condition, FunctionRef<void(TermId, bool)> visit, bool holds = true,
                         int depth = 0) const {
    const Term term = terms_[condition];
    if (term.kind == Kind::Compute && term.op >= Op::Less) visit(condition, holds);
    if (term.kind == Kind::Not) forEachComparison(term.a, visit, !holds, depth);
    if (term.kind != (holds ? Kind::And : Kind::Or) || depth > 6) return;
    forEachComparison(term.a, visit, holds, depth);
    forEachComparison(term.b, visit, holds, depth + 1);
  }

  // Rewriting

  using Rule = FunctionRef<TermId(TermId original, TermId rebuilt)>;

  // Until the next call of this, rewrite() may remember its results.
  void changeRule() { ++rule_; }

  // Applies the rule to each part of a term that varies, innermost first.
  TermId rewrite(TermId id, Rule rule) {
    const Term term = terms_[id];
    if (isUniform(id)) return id;
    if (term.rewrittenIn == rule_) return term.rewritten;
    TermId rebuilt = id;
    if (term.kind == Kind::Compute || term.kind == Kind::Select ||
        (term.kind >= Kind::AtMost && term.kind <= Kind::Except)) {
      Step step = term;
      step.a = rewrite(term.a, rule);
      if (term.kind < Kind::AtMost) step.b = rewrite(term.b, rule);
      if (step.a != term.a || step.b != term.b)
        rebuilt = term.kind == Kind::Compute ? compute(term.op, term.type, step.a, step.b) : make(step);
    }
    rebuilt = rule(id, rebuilt);
    terms_[id].rewrittenIn = rule_;
    return terms_[id].rewritten = rebuilt;
  }

 private:
  static constexpr std::int64_t kMaxLinear = 1 << 24;
  static constexpr std::uint32_t kMaxDepth = 128;

  static bool isCondition(const Step& step) {
    return step.kind == Kind::Compute ? step.op >= Op::Less : step.type == Scalar::Boolean;
  }

  static bool fitsIn(Scalar narrow, Scalar wide) {
    return isInteger(narrow) && valuesOf(narrow).low >= valuesOf(wide).low &&
           valuesOf(narrow).high <= valuesOf(wide).high;
  }

  TermId intern(const Term& term) {
    const std::uint64_t kinds = static_cast<std::uint64_t>(term.kind) << 16 |
                                static_cast<std::uint64_t>(term.op) << 8 |
                                static_cast<std::uint64_t>(term.type);
    const TermId id = index_.find(
        mixed(mixed(kinds << 32 | term.a, std::uint64_t{term.b} << 32 | term.c), bitsOf(term.value)),
        [&](TermId known) {
          const Term& other = terms_[known];
          return other.kind == term.kind && other.op == term.op && other.type == term.type &&
                 other.a == term.a && other.b == term.b && other.c == term.c && other.value == term.value;
        });
    if (id == size()) terms_.push(term);
    return id;
  }

  static void describe(Term& term, const Term& x, const Term& y) {
    const auto is = [&](Op op) { return term.kind == Kind::Compute && term.op == op; };
    const bool xVaries = x.variables != 0;
    const bool yVaries = y.variables != 0;
    const bool scales = is(Op::Multiply) || (is(Op::ShiftLeft) && !yVaries);
    const bool keepsOrAdds = is(Op::Cast) || is(Op::Within) || is(Op::Add) || is(Op::Subtract);
    const bool staysAffine = x.isAffine && y.isAffine && (keepsOrAdds || (scales && xVaries != yVaries));
    term.isAffine = (term.sources & (kVarying | kUnknowable)) == 0 || staysAffine;

    const Term& varying = xVaries ? x : y;
    const Term& fixed = xVaries ? y : x;
    const bool isByConstant = fixed.kind == Kind::Constant;
    const bool multipliesId = is(Op::Multiply) && varying.isLinear && varying.perId != 0;
    term.scalesX = x.scalesX || y.scalesX || (multipliesId && !(isByConstant && fixed.value <= 16));

    if (!x.isLinear || !y.isLinear || sizeOf(term.type) < 4) return;
    const bool hasFactor = is(Op::Multiply) || (scales && xVaries && fixed.value < 24);
    if (is(Op::Cast) || is(Op::Add)) {
      term.perId = x.perId + y.perId;
      term.low = x.low + y.low;
      term.high = x.high + y.high;
    } else if (hasFactor && isByConstant && fixed.value > 0) {
      const std::int64_t factor = is(Op::Multiply) ? fixed.value : std::int64_t{1} << fixed.value;
      term.perId = varying.perId * factor;
      term.low = varying.low * factor;
      term.high = varying.high * factor;
    } else {
      return;
    }
    term.isLinear = term.perId <= kMaxLinear && term.high <= kMaxLinear;
  }

  const Term& uncast(TermId id) const {
    while (terms_[id].kind == Kind::Compute && terms_[id].op == Op::Cast && sizeOf(terms_[id].type) >= 4)
      id = terms_[id].a;
    return terms_[id];
  }

  // Gives the id without the range's offset, if the two are the parts of "group id * local size + local id".
  TermId positionIn(TermId scaled, TermId local) {
    const Term &product = uncast(scaled), &rest = uncast(local);
    const std::int64_t d = rest.value - 3 * kLocalId;
    if (product.kind != Kind::Compute || product.op != Op::Multiply || rest.kind != Kind::Variable || d < 0 ||
        d > 2)
      return kFalse;
    const Term &x = uncast(product.a), &y = uncast(product.b);
    const Term &group = x.kind == Kind::Variable ? x : y, &size = x.kind == Kind::Variable ? y : x;
    if (group.kind != Kind::Variable || group.value != 3 * kGroupId + d || size.kind != Kind::Number ||
        size.value != kBlock + d)
      return kFalse;
    const TermId id = leaf(Kind::Variable, d, kFromId);
    return difference(id, leaf(Kind::Number, kOffset + d, kFromRange));
  }

  List<Term> terms_;
  HashIndex index_;
  std::uint32_t rule_ = 1;
};

}  // namespace clrun::CLRUN_DETAIL
