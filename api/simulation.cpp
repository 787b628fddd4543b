#include "api/simulation_state.hpp"
#include "exchange/export.hpp"

namespace ganglion::api {

Simulation::Simulation(const Project& project, const Options& options) : state_(std::make_shared<State>()) {
  State& state = *state_;
  state.in_turn([&] {
    state.registry = project.state_->registry;
    state.frames = project.state_->frames;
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
  return state_->in_turn([&] { return State::by_address(state_->run->evaluate()); });
}

Project Simulation::project() const {
  Project project;
  state_->in_turn([&] { *project.state_ = {state_->run->project(), state_->registry, {}, state_->frames}; });
  return project;
}

std::vector<std::string> Simulation::written_constants() const {
  return state_->in_turn(
      [&] { return std::vector<std::string>(state_->written_constants.begin(), state_->written_constants.end()); });
}

void Simulation::save(const std::filesystem::path& path) const {
  state_->in_turn([&] { state_->run->save(state_->run->claim(path, FileKind::checkpoint)); });
}

void Simulation::load(const std::filesystem::path& path) {
  state_->in_turn([&] {
    state_->run->load(Checkpoint(path));
    state_->end_validation();
  });
}

void Simulation::resume(const std::filesystem::path& path) {
  State& state = *state_;
  state.in_turn([&] {
    state.require_no_views("resume");
    std::unique_ptr<RunController> next = state.run->resumed(Checkpoint(path));
    const std::optional<ValidationPlan> plan = next->resumed_validation_plan();
    if (plan) next->start_validation(*plan);
    state.run = std::move(next);
    state.validating = plan ? State::Validating::yes : State::Validating::no;
    state.validations.clear();
    state.written_constants.clear();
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
