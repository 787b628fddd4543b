// A row times a matrix that stays in the registers of a cluster of thread blocks, for a loop over time. Each block
// finds a share of the results and sends it to all, itself included, so that each can go on with the whole row.
#pragma once

#include "kernels/core/matrix_operand.cuh"

namespace ganglion::kernels {

// Counts the bytes that arrive in a block's shared memory. It costs a quarter of a barrier across the cluster.
struct Mailbox {
  unsigned long long barrier;

#if __CUDA_ARCH__ >= 900
  GANGLION_INLINE static Word address(const void* shared) { return Word(__cvta_generic_to_shared(shared)); }

  GANGLION_INLINE static Word address_in(int rank, const void* shared) {
    Word remote;
    asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(remote) : "r"(address(shared)), "r"(rank));
    return remote;
  }

  GANGLION_INLINE static void wait_for_cluster() {
    asm volatile("barrier.cluster.arrive;\nbarrier.cluster.wait;" ::: "memory");
  }

  GANGLION_INLINE void open() {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;\nfence.mbarrier_init.release.cluster;" ::"r"(address(this))
                 : "memory");
  }

  GANGLION_INLINE void expect(int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address(this)), "r"(bytes) : "memory");
  }

  GANGLION_INLINE void send(int rank, float* to, const float (&values)[4]) {
    asm volatile(
        "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.f32 [%0], {%1, %2, %3, %4}, [%5];" ::"r"(
            address_in(rank, to)),
        "f"(values[0]), "f"(values[1]), "f"(values[2]), "f"(values[3]), "r"(address_in(rank, this))
        : "memory");
  }

  GANGLION_INLINE void send(int rank, float* to, float value) {
    asm volatile(
        "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.f32 [%0], %1, [%2];" ::"r"(address_in(rank, to)),
        "f"(value), "r"(address_in(rank, this))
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
template <class B, int Blocks, int Share, int Lanes>
struct ClusterProduct {
  static constexpr int columns_of_a_round = 4 * block_threads / Lanes;
  static constexpr int rounds = ceil_div(Share, columns_of_a_round);
  static constexpr int quads = ceil_div(B::depth, 4 * Lanes);

  // Steps take turns with two mailboxes and two result rows. A block can be one step ahead of another, but not two.
  Mailbox* mailboxes;
  float4 factors[rounds][4][quads];

  GANGLION_INLINE static int rank() { return blockIdx.x % Blocks; }

  GANGLION_INLINE void load(B b) {
#pragma unroll
    for (int i = 0; i < rounds * 4 * quads; ++i) {
      const int round = i / (4 * quads);
      factors[round][i / quads % 4][i % quads] =
          b.four(rank() * Share + column(round) + i / quads % 4, depth(i % quads));
    }
  }

  template <class Box = Mailbox>
  GANGLION_INLINE void start() const {
    if constexpr (Blocks > 1) {
      __syncthreads();
      if (threadIdx.x == 0) {
        static_cast<Box*>(mailboxes)[0].open();
        static_cast<Box*>(mailboxes)[1].open();
      }
    }
    meet();
  }

  template <class Box = Mailbox>
  GANGLION_INLINE static void meet() {
    if constexpr (Blocks > 1) {
      Box::wait_for_cluster();
    } else {
      __syncthreads();
    }
  }

  // `row` is padded with zeros to whole quads, and `result` has room for every block's share.
  template <class Box = Mailbox>
  GANGLION_INLINE void multiply(const float* row, float* result, int step) const {
    Box& mailbox = mailboxes[step % 2];
    if constexpr (Blocks > 1) {
      if (threadIdx.x == 0) mailbox.expect(Blocks * Share * sizeof(float));
    }
#pragma unroll
    for (int round = 0; round < rounds; ++round) {
      float sums[4] = {};
      add_round(row, round, sums);
      float* to = result + rank() * Share + column(round);
      if (column(round) >= Share) continue;
      if constexpr (Blocks > 1) {
        for (int peer = threadIdx.x % Lanes; peer < Blocks; peer += Lanes) mailbox.send(peer, to, sums);
      } else if (threadIdx.x % Lanes == 0) {
        *reinterpret_cast<float4*>(to) = {sums[0], sums[1], sums[2], sums[3]};
      }
    }
    if constexpr (Blocks > 1) mailbox.wait(step / 2 % 2);
  }

  GANGLION_INLINE void add_round(const float* row, int round, float (&sums)[4]) const {
#pragma unroll
    for (int quad = 0; quad < quads; ++quad) {
      const float4 x = *reinterpret_cast<const float4*>(row + depth(quad));
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const float4 y = factors[round][i][quad];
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
