// The kernels that the engine itself launches.
#pragma once

#include "kernels/core/kernel.hpp"

namespace ganglion::kernels {

template <class T>
struct ClearOf {
  Out<T> output;

  GANGLION_INLINE void operator()(int row, int column) const { output(row, column) = T{}; }

  template <class Tracer>
  GANGLION_INLINE void trace(Tracer& tracer) const {
    tracer.store(output, 0);
  }
};
using Clear = ClearOf<float>;
using ClearBf16 = ClearOf<Bf16>;
using ClearByte = ClearOf<Byte>;
using ClearInt = ClearOf<int>;
using ClearLong = ClearOf<Long>;
GANGLION_KERNEL(Clear, StoresZero<&Clear::output>, Traceable, Pointwise)
GANGLION_KERNEL(ClearBf16, StoresZero<&ClearBf16::output>)
GANGLION_KERNEL(ClearByte, StoresZero<&ClearByte::output>)
GANGLION_KERNEL(ClearInt, StoresZero<&ClearInt::output>)
GANGLION_KERNEL(ClearLong, StoresZero<&ClearLong::output>)

struct Copy {
  In<> input;
  Out<> output;

  GANGLION_INLINE void operator()(int row, int column) const { output(row, column) = input(row, column); }

  template <class Tracer>
  GANGLION_INLINE void trace(Tracer& tracer) const {
    tracer.store(output, tracer.load(input));
  }
};
GANGLION_KERNEL(Copy, Light, Traceable, AllowsBf16)

// A matrix product of depth one, such as a weight gradient at batch 1.
struct OuterProduct {
  Table<> left;
  PerColumn<> right;
  Sum<> result;

  GANGLION_INLINE void operator()(int row, int column) const { result.add(row, column, left[row] * right(0, column)); }
  GANGLION_INLINE ScaledLines lines_from(int /*row*/) const { return {0x7fffffff, &left[0], &right(0, 0), 0}; }

  template <class Tracer>
  GANGLION_INLINE void trace(Tracer& tracer) const {
    tracer.add(result, tracer.load_for_row(left) * tracer.load(right));
  }
};
GANGLION_KERNEL(OuterProduct, Light, AddsScaledLines<&OuterProduct::result>, Traceable)

// The same value by value, so that it takes any strides. Without `b` it adds `a`.
struct AddProduct {
  In<> a;
  In<> b;
  Sum<> result;

  GANGLION_INLINE void operator()(int row, int column) const {
    result.add(row, column, b ? a(row, column) * b(row, column) : a(row, column));
  }
};
GANGLION_KERNEL(AddProduct)

// A matrix product at batch 1. Each launched row is one value of the result.
struct VectorProduct {
  Table<> vector;
  Table<> matrix;
  Sum<> result;
  int result_stride;
  int depth_stride;

  GANGLION_INLINE void operator()(Team team, int row, int depth) const {
    const float total =
        team.sum(depth, [&](int k) { return vector[k] * matrix[row * result_stride + k * depth_stride]; });
    team.once([&] { result.add(row, 0, total); });
  }
};
GANGLION_KERNEL(VectorProduct)

// Dividing would take longer than all the rest of recording.
GANGLION_INLINE Long ring_slot(Long count, int capacity) {
  return (capacity & (capacity - 1)) == 0 ? count & (capacity - 1) : count % capacity;
}

// Appends a block to a ring, so that the host can read every step's values after many steps.
struct Record {
  In<> input;
  Store<> ring;
  InOut<Long> recorded;
  int capacity;
  int first;  // of the block's values

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    const Long count = recorded(row, 0);
    const Long slot = ring_slot(count, capacity);
    team.each(columns, [&](int i) { ring[slot * columns + i] = input(row, first + i); });
    team.wait();
    team.once([&] { recorded(row, 0) = count + 1; });
  }
};
GANGLION_KERNEL(Record)

// The same in two launches, of which the first is over the block's own rows and columns.
struct RecordElement {
  In<> input;
  One<Long> recorded;
  Store<> ring;
  int capacity;
  int columns;
  int width;  // of the ring
  int first;

  GANGLION_INLINE void operator()(int row, int column) const {
    const int index = row * columns + column - first;
    if (index >= 0 && index < width) ring[ring_slot(*recorded, capacity) * width + index] = input(row, column);
  }
};
GANGLION_KERNEL(RecordElement)

struct CountRecord {
  InOut<Long> recorded;

  GANGLION_INLINE void operator()(int row, int column) const { ++recorded(row, column); }
};
GANGLION_KERNEL(CountRecord)

// Takes the next row from a ring that the host has filled.
struct Play {
  Table<> ring;
  Out<> output;
  InOut<Long> played;
  int capacity;

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    const Long count = played(row, 0);
    team.each(columns, [&](int i) { output(row, i) = ring[ring_slot(count, capacity) * columns + i]; });
    team.wait();
    team.once([&] { played(row, 0) = count + 1; });
  }
};
GANGLION_KERNEL(Play)

}  // namespace ganglion::kernels
