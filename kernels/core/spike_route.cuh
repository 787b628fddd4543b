// Synapses in a resident kernel. Each thread block has some of the targets, and their part of the ring, in shared
// memory where that fits. It posts the spikes of its own neurons, reads those of all, and goes through just the
// connections that lead to its own targets. No spike arrives sooner than the shortest delay, so that is how seldom they
// exchange.
#pragma once

#include "kernels/core/spikes.hpp"

namespace ganglion::kernels {

// Both halves carry the number of the exchange, so a reader needs no barrier and no fence. The first letter of a thread
// block tells how many follow.
struct alignas(16) SpikeLetter {
  static constexpr int turn_bits = 5;

  unsigned long long first;   // the neuron, and below it the step within the window
  unsigned long long second;  // the value

  GANGLION_INLINE static SpikeLetter of(Word exchange, Word first, Word second) {
    const unsigned long long tag = static_cast<unsigned long long>(exchange) << 32U;
    return {tag | first, tag | second};
  }

  GANGLION_INLINE bool is_of(Word exchange) const {
    return Word(first >> 32U) == exchange && Word(second >> 32U) == exchange;
  }

  GANGLION_INLINE void load(const SpikeLetter* from) {
    asm volatile("ld.relaxed.gpu.v2.b64 {%0, %1}, [%2];" : "=l"(first), "=l"(second) : "l"(from));
  }

  GANGLION_INLINE void store(SpikeLetter* to) const {
    asm volatile("st.relaxed.gpu.v2.b64 [%0], {%1, %2};" ::"l"(to), "l"(first), "l"(second));
  }
};

// Every number in it is a constant where it is used.
template <int Blocks, int Threads>
struct SpikeRoute {
  Ring ring;
  SpikeHistory history;
  int window;     // the steps from one exchange to the next
  int row_share;  // of the targets, in each thread block
  int column_share;
  int source_share;  // 0 if the neurons are shared out; else each thread block has all, and posts this many
  int most_letters;  // of a thread block in one exchange
  int near_letters;  // the first ones go to each reader's shared memory, which only a cluster can reach
  bool is_on_chip;

  const int* starts;
  const int* targets;
  const float* weights;
  Long* coarse;
  Long* fine;
  Long* failed_run;
  int2* segments;     // [Blocks, neurons + 1], kept from launch to launch: the connections onto each one's targets
  SpikeLetter* far;   // [2, Blocks, most_letters], zero at the start of a launch
  SpikeLetter* near;  // [2, Blocks, near_letters]
  int* posted;
  Long* on_chip;  // [slots, row_share, column_share]
  Long runs;

  int slot = static_cast<int>(runs % ring.slots);
  int first_slot = slot;  // of the window
  int turn = 0;
  Word exchange = 1;

  GANGLION_INLINE static int block() { return blockIdx.x % Blocks; }
  GANGLION_INLINE int first_row() const { return row_share < ring.batch ? block() * row_share : 0; }
  GANGLION_INLINE int first_column() const { return column_share < ring.units ? block() * column_share : 0; }

  // With a share as large as the whole, the first thread block has it all.
  GANGLION_INLINE bool has_targets() const {
    return block() == 0 || row_share < ring.batch || column_share < ring.units;
  }

  GANGLION_INLINE int own_cell(int cell_slot, int row, int unit) const {
    return (cell_slot * row_share + row - first_row()) * column_share + unit - first_column();
  }

  template <class Move>
  GANGLION_INLINE void each_own_cell(Move move) const {
    for (int i = threadIdx.x; is_on_chip && has_targets() && i < ring.slots * row_share * column_share; i += Threads) {
      const int row = first_row() + i / column_share % row_share;
      const int unit = first_column() + i % column_share;
      if (row < ring.batch && unit < ring.units)
        move(on_chip[i], coarse[ring.cell(i / column_share / row_share, row, unit)]);
    }
  }

  GANGLION_INLINE int2* own_segments() const { return segments + Long{block()} * (history.neurons + 1); }

