// The parts of the CUDA adapter that need no CUPTI, against plain models.
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <random>

#include "adapters/cuda/verdicts.hpp"
#include "base/captured_path.hpp"

namespace weft::cuda {
namespace {

TEST(Verdicts, EachCallKeepsItsOwnWhateverTheOrder) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    std::vector<uint64_t> links(100);
    uint64_t next = 1;
    for (uint64_t& link : links) link = next += 1 + (random() % 2);
    for (size_t at = 0; at + 4 < links.size(); ++at)
      std::swap(links[at], links[at + (random() % 4)]);

    Verdicts verdicts(kKernels);
    std::map<uint64_t, Kept> model;
    Kept kept = kKernels;
    for (const uint64_t link : links) {
      if (random() % 3 == 0) kept = random() % 3;
      verdicts.note(link, model[link] = kept);
      ASSERT_TRUE(random() % 10 != 0 || verdicts.close());
    }
    Verdicts::Run run;
    for (const auto& [link, wanted] : model) {
      if (!run.contains(link)) run = verdicts.run_of(link);
      ASSERT_TRUE(run.contains(link));
      ASSERT_EQ(run.kept, wanted) << "seed " << seed << ", link " << link;
    }
  }
}

TEST(Verdicts, UnseenCallsGoWithTheOneBeforeUntilClosed) {
  Verdicts verdicts(kKernels);
  EXPECT_FALSE(verdicts.close());
  verdicts.note(10, kCopies);
  EXPECT_EQ(verdicts.run_of(9).kept, kKernels);
  EXPECT_EQ(verdicts.run_of(99).kept, kCopies);
  EXPECT_TRUE(verdicts.close());
  EXPECT_EQ(verdicts.run_of(10).kept, kCopies);
  EXPECT_EQ(verdicts.run_of(99).kept, kNothing);
}

TEST(Verdicts, OnlyTheLatestChangesAreHeld) {
  Verdicts verdicts(kNothing);
  const uint64_t last = Verdicts::kMaxChanges + 1000;
  for (uint64_t link = 1; link <= last; ++link) verdicts.note(link, link % 2);
  EXPECT_EQ(verdicts.run_of(1).end, 1001);
  EXPECT_EQ(verdicts.run_of(1001).kept, 1);
  EXPECT_EQ(verdicts.run_of(last).kept, 0);
}

TEST(CapturedPath, OrdinaryNamesStayAsTheyAre) {
  EXPECT_EQ(format_captured_path({{.name = "layer[3]"}, {"torch", "f<int>"}}),
            "layer[3] > [torch] f<int>");
}

TEST(CapturedPath, AnyNamesComeBackAndAnyTextParses) {
  std::mt19937 random(1);
  const auto text = [&] {
    std::string made(random() % 5, ' ');
    for (char& c : made) c = " >[]\\a"[random() % 6];
    return made;
  };
  for (int round = 0; round < 20'000; ++round) {
    std::vector<PathStep> steps(1 + (random() % 3));
    for (PathStep& step : steps) step = {random() % 2 == 0 ? "user" : text(), text()};
    const std::string path = format_captured_path(steps);
    ASSERT_EQ(parse_captured_path(path), steps) << path;
    ASSERT_FALSE(parse_captured_path(text() + text()).empty());
  }
}

}  // namespace
}  // namespace weft::cuda
