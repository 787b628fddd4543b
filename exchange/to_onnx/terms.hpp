// Writes the terms of equations as ONNX's operators.
#pragma once

#include <map>

#include "exchange/to_onnx/writer.hpp"
#include "nodes/equations/needed_terms.hpp"

namespace ganglion::exchange {

// Where the terms' shapes hold the batch, which a model leaves free.
struct FreeBatch {
  std::function<int(equations::TermId)> axis_of;  // negative for a term without rows
  std::int64_t rows;                              // in the terms' shapes
  std::string tensor;                             // of one whole number: the rows of a call
};

class TermWriter {
 public:
  TermWriter(GraphWriter& writer, const equations::Terms& terms, const equations::NeededTerms& needed, FreeBatch batch)
      : writer_(writer), terms_(terms), needed_(needed), batch_(std::move(batch)) {}

  // For a variable. The tensor has its shape, unless it has one row in place of the batch.
  void bind(equations::Tensor variable, const std::string& tensor, bool may_have_one_row = false);

  // Writes the needed terms that have a value for each time step, or those that have none. Their variables must be
  // bound. Throws an InputError for chance.
  void write(bool timed);

  // Writes only what this term needs.
  void write_up_to(equations::Tensor term);

  // Of a term that is written, in its whole shape.
  std::string tensor_of(equations::TermId id);

 private:
  // ONNX broadcasts by itself, so a value is repeated only where an operator needs all of it.
  struct Value {
    std::string tensor;
    Shape shape;
  };

  Value value_of(equations::TermId id);
  Value apply(equations::TermId id);
  std::string operation(equations::TermId id);
  std::string reshaped(const std::string& tensor, equations::TermId like);
  std::string extreme(equations::TermId id);
  std::string take(const equations::Term& term);

  GraphWriter& writer_;
  const equations::Terms& terms_;
  const equations::NeededTerms& needed_;
  FreeBatch batch_;
  std::map<equations::TermId, Value> values_;
};

}  // namespace ganglion::exchange
