// The blocks on one device. Each gets its fixed address when first asked for, so one that fusion keeps on the chip
// takes no memory.
#pragma once

#include <string>
#include <vector>

#include "engine/runtime/devices/device.hpp"

namespace ganglion {

// A device's copies of tables, by their start and size on the host.
using TableCopies = std::map<std::pair<const std::byte*, std::size_t>, std::shared_ptr<std::byte>>;

class Memory {
 public:
  // With `guarded`, every block lies between words that a stray write changes and a stray read turns into NaN.
  Memory(Device& device, const std::vector<Block>& blocks, bool guarded);

  // For a plan with working blocks of its own, which follow those of `base`. It leaves those to that, and frees its
  // own.
  Memory(Memory& base, const std::vector<Block>& blocks);
  ~Memory();
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;

  // Those that these blocks could use, so that a later memory on the same GPU need not upload them again.
  TableCopies table_copies_for(const std::vector<Block>& blocks) const;
  void take_table_copies(TableCopies copies) { table_copies_ = std::move(copies); }

  // Before any address is asked for. It takes the largest first, until the rest of the blocks fit in `room`.
  void leave_tables_on_host(std::size_t room);
  std::vector<std::string> tables_on_host() const;

  Device& device() const { return device_; }
  const std::vector<Block>& blocks() const { return blocks_; }
  bool is_guarded() const { return !guard_.empty(); }
  bool is_allocated(BlockId id) const { return addresses_[id] != nullptr; }
  std::byte* address(BlockId id);

  // A second buffer of the block's size.
  std::byte* twin(BlockId id);

  // One more, for the caller to use as it likes.
  std::byte* borrow(BlockId id);
  void give_back(std::byte* start);

  // After the blocks from `first` on have been replaced by others.
  void renew_from(BlockId first);

  Array read(BlockId id);
  // `first` counts values of the span's type.
  template <class T>
  void read_part(BlockId id, std::int64_t first, std::span<T> values) {
    device_.download(std::as_writable_bytes(values), address(id) + first * sizeof(T));
  }
  template <class T>
  void write_part(BlockId id, std::int64_t first, std::span<T> values) {
    device_.upload(address(id) + first * sizeof(T), std::as_bytes(values));
  }

  void write(BlockId id, const Array& values);
  void reset(BlockId id);

  // Each runs a command of that kind.
  void run(const Command& command, const Host& host);
  void run(const Command& command, const AllReduce& sum);

  std::vector<std::string> damaged_blocks();

 private:
  std::byte* allocate(BlockId id);
  [[noreturn]] void refuse_for_room(BlockId id) const;

  Device& device_;
  Memory* base_ = nullptr;
  const std::vector<Block>& blocks_;
  std::vector<std::byte> guard_;
  std::vector<std::byte*> addresses_;
  std::vector<std::byte*> twins_;
  TableCopies table_copies_;
  std::map<std::byte*, BlockId> borrowed_;
  std::map<BlockId, std::shared_ptr<std::byte>> on_host_;  // null until first asked for
};

}  // namespace ganglion
