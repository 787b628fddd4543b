// Where a simulation's weights come from, and so what they may be used for.
#pragma once

#include <functional>
#include <memory>

#include "engine/runtime/checkpoints/graph_changes.hpp"
#include "engine/runtime/checkpoints/trained_rows.hpp"

namespace ganglion {

class Provenance {
 public:
  // The weights were given these values. Nothing is known of a null setup, which fits any model. `doubts` were
  // already held against them there.
  void note_weights(const Model& model, const std::vector<std::string>& addresses, std::shared_ptr<const Setup> setup,
                    Doubts doubts = {});

  // The same for a file's. If they are all of the model's weights, what the earlier ones were trained on is forgotten.
  void note_load(const Model& model, const std::vector<std::string>& addresses, std::shared_ptr<const Setup> setup,
                 Doubts doubts = {});

  // Steps have changed these weights to suit the setup, and all weights that they depend on.
  void note_training(const Model& model, const std::vector<NodeId>& learners,
                     const std::shared_ptr<const Setup>& setup);

  // They have their first values again. What is known of a weight of another shape stays, since undo may restore it.
  void forget(const Model& model, const std::vector<std::string>& addresses);

  void note_rows(const std::vector<TrainedRows>& rows);
  void rename(const std::function<std::string(const std::string& address)>& moved);

  // Whether any weight was loaded or trained.
  bool has_a_past() const { return has_a_past_; }
  const std::vector<TrainedRows>& rows() const { return rows_; }

  // Those that were neither given nor trained. A data set measures its own.
  std::vector<std::string> untrained_weights(const Model& model) const;

  // Null unless all weights come from one.
  std::shared_ptr<const Setup> only_setup() const;
  Provenance of_nodes(const Model& model, const std::set<NodeId>& nodes) const;
  std::optional<DataRecipe> recipe_of(const std::string& dataset) const;

  // The nodes that have changed since their weights were trained.
  Doubts changes(const Setup& now, const Registry& registry) const;

  // Throws an InputError if a test row may have been trained on.
  void require_new_test_rows(const Model& model) const;

 private:
  struct Origin {
    std::shared_ptr<const Setup> setup;
    Doubts doubts;
  };
  struct Weight {
    Shape shape;
    std::shared_ptr<const Origin> origin;
  };

  bool knows(const Block& block) const;

  std::map<std::string, Weight> weights_;
  std::vector<TrainedRows> rows_;
  bool has_a_past_ = false;
};

}  // namespace ganglion
