#include "nodes/data/dataset/data.hpp"
#include "nodes/data/dataset/sounds.hpp"

namespace ganglion::nodes {

namespace {

std::vector<Property> sample_properties() {
  using enum PropertyType;
  return {
      {.name = "file",
       .type = path,
       .help =
           "the samples: a CSV, TSV or JSON Lines table, IDX, NPY, NPZ, CIFAR, or a folder of images or WAV sounds"},
      {.name = "target_column",
       .type = names,
       .help = "the name or number of the table column that holds the targets, or a list of such columns"},
      {.name = "target_file",
       .type = path,
       .help = "a file with a target for each sample, if the samples' own file has none"},
      {.name = "values",
       .type = values,
       .help = "the samples written inline instead of a file: a list with a row for each sample, or a map from names "
               "to columns"},
      {.name = "target_values", .type = values, .help = "the targets written inline instead of a target_file"},
      {.name = "batch", .type = integer, .help = "samples for each step", .fallback = "1", .least = 1},
      {.name = "shuffle",
       .type = boolean,
       .help = "whether each epoch has a new random order; Datasets of equal length use the same order",
       .fallback = "true"},
      {.name = "scale", .type = number, .help = "multiplies the features", .fallback = "1"},
      {.name = "standardize",
       .type = boolean,
       .help = "gives each feature or channel a mean of 0 and a standard deviation of 1 over the training rows",
       .fallback = "false"},
      {.name = "standardize_targets",
       .type = boolean,
       .help = "standardizes the targets; predictions are converted back to the original units",
       .fallback = "false"},
      {.name = "shape",
       .type = sizes,
       .help = "the shape of one sample; by default as stored, with one channel for IDX images. A folder's images are "
               "resized to this shape",
       .least = 1},
      {.name = "channels_last",
       .type = boolean,
       .help = "turns a file's [height, width, channels] into [channels, height, width]",
       .fallback = "false"},
      {.name = "classes",
       .type = names,
       .help = "the names of the classes in their order; by default the labels in alphabetical order"},
      {.name = "held_out",
       .type = number,
       .help = "the fraction of rows kept for evaluation; they are chosen at random, but are the last rows if shuffle "
               "is false or window is set",
       .least = 0,
       .most = 1,
       .excludes_least = true,
       .excludes_most = true},
      {.name = "validation",
       .type = number,
       .help = "the fraction of rows kept for choosing weights and settings, and never trained on; they are taken from "
               "the training rows, in the same way as held_out",
       .least = 0,
       .most = 1,
       .excludes_least = true,
       .excludes_most = true},
      {.name = "test_file", .type = path, .help = "the samples for evaluation"},
      {.name = "test_target_file", .type = path, .help = "the targets of the samples in test_file"},
      {.name = "test_values", .type = values, .help = "the test samples written inline instead of a test_file"},
      {.name = "test_target_values",
       .type = values,
       .help = "the test targets written inline instead of a test_target_file"},
      {.name = "window", .type = integer, .help = "makes each sample a sequence of this many rows", .least = 1},
      {.name = "horizon",
       .type = sizes,
       .help = "the number of rows from a window's last row to the row that holds its target; a list gives a target "
               "for each",
       .fallback = "1",
       .least = 0},
      {.name = "series_column",
       .type = names,
       .help = "the table column that tells several series apart, so that each window and its targets stay within one"},
      {.name = "stride",
       .type = integer,
       .help = "rows from one window's start to the next",
       .fallback = "1",
       .least = 1}};
}

// Those that apply to one kind of source: a table, an NPZ file or random data.
std::vector<Property> source_properties() {
  using enum PropertyType;
  return {
      {.name = "columns",
       .type = names,
       .help = "the table columns to use as features; by default all except the target columns"},
      {.name = "skip_columns", .type = names, .help = "columns to leave out"},
      {.name = "category_columns",
       .type = names,
       .help = "columns that hold categories, though they look like numbers"},
      {.name = "missing",
       .type = choice,
       .help = "what to do about a missing value: stop, drop its row, take the training rows' mean, or pass on a NaN",
       .fallback = "refuse",
       .choices = {"refuse", "drop", "mean", "keep"}},
      {.name = "separator",
       .type = choice,
       .help = "the character between a table's cells; by default detected from the file",
       .choices = {"comma", "semicolon", "tab", "space", "bar"}},
      {.name = "decimal",
       .type = choice,
       .help = "a table's decimal mark; by default detected from the file",
       .choices = {"point", "comma"}},
      {.name = "header",
       .type = boolean,
       .help = "whether a table has a header line; by default detected from the file"},
      {.name = "array",
       .type = text,
       .help = "the name of the features' array in an NPZ file; by default x, x_train and the like"},
      {.name = "target_array",
       .type = text,
       .help = "the name of the targets' array in an NPZ file; by default y, y_train and the like"},
      {.name = "test_array",
       .type = text,
       .help = "the name of the test features' array in an NPZ file; by default x_test and the like"},
      {.name = "test_target_array",
       .type = text,
       .help = "the name of the test targets' array in an NPZ file; by default y_test and the like"},
      {.name = "random_rows",
       .type = integer,
       .help = "instead of reading a file, generates this many samples of noise from 0 to 1, for trying a model out",
       .least = 1},
      {.name = "random_classes",
       .type = integer,
       .help = "gives each random row one of this many classes as its target",
       .least = 1},
      {.name = "random_targets",
       .type = sizes,
       .help =
           "gives each random row a target in this shape: class indices if random_classes is set, and otherwise noise",
       .least = 1},
  };
}

}  // namespace

std::vector<Property> dataset_properties() {
  std::vector<Property> all = sample_properties();
  for (Property& property : source_properties()) all.push_back(std::move(property));
  for (Property& property : sound_properties()) all.push_back(std::move(property));
  return all;
}

}  // namespace ganglion::nodes
