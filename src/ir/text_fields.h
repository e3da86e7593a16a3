#pragma once

// The names and `key=value` fields that the printer and the parser share.

#include <array>
#include <span>
#include <string_view>

#include "ir/module.h"

namespace lanewise::ir {

using Names = std::span<const std::string_view>;

#define LW_NAMES(Enum, ...)                                                        \
  inline Names names_of(Enum) {                                                    \
    static constexpr auto kNames = std::to_array<std::string_view>({__VA_ARGS__}); \
    return kNames;                                                                 \
  }
LW_NAMES(AddressSpace, "flat", "global", "local", "constant", "scratch", "buffer")
LW_NAMES(Linkage, "internal", "exported", "weak")
LW_NAMES(Flag, "no_unsigned_wrap", "no_signed_wrap", "exact", "disjoint", "in_bounds", "no_nans",
         "no_infinities", "no_signed_zeros", "reciprocal", "contract", "approximate", "reassociate",
         "counted")
LW_NAMES(IntPredicate, "eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge")
LW_NAMES(FloatPredicate, "never", "olt", "oeq", "ole", "ogt", "one", "oge", "ord", "uno", "ult", "ueq", "ule",
         "ugt", "une", "uge", "always")
LW_NAMES(Ordering, "none", "relaxed", "acquire", "release", "acquire_release", "sequential")
LW_NAMES(Scope, "lane", "wave", "group", "agent", "system")
LW_NAMES(AtomicOp, "swap", "add", "sub", "bit_and", "bit_or", "bit_xor", "smin", "smax", "umin", "umax",
         "increment", "decrement", "fadd", "fsub", "fmin", "fmax", "nand", "packed_half_add",
         "packed_bfloat_add")
LW_NAMES(Setting, "any", "off", "on")
LW_NAMES(AccessFlag, "volatile", "invariant", "nontemporal", "one_address_space", "no_fine_grained_memory",
         "ignore_denormal_mode", "no_remote_memory", "not_scratch")
#undef LW_NAMES

template <typename Enum>
std::string_view name_of(Enum member) {
  const Names names = names_of(member);
  return static_cast<size_t>(member) < names.size() ? names[static_cast<size_t>(member)] : "?";
}

/// How an instruction's immediate is spelt.
enum class Immediate : uint8_t { number, int_predicate, float_predicate, space, access };

constexpr Immediate immediate_of(Op op) {
  switch (op) {
    case Op::icmp: return Immediate::int_predicate;
    case Op::fcmp: return Immediate::float_predicate;
    case Op::aperture:
    case Op::to_flat:
    case Op::from_flat: return Immediate::space;
    case Op::load:
    case Op::store:
    case Op::atomic:
    case Op::compare_swap:
    case Op::fence: return Immediate::access;
    default: return Immediate::number;
  }
}

template <typename Record, typename Expected>
concept Is = std::is_same_v<std::remove_const_t<Record>, Expected>;

// Each of these calls `field(key, member, default value)` for the members that are spelt as fields.
#define LW_FIELD(member) field(#member, record.member, std::remove_cvref_t<decltype(record)>().member)

void visit_fields(Is<Module> auto& record, auto&& field) {
  LW_FIELD(code_object_version);
  field("xnack", record.target.xnack, Setting::any);
  field("sramecc", record.target.sramecc, Setting::any);
  field("addr64_for_global", record.target.addr64_for_global, false);
}

void visit_fields(Is<Global> auto& record, auto&& field) {
  LW_FIELD(space);
  LW_FIELD(linkage);
  LW_FIELD(align);
  LW_FIELD(size);
  LW_FIELD(read_only);
  LW_FIELD(host_initialized);
  LW_FIELD(bytes);
}

void visit_fields(Is<StoredAddress> auto& record, auto&& field) {
  LW_FIELD(offset);
  field("global", record.global.index, GlobalId::kNone);
  field("function", record.function.index, FunctionId::kNone);
  LW_FIELD(addend);
}

void visit_fields(Is<FloatMode> auto& record, auto&& field) {
  LW_FIELD(f32_denormals);
  LW_FIELD(f16_f64_denormals);
  LW_FIELD(ieee);
  LW_FIELD(dx10_clamp);
}

void visit_fields(Is<KernelSignature> auto& record, auto&& field) {
  LW_FIELD(kernarg_bytes);
  LW_FIELD(kernarg_align);
  LW_FIELD(max_group_size);
  LW_FIELD(required_group_size);
  LW_FIELD(group_size_hint);
  LW_FIELD(vec_type_hint);
  LW_FIELD(language);
  LW_FIELD(language_version);
  LW_FIELD(uniform_group_size);
}

void visit_fields(Is<Kernel> auto& record, auto&& field) {
  visit_fields(record.signature, field);
  LW_FIELD(lds_bytes);
  LW_FIELD(min_waves);
  LW_FIELD(max_agprs);
  LW_FIELD(preloadable_dwords);
  LW_FIELD(preloaded_dwords);
  LW_FIELD(flat_scratch);
}

void visit_fields(Is<Function> auto& record, auto&& field) {
  LW_FIELD(linkage);
  visit_fields(record.float_mode, field);
  LW_FIELD(never_inline);
  LW_FIELD(has_dynamic_stack);
  LW_FIELD(runs_last);
  LW_FIELD(waves_of_callers);
  field("scalar_arguments", record.convention.scalar_arguments, uint16_t{0});
  field("stack_bytes", record.convention.stack_bytes, uint32_t{0});
  if (record.kernel) visit_fields(*record.kernel, field);
}

void visit_fields(Is<KernelArgument> auto& record, auto&& field) {
  LW_FIELD(name);
  LW_FIELD(type_name);
  LW_FIELD(value_kind);
  LW_FIELD(address_space);
  LW_FIELD(access);
  LW_FIELD(actual_access);
  LW_FIELD(offset);
  LW_FIELD(size);
  LW_FIELD(pointee_align);
  LW_FIELD(is_const);
  LW_FIELD(is_restrict);
  LW_FIELD(is_volatile);
  LW_FIELD(is_pipe);
}

void visit_fields(Is<Slot> auto& record, auto&& field) {
  LW_FIELD(bytes);
  LW_FIELD(align);
}

void visit_fields(Is<Access> auto& record, auto&& field) {
  LW_FIELD(ordering);
  LW_FIELD(scope);
  LW_FIELD(atomic);
  LW_FIELD(alias_scope);
}
#undef LW_FIELD

}  // namespace lanewise::ir
