#include "interpreter.h"

#include <algorithm>
#include <cstring>

#include "support/bits.h"
#include "support/error.h"

namespace lanewise::test {
namespace {

using namespace ir;
using Wide = __int128;

constexpr uint64_t kKernargAddress = 0x7000'0000'0000;
constexpr uint64_t kApertureBase = 0xa0000000;
constexpr uint64_t kNoise = 0x9e3779b97f4a7c15;
constexpr unsigned kMaxBlocksRun = 10000;

struct Undefined {};

struct Contents {
  std::array<uint64_t, kMaxTupleDwords / 2> words{};
  bool poison = false;

  uint8_t* bytes() { return reinterpret_cast<uint8_t*>(words.data()); }
};

/// An operation's first operands, as the numbers that they can stand for.
struct Numbers {
  unsigned bits = 64;
  std::array<Wide, 3> as_unsigned{};
  std::array<Wide, 3> as_signed{};
};

/// The result before it is cut to width.
Wide unbounded(Op op, const std::array<Wide, 3>& x, unsigned count) {
  switch (op) {
    case Op::sub: return x[0] - x[1];
    case Op::shl: return x[0] * (Wide{1} << count);
    case Op::ptr_add:
    case Op::add: return x[0] + x[1];
    default: return static_cast<Wide>(static_cast<unsigned __int128>(x[0]) * x[1]);
  }
}

bool breaks_promise(const Inst& inst, const Numbers& n) {
  const unsigned count = n.as_unsigned[1] % n.bits;
  if (inst.flags.has(Flag::disjoint) && (n.as_unsigned[0] & n.as_unsigned[1]) != 0) return true;
  if (inst.flags.has(Flag::no_unsigned_wrap) && unbounded(inst.op, n.as_unsigned, count) >> n.bits != 0)
    return true;
  const Wide top =
      inst.flags.has(Flag::no_signed_wrap) ? unbounded(inst.op, n.as_signed, count) >> (n.bits - 1) : 0;
  return top != 0 && top != -1;
}

Wide compute(const Inst& inst, const Numbers& n) {
  const auto [a, b, c] = n.as_unsigned;
  const auto [x, y, z] = n.as_signed;
  const unsigned count = b % n.bits;
  switch (inst.op) {
    case Op::to_flat: return a | Wide{kApertureBase + static_cast<unsigned>(inst.as<AddressSpace>())} << 32;
    case Op::pack16: return a + b * 65536;
    case Op::high16: return a / 65536;
    case Op::from_flat:
    case Op::trunc:
    case Op::zext: return a;
    case Op::sext: return x;
    case Op::anyext: return a | Wide{0xa5a5a5} << n.bits;
    case Op::bit_and: return a & b;
    case Op::bit_or: return a | b;
    case Op::bit_xor: return a ^ b;
    case Op::ptr_add:
    case Op::add:
    case Op::sub:
    case Op::shl:
    case Op::umul_wide:
    case Op::mul: return unbounded(inst.op, n.as_unsigned, count);
    case Op::umul_high: return unbounded(inst.op, n.as_unsigned, 0) >> n.bits;
    case Op::smul_high: return x * y >> n.bits;
    case Op::smul_wide: return x * y;
    case Op::umul24: return (a % (1 << 24)) * (b % (1 << 24));
    case Op::smul24: return sign_extend(a, 24) * sign_extend(b, 24);
    case Op::udiv: return a / b;
    case Op::urem: return a % b;
    case Op::sdiv: return x / y;
    case Op::srem: return x % y;
    case Op::lshr: return a >> count;
    case Op::ashr: return x >> count;
    case Op::funnel_right: return (a << n.bits | b) >> (c % n.bits);
    case Op::umin: return std::min(a, b);
    case Op::umax: return std::max(a, b);
    case Op::smin: return std::min(x, y);
    case Op::smax: return std::max(x, y);
    case Op::abs: return std::max(x, -x);
    case Op::icmp: {
      using enum IntPredicate;
      switch (inst.as<IntPredicate>()) {
        case eq: return a == b;
        case ne: return a != b;
        case ult: return a < b;
        case ule: return a <= b;
        case ugt: return a > b;
        case uge: return a >= b;
        case slt: return x < y;
        case sle: return x <= y;
        case sgt: return x > y;
        case sge: return x >= y;
      }
      __builtin_unreachable();
    }
    case Op::popcount: return __builtin_popcount(a);
    case Op::leading_zeros: return a == 0 ? -1 : __builtin_clz(a);
    case Op::trailing_zeros: return a == 0 ? -1 : __builtin_ctz(a);
    case Op::ubfe: return (a >> count) % (Wide{1} << c % 32);
    case Op::sbfe: return c % 32 == 0 ? 0 : sign_extend(x >> count, c % 32);
    case Op::bit_select: return ((b ^ c) & a) ^ c;
    case Op::byte_permute: {
      Wide result = 0;
      for (unsigned shift = 0; shift < 32; shift += 8) {
        const Wide selector = (c >> shift) % 256;  // A byte, or 12 for zero.
        result |= ((a << 32 | b) >> 8 * selector) % 256 << shift;
      }
      return result;
    }
    default: fail("cannot interpret {}", info(inst.op).name);
  }
}

class Interpreter {
 public:
  Interpreter(const Module& module, uint64_t seed, Promises promises)
      : module_(module), seed_(seed), promises_(promises) {}

