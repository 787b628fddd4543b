#include "engine/runtime/checkpoints/lasting_outputs.hpp"

#include "engine/compiler/passes/passes.hpp"
#include "engine/ir/scheduler.hpp"

namespace ganglion {
namespace {

// Unlike the passes it takes a write to a part for one to the whole, since an output is filled part by part.
class Liveness {
 public:
  explicit Liveness(const Model& model) {
    for (const Training& unit : model.training) {
      if (unit.to_learn.met) otherwise_[unit.to_learn.met.id()] = unit.to_learn.unmet.id();
    }
    walk(record_step(model, Purpose::run));
  }

  bool lasts(BlockId block) const { return exposed_.contains(block) || !written_.contains(block); }

 private:
  // Returns the blocks that it is sure to write, and that nothing before it has.
  std::vector<BlockId> walk(const Program& program) {
    std::vector<BlockId> fresh;
    for (auto command = program.begin(); command != program.end(); ++command) {
      std::vector<BlockId> results;
      if (const Branch* branch = command->branch()) {
        read(branch->signal);
        const BlockSet first = try_out(branch->body);
        // A network with a signal either learns or only runs forward.
        const Branch* other = command + 1 != program.end() ? (command + 1)->branch() : nullptr;
        const auto pair = otherwise_.find(branch->signal);
        if (other == nullptr || pair == otherwise_.end() || pair->second != other->signal) continue;
        for (const BlockId block : try_out(*(++command)->body())) {
          if (first.contains(block)) results.push_back(block);
        }
      } else if (command->body() != nullptr) {
        for (const BlockId block : try_out(*command->body())) results.push_back(block);
      } else {
        for (const Operand& operand : command->operands) {
          if (operand.reads()) read(operand.block);
          if (operand.writes()) results.push_back(operand.block);
        }
      }
      for (const BlockId block : results) {
        if (written_.insert(block).second) fresh.push_back(block);
      }
    }
    return fresh;
  }

  BlockSet try_out(const Program& body) {
    const std::vector<BlockId> fresh = walk(body);
    for (const BlockId block : fresh) written_.erase(block);
    return {fresh.begin(), fresh.end()};
  }

  void read(BlockId block) {
    if (!written_.contains(block)) exposed_.insert(block);
  }

  std::map<BlockId, BlockId> otherwise_;
  BlockSet written_;
  BlockSet exposed_;
};

}  // namespace

std::vector<std::string> lasting_outputs(const Model& model) {
  BlockSet figures;
  for (const BuiltNode& node : model.nodes) {
    for (const Metric& metric : node.measures.metrics) figures.insert(metric.result.id());
  }
  const Liveness liveness(model);
  std::vector<std::string> addresses;
  for (BlockId id = 0; id < std::ssize(model.blocks); ++id) {
    const Block& block = model.blocks[id];
    if (block.role == Role::output && !block.on_demand && (figures.contains(id) || liveness.lasts(id)))
      addresses.push_back(block.address);
  }
  return addresses;
}

}  // namespace ganglion
