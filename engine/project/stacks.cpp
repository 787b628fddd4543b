#include "engine/project/stacks.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/limits.hpp"
#include "base/text.hpp"

namespace ganglion {
namespace {

yaml::Value text_on_line(const std::string& text, int line) {
  yaml::Value value = yaml::Value::scalar(text);
  value.line = line;
  return value;
}

void put_entry(yaml::Value& map, const std::string& key, yaml::Value value, int line) {
  value.line = line;
  map.entries.push_back({key, std::move(value), line});
}

struct TreeSize {
  std::size_t nodes = 0;
  std::size_t values = 0;
  std::size_t bytes = 0;

  void add(const yaml::Value& value) {
    ++values;
    bytes += value.text.size();
    for (const yaml::Value& item : value.items) add(item);
    for (const yaml::Entry& entry : value.entries) {
      if (entry.key == "nodes") nodes += entry.value.entries.size();
      bytes += entry.key.size();
      add(entry.value);
    }
  }
};

// Empty if it has none. Sources without names are x, y and z.
std::string first_input_name(const yaml::Value& stack) {
  const yaml::Value* inputs = stack.find("inputs");
  if (inputs == nullptr) return "";
  if (!inputs->entries.empty()) return inputs->entries.front().key;
  return inputs->is_scalar() || !inputs->items.empty() ? "x" : "";
}

yaml::Value first_copy(const yaml::Value& stack, yaml::Value body, int line) {
  yaml::Value copy = yaml::Value::map();
  put_entry(copy, "type", yaml::Value::scalar("Group"), line);
  if (const yaml::Value* outputs = stack.find("outputs"); outputs != nullptr && !outputs->entries.empty()) {
    put_entry(copy, "outputs", *outputs, outputs->entries.front().line);
  } else if (!body.entries.empty()) {
    const yaml::Entry& last = body.entries.back();
    yaml::Value only = yaml::Value::map(true);
    put_entry(only, "output", yaml::Value::scalar(last.key), last.line);
    put_entry(copy, "outputs", std::move(only), last.line);
  }
  put_entry(copy, "nodes", std::move(body), line);
  return copy;
}

// Replaces the numbers of the copies by `number`, or leaves them out if that is empty.
std::string with_copies_named(const Graph& graph, const std::string& address, const std::string& number) {
  std::string result;
  bool is_copy = false;
  for (std::size_t begin = 0; begin < address.size();) {
    const std::size_t end = std::min(address.find('/', begin), address.size());
    const std::string name = address.substr(begin, end - begin);
    const std::string& kept = is_copy && is_copy_name(name) ? number : name;
    if (!kept.empty()) result += (result.empty() ? "" : "/") + kept;
    const auto node = graph.by_address.find(address.substr(0, end));
    is_copy = node != graph.by_address.end() && is_stack(graph.nodes[node->second]);
    begin = end + 1;
  }
  return result;
}

}  // namespace

// The graph's reader reports a count that is none.
std::int64_t StackExpander::reserve_copies(const yaml::Value& stack, const yaml::Value& copy,
                                           const std::string& address) {
  const yaml::Value* written = stack.find("count");
  std::int64_t count = 1;
  try {
    const Property whole{.name = "count", .type = PropertyType::integer, .least = 1};
    if (written != nullptr) count = std::get<std::int64_t>(whole.parse(*written));
  } catch (const InputError&) {
    return 1;
  }
  if (count == 1) return 1;
  const auto fail = [&](const std::string& cause) {
    diagnostics_.error(written->line, address, cause);
    return 1;
  };
  if (first_input_name(stack).empty())
    return fail("a Stack needs an input that runs through its copies, as in 'inputs: {x: data}'");
  if (copy.find("outputs") == nullptr) return 1;

  TreeSize size;
  size.add(copy);
  const auto more = static_cast<std::size_t>(std::min<std::int64_t>(count - 1, limits::nodes));
  if (!includer_.add_nodes(more * (size.nodes + 1) + 1))
    return fail(fmt::format("with its copies, the project would have more than {} nodes", with_commas(limits::nodes)));
  if (values_ + more * size.values > limits::aliased_values || bytes_ + more * size.bytes > limits::aliased_bytes)
    return fail(fmt::format("the copies of all stacks may repeat at most {} values and {} MB of text",
                            with_commas(limits::aliased_values), limits::aliased_bytes / 1'000'000));
  values_ += more * size.values;
  bytes_ += more * size.bytes;
  return count;
}

void StackExpander::expand(yaml::Value& stack, const std::string& address, int line) {
  yaml::Value* nodes = stack.find("nodes");
  if (nodes != nullptr && !nodes->is_map() && !nodes->is_null()) return;  // the graph's reader reports it
  yaml::Value body = yaml::Value::map();
  std::vector<yaml::Entry> changes;
  for (yaml::Entry& entry : stack.map_at("nodes", false).entries)
    (is_copy_name(entry.key) ? changes : body.entries).push_back(std::move(entry));
  if (body.entries.empty()) diagnostics_.error(line, address, "a Stack needs 'nodes' to repeat");

  const int errors = diagnostics_.count(Severity::error);
  const yaml::Value first = first_copy(stack, std::move(body), line);
  const std::int64_t count = reserve_copies(stack, first, address);
  const bool has_its_count = diagnostics_.count(Severity::error) == errors;
  yaml::Value copies = yaml::Value::map();
  copies.line = line;
  // The first copy reads the stack's own input. In the others, an input of the same name hides it.
  for (std::int64_t number = 1; number <= count; ++number) {
    put_entry(copies, std::to_string(number), first, line);
    if (number == 1) continue;
    const int output_line = first.find("outputs")->line;
    yaml::Value inputs = yaml::Value::map(true);
    put_entry(inputs, first_input_name(stack), yaml::Value::scalar(std::to_string(number - 1)), output_line);
    put_entry(copies.entries.back().value, "inputs", std::move(inputs), output_line);
  }
  for (const yaml::Entry& change : changes) {
    if (!change.value.is_map() || change.value.find("type") != nullptr) {
      diagnostics_.error(change.line, address,
                         fmt::format("in a Stack, '{}' is the name of a copy; give the node another", change.key));
    } else if (yaml::Value* copy = copies.find(change.key)) {
      lay_over(*copy, change.value);
    } else if (has_its_count) {
      diagnostics_.error(change.line, address,
                         fmt::format("there is no copy '{}'; they are numbered from 1 to {}", change.key, count));
    }
  }
  stack.set("nodes", std::move(copies));
}

bool is_stack(const yaml::Value& node) {
  const yaml::Value* type = node.find("type");
  return type != nullptr && folded(type->text) == "stack";
}

bool is_stack(const Node& node) { return node.is(Nesting::group) && node.type->name == "Stack"; }

bool is_copy_name(std::string_view name) {
  return !name.empty() && name.find_first_not_of("0123456789") == std::string_view::npos;
}

yaml::Value stack_as_group(const yaml::Value& stack) {
  yaml::Value group = yaml::Value::map();
  group.line = stack.line;
  group.set("type", text_on_line("Group", stack.line));
  if (const yaml::Value* inputs = stack.find("inputs")) group.set("inputs", *inputs);
  const yaml::Value* copies = stack.find("nodes");
  if (copies == nullptr || copies->entries.empty()) return group;
  const yaml::Entry& last = copies->entries.back();
  if (const yaml::Value* outputs = last.value.find("outputs")) {
    for (yaml::Entry& output : group.set("outputs", *outputs).entries)
      output.value = text_on_line(last.key + "." + output.key, output.line);
  }
  return group;
}

bool is_in_later_copy(const Graph& graph, NodeId id) {
  for (; id != root_node; id = graph.nodes[id].parent) {
    if (is_stack(graph.nodes[graph.nodes[id].parent]) && !graph.nodes[id].address.ends_with("/1")) return true;
  }
  return false;
}

std::string in_first_copy(const Graph& graph, const std::string& address) {
  return with_copies_named(graph, address, "1");
}

std::string written_address(const Graph& graph, const std::string& address) {
  return with_copies_named(graph, address, "");
}

}  // namespace ganglion
