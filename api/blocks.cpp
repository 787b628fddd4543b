// A simulation's blocks, as copies and as views. The engine has finished its own work whenever a call returns, so a
// viewer never waits. It is the engine that must wait, before it overwrites what a viewer's kernels may still read.
#include "api/simulation_state.hpp"

namespace ganglion::api {
namespace {

Shape without_ones(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

}  // namespace

BlockId Simulation::State::readable_block(const std::string& address) const {
  const BlockId id = simulation().model().block_at(address);
  if (!simulation().is_readable(id)) refuse("'{}' is kept only if it is asked for; observe it, and then step", address);
  return id;
}

BlockId Simulation::State::writable_block(const std::string& address) const {
  const BlockId id = simulation().model().block_at(address);
  if (const Block& block = simulation().model().blocks[id]; !block.is_carried() && block.role != Role::constant)
    refuse("each step computes '{}' anew; to give a graph values, write those of a Constant", address);
  return id;
}

void Simulation::State::write(const std::string& address, const Array& values) {
  const Role role = simulation().model().blocks[writable_block(address)].role;
  if (role == Role::weight && !is_finite(values)) refuse("'{}' is a weight, so its values must be finite", address);
  run->write(address, values);
  if (role == Role::constant) written_constants.insert(address);
  if (role == Role::weight && validating == Validating::finished) end_validation();
}

// Kernels outlive the tensor that they read, so a view that has gone needs one more wait. It is forgotten first, since
// another thread may start a kernel and drop its view during the wait.
void Simulation::State::wait_for_viewers() {
  if (views.empty()) return;
  std::erase_if(views, [](const auto& entry) { return entry.second.expired(); });
  if (gpu_of_views) wait_for_gpu(*gpu_of_views);
}

void Simulation::State::require_no_views(const char* doing) const {
  if (views.empty()) return;
  refuse(
      "cannot {} while a view of '{}' is in use, since the blocks would move; delete it and the tensors made from it",
      doing, views.begin()->first);
}

Tensor Simulation::read(const std::string& address) const {
  return state_->in_turn([&] {
    state_->readable_block(address);
    return tensor_of(state_->run->read(address));
  });
}

void Simulation::write(const std::string& address, const Tensor& tensor) {
  state_->in_turn([&] {
    if (std::ssize(tensor.values) != element_count(tensor.shape))
      refuse("{} values do not fill the shape {}", tensor.values.size(), shape_text(tensor.shape));
    state_->write(address, Array::of_floats(tensor.shape, tensor.values));
  });
}

View Simulation::view(const std::string& address) {
  State& state = *state_;
  return state.in_turn([&] {
    const BlockId id = state.readable_block(address);
    const Block& block = state.simulation().model().blocks[id];
    if (block.table) refuse("'{}' is a data set's own rows, of which there is no view", address);
    state.run->require_computed(address);
    View view{block.shape, state.views[block.address].lock(), name_of(block.type), {}};
    if (!view.values) {
      // A count of its own tells when this view has gone.
      view.values = {std::make_shared<std::shared_ptr<State>>(state_), state.simulation().memory().address(id)};
      state.views[block.address] = view.values;
    }
    if (state.simulation().backend().device_kind == DeviceKind::cuda) {
      view.gpu = state.gpu_of_views = gpu_holding(view.values.get());
      wait_for_gpu(*view.gpu);  // new memory is still being cleared
    }
    return view;
  });
}

void Simulation::write_from_gpu(const std::string& address, const View& values) {
  State& state = *state_;
  state.in_turn([&] {
    if (!values.gpu || values.type != "f32") refuse("the values for '{}' are not floats on a GPU", address);
    ganglion::Simulation& simulation = state.simulation();
    const BlockId id = state.writable_block(address);
    const Block& block = simulation.model().blocks[id];
    if (without_ones(values.shape) != without_ones(block.shape))
      refuse("'{}' has the shape {}, not {}", address, shape_text(block.shape), shape_text(values.shape));
    // The others are converted, checked or refused on the host.
    const bool is_plain = block.type == ElementType::f32 && block.role != Role::weight && !block.is_wiring &&
                          !block.table && block.summary < 0;
    if (!is_plain || simulation.backend().device_kind != DeviceKind::cuda ||
        gpu_holding(simulation.memory().address(id)) != *values.gpu) {
      Array copy = Array::zeros(ElementType::f32, block.shape);
      copy_from_gpu(*values.gpu, copy.bytes.data(), values.values.get(), copy.bytes.size());
      return state.write(address, copy);
    }
    simulation.note_outside_change();
    copy_from_gpu(*values.gpu, simulation.memory().address(id), values.values.get(), block.bytes());
    if (block.role == Role::constant) state.written_constants.insert(address);
  });
}

}  // namespace ganglion::api
