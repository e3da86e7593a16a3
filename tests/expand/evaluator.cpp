#include "evaluator.h"

#include <algorithm>
#include <cstring>
#include <numbers>

#include "floats.h"
#include "support/bits.h"
#include "support/error.h"

namespace lanewise::test {

using namespace ir;

namespace {

void require(bool selectable, const Inst& inst) {
  if (!selectable) fail("selection does not take this b{} {}", bits_of(inst.type), info(inst.op).name);
}

bool compare(IntPredicate predicate, Type type, uint64_t a, uint64_t b) {
  if (is_signed(predicate)) {
    a ^= sign_bit(type);
    b ^= sign_bit(type);
  }
  const bool outcomes[] = {a == b, a != b, a<b, a <= b, a> b, a >= b, a<b, a <= b, a> b, a >= b};
  return outcomes[static_cast<unsigned>(predicate)];
}

/// The operations that selection takes only in b32.
uint32_t dword_operation(const Inst& inst, uint32_t a, uint32_t b, uint32_t c) {
  require(inst.type == Type::b32, inst);
  const int64_t x = sign_extend(a, 32);
  const int64_t y = sign_extend(b, 32);
  switch (inst.op) {
    case Op::umul_high: return (uint64_t{a} * b) >> 32;
    case Op::smul_high: return (x * y) >> 32;
    case Op::umul24: return (a & 0xffffff) * (b & 0xffffff);
    case Op::smul24: return sign_extend(a, 24) * sign_extend(b, 24);
    case Op::funnel_right: return (uint64_t{a} << 32 | b) >> (c % 32);
    case Op::umin: return std::min(a, b);
    case Op::umax: return std::max(a, b);
    case Op::smin: return std::min(x, y);
    case Op::smax: return std::max(x, y);
    case Op::abs: return std::abs(x);
    case Op::uadd_sat: return std::min<uint64_t>(uint64_t{a} + b, UINT32_MAX);
    case Op::leading_zeros: return a == 0 ? -1 : std::countl_zero(a);
    case Op::leading_signs: return x == 0 || x == -1 ? -1 : std::countl_zero(x < 0 ? ~a : a);
    case Op::ubfe: return (a >> (b % 32)) & low_bits(c % 32);
    case Op::sbfe: return c % 32 == 0 ? 0 : sign_extend(x >> (b % 32), c % 32);
    case Op::bit_select: return (a & b) | (~a & c);
    default: fail("cannot evaluate {}", info(inst.op).name);
  }
}

unsigned float_class(Type type, uint64_t bits) {
  const double x = decode(type, bits);
  if (std::isnan(x)) return (bits >> (fraction_bits(type) - 1)) & 1;
  const unsigned size = x == 0 ? 0 : flush(type, bits) != bits ? 1 : std::isinf(x) ? 3 : 2;
  return std::signbit(x) ? 5 - size : 6 + size;
}

long double exact_native(Op op, long double x) {
  constexpr long double kTurn = 2 * std::numbers::pi_v<long double>;
  switch (op) {
    case Op::native_rcp: return 1 / x;
    case Op::native_rsq: return 1 / std::sqrt(x);
    case Op::native_sqrt: return std::sqrt(x);
    case Op::native_exp2: return std::exp2(x);
    case Op::native_log2: return std::log2(x);
    case Op::native_sin: return std::sin(x * kTurn);
    default: return std::cos(x * kTurn);
  }
}

bool takes_access(const Inst& inst, Type type) {
  const Access access = inst.access();
  const unsigned bits = bits_of(type);
  // The two-address forms of LDS move a pair of aligned halves, and so does gfx11's flat instruction.
  if (access.space == AddressSpace::local || access.space == AddressSpace::flat) {
    const bool has_halves = bits == 64 || bits == 128;
    return bits <= 32 || (bits <= 128 && access.align() >= (has_halves ? bits / 16 : 16));
  }
  return bits <= 128 || ((bits == 256 || bits == 512) && inst.op == Op::load && access.align() >= 4 &&
                         access.flags.has(AccessFlag::invariant));
}

}  // namespace

uint64_t atomic_result(AtomicOp op, Type type, uint64_t old, uint64_t operand) {
  const bool less = compare(IntPredicate::slt, type, old, operand);
  switch (op) {
    case AtomicOp::swap: return operand;
    case AtomicOp::add: return old + operand;
    case AtomicOp::sub: return old - operand;
    case AtomicOp::bit_and: return old & operand;
    case AtomicOp::bit_or: return old | operand;
    case AtomicOp::bit_xor: return old ^ operand;
    case AtomicOp::nand: return ~(old & operand);
    case AtomicOp::smin: return less ? old : operand;
    case AtomicOp::smax: return less ? operand : old;
    case AtomicOp::umin: return std::min(old, operand);
    case AtomicOp::umax: return std::max(old, operand);
    case AtomicOp::increment: return old >= operand ? 0 : old + 1;
    case AtomicOp::decrement: return old == 0 || old > operand ? operand : old - 1;
    default: break;
  }
  const double a = decode(type, old);
  const double b = decode(type, operand);
  if (op == AtomicOp::fadd || op == AtomicOp::fsub) return encode(type, op == AtomicOp::fadd ? a + b : a - b);
  return encode(type, std::isnan(a) || (op == AtomicOp::fmin ? b < a : b > a) ? b : a);
}

uint64_t Evaluator::bits(Value value) const {
  return (values_[value][0] | uint64_t{values_[value][1]} << 32) & low_bits(bits_of((*fn_)[value].type));
}

uint64_t Evaluator::operand(const Inst& inst, unsigned index) const {
  return index < inst.operand_count ? bits(inst.operand(index)) : 0;
}

uint64_t Evaluator::flushed(Type type, uint64_t bits) const {
  return type == Type::b32 && !fn_->float_mode.f32_denormals ? flush(type, bits) : bits;
}

double Evaluator::number(const Inst& inst, unsigned index) const {
  if (index >= inst.operand_count) return 0;
  const Type type = (*fn_)[inst.operand(index)].type;
  return decode(type, flushed(type, operand(inst, index)));
}

uint64_t Evaluator::native(const Inst& inst) const {
  const Type type = inst.type;
  const auto hardware_flush = [&](uint64_t bits) { return type == Type::b32 ? flush(type, bits) : bits; };
  const long double exact = exact_native(inst.op, decode(type, hardware_flush(operand(inst, 0))));
  const uint64_t nearest = encode(type, exact);
  const double rounded = decode(type, nearest);
  if (inaccuracy == Inaccuracy::none || rounded == 0 || !std::isfinite(rounded))
    return hardware_flush(nearest);
  const int step = inaccuracy > Inaccuracy::none ? 1 : -1;
  if (type == Type::b64) return encode(type, exact * (1 + step * 0x1p-22));
  const bool faithful = inaccuracy == Inaccuracy::rounds_down || inaccuracy == Inaccuracy::rounds_up;
  const bool stays = faithful && step * (std::fabs(rounded) - std::fabs(exact)) >= 0;
  return hardware_flush(stays ? nearest : nearest + step);
}

uint64_t Evaluator::floating(const Inst& inst) const {
  const Type type = inst.type;
  const Type source = (*fn_)[inst.operand(0)].type;
  const uint64_t first = operand(inst, 0);
  const double a = number(inst, 0);
  const double b = number(inst, 1);
  const double c = number(inst, 2);
  const auto rounded = [&](long double x) { return flushed(type, encode(type, x)); };
  int exponent = 0;
  const double mantissa = std::isfinite(a) ? std::frexp(a, &exponent) : a;
  switch (inst.op) {
    case Op::fneg: return first ^ sign_bit(type);
    case Op::fabs: return first & ~sign_bit(type);
    case Op::fcopysign: return (first & ~sign_bit(type)) | (operand(inst, 1) & sign_bit(type));
    case Op::fcanonicalize: return rounded(a);
    case Op::fadd: return rounded(a + b);
    case Op::fsub: return rounded(a - b);
    case Op::fmul: return rounded(a * b);
    case Op::fma: return rounded(type == Type::b32 ? std::fmaf(a, b, c) : std::fma(a, b, c));
    case Op::fmin: return rounded(std::fmin(a, b));
    case Op::fmax: return rounded(std::fmax(a, b));
    case Op::fdiv: require(type != Type::b16, inst); return rounded(a / b);
    case Op::ffloor: return rounded(std::floor(a));
    case Op::ftrunc: return rounded(std::trunc(a));
    case Op::frint: return rounded(std::nearbyint(a));
    case Op::native_fract: return rounded(a - std::floor(a));
    case Op::fldexp: return rounded(std::ldexp(a, static_cast<int>(operand(inst, 1))));
    case Op::frexp_mantissa: return rounded(mantissa);
    case Op::frexp_exponent: return exponent;
    case Op::fcmp:
      return (outcomes_of(inst.as<FloatPredicate>()) & (a < b ? 1 : a == b ? 2 : a > b ? 4 : 8)) != 0;
    case Op::fclass: return operand(inst, 1) >> float_class(source, first);
    case Op::fconvert: require(type == Type::b32 || source == Type::b32, inst); return rounded(a);
    case Op::float_to_signed:
    case Op::float_to_unsigned: {
      require(type == Type::b32 && source != Type::b16, inst);
      const double least = inst.op == Op::float_to_signed ? INT32_MIN : 0;
      return std::isnan(a) ? 0 : static_cast<int64_t>(std::clamp(a, least, least + UINT32_MAX));
    }
    case Op::signed_to_float:
    case Op::unsigned_to_float:
      require(source == Type::b32 && type != Type::b16, inst);
      return rounded(inst.op == Op::signed_to_float ? sign_extend(first, 32) : static_cast<int64_t>(first));
    case Op::div_fixup:
      if (!std::isfinite(b) || !std::isfinite(c) || b == 0 || c == 0) return rounded(c / b);
      return rounded(std::copysign(a, c / b));
    default: require(inst.has(Trait::native), inst); return native(inst);
  }
}

uint64_t Evaluator::integer(const Inst& inst) const {
  const uint64_t a = operand(inst, 0);
  const uint64_t b = operand(inst, 1);
  const unsigned width = bits_of(inst.type);
  const Type source = inst.operand_count == 0 ? Type::none : (*fn_)[inst.operand(0)].type;
  switch (inst.op) {
    case Op::constant: return inst.bits();
    case Op::parameter: return arguments_[inst.index()];
    case Op::slot_address: return 0;
    case Op::aperture:
      return inst.as<AddressSpace>() == AddressSpace::local ? kLocalAperture : kScratchAperture;
    case Op::extract: return values_[inst.operand(0)][inst.index()];
    case Op::select: return a != 0 ? b : operand(inst, 2);
    case Op::high16: return a >> 16;
    case Op::trunc:
    case Op::zext: return a;
    case Op::sext: return sign_extend(a, bits_of(source));
    case Op::anyext: return a | uint64_t{0xa5a5a5} << bits_of(source);
    case Op::bit_and: return a & b;
    case Op::bit_or: return a | b;
    case Op::bit_xor: return a ^ b;
    case Op::ptr_add:
    case Op::add: return a + b;
    case Op::sub: return a - b;
    case Op::umul_wide:
    case Op::mul: return a * b;
    case Op::smul_wide: return sign_extend(a, 32) * sign_extend(b, 32);
    case Op::shl: return a << (b % width);
    case Op::lshr: return a >> (b % width);
    case Op::ashr: return sign_extend(a, width) >> (b % width);
    case Op::icmp: return compare(inst.as<IntPredicate>(), source, a, b);
    default: return dword_operation(inst, a, b, operand(inst, 2));
  }
}

uint8_t* Evaluator::locate(const Inst& inst, Type type) {
  const Access access = inst.access();
  const uint64_t address = operand(inst, 0);
  const uint32_t aperture = address >> 32;
  const uint32_t offset = address;
  require(takes_access(inst, type), inst);
  if (address % access.align() != 0) fail("{:#x} is not aligned to {}", address, access.align());
  if (offset + bits_of(type) / 8ULL > global.size()) fail("{:#x} is outside memory", address);
  if (access.space == AddressSpace::local || aperture == kLocalAperture) return &local[offset];
  if (access.space == AddressSpace::scratch || aperture == kScratchAperture) return &scratch[offset];
  return &global[offset];
}

uint64_t Evaluator::update(const Inst& inst) {
  const Access access = inst.access();
  const bool compares = inst.op == Op::compare_swap;
  const bool is_wide = inst.type == Type::b64;
  require((inst.type == Type::b32 || is_wide) && access.space != AddressSpace::scratch, inst);
  const bool is_extremum = access.atomic == AtomicOp::fmin || access.atomic == AtomicOp::fmax;
  require(compares || is_basic_integer(access.atomic) || (access.atomic == AtomicOp::fadd && !is_wide) ||
              (is_extremum && (!is_wide || access.space == AddressSpace::local)),
          inst);
  require(!is_wide || operand(inst, 0) >> 32 != kScratchAperture, inst);
  if (compares && interfere) interfere();
  uint8_t* place = locate(inst, inst.type);
  uint64_t old = 0;
  std::memcpy(&old, place, bits_of(inst.type) / 8);
  const uint64_t given = operand(inst, 1);
  const uint64_t swapped = old == given ? operand(inst, 2) : old;
  const uint64_t next = compares ? swapped : atomic_result(access.atomic, inst.type, old, given);
  std::memcpy(place, &next, bits_of(inst.type) / 8);
  return old;
}

void Evaluator::execute(const Inst& inst, Dwords& result) {
  require(!inst.has(Trait::expanded), inst);
  if (inst.op == Op::tuple) {
    for (unsigned i = 0; i < inst.operand_count; ++i) result[i] = operand(inst, i);
  } else if (inst.op == Op::load) {
    std::memcpy(result.data(), locate(inst, inst.type), bits_of(inst.type) / 8);
  } else if (inst.op == Op::store) {
    const Type type = (*fn_)[inst.operand(1)].type;
    std::memcpy(locate(inst, type), values_[inst.operand(1)].data(), bits_of(type) / 8);
  } else {
    const bool is_float = inst.has(Trait::floating);
    const uint64_t value = inst.has(Trait::writes_memory) ? update(inst)
                           : is_float                     ? floating(inst)
                                                          : integer(inst);
    result[0] = value;
    result[1] = value >> 32;
  }
}

void Evaluator::enter(BlockId block, BlockId from) {
  const Block& entered = (*fn_)[block];
  const size_t edge = std::ranges::find(entered.predecessors, from) - entered.predecessors.begin();
  std::vector<Dwords> incoming;
  for (const Value value : entered.insts) {
    if ((*fn_)[value].op == Op::phi) incoming.push_back(values_[(*fn_)[value].operand(edge)]);
  }
  for (size_t i = 0; i < incoming.size(); ++i) values_[entered.insts[i]] = incoming[i];
}

uint64_t Evaluator::run(const Function& fn, std::span<const uint64_t> arguments) {
  constexpr unsigned kMaxBlocksRun = 1000;
  fn_ = &fn;
  arguments_ = arguments;
  values_.resize(fn.insts.size());
  for (const Value value : fn.insts.ids()) {
    if (fn[value].op == Op::constant) execute(fn[value], values_[value]);
  }
  BlockId block = kEntry;
  for (unsigned count = 0; count < kMaxBlocksRun; ++count) {
    for (const Value value : fn[block].insts) {
      if (fn[value].op != Op::phi && !fn[value].has(Trait::terminator)) execute(fn[value], values_[value]);
    }
    const Inst& last = fn[fn[block].terminator()];
    if (last.op == Op::ret) return operand(last, 0);
    const BlockId next = fn[block].successors[last.op == Op::branch && operand(last, 0) == 0 ? 1 : 0];
    enter(next, block);
    block = next;
  }
  fail("the function does not end");
}

}  // namespace lanewise::test
