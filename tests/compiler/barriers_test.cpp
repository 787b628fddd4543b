#include <gtest/gtest.h>

#include <array>

#include "engine/cuda/codegen/kernel_ir.hpp"

namespace ganglion::test {
namespace {

using cuda::Code;

// A call by its name, a barrier by its scope, and a body in brackets.
std::string outline(const cuda::Statements& statements) {
  constexpr std::array scopes{"none", "thread", "warp", "workers", "block", "cluster"};
  std::string text;
  for (const cuda::Statement& statement : statements) {
    if (!text.empty()) text += ' ';
    if (const auto* call = std::get_if<cuda::FunctionCall>(&statement.what)) text += call->function;
    if (const auto* barrier = std::get_if<cuda::Barrier>(&statement.what))
      text += std::string("|") + scopes.at(static_cast<std::size_t>(barrier->scope));
    if (std::holds_alternative<cuda::Return>(statement.what)) text += "return";
    if (!statement.body.empty()) text += "[" + outline(statement.body) + "]";
  }
  return text;
}

class Barriers : public testing::Test {
 protected:
  static constexpr BlockId x = 0;
  static constexpr BlockId y = 1;
  static constexpr Owners by_column{.threads = 256};
  static constexpr Owners by_next_column{.threads = 256, .offset = 1};
  static constexpr Owners by_row{.threads = 256, .rows = 8, .lanes = 32};

  void read(MemoryAccess access) { code.call("read", {}, {access}); }

  void write(MemoryAccess access) {
    access.writes = true;
    code.call("write", {}, {access});
  }

  void loop(const Code::Body& body) { code.repeat({.counter = "i", .end = "9"}, body); }

  std::string result() {
    cuda::Statements statements = code.take();
    cuda::insert_barriers(statements);
    return outline(statements);
  }

  Code code;
};

TEST_F(Barriers, EveryHazardBetweenThreadsGetsOne) {
  write({x});
  read({x});
  write({x});
  write({x});
  EXPECT_EQ(result(), "write |workers read |workers write |workers write");
}

TEST_F(Barriers, ReadsAndOtherBuffersNeedNone) {
  read({x});
  read({x});
  write({y});
  EXPECT_EQ(result(), "read read write");
}

TEST_F(Barriers, OneServesAllThatCameBeforeIt) {
  write({x});
  write({y});
  read({x});
  read({y});
  EXPECT_EQ(result(), "write write |workers read read");
}

TEST_F(Barriers, AValueThatStaysWithItsThreadNeedsNone) {
  write({.buffer = x, .thread_of_value = by_column});
  read({.buffer = x, .thread_of_value = by_column});
  read({.buffer = x, .thread_of_value = by_next_column});
  EXPECT_EQ(result(), "write read |workers read");
}

TEST_F(Barriers, AWarpWaitsOnlyForItself) {
  write({.buffer = x, .warp_of_row = by_row});
  read({.buffer = x, .warp_of_row = by_row});
  write({.buffer = y, .scope = SyncScope::warp});
  read({.buffer = y, .scope = SyncScope::warp});
  read({x});
  EXPECT_EQ(result(), "write |warp read write |warp read |workers read");
}

TEST_F(Barriers, AClusterNeedsMoreThanItsThreadBlocks) {
  write({.buffer = x, .scope = SyncScope::cluster});
  code.barrier(SyncScope::block);
  read({x});
  EXPECT_EQ(result(), "write |block |cluster read");
}

TEST_F(Barriers, AnExplicitOneIsNotRepeated) {
  write({x});
  code.barrier(SyncScope::block);
  read({x});
  EXPECT_EQ(result(), "write |block read");
}

TEST_F(Barriers, AHazardAcrossTheBackEdgeGetsOneAtTheEnd) {
  loop([&] {
    read({x});
    write({x});
  });
  read({x});
  EXPECT_EQ(result(), "[read |workers write |workers] read");
}

TEST_F(Barriers, TheBackEdgeNeedsNoneIfTheBodyHasOneInTime) {
  loop([&] {
    write({x});
    read({x});
    write({y});
    read({y});
  });
  EXPECT_EQ(result(), "[write |workers read write |workers read]");
}

TEST_F(Barriers, OwnersOfAMovingBufferHoldOnlyWithinAnIteration) {
  for (const bool moves : {false, true}) {
    loop([&] {
      read({.buffer = x, .thread_of_value = by_column, .moves = moves});
      write({.buffer = x, .thread_of_value = by_column, .moves = moves});
    });
    EXPECT_EQ(result(), moves ? "[read write |workers]" : "[read write]");
  }
}

TEST_F(Barriers, OneInABranchDoesNotServeWhatFollowsIt) {
  write({x});
  code.if_uniform("signal", [&] { read({x}); });
  read({x});
  EXPECT_EQ(result(), "write [|workers read] |workers read");
}

TEST_F(Barriers, ABranchWaitsUntilAllHaveReadItsSignal) {
  code.if_uniform("signal", [&] { write({x}); }, {{x}});
  EXPECT_EQ(result(), "[|workers write]");
}

TEST_F(Barriers, ThreadsThatHaveReturnedLeaveNoHazard) {
  code.if_uniform("first job", [&] {
    write({x});
    code.leave();
  });
  write({x});
  EXPECT_EQ(result(), "[write return] write");
}

TEST_F(Barriers, NoneStandsWhereThreadsDiverge) {
  write({x});
  code.if_divergent("has", [&] { read({x}); });
  EXPECT_EQ(result(), "write |workers [read]");

  code.for_each({.counter = "e", .end = "4"}, [&] { code.scope([&] { code.barrier(SyncScope::warp); }); });
  EXPECT_THROW(result(), std::logic_error);
}

}  // namespace
}  // namespace ganglion::test
