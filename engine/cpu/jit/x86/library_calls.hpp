// The functions that generated loops leave to the C library.
#pragma once

#include "engine/cpu/jit/x86/unrolling.hpp"

namespace ganglion::cpu::x86 {

// `values` are a vector of first arguments and one of second arguments, aligned. The results replace the first. A
// result depends only on its own arguments, and not on its lane.
using LibraryCall = void (*)(float* values, int used_lanes);

LibraryCall library_call_of(tracing::Opcode opcode);

}  // namespace ganglion::cpu::x86
