#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace ganglion {

// A file of numbers for each step.
class StepLog {
 public:
  // A column, or with a size above 1 that many numbered ones.
  struct Columns {
    std::string name;
    std::int64_t size;

    std::string title(std::int64_t index) const { return size == 1 ? name : name + "[" + std::to_string(index) + "]"; }
  };

  virtual ~StepLog() = default;

  // For a log that has rows for only some steps: the next row is that of the step after this one.
  virtual void skip_to(std::int64_t steps_done) = 0;

  // Each part holds `count` rows of one entry of the columns. Throws a Halt.
  virtual void write(const std::vector<std::span<const float>>& parts, std::int64_t count) = 0;
};

}  // namespace ganglion
