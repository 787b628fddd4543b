// Compiles generated source against the embedded kernel headers with NVRTC. It needs no GPU.
#pragma once

#include <string>

#include "engine/cuda/codegen/kernel_ir.hpp"

namespace ganglion::cuda {

// Empty if NVRTC can be loaded and is new enough.
std::string why_no_compiler();

// Machine code, or PTX for a GPU newer than NVRTC. Results are kept under $XDG_CACHE_HOME/ganglion.
std::string compile(const std::string& source, int architecture);
std::string compile(const Module& module, int architecture);

// Goes before the text of a module.
std::string kernel_includes();

}  // namespace ganglion::cuda
