#include "nodes/worlds/world_description.hpp"

#include <algorithm>
#include <map>

#include "base/text.hpp"

namespace ganglion::equations {
namespace {

// The key that gives each of these its value, or nothing if the world does that by itself.
const std::map<std::string, std::string>& world_names() {
  static const std::map<std::string, std::string> names{
      {"reward", "code"},   {"terminal", "code"}, {"opponent", "code"}, {"observation", "observe"},
      {"legal", "observe"}, {"action", ""},       {"next_action", ""},  {"done", ""},
      {"start", ""},        {"age", ""},          {"runs", ""},         {"failed_run", ""},
      {"low", ""},          {"high", ""},         {"picture", ""},      {"dt", ""}};
  return names;
}

// A formula alone is the start.
Declaration read_world_state(const yaml::Entry& entry, bool is_in_flow) {
  if (entry.value.is_map()) return read_declaration(entry, {"shape", "start"}, false);
  if (entry.value.is_null())
    throw LineError(entry.line, fmt::format("'{0}' needs a start, as in {0}: 0{1}", entry.key,
                                            is_in_flow ? "; in braces, put quotes around a formula with a comma" : ""));
  return {.name = entry.key,
          .line = entry.line,
          .start = read_formula(fmt::format("the start of '{}'", entry.key), entry.value, is_in_flow)};
}

class WorldNames {
 public:
  void declare(const std::string& name, int line, const char* kind) {
    if (!is_formula_name(name))
      throw LineError(line, fmt::format("'{}' cannot be a name in a formula; use letters, digits and _", name));
    if (is_world_name(name)) throw LineError(line, fmt::format("the name '{}' is the world's own", name));
    if (const auto [other, is_new] = kinds_.emplace(name, kind); !is_new)
      throw LineError(line, fmt::format("'{}' is both {} and {}", name, other->second, kind));
  }

  void check(const SourceCode& code, const std::string& key) {
    const std::string own_kind = fmt::format("assigned in '{}'", key);
    for (const Assignment& each : code.assignments) {
      const std::string& name = each.target;
      const auto fail = [&](const std::string& cause) { code.refuse_at(each.position, cause); };
      if (name == "None" || name == "True" || name == "False") fail("nothing can assign to '" + name + "'");
      if (name == "done") fail("'done' follows from 'terminal' and the limit, so assign to 'terminal'");
      if (const auto own = world_names().find(name); own != world_names().end()) {
        if (own->second.empty())
          fail(fmt::format("the name '{}' is the world's own, so nothing can assign to it", name));
        if (own->second != key) fail(fmt::format("assign to '{}' under the key '{}'", name, own->second));
        continue;
      }
      const std::string& kind = kinds_.emplace(name, own_kind).first->second;
      if (kind == "a state" && key != "code") fail(fmt::format("'{}' is a state, so only 'code' can change it", name));
      if (kind != own_kind && kind != "a state")
        fail(fmt::format("'{}' is {}, so '{}' cannot assign to it", name, kind, key));
    }
  }

 private:
  std::map<std::string, std::string> kinds_;
};

}  // namespace

bool is_world_name(const std::string& name) { return world_names().contains(name); }

WorldDescription read_world(const NodeBuilder& builder) {
  const Properties& properties = builder.properties();
  WorldDescription world{.constants = read_formulas(properties, "constants", "the constant"),
                         .derivatives = read_formulas(properties, "derivatives", "the derivative of"),
                         .definitions = read_code(properties, "definitions"),
                         .code = read_code(properties, "code"),
                         .observe = read_code(properties, "observe")};
  if (properties.has("state")) {
    const yaml::Value& states = properties.written("state");
    for (const yaml::Entry& entry : states.entries) world.states.push_back(read_world_state(entry, states.flow));
  }
  WorldNames names;
  for (const NamedFormula& each : world.constants) names.declare(each.name, each.line, "a constant");
  for (const Declaration& each : world.states) names.declare(each.name, each.line, "a state");
  require_states(world.derivatives, world.states);
  names.check(world.definitions, "definitions");
  names.check(world.code, "code");
  names.check(world.observe, "observe");
  if (!world.code.assigns("reward")) builder.refuse_property("code", "'code' must assign to 'reward'");
  if (!world.code.assigns("terminal")) {
    builder.refuse_property("code",
                            "'code' must assign to 'terminal'; write terminal = 0 if only the limit ends an episode");
  }
  if (world.states.empty() && !world.observe.assigns("observation"))
    refuse("the agent would see nothing; give the world a 'state', or assign to 'observation' under 'observe'");
  return world;
}

}  // namespace ganglion::equations
