#include "remote/drafts.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"

namespace ganglion::remote {
namespace {

constexpr std::size_t fewest_drafted = 2048;
constexpr float highest_level = 63;

// Empty if levels cannot show them, as with a NaN.
std::optional<DraftValues> draft_of(std::span<const float> values, std::int64_t first) {
  if (values.empty() || !std::ranges::all_of(values, [](float value) { return std::isfinite(value); }))
    return std::nullopt;
  const auto [least, most] = std::ranges::minmax(values);
  const float largest = std::max(std::abs(least), std::abs(most));
  const float step = most > least ? (most - least) / highest_level : largest > 0 ? largest : 1;
  if (!std::isnormal(step) || largest / step > 1e6F) return std::nullopt;
  DraftValues draft{first, step, std::round(least / step), std::vector<std::uint8_t>(values.size())};
  for (std::size_t index = 0; index < values.size(); ++index)
    draft.levels[index] = static_cast<std::uint8_t>(std::max(0L, std::lrint(values[index] / step - draft.lowest)));
  return draft;
}

void fill_in(const DraftValues& draft, std::span<float> values) {
  if (draft.first < 0 || draft.first > std::ssize(values) - std::ssize(draft.levels))
    refuse("a message is malformed: a picture lies outside its block");
  for (std::size_t index = 0; index < draft.levels.size(); ++index)
    values[draft.first + index] = (draft.lowest + static_cast<float>(draft.levels[index])) * draft.step;
}

std::optional<DraftValues> draft_of(const Array& block, live::ValueSpan shown) {
  const std::span<const float> values = block.values<float>();
  if (block.type != ElementType::f32 || values.size() < fewest_drafted) return std::nullopt;
  const std::int64_t first = std::clamp<std::int64_t>(shown.begin, 0, std::ssize(values));
  const std::int64_t end = std::clamp<std::int64_t>(shown.end, first, std::ssize(values));
  return draft_of(values.subspan(first, end - first), first);
}

}  // namespace

std::pair<live::Snapshot, Drafts> split_off_drafts(const live::Snapshot& snapshot, const live::Watch& watch) {
  live::Snapshot rest = snapshot;
  Drafts drafts;
  for (auto& [name, history] : rest.histories) {
    const std::span<const float> recent = history.recent(history.steps());
    const bool is_raster = history.width() > live::History::most_curves && recent.size() >= fewest_drafted;
    std::optional<DraftValues> draft = snapshot.is_running && is_raster ? draft_of(recent, 0) : std::nullopt;
    history.replace_recent(draft ? std::vector<float>() : std::vector(recent.begin(), recent.end()));
    if (draft) drafts.rasters[name] = std::move(*draft);
  }
  for (const auto& [address, shown] : watch.pictured) {
    const auto block = snapshot.blocks.find(address);
    if (!snapshot.is_running || block == snapshot.blocks.end()) continue;
    if (std::optional<DraftValues> draft = draft_of(block->second, shown)) {
      drafts.blocks[address] = {block->second.shape, std::move(*draft)};
      rest.blocks.erase(address);
    }
  }
  return {std::move(rest), std::move(drafts)};
}

void add_drafts(const Drafts& drafts, live::Snapshot& snapshot) {
  snapshot.is_draft = !drafts.blocks.empty() || !drafts.rasters.empty();
  for (const auto& [address, draft] : drafts.blocks) {
    if (element_count(draft.shape) > largest_block) refuse("a message is malformed: a block is too large");
    fill_in(draft.values, (snapshot.blocks[address] = Array::zeros(ElementType::f32, draft.shape)).values<float>());
  }
  for (const auto& [name, draft] : drafts.rasters) {
    std::vector<float> recent(draft.levels.size());
    fill_in(draft, recent);
    snapshot.histories[name].replace_recent(std::move(recent));
    if (!snapshot.histories[name].is_sound()) refuse("a message is malformed: a raster does not fit its history");
  }
}

}  // namespace ganglion::remote
