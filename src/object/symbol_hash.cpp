#include "object/symbol_hash.h"

#include <bit>

namespace lanewise::object {
namespace {

uint32_t gnu_hash(std::string_view name) {
  uint32_t hash = 5381;
  for (const unsigned char c : name) hash = hash * 33 + c;
  return hash;
}

uint32_t sysv_hash(std::string_view name) {
  uint32_t hash = 0;
  for (const unsigned char c : name) {
    hash = (hash << 4) + c;
    hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
  }
  return hash;
}

/// Two symbols to a bucket. Any count is valid: it trades the size of the table against the length of its
/// chains.
uint32_t bucket_count(size_t symbol_count) { return symbol_count / 2 + 1; }

}  // namespace

uint32_t gnu_hash_bucket(std::string_view name, size_t symbol_count) {
  return gnu_hash(name) % bucket_count(symbol_count);
}

std::vector<uint32_t> gnu_hash_table(std::span<const std::string_view> names) {
  // The table states its shift and the size of its Bloom filter, so any would do.
  constexpr uint32_t kFirstSymbol = 1, kBloomShift = 26, kBloomBits = 64;
  const uint32_t buckets = bucket_count(names.size());
  const uint32_t bloom_words = std::bit_ceil(names.size() / 4 + 1);
  std::vector<uint32_t> table{buckets, kFirstSymbol, bloom_words, kBloomShift};
  const size_t bloom = table.size(), heads = bloom + 2 * bloom_words, chains = heads + buckets;
  table.resize(chains + names.size());
  for (size_t i = 0; i < names.size(); ++i) {
    const uint32_t hash = gnu_hash(names[i]);
    for (const uint32_t bit : {hash % kBloomBits, (hash >> kBloomShift) % kBloomBits}) {
      table[bloom + 2 * (hash / kBloomBits % bloom_words) + bit / 32] |= 1U << bit % 32;
    }
    // Bit 0 ends a chain, and each symbol that joins a bucket takes it from the one before.
    table[chains + i] = hash | 1;
    if (uint32_t& head = table[heads + hash % buckets]; head == 0) {
      head = kFirstSymbol + i;
    } else {
      table[chains + i - 1] &= ~1U;
    }
  }
  return table;
}

std::vector<uint32_t> sysv_hash_table(std::span<const std::string_view> names) {
  const uint32_t buckets = bucket_count(names.size()), symbols = names.size() + 1;
  std::vector<uint32_t> table{buckets, symbols};
  const size_t heads = table.size(), chains = heads + buckets;
  table.resize(chains + symbols);
  for (uint32_t index = 1; index < symbols; ++index) {
    uint32_t& head = table[heads + sysv_hash(names[index - 1]) % buckets];
    table[chains + index] = head;
    head = index;
  }
  return table;
}

}  // namespace lanewise::object
