#include "generated.cl.hpp"

int main() {
  int product = 0;
  generated::k(0, clrun::out(product));
  return product == 9 ? 0 : 1;
}
