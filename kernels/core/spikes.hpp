// Event-driven synapses. A spike adds the weights of its neuron's connections to a ring, which has a cell for each
// target and each coming step. The cells are whole numbers, so a sum is the same in any order.
//
// The resident kernel replaces these three kernels by a SpikeRoute, which is why the engine knows them.
#pragma once

#include "kernels/core/kernel.hpp"
#include "kernels/core/sparse.hpp"

#ifdef __CUDACC__
#include "kernels/core/segments.cuh"
#endif

namespace ganglion::kernels {

// A term is a weight times a spike's value times `scale`, which is a power of two. From 2^24 on such a float is an even
// whole number, and goes into its cell as it is. A smaller one is scaled further and goes into a second ring, of fine
// cells. It sets the lowest bit of the coarse cell, so the fine one is read only where it is needed.
struct FixedPoint {
  static constexpr float least_coarse_term = 0x1p24F;

  float scale;
  float fine_scale;
  float largest_term;  // of which no cell can get so many that it overflows

  // On the CPU only one thread has each target.
  GANGLION_INLINE void add(float term, Long& coarse, Long& fine) const {
#ifdef __CUDACC__
    const auto bits = [](Long& cell) { return reinterpret_cast<unsigned long long*>(&cell); };
    if (fabsf(term) >= least_coarse_term) {
      atomicAdd(bits(coarse), static_cast<Long>(term));
    } else if (term != 0) {
      atomicAdd(bits(fine), static_cast<Long>(term * fine_scale));
      atomicOr(bits(coarse), 1);
    }
#else
    if (fabsf(term) >= least_coarse_term) [[likely]] {
      coarse += static_cast<Long>(term);
    } else if (term != 0) {
      fine += static_cast<Long>(term * fine_scale);
      coarse |= 1;
    }
#endif
  }

  GANGLION_INLINE float sum(Long coarse) const { return static_cast<float>(coarse) * (1 / scale); }

  GANGLION_INLINE float sum(Long coarse, Long fine) const {
    return static_cast<float>((static_cast<double>(coarse - 1) + static_cast<double>(fine) * (1 / fine_scale)) *
                              (1 / scale));
  }
};

// The ring is [slots, batch, units]. A target is a connection's unit, and above `post_bits` its delay less one.
struct Ring {
  int slots;  // the longest delay
  int batch;
  int units;
  int post_bits;
  FixedPoint fixed;

  GANGLION_INLINE int post(int target) const { return static_cast<int>(Word(target) & ((1U << post_bits) - 1)); }
  GANGLION_INLINE int delay(int target) const { return static_cast<int>(Word(target) >> post_bits) + 1; }
  GANGLION_INLINE int target(int post, int delay) const {
    return static_cast<int>(Word(delay - 1) << post_bits | Word(post));
  }

  // At most `slots` steps after the slot `now`.
  GANGLION_INLINE int later(int now, int steps) const {
    return slots == 1 ? 0 : steps < slots - now ? now + steps : steps - (slots - now);
  }

  GANGLION_INLINE int cell(int slot, int row, int unit) const { return (slot * batch + row) * units + unit; }
};

// `is_empty` may be missing. It has a byte for each cell, which is 1 only if that cell is zero. Where few spikes
// arrive, the CPU looks through these and not through the cells.
struct TakeArrivals {
  Store<Long> coarse;
  Store<Long> fine;
  Store<Byte> is_empty;
  One<Long> runs;
  Out<> output;
  Ring ring;

  GANGLION_INLINE void operator()(int row, int column) const {
    const int cell = ring.cell(static_cast<int>(*runs % ring.slots), row, column);
    output(row, column) = coarse[cell] != 0 ? take(cell) : 0;
  }

  GANGLION_INLINE float take(int cell) const {
    const Long sum = coarse[cell];
    coarse[cell] = 0;
    if ((sum & 1) == 0) return ring.fixed.sum(sum);
    const Long rest = fine[cell];
    fine[cell] = 0;
    return ring.fixed.sum(sum, rest);
  }

#ifndef __CUDACC__
  GANGLION_INLINE void run_of_columns(int row, int first, int end) const {
    const int start = ring.cell(static_cast<int>(*runs % ring.slots), row, 0);
    if (!is_empty) {
      for (int column = first; column < end; ++column) output(row, column) = take(start + column);
      return;
    }
    std::fill(&output(row, first), &output(row, first) + (end - first), 0.0F);
    each_where<true>(&is_empty[start], first, end, [&](int column) { output(row, column) = take(start + column); });
    std::fill(&is_empty[start + first], &is_empty[start + first] + (end - first), 1);
  }
#endif
};
GANGLION_KERNEL(TakeArrivals, DoesRunsOfColumns)

// Which neurons' spikes are kept, and for how many steps. The bits are [slots, batch, words], and the values
// [slots, batch, neurons].
struct SpikeHistory {
  int slots;
  int batch;
  int neurons;
  int first;  // the others have no connections
  int end;
  float largest_value;

