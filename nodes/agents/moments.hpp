#pragma once

#include "engine/ir/commands.hpp"
#include "engine/model/node_builder.hpp"

namespace ganglion::nodes {

// The count, the mean and the variance of each column of `values`, over the rows for which `ignore` is not raised.
struct Moments {
  BlockRef values;
  BlockRef ignore;
  BlockRef parts;
  BlockRef count;
  BlockRef mean;
  BlockRef variance;

  void execute(Commands& commands) const;
};

// The `mean` is the block `name`, and the others are working blocks whose names start with that.
Moments add_moments(NodeBuilder& builder, const std::string& name, Role role, const BlockRef& values, int columns,
                    const BlockRef& ignore = {});

}  // namespace ganglion::nodes
