#include "nodes/data/dataset/pairing.hpp"

#include <mutex>

#include "engine/model/row_origins.hpp"
#include "formats/samples/row_hashes.hpp"

namespace ganglion::nodes {
namespace {

// A Dataset's BuiltNode::context.
struct Member {
  std::shared_ptr<const Data> data;
  std::map<std::string, std::shared_ptr<const Data>> paired;  // by address, with itself
  std::once_flag once;
  RowHashes joint_hashes;
};

Member* member_at(const Model& model, NodeId node) {
  const auto* member = std::any_cast<std::shared_ptr<Member>>(&model.nodes[node].context);
  return member != nullptr ? member->get() : nullptr;
}

void combine_each(std::vector<std::uint64_t>& hashes, const std::vector<std::uint64_t>& more) {
  for (std::size_t sample = 0; sample < hashes.size() && hashes.size() == more.size(); ++sample)
    hashes[sample] = combine_hashes(hashes[sample], more[sample]);
}

// A Dataset of labels alone repeats its rows all the time, so only the whole sample tells.
std::shared_ptr<const RowHashes> hashes_of(const std::shared_ptr<Member>& member) {
  const RowHashes& own = member->data->row_hashes.get();
  if (member->paired.empty()) return {member->data, &own};
  std::call_once(member->once, [&] {
    RowHashes& joint = member->joint_hashes;
    joint = {std::vector<std::uint64_t>(own.training.size()), std::vector<std::uint64_t>(own.test.size())};
    for (const auto& [address, data] : member->paired) {
      combine_each(joint.training, data->row_hashes.get().training);
      combine_each(joint.test, data->row_hashes.get().test);
    }
  });
  return {member, &member->joint_hashes};
}

// The nearest unit that runs its nodes more or less often than those around it.
NodeId pacing_unit(const Model& model, NodeId node) {
  NodeId unit = model.graph.nodes[node].unit;
  while (unit != root_node && !model.nodes[unit].when && model.nodes[unit].iterations == 1)
    unit = model.graph.nodes[unit].unit;
  return unit;
}

// Empty if their rows stay paired.
std::string why_unpaired(const Model& model, NodeId first, NodeId second) {
  const RowSelection& one = data_of(model, first)->selection;
  const RowSelection& other = data_of(model, second)->selection;
  const auto differ_in = [&](const char* name) {
    return model.graph.nodes[first].properties.exact_text(name) !=
           model.graph.nodes[second].properties.exact_text(name);
  };
  if (one.dropped != other.dropped || one.dropped_from_test != other.dropped_from_test)
    return "'missing: drop' leaves out different rows of each; set 'missing' to mean, or let one Dataset read both";
  if (one.samples != other.samples) {
    return fmt::format("they make {} and {} samples of them; give both the same 'window', 'horizon' and 'stride'",
                       one.samples, other.samples);
  }
  if (differ_in("batch")) return "their batches differ; give both the same 'batch'";
  if (differ_in("shuffle")) return "only one is shuffled; give both the same 'shuffle'";
  if (one.held_out != other.held_out) return "they hold out different rows; give both the same 'held_out'";
  if (one.holds_out_the_last != other.holds_out_the_last) {
    return "'held_out' takes the last rows of the one that has a window or is read as the run goes, and random rows "
           "of the other; give both 'shuffle: false', or let one Dataset read both";
  }
  if (pacing_unit(model, first) != pacing_unit(model, second))
    return "an If or a Loop runs one without the other; put both in the same group";
  return "";
}

struct DatasetCount {
  int count = 0;
};

// A loss takes the count from the nearest one that has it, or a graph of many losses would cost their square.
int count_datasets(NodeBuilder& loss) {
  const Model& model = loss.model();
  const auto size = static_cast<NodeId>(model.nodes.size());
  DatasetCount found;
  for (NodeId turn = 0; turn < 2 * size; ++turn) {
    const NodeId id = turn % 2 == 0 ? loss.id() + turn / 2 : loss.id() - turn / 2 - 1;
    if (id < 0 || id >= size) continue;
    if (const auto* known = std::any_cast<DatasetCount>(&model.nodes[id].context)) {
      found = *known;
      break;
    }
    found.count += member_at(model, id) != nullptr ? 1 : 0;
  }
  loss.built().context = found;
  return found.count;
}

}  // namespace

std::function<std::shared_ptr<const RowHashes>()> register_dataset(NodeBuilder& builder,
                                                                   std::shared_ptr<const Data> data) {
  const auto member = std::make_shared<Member>();
  member->data = std::move(data);
  builder.built().context = member;
  if (!member->data->row_hashes.valid()) return {};
  return [member] { return hashes_of(member); };
}

const Data* data_of(const Model& model, NodeId node) {
  const Member* member = member_at(model, node);
  return member != nullptr ? member->data.get() : nullptr;
}

BlockRef add_shuffle_key(NodeBuilder& builder) {
  const Model& model = builder.model();
  const RowSelection& own = data_of(model, builder.id())->selection;
  for (NodeId id = 0; id < std::ssize(model.nodes); ++id) {
    const Data* other = data_of(model, id);
    if (other == nullptr || other->selection.samples != own.samples || other->selection.dropped != own.dropped)
      continue;
    if (const Block* key = model.find_block(model.graph.nodes[id].address + ".key"))
      return builder.add_constant("key", key->initial());
  }
  return builder.add_random_key("key");
}

void pair_datasets(NodeBuilder& loss) {
  if (count_datasets(loss) < 2) return;
  const Model& model = loss.model();
  std::vector<NodeId> earlier;
  for (const NodeId id : row_origins(model, loss.id())) {
    // Noise and queries have no hashes, and no rows that belong to another's. One row fits any.
    Member* own = member_at(model, id);
    if (own == nullptr || !own->data->row_hashes.valid() || own->data->selection.file_rows == 1) continue;
    for (const NodeId other_id : earlier) {
      Member& other = *member_at(model, other_id);
      if (own->data->selection.file_rows != other.data->selection.file_rows &&
          own->data->selection.samples != other.data->selection.samples)
        continue;
      const std::string& first = model.graph.nodes[other_id].address;
      const std::string& second = model.graph.nodes[id].address;
      if (const std::string cause = why_unpaired(model, other_id, id); !cause.empty())
        refuse("'{}' and '{}' are equally long, but their rows would not stay paired: {}", first, second, cause);
      for (Member* member : {own, &other}) member->paired.insert({{first, other.data}, {second, own->data}});
    }
    earlier.push_back(id);
  }
}

}  // namespace ganglion::nodes
