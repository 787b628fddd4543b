#include "nodes/worlds/picture.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"
#include "nodes/worlds/world_interface.hpp"
#include "tasks/launch.hpp"

namespace ganglion::equations {
namespace {

using kernels::Figure;

constexpr int longest_picture_side = 2048;

struct FigureKind {
  std::string name;
  Figure figure;
  std::vector<std::string> place;
};

const std::vector<FigureKind>& figure_kinds() {
  static const std::vector<FigureKind> kinds{{"rectangle", Figure::rectangle, {"x", "y", "width", "height"}},
                                             {"circle", Figure::circle, {"x", "y", "radius"}},
                                             {"line", Figure::line, {"x", "y", "end_x", "end_y"}},
                                             {"grid", Figure::grid, {"x", "y", "width", "height"}}};
  return kinds;
}

void require_keys(const yaml::Value& map, const std::string& owner, const std::vector<std::string>& keys) {
  for (const yaml::Entry& entry : map.entries) {
    if (std::ranges::count(keys, entry.key) > 0) continue;
    throw LineError(entry.line, fmt::format("{} has no key '{}'.{}", owner, entry.key,
                                            map.flow && entry.value.is_null()
                                                ? " In braces, put quotes around a formula with a comma."
                                                : suggest(entry.key, keys)));
  }
}

kernels::Grid read_picture_size(const yaml::Value& size) {
  std::vector<int> sides;
  for (const yaml::Value& item : size.items) {
    const std::int64_t side = parse_integer(item.text).value_or(0);
    if (side >= 1 && side <= longest_picture_side) sides.push_back(static_cast<int>(side));
  }
  if (size.items.size() != 2 || sides.size() != 2) {
    throw LineError(size.line, fmt::format("the picture's 'size' is [height, width], each from 1 to {} pixels",
                                           with_commas(longest_picture_side)));
  }
  return {sides[0], sides[1]};
}

class PictureReader {
 public:
  PictureReader(Terms& terms, const std::function<Tensor(const SourceFormula&)>& evaluate)
      : terms_(terms), evaluate_(evaluate) {}

  Picture read(const yaml::Value& written) {
    require_keys(written, "'picture'", {"size", "x", "y", "background", "shapes"});
    Picture picture;
    if (const yaml::Value* size = written.find("size")) picture.size = read_picture_size(*size);
    add_edges(written.find("x"), "x", {"left", "right"});
    add_edges(written.find("y"), "y", {"bottom", "top"});
    if (const yaml::Value* background = written.find("background")) {
      picture.layers.push_back(layer(Figure::background, {}, terms_.number(0), colour(background, "the background"),
                                     terms_.number(1), background->line));
    }
    const yaml::Value* shapes = written.find("shapes");
    if (shapes != nullptr && !shapes->is_list())
      throw LineError(shapes->line, "'shapes' must be a list, as in [{circle: [x, y, 0.1]}]");
    for (const yaml::Value& shape : shapes != nullptr ? shapes->items : std::vector<yaml::Value>{})
      picture.layers.push_back(read_shape(shape));
    return picture;
  }

 private:
  std::vector<Tensor> listed(const yaml::Value& list, const std::string& what, const std::vector<std::string>& parts) {
    std::vector<SourceFormula> formulas;
    for (const yaml::Value& item : list.items) formulas.push_back(read_formula(what, item, list.flow));
    if (formulas.size() != parts.size())
      throw LineError(list.line, fmt::format("{} must be [{}]", what, fmt::join(parts, ", ")));
    std::vector<Tensor> values(formulas.size());
    std::ranges::transform(formulas, values.begin(), evaluate_);
    return values;
  }

  void add_edges(const yaml::Value* range, const char* axis, const std::vector<std::string>& ends) {
    const std::string what = fmt::format("the picture's '{}'", axis);
    const std::vector<Tensor> both =
        range != nullptr ? listed(*range, what, ends) : std::vector{terms_.number(-1), terms_.number(1)};
    if (range != nullptr && (both[0].size() != 1 || both[1].size() != 1 || both[0].id == both[1].id))
      throw LineError(range->line, what + " must be two single values that differ");
    edges_.insert(edges_.end(), both.begin(), both.end());
  }

  Tensor optional_value(const yaml::Value* written, const std::string& what, double otherwise) {
    return written != nullptr ? evaluate_(read_formula(what, *written, true)) : terms_.number(otherwise);
  }

