#pragma once

// Searches. The standard ones are unrolled four times, through several layers of
// templates, which every user's build would pay for at each of a hundred calls.

#include "config.hpp"

namespace clrun::CLRUN_DETAIL {

// Gives the first item that passes the test, or the container's end.
template <class Items, class Test>
auto findIf(Items& items, const Test& test) {
  auto place = items.begin();
  while (place != items.end() && !test(*place)) ++place;
  return place;
}

template <class Place, class Test>
bool anyOf(Place first, Place end, const Test& test) {
  while (first != end && !test(*first)) ++first;
  return first != end;
}

template <class Items, class Test>
bool anyOf(const Items& items, const Test& test) {
  return anyOf(items.begin(), items.end(), test);
}

template <class Items, class Test>
bool allOf(const Items& items, const Test& test) {
  auto place = items.begin();
  while (place != items.end() && test(*place)) ++place;
  return place == items.end();
}

template <class Items, class Item>
bool hasItem(const Items& items, const Item& wanted) {
  return anyOf(items, [&](const auto& item) { return item == wanted; });
}

}  // namespace clrun::CLRUN_DETAIL
