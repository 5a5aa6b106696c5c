#pragma once

// Writes a copy of a kernel that tests each access, barrier and assert, for debug mode. The copy takes one
// more argument, first, which is the log. The kernel keeps a state in private memory, and every other
// function takes a pointer to that, and whether the items of the group are apart.

#include "barrier_votes.hpp"
#include "checked_sites.hpp"
#include "token_editor.hpp"

namespace clrun::CLRUN_DETAIL {

struct CheckedCopy : CheckedLayout {
  std::string text;
};

class CheckedCopyWriter {
 public:
  // Shadows need atomics of 64 bits. Under `mayBeGeneric`, a pointer without an address space may point to
  // any.
  CheckedCopyWriter(Unit& unit, const Signature& signature, const KernelFacts& facts, bool hasShadows,
                    bool mayBeGeneric)
      : unit_(unit),
        signature_(signature),
        facts_(facts),
        hasShadows_(hasShadows),
        mayBeGeneric_(mayBeGeneric),
        editor_(unit),
        plain_(unit) {}

  CheckedCopy write() && {
    const Unit::Declaration& kernel = unit_.kernel(signature_.name);
    from_ = provenanceOf(*kernel.function);
    functions_ = removeOtherFunctions(unit_, *kernel.function, editor_);
    const auto numberSite = [&](const Node& node) { return siteOf(node); };
    const BarrierVotes votes(functions_, editor_, numberSite);
    SiteFinder found(facts_.code, from_, signature_);
    copy_.grains = found.grains;
    for (TokenEditor* editor : {&plain_, &editor_}) passState(kernel, votes, *editor);

    for (CheckedSite& site : found.sites) addCheck(site);
    for (const Entity* function : functions_)
      forEachNode(function->body, [&](const Node& node) { addToNode(node, found); });
    // It goes before the first statement, since a pragma must come right after the brace.
    editor_.before(kernel.body + 1, prologue(*kernel.function, votes.hasVotes));
    copy_.text = prelude() + std::move(editor_).text();
    return std::move(copy_);
  }

 private:
  // The facts may come from the disk cache, which does not say which node each instruction came from.
  Provenance provenanceOf(const Entity& kernel) const {
    std::size_t budget = budgetFor(unit_);
    Translator translator(unit_.program.vocabulary, budget);
    translator.translate(kernel);
    return std::move(translator.out.from);
  }

  std::size_t siteOf(const Node& node) {
    std::uint32_t at = 0;
    while (at + 1 < from_.nodes.size() &&
           (from_.nodes[at] != &node || facts_.code.instructions[at].site == 0))
      ++at;
    copy_.sites.push(at);
    return copy_.sites.size() - 1;
  }

  const char* spaceOf(Origins origins) const {
    std::size_t object = 0;
    while ((origins >> object & 1) == 0) ++object;
    return facts_.code.objects[object].space == Space::Constant ? "_CONSTANT" : "_ANY";
  }

  // An assignment tells the value that it stored.
  void addToAssignment(CheckedSite& site) {
    const Node* assignment = nullptr;
    for (const Entity* function : functions_) {
      if (site.node->first < function->body->first || site.node->first >= function->body->end) continue;
      forEachNode(function->body, [&](const Node& node) {
        const Node* target = node.kind == Node::Kind::Assign ? node.lhs : nullptr;
        while (target != nullptr && (target->kind == Node::Kind::Member || target->kind == Node::Kind::Lanes))
          target = target->lhs;
        if (target == site.node) assignment = &node;
      });
    }
    const Type* type = assignment != nullptr ? assignment->type : nullptr;
    // The lanes of a swizzle may be in another order than in memory.
    if (type == nullptr || !type->isNumber() || assignment->isPostfix || type->base == Scalar::Half ||
        (type->isVector() && assignment->lhs->kind == Node::Kind::Lanes) ||
        static_cast<std::size_t>(site.end - site.start) != type->count * sizeOf(type->base))
      return;
    site.flags |= kSiteTellsValue;
    editor_.wrap(*assignment,
                 {"({ size_t clrun_at; const ", nameOf(type->base),
                  type->isVector() ? cat({type->count}) : "", " clrun_value = ("},
                 {"); clrun_stored(clrun_state, ", site.origins, "UL, ", copy_.sites.size(), ", ",
                  site.flags & (assignment->lhs->end->is("&=") ? ~unsigned{kSiteReads} : ~0U),
                  ", clrun_at + ", site.start, ", ", site.end - site.start, ", (const uchar*)&clrun_value, ",
                  isInteger(type->base) ? 0 : sizeOf(type->base), "); clrun_value; })"});
  }

