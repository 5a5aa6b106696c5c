#pragma once

// Writes a copy of a kernel that tests each access to its arrays, for debug mode. An access outside is noted
// and sent to scratch memory. The copy takes one more argument, first: scratch memory, then a CheckedArray
// for each parameter.

#include "summary.hpp"

namespace clrun::CLRUN_DETAIL {

constexpr std::size_t kScratchBytes = 1024;  // a larger access is only noted

struct CheckedArray {
  std::uint64_t bytes;  // all ones if it is not to be checked
  // In bytes, and at which site: writes past the end and before the start, then reads.
  std::uint32_t farthest[4], site[4];
};

struct CheckedCopy {
  std::string text;  // empty if there is nothing to check
  std::vector<std::string> sites;
};

class CheckedCopyWriter {
 public:
  CheckedCopyWriter(Preprocessed& program, const Outline& outline, const Signature& signature)
      : program_(program),
        outline_(outline),
        signature_(signature),
        before_(program.tokens.size()),
        after_(program.tokens.size()) {}

  // The kernel is one that could be followed.
  CLRUN_COLD CheckedCopy write() && {
    const Outline::Part* kernel = outline_.definitionOf(program_.vocabulary.symbol(signature_.name));

    std::size_t budget = kMaxNodesPerKernel;
    BodyReader body(program_.vocabulary, budget);
    body.read(*kernel->function);
    // The copy would have variables of its own, and a kernel that is called, other arrays.
    if (body.usesState || body.callsKernel)
      throw NotUnderstood{"it calls a kernel, or uses a variable of the program"};
    passArrays(*kernel);
    calls_ = after_;
    after_ = before_;
    addChecks(body.log.accesses);
    if (copy_.sites.empty()) return {};

    copy_.text = prelude();
    auto pragma = program_.pragmas.begin();
    for (const Outline::Part& part : outline_.parts) {
      const bool isOtherKernel =
          &part != kernel && std::any_of(part.first, part.body,
                                         [](const Token& token) { return token.isIn(" kernel __kernel "); });
      for (const Token* token = part.first; token != part.end; ++token) {
        const std::size_t at = indexOf(token);
        for (; pragma != program_.pragmas.end() && pragma->before <= at; ++pragma) {
          if (!isOtherKernel || token == part.first) append(copy_.text, {"\n#pragma ", pragma->text, "\n"});
        }
        const std::string text = replaced_[at] != '\0'   ? std::string(1, replaced_[at])
                                 : token->is("__LINE__") ? cat({token->line})
                                                         : std::string(token->text());
        if (!isOtherKernel)
          append(copy_.text, {before_[at], text, calls_[at], after_[at], token->is(";") ? "\n" : " "});
      }
    }
    return std::move(copy_);
  }

 private:
  std::size_t indexOf(const Token* token) const {
    return static_cast<std::size_t>(token - program_.tokens.data());
  }

  CLRUN_COLD void addChecks(const std::vector<MemoryAccess>& accesses) {
    // A helper's access may be to other arrays at each call. Outer expressions come first.
    std::map<std::array<std::uint64_t, 2>, std::size_t> order;
    std::vector<MemoryAccess> sites;
    for (const MemoryAccess& access : accesses) {
      if (access.escape != nullptr) continue;
      const auto [site, isNew] = order.try_emplace(
          {indexOf(access.node->first), kMaxSize - indexOf(access.node->end)}, sites.size());
      if (isNew) sites.push_back(access);
      sites[site->second].origins |= access.origins;
      sites[site->second].isWrite = sites[site->second].isWrite || access.isWrite;
    }
    for (const auto& site : order) addCheck(sites[site.second]);
  }

  CLRUN_COLD void addCheck(const MemoryAccess& access) {
    const Node& node = *access.node;
    bool isConstant = false;
    for (std::size_t i = 0; i < 64; ++i) {
      if ((access.origins >> i & 1) == 0) continue;
      if (i >= std::min(signature_.size(), kMaxOrigins) || signature_[i].kind != ParameterKind::Pointer ||
          signature_[i].addressSpace == AddressSpace::Local)
        return;
      isConstant = signature_[i].addressSpace == AddressSpace::Constant;
    }
    const VectorAccess vector =
        node.kind == Node::Kind::Call ? vectorAccessOf(node.name->text()) : VectorAccess{};
    const bool isArrow = node.kind != Node::Kind::Call && node.end[-1].is("->");
    if (node.kind == Node::Kind::Call && vector.lanes == 0 && !isAtomic(node.name->text())) return;
    const Node* pointer = node.kind == Node::Kind::Call || isArrow ? node.a : &node;
    while (vector.lanes != 0 && pointer->next != nullptr) pointer = pointer->next;
    // The type comes from the expression as it was written, or nested checks would multiply.
    const std::string site = cat({"(__typeof__(&", pointer == &node ? "(" : "*(", plainly(*pointer), ")), ",
                                  access.origins, "UL, ", copy_.sites.size(), ", ", access.isWrite ? 0 : 2,
                                  ", ", isConstant ? "clrun_zeros" : "clrun_arrays->log", ", ", access.within,
                                  ", ", std::max<std::size_t>(access.bytes, 1), ", "});
    if (vector.lanes != 0) {
      // "vload4(i, p)" becomes "CLRUN_LOAD(..., vload4, (i), (p))".
      before_[indexOf(node.name)] +=
          cat({vector.isStore ? "CLRUN_STORE" : "CLRUN_LOAD", site, vector.stride, ", "});
      replaced_[indexOf(node.name + 1)] = ',';
      for (const Node* argument = node.a; argument != nullptr; argument = argument->next)
        wrap(*argument, "(");
    } else {
      wrap(*pointer, (pointer == &node ? "CLRUN_AT" : "CLRUN_CHECK") + site);
    }
    copy_.sites.push_back(
        cat({program_.vocabulary.position(*node.first), ": ", spell(node.first, node.end)}));
  }

