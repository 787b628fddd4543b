// What a task talks to. It runs when the plan is built and cannot read a block's values.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/command.hpp"
#include "engine/kernel_reflection.hpp"

namespace ganglion {

enum class Mode {
  learning,    // in a network that learns
  inference,   // anywhere else
  evaluation,  // inference on the test data
};

// A factor of a product.
struct Matrix {
  BlockRef block;
  bool transposed = false;
};

class Commands {
 public:
  Commands(const std::vector<Block>& blocks, Program& program, std::string task, Mode mode)
      : blocks_(blocks), program_(program), task_(std::move(task)), mode_(mode) {}

  Mode mode() const { return mode_; }

  // Each block with a view of its own element or row is divided into `rows` equal rows.
  template <class Kernel>
  void launch(const Kernel& kernel, int rows, int columns) {
    launch(kernel_info<Kernel>(), std::as_bytes(std::span(&kernel, 1)), rows, columns);
  }

  template <class Kernel>
  void launch(const Kernel& kernel, const BlockRef& over) {
    launch(kernel, over.rows(), over.columns());
  }

  // result [rows, columns] = a × b, or += with Access::add. The depth follows from the size of `a`.
  void gemm(const Matrix& a, const Matrix& b, const BlockRef& result, int rows, int columns, Access access);

  void clear(const BlockRef& block);
  void copy(const BlockRef& from, const BlockRef& to, int rows, int columns);

 private:
  void launch(const KernelInfo& kernel, std::span<const std::byte> arguments, int rows, int columns);

  const std::vector<Block>& blocks_;
  Program& program_;
  std::string task_;
  Mode mode_;
};

}  // namespace ganglion
