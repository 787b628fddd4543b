#include "engine/cuda/codegen/printer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "base/text.hpp"

namespace ganglion::cuda {
namespace {

constexpr std::size_t line_width = 120;
constexpr std::size_t longest_hint = 48;  // its end is kept, which names the node and the block

// Nothing is left that could end the comment, or carry it on to the next line.
std::string comment_text(std::string_view text) {
  std::string safe = printable(text);
  std::ranges::replace(safe, '\\', '%');
  for (std::size_t at = safe.find("*/"); at != std::string::npos; at = safe.find("*/", at)) safe.insert(at + 1, " ");
  return safe;
}

// The prefixes keep them apart from keywords and from the names that generators write out.
std::vector<std::string> names_of(const Symbols& symbols, Reader reader) {
  std::vector<std::string> names;
  std::set<std::string> taken;
  for (const Symbols::Symbol& symbol : symbols.all()) {
    const char prefix = symbol.kind;
    if (reader == Reader::compiler) {
      names.push_back(prefix + std::to_string(names.size()));
      continue;
    }
    const std::string_view hint = symbol.hint;
    const std::string stem =
        fmt::format("{}_{}", prefix, identifier_part(hint.substr(hint.size() - std::min(hint.size(), longest_hint))));
    std::string name = stem;
    for (int number = 2; !taken.insert(name).second; ++number) name = fmt::format("{}_{}", stem, number);
    names.push_back(name);
  }
  return names;
}

// The space to break at: within `room` if possible, then after a comma, then in the fewest brackets, then the last.
std::size_t find_break(std::string_view text, std::size_t room, bool is_code) {
  constexpr int without_comma = 100;
  std::size_t best = std::string_view::npos;
  int least_cost = 0;
  int depth = 0;
  for (std::size_t at = 0; at < text.size() && (at <= room || best == std::string_view::npos); ++at) {
    if (text[at] == '(' || text[at] == '{' || text[at] == '[') ++depth;
    if (text[at] == ')' || text[at] == '}' || text[at] == ']') --depth;
    if (text[at] != ' ' || at < room / 3) continue;
    const int cost = is_code ? depth + (text[at - 1] == ',' ? 0 : without_comma) : 0;
    if (best != std::string_view::npos && cost > least_cost) continue;
    best = at;
    least_cost = cost;
  }
  return best;
}

// A comment's lines all start alike, and those of code are indented further after the first.
std::string wrapped(std::string_view text, std::size_t indent, bool is_code) {
  constexpr std::size_t least_room = 40;
  std::string lines;
  for (std::string_view start = is_code ? "" : "// ";; start = is_code ? "    " : start) {
    const std::size_t room = line_width - std::min(indent + start.size(), line_width - least_room);
    const std::size_t end = text.size() <= room ? std::string_view::npos : find_break(text, room, is_code);
    lines.append(indent, ' ').append(start).append(text.substr(0, end)).push_back('\n');
    if (end == std::string_view::npos) return lines;
    text.remove_prefix(end + 1);
  }
}

class KernelPrinter {
 public:
  KernelPrinter(const Kernel& kernel, Reader reader)
      : kernel_(kernel), reader_(reader), names_(names_of(kernel.symbols, reader)) {}

  std::string print() {
    for (const std::string& text : kernel_.comments) write(Comment{text}, {});
    const std::optional<int> blocks = kernel_.blocks_per_multiprocessor;
    line(fmt::format(
        "extern \"C\" __global__ void __launch_bounds__({}{}){}", kernel_.threads(),
        blocks ? fmt::format(", {}", *blocks) : "",
        kernel_.cluster_blocks > 1 ? fmt::format(" __cluster_dims__({}, 1, 1)", kernel_.cluster_blocks) : ""));
    braces(fmt::format("{}({}) ", kernel_.name, fmt::join(kernel_.parameters, ", ")), kernel_.body);
    return std::move(text_);
  }

