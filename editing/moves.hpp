// Addresses, and how an edit changes them.
#pragma once

#include <string>
#include <utility>
#include <vector>

namespace ganglion::editing {

// From the old address of a node to its new one. What it holds moves along.
using Moves = std::vector<std::pair<std::string, std::string>>;

// Whether the address is the node's, or that of anything in it. Everything is within the empty address.
bool is_within(const std::string& address, const std::string& node);

// Of a node, a block or a property.
std::string moved(const std::string& address, const Moves& moves);

// Whether it lies in one of the `removed` nodes, and was not moved out before that went.
bool is_removed(const std::string& address, const Moves& moves, const std::vector<std::string>& removed);

Moves reversed(Moves moves);

std::string address_in(const std::string& group, const std::string& name);

// "net/out" for "net/out.bias"
inline std::string node_of(const std::string& address) { return address.substr(0, address.find('.')); }

// "bias" for "net/out.bias"
inline std::string member_of(const std::string& address) { return address.substr(address.find('.') + 1); }

}  // namespace ganglion::editing
