#include "engine/runtime/run_controller.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "engine/model/upstream.hpp"
#include "engine/runtime/checkpoints/lasting_outputs.hpp"
#include "engine/runtime/checkpoints/shareable_project.hpp"
#include "engine/runtime/schedule_end.hpp"
#include "engine/runtime/validation_rows.hpp"

namespace ganglion {
namespace {

RunController::Options with_outputs(RunController::Options options, const std::vector<std::string>& outputs) {
  SimulationOptions& simulation = options.simulation;
  if (!simulation.observe_outputs)
    simulation.observed.insert(simulation.observed.end(), outputs.begin(), outputs.end());
  return options;
}

}  // namespace

RunController::RunController(Project project, const Registry& registry, Model model, Options options, Lineage lineage)
    : project_(std::move(project)),
      registry_(registry),
      lasting_outputs_(options.may_be_saved ? lasting_outputs(model) : std::vector<std::string>{}),
      options_(with_outputs(std::move(options), lasting_outputs_)),
      simulation_(std::move(model), options_.simulation),
      lineage_(std::move(lineage)),
      files_(options_.may_be_saved ? digests_of_read_files(simulation_.model()) : FileDigests{}) {
  simulation_.set_steps_done(lineage_.steps);
  note_group_files();
}

void RunController::allow_saving() {
  if (options_.may_be_saved) return;
  files_ = digests_of_read_files(simulation_.model());
  lasting_outputs_ = lasting_outputs(simulation_.model());
  options_ = with_outputs(std::move(options_), lasting_outputs_);
  options_.may_be_saved = true;
}

void RunController::warn(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) {
    if (warned_.insert(warning).second) options_.warn(warning);
  }
}

const std::shared_ptr<const Setup>& RunController::setup() {
  if (setup_) return setup_;
  Setup own{shareable(project_, registry_), {}};
  const Model& model = simulation_.model();
  for (NodeId id = 1; id < std::ssize(model.nodes); ++id) {
    const std::optional<DataSource>& source = model.nodes[id].source;
    if (source && source->recipe) own.recipes[model.graph.nodes[id].address] = *source->recipe;
  }
  return setup_ = std::make_shared<const Setup>(std::move(own));
}

// They may be edited while it runs.
void RunController::note_group_files() {
  if (simulation_.model().graph.files.size() > 1) setup();
}

// The nodes whose weights a step changes, and the losses that they learn from.
const std::vector<NodeId>& RunController::learners() {
  if (learners_) return *learners_;
  const Model& model = simulation_.model();
  std::set<NodeId> nodes;
  for (const Command& command : simulation_.program()) {
    for (const Operand& operand : command.operands) {
      const Block& block = model.blocks[operand.block];
      if (operand.writes() && block.role == Role::weight) nodes.insert(model.owner_of(block.address));
    }
  }
  for (NodeId id = 1; id < std::ssize(model.nodes) && !nodes.empty(); ++id) {
    if (model.nodes[id].measures.objective && model.training[model.trainer_of(id)].learns) nodes.insert(id);
  }
  return learners_.emplace(nodes.begin(), nodes.end());
}

// Populations, ranks and the debugger take their steps themselves, so the count tells of training.
void RunController::note_steps() {
  if (std::exchange(lineage_.steps, simulation_.steps_done()) == simulation_.steps_done()) return;
  const Model& model = simulation_.model();
  std::vector<NodeId> nodes = learners();
  std::erase_if(nodes, [&](NodeId id) {
    const std::string rate = model.graph.nodes[model.trainer_of(id)].address + ".base_rate";
    return model.block_ids.contains(rate) && simulation_.read(rate).values<float>()[0] == 0;
  });
  if (!nodes.empty()) lineage_.provenance.note_training(model, nodes, setup());
}

RunController::Lineage RunController::lineage() {
  note_steps();
  return lineage_;
}

void RunController::go_back(Lineage lineage) {
  lineage_ = std::move(lineage);
  restored_.reset();
  resumed_validation_.reset();
  validator_.reset();
  simulation_.set_steps_done(lineage_.steps);
  simulation_.close_streams();
  simulation_.note_outside_change();
}

void RunController::take_live_properties(Project project, const Model& before, const Model& now) {
  if (&before != &now) {
    note_steps();
    simulation_.take_constants(before, now);
  }
  project_ = std::move(project);
  setup_.reset();
  note_group_files();
}

void RunController::run(std::int64_t steps, const OnTrace& on_trace) {
  for (std::int64_t count = 0; steps > 0; steps -= count)
    simulation_.run(count = steps_before_schedule_ends(simulation_, steps), on_trace);
}

std::int64_t RunController::launch(std::int64_t steps, const OnTrace& on_trace) {
  simulation_.prepare();
  const Clock::time_point start = Clock::now();
  steps = std::min(steps, pace_.launch_size());
  // One at a time where a caller's function may throw, so that the count of steps stays true.
  const std::int64_t each = simulation_.plan().round_trips.empty() ? steps : 1;
  for (std::int64_t done = 0; done < steps; done += each) run(each, on_trace);
  pace_.note_launch(steps, start, usual_launch);
  return steps;
}

