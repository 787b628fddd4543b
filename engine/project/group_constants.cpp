#include "engine/project/group_constants.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <optional>
#include <set>

#include "base/text.hpp"
#include "engine/project/includes.hpp"
#include "engine/project/type_file.hpp"
#include "engine/project/wires.hpp"
#include "formats/formula.hpp"

namespace ganglion {
namespace {

using Names = std::set<std::string>;

double arithmetic(const Formula& call, const std::vector<double>& x) {
  static const std::map<std::string, double (*)(double)> of_one{
      {"negate", [](double a) { return -a; }},         {"abs", [](double a) { return std::abs(a); }},
      {"sqrt", [](double a) { return std::sqrt(a); }}, {"exp", [](double a) { return std::exp(a); }},
      {"log", [](double a) { return std::log(a); }},   {"floor", [](double a) { return std::floor(a); }},
      {"ceil", [](double a) { return std::ceil(a); }}, {"round", [](double a) { return std::rint(a); }}};
  static const std::map<std::string, double (*)(double, double)> of_two{
      {"+", [](double a, double b) { return a + b; }},
      {"-", [](double a, double b) { return a - b; }},
      {"*", [](double a, double b) { return a * b; }},
      {"/", [](double a, double b) { return a / b; }},
      {"//", [](double a, double b) { return std::floor(a / b); }},
      {"%", [](double a, double b) { return a - b * std::floor(a / b); }},
      {"pow", [](double a, double b) { return std::pow(a, b); }},
      {"min", [](double a, double b) { return std::min(a, b); }},
      {"max", [](double a, double b) { return std::max(a, b); }}};
  if (x.size() == 1 && of_one.contains(call.name)) return of_one.at(call.name)(x[0]);
  if (x.size() == 2 && of_two.contains(call.name)) return of_two.at(call.name)(x[0], x[1]);
  throw FormulaError(call.position,
                     "a property's formula has only arithmetic, min, max, abs, sqrt, exp, log, floor, ceil and round");
}

void list_names(const Formula& formula, std::map<std::size_t, std::string>& by_position) {
  if (formula.kind == Formula::Kind::name) by_position[formula.position] = formula.name;
  for (const Formula& argument : formula.arguments) list_names(argument, by_position);
}

// Text that does not parse has no names here. Its node reports it.
std::map<std::size_t, std::string> names_in_formula(const std::string& text) {
  std::map<std::size_t, std::string> names;
  try {
    list_names(parse_formula(text), names);
  } catch (const FormulaError&) {
    names.clear();
  }
  return names;
}

void add_names_of_formulas(const yaml::Value& value, Names& read) {
  for (const auto& [position, name] : names_in_formula(value.text)) read.insert(name);
  for (const yaml::Value& item : value.items) add_names_of_formulas(item, read);
  for (const yaml::Entry& entry : value.entries) add_names_of_formulas(entry.value, read);
}

void add_names_of_code(const std::string& code, Names& read, Names& assigned) {
  try {
    for (const Assignment& assignment : parse_assignments(code)) {
      std::map<std::size_t, std::string> names;
      list_names(assignment.value, names);
      for (const auto& [position, name] : names) read.insert(name);
      assigned.insert(assignment.target);
    }
  } catch (const FormulaError&) {
    read.clear();
  }
}

Names input_names(const NodeType& type, const yaml::Value& node) {
  std::vector<std::string> names;
  if (type.names_its_inputs) written_sources(type, node.find("inputs"), names);
  return {names.begin(), names.end()};
}

class ConstantScope {
 public:
  explicit ConstantScope(const TypeOfNode& type_of) : type_of_(type_of) {}

  // It may be a formula of the earlier ones.
  void declare(const std::string& name, yaml::Value value) {
    replace_numbers(value, false);
    values_[name] = std::move(value);
  }

  bool is_used(const std::string& name) const { return used_.contains(name); }

  void apply_to_members(yaml::Value& group) {
    if (group.find("nodes") == nullptr) return;
    for (yaml::Entry& node : group.find("nodes")->entries) apply_to_node(node);
  }

 private:
  void apply_to_node(yaml::Entry& node) {
    const yaml::Value* name = node.value.find("type");
    const auto constant = name != nullptr ? values_.find(name->text) : values_.end();
    if (constant != values_.end() && constant->second.is_map()) {
      // That node was written outside the type, so the type's other constants mean nothing in it.
      used_.insert(constant->first);
      yaml::Value whole = constant->second;
      node.value.erase("type");
      for (yaml::Entry& entry : node.value.entries) apply_to_key(entry, type_of_(whole), node.value);
      lay_over(whole, node.value);
      node.value = std::move(whole);
      return;
    }
    const NodeType* type = type_of_(node.value);
    for (yaml::Entry& entry : node.value.entries) apply_to_key(entry, type, node.value);
    if (type != nullptr && !type->file && find_named(type->properties, "constants") != nullptr)
      give_to_equations(node, *type);
    apply_to_members(node.value);
  }

  void apply_to_key(yaml::Entry& entry, const NodeType* type, const yaml::Value& member) {
    using enum PropertyType;
    if (entry.key == "type" || entry.key == "inputs" || entry.key == "nodes") return;
    if (entry.key == "tasks" || (entry.key == "constants" && (type == nullptr || type->file))) {
      for (yaml::Entry& inner : entry.value.entries) replace_numbers(inner.value, false);
      return;
    }
    // A change to a node of another file has no type.
    const Property* property = type != nullptr ? find_named(type->properties, folded(entry.key)) : nullptr;
    if (property == nullptr) return replace_numbers(entry.value, false);
    switch (property->type) {
      case integer:
      case number:
      case sizes:
      case values: return replace_numbers(entry.value, true);
      case text:
        if (type->names_its_inputs || !replace_name(entry.value)) {
          if (type->names_its_inputs || type->file) write_into_formula(entry.value, input_names(*type, member));
        }
        return;
      case map:
        if (type->file && !replace_name(entry.value)) apply_to_node(entry);
        return;
      case boolean:
      case choice:
      case path: replace_name(entry.value); return;
      default: return;
    }
  }

