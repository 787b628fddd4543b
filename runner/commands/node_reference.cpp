// The node reference, from the registry.
#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "runner/loading.hpp"
#include "runner/output/table.hpp"

namespace ganglion::runner {
namespace {

struct Section {
  const char* title;
  std::vector<Described> entries;
};

std::string describe(const Property& property) {
  const std::string fallback = property.required           ? "; required"
                               : property.fallback.empty() ? ""
                                                           : "; default " + property.fallback;
  return fmt::format("{} ({}{})", property.help, property.expectation(), fallback);
}

std::vector<Section> sections_of(const NodeType& type) {
  std::vector<Section> sections{{"Ports", {}}, {"Properties", {}}, {"Blocks", type.blocks}, {"Tasks", type.tasks}};
  for (const Port& port : type.ports)
    sections[0].entries.push_back({port.name, port.help + (port.optional ? " (optional)" : "")});
  for (const Property& property : type.properties) sections[1].entries.push_back({property.name, describe(property)});
  std::erase_if(sections, [](const Section& section) { return section.entries.empty(); });
  return sections;
}

std::string escape_markdown(const std::string& text) {
  std::string escaped;
  for (const char letter : text) {
    if (letter == '*' || letter == '|') escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

}  // namespace

void describe_nodes(const std::string& type) {
  const Registry& registry = runner::registry();
  if (type.empty()) {
    std::vector<TextRow> rows;
    for (const NodeType& each : registry) rows.push_back({each.name, each.summary});
    fmt::print("{}\n'ganglion nodes TYPE' describes one in full.\n", table_text(rows));
    return;
  }
  const NodeType* found = find_type(registry, type);
  if (found == nullptr) refuse("unknown node type '{}'.{}", type, suggest(type, names_of(registry)));
  fmt::print("{}: {}\n", found->name, found->summary);
  for (const Section& section : sections_of(*found)) {
    std::vector<TextRow> rows;
    for (const Described& entry : section.entries) rows.push_back({entry.name, entry.help});
    fmt::print("\n{}\n{}", section.title, table_text(rows));
  }
}

void write_node_manual() {
  fmt::print(
      "# Nodes\n\nWritten by `ganglion nodes --markdown`. Ports and tasks are in order. A wire from a node carries its "
      "first block.\n");
  for (const NodeType& type : registry()) {
    fmt::print("\n## {}\n\n{}\n", type.name, escape_markdown(type.summary));
    for (const Section& section : sections_of(type)) {
      fmt::print("\n| {} | |\n|---|---|\n", section.title);
      for (const Described& entry : section.entries)
        fmt::print("| `{}` | {} |\n", entry.name, escape_markdown(entry.help));
    }
  }
}

}  // namespace ganglion::runner
