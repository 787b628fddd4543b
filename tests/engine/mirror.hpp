// Records commands, and does the same in plain loops, to compare the two.
#pragma once

#include "tests/engine/bench.hpp"

namespace ganglion::test {

class Mirror {
 public:
  explicit Mirror(unsigned seed) : random_(seed) {}

  Bench& bench() { return bench_; }
  int below(int count) { return static_cast<int>(random_() % count); }

  // Of whole numbers up to `most`.
  BlockRef block(const Shape& shape, int most = 4);

  // It is not kept, and starts as a copy of `source`.
  BlockRef temporary(const BlockRef& source);

  // Of a new block, with its axes in any order, in steps and from an offset, each with the chance of one in `odds`.
  TensorView scattered(const Shape& shape, int odds = 3, bool may_step = true);

  void clear(const BlockRef& block);
  void copy(const TensorView& from, const TensorView& to);
  void add(const TensorView& from, const TensorView& to);
  void subtract(const TensorView& left, const TensorView& right, const TensorView& to);
  void product(const TensorView& a, const TensorView& b, const TensorView& result, Access access);

  void expect_same_on(const BackendRequest& request) const;

 private:
  Values read(const TensorView& view, const Shape& shape) const;
  void write(const TensorView& view, const Values& values, Access access);

  std::mt19937 random_;
  Bench bench_;
  std::vector<Values> expected_;
};

}  // namespace ganglion::test
