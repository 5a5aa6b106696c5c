#pragma once

// Edits each access of a checked copy into a call of the code in device_checks.hpp.

#include "checked_sites.hpp"
#include "token_editor.hpp"

namespace clrun::CLRUN_DETAIL {

// The ending of the device's macros for a pointer into these objects.
inline const char* spaceOf(const Code& code, Origins origins) {
  return (origins & code.originsIn(Space::Constant)) != 0 ? "_CONSTANT" : "_ANY";
}

class SiteChecks {
 public:
  // `plain` has only the calls of helpers changed.
  SiteChecks(const Code& code, const List<const Entity*>& functions, const TokenEditor& plain,
             TokenEditor& editor, CheckedLayout& layout)
      : code_(code), functions_(functions), plain_(plain), editor_(editor), layout_(layout) {}

  // A site's number is its place in the list.
  void addAll(const List<CheckedSite>& sites) {
    for (CheckedSite& site : sites) {
      number_ = layout_.sites.size();
      layout_.sites.push(site.instruction);
      layout_.checked |= site.origins;
      if (site.has(kSiteIsCopy)) {
        if (site.has(kSiteWrites) && number_ != 0 && (&site)[-1].node == site.node)
          addToCopy((&site)[-1], site);
      } else if (site.coordinates != 0) {
        addToPixel(site);
      } else {
        addToAccess(site);
      }
      if (site.has(kSiteWrites) && !site.has(kSiteReads | kSiteIsAtomic | kSiteTellsValue))
        layout_.uncompared |= site.origins;
    }
  }

 private:
  static std::string nameOfType(Scalar base, std::size_t lanes) {
    return cat({nameOf(base), lanes > 1 ? cat({lanes}) : ""});
  }

  // The type comes from the expression as it was written, or nested checks would multiply.
  std::string typeOfPointer(const Node& pointer) const {
    return cat({"__typeof__(&*(", plain_.textOf(pointer.first, pointer.end), "))"});
  }

  static std::string describe(const CheckedSite& site, std::size_t number, unsigned flags) {
    return cat({"(", site.origins, "UL, ", number, ", ", flags, ")"});
  }

  // "f(a, b)" becomes "MACRO(..., (a), (b))". `opening` is all up to the arguments, without a last comma.
  void turnIntoMacro(const Node& call, Message opening) {
    editor_.replace(call.name, cat(opening));
    editor_.replace(call.name + 1, ",");
    for (const Node* argument = call.lhs; argument != nullptr; argument = argument->next)
      editor_.wrap(*argument, {"("}, {")"});
  }

  const Node* assignmentTo(const Node& place) const {
    const Node* assignment = nullptr;
    for (const Entity* function : functions_) {
      if (place.first < function->body->first || place.first >= function->body->end) continue;
      forEachNode(function->body, [&](const Node& node) {
        const Node* target = node.kind == Node::Kind::Assign ? node.lhs : nullptr;
        while (target != nullptr && (target->kind == Node::Kind::Member || target->kind == Node::Kind::Lanes))
          target = target->lhs;
        if (target == &place) assignment = &node;
      });
    }
    return assignment;
  }

  static bool canTell(const CheckedSite& site, const Type& value) {
    return value.isNumber() && value.base != Scalar::Half && value.base != Scalar::Boolean &&
           static_cast<std::size_t>(site.end - site.start) == value.count * sizeOf(value.base);
  }

  // The statement that records clrun_value as stored at clrun_at.
  std::string telling(const CheckedSite& site, const Type& value, unsigned flags) const {
    return cat({"CLRUN_TELL(", nameOfType(value.base, value.count), ", ", describe(site, number_, flags),
                ", ", site.start, ", ", site.end - site.start, ", ",
                isInteger(value.base) ? 0 : sizeOf(value.base), ");"});
  }

  // The lanes of a swizzle may be in another order than in memory.
  static bool isInOrder(const Node& place) {
    if (place.kind != Node::Kind::Lanes) return true;
    const auto laneAt = [&](std::size_t index) { return bitsOf(place.value) >> 4 * index & 15; };
    for (std::size_t i = 1; i < place.type->count; ++i) {
      if (laneAt(i) != laneAt(0) + i) return false;
    }
    return isInOrder(*place.lhs);
  }

  void tellAssignedValue(CheckedSite& site) {
    const Node* assignment = assignmentTo(*site.node);
    if (assignment == nullptr || assignment->isPostfix || !canTell(site, *assignment->type)) return;
    const Type& type = *assignment->type;
    if (type.isVector() && !isInOrder(*assignment->lhs)) return;
    site.flags |= kSiteTellsValue;
    // A mask may be what gives an element its first value.
    const unsigned flags =
        assignment->then->op == Op::BitAnd ? site.flags & ~unsigned{kSiteReads} : site.flags;
    editor_.wrap(*assignment,
                 {"({ clrun_size_t clrun_at; const ", nameOfType(type.base, type.count), " clrun_value = ("},
                 {"); ", telling(site, type, flags), " clrun_value; })"});
  }

