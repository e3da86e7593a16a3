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
LW_NAMES(StoredAddress::Form, "absolute", "relative_low", "relative_high")
LW_NAMES(Linkage, "internal", "exported", "weak")
LW_NAMES(Flag, "no_unsigned_wrap", "no_signed_wrap", "exact", "disjoint", "in_bounds", "no_nans",
         "no_infinities", "no_signed_zeros", "reciprocal", "contract", "approximate", "reassociate", "tail",
         "must_tail", "cold")
LW_NAMES(IntPredicate, "eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge")
LW_NAMES(FloatPredicate, "never", "olt", "oeq", "ole", "ogt", "one", "oge", "ord", "uno", "ult", "ueq", "ule",
         "ugt", "une", "uge", "always")
LW_NAMES(Ordering, "none", "relaxed", "acquire", "release", "acquire_release", "sequential")
LW_NAMES(Scope, "lane", "wave", "group", "agent", "system")
LW_NAMES(AtomicOp, "swap", "add", "sub", "bit_and", "bit_or", "bit_xor", "smin", "smax", "umin", "umax",
         "increment", "decrement", "fadd", "fsub", "fmin", "fmax", "nand", "packed_half_add",
         "packed_bfloat_add", "conditional_sub", "clamped_sub", "ordered_add")
LW_NAMES(LoopHint, "none", "unroll", "keep")
LW_NAMES(Mode, "cu_mode", "tg_split", "precise_memory", "no_packed_f32", "drains_at_barriers")
LW_NAMES(ImplicitInput, "dispatch_ptr", "queue_ptr", "implicitarg_ptr", "dispatch_id", "group_id_x",
         "group_id_y", "group_id_z", "kernel_id", "work_item_id_x", "work_item_id_y", "work_item_id_z")
LW_NAMES(ResourceForm, "plain", "formatted", "typed", "sample", "gather", "gather_fragments", "size",
         "level_of_detail")
LW_NAMES(ImageDim, "d1", "d2", "d3", "cube", "d1_array", "d2_array", "d2_msaa", "d2_msaa_array")
LW_NAMES(ImageOption, "compare", "gradients", "bias", "level", "level_zero", "mip", "clamp", "offset",
         "half_gradients", "fetch_status", "level_warning")
LW_NAMES(Request::Option, "clamp", "bound_control", "fetch_inactive", "first_signed", "second_signed",
         "high_half", "high_source", "high_result")
LW_NAMES(Setting, "any", "off", "on")
LW_NAMES(AccessFlag, "volatile", "invariant", "nontemporal", "one_address_space", "no_fine_grained_memory",
         "ignore_denormal_mode", "no_remote_memory", "not_scratch")
#undef LW_NAMES

/// Any other enumeration is spelt as a number.
template <typename Enum>
concept Named = requires(Enum member) { names_of(member); };

template <Named Enum>
std::string_view name_of(Enum member) {
  const Names names = names_of(member);
  return static_cast<size_t>(member) < names.size() ? names[static_cast<size_t>(member)] : "?";
}

template <typename T, typename Expected>
concept Is = std::is_same_v<std::remove_const_t<T>, Expected>;

// Each `visit_fields` calls `field(key, member, default value)` for the members that are spelt as fields.
// A member whose key is empty comes first, and is spelt by its value alone.
#define LW_FIELD(member) field(#member, record.member, std::remove_cvref_t<decltype(record)>().member)

// For a bit-field, which no reference can name. With `bool` for its type, the key alone spells true.
#define LW_BITS(key, Type, member)                                                                    \
  {                                                                                                   \
    Type value = record.member;                                                                       \
    field(key, value, static_cast<Type>(std::remove_cvref_t<decltype(record)>().member));             \
    if constexpr (!std::is_const_v<std::remove_reference_t<decltype(record)>>) record.member = value; \
  }

// Fails to compile once the record gains a member, so that none is forgotten here.
#define LW_MEMBERS(...) [[maybe_unused]] const auto& [__VA_ARGS__] = record

