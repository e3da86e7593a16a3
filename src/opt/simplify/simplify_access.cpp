// A memory instruction adds a constant to its address for free, and a global one also adds a b32 to a
// scalar base. Addresses that differ only by a constant then share all their arithmetic.

#include "ir/analysis/accesses.h"
#include "ir/analysis/pointers.h"
#include "opt/simplify/simplifier.h"
#include "target/model/access_legality.h"

namespace lanewise::opt {
namespace {

using namespace ir;

/// An arbitrary bound on the levels of operands in which a constant is sought.
constexpr unsigned kMaxSplitDepth = 7;
/// No access is wider than 64 bytes.
constexpr unsigned kMaxUsefulAlignLog2 = 6;
/// No larger constant is pulled out, so that sums and products of those that are cannot overflow.
constexpr unsigned kMaxConstantBits = 28;

/// The sense in which a value must equal the sum of its parts.
enum class Sum : uint8_t { modular, as_unsigned, as_signed };

/// A value as `rest + constant`.
struct Split {
  Value rest;
  int64_t constant = 0;
};

class Splitter {
 public:
  explicit Splitter(Simplifier& s) : s_(s) {}

  Split split(Value value, Sum sum, unsigned depth = 0) {
    const Split parts = depth < kMaxSplitDepth ? split_inst(s_[value], sum, depth + 1) : Split();
    return parts.constant != 0 && fits_signed(parts.constant, kMaxConstantBits) ? parts : Split{value};
  }

 private:
  static InstFlags no_wrap_flag(Sum sum) {
    if (sum == Sum::modular) return {};
    return sum == Sum::as_unsigned ? Flag::no_unsigned_wrap : Flag::no_signed_wrap;
  }

  static int64_t number(uint64_t bits, Type type, Sum sum) {
    return sum == Sum::as_unsigned ? static_cast<int64_t>(bits) : sign_extend(bits, bits_of(type));
  }

  /// Whether the no-wrap flag still holds without the constant, because the value has only come nearer to 0.
  bool shrinks(const Split& parts, Sum sum) const {
    return sum != Sum::as_signed || (parts.constant >= 0 && s_.non_negative(parts.rest));
  }

  Split split_inst(const Inst& inst, Sum sum, unsigned depth) {
    const bool exact = inst.flags.has_all(no_wrap_flag(sum));
    switch (inst.op) {
      case Op::constant: return {s_.constant(inst.type, 0), number(inst.bits(), inst.type, sum)};
      case Op::bit_or: return inst.flags.has(Flag::disjoint) ? split_sum(inst, sum, depth) : Split();
      case Op::ptr_add:
      case Op::add: return exact ? split_sum(inst, sum, depth) : Split();
      case Op::umul24:
      case Op::smul24:
        return exact && inst.flags.has(Flag::exact) ? split_product(inst, sum, depth) : Split();
      case Op::shl:
      case Op::mul: return exact ? split_product(inst, sum, depth) : Split();
      case Op::tuple:
      case Op::zext:
      case Op::sext:
      case Op::umul_wide:
      case Op::smul_wide: return inst.type == Type::b64 ? split_widening(inst, depth) : Split();
      default: return {};
    }
  }

  Split split_sum(const Inst& inst, Sum sum, unsigned depth) {
    const Split left = split(inst.operand(0), sum, depth);
    const Split right = split(inst.operand(1), sum, depth);
    const int64_t constant = left.constant + right.constant;
    if (constant == 0) return {};
    if (s_.constant_bits(left.rest) == 0) return {right.rest, constant};
    if (s_.constant_bits(right.rest) == 0) return {left.rest, constant};
    if (!shrinks(left, sum) || !shrinks(right, sum)) return {};
    return {s_.op(inst.op == Op::ptr_add ? Op::ptr_add : Op::add, {left.rest, right.rest}, no_wrap_flag(sum)),
            constant};
  }

  Split split_product(const Inst& inst, Sum sum, unsigned depth) {
    const std::optional<uint64_t> bits = s_.constant_bits(inst.operand(1));
    if (!bits) return {};
    const bool is_shift = inst.op == Op::shl;
    const int64_t factor =
        is_shift ? int64_t{1} << std::min<uint64_t>(*bits, 62) : number(*bits, inst.type, sum);
    if (!fits_signed(factor, kMaxConstantBits)) return {};
    const Split parts = split(inst.operand(0), sum, depth);
    if (parts.constant == 0 || !shrinks(parts, sum)) return {};
    return {s_.op(is_shift ? Op::shl : Op::mul, {parts.rest, inst.operand(1)}, no_wrap_flag(sum)),
            parts.constant * factor};
  }

  /// Only b32 values are split in other senses than the modular one, so this needs no other.
  Split split_widening(const Inst& inst, unsigned depth) {
    const Sum sum = inst.op == Op::sext || inst.op == Op::smul_wide ? Sum::as_signed : Sum::as_unsigned;
    int64_t factor = 1;
    if (inst.op == Op::umul_wide || inst.op == Op::smul_wide)
      factor = number(s_.constant_bits(inst.operand(1)).value_or(0), Type::b32, sum);
    if (factor == 0 || s_.type_of(inst.operand(0)) != Type::b32) return {};
    const Split parts = split(inst.operand(0), sum, depth);
    if (parts.constant == 0) return {};
    Expression rest(inst.op, inst.type, inst.operands());
    rest.operand[0] = parts.rest;
    return {s_.make(rest), parts.constant * factor};
  }

