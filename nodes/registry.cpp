#include "nodes/registry.hpp"

namespace ganglion {

const Registry& standard_nodes() {
  static const Registry registry{
      nodes::dataset(),     nodes::text(),
      nodes::wave(),        nodes::constant(),
      nodes::random(),      nodes::group(),
      nodes::network(),     nodes::dense(),
      nodes::convolution(), nodes::transposed_convolution(),
      nodes::pooling(),     nodes::embedding(),
      nodes::lstm(),        nodes::gru(),
      nodes::rnn(),         nodes::darknet_rnn(),
      nodes::gaussian(),    nodes::batch_norm(),
      nodes::layer_norm(),  nodes::activation(),
      nodes::dropout(),     nodes::join(),
      nodes::reshape(),     nodes::last_step(),
      nodes::loss(),
  };
  return registry;
}

}  // namespace ganglion