void visit_fields(Is<Module> auto& record, auto&& field) {
  LW_MEMBERS(target, code_object_version, is_relocatable, avoids_calls, globals, functions, printf_formats,
             assemblies, warnings, sources);
  LW_FIELD(code_object_version);
  field("xnack", record.target.xnack, Setting::any);
  field("sramecc", record.target.sramecc, Setting::any);
  field("addr64_for_global", record.target.addr64_for_global, false);
  field("modes", record.target.modes, Modes());
  LW_FIELD(is_relocatable);
  LW_FIELD(avoids_calls);
}

void visit_fields(Is<decltype(SourceMap::places)::value_type> auto& record, auto&& field) {
  LW_FIELD(file);
  LW_FIELD(line);
  LW_FIELD(column);
  LW_FIELD(inlined_at);
}

void visit_fields(Is<Global> auto& record, auto&& field) {
  LW_MEMBERS(name, space, linkage, align, size, bytes, addresses, is_hidden, is_external, read_only,
             host_initialized, is_enqueue_handle, lds_address, aliases, section);
  LW_FIELD(space);
  LW_FIELD(linkage);
  LW_FIELD(align);
  LW_FIELD(size);
  LW_FIELD(is_hidden);
  LW_FIELD(is_external);
  LW_FIELD(read_only);
  LW_FIELD(host_initialized);
  LW_FIELD(is_enqueue_handle);
  LW_FIELD(lds_address);
  LW_FIELD(section);
  LW_FIELD(bytes);
}

void visit_fields(Is<Alias> auto& record, auto&& field) {
  LW_FIELD(name);
  LW_FIELD(linkage);
  LW_FIELD(is_hidden);
  LW_FIELD(offset);
  LW_FIELD(size);
}

void visit_fields(Is<StoredAddress> auto& record, auto&& field) {
  LW_FIELD(offset);
  LW_FIELD(global);
  LW_FIELD(function);
  LW_FIELD(addend);
  LW_FIELD(form);
}

void visit_fields(Is<FloatMode> auto& record, auto&& field) {
  LW_FIELD(f32_denormals);
  LW_FIELD(f16_f64_denormals);
  LW_FIELD(ieee);
  LW_FIELD(dx10_clamp);
  LW_FIELD(may_flush);
  LW_FIELD(flushed_at_start);
  LW_FIELD(is_dynamic);
  LW_FIELD(rounding_at_start);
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
  LW_FIELD(max_group_counts);
  LW_FIELD(enqueue_handle);
  LW_FIELD(kind);
  LW_FIELD(placement);
}

void visit_fields(Is<Kernel> auto& record, auto&& field) {
  LW_MEMBERS(signature, lds_bytes, has_dynamic_lds, min_waves, max_agprs, preloadable_dwords,
             preloaded_dwords, reserved_lds_bytes, max_lds_bytes, id, flat_scratch);
  visit_fields(record.signature, field);
  LW_FIELD(lds_bytes);
  LW_FIELD(has_dynamic_lds);
  LW_FIELD(min_waves);
  LW_FIELD(max_agprs);
  LW_FIELD(preloadable_dwords);
  LW_FIELD(preloaded_dwords);
  LW_FIELD(reserved_lds_bytes);
  LW_FIELD(max_lds_bytes);
  LW_FIELD(id);
  LW_FIELD(flat_scratch);
}

void visit_fields(Is<Convention> auto& record, auto&& field) {
  LW_FIELD(scalar_arguments);
  LW_FIELD(stack_bytes);
  LW_FIELD(inputs);
}

