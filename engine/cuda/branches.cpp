#include "engine/cuda/branches.hpp"

#include <array>
#include <bit>

#include "engine/cuda/captures.hpp"
#include "kernels/core/control.hpp"

namespace ganglion::cuda {
namespace {

constexpr const char* recording = "recording a graph";

struct CapturePoint {
  CUgraph graph = nullptr;
  const CUgraphNode* last_nodes = nullptr;
  const CUgraphEdgeData* edges = nullptr;
  std::size_t count = 0;

  explicit CapturePoint(CUstream stream) {
    CUstreamCaptureStatus status{};
    check(driver().cuStreamGetCaptureInfo_v3(stream, &status, nullptr, &graph, &last_nodes, &edges, &count), recording);
  }
};

// What the next node in a capture will wait for.
struct Ends {
  std::vector<CUgraphNode> nodes;
  std::vector<CUgraphEdgeData> edges;

  void add_those_of(CUstream stream) {
    const CapturePoint point(stream);
    for (std::size_t index = 0; index < point.count; ++index) {
      nodes.push_back(point.last_nodes[index]);
      edges.push_back(point.edges != nullptr ? point.edges[index] : CUgraphEdgeData{});
    }
  }

  void give_to(CUstream stream) {
    check(driver().cuStreamUpdateCaptureDependencies_v2(stream, nodes.data(), edges.data(), nodes.size(),
                                                        CU_STREAM_SET_CAPTURE_DEPENDENCIES),
          recording);
  }
};

}  // namespace

void Branches::enqueue(const std::byte* signal, const Action& body) {
  if (capturing_) return add_conditional_node(signal, body);
  float value = 0;
  check(driver().cuMemcpyDtoHAsync(&value, std::bit_cast<CUdeviceptr>(signal), sizeof value, gpu_.stream()),
        "reading a signal");
  gpu_.wait();
  if (kernels::is_raised(value)) body();
}

// On the one stream, since the libraries are bound to it.
void Branches::enqueue_side_by_side(std::span<const Action> strands) {
  if (!capturing_) {
    for (const Action& strand : strands) strand();
    return;
  }
  Ends before;
  Ends after;
  before.add_those_of(gpu_.stream());
  for (const Action& strand : strands) {
    before.give_to(gpu_.stream());
    strand();
    after.add_those_of(gpu_.stream());
  }
  after.give_to(gpu_.stream());
}

void Branches::add_conditional_node(const std::byte* signal, const Action& body) {
  CUgraphNodeParams node{};
  node.type = CU_GRAPH_NODE_TYPE_CONDITIONAL;
  node.conditional.type = CU_GRAPH_COND_TYPE_IF;
  node.conditional.size = 1;
  node.conditional.ctx = gpu_.context();
  check(driver().cuGraphConditionalHandleCreate(&node.conditional.handle, CapturePoint(gpu_.stream()).graph,
                                                gpu_.context(), 0, 0),
        recording);
  std::array<void*, 2> parameters{&node.conditional.handle, &signal};
  gpu_.launch(gpu_.precompiled("set_condition"), 1, parameters.data());

  const CapturePoint point(gpu_.stream());
  CUgraphNode added = nullptr;
  check(driver().cuGraphAddNode_v2(&added, point.graph, point.last_nodes, point.edges, point.count, &node), recording);
  Ends{{added}, {CUgraphEdgeData{}}}.give_to(gpu_.stream());
  unfilled_.push_back({node.conditional.phGraph_out[0], &body});
}

// Bodies are filled in afterwards, since the libraries are bound to the one stream.
CUgraph Branches::capture(const Action& action) {
  const std::shared_lock lock(capture_mutex);
  capturing_ = true;
  check(driver().cuStreamBeginCapture(gpu_.stream(), CU_STREAM_CAPTURE_MODE_RELAXED), recording);
  action();
  CUgraph graph = nullptr;
  check(driver().cuStreamEndCapture(gpu_.stream(), &graph), recording);
  for (; !unfilled_.empty(); unfilled_.pop_front()) {
    Body body = unfilled_.front();
    check(driver().cuStreamBeginCaptureToGraph(gpu_.stream(), body.graph, nullptr, nullptr, 0,
                                               CU_STREAM_CAPTURE_MODE_RELAXED),
          recording);
    (*body.action)();
    check(driver().cuStreamEndCapture(gpu_.stream(), &body.graph), recording);
  }
  capturing_ = false;
  return graph;
}

}  // namespace ganglion::cuda
