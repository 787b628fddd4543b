// JSON Lines as a table: each line is an object, and each key a column. The values in a list or an inner object get
// columns of their own, such as `size[0]` and `place.city`.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "formats/table/records.hpp"

namespace ganglion {

// Whether the first line that is neither empty nor a comment looks like a whole object.
bool is_json_lines(std::string_view text);

// Errors give the line and the cause.
class JsonColumns {
 public:
  // The columns come in the order in which these lines first name them.
  explicit JsonColumns(std::string_view text);

  const std::vector<std::string>& names() const { return names_; }

  // One line with lists or objects in it, as a whole table is when it is saved as plain JSON.
  bool may_be_one_document() const { return may_be_one_document_; }

  // Takes lines off `text` up to the next record, and counts them in `line`. False at the end. A cell is empty where
  // its key is absent or null.
  bool next(std::string_view& text, std::int64_t& line, Record& record) const;

 private:
  std::vector<std::string> names_;
  std::unordered_map<std::string, std::size_t> places_;
  bool may_be_one_document_ = false;
};

}  // namespace ganglion
