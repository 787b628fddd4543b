// A graph with its shapes settled: every block and task, and still no device memory.
#pragma once

#include <any>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "engine/model/block.hpp"
#include "engine/model/host_ring.hpp"
#include "engine/model/ranks.hpp"
#include "engine/project/graph.hpp"
#include "engine/project/order.hpp"

namespace ganglion {

class Commands;
struct DataRecipe;

// A unit finishes each stage for all of its nodes before the next. Only a unit that learns gets past the second.
enum class Stage {
  forward,
  latch,     // sees everything that the forward pass computed
  backward,  // in reverse order, and so are a node's own tasks
  measure,   // sees every gradient before any weight changes
  update,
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

// What tells a user which sample is which.
struct RowNames {
  std::string title;
  std::vector<std::string> names;  // empty if their order is enough
};

// New rows for a data set, in place of its own files. They become its test rows.
struct Query {
  std::string node;
  std::filesystem::path input;
  std::shared_ptr<const DataRecipe> recipe;
};

// A hash of each sample's features and targets as the file has them, before any filling or scaling. It does not
// depend on the sample's place or on the other rows, so it finds the sample again after the file or the split changes.
struct RowHashes {
  std::vector<std::uint64_t> training;
  std::vector<std::uint64_t> test;
};

struct DataSource {
  int batch;
  std::int64_t rows;  // 0 if they never repeat
  std::int64_t test_rows;
  std::string why_no_test_rows;
  std::shared_ptr<const DataRecipe> recipe;  // null unless it can take a query
  std::shared_ptr<const RowNames> row_names;
  std::function<std::shared_ptr<const RowHashes>()> row_hashes;  // empty if the rows are drawn, or a query's
};

// Signals that must all be as wanted, and where the result goes.
struct Conditions {
  struct Wanted {
    BlockRef signal;
    bool raised;
  };

  std::vector<Wanted> all;
  BlockRef met;
  BlockRef unmet;
};

// How a network that does not update at every step knows when to.
struct UpdateGate {
  BlockRef filled;  // steps of the window so far
  BlockRef slot;
  std::map<BlockId, BlockId> pasts;  // for each block that the backward pass reads, one with a slot for each step
};

struct Assertion {
  BlockRef failed_run;  // 0 until it fails
  std::string message;
};

struct BuiltNode {
  bool built = false;
  std::vector<BlockId> blocks;
  std::vector<Task> tasks;
  std::vector<Metric> metrics;
  BlockRef objective;  // a value that its network minimises
  float objective_weight = 1;
  std::optional<DataSource> source;
  std::optional<PredictionAndTarget> predicts;
  std::vector<std::filesystem::path> read_files;
  std::filesystem::path written_file;
  std::vector<HostRing> rings;
  std::optional<Assertion> assertion;
  bool has_trained_weights = false;
  bool stops_gradient = false;        // by design
  std::vector<bool> passes_gradient;  // for each input

  // Of a unit.
  bool carries_gradients = false;
  bool learns = false;
  std::map<BlockId, BlockId> deltas;  // of the blocks that its nodes use
  std::vector<BlockId> cleared;       // before each step's backward pass
  std::vector<BlockId> summed;        // cleared only once for each update
  int window = 1;
  int iterations = 1;
  std::optional<std::int64_t> rate_ends_after;  // this many updates, from which on its schedule gives a rate of 0
  BlockRef when;                                // empty if it always runs
  Conditions to_learn;                          // known before the unit runs; if they fail, it only runs forward
  Conditions to_update;                         // computed inside it
  std::optional<UpdateGate> gate;
  std::any context;
};

struct Model {
  Graph graph;
  std::vector<Query> queries;
  Ranks* ranks = nullptr;  // among which its sources share out their batch
  std::optional<BatchShare> share;
  Order order;
  std::vector<BuiltNode> nodes;
  std::vector<Block> blocks;
  std::unordered_map<std::string, BlockId> block_ids;

  BlockRef ref(BlockId id) const { return {id, blocks[id]}; }
  BlockId add_block(Block block);

  const Block* find_block(const std::string& address) const;  // null if there is none

  // Throws an InputError that suggests the nearest address.
  BlockId block_at(const std::string& address) const;

  // Whether an If around the node can keep it from running.
  bool may_be_skipped(NodeId id) const;

  // At most, given the loops around the node, and capped well beyond any block's size.
  std::int64_t runs_of_a_step(NodeId id) const;

  // Every node that was built, in the order of a step.
  std::vector<NodeId> running_order() const;
};

// Builds every node that it can. The model may run only if there are no errors.
Model build_model(const Project& project, const Registry& registry, Diagnostics& diagnostics,
                  const std::vector<Query>& queries = {}, Ranks* ranks = nullptr);

}  // namespace ganglion
