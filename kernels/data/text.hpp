#pragma once

#include "kernels/data/gather.hpp"

namespace ganglion::kernels {

// Takes windows of a text, and the same windows one symbol on. With a key they start anywhere, in a random order.
// Without one they do not overlap, and each row of the batch reads on from where it stopped.
template <class Stored>
struct TakeWindows {
  Table<Stored> text;
  One<Long> position;
  One<Long> key;
  Out<> codes;
  Out<> next_codes;
  int length;
  int batch;
  int first_row;  // of this rank in the batch

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    const Long first = key ? shuffled(*key, *position + first_row + row, length - columns)
                           : stretch(first_row + row, (length - 1) / columns) * columns;
    team.each(columns, [&](int i) {
      codes(row, i) = static_cast<float>(text[first + i]);
      next_codes(row, i) = static_cast<float>(text[first + i + 1]);
    });
  }

  // The first rows get the longer stretches, so a pass over every window ends with a batch of only its first rows.
  GANGLION_INLINE Long stretch(int row, int windows) const {
    const int longer = windows % batch;
    const auto step = static_cast<unsigned long long>(*position) / batch;
    return static_cast<Long>((row * (windows / batch) + (row < longer ? row : longer) + step) % windows);
  }
};

using TakeByteWindows = TakeWindows<Byte>;
using TakeWideWindows = TakeWindows<float>;
GANGLION_KERNEL(TakeByteWindows)
GANGLION_KERNEL(TakeWideWindows)

}  // namespace ganglion::kernels