  Simplifier& s_;
};

/// The hardware looks at a flat or scratch address before it adds the constant. So the rest of a scratch
/// address must not go below its slot, and a flat address is left alone.
Value with_constant_last(Simplifier& s, Value address, Access access) {
  if (access.space == AddressSpace::flat || s.constant_bits(address)) return address;
  const bool scratch = access.space == AddressSpace::scratch;
  const Split parts = Splitter(s).split(address, scratch ? Sum::as_unsigned : Sum::modular);
  if (parts.constant == 0 ||
      !model::fits_offset(s.module().target, access, parts.constant, s.varying(parts.rest)))
    return address;
  const Address known = split_address(s.function(), address);
  if (known.base == parts.rest) return address;
  return s.op(Op::ptr_add, {parts.rest, s.constant(s.type_of(address), parts.constant)},
              scratch ? Flag::no_unsigned_wrap : InstFlags());
}

Value read_constant_data(Simplifier& s, Type type, Address address) {
  const Global& global = s.module().globals[s[address.base].as<GlobalId>()];
  const uint64_t bytes = bits_of(type) / 8;
  const auto offset = static_cast<uint64_t>(address.offset);
  if (!global.read_only || global.host_initialized || global.is_external || global.linkage == Linkage::weak ||
      !global.addresses.empty() || bytes > 8 || offset > global.size || bytes > global.size - offset)
    return {};
  uint64_t bits = 0;
  for (uint64_t i = 0; i < bytes && offset + i < global.bytes.size(); ++i)
    bits |= uint64_t{global.bytes[offset + i]} << (8 * i);
  return s.constant(type, bits);
}

/// Scalar loads read whole dwords, which in these two segments is always safe.
Value read_from_dword(Simplifier& s, const Expression& e, Address address, Access access) {
  const unsigned shift = 8 * (address.offset & 3);
  if (e.type >= Type::b32 || shift + bits_of(e.type) > 32) return {};
  access.align_log2 = 2;
  const Value aligned = s.op(Op::ptr_add, {address.base, s.constant(Type::b64, address.offset & ~3)});
  const Value dword = s.make(Op::load, Type::b32, {aligned}, {}, access);
  return s.make(Op::trunc, e.type, {s.op(Op::lshr, {dword, s.b32(shift)})});
}

/// One multiply-add does the work of an extension, a b64 shift and the two halves of an addition.
Value as_wide_product(Simplifier& s, Value offset) {
  const Inst scaled = s[offset];
  if (scaled.op != Op::shl || !s.varying(offset)) return {};
  const Inst index = s[scaled.operand(0)];
  const uint64_t count = s.constant_bits(scaled.operand(1)).value_or(kMaxConstantBits);
  if ((index.op != Op::zext && index.op != Op::sext) || count >= kMaxConstantBits) return {};
  return s.make(index.op == Op::zext ? Op::umul_wide : Op::smul_wide, Type::b64,
                {s.low(scaled.operand(0)), s.b32(1U << count)});
}

}  // namespace

Value simplify_pointer(Simplifier& s, const Expression& e) {
  if (e.type != Type::b64) return {};
  if (const Value product = as_wide_product(s, e.operand[1]))
    return s.op(Op::ptr_add, {e.operand[0], product}, e.flags);
  const Inst inner = s[e.operand[0]];
  const Value outer = e.operand[1];
  if (inner.op != Op::ptr_add || s.constant_bits(outer)) return {};
  const Value base = inner.operand(0);
  const Value offset = inner.operand(1);
  if (s.varying(base) || !s.varying(offset) || !s.bits(offset).fits(32)) return {};
  if (!s.varying(outer)) return s.op(Op::ptr_add, {s.op(Op::ptr_add, {base, outer}), offset});
  if (s.bits(outer).maybe > UINT32_MAX - s.bits(offset).maybe) return {};
  return s.op(Op::ptr_add, {base, s.zext(s.op(Op::add, {s.low(offset), s.low(outer)}))});
}

Value simplify_access(Simplifier& s, Expression& e) {
  auto access = e.payload.as<Access>();
  const unsigned known_align_log2 = std::min(s.bits(e.operand[0]).trailing_zeros(), kMaxUsefulAlignLog2);
  access.align_log2 = std::max<unsigned>(access.align_log2, known_align_log2);
  e.payload = access;
  e.operand[0] = with_constant_last(s, e.operand[0], access);

  const Address address = split_address(s.function(), e.operand[0]);
  if (e.op != Op::load || !is_plain(access) || access.counted || !address.base) return {};
  switch (s[address.base].op) {
    case Op::global_address: return read_constant_data(s, e.type, address);
    case Op::kernarg_ptr:
    case Op::dispatch_ptr: return read_from_dword(s, e, address, access);
    default: return {};
  }
}

}  // namespace lanewise::opt
