#include "nodes/spiking/connection_blocks.hpp"

#include "base/limits.hpp"
#include "base/text.hpp"
#include "engine/compiler/plan.hpp"

namespace ganglion::spiking {
namespace {

template <class T>
std::vector<T> list_in(const NodeBuilder& builder, const char* name) {
  const std::shared_ptr<const Array> array = builder.block(builder.own_block(name)).initial();
  return {array->values<T>().begin(), array->values<T>().end()};
}

}  // namespace

BlockRef add_wiring(NodeBuilder& builder, const std::string& name, std::int64_t length, ElementType type,
                    std::function<std::shared_ptr<const Array>()> values) {
  BlockRef block = builder.add_block(name, Role::constant, {std::max<std::int64_t>(length, 1)}, type);
  builder.edit(block).is_wiring = true;
  builder.edit(block).initial = std::move(values);
  return block;
}

void add_lists(NodeBuilder& builder, const ConnectionList& list, bool is_plastic) {
  for (const auto& [name, values] : {std::pair("pre", &list.pre), {"post", &list.post}, {"delay", &list.delay}}) {
    const BlockRef block =
        add_wiring(builder, name, std::ssize(*values), ElementType::i32, [array = array_of(*values)] { return array; });
    // Learned weights belong to their pairs of neurons.
    builder.edit(block).gives_meaning = is_plastic && values != &list.delay;
  }
  const BlockRef weights =
      builder.add_block("weights", is_plastic ? Role::weight : Role::constant, {std::ssize(list.weights)});
  builder.edit(weights).is_wiring = !is_plastic;
  builder.edit(weights).initial = [array = array_of(list.weights)] { return array; };
}

ConnectionList lists_of(const NodeBuilder& builder) {
  return {list_in<int>(builder, "pre"), list_in<int>(builder, "post"), list_in<int>(builder, "delay"),
          list_in<float>(builder, "weights")};
}

kernels::PictureConnections add_picture(NodeBuilder& builder, const Wiring& wiring, Role role) {
  constexpr int longest_side = 256;
  const auto of_a_row = static_cast<int>(ceil_div(wiring.neurons, longest_side));
  const auto of_a_column = static_cast<int>(ceil_div(wiring.units, longest_side));
  const BlockRef picture =
      builder.add_block("matrix", role, {ceil_div(wiring.neurons, of_a_row), ceil_div(wiring.units, of_a_column)});
  builder.edit(picture).on_demand = role == Role::output;
  return {.picture = picture,
          .neurons = wiring.neurons,
          .units = wiring.units,
          .neurons_of_a_row = of_a_row,
          .units_of_a_column = of_a_column,
          .end_mask = -1};
}

Shape Arrivals::shape_for(const Wiring& wiring, int slots, std::size_t room) {
  Shape shape{slots, wiring.batch, wiring.units};
  if (const std::size_t bytes = 2 * sizeof(std::int64_t) * element_count(shape); bytes > room) {
    refuse("with delays of up to {}, the spikes on their way to {} take {}, and there are only {}",
           counted(slots, "step"), counted(std::int64_t{wiring.batch} * wiring.units, "unit"), bytes_text(bytes),
           bytes_text(room));
  }
  return shape;
}

Arrivals::Arrivals(NodeBuilder& builder, const Wiring& wiring, int slots)
    : coarse(builder.add_block("in_flight", Role::state, shape_for(wiring, slots, limits::memory_bytes()),
                               ElementType::i64)),
      fine(builder.add_block("in_flight_fine", Role::state, coarse.shape(), ElementType::i64)),
      runs(builder.add_counter("runs")),
      failed_run(builder.add_counter("failed_run")) {}

}  // namespace ganglion::spiking
