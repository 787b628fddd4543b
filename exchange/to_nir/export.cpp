// Follows a project from its outputs back to its inputs, and writes what lies between as one time step of a NIR graph.
#include "exchange/export.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "exchange/nir_time.hpp"
#include "exchange/to_nir/layers.hpp"
#include "exchange/to_nir/neurons.hpp"
#include "exchange/to_onnx/selection.hpp"
#include "nodes/equations/needed_terms.hpp"
#include "nodes/equations/row_analysis.hpp"
#include "nodes/spiking/time_steps.hpp"

namespace ganglion::exchange {
namespace to_nir {
namespace {

// What a block has to do with the graph's signal.
enum class Timing {
  stepwise,  // each step of the project is a time step
  sequence,  // it is [batch, time, ...]
  held,      // the signal is the same at each time step of a sequence
  averaged,  // it is the signal's mean over a sequence, so only what is linear can follow
};

constexpr const char* name_the_ends =
    "on the command line, name the model's inputs with --input, or its outputs with --print";

// The factor by which a result is the mean over time of an input, and that input.
std::optional<std::pair<double, const equations::Given*>> as_mean_over_time(const equations::System& system,
                                                                            equations::Tensor result) {
  using equations::Function;
  using equations::Op;
  double factor = 1;
  for (equations::Term term = result.term(); term.op != Op::sum; term = result.term()) {
    const bool scales =
        term.op == Op::apply && (term.function == Function::multiply || term.function == Function::divide);
    const int number = scales && result.input(1).is_number()                                          ? 1
                       : scales && term.function == Function::multiply && result.input(0).is_number() ? 0
                                                                                                      : -1;
    if (number < 0 && term.op != Op::reshape) return std::nullopt;
    if (number >= 0) factor *= std::pow(result.input(number).term().number, term.function == Function::divide ? -1 : 1);
    result = result.input(number == 0 ? 1 : 0);
  }
  for (const equations::Given& input : system.inputs) {
    if (input.variable.id == result.input(0).id && result.term().parameters == std::vector{1})
      return std::pair(static_cast<float>(factor * static_cast<double>(input.variable.shape()[1])), &input);
  }
  return std::nullopt;
}

class NirExport {
 public:
  NirExport(RunController& run, const NirRequest& request)
      : run_(run), simulation_(run.simulation()), model_(simulation_.model()), request_(request) {}

  std::vector<std::string> write(const OutputFile& file) {
    for (const std::string& address : request_.inputs) {
      const BlockId id = model_.block_at(address);
      if (is_stored(model_.blocks[id])) refuse("'{}' never changes, so it can be no input", address);
      named_inputs_.insert(id);
    }
    const std::vector<BlockId> outputs = choose();
    find_time_steps(outputs);
    for (const BlockId id : named_inputs_)
      inputs_[id] = builder_.add_input(model_.blocks[id].address, sample_of(id, timing_of(id, Timing::held)));
    for (const BlockId id : outputs) add_output(id);
    builder_.connect();
    number_inputs();
    run_.require_trained(nodes_, "export");

    if (known_steps_.size() > 1 && !request_.dt)
      refuse("its nodes differ in 'dt' or '{}'; give the seconds a step (--dt)", step_constant);
    const std::optional<double> dt = request_.dt || known_steps_.empty() ? request_.dt : *known_steps_.begin();
    const nir::Graph graph = builder_.finish(dt);
    if (!dt)
      warnings_.insert(fmt::format(
          "a step stands for {} s in the model; give the seconds a step (--dt) for another time", *graph.dt));
    for (const std::string& note : file.replace(nir::to_bytes(graph))) warnings_.insert(note);
    return {warnings_.begin(), warnings_.end()};
  }

 private:
  // An imported model's `result` comes before what was added for its loss.
  std::vector<BlockId> choose() const {
    std::vector<BlockId> outputs = request_.outputs.empty() ? results_of(model_) : std::vector<BlockId>{};
    if (!outputs.empty()) return outputs;
    for (const Answer& answer : choose_outputs(model_, request_.outputs).results) outputs.push_back(answer.block);
    return outputs;
  }