  // A barrier across the cluster must follow.
  GANGLION_INLINE void open() const {
    if (threadIdx.x == 0) *posted = 0;
    for (int i = threadIdx.x; i < 2 * Blocks * near_letters; i += Threads) near[i] = {};
    each_own_cell([](Long& own, const Long& in_memory) { own = in_memory; });
    if (column_share >= ring.units || own_segments()[history.neurons].x != 0) return;
    for (int neuron = threadIdx.x; neuron < history.neurons; neuron += Threads) {
      const auto first_onto = [&](int unit) {
        return partition_point(starts[neuron], starts[neuron + 1],
                               [&](int place) { return ring.post(targets[place]) < unit; });
      };
      own_segments()[neuron] = {first_onto(first_column()), first_onto(first_column() + column_share)};
    }
  }

  GANGLION_INLINE void close() const {
    each_own_cell([](const Long& own, Long& in_memory) { in_memory = own; });
    if (column_share < ring.units && threadIdx.x == 0) own_segments()[history.neurons].x = 1;
  }

  GANGLION_INLINE Long peek(int row, int unit) const {
    return is_on_chip ? on_chip[own_cell(slot, row, unit)] : __ldcg(coarse + ring.cell(slot, row, unit));
  }

  GANGLION_INLINE void take(Long sum, int row, int unit, float& output) const {
    output = ring.fixed.sum(sum);
    const int cell = ring.cell(slot, row, unit);
    if (is_on_chip) on_chip[own_cell(slot, row, unit)] = 0;
    if (!is_on_chip && sum != 0) coarse[cell] = 0;
    if (__builtin_expect((Word(sum) & 1U) == 0, true)) return;
    output = ring.fixed.sum(sum, static_cast<Long>(atomicExch(reinterpret_cast<unsigned long long*>(fine + cell), 0)));
  }

  GANGLION_INLINE void post(float value, int row, int neuron) const {
    const int index = row * history.neurons + neuron;
    if (__builtin_expect(value == 0, true) || !history.has(neuron) ||
        (source_share > 0 && index / source_share != block()))
      return;
    if (!history.allows(value)) return note_failure(*failed_run, runs);
    send(1 + atomicAdd(posted, 1),
         SpikeLetter::of(exchange, Word(index) << SpikeLetter::turn_bits | turn, bits_of(value)));
  }

  // At the end of each step. The route has `Warps` warps from `first_warp` on, so that several can wait together.
  template <int Warps, int Together>
  GANGLION_INLINE void advance(int first_warp) {
    ++runs;
    slot = ring.later(slot, 1);
    if (window == 1 || ++turn == window) deliver<Warps, Together>(first_warp);
  }

  // At the end of a launch, so that memory holds every spike in flight.
  GANGLION_INLINE void flush() {
    if (turn > 0) deliver<Threads / warp_lanes, 1>(0);
  }

  GANGLION_INLINE SpikeLetter* letter(int sender, Word number) const {
    const int box = static_cast<int>(exchange % 2) * Blocks + sender;
    return number < Word(near_letters) ? near + (box * near_letters + number)
                                       : far + (Long{box} * most_letters + number);
  }

  GANGLION_INLINE void send(Word number, SpikeLetter sent) const {
    SpikeLetter* const own = letter(block(), number);
    if (Blocks == 1 || number >= Word(near_letters)) return sent.store(own);
#if __CUDA_ARCH__ >= 900
#pragma unroll
    for (int peer = 0; peer < Blocks; ++peer) {
      SpikeLetter* remote;
      asm("mapa.u64 %0, %1, %2;" : "=l"(remote) : "l"(own), "r"(peer));
      sent.store(remote);
    }
#endif
  }

  template <int Warps, int Together>
  GANGLION_INLINE void deliver(int first_warp) {
    if (threadIdx.x == first_warp * warp_lanes) {
      send(0, SpikeLetter::of(exchange, *posted, 0));
      *posted = 0;
    }
    __syncwarp();
    if (const Word warp = threadIdx.x / warp_lanes - first_warp; warp < Warps) receive<Warps, Together>(warp);
    exchange = exchange == ~0U ? 2 : exchange + 1;
    first_slot = slot;
    turn = 0;
  }

