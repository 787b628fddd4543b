#include "live/project_version.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "editing/moves.hpp"

namespace ganglion::live {
namespace {

void add_setting(const std::string& address, const yaml::Value& value, Settings& settings) {
  if (!value.is_map()) settings[address] = value.is_scalar() ? value.text : yaml::to_flow_text(value);
  for (const yaml::Entry& entry : value.entries) add_setting(address + "." + entry.key, entry.value, settings);
}

void add_settings_of_node(const std::string& node, const yaml::Value& description, Settings& settings) {
  for (const yaml::Entry& entry : description.entries) {
    if (entry.key != "nodes") {
      add_setting(node.empty() ? entry.key : node + "." + entry.key, entry.value, settings);
      continue;
    }
    for (const yaml::Entry& inner : entry.value.entries)
      add_settings_of_node(editing::address_in(node, inner.key), inner.value, settings);
  }
}

std::string setting_text(const Settings& settings, const std::string& address) {
  constexpr std::size_t longest_value = 24;
  const auto found = settings.find(address);
  if (found == settings.end())
    return address.ends_with(".type") ? "no " + editing::node_of(address) : address + " not set";
  if (address.ends_with(".type")) return editing::node_of(address) + " " + found->second;
  return found->second.size() <= longest_value ? address + " " + found->second : "another " + address;
}

}  // namespace

std::shared_ptr<ProjectVersion> ProjectVersion::of(const editing::Revision& revision) {
  auto version = std::make_shared<ProjectVersion>();
  version->text = std::make_shared<const std::string>(revision.project.text());
  add_settings_of_node("", revision.whole, version->settings);
  return version;
}

std::set<std::string> differing_settings(const Settings& first, const Settings& second) {
  std::vector<std::pair<std::string, std::string>> either;
  std::ranges::set_symmetric_difference(first, second, std::back_inserter(either));
  std::set<std::string> addresses;
  for (const auto& [address, value] : either) addresses.insert(address);
  return addresses;
}

Settings settings_between(const ProjectVersion& first, const ProjectVersion& last) {
  const auto value_in = [](const ProjectVersion& version, const std::string& address) {
    const auto found = version.settings.find(address);
    return found != version.settings.end() ? found->second : "not set";
  };
  const std::set<std::string> changed = differing_settings(first.settings, last.settings);
  Settings settings = last.settings;
  for (const std::string& address : changed) {
    // A node that came, went or was renamed has no two values.
    if (!changed.contains(editing::node_of(address) + ".type"))
      settings[address] = value_in(first, address) + " → " + value_in(last, address);
  }
  return settings;
}

std::string settings_label(const Settings& settings, const std::set<std::string>& addresses) {
  constexpr std::size_t most_parts = 2;
  // A node that comes or goes says more than its properties and the wires around it.
  std::vector<std::string> chosen;
  std::ranges::copy_if(addresses, std::back_inserter(chosen),
                       [](const std::string& address) { return address.ends_with(".type"); });
  for (const std::string& address : addresses) {
    if (!addresses.contains(editing::node_of(address) + ".type")) chosen.push_back(address);
  }
  std::vector<std::string> parts;
  for (const std::string& address : chosen) {
    parts.push_back(parts.size() < most_parts ? printable(setting_text(settings, address)) : "…");
    if (parts.size() > most_parts) break;
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace ganglion::live
