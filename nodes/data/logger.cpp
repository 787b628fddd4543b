#include <memory>

#include "base/files.hpp"
#include "engine/model/node_rings.hpp"
#include "formats/logs/csv_log.hpp"

namespace ganglion::nodes {
namespace {

void build_logger(NodeBuilder& builder) {
  const BlockRef input = builder.gradientless_input(0);
  const CsvLog::Columns columns{builder.block(input).address, input.size()};
  const std::string& path = builder.properties().text("file");
  // The name comes from a project, which may be a stranger's.
  if (!path.ends_with(".csv")) builder.refuse_property("file", "a Logger's file must end in .csv");
  builder.built().io.written_file = path;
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

NodeType logger() {
  return {.name = "Logger",
          .summary =
              "Writes its input to a CSV file, with a row for each of its runs. A resumed run goes on with the file.",
          .ports = {{"input", "any shape"}},
          .properties = {{.name = "file",
                          .type = PropertyType::text,
                          .help = "a path ending in .csv, relative to the working directory; an existing file is "
                                  "replaced only if it is an earlier log of the same input",
                          .required = true}},
          .tasks = {{"write", "adds a row"}},
          .build = build_logger};
}

}  // namespace ganglion::nodes
