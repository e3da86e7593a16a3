// Vectors with a variable index arrive as selects on `index == 0`, `index == 1` and so on. Where all lanes
// agree on the index, one indexed move does the work of them all, and they are left as dead code.

#include <algorithm>

#include "codegen/select/selector.h"

namespace lanewise::codegen {
namespace {

using isa::Op;
using mir::Bank;
using mir::Operand;

/// An indexed move also takes a range check and a write of M0, and needs its elements in consecutive
/// registers. For few elements the selects are as cheap. Both bounds are chosen, not derived.
constexpr size_t kMinElements = 8;
constexpr size_t kMaxElements = 16;  // Longer tuples are hard to allocate.

/// A select of one register that asks whether `index` is `element`.
struct Test {
  ir::Value index;
  uint64_t element = 0;
};

Test test_of(const ir::Function& fn, ir::Value value) {
  const ir::Inst& inst = fn[value];
  if (inst.op != ir::Op::select || inst.type == ir::Type::b1 || inst.type > ir::Type::b32) return {};
  const ir::Inst& condition = fn[inst.operand(0)];
  if (condition.op != ir::Op::icmp || condition.as<ir::IntPredicate>() != ir::IntPredicate::eq ||
      fn[condition.operand(0)].type != ir::Type::b32)
    return {};
  const uint64_t element = fn.constant_bits(condition.operand(1)).value_or(kMaxElements);
  return element < kMaxElements ? Test{condition.operand(0), element} : Test{};
}

/// The tuple must fit beside the other operands, and the registers that spilling keeps.
bool can_index(const mir::Function& fn, size_t elements) {
  return fn.has(Op::v_movrels_b32) && 2 * elements <= fn.budget.vgprs;
}

/// Copying more than a few elements to VGPRs would cost what the selects do.
bool is_in_vgprs(const mir::Function& fn, std::span<const Operand> elements) {
  const auto in_vgpr = [&](const Operand& piece) {
    return piece.is_values() && fn.bank(piece.value()) == Bank::vgpr;
  };
  return std::ranges::count_if(elements, in_vgpr) + 2 >= std::ssize(elements);
}

}  // namespace

bool Selector::select_indexed_read(Value value) {
  const Test last = test_of(source_, value);
  const size_t count = last.element + 1;
  if (count < kMinElements || is_scalar(value) || plan_.uniformity.divergent[last.index]) return false;
  std::array<Operand, kMaxElements> storage;
  const std::span<Operand> elements = std::span(storage).first(count);
  Value rest = value;
  for (size_t element = last.element; element != 0; --element) {
    const Test test = test_of(source_, rest);
    if (test.index != last.index || test.element != element || inst_of(rest).block != block_) return false;
    elements[element] = dword(inst_of(rest).operand(1));
    rest = inst_of(rest).operand(2);
  }
  elements[0] = dword(rest);
  if (!can_index(fn_, count) || !is_in_vgprs(fn_, elements)) return false;

  const Operand vector = b_.join_in(Bank::vgpr, elements);
  const Operand index = in_sgpr(dword(last.index));
  const Operand in_range = fn_.new_values(Bank::scc);
  b_.emit(Op::s_cmp_lt_u32, {in_range}, {index, Operand::constant(count)});
  define(value, b_.op(Op::v_movrels_b32, {vector, choose_by_scc({in_range}, index, Operand::constant(0))}));
  return true;
}

bool Selector::select_indexed_write(Value value) {
  const Test test = test_of(source_, value);
  if (!test.index || is_scalar(value) || plan_.uniformity.divergent[test.index]) return false;
  const Value written = inst_of(value).operand(1);
  if (test.element == 0) {
    indexed_writes_.assign(1, value);
    return false;
  }
  if (test.element != indexed_writes_.size()) return false;
  const Value first = indexed_writes_[0];
  if (test_of(source_, first).index != test.index || inst_of(first).operand(1) != written ||
      inst_of(first).block != block_)
    return false;
  indexed_writes_.push_back(value);
  const size_t count = indexed_writes_.size();
  if (count < kMinElements || !can_index(fn_, count)) return false;

  // One more register takes the write of an index that is out of range.
  std::array<Operand, kMaxElements + 1> elements;
  for (size_t i = 0; i < count; ++i) elements[i] = dword(inst_of(indexed_writes_[i]).operand(2));
  if (!is_in_vgprs(fn_, std::span(elements).first(count))) return false;
  Operand before = b_.join_in(Bank::vgpr, std::span(elements).first(count + 1));
  before.tied = true;
  const Operand index = b_.op(Op::s_min_u32, {in_sgpr(dword(test.index)), Operand::constant(count)});
  const Operand after = fn_.new_values(Bank::vgpr, count + 1);
  b_.emit(Op::v_movreld_b32, {after}, {dword(written), before, index});
  for (size_t i = 0; i < count; ++i) define(indexed_writes_[i], mir::piece_of(after, i));
  return true;
}

}  // namespace lanewise::codegen
