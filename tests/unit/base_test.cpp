#include <fcntl.h>
#include <gmock/gmock.h>

#include <array>
#include <atomic>
#include <random>

#include "base/demangle.hpp"
#include "base/error.hpp"
#include "base/file.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "base/text_store.hpp"
#include "trace_builder.hpp"

namespace weft::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Text, SpellsOutBytesThatAreNotUtf8) {
  EXPECT_EQ(as_utf8("größe\n日本"), "größe\n日本");
  EXPECT_EQ(as_utf8("a\xff\xe6\x97"), "a\\xff\\xe6\\x97");
  EXPECT_EQ(as_utf8("\xc0\x80 \xed\xa0\x80"), "\\xc0\\x80 \\xed\\xa0\\x80");  // overlong, surrogate
}

TEST(Text, SpellsOutWhatWouldSteerATerminal) {
  EXPECT_EQ(printable("\033[2J\n\x7f é"), "\\x1b[2J\\x0a\\x7f é");
  EXPECT_EQ(printable("\xc2\x9b \xe2\x80\xa8"), "\\u009b \\u2028");
}

TEST(Text, ElidesTheMiddleByColumns) {
  EXPECT_EQ(display_width("aé日"), 4);
  EXPECT_EQ(elide("abcdefghij", 10), "abcdefghij");
  EXPECT_EQ(elide("abcdefghij", 9), "abcd...ij");
  EXPECT_EQ(elide("日本語の名前", 10), "日本...前");
  EXPECT_EQ(elide("abcdefghij", 2), "..");
}

TEST(Text, QuotesShellWordsOnlyWhereNeeded) {
  EXPECT_EQ(shell_word("./a-b.py"), "./a-b.py");
  EXPECT_EQ(shell_word(""), "''");
  EXPECT_EQ(shell_word("it's $x"), "'it'\\''s $x'");
}

TEST(Text, SplitsAtSeparators) {
  EXPECT_THAT(split("a,,b,", ','), ElementsAre("a", "", "b"));
  EXPECT_THAT(split("", ','), ElementsAre());
}

TEST(Demangle, LeavesAloneWhatIsNoCxxSymbol) {
  EXPECT_EQ(demangle("_ZN1a1fEi"), "a::f(int)");
  EXPECT_EQ(demangle("f"), "f");
  EXPECT_EQ(demangle("_Z!"), "_Z!");
}

TEST(Shorten, DropsWhatSaysLeastFirst) {
  const std::string name = "void lib::(anonymous namespace)::fill<lib::Half, (int)4>(lib::Half*)";
  EXPECT_EQ(shorten(name, 60, true), "lib::(anonymous namespace)::fill<lib::Half, (int)4>");
  EXPECT_EQ(shorten(name, 20, true), "fill<Half, (int)4>");
  EXPECT_EQ(shorten(name, 15, true), "fill<Half, 4>");
  EXPECT_EQ(shorten("Table<std::vector<int>, 16>::insert(int)", 20, true), "Table::insert");
  EXPECT_EQ(shorten("load (aten::copy_)", 20, false), "load (aten::copy_)");
}

TEST(Shorten, KeepsTheOperationOfPyTorchsGenericKernels) {
  struct Case {
    std::string_view name;
    std::string_view in_40;
    std::string_view in_70;
  };
  const std::vector<Case> cases = {
      {"void at::native::elementwise_kernel<(int)128, (int)2, void at::native::"
       "gpu_kernel_impl_nocast<at::native::BinaryFunctor<float, float, float, at::native::"
       "binary_internal::MulFunctor<float>>>(at::TensorIteratorBase &, const T1 &)::"
       "[lambda(int) (instance 1)]>(int, T3)",
       "elementwise_kernel<MulFunctor<float>>", "elementwise_kernel<MulFunctor<float>>"},
      {"void at::native::vectorized_elementwise_kernel<4, at::native::rsqrt_kernel_cuda("
       "at::TensorIteratorBase&)::{lambda()#2}::operator()() const::{lambda(float)#1}, "
       "std::array<char*, 2ul> >(int, std::array<char*, 2ul>)",
       "vectorized_e...kernel<rsqrt_kernel_cuda>",
       "vectorized_elementwise_kernel<4, rsqrt_kernel_cuda, array<char*, 2ul>>"},
      {"void at::native::reduce_kernel<512, 1, at::native::ReduceOp<float, at::native::MeanOps<"
       "float, float, float, float>, unsigned int, float, 4> >(int)",
       "reduce_kernel<MeanOps>", "reduce_kernel<MeanOps<float, float, float, float>>"},
      {"void cutlass::Kernel2<cutlass_80_simt_sgemm_128x32_8x5_nn_align1>(int)",
       "Kernel2<cutlass_80_simt_sge...nn_align1>",
       "cutlass::Kernel2<cutlass_80_simt_sgemm_128x32_8x5_nn_align1>"}};
  for (const Case& kernel : cases) {
    EXPECT_EQ(shorten(kernel.name, 40, true), kernel.in_40);
    EXPECT_EQ(shorten(kernel.name, 70, true), kernel.in_70);
  }
}

TEST(Shorten, FitsAnyNameIntoAnyWidth) {
  constexpr std::array kPieces = {
      "<", ">", "<", ">",  "(",     ")",          "{",  "]",
      ",", " ", "x", "::", "void ", "::operator", "日", "a_longer_word"};
  std::mt19937 random(1);
  for (int round = 0; round < 20'000; ++round) {
    std::string name;
    for (size_t left = random() % 20; left > 0; --left) name += kPieces[random() % kPieces.size()];
    const size_t width = random() % 30;
    const std::string brief = shorten(name, width, round % 4 != 0);
    ASSERT_LE(display_width(brief), width) << name;
    ASSERT_EQ(as_utf8(brief), brief) << name;
  }
}

TEST(TextStore, NeverMovesWhatItKeeps) {
  TextStore store;
  const std::string_view first = store.keep(std::string("first"));
  for (size_t size = 0; size < 1000; ++size) store.keep(std::string(size, 'x'));
  EXPECT_EQ(first, "first");
}

TEST(File, ReadsWhatIsThereAndNamesWhatIsNot) {
  const TemporaryFolder folder;
  const auto path = folder.path() / "file";
  EXPECT_EQ(read_small_file(path), "");
  EXPECT_THAT([&] { open_file(path, O_RDONLY); },
              ThrowsMessage<Error>(HasSubstr("cannot read '" + path.string() + "': No such file")));

  write_file(path, "abcdef");
  std::string tail(4, '.');
  EXPECT_EQ(read_at(open_file(path, O_RDONLY).get(), 4, tail.data(), tail.size()), 2);
  EXPECT_EQ(tail, "ef..");
  EXPECT_EQ(read_small_file(path), "abcdef");
}

TEST(Parallel, RunsEachTaskOnce) {
  std::vector<std::atomic<int>> runs(1000);
  parallel_for(runs.size(), 4, [&](size_t task, size_t worker) {
    EXPECT_LT(worker, 4);
    ++runs[task];
  });
  for (const std::atomic<int>& count : runs) EXPECT_EQ(count, 1);
}

TEST(Parallel, PassesOnAnException) {
  const auto task = [](size_t index, size_t) {
    if (index == 50) throw Error("failed");
  };
  EXPECT_THROW(parallel_for(100, 4, task), Error);
}

}  // namespace
}  // namespace weft::test
