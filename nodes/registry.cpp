#include "nodes/registry.hpp"

namespace ganglion {

const Registry& standard_nodes() {
  static const Registry registry{
      nodes::dataset(), nodes::constant(),   nodes::random(),  nodes::group(), nodes::network(),
      nodes::dense(),   nodes::activation(), nodes::dropout(), nodes::join(),  nodes::loss(),
  };
  return registry;
}

}  // namespace ganglion
