// The members of a sweep mostly have the same step, and planning it takes far longer than building them.
#pragma once

#include <deque>
#include <memory>

#include "engine/compiler/plan.hpp"

namespace ganglion {

class PlanCache {
 public:
  // As make_plan does it. Equal requests that follow each other closely get the same object.
  std::shared_ptr<const Plan> plan(Program program, const std::vector<Block>& blocks, const std::vector<bool>& kept,
                                   Passes passes, Target target);

 private:
  // All of a block that a plan may depend on.
  struct Outline {
    std::string address;
    Role role;
    ElementType type;
    Shape shape;

    bool operator==(const Outline&) const = default;
  };

  struct Request {
    Passes passes;
    Target target;
    std::vector<bool> kept;
    std::vector<Outline> blocks;
    Program program;

    bool operator==(const Request&) const = default;
  };

  std::deque<std::pair<Request, std::shared_ptr<const Plan>>> latest_;
};

// `cache` may be null.
std::shared_ptr<const Plan> make_shared_plan(PlanCache* cache, Program program, const std::vector<Block>& blocks,
                                             const std::vector<bool>& kept, Passes passes, Target target);

}  // namespace ganglion