 private:
  void write(const Comment& comment, const Statements& /*body*/) {
    if (reader_ == Reader::person) text_ += wrapped(comment_text(comment.text), indent_, false);
  }

  void write(const Declaration& declaration, const Statements& /*body*/) {
    line(fmt::format("{} {}{}{};", declaration.type, declaration.name, declaration.value.empty() ? "" : " = ",
                     declaration.value));
  }

  void write(const Assignment& assignment, const Statements& /*body*/) {
    line(fmt::format("{} = {};", assignment.target, assignment.value));
  }

  void write(const FunctionCall& call, const Statements& /*body*/) {
    line(fmt::format("{}({});", call.function, fmt::join(call.arguments, ", ")));
  }

  // Workers and producers wait at different places in the code, which __syncthreads does not allow.
  void write(const Barrier& barrier, const Statements& /*body*/) {
    if (barrier.scope == SyncScope::warp) return line("__syncwarp();");
    if (barrier.scope == SyncScope::cluster) return line("sync_cluster();");
    if (kernel_.producers == 0) return line("__syncthreads();");
    line(barrier.scope == SyncScope::workers ? fmt::format("sync_workers<{}>();", kernel_.workers)
                                             : fmt::format("sync_with_producers<{}>();", kernel_.threads()));
  }

  void write(const Return& /*statement*/, const Statements& /*body*/) { line("return;"); }
  void write(const Scope& /*scope*/, const Statements& body) { braces("", body); }
  void write(const Condition& condition, const Statements& body) { braces("if (" + condition.test + ") ", body); }

  void write(const Loop& loop, const Statements& body) {
    line(loop.unroll == Loop::fully ? "#pragma unroll" : fmt::format("#pragma unroll {}", loop.unroll));
    braces(fmt::format("for ({0} {1} = 0; {1} < {2}; {3}) ", loop.type, loop.counter, loop.end,
                       loop.step == 1 ? "++" + loop.counter : fmt::format("{} += {}", loop.counter, loop.step)),
           body);
  }

  void write(const Retry& retry, const Statements& body) { braces("do ", body, " while (" + retry.test + ");"); }

  void braces(const std::string& head, const Statements& body, const std::string& tail = "") {
    line(head + "{");
    indent_ += 2;
    for (const Statement& statement : body)
      std::visit([&](const auto& what) { write(what, statement.body); }, statement.what);
    indent_ -= 2;
    line("}" + tail);
  }

  void line(std::string_view code) {
    std::string named;
    for (std::size_t at = code.find('$'); at != std::string_view::npos; at = code.find('$')) {
      std::size_t symbol = 0;
      const char* end = std::from_chars(code.data() + at + 1, code.data() + code.size(), symbol).ptr;
      named.append(code.substr(0, at)).append(names_.at(symbol));
      code.remove_prefix(end - code.data());
    }
    text_ += wrapped(named.append(code), indent_, true);
  }

  const Kernel& kernel_;
  Reader reader_;
  std::vector<std::string> names_;
  std::size_t indent_ = 0;
  std::string text_;
};

}  // namespace

std::string print(const Kernel& kernel, Reader reader) { return KernelPrinter(kernel, reader).print(); }

std::string print(const Module& module, Reader reader) {
  std::string text = "namespace ganglion::kernels {\n\n";
  for (const Kernel& kernel : module.kernels) text += print(kernel, reader) + "\n";
  return text + "}  // namespace ganglion::kernels\n";
}

std::string print_comment(std::string_view text) { return wrapped(comment_text(text), 0, false); }

std::string identifier_part(std::string_view text) {
  std::string part;
  for (const char letter : text) {
    const bool is_plain =
        (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || (letter >= '0' && letter <= '9');
    if (is_plain || (!part.empty() && part.back() != '_')) part += is_plain ? letter : '_';
  }
  if (part.ends_with('_')) part.pop_back();
  return part;
}

}  // namespace ganglion::cuda
