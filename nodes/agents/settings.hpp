// Numbers of agents that can change while a simulation runs, so that a sweep over them shares its kernels.
#pragma once

#include <vector>

#include "engine/model/node_builder.hpp"

namespace ganglion::nodes {

inline Property live_setting(const char* name, const char* help, const char* fallback,
                             double most = std::numeric_limits<double>::infinity()) {
  return {.name = name,
          .type = PropertyType::number,
          .help = help,
          .fallback = fallback,
          .least = 0,
          .most = most,
          .live = true};
}

inline Property discount_setting() {
  return live_setting("discount", "the discount factor for future rewards", "0.99", 1);
}

// A constant block with the values of these properties.
inline BlockRef add_settings(NodeBuilder& builder, const std::string& block, const std::vector<const char*>& names) {
  std::vector<float> values;
  values.reserve(names.size());
  for (const char* name : names) values.push_back(builder.properties().number(name));
  return builder.add_constant(block, Array::of_floats({std::ssize(values)}, values));
}

}  // namespace ganglion::nodes
