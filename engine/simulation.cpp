#include "engine/simulation.hpp"

#include "engine/scheduler.hpp"
#include "formats/error.hpp"

namespace ganglion {

Simulation::Simulation(Model model, const SimulationOptions& options)
    : model_(std::move(model)), print_(options.print ? options.print : [](std::string_view) {}) {
  for (const NodeId id : model_.running_order()) {
    if (model_.nodes[id].assertion) asserting_.push_back(id);
  }
  for (const Block& block : model_.blocks) {
    readable_.push_back(block.is_carried() || block.role == Role::constant ||
                        (block.role == Role::output && options.observe_outputs && !block.on_demand));
  }
  for (const std::string& address : options.observed) readable_[model_.block_at(address)] = true;

  backend_ = choose_backend(options.backend, record_step(model_, Purpose::run));
  Program program = record_step(model_, Purpose::run, backend_.passes.use_cudnn);
  tracker_.emplace(options.tracked, model_, program);
  readable_.resize(model_.blocks.size());
  plan_ = make_plan(std::move(program), model_.blocks, readable_, backend_.passes,
                    {model_.graph.precision, backend_.device->largest_cluster()});
  memory_.emplace(*backend_.device, model_.blocks, options.guard_blocks);
}

void Simulation::prepare() {
  if (!executor_) executor_ = backend_.device->prepare(plan_, *memory_, backend_.executor);
  if (!rings_) rings_.emplace(model_, *memory_, print_);
}

void Simulation::run(std::int64_t steps, const std::function<void(const Trace&)>& on_trace) {
  prepare();
  while (steps > 0) {
    const std::int64_t count =
        rings_->prepare(tracker_->empty() ? steps : std::min<std::int64_t>(steps, tracker_->capacity()));
    executor_->run(count);
    const Trace trace = tracker_->drain(*memory_, steps_done_ + 1, count);
    steps_done_ += count;
    steps -= count;
    rings_->drain();
    if (on_trace) on_trace(trace);
    check_assertions();
  }
}

void Simulation::check_assertions() {
  for (const NodeId id : asserting_) {
    const Assertion& assertion = *model_.nodes[id].assertion;
    const std::int64_t run = memory_->read(assertion.failed_run.id()).values<std::int64_t>()[0];
    if (run > 0)
      throw Halt(fmt::format("'{}' failed in its run {}: {}", model_.graph.nodes[id].address, run, assertion.message));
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
  if (values.shape != block.shape) {
    refuse("'{}' has the shape {}, not {}", address, shape_text(block.shape), shape_text(values.shape));
  }
  if (values.type == block.type) return memory_->write(id, values);
  if (block.type != ElementType::f32) refuse("'{}' holds whole numbers of another type", address);
  memory_->write(id, to_float32(values));
}

std::vector<Score> Simulation::evaluate() { return run_evaluation(model_, backend_, *memory_); }

}  // namespace ganglion
