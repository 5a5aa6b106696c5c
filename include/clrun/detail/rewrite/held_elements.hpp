#pragma once

// Finds the elements that a loop can hold in variables, as in "for (...) c[i] += ...". A compiler does that
// for one item, but not for several lanes, since it cannot know that their elements differ.

#include "../base/find.hpp"
#include "lane_speller.hpp"

namespace clrun::CLRUN_DETAIL {

// The name of a type that a variable can have in place of an element. It is empty if there is none.
inline std::string nameOfNumber(const Type& type) {
  const bool isPlain =
      type.isNumber() && !type.isEnum && type.base != Scalar::Half && type.base != Scalar::Boolean;
  if (type.isSignedChar && !type.isVector()) return "signed char";
  return isPlain ? cat({nameOf(type.base), type.isVector() ? cat({type.count}) : ""}) : "";
}

struct HeldElement {
  const Node* element;
  List<const Node*> mentions;
};

class HeldElementFinder {
 public:
  HeldElementFinder(const Node& loop, const Entity& kernel, const LaneSpeller& speller)
      : loop_(loop), kernel_(kernel), speller_(speller) {}

  std::vector<HeldElement> held;

  // Only an element that each turn is sure to store to is held, so that no load or store is added.
  void find() {
    if (hasReturn(loop_)) return;
    const Node& body = *loop_.then;
    const bool isList = body.kind == Node::Kind::Block;
    for (const Node* statement = isList ? body.lhs : &body;
         statement != nullptr && !leavesItsTurn(*statement); statement = isList ? statement->next : nullptr) {
      // Other items may store the other parts of a vector.
      const bool storesWhole = targetOf(*statement) != nullptr && targetOf(*statement) == statement->lhs;
      if (storesWhole && isStore(*statement)) tryToHold(*statement->lhs);
    }
  }

  // Whether the loop stores again and again to an element that is not held.
  bool missesAny() const {
    return anyNode(loop_, [&](const Node& node) {
      const Node* target = targetOf(node);
      return target != nullptr && isStore(node) && staysPut(*target) && !isHeld(*target);
    });
  }

 private:
  // It is null unless the node is an element of an array that is named directly.
  static const Entity* arrayOf(const Node& node) {
    if (node.kind != Node::Kind::Dereference || !node.type->isNumber()) return nullptr;
    const Node& base = baseOf(*node.lhs);
    return base.kind == Node::Kind::Variable ? base.entity : nullptr;
  }

  bool isHeld(const Node& element) const {
    return anyOf(held, [&](const HeldElement& one) { return arrayOf(*one.element) == arrayOf(element); });
  }

  bool staysPut(const Node& element) const {
    const auto mayChange = [&](const Node& part) {
      const auto sets = [&](const Node& node) { return variableSetBy(node) == part.entity; };
      if (part.kind == Node::Kind::Variable)
        return part.entity->isInMemory || speller_.isPointedTo(part.entity) || anyNode(loop_, sets);
      if (part.kind == Node::Kind::Call) return !calls(part, Role::Grid) && !calls(part, Role::Lanewise);
      return part.kind == Node::Kind::Dereference;
    };
    return element.kind == Node::Kind::Dereference && !anyNode(*element.lhs, mayChange);
  }

  // The tree does not show the names of constants, so this goes by the tokens.
  bool meansTheSameOutside(const Node& element) const {
    const auto isNamedInElement = [&](const Node& node) {
      const auto isItsName = [&](const Token& token) { return token.symbol == node.entity->name->symbol; };
      return node.kind == Node::Kind::Declare && anyOf(element.first, element.end, isItsName);
    };
    return !anyOf(loop_.first, loop_.end, declaresType) && !anyNode(loop_, isNamedInElement);
  }

  // Whether it is an argument to which no other pointer can lead, since the kernel only ever indexes it.
  bool isOnlyIndexed(const Entity* array) const {
    const Entity* parameter = kernel_.parameters;
    while (parameter != nullptr && parameter != array) parameter = parameter->next;
    std::ptrdiff_t otherUses = 0;
    const bool isAddressTaken = anyNode(*kernel_.body, [&](const Node& node) {
      if (node.kind == Node::Kind::Variable && node.entity == array) ++otherUses;
      if (arrayOf(node) == array) --otherUses;
      return node.kind == Node::Kind::Address && arrayOf(wholeOf(*node.lhs)) == array;
    });
    return parameter != nullptr && otherUses == 0 && !isAddressTaken;
  }

  void tryToHold(const Node& element) {
    const Entity* array = arrayOf(element);
    if (array == nullptr || nameOfNumber(*element.type).empty() || isHeld(element)) return;
    if (!staysPut(element) || !meansTheSameOutside(element) || !isOnlyIndexed(array)) return;
    HeldElement found{&element, {}};
    const std::string spelling = speller_.spell(&element, {});
    const bool touchesOthers = anyNode(loop_, [&](const Node& node) {
      return arrayOf(node) == array && speller_.spell(found.mentions.push(&node), {}) != spelling;
    });
    // The first test comes before the element is loaded.
    const auto isOfArray = [&](const Node& node) { return arrayOf(node) == array; };
    const bool isTested = loop_.cond != nullptr && anyNode(*loop_.cond, isOfArray);
    if (!touchesOthers && !isTested) held.push_back(std::move(found));
  }

  const Node& loop_;
  const Entity& kernel_;
  const LaneSpeller& speller_;
};

}  // namespace clrun::CLRUN_DETAIL
