#include "editing/inputs.hpp"

#include <algorithm>
#include <span>

#include "editing/equation_nodes.hpp"
#include "engine/project/wires.hpp"
#include "formats/formula.hpp"

namespace ganglion::editing {
namespace {

const std::vector<std::string> names_by_place{"x", "y", "z"};

}  // namespace

bool mentions(const Node& node, const std::string& name) {
  return std::ranges::any_of(node.base_type()->properties, [&](const Property& property) {
    return (property.is_text() || property.type == PropertyType::map) && node.properties.has(property.name) &&
           mentions_name(node.properties.text(property.name), name);
  });
}

Inputs::Inputs(Draft& draft, const std::string& node) : draft_(draft), node_(draft.node(node)) {
  if (node_.type == nullptr) refuse("'{}' has no type that is known, so it has no ports", node);
  if (const yaml::Value* written = draft.description(node).find("inputs")) old_ = *written;
  for (const yaml::Value* source : written_sources(*node_.type, &old_, names_))
    sources_.push_back(source != nullptr && !source->is_null() ? source->text : "");
  if (!node_.type->names_its_inputs) names_ = names_of(node_.type->ports);
}

void Inputs::set(int port, const std::string& source) {
  if (port == std::ssize(sources_) && (node_.type->any_number_of_inputs || node_.type->names_its_inputs)) {
    if (node_.type->names_its_inputs) names_.push_back(unused_name(source));
    sources_.emplace_back();
  }
  if (port >= std::ssize(sources_)) refuse("'{}' has no port {}", node_.address, port + 1);
  sources_[port] = source;
}

std::string Inputs::unused_name(const std::string& source) const {
  // Equations have names of their own, among which y and z are likely, so their later inputs are named for the source.
  const bool has_own_names = is_plain_equations(node_.type);
  const auto is_free = [&](const std::string& name) {
    return std::ranges::count(names_, name) == 0 && !(has_own_names && is_declared(name));
  };
  const auto letters = std::span(names_by_place).first(has_own_names ? 1 : names_by_place.size());
  if (const auto letter = std::ranges::find_if(letters, is_free); letter != letters.end()) return *letter;
  std::string name = source.substr(source.find_last_of("./") + 1);
  if (node_.is(Nesting::leaf) && !is_formula_name(name)) name = "input";
  while (!is_free(name)) name += '_';
  return name;
}

// As a weight, a state or a constant, or by an assignment.
bool Inputs::is_declared(const std::string& name) const {
  return std::ranges::any_of(node_.type->properties, [&](const Property& property) {
    if (!node_.properties.has(property.name)) return false;
    if (property.type == PropertyType::map) return node_.properties.written(property.name).find(name) != nullptr;
    try {
      return property.type == PropertyType::code &&
             std::ranges::count(parse_assignments(node_.properties.text(property.name)), name, &Assignment::target) > 0;
    } catch (const FormulaError&) {
      return false;  // the code's own error is shown, and then a clash
    }
  });
}

// A name that a formula or an inner node uses stays as an open port.
bool Inputs::is_needed(const std::string& name) const {
  return node_.type->nesting != Nesting::leaf || mentions(node_, name);
}

void Inputs::drop_unwired() {
  if (node_.type->any_number_of_inputs) std::erase(sources_, "");
  for (auto port = std::ssize(sources_) - 1; port >= 0 && node_.type->names_its_inputs; --port) {
    if (!sources_[port].empty() || is_needed(names_[port])) continue;
    sources_.erase(sources_.begin() + port);
    names_.erase(names_.begin() + port);
  }
  while (!node_.type->names_its_inputs && !sources_.empty() && sources_.back().empty()) sources_.pop_back();
}

yaml::Value Inputs::as_map() const {
  yaml::Value map = old_.is_map() ? old_ : yaml::Value::map(true);
  // Over a group's file, maps are merged, so a wire goes only by a null.
  if (draft_.is_own(node_.address)) {
    std::erase_if(map.entries, [&](const yaml::Entry& entry) {
      const auto port = std::ranges::find(names_, entry.key) - names_.begin();
      return port >= std::ssize(sources_) || (sources_[port].empty() && !node_.type->names_its_inputs);
    });
  }
  for (yaml::Entry& entry : map.entries) entry.value = {};
  for (std::size_t port = 0; port < sources_.size(); ++port) {
    if (!sources_[port].empty()) {
      map.set(names_[port], yaml::Value::scalar(sources_[port]));
    } else if (node_.type->names_its_inputs) {
      map.set(names_[port], {});
    }
  }
  return map;
}

void Inputs::write() {
  drop_unwired();
  yaml::Value& description = draft_.written(node_.address);
  if (sources_.empty()) {
    return draft_.is_own(node_.address) ? description.erase("inputs") : set_in_order(description, "inputs", {});
  }
  const bool has_gap = std::ranges::count(sources_, "") > 0;
  const bool needs_names =
      is_plain_equations(node_.type) ||
      (node_.type->names_its_inputs && std::ranges::mismatch(names_, names_by_place).in1 != names_.end());
  if (old_.is_map() || has_gap || needs_names) return set_in_order(description, "inputs", as_map());
  std::vector<yaml::Value> items;
  std::ranges::transform(sources_, std::back_inserter(items), yaml::Value::scalar);
  set_in_order(description, "inputs", items.size() == 1 && !old_.is_list() ? items[0] : yaml::Value::list(items));
}

}  // namespace ganglion::editing
