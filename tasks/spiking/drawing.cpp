#include "tasks/spiking/drawing.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.hpp"
#include "base/text.hpp"

namespace ganglion::spiking {
namespace {

using kernels::ConnectionRule;
using kernels::DrawValues;
using kernels::PairMachine;

static_assert(sizeof(double) == sizeof(kernels::Long));

PairMachine evaluated(const ScalarCode& code, const Projection& projection, int pre, int post, int repeat) {
  std::vector<kernels::Long> numbers;
  for (const double number : code.numbers) numbers.push_back(kernels::bits_of(number));
  PairMachine machine{numbers.data(), projection.settings.random_key(), pre, post, repeat};
  code.program.run(machine);
  return machine;
}

// By inversion from the mode outwards. The standard library's would differ between its versions.
std::int64_t binomial(std::int64_t trials, double chance, double uniform) {
  if (chance >= 1 || chance <= 0 || trials == 0) return chance >= 1 ? trials : 0;
  const auto n = static_cast<double>(trials);
  const double mode = std::min(n, std::floor((n + 1) * chance));
  const auto log_factorial = [](double x) {
    int sign = 0;
    return lgammal_r(x + 1, &sign);
  };
  auto above = static_cast<double>(std::exp(log_factorial(n) - log_factorial(mode) - log_factorial(n - mode) +
                                            mode * std::log(static_cast<long double>(chance)) +
                                            (n - mode) * std::log1p(static_cast<long double>(-chance))));
  double below = above;
  double left = uniform - above;
  const double odds = chance / (1 - chance);
  for (double gap = 1; left >= 0 && above + below > 1e-18; ++gap) {
    above *= std::max(0.0, n - mode - gap + 1) / (mode + gap) * odds;
    left -= above;
    if (left < 0) return static_cast<std::int64_t>(mode + gap);
    below *= std::max(0.0, mode - gap + 1) / (n - mode + gap) / odds;
    left -= below;
    if (left < 0) return static_cast<std::int64_t>(mode - gap);
  }
  return static_cast<std::int64_t>(mode);
}

// Each connection is equally likely between any pair that may have one.
std::vector<int> share_out_count(const Projection& projection) {
  const kernels::Projection& own = projection.settings;
  const auto choices = [&](int pre) {
    return projection.units() - (own.skips(pre, own.first_post, own.end_post) ? 1 : 0);
  };
  std::int64_t pairs = 0;
  for (int pre = own.first_pre; pre < own.end_pre; ++pre) pairs += choices(pre);
  std::vector<int> lengths;
  std::int64_t left = projection.count;
  for (int pre = own.first_pre; pre < own.end_pre; pairs -= choices(pre++)) {
    const double uniform = kernels::open_uniform(kernels::random_bits(own.random_key() + 2, 0, pre).x);
    const double share = choices(pre) == 0 ? 0 : choices(pre) / static_cast<double>(pairs);
    left -= lengths.emplace_back(static_cast<int>(binomial(left, share, uniform)));
  }
  return lengths;
}

double bound_on_in_degree(const Projection& projection) {
  // Twelve deviations, beyond which a sum still has a factor of two to spare.
  const auto likely_most = [](double mean) { return mean + 12 * std::sqrt(mean) + 40; };
  switch (projection.settings.rule) {
    case ConnectionRule::one_to_one: return 1;
    case ConnectionRule::in_degree: return projection.settings.in_degree;
    case ConnectionRule::formula: return projection.neurons();
    case ConnectionRule::count: return likely_most(static_cast<double>(projection.count) / projection.units());
    default: return std::min<double>(projection.neurons(), likely_most(projection.probability * projection.neurons()));
  }
}

bool share_units(const Projection& a, const Projection& b) {
  return a.settings.first_post < b.settings.end_post && b.settings.first_post < a.settings.end_post;
}

void require_few_enough(double connections) {
  if (connections > static_cast<double>(largest_block))
    refuse("it would have about {:.3g} connections, and a node holds at most {}", connections,
           with_commas(largest_block));
}

class Drawer {
 public:
  Drawer(const std::vector<Projection>& projections, const ConnectionBlocks& blocks, Wiring& wiring, NodeSetup& setup)
      : blocks_(blocks),
        wiring_(wiring),
        setup_(setup),
        memory_(setup.memory()),
        lengths_(setup.add_temporary("lengths", {wiring.neurons}, ElementType::i32)),
        places_(setup.add_temporary("places", {wiring.neurons}, ElementType::i32)),
        summaries_(setup.add_temporary("summaries", {wiring.neurons, DrawValues::width}, ElementType::i32)),
        numbers_(setup.add_temporary("numbers", {kernels::ScalarProgram::longest}, ElementType::i64)) {
    // In this order a neuron's connections are mostly sorted as they come.
    for (const Projection& projection : projections) order_.push_back(&projection);
    std::ranges::stable_sort(order_, {}, [](const Projection* each) { return each->settings.first_post; });
  }

