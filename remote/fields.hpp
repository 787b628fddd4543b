// The members of each type that passes through a link, in their order. A list that lacks one does not compile. With
// any change here, count up the format in link.cpp.
#pragma once

#include <algorithm>
#include <tuple>

#include "remote/protocol.hpp"

namespace ganglion::remote {

// NOLINTBEGIN(bugprone-macro-parentheses)
#define GANGLION_FIELDS(Type, ...)     \
  inline auto fields_of(Type& whole) { \
    auto& [__VA_ARGS__] = whole;       \
    return std::tie(__VA_ARGS__);      \
  }
// NOLINTEND(bugprone-macro-parentheses)

GANGLION_FIELDS(Array, type, shape, bytes)
GANGLION_FIELDS(ValueRange, least, most, is_whole)

GANGLION_FIELDS(live::ValueSpan, begin, end)
GANGLION_FIELDS(live::Watch, blocks, histories, single_values, spikes, pictured)
GANGLION_FIELDS(live::Breaks, tasks, on_nan)
GANGLION_FIELDS(live::FileToRead, path)
GANGLION_FIELDS(live::FileToWrite, path)

GANGLION_FIELDS(live::order::Open, revision)
GANGLION_FIELDS(live::order::Revise, revision, moves)
GANGLION_FIELDS(live::order::SetWatch, watch)
GANGLION_FIELDS(live::order::SetDevice, device)
GANGLION_FIELDS(live::order::SetSpeedLimit, steps_per_second)
GANGLION_FIELDS(live::order::SetBreaks, breaks)
GANGLION_FIELDS(live::order::WriteBlock, address, values, after_a_step)
GANGLION_FIELDS(live::order::RunFor, steps)
GANGLION_FIELDS(live::order::RunTo, step)
GANGLION_FIELDS(live::order::Rewind, moment, revision)
GANGLION_FIELDS(live::order::ResumeTraining, name)
GANGLION_FIELDS(live::order::SetKeeping, timeline_bytes, autosave_seconds)
GANGLION_FIELDS(live::order::SaveCheckpoint, file, is_temporary)
GANGLION_FIELDS(live::order::LoadWeights, file)
GANGLION_FIELDS(live::order::Resume, file)
GANGLION_FIELDS(live::order::TakeOver, checkpoint, curves, unsaved_training)
GANGLION_FIELDS(live::order::Predict, inputs, answer, carried, file)
GANGLION_FIELDS(live::order::ExportOnnx, file)
GANGLION_FIELDS(live::order::ExportNir, file, dt)

GANGLION_FIELDS(live::OutlineRow, title, detail, task, children)
GANGLION_FIELDS(live::Outline, tasks, phases)
GANGLION_FIELDS(live::TaskTime, task, seconds)
GANGLION_FIELDS(live::Profile, tasks, steps)
GANGLION_FIELDS(live::SpikeHistory::Part, first_step, spikes)
GANGLION_FIELDS(Confusion, classes, counts)
GANGLION_FIELDS(Score, address, value, test_rows, confusion, episodes)
GANGLION_FIELDS(live::Evaluation, steps, scores, has_a_past)
GANGLION_FIELDS(live::ScoreAtStep, step, value)
GANGLION_FIELDS(live::BestScore, address, score)
GANGLION_FIELDS(live::Curves, histories, validations)
GANGLION_FIELDS(live::EarlierRun, label, curves)
GANGLION_FIELDS(live::Moment, id, steps, before, project)
GANGLION_FIELDS(live::Timeline, moments, bytes, is_too_large, shown, before_change, last_good, ahead)
GANGLION_FIELDS(live::SavedTraining, name, steps, time, project)
GANGLION_FIELDS(live::Snapshot, is_running, is_draft, steps, steps_per_second, unsaved_training, device, chosen_device,
                uses_every_core, blocks, histories, spikes, printed, timeline, earlier_runs, saved_training,
                validations, best, outline, next_task, next_task_name, profile, evaluation)
GANGLION_FIELDS(live::Message, kind, text, node)

inline auto fields_of(live::History& history) { return history.fields(); }
inline auto fields_of(live::SpikeHistory& history) { return history.fields(); }

GANGLION_FIELDS(DraftValues, first, count, stride, step, lowest, levels)
GANGLION_FIELDS(DraftBlock, shape, values)
GANGLION_FIELDS(Drafts, blocks, rasters)
GANGLION_FIELDS(SentFile, path, content)
GANGLION_FIELDS(SentFiles, files, whole_folders)
GANGLION_FIELDS(Parcel, folder, name, text, files, rebuilds_model, has_errors)
GANGLION_FIELDS(BlockDescription, name, role, type, shape, holds_images, on_demand, range, classes, meaning)
GANGLION_FIELDS(StandIn, blocks, tasks)

GANGLION_FIELDS(Request, starts_a_run, name, folder, plugins)
GANGLION_FIELDS(Reply, run, refusal, other_runs)
GANGLION_FIELDS(Hello, window, deliveries, wants_the_project)
GANGLION_FIELDS(SentOrder, number, order, project, files)
GANGLION_FIELDS(Receipt, updates, deliveries)
GANGLION_FIELDS(Goodbye, ends_the_run)
GANGLION_FIELDS(ProjectText, path, text)
GANGLION_FIELDS(WrittenFile, order, index, content)
GANGLION_FIELDS(Delivery, number, messages, files)
GANGLION_FIELDS(Update, orders_done, is_from_command_line, snapshot, drafts, deliveries, stand_ins, project)
GANGLION_FIELDS(Dismissal, cause)

#undef GANGLION_FIELDS

// The last value of each enumeration.
constexpr ElementType last_of(ElementType /*any*/) { return ElementType::i64; }
constexpr Role last_of(Role /*any*/) { return Role::scratch; }
constexpr DeviceKind last_of(DeviceKind /*any*/) { return DeviceKind::cuda; }
constexpr live::Message::Kind last_of(live::Message::Kind /*any*/) { return live::Message::Kind::error; }

// What a front may take for granted in a value that has come.
template <class T>
bool is_sound(const T& value) {
  if constexpr (requires { value.is_sound(); }) return value.is_sound();
  return true;
}
inline bool is_sound(const Array& array) {
  return element_count(array.shape) * element_size(array.type) == array.bytes.size();
}
inline bool is_sound(const BlockDescription& block) { return !block.shape.empty() && element_count(block.shape) > 0; }
inline bool is_sound(const Confusion& confusion) {
  const auto fits = [&](const auto& row) { return row.size() == confusion.classes.size(); };
  return fits(confusion.counts) && std::ranges::all_of(confusion.counts, fits);
}
inline bool is_sound(const live::EarlierRun& run) { return run.curves != nullptr; }
inline bool is_sound(const live::Moment& moment) { return moment.project != nullptr; }
inline bool is_sound(const live::SavedTraining& saved) { return saved.project != nullptr; }
inline bool is_sound(const live::order::TakeOver& order) { return std::abs(order.unsaved_training) < 1e9; }
inline bool is_sound(const live::order::RunFor& run) { return run.steps >= 0; }

}  // namespace ganglion::remote
