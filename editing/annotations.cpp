#include "editing/annotations.hpp"

#include <algorithm>

namespace ganglion::editing {
namespace {

const yaml::Value* annotation_map(const yaml::Value& tree, const char* kind) {
  const yaml::Value* editor = tree.find("editor");
  return editor != nullptr ? editor->find(kind) : nullptr;
}

yaml::Value& annotations_to_change(Draft& draft, const char* kind) {
  yaml::Value& editor = draft.editor_section();
  if (editor.entries.empty()) editor.flow = false;
  yaml::Value& map = editor.map_at(kind, false);
  if (map.entries.empty()) map.flow = false;
  return map;
}

void erase_annotation(Draft& draft, const char* kind, const std::string& key) {
  yaml::Value& map = annotations_to_change(draft, kind);
  map.erase(key);
  if (map.entries.empty()) draft.editor_section().erase(kind);
}

std::string unused_key(const yaml::Value& map, const std::string& stem) {
  std::string key = stem;
  for (int number = 2; map.find(key) != nullptr; ++number) key = fmt::format("{} {}", stem, number);
  return key;
}

void write_frame(Draft& draft, const NodeFrame& frame) {
  if (frame.nodes.empty()) return remove_frame(draft, frame.title);
  annotations_to_change(draft, "frames").set(frame.title, list_of(frame.nodes));
}

// What a dissolved group leaves behind.
std::vector<std::string> freed_from(const std::string& group, const Moves& moves) {
  std::vector<std::string> nodes;
  for (const auto& [from, to] : moves) {
    if (split_address(from).first == group) nodes.push_back(to);
  }
  return nodes;
}

// Where only some of a frame's nodes have gone into a group, the frame holds that group.
std::vector<std::string> on_one_level(const std::vector<std::string>& nodes) {
  std::string level = nodes.empty() ? "" : split_address(nodes[0]).first;
  for (const std::string& node : nodes) {
    while (!is_within(split_address(node).first, level)) level = split_address(level).first;
  }
  std::vector<std::string> lifted;
  for (const std::string& node : nodes) {
    const std::string outer = node.substr(0, node.find('/', level.size() + 1));
    if (std::ranges::count(lifted, outer) == 0) lifted.push_back(outer);
  }
  return lifted;
}

}  // namespace

std::vector<Note> read_notes(const yaml::Value& tree) {
  std::vector<Note> notes;
  for (const yaml::Entry& entry : entries_of(annotation_map(tree, "notes"))) {
    const auto text_of = [&](const char* key) {
      return entry.value.find(key) != nullptr ? entry.value.find(key)->text : "";
    };
    Note note{entry.key, entry.value.is_scalar() ? entry.value.text : text_of("text"), text_of("group"),
              point_of(entry.value.find("at"))};
    if (!note.text.empty()) notes.push_back(std::move(note));
  }
  return notes;
}

std::vector<NodeFrame> read_frames(const yaml::Value& tree) {
  std::vector<NodeFrame> frames;
  for (const yaml::Entry& entry : entries_of(annotation_map(tree, "frames")))
    frames.push_back({entry.key, words_of(&entry.value)});
  return frames;
}

void set_note(Draft& draft, const Note& note) {
  if (note.text.empty()) return erase_annotation(draft, "notes", note.key);
  yaml::Value& notes = annotations_to_change(draft, "notes");
  yaml::Value& written = notes.map_at(note.key.empty() ? unused_key(notes, "note") : note.key, true);
  written.set("text", yaml::Value::scalar(note.text));
  written.set("group", yaml::Value::scalar(note.group));
  if (note.group.empty()) written.erase("group");
  if (note.corner) written.set("at", pair_of(*note.corner));
}

void put_in_frame(Draft& draft, const std::string& title, const std::vector<std::string>& nodes) {
  NodeFrame target{title, {}};
  for (NodeFrame& frame : read_frames(draft.project().tree())) {
    const auto taken =
        std::erase_if(frame.nodes, [&](const std::string& node) { return std::ranges::count(nodes, node) > 0; });
    if (frame.title == title) target = frame;
    if (frame.title != title && taken > 0) write_frame(draft, frame);
  }
  target.nodes.insert(target.nodes.end(), nodes.begin(), nodes.end());
  if (!title.empty()) write_frame(draft, target);
}

std::string add_frame(Draft& draft, const std::vector<std::string>& nodes) {
  std::string title = unused_key(annotations_to_change(draft, "frames"), "Frame");
  put_in_frame(draft, title, nodes);
  return title;
}

void rename_frame(Draft& draft, const std::string& title, const std::string& new_title) {
  constexpr std::size_t longest_title = 200;
  if (new_title == title) return;
  if (new_title.empty() || new_title.size() > longest_title) refuse("a frame needs a short title");
  yaml::Value& frames = annotations_to_change(draft, "frames");
  if (frames.find(new_title) != nullptr) refuse("there is already a frame '{}'", new_title);
  for (yaml::Entry& entry : frames.entries) {
    if (entry.key == title) entry.key = new_title;
  }
}

void remove_frame(Draft& draft, const std::string& title) { erase_annotation(draft, "frames", title); }

void follow_annotations(Draft& draft, const Moves& moves, const std::vector<std::string>& removed) {
  for (Note& note : read_notes(draft.project().tree())) {
    const std::string before = note.group;
    if (!is_removed(before, moves, removed)) {
      note.group = moved(before, moves);
    } else if (freed_from(before, moves).empty()) {
      note.text.clear();
    } else {
      note.group = split_address(before).first;
    }
    if (note.group != before || note.text.empty()) set_note(draft, note);
  }
  for (const NodeFrame& frame : read_frames(draft.project().tree())) {
    std::vector<std::string> nodes;
    for (const std::string& node : frame.nodes) {
      const std::vector<std::string> now =
          is_removed(node, moves, removed) ? freed_from(node, moves) : std::vector{moved(node, moves)};
      nodes.insert(nodes.end(), now.begin(), now.end());
    }
    if (nodes != frame.nodes) write_frame(draft, {frame.title, on_one_level(nodes)});
  }
}

}  // namespace ganglion::editing
