#include "gui/canvas/canvas_edits.hpp"

#include <QClipboard>
#include <QGuiApplication>

#include "base/error.hpp"
#include "editing/clipboard.hpp"
#include "editing/local_group.hpp"
#include "editing/own_types.hpp"
#include "editing/splice.hpp"
#include "gui/canvas/picker.hpp"
#include "gui/theme.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {
namespace {

using editing::Draft;
using editing::Inlet;

QString problem_at(const editing::Revision& revision, const std::vector<Inlet>& inlets) {
  for (const Diagnostic& problem : revision.problems) {
    if (std::ranges::count(inlets, Inlet{problem.node, problem.port}) > 0) return sentence(problem.cause);
  }
  return "";
}

QString help_texts(const NodeType& type) {
  std::string text;
  for (const Property& property : type.properties) {
    text += property.name + " " + property.help + " ";
    for (const std::string& choice : property.choices) text += choice + " ";
  }
  for (const Port& port : type.ports) text += port.name + " " + port.help + " ";
  for (const Described& block : type.blocks) text += block.name + " " + block.help + " ";
  return qt(text);
}

void wire_all(Draft& draft, const std::string& source, const std::vector<Inlet>& inlets) {
  for (const Inlet& inlet : inlets) editing::connect(draft, source, inlet);
}

}  // namespace

bool CanvasEdits::edit(const QString& title, const Change& change, int gesture) {
  return document_.edit(
      title,
      [&](Draft& draft) {
        editing::set_positions(draft, view_.diagram().positions());
        draft.settle();
        change(draft);
      },
      gesture);
}

void CanvasEdits::settle_end(const WireEnd& end, QPointF place,
                             const std::function<void(const editing::Socket&)>& then) {
  if (!end.socket.is_choice()) return then(end.socket);
  const editing::Revision& revision = *document_.revision();
  std::vector<Choice> choices;
  for (const editing::Socket& socket :
       end.is_output ? editing::outputs_behind(revision, end.card) : editing::inputs_behind(revision, end.card)) {
    const Node& node = *revision.find_node(end.is_output ? editing::node_of(socket.block) : socket.inlets[0].node);
    const Block* block = revision.model->find_block(socket.block);
    const bool is_taken =
        !end.is_output && socket.inlets[0].port < std::ssize(node.inputs) && node.inputs[socket.inlets[0].port];
    choices.push_back({qt(socket.label),
                       block != nullptr ? qt(editing::shape_label(block->shape))
                       : is_taken       ? "wired"
                                        : "",
                       sentence(socket.help), theme().category(node.type->category), [then, socket] { then(socket); }});
  }
  if (choices.empty())
    return Q_EMIT remarked(end.card.is_border() ? "There is nothing outside this group to wire to."
                                                : "There is nothing to wire to in there yet. Double-click it to go in.",
                           true);
  if (choices.size() == 1 && end.card.kind != editing::Card::Kind::outputs) return choices[0].take();
  show_picker(&view_, global_point(place), end.is_output ? "From which block?" : "To which input?", std::move(choices));
}

void CanvasEdits::pick_type(QPointF place, const QString& prompt, const std::function<bool(const NodeType&)>& suits,
                            const std::function<void(const NodeType&)>& then) {
  std::vector<Choice> choices;
  auto types = editing::own_types(document_.revision()->graph(), document_.registry());
  for (const NodeType& type : document_.registry()) types.emplace_back(std::shared_ptr<void>(), &type);
  for (const std::shared_ptr<const NodeType>& type : types) {
    if (suits(*type))
      choices.push_back({qt(type->name), qt(type->category), qt(type->summary), theme().category(type->category),
                         [then, type] { then(*type); }, help_texts(*type)});
  }
  show_picker(&view_, global_point(place), prompt, std::move(choices));
}

