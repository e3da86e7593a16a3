#include "codegen/select/indexed_access.h"

#include <algorithm>
#include <unordered_map>

namespace lanewise::codegen {
namespace {

using ir::Op;
using ir::Value;

/// Appends the next index tests that share a condition, and takes them from `insts`. Gives their number.
size_t take_row(const ir::Function& fn, std::span<const Value>& insts, std::vector<Value>& selects) {
  const size_t first = selects.size();
  for (; !insts.empty(); insts = insts.subspan(1)) {
    if (!index_test_of(fn, insts[0]).index) continue;
    if (selects.size() != first && fn[insts[0]].operand(0) != fn[selects[first]].operand(0)) break;
    selects.push_back(insts[0]);
  }
  return selects.size() - first;
}

/// Whether the last row belongs with those before it. The second row decides between a read and a write.
bool accepts_last_row(const ir::Function& fn, unsigned most_dwords, IndexedAccess& access) {
  const std::span<const Value> above = access.row(access.rows() - 2), row = access.row(access.rows() - 1);
  const IndexTest first = index_test_of(fn, access.selects[0]), last = index_test_of(fn, row[0]);
  // The keys may wrap, as those of an index that starts below 0 do.
  const uint32_t distance = last.key - first.key;
  const auto passes_on = [&](Value upper, Value lower) { return fn[lower].operand(2) == upper; };
  const auto puts_same = [&](Value upper, Value lower) {
    return fn[lower].operand(1) == fn[upper].operand(1);
  };
  if (access.rows() == 2) {
    access.writes = !std::ranges::equal(above, row, passes_on);
    access.has_first_element =
        !access.writes && index_test_of(fn, fn[above[0]].operand(2)).index != first.index;
  }
  unsigned width = 0;
  for (const Value select : row) width += ir::dwords_of(fn[select].type);
  const uint64_t length = uint64_t{distance} + 1 + access.has_first_element;
  if (last.index != first.index || length * width > most_dwords ||
      distance <= index_test_of(fn, above[0]).key - first.key)
    return false;
  return access.writes ? std::ranges::equal(above, row, puts_same)
                       : std::ranges::equal(above, row, passes_on);
}

/// `insts` starts at the access's first select.
size_t find_ready_point(const ir::Function& fn, std::span<const Value> insts, const IndexedAccess& access) {
  std::unordered_map<uint32_t, size_t> selects_before;  // By value, counting the value itself.
  for (size_t next = 0, passed = 0; passed < access.selects.size(); ++next) {
    passed += insts[next] == access.selects[passed];
    selects_before[insts[next].index] = passed;
  }
  size_t ready = access.first_result();
  for (const Value select : access.selects) {
    for (const Value input : fn[select].operands().subspan(1, access.writes ? 2 : 1)) {
      for (unsigned dword = 0; dword < ir::dwords_of(fn[input].type); ++dword) {
        const auto found = selects_before.find(origin_of(fn, {input, dword}).value.index);
        if (found != selects_before.end()) ready = std::max(ready, found->second);
      }
    }
  }
  return ready;
}

}  // namespace

IndexTest index_test_of(const ir::Function& fn, Value value) {
  const ir::Inst& inst = fn[value];
  if (inst.op != Op::select || inst.type == ir::Type::b1) return {};
  const ir::Inst& condition = fn[inst.operand(0)];
  if (condition.op != Op::icmp || condition.as<ir::IntPredicate>() != ir::IntPredicate::eq ||
      fn[condition.operand(0)].type != ir::Type::b32)
    return {};
  const std::optional<uint64_t> key = fn.constant_bits(condition.operand(1));
  return key ? IndexTest{condition.operand(0), static_cast<uint32_t>(*key)} : IndexTest{};
}

void find_indexed_access(const ir::Function& fn, std::span<const Value> insts, unsigned most_dwords,
                         IndexedAccess& access) {
  std::span<const Value> rest = insts;
  access.selects.clear();
  access.columns = take_row(fn, rest, access.selects);
  size_t accepted = access.columns;
  while (take_row(fn, rest, access.selects) == access.columns && accepts_last_row(fn, most_dwords, access))
    accepted += access.columns;
  access.selects.resize(accepted);
  access.ready_at = access.rows() == 1 ? accepted : find_ready_point(fn, insts, access);
}

Dword origin_of(const ir::Function& fn, Dword dword) {
  // Simplification leaves no long chains of these. The bound is arbitrary, and keeps the time linear at -O0.
  constexpr unsigned kMaxSteps = 8;
  for (unsigned step = 0; step < kMaxSteps; ++step) {
    const ir::Inst& inst = fn[dword.value];
    if (inst.op == Op::tuple) {
      dword = {inst.operand(dword.index), 0};
    } else if (inst.op == Op::extract) {
      dword = {inst.operand(0), inst.index() + dword.index};
    } else {
      break;
    }
  }
  return dword;
}

}  // namespace lanewise::codegen
