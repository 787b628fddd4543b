// The table that every node joins. Each case is a small network, and every check runs on it at several sizes.
#pragma once

#include <ostream>
#include <string>
#include <vector>

namespace ganglion::test {

// In each text, BATCH and WIDTH stand for the size.
struct Case {
  std::string name;

  // Members of the network, in flow style. They may read `stem`, a trained layer of WIDTH units that makes them pass a
  // gradient back, and `data`. A head and a squared loss are added after `it`, unless they hold a `loss`.
  std::string nodes;

  std::string network = "rate: 0.001";
  std::string data = "shape: [5], random_targets: [3]";
  std::string sources;  // more nodes outside the network
  bool has_stem = true;
  bool has_true_gradient = true;  // false where the rule is not the gradient of the loss, or changes it in place
  bool has_kinks = false;
};

struct Size {
  int batch;
  int width;
};

struct Trial {
  Case subject;
  Size size;

  std::string project(const std::string& precision = "fp32") const;
  std::string name() const;
};

inline std::ostream& operator<<(std::ostream& stream, const Trial& trial) { return stream << trial.name(); }

void add_agent_cases(std::vector<Case>& cases);
void add_attention_cases(std::vector<Case>& cases);
void add_augment_cases(std::vector<Case>& cases);
void add_equations_cases(std::vector<Case>& cases);
void add_product_cases(std::vector<Case>& cases);
void add_simulator_cases(std::vector<Case>& cases);
void add_tuning_cases(std::vector<Case>& cases);
std::vector<Case> all_cases();
std::vector<Trial> trials_at(const std::vector<Size>& sizes);
std::vector<Trial> trials_at_every_size();

}  // namespace ganglion::test
