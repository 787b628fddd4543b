// The evaluation of agents: whole episodes, without exploring or learning.
#pragma once

#include "engine/runtime/evaluation.hpp"

namespace ganglion {

// Those that take exactly one step in each step of the project.
std::vector<NodeId> worlds_to_play(const Model& model);

// The mean and the standard deviation of the returns in each of those worlds. It leaves the memory as it was.
std::vector<Score> play_episodes(const Model& model, const Backend& backend, Memory& memory);

}  // namespace ganglion