  void draw() {
    require_room();
    std::vector<std::vector<int>> lengths;
    std::vector<std::int64_t> totals(wiring_.neurons);
    for (const Projection* projection : order_) {
      for (int pre = projection->settings.first_pre; const int length : lengths.emplace_back(count(*projection)))
        totals[pre++] += length;
    }
    wiring_.connections = std::accumulate(totals.begin(), totals.end(), std::int64_t{0});
    require_few_enough(static_cast<double>(wiring_.connections));
    require_room();
    for (const BlockRef& block : {blocks_.targets, blocks_.weights})
      setup_.block(block).shape = {std::max<std::int64_t>(wiring_.connections, 1)};
    std::vector<int> starts{0};
    for (const std::int64_t total : totals) starts.push_back(starts.back() + static_cast<int>(total));
    memory_.write_part(blocks_.starts.id(), 0, std::span(starts));

    wiring_.shortest_delay = wiring_.longest_possible_delay();
    wiring_.longest_delay = 1;
    wiring_.largest_weight = 0;
    std::vector<int> next = starts;
    for (std::size_t index = 0; index < order_.size(); ++index) {
      const auto own = std::span(next).subspan(order_[index]->settings.first_pre, lengths[index].size());
      fill(*order_[index], own, lengths[index]);
      std::ranges::transform(own, lengths[index], own.begin(), std::plus{});
    }
    wiring_.shortest_delay = std::clamp(wiring_.shortest_delay, 1, wiring_.longest_delay);
    if (!has_interleaved_units()) return;
    const std::vector<int> whole(totals.begin(), totals.end());
    memory_.write_part(lengths_.id(), 0, std::span(whole));
    launch(kernels::SortConnections{blocks_.starts, lengths_, blocks_.targets, blocks_.weights, wiring_.ring(1)},
           wiring_.neurons);
  }

 private:
  template <class Kernel>
  void launch(const Kernel& kernel, int rows) {
    run_once(memory_, [&](Commands& commands) { commands.launch(kernel, rows, 1); });
  }

  void require_room() const {
    const std::size_t bytes = wiring_.connections * (sizeof(int) + sizeof(float));
    if (bytes <= memory_.device().free_bytes()) return;
    refuse("its {} connections take {}, and {} has {} free", with_commas(wiring_.connections), bytes_text(bytes),
           memory_.device().description(), bytes_text(memory_.device().free_bytes()));
  }

  bool has_interleaved_units() const {
    return std::ranges::any_of(order_, [&](const Projection* a) {
      return std::ranges::any_of(order_, [&](const Projection* b) {
        return a != b && share_units(*a, *b) && a->settings.first_pre < b->settings.end_pre &&
               b->settings.first_pre < a->settings.end_pre;
      });
    });
  }

  void write_numbers(const ScalarCode& code) {
    if (!code.numbers.empty()) memory_.write_part(numbers_.id(), 0, std::span(code.numbers));
  }