  // The node's own names come first, but one of its constants may be set from the group's of the same name.
  void give_to_equations(yaml::Entry& node, const NodeType& type) {
    Names own = input_names(type, node.value);
    if (yaml::Value* constants = node.value.find("constants")) {
      for (yaml::Entry& entry : constants->entries) {
        write_into_formula(entry.value, own);
        own.insert(entry.key);
      }
    }
    Names read;
    for (const yaml::Entry& entry : node.value.entries) {
      const Property* property = find_named(type.properties, entry.key);
      if (property != nullptr && property->type == PropertyType::code) add_names_of_code(entry.value.text, read, own);
      if (property == nullptr || property->type != PropertyType::map) continue;
      add_names_of_formulas(entry.value, read);
      for (const yaml::Entry& declared : entry.value.entries) own.insert(declared.key);
    }
    for (const std::string& name : read) {
      if (own.contains(name) || !values_.contains(name)) continue;
      yaml::Value value = yaml::Value::scalar(fmt::format("{}", number_of(name, node.line)));
      value.line = node.line;
      node.value.map_at("constants", false).entries.push_back({name, value, node.line});
    }
  }

  // With the line of its value, from whose folder a path counts.
  bool replace_name(yaml::Value& value) {
    const auto found = values_.find(value.text);
    if (!value.is_scalar() || found == values_.end()) return false;
    used_.insert(found->first);
    value = found->second;
    return true;
  }

  // Unless it `must_be_numbers`, text that is no formula of constants stays.
  void replace_numbers(yaml::Value& value, bool must_be_numbers) {
    for (yaml::Value& item : value.items) replace_numbers(item, must_be_numbers);
    if (!value.is_scalar() || parse_number(value.text) || replace_name(value)) return;
    const std::map<std::size_t, std::string> names = names_in_formula(value.text);
    const auto is_known = [&](const auto& name) { return values_.contains(name.second); };
    if (names.empty() || (!must_be_numbers && !std::ranges::all_of(names, is_known))) return;
    try {
      // With 15 digits, a size such as 0.1 * 30 is whole.
      value.text = fmt::format("{:.15g}", compute(parse_formula(value.text), value.line));
    } catch (const FormulaError& error) {
      throw LineError(value.line, fmt::format("in '{}': {}", value.text, error.what()));
    }
  }

  void write_into_formula(yaml::Value& value, const Names& own) {
    const std::map<std::size_t, std::string> names = names_in_formula(value.text);
    for (auto each = names.rbegin(); each != names.rend(); ++each) {
      const auto& [position, name] = *each;
      if (own.contains(name) || !values_.contains(name)) continue;
      value.text.replace(position, name.size(), fmt::format("({})", number_of(name, value.line)));
      value.text_column = 0;
    }
  }

  double number_of(const std::string& name, int line) {
    used_.insert(name);
    const yaml::Value& value = values_.at(name);
    if (const std::optional<double> number = parse_number(value.text)) return *number;
    if (const std::optional<bool> truth = parse_boolean(value.text)) return *truth ? 1 : 0;
    throw LineError(
        line, fmt::format("a formula needs a number, and the constant '{}' is {}", name, yaml::to_flow_text(value)));
  }

  double compute(const Formula& formula, int line) {
    if (formula.kind == Formula::Kind::number) return formula.number;
    if (formula.kind == Formula::Kind::name) {
      if (values_.contains(formula.name)) return number_of(formula.name, line);
      if (formula.name == "pi") return std::numbers::pi;
      std::vector<std::string> known;
      for (const auto& [name, value] : values_) known.push_back(name);
      throw FormulaError(formula.position,
                         fmt::format("there is no constant '{}'.{}", formula.name, suggest(formula.name, known)));
    }
    std::vector<double> arguments;
    for (const Formula& argument : formula.arguments) arguments.push_back(compute(argument, line));
    return arithmetic(formula, arguments);
  }

  const TypeOfNode& type_of_;
  std::map<std::string, yaml::Value> values_;
  Names used_;
};

}  // namespace

std::vector<std::string> apply_constants(const NodeType& type, const yaml::Value& definition, const yaml::Value& node,
                                         yaml::Value& members, const TypeOfNode& type_of) {
  ConstantScope scope(type_of);
  std::vector<std::string> names = type.file->constants;
  for (const std::string& name : names) {
    const Property& property = *find_named(type.properties, folded(name));
    const yaml::Value* value = constant_value(name, definition, node);
    if (value == nullptr) throw LineError(node.line, fmt::format("{} needs '{}': {}", type.name, name, property.help));
    try {
      property.parse(*value);
    } catch (const InputError& error) {
      throw LineError(value->line, error.what());
    }
    yaml::Value whole = *value;
    // A node without a type only changes the default one.
    if (property.type == PropertyType::map && value->find("type") == nullptr)
      lay_over(whole = *constant_value(name, definition, {}), *value);
    scope.declare(name, std::move(whole));
  }
  scope.apply_to_members(members);
  std::erase_if(names, [&](const std::string& name) { return scope.is_used(name); });
  return names;
}

}  // namespace ganglion
