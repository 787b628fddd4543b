// What a tracked block has held, in bounded memory.
#pragma once

#include <cstdint>
#include <span>
#include <tuple>
#include <vector>

namespace ganglion::live {

class History {
 public:
  static constexpr int most_curves = 8;

  // Some consecutive steps of one value. The extremes leave out NaN, and the sum does not.
  struct Stretch {
    float least;
    float most;
    double sum;
  };

  // A row for each step. After a gap in the steps or a change of width it starts afresh.
  void add(std::int64_t first_step, std::span<const float> rows, int width);

  int width() const { return width_; }
  std::int64_t first_step() const { return first_step_; }
  std::int64_t steps() const { return steps_; }
  std::int64_t last_step() const { return first_step_ + steps_ - 1; }
  std::size_t bytes() const { return stretches_.size() * sizeof(Stretch) + recent_.size() * sizeof(float); }

  // The whole run of the first few values, in stretches that get longer as it goes on, so that no spike is lost.
  int curves() const { return width_ < most_curves ? width_ : most_curves; }
  std::int64_t stretch_length() const { return stretch_length_; }
  std::int64_t stretches() const { return (steps_ + stretch_length_ - 1) / stretch_length_; }
  const Stretch& stretch(std::int64_t index, int curve) const { return stretches_[index * curves() + curve]; }

  // Every value of the last steps: up to 4,096 of them for a narrow block, and 512 for a wide one.
  std::span<const float> recent(std::int64_t most_steps) const;

  // For sending it to another machine.
  auto fields() { return std::tie(width_, first_step_, steps_, stretch_length_, stretches_, recent_); }
  void replace_recent(std::vector<float> recent) { recent_ = std::move(recent); }
  bool is_sound() const;

 private:
  std::size_t recent_capacity() const { return std::size_t{width_ <= most_curves ? 4096U : 512U} * width_; }
  void join_stretches();

  int width_ = 0;
  std::int64_t first_step_ = 1;
  std::int64_t steps_ = 0;
  std::int64_t stretch_length_ = 1;
  std::vector<Stretch> stretches_;
  std::vector<float> recent_;
};

}  // namespace ganglion::live
