#include "nodes/equations/description.hpp"

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "formats/yaml/place.hpp"
#include "nodes/equations/vocabulary.hpp"

namespace ganglion::equations {

SourceFormula read_formula(const std::string& what, const yaml::Value& written, bool is_in_flow) {
  if (!written.is_scalar()) throw LineError(written.line, what + " must be a number or a formula");
  // In brackets or braces, YAML ends a value at a comma.
  if (std::ranges::count(written.text, '(') > std::ranges::count(written.text, ')') && is_in_flow) {
    throw LineError(written.line, fmt::format("in {}, ')' is missing after '{}'; in brackets or braces, put quotes "
                                              "around a formula with a comma",
                                              what, written.text));
  }
  SourceFormula result{{what, written}, {}};
  result.formula = result.explain([&] { return parse_formula(written.text); });
  return result;
}

SourceCode read_code(const Properties& properties, const std::string& key) {
  SourceCode result{{"'" + key + "'", properties.has(key) ? properties.written(key) : yaml::Value{}}, {}};
  if (!result.written.is_scalar()) return result;
  // Unless they follow a |, YAML joins lines with spaces. A comment would then swallow the statements after it.
  const std::string& text = result.written.text;
  const std::string& spelling = result.written.spelling;
  const bool is_folded =
      !spelling.starts_with('|') && spelling.find('\n') != std::string::npos && text.find('\n') >= text.size() - 1;
  const std::string hint = fmt::format("write '{}: |' to keep its lines apart", key);
  if (is_folded && text.find('=', text.find('#')) != std::string::npos)
    result.refuse_at(text.find('#'), "this comment runs on over the next lines; " + hint);
  try {
    result.assignments = parse_assignments(text);
  } catch (const FormulaError& error) {
    result.refuse_at(error.position(), error.what() + (is_folded ? "; " + hint : ""));
  }
  return result;
}

static std::vector<yaml::Entry> entries_of(const Properties& properties, const std::string& key) {
  return properties.has(key) ? properties.written(key).entries : std::vector<yaml::Entry>{};
}

std::vector<NamedFormula> read_formulas(const Properties& properties, const std::string& key, const char* what) {
  std::vector<NamedFormula> all;
  for (const yaml::Entry& entry : entries_of(properties, key))
    all.push_back({entry.key, entry.line,
                   read_formula(fmt::format("{} '{}'", what, entry.key), entry.value, properties.written(key).flow)});
  return all;
}

Declaration read_declaration(const yaml::Entry& entry, const std::vector<std::string>& keys, bool needs_shape) {
  Declaration result{entry.key, entry.line};
  bool has_shape = false;
  for (const yaml::Entry& part : entry.value.entries) {
    const std::string key = folded(part.key);
    const std::string what = fmt::format("the {} of '{}'", key, entry.key);
    if (std::ranges::count(keys, key) == 0)
      throw LineError(part.line, fmt::format("'{}' has no key '{}'.{}", entry.key, part.key, suggest(part.key, keys)));
    if (key == "shape") {
      has_shape = true;
      for (const yaml::Value& size : part.value.is_list() ? part.value.items : std::vector{part.value})
        result.shape.push_back(read_formula(what, size, part.value.flow || entry.value.flow));
    } else if (key == "start") {
      result.start = read_formula(what, part.value, entry.value.flow);
    } else if (const std::optional<bool> learns = parse_boolean(part.value.text)) {
      result.learns = *learns;
    } else {
      throw LineError(part.line, fmt::format("'learn' of '{}' must be true or false", entry.key));
    }
  }
  if (needs_shape && !has_shape)
    throw LineError(entry.line, fmt::format("'{0}' needs a shape, as in {0}: {{shape: [4]}}", entry.key));
  return result;
}

void require_states(const std::vector<NamedFormula>& derivatives, const std::vector<Declaration>& states) {
  for (const NamedFormula& each : derivatives) {
    if (find_named(states, each.name) != nullptr) continue;
    throw LineError(each.line, fmt::format("'{}' has a derivative, but is not in 'state'.{}", each.name,
                                           suggest(each.name, names_of(states))));
  }
}

namespace {

std::vector<std::string> names_in(const Properties& properties, const std::string& key) {
  return properties.has(key) ? properties.names(key) : std::vector<std::string>{};
}

std::vector<Declaration> read_weights(const Properties& properties, const SourceCode& rule) {
  std::vector<Declaration> weights;
  for (const yaml::Entry& entry : entries_of(properties, "weights")) {
    Declaration& weight = weights.emplace_back(read_declaration(entry, {"shape", "start", "learn"}));
    weight.learns = weight.learns && !rule.assigns(weight.name);
  }
  return weights;
}

// How a shared weight learns is for its owner to say.
void follow_owner(const NodeBuilder& builder, Description& description) {
  const Node& owner = builder.graph().nodes[description.owner];
  const auto fail = [&](const std::string& cause) { builder.refuse_property("share", cause); };
  if (owner.references.contains("share")) fail("'share' leads round in a circle, so no node has the weights");
  if (owner.type == nullptr || owner.base_type()->name != builder.node().base_type()->name)
    fail(fmt::format("it can share only the weights of a node of equations, and '{}' is none", owner.address));
  std::vector<Declaration> theirs;
  try {
    theirs = read_weights(owner.properties, read_code(owner.properties, "rule"));
  } catch (const LineError&) {
    fail(fmt::format("it shares the weights of '{}', which has an error", owner.address));
  }
  for (Declaration& weight : description.weights) {
    const Declaration* same = find_named(theirs, weight.name);
    if (same == nullptr)
      fail(fmt::format("'{}' has no weight '{}' to share.{}", owner.address, weight.name,
                       suggest(weight.name, names_of(theirs))));
    weight.learns = same->learns;
  }
}

// `auto` stands for the inputs of three axes, which a recurrent layer takes for sequences too.
std::vector<std::string> read_sequences(const NodeBuilder& builder) {
  std::vector<std::string> names = names_in(builder.properties(), "sequences");
  const std::vector<std::string>& inputs = builder.node().input_names;
  if (names != std::vector<std::string>{"auto"} || std::ranges::count(inputs, "auto") > 0) return names;
  names.clear();
  for (int port = 0; port < builder.input_count(); ++port) {
    if (builder.input(port).rank() == 3 && inputs[port] != "reset") names.push_back(inputs[port]);
  }
  return names;
}

void check_names(const NodeBuilder& builder, const Description& description) {
  std::map<std::string, const char*> kinds;
  const auto declare = [&](const std::string& name, int line, const char* kind) {
    if (!is_formula_name(name))
      throw LineError(line, fmt::format("'{}' cannot be a name in a formula; use letters, digits and _", name));
    if (name == "dt") throw LineError(line, "the name 'dt' is taken; give its value in the node's own key 'dt'");
    if (const auto [other, is_new] = kinds.emplace(name, kind); !is_new)
      throw LineError(line, fmt::format("'{}' is both {} and {}", name, other->second, kind));
  };
  const Node& node = builder.node();
  for (std::size_t port = 0; port < node.inputs.size(); ++port) {
    if (node.inputs[port]) declare(node.input_names[port], node.inputs[port]->line, "an input");
  }
  for (const NamedFormula& each : description.constants) declare(each.name, each.line, "a constant");
  for (const Declaration& each : description.weights) declare(each.name, each.line, "a weight");
  for (const Declaration& each : description.states) declare(each.name, each.line, "a state");
  require_states(description.derivatives, description.states);
  for (const std::string& name : description.sequences) {
    if (std::ranges::count(node.input_names, name) > 0 && name != "reset") continue;
    builder.refuse_property("sequences", name == "reset" ? "'reset' acts before the whole step, so it is no sequence"
                                                         : fmt::format("'sequences' names '{}', which is no input.{}",
                                                                       name, suggest(name, node.input_names)));
  }
  if (!description.sequences.empty() && !description.rule.assignments.empty())
    builder.refuse_property("rule", "a node with 'sequences' cannot have a 'rule'; give it one time step a step");
}

}  // namespace

void Source::refuse_at(std::size_t position, const std::string& cause) const {
  const std::optional<yaml::Place> place = yaml::place_in_file(written, position);
  if (!place) {
    const std::string_view rest = std::string_view(written.text).substr(std::min(position, written.text.size()), 12);
    const bool is_quoted = rest.empty() || cause.starts_with("the formula ");
    throw LineError(written.line, is_quoted ? fmt::format("in {}: {}", what, cause)
                                            : fmt::format("in {}, at '{}': {}", what,
                                                          printable(rest.substr(0, rest.find('\n'))), cause));
  }
  throw LineError(written.line > 0 ? place->line : 0, fmt::format("column {}, in {}: {}", place->column, what, cause));
}

std::pair<int, std::string> split_column(const std::string& cause) {
  constexpr std::string_view start = "column ";
  const std::size_t end = cause.find(", ");
  const std::optional<std::int64_t> column = cause.starts_with(start) && end != std::string::npos
                                                 ? parse_integer(cause.substr(start.size(), end - start.size()))
                                                 : std::nullopt;
  return column ? std::pair(static_cast<int>(*column), cause.substr(end + 2)) : std::pair(0, cause);
}

bool SourceCode::assigns(const std::string& name) const {
  return std::ranges::find(assignments, name, &Assignment::target) != assignments.end();
}

Description read_description(const NodeBuilder& builder) {
  const Properties& properties = builder.properties();
  Description description;
  description.constants = read_formulas(properties, "constants", "the constant");
  for (const yaml::Entry& entry : entries_of(properties, "state"))
    description.states.push_back(read_declaration(entry, {"shape", "start"}));
  description.derivatives = read_formulas(properties, "derivatives", "the derivative of");
  description.code = read_code(properties, "code");
  description.rule = read_code(properties, "rule");
  description.weights = read_weights(properties, description.rule);
  description.outputs = names_in(properties, "outputs");
  description.sequences = read_sequences(builder);
  check_names(builder, description);
  description.owner = weights_owner(builder.graph(), builder.id());
  if (builder.node().references.contains("share")) follow_owner(builder, description);
  return description;
}

}  // namespace ganglion::equations
