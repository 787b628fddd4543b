// Nodes that read and write files as the run goes.
#include <memory>

#include "engine/node_rings.hpp"
#include "formats/csv_log.hpp"
#include "formats/files.hpp"
#include "formats/number_lines.hpp"
#include "nodes/registry.hpp"

namespace ganglion::nodes {
namespace {

void build_stream(NodeBuilder& builder) {
  const BlockRef output = builder.add_block("output", Role::output, builder.properties().sizes("shape"));
  const std::size_t width = output.size();
  add_host_source(builder, "read", output,
                  [path = builder.data_file("file"), width](std::int64_t rows_done, const Printer& /*print*/) {
                    const auto lines = std::make_shared<NumberLines>(path);
                    // A pipe goes on by itself.
                    std::vector<float> skipped(width);
                    while (std::filesystem::is_regular_file(path) && rows_done > 0 && lines->read(skipped)) --rows_done;
                    return [lines, width](std::span<float> rows) {
                      std::int64_t count = 0;
                      try {
                        while (count * width < rows.size() && lines->read(rows.subspan(count * width, width))) ++count;
                      } catch (const InputError& error) {
                        throw Halt(error.what());
                      } catch (const WaitBrokenOff&) {
                        if (count == 0) throw;
                      }
                      return count;
                    };
                  });
}

void build_logger(NodeBuilder& builder) {
  const BlockRef input = builder.gradientless_input(0);
  const CsvLog::Columns columns{builder.block(input).address, input.size()};
  const std::string& path = builder.properties().text("file");
  // The name comes from a project, which may be a stranger's.
  if (!path.ends_with(".csv")) builder.refuse_property("file", "a Logger's file must end in .csv");
  builder.built().written_file = path;
  add_host_sink(builder, "write", input, [path, columns](std::int64_t rows_done, const Printer& /*print*/) {
    require_writable(path);
    if (!CsvLog::can_replace(path, {columns}))
      refuse("{}: a Logger writes only to a file that is new or an earlier log of its input; name another file", path);
    return [log = std::make_shared<CsvLog>(path, std::vector{columns}, rows_done),
            width = columns.size](std::span<float> rows) {
      log->write({rows}, std::ssize(rows) / width);
      return 0;
    };
  });
}

}  // namespace

NodeType stream() {
  return {.name = "Stream",
          .summary =
              "Reads a line of numbers for each run, ahead of time, from a file or a pipe of any length. At its end "
              "the run fails.",
          .properties = {{.name = "file",
                          .type = PropertyType::path,
                          .help = "with commas, semicolons, tabs or spaces between the numbers, in the order of the "
                                  "columns; a header is skipped",
                          .required = true},
                         {.name = "shape",
                          .type = PropertyType::sizes,
                          .help = "of one line, with the batch first",
                          .required = true,
                          .least = 1}},
          .blocks = {{"output", "the line's numbers"}},
          .tasks = {{"read", "takes the next line"}},
          .build = build_stream};
}

NodeType logger() {
  return {
      .name = "Logger",
      .summary =
          "Writes its input to a CSV file, with a row for each of its runs. A resumed run goes on with the file.",
      .ports = {{"input", "any shape"}},
      .properties =
          {{.name = "file",
            .type = PropertyType::text,
            .help = "a name ending in .csv, from the working directory; it replaces only an earlier log of its input",
            .required = true}},
      .tasks = {{"write", "adds a row"}},
      .build = build_logger};
}

}  // namespace ganglion::nodes
