// A row times a matrix that stays in the registers of a cluster of thread blocks, for a loop over time. Each block
// finds a share of the results and sends it to all, itself included, so that each can go on with the whole row.
#pragma once

#include "kernels/core/matrix_operand.cuh"

namespace ganglion::kernels {

#if __CUDA_ARCH__ >= 900
GANGLION_INLINE void sync_cluster() { asm volatile("barrier.cluster.arrive;\nbarrier.cluster.wait;" ::: "memory"); }
#endif

// An mbarrier. It counts the bytes that arrive in a block's shared memory. It costs a quarter of a barrier across the
// cluster.
struct TransactionBarrier {
  unsigned long long state;

#if __CUDA_ARCH__ >= 900
  GANGLION_INLINE static Word address(const void* shared) { return Word(__cvta_generic_to_shared(shared)); }

  GANGLION_INLINE static Word address_in(int block, const void* shared) {
    Word remote;
    asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(remote) : "r"(address(shared)), "r"(block));
    return remote;
  }

  GANGLION_INLINE void open() {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;\nfence.mbarrier_init.release.cluster;" ::"r"(address(this))
                 : "memory");
  }

  GANGLION_INLINE void expect(int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address(this)), "r"(bytes) : "memory");
  }

  GANGLION_INLINE void send(int block, float* to, const float (&values)[4]) {
    asm volatile(
        "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.f32 [%0], {%1, %2, %3, %4}, [%5];" ::"r"(
            address_in(block, to)),
        "f"(values[0]), "f"(values[1]), "f"(values[2]), "f"(values[3]), "r"(address_in(block, this))
        : "memory");
  }

  GANGLION_INLINE void send(int block, float* to, float value) {
    asm volatile(
        "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.f32 [%0], %1, [%2];" ::"r"(address_in(block, to)),
        "f"(value), "r"(address_in(block, this))
        : "memory");
  }

  GANGLION_INLINE void wait(int parity) {
    for (Word arrived = 0; arrived == 0;) {
      asm volatile(
          "{\n.reg .pred done;\nmbarrier.try_wait.parity.shared::cta.b64 done, [%1], %2;\nselp.u32 %0, 1, 0, done;\n}"
          : "=r"(arrived)
          : "r"(address(this)), "r"(parity)
          : "memory");
    }
  }
#endif
};

// `Lanes` threads find four neighbouring results together. A block has `Share` of them.
template <class B, int Blocks, int Share, int Lanes, int Threads>
struct ClusterProduct {
  static constexpr int columns_of_a_round = 4 * Threads / Lanes;
  static constexpr int rounds = ceil_div(Share, columns_of_a_round);
  static constexpr int quads = ceil_div(B::depth, 4 * Lanes);

  // The barriers and the result rows are double-buffered. A block can be one step ahead of another, but not two.
  TransactionBarrier* barriers;
  float4 weights[rounds][4][quads];

  GANGLION_INLINE static int block_in_cluster() { return blockIdx.x % Blocks; }

  GANGLION_INLINE void load(B b) {
#pragma unroll
    for (int i = 0; i < rounds * 4 * quads; ++i) {
      const int round = i / (4 * quads);
      weights[round][i / quads % 4][i % quads] =
          b.four(block_in_cluster() * Share + column(round) + i / quads % 4, depth(i % quads));
    }
  }

  // Only in a cluster. A cluster barrier must follow.
  template <class Barrier = TransactionBarrier>
  GANGLION_INLINE void open_barriers() const {
    __syncthreads();  // or racecheck reports the one thread's initialisation
    if (threadIdx.x == 0) {
      static_cast<Barrier*>(barriers)[0].open();
      static_cast<Barrier*>(barriers)[1].open();
    }
  }

  // `row` is padded with zeros to whole quads, and `result` has room for every block's share.
  template <class Barrier = TransactionBarrier>
  GANGLION_INLINE void multiply(const float* row, float* result, int step) const {
    Barrier& barrier = barriers[step % 2];
    if constexpr (Blocks > 1) {
      if (threadIdx.x == 0) barrier.expect(Blocks * Share * sizeof(float));
    }
#pragma unroll
    for (int round = 0; round < rounds; ++round) {
      float sums[4] = {};
      add_round(row, round, sums);
      float* to = result + block_in_cluster() * Share + column(round);
      if (column(round) >= Share) continue;
      if constexpr (Blocks > 1) {
        for (int peer = threadIdx.x % Lanes; peer < Blocks; peer += Lanes) barrier.send(peer, to, sums);
      } else if (threadIdx.x % Lanes == 0) {
        *reinterpret_cast<float4*>(to) = {sums[0], sums[1], sums[2], sums[3]};
      }
    }
    if constexpr (Blocks > 1) barrier.wait(step / 2 % 2);
  }

  GANGLION_INLINE void add_round(const float* row, int round, float (&sums)[4]) const {
#pragma unroll
    for (int quad = 0; quad < quads; ++quad) {
      const float4 x = *reinterpret_cast<const float4*>(row + depth(quad));
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const float4 y = weights[round][i][quad];
        sums[i] = fmaf(x.w, y.w, fmaf(x.z, y.z, fmaf(x.y, y.y, fmaf(x.x, y.x, sums[i]))));
      }
    }
#pragma unroll
    for (int i = 0; i < 4; ++i) sums[i] = sum_over_lanes<Lanes>(sums[i]);
  }

  GANGLION_INLINE static int column(int round) { return round * columns_of_a_round + threadIdx.x / Lanes * 4; }
  GANGLION_INLINE static int depth(int quad) { return (quad * Lanes + threadIdx.x % Lanes) * 4; }
};

}  // namespace ganglion::kernels
