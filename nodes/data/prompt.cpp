#include <algorithm>

#include "base/text.hpp"
#include "kernels/data/prompt.hpp"
#include "nodes/data/alphabet.hpp"
#include "tasks/launch.hpp"

namespace ganglion::nodes {
namespace {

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
                   tasks::launch(kernels::EmitPrompt{prompt, runs, input, output, length}, output));
  builder.add_task("forward", Stage::forward, tasks::count_run(runs));
}

}  // namespace

NodeType prompt() {
  return {
      .name = "Prompt",
      .summary =
          "Outputs the indices of a text's characters, one each time it runs. After the text it passes its input on.",
      .ports = {{"input", "indices, such as what a network has just written"}, alphabet_port()},
      .properties = {{.name = "text", .type = PropertyType::text, .help = "the prompt", .required = true}},
      .blocks = {{"output", "in the input's shape"}},
      .tasks = {{"forward", "computes the output"}},
      .build = build_prompt,
      .traits = {.binds_weights = false}};
}

}  // namespace ganglion::nodes
