#include "engine/compiler/plan_cache.hpp"

namespace ganglion {

std::shared_ptr<const Plan> PlanCache::plan(Program program, const std::vector<Block>& blocks,
                                            const std::vector<bool>& kept, Passes passes, Target target) {
  constexpr std::size_t most_plans = 16;
  Request request{passes, target, kept, {}, std::move(program)};
  for (const Block& block : blocks) request.blocks.push_back({block.address, block.role, block.type, block.shape});
  for (const auto& [known, plan] : latest_) {
    if (known == request) return plan;
  }
  auto plan = std::make_shared<const Plan>(make_plan(request.program, blocks, kept, passes, target));
  if (latest_.size() == most_plans) latest_.pop_back();
  latest_.emplace_front(std::move(request), plan);
  return plan;
}

std::shared_ptr<const Plan> make_shared_plan(PlanCache* cache, Program program, const std::vector<Block>& blocks,
                                             const std::vector<bool>& kept, Passes passes, Target target) {
  if (cache != nullptr) return cache->plan(std::move(program), blocks, kept, passes, target);
  return std::make_shared<const Plan>(make_plan(std::move(program), blocks, kept, passes, target));
}

}  // namespace ganglion
