// Draws the connections of one projection from a key, once before a run. Whatever decides a connection is a whole
// number or a double, so that the last bits of a device's functions do not matter and every device draws the same.
#pragma once

#include "kernels/core/philox.hpp"
#include "kernels/core/spikes.hpp"
#include "kernels/math/elementwise_double.hpp"
#include "kernels/spiking/scalar_program.hpp"

namespace ganglion::kernels {

// Between 0 and 1, and neither of them.
GANGLION_INLINE double open_uniform(Word bits) { return (static_cast<double>(bits) + 0.5) * 0x1p-32; }

// The random words of one neuron.
struct WordStream {
  Long key;
  int neuron;
  int count = 0;
  RandomBits bits{};

  GANGLION_INLINE Word next() {
    if (count % 4 == 0) bits = random_bits(key, neuron, count / 4);
    const int part = count++ % 4;
    return part == 0 ? bits.x : part == 1 ? bits.y : part == 2 ? bits.z : bits.w;
  }
};

// Evaluates formulas for the connection from i to j.
struct PairMachine {
  enum Variable { i, j, probability = 0, weight = 0, delay };

  const Long* numbers;  // the bits of doubles
  Long key;
  int pre;
  int post;
  int repeat;  // how often this pair has come before
  // NOLINTBEGIN(modernize-avoid-c-arrays)
  double results[2] = {};
  double registers[ScalarInstruction::registers] = {};
  // NOLINTEND(modernize-avoid-c-arrays)

  GANGLION_INLINE void number(int target, int index) { registers[target] = double_of(numbers[index]); }
  GANGLION_INLINE void load(int target, int index) { registers[target] = index == i ? pre : post; }
  GANGLION_INLINE void store(int source, int index) { results[index] = registers[source]; }

  GANGLION_INLINE void draw(int target, int index, bool is_normal) {
    const RandomBits bits =
        philox({Word(pre), Word(post), Word(repeat), Word(index)}, low_word(key + 1), high_word(key + 1));
    registers[target] = is_normal ? sqrt(-2 * log(open_uniform(bits.x))) * cos(6.283185307179586 * open_uniform(bits.y))
                                  : open_uniform(bits.x);
  }

  GANGLION_INLINE void apply(Function function, int target, int a, int b, int c) {
    registers[target] = value(function, registers[a], registers[b], registers[c]);
  }

  GANGLION_INLINE static double value(Function function, double a, double b, double c) {
    switch (function) {
      case Function::identity: return a;
      case Function::tanh: return tanh(a);
      case Function::sigmoid: return 1 / (1 + exp(-a));
      case Function::atan2: return atan2(a, b);
      case Function::expm1: return expm1(a);
      case Function::log1p: return log1p(a);
      case Function::erf: return erf(a);
      default:
        return has_double_form(function) ? double_value(function, a, b, c)
                                         : function_value(function, static_cast<float>(a), static_cast<float>(b), 0);
    }
  }
};

enum class ConnectionRule { probability, formula, count, in_degree, one_to_one };

struct Projection {
  ConnectionRule rule;
  int first_pre;
  int end_pre;
  int first_post;
  int end_post;
  int has_autapses;
  int in_degree;
  DoubleArgument log_of_miss;  // log(1 - probability)
  DoubleArgument key;          // its bits

  GANGLION_INLINE Long random_key() const {
    return static_cast<Long>(static_cast<unsigned long long>(key.high) << 32U | key.low);
  }

  // Whether the neuron has to skip itself among those from `first` to `end`.
  GANGLION_INLINE bool skips(int neuron, int first, int end) const {
    return has_autapses == 0 && neuron >= first && neuron < end;
  }
};

// An element finds the units of one neuron, in their order. Without `targets` it only counts them.
struct DrawTargets {
  Store<int> lengths;
  Table<int> places;
  Store<int> targets;
  Table<Long> numbers;
  Projection projection;
  ScalarProgram probability;

