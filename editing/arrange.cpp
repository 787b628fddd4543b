#include "editing/arrange.hpp"

#include <algorithm>
#include <cmath>

#include "editing/wrap.hpp"

namespace ganglion::editing {
namespace {

constexpr double column_gap = 100;  // holds a wire's shape
constexpr double row_gap = 40;

double on_grid(double value) { return 10 * std::round(value / 10); }

class Arranger {
 public:
  Arranger(const Diagram& diagram, std::vector<Box>& boxes)
      : diagram_(diagram), boxes_(boxes), sources_(boxes.size()), column_(boxes.size()) {
    for (const Link& link : diagram.links) {
      if (!diagram.cards[link.from.card].is_border() && !diagram.cards[link.to.card].is_border())
        sources_[link.to.card].push_back(link.from.card);
    }
  }

  void run() {
    sort_by_flow();
    const bool has_places = std::ranges::any_of(order_, [&](int card) { return boxes_[card].corner.has_value(); });
    has_places ? place_among_others() : place_in_columns();
    place_borders();
  }

 private:
  bool closes_cycles(int card) const {
    return diagram_.cards[card].type != nullptr && diagram_.cards[card].type->runs_ahead;
  }

  // Each cycle is cut, before a Delay if it has one, and those links are forgotten.
  void sort_by_flow() {
    const auto count = static_cast<int>(boxes_.size());
    std::vector<std::vector<int>> sinks(count);
    std::vector<int> waiting(count);
    std::vector<bool> is_sorted(count);
    for (int card = 0; card < count; ++card) {
      for (const int source : sources_[card]) sinks[source].push_back(card);
      waiting[card] = static_cast<int>(sources_[card].size());
    }
    const auto take = [&](int card) {
      std::erase_if(sources_[card], [&](int source) { return !is_sorted[source]; });
      is_sorted[card] = true;
      order_.push_back(card);
    };
    for (int card = 0; card < count; ++card) {
      if (waiting[card] == 0) take(card);
    }
    for (int next = 0; next < count; ++next) {
      if (next == std::ssize(order_)) {
        int cut = static_cast<int>(std::ranges::find(is_sorted, false) - is_sorted.begin());
        for (int card = count - 1; card >= 0; --card) {
          if (!is_sorted[card] && closes_cycles(card)) cut = card;
        }
        take(cut);
      }
      for (const int sink : sinks[order_[next]]) {
        if (--waiting[sink] == 0 && !is_sorted[sink]) take(sink);
      }
    }
    std::erase_if(order_, [&](int card) { return diagram_.cards[card].is_border(); });
  }

  void choose_columns() {
    std::vector<int> first_use(boxes_.size(), std::numeric_limits<int>::max());
    for (const int card : order_) {
      for (const int source : sources_[card]) column_[card] = std::max(column_[card], column_[source] + 1);
      for (const int source : sources_[card]) first_use[source] = std::min(first_use[source], column_[card]);
    }
    for (const int card : order_) {
      if (sources_[card].empty() && first_use[card] != std::numeric_limits<int>::max())
        column_[card] = first_use[card] - 1;
    }
  }

  // Level with its sources, or else last.
  double wanted_top(int card) const {
    if (sources_[card].empty()) return INFINITY;
    double sum = 0;
    for (const int source : sources_[card]) sum += boxes_[source].corner->y;
    return sum / static_cast<double>(sources_[card].size());
  }

  void place_in_columns() {
    choose_columns();
    std::map<int, std::vector<int>> columns;
    for (const int card : order_) columns[column_[card]].push_back(card);
    std::vector<Column> sizes(columns.empty() ? 0 : columns.rbegin()->first + 1);
    for (auto& [index, cards] : columns) {
      std::ranges::stable_sort(cards, {}, [&](int card) { return wanted_top(card); });
      double free_from = 0;
      for (const int card : cards) {
        Box& box = boxes_[card];
        box.corner = {0, on_grid(sources_[card].empty() ? free_from : std::max(free_from, wanted_top(card)))};
        free_from = box.corner->y + box.height + row_gap;
        sizes[index].width = std::max(sizes[index].width, box.width);
        sizes[index].bottom = box.corner->y + box.height;
      }
      sizes[index].top = boxes_[cards.front()].corner->y;
    }
    note_crossings(sizes);
    const std::vector<ColumnPlace> places = wrap_columns(sizes, column_gap);
    for (const int card : order_)
      boxes_[card].corner = {places[column_[card]].left, places[column_[card]].top + boxes_[card].corner->y};
  }

