#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "exchange/from_darknet/layers.hpp"
#include "exchange/importers.hpp"

namespace ganglion::exchange {
namespace {

using darknet::Section;

bool is_detection_head(const std::string& type) {
  return type.ends_with("yolo") || type == "region" || type == "detection";
}

// Options that change what a layer computes or stores, with the value at which they do not.
const std::map<std::string, std::string> unsupported_options{
    {"binary", "0"},     {"xnor", "0"},          {"flipped", "0"},    {"antialiasing", "0"},
    {"share_index", ""}, {"maxpool_depth", "0"}, {"dontload", "0"},   {"dontloadscales", "0"},
    {"numload", "0"},    {"tree", ""},           {"spatial", "0"},    {"weights_type", "none"},
    {"cbn", "0"},        {"coordconv", "0"},     {"bin_output", "0"}, {"maxpool_zero_nonmax", "0"}};

void require_supported(const std::vector<Section>& sections) {
  if (sections.empty() || (sections[0].type != "net" && sections[0].type != "network"))
    throw LineError(sections.empty() ? 1 : sections[0].line, "a Darknet network starts with [net]");
  if (sections.size() == 1) throw LineError(sections[0].line, "the network has no layers");
  std::map<std::string, int> missing;
  for (const Section& section : std::span(sections).subspan(1)) {
    if (find_darknet_layer(section.type) == nullptr) missing.try_emplace("[" + section.type + "]", section.line);
    for (const auto& [key, neutral] : unsupported_options) {
      if (section.text(key, neutral) != neutral && !is_detection_head(section.type))
        missing.try_emplace(fmt::format("'{}' in [{}]", key, section.type), section.options.at(key).line);
    }
  }
  std::vector<std::string> names;
  names.reserve(missing.size());
  for (const auto& [name, line] : missing) names.push_back(fmt::format("{} on line {}", name, line));
  if (!names.empty()) throw LineError(0, fmt::format("Ganglion has no counterpart of {}", fmt::join(names, ", ")));
}

Shape sample_of(const Section& net) {
  Shape image{net.integer("channels", 0), net.integer("height", 0), net.integer("width", 0)};
  if (std::ranges::count(image, 0) == 0) return image;
  const std::int64_t inputs = net.integer("inputs", 0);
  if (inputs == 0) throw LineError(net.line, "[net] needs 'inputs', or 'width', 'height' and 'channels'");
  const std::int64_t steps = net.integer("time_steps", 1, 1);
  return steps > 1 ? Shape{steps, inputs} : Shape{inputs};
}

Blueprint translate(const std::vector<Section>& sections, const SampleShapes& samples, DarknetWeights& weights) {
  Blueprint blueprint;
  const Source data = blueprint.add_data(samples.empty() ? sample_of(sections[0]) : samples.begin()->second);
  std::vector<Source> outputs;
  std::vector<Source> heads;
  for (const Section& section : std::span(sections).subspan(1)) {
    try {
      outputs.push_back(find_darknet_layer(section.type)(
          {blueprint, weights, section, outputs, outputs.empty() ? data : outputs.back()}));
      element_count(outputs.back().sample);  // refuses sizes that a later product would overflow with
    } catch (const LineError&) {
      throw;
    } catch (const InputError& error) {
      throw LineError(section.line, fmt::format("[{}]: {}", section.type, error.what()));
    }
    if (!is_detection_head(section.type)) continue;
    const bool is_last = &section == &sections.back();
    if (!is_last) heads.push_back(outputs.back());
    blueprint.warn(fmt::format("the [{}] head on line {} is left as its raw input, in '{}'; boxes are not decoded",
                               section.type, section.line, numbered_name("result", is_last ? 0 : heads.size())));
  }
  blueprint.add_result(outputs.back());
  for (const Source& head : heads) blueprint.add_result(head);
  return blueprint;
}

template <class Action>
auto naming(const std::filesystem::path& file, Action action) {
  try {
    return action();
  } catch (const InputError& error) {
    const auto* at_line = dynamic_cast<const LineError*>(&error);
    refuse("{}{}: {}", file.string(),
           at_line != nullptr && at_line->line() > 0 ? fmt::format(":{}", at_line->line()) : "", error.what());
  }
}

}  // namespace

Blueprint read_darknet(const ImportRequest& request) {
  const std::vector<Section> sections = naming(request.model, [&] {
    std::vector<Section> read = darknet::parse_sections(read_file(request.model, limits::project_bytes));
    require_supported(read);
    return read;
  });
  const auto attempt = [&](DarknetWeights& weights) {
    return naming(request.model,
                  [&] { return translate(sections, shapes_by_input(request.shapes, {"data"}), weights); });
  };
  if (!request.weights) {
    DarknetWeights none({}, false);
    Blueprint blueprint = attempt(none);
    blueprint.warn("no .weights file was given, so the weights start at random");
    return blueprint;
  }

  const std::string file = naming(*request.weights, [&] { return read_file(*request.weights); });
  const std::span bytes = std::as_bytes(std::span(file));
  const bool is_of_the_fork = naming(*request.weights, [&] { return darknet::read_header(bytes).is_of_the_fork; });

  // Some layers are stored otherwise by the fork and by early versions, and the length tells which it is.
  std::optional<std::size_t> needed;
  for (const bool as_the_fork : {is_of_the_fork, !is_of_the_fork}) {
    DarknetWeights weights(bytes, as_the_fork);
    try {
      Blueprint blueprint = attempt(weights);
      if (weights.bytes_taken() == file.size()) return blueprint;
    } catch (const InputError&) {
      if (!needed) throw;
    }
    needed = needed.value_or(weights.bytes_taken());
  }
  refuse("{}: it has {} bytes, and the network of {} needs {}", request.weights->string(), file.size(),
         request.model.string(), *needed);
}

}  // namespace ganglion::exchange
