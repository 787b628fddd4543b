// The product of a time loop, for a group of rows that share `Blocks` thread blocks. Each block holds a piece of the
// matrix in registers and multiplies it with all rows of the group on the tensor cores. The first blocks also own one
// row each, send it out, and add up the pieces of its result.
//
// Every word that travels carries the parity of its time step in its lowest bit, so a reader needs no barrier and no
// fence. One buffer is enough, since a row's next values follow from the results, and the next results from the rows.
#pragma once

#include "kernels/core/cluster.cuh"
#include "kernels/core/fragments.cuh"

namespace ganglion::kernels {

// A piece is 128 × `Down` results by `Depth` terms, and `Slices` of them make up the depth. A group has 8 × `Eights`
// rows. `InCluster`, each block has its own mail in shared memory. Otherwise the group has it in device memory.
template <class B, int Rows, int Blocks, int Eights, int Down, int Depth, int Slices, bool InCluster>
struct GroupProduct {
  static constexpr int height = 8 * Eights;
  static constexpr int share = 128 * Down;
  static constexpr int spans = ceil_div(B::lines, share);
  static constexpr int results = spans * share;
  static constexpr int pitch = (Depth + 15) / 32 * 32 + 16;  // spreads a fragment over the banks of shared memory
  static constexpr int factor_words = height * Depth;
  static constexpr int result_words = Slices * results;
  static constexpr int group_words = Slices * factor_words + height * result_words;

  Word block;
  Word* mail;      // zero at the start of a launch
  float* factors;  // in shared memory, [height, pitch]
  uint4 weights[Down][Depth / 16][2];

  GANGLION_INLINE int rank() const { return block % Blocks; }
  GANGLION_INLINE int row() const { return block / Blocks * height + rank(); }
  GANGLION_INLINE bool has_row() const { return rank() < rows(); }

  GANGLION_INLINE void load(B b) {
#pragma unroll
    for (int i = 0; i < Down * Depth / 8; ++i) {
      const float4 quad =
          b.four(column(i / (Depth / 8)) + i % 2, slice() * Depth + i / 2 % (Depth / 16) * 16 + 4 * member());
      weights[i / (Depth / 8)][i / 2 % (Depth / 16)][i % 2] = {to_tf32<false>(quad.x), to_tf32<false>(quad.y),
                                                               to_tf32<false>(quad.z), to_tf32<false>(quad.w)};
    }
  }

  // `row` is padded with zeros to all slices, and `result` to a whole quad.
  GANGLION_INLINE void multiply(const float* row, float* result, int step) const {
    constexpr int quads = Slices * Depth / 4;
#pragma unroll
    for (int first = 0; first < quads; first += block_threads) {
      const int k = 4 * (first + threadIdx.x);
      if (k >= 4 * quads) continue;
      const float4 x = *reinterpret_cast<const float4*>(row + k);
      const uint4 letters{stamp(to_tf32<true>(x.x), step), stamp(to_tf32<true>(x.y), step),
                          stamp(to_tf32<true>(x.z), step), stamp(to_tf32<true>(x.w), step)};
#pragma unroll
      for (int span = 0; span < (InCluster ? spans : 1); ++span)
        send(span * Slices + k / Depth, factor_mail(k / Depth) + rank() * Depth + k % Depth, letters);
    }
    serve(step);
    receive_result(result, step);
  }

  // All that a block without a row does.
  GANGLION_INLINE void serve(int step) const {
    if (rank() >= spans * Slices) return;
    receive_factors(step);
    __syncthreads();
#pragma unroll(Down* Depth <= 256 ? 2 : 1)
    for (int eight = 0; eight < Eights; ++eight) {
      // Two chains for each result, since a tensor core's sum takes long to come back.
      float sums[Down][2][4] = {};
#pragma unroll
      for (int k = 0; k < Depth / 16; ++k) {
        const uint4 x =
            *reinterpret_cast<const uint4*>(factors + (8 * eight + group()) * pitch + 16 * k + 4 * member());
#pragma unroll
        for (int i = 0; i < Down; ++i) {
          const uint4 upper = weights[i][k][0];
          const uint4 lower = weights[i][k][1];
          add_rounded_fragment(sums[i][0], upper.x, lower.x, upper.y, lower.y, x.x, x.y);
          add_rounded_fragment(sums[i][1], upper.z, lower.z, upper.w, lower.w, x.z, x.w);
        }
      }
#pragma unroll
      for (int i = 0; i < 2 * Down; ++i) {
        const int owner = 8 * eight + 2 * member() + i % 2;
        const auto letter = [&](int at) { return stamp(bits_of(sums[i / 2][0][at] + sums[i / 2][1][at]), step); };
        if (owner < rows())
          send(owner, result_mail(owner) + slice() * results + column(i / 2), uint2{letter(i % 2), letter(2 + i % 2)});
      }
    }
    __syncthreads();
  }

 private:
  GANGLION_INLINE static int group() { return threadIdx.x % warp_lanes / 4; }
  GANGLION_INLINE static int member() { return threadIdx.x % 4; }
  GANGLION_INLINE int rows() const { return min(height, Rows - static_cast<int>(block / Blocks) * height); }
  GANGLION_INLINE int slice() const { return rank() % Slices; }

  // A fragment's upper and lower row stand for this result and the next.
  GANGLION_INLINE int column(int down) const {
    return rank() / Slices * share + (down * 8 + threadIdx.x / warp_lanes) * 16 + 2 * group();
  }