  void addCheck(CheckedSite& site) {
    const Node& node = *site.node;
    const bool isCall = node.kind == Node::Kind::Call, isArrow = !isCall && node.end[-1].is("->");
    const VectorAccess vector = isCall ? vectorAccessOf(node.name->text()) : VectorAccess{};
    const Node* pointer = isCall || isArrow ? node.lhs : &node;
    while (vector.lanes != 0 && pointer->next != nullptr) pointer = pointer->next;
    if (!isCall && (site.flags & (kSiteWrites | kSiteIsShadowed)) == (kSiteWrites | kSiteIsShadowed))
      addToAssignment(site);
    checked_ |= site.origins;
    sharesOrder_ = sharesOrder_ || ((site.flags & kSiteOrders) != 0 && (facts_.uses & kBarriers) != 0);
    // The type comes from the expression as it was written, or nested checks would multiply.
    const std::string arguments = cat(
        {"(__typeof__(&", pointer == &node ? "(" : "*(", plain_.textOf(pointer->first, pointer->end), ")), ",
         spaceOf(site.origins), ", ", (site.flags & kSiteTellsValue) != 0 ? "CLRUN_KEEP, " : "CLRUN_SAME, ",
         site.origins, "UL, ", copy_.sites.size(), ", ", site.flags, ", ", site.start, ", ",
         std::max<std::int64_t>(site.end - site.start, 1), ", ", site.alignment, ", "});
    copy_.sites.push(site.instruction);
    if (vector.lanes == 0)
      return editor_.wrap(*pointer, {pointer == &node ? "CLRUN_AT" : "CLRUN_CHECK", arguments, "("}, {"))"});
    // "vload4(i, p)" becomes "CLRUN_LOAD(..., vload4, (i), (p))".
    editor_.replace(node.name, cat({vector.isStore ? "CLRUN_STORE" : "CLRUN_LOAD", arguments, vector.stride,
                                    ", ", node.name->text()}));
    editor_.replace(node.name + 1, ",");
    for (const Node* argument = node.lhs; argument != nullptr; argument = argument->next)
      editor_.wrap(*argument, {"("}, {")"});
  }

  void addToNode(const Node& node, const SiteFinder& found) {
    if (node.kind == Node::Kind::Variable) {
      // Every pointer into a variable comes from a use of its name, so each use notes where it starts.
      const std::size_t object = found.firstObjectOf(node.entity);
      if (object < std::min<std::size_t>(63, from_.variables.size()) && (checked_ & originOf(object)) != 0)
        editor_.wrap(node,
                     {"(*(clrun_state->start[", object, "] = CLRUN_NUMBER", spaceOf(originOf(object)), "(&",
                      node.entity->name->text(), "), &("},
                     {")))"});
    }
    if (node.kind != Node::Kind::Call || node.entity != nullptr || !node.name->is("assert")) return;

    editor_.replace(node.name, "");
    editor_.wrap(node, {"("}, {" ? (void)0 : clrun_note(clrun_state, 0, ", siteOf(node), ", 0, 0))"});
  }

  void passState(const Unit::Declaration& kernel, const BarrierVotes& votes, TokenEditor& editor) const {
    for (const Parser::Heading& heading : unit_.parser.headings) {
      if (std::find(functions_.begin(), functions_.end(), heading.function) == functions_.end()) continue;
      editor.addFirstInList(heading.parameters, heading.function == kernel.function
                                                    ? "__global clrun_log_t* clrun_log"
                                                    : "clrun_state_t* clrun_state, const uint clrun_apart");
    }
    for (const Entity* function : functions_) {
      forEachCall(*function, [&](const Node& node) {
        if (node.entity != nullptr)
          editor.addFirstInList(node.name + 1, "clrun_state, " + votes.apartAt(node.name));
      });
    }
  }

