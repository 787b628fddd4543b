// Synapses whose own code runs when a spike arrives, or when their unit fires or is rewarded. A weight may change while
// a spike is on its way, so spikes wait in a history and their connections are visited only on arrival.
#pragma once

#include "kernels/core/philox.hpp"
#include "kernels/core/spikes.hpp"
#include "kernels/spiking/scalar_program.hpp"

namespace ganglion::kernels {

enum class SynapseVariable { weight, event, steps_elapsed, output, first_trace };

// Runs a kernel's program on `Lanes` synapses at once, so that the CPU interprets each instruction once for whole
// vectors.
template <class Kernel, int Lanes>
struct SynapseMachine {
  const Kernel& kernel;
  int count = 0;
  // NOLINTBEGIN(modernize-avoid-c-arrays)
  int ids[Lanes] = {};
  int units[Lanes] = {};
  float events[Lanes] = {};
  float registers[ScalarInstruction::registers][Lanes] = {};
  // NOLINTEND(modernize-avoid-c-arrays)

  // Whether it is full.
  GANGLION_INLINE bool add(int id, int unit, float event) {
    ids[count] = id;
    units[count] = unit;
    events[count] = event;
    return ++count == Lanes;
  }

  GANGLION_INLINE void run() {
    kernel.program.run(*this);
    for (int lane = 0; lane < count; ++lane) kernel.last_event[ids[lane]] = kernel.now[0];
    count = 0;
  }

  GANGLION_INLINE float* values_of(int variable) const {
    const int trace = variable - static_cast<int>(SynapseVariable::first_trace);
    return trace < 0 ? &kernel.weights[0] : &kernel.traces[Long{trace} * kernel.counts.connections];
  }

  GANGLION_INLINE void number(int target, int index) {
    for (float& each : registers[target]) each = kernel.numbers[index];
  }

  GANGLION_INLINE void load(int target, int variable) {
    const auto fill = [&](auto value) {
      for (int lane = 0; lane < Lanes; ++lane) registers[target][lane] = value(lane);
    };
    // A lane beyond `count` repeats the first, since another thread may be changing any other synapse.
    const auto id = [&](int lane) { return ids[lane < count ? lane : 0]; };
    switch (static_cast<SynapseVariable>(variable)) {
      case SynapseVariable::event: return fill([&](int lane) { return events[lane]; });
      case SynapseVariable::steps_elapsed:
        return fill([&](int lane) { return static_cast<float>(kernel.now[0] - kernel.last_event[id(lane)]); });
      default: return fill([&, values = values_of(variable)](int lane) { return values[id(lane)]; });
    }
  }

  GANGLION_INLINE void store(int source, int variable) {
    for (int lane = 0; lane < count; ++lane) {
      if (variable == static_cast<int>(SynapseVariable::output)) {
        kernel.transmit(units[lane], registers[source][lane]);
      } else {
        values_of(variable)[ids[lane]] = registers[source][lane];
      }
    }
  }

  GANGLION_INLINE void draw(int target, int index, bool is_normal) {
    for (int lane = 0; lane < count; ++lane) {
      const RandomBits bits = random_bits(kernel.key[0], kernel.now[0], Long{index} << 32U | ids[lane]);
      registers[target][lane] = is_normal ? unit_normal(bits) : unit_uniform(bits.x);
    }
  }

  // On the CPU each function has a loop of its own, since a switch inside one stops vectorisation.
  template <int Kind = 0>
  GANGLION_INLINE void apply(Function function, int target, int a, int b, int c) {
    if constexpr (Lanes == 1) {
      registers[target][0] = function_value(function, registers[a][0], registers[b][0], registers[c][0]);
    } else if constexpr (Kind < static_cast<int>(Function::count)) {
      if (function != static_cast<Function>(Kind)) return apply<Kind + 1>(function, target, a, b, c);
#ifndef __CUDACC__
#pragma omp simd
#endif
      for (int lane = 0; lane < Lanes; ++lane) {
        registers[target][lane] =
            function_value(static_cast<Function>(Kind), registers[a][lane], registers[b][lane], registers[c][lane]);
      }
    }
  }
};

// The connections of each of `history.neurons` neurons lie from starts[i] to starts[i + 1] in `ids`. With `targets`
// these are presynaptic neurons, whose connections are sorted by delay and then by unit, and a spike counts for each of
// the `delays` once it is that old. Without, they are the units, and a spike counts at once.
struct RunSynapses {
  Table<int> bits;
  Table<> values;
  Table<Long> now;
  Table<int> starts;
  Table<int> ids;
  Table<int> targets;
  Table<int> delays;
  Table<> numbers;
  Table<Long> key;
  Store<> weights;
  Store<> traces;
  Store<Long> last_event;
  Store<Long> coarse;
  Store<Long> fine;
  Store<Long> failed_run;
  Ring ring;
  SpikeHistory history;
  Sharing sharing;
  struct Counts {
    int connections;
    int delays;
  } counts;
  ScalarProgram program;

