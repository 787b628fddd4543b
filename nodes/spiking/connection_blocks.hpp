// The blocks that all kinds of synapses have: the lists of connections, their picture, and the sums that are on their
// way.
#pragma once

#include "engine/model/node_builder.hpp"
#include "kernels/spiking/connections.hpp"
#include "tasks/spiking/wiring.hpp"

namespace ganglion::spiking {

template <class T>
std::shared_ptr<const Array> array_of(const std::vector<T>& values) {
  Array array = Array::zeros(std::is_same_v<T, float> ? ElementType::f32 : ElementType::i32,
                             {std::max<std::int64_t>(std::ssize(values), 1)});
  std::ranges::copy(values, array.values<T>().begin());
  return std::make_shared<const Array>(std::move(array));
}

// Its values are made only when they are first read.
BlockRef add_wiring(NodeBuilder& builder, const std::string& name, std::int64_t length, ElementType type,
                    std::function<std::shared_ptr<const Array>()> values = {});

// `pre`, `post`, `delay` and `weights`, and the reverse.
void add_lists(NodeBuilder& builder, const ConnectionList& list, bool is_plastic);
ConnectionList lists_of(const NodeBuilder& builder);

// Adds the block `matrix`, and returns the kernel that fills it, without its tables.
kernels::PictureConnections add_picture(NodeBuilder& builder, const Wiring& wiring, Role role);

struct Arrivals {
  BlockRef coarse;
  BlockRef fine;
  BlockRef runs;
  BlockRef failed_run;

  Arrivals(NodeBuilder& builder, const Wiring& wiring, int slots);

  // Throws an InputError unless a ring of so many slots fits in `room`.
  static Shape shape_for(const Wiring& wiring, int slots, std::size_t room);
};

}  // namespace ganglion::spiking