  // What the end of a row would cut before each column.
  void note_crossings(std::vector<Column>& columns) const {
    std::vector<int> last_use(boxes_.size());
    std::map<int, std::pair<int, int>> frames;
    for (const int card : order_) {
      for (const int source : sources_[card]) last_use[source] = std::max(last_use[source], column_[card]);
      if (boxes_[card].frame < 0) continue;
      std::pair<int, int>& span = frames.try_emplace(boxes_[card].frame, column_[card], column_[card]).first->second;
      span = {std::min(span.first, column_[card]), std::max(span.second, column_[card])};
    }
    for (const int card : order_) {
      for (int index = column_[card] + 1; index <= last_use[card]; ++index) ++columns[index].wires;
    }
    for (const auto& [frame, span] : frames) {
      for (int index = span.first + 1; index <= span.second; ++index) columns[index].is_framed = true;
    }
  }

  void place_among_others() {
    for (const int card : order_) {
      if (boxes_[card].corner) continue;
      Point corner{0, 0};
      if (!sources_[card].empty()) {
        const Box& source = boxes_[sources_[card].front()];
        corner = {source.corner->x + source.width + column_gap, source.corner->y};
      } else if (const auto link = std::ranges::find_if(
                     diagram_.links,
                     [&](const Link& each) { return each.from.card == card && boxes_[each.to.card].corner; });
                 link != diagram_.links.end()) {
        corner = {boxes_[link->to.card].corner->x - boxes_[card].width - column_gap, boxes_[link->to.card].corner->y};
      }
      while (const Box* other = box_in_the_way(boxes_[card], corner))
        corner.y = other->corner->y + other->height + row_gap;
      boxes_[card].corner = corner;
    }
  }

  const Box* box_in_the_way(const Box& box, Point corner) const {
    constexpr double margin = row_gap / 2;
    const auto found = std::ranges::find_if(boxes_, [&](const Box& other) {
      return other.corner && corner.x < other.corner->x + other.width + margin &&
             other.corner->x < corner.x + box.width + margin && corner.y < other.corner->y + other.height + margin &&
             other.corner->y < corner.y + box.height + margin;
    });
    return found == boxes_.end() ? nullptr : &*found;
  }

  void place_borders() {
    Point first{0, 0};
    Point last{400, 0};
    double top = order_.empty() ? 0 : INFINITY;
    for (const int card : order_) {
      const Box& box = boxes_[card];
      top = std::min(top, box.corner->y);
      if (card == order_.front() || box.corner->x < first.x) first = *box.corner;
      if (card == order_.front() || box.corner->x + box.width >= last.x)
        last = {box.corner->x + box.width, box.corner->y};
    }
    // Where there are several rows, the wires leave from the last.
    for (const Link& link : diagram_.links) {
      const std::optional<Point>& source = boxes_[link.from.card].corner;
      if (diagram_.cards[link.to.card].kind == Card::Kind::outputs && source &&
          source->y > last.y + boxes_[link.to.card].height)
        last.y = source->y;
    }
    for (std::size_t card = 0; card < boxes_.size(); ++card) {
      const Card::Kind kind = diagram_.cards[card].kind;
      if (kind == Card::Kind::inputs) boxes_[card].corner = {first.x - column_gap - boxes_[card].width, first.y};
      if (kind != Card::Kind::outputs) continue;
      // Until a wire leaves the group, it keeps out of the place where the next node goes.
      const bool is_wired = diagram_.cards[card].inputs.size() > 1;
      boxes_[card].corner = is_wired ? Point{last.x + column_gap, last.y}
                                     : Point{last.x + row_gap, top - boxes_[card].height + row_gap / 2};
    }
  }

  const Diagram& diagram_;
  std::vector<Box>& boxes_;
  std::vector<std::vector<int>> sources_;
  std::vector<int> order_;
  std::vector<int> column_;
};

}  // namespace

void arrange(const Diagram& diagram, std::vector<Box>& boxes) { Arranger(diagram, boxes).run(); }

}  // namespace ganglion::editing
