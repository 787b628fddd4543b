// Declares each command's options, with their help.
#pragma once

#include <CLI/CLI.hpp>

#include "runner/commands/commands.hpp"

namespace ganglion::runner {

void add_project_options(CLI::App& command, ProjectOptions& options);
void add_backend_options(CLI::App& command, BackendOptions& options);
void add_run_options(CLI::App& command, RunOptions& options);
void add_predict_options(CLI::App& command, PredictOptions& options);
void add_edit_options(CLI::App& command, EditOptions& options);
void add_sweep_options(CLI::App& command, SweepOptions& options);
void add_import_options(CLI::App& command, ImportOptions& options);
void add_export_options(CLI::App& command, ExportOptions& options);
void add_plugin_option(CLI::App& command, std::vector<std::string>& plugins);

}  // namespace ganglion::runner
