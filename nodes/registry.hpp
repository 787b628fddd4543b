#pragma once

#include "engine/node_type.hpp"

namespace ganglion {

// Every node type that comes with Ganglion.
const Registry& standard_nodes();

namespace nodes {

NodeType dataset();
NodeType constant();
NodeType random();
NodeType group();
NodeType network();
NodeType dense();
NodeType activation();
NodeType dropout();
NodeType join();
NodeType loss();
NodeType text();
NodeType wave();
NodeType convolution();
NodeType transposed_convolution();
NodeType pooling();
NodeType batch_norm();
NodeType layer_norm();
NodeType embedding();
NodeType reshape();
NodeType last_step();
NodeType gaussian();
NodeType lstm();
NodeType gru();
NodeType rnn();
NodeType darknet_rnn();

}  // namespace nodes
}  // namespace ganglion
