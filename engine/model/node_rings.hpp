// Makes a node a source or a sink of the host. Neither runs during evaluation.
#pragma once

#include "engine/model/node_builder.hpp"

namespace ganglion {

// Each time that the node's task runs, `output` gets the stream's next row.
void add_host_source(NodeBuilder& builder, const std::string& task, const BlockRef& output,
                     decltype(HostRing::open) open);

// Each time that the node's task runs, all of `input` becomes a row for the stream.
void add_host_sink(NodeBuilder& builder, const std::string& task, const BlockRef& input, decltype(HostRing::open) open);

}  // namespace ganglion
