#pragma once

#include "engine/model/node_type.hpp"

namespace ganglion {

// Every node type that comes with Ganglion.
const Registry& standard_nodes();

namespace nodes {

NodeType dataset();
NodeType text();
NodeType wave();
NodeType stream();
NodeType constant();
NodeType slider();
NodeType random();
NodeType grid_world();
NodeType cart_pole();
NodeType pendulum();
NodeType pong();
NodeType group();
NodeType network();
NodeType if_group();
NodeType loop();
NodeType delay();
NodeType dense();
NodeType convolution();
NodeType transposed_convolution();
NodeType pooling();
NodeType embedding();
NodeType lstm();
NodeType gru();
NodeType classic_gru();
NodeType rnn();
NodeType darknet_rnn();
NodeType parameter();
NodeType gaussian();
NodeType batch_norm();
NodeType layer_norm();
NodeType activation();
NodeType dropout();
NodeType loss();
NodeType expression();
NodeType join();
NodeType fork();
NodeType slice();
NodeType reshape();
NodeType transpose();
NodeType reverse();
NodeType last_step();
NodeType reduce();
NodeType one_hot();
NodeType stop_gradient();
NodeType matmul();
NodeType distance();
NodeType gate();
NodeType resize();
NodeType crop();
NodeType focuser();
NodeType running_average();
NodeType window_average();
NodeType episode_average();
NodeType history();
NodeType edge();
NodeType pid();
NodeType sample();
NodeType choose_action();
NodeType q_table();
NodeType q_target();
NodeType replay();
NodeType prompt();
NodeType print();
NodeType logger();
NodeType assertion();

}  // namespace nodes
}  // namespace ganglion
