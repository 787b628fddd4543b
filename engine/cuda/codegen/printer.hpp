// Prints kernels as CUDA C++, indented and wrapped.
#pragma once

#include <string>
#include <string_view>

#include "engine/cuda/codegen/kernel_ir.hpp"

namespace ganglion::cuda {

// Both texts compile to the same code.
enum class Reader {
  compiler,  // no comments, and numbered variables, so that the text holds nothing of the project but its structure
  person,
};

std::string print(const Kernel& kernel, Reader reader);

// Without the headers that it needs.
std::string print(const Module& module, Reader reader);

// As lines of `//`, whatever the text holds.
std::string print_comment(std::string_view text);

// Only ASCII letters, digits and single underscores between them. It may be empty or start with a digit.
std::string identifier_part(std::string_view text);

}  // namespace ganglion::cuda
