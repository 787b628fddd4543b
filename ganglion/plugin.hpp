// All that a plug-in includes. docs/write-a-node.md lists what it may use; the rest of these headers is internal.
#pragma once

#include "engine/ir/commands.hpp"
#include "engine/ir/kernel_reflection.hpp"
#include "engine/model/node_builder.hpp"
#include "engine/model/node_rings.hpp"
#include "engine/model/plugins.hpp"

// Starts the function that describes the plug-in.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is declared
#define GANGLION_PLUGIN(plugin)                                                                           \
  extern "C" [[gnu::visibility("default")]] const char* const ganglion_plugin_version = GANGLION_VERSION; \
  extern "C" [[gnu::visibility("default")]] void ganglion_describe_plugin(::ganglion::Plugin& plugin)
// NOLINTEND(bugprone-macro-parentheses)
