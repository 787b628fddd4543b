// Turns the terms of one copy of a world into commands for all its copies, as JAX's vmap does. The copies can never
// mix, since no formula sees their axis.
//
// A small array is taken apart into its values. Each value is then a column with a row for each copy, so slices, stacks
// and sums cost nothing beyond their arithmetic, and all of it fuses into one job with a thread for each copy. A larger
// array becomes a matrix with a row for each copy. What is the same for all copies is computed once, on the host.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "tasks/equations/lowering.hpp"

namespace ganglion::equations {

class Copies {
 public:
  // Random numbers are counted by `runs`.
  Copies(NodeBuilder& builder, Terms& terms, int count, BlockRef runs)
      : terms_(terms), count_(count), runs_(std::move(runs)), storage_(builder, 0), lowering_(terms, storage_) {}

  // With the axis of the copies. A single value is a column.
  Shape block_shape(const Shape& own) const;

  // A variable for one copy's part of the block.
  Tensor read(const BlockRef& block, const Shape& own);

  // Adds a task that computes these values for each copy, and then stores them all at once.
  void add_task(const std::string& name, const std::vector<std::pair<Tensor, BlockRef>>& stores);

 private:
  // A term for all copies, in one of two forms.
  struct Form {
    std::vector<Tensor> values;  // each is [copies, 1], or a single value that all copies share
    Tensor rows;                 // [copies, size]
  };

  void translate(const std::vector<Tensor>& results);
  Form translated(Tensor x);
  bool suits_values(const Term& term) const;
  std::vector<Tensor> by_values(const Term& term);
  std::vector<Tensor> assembled_values(const Term& term);
  std::vector<Tensor> reduced_values(const Term& term);
  std::vector<Tensor> multiplied_values(const Term& term);
  Tensor by_rows(const Term& term);
  Tensor drawn(const Term& term, int first, int count);

  Tensor value_of(TermId id, std::int64_t index);
  Tensor flat(TermId id);   // [copies, size], or [size] if all copies share it
  Tensor whole(TermId id);  // [copies, ...]

  Terms& terms_;
  int count_;
  BlockRef runs_;
  Storage storage_;
  Lowering lowering_;
  std::map<TermId, Form> forms_;
  std::map<TermId, Tensor> shared_;
  Steps draws_;  // that the next task needs
};

}  // namespace ganglion::equations
