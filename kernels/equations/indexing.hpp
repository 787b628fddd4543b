// The operations of equations in which a value needs others along an axis.
#pragma once

#include "kernels/core/kernel.hpp"

namespace ganglion::kernels {

// Sums [rows, count, columns] over its middle axis.
struct SumMiddleAxis {
  Table<> input;
  Out<> output;
  int count;
  int columns;

  GANGLION_INLINE void operator()(int row, int column) const {
    float total = 0;
    for (int i = 0; i < count; ++i) total += input[(row * count + i) * columns + column];
    output(row, column) = total;
  }

  template <class Tracer>
  GANGLION_INLINE void trace(Tracer& tracer) const {
    tracer.store_sum_of_rows(output, input, count);
  }
};
GANGLION_KERNEL(SumMiddleAxis, Traceable, SumsMiddleAxis<&SumMiddleAxis::input, &SumMiddleAxis::output>)

// The running sums along that axis. They are compensated, since one chain of floats loses the later terms.
struct CumulativeSum {
  Table<> input;
  Store<> output;
  int count;
  int columns;

  GANGLION_INLINE void operator()(int row, int column) const {
    float total = 0;
    float lost = 0;
    for (int i = 0; i < count; ++i) {
      const int place = (row * count + i) * columns + column;
      const float term = input[place] + lost;
      const float next = total + term;
      lost = is_nan(next * 0) ? 0 : term - (next - total);
      output[place] = total = next;
    }
  }
};
GANGLION_KERNEL(CumulativeSum, KeepsToOwnParts)

// The row that an index names in a table [count, tables, columns], where the uses take the tables in turn. As in NumPy,
// a negative index counts from the end. It is -1 for one that is out of range.
GANGLION_INLINE int taken_row(float given, int use, int count, int tables) {
  const float index = given < 0 ? given + static_cast<float>(count) : given;
  return is_index(index, count) ? static_cast<int>(index) * tables + use % tables : -1;
}

struct TakeRows {
  Table<> table;
  Table<> indices;
  Out<> output;
  int count;
  int tables;
  int columns;

  GANGLION_INLINE void operator()(int row, int column) const {
    const int taken = taken_row(indices[row], row, count, tables);
    output(row, column) = taken >= 0 ? table[taken * columns + column] : not_a_number();
  }
};
GANGLION_KERNEL(TakeRows)

struct FindRows {
  In<> indices;
  Out<> rows;
  int count;
  int tables;

  GANGLION_INLINE void operator()(int row, int column) const {
    rows(row, column) = static_cast<float>(taken_row(indices(row, column), row, count, tables));
  }
};
GANGLION_KERNEL(FindRows)

}  // namespace ganglion::kernels
