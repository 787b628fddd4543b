// The rows of a nest may have several axes, as when an operand is broadcast along one of them. So a region's rows are
// cut into boxes: some indices of one axis, with all of the axes inside it. Usually one box is enough.
#include "engine/cpu/jit/bound_nest.hpp"

#include <algorithm>

#include "engine/cpu/jit/loop_nest.hpp"

namespace ganglion::cpu {
namespace {

struct Box {
  int period;  // the rows from one index of its outermost axis to the next
  int count;
  int columns;

  bool operator==(const Box&) const = default;
  std::strong_ordering operator<=>(const Box&) const = default;
};

// The largest that starts at this row.
Box box_at(int row, int end_row, int columns, const std::vector<int>& periods) {
  std::size_t axis = periods.size() - 1;
  while (row % periods[axis] != 0 || periods[axis] > end_row - row) --axis;
  const int end =
      axis + 1 < periods.size() ? std::min(end_row, row - row % periods[axis + 1] + periods[axis + 1]) : end_row;
  return {periods[axis], (end - row) / periods[axis], columns};
}

// Puts a loop around the others, or lengthens the outermost one if every pointer goes on as it did there.
template <class StrideOf>
void add_outer_loop(Loops& loops, int length, const StrideOf& stride_of) {
  bool continues = !loops.lengths.empty();
  for (std::size_t stream = 0; continues && stream < loops.pointers.size(); ++stream)
    continues = stride_of(stream) == loops.lengths.front() * loops.pointers[stream].strides.front();
  if (continues) {
    loops.lengths.front() *= length;
    return;
  }
  loops.lengths.insert(loops.lengths.begin(), length);
  for (std::size_t stream = 0; stream < loops.pointers.size(); ++stream) {
    std::vector<std::int64_t>& strides = loops.pointers[stream].strides;
    strides.insert(strides.begin(), stride_of(stream));
  }
}

// A short row that adds itself to a total would wait for the row before it. With the next loop in between, other totals
// take their turn. The order of each sum stays the same.
void interleave_totals(const tracing::Trace& nest, Loops& loops) {
  constexpr int longest_waiting_row = 64;
  if (loops.lengths.size() < 3 || loops.lengths.back() > longest_waiting_row) return;
  const std::size_t inner = loops.lengths.size() - 2;
  bool waits = false;
  for (std::size_t stream = 0; stream < nest.streams.size(); ++stream) {
    const std::vector<std::int64_t>& strides = loops.pointers[stream].strides;
    if (!nest.streams[stream].is_total || strides.back() == 0) continue;
    if (strides[inner - 1] == 0) return;
    waits = waits || strides[inner] == 0;
  }
  if (!waits) return;
  std::swap(loops.lengths[inner - 1], loops.lengths[inner]);
  for (Loops::Pointer& pointer : loops.pointers) std::swap(pointer.strides[inner - 1], pointer.strides[inner]);
}

Loops loops_of(const tracing::Trace& nest, const std::vector<Place>& places, const std::vector<int>& periods, Box box) {
  Loops loops{.body = nest.instructions};
  for (const Place& place : places) loops.pointers.push_back({{}, place.shift / 4, place.is_temporary()});
  // With one column, the vectors run down the rows.
  if (nest.columns > 1)
    add_outer_loop(loops, box.columns, [&](std::size_t stream) { return nest.streams[stream].step; });
  for (std::size_t axis = 0; axis < periods.size() && periods[axis] <= box.period; ++axis) {
    const int length = periods[axis] == box.period ? box.count : periods[axis + 1] / periods[axis];
    if (length > 1)
      add_outer_loop(loops, length,
                     [&](std::size_t stream) { return distance_of(nest.streams[stream].rows, periods[axis]); });
  }
  if (loops.lengths.empty()) add_outer_loop(loops, 1, [](std::size_t /*stream*/) { return 1; });
  interleave_totals(nest, loops);
  return loops;
}

}  // namespace

BoundNest::BoundNest(const tracing::Trace& nest, const Partition& partition, OperandPlaces& places, LoopCache& cache)
    : streams_(nest.streams.size()) {
  const std::vector<int> periods = periods_of(nest);
  tracing::Trace placed = nest;
  std::vector<Place> starts;
  for (tracing::Stream& stream : placed.streams) {
    has_temporaries_ = starts.emplace_back(places.of(*stream.operand)).is_temporary() || has_temporaries_;
    for (StridedAxis& axis : stream.rows) axis.stride = places.row_stride(*stream.operand, axis.stride);
  }
  std::map<Box, MachineLoops> known;
  for (const Region& region : partition.regions) {
    const Region own = SlabShape{nest.rows / partition.slabs, nest.columns}.part_in(region);
    for (int row = own.first_row; row < own.end_row;) {
      const Box box = box_at(row, own.end_row, own.end_column - own.first_column, periods);
      MachineLoops& loops = known[box];
      if (loops == nullptr) loops = cache.get(loops_of(placed, starts, periods, box));
      calls_.push_back(loops);
      for (std::size_t index = 0; index < streams_; ++index) {
        const tracing::Stream& stream = placed.streams[index];
        addresses_.push_back(starts[index].start_for(region) +
                             4 * (distance_of(stream.rows, row) + std::int64_t{own.first_column} * stream.step));
      }
      row += box.period * box.count;
    }
    first_calls_.push_back(calls_.size());
  }
}

}  // namespace ganglion::cpu