  // Without `targets` it counts.
  void find_units(const Projection& projection, const BlockRef& targets) {
    if (projection.settings.rule != ConnectionRule::in_degree) {
      write_numbers(projection.chance);
      return launch(
          kernels::DrawTargets{lengths_, places_, targets, numbers_, projection.settings, projection.chance.program},
          projection.neurons());
    }
    memory_.reset(lengths_.id());
    launch(kernels::DrawSources{lengths_, places_, targets, projection.settings}, projection.units());
    if (targets)
      launch(kernels::SortConnections{places_, lengths_, targets, {}, wiring_.ring(1)}, projection.neurons());
  }

  std::vector<int> count(const Projection& projection) {
    if (projection.settings.rule == ConnectionRule::count) return share_out_count(projection);
    find_units(projection, {});
    std::vector<int> lengths(projection.neurons());
    memory_.read_part(lengths_.id(), 0, std::span(lengths));
    for (int pre = projection.settings.first_pre; const int length : lengths) {
      if (length < 0) {
        projection.chance_of(pre, -1 - length);
        refuse("{} gives a probability at the very edge of its range", projection.what);
      }
      ++pre;
    }
    return lengths;
  }

  void fill(const Projection& projection, std::span<const int> places, std::span<const int> lengths) {
    memory_.write_part(places_.id(), 0, places);
    memory_.write_part(lengths_.id(), 0, lengths);
    find_units(projection, blocks_.targets);
    write_numbers(projection.values);
    const int most = wiring_.longest_possible_delay();
    launch(DrawValues{places_, lengths_, blocks_.targets, blocks_.weights, summaries_, numbers_, projection.settings,
                      wiring_.ring(most), projection.values.program},
           projection.neurons());
    std::vector<std::array<int, DrawValues::width>> summaries(projection.neurons());
    memory_.read_part(summaries_.id(), 0, std::span(summaries));
    for (int pre = projection.settings.first_pre; const auto& summary : summaries) {
      if (summary[DrawValues::is_bad] != 0) {
        projection.values_of(pre, summary[DrawValues::bad_post], summary[DrawValues::bad_repeat], most);
        refuse("{} gives a weight or a delay at the very edge of its range", projection.what);
      }
      wiring_.shortest_delay = std::min(wiring_.shortest_delay, summary[DrawValues::shortest_delay]);
      wiring_.longest_delay = std::max(wiring_.longest_delay, summary[DrawValues::longest_delay]);
      wiring_.largest_weight =
          std::max(wiring_.largest_weight, std::bit_cast<float>(summary[DrawValues::largest_weight]));
      ++pre;
    }
  }

