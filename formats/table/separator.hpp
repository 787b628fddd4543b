// Sniffs a table's separator, by splitting its first records with each candidate.
#pragma once

#include "formats/table/records.hpp"
#include "formats/table/table.hpp"

namespace ganglion {

inline bool holds_number(const std::string& cell) { return is_number(kind_of(cell)); }

struct Split {
  Split(std::string_view text, char separator);

  char separator;
  std::vector<Record> records;
  std::size_t modal_width = 0;
  std::size_t modal_records = 0;
  double score = 0;

 private:
  void compute_score();
};

// Two cells of digits may be one number.
bool may_be_one_column(const Split& split);

// The separator that gives the most rows of one length, and the most numbers.
Split sniff_separator(std::string_view text, const TableOptions& options);

}  // namespace ganglion
