// Notes, and frames around nodes. They stand in the `editor` section, and mean nothing to a run.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "editing/editor_section.hpp"

namespace ganglion::editing {

struct Note {
  std::string key;
  std::string text;
  std::string group;
  std::optional<Point> corner;
};

// Its size and place follow from those of its nodes.
struct NodeFrame {
  std::string title;
  std::vector<std::string> nodes;
};

std::vector<Note> read_notes(const yaml::Value& tree);
std::vector<NodeFrame> read_frames(const yaml::Value& tree);

// None of these settles the draft.

// A note without a key is new, and one without text goes.
void set_note(Draft& draft, const Note& note);

// A node stands in one frame at most, and with an empty title in none. A frame that is left without nodes goes.
void put_in_frame(Draft& draft, const std::string& title, const std::vector<std::string>& nodes);
// Returns its title.
std::string add_frame(Draft& draft, const std::vector<std::string>& nodes);
void rename_frame(Draft& draft, const std::string& title, const std::string& new_title);
void remove_frame(Draft& draft, const std::string& title);

void follow_annotations(Draft& draft, const Moves& moves, const std::vector<std::string>& removed);

}  // namespace ganglion::editing