  GANGLION_INLINE int words() const { return words_for(neurons); }
  GANGLION_INLINE bool has(int neuron) const { return neuron >= first && neuron < end; }
  GANGLION_INLINE bool allows(float value) const { return fabsf(value) <= largest_value; }
};

// Keeps the first run that fails, counted from 1.
GANGLION_INLINE void note_failure(Long& failed_run, Long run) {
  if (failed_run == 0) failed_run = run + 1;
}

// Sets a bit for each neuron that spikes, and keeps its value.
struct MarkSpikes {
  In<> spikes;
  One<Long> runs;
  Store<int> bits;
  Store<> values;
  Store<Long> failed_run;  // without it, any value is kept
  Store<Long> now;         // gets `runs`, so that those can be advanced beside the delivery; may be empty
  SpikeHistory history;

  GANGLION_INLINE int line(int row) const { return static_cast<int>(*runs % history.slots) * history.batch + row; }

  GANGLION_INLINE bool keeps(int line, int column, float value) const {
    if (!history.has(column)) return false;
    if (failed_run && !history.allows(value)) {
      note_failure(failed_run[0], *runs);
      return false;
    }
    values[line * history.neurons + column] = value;
    return true;
  }

  GANGLION_INLINE void operator()(int row, int column) const {
    if (now && row == 0 && column == 0) now[0] = *runs;
    const bool is_set = spikes(row, column) != 0 && keeps(line(row), column, spikes(row, column));
    int& word = bits[line(row) * history.words() + column / word_bits];
    const auto bit = static_cast<int>(1U << (column % word_bits));
    if (is_set == ((word & bit) != 0)) return;
#ifdef __CUDACC__
    atomicXor(&word, bit);
#else
    word ^= bit;
#endif
  }

#ifndef __CUDACC__
  GANGLION_INLINE void run_of_columns(int row, int first, int end) const {
    if (now && row == 0 && first == 0) now[0] = *runs;
    const int own = line(row);
    int* words = &bits[own * history.words()];
    std::fill(words + first / word_bits, words + words_for(end), 0);
    each_nonzero(&spikes(row, 0), std::max(first, history.first), std::min(end, history.end), [&](int column) {
      if (keeps(own, column, spikes(row, column)))
        words[column / word_bits] |= static_cast<int>(1U << (column % word_bits));
    });
  }
#endif
};
GANGLION_KERNEL(MarkSpikes, DoesRunsOfColumns)

// How the `teams` rows of a launch share out the connections of all spikes. On a GPU a warp takes the spikes of 1,024
// neurons, and one of `chunks` parts of their connections. On the CPU a thread takes a range of the targets.
struct Sharing {
  int teams;
  int chunks;

  GANGLION_INLINE int edge(int team, int count) const { return static_cast<int>(Long{count} * team / teams); }

#ifdef __CUDACC__
  // `word(i)` gives the bits of `words` words, and `segment(i, bit)` the connections of a spike.
  template <int Together, class Bits, class Find, class Load, class Use>
  GANGLION_INLINE void each_connection(Team team, int row, int words, Bits word, Find segment, Load load,
                                       Use use) const {
    const int warps = team.threads / warp_lanes;
    const int groups = (words + warp_lanes - 1) / warp_lanes;
    for (int item = row * warps + threadIdx.x / warp_lanes; item < groups * chunks; item += teams * warps) {
      const int index = item % groups * warp_lanes + threadIdx.x % warp_lanes;
      for (Word bits = index < words ? word(index) : 0; __any_sync(~0U, bits != 0);) {
        Segment own = bits != 0 ? segment(index, take_lowest_bit(bits)) : Segment{};
        const int length = (own.end - own.first + chunks - 1) / chunks;
        own.first += min(item / groups * length, own.end - own.first);
        own.end = own.first + min(length, own.end - own.first);
        each_place<Together>(own, load, use);
      }
    }
  }
#endif
};

struct Synapse {
  int target;
  float weight;
};

// The connections of neuron i lie from starts[i] to starts[i + 1], in the order of their units.
struct DeliverSpikes {
  Table<int> bits;
  Table<> values;
  Table<Long> now;
  Table<int> starts;
  Table<int> targets;
  Table<> weights;
  Table<> common_weights;  // of each neuron's connections, or NaN if they differ
  Store<Long> coarse;
  Store<Long> fine;
  Store<Byte> is_empty;
  Ring ring;
  SpikeHistory history;
  Sharing sharing;
  int shortest_delay;

#ifdef __CUDACC__
  GANGLION_INLINE void add(Synapse synapse, float scaled_value, int slot, int row) const {
    const int cell = ring.cell(ring.later(slot, ring.delay(synapse.target)), row, ring.post(synapse.target));
    ring.fixed.add(synapse.weight * scaled_value, coarse[cell], fine[cell]);
  }

  GANGLION_INLINE Synapse synapse(int place) const { return {targets[place], weights[place]}; }

