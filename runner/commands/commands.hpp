// The program's commands. Each throws an InputError for what the user can mend.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/model/ranks.hpp"

namespace ganglion::runner {

struct ProjectOptions {
  std::string path;
  std::vector<std::string> settings;
  std::optional<std::string> seed;
};

struct BackendOptions {
  std::string device = "auto";
  std::string executor = "auto";
  std::vector<std::string> skipped_passes;
};

struct RunOptions {
  std::optional<std::string> steps;
  std::optional<std::string> load;
  std::optional<std::string> resume;
  std::optional<std::string> save;
  std::optional<std::string> save_every;
  std::optional<std::string> keep;
  std::optional<std::string> validate_every;
  std::optional<std::string> best;
  std::optional<std::string> patience;
  std::optional<std::string> log;
  std::optional<std::string> plot;
  std::vector<std::string> tracked;
  std::optional<std::string> spike_log;
  std::vector<std::string> spikes;
  std::vector<std::string> printed;
  bool evaluate = false;
  bool json = false;
  bool validates_at_end = false;  // as a sweep's members do
};

struct SweepOptions {
  std::vector<std::string> varied;
  std::vector<std::string> uniform;
  std::vector<std::string> log_uniform;
  std::optional<std::string> samples;
  std::optional<std::string> repeats;
  std::optional<std::string> metric;
  std::optional<std::string> goal;
  std::optional<std::string> output;
  bool json_lines = false;
};

struct PredictOptions {
  std::vector<std::string> inputs;  // FILE or NODE=FILE
  std::optional<std::string> load;
  std::optional<std::string> output;
  std::optional<std::string> data;
  std::optional<std::string> printed;
  std::vector<std::string> carried;
  std::optional<std::string> prompt;
  std::optional<std::string> length;
  std::optional<std::string> temperature;
};

struct ImportOptions {
  std::string model;
  std::optional<std::string> weights;
  std::string output;
  std::vector<std::string> shapes;
  std::optional<std::string> loss;
  std::optional<std::string> dt;
};

struct ExportOptions {
  std::optional<std::string> load;
  std::string output;
  std::vector<std::string> printed;
  std::vector<std::string> inputs;
  std::optional<std::string> dt;
};

void import_model(const ImportOptions& options);
void export_model(const ProjectOptions& project, const ExportOptions& options);
void predict(const ProjectOptions& project, const BackendOptions& backend, const PredictOptions& options);
void run(const ProjectOptions& project, const BackendOptions& backend, const RunOptions& options);
void run_on_ranks(Ranks& ranks, const ProjectOptions& project, const BackendOptions& backend,
                  const RunOptions& options);

// `ranks` may be null.
void sweep(Ranks* ranks, const ProjectOptions& project, const BackendOptions& backend, const RunOptions& options,
           const SweepOptions& sweeping);
void check(const ProjectOptions& project);
void plan(const ProjectOptions& project, const BackendOptions& backend);
void plan_source(const ProjectOptions& project, const BackendOptions& backend);

// Lists every type if `type` is empty.
void describe_nodes(const std::string& type, bool as_source);
void write_node_manual();

struct EditOptions {
  std::string project;  // empty for the welcome page
  std::optional<std::string> steps;
  std::optional<std::string> screenshot;
  std::optional<std::string> record;
  std::optional<std::string> observer;
  std::optional<std::string> every;
  std::optional<std::string> fps;
  std::optional<std::string> size;
  std::optional<std::string> theme;
  std::optional<std::string> host;
  std::optional<std::string> attach;  // empty for the only run
  std::string device = "auto";
};

// The process becomes the editor.
[[noreturn]] void edit(const EditOptions& options, const std::vector<std::string>& plugins);

}  // namespace ganglion::runner
