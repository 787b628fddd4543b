#include "formats/samples/frame.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <mutex>
#include <nlohmann/json.hpp>
#include <random>
#include <utility>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "formats/arrays/npy.hpp"
#include "formats/arrays/zip.hpp"

namespace ganglion {
namespace {

// Checkpoints keep only the last part of an absolute path, so a run resumes in another process without a warning.
constexpr std::string_view frame_folder = "/(in memory)/";
constexpr const char* values_member = "values.npy";
constexpr const char* columns_member = "columns.json";

struct LivingFrames {
  std::mutex mutex;
  std::map<std::string, std::weak_ptr<const Frame>> by_path;
};

LivingFrames& living_frames() {
  static LivingFrames frames;
  return frames;
}

std::string npy_header_of(const SharedArray& values) {
  return npy_header(values.type == ElementType::u8 ? "|u1" : fmt::format("<f{}", element_size(values.type)),
                    values.shape);
}

std::string columns_text(const Frame& frame) {
  nlohmann::json columns = nlohmann::json::array();
  for (const FeatureColumn& column : frame.columns)
    columns.push_back({{"name", column.name}, {"categories", column.categories}});
  return columns.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace

std::string path_for_frame(const std::shared_ptr<const Frame>& frame) {
  // By chance and not by count, so that a text from another process cannot name the wrong frame.
  std::random_device chance;
  std::string path = fmt::format("{}{:08x}{:08x}/array", frame_folder, chance(), chance());
  LivingFrames& frames = living_frames();
  const std::scoped_lock lock(frames.mutex);
  std::erase_if(frames.by_path, [](const auto& entry) { return entry.second.expired(); });
  frames.by_path[path] = frame;
  return path;
}

bool is_frame_path(const std::filesystem::path& path) { return path.native().starts_with(frame_folder); }

std::shared_ptr<const Frame> frame_at(const std::filesystem::path& path) {
  LivingFrames& frames = living_frames();
  const std::scoped_lock lock(frames.mutex);
  const auto found = frames.by_path.find(path.native());
  return found != frames.by_path.end() ? found->second.lock() : nullptr;
}

std::string file_ending_for(const Frame& frame) {
  const std::uint32_t of_layout = checksum(npy_header_of(frame.values) + columns_text(frame));
  return fmt::format("-{:08x}.{}", checksum(as_text(frame.values.bytes), of_layout),
                     frame.columns.empty() ? "npy" : "npz");
}

void write_frame(const std::filesystem::path& path, const Frame& frame) {
  require_writable(path);
  const std::string header = npy_header_of(frame.values);
  std::string_view rest = as_text(frame.values.bytes);
  if (frame.columns.empty()) return replace_file(path, std::array<std::string_view, 2>{header, rest});
  const std::string columns = columns_text(frame);
  write_zip(path,
            {{values_member, header.size() + rest.size(), header, [&] { return std::exchange(rest, {}); }},
             {columns_member, columns.size(), columns, [] { return std::string_view(); }}},
            "");
}

std::optional<Frame> read_frame(const std::filesystem::path& path) {
  const ZipArchive archive(path);
  const std::vector<std::string> names = archive.names();
  if (std::ranges::count(names, columns_member) == 0 || std::ranges::count(names, values_member) == 0)
    return std::nullopt;
  Frame frame;
  try {
    const nlohmann::json columns = nlohmann::json::parse(archive.open(columns_member)->read_text(limits::text_bytes));
    for (const nlohmann::json& column : columns) {
      frame.columns.push_back({column.at("name").get<std::string>(), frame.columns.size(),
                               column.at("categories").get<std::vector<std::string>>()});
    }
  } catch (const nlohmann::json::exception&) {
    refuse("its {} is damaged", columns_member);
  }
  const std::unique_ptr<Reader> member = archive.open(values_member);
  Samples samples = read_npy_values(*member, read_npy_header(*member));
  if (!samples.labels.empty()) refuse("its {} holds texts in place of numbers", values_member);
  frame.values = samples.doubles.value_or(samples.values);
  check_frame(frame);
  return frame;
}

void check_frame(const Frame& frame) {
  if (frame.columns.empty()) return;
  const SharedArray& values = frame.values;
  if (values.shape.size() != 2 || values.shape[1] != std::ssize(frame.columns))
    refuse("{} columns do not describe values of the shape {}", frame.columns.size(), shape_text(values.shape));
  const auto* doubles = reinterpret_cast<const double*>(values.bytes.data());
  for (const FeatureColumn& column : frame.columns) {
    for (std::int64_t row = 0; row < values.shape[0] && !column.categories.empty(); ++row) {
      const std::size_t index = row * frame.columns.size() + column.place;
      const double value = values.type == ElementType::f64 ? doubles[index] : values.at(index);
      if (value < 0 || value >= static_cast<double>(column.categories.size()) || value > std::floor(value))
        refuse("row {}, column {}: {} is not the index of a category", row + 1, column.place + 1, value);
    }
  }
}

}  // namespace ganglion
