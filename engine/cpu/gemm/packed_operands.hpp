// Copies of second operands in the order that a product reads them, for weights that many products share.
#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "engine/cpu/gemm/products.hpp"

namespace ganglion::cpu {

class PackedOperands {
 public:
  struct alignas(64) Line {
    std::array<float, packed_columns> values;
  };

  struct Copy {
    Product original;
    std::vector<Line> lines;

    void refresh(Vectors vectors = widest_vectors());  // for products with these
  };

  // Makes the product read a copy, which is out of date until it is refreshed.
  Copy& serve(Product& product);

 private:
  std::map<std::tuple<const float*, std::ptrdiff_t, std::ptrdiff_t, int, int>, Copy> copies_;
};

}  // namespace ganglion::cpu
