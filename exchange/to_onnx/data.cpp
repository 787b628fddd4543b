// What a Dataset does to a row between its file and its block, as far as that is arithmetic.
#include "base/text.hpp"
#include "exchange/to_onnx/writer.hpp"
#include "formats/samples/data_recipe.hpp"

namespace ganglion::exchange {
namespace {

using It = const Exported&;

DataInput with_channels_first(It it, const DataRecipe& recipe) {
  const Shape& image = recipe.row_shape;
  if (!it.properties().boolean("channels_last") || !it.properties().has("file") || image.size() != 3)
    return {it.block.shape, it.block.address};
  Shape shape{it.block.shape[0], image[1], image[2], image[0]};
  Shape order{0, 3, 1, 2};
  if (it.properties().has("window")) {
    shape.insert(shape.begin() + 1, it.properties().integer("window"));
    order = {0, 1, 4, 2, 3};
  }
  return {shape, it.writer.reshaped(it.writer.add("Transpose", {it.block.address}, {{"perm", order}}),
                                    sample_of(it.block.shape))};
}

// How `count` statistics lie over the values of the shape that they were measured in. An image has one for each
// channel.
Shape entries_in(const Shape& measured, std::int64_t count) {
  return {-1, count, measured.size() == 3 ? measured[1] * measured[2] : 1};
}

std::string filled(It it, const std::string& tensor, const DataRecipe& recipe) {
  const std::vector<float> means = recipe.fill_values();
  if (it.choice("missing") != "mean" || means.empty()) return tensor;
  const std::int64_t count = std::ssize(means);
  return it.writer.reshaped(add_formula(it.writer, "where(isnan(x), mean, x)",
                                        {{"x", it.writer.reshaped(tensor, entries_in(recipe.row_shape, count))},
                                         {"mean", it.writer.store(it.node.address + ".missing", {count, 1}, means)}}),
                            sample_of(it.block.shape));
}

std::string standardized(It it, const std::string& tensor, const std::string& prefix, const Shape& measured) {
  const std::int64_t count = it.values(prefix + "mean").shape[0];
  return it.writer.reshaped(add_formula(it.writer, "(x - mean) / deviation",
                                        {{"x", it.writer.reshaped(tensor, entries_in(measured, count))},
                                         {"mean", it.weight(prefix + "mean", {count, 1})},
                                         {"deviation", it.weight(prefix + "deviation", {count, 1})}}),
                            sample_of(it.block.shape));
}

void tell_of_categories(It it, const DataRecipe& recipe) {
  Names columns;
  for (const FeatureColumn& column : recipe.columns) {
    if (!column.categories.empty())
      columns.push_back(column.name.empty() ? std::to_string(column.place + 1) : column.name);
  }
  if (columns.empty()) return;
  it.warnings.insert(fmt::format(
      "the exported model takes only numbers, so encode the categories in {} yourself: two categories as one "
      "feature of 0 or 1, and more as one-hot features. Its metadata '{}.recipe' lists them in order",
      list_text(columns), it.node.address));
}

}  // namespace

DataInput add_data_input(It it, const DataRecipe& recipe) {
  const auto has = [&](const char* block) { return it.simulation.model().find_block(it.address_of(block)) != nullptr; };
  if (it.block.address == it.address_of("lengths")) return {it.block.shape, it.block.address};
  const bool gives_features = it.block.address == it.address_of("features");
  if (has(gives_features ? "mean_remainder" : "target_mean_remainder")) refuse(beyond_fp32);
  if (!gives_features) {
    return {it.block.shape, has("target_mean")
                                ? standardized(it, it.block.address, "target_", sample_of(it.block.shape))
                                : it.block.address};
  }
  tell_of_categories(it, recipe);
  if (recipe.sample_rate > 0 && it.properties().has("fft_size"))
    it.warnings.insert(fmt::format("the model takes spectrograms as '{}' computes them, not sounds", it.node.address));
  DataInput input = with_channels_first(it, recipe);
  input.prepared = filled(it, input.prepared, recipe);
  if (has("mean")) {
    input.prepared = standardized(it, input.prepared, "",
                                  it.properties().has("window") ? recipe.row_shape : sample_of(it.block.shape));
  } else if (recipe.scale != 1) {
    input.prepared = it.writer.add("Mul", {input.prepared, it.writer.number(recipe.scale)});
  }
  return input;
}

}  // namespace ganglion::exchange
