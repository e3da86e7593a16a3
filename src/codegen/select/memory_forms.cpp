#include "codegen/select/memory_forms.h"

#include <span>

#include "support/error.h"

namespace lanewise::codegen {
namespace {

using enum isa::Op;

struct BySpace {
  isa::Op flat = count;
  isa::Op global = count;
  isa::Op local = count;
  isa::Op scratch = count;
};

struct Sized {
  unsigned bits;
  bool variant;  // A load that extends the sign, or a store of the upper half.
  BySpace ops;
};

struct Atomic {
  isa::Op flat;
  isa::Op global;
  isa::Op local;
  isa::Op local_returning;
};

// clang-format off
#define LW_EVERY_SPACE(name) {flat_##name, global_##name, ds_##name, scratch_##name}
constexpr Sized kLoads[] = {
    {32, false, LW_EVERY_SPACE(load_b32)}, {64, false, LW_EVERY_SPACE(load_b64)},
    {96, false, LW_EVERY_SPACE(load_b96)}, {128, false, LW_EVERY_SPACE(load_b128)},
    {8, false, LW_EVERY_SPACE(load_u8)},   {8, true, LW_EVERY_SPACE(load_i8)},
    {16, false, LW_EVERY_SPACE(load_u16)}, {16, true, LW_EVERY_SPACE(load_i16)},
};
constexpr Sized kStores[] = {
    {32, false, LW_EVERY_SPACE(store_b32)}, {64, false, LW_EVERY_SPACE(store_b64)},
    {96, false, LW_EVERY_SPACE(store_b96)}, {128, false, LW_EVERY_SPACE(store_b128)},
    {8, false, LW_EVERY_SPACE(store_b8)},   {16, false, LW_EVERY_SPACE(store_b16)},
    {16, true, {flat_store_d16_hi_b16, global_store_d16_hi_b16, ds_store_b16_d16_hi, scratch_store_d16_hi_b16}},
};
#undef LW_EVERY_SPACE

#define LW_ATOMIC(name, type) \
  {flat_atomic_##name##_##type, global_atomic_##name##_##type, ds_##name##_##type, ds_##name##_rtn_##type}
/// In the order of `AtomicOp`.
constexpr Atomic kAtomics32[] = {
    {flat_atomic_swap_b32, global_atomic_swap_b32, ds_storexchg_rtn_b32, ds_storexchg_rtn_b32},
    LW_ATOMIC(add, u32), LW_ATOMIC(sub, u32), LW_ATOMIC(and, b32), LW_ATOMIC(or, b32), LW_ATOMIC(xor, b32),
    LW_ATOMIC(min, i32), LW_ATOMIC(max, i32), LW_ATOMIC(min, u32), LW_ATOMIC(max, u32),
    LW_ATOMIC(inc, u32), LW_ATOMIC(dec, u32), LW_ATOMIC(add, f32),
};
constexpr Atomic kAtomics64[] = {
    {flat_atomic_swap_b64, global_atomic_swap_b64, ds_storexchg_rtn_b64, ds_storexchg_rtn_b64},
    LW_ATOMIC(add, u64), LW_ATOMIC(sub, u64), LW_ATOMIC(and, b64), LW_ATOMIC(or, b64), LW_ATOMIC(xor, b64),
    LW_ATOMIC(min, i64), LW_ATOMIC(max, i64), LW_ATOMIC(min, u64), LW_ATOMIC(max, u64),
    LW_ATOMIC(inc, u64), LW_ATOMIC(dec, u64),
};
#undef LW_ATOMIC

constexpr Atomic kCompareSwap32{flat_atomic_cmpswap_b32, global_atomic_cmpswap_b32, ds_cmpstore_b32, ds_cmpstore_rtn_b32};
constexpr Atomic kCompareSwap64{flat_atomic_cmpswap_b64, global_atomic_cmpswap_b64, ds_cmpstore_b64, ds_cmpstore_rtn_b64};
// clang-format on

isa::Op in_space(const BySpace& ops, AddressSpace space, std::string_view what, ir::Type type) {
  isa::Op op = count;
  switch (space) {
    case AddressSpace::flat: op = ops.flat; break;
    case AddressSpace::global:
    case AddressSpace::constant: op = ops.global; break;
    case AddressSpace::local: op = ops.local; break;
    case AddressSpace::scratch: op = ops.scratch; break;
    case AddressSpace::buffer: break;
  }
  if (op == count) fail("this {}-bit {} is not supported", ir::bits_of(type), what);
  return op;
}

BySpace sized(std::span<const Sized> rows, ir::Type type, bool variant) {
  for (const Sized& row : rows) {
    if (row.bits == ir::bits_of(type) && row.variant == variant) return row.ops;
  }
  return {};
}

BySpace by_space(const Atomic& atomic, bool returns) {
  return {atomic.flat, atomic.global, returns ? atomic.local_returning : atomic.local};
}

}  // namespace

isa::Op load_form(AddressSpace space, ir::Type type, bool sign_extend) {
  return in_space(sized(kLoads, type, sign_extend), space, "load", type);
}

isa::Op store_form(AddressSpace space, ir::Type type, bool upper_half) {
  return in_space(sized(kStores, type, upper_half), space, "store", type);
}

isa::Op atomic_form(AddressSpace space, ir::Type type, AtomicOp op, bool returns) {
  const auto rows =
      type == ir::Type::b64 ? std::span<const Atomic>(kAtomics64) : std::span<const Atomic>(kAtomics32);
  const auto index = static_cast<size_t>(op);
  return in_space(index < rows.size() ? by_space(rows[index], returns) : BySpace{}, space, "atomic operation",
                  type);
}

isa::Op compare_swap_form(AddressSpace space, ir::Type type, bool returns) {
  return in_space(by_space(type == ir::Type::b64 ? kCompareSwap64 : kCompareSwap32, returns), space,
                  "compare-and-swap", type);
}

}  // namespace lanewise::codegen
