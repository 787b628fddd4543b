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
};
GANGLION_KERNEL(SumMiddleAxis)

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
GANGLION_KERNEL(CumulativeSum)

// Rows of a table [count, tables, columns], where the launched rows take the tables in turn. As in NumPy, a negative
// index counts from the end. One that is out of range gives NaN.
struct TakeRows {
  Table<> table;
  Table<> indices;
  Out<> output;
  int count;
  int tables;
  int columns;

  GANGLION_INLINE void operator()(int row, int column) const {
    const float given = indices[row];
    const float index = given < 0 ? given + static_cast<float>(count) : given;
    output(row, column) = is_index(index, count)
                              ? table[(static_cast<int>(index) * tables + row % tables) * columns + column]
                              : not_a_number();
  }
};
GANGLION_KERNEL(TakeRows)

}  // namespace ganglion::kernels