  GANGLION_INLINE void operator()(Team team, int team_number, int /*columns*/) const {
    const auto slot = static_cast<int>(now[0] % ring.slots);
    sharing.each_connection<4>(
        team, team_number, history.batch * history.words(), [&](int word) { return bits[word]; },
        [&](int word, int bit) {
          const int row = word / history.words();
          const int neuron = word % history.words() * word_bits + bit;
          return Segment{starts[neuron], starts[neuron + 1], values[row * history.neurons + neuron] * ring.fixed.scale,
                         row};
        },
        [&](int place) { return synapse(place); },
        [&](Synapse each, float value, int row) { add(each, value, slot, row); });
  }
#else
  GANGLION_INLINE void operator()(Team /*team*/, int team_number, int columns) const {
    whole_rows(team_number, team_number + 1, columns);
  }

  // Connections are spread evenly more often than not, so the search starts where they would put it.
  GANGLION_INLINE int first_onto(int unit, int first, int end) const {
    if (unit == 0 || unit == ring.units || first == end) return unit == 0 ? first : end;
    const auto is_below = [&](int place) { return ring.post(targets[place]) < unit; };
    const int guess = first + static_cast<int>(Long{end - first} * unit / ring.units);
    int low = guess;
    int high = guess;
    for (Long gap = 16; low > first && !is_below(low - 1); gap *= 4)
      low -= static_cast<int>(std::min<Long>(gap, low - first));
    for (Long gap = 16; high < end && is_below(high); gap *= 4)
      high += static_cast<int>(std::min<Long>(gap, end - high));
    return partition_point(low, high, is_below);
  }

  // Each spike's connections lie elsewhere in memory, so they are fetched while those of the spike before are added.
  GANGLION_INLINE bool whole_rows(int first_team, int end_team, int /*columns*/) const {
    const int first_unit = sharing.edge(first_team, ring.units);
    const int end_unit = sharing.edge(end_team, ring.units);
    const auto slot = static_cast<int>(now[0] % ring.slots);
    for (int row = 0; row < history.batch; ++row) {
      int waiting = -1;
      const auto add_waiting = [&] {
        if (waiting < 0) return;
        add_all(first_onto(first_unit, starts[waiting], starts[waiting + 1]),
                first_onto(end_unit, starts[waiting], starts[waiting + 1]), common_weights[waiting],
                values[row * history.neurons + waiting] * ring.fixed.scale, slot, row);
      };
      const int* words = &bits[row * history.words()];
      each_nonzero(words, history.first / word_bits, words_for(history.end), [&](int word) {
        for (Word left = words[word]; left != 0;) {
          const int neuron = word * word_bits + take_lowest_bit(left);
          prefetch(neuron, first_unit, end_unit);
          add_waiting();
          waiting = neuron;
        }
      });
      add_waiting();
    }
    return true;
  }

  GANGLION_INLINE void prefetch(int neuron, int first_unit, int end_unit) const {
    constexpr int of_a_line = 16;
    constexpr int most = 48 * of_a_line;  // by then the processor has noticed
    const Long count = starts[neuron + 1] - starts[neuron];
    const Long first = std::max<Long>(0, count * first_unit / ring.units - of_a_line);
    const Long end = std::min({count, count * end_unit / ring.units + of_a_line, first + most});
    for (Long place = starts[neuron] + first; place < starts[neuron] + end; place += of_a_line) {
      __builtin_prefetch(&targets[place]);
      if (is_nan(common_weights[neuron])) __builtin_prefetch(&weights[place]);
    }
  }

  GANGLION_INLINE void add_all(int first, int end, float common_weight, float scaled_value, int slot, int row) const {
    const auto each_cell = [&](auto add_to) {
      const auto visit = [&](auto cell_of) {
#pragma GCC unroll 2
        for (int place = first; place < end; ++place) add_to(place, cell_of(targets[place]));
        for (int place = first; is_empty && place < end; ++place) is_empty[cell_of(targets[place])] = 0;
      };
      if (shortest_delay < ring.slots)
        return visit(
            [&](int target) { return ring.cell(ring.later(slot, ring.delay(target)), row, ring.post(target)); });
      // With one delay for all, every spike arrives in the slot that has just been taken.
      visit([start = ring.cell(slot, row, 0) - Long{Word(ring.target(0, ring.slots))}](int target) {
        return start + Word(target);
      });
    };
    if (const float term = common_weight * scaled_value; fabsf(term) >= FixedPoint::least_coarse_term)
      return each_cell([&, whole = static_cast<Long>(term)](int /*place*/, Long cell) { coarse[cell] += whole; });
    each_cell([&](int place, Long cell) { ring.fixed.add(weights[place] * scaled_value, coarse[cell], fine[cell]); });
  }
#endif
};
GANGLION_KERNEL(DeliverSpikes, DeliversSpikes, DoesWholeRows)

}  // namespace ganglion::kernels
