#include "engine/cpu/gemm/packed_operands.hpp"

#include "engine/compiler/plan.hpp"

namespace ganglion::cpu {

PackedOperands::Copy& PackedOperands::serve(Product& product) {
  Copy& copy = copies_
                   .try_emplace({product.b, product.b_depth, product.b_column, product.depth, product.columns},
                                Copy{product, {}})
                   .first->second;
  copy.lines.resize(ceil_div(product.columns, packed_columns) * product.depth);
  product.b = copy.lines.front().values.data();
  product.is_packed = true;
  return copy;
}

void PackedOperands::Copy::refresh(Vectors vectors) { pack_b(original, lines.front().values.data(), vectors); }

}  // namespace ganglion::cpu