  std::string prologue(const Entity& kernel, bool hasVotes) const {
    // Items that sub-group functions may order are taken to be in no phase.
    std::string text =
        cat({"clrun_state_t clrun_own; clrun_state_t* const clrun_state = &clrun_own; const uint clrun_apart "
             "= 0; clrun_begin(clrun_state, clrun_log, ",
             (facts_.uses & kSubGroups) != 0 ? "CLRUN_LAST_PHASE" : "0", ");"});
    if (hasVotes || sharesOrder_) text += "__local uint clrun_shared[3]; clrun_own.shared = clrun_shared;";
    if (sharesOrder_)
      text += "if (clrun_own.item == clrun_own.firstItem) clrun_shared[2] = 0; barrier(CLK_LOCAL_MEM_FENCE);";
    const Entity* parameter = kernel.parameters;
    for (std::size_t i = 0, index = 0; i < copy_.grains.size(); ++i) {
      if ((checked_ & originOf(i)) == 0) continue;
      const Object& object = facts_.code.objects[i];
      for (; object.parameter != kNone && index < object.parameter; ++index) parameter = parameter->next;
      append(text, {"clrun_add(clrun_state, ", i, ", ",
                    object.parameter != kNone
                        ? cat({"CLRUN_NUMBER", spaceOf(originOf(i)), "(", parameter->name->text(), ")"})
                        : "0",
                    ", ", object.bytes, ");"});
    }
    return text;
  }

  std::string prelude() const {
    std::string spaces, grains;
    for (std::size_t i = 0; i < copy_.grains.size(); ++i) {
      append(
          spaces,
          {int{"ppgcl"[i < facts_.code.objects.size() ? static_cast<int>(facts_.code.objects[i].space) : 0]},
           ", "});
      append(grains, {hasShadows_ ? copy_.grains[i] : 0, ", "});
    }
    return cat(
        {"#define CLRUN_COUNT ", copy_.grains.size(), "\n#define CLRUN_HAS_SHADOWS ", hasShadows_,
         "\n#define CLRUN_SHARES_ORDER ", sharesOrder_, "\n__constant char clrun_spaces[] = {", spaces,
         "};\n__constant int clrun_grains[] = {", grains, "};\n#if ",
         mayBeGeneric_ ? "__OPENCL_C_VERSION__ == 200 || defined(__opencl_c_generic_address_space)" : "0", R"(
typedef const volatile void* clrun_any_t;
typedef void* clrun_pointer_t;
#define CLRUN_NUMBER_ANY(p) CLRUN_HIDE((clrun_size_t)(clrun_any_t)(p))
#define CLRUN_POINTER_ANY(n) (clrun_pointer_t)n
#else
#define CLRUN_NUMBER_ANY(p) CLRUN_HIDE((clrun_size_t)(p))
#define CLRUN_POINTER_ANY(n) n
#endif
// Macros are expanded within the program's text, which may have made a macro of any plain name.
typedef size_t clrun_size_t;
#define CLRUN_NUMBER_CONSTANT(p) (clrun_size_t)(p)
#define CLRUN_POINTER_CONSTANT(n) n
#define CLRUN_GROUP (get_group_id(0) + get_num_groups(0) * (get_group_id(1) + get_num_groups(1) * (ulong)get_group_id(2)))
)",
         kDeviceChecks});
  }

  Unit& unit_;
  const Signature& signature_;
  const KernelFacts& facts_;
  const bool hasShadows_, mayBeGeneric_;
  Provenance from_;
  List<const Entity*> functions_;

  Origins checked_ = 0;
  bool sharesOrder_ = false;    // What one item learns from an atomic, a barrier may pass on to its group.
  TokenEditor editor_, plain_;  // The second has only the calls changed.
  CheckedCopy copy_;
};

}  // namespace clrun::CLRUN_DETAIL
