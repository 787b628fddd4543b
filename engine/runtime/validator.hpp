// Measures a run on its validation rows as it goes, keeps the weights that did best, and says when to stop early.
#pragma once

#include <map>
#include <optional>

#include "engine/runtime/pace.hpp"
#include "engine/runtime/simulation.hpp"

namespace ganglion {

struct ValidationPlan {
  // Between validations. With neither, it is an epoch if `best` is set, and otherwise only the end is measured.
  std::int64_t steps = 0;
  double seconds = 0;
  std::string best;           // the score that chooses the weights; with a `patience`, the first loss by default
  std::int64_t patience = 0;  // validations without a gain, after which it stops; 0 for never

  bool operator==(const ValidationPlan&) const = default;
};

struct Validation {
  std::int64_t step = 0;
  std::vector<Score> scores;
  bool is_best = false;  // so far
};

// What a checkpoint needs for the choice to go on exactly.
struct SavedValidation {
  std::string record;                    // as JSON
  std::map<std::string, Array> weights;  // the best or the latest, whichever the checkpoint's own are not
};

// The plan of the run that wrote this record. Throws an InputError.
ValidationPlan plan_of_saved_validation(const std::string& record);

// Whether the weights beside this record are the latest, from which a resumed run goes on.
bool keeps_latest_weights(const std::string& record);

class Validator {
 public:
  // Throws an InputError if the model has no validation rows, or no such score.
  Validator(Simulation& simulation, ValidationPlan plan);

  const ValidationPlan& plan() const { return plan_; }
  const std::vector<std::string>& addresses() const { return addresses_; }  // of the scores, in their order

  // As many of the steps as do not pass a validation.
  std::int64_t steps_until_due(std::int64_t steps) const;
  bool is_due() const;
  bool has_run_out_of_patience() const { return plan_.patience > 0 && without_gain_ >= plan_.patience; }

  // It changes nothing in the simulation.
  const Validation& validate();

  // Ends the run, and puts the best weights in place. If it `measures`, the last step is a candidate too, and its
  // validation is returned unless it had one already. A resumed run knows nothing of that one.
  std::optional<Validation> finish(bool measures);

  // After `finish`, that of the weights which the simulation has. Empty if they were never measured.
  const std::optional<Validation>& result() const { return result_; }

  const std::optional<Validation>& best() const { return best_; }

  // Empty unless it chooses weights.
  std::optional<SavedValidation> saved() const;

  // With the best weights. Returns false, and starts afresh, if another score chose them.
  bool go_on_from(SavedValidation saved);

 private:
  Validation measure();
  std::map<std::string, Array> read_weights();

  Simulation& simulation_;
  ValidationPlan plan_;
  std::vector<std::string> addresses_;
  std::int64_t validated_step_;
  Clock::time_point validated_at_ = Clock::now();
  std::optional<Validation> last_;
  std::optional<Validation> best_;
  std::optional<Validation> result_;
  std::int64_t without_gain_ = 0;
  std::map<std::string, Array> other_weights_;  // the best, until `finish` swaps them for the latest
  bool has_swapped_ = false;
};

}  // namespace ganglion
