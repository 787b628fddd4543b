// Reads the keys of a Synapses node that say which connections it has.
#pragma once

#include <set>

#include "engine/model/node_builder.hpp"
#include "tasks/spiking/drawing.hpp"

namespace ganglion::spiking {

// Whether the connections can be known before the input is: they come from a file, or every projection has `from`.
bool names_its_neurons(const Properties& properties);

// `neurons` is the size of the input, if that is known. `used` gets the constants that they depend on.
std::vector<Projection> read_projections(NodeBuilder& builder, std::optional<int> neurons, std::set<std::string>& used);

// The same for a node with a `file`.
ConnectionList read_connection_file(NodeBuilder& builder, const Wiring& sizes, std::optional<int> neurons,
                                    std::set<std::string>& used);

// For those of a file that lacks them: the node's own weight and delay.
Projection default_values(NodeBuilder& builder, std::set<std::string>& used);

}  // namespace ganglion::spiking
