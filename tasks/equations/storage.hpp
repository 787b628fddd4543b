// Where the values of a term lie. A sequence is stored as [batch, time, ...], so that each row of a block is one sample
// through all its time steps. That is the layout in which a recurrence stays on the chip.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "engine/ir/commands.hpp"
#include "engine/model/node_builder.hpp"
#include "tasks/equations/terms.hpp"

namespace ganglion::equations {

using Steps = std::vector<std::function<void(Commands&)>>;

struct Located {
  TensorView view;
  bool has_time = false;           // as the view's first axis, before those of the term
  std::optional<BlockId> doubles;  // the same values in the same layout, for what follows from `step`

  // In a time loop.
  Located now() const { return has_time ? Located{view.now(0)} : *this; }

  // With an axis of time, which repeats a value that has none. Its axes are in the order of a sequence's block.
  TensorView as_sequence(int time_steps) const;
};

// Applies a term that is a view. It is empty for a reshape that has to copy.
std::optional<Located> viewed(const Term& term, Located input);

// Adds a node's working blocks.
class Storage {
 public:
  Storage(NodeBuilder& builder, int time_steps) : builder_(builder), time_steps_(time_steps) {}

  int time_steps() const { return time_steps_; }
  NodeBuilder& builder() { return builder_; }

  Shape block_shape(Shape shape, bool has_time) const;
  Located locate(const BlockRef& block, const Shape& shape, bool has_time) const;
  BlockRef block(BlockId id) const { return builder_.model().ref(id); }

  // No formula can spell these names.
  BlockRef add_scratch(const Shape& shape, ElementType type = ElementType::f32);
  Located add_scratch(const Shape& shape, bool has_time);
  BlockRef add_constant(Array values);
  BlockRef ones(int count);
  BlockRef live_number(TermId term, double value);

  // The block whose values are the view's in the same order, if there is one.
  BlockRef whole_block(const TensorView& view) const;

  // That block, or a new one that `steps` fill.
  BlockRef dense(const TensorView& view, Steps& steps);

 private:
  NodeBuilder& builder_;
  int time_steps_;
  int blocks_ = 0;
  std::map<int, BlockRef> ones_;
  std::map<TermId, BlockRef> live_numbers_;
};

}  // namespace ganglion::equations
