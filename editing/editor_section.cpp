#include "editing/editor_section.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"

namespace ganglion::editing {
namespace {

// Empty unless it is a number that a canvas can hold.
std::optional<double> bounded_number(const std::string& text) {
  const std::optional<double> number = parse_number(text);
  return number && std::abs(*number) <= 1e7 ? number : std::nullopt;
}

class Follower {
 public:
  Follower(const Moves& moves, const std::vector<std::string>& removed) : moves_(moves), removed_(removed) {}

  // Returns whether it still names something.
  bool follow(std::string& address) const {
    return !is_removed(std::exchange(address, moved(address, moves_)), moves_, removed_);
  }

  // Takes the key away, and returns false, if it is left without an address.
  bool follow(yaml::Value& owner, const char* key) const {
    yaml::Value* value = owner.find(key);
    if (value == nullptr || (!value->is_scalar() && value->items.empty())) return true;
    std::vector<yaml::Value> kept;
    for (yaml::Value item : value->items) {
      if (follow(item.text)) kept.push_back(std::move(item));
    }
    value->items = std::move(kept);
    if (value->is_scalar() ? follow(value->text) : !value->items.empty()) return true;
    owner.erase(key);
    return false;
  }

 private:
  const Moves& moves_;
  const std::vector<std::string>& removed_;
};

template <class Test>
void keep_entries(yaml::Value* map, Test change_and_keep) {
  if (map == nullptr) return;
  for (yaml::Entry& entry : std::exchange(map->entries, {})) {
    if (change_and_keep(entry)) map->set(entry.key, std::move(entry.value));
  }
}

}  // namespace

std::vector<std::string> words_of(const yaml::Value* value) {
  if (value == nullptr) return {};
  if (value->is_scalar()) return {value->text};
  std::vector<std::string> words;
  for (const yaml::Value& item : value->items) {
    if (item.is_scalar()) words.push_back(item.text);
  }
  return words;
}

yaml::Value list_of(const std::vector<std::string>& words) {
  yaml::Value list = yaml::Value::list({});
  for (const std::string& word : words) list.items.push_back(yaml::Value::scalar(word));
  return list;
}

std::vector<yaml::Entry> entries_of(const yaml::Value* value) {
  return value != nullptr ? value->entries : std::vector<yaml::Entry>{};
}

std::optional<Point> point_of(const yaml::Value* value) {
  const std::vector<std::string> pair = words_of(value);
  if (pair.size() != 2 || !bounded_number(pair[0]) || !bounded_number(pair[1])) return std::nullopt;
  return Point{*bounded_number(pair[0]), *bounded_number(pair[1])};
}

yaml::Value pair_of(Point point) {
  return list_of({std::to_string(std::lround(point.x)), std::to_string(std::lround(point.y))});
}

EditorSection read_editor_section(const yaml::Value& tree) {
  EditorSection section;
  const yaml::Value* editor = tree.find("editor");
  if (editor == nullptr) return section;
  if (const yaml::Value* view = editor->find("view")) section.view = view->text;
  if (const yaml::Value* topic = editor->find("topic")) section.topic = topic->text;
  if (const yaml::Value* limit = editor->find("speed_limit")) {
    section.speed_limit = bounded_number(limit->text).value_or(0);
    section.speed_limit = section.speed_limit > 0 ? std::max(section.speed_limit, 0.01) : 0;
  }
  for (const yaml::Entry& entry : entries_of(editor->find("positions"))) {
    if (const std::optional<Point> point = point_of(&entry.value)) section.positions[entry.key] = *point;
  }
  section.previews = words_of(editor->find("previews"));
  section.pinned = words_of(editor->find("pinned"));
  section.observers = entries_of(editor->find("observers"));
  return section;
}

void set_positions(Draft& draft, const Positions& positions) {
  if (positions.empty()) return;
  yaml::Value& editor = draft.editor_section();
  if (editor.entries.empty()) editor.flow = false;
  yaml::Value& written = editor.map_at("positions", false);
  if (written.entries.empty()) written.flow = false;
  for (const auto& [address, point] : positions) written.set(address, pair_of(point));
}

void set_listed(Draft& draft, const std::string& list, const std::string& address, bool is_listed) {
  yaml::Value& editor = draft.editor_section();
  std::vector<std::string> words = words_of(editor.find(list));
  std::erase(words, address);
  if (is_listed) words.push_back(address);
  editor.set(list, list_of(words));
  if (words.empty()) editor.erase(list);
}

void follow_nodes(Draft& draft, const Moves& moves, const std::vector<std::string>& removed) {
  yaml::Value* editor = draft.written("").find("editor");
  if (editor == nullptr) return;
  const Follower follower(moves, removed);
  for (const char* key : {"view", "previews", "pinned"}) follower.follow(*editor, key);
  keep_entries(editor->find("positions"), [&](yaml::Entry& entry) { return follower.follow(entry.key); });
  keep_entries(editor->find("observers"), [&](yaml::Entry& entry) { return follower.follow(entry.value, "blocks"); });
}

void shift_level(Positions& positions, const std::string& group, Point corner) {
  Point least{INFINITY, INFINITY};
  for (const auto& [address, point] : positions) {
    if (split_address(address).first == group) least = {std::min(least.x, point.x), std::min(least.y, point.y)};
  }
  for (auto& [address, point] : positions) {
    if (split_address(address).first == group) point = {point.x - least.x + corner.x, point.y - least.y + corner.y};
  }
}

}  // namespace ganglion::editing