  // Those that the request names come first, in its order. The others follow in the order of the project.
  void number_inputs() {
    std::map<std::tuple<std::ptrdiff_t, NodeId, BlockId>, std::string> ranked;
    for (const auto& [id, input] : inputs_) {
      if (!builder_.is_read(input.nodes[0])) refuse("the outputs do not depend on '{}'", model_.blocks[id].address);
      const auto named =
          std::ranges::find(request_.inputs, id, [&](const std::string& address) { return model_.block_at(address); });
      ranked[{named - request_.inputs.begin(), model_.owner_of(id), id}] = input.nodes[0];
    }
    std::vector<std::string> order;
    for (const auto& [rank, name] : ranked) order.push_back(name);
    builder_.number_inputs(order);
  }

  void find_time_steps(const std::vector<BlockId>& outputs) {
    const Dependencies dependencies = dependencies_of(model_, outputs);
    for (const NodeId id : dependencies.nodes) {
      const auto& system = model_.nodes[id].equations;
      if (system && system->has_sequences()) time_steps_ = system->terms.time_steps();
    }
    // Without any state, only the shapes show sequences.
    const auto is_state = [&](BlockId id) { return model_.blocks[id].role == Role::state && !is_input(model_, id); };
    if (time_steps_ > 0 || std::ranges::any_of(dependencies.blocks, is_state)) return;
    for (const BlockId id : dependencies.blocks) {
      const Block& block = model_.blocks[id];
      if (block.role == Role::output && (block.shape.size() == 3 || block.shape.size() == 5))
        time_steps_ = block.shape[1];
    }
  }

  Timing timing_of(BlockId id, Timing without_time) const {
    const Shape& shape = model_.blocks[id].shape;
    return time_steps_ == 0                              ? Timing::stepwise
           : shape.size() > 2 && shape[1] == time_steps_ ? Timing::sequence
                                                         : without_time;
  }

  Shape sample_of(BlockId id, Timing timing) const {
    const Shape& shape = model_.blocks[id].shape;
    const std::int64_t leading = timing == Timing::sequence ? 2 : 1;
    return std::ssize(shape) > leading ? Shape(shape.begin() + leading, shape.end()) : Shape{1};
  }

  void add_output(BlockId id) {
    const Timing timing = timing_of(id, Timing::averaged);
    builder_.on_behalf_of(node_of(model_, id).address, [&] {
      builder_.add_output(model_.blocks[id].address, sample_of(id, timing),
                          [this, id, timing] { return signal(id, timing); });
      return Sum{};
    });
  }

  Sum signal(BlockId id, Timing timing) {
    const auto known = signals_.find({id, timing});
    if (known != signals_.end()) return known->second;
    const Sum sum = builder_.on_behalf_of(node_of(model_, id).address, [&] { return translate(id, timing); });
    return signals_[{id, timing}] = sum;
  }

  // A node that makes sequences of samples, as a rate code does, stays outside unless something before it has learned.
  bool is_encoder(BlockId id) const {
    const Node& node = node_of(model_, id);
    for (std::size_t port = 0; port < node.inputs.size(); ++port) {
      const std::optional<BlockId> input = wired_block(model_, node, port);
      if (input && timing_of(*input, Timing::held) == Timing::sequence) return false;
    }
    for (const BlockId earlier : dependencies_of(model_, std::vector{id}).blocks) {
      if (model_.blocks[earlier].role == Role::weight && !node_of(model_, earlier).type->traits.is_source)
        refuse("it makes sequences of what has no time, which NIR cannot say; {}", name_the_ends);
    }
    return true;
  }