  // A list is the letters of one sender, or with more warps than senders one of `ways` parts of them. The warps take
  // the lists in turn, and each lane reads the lengths of `each` lists.
  template <int Warps, int Together>
  GANGLION_INLINE void receive(int warp) const {
    constexpr int ways = Blocks < Warps ? Warps / Blocks : 1;
    constexpr int lists = (Blocks * ways + Warps - 1) / Warps;
    constexpr int each = (lists + warp_lanes - 1) / warp_lanes;
    constexpr int lanes = lists > 16 ? 32 : lists > 8 ? 16 : lists > 4 ? 8 : lists > 2 ? 4 : lists;
    const int lane = threadIdx.x % warp_lanes;
    const auto list_of = [&](int its_lane, int i) { return (i * warp_lanes + its_lane) * Warps + warp; };

    SpikeLetter headers[each] = {};
    for (bool is_missing = true; __any_sync(~0U, is_missing);) {
      is_missing = false;
#pragma unroll
      for (int i = 0; i < each; ++i) {
        if (list_of(lane, i) < Blocks * ways && !headers[i].is_of(exchange))
          headers[i].load(letter(list_of(lane, i) / ways, 0));
      }
#pragma unroll
      for (int i = 0; i < each; ++i) is_missing |= list_of(lane, i) < Blocks * ways && !headers[i].is_of(exchange);
    }
    int counts[each];
    int count = 0;
#pragma unroll
    for (int i = 0; i < each; ++i)
      count += counts[i] = (static_cast<int>(headers[i].first) + ways - 1 - list_of(lane, i) % ways) / ways;

    const Segments<lanes> spikes(count);
    for (int first = 0; first < spikes.total && has_targets(); first += warp_lanes) {
      const int owner = spikes.owner(first + lane);
      int rank = first + lane - __shfl_sync(~0U, spikes.end - count, owner);
      int part = 0;
#pragma unroll
      for (int i = 0; i + 1 < each; ++i) {
        const int skipped = __shfl_sync(~0U, counts[i], owner);
        if (part == i && rank >= skipped) rank -= skipped, ++part;
      }
      const int list = list_of(owner, part);
      const bool has_spike = first + lane < spikes.total;
      SpikeLetter spike{};
      while (__any_sync(~0U, has_spike && !spike.is_of(exchange))) {
        if (has_spike) spike.load(letter(list / ways, 1 + rank * ways + list % ways));
      }
      each_place<Together>(
          has_spike ? segment_of(spike) : Segment{},
          [&](int place) {
            return Synapse{__ldg(targets + place), __ldg(weights + place)};
          },
          [&](Synapse synapse, float value, int tag) { add(synapse, value, tag / ring.batch, tag % ring.batch); });
    }
  }

  GANGLION_INLINE Segment segment_of(SpikeLetter spike) const {
    const auto index = static_cast<int>(Word(spike.first) >> SpikeLetter::turn_bits);
    const int row = ring.batch == 1 ? 0 : index / history.neurons;
    const int neuron = index - row * history.neurons;
    if (row < first_row() || row >= first_row() + row_share) return {};
    const int2 places =
        column_share < ring.units ? own_segments()[neuron] : int2{__ldg(starts + neuron), __ldg(starts + neuron + 1)};
    const int sent = ring.later(first_slot, static_cast<int>(Word(spike.first) % (1U << SpikeLetter::turn_bits)));
    return {places.x, places.y, float_of(Word(spike.second)) * ring.fixed.scale, sent * ring.batch + row};
  }

  GANGLION_INLINE void add(Synapse synapse, float scaled_value, int sent, int row) const {
    const int arrival = ring.later(sent, ring.delay(synapse.target));
    const int cell = ring.cell(arrival, row, ring.post(synapse.target));
    const float term = synapse.weight * scaled_value;
    if (!is_on_chip) return ring.fixed.add(term, coarse[cell], fine[cell]);
    // Shared memory adds only 32 bits at once, so the carry is passed on by hand.
    Word* const halves = reinterpret_cast<Word*>(on_chip + own_cell(arrival, row, ring.post(synapse.target)));
    if (fabsf(term) >= FixedPoint::least_coarse_term) {
      const auto bits = static_cast<unsigned long long>(static_cast<Long>(term));
      const Word before = atomicAdd(halves, Word(bits));
      atomicAdd(halves + 1, Word(bits >> 32U) + (before + Word(bits) < before ? 1 : 0));
    } else if (term != 0) {
      atomicAdd(reinterpret_cast<unsigned long long*>(fine + cell), static_cast<Long>(term * ring.fixed.fine_scale));
      atomicOr(halves, 1);
    }
  }
};

}  // namespace ganglion::kernels
