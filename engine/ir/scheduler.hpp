#pragma once

#include "engine/ir/command.hpp"
#include "engine/model/model.hpp"

namespace ganglion {

enum class Purpose { run, evaluation };

// Runs every task that is switched on, in the order of a step, and returns what they recorded.
Program record_step(const Model& model, Purpose purpose, Convolvers convolvers = Convolvers::none);

// Gives each network that does not update at every step the blocks that this takes.
void add_control_blocks(Model& model);

}  // namespace ganglion
