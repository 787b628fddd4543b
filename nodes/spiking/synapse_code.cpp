#include "nodes/spiking/synapse_code.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "kernels/spiking/plasticity.hpp"
#include "nodes/spiking/scalar_names.hpp"

namespace ganglion::spiking {
namespace {

using namespace equations;
using equations::Interpreter;
using kernels::SynapseVariable;

const std::vector<std::string> own_names{"weight", "pre", "post", "reward", "elapsed", "output"};

struct Decay {
  std::string name;
  Tensor variable;
  Tensor now;  // after the time since the synapse's last event
  double rest;
};

Decay read_trace(const yaml::Entry& entry, bool is_in_flow, Interpreter& constants, Tensor elapsed) {
  if (!is_formula_name(entry.key) || constants.names.contains(entry.key) ||
      std::ranges::count(own_names, entry.key) > 0)
    throw LineError(entry.line,
                    fmt::format("'{}' cannot be the name of a trace, since it is taken or no name", entry.key));
  for (const yaml::Entry& part : entry.value.entries) {
    if (part.key != "tau" && part.key != "rest")
      throw LineError(part.line, fmt::format("the trace '{}' has no key '{}'.{}", entry.key, part.key,
                                             suggest(part.key, {"tau", "rest"})));
  }
  const auto number = [&](const char* key, const yaml::Value* written) {
    const std::string what = fmt::format("the {} of '{}'", key, entry.key);
    if (written == nullptr) throw LineError(entry.line, what + " is missing; inf is for a value that does not decay");
    const Tensor value = evaluate_scalar(constants, read_formula(what, *written, is_in_flow || entry.value.flow));
    if (!value.is_number()) throw LineError(entry.line, what + " must follow from constants");
    return value;
  };
  Terms& terms = constants.terms;
  const Tensor tau = number("tau", entry.value.is_map() ? entry.value.find("tau") : &entry.value);
  const double rest =
      entry.value.find("rest") != nullptr ? terms.fixed_value(number("rest", entry.value.find("rest"))) : 0;
  if (!(tau.term().number > 0))
    throw LineError(entry.line, fmt::format("the tau of '{}' must be above 0, not {}", entry.key, tau.term().number));
  const Tensor variable = terms.variable({}, false);
  if (!terms.is_live(tau.term()) && std::isinf(tau.term().number)) return {entry.key, variable, variable, rest};
  const Tensor kept = apply(Function::exp, {(-1 / tau) * elapsed});
  return {entry.key, variable, rest == 0 ? variable * kept : rest + (-rest + variable) * kept, rest};
}

EventCode compile_event(const std::string& event, const SourceCode& code, Interpreter interpreter,
                        const std::vector<Tensor>& variables, const std::vector<Decay>& traces) {
  const auto at = [](auto& all, SynapseVariable variable) -> auto& { return all[static_cast<int>(variable)]; };
  const Interpreter constants = interpreter;
  std::map<std::string, Tensor>& names = interpreter.names;
  names["weight"] = at(variables, SynapseVariable::weight);
  names[event] = at(variables, SynapseVariable::event);
  if (event == "pre") names["output"] = names["weight"] * names["pre"];
  for (const Decay& trace : traces) names[trace.name] = trace.now;
  std::set<std::string> read;
  interpreter.used = &read;
  for (const Assignment& assignment : code.assignments) {
    names[assignment.target] = code.explain(
        [&] {
          const std::string& name = assignment.target;
          if (constants.names.contains(name)) refuse("nothing can assign to '{}'", name);
          if (name == "output" && event != "pre") refuse("only on_pre has an 'output'");
          return interpreter.evaluate(assignment.value);
        },
        assignment.position);
  }
  constants.used->insert(read.begin(), read.end());

  std::vector<Tensor> results(static_cast<int>(SynapseVariable::first_trace));
  if (code.assigns("weight")) at(results, SynapseVariable::weight) = names.at("weight");
  if (event == "pre") at(results, SynapseVariable::output) = names.at("output");
  for (const Decay& trace : traces)
    results.push_back(names.at(trace.name).id != trace.variable.id ? names.at(trace.name) : Tensor{});
  // Such as w = ..., where `weight` is meant.
  for (const Assignment& assignment : code.assignments) {
    const std::string& name = assignment.target;
    if (read.contains(name) || name == "weight" || name == "output" || find_named(traces, name) != nullptr) continue;
    code.refuse_at(
        assignment.position,
        fmt::format("nothing reads '{}', and only 'weight' and the traces last from one event to the next", name));
  }
  return code.explain([&] {
    const ScalarCode learning = compile_scalars(variables, results);
    at(results, SynapseVariable::weight) = {};
    return EventCode{learning, compile_scalars(variables, results)};
  });
}

}  // namespace

bool is_plastic(const Properties& properties) {
  return std::ranges::any_of(std::array{"on_pre", "on_post", "on_reward"}, [&](const char* key) {
    return properties.has(key) && !trimmed(properties.text(key)).empty();
  });
}

SynapseCode::SynapseCode(const NodeBuilder& builder) {
  const Properties& properties = builder.properties();
  Terms terms;
  Interpreter interpreter = scalar_interpreter(properties, terms, own_names, used);
  std::map<std::string, Tensor> constants = interpreter.names;
  std::vector<Tensor> variables(static_cast<int>(SynapseVariable::first_trace));
  for (Tensor& variable : variables) variable = terms.variable({}, false);
  const Tensor elapsed = variables[static_cast<int>(SynapseVariable::steps_elapsed)] * interpreter.names.at("dt");

  std::vector<Decay> traces;
  if (properties.has("traces")) {
    const yaml::Value& written = properties.written("traces");
    for (const yaml::Entry& entry : written.entries) {
      variables.push_back(traces.emplace_back(read_trace(entry, written.flow, interpreter, elapsed)).variable);
      rests.push_back(static_cast<float>(traces.back().rest));
    }
  }
  interpreter.names["elapsed"] = elapsed;
  for (const std::string event : {"pre", "post", "reward"}) {
    const SourceCode code = read_code(properties, "on_" + event);
    if (event == "pre" || !code.assignments.empty())
      events[event] = compile_event(event, code, interpreter, variables, traces);
  }
  if (constants.contains("w_min") && constants.contains("w_max"))
    bounds.emplace(constants.at("w_min").term().number, constants.at("w_max").term().number);
  for (const auto& [name, value] : constants) {
    if (used.contains(name) && terms.is_live(value.term())) live.insert(name);
  }
}

}  // namespace ganglion::spiking
