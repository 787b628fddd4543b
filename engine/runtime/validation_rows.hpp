// How a source tells the runtime of its validation rows.
#pragma once

#include <functional>
#include <memory>

#include "engine/model/model.hpp"

namespace ganglion {

// The task of a source that has such rows. Validation is an evaluation in which `on_validation_rows` takes its place,
// so the step of the run itself knows nothing of them.
struct ValidatedBatch {
  std::function<void(Commands&)> usual;
  std::function<void(Commands&)> on_validation_rows;
  std::int64_t rows;
  std::function<std::shared_ptr<const RowHashes>()> row_hashes;  // with these rows for the test rows; may be empty

  void operator()(Commands& commands) const { usual(commands); }
};

// Null if the node has no validation rows.
const ValidatedBatch* validated_batch_of(const BuiltNode& node);

// The same model on the same blocks, whose test rows are the validation rows. Throws an InputError if there are none.
Model with_validation_rows(const Model& model);

}  // namespace ganglion
