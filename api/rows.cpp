// Rows that a project takes from the program's memory. A Dataset reads them as it would a file.
#include <algorithm>
#include <array>

#include "api/shared.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace ganglion::api {
namespace {

constexpr std::array<std::string_view, 4> purposes{"", "target_", "test_", "test_target_"};
constexpr std::array row_types{ElementType::f32, ElementType::f64, ElementType::u8};  // as Rows::Type

struct RowsAddress {
  std::string node;
  std::string purpose;
};

std::optional<RowsAddress> parse_rows_address(const std::string& address) {
  const std::size_t dot = address.find('.');
  for (const std::string_view purpose : purposes) {
    if (dot != std::string::npos && folded(address.substr(dot + 1)) == fmt::format("{}values", purpose))
      return RowsAddress{address.substr(0, dot), std::string(purpose)};
  }
  return std::nullopt;
}

bool is_dataset(const Graph& graph, const std::string& address) {
  const auto id = graph.by_address.find(address);
  const NodeType* type = id != graph.by_address.end() ? graph.nodes[id->second].type : nullptr;
  return type != nullptr && type->name == "Dataset";
}

void collect_frames(const yaml::Value& group, const std::string& prefix, Frames& frames) {
  const yaml::Value* nodes = group.find("nodes");
  if (nodes == nullptr) return;
  for (const yaml::Entry& node : nodes->entries) {
    for (const std::string_view purpose : purposes) {
      const yaml::Value* file = node.value.find(fmt::format("{}file", purpose));
      if (std::shared_ptr<const Frame> frame = file != nullptr ? frame_at(file->text) : nullptr)
        frames[fmt::format("{}{}.{}values", prefix, node.key, purpose)] = std::move(frame);
    }
    collect_frames(node.value, prefix + node.key + "/", frames);
  }
}

}  // namespace

Rows Rows::of(Tensor tensor) {
  if (std::ssize(tensor.values) != with_public_errors([&] { return element_count(tensor.shape); }))
    throw InputError(fmt::format("{} values do not fill the shape {}", tensor.values.size(), shape_text(tensor.shape)));
  const auto values = std::make_shared<const std::vector<float>>(std::move(tensor.values));
  return {.shape = tensor.shape, .values = {values, values->data()}};
}

std::shared_ptr<const Frame> frame_of(const Rows& rows) {
  if (rows.shape.empty() || element_count(rows.shape) == 0 || !rows.values)
    refuse("the array holds no rows of values: its shape is {}", shape_text(rows.shape));
  if (rows.shape.size() > limits::axes) refuse("the array has more than {} axes", limits::axes);
  const ElementType type = row_types.at(static_cast<std::size_t>(rows.type));
  const std::span bytes(static_cast<const std::byte*>(rows.values.get()),
                        element_count(rows.shape) * element_size(type));
  if (!rows.times.empty() && std::ssize(rows.times) != rows.shape[0])
    refuse("there are {} times for {} rows", rows.times.size(), rows.shape[0]);
  Frame frame{{type, rows.shape, bytes, rows.values}, {}};
  frame.times = rows.times;
  for (const Column& column : rows.columns)
    frame.columns.push_back({column.name, frame.columns.size(), column.categories});
  check_frame(frame);
  return std::make_shared<const Frame>(std::move(frame));
}

Frames frames_named_by(const ganglion::Project& project) {
  Frames frames;
  collect_frames(project.tree(), "", frames);
  return frames;
}

void name_frame(ganglion::Project& project, const Graph& graph, const std::string& address,
                const std::shared_ptr<const Frame>& frame) {
  const std::optional<RowsAddress> place = parse_rows_address(address);
  if (!place || !is_dataset(graph, place->node))
    refuse("'{}' is not a Dataset's values, target_values, test_values or test_target_values", address);
  project.set(place->node + "." + place->purpose + "file", path_for_frame(frame));
  project.node_at(place->node).erase(place->purpose + "values");
}

void forget_frame(ganglion::Project& project, const Frames& frames, const std::string& address) {
  const std::optional<RowsAddress> place = parse_rows_address(address);
  if (place && frames.contains(place->node + "." + place->purpose + "values"))
    project.node_at(place->node).erase(place->purpose + "file");
}

void save_frames(ganglion::Project& project, const Frames& frames) {
  for (const auto& [address, frame] : frames) {
    std::string name = project.path().stem().string() + "." + address + file_ending_for(*frame);
    std::ranges::replace(name, '/', '-');
    write_frame(project.path().parent_path() / name, *frame);
    const RowsAddress place = parse_rows_address(address).value_or(RowsAddress{});
    project.node_at(place.node).set(place.purpose + "file", yaml::Value::scalar(name));
  }
}

bool Project::takes_rows(const std::string& address) const {
  const std::optional<RowsAddress> place = parse_rows_address(address);
  return place && with_public_errors([&] {
           return is_dataset(graph_ignoring_errors(state_->project, *state_->registry), place->node);
         });
}

void Project::set_rows(const std::string& address, const Rows& rows) {
  with_public_errors([&] {
    const std::shared_ptr<const Frame> frame = frame_of(rows);
    name_frame(state_->project, graph_ignoring_errors(state_->project, *state_->registry), address, frame);
    state_->frames = frames_named_by(state_->project);
  });
}

std::map<std::string, Rows> Project::rows() const {
  std::map<std::string, Rows> all;
  for (const auto& [address, frame] : state_->frames) {
    const SharedArray& values = frame->values;
    Rows& rows = all[address] = {.shape = values.shape, .values = {values.owner, values.bytes.data()}};
    rows.type = static_cast<Rows::Type>(std::ranges::find(row_types, values.type) - row_types.begin());
    for (const FeatureColumn& column : frame->columns) rows.columns.push_back({column.name, column.categories});
    rows.times = frame->times;
  }
  return all;
}

}  // namespace ganglion::api
