#include "engine/runtime/devices/memory.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace ganglion {
namespace {

TableCopies::key_type key_of_table(const Block& block) {
  return {block.table->bytes.data(), block.table->bytes.size()};
}

}  // namespace

Memory::Memory(Device& device, const std::vector<Block>& blocks, bool guarded)
    : device_(device),
      blocks_(blocks),
      guard_(guarded ? 1024 : 0, std::byte{0xFF}),
      addresses_(blocks.size()),
      twins_(blocks.size()) {}

Memory::Memory(Memory& base, const std::vector<Block>& blocks) : Memory(base.device_, blocks, base.is_guarded()) {
  base_ = &base;
}

Memory::~Memory() {
  if (base_ != nullptr) renew_from(0);
}

void Memory::refuse_for_room(BlockId id) const {
  throw std::runtime_error(fmt::format("{} has no memory left for '{}', which takes {}; try a smaller batch or layer",
                                       device_.description(), blocks_[id].address, bytes_text(blocks_[id].bytes())));
}

std::byte* Memory::allocate(BlockId id) {
  const Block& block = blocks_[id];
  std::byte* start = device_.allocate(block.bytes() + 2 * guard_.size());
  if (start == nullptr) refuse_for_room(id);
  if (!guard_.empty()) {
    device_.upload(start, guard_);
    device_.upload(start + guard_.size() + block.bytes(), guard_);
  }
  return start + guard_.size();
}

TableCopies Memory::table_copies_for(const std::vector<Block>& blocks) const {
  TableCopies copies;
  for (const Block& block : blocks) {
    const auto copy = block.table ? table_copies_.find(key_of_table(block)) : table_copies_.end();
    if (copy != table_copies_.end()) copies.insert(*copy);
  }
  return copies;
}

void Memory::leave_tables_on_host(std::size_t room) {
  std::size_t needed = 0;
  std::multimap<std::size_t, BlockId, std::greater<>> tables;
  for (BlockId id = 0; id < std::ssize(blocks_); ++id) {
    if (blocks_[id].table && table_copies_.contains(key_of_table(blocks_[id]))) continue;
    needed += blocks_[id].bytes();
    if (blocks_[id].table) tables.emplace(blocks_[id].bytes(), id);
  }
  for (const auto& [bytes, id] : tables) {
    if (needed <= room) break;
    on_host_[id] = nullptr;
    needed -= bytes;
  }
}

std::vector<std::string> Memory::tables_on_host() const {
  std::vector<std::string> addresses;
  for (const auto& [id, start] : on_host_) addresses.push_back(blocks_[id].address);
  return addresses;
}

std::byte* Memory::address(BlockId id) {
  if (base_ != nullptr && id < std::ssize(base_->blocks_)) return base_->address(id);
  const Block& block = blocks_[id];
  if (on_host_.contains(id)) {
    if (!on_host_[id]) on_host_[id] = device_.map_host_table(*block.table);
    if (on_host_[id]) return on_host_[id].get();
    throw std::runtime_error(
        fmt::format("'{}' takes {}, which fits neither on {} nor in the host's memory; the CPU can read it from the "
                    "file as it goes",
                    block.address, bytes_text(block.bytes()), device_.description()));
  }
  if (addresses_[id] == nullptr && block.table && !is_guarded()) {
    if (!table_copies_.contains(key_of_table(block))) {
      std::shared_ptr<std::byte> copy = device_.copy_table(*block.table);
      if (!copy) refuse_for_room(id);
      table_copies_[key_of_table(block)] = std::move(copy);
    }
    addresses_[id] = table_copies_.at(key_of_table(block)).get();
  }
  if (addresses_[id] == nullptr) {
    addresses_[id] = allocate(id);
    if (block.initial) device_.upload(addresses_[id], block.initial()->bytes);
    if (block.table) device_.upload(addresses_[id], block.table->bytes);
  }
  return addresses_[id];
}

std::byte* Memory::borrow(BlockId id) { return borrowed_.emplace(allocate(id), id).first->first; }

void Memory::give_back(std::byte* start) {
  borrowed_.erase(start);
  device_.release(start - guard_.size());
}

std::byte* Memory::twin(BlockId id) {
  if (twins_[id] == nullptr) twins_[id] = allocate(id);
  return twins_[id];
}

void Memory::renew_from(BlockId first) {
  for (std::vector<std::byte*>* buffers : {&addresses_, &twins_}) {
    for (std::byte* start : std::span(*buffers).subspan(first)) {
      if (start != nullptr) device_.release(start - guard_.size());
    }
    buffers->resize(first);
    buffers->resize(blocks_.size());
  }
}

Array Memory::read(BlockId id) {
  if (const std::optional<SharedArray>& table = blocks_[id].table)
    return {table->type, table->shape, {table->bytes.begin(), table->bytes.end()}};
  Array values = Array::zeros(blocks_[id].type, blocks_[id].shape);
  device_.download(values.bytes, address(id));
  return values;
}

void Memory::run(const Command& command, const AllReduce& sum) {
  std::vector<std::span<float>> summed;
  for (const Operand& operand : command.operands)
    summed.emplace_back(reinterpret_cast<float*>(address(operand.block)), blocks_[operand.block].size());
  device_.sum_over_ranks(*sum.ranks, summed);
}

void Memory::run(const Command& command, const Host& host) {
  std::vector<Array> values;
  for (const Operand& operand : command.operands) {
    const Block& block = blocks_[operand.block];
    values.push_back(operand.reads() ? read(operand.block) : Array::zeros(block.type, block.shape));
  }
  host.function(values);
  for (std::size_t index = 0; index < values.size(); ++index) {
    if (command.operands[index].writes()) write(command.operands[index].block, values[index]);
  }
}

void Memory::write(BlockId id, const Array& values) {
  if (blocks_[id].table) refuse("'{}' is a data set's own rows, which cannot be changed", blocks_[id].address);
  if (values.type != blocks_[id].type || values.bytes.size() != blocks_[id].bytes()) {
    throw std::logic_error("values of another type or size are written to " + blocks_[id].address);
  }
  device_.upload(address(id), values.bytes);
  if (blocks_[id].summary >= 0) reset(blocks_[id].summary);
}

void Memory::reset(BlockId id) {
  const Block& block = blocks_[id];
  write(id, block.initial ? *block.initial() : Array::zeros(block.type, block.shape));
}

std::vector<std::string> Memory::damaged_blocks() {
  std::vector<std::string> damaged;
  std::vector<std::byte> before(guard_.size());
  std::vector<std::byte> after(guard_.size());
  const auto inspect = [&](const std::byte* start, BlockId id) {
    if (start == nullptr || guard_.empty()) return;
    device_.download(before, start - guard_.size());
    device_.download(after, start + blocks_[id].bytes());
    if (before != guard_ || after != guard_) damaged.push_back(blocks_[id].address);
  };
  for (BlockId id = 0; id < std::ssize(blocks_); ++id) {
    inspect(addresses_[id], id);
    inspect(twins_[id], id);
  }
  for (const auto& [start, id] : borrowed_) inspect(start, id);
  return damaged;
}

}  // namespace ganglion
