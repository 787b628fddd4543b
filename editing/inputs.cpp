#include "editing/inputs.hpp"

#include <algorithm>

#include "engine/project/wires.hpp"

namespace ganglion::editing {
namespace {

const std::vector<std::string> names_by_place{"x", "y", "z"};

}  // namespace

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
  const auto is_free = [&](const std::string& name) { return std::ranges::find(names_, name) == names_.end(); };
  if (const auto letter = std::ranges::find_if(names_by_place, is_free); letter != names_by_place.end()) return *letter;
  std::string name = source.substr(source.find_last_of("./") + 1);
  while (!is_free(name)) name += '_';
  return name;
}

// A name that a formula or an inner node uses stays as an open port.
bool Inputs::is_needed(const std::string& name) const {
  if (node_.type->nesting != Nesting::leaf) return true;
  const auto is_letter = [](unsigned char c) { return c == '_' || std::isalnum(c) != 0; };
  return std::ranges::any_of(node_.type->properties, [&](const Property& property) {
    if ((!property.is_text() && property.type != PropertyType::map) || !node_.properties.has(property.name))
      return false;
    const std::string text = " " + node_.properties.text(property.name) + " ";
    for (std::size_t at = text.find(name, 1); at < text.size() - 1; at = text.find(name, at + 1)) {
      if (!is_letter(text[at - 1]) && !is_letter(text[at + name.size()])) return true;
    }
    return false;
  });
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
      node_.type->names_its_inputs && std::ranges::mismatch(names_, names_by_place).in1 != names_.end();
  if (old_.is_map() || has_gap || needs_names) return set_in_order(description, "inputs", as_map());
  std::vector<yaml::Value> items;
  std::ranges::transform(sources_, std::back_inserter(items), yaml::Value::scalar);
  set_in_order(description, "inputs", items.size() == 1 && !old_.is_list() ? items[0] : yaml::Value::list(items));
}

}  // namespace ganglion::editing
