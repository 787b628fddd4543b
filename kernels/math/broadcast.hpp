#pragma once

#include "kernels/core/kernel.hpp"

namespace ganglion::kernels {

// A shape with ones in front. An index runs over it in row-major order.
struct Axes {
  int first;
  int second;
  int third;
  int fourth;

  GANGLION_INLINE int size() const { return first * second * third * fourth; }
  GANGLION_INLINE Axes place(int index) const {
    return {index / (second * third * fourth), index / (third * fourth) % second, index / fourth % third,
            index % fourth};
  }

  // An axis of length one ignores its coordinate.
  GANGLION_INLINE int index(Axes at) const {
    return ((at.first % first * second + at.second % second) * third + at.third % third) * fourth + at.fourth % fourth;
  }
};

template <class T>
struct BroadcastOf {
  Table<T> input;
  Out<T> output;
  Axes from;
  Axes to;
  int columns;

  GANGLION_INLINE void operator()(int row, int column) const {
    output(row, column) = input[from.size() == 1 ? 0 : from.index(to.place(row * columns + column))];
  }
};
using Broadcast = BroadcastOf<float>;
using BroadcastDoubles = BroadcastOf<Long>;
GANGLION_KERNEL(Broadcast)
GANGLION_KERNEL(BroadcastDoubles)

// The common case, which fuses with its row.
struct FillRow {
  In<> value;
  Out<> output;

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    team.each(columns, [&](int i) { output(row, i) = value(row, 0); });
  }

  template <class Tracer>
  GANGLION_INLINE void trace(Tracer& tracer) const {
    tracer.store(output, tracer.load_for_row(value));
  }
};
GANGLION_KERNEL(FillRow, Traceable, FillsRows<&FillRow::value, &FillRow::output>)

// Each launched row is a value of the input, and its columns are that value's copies.
struct BroadcastBackward {
  Table<> output_delta;
  Sum<> input_delta;
  Axes from;
  Axes to;

  GANGLION_INLINE void operator()(Team team, int value, int copies) const {
    const Axes own = from.place(value);
    const Axes spread{to.first / from.first, to.second / from.second, to.third / from.third, to.fourth / from.fourth};
    const float total = team.sum(copies, [&](int copy) {
      const Axes at = spread.place(copy);
      return output_delta[to.index(
          {own.first + at.first, own.second + at.second, own.third + at.third, own.fourth + at.fourth})];
    });
    team.once([&] { input_delta.add(value, 0, total); });
  }
};
GANGLION_KERNEL(BroadcastBackward)

}  // namespace ganglion::kernels
