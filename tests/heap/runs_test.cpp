#include "runs.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <span>
#include <thread>
#include <vector>

namespace lanewise::heap {
namespace {

/// Takes and gives back runs at random. Each is filled, and must be as it was when it goes back.
void churn(Runs& runs, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<std::span<uint32_t>> held;
  const auto give_back = [&](size_t index) {
    std::swap(held[index], held.back());
    const std::span<uint32_t> run = held.back();
    held.pop_back();
    EXPECT_EQ(std::ranges::count(run, run[0]), std::ssize(run));
    runs.give_back(run.data());
  };
  for (uint32_t step = 0; step < 3000; ++step) {
    if (!held.empty() && random() % 9 < 4) {
      give_back(random() % held.size());
      continue;
    }
    const size_t units = 1 + random() % (1U << random() % 7);
    held.emplace_back(static_cast<uint32_t*>(runs.take(units)), units * kUnit / sizeof(uint32_t));
    std::ranges::fill(held.back(), seed << 16 | step);
  }
  while (!held.empty()) give_back(random() % held.size());
}

TEST(Runs, NeverOverlapAndAllJoinAgain) {
  Runs runs;
  runs.reserve();
  void* first = runs.take(1);
  runs.give_back(first);
  {
    const std::jthread other([&] { churn(runs, 1); });
    churn(runs, 2);
  }
  EXPECT_EQ(runs.take(1 << 20), first);
}

TEST(Runs, FreeNeighboursServeALongerRun) {
  Runs runs;
  runs.reserve();
  void* left = runs.take(3);
  void* middle = runs.take(5);
  void* right = runs.take(4);
  auto* labelled = static_cast<std::byte*>(runs.take(2, 7));
  for (void* run : {left, right, middle}) runs.give_back(run);
  EXPECT_EQ(runs.take(12), left);
  EXPECT_EQ(runs.label_of(left), 0);
  EXPECT_EQ(runs.label_of(labelled + 2 * kUnit - 1), 7);
}

TEST(Runs, RefuseWhatTheRangeCannotHold) {
  Runs runs;
  EXPECT_EQ(runs.take(1), nullptr);
  runs.reserve();
  EXPECT_EQ(runs.take(SIZE_MAX / kUnit), nullptr);
  EXPECT_TRUE(runs.holds(runs.take(5 << 20)));
  EXPECT_EQ(runs.take(5 << 20), nullptr);
  EXPECT_FALSE(runs.holds(&runs));
  EXPECT_FALSE(runs.holds(nullptr));
}

}  // namespace
}  // namespace lanewise::heap
