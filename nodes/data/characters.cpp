// Text into a graph and out of it, by the alphabet of a Text.
#include <algorithm>

#include "base/text.hpp"
#include "engine/model/node_rings.hpp"
#include "kernels/agents/choices.hpp"
#include "nodes/registry.hpp"
#include "tasks/launch.hpp"

namespace ganglion::nodes {
namespace {

std::vector<float> read_alphabet(NodeBuilder& builder) {
  const Block& block = builder.block(builder.gradientless_input(1));
  if (block.role != Role::constant || !block.initial)
    builder.refuse_input(1, "'alphabet' needs constant code points, such as a Text's 'alphabet'");
  const std::shared_ptr<const Array> points = block.initial();
  return {points->values<float>().begin(), points->values<float>().end()};
}

void build_prompt(NodeBuilder& builder) {
  const std::vector<float> alphabet = read_alphabet(builder);
  std::vector<float> codes;
  for (const char32_t character : characters_of(builder.properties().text("text"))) {
    const auto found = std::ranges::find(alphabet, static_cast<float>(character));
    if (found == alphabet.end())
      builder.refuse_property("text", fmt::format("the alphabet has no '{}'", utf8_of(character)));
    codes.push_back(static_cast<float>(found - alphabet.begin()));
  }
  const auto length = static_cast<int>(codes.size());
  codes.resize(std::max(length, 1));
  const BlockRef input = builder.gradientless_input(0);
  const BlockRef output = builder.add_block("output", Role::output, input.shape());
  const BlockRef runs = builder.add_counter("runs");
  const BlockRef prompt = builder.add_constant("codes", Array::of_floats({std::ssize(codes)}, codes));
  builder.edit(output).range = ValueRange{0, static_cast<float>(alphabet.size() - 1), true};
  builder.add_task("forward", Stage::forward,
                   tasks::launch(kernels::Recite{prompt, runs, input, output, length}, output));
  builder.add_task("forward", Stage::forward, tasks::count_run(runs));
}

void build_print(NodeBuilder& builder) {
  constexpr float last_code_point = 0x10FFFF;
  std::vector<std::string> letters;
  for (const float point : read_alphabet(builder)) {
    const std::string letter =
        utf8_of(point >= 0 && point <= last_code_point ? static_cast<char32_t>(point) : U'\uFFFD');
    letters.push_back(letter == "\n" || letter == "\t" ? letter : printable(letter));
  }
  add_host_sink(
      builder, "print", builder.gradientless_input(0), [letters](std::int64_t /*rows_done*/, const Printer& print) {
        return [letters, print](std::span<float> codes) {
          std::string text;
          for (const float code : codes)
            text += kernels::is_index(code, static_cast<int>(letters.size())) ? letters[static_cast<std::size_t>(code)]
                                                                              : "\uFFFD";
          print(text);
          return 0;
        };
      });
}

Port alphabet_port() { return {"alphabet", "a Text's alphabet"}; }

}  // namespace

NodeType prompt() {
  return {.name = "Prompt",
          .summary = "Gives the indices of a text's characters, one for each run, and then its input.",
          .ports = {{"input", "indices, such as what a network has just written"}, alphabet_port()},
          .properties = {{.name = "text", .type = PropertyType::text, .help = "the prompt", .required = true}},
          .blocks = {{"output", "in the input's shape"}},
          .tasks = {{"forward", "computes the output"}},
          .build = build_prompt};
}

NodeType print() {
  return {.name = "Print",
          .summary = "Writes indices as characters to standard output, or with --json to standard error.",
          .ports = {{"input", "indices"}, alphabet_port()},
          .tasks = {{"print", "writes the characters"}},
          .build = build_print};
}

}  // namespace ganglion::nodes
