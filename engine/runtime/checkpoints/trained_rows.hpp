// Remembers which rows some weights were trained on, so that none of them is later taken for a test row.
//
// Exact hashes would let whoever gets a checkpoint recover a table by trying all likely rows. So this is a Bloom filter
// that also matches about one in sixteen of all other rows, and its answers are statistical.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "engine/model/model.hpp"

namespace ganglion {

struct TrainedRows {
  std::uint64_t training_sum = 0;  // of the rows' hashes, so their order does not count
  std::uint64_t test_sum = 0;
  std::uint64_t sampling = 1;  // of a large data set, the filter knows one row in this many
  std::string filter;          // in hexadecimal digits; empty if the rows are not known

  static TrainedRows of(const RowHashes& rows);
  bool operator==(const TrainedRows&) const = default;

  bool is_of(const RowHashes& rows) const;

  // `is_split` says that the test rows are a share of the training file, so that any change to it may move rows over.
  bool may_be_tested_by(const RowHashes& rows, bool is_split) const;
};

}  // namespace ganglion
