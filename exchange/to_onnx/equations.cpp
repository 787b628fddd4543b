#include "exchange/to_onnx/equations.hpp"
#include "exchange/rows.hpp"

#include <algorithm>

#include "exchange/dependencies.hpp"
#include "exchange/to_onnx/terms.hpp"
#include "nodes/equations/row_analysis.hpp"

namespace ganglion::exchange {
namespace {

using equations::Given;
using equations::Tensor;

// A caller starts every state from zeros, so a state with another start has this flag beside it.
constexpr const char* started_flag = "has-started";
constexpr const char* step_counter = "step-count";

// An optional port without a wire has no variable.
std::size_t port_of(const Node& node, const Given& input) {
  return std::ranges::find(node.input_names, input.name) - node.input_names.begin();
}

class EquationsExport {
 public:
  // Without an analysis, the model takes just the rows that the node is built for.
  EquationsExport(const Exported& it, const equations::Rebatched& node, const equations::RowAnalysis* analysis,
                  const Names& results)
      : it_(it),
        writer_(it.writer),
        node_(node),
        system_(node.system()),
        analysis_(analysis),
        results_(results),
        needed_(system_, results, true),
        states_(needed_states()),
        terms_(writer_, system_.terms, needed_,
               {[this](equations::TermId id) { return row_axis(id); }, node.rows(), count_rows()}) {}

  std::vector<ExportedResult> write() {
    bind_variables();
    terms_.write(false);
    Names tensors = system_.has_sequences() ? through_time() : one_step();
    for (std::size_t i = 0; i < states_.size(); ++i) {
      if (states_[i]->stored) it_.keep(states_[i]->name, tensors[i]);
    }
    std::vector<ExportedResult> written;
    for (std::size_t i = states_.size(); const std::string& name : results_)
      written.push_back({tensors[i++], has_rows(system_.results.at(name))});
    return written;
  }

 private:
  int row_axis(equations::TermId id) const { return analysis_ != nullptr ? analysis_->row_axis(id) : -1; }

  bool has_rows(Tensor term) const {
    return analysis_ != nullptr ? row_axis(term.id) == 0 : term.rank() == 0 || term.shape()[0] == 1;
  }

  std::string address_of(const std::string& name) const { return it_.node.address + "." + name; }

  const std::string& tensor_of(const Given& input) const { return it_.inputs[port_of(it_.node, input)]; }

  std::vector<const equations::State*> needed_states() const {
    std::vector<const equations::State*> states;
    for (const equations::State& state : system_.states) {
      if (needed_.contains(system_.has_sequences() ? state.value : state.stored)) states.push_back(&state);
    }
    return states;
  }

  // A signal may have one row where the others have many.
  std::string count_rows() {
    if (analysis_ == nullptr) return "";
    Names sources;
    for (const Given& input : system_.inputs) {
      if (row_axis(input.variable.id) == 0 && !tensor_of(input).empty()) sources.push_back(tensor_of(input));
    }
    for (const equations::State* state : states_) {
      if (state->stored && row_axis(state->stored.id) == 0) sources.push_back(address_of(state->name));
    }
    if (sources.empty() && !writer_.graph.inputs.empty()) sources.push_back(writer_.graph.inputs.front().name);
    if (sources.empty()) return writer_.integers({1});
    for (std::string& source : sources) source = writer_.add("Shape", {source}, {{"end", std::int64_t{1}}});
    has_several_sources_ = sources.size() > 1;
    return has_several_sources_ ? writer_.add("Max", sources) : sources[0];
  }

  std::string add_state(const std::string& name, Shape shape, bool is_for_each_row) const {
    if (is_for_each_row) shape[0] = 1;
    return writer_.states.emplace_back(GraphWriter::State{address_of(name), shape, {}, !is_for_each_row}).name;
  }

  void bind(const Given& input, const std::string& tensor) {
    terms_.bind(input.variable, tensor, has_several_sources_ && row_axis(input.variable.id) == 0);
  }

  void bind_variables() {
    for (const Given& input : system_.inputs) {
      if (needed_.contains(input.variable) && !input.variable.term().is_timed) bind(input, tensor_of(input));
    }
    for (const Given& weight : system_.weights) {
      if (!needed_.contains(weight.variable)) continue;
      const std::string& address = node_.model().blocks[weight.blocks.value.id()].address;
      const Array values = it_.simulation.read(address);
      terms_.bind(weight.variable, writer_.store(address, weight.variable.shape(), values.values<float>()));
    }
    bind_states();
    if (!needed_.contains(system_.step)) return;
    const std::string count = add_state(step_counter, {1, 1}, false);
    it_.keep(step_counter, add_formula(writer_, "count + 1", {{"count", count}}));
    terms_.bind(system_.step, writer_.add("Squeeze", {count}));
  }

  void bind_states() {
    std::vector<const equations::State*> with_start;
    for (const equations::State* state : states_) {
      if (!state->stored) continue;
      const std::string given = add_state(state->name, state->stored.shape(), has_rows(state->stored));
      terms_.bind(state->stored, given);
      if (!state->start.is_number() || state->start.term().number != 0) with_start.push_back(state);
    }
    if (with_start.empty()) return;
    const std::string flag = add_state(started_flag, {1, 1}, has_rows(with_start[0]->stored));
    it_.keep(started_flag, add_formula(writer_, "max(flag, 1)", {{"flag", flag}}));
    for (const equations::State* state : with_start) {
      terms_.write_up_to(state->start);
      const Names arguments{writer_.reshaped(flag, Shape(state->stored.rank() - 1, 1)), address_of(state->name),
                            terms_.tensor_of(state->start.id)};
      terms_.bind(state->stored, add_function(writer_, "where", arguments));
    }
  }

