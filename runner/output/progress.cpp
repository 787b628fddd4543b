#include "runner/output/progress.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/text.hpp"
#include "engine/project/data_paths.hpp"
#include "runner/output/messages.hpp"
#include "runner/output/table.hpp"

namespace ganglion::runner {
namespace {

// The source with the longest epochs.
std::optional<DataSource> main_source(const Model& model) {
  std::optional<DataSource> main;
  for (const BuiltNode& node : model.nodes) {
    if (node.source && node.source->rows > 0 &&
        (!main || node.source->rows / node.source->batch > main->rows / main->batch))
      main = node.source;
  }
  return main;
}

// The least of 1, 2, 5, 10, 20 and so on that divides `count` into a screenful of lines.
std::int64_t round_period(std::int64_t count) {
  constexpr std::int64_t most_lines = 20;
  for (std::int64_t decade = 1;; decade *= 10) {
    for (const int digit : {1, 2, 5}) {
      if (count / (digit * decade) <= most_lines) return digit * decade;
    }
  }
}

std::int64_t epochs_in(std::int64_t steps, const DataSource& source) {
  return steps / source.rows * source.batch + steps % source.rows * source.batch / source.rows;
}

// Lines of progress would cut such text into pieces, and the bar would erase it.
bool prints_beside_progress(const Model& model) {
  const auto prints = [](const Node& node) {
    return node.type != nullptr && find_named(node.type->tasks, "print") != nullptr &&
           !node.tasks_off.contains("print");
  };
  struct stat output {};
  struct stat errors {};
  return std::ranges::any_of(model.graph.nodes, prints) && fstat(STDOUT_FILENO, &output) == 0 &&
         fstat(STDERR_FILENO, &errors) == 0 && output.st_dev == errors.st_dev && output.st_ino == errors.st_ino;
}

std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

bool has_terminal() { return isatty(STDERR_FILENO) != 0 && environment_variable("TERM") != "dumb"; }

Progress::Progress(const Model& model, const std::vector<std::string>& addresses, std::int64_t steps_done,
                   std::int64_t last_step)
    : first_step_(steps_done), last_step_(last_step), source_(main_source(model)) {
  const auto is_objective = [](const BuiltNode& node) { return static_cast<bool>(node.measures.objective); };
  const auto objective = std::ranges::find_if(model.nodes, is_objective);
  const bool one_loss = std::ranges::count_if(model.nodes, is_objective) == 1;
  for (const std::string& address : addresses) {
    labels_.push_back(one_loss && model.block_at(address) == objective->measures.objective.id() ? "loss"
                                                                                                : printable(address));
  }
  if (prints_beside_progress(model)) {
    labels_.clear();
    terminal_ = false;
  }
  of_period_.sums.resize(labels_.size());
  of_bar_ = of_period_;

  // Thousands of tiny epochs would only flood the screen.
  constexpr std::int64_t plenty = 100;
  const std::int64_t count = source_ ? epochs_in(last_step - steps_done, *source_) : last_step - steps_done;
  if (!source_ || (count > plenty && source_->rows / source_->batch < plenty)) period_ = round_period(count);
}

Progress::~Progress() { erase_bar(); }

std::int64_t Progress::period_of(std::int64_t step) const {
  return (source_ ? epochs_in(step, *source_) : step) / period_;
}

void Progress::add(const Trace& trace) {
  for (std::int64_t row = 0; row < trace.steps && !labels_.empty(); ++row) {
    for (std::size_t block = 0; block < labels_.size(); ++block) {
      const std::int64_t width = trace.blocks[block].shape[1];
      const std::span<const float> values = trace.blocks[block].values<float>().subspan(row * width, width);
      const double mean = std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(width);
      of_period_.sums[block] += mean;
      of_bar_.sums[block] += mean;
    }
    ++of_period_.steps;
    ++of_bar_.steps;
    const std::int64_t step = trace.first_step + row;
    if (period_of(step) > period_of(step - 1) || step == last_step_) end_period(step);
  }
  if (terminal_ && Clock::now() - drawn_ > std::chrono::milliseconds(100)) draw_bar(trace.first_step + trace.steps - 1);
}

std::string Progress::take_text(Means& means) const {
  std::string text;
  for (std::size_t block = 0; block < labels_.size(); ++block) {
    text += fmt::format("  {} {:.4g}", labels_[block],
                        std::exchange(means.sums[block], 0) / static_cast<double>(means.steps));
  }
  means.steps = 0;
  return text;
}

void Progress::end_period(std::int64_t step) {
  const bool ends_epoch = source_ && epochs_in(step, *source_) > epochs_in(step - 1, *source_);
  const std::string epoch = ends_epoch ? fmt::format("epoch {}  ", with_commas(epochs_in(step, *source_))) : "";
  erase_bar();
  tell("{}step {}{}\n", epoch, with_commas(step), take_text(of_period_));
  drawn_ = {};
}

void Progress::interject(const std::string& line) {
  erase_bar();
  tell("{}", line);
  drawn_ = {};
}

void Progress::draw_bar(std::int64_t step) {
  constexpr int cells = 20;
  drawn_ = Clock::now();
  const auto done = static_cast<double>(step - first_step_);
  const double share = done / static_cast<double>(last_step_ - first_step_);
  const double rate = done / std::max(1e-9, std::chrono::duration<double>(drawn_ - start_).count());
  std::string line = fmt::format("[{:<{}}] {:3.0f}%  {} steps/s  {} left{}",
                                 std::string(static_cast<std::size_t>(share * cells), '#'), cells, 100 * share,
                                 rate < 10 ? fmt::format("{:.2f}", rate) : with_commas(static_cast<std::int64_t>(rate)),
                                 duration_text(static_cast<double>(last_step_ - step) / rate), take_text(of_bar_));
  // A line that wraps cannot be erased.
  while (line.size() >= terminal_width() || !is_utf8(line)) line.pop_back();
  tell("\r{}\033[K", line);
}

void Progress::erase_bar() const {
  if (terminal_) std::fputs("\r\033[K", stderr);
}

}  // namespace ganglion::runner
