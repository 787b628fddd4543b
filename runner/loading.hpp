// From the command line's words to a model and a backend.
#pragma once

#include "engine/runtime/checkpoints/checkpoint.hpp"
#include "engine/runtime/devices/backend.hpp"
#include "runner/commands/commands.hpp"

namespace ganglion::runner {

// The standard nodes, and those of the plug-ins that were loaded.
Registry& registry();

Project open_project(const ProjectOptions& options);

// Prints every warning and error, and then throws if there were errors.
Model checked_model(const Project& project, bool tells_warnings = true, const std::vector<Query>& queries = {});

void warn_of(const std::string& warning);
void warn(const std::vector<std::string>& warnings);

BackendRequest read_backend(const BackendOptions& options);

}  // namespace ganglion::runner
