#include "emulator/atomics.h"

#include <cmath>

#include "emulator/bit_functions.h"
#include "emulator/floats.h"

namespace lanewise::emulator {
namespace {

template <typename Lambda>
constexpr AtomicRow row(std::string_view name, Lambda /*semantics*/) {
  const auto update = [](u64 old, u64 first, u64 second) {
    const std::array operands{old, first, second};
    return Signature<Lambda>::apply(old, [&](size_t n) { return operands[n]; });
  };
  return {name, update, Signature<Lambda>::kTypes.sources[2] == Type::none ? 1U : 2U};
}

template <typename T>
constexpr std::array kUnsignedRows{
    row("swap", [](T, T a) { return a; }),
    row("storexchg", [](T, T a) { return a; }),
    row("cmpswap", [](T old, T a, T expected) { return old == expected ? a : old; }),
    row("cmpstore", [](T old, T a, T expected) { return old == expected ? a : old; }),
    row("add", [](T old, T a) { return old + a; }),
    row("sub", [](T old, T a) { return old - a; }),
    row("rsub", [](T old, T a) { return a - old; }),
    row("csub", [](T old, T a) { return old < a ? 0 : old - a; }),
    row("cond_sub", [](T old, T a) { return old < a ? old : old - a; }),
    row("inc", [](T old, T a) { return old >= a ? 0 : old + 1; }),
    row("dec", [](T old, T a) { return old == 0 || old > a ? a : old - 1; }),
    row("wrap", [](T old, T a, T b) { return old >= a ? old - a : old + b; }),
    row("min", [](T old, T a) { return std::min(old, a); }),
    row("max", [](T old, T a) { return std::max(old, a); }),
    row("and", [](T old, T a) { return old & a; }),
    row("or", [](T old, T a) { return old | a; }),
    row("xor", [](T old, T a) { return old ^ a; }),
    row("mskor", [](T old, T mask, T a) { return (old & ~mask) | a; }),
};

template <typename T>
constexpr std::array kSignedRows{
    row("min", [](T old, T a) { return std::min(old, a); }),
    row("max", [](T old, T a) { return std::max(old, a); }),
};

/// A number wins over a NaN, and -0 is below +0.
template <typename T>
T min_or_max(T old, T value, bool greatest) {
  if (std::isnan(old) || std::isnan(value)) return std::isnan(value) ? old : value;
  return (old == value ? std::signbit(old) : old < value) != greatest ? old : value;
}

template <typename T>
constexpr std::array kFloatRows{
    row("add", [](T old, T a) { return old + a; }),
    row("min", [](T old, T a) { return min_or_max(old, a, false); }),
    row("max", [](T old, T a) { return min_or_max(old, a, true); }),
    row("cmpswap", [](T old, T a, T expected) { return old == expected ? a : old; }),
    row("cmpstore", [](T old, T a, T expected) { return old == expected ? a : old; }),
};

/// Each half whose top bit is set is stored without that bit.
constexpr AtomicRow kConditionalExchange = row("condxchg32", [](u64 old, u64 a) {
  const u64 taken = (a >> 31 & 0x100000001) * 0xffffffff;
  return (old & ~taken) | (a & taken & 0x7fffffff7fffffff);
});

/// The low halves are tickets. If they match, the next one is due and the high halves are added. This is how
/// Mesa's streamout code for gfx12 uses it.
constexpr AtomicRow kOrderedAdd = row("ordered_add", [](u64 old, u64 a) {
  const auto ticket = static_cast<u32>(old);
  return ticket == static_cast<u32>(a) ? ((old >> 32) + (a >> 32)) << 32 | u32{ticket + 1} : old;
});

u32 add_halves(u32 a, u32 b) { return double_to_half(half_to_double(a) + half_to_double(b)); }
u32 add_bfloats(u32 a, u32 b) { return float_to_bfloat(bfloat_to_float(a) + bfloat_to_float(b)); }

constexpr AtomicRow kAddHalves = row(
    "pk_add", [](u32 old, u32 a) { return pack_halves(add_halves(old, a), add_halves(old >> 16, a >> 16)); });
constexpr AtomicRow kAddBfloats = row("pk_add", [](u32 old, u32 a) {
  return pack_halves(add_bfloats(old, a), add_bfloats(old >> 16, a >> 16));
});

}  // namespace

const AtomicRow* find_atomic(std::string_view operation, std::string_view type) {
  if (operation == kConditionalExchange.name) return &kConditionalExchange;
  if (operation == kOrderedAdd.name) return &kOrderedAdd;
  if (operation == kAddHalves.name) return type == "f16" ? &kAddHalves : &kAddBfloats;
  if (operation == "sub_clamp") operation = "csub";
  if (type == "b32" || type == "u32") return find_row(kUnsignedRows<u32>, operation);
  if (type == "b64" || type == "u64") return find_row(kUnsignedRows<u64>, operation);
  if (type == "i32") return find_row(kSignedRows<i32>, operation);
  if (type == "i64") return find_row(kSignedRows<i64>, operation);
  if (type == "f32") return find_row(kFloatRows<float>, operation);
  if (type == "f64") return find_row(kFloatRows<double>, operation);
  return nullptr;
}

}  // namespace lanewise::emulator
