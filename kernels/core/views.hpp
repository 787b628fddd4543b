// The types of a kernel's block arguments. The engine derives every dependency from them, so a kernel must keep to
// what they promise.
#pragma once

#include "kernels/core/portable.hpp"

namespace ganglion::kernels {

enum class Access { read, write, update, add };

enum class Reach {
  own,       // an element kernel's own element, or a row kernel's own row
  column,    // one row, shared by all
  single,    // the block's first value
  anywhere,  // no promise, so nothing fuses across it
};

template <class T, Access How, Reach Where>
struct View {
  using Element = T;
  static constexpr Access access = How;
  static constexpr Reach reach = Where;

  T* data;
  int stride;
  short step;       // 0 where a fused kernel holds the element in a register
  short overwrite;  // set on the first addition to a block, which then needs no clearing

  GANGLION_INLINE explicit operator bool() const { return data != nullptr; }

  GANGLION_INLINE T& operator()(int row, int column) const requires(Where == Reach::own || Where == Reach::column) {
#ifdef __CUDACC__
    return data[row * stride + column * step];
#else
    return data[row * stride + column];
#endif
  }

  GANGLION_INLINE void add(int row, int column, T value) const requires(How == Access::add) {
    T& sum = (*this)(row, column);
    sum = overwrite ? value : static_cast<T>(sum + value);
  }

  GANGLION_INLINE T& operator*() const requires(Where == Reach::single) { return *data; }
  GANGLION_INLINE T& operator[](Long index) const requires(Where == Reach::anywhere) { return data[index]; }
};

// The values factors[row] * lines[row * step + column], for the rows up to `end_row`.
struct ScaledLines {
  int end_row;
  const float* factors;
  const float* lines;
  Long step;
};

template <class T = float>
using In = View<const T, Access::read, Reach::own>;
template <class T = float>
using Out = View<T, Access::write, Reach::own>;  // a row kernel writes all of its row
template <class T = float>
using InOut = View<T, Access::update, Reach::own>;
template <class T = float>
using Sum = View<T, Access::add, Reach::own>;  // `add` is called once for each element
template <class T = float>
using PerColumn = View<const T, Access::read, Reach::column>;
template <class T = float>
using One = View<const T, Access::read, Reach::single>;
template <class T = float>
using Table = View<const T, Access::read, Reach::anywhere>;
template <class T = float>
using Store = View<T, Access::update, Reach::anywhere>;
template <class T = float>
using Whole = View<T, Access::write, Reach::anywhere>;  // the launch replaces every value of the block

}  // namespace ganglion::kernels
