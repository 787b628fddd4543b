#include "gui/going_back.hpp"

#include <QDateTime>
#include <algorithm>

#include "base/text.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {
namespace {

std::string content_without_layout(yaml::Value tree) {
  tree.erase("editor");
  return yaml::to_flow_text(tree);
}

// The layout and the observers stay as they are now, unless nodes have since been renamed or removed.
std::string with_present_layout(const Document& document, const std::string& text) {
  const editing::Revision& now = *document.revision();
  editing::Draft draft(Project::from_text(text, document.path()), document.registry());
  if (content_without_layout(draft.project().tree()) == content_without_layout(now.project.tree()))
    return document.text();
  const yaml::Value* layout = now.project.tree().find("editor");
  const auto is_still_there = [&](const Node& node) { return now.find_node(node.address) != nullptr; };
  const std::vector<Node>& nodes = draft.graph().nodes;
  if (layout == nullptr || !std::all_of(nodes.begin() + 1, nodes.end(), is_still_there)) return text;
  draft.written("").set("editor", *layout);
  return draft.project().text();
}

}  // namespace

const live::Moment* find_moment(const live::Timeline& timeline, std::int64_t id) {
  const auto found = std::ranges::find(timeline.moments, id, &live::Moment::id);
  return found != timeline.moments.end() ? &*found : nullptr;
}

void go_to_moment(Document& document, Session& session, std::int64_t id) {
  const std::shared_ptr<const live::Snapshot> snapshot = session.snapshot();
  const live::Moment* moment = find_moment(snapshot->timeline, id);
  if (moment == nullptr) return;
  const std::string text = with_present_layout(document, *moment->project);
  std::shared_ptr<const editing::Revision> revision = document.revision();
  if (text != document.text())
    revision = document.revision_of(Project::from_text(text, document.path()), revision.get());
  // The order comes first, so that the run finds nothing new in the edit.
  session.run().send(live::order::Rewind{id, std::move(revision)});
  document.replace_text("Go to step " + qt(with_commas(moment->steps)), text);
}

void resume_training(Document& document, Session& session, const live::SavedTraining& saved) {
  document.replace_text("Resume the training", with_present_layout(document, *saved.project));
  session.run().send(live::order::ResumeTraining{saved.name});
}

QString saved_training_text(const live::SavedTraining& saved) {
  return QString("step %1 (%2)")
      .arg(qt(with_commas(saved.steps)), QDateTime::fromSecsSinceEpoch(saved.time).toString("yyyy-MM-dd hh:mm"));
}

}  // namespace ganglion::gui
