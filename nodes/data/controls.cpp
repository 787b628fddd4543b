// Sources that a person plays in the editor. Their outputs are constants, which the editor writes between steps.
#include <algorithm>

#include "base/text.hpp"
#include "engine/model/node_builder.hpp"

namespace ganglion::nodes {
namespace {

void build_keyboard(NodeBuilder& builder) {
  const std::vector<std::string> named{"up", "down", "left", "right", "space", "enter"};
  const std::vector<std::string>& keys = builder.properties().names("keys");
  if (keys.empty()) builder.refuse_property("keys", "'keys' needs at least one key");
  std::set<std::string> seen;
  for (const std::string& typed : keys) {
    const std::string key = folded(typed);
    const bool is_character =
        typed.size() == 1 && key.size() == 1 && (is_digit(key[0]) || (key[0] >= 'a' && key[0] <= 'z'));
    if (!is_character && std::ranges::count(named, key) == 0) {
      builder.refuse_property("keys", fmt::format("'{}' is not a letter from A to Z, a digit, or one of Up, Down, "
                                                  "Left, Right, Space and Enter",
                                                  typed));
    }
    if (!seen.insert(key).second) builder.refuse_property("keys", fmt::format("'keys' has '{}' twice", typed));
  }
  builder.add_constant("output", Array::zeros(ElementType::f32, {1, std::ssize(keys)}));
}

void build_drawing(NodeBuilder& builder) {
  const Shape& size = builder.properties().sizes("size");
  if (size.empty() || size.size() > 2) builder.refuse_property("size", "'size' needs one number, or [height, width]");
  builder.add_constant("output", Array::zeros(ElementType::f32, {1, 1, size.front(), size.back()}));
}

}  // namespace

NodeType keyboard() {
  return {.name = "Keyboard",
          .summary = "The keys that you hold down in its `keys` observer. Outside the editor it gives zeros.",
          .properties = {{.name = "keys",
                          .type = PropertyType::names,
                          .help = "letters, digits, Up, Down, Left, Right, Space or Enter",
                          .required = true}},
          .blocks = {{"output", "[1, keys], with 1 for each key that is down"}},
          .build = build_keyboard,
          .traits = {.binds_weights = false}};
}

NodeType drawing() {
  return {.name = "Drawing",
          .summary = "What you draw with the mouse in its `drawing` observer. Outside the editor it gives zeros.",
          .properties = {{.name = "size",
                          .type = PropertyType::sizes,
                          .help = "the side of the picture in pixels, or [height, width]",
                          .fallback = "28",
                          .least = 1,
                          .most = 1024}},
          .blocks = {{"output", "[1, 1, height, width], from 0 where nothing is drawn to 1"}},
          .build = build_drawing,
          .traits = {.binds_weights = false}};
}

}  // namespace ganglion::nodes
