#include "base/text.hpp"

#include <algorithm>
#include <cmath>

#include "base/files.hpp"
#include "engine/model/node_builder.hpp"
#include "formats/file_kind.hpp"
#include "nodes/data/text_passages.hpp"
#include "tasks/data/text.hpp"

namespace ganglion::nodes {
namespace {

std::u32string read_characters(const NodeBuilder& builder) {
  const Properties& properties = builder.properties();
  if (properties.has("file") && properties.has("text"))
    builder.refuse_property("text", "give 'file' or 'text', not both");
  if (!properties.has("file") && !properties.has("text")) refuse("a Text needs a 'file' or a 'text'");
  if (properties.has("text")) return characters_of(properties.text("text"));
  const std::filesystem::path path = builder.data_file("file");
  try {
    const std::string bytes = read_file(path);
    require_text(bytes);
    return characters_of(decode_text(bytes));
  } catch (const InputError& error) {
    builder.refuse_property("file", fmt::format("{}: {}", path.string(), error.what()));
  }
}

// The characters that occur, in the order of their code points.
class Alphabet {
 public:
  explicit Alphabet(std::u32string_view text) : codes_(*std::ranges::max_element(text) + 1) {
    for (const char32_t character : text) codes_[character] = 1;
    for (std::size_t character = 0; character < codes_.size(); ++character) {
      if (codes_[character] == 0) continue;
      codes_[character] = size();
      characters_.push_back(static_cast<float>(character));
    }
  }

  int size() const { return static_cast<int>(characters_.size()); }
  Array characters() const { return Array::of_floats({size()}, characters_); }

  Array encode(std::u32string_view text) const {
    constexpr int byte_values = 256;
    Array codes = Array::zeros(size() <= byte_values ? ElementType::u8 : ElementType::f32, {std::ssize(text)});
    const auto code_of = [&](char32_t character) { return codes_[character]; };
    if (codes.type == ElementType::u8) {
      std::ranges::transform(text, codes.values<std::uint8_t>().begin(), code_of);
    } else {
      std::ranges::transform(text, codes.values<float>().begin(), code_of);
    }
    return codes;
  }

 private:
  std::vector<int> codes_;
  std::vector<float> characters_;
};

void build_text(NodeBuilder& builder) {
  const Properties& properties = builder.properties();
  const std::u32string characters = read_characters(builder);
  const std::u32string_view all = characters;
  NodeBuilder::require_size("text", {std::ssize(all)});
  const bool has_window = properties.has("window");
  const int window = has_window ? properties.integer("window") : 1;
  const BatchShare share = builder.share_batch();
  const int batch = share.rows;
  const auto share_of = [&](const char* name) {
    return static_cast<std::int64_t>(
        std::ceil(static_cast<double>(all.size()) * properties.precise_number(name) - 1e-6));
  };
  const std::int64_t held_out = share_of("held_out");
  const std::int64_t validated = properties.has("validation") ? share_of("validation") : 0;
  const std::int64_t known = std::max<std::int64_t>(0, std::ssize(all) - held_out - validated);
  if (properties.has("validation") && validated <= window) {
    builder.refuse_property("validation", fmt::format("'validation' keeps {} characters, and a window needs {}",
                                                      validated, std::int64_t{window} + 1));
  }
  if (known <= window) {
    builder.refuse_property(
        "window",
        fmt::format("a window of {} needs {} characters to learn from, and the text has {} besides the {} held out",
                    window, std::int64_t{window} + 1, known, held_out + validated));
  }

  const Alphabet alphabet(all);
  const bool shuffles = properties.has("shuffle") ? properties.boolean("shuffle") : has_window;
  const tasks::NextWindows task{
      .share = share,
      .text = builder.add_constant("all_codes", alphabet.encode(all.substr(0, known))),
      .test_text = held_out > window
                       ? builder.add_constant("all_test_codes", alphabet.encode(all.substr(known + validated)))
                       : BlockRef{},
      .position = builder.add_counter("position"),
      .shuffle_key = shuffles ? builder.add_random_key("key") : BlockRef{},
      .codes = builder.add_block("codes", Role::output, {batch, window}),
      .targets = builder.add_block("targets", Role::output, {batch, window}),
      .one_hot = builder.add_block("features", Role::output,
                                   has_window ? Shape{batch, window, alphabet.size()} : Shape{batch, alphabet.size()})};
  builder.edit(builder.add_constant("alphabet", alphabet.characters())).gives_meaning = true;
  builder.edit(task.codes).range = builder.edit(task.targets).range =
      ValueRange{0, static_cast<float>(alphabet.size() - 1), true};
  builder.built().source =
      DataSource{share.total, (known - 1) / window, task.test_text ? (held_out - 1) / window : 0,
                 fmt::format(" ('held_out' keeps {} characters, and a window needs {})", held_out, window + 1)};
  auto passages = std::make_shared<const RowHashes>(
      RowHashes{hashes_of_passages(all.substr(0, known)), hashes_of_passages(all.substr(known + validated))});
  builder.built().source->row_hashes = [passages] { return passages; };
  builder.add_task("next_batch", Stage::forward, task);
  if (validated == 0) return;

  tasks::NextWindows validating = task;
  validating.test_text = builder.add_constant("all_validation_codes", alphabet.encode(all.substr(known, validated)));
  passages = std::make_shared<const RowHashes>(
      RowHashes{passages->training, hashes_of_passages(all.substr(known, validated))});
  builder.built().source->validation = {(validated - 1) / window,
                                        std::bind_front(&tasks::NextWindows::execute, validating),
                                        [passages] { return passages; }};
}

}  // namespace

NodeType text() {
  using enum PropertyType;
  return {
      .name = "Text",
      .summary =
          "Gives the characters of a text. The target of each character is the one that follows it. Its symbols are "
          "the "
          "characters that occur in the text.",
      .properties =
          {{.name = "file", .type = path, .help = "UTF-8, or UTF-16 with a byte order mark, plain or gzipped"},
           {.name = "text", .type = PropertyType::text, .help = "the text itself, written inline instead of a file"},
           {.name = "window",
            .type = integer,
            .help = "the length of a sequence; if it is not set, each step gives one character as a vector",
            .least = 1},
           {.name = "batch", .type = integer, .help = "rows for each step", .fallback = "1", .least = 1},
           {.name = "shuffle",
            .type = boolean,
            .help =
                "whether each row starts at a random place, which is the default only if window is set; otherwise each "
                "row reads on through its own part of the text"},
           {.name = "held_out",
            .type = number,
            .help =
                "the fraction at the end of the text that is kept for evaluation; only complete windows of it are used",
            .fallback = "0.1",
            .least = 0,
            .most = 1,
            .excludes_most = true},
           {.name = "validation",
            .type = number,
            .help = "the fraction of the text, just before held_out, that is kept for choosing weights and settings",
            .least = 0,
            .most = 1,
            .excludes_least = true,
            .excludes_most = true}},
      .blocks = {{"features", "one-hot characters, [batch, window, symbols] or [batch, symbols]"},
                 {"targets", "the index of each next character, [batch, window] or [batch, 1]"},
                 {"codes", "the index of each character, for an Embedding"},
                 {"alphabet", "the code point of each symbol, in rising order"}},
      .tasks = {{"next_batch", "takes the next batch"}},
      .build = build_text,
      .traits = {.makes_nan = MakesNan::never, .binds_weights = false}};
}

}  // namespace ganglion::nodes
