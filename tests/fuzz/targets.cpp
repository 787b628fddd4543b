#include "tests/fuzz/targets.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "engine/project/graph.hpp"
#include "engine/project/group_constants.hpp"
#include "engine/project/type_file.hpp"
#include "exchange/importers.hpp"
#include "formats/arrays/array_file.hpp"
#include "formats/arrays/safetensors.hpp"
#include "formats/formula.hpp"
#include "formats/images/cifar.hpp"
#include "formats/images/image.hpp"
#include "formats/sounds/sound_folder.hpp"
#include "formats/table/encoding.hpp"
#include "formats/table/table_stream.hpp"
#include "formats/yaml/yaml.hpp"
#include "nodes/registry.hpp"
#include "remote/link.hpp"
#include "remote/protocol.hpp"

namespace ganglion::test {
namespace {

void require(bool holds, const char* claim) {
  if (!holds) throw std::logic_error(std::string("it does not hold that ") + claim);
}

std::filesystem::path as_file(const std::string& bytes, std::size_t place = 0) {
  static const std::array files{memfd_create("first", 0), memfd_create("second", 0)};
  const int file = files.at(place);
  require(ftruncate(file, 0) == 0 && pwrite(file, bytes.data(), bytes.size(), 0) == std::ssize(bytes),
          "the input is written");
  return fmt::format("/proc/self/fd/{}", file);
}

void check(const std::optional<Samples>& samples) {
  if (!samples) return;
  const SharedArray& values = samples->values;
  const std::size_t count = element_count(values.shape);
  require(count > 0 && values.bytes.size() == count * element_size(values.type), "the values fill their shape");
  for (std::size_t index = 0; index < count; ++index) {
    const float value = values.at(index);
    require(samples->labels.empty() || !(value >= static_cast<float>(samples->labels.size())), "each label exists");
  }
}

void check(const SampleSets& sets) {
  for (const SampleSet* set : {&sets.training, &sets.test}) {
    check(set->features);
    check(set->targets);
  }
}

void read_yaml(const std::string& bytes) {
  const std::string text = decode_text(bytes);
  yaml::Value tree = yaml::parse(text);
  yaml::comments_of(text);
  if (!tree.is_map() || tree.entries.empty()) return;
  yaml::Value* inner = tree.entries.back().value.is_map() ? &tree.entries.back().value : &tree;
  if (inner->entries.size() > 1) inner->erase(std::string(inner->entries.front().key));
  inner->set("added", yaml::Value::scalar("no: #1"));
  try {
    require(yaml::same_content(yaml::parse(yaml::rewrite(text, tree)), tree), "an edit is saved as it was made");
  } catch (const InputError&) {
    require(false, "what is saved can be opened");
  }
}

void read_type(const std::string& bytes) {
  const NodeType type = parse_type_file(decode_text(bytes), "type.yaml", standard_nodes(), "type.yaml");
  const yaml::Value& definition = type.file->tree;
  require(plain_node(type, definition, {}).find("type")->text == type.file->base.name, "a type has a plain form");
  yaml::Value members = definition;
  apply_constants(type, definition, {}, members, [](const yaml::Value& node) {
    return node.find("type") != nullptr ? find_type(standard_nodes(), node.find("type")->text) : nullptr;
  });
}

void read_table(const std::string& bytes) {
  const Table table(bytes, {.names = {"label"}, .follows_training = bytes.size() % 5 == 0, .keeps_rows = true});
  TableProfile profile(table, {});
  const ColumnChoice choice{.targets = {"-1"}, .is_a_series = true, .missing = static_cast<Missing>(bytes.size() % 3)};
  DataRecipe recipe{.row_shape = {1}};
  std::vector<std::string> warnings;
  const SampleSet set = encode_training_table(profile, choice, recipe, warnings);
  check({set, encode_table_by_recipe(profile, choice, parse_recipe(to_json_text(recipe)))});
  for (std::size_t index = 0; index < set.features->values.bytes.size() / sizeof(float); ++index)
    require(std::isfinite(set.features->values.at(index)) || choice.missing == Missing::mean, "features are finite");
}

void read_lines(const std::string& bytes) {
  TableStream lines(as_file(bytes), 2, {});
  for (std::array<float, 2> row{}; lines.read(row);) {
  }
}

void read_tensors(const std::string& bytes) {
  const TensorFile file = read_safetensors(as_file(bytes));
  for (const auto& [name, values] : file.tensors)
    require(std::ssize(to_float32(values).values<float>()) == element_count(values.shape), "a tensor fills its shape");
  for (const auto& [key, text] : file.metadata) parse_recipe(text);
}

// The decoders are libraries, and large pictures would spend all the time there.
void read_image(const std::string& bytes) {
  require(exif_orientation(bytes) >= 1 && exif_orientation(bytes) <= 8, "there are eight orientations");
  if (!is_png(bytes) && !is_jpeg(bytes)) return check(read_cifar(as_file(bytes), bytes.size() % 4 == 0));
  require(fitted(decode_image(bytes), bytes.size() % 2 == 0 ? 1 : 3, 5, 7).values.size() % 35 == 0,
          "an image is fitted");
}

void read_sound(const std::string& bytes) {
  SoundOptions options{.seconds = 0.01};
  const int size = 2 + static_cast<int>(bytes.size() % 61);
  if (bytes.size() % 3 != 0) options.spectrogram = {size, size, 0, bytes.size() % 3 == 1};
  const SampleSets sets = read_sounds(as_file(bytes), options, false).sets;
  check(sets);
  const float length = sets.training.lengths->values.at(0);
  require(length >= 1 && length <= static_cast<float>(sets.training.features->row_shape()[0]), "a length fits");
}

void read_onnx(const std::string& bytes) {
  for (const auto& [address, values] : exchange::read_onnx({.model = as_file(bytes)}).weights())
    require(std::ssize(values.values<float>()) == element_count(values.shape), "a weight fills its shape");
}

// The weights follow the text, after a zero byte.
void read_darknet(const std::string& bytes) {
  const std::size_t end = bytes.find('\0');
  exchange::ImportRequest request{.model = as_file(bytes.substr(0, end))};
  if (end != std::string::npos) request.weights = as_file(bytes.substr(end + 1), 1);
  for (const auto& [address, values] : exchange::read_darknet(request).weights())
    require(std::ssize(values.values<float>()) == element_count(values.shape), "a weight fills its shape");
}

// What has come must be safe to draw, and to send on.
void read_message(const std::string& bytes) {
  remote::Letter letter = remote::Decoder().decode(bytes);
  remote::Decoder().decode(remote::Encoder().encode(letter));
  auto* update = std::get_if<remote::Update>(&letter);
  if (update == nullptr || !update->snapshot) return;
  // A block's size alone could take all the memory.
  std::erase_if(update->drafts.blocks, [](const auto& draft) { return element_count(draft.second.shape) > 1'000'000; });
  remote::add_drafts(update->drafts, *update->snapshot);
  for (const auto& [address, values] : update->snapshot->blocks)
    require(std::ssize(to_float32(values).values<float>()) == element_count(values.shape), "a block fills its shape");
  for (const auto& [name, history] : update->snapshot->histories) {
    require(history.width() == 0 || history.recent(100).size() % history.width() == 0, "a history has whole rows");
    const volatile double last =
        history.steps() > 0 ? history.stretch(history.stretches() - 1, history.curves() - 1).sum : 0;
    static_cast<void>(last);
  }
  for (const auto& [address, spikes] : update->snapshot->spikes) {
    spikes.visit_from(spikes.first_step(), [&, &spikes = spikes](std::int64_t step, std::int64_t index) {
      require(step <= spikes.last_step() && index < element_count(spikes.shape()), "a spike lies in its history");
    });
  }
}

void read_link(const std::string& bytes) {
  remote::FrameReader reader;
  // With this version's greeting and one frame first, so that the corpus outlasts a release.
  reader.add(remote::FrameWriter().pack("first") + bytes);
  while (reader.next()) {
  }
}

}  // namespace

const std::map<std::string, FuzzTarget>& fuzz_targets() {
  static const std::map<std::string, FuzzTarget> targets{
      {"yaml", read_yaml},
      {"message", read_message},
      {"link", read_link},
      {"type", read_type},
      {"formula", [](const std::string& bytes) { parse_formula(bytes); }},
      {"assignments", [](const std::string& bytes) { parse_assignments(bytes); }},
      {"array", [](const std::string& bytes) { check(read_array_file(as_file(bytes), bytes.size() % 2 * 1'000'000)); }},
      {"npz", [](const std::string& bytes) { check(read_npz(as_file(bytes), {}, DataUse::training)); }},
      {"table", read_table},
      {"lines", read_lines},
      {"safetensors", read_tensors},
      {"image", read_image},
      {"sound", read_sound},
      {"onnx", read_onnx},
      {"darknet", read_darknet}};
  return targets;
}

}  // namespace ganglion::test
