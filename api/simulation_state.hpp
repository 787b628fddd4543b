// What a Simulation hides.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <mutex>
#include <thread>

#include "api/shared.hpp"
#include "base/text.hpp"
#include "engine/model/structure.hpp"
#include "engine/project/expansion.hpp"
#include "engine/runtime/gpu_memory.hpp"
#include "engine/runtime/run_controller.hpp"
#include "formats/spikes/spike_log.hpp"

namespace ganglion::api {

struct Simulation::State {
  std::shared_ptr<const Registry> registry;
  Frames frames;
  std::vector<std::string> warnings;
  std::unique_ptr<RunController> run;
  std::optional<Model> with_live_settings;
  std::string structure;

  std::vector<std::string> observed;
  std::vector<Tracked> tracked;
  std::set<std::string> written_constants;

  std::map<std::string, std::weak_ptr<const void>> views;  // with those that have gone since the last wait
  std::optional<int> gpu_of_views;

  enum class Validating { no, yes, finished };
  Validating validating = Validating::no;
  std::vector<Validation> validations;

  std::mutex mutex;
  std::atomic<std::thread::id> user;

  template <class Action>
  decltype(auto) in_turn(Action action) {
    if (user == std::this_thread::get_id())
      throw InputError("a node's function cannot use the simulation that calls it");
    const std::scoped_lock lock(mutex);
    user = std::this_thread::get_id();
    const std::unique_ptr<State, void (*)(State*)> leave(this, [](State* state) { state->user = std::thread::id(); });
    with_public_errors([this] { wait_for_viewers(); });
    return with_public_errors(action);
  }

  void wait_for_viewers();
  void require_no_views(const char* doing) const;
  BlockId readable_block(const std::string& address) const;
  BlockId writable_block(const std::string& address) const;
  void write(const std::string& address, const Array& values);

  ganglion::Simulation& simulation() const { return run->simulation(); }

  void build(const ganglion::Project& project, const BackendRequest& backend) {
    Model model = checked_model(project, *registry, warnings);
    structure = structure_with(project, model);
    tracked = with_unlearned_losses(model, {});
    run = controller_for(project, std::move(model), backend, {});
  }

  std::unique_ptr<RunController> controller_for(const ganglion::Project& project, Model model,
                                                const BackendRequest& backend, RunController::Lineage lineage) {
    const auto print = [](std::string_view text) {
      std::fwrite(text.data(), 1, text.size(), stdout);
      std::fflush(stdout);
    };
    return std::make_unique<RunController>(
        project, *registry, std::move(model),
        RunController::Options{
            .simulation =
                {.backend = backend, .observed = observed, .tracked = tracked, .print = print, .stops_at_nan = true},
            .warn = [this](const std::string& warning) { warnings.push_back(warning); }},
        std::move(lineage));
  }

  static std::map<std::string, double> by_address(const std::vector<Score>& scores) {
    std::map<std::string, double> values;
    for (const Score& score : scores) values[score.address] = score.value;
    return values;
  }

  // The best weights so far must not come back over what follows. A plan without `best` holds none.
  void end_validation() {
    if (std::exchange(validating, Validating::no) != Validating::no) run->start_validation({});
  }

  static std::vector<Tracked> with_unlearned_losses(const Model& model, const std::vector<Tracked>& blocks) {
    std::vector<Tracked> all;
    const auto add = [&](const Tracked& block) {
      if (std::ranges::count(all, block) == 0) all.push_back(block);
    };
    std::ranges::for_each(blocks, add);
    std::ranges::for_each(losses_to_track(model), add);
    return all;
  }

  // Planning again takes a while, so what is tracked stays so until others are asked for. Spikes do not, since a block
  // that holds other values would stop every later step.
  void watch(const std::vector<Tracked>& blocks) {
    const auto is_tracked = [&](const Tracked& block) { return std::ranges::count(tracked, block) > 0; };
    const auto may_stay = [&](const Tracked& block) {
      return !block.as_spikes || std::ranges::count(blocks, block) > 0;
    };
    if (std::ranges::all_of(blocks, is_tracked) && std::ranges::all_of(tracked, may_stay)) return;
    std::vector<Tracked> wanted = with_unlearned_losses(simulation().model(), blocks);
    try {
      simulation().observe(observed, wanted);
    } catch (const ganglion::InputError&) {
      simulation().observe(observed, tracked);
      throw;
    }
    tracked = std::move(wanted);
  }

  void keep_spikes(const Trace& trace, std::size_t place, std::vector<Spike>& kept) const {
    require_only_spikes(tracked[place].address, trace.bad_steps[place]);
    const Model& model = simulation().model();
    const std::int32_t neurons = neurons_in_a_row(model.blocks[model.block_at(tracked[place].address)].shape);
    for (const ganglion::Spike& spike : trace.spikes[place])
      kept.push_back({trace.first_step + spike.step, spike.index % neurons, spike.index / neurons});
  }

  // The blocks that are tracked as spikes come last.
  void launch(std::int64_t& steps_left, const std::vector<Tracked>& blocks, Recording& results) {
    watch(blocks);
    const auto keep = [&](const Trace& trace) {
      for (std::size_t index = 0; index < blocks.size(); ++index) {
        const auto place = std::ranges::find(tracked, blocks[index]) - tracked.begin();
        if (blocks[index].as_spikes) {
          keep_spikes(trace, place, results.spikes[index - results.tracked.size()]);
          continue;
        }
        const std::span<const float> values = trace.blocks[place].values<float>();
        Tensor& rows = results.tracked[index];
        rows.values.insert(rows.values.end(), values.begin(), values.end());
        rows.shape[0] += trace.steps;
      }
    };
    if (validating == Validating::finished) end_validation();
    Validator* validator = validating == Validating::yes ? run->validator() : nullptr;
    steps_left -= run->launch(validator != nullptr ? validator->steps_until_due(steps_left) : steps_left, keep);
    if (validator != nullptr && validator->is_due()) {
      run->require_finite_weights();
      const ganglion::Validation& validation = validator->validate();
      validations.push_back({validation.step, by_address(validation.scores)});
    }
    if (steps_left == 0) run->check_weights_if_cheap();
  }

  std::string structure_with(const ganglion::Project& project, const Model& model) const {
    Diagnostics ignored("");
    return structure_of(expand_project(project, *registry, ignored).plain(), *registry, model);
  }

  // Whether a constant is live shows only once the changed project is built.
  bool may_be_live(const std::string& address) const {
    const Graph& graph = simulation().model().graph;
    const auto node = graph.by_address.find(address.substr(0, address.find('.')));
    if (node == graph.by_address.end() || node->second == root_node) return false;
    const NodeType& type = *graph.nodes[node->second].type;
    const std::string key = folded(address.substr(address.find('.') + 1));
    const Property* property = find_named(type.properties, key);
    return (property != nullptr && (property->live || type.file)) || key == "constants" ||
           key.starts_with("constants.");
  }

  [[noreturn]] static void refuse_change(const std::string& address) {
    refuse(
        "'{}' is no property that can change during a run; set it in the project, make a new simulation, and load "
        "the weights",
        address);
  }

  void require_same_structure(const std::string& address, const ganglion::Project& changed, const Model& model) const {
    if (structure_with(changed, model) == structure) return;
    std::vector<std::string> ignored;
    const ganglion::Project& project = run->project();
    if (structure_with(project, checked_model(project, *registry, ignored)) == structure) refuse_change(address);
    refuse(
        "the file of a group or a type has changed since the simulation was made; make a new one, and load the "
        "weights");
  }
};

}  // namespace ganglion::api
