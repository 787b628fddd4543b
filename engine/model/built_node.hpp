// What building a node leaves behind: its blocks and tasks, and what it tells each part of the engine.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/model/block.hpp"
#include "engine/model/data_source.hpp"
#include "engine/model/host_ring.hpp"

namespace ganglion {

class Commands;
class Memory;
class NodeSetup;

namespace equations {
struct System;
}

// A unit finishes each stage for all of its nodes before the next.
enum class Stage {
  enter,  // in a Loop, before its first iteration
  forward,
  latch,  // sees everything that the forward pass computed

  // Only where a network learns. The first three are those above, backwards.
  latch_backward,
  backward,  // in reverse order, and so are a node's own tasks
  enter_backward,
  measure,  // sees every gradient before any weight changes
  update,

  rule,  // at the end of each run in which TaskContext::adapts holds
};

struct Task {
  std::string name;
  Stage stage;
  std::function<void(Commands&)> execute;
};

// A figure that evaluation reports: the sum of `totals` over the sum of `counts`, or over the number of rows.
struct Metric {
  BlockRef result;
  BlockRef totals;
  BlockRef counts;
};

// What a loss predicts, and what it is held against.
struct PredictionAndTarget {
  BlockRef prediction;
  BlockRef target;
  bool picks_a_class;  // the prediction holds a probability for each, or that of the second of two
};

// For evaluation, prediction and the progress line.
struct NodeMeasures {
  std::vector<Metric> metrics;
  BlockRef objective;  // a value that its network minimises
  float objective_weight = 1;
  std::optional<PredictionAndTarget> predicts;
};

struct Assertion {
  BlockRef failed_run;  // 0 until it fails
  std::string message;
  bool is_users_test = false;  // an Assert's; the others are limits, beyond which the results are wrong
};

// Its dealings with files and with the host.
struct NodeIo {
  std::vector<std::filesystem::path> read_files;
  std::filesystem::path written_file;
  std::vector<HostRing> rings;
  std::optional<Assertion> assertion;
};

// For the check of a network's gradient paths.
struct NodeGradient {
  bool has_trained_weights = false;
  std::vector<bool> passes;  // for each input
};

// What its type's traits cannot say of its results, since it depends on properties or shapes.
struct NodeResults {
  bool mixes_rows = false;
  bool broadcasts_matrices =
      false;  // its ports of the kind `matrix` get stacks of them, and so are of the kind `broadcast`
  std::string why_learning_mixes_rows;     // empty if it does not
  bool draws_noise = false;                // for each row of the whole batch
  std::map<std::string, int> noise_sizes;  // of noise that may have no rows
  std::string last_function;               // the name of the one that its `output` comes from, if it tells
  std::map<BlockId, int> first_channels;   // where each output that is a part of the input starts in it
  RowKind row_kind = RowKind::image;       // of its blocks and inputs of four axes or more

  bool is_image(const Shape& shape) const {
    return row_kind == RowKind::image && usual_row_kind(shape) == RowKind::image;
  }
};

struct BuiltNode {
  bool built = false;
  std::vector<BlockId> blocks;
  std::vector<Task> tasks;
  std::function<void(NodeSetup&)> setup;     // runs once on the device, before the tasks record the step that will run
  std::function<void(Memory&)> adopt_state;  // runs before the next step, once the host has changed any block
  std::optional<DataSource> source;
  NodeMeasures measures;
  NodeIo io;
  NodeGradient gradient;
  NodeResults results;
  std::shared_ptr<const equations::System> equations;  // of a node that is written so, for the analysis of its rows
  std::vector<std::string> live_constants;             // those of its `constants` that set only constant blocks
};

}  // namespace ganglion
