#include "live/evaluation_text.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace ganglion::live {

static std::string commonest_mistakes(const Confusion& confusion) {
  std::multimap<std::int64_t, std::string, std::greater<>> mistakes;
  for (std::size_t truth = 0; truth < confusion.classes.size(); ++truth) {
    for (std::size_t guess = 0; guess < confusion.classes.size(); ++guess) {
      const std::int64_t count = confusion.counts[truth][guess];
      if (guess != truth && count > 0)
        mistakes.emplace(count,
                         fmt::format("{} {} taken for {}", count, confusion.classes[truth], confusion.classes[guess]));
    }
  }
  std::vector<std::string> shown;
  for (auto mistake = mistakes.begin(); mistake != mistakes.end() && shown.size() < 3; ++mistake)
    shown.push_back(mistake->second);
  return shown.empty()
             ? ""
             : fmt::format(" ({}{})", fmt::join(shown, "; "), mistakes.size() > shown.size() ? "; and more" : "");
}

std::string occasion_of(const Evaluation& evaluation) {
  if (evaluation.steps == 0 && evaluation.has_a_past) return "with the loaded weights";
  return "after " + counted(evaluation.steps, "step");
}

std::string evaluation_text(const Evaluation& evaluation) {
  std::vector<std::string> scores;
  std::string basis = "On the test data";
  for (const Score& score : evaluation.scores) {
    if (score.episodes > 0) basis = "In " + counted(score.episodes, "episode") + " without exploring";
    scores.push_back(fmt::format("{} {:.5g}", score.address, score.value));
    if (score.confusion) scores.back() += commonest_mistakes(*score.confusion);
  }
  return fmt::format("{} {}: {}", basis, occasion_of(evaluation), fmt::join(scores, ", "));
}

}  // namespace ganglion::live
