// The processes of one job. Every rank must make the same calls in the same order.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ganglion {

struct RankPlace {
  int rank = 0;
  int count = 1;
};

class Ranks {
 public:
  virtual ~Ranks() = default;

  virtual RankPlace in_job() const = 0;
  virtual RankPlace on_host() const = 0;

  // In place, with the same result on every rank.
  virtual void sum(std::span<float> values) = 0;

  // Every rank gets what each gave.
  virtual std::vector<std::string> exchange(std::string_view own) = 0;

  // Only rank 0 does.
  virtual std::vector<std::string> gather(std::string_view own) = 0;

  // Ends the whole job. Unlike the others, one rank may call it alone.
  [[noreturn]] virtual void abort(int status) = 0;
};

// One rank's rows of a batch.
struct BatchShare {
  int first = 0;
  int rows = 1;
  int total = 1;

  // The first ranks get a row more if the batch does not divide evenly.
  static BatchShare of(int total, RankPlace place) {
    const int each = total / place.count;
    const int longer = total % place.count;
    return {place.rank * each + (place.rank < longer ? place.rank : longer), each + (place.rank < longer ? 1 : 0),
            total};
  }

  float fraction() const { return static_cast<float>(rows) / static_cast<float>(total); }
};

}  // namespace ganglion
