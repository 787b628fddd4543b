#pragma once

#include "kernels/core/portable.hpp"

namespace ganglion::kernels {

// A kernel's 32-bit argument in generated source, whatever its type.
struct Bits {
  Word word;

  GANGLION_INLINE operator float() const { return __uint_as_float(word); }

  // Not to a struct, whose fields are written one by one.
  template <class IntegerOrEnum>
  requires(!__is_class(IntegerOrEnum)) GANGLION_INLINE operator IntegerOrEnum() const {
    return static_cast<IntegerOrEnum>(word);
  }
};

}  // namespace ganglion::kernels
