#include "engine/project/settings.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace ganglion {
namespace {

void collect_settings(const yaml::Value& group, const std::string& prefix, std::size_t longest, Settings& settings) {
  const yaml::Value* nodes = group.find("nodes");
  if (nodes == nullptr) return;
  for (const yaml::Entry& node : nodes->entries) {
    for (const yaml::Entry& entry : node.value.entries) {
      if (entry.key == "nodes") continue;
      const std::string text = entry.value.is_scalar() ? entry.value.text : yaml::to_flow_text(entry.value);
      if (text.size() <= longest) settings[prefix + node.key + "." + entry.key] = printable(text);
    }
    collect_settings(node.value, prefix + node.key + "/", longest, settings);
  }
}

}  // namespace

Settings settings_of(const Project& project, std::size_t longest) {
  Settings settings;
  for (const char* key : {"steps", "precision"}) {
    if (const yaml::Value* value = project.tree().find(key)) settings[key] = printable(value->text);
  }
  collect_settings(project.tree(), "", longest, settings);
  return settings;
}

std::vector<std::string> differences(Settings before, Settings now) {
  for (const auto& [address, value] : before) now.emplace(address, "not set");
  std::vector<std::string> changes;
  for (const auto& [address, value] : now) {
    const std::string& old = before.emplace(address, "not set").first->second;
    const bool same_number = parse_number(old) && parse_number(old) == parse_number(value);
    if (old != value && !same_number) changes.push_back(fmt::format("{} was {} and is now {}", address, old, value));
  }
  return changes;
}

}  // namespace ganglion
