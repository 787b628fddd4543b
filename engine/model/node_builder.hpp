// What a node type sees while it builds one node.
#pragma once

#include <filesystem>
#include <string>

#include "base/error.hpp"
#include "engine/model/flow.hpp"
#include "engine/model/initial_values.hpp"
#include "engine/model/model.hpp"

namespace ganglion {

class NodeBuilder {
 public:
  NodeBuilder(Model& model, NodeId id, Diagnostics& diagnostics, bool with_inputs);

  const Model& model() const { return model_; }  // as far as it is built
  const Graph& graph() const { return model_.graph; }
  const Node& node() const { return model_.graph.nodes[id_]; }
  const Properties& properties() const { return node().properties; }

  // Throws an error at the line of the property, or of the port's wire.
  [[noreturn]] void refuse_property(const std::string& name, const std::string& cause) const;
  [[noreturn]] void refuse_input(int port, const std::string& cause) const;
  void warn_property(const std::string& name, const std::string& cause) const;

  // Warns of each that the user gave, since it has no effect `because`.
  void warn_unused(std::initializer_list<const char*> names, const std::string& because) const;

  // Finds the file that a path property names.
  std::filesystem::path data_file(const std::string& name) const;

  // Null unless there is one for this node.
  const Query* query() const;

  // Null unless several processes share out the batch.
  Ranks* ranks() const { return model_.ranks; }

  // For a source, of its property `batch`. Without ranks it is all of it.
  BatchShare share_batch();

  // For noise in a block with the batch first: how many of its values the ranks before this one draw.
  int noise_offset(const BlockRef& block) {
    built().results.draws_noise = true;
    return model_.share ? model_.share->first * (block.size() / block.length(0)) : 0;
  }

  // The same for noise that may have no rows, as that for a weight has not. `name` tells it from the node's others.
  int noise_offset(const std::string& name, const BlockRef& block);

  int input_count() const { return static_cast<int>(inputs_.size()); }
  BlockRef input(int port) const { return inputs_.at(port); }  // empty if not wired
  Flow differentiable_input(int port);

  bool comes_from_outside_unit(int port) const;

  // For a signal or a shape, of which nobody expects a gradient, so that cutting one gets no warning.
  BlockRef gradientless_input(int port);
  const Block& block(const BlockRef& ref) const { return model_.blocks[ref.id()]; }

  // Throws if a block of this shape would be too large for a kernel.
  static void require_size(const std::string& name, const Shape& shape);

  // Blocks of four axes or more hold images, unless such an input does not. This overrules that for the inputs and
  // the blocks that the node asks for from now on.
  void set_row_kind(RowKind kind);

  BlockRef add_block(const std::string& name, Role role, const Shape& shape, ElementType type = ElementType::f32);
  BlockRef add_constant(const std::string& name, Array values);
  BlockRef add_constant(const std::string& name, std::shared_ptr<const Array> values);
  BlockRef add_counter(const std::string& name) { return add_block(name, Role::state, {1}, ElementType::i64); }
  Flow add_flow(const std::string& name, Role role, const Shape& shape, bool with_delta);
  // A value and a delta that the node's own tasks write whole, so the delta is never cleared.
  Flow add_scratch_flow(const std::string& name, const Shape& shape) {
    return {add_block(name, Role::scratch, shape), add_block(name + "_delta", Role::scratch, shape)};
  }

  BlockRef own_block(const std::string& name) const {
    return model_.ref(model_.block_ids.at(node().address + "." + name));
  }
  Block& edit(const BlockRef& ref) { return model_.blocks[ref.id()]; }

  // In a network it gets a delta, and the network's optimiser changes it in the node's task `update`. If the node
  // shares another's weights, it is that node's.
  Flow add_trained_weight(const std::string& name, const Shape& shape, Initializer start = {});

  // The same for a weight of `owner`, which may be this node. Only the owner's network updates it.
  Flow add_shared_weight(NodeId owner, const std::string& name, const Shape& shape);

  // Random values follow from the seed and the block's address. A shared weight is left to its owner.
  void initialize(const BlockRef& block, Initializer start);

  // A weight of `owner` that no optimiser changes, made by whichever of its users is built first.
  BlockRef add_weight(NodeId owner, const std::string& name, const Shape& shape);

  // The gradient of a weight in this node's network, which is a block of `holder`.
  BlockRef add_weight_delta(NodeId holder, const BlockRef& weight, const std::string& name);

  // From the seed, the node's address and `purpose`.
  std::int64_t random_key(const std::string& purpose) const;
  BlockRef add_random_key(const std::string& name);

  // A task is a function of Commands, or has one named `execute`.
  template <class T>
  void add_task(const std::string& name, Stage stage, T task) {
    if constexpr (std::is_invocable_v<T, Commands&>) {
      add_task({name, stage, std::move(task)});
    } else {
      add_task({name, stage, [task = std::move(task)](Commands& commands) { task.execute(commands); }});
    }
  }

  // For a task with a `forward` and a `backward`.
  template <class T>
  void add_passes(const T& task) {
    add_task("forward", Stage::forward, [task](Commands& commands) { task.forward(commands); });
    add_task("backward", Stage::backward, [task](Commands& commands) { task.backward(commands); });
  }

  std::int64_t runs_of_a_step() const { return model_.runs_of_a_step(id_); }
  bool may_be_skipped() const { return model_.may_be_skipped(id_); }

  NodeId id() const { return id_; }
  BuiltNode& built() { return model_.nodes[id_]; }
  // Of this node, which is a unit.
  ControlFlow& own_control() { return model_.control[id_]; }
  Training& own_training() { return model_.training[id_]; }

  // See Model::trainer_of.
  Training& training() { return model_.training[model_.trainer_of(id_)]; }
  bool is_in_network() const { return model_.training[model_.trainer_of(id_)].carries_gradients(); }

  // Whether a gradient can go from one run of the node to the one before, in a window or a loop.
  bool learns_through_time() const;

 private:
  BlockRef view_of(BlockId id) const;
  BlockRef resolve(Wire& wire);  // one that names a shared weight is moved to its owner
  BlockRef add_block_to(NodeId owner, const std::string& name, Role role, const Shape& shape, ElementType type);
  BlockRef add_delta(NodeId holder, const BlockRef& value, const std::string& name);
  void add_task(Task task);

  Model& model_;
  NodeId id_;
  Diagnostics& diagnostics_;
  std::vector<BlockRef> inputs_;
};

}  // namespace ganglion