  GANGLION_INLINE void operator()(int row, int /*column*/) const {
    const int pre = projection.first_pre + row;
    const bool skips = projection.skips(pre, projection.first_post, projection.end_post);
    const int choices = projection.end_post - projection.first_post;
    int count = 0;
    const auto connect = [&](int post) {
      if (skips && post == pre) return;
      if (targets) targets[places[row] + count] = post;
      ++count;
    };
    WordStream words{projection.random_key(), pre};
    if (projection.rule == ConnectionRule::one_to_one) {
      connect(projection.first_post + row);
    } else if (projection.rule == ConnectionRule::probability) {
      // The gaps between connections are geometric, so the pairs in between cost nothing.
      for (double choice = -1;;) {
        choice += 1 + floor(log(open_uniform(words.next())) / projection.log_of_miss.value());
        if (!(choice < choices)) break;
        connect(projection.first_post + static_cast<int>(choice));
      }
    } else if (projection.rule == ConnectionRule::formula) {
      PairMachine machine{&numbers[0], projection.random_key(), pre};
      for (machine.post = projection.first_post; machine.post < projection.end_post; ++machine.post) {
        probability.run(machine);
        const double chance = machine.results[PairMachine::probability];
        if (!(chance >= 0) && !(skips && machine.post == pre)) return void(lengths[row] = -1 - machine.post);
        if (open_uniform(words.next()) < chance) connect(machine.post);
      }
    } else {
      // Sums of exponential gaps, scaled to their total, are sorted uniform draws.
      const auto gap = [](WordStream& from) { return 1 + static_cast<Long>(-0x1p24 * log(open_uniform(from.next()))); };
      Long total = 0;
      WordStream ahead = words;
      for (int each = 0; each <= lengths[row]; ++each) total += gap(ahead);
      Long sum = 0;
      for (int each = 0; each < lengths[row]; ++each) {
        sum += gap(words);
        const int last = choices - (skips ? 2 : 1);
        const auto choice = static_cast<int>(static_cast<double>(sum) / static_cast<double>(total) * (last + 1));
        const int post = projection.first_post + (choice < last ? choice : last);
        connect(skips && post >= pre ? post + 1 : post);
      }
    }
    lengths[row] = count;
  }
};
GANGLION_KERNEL(DrawTargets, HasLongElements)

// An element finds the sources of one unit, as the start of a random permutation. The units of a neuron come in no
// order. `lengths` starts at zero.
struct DrawSources {
  Store<int> lengths;
  Table<int> places;
  Store<int> targets;
  Projection projection;

  GANGLION_INLINE void operator()(int row, int /*column*/) const {
    const int post = projection.first_post + row;
    const bool skips = projection.skips(post, projection.first_pre, projection.end_pre);
    const int choices = projection.end_pre - projection.first_pre - (skips ? 1 : 0);
    const RandomBits bits = random_bits(projection.random_key(), post, 0);
    Word half = 3;
    while (Long{1} << 2 * half < choices) ++half;
    for (int each = 0; each < projection.in_degree; ++each) {
      Word choice = each;
      do {
        choice = permuted(choice, half, bits);
      } while (choice >= Word(choices));
      int pre = projection.first_pre + static_cast<int>((choice + Word(random_below(bits.z, choices))) % Word(choices));
      if (skips && pre >= post) ++pre;
      const int count = atomic_increment(lengths[pre - projection.first_pre]);
      if (targets) targets[places[pre - projection.first_pre] + count] = post;
    }
  }

  // A Feistel network on two halves of `half` bits.
  GANGLION_INLINE static Word permuted(Word value, Word half, RandomBits key) {
    Word left = value >> half;
    Word right = value - (left << half);
    for (Word round = 0; round < 6; ++round) {
      Word mixed = (right + key.x + round * (key.y | 1U)) * 0x9E3779B1U;
      mixed = (mixed ^ mixed >> 15U ^ key.w) * 0x85EBCA77U;
      mixed = left ^ (mixed ^ mixed >> 13U) * 0xC2B2AE3DU >> (32 - half);
      left = right;
      right = mixed;
    }
    return left << half | right;
  }
};
GANGLION_KERNEL(DrawSources, HasLongElements)

// An element sorts the connections of one neuron by their units, in place and so by a heap. `weights` may be empty.
struct SortConnections {
  Table<int> places;
  Table<int> lengths;
  Store<int> targets;
  Store<> weights;
  Ring ring;

  GANGLION_INLINE void operator()(int row, int /*column*/) const {
    const Long first = places[row];
    const Long count = lengths[row];
    const auto post = [&](Long i) { return ring.post(targets[first + i]); };
    const auto swap = [&](Long i, Long j) {
      const auto exchange = [&](auto values) {
        const auto held = values[first + i];
        values[first + i] = values[first + j];
        values[first + j] = held;
      };
      exchange(targets);
      if (weights) exchange(weights);
    };
    const auto sink = [&](Long parent, Long end) {
      for (Long child = 2 * parent + 1; child < end; parent = child, child = 2 * parent + 1) {
        if (child + 1 < end) child += post(child) < post(child + 1) ? 1 : 0;
        if (post(parent) >= post(child)) return;
        swap(parent, child);
      }
    };
    Long sorted = 1;
    while (sorted < count && post(sorted - 1) <= post(sorted)) ++sorted;
    if (sorted >= count) return;
    for (Long parent = count / 2; parent-- > 0;) sink(parent, count);
    for (Long end = count - 1; end > 0; --end) {
      swap(0, end);
      sink(0, end);
    }
  }
};
GANGLION_KERNEL(SortConnections, HasLongElements)

// An element gives the connections of one neuron their weights and delays, and sums them up in a row of `summaries`.
struct DrawValues {
  enum Summary { shortest_delay, longest_delay, largest_weight, is_bad, bad_post, bad_repeat, width };

