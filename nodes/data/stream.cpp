#include <memory>

#include "base/files.hpp"
#include "engine/model/node_rings.hpp"
#include "formats/table/table_stream.hpp"
#include "nodes/data/table_properties.hpp"

namespace ganglion::nodes {
namespace {

// A file's first lines are read at once, so that a wrong one is refused before the run. A pipe may not have any yet.
void check_start(const NodeBuilder& builder, const std::filesystem::path& path, std::size_t width,
                 const TableOptions& options) {
  if (std::filesystem::is_other(path)) return;
  try {
    for (const std::string& warning : TableStream(path, width, options).warnings())
      builder.warn_property("file", warning);
  } catch (const InputError& error) {
    builder.refuse_property("file", error.what());
  }
}

void build_stream(NodeBuilder& builder) {
  const BlockRef output = builder.add_block("output", Role::output, builder.properties().sizes("shape"));
  const std::size_t width = output.size();
  const std::filesystem::path path = builder.data_file("file");
  const TableOptions options = table_options_in(builder.properties());
  check_start(builder, path, width, options);
  add_host_source(builder, "read", output, [path, width, options](std::int64_t rows_done, const Printer& /*print*/) {
    const auto lines = std::make_shared<TableStream>(path, width, options);
    // A pipe goes on by itself.
    std::vector<float> skipped(width);
    while (std::filesystem::is_regular_file(path) && rows_done > 0 && lines->read(skipped)) --rows_done;
    return [lines, width](std::span<float> rows) {
      std::int64_t count = 0;
      try {
        while (count * width < rows.size() && lines->read(rows.subspan(count * width, width))) ++count;
      } catch (const InputError& error) {
        throw Halt(error.what());
      } catch (const WaitInterrupted&) {
        if (count == 0) throw;
      }
      return count;
    };
  });
}

}  // namespace

NodeType stream() {
  return {.name = "Stream",
          .summary =
              "Gives one line of numbers each time it runs, reading ahead in a file or a pipe of any length. When the "
              "input ends, "
              "the run fails.",
          .properties = with_table_properties({{.name = "file",
                                                .type = PropertyType::path,
                                                .help = "a table of numbers, written in any way that a Dataset reads",
                                                .required = true},
                                               {.name = "shape",
                                                .type = PropertyType::sizes,
                                                .help = "the shape of one line's numbers, with the batch first",
                                                .required = true,
                                                .least = 1}}),
          .blocks = {{"output", "the line's numbers"}},
          .tasks = {{"read", "takes the next line"}},
          .build = build_stream,
          .traits = {.repeats_a_row = always, .binds_weights = false}};
}

}  // namespace ganglion::nodes
