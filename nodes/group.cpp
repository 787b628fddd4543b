#include "nodes/registry.hpp"

namespace ganglion::nodes {

NodeType group() {
  return {.name = "Group",
          .summary = "Organises nodes. It changes neither their order nor their gradients.",
          .nesting = Nesting::group,
          .build = [](NodeBuilder& /*builder*/) {}};
}

}  // namespace ganglion::nodes
