#pragma once

// Writes a copy of a kernel that checks itself. Debug mode's copy tests each access, barrier and assert, and
// takes its log as a first argument. A watch tests only the accesses under suspicion. It takes the memory for
// its findings, that of its shadows, and its setup. The kernel keeps a state in private memory, and every
// other function takes a pointer to that, and whether the items of the group are apart.

#include "../base/find.hpp"
#include "barrier_votes.hpp"
#include "device_checks.hpp"
#include "device_shadows.hpp"
#include "site_checks.hpp"

namespace clrun::CLRUN_DETAIL {

struct CheckedCopy : CheckedLayout {
  std::string text;
};

// What the device and its driver need of a checked copy.
struct CheckedTarget {
  bool hasWideAtomics = true;   // Shadows need them.
  bool mayBeGeneric = false;    // A pointer without an address space may point to any.
  bool isSimulated = false;     // The driver reports races itself.
  bool hidesAddresses = false;  // The compiler must not see that an address is a constant.
};

class CheckedCopyWriter {
 public:
  // `watch` is null for debug mode.
  CheckedCopyWriter(Unit& unit, const Signature& signature, const KernelFacts& facts,
                    const CheckedTarget& target, const WatchList* watch)
      : unit_(unit),
        signature_(signature),
        code_(facts.code),
        target_(target),
        watch_(watch),
        hasBarriers_((facts.uses & kBarriers) != 0),
        editor_(unit),
        plain_(unit) {}

