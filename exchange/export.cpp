#include "exchange/export.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "exchange/rows.hpp"
#include "exchange/state_names.hpp"
#include "exchange/to_onnx/equations.hpp"
#include "exchange/to_onnx/selection.hpp"
#include "formats/samples/data_recipe.hpp"

namespace ganglion::exchange {
namespace {

constexpr int opset = 17;

class Export {
 public:
  explicit Export(RunController& run) : run_(run), simulation_(run.simulation()), model_(simulation_.model()) {}

  std::vector<std::string> write(const Outputs& outputs, const OutputFile& file) {
    const std::vector<BlockId> blocks = blocks_leading_to(model_, outputs.all());
    for (const BlockId id : blocks) {
      if (!names_.contains(id)) add_block(id, blocks);
    }
    for (const BlockId id : blocks) {
      const Exporter* exporter = exporter_for(node_of(model_, id), model_.blocks[id]);
      if (exporter != nullptr && exporter->finish) exporter->finish(exported(id));
    }
    if (writer_.graph.inputs.empty()) refuse("the outputs depend on no data, so the model would have no input");

    // The states follow the data and the results in the same order, so that a caller can pair them by place.
    for (const Answer& result : outputs.results) add_output(result);
    for (const GraphWriter::State& state : writer_.states) add_state(state);
    for (const Answer& probabilities : outputs.probabilities) add_output(probabilities);
    const Dependencies dependencies = dependencies_of(model_, outputs.all());
    settle_batch(dependencies);
    run_.require_trained(dependencies.nodes, "export");
    writer_.graph.name = model_.graph.name.empty() ? "ganglion" : model_.graph.name;
    const onnx::Model model{opset, std::move(writer_.graph), metadata_};
    for (const std::string& note : file.replace([&] { onnx::write(file.path(), model); })) warnings_.insert(note);
    return {warnings_.begin(), warnings_.end()};
  }

 private:
  onnx::Port port_for(const std::string& name, const Shape& shape) const {
    onnx::Port port{.name = name, .shape = shape, .size_names = {"batch"}};
    if (batches_.contains(port.shape[0])) port.shape[0] = onnx::free_size;
    return port;
  }

  Exported exported(BlockId id) {
    Exported it{
        writer_, simulation_, node_of(model_, id), model_.nodes[model_.owner_of(id)].results, model_.blocks[id], {},
        {},      warnings_};
    writer_.enter(it.node.address);
    for (const std::optional<BlockId> input : inputs_of(model_, it.node)) {
      it.inputs.push_back(input && names_.contains(*input) ? names_.at(*input) : "");
      it.input_shapes.push_back(input ? model_.blocks[*input].shape : Shape{});
    }
    return it;
  }

  void add_block(BlockId id, const std::vector<BlockId>& all) {
    const Exported it = exported(id);
    try {
      const std::size_t states = writer_.states.size();
      if (is_stored(it.block)) {
        names_[id] = add_stored(it.block);
      } else if (model_.nodes[model_.owner_of(id)].equations) {
        add_results(it, all);
      } else {
        names_[id] = is_input(model_, id) ? add_input(it) : exporter_for(it.node, it.block)->write(it);
        if (is_input(model_, id) || writer_.states.size() > states || repeats_a_row(it.node) ||
            std::ranges::count(inputs_with_rows(it.node), true) > 0)
          with_rows_.insert(id);
      }
      if (writer_.states.size() > states && model_.runs_of_a_step(model_.owner_of(id)) > 1)
        refuse("a Loop changes its state several times in a step");
    } catch (const InputError& error) {
      refuse("'{}' cannot be exported: {}", it.node.address, error.what());
    }
  }

  std::vector<bool> inputs_with_rows(const Node& node) const {
    std::vector<bool> ports;
    for (const std::optional<BlockId> input : inputs_of(model_, node))
      ports.push_back(input && with_rows_.contains(*input));
    return ports;
  }

  void add_results(const Exported& it, std::vector<BlockId> blocks) {
    std::erase_if(blocks, [&](BlockId id) { return &node_of(model_, id) != &it.node || is_stored(model_.blocks[id]); });
    for (const auto& [id, result] : add_equations(it, blocks, inputs_with_rows(it.node))) {
      names_[id] = result.tensor;
      if (result.has_rows) with_rows_.insert(id);
    }
  }

  std::string add_stored(const Block& block) {
    const Array values = to_float32(simulation_.read(block.address));
    if (block.role == Role::constant && block.shape.size() > 1 && block.shape[0] > 1)
      warnings_.insert(fmt::format("'{}' has {} rows; if they stand for the batch, the model takes only that batch",
                                   block.address, block.shape[0]));
    return writer_.store(block.address, block.shape, values.values<float>());
  }

