#include "engine/cuda/codegen/resident_storage.hpp"

#include <fmt/format.h>

#include "engine/cuda/codegen/resident_jobs.hpp"
#include "engine/cuda/codegen/spike_route_source.hpp"

namespace ganglion::cuda {
namespace {

class StorageWriter {
 public:
  StorageWriter(const resident::Residence& residence, BlockId block, ResidentStorage& storage)
      : residence_(residence),
        block_(block),
        placement_(residence.placements.at(block)),
        type_(type_of(residence.blocks[block])),
        size_(residence.blocks[block].size()),
        storage_(storage) {}

  void write(Symbols& symbols, const std::function<std::string(BlockId)>& in_memory) {
    using enum resident::Storage;
    const resident::Storage where = placement_.storage;
    const bool is_in_memory = where == global || where == temporary;
    name_ = storage_.names[block_] = symbols.add(is_in_memory || where == private_global ? Symbols::global
                                                 : where == registers || where == local  ? Symbols::local
                                                                                         : Symbols::shared,
                                                 residence_.blocks[block_].address);
    if (where == mailbox) return declare_mailbox();
    if (where == temporary && !placement_.is_persistent) return;
    if (is_in_memory) return pointer(residence_.moves(block_), in_memory(block_));
    declare_on_chip();
    if (!placement_.is_persistent) return;
    const std::string address = in_memory(block_);
    if (residence_.origins[block_].starts_at_zero) {
      clear();
    } else if (!placement_.is_double_buffered) {
      copy(storage_.loads, address, true);
    }
    if (placement_.is_written) copy(placement_.is_sharded ? storage_.shard_stores : storage_.stores, address, false);
  }

 private:
  void pointer(bool changes, const std::string& address) {
    (changes ? storage_.in_each_step : storage_.declarations).declare(type_ + "* const", name_, address);
  }

  std::string first_of_shard() const {
    return fmt::format("int(blockIdx.x % {}) * {}", residence_.thread_blocks, placement_.shard_values);
  }

  void declare_mailbox() {
    if (residence_.spans_grid) {
      return storage_.declarations.declare(
          fmt::format("GridMailbox<{}>", size_), name_,
          fmt::format("{{reinterpret_cast<Letter*>(scratch + {})}}", placement_.offset));
    }
    storage_.declarations.declare(fmt::format("ClusterMailbox<{}, {}>", size_, residence_.thread_blocks), name_,
                                  "{" + shared_address(residence_, block_) + "}");
    storage_.setup.call(name_ + ".open");
  }

  void declare_on_chip() {
    using enum resident::Storage;
    switch (placement_.storage) {
      case local: return storage_.declarations.declare(type_, fmt::format("{}[{}]", name_, size_), "{}");
      case registers:
        return storage_.declarations.declare(type_, fmt::format("{}[{}]", name_, placement_.layout.slots()), "{}");
      case shared_slots:
        return storage_.declarations.declare(fmt::format("const SharedSlots<{}, {}>", type_, residence_.threads), name_,
                                             "{" + shared_address(residence_, block_) + "}");
      case private_global:
        return pointer(false, fmt::format("reinterpret_cast<{}*>(scratch + {}) + blockIdx.x % {} * {}", type_,
                                          placement_.offset, residence_.thread_blocks, size_));
      default: break;
    }
    const int buffers = residence_.moves(block_) ? residence_.stages : placement_.is_double_buffered ? 2 : 1;
    // A shard is indexed like the whole block.
    pointer(buffers > 1, shared_address(residence_, block_, buffers > 1 ? fmt::format("step % {}", buffers) : "") +
                             (placement_.is_sharded ? " - " + first_of_shard() : ""));
  }

  // Registers are declared with zeros.
  void clear() const {
    if (placement_.storage == resident::Storage::registers) return;
    const std::string start = placement_.is_in_slots() ? name_ + ".values" : name_;
    storage_.loads.call(
        fmt::format("clear_floats<{}, {}>", residence_.shared_bytes_of(block_) / sizeof(float), residence_.threads),
        {start}, {{block_, true, ThreadLayout::whole_team(residence_.threads).scope()}});
  }

  void copy(Code& code, const std::string& in_memory, bool is_load) const {
    const Accesses accesses{{block_, is_load, ThreadLayout::whole_team(residence_.threads).scope()}};
    if (placement_.is_in_slots()) {
      const int transposes = placement_.layout.is_transposed ? 1 : 0;
      return code.call(
          thread_layout_type(placement_.layout) + (is_load ? "::load" : "::store"),
          {name_, plus(in_memory, placement_.values.offset), std::to_string(placement_.values.axis(transposes).stride),
           std::to_string(placement_.values.axis(1 - transposes).stride)},
          accesses);
    }
    const std::string shard = placement_.is_sharded ? " + " + first_of_shard() : "";
    const std::string from = (is_load ? in_memory : name_) + shard;
    const std::string to = (is_load ? name_ : in_memory) + shard;
    if (placement_.storage == resident::Storage::local)
      return code.call(fmt::format("copy_alone<{}>", size_), {from, to}, accesses);
    const std::string count =
        placement_.is_sharded ? fmt::format("shard_size({}, {}, {})", size_, placement_.shard_values, first_of_shard())
                              : std::to_string(size_);
    const std::string row = std::to_string(placement_.row);
    const std::string pitch = std::to_string(placement_.pitch);
    // A tile's kernel is short, so all of its weights are on their way at once.
    if (residence_.tiles > 0 && type_ == "float")
      return code.call(
          fmt::format("{}<{}, {}, {}, {}>", is_load ? "fetch" : "put_back", size_, residence_.threads, row, pitch),
          {to, from}, accesses);
    code.call(fmt::format("copy_rows<{}>", residence_.threads),
              {from, is_load ? row : pitch, to, is_load ? pitch : row, count, row}, accesses);
  }

  const resident::Residence& residence_;
  BlockId block_;
  const resident::Placement& placement_;
  std::string type_;
  std::int64_t size_;
  std::string name_;
  ResidentStorage& storage_;
};

}  // namespace

ResidentStorage write_storage(const resident::Residence& residence, Symbols& symbols,
                              const std::function<std::string(BlockId)>& in_memory) {
  ResidentStorage storage;
  for (const auto& [block, placement] : residence.placements) {
    if (placement.storage != resident::Storage::spike_route)
      StorageWriter(residence, block, storage).write(symbols, in_memory);
  }
  write_spike_routes(residence, symbols, in_memory, storage);
  return storage;
}

std::string shared_address(const resident::Residence& residence, BlockId block, const std::string& buffer) {
  constexpr int of_a_float = sizeof(float);
  return fmt::format(
      "reinterpret_cast<{}*>(shared + {}{})", type_of(residence.blocks[block]),
      residence.placements.at(block).offset / of_a_float,
      buffer.empty() ? "" : fmt::format(" + {} * {}", buffer, residence.shared_bytes_of(block) / of_a_float));
}

}  // namespace ganglion::cuda