void visit_fields(Is<FunctionProperties> auto& record, auto&& field) {
  LW_MEMBERS(name, linkage, is_hidden, is_external, float_mode, modes, caps, align, aliases, ban,
             banned_callees, kernel, parameters, results, convention, is_unoptimized, never_inline,
             has_dynamic_stack, runs_last, waves_of_callers, lds_tags);
  LW_FIELD(linkage);
  LW_FIELD(is_hidden);
  LW_FIELD(is_external);
  visit_fields(record.float_mode, field);
  LW_FIELD(modes);
  field("sgpr_cap", record.caps.sgprs, RegisterCaps().sgprs);
  field("vgpr_cap", record.caps.vgprs, RegisterCaps().vgprs);
  field("agpr_cap", record.caps.agprs, RegisterCaps().agprs);
  LW_FIELD(align);
  LW_FIELD(banned_callees);
  LW_FIELD(is_unoptimized);
  LW_FIELD(never_inline);
  LW_FIELD(has_dynamic_stack);
  LW_FIELD(runs_last);
  LW_FIELD(waves_of_callers);
  visit_fields(record.convention, field);
  if (record.kernel) visit_fields(*record.kernel, field);
}

void visit_fields(Is<CallBan> auto& record, auto&& field) {
  LW_FIELD(is_error);
  LW_FIELD(message);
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

void visit_fields(Is<LdsTag> auto& record, auto&& field) {
  LW_FIELD(variables);
  LW_FIELD(scopes);
  LW_FIELD(noalias);
}

void visit_fields(Is<StackSlot> auto& record, auto&& field) {
  LW_FIELD(bytes);
  LW_FIELD(align);
}

void visit_fields(Is<Access> auto& record, auto&& field) {
  LW_MEMBERS(space, align_log2, asynchronous, counted, ordering, scope, flags, atomic, alias_scope);
  LW_BITS("counted", bool, counted);
  LW_FIELD(ordering);
  LW_FIELD(scope);
  LW_FIELD(atomic);
  LW_FIELD(alias_scope);
}

void visit_fields(Is<ResourceAccess> auto& record, auto&& field) {
  LW_MEMBERS(options, form, dim, scope, atomic, format, channels, asynchronous, policy, is_volatile,
             nontemporal, half_data, half_coordinates, unnormalized, indexed, compares, counted, alias_scope);
  LW_FIELD(form);
  LW_FIELD(dim);
  LW_FIELD(options);
  LW_FIELD(scope);
  LW_FIELD(atomic);
  LW_FIELD(format);
  LW_BITS("channels", uint8_t, channels);
  LW_BITS("asynchronous", bool, asynchronous);
  LW_FIELD(policy);
  LW_BITS("volatile", bool, is_volatile);
  LW_BITS("nontemporal", bool, nontemporal);
  LW_BITS("half_data", bool, half_data);
  LW_BITS("half_coordinates", bool, half_coordinates);
  LW_BITS("unnormalized", bool, unnormalized);
  LW_BITS("indexed", bool, indexed);
  LW_BITS("compares", bool, compares);
  LW_BITS("counted", bool, counted);
  LW_FIELD(alias_scope);
}

void visit_fields(Is<Request> auto& record, auto&& field) {
  LW_MEMBERS(op, form, options, immediate, row_mask, bank_mask, counted, alias_scope, unused);
  LW_FIELD(op);
  LW_FIELD(form);
  LW_FIELD(options);
  LW_BITS("immediate", uint32_t, immediate);
  LW_BITS("row_mask", uint32_t, row_mask);
  LW_BITS("bank_mask", uint32_t, bank_mask);
  LW_BITS("counted", bool, counted);
  LW_BITS("alias_scope", uint32_t, alias_scope);
}

void visit_fields(Is<Accuracy> auto& record, auto&& field) {
  LW_BITS("", uint32_t, tenths_of_ulp);
  LW_BITS("scaled", bool, is_scaled);
}

void visit_fields(Is<LaneExchange> auto& record, auto&& field) {
  LW_BITS("", uint32_t, pattern);
  LW_BITS("counted", bool, counted);
}
#undef LW_FIELD
#undef LW_BITS
#undef LW_MEMBERS

/// A payload that has fields. Any other is one name or one number.
template <typename T>
concept Record = std::is_class_v<T> && !requires(T id) { id.index; };

}  // namespace lanewise::ir