  // One formula is a grey.
  std::vector<Tensor> colour(const yaml::Value* written, const std::string& what) {
    if (written != nullptr && written->is_list()) return listed(*written, what, {"red", "green", "blue"});
    const Tensor grey = optional_value(written, what, 1);
    return {grey, grey, grey};
  }

  Picture::Layer read_shape(const yaml::Value& shape) {
    const auto kind =
        std::ranges::find_if(figure_kinds(), [&](const FigureKind& each) { return shape.find(each.name) != nullptr; });
    if (kind == figure_kinds().end()) {
      throw LineError(shape.line,
                      "a shape is a rectangle, a circle, a line or a grid, as in {circle: [x, y, 0.1]}." +
                          suggest(shape.entries.empty() ? shape.text : shape.entries[0].key, names_of(figure_kinds())));
    }
    std::vector<std::string> keys{kind->name, shape.find("color") != nullptr ? "color" : "colour", "opacity"};
    if (kind->figure == Figure::line) keys.emplace_back("width");
    require_keys(shape, "a " + kind->name, keys);
    const auto part = [&](const char* name) { return fmt::format("the {} of a {}", name, kind->name); };
    const std::vector<Tensor> place = listed(*shape.find(kind->name), part("place"), kind->place);
    const Tensor thickness = optional_value(shape.find("width"), part("width"), 0);
    const std::vector<Tensor> colours = colour(shape.find(keys[1]), part("colour"));
    const Tensor opacity = optional_value(shape.find("opacity"), part("opacity"), 1);
    if (kind->figure == Figure::grid && std::ranges::any_of(place, [](Tensor each) { return each.size() > 1; }))
      throw LineError(shape.line, "the place of a grid is four single values");
    return layer(kind->figure, place, thickness, colours, opacity, shape.line);
  }

  Picture::Layer layer(Figure kind, std::vector<Tensor> quantities, Tensor thickness,
                       const std::vector<Tensor>& colours, Tensor opacity, int line) {
    quantities.resize(kernels::PaintFigures::thickness, terms_.number(0));
    quantities.insert(quantities.end(), {thickness, colours[0], colours[1], colours[2], opacity});
    try {
      Shape shape;
      for (const Tensor& each : quantities) shape = broadcast_shape(shape, each.shape());
      if (kind == Figure::grid && shape.size() != 2)
        refuse("the colour or the opacity of a grid needs the shape [rows, columns], not {}", shape_text(shape));
      if (kind == Figure::background && element_count(shape) > 1) refuse("the background has only one colour");
      std::vector<Tensor> parts = edges_;
      for (const Tensor& each : quantities) parts.push_back(broadcast(each, shape));
      return {kind, shape, flattened(parts)};
    } catch (const InputError& error) {
      throw LineError(line, error.what());
    }
  }

  Terms& terms_;
  const std::function<Tensor(const SourceFormula&)>& evaluate_;
  std::vector<Tensor> edges_;
};

}  // namespace

Picture read_picture(const yaml::Value& written, Terms& terms,
                     const std::function<Tensor(const SourceFormula&)>& evaluate) {
  return PictureReader(terms, evaluate).read(written);
}

void add_drawing(NodeBuilder& builder, const Picture& picture, Copies& copies, int count) {
  const BlockRef pixels = nodes::add_picture(
      builder, "picture", {nodes::drawn_copies(builder, count), 3, picture.size.height, picture.size.width});
  builder.edit(pixels).range = ValueRange{0, 1, false};
  std::vector<std::pair<Tensor, BlockRef>> stores;
  for (const Picture::Layer& layer : picture.layers) {
    stores.emplace_back(layer.numbers, builder.add_block(fmt::format("shape-{}", stores.size()), Role::scratch,
                                                         copies.block_shape(layer.numbers.shape())));
  }
  copies.add_task("draw", stores);
  builder.add_task("draw", Stage::forward, [pixels](Commands& commands) { commands.clear(pixels); });
  for (std::size_t i = 0; const Picture::Layer& layer : picture.layers) {
    kernels::PaintFigures paint{.numbers = stores[i++].second,
                                .picture = pixels,
                                .kind = layer.kind,
                                .count = static_cast<int>(element_count(layer.shape)),
                                .size = picture.size};
    if (layer.kind == Figure::grid) paint.cells = {static_cast<int>(layer.shape[0]), static_cast<int>(layer.shape[1])};
    builder.add_task("draw", Stage::forward, tasks::launch(paint, pixels));
  }
}

}  // namespace ganglion::equations
