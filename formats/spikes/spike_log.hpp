// Files with a row for each spike, as NPZ or CSV. docs/command-line.md describes their columns.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "formats/arrays/array.hpp"
#include "formats/output_file.hpp"

namespace ganglion {

// The first axis of a block of spikes is the batch, unless it is the only one.
std::int32_t neurons_in_a_row(const Shape& shape);

// Throws a Halt unless `bad_step` is 0.
void require_only_spikes(const std::string& address, std::int64_t bad_step);

// Whose spikes a file holds.
struct SpikeSubject {
  struct Block {
    std::string address;
    std::int32_t rows;
    std::int32_t neurons;  // in each row
  };

  std::vector<Block> blocks;
  std::int64_t seed = 0;

  bool has_rows() const;
  std::vector<std::string> columns() const;

  // Two lines: the columns, and then the blocks and the seed.
  std::string text() const;
};

class SpikeLog {
 public:
  // For an OutputFile of the kind `spikes`.
  static constexpr const char* first_columns = "step,neuron";

  virtual ~SpikeLog() = default;

  // The spikes of one block in one step, by their flat indices. Steps must not go back. Throws a Halt, as do the
  // others.
  virtual void write(std::int64_t step, std::int32_t block, std::span<const std::int32_t> indices) = 0;

  // After this, a run that is killed can go on with the file from any step up to `last_step`.
  virtual void secure(std::int64_t last_step) = 0;

  // Leaves a whole file.
  virtual void close(std::int64_t last_step) = 0;
};

using Warn = std::function<void(const std::string&)>;

// With `steps_done` they keep an existing file's spikes up to that step, and refuse a file that ends earlier or is of
// another subject. Otherwise they replace the file.
std::unique_ptr<SpikeLog> open_spike_csv(const OutputFile& file, const SpikeSubject& subject, std::int64_t steps_done,
                                         const Warn& warn);
std::unique_ptr<SpikeLog> open_spike_npz(const OutputFile& file, const SpikeSubject& subject, std::int64_t steps_done,
                                         const Warn& warn);

// Where the spikes of an NPZ file wait until it is closed.
std::filesystem::path spool_of(const std::filesystem::path& npz);

// A step without spikes leaves no row, so a file bears a stamp with its subject and its last step.
std::string spike_stamp(const SpikeSubject& subject, std::int64_t last_step);
void require_stamp_reaches(const std::filesystem::path& path, const std::string& stamp, const SpikeSubject& subject,
                           std::int64_t step);

}  // namespace ganglion
