#include <algorithm>
#include <atomic>
#include <cstdio>
#include <mutex>
#include <thread>

#include "api/shared.hpp"
#include "base/text.hpp"
#include "engine/model/structure.hpp"
#include "engine/project/expansion.hpp"
#include "engine/runtime/run_controller.hpp"
#include "exchange/export.hpp"
#include "formats/spikes/spike_log.hpp"

namespace ganglion::api {

struct Simulation::State {
  std::shared_ptr<const Registry> registry;
  std::vector<std::string> warnings;
  std::unique_ptr<RunController> run;
  std::optional<Model> with_live_settings;
  std::string structure;

  std::vector<std::string> observed;
  std::vector<Tracked> tracked;

  std::mutex mutex;
  std::atomic<std::thread::id> user;

  template <class Action>
  decltype(auto) in_turn(Action action) {
    if (user == std::this_thread::get_id())
      throw InputError("a node's function cannot use the simulation that calls it");
    const std::scoped_lock lock(mutex);
    user = std::this_thread::get_id();
    const std::unique_ptr<State, void (*)(State*)> leave(this, [](State* state) { state->user = std::thread::id(); });
    return with_public_errors(action);
  }

  ganglion::Simulation& simulation() const { return run->simulation(); }

  void build(const ganglion::Project& project, const BackendRequest& backend) {
    Model model = checked_model(project, *registry, warnings);
    structure = structure_with(project, model);
    tracked = with_unlearned_losses(model, {});
    const auto print = [](std::string_view text) {
      std::fwrite(text.data(), 1, text.size(), stdout);
      std::fflush(stdout);
    };
    run = std::make_unique<RunController>(
        project, *registry, std::move(model),
        RunController::Options{
            .simulation = {.backend = backend, .tracked = tracked, .print = print, .stops_at_nan = true},
            .warn = [this](const std::string& warning) { warnings.push_back(warning); }},
        RunController::Lineage{});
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
    steps_left -= run->launch(steps_left, keep);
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

Simulation::Simulation(const Project& project, const Options& options) : state_(std::make_unique<State>()) {
  State& state = *state_;
  state.in_turn([&] {
    state.registry = project.state_->registry;
    state.build(project.state_->project, backend_named(options.device, options.executor));
    state.run->start_weights();
  });
}

Simulation::Simulation(Simulation&& other) noexcept = default;
Simulation& Simulation::operator=(Simulation&& other) noexcept = default;
Simulation::~Simulation() = default;

std::vector<Tensor> Simulation::step(std::int64_t count, const std::vector<std::string>& tracked,
                                     const std::function<bool()>& goes_on) {
  return record(count, {}, tracked, goes_on).tracked;
}

Recording Simulation::record(std::int64_t count, const std::vector<std::string>& spiking,
                             const std::vector<std::string>& tracked, const std::function<bool()>& goes_on) {
  std::vector<Tracked> blocks(tracked.begin(), tracked.end());
  Recording results;
  state_->in_turn([&] {
    if (count < 0) refuse("a run cannot have {} steps", count);
    const Model& model = state_->simulation().model();
    for (const std::string& address : tracked) {
      Shape shape = model.blocks[model.block_at(address)].shape;
      shape.insert(shape.begin(), 0);
      results.tracked.push_back({shape, {}});
    }
    for (const std::string& address : spiking) {
      blocks.emplace_back(model.blocks[model.block_at(address)].address).as_spikes = true;
      results.spikes.emplace_back();
    }
  });
  while (count > 0) {
    state_->in_turn([&] { state_->launch(count, blocks, results); });
    if (count > 0 && goes_on && !goes_on()) break;
  }
  return results;
}

std::int64_t Simulation::steps_done() const {
  return state_->in_turn([&] { return state_->simulation().steps_done(); });
}

std::int64_t Simulation::steps_left() const {
  return state_->in_turn([&] {
    const std::optional<std::int64_t> end = state_->simulation().model().graph.steps;
    if (!end) refuse("the project has no 'steps'; set it, or say how many to run");
    return std::max<std::int64_t>(0, *end - state_->simulation().steps_done());
  });
}

std::string Simulation::device() const {
  return state_->in_turn([&] { return name_of(state_->simulation().backend().device_kind); });
}

std::string Simulation::executor() const {
  return state_->in_turn([&] { return name_of(state_->simulation().backend().executor); });
}

std::vector<std::string> Simulation::warnings() const {
  return state_->in_turn([&] { return state_->warnings; });
}

std::map<std::string, Shape> Simulation::blocks() const {
  return state_->in_turn([&] {
    std::map<std::string, Shape> shapes;
    for (BlockId id = 0; const Block& block : state_->simulation().model().blocks) {
      if (state_->simulation().is_readable(id++) && !block.table) shapes[block.address] = block.shape;
    }
    return shapes;
  });
}

void Simulation::observe(const std::string& address) {
  state_->in_turn([&] {
    if (state_->simulation().is_readable(state_->simulation().model().block_at(address))) return;
    state_->observed.push_back(address);
    state_->simulation().observe(state_->observed, state_->tracked);
  });
}

Tensor Simulation::read(const std::string& address) const {
  return state_->in_turn([&] {
    if (!state_->simulation().is_readable(state_->simulation().model().block_at(address)))
      refuse("'{}' is kept only if it is asked for; observe it, and then step", address);
    return tensor_of(state_->run->read(address));
  });
}

void Simulation::write(const std::string& address, const Tensor& tensor) {
  state_->in_turn([&] {
    const Model& model = state_->simulation().model();
    const Block& block = model.blocks[model.block_at(address)];
    if (!block.is_carried() && block.role != Role::constant)
      refuse("each step computes '{}' anew; to give a graph values, write those of a Constant", address);
    if (std::ssize(tensor.values) != element_count(tensor.shape))
      refuse("{} values do not fill the shape {}", tensor.values.size(), shape_text(tensor.shape));
    const Array values = Array::of_floats(tensor.shape, tensor.values);
    if (block.role == Role::weight && !is_finite(values))
      refuse("'{}' is a weight, so its values must be finite", address);
    state_->run->write(address, values);
  });
}

void Simulation::set(const std::string& address, const std::string& value) {
  State& state = *state_;
  state.in_turn([&] {
    if (!state.may_be_live(address)) State::refuse_change(address);
    ganglion::Project changed = state.run->project();
    changed.set(address, value);
    std::vector<std::string> ignored;
    Model model = checked_model(changed, *state.registry, ignored);
    state.require_same_structure(address, changed, model);
    state.run->take_live_properties(
        std::move(changed), state.with_live_settings ? *state.with_live_settings : state.simulation().model(), model);
    state.with_live_settings = std::move(model);
  });
}

std::map<std::string, double> Simulation::evaluate() {
  return state_->in_turn([&] {
    std::map<std::string, double> scores;
    for (const Score& score : state_->run->evaluate()) scores[score.address] = score.value;
    return scores;
  });
}

void Simulation::save(const std::filesystem::path& path) const {
  state_->in_turn([&] { state_->run->save(state_->run->claim(path, FileKind::checkpoint)); });
}

void Simulation::load(const std::filesystem::path& path) {
  state_->in_turn([&] { state_->run->load(Checkpoint(path)); });
}

void Simulation::resume(const std::filesystem::path& path) {
  State& state = *state_;
  state.in_turn([&] {
    state.run = state.run->resumed(Checkpoint(path));
    state.simulation().observe(state.observed, state.tracked);
    state.with_live_settings.reset();
    state.structure = state.structure_with(state.run->project(), state.simulation().model());
  });
}

std::vector<std::string> Simulation::export_onnx(const std::filesystem::path& path,
                                                 const std::vector<std::string>& outputs) const {
  return state_->in_turn([&] { return exchange::export_onnx(*state_->run, outputs, path); });
}

std::vector<std::string> Simulation::export_nir(const std::filesystem::path& path,
                                                const std::vector<std::string>& outputs,
                                                const std::vector<std::string>& inputs,
                                                std::optional<double> dt) const {
  return state_->in_turn([&] { return exchange::export_nir(*state_->run, {outputs, inputs, dt}, path); });
}

}  // namespace ganglion::api