  Table<int> places;
  Table<int> lengths;
  Store<int> targets;
  Store<> weights;
  Store<int> summaries;
  Table<Long> numbers;
  Projection projection;
  Ring ring;  // with as many slots as a delay may have
  ScalarProgram values;

  GANGLION_INLINE static bool is_delay(double steps, int most) { return rint(steps) >= 1 && rint(steps) <= most; }
  GANGLION_INLINE static bool is_weight(double weight) { return fabs(weight) <= -lowest_float; }

  GANGLION_INLINE void operator()(int row, int /*column*/) const {
    int* summary = &summaries[Long{row} * width];
    int shortest = ring.slots;
    int longest = 0;
    float largest = 0;
    summary[is_bad] = 0;
    PairMachine machine{&numbers[0], projection.random_key(), projection.first_pre + row, -1};
    for (int place = places[row]; place < places[row] + lengths[row]; ++place) {
      machine.repeat = targets[place] == machine.post ? machine.repeat + 1 : 0;
      machine.post = targets[place];
      values.run(machine);
      if (!is_delay(machine.results[PairMachine::delay], ring.slots) ||
          !is_weight(machine.results[PairMachine::weight])) {
        summary[is_bad] = 1;
        summary[bad_post] = machine.post;
        summary[bad_repeat] = machine.repeat;
        return;
      }
      const auto delay = static_cast<int>(rint(machine.results[PairMachine::delay]));
      targets[place] = ring.target(machine.post, delay);
      weights[place] = static_cast<float>(machine.results[PairMachine::weight]);
      shortest = delay < shortest ? delay : shortest;
      longest = delay > longest ? delay : longest;
      largest = at_least(largest, fabsf(weights[place]));
    }
    summary[shortest_delay] = shortest;
    summary[longest_delay] = longest;
    summary[largest_weight] = static_cast<int>(bits_of(largest));
  }
};
GANGLION_KERNEL(DrawValues, HasLongElements)

struct FindCommonWeights {
  Table<int> starts;
  Table<> weights;
  Out<> common_weights;

  GANGLION_INLINE void operator()(int row, int column) const {
    int place = starts[row];
    const float first = place < starts[row + 1] ? weights[place] : 0;
    while (place < starts[row + 1] && weights[place] == first) ++place;
    common_weights(row, column) = place == starts[row + 1] ? first : not_a_number();
  }
};
GANGLION_KERNEL(FindCommonWeights, HasLongElements)

// Sums the weights between some presynaptic neurons and some units. The lists that `starts` divides are those of each
// neuron, or with `ids` those of each unit, and each is sorted by the other end, which is in `ends`.
struct PictureConnections {
  Table<int> starts;
  Table<int> ids;
  Table<int> ends;
  Table<> weights;
  Out<> picture;
  int neurons;
  int units;
  int neurons_of_a_row;
  int units_of_a_column;
  int end_mask;

  GANGLION_INLINE void operator()(int row, int column) const {
    const int lists = ids ? units_of_a_column : neurons_of_a_row;
    const int others = ids ? neurons_of_a_row : units_of_a_column;
    const int first_list = (ids ? column : row) * lists;
    const int first_other = (ids ? row : column) * others;
    const auto id = [&](int place) { return ids ? ids[place] : place; };
    const auto other = [&](int place) { return (ends[id(place)] & end_mask) - first_other; };
    double total = 0;
    for (int list = first_list; list - first_list < lists && list < (ids ? units : neurons); ++list) {
      const int end = starts[list + 1];
      int place = partition_point(starts[list], end, [&](int each) { return other(each) < 0; });
      for (; place < end && other(place) < others; ++place) total += weights[id(place)];
    }
    picture(row, column) = static_cast<float>(total);
  }
};
GANGLION_KERNEL(PictureConnections, HasLongElements)

}  // namespace ganglion::kernels