  Writes run() {
    call(module_.functions[FunctionId(0)], {});
    std::erase_if(writes_, [](const auto& entry) { return entry.first.first == AddressSpace::scratch; });
    return writes_;
  }

 private:
  struct Frame {
    const Function& fn;
    std::vector<Contents> arguments;
    IdVector<Value, Contents> values;
    std::vector<Contents> results;

    uint64_t defined(Value value) const {
      if (values[value].poison) throw Undefined();
      return values[value].words[0];
    }
    std::vector<Contents> gather(std::span<const Value> operands) const {
      std::vector<Contents> all;
      for (const Value operand : operands) all.push_back(values[operand]);
      return all;
    }
  };

  uint64_t noise(uint64_t key) const { return ((key + seed_ * kNoise) * kNoise >> 29) * kNoise >> 32; }

  /// Mostly the bytes that make numbers small, or near a limit.
  uint8_t unwritten(uint64_t address) const {
    const uint64_t style = noise(address / 4) % 4;
    if (style == 0 || (style < 3 && address % 4 == 0)) return noise(~address);
    return style == 1 || noise(address) % 2 == 0 ? 0 : 0xff;
  }

  void transfer(Frame& frame, const Inst& inst, Contents& contents, Type type) {
    uint64_t address = frame.defined(inst.operand(0));
    AddressSpace space = inst.access().space;
    if (address % inst.access().align() != 0)
      fail("{:#x} is not aligned to {}", address, inst.access().align());
    if (space == AddressSpace::flat &&
        (address >> 32) - kApertureBase <= static_cast<uint64_t>(AddressSpace::scratch)) {
      space = static_cast<AddressSpace>((address >> 32) - kApertureBase);
    } else if (address_type(space) == Type::b64) {
      space = AddressSpace::global;
    }
    for (unsigned i = 0; i < bits_of(type) / 8; ++i, ++address) {
      const std::pair key(space, address & low_bits(bits_of(address_type(space))));
      const auto found = writes_.find(key);
      if (inst.op == Op::store) {
        writes_[key] = contents.bytes()[i];
      } else if (found == writes_.end()) {
        contents.bytes()[i] = unwritten(key.second);
      } else {
        if (inst.access().flags.has(AccessFlag::invariant)) fail("an invariant load reads what was written");
        contents.bytes()[i] = found->second;
      }
    }
  }

  Contents arithmetic(Frame& frame, const Inst& inst) const {
    Contents result;
    Numbers numbers{.bits = bits_of(frame.fn[inst.operand(0)].type)};
    for (unsigned i = 0; i < inst.operand_count; ++i) {
      const Contents& operand = frame.values[inst.operand(i)];
      result.poison |= operand.poison;
      numbers.as_unsigned[i] = operand.words[0];
      numbers.as_signed[i] = sign_extend(operand.words[0], numbers.bits);
    }
    const bool divides =
        inst.op == Op::udiv || inst.op == Op::sdiv || inst.op == Op::urem || inst.op == Op::srem;
    if (divides && frame.defined(inst.operand(1)) == 0) throw Undefined();
    result.poison |= promises_ == Promises::checked && breaks_promise(inst, numbers);
    result.words[0] = static_cast<uint64_t>(compute(inst, numbers)) & low_bits(bits_of(inst.type));
    return result;
  }

