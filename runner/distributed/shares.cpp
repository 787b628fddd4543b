#include "runner/distributed/shares.hpp"

#include <algorithm>
#include <cstring>

#include "runner/distributed/splitting.hpp"

namespace ganglion::runner {
namespace {

// Calls `visit(place in the whole, place in the share, bytes)` for each stretch of a rank's share.
template <class Visitor>
void for_each_stretch(const Array& whole, std::size_t axis, BatchShare share, Visitor visit) {
  const auto stretches = static_cast<std::size_t>(
      element_count({whole.shape.begin(), whole.shape.begin() + static_cast<std::ptrdiff_t>(axis)}));
  const std::size_t row_bytes = whole.bytes.size() / stretches / share.total;
  for (std::size_t stretch = 0; stretch < stretches; ++stretch)
    visit((stretch * share.total + share.first) * row_bytes, stretch * share.rows * row_bytes, share.rows * row_bytes);
}

Shape with_steps(std::int64_t steps, Shape shape) {
  shape.insert(shape.begin(), steps);
  return shape;
}

}  // namespace

void Shares::take_own() {
  for (BlockId id = 0; const Block& block : whole_.model().blocks) {
    const Block* own = own_.model().find_block(block.address);
    // A start in equations may depend on the row or on the batch, so it is taken from the whole.
    const bool is_started = block.is_carried() && whole_.model().nodes[whole_.model().owner_of(id)].equations;
    const bool has_values = whole_.memory().is_allocated(id++) || is_started;
    if (!has_values || own == nullptr || (!block.is_carried() && block.role != Role::output)) continue;
    const Array all = whole_.memory().read(id - 1);
    const std::optional<std::size_t> axis = split_axis(block.shape, own->shape);
    Array part = axis ? Array::zeros(own->type, own->shape) : all;
    if (axis) {
      for_each_stretch(all, *axis, *own_.model().share, [&](std::size_t from, std::size_t to, std::size_t bytes) {
        std::memcpy(&part.bytes[to], &all.bytes[from], bytes);
      });
    }
    own_.write(block.address, part);
  }
  own_.set_steps_done(whole_.steps_done());
}

Array Shares::gathered(Array own, const Shape& whole_shape) {
  const std::optional<std::size_t> axis = split_axis(whole_shape, own.shape);
  if (!axis) return own;
  const std::vector<std::string> parts = ranks_.gather(as_text(own.bytes));
  if (parts.empty()) return own;
  Array all = Array::zeros(own.type, whole_shape);
  for (int rank = 0; const std::string& part : parts) {
    const BatchShare share = BatchShare::of(own_.model().share->total, {rank++, ranks_.in_job().count});
    if (part.size() * share.total != all.bytes.size() * share.rows)
      throw std::runtime_error("a block that has no part for each row cannot be gathered");
    for_each_stretch(all, *axis, share, [&](std::size_t to, std::size_t from, std::size_t bytes) {
      std::memcpy(&all.bytes[to], &part[from], bytes);
    });
  }
  return all;
}

void Shares::gather(const std::vector<std::string>& printed) {
  const bool is_first = ranks_.in_job().rank == 0;
  for (BlockId id = 0; const Block& own : own_.model().blocks) {
    const bool is_saved = own_.is_readable(id++) && (own.is_carried() || own.role == Role::output);
    if (!is_saved && (own.role == Role::constant || std::ranges::count(printed, own.address) == 0)) continue;
    const Shape& shape = whole_.model().blocks[whole_.model().block_at(own.address)].shape;
    if (!is_first && shape == own.shape) continue;
    const Array all = gathered(own_.read(own.address), shape);
    if (is_first) whole_.write(own.address, all);
  }
}

void Shares::gather(Trace& trace, const std::vector<std::string>& tracked) {
  for (std::size_t index = 0; index < tracked.size(); ++index) {
    Array& rows = trace.blocks[index];
    rows.shape = with_steps(trace.steps, own_.model().find_block(tracked[index])->shape);
    rows = gathered(rows, with_steps(trace.steps, whole_.model().find_block(tracked[index])->shape));
    rows.shape = {trace.steps, element_count(rows.shape) / trace.steps};
  }
}

}  // namespace ganglion::runner
