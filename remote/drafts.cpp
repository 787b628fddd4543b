#include "remote/drafts.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"

namespace ganglion::remote {
namespace {

constexpr std::size_t fewest_drafted = 2048;
constexpr float highest_level = 63;

// Empty if levels cannot show them, as with a NaN.
std::optional<DraftValues> draft_of(std::span<const float> values, std::int64_t first, std::int64_t stride) {
  if (values.empty() || !std::ranges::all_of(values, [](float value) { return std::isfinite(value); }))
    return std::nullopt;
  const auto [least, most] = std::ranges::minmax(values);
  const float largest = std::max(std::abs(least), std::abs(most));
  const float step = most > least ? (most - least) / highest_level : largest > 0 ? largest : 1;
  if (!std::isnormal(step) || largest / step > 1e6F) return std::nullopt;
  DraftValues draft{first, std::ssize(values), stride, step, std::round(least / step)};
  for (std::size_t index = 0; index < values.size(); index += stride)
    draft.levels.push_back(static_cast<std::uint8_t>(std::max(0.0F, values[index] / step - draft.lowest + 0.5F)));
  return draft;
}

void fill_in(const DraftValues& draft, std::span<float> values) {
  if (draft.first < 0 || draft.count < 1 || draft.first > std::ssize(values) - draft.count || draft.stride < 1 ||
      (draft.count - 1) / draft.stride + 1 != std::ssize(draft.levels))
    refuse("a message is malformed: a picture lies outside its block");
  for (std::int64_t index = 0; index < draft.count; ++index)
    values[draft.first + index] = (draft.lowest + static_cast<float>(draft.levels[index / draft.stride])) * draft.step;
}

std::optional<DraftValues> draft_of(const Array& block, live::ValueSpan shown, std::int64_t most_levels) {
  const std::span<const float> values = block.values<float>();
  if (block.type != ElementType::f32 || values.size() < fewest_drafted) return std::nullopt;
  const std::int64_t first = std::clamp<std::int64_t>(shown.begin, 0, std::ssize(values));
  const std::int64_t end = std::clamp<std::int64_t>(shown.end, first, std::ssize(values));
  return draft_of(values.subspan(first, end - first), first, (end - first - 1) / most_levels + 1);
}

}  // namespace

std::pair<live::Snapshot, Drafts> split_off_drafts(const live::Snapshot& snapshot, const live::Watch& watch,
                                                   std::int64_t most_levels) {
  live::Snapshot rest = snapshot;
  Drafts drafts;
  for (auto& [name, history] : rest.histories) {
    const std::span<const float> recent = history.recent(history.steps());
    const bool is_raster = history.width() > live::History::most_curves && recent.size() >= fewest_drafted;
    std::optional<DraftValues> draft = snapshot.is_running && is_raster ? draft_of(recent, 0, 1) : std::nullopt;
    history.replace_recent(draft ? std::vector<float>() : std::vector(recent.begin(), recent.end()));
    if (draft) drafts.rasters[name] = std::move(*draft);
  }
  for (const auto& [address, shown] : watch.pictured) {
    const auto block = snapshot.blocks.find(address);
    if (!snapshot.is_running || block == snapshot.blocks.end()) continue;
    if (std::optional<DraftValues> draft = draft_of(block->second, shown, most_levels)) {
      drafts.blocks[address] = {block->second.shape, std::move(*draft)};
      rest.blocks.erase(address);
    }
  }
  return {std::move(rest), std::move(drafts)};
}

void Detail::note_frame(bool has_waited_for_the_link) {
  constexpr std::int64_t coarsest = 1 << 12;
  constexpr std::int64_t finest = 1 << 24;
  ++frames_;
  waits_ += has_waited_for_the_link ? 1 : 0;
  const auto now = std::chrono::steady_clock::now();
  const double seconds = std::chrono::duration<double>(now - since_).count();
  if (seconds < 0.5) return;
  // Frames that are few because the run is slow say nothing against the link.
  const double rate = frames_ / seconds;
  if (2 * waits_ > frames_ && rate < 14) most_levels_ = std::max(coarsest, most_levels_ / 2);
  if (waits_ == 0 || rate > 20) most_levels_ = std::min(finest, most_levels_ * 5 / 4);
  frames_ = waits_ = 0;
  since_ = now;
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
