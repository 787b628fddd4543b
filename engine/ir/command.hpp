// One recorded piece of work, with everything that it reads and writes.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include <cstring>
#include <optional>
#include "engine/ir/operand.hpp"
#include "kernels/core/channel_sums.hpp"
#include "kernels/core/grid.hpp"

namespace ganglion {

class Ranks;
struct Command;

// Commands in their order, such as those of one step.
using Program = std::vector<Command>;

// How many values further on some blocks are taken to start.
using Shifts = std::map<BlockId, std::int64_t>;

struct Launch {
  const KernelInfo* kernel;
  std::vector<std::byte> arguments;

  template <class Kernel>
  static Launch of(const Kernel& kernel) {
    const auto* bytes = reinterpret_cast<const std::byte*>(&kernel);
    return {&kernel_info<Kernel>(), {bytes, bytes + sizeof kernel}};
  }

  // Only the values mean anything, and not the views.
  template <class Kernel>
  Kernel as() const {
    Kernel values;
    std::memcpy(&values, arguments.data(), sizeof values);
    return values;
  }

  bool operator==(const Launch& other) const;
};

// A batch of matrix products. All that there is to know follows from its operands: see Command::product.
struct Gemm {
  bool operator==(const Gemm&) const = default;
};

// result [batch..., rows, columns] = or += a [batch..., rows, depth] × b [batch..., depth, columns]. The
// three have the same batch axes, usually none, along which a factor may have a stride of 0. Each factor's matrix is
// stored by rows or transposed, and the result's by rows.
struct MatrixProduct {
  const Operand& a;
  const Operand& b;
  const Operand& result;
  int rows = result.layout.axis(-2).length;
  int columns = result.layout.axis(-1).length;
  int depth = a.layout.axis(-1).length;
  int batch = static_cast<int>(result.layout.size() / rows / columns);
  bool transpose_a = a.layout.is_transposed();
  bool transpose_b = b.layout.is_transposed();
};

// Folds each row or each column of a matrix into one value. Only a resident plan has it, in place of a reduction or a
// product with a vector, so that the matrix can stay in the registers in which element commands keep it. Its operands
// are the `terms`, the `result` and for a product the `factors`, each broadcast to the matrix's shape.
struct Reduce {
  Reducer reducer;
  bool of_columns;

  bool operator==(const Reduce&) const = default;
};

// How the thread blocks of a resident kernel share a command. With one shard, each of them runs all of it.
struct Sharding {
  int shards = 1;
  bool by_columns = false;

  bool operator==(const Sharding&) const = default;
};

// The axis along which a launch is one of several equal slices. Its kernel is told the numbers in the whole launch.
enum class Slicing { none, rows, columns };

// Maps [batch, filters, places] come from sliding weights [filters, channels / groups, taps] over images
// [batch, channels, pixels].
struct Convolution {
  int batch;
  int channels;
  int filters;
  int groups;
  kernels::Window window;

  bool is_depthwise() const { return groups > 1 && groups == channels && groups == filters; }
  std::int64_t work() const {
    return std::int64_t{batch} * filters * window.places() * (channels / groups) * window.taps();
  }
};

enum class ConvolutionPart { images, weights, maps };

// Its `result` is added to, from the other two operands. Before it can run, `adapt_to_device` has to lay those out.
// Images and maps then have a row for each pixel, and the command has the rows and columns of its result.
struct Convolve {
  Convolution shape;
  ConvolutionPart result;
  bool by_library = false;  // as recorded, whether it may be
  int band = 0;  // the pixels that a worker takes; the gradient of the weights has a row for each band of the maps

  bool operator==(const Convolve& other) const {
    return std::memcmp(&shape, &other.shape, sizeof shape) == 0 && result == other.result &&
           by_library == other.by_library && band == other.band;
  }
};

// A SumChannel for channels that are columns, with a part for each `band` rows. It reads its own elements, so it can
// join the job that makes them. Its operands are that kernel's.
struct BandSum {
  kernels::ChannelTerm term;
  int band;

