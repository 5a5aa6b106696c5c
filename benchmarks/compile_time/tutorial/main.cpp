#include "add.cl.hpp"

int main() {
  std::vector<float> a(4, 1), sum(4);
  add::add(0, a, a, sum);
  return sum[0] > 0 ? 0 : 1;
}
