#include "engine/runtime/devices/recording.hpp"

#include <algorithm>

#include "engine/compiler/resident/rewriting.hpp"

namespace ganglion {
namespace {

// On the way back each pixel gathers from all taps. Where a window shrinks a small image, many of those find nothing.
bool wastes_much_on_edges(const Program& program) {
  constexpr double most_waste = 0.2;
  double work = 0;
  double waste = 0;
  resident::for_each_plain_command(program, [&](const Command& command) {
    if (command.convolve() == nullptr) return;
    const kernels::Window& window = command.convolve()->shape.window;
    const double gathered = static_cast<double>(window.pixels()) / window.y.stride / window.x.stride;
    work += static_cast<double>(command.work());
    if (command.convolve()->result == ConvolutionPart::images)
      waste += static_cast<double>(command.work()) * std::max(0.0, gathered / window.places() - 1);
  });
  return waste > most_waste * work;
}

}  // namespace

Program record_for(const Backend& backend, const Model& model, Purpose purpose) {
  if (!backend.passes.fuse || !backend.passes.channels_last) return record_step(model, purpose);
  const bool has_library = backend.passes.use_cudnn && backend.device->has_cudnn();
  Program program = record_step(model, purpose, has_library ? Convolvers::own_and_library : Convolvers::own);
  if (backend.device_kind == DeviceKind::cpu && wastes_much_on_edges(program)) return record_step(model, purpose);
  return program;
}

}  // namespace ganglion
