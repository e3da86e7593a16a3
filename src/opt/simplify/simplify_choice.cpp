// Hash functions choose bits, or take their majority, in many spellings. Comparing truth tables finds them
// all.

#include "opt/simplify/simplifier.h"

namespace lanewise::opt {
namespace {

using namespace ir;

/// A function of three inputs, as its result for each of their eight combinations.
using Table = uint8_t;
constexpr std::array<Table, 3> kInputs{0xaa, 0xcc, 0xf0};
constexpr Table kMajority = 0xe8;

constexpr Table choose(Table mask, Table if_set, Table if_clear) {
  return (mask & if_set) | (~mask & if_clear);
}

constexpr Table apply(Op op, Table left, Table right) {
  if (op == Op::bit_and) return left & right;
  return op == Op::bit_or ? left | right : left ^ right;
}

bool is_logical(const Inst& inst) { return inst.has(Trait::logical); }

/// Reads a few levels of logical operations as a function of the values where it stops.
class Cut {
 public:
  explicit Cut(const Function& fn) : fn_(fn) {}

  /// Bit 0 of `opened` says whether to look inside the value; bits 1 and 2, inside its operands.
  Table table_of(Value value, unsigned opened) {
    const Inst& inst = fn_[value];
    if (inst.op == Op::constant && inst.bits() == UINT32_MAX) return UINT8_MAX;
    if ((opened & 1) != 0 && is_logical(inst)) {
      const Table left = table_of(inst.operand(0), opened >> 1 & 1);
      return apply(inst.op, left, table_of(inst.operand(1), opened >> 2 & 1));
    }
    const size_t index = std::find(inputs_.begin(), inputs_.begin() + count_, value) - inputs_.begin();
    if (index == count_) inputs_[count_++] = value;
    return index < kInputs.size() ? kInputs[index] : 0;
  }

  bool has_three_inputs() const { return count_ == kInputs.size(); }
  Value input(size_t index) const { return inputs_[index]; }

 private:
  const Function& fn_;
  std::array<Value, 8> inputs_;
  size_t count_ = 0;
};

Value make_choice(Simplifier& s, const Cut& cut, Table table) {
  const std::array inputs{cut.input(0), cut.input(1), cut.input(2)};
  // The instruction has room for one constant.
  if (std::ranges::count_if(inputs, [&](Value value) { return s.constant_bits(value).has_value(); }) > 1)
    return {};
  if (table == kMajority) {
    // Where the first two inputs agree, they are the majority.
    return s.op(Op::bit_select, {s.op(Op::bit_xor, {inputs[0], inputs[1]}), inputs[2], inputs[0]});
  }
  std::array<unsigned, 3> order{0, 1, 2};
  do {
    if (table == choose(kInputs[order[0]], kInputs[order[1]], kInputs[order[2]]))
      return s.op(Op::bit_select, {inputs[order[0]], inputs[order[1]], inputs[order[2]]});
  } while (std::ranges::next_permutation(order).found);
  return {};
}

}  // namespace

// Every spelling has an `and` as one operand. The scalar unit has no bit_select.
Value simplify_choice(Simplifier& s, const Expression& e) {
  if (e.type != Type::b32 || (!s.varying(e.operand[0]) && !s.varying(e.operand[1]))) return {};
  for (const unsigned side : {0, 1}) {
    if (s[e.operand[side]].op != Op::bit_and) continue;
    for (const unsigned opened_in_and : {0b011, 0b101}) {
      for (const unsigned opened_in_other : {0, 1}) {
        Cut cut(s.function());
        const Table other = cut.table_of(e.operand[1 - side], opened_in_other);
        const Table table = apply(e.op, other, cut.table_of(e.operand[side], opened_in_and));
        if (const Value choice = cut.has_three_inputs() ? make_choice(s, cut, table) : Value()) return choice;
      }
    }
  }
  return {};
}

}  // namespace lanewise::opt