  void tellStoredVector(CheckedSite& site) {
    const Node& value = *site.node->lhs;
    if (!canTell(site, *value.type)) return;
    site.flags |= kSiteTellsValue;
    editor_.wrap(
        *site.node,
        {"({ clrun_size_t clrun_at; ", nameOfType(value.type->base, value.type->count), " clrun_value; "},
        {"; ", telling(site, *value.type, site.flags), " })"});
    editor_.wrap(value, {"(clrun_value = "}, {")"});
  }

  // It is read back from where the function has stored it.
  void tellSecondResult(CheckedSite& site, const Node& pointer) {
    const Type& result = *site.node->type;
    const Type& stored = *pointer.type->target;
    if (!result.isNumber() || !canTell(site, stored)) return;
    site.flags |= kSiteTellsValue;
    editor_.wrap(
        *site.node,
        {"({ clrun_size_t clrun_at; const ", nameOfType(result.base, result.count), " clrun_first = "},
        {"; const ", nameOfType(stored.base, stored.count), " clrun_value = *(", typeOfPointer(pointer),
         ")CLRUN_POINTER_ANY(clrun_at); ", telling(site, stored, site.flags), " clrun_first; })"});
  }

  void addToAccess(CheckedSite& site) {
    const Node& node = *site.node;
    const bool isCall = node.kind == Node::Kind::Call;
    const VectorAccess vector =
        calls(node, Role::Vector) ? vectorAccessOf(node.name->text()) : VectorAccess{};
    const Node* pointer = isCall || node.end[-1].is("->") ? node.lhs : nullptr;
    while (isCall && !calls(node, Role::Atomic) && pointer->next != nullptr) pointer = pointer->next;
    if (site.has(kSiteWrites) && site.has(kSiteIsShadowed)) {
      if (!isCall) tellAssignedValue(site);
      if (vector.isStore && !vector.ofHalves) tellStoredVector(site);
      if (calls(node, Role::WritesLast)) tellSecondResult(site, *pointer);
    }

    const std::string type = pointer != nullptr
                                 ? typeOfPointer(*pointer)
                                 : cat({"__typeof__(&(", plain_.textOf(node.first, node.end), "))"});
    const std::string arguments =
        cat({"(", type, ", ", spaceOf(code_, site.origins), ", ",
             site.has(kSiteTellsValue) ? "CLRUN_KEEP, " : "CLRUN_SAME, ", describe(site, number_, site.flags),
             ", (", site.start, ", ", std::max<std::int64_t>(site.end - site.start, 1), ", ", site.alignment,
             "), "});
    if (vector.lanes != 0) {
      turnIntoMacro(node, {vector.isStore ? "CLRUN_STORE" : "CLRUN_LOAD", arguments, vector.stride, ", ",
                           node.name->text()});
    } else if (pointer != nullptr) {
      editor_.wrap(*pointer, {"CLRUN_CHECK", arguments, "("}, {"))"});
    } else {
      editor_.wrapInnermost(node, {"CLRUN_AT", arguments, "("}, {"))"});
    }
  }

  void addToPixel(CheckedSite& site) {
    const Node& call = *site.node;
    const Node* coordinates = call.lhs->next;
    if (site.has(kSiteReads) && coordinates->next != nullptr) coordinates = coordinates->next;
    if (site.has(kSiteWrites)) site.flags |= kSiteTellsValue;
    std::size_t object = 0;
    while (site.origins != originOf(object)) ++object;
    const std::string arguments = cat({nameOfType(Scalar::Int, coordinates->type->count), ", (", object, ", ",
                                       number_, ", ", site.flags, "), ", site.coordinates, ", "});
    if (site.has(kSiteReads))
      return editor_.wrap(*coordinates, {"CLRUN_READ_PIXEL(", arguments, "("}, {"))"});
    turnIntoMacro(call, {"CLRUN_WRITE_PIXEL(", arguments, nameOfType(scalarOfPixel(*call.builtin), 4), ", ",
                         call.name->text()});
  }

  std::string describeSide(const CheckedSite& side, std::size_t number, const Node& pointer) const {
    const char* step = pointer.type->target->space == Space::Local ? "1" : "clrun_step";
    return cat({typeOfPointer(pointer), ", ", spaceOf(code_, side.origins), ", ",
                describe(side, number, side.flags), ", ", step, ", "});
  }

  void addToCopy(const CheckedSite& source, const CheckedSite& target) {
    const Node& to = *target.node->lhs;
    const Node& from = *to.next;
    const bool isStrided = from.next->next->next != nullptr;
    turnIntoMacro(*target.node,
                  {isStrided ? "CLRUN_STRIDED_COPY(" : "CLRUN_COPY(", describeSide(source, number_ - 1, from),
                   describeSide(target, number_, to), target.end});
  }

  const Code& code_;
  const List<const Entity*>& functions_;
  const TokenEditor& plain_;
  TokenEditor& editor_;
  CheckedLayout& layout_;
  std::size_t number_ = 0;  // This is of the site in hand.
};

}  // namespace clrun::CLRUN_DETAIL
