// Fills and measures a data set's rows once they are split, so that nothing is learned from the test rows.
#pragma once

#include "nodes/data/dataset/data.hpp"

namespace ganglion::nodes {

// What it learns goes into the recipe. A query's rows follow the recipe instead.
void preprocess(const NodeBuilder& builder, Data& data);

}  // namespace ganglion::nodes
