#include "engine/runtime/devices/workspace.hpp"

#include <algorithm>
#include <cstring>

namespace ganglion {

Workspace::~Workspace() {
  for (const Buffer& buffer : buffers_) memory_.give_back(buffer.start);
}

// In the smallest buffer that is free for its time.
std::byte* Workspace::assign_buffer(BlockId id) {
  const Lifetime own = lifetimes_.at(id);
  const std::size_t bytes = blocks()[id].bytes();
  const auto is_apart = [&](Lifetime other) { return other.last < own.first || own.last < other.first; };
  Buffer* best = nullptr;
  for (Buffer& buffer : buffers_) {
    if (buffer.bytes >= bytes && (best == nullptr || buffer.bytes < best->bytes) &&
        std::ranges::all_of(buffer.taken, is_apart))
      best = &buffer;
  }
  // A small block would keep the next large one out, and its end would have no guard.
  if (best == nullptr || best->bytes > (memory_.is_guarded() ? bytes : 2 * bytes))
    best = &buffers_.emplace_back(Buffer{memory_.borrow(id), bytes, {}});
  best->taken.push_back(own);
  return best->start;
}

std::byte* Workspace::address(BlockId id) {
  if (!lifetimes_.contains(id)) return memory_.address(id);
  std::byte*& start = assigned_[id];
  if (start == nullptr) start = assign_buffer(id);
  return start;
}

std::int64_t Workspace::shift_in_bytes(BlockId id, const Shifts& shifts) const {
  return shifts.contains(id) ? shifts.at(id) * static_cast<std::int64_t>(element_size(blocks()[id].type)) : 0;
}

std::byte* Workspace::address(const Operand& operand, const Shifts& shifts) {
  return address(operand.block) + shift_in_bytes(operand.block, shifts) + operand.offset() * element_size(operand.type);
}

void set_view(std::span<std::byte> arguments, const Operand& operand, std::byte* start, int stride) {
  const AnyView view{start, stride, 1, static_cast<short>(operand.access == Access::write)};
  std::memcpy(&arguments[operand.position], &view, sizeof view);
}

}  // namespace ganglion
