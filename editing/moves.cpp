#include "editing/moves.hpp"

#include <algorithm>

namespace ganglion::editing {

bool is_within(const std::string& address, const std::string& node) {
  if (node.empty() || address == node) return true;
  return address.starts_with(node) && (address[node.size()] == '/' || address[node.size()] == '.');
}

std::string moved(const std::string& address, const Moves& moves) {
  for (const auto& [from, to] : moves) {
    if (is_within(address, from)) return to + address.substr(from.size());
  }
  return address;
}

bool is_removed(const std::string& address, const Moves& moves, const std::vector<std::string>& removed) {
  return moved(address, moves) == address &&
         std::ranges::any_of(removed, [&](const std::string& node) { return is_within(address, node); });
}

Moves reversed(Moves moves) {
  for (auto& [from, to] : moves) from.swap(to);
  return moves;
}

std::string address_in(const std::string& group, const std::string& name) {
  return group.empty() ? name : group + "/" + name;
}

}  // namespace ganglion::editing
