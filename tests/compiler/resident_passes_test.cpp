#include "engine/compiler/plan_cache.hpp"
#include "engine/compiler/resident/passes.hpp"
#include "engine/compiler/resident/rewriting.hpp"
#include "tests/compiler/step.hpp"

namespace ganglion::test {
namespace {

using resident::Storage;

class ResidentPasses : public testing::Test, public HandMadeStep {
 protected:
  void copy(const std::string& name, const BlockRef& from, const BlockRef& to) {
    task(name).copy(from, to, to.rows(), to.columns());
  }

  // to = from × transposed weights
  void multiply(const std::string& name, const BlockRef& from, const BlockRef& weights, const BlockRef& to) {
    task(name).gemm({from}, {weights, true}, {to}, to.rows(), to.columns(), Access::write);
  }

  std::string scheduled(int threads = resident::workers) const {
    return tasks_in(resident::schedule(program, threads, nullptr));
  }

  Plan resident_plan(const std::vector<BlockRef>& wanted, resident::Chip chip = hopper) const {
    return plan(wanted, {Precision::fp32, chip, resident::workers});
  }

  // A state that goes through a matrix at every step.
  BlockRef recur(int size) {
    const BlockRef state = block("state", {1, size});
    const BlockRef sums = block("sums", {1, size});
    const BlockRef weights = block("weights", {size, size});
    multiply("multiply", state, weights, sums);
    copy("feed", sums, state);
    return weights;
  }
};

TEST_F(ResidentPasses, AProductTakesTheCommandsThatUseItsResultsOneByOne) {
  const BlockRef sums = block("sums", {32, 64});
  const BlockRef output = block("output", {32, 64});
  const BlockRef state = block("state", {32, 64});
  const BlockRef weights = block("weights", {64, 64});
  multiply("first", block("in", {32, 64}), weights, sums);
  multiply("other", state, weights, block("aside", {32, 64}));
  copy("activate", sums, output);
  copy("keep", output, state);
  const resident::BlockSet carried{state.id()};
  const std::vector<Phase> phases = resident::schedule(program, resident::workers, nullptr, &carried);
  ASSERT_EQ(phases.size(), 2);
  ASSERT_EQ(phases[0][0].commands.size(), 2);
  EXPECT_EQ(phases[0][0].commands[1].task, "activate");
  EXPECT_EQ(phases[1][0].commands[0].task, "keep");
}

TEST_F(ResidentPasses, APlanIsSharedOnlyForTheSameStep) {
  recur(16);
  PlanCache cache;
  const auto planned = [&](const Program& step, Precision precision) {
    return cache.plan(step, blocks, {}, {}, {precision, hopper, resident::workers});
  };
  const std::shared_ptr<const Plan> first = planned(program, Precision::fp32);
  EXPECT_EQ(planned(program, Precision::fp32), first);
  EXPECT_NE(planned(program, Precision::tf32), first);
  Program adding = program;
  adding.front().operands.back().access = Access::add;
  EXPECT_NE(planned(adding, Precision::fp32), first);
}

TEST_F(ResidentPasses, IndependentChainsShareTheirBarriers) {
  const BlockRef weights = block("weights", {64, 64});
  for (const std::string chain : {"a", "b"}) {
    const BlockRef middle = block("middle", {1, 64});
    multiply(chain + "1", block("in", {1, 64}), weights, middle);
    multiply(chain + "2", middle, weights, block("out", {1, 64}));
  }
  EXPECT_EQ(scheduled(), "a1 b1 | a2 b2");
  EXPECT_EQ(scheduled(1), "a1 a2 b1 b2");
}

TEST_F(ResidentPasses, WorkWithinOneWarpStaysInOnePhase) {
  recur(4);
  EXPECT_EQ(scheduled(), "multiply feed");
}

TEST_F(ResidentPasses, PartialSumsComeFromAllWarpsHoweverSmallTheShard) {
  const auto line = [&](Access access) {
    return resident::element_operand(block("line", {1, 600}).id(), StridedLayout::dense({1, 600}), access, blocks);
  };
  const Command sum{"sum", 1, 600, {line(Access::read), line(Access::write)}, Reduce{Reducer::sum, false}, {120, true}};
  EXPECT_EQ(resident::team_access(sum, sum.operands[0], resident::workers).scope, SyncScope::warp);
  EXPECT_EQ(resident::team_access(sum, sum.operands[1], resident::workers).scope, SyncScope::workers);
}

TEST_F(ResidentPasses, AnElementCommandSinksToItsReader) {
  const BlockRef early = block("early", {1, 64});
  const BlockRef sums = block("sums", {1, 64});
  copy("prepare", block("in", {1, 64}), early);
  multiply("multiply", sums, block("weights", {64, 64}), block("out", {1, 64}));
  copy("overwrite", early, sums);
  EXPECT_EQ(scheduled(), "multiply | prepare+overwrite");
}

TEST_F(ResidentPasses, WhatOnlyTheHostReadsRunsInTheLastStep) {
  recur(64);
  const BlockRef shown = block("shown", {1, 64});
  copy("show", {0, blocks[0]}, shown);
  const Plan plan = resident_plan({shown});
  std::map<std::string, bool> only_last;
  for_each_job(plan.phases, [&](const Job& job) { only_last[job.commands.back().task] = job.only_in_last_step; });
  EXPECT_EQ(only_last, (std::map<std::string, bool>{{"multiply", false}, {"feed", false}, {"show", true}}));
}

TEST_F(ResidentPasses, TheProducerWarpPrefetchesWhatDoesNotDependOnTheWorkers) {
  const BlockRef batch = block("batch", {1, 64});
  const BlockRef sums = block("sums", {1, 64});
  copy("fetch", block("data", {1, 64}), batch);
  multiply("multiply", batch, block("weights", {64, 64}), sums);
  copy("use", sums, block("out", {1, 64}));
  const Plan plan = resident_plan({{4, blocks[4]}});
  EXPECT_EQ(tasks_in(resident::parts_of(plan).early), "fetch");
  EXPECT_EQ(tasks_in(resident::parts_of(plan).main), "multiply | use");
  EXPECT_TRUE(plan.residence->placements.at(batch.id()).is_double_buffered);

  // Without room for both buffers the workers do it all.
  EXPECT_FALSE(resident_plan({{4, blocks[4]}}, {1, 300, 1}).residence->has_producer_warp());
}

TEST_F(ResidentPasses, AMatrixStaysInRegistersAndItsVectorsInSharedMemory) {
  const BlockRef weights = recur(64);
  const resident::Residence residence = *resident_plan({}).residence;
  EXPECT_EQ(residence.placements.at(weights.id()).storage, Storage::registers);
  EXPECT_EQ(residence.placements.at(0).storage, Storage::shared);
  EXPECT_EQ(residence.slots, 64 * 64 / resident::workers);
  EXPECT_EQ(residence.thread_blocks, 1);
}

TEST_F(ResidentPasses, ALargeMatrixIsShardedOverAClusterOrElseTheGrid) {
  const BlockRef weights = recur(256);
  const resident::Residence residence = *resident_plan({}).residence;
  EXPECT_TRUE(residence.placements.at(weights.id()).is_sharded);
  EXPECT_EQ(residence.slots, 256 * 256 / resident::workers / 8);
  EXPECT_TRUE(resident_plan({}, {1, 64 * 1024, 40}).residence->spans_grid);
  EXPECT_EQ(resident_plan({}, {1, 64 * 1024, 1}).residence->placements.at(weights.id()).storage, Storage::global);
}

TEST_F(ResidentPasses, BlocksOfDifferentPhasesShareTheirRoom) {
  const BlockRef weights = block("weights", {64, 64});
  const BlockRef state = block("state", {1, 64});
  std::vector<BlockRef> chain{state};
  for (int link = 0; link < 3; ++link) chain.push_back(block("link", {1, 64}));
  chain.push_back(state);
  for (int link = 0; link < 4; ++link) multiply("multiply", chain[link], weights, chain[link + 1]);
  const resident::Residence residence = *resident_plan({}).residence;
  const auto offset = [&](int link) { return residence.placements.at(chain[link].id()).offset; };
  EXPECT_EQ(offset(1), offset(3));
  EXPECT_NE(offset(1), offset(2));
  EXPECT_EQ(residence.shared_bytes, 3 * 64 * 4);
}

}  // namespace
}  // namespace ganglion::test
