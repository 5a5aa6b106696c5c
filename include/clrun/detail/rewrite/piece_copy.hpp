#pragma once

// Edits a kernel so that it can run a piece of a launch, on windows of its arrays, and not notice. The piece
// runs at a global offset, which makes the global ids true. The other ids and sizes come from a further
// argument, and each global pointer is moved by one of its own.

#include "../analysis/read_kernel.hpp"
#include "token_editor.hpp"

namespace clrun::CLRUN_DETAIL {

// The lanes of clrun_cut are the dimension that is cut, the whole launch's size and offset in it, and the
// piece's first group.
constexpr const char* kPieceFunctions = R"(
size_t clrun_get_group_id(ulong4 cut, uint d) { return get_group_id(d) + (d == cut.x ? cut.w : 0); }
size_t clrun_get_global_size(ulong4 cut, uint d) { return d == cut.x ? cut.y : get_global_size(d); }
size_t clrun_get_global_offset(ulong4 cut, uint d) { return d == cut.x ? cut.z : get_global_offset(d); }
size_t clrun_get_num_groups(ulong4 cut, uint d) { return d == cut.x ? cut.y / get_local_size(d) : get_num_groups(d); }
size_t clrun_get_global_linear_id(ulong4 cut) {
  size_t id = 0;
  for (uint d = 3; d-- != 0;) id = id * clrun_get_global_size(cut, d) + get_global_id(d) - clrun_get_global_offset(cut, d);
  return id;
}
)";

// Turns the calls of some built-in functions into calls of the library's own. Those get the variable `name`
// first, and so does each helper. `functions` are the kernel and those that it reaches. Throws NotUnderstood.
inline void redirectGridCalls(const Unit& unit, const List<const Entity*>& functions, const char* type,
                              const char* name, FunctionRef<bool(const Builtin&)> isRedirected,
                              TokenEditor& editor) {
  for (const Parser::Heading& heading : unit.parser.headings) {
    if (std::count(functions.begin() + 1, functions.end(), heading.function) != 0)
      editor.addFirstInList(heading.parameters, cat({type, " ", name}));
  }
  for (const Entity* function : functions) {
    forEachCall(*function, [&](const Node& node) {
      const bool isReplaced = isRedirected(builtinNamed(node.name->text()));
      if (node.entity != nullptr ? isReplaced : calls(node, Role::Unknown))
        unit.program.vocabulary.giveUp(*node.name, {node.name->text(), " may tell a piece from the whole"});
      if (isReplaced) editor.replace(node.name, cat({"clrun_", node.name->text()}));
      if (isReplaced || node.entity != nullptr) editor.addFirstInList(node.name + 1, name);
    });
  }
}

// The kernel's new parameters come first: clrun_cut, and the bytes to add to each global pointer.
inline void shiftPointers(const Unit& unit, const Unit::Declaration& kernel, TokenEditor& editor) {
  std::string added = "const ulong4 clrun_cut";
  std::size_t index = 0;
  for (const Entity* parameter = kernel.function->parameters; parameter != nullptr;
       parameter = parameter->next, ++index) {
    if (!parameter->type->isAddress() || parameter->type->target->space != Space::Global) continue;
    append(added, {", const long clrun_shift", index});
    if (parameter->name == nullptr) continue;
    const std::string given = cat({"clrun_given", index}), type = cat({"__typeof__(", given, ")"});
    renameParameter(kernel, *parameter, given, editor);
    editor.before(kernel.body + 1, cat({type, " ", parameter->name->text(), " = (", type,
                                        ")((__global char*)", given, " + clrun_shift", index, ");"}));
  }
  for (const Parser::Heading& heading : unit.parser.headings) {
    if (heading.function == kernel.function) editor.addFirstInList(heading.parameters, added);
  }
}

// Throws NotUnderstood.
inline void hideCut(const Unit& unit, const List<const Entity*>& functions, TokenEditor& editor) {
  const auto tellsRange = [](const Builtin& function) { return function.has(Builtin::kTellsRange); };
  redirectGridCalls(unit, functions, "const ulong4", "clrun_cut", tellsRange, editor);
}

}  // namespace clrun::CLRUN_DETAIL
