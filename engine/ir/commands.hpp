// What a task talks to. It runs when the plan is built and cannot read a block's values.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "engine/ir/command.hpp"
#include "engine/ir/tensor_view.hpp"

namespace ganglion {

enum class Mode {
  learning,    // in a network that learns
  inference,   // anywhere else
  evaluation,  // inference on the test data
};

// What a task may adapt its commands to.
struct TaskContext {
  Mode mode = Mode::inference;
  int window = 1;  // the runs that one backward pass goes through: the network's window, times a loop's iterations
  Convolvers convolvers = Convolvers::none;
  float batch_share = 1;  // this rank's
  bool adapts = false;    // learning rules run: it is no evaluation, and the network around the task, if any, learns
};

// A matrix of a product: a whole block, or with a `stride` the part of one that starts at `offset`.
struct Matrix {
  BlockRef block;
  bool transposed = false;
  int offset = 0;
  int stride = 0;
};

// What Commands::view returns. It converts to a kernel's view of its own element.
struct ViewArgument {
  int number;

  // Until the launch is recorded, the pointer holds the number, and a step of 0 tells it from a BlockRef's view.
  template <class T, Access How>
  operator kernels::View<T, How, Reach::own>() const {  // NOLINT(google-explicit-constructor)
    return {std::bit_cast<T*>(static_cast<std::intptr_t>(number) + 1), 0, 0, 0};
  }
};

// Whatever does not fit together is refused with a std::logic_error.
class Commands {
 public:
  Commands(const std::vector<Block>& blocks, Program& program, std::string task, TaskContext context = {})
      : blocks_(blocks), program_(program), task_(std::move(task)), context_(context) {}

  Mode mode() const { return context_.mode; }
  bool adapts() const { return context_.adapts; }
  int window() const { return context_.window; }
  float batch_share() const { return context_.batch_share; }
  Convolvers convolvers() const { return context_.convolvers; }

  // Each block with a view of its own element or row is divided into `rows` equal rows.
  template <class Kernel>
  void launch(const Kernel& kernel, int rows, int columns) {
    append_launch(Launch::of(kernel), {rows, columns});
  }

  template <class Kernel>
  void launch(const Kernel& kernel, const BlockRef& over) {
    launch(kernel, over.rows(), over.columns());
  }

  // The last axis is the kernel's columns, and the others together are its rows.
  template <class Kernel>
  void launch(const Kernel& kernel, const Shape& shape) {
    append_launch(Launch::of(kernel), shape);
  }

  // For a field of a kernel that this object launches. It is broadcast to the shape of the launch. No value may be
  // written twice, or written through one view and read through another.
  ViewArgument view(const TensorView& values);

  // result [batch..., rows, columns] = a [batch..., rows, depth] × b [batch..., depth, columns], or += with
  // Access::add. The factors' batch axes are broadcast to the result's.
  void product(TensorView a, TensorView b, TensorView result, Access access);

  // result [rows, columns] = a × b, or += with Access::add. Without a `depth` it follows from the size of `a`.
  void gemm(const Matrix& a, const Matrix& b, const Matrix& result, int rows, int columns, Access access,
            int depth = 0);

  // Only as far as convolvers() allows.
  void convolve(const Convolve& convolve, const BlockRef& images, const BlockRef& weights, const BlockRef& maps);

  // The function gets the inputs' values and then the outputs', which it sets. It costs a round trip in each step.
  void host(const std::vector<BlockRef>& inputs, const std::vector<BlockRef>& outputs,
            std::function<void(std::span<Array>)> function);

  void sum_over_ranks(Ranks& ranks, const std::vector<BlockRef>& blocks);

  void clear(const BlockRef& block);
  void copy(const BlockRef& from, const BlockRef& to, int rows, int columns);

  // It broadcasts, and converts between the types of the two blocks: see kernels/core/convert.hpp.
  void copy(const TensorView& from, const TensorView& to);

  // Runs what `body` records once for each time step. There BlockRef::now() is that step's part of each row.
  void repeat(int steps, bool reverse, const std::function<void(Commands&)>& body);

 private:
  int remember(const TensorView& values);
  Operand operand_of_block(const Command& command, const Field& field, const AnyView& view) const;
  Operand operand_of_view(const Command& command, const Field& field, const TensorView& view, const Shape& shape) const;
  void append_launch(Launch launch, const Shape& shape);
  Command checked_product(const TensorView& a, const TensorView& b, const TensorView& result, Access access) const;
  void append_product(const TensorView& a, const TensorView& b, const TensorView& result, Access access);

  const std::vector<Block>& blocks_;
  Program& program_;
  std::string task_;
  TaskContext context_;
  int steps_ = 1;
  std::vector<TensorView> views_;
};

}  // namespace ganglion
