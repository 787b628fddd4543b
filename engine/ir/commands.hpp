// What a task talks to. It runs when the plan is built and cannot read a block's values.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "engine/ir/command.hpp"

namespace ganglion {

enum class Mode {
  learning,    // in a network that learns
  inference,   // anywhere else
  evaluation,  // inference on the test data
};

// What a task may adapt its commands to.
struct TaskContext {
  Mode mode = Mode::inference;
  int window = 1;  // its network updates on the mean loss of this many steps
  bool has_convolutions = false;
  float batch_share = 1;  // this rank's
};

// A matrix of a product: a whole block, or with a `stride` the part of one that starts at `offset`.
struct Matrix {
  BlockRef block;
  bool transposed = false;
  int offset = 0;
  int stride = 0;
};

class Commands {
 public:
  Commands(const std::vector<Block>& blocks, Program& program, std::string task, TaskContext context = {})
      : blocks_(blocks), program_(program), task_(std::move(task)), context_(context) {}

  Mode mode() const { return context_.mode; }
  int window() const { return context_.window; }
  float batch_share() const { return context_.batch_share; }
  bool has_convolutions() const { return context_.has_convolutions; }

  // Each block with a view of its own element or row is divided into `rows` equal rows.
  template <class Kernel>
  void launch(const Kernel& kernel, int rows, int columns) {
    launch(kernel_info<Kernel>(), std::as_bytes(std::span(&kernel, 1)), rows, columns);
  }

  template <class Kernel>
  void launch(const Kernel& kernel, const BlockRef& over) {
    launch(kernel, over.rows(), over.columns());
  }

  // result [rows, columns] = a × b, or += with Access::add. Without a `depth` it follows from the size of `a`.
  void gemm(const Matrix& a, const Matrix& b, const Matrix& result, int rows, int columns, Access access,
            int depth = 0);

  // Only with has_convolutions(). `result` is 0, 1 or 2 for the block that is added to.
  void convolve(const Convolution& shape, const BlockRef& images, const BlockRef& weights, const BlockRef& maps,
                int result);

  // The function gets the inputs' values and then the outputs', which it sets. It costs a round trip in each step.
  void host(const std::vector<BlockRef>& inputs, const std::vector<BlockRef>& outputs,
            std::function<void(std::span<Array>)> function);

  void sum_over_ranks(Ranks& ranks, const std::vector<BlockRef>& blocks);

  void clear(const BlockRef& block);
  void copy(const BlockRef& from, const BlockRef& to, int rows, int columns);

  // Runs what `body` records once for each time step. There BlockRef::now() is that step's part of each row.
  void repeat(int steps, bool reverse, const std::function<void(Commands&)>& body);

 private:
  void launch(const KernelInfo& kernel, std::span<const std::byte> arguments, int rows, int columns);

  const std::vector<Block>& blocks_;
  Program& program_;
  std::string task_;
  TaskContext context_;
  int steps_ = 1;
};

}  // namespace ganglion
