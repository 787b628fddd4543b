// From a Dataset's files, lists or noise to rows of features and targets.
#pragma once

#include "nodes/data/dataset/data.hpp"

namespace ganglion::nodes {

// Labels have become the indices of the recipe's classes. A query's rows come as the training set.
SampleSets read_sources(const NodeBuilder& builder, Data& data);

}  // namespace ganglion::nodes