  Sum add_input(BlockId id, Timing timing) {
    const Block& block = model_.blocks[id];
    const Node& node = node_of(model_, id);
    if (timing == Timing::averaged) refuse("it reaches an output past the sequences; {}", name_the_ends);
    if (timing == Timing::held)
      warnings_.insert(fmt::format("give the model '{}' anew at each time step of a sequence", block.address));
    if (!inputs_.contains(id)) inputs_[id] = builder_.add_input(block.address, sample_of(id, timing));
    if (named_inputs_.contains(id)) return inputs_.at(id);
    if (!node.type->traits.takes_queries) {
      warnings_.insert(fmt::format("the model starts at '{}', so give it what that node would", block.address));
      return inputs_.at(id);
    }
    if (model_.find_block(node.address + ".mean") != nullptr || node.properties.boolean("channels_last")) {
      refuse(
          "it prepares its rows in a way that NIR cannot say; to prepare them yourself, export on the command line "
          "with --input {}",
          block.address);
    }
    const float scale = block.address.ends_with(".features") ? run_.trained_recipe(node.address).scale : 1;
    return builder_.scaled("scale", inputs_.at(id), scale, sample_of(id, timing), false);
  }

  Sum translate(BlockId id, Timing timing) {
    const Block& block = model_.blocks[id];
    const NodeId owner = model_.owner_of(id);
    const Node& node = model_.graph.nodes[owner];
    if (is_stored(block)) return {{}, Pattern(to_float32(simulation_.read(block.address)))};
    if (named_inputs_.contains(id) || (is_input(model_, id) && !model_.nodes[owner].equations) ||
        (timing == Timing::sequence && is_encoder(id)))
      return add_input(id, timing);
    if (model_.may_be_skipped(owner) || model_.runs_of_a_step(owner) > 1)
      refuse("it stands in an If or a Loop, and in NIR everything runs once in each time step");
    for (const std::string& task : node.tasks_off) {
      if (task != "backward" && task != "update" && task != "rule") refuse("its task '{}' is switched off", task);
    }
    nodes_.insert(owner);
    if (model_.nodes[owner].equations) return of_equations(id, timing);
    const LayerType* type = layer_type(node.base_type()->name);
    if (type == nullptr || !block.address.ends_with(".output"))
      refuse("NIR has no counterpart of the {}'s '{}'; {}", node.type->name,
             block.address.substr(node.address.size() + 1), name_the_ends);
    if (type->remembers && timing != Timing::stepwise) refuse("its time is that of steps, and the rest has sequences");
    return type->write(layer_of(id, timing));
  }

  static std::string name_of(const Node& node) { return node.address.substr(node.address.rfind('/') + 1); }

  Layer layer_of(BlockId id, Timing timing) {
    const Node& node = node_of(model_, id);
    Layer layer{builder_, simulation_, node, name_of(node), sample_of(id, timing), {}, false, {}, warnings_};
    for (std::size_t port = 0; port < node.inputs.size(); ++port) {
      const std::optional<BlockId> input = wired_block(model_, node, port);
      layer.inputs.push_back(input ? sample_of(*input, timing) : Shape{});
    }
    if (const Node& before = node_of(model_, *wired_block(model_, node, 0)); before.type->name == "Reshape")
      layer.is_signal = layer.inputs[0].size() == 3 && layer.inputs[0][1] == 1 &&
                        sample_of(*wired_block(model_, before, 0), timing).size() == 2;
    layer.input = [this, &node, timing](std::size_t port) { return signal(*wired_block(model_, node, port), timing); };
    return layer;
  }

  Sum of_mean(BlockId id, equations::Tensor result) {
    const auto mean = as_mean_over_time(*model_.nodes[model_.owner_of(id)].equations, result);
    if (!mean || timing_of(mean->second->blocks.value.id(), Timing::held) != Timing::sequence)
      refuse("it works on a whole sequence, and only a mean or a sum over time and linear layers may do that; {}",
             name_the_ends);
    const BlockId input = mean->second->blocks.value.id();
    warnings_.insert(fmt::format("NIR has no '{}', so take the mean of the model's output over the {} time steps",
                                 node_of(model_, id).address, time_steps_));
    return builder_.scaled(name_of(node_of(model_, id)), signal(input, Timing::sequence), mean->first,
                           sample_of(input, Timing::sequence), true);
  }