void CanvasEdits::add_node(QPointF place, const std::optional<WireEnd>& wired_to) {
  if (!wired_to)
    return pick_type(
        place, "Add a node", [](const NodeType& /*type*/) { return true; },
        [this, place](const NodeType& type) { place_node(type, place, nullptr); });
  const auto suits = [takes_input = wired_to->is_output](const NodeType& type) {
    return (type.nesting == Nesting::leaf || type.file) &&
           !(takes_input ? type.ports.empty() : type.blocks.empty() && type.outputs_property.empty());
  };
  settle_end(*wired_to, place, [this, place, suits](const editing::Socket& socket) {
    pick_type(place, "Add a node on this wire", suits,
              [this, place, socket](const NodeType& type) { place_node(type, place, &socket); });
  });
}

void CanvasEdits::place_node(const NodeType& type, QPointF place, const editing::Socket* wired_to) {
  const bool feeds = wired_to != nullptr && wired_to->block.empty();
  // With its first socket where the wire was dropped.
  const QPointF corner = wired_to == nullptr ? place - QPointF(20, 15) : place - QPointF(feeds ? 150 : 0, 44);
  std::string node;
  const bool is_added = edit("Add " + qt(type.name), [&](Draft& draft) {
    node = editing::add_node(draft, focus_.level(), type, wired_to != nullptr && !feeds);
    editing::set_positions(draft, {{node, on_grid(corner)}});
    draft.settle();
    if (feeds) wire_all(draft, editing::first_output(draft, node), wired_to->inlets);
    if (wired_to != nullptr && !feeds) editing::connect(draft, wired_to->block, {node, 0});
  });
  if (!is_added) return;
  focus_.select({node});
  if (!type.outputs_property.empty()) focus_.open(node);
  view_.ensureVisible(selection_bounds(), 12, 12);
}

void CanvasEdits::connect_ends(const WireEnd& first, const WireEnd& second, const std::vector<Inlet>& replaced,
                               QPointF place) {
  settle_end(first.is_output ? first : second, place,
             [this, input = first.is_output ? second : first, replaced, place](const editing::Socket& source) {
               settle_end(input, place, [this, source, replaced](const editing::Socket& sink) {
                 make_wire(source.block, sink.inlets, replaced);
               });
             });
}

void CanvasEdits::make_wire(const std::string& source, const std::vector<Inlet>& inlets,
                            const std::vector<Inlet>& replaced) {
  if (inlets == replaced) return;
  const std::size_t nodes = document_.revision()->graph().nodes.size();
  const bool is_made = edit("Connect", [&](Draft& draft) {
    // Cutting a wire may renumber the other inputs of its node, so that comes last there. Elsewhere it may open a
    // cycle.
    const bool is_same_node = !replaced.empty() && replaced[0].node == inlets[0].node;
    if (!is_same_node) editing::disconnect(draft, replaced);
    wire_all(draft, source, inlets);
    if (is_same_node) editing::disconnect(draft, replaced);
  });
  if (!is_made) return;
  if (const QString problem = problem_at(*document_.revision(), inlets); !problem.isEmpty()) {
    Q_EMIT remarked(problem, true);
  } else if (document_.revision()->graph().nodes.size() > nodes) {
    Q_EMIT remarked("This wire closes a cycle, so it goes through a Delay, which gives the value of the step before.",
                    false);
  }
}

QString CanvasEdits::objection_to(const WireEnd& first, const WireEnd& second) const {
  if (first.is_output == second.is_output) return "A wire runs from an output to an input";
  if (first.socket.is_choice() || second.socket.is_choice()) return "";
  const std::vector<Inlet>& inlets = (first.is_output ? second : first).socket.inlets;
  try {
    return problem_at(*document_.try_out([&](Draft& draft) {
      wire_all(draft, (first.is_output ? first : second).socket.block, inlets);
    }),
                      inlets);
  } catch (const InputError& error) {
    return sentence(error.what());
  }
}

void CanvasEdits::cut_wire(const std::vector<Inlet>& inlets) {
  edit("Disconnect", [&](Draft& draft) { editing::disconnect(draft, inlets); });
}