  const ConnectionBlocks& blocks_;
  Wiring& wiring_;
  NodeSetup& setup_;
  Memory& memory_;
  BlockRef lengths_;
  BlockRef places_;
  BlockRef summaries_;
  BlockRef numbers_;
  std::vector<const Projection*> order_;
};

// Adds what some of its pairs show to `wiring`, and returns about how many connections it has.
double sample(const Projection& projection, Wiring& wiring) {
  const kernels::Projection& own = projection.settings;
  const int samples = own.rule == ConnectionRule::formula ? 4096 : 32;
  double chances = 0;
  for (int each = 0; each < samples; ++each) {
    const kernels::RandomBits bits = kernels::random_bits(0, 0, each);
    const int pre = own.first_pre + kernels::random_below(bits.x, projection.neurons());
    const int post =
        own.first_post + (own.rule == ConnectionRule::one_to_one ? pre - own.first_pre
                                                                 : kernels::random_below(bits.y, projection.units()));
    if (own.has_autapses == 0 && pre == post) continue;
    const double chance = own.rule == ConnectionRule::formula ? std::min(1.0, projection.chance_of(pre, post)) : 1;
    chances += chance;
    // A pair that is hardly ever connected may well have a formula's worst values.
    if (chance < 0.01) continue;
    const auto [weight, delay] = projection.values_of(pre, post, 0, wiring.longest_possible_delay());
    wiring.shortest_delay = std::min(wiring.shortest_delay, delay);
    wiring.longest_delay = std::max(wiring.longest_delay, delay);
    wiring.largest_weight = std::max(wiring.largest_weight, std::abs(weight));
  }
  const double pairs = static_cast<double>(projection.neurons()) * projection.units();
  switch (own.rule) {
    case ConnectionRule::one_to_one: return projection.units();
    case ConnectionRule::in_degree: return static_cast<double>(own.in_degree) * projection.units();
    case ConnectionRule::count: return static_cast<double>(projection.count);
    case ConnectionRule::formula: return chances / samples * pairs;
    default: return projection.probability * pairs;
  }
}

}  // namespace

Projection::Values Projection::values_of(int pre, int post, int repeat, int longest_delay) const {
  const PairMachine machine = evaluated(values, *this, pre, post, repeat);
  const double weight = machine.results[PairMachine::weight];
  const double delay = machine.results[PairMachine::delay];
  const std::string start = fmt::format("{} gives the connection from {} to {}", what, pre, post);
  if (!DrawValues::is_weight(weight)) throw LineError(line, fmt::format("{} the weight {:.6g}", start, weight));
  if (!DrawValues::is_delay(delay, longest_delay)) {
    throw LineError(line,
                    fmt::format("{} the delay {:.6g}; a delay is {}", start, delay,
                                delay > 1 ? fmt::format("at most {} with so many units", counted(longest_delay, "step"))
                                          : "at least 1 step, which max(1, ...) makes sure of"));
  }
  return {static_cast<float>(weight), static_cast<int>(std::rint(delay))};
}

double Projection::chance_of(int pre, int post) const {
  const double result = evaluated(chance, *this, pre, post, 0).results[PairMachine::probability];
  if (result >= 0) return result;
  throw LineError(line,
                  fmt::format("{} gives the connection from {} to {} the probability {:.6g}", what, pre, post, result));
}

void estimate_connections(const std::vector<Projection>& projections, Wiring& wiring) {
  wiring.first_neuron = wiring.neurons;
  wiring.shortest_delay = wiring.longest_possible_delay();
  double connections = 0;
  for (const Projection& projection : projections) {
    connections += sample(projection, wiring);
    wiring.first_neuron = std::min(wiring.first_neuron, projection.settings.first_pre);
    wiring.end_neuron = std::max(wiring.end_neuron, projection.settings.end_pre);
    double in_degree = 0;
    for (const Projection& other : projections)
      in_degree += share_units(projection, other) ? bound_on_in_degree(other) : 0;
    wiring.largest_in_degree =
        std::max(wiring.largest_in_degree, static_cast<std::int64_t>(std::min<double>(in_degree, largest_block)));
  }
  require_few_enough(connections);
  wiring.connections = std::llround(connections);
  wiring.shortest_delay = std::min(wiring.shortest_delay, wiring.longest_delay);
}

void draw_connections(const std::vector<Projection>& projections, const ConnectionBlocks& blocks, Wiring& wiring,
                      NodeSetup& setup) {
  Drawer(projections, blocks, wiring, setup).draw();
}

ConnectionList draw_on_host(const std::vector<Projection>& projections, Wiring wiring) {
  const std::unique_ptr<Device> cpu = open_cpu();
  std::vector<Block> all;
  Memory memory(*cpu, all, false);
  NodeSetup setup(all, memory);
  const ConnectionBlocks blocks{setup.add_temporary("starts", {wiring.neurons + 1}, ElementType::i32),
                                setup.add_temporary("targets", {1}, ElementType::i32),
                                setup.add_temporary("weights", {1}, ElementType::f32)};
  draw_connections(projections, blocks, wiring, setup);

  ConnectionList list{.post = std::vector<int>(wiring.connections), .weights = std::vector<float>(wiring.connections)};
  std::vector<int> starts(wiring.neurons + 1);
  memory.read_part(blocks.starts.id(), 0, std::span(starts));
  memory.read_part(blocks.targets.id(), 0, std::span(list.post));
  memory.read_part(blocks.weights.id(), 0, std::span(list.weights));
  for (int pre = 0; pre < wiring.neurons; ++pre) list.pre.resize(starts[pre + 1], pre);
  const kernels::Ring ring = wiring.ring(1);
  for (int& target : list.post) {
    list.delay.push_back(ring.delay(target));
    target = ring.post(target);
  }
  return list;
}

}  // namespace ganglion::spiking