  GANGLION_INLINE void transmit(int unit, float output) const {
    const float term = output * ring.fixed.scale;
    if (!(fabsf(term) <= ring.fixed.largest_term)) return note_failure(failed_run[0], now[0]);
    ring.fixed.add(term, coarse[unit], fine[unit]);
  }

  GANGLION_INLINE int delay(int number) const { return targets ? delays[number] : 0; }

  GANGLION_INLINE int slot_before(int steps) const {
    return static_cast<int>((now[0] + history.slots - steps) % history.slots);
  }

  // Of the neuron's connections, the first that has this delay and leads to this unit, or comes after those.
  GANGLION_INLINE int first_with(int neuron, int steps, int unit) const {
    const Long wanted = Long{Word(ring.target(0, steps))} + unit;
    return partition_point(starts[neuron], starts[neuron + 1],
                           [&](int place) { return Word(targets[place]) < wanted; });
  }

#ifdef __CUDACC__
  GANGLION_INLINE void operator()(Team team, int team_number, int /*columns*/) const {
    const int words = history.words();
    sharing.each_connection<1>(
        team, team_number, counts.delays * words,
        [&](int word) { return bits[slot_before(delay(word / words)) * words + word % words]; },
        [&](int word, int bit) {
          const int neuron = word % words * word_bits + bit;
          const int steps = delay(word / words);
          const float value = values[slot_before(steps) * history.neurons + neuron];
          if (!targets || counts.delays == 1) return Segment{starts[neuron], starts[neuron + 1], value};
          return Segment{first_with(neuron, steps, 0), first_with(neuron, steps, ring.units), value};
        },
        [&](int place) {
          return int2{ids[place], targets ? ring.post(targets[place]) : 0};
        },
        [&](int2 connection, float value, int /*tag*/) {
          SynapseMachine<RunSynapses, 1> machine{*this};
          machine.add(connection.x, connection.y, value);
          machine.run();
        });
  }
#else
  GANGLION_INLINE void operator()(Team /*team*/, int team_number, int columns) const {
    whole_rows(team_number, team_number + 1, columns);
  }

  // A thread keeps to its own units, so it meets the same synapses for either kind of spike.
  bool whole_rows(int first_team, int end_team, int /*columns*/) const {
    const int first_unit = sharing.edge(first_team, ring.units);
    const int end_unit = sharing.edge(end_team, ring.units);
    SynapseMachine<RunSynapses, 32> machine{*this};
    for (int number = 0; number < counts.delays; ++number) {
      const int steps = delay(number);
      const int slot = slot_before(steps);
      for (int word = 0; word < history.words(); ++word) {
        for (Word left = bits[slot * history.words() + word]; left != 0;) {
          const int neuron = word * word_bits + take_lowest_bit(left);
          if (!targets && (neuron < first_unit || neuron >= end_unit)) continue;
          const int end = targets ? first_with(neuron, steps, end_unit) : starts[neuron + 1];
          for (int place = targets ? first_with(neuron, steps, first_unit) : starts[neuron]; place < end; ++place) {
            if (machine.add(ids[place], targets ? ring.post(targets[place]) : 0,
                            values[slot * history.neurons + neuron]))
              machine.run();
          }
        }
      }
    }
    if (machine.count > 0) machine.run();
    return true;
  }
#endif
};
GANGLION_KERNEL(RunSynapses, DeliversSpikes, DoesWholeRows)

}  // namespace ganglion::kernels
