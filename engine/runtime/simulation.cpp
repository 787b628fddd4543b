#include "engine/runtime/simulation.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "engine/compiler/passes/adaptation.hpp"
#include "engine/compiler/passes/tall_batches.hpp"
#include "engine/ir/scheduler.hpp"
#include "engine/runtime/assertions.hpp"
#include "engine/runtime/devices/one_off.hpp"
#include "engine/runtime/devices/recording.hpp"

namespace ganglion {

Simulation::Simulation(Model model, const SimulationOptions& options)
    : model_(std::move(model)),
      own_blocks_(static_cast<BlockId>(model_.blocks.size())),
      observes_outputs_(options.observe_outputs),
      forgets_failures_(options.forgets_failures),
      print_(options.print ? options.print : [](std::string_view) {}) {
  for (const NodeId id : model_.running_order()) {
    if (model_.nodes[id].io.assertion) asserting_.push_back(id);
  }
  Program program = record_step(model_, Purpose::run);
  backend_ = choose_backend(options.backend, program, model_);

  memory_.emplace(*backend_.device, model_.blocks, options.guard_blocks);
  make_room(options);
  if (set_up_nodes()) program = record_step(model_, Purpose::run);
  if (options.stops_at_nan) {
    guard_.emplace(DivergenceGuard::Subject{model_, *backend_.device, *memory_, std::move(program),
                                            [this](std::int64_t steps) { rerun(steps); }, options.backend.members});
  }
  plan_for(options.observed, options.tracked);
  note_outside_change();  // whoever made it may fill its memory before the first step
}

void Simulation::make_room(const SimulationOptions& options) {
  constexpr std::size_t for_libraries = std::size_t{256} << 20U;
  const std::size_t free = backend_.device->free_bytes();
  const bool copies_data =
      backend_.device_kind == DeviceKind::cuda ? backend_.passes.upload_data : options.guard_blocks;
  if (backend_.device_kind == DeviceKind::cuda) memory_->take_table_copies(options.table_copies);
  memory_->leave_tables_on_host(copies_data ? (free - std::min(free, for_libraries)) / options.backend.members : 0);
  std::size_t carried = 0;
  for (const Block& block : model_.blocks) carried += block.is_carried() ? block.bytes() : 0;
  if (carried <= free) return;
  throw std::runtime_error(
      fmt::format("{} has no memory left for the weights and their state: they take {}, and {} are free",
                  backend_.device->description(), bytes_text(carried), bytes_text(free)));
}

bool Simulation::set_up_nodes() {
  bool has_any = false;
  for (const NodeId id : model_.running_order()) {
    if (!model_.nodes[id].setup) continue;
    has_any = true;
    try {
      NodeSetup setup(model_.blocks, *memory_);
      model_.nodes[id].setup(setup);
    } catch (const InputError& error) {
      refuse("{}: {}", model_.graph.nodes[id].address, error.what());
    }
  }
  return has_any;
}

std::string Simulation::streaming_note() const {
  const std::vector<std::string> tables = memory_->tables_on_host();
  if (backend_.device_kind != DeviceKind::cuda || tables.empty()) return "";
  return fmt::format("The GPU reads {} from the host's memory, a batch at a time.\n", printable(list_text(tables)));
}

void Simulation::trace_nan_from_here() {
  if (std::exchange(has_outside_change_, false)) {
    for (const BuiltNode& node : model_.nodes) {
      if (node.adopt_state) node.adopt_state(*memory_);
    }
  }
  if (guard_) guard_->arm(steps_done_);
}

void Simulation::take_constants(const Model& before, const Model& now) {
  for (BlockId id = 0; id < std::ssize(now.blocks); ++id) {
    if (now.blocks[id].role != Role::constant || !now.blocks[id].initial || now.blocks[id].is_wiring) continue;
    const std::shared_ptr<const Array> values = now.blocks[id].initial();
    const std::shared_ptr<const Array> earlier = before.blocks[id].initial();
    if (values != earlier && *values != *earlier) memory_->write(id, *values);
  }
  // An export takes the constants of equations from these, and not from blocks.
  for (NodeId id = 0; id < std::ssize(now.nodes); ++id) {
    if (now.nodes[id].live_constants.empty()) continue;
    model_.nodes[id].equations = now.nodes[id].equations;
    model_.graph.nodes[id].properties = now.graph.nodes[id].properties;
  }
  note_outside_change();
}

bool Simulation::check_weights() { return !guard_ || guard_->check_weights(steps_done_); }

void Simulation::rerun(std::int64_t steps) {
  prepare_executors();
  executor_->run(steps);
  tracker_->drain(*memory_, 0, 0);
}

Program Simulation::program() const {
  Program program = record_step(model_, Purpose::run);
  tracker_->add_commands(model_, program);
  return program;
}

void Simulation::observe(const std::vector<std::string>& observed, const std::vector<Tracked>& tracked) {
  executor_.reset();
  unobserved_executor_.reset();
  for (const Block& ring : std::span(model_.blocks).subspan(own_blocks_)) model_.block_ids.erase(ring.address);
  model_.blocks.resize(own_blocks_);
  plan_for(observed, tracked);
}

void Simulation::plan_for(const std::vector<std::string>& observed, const std::vector<Tracked>& tracked) {
  const bool is_resident = backend_.executor == ExecutorKind::resident;
  Program program = is_resident ? record_step(model_, Purpose::run) : record_for(backend_, model_, Purpose::run);
  readable_.clear();
  for (const Block& block : model_.blocks) {
    readable_.push_back(block.is_carried() || block.role == Role::constant ||
                        (block.role == Role::output && observes_outputs_ && !block.on_demand));
  }
  for (const std::string& address : observed) readable_[model_.block_at(address)] = true;
  tracker_.emplace(tracked, model_);
  tracker_->add_commands(model_, program);
  const Target target = backend_.target(model_.graph.precision);
  if (backend_.executor == ExecutorKind::graph) tile_over_grid(program, model_.blocks, backend_.passes, target);
  if (!is_resident) adapt_to_device(program, model_.blocks, backend_.passes, target);
  for (BlockId id = own_blocks_; id < std::ssize(model_.blocks); ++id) model_.block_ids[model_.blocks[id].address] = id;
  readable_.resize(model_.blocks.size());
  memory_->renew_from(own_blocks_);
  unobserved_plan_.reset();
  if (backend_.device_kind == DeviceKind::cpu)
    unobserved_plan_ = make_unobserved_plan(program, model_.blocks, readable_, backend_.passes, target);
  plan_ = make_shared_plan(backend_.plans.get(), std::move(program), model_.blocks, readable_, backend_.passes, target);
}

void Simulation::prepare_executors() {
  if (executor_) return;
  if (unobserved_plan_) unobserved_executor_ = backend_.device->prepare(*unobserved_plan_, *memory_, backend_.executor);
  executor_ = backend_.device->prepare(*plan_, *memory_, backend_.executor);
}

void Simulation::prepare() {
  trace_nan_from_here();  // first, since a block that has no memory yet needs no copy
  prepare_executors();
  if (!rings_) rings_.emplace(model_, *memory_, print_);
}

void Simulation::run(std::int64_t steps, const OnTrace& on_trace) {
  prepare();
  while (steps > 0) {
    const std::int64_t count = begin_steps(steps);
    if (unobserved_executor_) unobserved_executor_->run(count - 1);
    executor_->run(unobserved_executor_ ? 1 : count);
    end_steps(count, on_trace);
    steps -= count;
  }
}

std::int64_t Simulation::begin_steps(std::int64_t steps) {
  if (!rings_) rings_.emplace(model_, *memory_, print_);
  trace_nan_from_here();
  return rings_->prepare(tracker_->empty() ? steps : std::min<std::int64_t>(steps, tracker_->capacity()));
}

void Simulation::end_steps(std::int64_t steps, const OnTrace& on_trace) {
  const Trace trace = tracker_->drain(*memory_, steps_done_ + 1, steps);
  steps_done_ += steps;
  rings_->drain();
  if (on_trace) on_trace(trace);
  if (guard_) guard_->check(trace, tracker_->blocks());
  check_assertions();
}

void Simulation::check_assertions() {
  for (const NodeId id : asserting_) {
    const std::optional<std::string> failure = failure_of(model_, id, *memory_);
    if (!failure) continue;
    const BlockRef& failed_run = model_.nodes[id].io.assertion->failed_run;
    if (forgets_failures_) memory_->write(failed_run.id(), Array::zeros(ElementType::i64, failed_run.shape()));
    throw Halt(*failure);
  }
}

Array Simulation::read(const std::string& address) {
  const BlockId block = model_.block_at(address);
  if (!readable_[block]) refuse("'{}' is not observed, so its values are not kept", address);
  return memory_->read(block);
}

void Simulation::write(const std::string& address, const Array& values) {
  const BlockId id = model_.block_at(address);
  const Block& block = model_.blocks[id];
  if (block.is_wiring) {
    refuse(
        "'{}' is fixed when a simulation is built, so it cannot be assigned; change the project instead, where "
        "connections can come from an NPZ file",
        address);
  }
  if (values.shape != block.shape) {
    refuse("'{}' has the shape {}, not {}", address, shape_text(block.shape), shape_text(values.shape));
  }
  note_outside_change();
  if (values.type == block.type) return memory_->write(id, values);
  const std::optional<Array> converted = to_type(values, block.type);
  if (!converted)
    refuse("'{}' holds whole numbers of the type {}, and these values do not fit it exactly", address,
           name_of(block.type));
  memory_->write(id, *converted);
}

std::vector<Score> Simulation::evaluate() { return run_evaluation(model_, backend_, *memory_); }

}  // namespace ganglion
