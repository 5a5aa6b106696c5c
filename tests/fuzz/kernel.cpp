#include <clrun/detail/analysis/fill.hpp>
#include <clrun/detail/rewrite/checked_copy.hpp>
#include <clrun/impl/search.hpp>

#include "program.hpp"

// The input is the rest of a kernel, and whatever follows it. What the kernel did first stays known.
static void fuzz(std::string_view input) {
  if (contains(input, "#") || contains(input, "%:")) return;
  clrun::Signature signature{"k", std::vector<clrun::Parameter>(3)};
  for (clrun::Parameter& parameter : signature.parameters) parameter.kind = clrun::ParameterKind::Pointer;
  signature.parameters[2].kind = clrun::ParameterKind::Value;
  try {
    Program program(
        cat({"typedef struct { int a; float4 v; } S;\nint f(global int* p, int i) { return p[i]; }\n"
             "kernel void k(global int* o, global S* s, int n) { size_t i = get_global_id(0); *o = "
             "get_local_id(0);\n",
             input, "\n}"}));
    program.unit.parse();
    std::size_t budget = kMaxInstructions;
    const KernelFacts facts = readKernel(program.unit, "k", budget).facts;
    if (!facts.isFollowed) return;
    expect((facts.uses & kSeesGroups) != 0 && facts.parameters[0].mayWrite);

    LaunchNumbers numbers({2, {100, 7, 1}, {3, 0, 0}, {4, 1, 1}});
    while (numbers.count < kMaxNumbers) numbers.values[numbers.count++] = 52;
    SearchHistory history;
    bool isBorrowed = false;
    const SharedVerdict verdict = findVerdict(facts, numbers, history, isBorrowed);
    if (verdict && !verdict->mistakes.empty()) {
      const ItemId& item = verdict->mistakes[0].item;
      expect(item[0] >= 3 && item[0] < 103 && item[1] < 7);
    }
    bytesSurelyWritten(facts, 0, numbers);
    CheckedCopyWriter(program.unit, signature, facts, {}, nullptr)
        .write([](const List<const Entity*>&, TokenEditor&) {});
  } catch (const clrun::BuildError& error) {
    expect(*error.what() != '\0');
  } catch (const NotUnderstood& failure) {
    expect(!failure.reason.empty());
  }
}
