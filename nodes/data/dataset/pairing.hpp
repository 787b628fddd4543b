// Datasets of equal length are taken to describe the same samples, such as the features in one and the targets in
// another. So their rows must come in the same order, and be split alike.
#pragma once

#include "nodes/data/dataset/data.hpp"

namespace ganglion::nodes {

// Sets the source's `dataset`, and its `row_hashes` if the rows have any.
void register_dataset(DataSource& source, std::shared_ptr<const Data> data);

// Null unless the node is a Dataset that has been built.
const Data* data_of(const Model& model, NodeId node);

// The same as that of the other Datasets of this length.
BlockRef add_shuffle_key(NodeBuilder& builder);

// For a loss, once every node is built. Throws an InputError if its Datasets of equal length would drift apart.
void pair_datasets(NodeBuilder& loss);

// As the source's row_hashes, with the validation rows in the place of the test rows.
std::function<std::shared_ptr<const RowHashes>()> validation_hashes_of(const DataSource& source);

}  // namespace ganglion::nodes
