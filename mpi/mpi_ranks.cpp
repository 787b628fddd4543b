// MPI's default handler ends the job at any error, so no call's result needs a check.
#include <mpi.h>

#include <cstdlib>
#include <limits>
#include <numeric>
#include <stdexcept>

#include "engine/model/ranks.hpp"

namespace ganglion {
namespace {

RankPlace place_in(MPI_Comm group) {
  RankPlace place;
  MPI_Comm_rank(group, &place.rank);
  MPI_Comm_size(group, &place.count);
  return place;
}

class MpiRanks : public Ranks {
 public:
  MpiRanks() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    in_job_ = place_in(MPI_COMM_WORLD);
    MPI_Comm host = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    on_host_ = place_in(host);
    MPI_Comm_free(&host);
  }
  ~MpiRanks() override { MPI_Finalize(); }
  MpiRanks(const MpiRanks&) = delete;
  MpiRanks& operator=(const MpiRanks&) = delete;

  RankPlace in_job() const override { return in_job_; }
  RankPlace on_host() const override { return on_host_; }

  void sum(std::span<float> values) override {
    if (!values.empty())
      MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
  }

  std::vector<std::string> exchange(std::string_view own) override { return collect(own, true); }
  std::vector<std::string> gather(std::string_view own) override { return collect(own, false); }

  [[noreturn]] void abort(int status) override {
    MPI_Abort(MPI_COMM_WORLD, status);
    std::_Exit(status);
  }

 private:
  std::vector<std::string> collect(std::string_view own, bool for_all) const {
    const std::uint64_t own_size = own.size();
    std::vector<std::uint64_t> sizes(in_job_.count);
    MPI_Allgather(&own_size, 1, MPI_UINT64_T, sizes.data(), 1, MPI_UINT64_T, MPI_COMM_WORLD);
    const std::uint64_t total = std::accumulate(sizes.begin(), sizes.end(), std::uint64_t{0});
    if (total > std::numeric_limits<int>::max())
      throw std::runtime_error("the ranks cannot gather a block of over 2 GB");
    const bool receives = for_all || in_job_.rank == 0;
    const std::vector<int> lengths(sizes.begin(), sizes.end());
    std::vector<int> starts(lengths.size());
    std::exclusive_scan(lengths.begin(), lengths.end(), starts.begin(), 0);

    std::string all(receives ? total : 0, '\0');
    const int length = lengths[in_job_.rank];
    if (total > 0 && for_all)
      MPI_Allgatherv(own.data(), length, MPI_BYTE, all.data(), lengths.data(), starts.data(), MPI_BYTE, MPI_COMM_WORLD);
    if (total > 0 && !for_all)
      MPI_Gatherv(own.data(), length, MPI_BYTE, all.data(), lengths.data(), starts.data(), MPI_BYTE, 0, MPI_COMM_WORLD);
    std::vector<std::string> parts(receives ? lengths.size() : 0);
    for (std::size_t rank = 0; rank < parts.size(); ++rank) parts[rank] = all.substr(starts[rank], lengths[rank]);
    return parts;
  }

  RankPlace in_job_;
  RankPlace on_host_;
};

}  // namespace
}  // namespace ganglion

extern "C" [[gnu::visibility("default")]] ganglion::Ranks* ganglion_join_ranks() { return new ganglion::MpiRanks; }