  std::string add_input(const Exported& it) {
    const std::string& address = it.node.address;
    DataInput input{it.block.shape, it.block.address};
    if (it.node.type->traits.takes_queries) {
      DataRecipe recipe = run_.trained_recipe(address);
      input = add_data_input(it, recipe);
      recipe.scale = 1;  // the metadata tells what is left to the caller
      metadata_[address + ".recipe"] = to_json_text(recipe);
    } else if (const Block* letters = model_.find_block(address + ".alphabet");
               letters != nullptr && letters->can_be_wired()) {
      const Array alphabet = it.values("alphabet");
      std::string characters;
      for (const float code : alphabet.values<float>()) characters += utf8_of(static_cast<char32_t>(code));
      metadata_[address + ".alphabet"] = characters;
    }
    batches_.insert(input.shape[0]);
    writer_.graph.inputs.push_back(port_for(it.block.address, input.shape));
    return input.prepared;
  }

  void add_output(const std::string& tensor, const onnx::Port& port) {
    writer_.graph.nodes.push_back({"Identity", {tensor}, {port.name}, {}, port.name});
    writer_.graph.outputs.push_back(port);
  }

  void add_output(const Answer& answer) {
    const Block& block = model_.blocks[answer.block];
    std::string tensor = names_.at(answer.block);
    if (answer.is_standardized) {
      const std::string& loss = node_of(model_, answer.block).address;
      const TargetScaling scaling = scaling_of(answer, simulation_);
      const Shape sample(block.shape.begin() + 1, block.shape.end());
      if (element_count(sample) != std::ssize(scaling.mean))
        refuse("'{}' cannot be exported: its input has another batch than its targets", loss);
      if (!scaling.remainder.empty()) refuse("the targets of '{}' cannot be exported: {}", answer.dataset, beyond_fp32);
      writer_.enter(loss);
      tensor = add_formula(writer_, "x * deviation + mean",
                           {{"x", tensor},
                            {"deviation", writer_.store(loss + ".target_deviation", sample, scaling.deviation)},
                            {"mean", writer_.store(loss + ".target_mean", sample, scaling.mean)}});
    }
    const bool is_taken = is_stored(block) || is_input(model_, answer.block) ||
                          std::ranges::count(writer_.states, block.address, &GraphWriter::State::name) > 0;
    onnx::Port port = port_for(block.address + (is_taken ? ":output" : ""), block.shape);
    if (model_.nodes[model_.owner_of(answer.block)].equations)
      port.shape[0] = with_rows_.contains(answer.block) ? onnx::free_size : block.shape[0];
    add_output(tensor, port);
  }

  // What a whole batch shares in the project, such as a count of steps, each row has for itself in the model.
  void add_state(const GraphWriter::State& state) {
    if (!state.is_shared && state.shape[0] != 1 && !batches_.contains(state.shape[0]))
      refuse("'{}' cannot be exported: its first axis is not the batch", state.name);
    onnx::Port port = port_for(state.name, state.shape);
    port.shape[0] = state.is_shared ? state.shape[0] : onnx::free_size;
    writer_.graph.inputs.push_back(port);
    port.name += next_state_ending;
    add_output(state.next, port);
  }

  // A prediction takes such a model's rows one at a time.
  void settle_batch(const Dependencies& dependencies) {
    const auto is_of_dataset = [&](BlockId id) { return node_of(model_, id).type->traits.takes_queries; };
    const bool takes_queries = std::ranges::all_of(dependencies.inputs, is_of_dataset);
    if (!writer_.takes_one_row && !(takes_queries && mixes_rows(model_, dependencies))) return;
    warnings_.insert("the project computes across the rows of a batch, so the model takes one row at a call");
    for (std::vector<onnx::Port>* ports : {&writer_.graph.inputs, &writer_.graph.outputs}) {
      for (onnx::Port& port : *ports) std::ranges::replace(port.shape, onnx::free_size, 1);
    }
  }

  RunController& run_;
  Simulation& simulation_;
  const Model& model_;
  GraphWriter writer_;
  std::map<BlockId, std::string> names_;
  std::set<BlockId> with_rows_;  // whose first axis is free in the model
  std::set<std::int64_t> batches_;
  std::map<std::string, std::string> metadata_;
  std::set<std::string> warnings_;
};

}  // namespace

std::vector<std::string> export_onnx(RunController& run, const std::vector<std::string>& outputs,
                                     const std::filesystem::path& path) {
  const OutputFile file = run.claim(path, FileKind::onnx);
  run.require_finite_weights();
  return Export(run).write(choose_outputs(run.simulation().model(), outputs), file);
}

}  // namespace ganglion::exchange
