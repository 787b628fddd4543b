// Compiles generated source against the embedded kernel headers with NVRTC. It needs no GPU.
#pragma once

#include <string>
#include <vector>

#include "engine/cuda/codegen/kernel_ir.hpp"

namespace ganglion::cuda {

// Empty if NVRTC can be loaded and is new enough.
std::string why_no_compiler();

// Machine code, or PTX for a GPU newer than NVRTC. Results are kept under $XDG_CACHE_HOME/ganglion.
std::string compile(const std::string& source, int architecture);
std::string compile(const Module& module, int architecture);

// The same in parts, which are compiled side by side where there are cores to spare. Part i has every kernel whose
// number leaves the remainder i.
std::vector<std::string> compile_in_parts(const Module& module, int architecture);

// Goes before the text of a module.
std::string kernel_includes();

}  // namespace ganglion::cuda