  bool operator==(const BandSum&) const = default;
};

// What a task may leave to a Convolve.
enum class Convolvers { none, own, own_and_library };

// A closed loop through the host. The function gets the value of each operand, and sets those that are written.
struct Host {
  std::function<void(std::span<Array>)> function;

  bool operator==(const Host& /*other*/) const { return false; }  // functions cannot be compared
};

// Sums each operand over the processes of a distributed run.
struct AllReduce {
  Ranks* ranks;

  bool operator==(const AllReduce&) const = default;
};

// Each of `groups` thread blocks takes `turns` tiles of `rows` rows of a batch, one after the other.
struct Tiling {
  int groups;
  int turns;
  int rows;

  bool operator==(const Tiling&) const = default;
};

// In turn t, each block in `shifts` starts t times its shift further on.
struct Repeat {
  int count;
  bool reverse;
  Shifts shifts;
  Program body;
  std::optional<Tiling> tiling;  // of a body that runs once, on rows that do not need each other

  Shifts shifts_at(int index, Shifts outer) const;

  bool operator==(const Repeat&) const = default;
};

// Runs while its signal, one value on the device, is above a half.
struct Branch {
  BlockId signal;
  Program body;
  int period = 1;  // for estimates alone: it is expected to run once in so many steps

  bool operator==(const Branch&) const = default;
};

template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

struct Command {
  std::string task;
  int rows = 0;  // of a launch, or of each result of a product
  int columns = 0;
  std::vector<Operand> operands;  // of a Repeat or Branch, one for each block that its body uses
  std::variant<Launch, Gemm, Convolve, Host, AllReduce, Repeat, Branch, Reduce, BandSum> action;
  Sharding sharding{};
  Slicing slicing = Slicing::none;

  // Takes a function for each kind of action. Code that must handle every kind uses it, so that a new kind fails to
  // build there.
  template <class... Cases>
  decltype(auto) visit(Cases... cases) const {
    return std::visit(Overloaded{cases...}, action);
  }

  // Each is null for any other kind.
  const Launch* launch() const { return std::get_if<Launch>(&action); }
  const Convolve* convolve() const { return std::get_if<Convolve>(&action); }
  const Repeat* repeat() const { return std::get_if<Repeat>(&action); }
  const Branch* branch() const { return std::get_if<Branch>(&action); }
  const Reduce* reduce() const { return std::get_if<Reduce>(&action); }
  const BandSum* band_sum() const { return std::get_if<BandSum>(&action); }
  const Program* body() const;
  Program* body();

  bool is_by_element() const { return launch() != nullptr && !launch()->kernel->by_row; }
  bool is_product() const { return std::holds_alternative<Gemm>(action); }
  bool is_batched_product() const { return is_product() && product().result.layout.rank() > 2; }
  bool visits_host() const;

  // Only of that kind.
  MatrixProduct product() const;
  const Operand& operand(ConvolutionPart part) const { return operands.at(static_cast<std::size_t>(part)); }

  // Null if it has none of that name.
  const Operand* operand(std::string_view name) const;

  // The type in which it computes with the operand. One that is stored in another is converted on the way.
  ElementType type_for(const Operand& operand) const;
  bool converts() const;

  // Of every command in it that visits the host.
  std::vector<std::string> host_tasks() const;

  // Multiply-adds, or elements, in an average step.
  std::int64_t work() const;

  bool operator==(const Command&) const = default;
};

std::int64_t work_of(const Program& program);

Command make_product(const std::string& task, Operand a, Operand b, Operand result);
Command make_repeat(const std::string& task, Repeat repeat);
Command make_branch(const std::string& task, Branch branch);

// Makes the program use other blocks in place of some.
void substitute_blocks(Program& program, const std::map<BlockId, BlockId>& substitutes);

enum class Precision { fp32, tf32, bf16 };

}  // namespace ganglion
