// The decoder of NVTX payloads against seeded random schemas. Each payload ends at a page that
// can't be read, so that a read past its size crashes.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/mman.h>

#include <cmath>
#include <deque>
#include <random>

#include "adapters/nvtx/payload_decoder.hpp"
#include "adapters/nvtx/payload_types.hpp"
#include "adapters/nvtx/payload_values.hpp"

namespace weft::nvtx {
namespace {

using Entry = EntryDescription;
using Lines = std::vector<std::string>;
using testing::ElementsAre;

constexpr char kDomain = 0;

class FencedMemory {
 public:
  FencedMemory()
      : start_(static_cast<char*>(
            mmap(nullptr, 2 * kSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
    mprotect(start_ + kSize, kSize, PROT_NONE);
  }
  FencedMemory(const FencedMemory&) = delete;
  FencedMemory& operator=(const FencedMemory&) = delete;
  ~FencedMemory() { munmap(start_, 2 * kSize); }

  PayloadData hold(uint64_t type, std::string_view bytes) {
    char* place = start_ + kSize - bytes.size();
    std::ranges::copy(bytes, place);
    return {type, bytes.size(), place};
  }

 private:
  static constexpr size_t kSize = 1U << 20;
  char* start_;
};

std::string line(std::string_view key, ValueType type, uint64_t value, std::string_view text = {}) {
  return fmt::format("{} {} {} {}", key, static_cast<int>(type), value, text);
}

Lines decoded(std::span<const PayloadData> payloads) {
  DecodedPayloads out;
  decode(&kDomain, payloads.data(), payloads.size(), out);
  Lines lines;
  for (const probe::Argument& argument : out.arguments()) {
    lines.push_back(line(argument.key, argument.type, argument.value, argument.text));
  }
  return lines;
}

uint64_t id_of(EntryType type) { return static_cast<uint64_t>(type); }

uint64_t schema_of(std::span<const Entry> entries, Layout layout = Layout::kStatic,
                   size_t packing = 0, size_t size = 0) {
  return register_type(&kDomain, SchemaDescription{.present = SchemaDescription::kHasPacking |
                                                              SchemaDescription::kHasSize,
                                                   .layout = layout,
                                                   .entries = entries.data(),
                                                   .entry_count = entries.size(),
                                                   .size = size,
                                                   .packing = packing});
}

// A registered type with one value of it, laid out as a C compiler would, and what that should
// give.
struct Sample {
  uint64_t type;
  size_t alignment;
  std::string bytes;
  Lines lines;  // Each lacks the start of its key.
  bool is_dynamic = false;
};

class Sampler {
 public:
  explicit Sampler(uint64_t seed) : random_(seed) {}

  Sample structure(int depth) {
    Sample whole = {.alignment = 1};
    std::vector<Entry> entries;
    const size_t packing = std::array{0, 0, 1, 2, 4}[below(5)];
    const auto append = [&](Entry entry, const Sample& part) {
      const size_t alignment = packing != 0 ? std::min(packing, part.alignment) : part.alignment;
      const bool has_offset = !whole.is_dynamic && below(2) == 0;
      const size_t gap = has_offset ? below(3) : 0;
      whole.bytes.resize(round_up(whole.bytes.size() + gap, alignment), '\xaa');
      entry.offset = has_offset ? whole.bytes.size() : 0;
      entry.type = part.type;
      entry.name = names_.emplace_back(fmt::format("f{}", entries.size())).c_str();
      if (below(8) == 0) entry.flags |= Entry::kHidden;
      for (const std::string& rest : (entry.flags & Entry::kHidden) == 0 ? part.lines : Lines{}) {
        whole.lines.push_back(fmt::format(".{}{}", entry.name, rest));
      }
      entries.push_back(entry);
      whole.bytes += part.bytes;
      whole.alignment = std::max(whole.alignment, alignment);
      whole.is_dynamic |= part.is_dynamic;
    };
    for (size_t fields = 1 + below(4); fields > 0; --fields) {
      const Sample one = depth > 0 && below(3) == 0 ? structure(depth - 1) : number();
      const size_t count = 1 + below(one.is_dynamic ? 3 : 10);
      const std::string text(below(6), 'x');
      switch (below(7)) {
        case 0:
          append({.flags = Entry::kFixedArray, .detail = count}, repeated(one, count));
          break;
        case 1: {
          append({}, integer(EntryType::kUint16, 2, count - 1));
          Sample array = repeated(one, count - 1);
          array.is_dynamic = true;
          append({.flags = Entry::kLengthInEntry, .detail = entries.size() - 1}, array);
          break;
        }
        case 2:
          append({.detail = text.size() + count - 1 + size_t{text.empty()}},
                 string(text, count - 1 + size_t{text.empty()}, false));
          break;
        case 3:
          append({.flags = Entry::kZeroTerminated}, string(text, 1, true));
          break;
        default:
          append({}, one);
      }
    }
    whole.bytes.resize(round_up(whole.bytes.size(), whole.alignment), '\xaa');
    whole.type = schema_of(entries, whole.is_dynamic ? Layout::kDynamic : Layout::kStatic, packing,
                           below(2) * whole.bytes.size());
    return whole;
  }

  size_t below(size_t limit) { return random_() % limit; }

 private:
  static Sample integer(EntryType type, size_t size, uint64_t value,
                        ValueType as = ValueType::kUnsigned) {
    return {id_of(type), size, {reinterpret_cast<char*>(&value), size}, {line("", as, value)}};
  }

  Sample number() {
    const uint64_t bits = random_();
    switch (below(6)) {
      case 0:
        return integer(EntryType::kInt8, 1, static_cast<int8_t>(bits), ValueType::kSigned);
      case 1:
        return integer(EntryType::kUnsignedShort, 2, static_cast<uint16_t>(bits));
      case 2:
        return integer(EntryType::kInt, 4, static_cast<int32_t>(bits), ValueType::kSigned);
      case 3:
        return integer(EntryType::kAddress, 8, bits, ValueType::kAddress);
      case 4:
        return integer(EntryType::kDouble, 8, bits >> 2, ValueType::kReal);
      default:
        return integer(EntryType::kSize, 8, bits);
    }
  }

  // After its first zero, a fixed string holds what must not be shown.
  static Sample string(const std::string& text, size_t padding, bool is_dynamic) {
    const std::string tail = std::string(1, '\0') + std::string(padding, '!');
    return {id_of(EntryType::kString),
            1,
            text + tail.substr(0, padding),
            {line("", ValueType::kText, 0, text)},
            is_dynamic};
  }

  static Sample repeated(const Sample& one, size_t count) {
    Sample array = {.type = one.type, .alignment = one.alignment, .is_dynamic = one.is_dynamic};
    for (size_t index = 0; index < count; ++index) {
      array.bytes += one.bytes;
      if (index >= DecodedPayloads::kMostElements) continue;
      for (const auto& rest : one.lines) array.lines.push_back(fmt::format("[{}]{}", index, rest));
    }
    if (count > DecodedPayloads::kMostElements) {
      array.lines.push_back(line(".length", ValueType::kUnsigned, count));
    }
    return array;
  }

  std::mt19937_64 random_;
  std::deque<std::string> names_;
};

TEST(NvtxPayloads, RandomStructsGiveTheirValuesAndCutOnesGiveNoOthers) {
  FencedMemory memory;
  for (uint64_t seed = 0; seed < 1000; ++seed) {
    Sampler sampler(seed);
    Sample sample = sampler.structure(2);
    for (std::string& expected : sample.lines) expected.erase(0, 1);
    Lines shown = sample.lines;
    shown.resize(std::min(shown.size(), 2 * wire::kMaxValues));
    PayloadData payload = memory.hold(sample.type, sample.bytes);
    ASSERT_EQ(decoded({&payload, 1}), shown) << "seed " << seed;
    payload.size = PayloadData::kUnstatedSize;
    ASSERT_EQ(decoded({&payload, 1}), shown) << "seed " << seed;

    payload = memory.hold(sample.type, sample.bytes.substr(0, sampler.below(sample.bytes.size())));
    for (const std::string& kept : decoded({&payload, 1})) {
      // A string that ends with its payload is the start of the whole one.
      const auto agrees = [&](const std::string& whole) {
        return whole == kept || (kept.ends_with('x') && whole.starts_with(kept));
      };
      ASSERT_TRUE(std::ranges::any_of(sample.lines, agrees)) << kept << ", seed " << seed;
    }
  }
}

TEST(NvtxPayloads, NonsenseStaysWithinThePayloads) {
  std::array<FencedMemory, 3> memories;
  std::mt19937_64 random(1);
  const auto odd_number = [&]() -> uint64_t {
    return std::array<uint64_t, 6>{0,
                                   0,
                                   random() % 4,
                                   random() % 40,
                                   -(random() % 9),
                                   random() >> (random() % 64)}[random() % 6];
  };
  const auto sparse_bits = [&] {
    const uint64_t bits = random();
    return bits & (bits >> 32);
  };
  std::vector<uint64_t> types;
  const auto any_type = [&] {
    if (types.empty() || random() % 2 == 0) return random() % 82;
    return types[types.size() - 1 - (random() % std::min<size_t>(types.size(), 12))];
  };
  size_t arguments = 0;
  for (int round = 0; round < 10'000; ++round) {
    std::vector<Entry> entries(random() % 100 == 0 ? 130 : random() % 6);
    for (Entry& entry : entries) {
      entry = {.flags = random() % 2 == 0 ? 0 : sparse_bits() & 0xfff,
               .type = any_type(),
               .name = random() % 4 == 0 ? nullptr : "field",
               .detail = odd_number(),
               .offset = odd_number()};
    }
    const std::array<EnumeratorDescription, 3> values = {
        {{"a", odd_number(), 1}, {"b", odd_number(), 1}, {nullptr, odd_number(), 0}}};
    types.push_back(
        round % 8 == 0
            ? register_type(&kDomain, EnumDescription{EnumDescription::kHasSize, nullptr,
                                                      values.data(), values.size(), odd_number()})
            : schema_of(entries, Layout{random() % 6}, odd_number(), odd_number()));

    std::vector<PayloadData> payloads;
    for (FencedMemory& memory : memories) {
      std::array<uint64_t, 16> words{};
      for (uint64_t& word : words) {
        const bool points = !payloads.empty() && random() % 4 == 0;
        word = odd_number() + (points ? reinterpret_cast<uintptr_t>(payloads[0].data) : 0);
      }
      payloads.push_back(memory.hold(payloads.empty() ? any_type() : types.back(),
                                     {reinterpret_cast<char*>(&words), random() % sizeof words}));
    }
    arguments += decoded(payloads).size();
  }
  EXPECT_GT(arguments, 10'000U);
}

TEST(NvtxPayloads, SchemasThatMultiplyAreCutShort) {
  uint64_t type = id_of(EntryType::kByte);
  for (int depth = 0; depth < 20; ++depth) {
    type =
        schema_of(std::vector(128, Entry{.flags = Entry::kFixedArray, .type = type, .detail = 8}));
  }
  FencedMemory memory;
  const PayloadData payload = memory.hold(type, std::string(100'000, 'x'));
  EXPECT_THAT(decoded({&payload, 1}), testing::IsEmpty());
}

TEST(NvtxPayloads, AFirstMemberMayBeListedLater) {
  const std::array<uint32_t, 3> values = {10, 11, 12};
  const uint64_t type = id_of(EntryType::kUint32);
  const std::array<Entry, 3> entries = {{{.type = type, .name = "b", .offset = 4},
                                         {.type = type, .name = "a"},
                                         {.type = type, .name = "c", .offset = 8}}};
  const PayloadData payload = {schema_of(entries), sizeof values, values.data()};
  EXPECT_THAT(decoded({&payload, 1}), ElementsAre("b 0 11 ", "a 0 10 ", "c 0 12 "));
}

TEST(NvtxPayloads, AnUnknownTypeHidesWhatFollowsUntilTheNextOffset) {
  const std::array<uint32_t, 4> values = {10, 11, 12, 13};
  const uint64_t type = id_of(EntryType::kUint32);
  const std::array<Entry, 4> entries = {{{.type = type, .name = "a"},
                                         {.type = 999, .name = "b"},
                                         {.type = type, .name = "c"},
                                         {.type = type, .name = "d", .offset = 12}}};
  const PayloadData payload = {schema_of(entries), sizeof values, values.data()};
  EXPECT_THAT(decoded({&payload, 1}), ElementsAre("a 0 10 ", "d 0 13 "));
}

TEST(NvtxPayloads, RegisteringAgainGivesTheSameType) {
  const auto id = [](const std::string& name) {
    return schema_of(std::array{Entry{.type = id_of(EntryType::kInt), .name = name.c_str()}});
  };
  EXPECT_EQ(id("one"), id("one"));
  EXPECT_NE(id("one"), id("other"));
}

TEST(NvtxPayloads, EveryFiniteHalfHasItsValue) {
  for (uint32_t bits = 0; bits < 0x7c00; ++bits) {
    const int exponent = static_cast<int>(bits >> 10);
    const double expected =
        std::ldexp((bits & 1023) + (exponent > 0 ? 1024 : 0), std::max(exponent, 1) - 25);
    ASSERT_TRUE(from_half(bits) == expected && from_half(bits | 0x8000) == -expected) << bits;
  }
  EXPECT_EQ(from_half(0xfc00), -INFINITY);
}

}  // namespace
}  // namespace weft::nvtx
