#include "ir/function.h"

#include <algorithm>
#include <utility>

#include "support/bits.h"

namespace lanewise::ir {

Value Function::constant(Type type, uint64_t bits) {
  return intern(Op::constant, type, bits & low_bits(bits_of(type)));
}

Value Function::undef(Type type) { return intern(Op::undef, type, 0); }

Value& Function::interned_entry(Op op, Type type, uint64_t bits) {
  // Fibonacci hashing and linear probing.
  constexpr uint64_t kGolden = 0x9e3779b97f4a7c15;
  const size_t mask = interned_.size() - 1;
  for (size_t index = ((bits + bits_of(type)) * kGolden) >> std::countl_zero(mask);;
       index = (index + 1) & mask) {
    Value& value = interned_[index];
    if (!value || (insts[value].bits() == bits && insts[value].type == type && insts[value].op == op))
      return value;
  }
}

Value Function::intern(Op op, Type type, uint64_t bits) {
  // The table is kept at most half full, so that probes are short.
  if (2 * interned_count_ >= interned_.size()) {
    const size_t size = std::max<size_t>(64, 2 * interned_.size());
    for (const Value old : std::exchange(interned_, std::vector<Value>(size))) {
      if (old) interned_entry(insts[old].op, insts[old].type, insts[old].bits()) = old;
    }
  }
  Value& value = interned_entry(op, type, bits);
  if (!value) {
    value = create(op, type, {}, Bits{bits});
    ++interned_count_;
  }
  return value;
}

}  // namespace lanewise::ir
