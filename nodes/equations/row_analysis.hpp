// Whether equations treat each row of a batch by itself, and alike.
//
// A node's own terms cannot tell. Their sizes are plain numbers, so the batch looks like any axis of its length, and
// with a batch of one a sum over the rows has vanished altogether. So the node is built again for two other batches.
// An axis that differs between those holds the rows, and anything else that differs depends on the batch's size.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "nodes/equations/needed_terms.hpp"

namespace ganglion::equations {

bool runs_a_rule(const Model& model, NodeId id);

// A node's batch as it was built, and the inputs whose first axis that is.
struct Batch {
  std::int64_t rows;
  std::vector<bool> inputs;
};

// A node as it would be with another number of rows. It keeps the blocks of its weights.
class Rebatched {
 public:
  // Throws an InputError if its equations do not allow that number.
  Rebatched(Model model, NodeId id, const Batch& batch, std::int64_t rows);

  const Model& model() const { return model_; }  // in which only this node is of use
  const System& system() const { return *system_; }
  std::int64_t rows() const { return rows_; }

 private:
  Model model_;
  std::shared_ptr<const System> system_;
  std::int64_t rows_;
};

class RowAnalysis {
 public:
  static constexpr int no_axis = -1;

  RowAnalysis(const Model& model, NodeId id, const Batch& batch);

  // What ties the rows of these results to each other or to their places in the batch, as a clause that starts with
  // "it". It is empty if nothing does, and then each result has its rows first or none at all.
  std::string obstacle_to(const std::vector<std::string>& results, bool in_inference) const;

  // The same for a rank, which must also draw its own rows' noise, gather every name and agree on the rule's weights.
  std::string obstacle_on_ranks(bool runs_rule) const;

  // These need a result without an obstacle. The terms are those of the probe.
  const Rebatched& probe() const { return *probe_; }
  int row_axis(TermId id) const { return axes_[id]; }
  bool has_rows(const std::string& result) const { return axes_[probe_->system().results.at(result).id] != no_axis; }

 private:
  const char* compare(TermId id, const Rebatched& other);
  const char* check_operation(TermId id) const;
  std::string obstacle_among(const NeededTerms& needed) const;
  bool has_rows_first(Tensor term) const;

  std::unique_ptr<const Rebatched> probe_;
  std::string failure_;  // of the whole node
  std::vector<int> axes_;
  std::vector<const char*> obstacles_;  // of each term's own operation, or null
};

}  // namespace ganglion::equations