  Sum of_equations(BlockId id, Timing timing) {
    const NodeId owner = model_.owner_of(id);
    const Node& node = model_.graph.nodes[owner];
    const Block& block = model_.blocks[id];
    const equations::System& system = *model_.nodes[owner].equations;
    const std::optional<std::string> name = equations::result_at(system, block.address);
    if (!name) refuse("'{}' is none of its results", block.address);
    if (equations::runs_a_rule(model_, owner))
      refuse(
          "it has a rule, and NIR has no plasticity; to export its weights as they are now, switch off its task 'rule' "
          "(--set {}.tasks.rule=false)",
          node.address);
    if (find_named(system.inputs, "reset") != nullptr) refuse("its 'reset' is wired, and NIR has no such signal");
    if (timing != (system.has_sequences() ? Timing::sequence : Timing::stepwise) &&
        (system.has_sequences() || !system.states.empty()))
      refuse("its time is not that of the sequences that the outputs follow; {}", name_the_ends);
    if (timing == Timing::averaged) return of_mean(id, system.results.at(*name));
    if (system.constants.contains(step_constant)) known_steps_.insert(system.constants.at(step_constant).term().number);
    if (const std::optional<double> ms = spiking::step_in_ms(node)) known_steps_.insert(*ms / 1000);

    std::unique_ptr<Neurons>& neurons = neurons_[{owner, timing}];
    if (!neurons) neurons = std::make_unique<Neurons>(builder_, system, setting_of(id, timing));
    return neurons->signal(system.results.at(*name));
  }

  Neurons::Setting setting_of(BlockId id, Timing timing) {
    const equations::System& system = *model_.nodes[model_.owner_of(id)].equations;
    const Shape& shape = model_.blocks[id].shape;
    const bool has_time_axis = timing == Timing::sequence && !system.has_sequences();
    Neurons::Setting setting{name_of(node_of(model_, id)), {shape.begin(), shape.begin() + (has_time_axis ? 2 : 1)}};
    for (const std::vector<equations::Given>* all : {&system.inputs, &system.weights}) {
      for (const equations::Given& given : *all) {
        const Block& block = model_.blocks[given.blocks.value.id()];
        if (!is_stored(block)) continue;
        if (given.variable.term().is_timed) refuse("its sequence '{}' is fixed, and NIR has no clock", given.name);
        if (const NodeId learner = model_.owner_of(block.address);
            model_.nodes[learner].equations && equations::runs_a_rule(model_, learner))
          refuse("a rule changes '{}', and NIR has no plasticity", block.address);
        setting.constants[given.variable.id] = Pattern(to_float32(simulation_.read(block.address)));
      }
    }
    setting.input = [this, timing, rows = setting.rows, &system](const equations::Given& input) {
      const Shape& given = input.blocks.value.shape();
      if (given.size() < rows.size() || !std::equal(rows.begin(), rows.end(), given.begin()))
        refuse("its input '{}' has the shape {}, and so no row for each sample", input.name, shape_text(given));
      const bool is_held = system.has_sequences() && !input.variable.term().is_timed;
      return signal(input.blocks.value.id(), is_held ? Timing::held : timing);
    };
    return setting;
  }

  RunController& run_;
  Simulation& simulation_;
  const Model& model_;
  const NirRequest& request_;
  GraphBuilder builder_;
  std::int64_t time_steps_ = 0;  // of the sequences, if there are any
  std::set<BlockId> named_inputs_;
  std::map<BlockId, Sum> inputs_;
  std::map<std::pair<BlockId, Timing>, Sum> signals_;
  std::map<std::pair<NodeId, Timing>, std::unique_ptr<Neurons>> neurons_;
  std::set<NodeId> nodes_;
  std::set<double> known_steps_;
  std::set<std::string> warnings_;
};

}  // namespace
}  // namespace to_nir

std::vector<std::string> export_nir(RunController& run, const NirRequest& request, const std::filesystem::path& path) {
  if (request.dt) require_time_step(*request.dt);
  const OutputFile file = run.claim(path, FileKind::nir);
  run.require_finite_weights();
  return to_nir::NirExport(run, request).write(file);
}

}  // namespace ganglion::exchange
