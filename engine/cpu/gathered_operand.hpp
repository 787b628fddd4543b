// A kernel's loops vectorise only over values that lie side by side. So an operand with other strides is copied into a
// buffer of the thread, one region at a time, and copied back if it is written.
#pragma once

#include <vector>

#include "engine/ir/operand.hpp"

namespace ganglion::cpu {

class GatheredOperand {
 public:
  explicit GatheredOperand(Operand operand) : operand_(std::move(operand)) {}

  // Points the operand's view among the arguments at the buffer, which it sizes and fills.
  void gather(std::byte* start, Region region, std::vector<std::byte>& buffer, std::span<std::byte> arguments) const;
  void scatter(std::byte* start, Region region, std::vector<std::byte>& buffer) const;

 private:
  template <bool Scatters>
  void copy(std::byte* start, Region region, std::byte* buffer) const;

  Operand operand_;
};

}  // namespace ganglion::cpu
