#include "nodes/data/dataset/pairing.hpp"

#include <mutex>

#include "engine/model/upstream.hpp"
#include "formats/samples/row_hashes.hpp"

struct ganglion::LoadedDataset {
  std::shared_ptr<const nodes::Data> data;
  std::map<std::string, std::shared_ptr<const nodes::Data>> paired;  // by address, with itself
  std::once_flag once;
  RowHashes joint_hashes;
};

namespace ganglion::nodes {
namespace {

LoadedDataset* dataset_at(const Model& model, NodeId node) {
  const std::optional<DataSource>& source = model.nodes[node].source;
  return source ? source->dataset.get() : nullptr;
}

void combine_each(std::vector<std::uint64_t>& hashes, const std::vector<std::uint64_t>& more) {
  for (std::size_t sample = 0; sample < hashes.size() && hashes.size() == more.size(); ++sample)
    hashes[sample] = combine_hashes(hashes[sample], more[sample]);
}

// A Dataset of labels alone repeats its rows all the time, so only the whole sample tells.
std::shared_ptr<const RowHashes> hashes_of(const std::shared_ptr<LoadedDataset>& dataset) {
  const RowHashes& own = dataset->data->row_hashes.get();
  if (dataset->paired.empty()) return {dataset->data, &own};
  std::call_once(dataset->once, [&] {
    RowHashes& joint = dataset->joint_hashes;
    joint = {std::vector<std::uint64_t>(own.training.size()), std::vector<std::uint64_t>(own.test.size())};
    for (const auto& [address, data] : dataset->paired) {
      combine_each(joint.training, data->row_hashes.get().training);
      combine_each(joint.test, data->row_hashes.get().test);
    }
  });
  return {dataset, &dataset->joint_hashes};
}

// The nearest unit that runs its nodes more or less often than those around it.
NodeId pacing_unit(const Model& model, NodeId node) {
  NodeId unit = model.graph.nodes[node].unit;
  while (unit != root_node && !model.control[unit].when && model.control[unit].iterations == 1)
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
  if (one.series.rows != other.series.rows || one.test_series.rows != other.test_series.rows)
    return "their rows belong to different series; give both the same 'series_column'";
  if (one.samples != other.samples) {
    return fmt::format("they make {} and {} samples of them; give both the same 'window', 'horizon' and 'stride'",
                       one.samples, other.samples);
  }
  if (differ_in("batch")) return "their batches differ; give both the same 'batch'";
  if (differ_in("shuffle")) return "only one is shuffled; give both the same 'shuffle'";
  if (one.held_out != other.held_out) return "they hold out different rows; give both the same 'held_out'";
  if (one.for_validation != other.for_validation)
    return "they validate on different rows; give both the same 'validation'";
  if (one.between_parts != other.between_parts)
    return "they leave out different samples before those that they hold out; give both the same 'horizon'";
  if (one.holds_out_the_last != other.holds_out_the_last) {
    return "'held_out' takes the last rows of the one that has a window or is read as the run goes, and random rows "
           "of the other; give both 'shuffle: false', or let one Dataset read both";
  }
  if (pacing_unit(model, first) != pacing_unit(model, second))
    return "an If or a Loop runs one without the other; put both in the same group";
  return "";
}

}  // namespace

void register_dataset(DataSource& source, std::shared_ptr<const Data> data) {
  source.dataset = std::make_shared<LoadedDataset>();
  if (data->row_hashes.valid()) source.row_hashes = [dataset = source.dataset] { return hashes_of(dataset); };
  source.dataset->data = std::move(data);
}

std::function<std::shared_ptr<const RowHashes>()> validation_hashes_of(const DataSource& source) {
  if (!source.row_hashes) return nullptr;
  return [dataset = source.dataset] {
    RowHashes hashes{hashes_of(dataset)->training, dataset->data->validation_hashes.get()};
    if (!dataset->paired.empty()) std::ranges::fill(hashes.test, 0);
    for (const auto& [address, data] : dataset->paired) combine_each(hashes.test, data->validation_hashes.get());
    return std::make_shared<const RowHashes>(std::move(hashes));
  };
}

const Data* data_of(const Model& model, NodeId node) {
  const LoadedDataset* dataset = dataset_at(model, node);
  return dataset != nullptr ? dataset->data.get() : nullptr;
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
  const Model& model = loss.model();
  if (model.dataset_count < 2) return;  // or a graph of many losses would cost their square
  std::vector<NodeId> earlier;
  for (const NodeId id : row_origins(model, loss.id())) {
    // Noise and queries have no hashes, and no rows that belong to another's. One row fits any.
    LoadedDataset* own = dataset_at(model, id);
    if (own == nullptr || !own->data->row_hashes.valid() || own->data->selection.file_rows == 1) continue;
    for (const NodeId other_id : earlier) {
      LoadedDataset& other = *dataset_at(model, other_id);
      if (own->data->selection.file_rows != other.data->selection.file_rows &&
          own->data->selection.samples != other.data->selection.samples)
        continue;
      const std::string& first = model.graph.nodes[other_id].address;
      const std::string& second = model.graph.nodes[id].address;
      if (const std::string cause = why_unpaired(model, other_id, id); !cause.empty())
        refuse("'{}' and '{}' are equally long, but their rows would not stay paired: {}", first, second, cause);
      for (LoadedDataset* dataset : {own, &other}) dataset->paired.insert({{first, other.data}, {second, own->data}});
    }
    earlier.push_back(id);
  }
}

}  // namespace ganglion::nodes