void RunController::require_finite_weights() {
  if (!simulation_.check_weights())
    throw Diverged(
        "the weights hold values that are not finite; go back to a checkpoint, or start anew with a lower rate");
}

void RunController::check_weights_if_cheap() {
  constexpr int run_time_per_check_time = 20;
  const Clock::time_point start = Clock::now();
  if (start < next_weight_check_) return;
  require_finite_weights();
  next_weight_check_ = start + run_time_per_check_time * (Clock::now() - start);
}

void RunController::require_computed(const std::string& address) const {
  const Model& model = simulation_.model();
  if (restored_ && restored_->first == simulation_.steps_done() && !restored_->second.contains(address) &&
      model.blocks[model.block_at(address)].role == Role::output)
    refuse("a checkpoint does not hold '{}', since each step computes it anew; run a step first", address);
}

Array RunController::read(const std::string& address) {
  require_computed(address);
  Array values = simulation_.read(address);
  // It throws only the first time, so that what went wrong can still be looked at.
  if (!is_finite(values)) simulation_.check_weights();
  return values;
}

void RunController::write(const std::string& address, const Array& values) {
  const Model& model = simulation_.model();
  simulation_.write(address, values);
  if (model.blocks[model.block_at(address)].role != Role::weight) return;
  note_steps();
  lineage_.provenance.note_weights(model, {address}, nullptr);
}

void RunController::note_first_values(const std::vector<std::string>& weights) {
  lineage_.provenance.forget(simulation_.model(), weights);
}

void RunController::require_trained(const std::set<NodeId>& nodes, const std::string& purpose) {
  require_finite_weights();
  note_steps();
  const Model& model = simulation_.model();
  std::vector<std::string> untrained = lineage_.provenance.untrained_weights(model);
  std::erase_if(untrained, [&](const std::string& address) { return !nodes.contains(model.owner_of(address)); });
  if (!untrained.empty()) {
    refuse(
        "cannot {}: these weights are untrained: {}. Train them first, or load trained ones from a checkpoint (--load)",
        purpose, list_text(untrained));
  }
  for (const auto& [address, change] : lineage_.provenance.of_nodes(model, nodes).changes(*setup(), registry_)) {
    const auto node = model.graph.by_address.find(address);
    if (node != model.graph.by_address.end() && nodes.contains(node->second))
      refuse("cannot {}: {}. Change that back, or train them on first", purpose, change);
  }
}

DataRecipe RunController::trained_recipe(const std::string& dataset) {
  note_steps();
  return lineage_.provenance.recipe_of(dataset).value_or(setup()->recipes.at(dataset));
}

void RunController::check_evaluation(bool trains_first) {
  note_steps();
  const Model& model = simulation_.model();
  const std::vector<std::string> warnings = check_test_data(model);
  std::vector<NodeId> measured;
  for (NodeId id = 1; id < std::ssize(model.nodes); ++id) {
    if (!model.nodes[id].measures.metrics.empty() || model.graph.nodes[id].type->traits.is_world)
      measured.push_back(id);
  }
  // A model that has only its first values is a baseline, which nobody takes for a trained one.
  if (lineage_.provenance.has_a_past() && !(trains_first && learns()))
    require_trained(upstream_of(model.graph, measured), "evaluate");
  lineage_.provenance.require_new_test_rows(model);
  warn(warnings);
}

Validator& RunController::start_validation(const ValidationPlan& plan) {
  Validator& validator = validator_.emplace(simulation_, plan);
  if (resumed_validation_ && !validator.go_on_from(*std::exchange(resumed_validation_, std::nullopt)))
    warn({"another score chose the best weights of the saved run, so the choice starts anew"});
  try {
    lineage_.provenance.require_new_test_rows(with_validation_rows(simulation_.model()));
  } catch (const InputError&) {
    warn({"the weights may have been trained on rows that are now validation rows, so those scores may be too good"});
  }
  return validator;
}

Validator& RunController::continue_validation(ValidationPlan plan, std::optional<SavedValidation> saved) {
  // A wrong plan is refused before it can replace the one that holds the best weights.
  plan = Validator(simulation_, plan).plan();
  if (saved && keeps_latest_weights(saved->record)) {
    for (auto& [address, values] : saved->weights)
      simulation_.write(address, std::exchange(values, simulation_.read(address)));
  }
  Validator& validator = start_validation(plan);
  if (saved && !validator.go_on_from(std::move(*saved)) && !plan.best.empty())
    warn({"another score chose the best weights so far, so the choice starts anew"});
  return validator;
}

std::optional<ValidationPlan> RunController::resumed_validation_plan() const {
  return resumed_validation_ ? std::optional(plan_of_saved_validation(resumed_validation_->record)) : std::nullopt;
}

std::vector<Score> RunController::evaluate() {
  require_finite_weights();
  check_evaluation(false);
  return simulation_.evaluate();
}

}  // namespace ganglion