  Contents execute(Frame& frame, const Inst& inst) {
    Contents result;
    const auto operand = [&](unsigned i) -> Contents& { return frame.values[inst.operand(i)]; };
    switch (inst.op) {
      case Op::function_address: return {{inst.as<FunctionId>().index}};
      case Op::constant: return {{inst.bits()}};
      case Op::undef: return {{kNoise & low_bits(bits_of(inst.type))}};
      case Op::parameter: return frame.arguments[inst.index()];
      case Op::kernarg_ptr: return {{kKernargAddress}};
      case Op::work_item_id: return {{noise(inst.axis()) % KernelSignature().max_group_size}};
      case Op::slot_address: return {{(uint64_t{inst.slot().index} + 1) << 12}};
      case Op::select:
        result = operand(operand(0).words[0] != 0 ? 1 : 2);
        result.poison |= operand(0).poison;
        return result;
      case Op::tuple:
        for (unsigned i = 0; i < inst.operand_count; ++i) {
          std::memcpy(result.bytes() + 4 * i, operand(i).bytes(), 4);
          result.poison |= operand(i).poison;
        }
        return result;
      case Op::extract:
        std::memcpy(result.bytes(), operand(0).bytes() + 4 * inst.index(), 4);
        result.poison = operand(0).poison;
        return result;
      case Op::load: transfer(frame, inst, result, inst.type); return result;
      case Op::store:
        frame.defined(inst.operand(1));
        transfer(frame, inst, operand(1), frame.fn[inst.operand(1)].type);
        return result;
      case Op::call:
        frame.results = call(module_.functions[FunctionId(operand(0).words[0])],
                             frame.gather(inst.operands().subspan(1)));
        return result;
      case Op::read_first_lane: return operand(0);
      case Op::call_result: return frame.results[inst.index()];
      default: return arithmetic(frame, inst);
    }
  }

  static size_t successor_taken(const Frame& frame, const Inst& terminator) {
    if (terminator.op == Op::unreachable) throw Undefined();
    if (terminator.op == Op::branch) return 1 - frame.defined(terminator.operand(0));
    for (unsigned i = 1; i < terminator.operand_count; ++i) {
      if (frame.defined(terminator.operand(i)) == frame.defined(terminator.operand(0))) return i;
    }
    if (terminator.op == Op::multiway) frame.defined(terminator.operand(0));
    return 0;
  }

  std::vector<Contents> call(const Function& fn, std::vector<Contents> arguments) {
    Frame frame{fn, std::move(arguments), IdVector<Value, Contents>(fn.insts.size())};
    for (const Value value : fn.insts.ids()) {
      if (fn[value].op == Op::constant || fn[value].op == Op::undef)
        frame.values[value] = execute(frame, fn[value]);
    }
    BlockId from;
    BlockId id = kEntry;
    for (unsigned count = 0; count < kMaxBlocksRun; ++count) {
      const Block& block = fn[id];
      const size_t edge = std::ranges::find(block.predecessors, from) - block.predecessors.begin();
      std::vector<Contents> incoming;
      while (fn[block.insts[incoming.size()]].op == Op::phi)
        incoming.push_back(frame.values[fn[block.insts[incoming.size()]].operand(edge)]);
      for (size_t i = 0; i + 1 < block.insts.size(); ++i)
        frame.values[block.insts[i]] = i < incoming.size() ? incoming[i] : execute(frame, fn[block.insts[i]]);
      const Inst& terminator = fn[block.terminator()];
      if (terminator.op == Op::ret) return frame.gather(terminator.operands());
      from = id;
      id = block.successors[successor_taken(frame, terminator)];
    }
    fail("the program does not end");
  }

  const Module& module_;
  uint64_t seed_;
  Promises promises_;
  Writes writes_;
};

}  // namespace

std::optional<Writes> interpret(const Module& module, uint64_t seed, Promises promises) {
  try {
    return Interpreter(module, seed, promises).run();
  } catch (const Undefined&) {
    return std::nullopt;
  }
}

}  // namespace lanewise::test