  // The next values of the states, and then the results. The block of a single value has an axis.
  Names one_step() {
    Names tensors;
    for (const equations::State* state : states_) tensors.push_back(terms_.tensor_of(state->next.id));
    for (const std::string& name : results_) {
      const Tensor result = system_.results.at(name);
      const std::string tensor = terms_.tensor_of(result.id);
      tensors.push_back(result.rank() > 0 ? tensor : writer_.add("Reshape", {tensor, writer_.integers({1})}));
    }
    return tensors;
  }

  // A name that is no output has time steps only if it changes with time.
  bool has_time(const std::string& name) const {
    return std::ssize(node_.model().find_block(address_of(name))->shape) > std::max(system_.results.at(name).rank(), 1);
  }

  Names through_time() {
    Names starts;
    for (const equations::State* state : states_) starts.push_back(terms_.tensor_of(state->first.id));
    std::vector<const Given*> timed;
    Names sequences;
    for (const Given& input : system_.inputs) {
      if (!needed_.contains(input.variable) || !input.variable.term().is_timed) continue;
      timed.push_back(&input);
      sequences.push_back(tensor_of(input));
    }
    // A Scan takes its length from a sequence.
    if (sequences.empty())
      sequences.push_back(writer_.add("ConstantOfShape", {writer_.integers({1, system_.terms.time_steps()})}));
    Names tensors = writer_.scan(starts, sequences, [&](const Names& given) {
      for (std::size_t i = 0; i < states_.size(); ++i) terms_.bind(states_[i]->value, given[i]);
      for (std::size_t i = states_.size(); const Given* input : timed) bind(*input, given[i++]);
      terms_.write(true);
      return one_step();
    });
    for (std::size_t i = 0; i < results_.size(); ++i) {
      std::string& tensor = tensors[states_.size() + i];
      if (!has_time(results_[i]))
        tensor = writer_.add("Gather", {tensor, writer_.integer(0)}, {{"axis", std::int64_t{1}}});
    }
    return tensors;
  }

  const Exported& it_;
  GraphWriter& writer_;
  const equations::Rebatched& node_;
  const equations::System& system_;
  const equations::RowAnalysis* analysis_;
  const Names& results_;
  equations::NeededTerms needed_;
  std::vector<const equations::State*> states_;
  bool has_several_sources_ = false;  // of the number of rows
  TermWriter terms_;
};

// An input that the results do not need is not in the model, but its shape must still fit.
equations::Batch batch_of(const Exported& it, const equations::System& system, std::vector<bool> with_rows) {
  std::int64_t rows = system.states.empty() ? 1 : system.states.front().value.shape()[0];
  for (std::size_t port = 0; port < with_rows.size(); ++port) {
    if (with_rows[port]) rows = std::max(rows, it.input_shapes[port][0]);
  }
  const Model& model = it.simulation.model();
  for (std::size_t port = 0; port < with_rows.size(); ++port) {
    const std::optional<BlockId> input = wired_block(model, it.node, port);
    if (input && it.inputs[port].empty())
      with_rows[port] = !is_stored(model.blocks[*input]) && it.input_shapes[port][0] == rows;
  }
  return {rows, std::move(with_rows)};
}

std::vector<ExportedResult> write_results(const Exported& it, NodeId id, const Names& results,
                                          const std::vector<bool>& with_rows) {
  const Model& model = it.simulation.model();
  const equations::System& system = *model.nodes[id].equations;
  if (equations::runs_a_rule(model, id)) {
    refuse(
        "it has a rule, and the weights of a model never change; to export them as they are now, switch off its task "
        "'rule' (--set {}.tasks.rule=false)",
        it.node.address);
  }
  const equations::Batch batch = batch_of(it, system, with_rows);
  equations::RowAnalysis analysis(model, id, batch);
  if (!analysis.obstacle_to(results, true).empty() && batch.rows > 1) {
    // The equations may rely on a signal's having one row, as k[0] does.
    equations::Batch narrower = batch;
    for (std::size_t port = 0; port < with_rows.size(); ++port)
      narrower.inputs[port] = batch.inputs[port] && it.input_shapes[port][0] > 1;
    if (narrower.inputs != batch.inputs) analysis = {model, id, narrower};
  }
  const std::string obstacle = analysis.obstacle_to(results, true);
  if (obstacle.empty()) return EquationsExport(it, analysis.probe(), &analysis, results).write();
  if (batch.rows > 1) refuse("{}", tied_rows_text(obstacle, batch.rows));
  it.writer.takes_one_row = true;
  const equations::Rebatched single(model, id, batch, 1);
  return EquationsExport(it, single, nullptr, results).write();
}

}  // namespace

std::vector<bool> inputs_of_result(const Model& model, BlockId block) {
  const equations::System& system = *model.nodes[model.owner_of(block)].equations;
  const equations::NeededTerms needed(system, {*equations::result_at(system, model.blocks[block].address)}, true);
  const Node& node = node_of(model, block);
  std::vector<bool> ports(node.inputs.size());
  for (const Given& input : system.inputs) ports[port_of(node, input)] = needed.contains(input.variable);
  return ports;
}

std::map<BlockId, ExportedResult> add_equations(const Exported& it, const std::vector<BlockId>& blocks,
                                                const std::vector<bool>& with_rows) {
  const Model& model = it.simulation.model();
  const NodeId id = model.owner_of(blocks.front());
  Names results;
  for (const BlockId block : blocks)
    results.push_back(*equations::result_at(*model.nodes[id].equations, model.blocks[block].address));
  std::map<BlockId, ExportedResult> written;
  for (std::size_t i = 0; ExportedResult & result : write_results(it, id, results, with_rows))
    written[blocks[i++]] = std::move(result);
  return written;
}

}  // namespace ganglion::exchange
