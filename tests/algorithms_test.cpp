// The algorithms give what the standard library's do. A simulated GPU gets other kernels than a CPU.

#include <climits>
#include <clrun/algorithms.hpp>
#include <cmath>
#include <numeric>
#include <random>

#include "support/test.hpp"

namespace test {

// They are small and whole, so that sums in any order are exact.
template <class T>
std::vector<T> smallNumbers(std::size_t count) {
  std::mt19937 random(static_cast<unsigned>(count));
  std::vector<T> numbers(count);
  for (T& number : numbers)
    number = static_cast<T>(static_cast<int>(random() % 15) - (std::is_signed_v<T> ? 7 : 0));
  return numbers;
}

template <class T>
void checkSums(const std::vector<T>& x, const Buffer<T>& buffer) {
  const T total = std::accumulate(x.begin(), x.end(), T{});
  CHECK(clrun::sum(x) == total);
  CHECK(clrun::sum(buffer) == total);
  CHECK(clrun::dot(buffer, x) == std::inner_product(x.begin(), x.end(), x.begin(), T{}));
  std::vector<T> expected(x.size()), got(x.size());
  std::partial_sum(x.begin(), x.end(), expected.begin());
  clrun::inclusiveScan(buffer, got);
  CHECK(got == expected);
  expected.insert(expected.begin(), T{});
  expected.pop_back();
  got = x;
  clrun::exclusiveScan(got, got);
  CHECK(got == expected);
}

template <class T>
void checkSelections(const std::vector<T>& x, const Buffer<T>& buffer) {
  const auto isKept = [](T number) { return number > 2; };
  std::vector<T> expected(x.size(), 99), got = expected;
  const auto count = std::copy_if(x.begin(), x.end(), expected.begin(), isKept) - expected.begin();
  CHECK(clrun::copyIf(buffer, got, "x > 2") == static_cast<std::size_t>(count));
  CHECK(got == expected);
  // This keeps the last large number, so the order matters.
  CHECK(clrun::reduce(buffer, "b > 2 ? b : a", 1) ==
        (count != 0 ? expected[static_cast<std::size_t>(count - 1)] : 1));
  if (!x.empty()) CHECK(clrun::minimum(buffer) == *std::min_element(x.begin(), x.end()));
}

template <class T>
void checkSorting(std::size_t count, const Context& context) {
  std::mt19937_64 random(count);
  std::vector<T> keys(count);
  for (std::size_t i = 0; i < count; ++i)
    keys[i] = i % 3 == 2 ? keys[i / 2] : static_cast<T>(static_cast<std::int64_t>(random()) >> random() % 64);
  std::vector<std::size_t> order(count);
  std::iota(order.begin(), order.end(), 0U);
  std::vector<std::size_t> got = order;
  std::stable_sort(order.begin(), order.end(),
                   [&](std::size_t a, std::size_t b) { return keys[a] < keys[b]; });
  const Buffer<T> buffer(context, keys);
  clrun::sortByKey(buffer, got);
  CHECK(got == order);
  std::sort(keys.begin(), keys.end());
  CHECK(buffer.read() == keys);
}

template <class T>
void checkAlgorithms(std::initializer_list<std::size_t> lengths, const Context& context = Context()) {
  for (const std::size_t length : lengths) {
    CAPTURE(length, sizeof(T), std::is_signed_v<T>, std::is_integral_v<T>);
    const std::vector<T> x = smallNumbers<T>(length);
    const Buffer<T> buffer(context, x);
    checkSums(x, buffer);
    checkSelections(x, buffer);
    checkSorting<T>(length, context);
  }
}

TEST_CASE("The algorithms take any length", "[large]") {
  checkAlgorithms<int>({0, 1, 2, 257, 3840, 4097, 8192, 70'001});
}

TEST_CASE("The algorithms take every type, and pass debug mode's checks", "[.every-type]") {
  const std::initializer_list<std::size_t> lengths{1, 300, 2049, 41'000};
  // Calls that have only host arrays run on the default context, so that is the one to put in debug mode.
  const auto checkInBothModes = [&](auto zero) {
    checkAlgorithms<decltype(zero)>(lengths);
    Context().setDebug(true);
    checkAlgorithms<decltype(zero)>(lengths);
    Context().setDebug(false);
  };
  SECTION("uint") { checkInBothModes(std::uint32_t{}); }
  SECTION("long") { checkInBothModes(std::int64_t{}); }
  SECTION("ulong") { checkInBothModes(std::uint64_t{}); }
  SECTION("float") { checkInBothModes(float{}); }
  SECTION("double") {
    if (hasDouble()) checkInBothModes(double{});
  }
}

TEST_CASE("The algorithms take slices and views, and arrays that overlap", "[large]") {
  const Buffer<int> all(Context(), {5, 4, 3, 2, 1, 0});
  clrun::sum(all.slice(1, 3), all.slice(5, 1));
  CHECK(all.at(5) == 9);
  const Buffer<int> pair(Context(), {1, 2});
  clrun::sum(pair, pair.slice(1, 1));
  CHECK(pair.at(1) == 3);
  clrun::inclusiveScan(all.slice(0, 4), all.slice(1, 4));
  CHECK(all.read() == Ints{5, 5, 9, 12, 14, 9});
  CHECK(clrun::copyIf(all, all, "x > 2") == 6);
  Ints grid{3, 0, 1, 0, 2, 0};
  CHECK(clrun::sum(clrun::view(grid.data(), {3}, {2})) == 6);
  clrun::sortByKey(clrun::view(grid.data(), {3}, {2}), Buffer<std::size_t>(Context(), 3));
  CHECK(grid == Ints{1, 0, 2, 0, 3, 0});
  CHECK(clrun::sum(Ints{INT_MAX, 1}) == INT_MIN);
}

TEST_CASE("Floats are summed accurately, and sorted in the stated order", "[large]") {
  const Floats tenths(100'000, 0.1F);
  CHECK(std::abs(clrun::sum(tenths) - 10'000) < 0.002F);
  const float nan = std::numeric_limits<float>::quiet_NaN(),
              infinity = std::numeric_limits<float>::infinity();
  Floats x{-nan, 0.F, 2, -0.F, infinity, -1, nan, -infinity};
  CHECK(std::isnan(clrun::maximum(x)));
  clrun::sort(x);
  CHECK(Floats(x.begin(), x.begin() + 6) == Floats{-infinity, -1, 0, 0, 2, infinity});
  CHECK((std::signbit(x[2]) && !std::signbit(x[3]) && std::isnan(x[6]) && std::isnan(x[7])));
}

TEST_CASE("A scan keeps the sign of zero as the standard library's does", "[large]") {
  const Floats zeros(40'003, -0.F);
  Floats sums(zeros.size());
  const auto countNegative = [&] {
    return std::count_if(sums.begin(), sums.end(), [](float sum) { return std::signbit(sum); });
  };
  clrun::inclusiveScan(zeros, sums);
  CHECK(countNegative() == 40'003);
  clrun::exclusiveScan(zeros, sums);
  CHECK(countNegative() == 0);
}

TEST_CASE("The algorithms refuse what has no answer") {
  Ints two(2), three(3);
  const Buffer<int> buffer(Context(), 2);
  CHECK_REFUSED(ArgumentError, clrun::minimum(Buffer<int>()), "minimum: the array is empty");
  CHECK_REFUSED(ArgumentError, clrun::dot(two, three), "dot: the arrays have 2 and 3 elements");
  CHECK_REFUSED(ArgumentError, clrun::inclusiveScan(three, two), "3 and 2");
  CHECK_REFUSED(ArgumentError, clrun::sortByKey(buffer, buffer), "share memory");
  CHECK_REFUSED(ArgumentError, clrun::sortByKey(clrun::span(&three[1], 2), clrun::span(three.data(), 2)),
                "share memory");
  CHECK_REFUSED(ArgumentError, clrun::sum(two, buffer), "the result has 2 elements");
  CHECK_REFUSED(BuildError, clrun::reduce(two, "a + c", 0), "<expression>:1", "'c'");
}

}  // namespace test
