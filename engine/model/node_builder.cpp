#include "engine/model/node_builder.hpp"

#include <algorithm>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "engine/project/data_paths.hpp"

namespace ganglion {

NodeBuilder::NodeBuilder(Model& model, NodeId id, Diagnostics& diagnostics, bool with_inputs)
    : model_(model), id_(id), diagnostics_(diagnostics) {
  for (std::optional<Wire>& wire : model_.graph.nodes[id_].inputs) {
    inputs_.push_back(wire && with_inputs ? resolve(*wire) : BlockRef{});
  }
  built().gradient.passes.resize(inputs_.size());
  const auto is_no_image = [](const BlockRef& input) {
    return usual_row_kind(input.shape()) == RowKind::image && !input.holds_images();
  };
  if (std::ranges::any_of(inputs_, is_no_image)) set_row_kind(RowKind::vector);
}

void NodeBuilder::set_row_kind(RowKind kind) {
  built().results.row_kind = kind;
  for (BlockRef& input : inputs_) {
    if (input) input = view_of(input.id());
  }
}

// A node reads all of its inputs as rows of one kind, so that weights or constants of four axes can join either.
BlockRef NodeBuilder::view_of(BlockId id) const {
  const Block& block = model_.blocks[id];
  const bool is_image = model_.nodes[id_].results.is_image(block.shape);
  if (is_image == block.holds_images()) return model_.ref(id);
  Block seen = block;
  seen.row_kind = is_image ? RowKind::image : RowKind::vector;
  return {id, seen};
}

BlockRef NodeBuilder::resolve(Wire& wire) {
  const Node& source = graph().nodes[wire.source];
  std::vector<std::string> names;
  for (const BlockId id : model_.nodes[wire.source].blocks) {
    if (!model_.blocks[id].can_be_wired()) continue;
    names.push_back(model_.blocks[id].address.substr(source.address.size() + 1));
    if (names.back() != wire.block) continue;
    model_.blocks[id].on_demand = false;
    return model_.ref(id);
  }
  const NodeId owner = weights_owner(graph(), wire.source);
  const auto shared = model_.block_ids.find(graph().nodes[owner].address + "." + wire.block);
  if (owner != wire.source && shared != model_.block_ids.end() && model_.blocks[shared->second].role == Role::weight) {
    wire.source = owner;
    return model_.ref(shared->second);
  }
  if (const auto found = model_.block_ids.find(source.address + "." + wire.block); found != model_.block_ids.end()) {
    const bool is_count = !is_floating(model_.blocks[found->second].type);
    if (const std::string& key = source.type->outputs_property; !key.empty() && !is_count)
      throw PortError(input_count(), wire.line,
                      fmt::format("to wire '{}', add it to that node's '{}'", found->first, key));
    throw PortError(input_count(), wire.line,
                    fmt::format("'{}' is {}, which can be printed but not wired", found->first,
                                is_count ? "a count" : "a working block"));
  }
  if (const Described* absent = find_named(source.type->blocks, wire.block)) {
    throw PortError(
        input_count(), wire.line,
        fmt::format("'{}' has no '{}' to wire here. That block is {}", source.address, wire.block, absent->help));
  }
  throw PortError(input_count(), wire.line,
                  fmt::format("'{}' has no block '{}' that a wire can carry.{}", source.address, wire.block,
                              suggest(wire.block, names)));
}

void NodeBuilder::refuse_property(const std::string& name, const std::string& cause) const {
  throw LineError(properties().line(name), cause);
}

void NodeBuilder::refuse_input(int port, const std::string& cause) const {
  const std::optional<Wire>& wire = node().inputs.at(port);
  throw PortError(port, wire ? wire->line : 0, cause);
}

void NodeBuilder::warn_property(const std::string& name, const std::string& cause) const {
  diagnostics_.warn(properties().line(name) > 0 ? properties().line(name) : node().line, node().address, cause);
}

void NodeBuilder::warn_unused(std::initializer_list<const char*> names, const std::string& because) const {
  for (const char* name : names) {
    if (properties().was_given(name)) warn_property(name, fmt::format("'{}' has no effect {}", name, because));
  }
}

const Query* NodeBuilder::query() const {
  const auto own = std::ranges::find(model_.queries, node().address, &Query::node);
  return own != model_.queries.end() ? &*own : nullptr;
}

std::filesystem::path NodeBuilder::data_file(const std::string& name) const {
  return model_.nodes[id_].io.read_files.emplace_back(find_data_file(graph(), properties(), name));
}

BatchShare NodeBuilder::share_batch() {
  const int batch = properties().integer("batch");
  // Every rank gets the whole of a single row, such as a signal.
  if (ranks() == nullptr || batch == 1) return BatchShare::of(batch, {});
  if (const int count = ranks()->in_job().count; batch < count)
    refuse_property("batch", fmt::format("its batch of {} has no row for each of {} ranks", batch, count));
  if (model_.share && model_.share->total != batch)
    refuse_property("batch", fmt::format("its batch is {} and another source's is {}; ranks share out one size", batch,
                                         model_.share->total));
  return model_.share.emplace(BatchShare::of(batch, ranks()->in_job()));
}

int NodeBuilder::noise_offset(const std::string& name, const BlockRef& block) {
  built().results.noise_sizes[name] = block.size();
  if (model_.whole == nullptr || !model_.share) return 0;
  const std::map<std::string, int>& whole = model_.whole->nodes[id_].results.noise_sizes;
  const bool has_rows = whole.contains(name) && whole.at(name) != block.size();
  return has_rows ? model_.share->first * (block.size() / model_.share->rows) : 0;
}

bool NodeBuilder::learns_through_time() const {
  NodeId unit = node().unit;
  for (; model_.control[unit].unrolling; unit = graph().nodes[unit].unit) {
    if (model_.control[unit].iterations > 1) return true;
  }
  return model_.training[unit].window > 1;
}

Flow NodeBuilder::differentiable_input(int port) {
  const BlockRef value = input(port);
  if (!value) return {};
  const std::map<BlockId, BlockId>& deltas = training().deltas;
  const auto delta = deltas.find(value.id());
  if (delta == deltas.end()) return {value, {}};
  built().gradient.passes[port] = true;
  return {value, view_of(delta->second)};
}

bool NodeBuilder::comes_from_outside_unit(int port) const {
  NodeId id = node().inputs.at(port)->source;
  while (id != root_node && id != node().unit) id = graph().nodes[id].unit;
  return id != node().unit;
}

BlockRef NodeBuilder::gradientless_input(int port) {
  built().gradient.passes[port] = true;
  return input(port);
}

void NodeBuilder::require_size(const std::string& name, const Shape& shape) {
  if (element_count(shape) <= largest_block) return;
  refuse("'{}' would have the shape {}, and a block holds at most {} values", name, shape_text(shape),
         with_commas(largest_block));
}

BlockRef NodeBuilder::add_block_to(NodeId owner, const std::string& name, Role role, const Shape& shape,
                                   ElementType type) {
  if (role != Role::constant) require_size(name, shape);
  const BlockId id = model_.add_block({graph().nodes[owner].address + "." + name, role, type, shape, {}, {}});
  if (built().results.row_kind == RowKind::vector) model_.blocks[id].row_kind = RowKind::vector;
  model_.nodes[owner].blocks.push_back(id);
  return model_.ref(id);
}

BlockRef NodeBuilder::add_block(const std::string& name, Role role, const Shape& shape, ElementType type) {
  return add_block_to(id_, name, role, shape, type);
}

BlockRef NodeBuilder::add_constant(const std::string& name, Array values) {
  return add_constant(name, std::make_shared<const Array>(std::move(values)));
}

BlockRef NodeBuilder::add_constant(const std::string& name, std::shared_ptr<const Array> values) {
  BlockRef ref = add_block(name, Role::constant, values->shape, values->type);
  edit(ref).initial = [shared = std::move(values)] { return shared; };
  return ref;
}

BlockRef NodeBuilder::add_delta(NodeId holder, const BlockRef& value, const std::string& name) {
  BlockRef delta = add_block_to(holder, name + "_delta", Role::delta, value.shape(), ElementType::f32);
  Training& unit = training();
  unit.deltas[value.id()] = delta.id();
  (block(value).role == Role::weight ? unit.summed : unit.cleared).push_back(delta.id());
  if (std::optional<Unrolling>& loop = model_.control[node().unit].unrolling; loop && block(value).role != Role::weight)
    loop->cleared.push_back(delta.id());
  return delta;
}

Flow NodeBuilder::add_flow(const std::string& name, Role role, const Shape& shape, bool with_delta) {
  const BlockRef value = add_block(name, role, shape);
  return {value, with_delta ? add_delta(id_, value, name) : BlockRef{}};
}

BlockRef NodeBuilder::add_weight(NodeId owner, const std::string& name, const Shape& shape) {
  const auto found = model_.block_ids.find(graph().nodes[owner].address + "." + name);
  if (found == model_.block_ids.end()) return add_block_to(owner, name, Role::weight, shape, ElementType::f32);
  const Block& existing = model_.blocks[found->second];
  if (existing.shape != shape) {
    refuse("it needs '{}' in the shape {}, and another layer that shares them needs {}", existing.address,
           shape_text(shape), shape_text(existing.shape));
  }
  return model_.ref(found->second);
}

BlockRef NodeBuilder::add_weight_delta(NodeId holder, const BlockRef& weight, const std::string& name) {
  built().gradient.has_trained_weights = true;
  const std::map<BlockId, BlockId>& deltas = training().deltas;
  const auto found = deltas.find(weight.id());
  return found != deltas.end() ? model_.ref(found->second) : add_delta(holder, weight, name);
}

Flow NodeBuilder::add_trained_weight(const std::string& name, const Shape& shape, Initializer start) {
  Flow weight = add_shared_weight(weights_owner(graph(), id_), name, shape);
  if (start.scale != 0) initialize(weight.value, start);
  return weight;
}

Flow NodeBuilder::add_shared_weight(NodeId owner, const std::string& name, const Shape& shape) {
  Flow weight{add_weight(owner, name, shape), {}};
  if (!is_in_network()) return weight;
  if (model_.trainer_of(owner) == model_.trainer_of(id_)) {
    weight.delta = add_weight_delta(owner, weight.value, name);
    if (owner == id_) training().optimizer->add_update(*this, weight, name);
    return weight;
  }
  // As in a frozen layer, the gradient is there to be observed, and otherwise dropped.
  weight.delta = add_weight_delta(id_, weight.value, name);
  built().gradient.has_trained_weights = false;
  training().optimizer->note_borrowed(*this, weight.value, name);
  return weight;
}

void NodeBuilder::initialize(const BlockRef& block, Initializer start) {
  if (model_.owner_of(block.id()) != id_) return;
  const std::int64_t key = random_key(edit(block).address.substr(node().address.size() + 1));
  edit(block).initial = [start, key, shape = block.shape()] {
    return std::make_shared<Array>(start.values(shape, key));
  };
}

std::int64_t NodeBuilder::random_key(const std::string& purpose) const {
  return static_cast<std::int64_t>(stable_hash(fmt::format("{}:{}.{}", graph().seed, node().address, purpose)));
}

BlockRef NodeBuilder::add_random_key(const std::string& name) {
  Array key = Array::zeros(ElementType::i64, {1});
  key.values<std::int64_t>()[0] = random_key(name);
  return add_constant(name, std::move(key));
}

void NodeBuilder::add_task(Task task) {
  if (find_named(node().type->tasks, task.name) == nullptr)
    throw std::logic_error(fmt::format("the type {} does not list its task '{}'", node().type->name, task.name));
  built().tasks.push_back(std::move(task));
}

}  // namespace ganglion
