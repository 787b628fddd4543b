// How the thread blocks of a resident kernel pass `Size` values to each other. All threads call `begin` before some of
// them send, and `wait` before some receive. There are two buffers, since a thread block can be one use ahead of
// another. The planner sees to it that none gets two ahead.
#pragma once

#include "kernels/core/cluster.cuh"

namespace ganglion::kernels {

// A value, and above it the number of the mailbox's use. A reader starts with 0.
using Letter = unsigned long long;

// In device memory. A letter is stored at once, so a reader needs no barrier and no fence, and asks again until the
// number is right.
template <int Size>
struct GridMailbox {
  Letter* letters;  // zero at the start of a launch
  Word use = 0;

  GANGLION_INLINE void begin() { use = use == ~0U ? 2 : use + 1; }
  GANGLION_INLINE void wait() const {}

  GANGLION_INLINE void send(int index, float value, int copy = 0, int /*copies*/ = 1) const {
    const Letter letter = static_cast<Letter>(use) << 32U | bits_of(value);
    if (copy == 0) asm volatile("st.relaxed.gpu.global.b64 [%0], %1;" ::"l"(at(index)), "l"(letter));
  }

  // Asking again only for what is missing makes an exchange a quarter faster.
  GANGLION_INLINE void ask(int index, Letter& letter) const {
    if (!is_current(letter)) asm volatile("ld.relaxed.gpu.global.b64 %0, [%1];" : "=l"(letter) : "l"(at(index)));
  }

  GANGLION_INLINE float read(Letter letter, bool& is_missing) const {
    is_missing |= !is_current(letter);
    return float_of(static_cast<Word>(letter));
  }

  GANGLION_INLINE bool is_current(Letter letter) const { return static_cast<Word>(letter >> 32U) == use; }
  GANGLION_INLINE Letter* at(int index) const { return letters + (use % 2 * Size + index); }
};

// In the shared memory of each thread block of a cluster. The `copies` threads that have a value share its receivers.
template <int Size, int Blocks, class Barrier = TransactionBarrier>
struct ClusterMailbox {
  float* room;  // for two barriers and then the two buffers
  Word use = ~0U;

  // A cluster barrier must follow.
  GANGLION_INLINE void open() const {
    if (threadIdx.x == 0) reinterpret_cast<Barrier*>(room)[0].open();
    if (threadIdx.x == 0) reinterpret_cast<Barrier*>(room)[1].open();
  }

  GANGLION_INLINE void begin() {
    ++use;
    if (threadIdx.x == 0) barrier().expect(Size * sizeof(float));
  }

  GANGLION_INLINE void wait() const { barrier().wait(use / 2 % 2); }

  GANGLION_INLINE void send(int index, float value, int copy = 0, int copies = 1) const {
    for (int peer = copy; peer < Blocks; peer += copies) barrier().send(peer, at(index), value);
  }

  GANGLION_INLINE void ask(int index, Letter& letter) const { letter = bits_of(*at(index)); }
  GANGLION_INLINE float read(Letter letter, bool& /*is_missing*/) const { return float_of(static_cast<Word>(letter)); }

  GANGLION_INLINE Barrier& barrier() const { return reinterpret_cast<Barrier*>(room)[use % 2]; }
  GANGLION_INLINE float* at(int index) const { return room + (4 + use % 2 * Size + index); }
};

// Once in a launch, so that no thread block stores its state before all have loaded theirs.
GANGLION_INLINE void sync_grid(Word* arrived) {
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) {
    atomicAdd(arrived, 1);
    while (atomicAdd(arrived, 0) < gridDim.x) __nanosleep(100);
  }
  __syncthreads();
}

}  // namespace ganglion::kernels