void CanvasEdits::keep_positions() {
  edit("Move", [](Draft& /*draft*/) {});
}

void CanvasEdits::arrange() {
  document_.edit("Arrange", [&](Draft& draft) {
    editing::set_positions(draft, view_.diagram().arranged_positions());
    for (const editing::Note& note : view_.diagram().notes_above({0, 0})) editing::set_note(draft, note);
  });
  view_.fit();
}

void CanvasEdits::remove() {
  if (!focus_.selection().empty())
    edit("Delete", [&](Draft& draft) { editing::remove_nodes(draft, focus_.selection()); });
}

void CanvasEdits::make_local(const std::string& group) {
  document_.edit("Make local", [&](Draft& draft) { editing::make_group_local(draft, group); });
}

QRectF CanvasEdits::selection_bounds() const {
  QRectF bounds;
  for (const std::string& node : focus_.selection()) bounds |= view_.diagram().card_of(node)->frame();
  return bounds;
}

void CanvasEdits::group(QPointF place) {
  if (focus_.selection().empty()) return;
  pick_type(
      place, "Put the selection in a…", [](const NodeType& type) { return type.nesting != Nesting::leaf; },
      [this](const NodeType& type) {
        std::string group;
        const bool is_made = !focus_.selection().empty() && edit("Group", [&](Draft& draft) {
          group = editing::group_nodes(draft, focus_.selection(), type);
          editing::set_positions(draft, {{group, on_grid(selection_bounds().topLeft())}});
        });
        if (is_made) focus_.select({group});
      });
}

void CanvasEdits::ungroup() {
  const CardItem* card = focus_.selection().size() == 1 ? view_.diagram().card_of(focus_.subject()) : nullptr;
  if (card == nullptr || card->card().kind != editing::Card::Kind::group) return;
  const std::string group = focus_.subject();
  DiagramScene inside;
  inside.show_level(document_, group);
  editing::Positions positions = inside.positions();
  editing::shift_level(positions, group, {card->x(), card->y()});
  // What lies to its right makes room.
  double right = card->frame().right();
  for (const auto& [node, point] : positions) right = std::max(right, point.x + inside.card_of(node)->frame().width());
  for (const auto& [node, point] : view_.diagram().positions()) {
    if (point.x > card->x()) positions[node] = on_grid({point.x + right - card->frame().right(), point.y});
  }
  std::vector<std::string> freed;
  const bool is_made = edit("Ungroup", [&](Draft& draft) {
    editing::set_positions(draft, positions);
    for (const editing::Note& note : inside.notes_above(card->pos())) editing::set_note(draft, note);
    draft.settle();
    freed = editing::ungroup(draft, group);
  });
  if (is_made) focus_.select(freed);
}

std::string CanvasEdits::selection_text() const {
  editing::Positions positions = view_.diagram().positions();
  positions.insert(document_.section().positions.begin(), document_.section().positions.end());
  Draft draft(document_.revision()->project, document_.registry());
  return editing::copy_nodes(draft, focus_.selection(), positions);
}

void CanvasEdits::copy() {
  if (!focus_.selection().empty()) QGuiApplication::clipboard()->setText(qt(selection_text()));
}

void CanvasEdits::paste(QPointF place) {
  paste_text("Paste", QGuiApplication::clipboard()->text().toStdString(), place);
}

void CanvasEdits::duplicate() {
  if (!focus_.selection().empty())
    paste_text("Duplicate", selection_text(), selection_bounds().bottomLeft() + QPointF(0, 40));
}

void CanvasEdits::paste_text(const QString& title, const std::string& text, QPointF place) {
  std::vector<std::string> pasted;
  if (edit(title, [&](Draft& draft) { pasted = editing::paste_nodes(draft, focus_.level(), text, on_grid(place)); }))
    focus_.select(pasted);
}

}  // namespace ganglion::gui
