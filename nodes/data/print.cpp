#include "base/text.hpp"
#include "engine/model/node_rings.hpp"
#include "kernels/core/kernel.hpp"
#include "nodes/data/alphabet.hpp"

namespace ganglion::nodes {
namespace {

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

}  // namespace

NodeType print() {
  return {.name = "Print",
          .summary = "Writes indices as characters to standard output, or with --json to standard error.",
          .ports = {{"input", "indices"}, alphabet_port()},
          .tasks = {{"print", "writes the characters"}},
          .build = build_print};
}

}  // namespace ganglion::nodes