  // `editFurther` makes the edits of another kind of copy. The parameters that it adds come first.
  CheckedCopy write(FunctionRef<void(const List<const Entity*>&, TokenEditor&)> editFurther) && {
    const Unit::Declaration& kernel = unit_.kernel(signature_.name);
    from_ = provenanceOf(*kernel.function);
    functions_ = removeOtherFunctions(unit_, *kernel.function, editor_);
    SiteFinder found(code_, from_, signature_, watch_);
    copy_.grains = found.grains;
    copy_.uncompared = found.unshadowedWrites;
    const auto recordsReads = [](const CheckedSite& site) {
      return site.has(kSiteIsShadowed) && site.has(kSiteReads | kSiteIsAtomic);
    };
    if (!anyOf(found.sites, recordsReads)) copy_.wordsOfGrain = 1;

    const auto numberSite = [&](const Node& node) { return found.sites.size() + addOtherSite(node); };
    BarrierVotes votes(functions_, editor_, numberSite);
    if (watch_ == nullptr) votes.addVotes();
    if (watch_ == nullptr || watch_->shadowed != 0) votes.editBarriers();
    for (TokenEditor* editor : {&plain_, &editor_}) passState(kernel, votes, *editor);
    editFurther(functions_, plain_);

    for (const Entity* function : functions_) {
      forEachNode(function->body, [&](const Node& node) {
        if (isLoop(node) && !isCounted(node) && readsIn(node, found.sites) && !votes.waitsIn(node))
          endIfAstray(node);
      });
    }
    SiteChecks(code_, functions_, plain_, editor_, copy_).addAll(found.sites);
    for (const Entity* function : functions_) {
      forEachNode(function->body, [&](const Node& node) {
        if (node.kind == Node::Kind::Variable) noteStart(node, found.firstObjectOf(node.entity));
        if (calls(node, Role::Assert) && watch_ == nullptr) checkAssertion(node, numberSite(node));
      });
    }
    for (const std::uint32_t site : otherSites_) copy_.sites.push(site);
    // It goes before the first statement, since a pragma must come right after the brace.
    editor_.before(kernel.body + 1, prologue(*kernel.function, votes.hasVotes));
    editFurther(functions_, editor_);
    copy_.text = prelude(found.sites) + std::move(editor_).text();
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

  // Barriers and asserts are numbered after the accesses.
  std::size_t addOtherSite(const Node& node) {
    std::uint32_t at = 0;
    while (at + 1 < from_.nodes.size() && (from_.nodes[at] != &node || code_.instructions[at].site == 0))
      ++at;
    otherSites_.push(at);
    return otherSites_.size() - 1;
  }

  // Every pointer into a variable comes from a use of its name, so each use notes where it starts.
  void noteStart(const Node& use, std::size_t object) {
    if (object >= std::min(kMostCheckedObjects, from_.variables.size()) ||
        (copy_.checked & originOf(object)) == 0)
      return;
    editor_.wrap(use,
                 {"(*(clrun_set_start(clrun_state, ", object, ", CLRUN_NUMBER",
                  spaceOf(code_, originOf(object)), "(&", use.entity->name->text(), ")), &("},
                 {")))"});
  }

  // Whether it ends after a number of turns that is known at its start, in each call of its function.
  bool isCounted(const Node& loop) const {
    for (std::size_t pc = 0; pc < from_.nodes.size(); ++pc) {
      const Instruction& at = code_.instructions[pc];
      const bool goesRound =
          at.kind == Instruction::Kind::Jump && from_.nodes[pc] == (loop.cond != nullptr ? loop.cond : &loop);
      if (goesRound && code_.instructions[at.target()].c == kNone) return false;
    }
    return true;
  }

  static bool readsIn(const Node& loop, const List<CheckedSite>& sites) {
    for (const Token* token = loop.first; token != loop.end; ++token) {
      const Entity* named = token->symbol->entity;
      if (named != nullptr && named->kind == Entity::Kind::Function) return true;
    }
    return anyOf(sites, [&](const CheckedSite& site) {
      return site.has(kSiteReads) && site.node->first >= loop.first && site.node->first < loop.end;
    });
  }

  // A loop that looks for a value would never find it in scratch memory.
  void endIfAstray(const Node& loop) {
    if (loop.cond != nullptr) return editor_.wrap(*loop.cond, {"("}, {") && !CLRUN_IS_ASTRAY"});
    if (loop.then != nullptr) editor_.wrap(*loop.then, {"{ if (CLRUN_IS_ASTRAY) break;"}, {"}"});
  }

  void checkAssertion(const Node& call, std::size_t site) {
    editor_.replace(call.name, "");
    editor_.wrap(call, {"("}, {" ? (void)0 : clrun_note(clrun_state, clrun_assertion, ", site, ", 0, 0))"});
  }

  void passState(const Unit::Declaration& kernel, const BarrierVotes& votes, TokenEditor& editor) const {
    const char* ofKernel =
        watch_ != nullptr
            ? "__global uchar* clrun_reports, __global ulong* clrun_shadows, const clrun_setup_t clrun_setup"
            : "__global clrun_log_t* clrun_log";
    for (const Parser::Heading& heading : unit_.parser.headings) {
      if (!hasItem(functions_, heading.function)) continue;
      editor.addFirstInList(heading.parameters, heading.function == kernel.function
                                                    ? ofKernel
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
    std::string text =
        "clrun_state_t clrun_own; clrun_state_t* const clrun_state = &clrun_own; const uint clrun_apart = 0;";
    if (hasVotes) text += "__local uint clrun_votes[2];";
    append(text, {"clrun_begin(clrun_state, ",
                  watch_ != nullptr ? "(__global clrun_log_t*)clrun_reports, clrun_shadows"
                                    : "clrun_log, clrun_log",
                  ", CLRUN_SETUP, ", hasVotes ? "clrun_votes" : "0", ");"});
    const Entity* parameter = kernel.parameters;
    for (std::size_t i = 0, index = 0; i < copy_.grains.size(); ++i) {
      if ((copy_.checked & originOf(i)) == 0) continue;
      const Object& object = code_.objects[i];
      for (; object.parameter != kNone && index < object.parameter; ++index) parameter = parameter->next;
      const bool hasAddress = object.parameter != kNone && !object.isImage;
      const std::string start =
          hasAddress ? cat({"CLRUN_NUMBER", spaceOf(code_, originOf(i)), "(", parameter->name->text(), ")"})
                     : "0";
      append(text, {"clrun_add(clrun_state, CLRUN_SETUP, ", i, ", ", start, ", ", object.bytes, ");"});
    }
    return text;
  }

  std::string prelude(const List<CheckedSite>& sites) const {
    std::string spaces, grains, orders;
    bool hasShadows = false;
    for (std::size_t i = 0; i < copy_.grains.size(); ++i) {
      const Space space = i < code_.objects.size() ? code_.objects[i].space : Space::Private;
      const int grain = target_.hasWideAtomics ? copy_.grains[i] : 0;
      append(spaces, {int{"ppgcl"[static_cast<int>(space)]}, ", "});
      append(grains, {grain, ", "});
      hasShadows = hasShadows || grain != 0;
    }
    unsigned ofLaterSites = 0;
    for (std::size_t i = 0; i < sites.size(); ++i) {
      const unsigned order = sites[i].flags & (kSiteFollowsOthers | kSiteFollowsOwnGroup);
      i < kLastSite ? append(orders, {order, ", "}) : void(ofLaterSites |= order);
    }
    return cat({"#define CLRUN_COUNT ",
                copy_.grains.size(),
                "\n#define CLRUN_IS_WATCH ",
                watch_ != nullptr,
                "\n#define CLRUN_INNER_AXIS ",
                watch_ != nullptr ? watch_->innerAxis : 3,
                "\n#define CLRUN_HAS_SHADOWS ",
                hasShadows,
                "\n#define CLRUN_WORDS ",
                copy_.wordsOfGrain,
                "\n#define CLRUN_HAS_BARRIERS ",
                hasBarriers_,
                "\n#define CLRUN_MAY_BE_GENERIC ",
                target_.mayBeGeneric,
                "\n#define CLRUN_IS_SIMULATED ",
                target_.isSimulated,
                "\n#define CLRUN_HIDES_ADDRESSES ",
                target_.hidesAddresses,
                "\n__constant char clrun_spaces[] = {",
                spaces,
                "};\n__constant int clrun_grains[] = {",
                grains,
                "};\n__constant uchar clrun_site_orders[] = {",
                orders,
                ofLaterSites,
                "};\n",
                kDeviceState,
                kRaceRules,
                kDeviceShadows,
                kDeviceBounds});
  }

  Unit& unit_;
  const Signature& signature_;
  const Code& code_;
  const CheckedTarget target_;
  const WatchList* const watch_;
  const bool hasBarriers_;
  Provenance from_;
  List<const Entity*> functions_;
  List<std::uint32_t> otherSites_;
  TokenEditor editor_, plain_;  // The second has only the calls changed.
  CheckedCopy copy_;
};

}  // namespace clrun::CLRUN_DETAIL
