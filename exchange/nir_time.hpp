// How a NIR graph, which is in continuous time, runs in steps. Import and export must agree on it.
#pragma once

#include <set>

#include "formats/models/nir.hpp"

namespace ganglion::exchange {

// The constant by which imported equations know the time step. Export finds it there again.
constexpr const char* step_constant = "_step_seconds";

// snnTorch's 0.1 ms. A graph without time constants and delays gets 1, since programs mean its neurons to add their
// input once in a step.
double usual_time_step(const nir::Graph& graph);

// Throws an InputError unless it is a positive number that a float can hold.
void require_time_step(double dt);

// Whether it is a Delay of at least one step for all its values, so that its output is known before its input.
bool holds_back(const nir::Node& node, double dt);

// NIR's cycles need no Delay. These edges close those that have none, and carry the value of the step before.
std::set<nir::Edge> closing_edges(const nir::Graph& graph, double dt);

// If such a cycle can be entered at several nodes, programs differ in which edge is late. This gives, for each of them,
// the node at which `closing_edges` lets it start.
std::set<std::string> ambiguous_cycles(const nir::Graph& graph, double dt);

}  // namespace ganglion::exchange
