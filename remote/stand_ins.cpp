#include "remote/stand_ins.hpp"

#include <algorithm>

#include "editing/moves.hpp"
#include "engine/model/node_builder.hpp"

namespace ganglion::remote {
namespace {

std::string key_of(const Node& node) {
  std::string key = node.base_type()->name;
  for (const Property& property : node.base_type()->properties) {
    if (node.properties.was_given(property.name))
      key += "\n" + property.name + "=" + node.properties.exact_text(property.name);
  }
  return key;
}

BlockDescription description_of(const Block& block) {
  constexpr std::int64_t largest_meaning = 1 << 16;
  BlockDescription description{editing::member_of(block.address),
                               block.role,
                               block.type,
                               block.shape,
                               block.holds_images(),
                               block.on_demand,
                               block.range};
  if (block.classes) description.classes = *block.classes;
  if (block.gives_meaning && block.size() <= largest_meaning) description.meaning = *block.initial();
  return description;
}

struct RefuseToRun {
  void operator()(NodeSetup& /*setup*/) const { refuse("its data is only on the other machine"); }
};

void build_stand_in(NodeBuilder& builder, const StandIn& stand_in) {
  for (const BlockDescription& described : stand_in.blocks) {
    if (builder.model().find_block(builder.node().address + "." + described.name) != nullptr) continue;
    Block& block = builder.edit(
        described.meaning ? builder.add_constant(described.name, *described.meaning)
                          : builder.add_block(described.name, described.role, described.shape, described.type));
    block.row_kind = described.holds_images ? RowKind::image : RowKind::vector;
    block.on_demand = described.on_demand;
    block.gives_meaning = described.meaning.has_value();
    block.range = described.range;
    if (described.classes) block.classes = std::make_shared<const std::vector<std::string>>(*described.classes);
  }
  builder.built().tasks.clear();
  for (const std::string& task : stand_in.tasks) builder.add_task(task, Stage::forward, [](Commands&) {});
  builder.built().setup = RefuseToRun{};
}

using BuildStage = std::function<void(NodeBuilder&)>;

// A stand-in has all its blocks at once, and nothing that a later stage could work on.
BuildStage or_stand_in(BuildStage stage, const std::shared_ptr<const StandIns>& known) {
  return [known, stage = std::move(stage)](NodeBuilder& builder) {
    if (builder.built().setup.target<RefuseToRun>() != nullptr) return;
    try {
      stage(builder);
    } catch (const InputError&) {
      const auto stand_in = known->empty() ? known->end() : known->find(key_of(builder.node()));
      if (stand_in == known->end()) throw;
      build_stand_in(builder, stand_in->second);
    }
  };
}

}  // namespace

StandIns stand_ins_for(const Model& model) {
  StandIns all;
  for (const NodeId id : model.running_order()) {
    const BuiltNode& built = model.nodes[id];
    if (built.io.read_files.empty()) continue;
    StandIn stand_in{.tasks = names_of(built.tasks)};
    for (const BlockId block : built.blocks) {
      // The whole table may be larger than a block that a node can ask for.
      if (!model.blocks[block].table) stand_in.blocks.push_back(description_of(model.blocks[block]));
    }
    all.emplace(key_of(model.graph.nodes[id]), std::move(stand_in));
  }
  return all;
}

Registry with_stand_ins(Registry registry, const std::shared_ptr<const StandIns>& known) {
  for (NodeType& type : registry) {
    if (type.nesting != Nesting::leaf || std::ranges::count(type.properties, PropertyType::path, &Property::type) == 0)
      continue;
    type.build = or_stand_in(std::move(type.build), known);
    if (type.finish) type.finish = or_stand_in(std::move(type.finish), known);
  }
  return registry;
}

}  // namespace ganglion::remote