  GANGLION_INLINE Word* factor_mail(int slice) const {
    return InCluster ? mail : mail + (block / Blocks * group_words + slice * factor_words);
  }
  GANGLION_INLINE Word* result_mail(int owner) const {
    return InCluster ? mail + factor_words : factor_mail(Slices) + owner * result_words;
  }

  GANGLION_INLINE static Word stamp(Word bits, int step) { return (bits & ~1U) | (~step & 1U); }
  GANGLION_INLINE static bool is_current(uint4 letters, int step) {
    return (((letters.x ^ step) & (letters.y ^ step) & (letters.z ^ step) & (letters.w ^ step)) & 1U) != 0;
  }
  GANGLION_INLINE static float content(Word letter) { return float_of(letter & ~1U); }

  template <class Barrier = TransactionBarrier>
  GANGLION_INLINE static void send(int peer, Word* to, uint4 letters) {
    if constexpr (InCluster) {
      asm volatile(
          "st.relaxed.cluster.shared::cluster.v4.b32 [%0], {%1, %2, %3, %4};" ::"r"(Barrier::address_in(peer, to)),
          "r"(letters.x), "r"(letters.y), "r"(letters.z), "r"(letters.w));
    } else {
      asm volatile("st.relaxed.gpu.global.v4.b32 [%0], {%1, %2, %3, %4};" ::"l"(to), "r"(letters.x), "r"(letters.y),
                   "r"(letters.z), "r"(letters.w));
    }
  }

  template <class Barrier = TransactionBarrier>
  GANGLION_INLINE static void send(int peer, Word* to, uint2 letters) {
    if constexpr (InCluster) {
      asm volatile("st.relaxed.cluster.shared::cluster.v2.b32 [%0], {%1, %2};" ::"r"(Barrier::address_in(peer, to)),
                   "r"(letters.x), "r"(letters.y));
    } else {
      asm volatile("st.relaxed.gpu.global.v2.b32 [%0], {%1, %2};" ::"l"(to), "r"(letters.x), "r"(letters.y));
    }
  }

  GANGLION_INLINE static void ask(const Word* from, uint4& letters) {
    if constexpr (InCluster) {
      asm volatile("ld.relaxed.cluster.shared.v4.b32 {%0, %1, %2, %3}, [%4];"
                   : "=r"(letters.x), "=r"(letters.y), "=r"(letters.z), "=r"(letters.w)
                   : "r"(Word(__cvta_generic_to_shared(from))));
    } else {
      asm volatile("ld.relaxed.gpu.global.v4.b32 {%0, %1, %2, %3}, [%4];"
                   : "=r"(letters.x), "=r"(letters.y), "=r"(letters.z), "=r"(letters.w)
                   : "l"(from));
    }
  }

  // Asks again for what is missing. Where `place` gives null, the letters are zeros.
  template <int Count, class Place>
  GANGLION_INLINE static void await(uint4 (&letters)[Count], int step, Place place) {
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      const Word empty = stamp(0, place(i) == nullptr ? step : step + 1);
      letters[i] = {empty, empty, empty, empty};
    }
    for (bool is_missing = true; is_missing;) {
#pragma unroll
      for (int i = 0; i < Count; ++i) {
        if (!is_current(letters[i], step)) ask(place(i), letters[i]);
      }
      is_missing = false;
#pragma unroll
      for (int i = 0; i < Count; ++i) is_missing |= !is_current(letters[i], step);
    }
  }

  GANGLION_INLINE void receive_factors(int step) const {
    constexpr int turns = ceil_div(factor_words, 4 * block_threads);
    constexpr int together = turns < 8 ? turns : 8;
#pragma unroll 1
    for (int first = 0; first < turns; first += together) {
      const auto word = [&](int i) { return 4 * ((first + i) * block_threads + static_cast<int>(threadIdx.x)); };
      uint4 letters[together];
      await(letters, step, [&](int i) { return word(i) < rows() * Depth ? factor_mail(slice()) + word(i) : nullptr; });
#pragma unroll
      for (int i = 0; i < together; ++i) {
        if (word(i) >= factor_words) continue;
        *reinterpret_cast<float4*>(factors + word(i) / Depth * pitch + word(i) % Depth) = {
            content(letters[i].x), content(letters[i].y), content(letters[i].z), content(letters[i].w)};
      }
    }
  }

  GANGLION_INLINE void receive_result(float* result, int step) const {
    constexpr int turns = ceil_div(B::lines, 4 * block_threads);
    const auto word = [&](int turn) { return 4 * (turn * block_threads + static_cast<int>(threadIdx.x)); };
    uint4 letters[turns * Slices];
    await(letters, step, [&](int i) {
      return word(i / Slices) < B::lines ? result_mail(rank()) + i % Slices * results + word(i / Slices) : nullptr;
    });
#pragma unroll
    for (int turn = 0; turn < turns; ++turn) {
      float4 total{};
#pragma unroll
      for (int slice = 0; slice < Slices; ++slice) {
        const uint4 part = letters[turn * Slices + slice];
        total = {total.x + content(part.x), total.y + content(part.y), total.z + content(part.z),
                 total.w + content(part.w)};
      }
      if (word(turn) < B::lines) *reinterpret_cast<float4*>(result + word(turn)) = total;
    }
  }
};

}  // namespace ganglion::kernels
