// Turns tensor views into operands. Whatever fits the form that the fast paths use is put in that form, so a view costs
// nothing unless its strides are unusual. Each throws a std::logic_error that starts with `task`.
#pragma once

#include <string>

#include "engine/ir/command.hpp"
#include "engine/ir/tensor_view.hpp"

namespace ganglion {

// Just as it is given. It must lie within its block, and if it is written, no two of its indices may lead to one value.
Operand operand_of(const std::string& task, const TensorView& view, Access access, const std::vector<Block>& blocks);

// The same as the own elements of a launch over its shape, whose last axis is the columns. `turns` are those of
// the Repeat around it, or 0 if they are not known.
Operand as_own_elements(Operand operand, std::int64_t block_size, int turns);

void require_floats(const std::string& task, const std::vector<Operand>& operands, const std::vector<Block>& blocks);

// Throws if one writes a value that the other touches, since their threads would race.
void require_apart(const std::string& task, const Operand& first, const Operand& second,
                   const std::vector<Block>& blocks);

// A product with any strides, as the launch of an element kernel. It is slow for a large product, but every executor
// runs it and fuses around it.
Command as_element_kernel(const std::string& task, const MatrixProduct& product, const std::vector<Block>& blocks);

}  // namespace ganglion