  // For an operand that is not evaluated.
  CLRUN_COLD std::string plainly(const Node& node) const {
    std::string text;
    for (const Token* token = node.first; token != node.end; ++token)
      append(text, {token->text(), " ", calls_[indexOf(token)]});
    return text;
  }

  CLRUN_COLD void wrap(const Node& node, const std::string& opening) {
    before_[indexOf(node.first)] += opening + "(";
    after_[indexOf(node.end - 1)] += "))";
  }

  // The kernel notes where its arrays start, and every other function takes a pointer to that first.
  CLRUN_COLD void passArrays(const Outline::Part& kernel) {
    for (const FunctionMention& mention : outline_.parser.mentions) {
      const Token* inside = mention.parenthesis + 1;
      const bool isVoid = inside->is("void") && inside[1].is(")");
      if (isVoid) replaced_[indexOf(inside)] = ' ';
      const bool isKernels = mention.parenthesis >= kernel.first && mention.parenthesis < kernel.body;
      after_[indexOf(mention.parenthesis)] += cat({isKernels          ? "__global clrun_log_t* clrun_log"
                                                   : mention.declares ? "const clrun_arrays_t* clrun_arrays"
                                                                      : "clrun_arrays",
                                                   isVoid || inside->is(")") ? "" : ", "});
    }
    std::string& prologue = after_[indexOf(kernel.body)];
    prologue = "const clrun_arrays_t clrun_own = {clrun_log, {";
    for (const Parameter& parameter : signature_) {
      const bool isArray = parameter.kind == ParameterKind::Pointer &&
                           parameter.addressSpace != AddressSpace::Local && !parameter.name.empty();
      append(prologue, {isArray ? "(size_t)" : "0", isArray ? nameInSource(kernel, parameter) : "", ", "});
    }
    prologue += "}}; const clrun_arrays_t* clrun_arrays = &clrun_own;";
  }

  // A driver's macro may have renamed it.
  CLRUN_COLD std::string_view nameInSource(const Outline::Part& kernel, const Parameter& wanted) const {
    const Entity* parameter = kernel.function->parameters;
    for (const Parameter* other = &signature_[0]; other != &wanted; ++other) parameter = parameter->next;
    return parameter->name->text();
  }

  CLRUN_COLD std::string prelude() const {
    return cat({"#define CLRUN_COUNT ", signature_.size(), "\n#define CLRUN_SCRATCH ", kScratchBytes, R"(
typedef struct { ulong bytes; uint farthest[4], site[4]; } clrun_array_t;
typedef struct { uchar scratch[CLRUN_SCRATCH]; clrun_array_t of[CLRUN_COUNT]; } clrun_log_t;
typedef struct { __global clrun_log_t* log; size_t start[CLRUN_COUNT]; } clrun_arrays_t;
__constant uchar clrun_zeros[CLRUN_SCRATCH] __attribute__((aligned(128))) = {0};
size_t clrun_check(const clrun_arrays_t* arrays, ulong origins, uint site, int kind, size_t scratch, size_t within, size_t bytes, size_t element) {
  ulong nearest = ~0UL;
  __global uint* slot = 0;
  for (int i = 0; i < CLRUN_COUNT && i < 62; ++i) {
    if ((origins >> i & 1) == 0) continue;
    __global clrun_array_t* array = arrays->log->of + i;
    const long offset = (ptrdiff_t)(element + within - arrays->start[i]);
    if (array->bytes == ~0UL || (offset >= 0 && offset + bytes <= array->bytes)) return element;
    if (offset < 0 && (ulong)-offset < nearest) {
      nearest = -offset;
      slot = array->farthest + kind + 1;
    } else if (offset >= 0 && offset + bytes - array->bytes < nearest) {
      nearest = offset + bytes - array->bytes;
      slot = array->farthest + kind;
    }
  }
  const uint distance = nearest > 0xFFFFFFFF ? 0xFFFFFFFF : nearest;
  if (atomic_max(slot, distance) < distance) atomic_xchg(slot + 4, site);
  return bytes + 128 > CLRUN_SCRATCH ? element : scratch - within / 128 * 128;
}
#define CLRUN_CHECK(T, o, s, k, x, w, n, p) ((T)clrun_check(clrun_arrays, o, s, k, (size_t)(x), w, n, (size_t)(p)))
#define CLRUN_AT(T, o, s, k, x, w, n, e) (*CLRUN_CHECK(T, o, s, k, x, w, n, &e))
#define CLRUN_LOAD(T, o, s, k, x, w, n, stride, f, i, p) f(0, CLRUN_CHECK(T, o, s, k, x, w, n, p + (size_t)i * stride))
#define CLRUN_STORE(T, o, s, k, x, w, n, stride, f, v, i, p) f(v, 0, CLRUN_CHECK(T, o, s, k, x, w, n, p + (size_t)i * stride))
)"});
  }

  Preprocessed& program_;
  const Outline& outline_;
  const Signature& signature_;
  std::vector<std::string> before_, calls_, after_;  // each token; `calls_` passes the arrays on
  std::string replaced_ = std::string(before_.size(), '\0');
  CheckedCopy copy_;
};

}  // namespace clrun::CLRUN_DETAIL
