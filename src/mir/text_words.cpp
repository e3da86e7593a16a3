#include "mir/text_words.h"

namespace lanewise::mir::words {
namespace {

// Macros, because a bit-field has no pointer to member.
#define LW_FIELD(name, member, ...)                                                                     \
  {                                                                                                     \
    name, [](const Owner& owner) { return static_cast<int64_t>(owner.member); },                        \
        [](Owner& owner, int64_t value) { owner.member = static_cast<decltype(owner.member)>(value); }, \
        std::is_same_v<decltype(std::declval<Owner>().member), bool>, {                                 \
      __VA_ARGS__                                                                                       \
    }                                                                                                   \
  }
#define LW_MODIFIER(member) LW_FIELD(#member, modifiers.member)
#define LW_SET_MEMBER(set_name, Enum, member)                                                       \
  {                                                                                                 \
    #member, [](const Owner& owner) -> int64_t { return owner.set_name.has(Enum::member); },        \
        [](Owner& owner, int64_t value) { owner.set_name.set(Enum::member, value != 0); }, true, {} \
  }
#define LW_INPUT(member) LW_SET_MEMBER(inputs, KernelInput, member)
#define LW_ACCESS_FLAG(member) LW_SET_MEMBER(access.flags, AccessFlag, member)

constexpr std::string_view kPseudos[] = {"",
                                         "start",
                                         "phi",
                                         "parallel_copy",
                                         "lane_edge",
                                         "symbol_address",
                                         "fence",
                                         "spill",
                                         "reload",
                                         "call",
                                         "schedule_barrier",
                                         "schedule_group",
                                         "schedule_strategy",
                                         "table_value",
                                         "table_lane",
                                         "set_table_lane",
                                         "fill_table",
                                         "copy_table",
                                         "assembly"};
constexpr std::string_view kForms[] = {"native", "vop3", "dpp16", "dpp8", "vop3_dpp16", "vop3_dpp8", "sdwa"};
constexpr std::string_view kSpaces[] = {"flat", "global", "local", "constant", "scratch", "buffer"};
constexpr std::string_view kOrderings[] = {"none",    "relaxed",         "acquire",
                                           "release", "acquire_release", "sequential"};
constexpr std::string_view kSettings[] = {"any", "off", "on"};
constexpr std::string_view kScopes[] = {"lane", "wave", "group", "agent", "system"};

constexpr NamedRegister kNamedRegisters[] = {
    {"vcc_lo", isa::kVcc},
    {"vcc_hi", isa::kVccHi},
    {"vcc", isa::kVcc, 2},
    {"exec_lo", isa::kExec},
    {"exec_hi", isa::kExecHi},
    {"exec", isa::kExec, 2},
    {"null", isa::kNull},
    {"m0", isa::kM0},
    {"scc", isa::kScc},
    {"shared_base", isa::kSharedBase},
    {"shared_limit", isa::kSharedLimit},
    {"private_base", isa::kPrivateBase},
    {"private_limit", isa::kPrivateLimit},
};

}  // namespace

std::span<const std::string_view> pseudo_names() { return kPseudos; }

std::span<const NamedRegister> named_registers() { return kNamedRegisters; }

std::span<const Field<Function>> function_fields() {
  using Owner = Function;
  static constexpr Field<Owner> kFields[] = {
      LW_FIELD("allocated", allocated),
      LW_INPUT(private_segment_buffer),
      LW_INPUT(dispatch_ptr),
      LW_INPUT(queue_ptr),
      LW_INPUT(kernarg_ptr),
      LW_INPUT(dispatch_id),
      LW_INPUT(flat_scratch_init),
      LW_INPUT(private_segment_size),
      LW_INPUT(group_id_x),
      LW_INPUT(group_id_y),
      LW_INPUT(group_id_z),
      LW_INPUT(group_info),
      LW_INPUT(scratch_wave_offset),
      LW_INPUT(work_item_id_x),
      LW_INPUT(work_item_id_y),
      LW_INPUT(work_item_id_z),
      LW_FIELD("user_sgprs", user_sgprs),
      LW_FIELD("preloaded_dwords", preloaded_dwords),
      LW_FIELD("f32_denormals", float_mode.f32_denormals),
      LW_FIELD("f16_f64_denormals", float_mode.f16_f64_denormals),
      LW_FIELD("ieee", float_mode.ieee),
      LW_FIELD("dx10_clamp", float_mode.dx10_clamp),
      LW_FIELD("dynamic_float_mode", float_mode.is_dynamic),
      LW_SET_MEMBER(target.modes, Mode, cu_mode),
      LW_SET_MEMBER(target.modes, Mode, tg_split),
      LW_SET_MEMBER(target.modes, Mode, precise_memory),
      LW_SET_MEMBER(target.modes, Mode, no_packed_f32),
      LW_SET_MEMBER(target.modes, Mode, drains_at_barriers),
      LW_FIELD("lds_bytes", lds_bytes),
      LW_FIELD("scratch_bytes", scratch_bytes),
      LW_FIELD("max_group_size", max_group_size),
      LW_FIELD("most_waves", most_waves),
      LW_FIELD("lds_is_unknown", lds_is_unknown),
      LW_FIELD("max_sgprs", budget.sgprs),
      LW_FIELD("max_vgprs", budget.vgprs),
      LW_FIELD("max_agprs", budget.agprs),
      LW_FIELD("xnack", target.xnack, kSettings),
      LW_FIELD("sramecc", target.sramecc, kSettings),
      LW_FIELD("addr64_for_global", target.addr64_for_global),
      LW_FIELD("reserved_wave_vgprs", allocatable.wave_vgprs),
      LW_FIELD("reserved_spare_vgprs", allocatable.spare_vgprs),
      LW_FIELD("needs_lds_address", allocatable.needs_lds_address),
      LW_FIELD("first_lane_vgpr", storage.first_lane_vgpr),
      LW_FIELD("lane_tables", storage.lane_tables),
      LW_FIELD("first_scratch_table", storage.first_scratch_table),
      LW_FIELD("table_base", storage.table_base),
      LW_FIELD("sgpr_slots", storage.sgpr_slots),
      LW_FIELD("vgpr_slots", storage.vgpr_slots),
      LW_FIELD("first_scratch_sgpr_slot", storage.first_scratch_sgpr_slot),
      LW_FIELD("first_scratch_vgpr_slot", storage.first_scratch_vgpr_slot),
      LW_FIELD("lds_room", storage.lds_room),
      LW_FIELD("lds_address", storage.lds_address.code),
      LW_FIELD("slot_agprs", storage.slot_agprs.code),
      LW_FIELD("spare_vgprs", storage.spare_vgprs.code),
      LW_FIELD("returns", frame.returns),
      LW_FIELD("runs_last", frame.runs_last),
      LW_FIELD("closed", frame.is_closed),
      LW_FIELD("calls", frame.calls),
      LW_FIELD("grows", frame.grows),
      LW_FIELD("frame_align", frame.align),
      LW_FIELD("frame_base", storage.frame_base.code),
      LW_FIELD("spare_sgpr", storage.spare_sgpr.code),
  };
  return kFields;
}

std::span<const Field<Callee>> callee_fields() {
  using Owner = Callee;
  static constexpr Field<Owner> kFields[] = {
      LW_FIELD("sgprs", registers.sgprs),
      LW_FIELD("vgprs", registers.vgprs),
      LW_FIELD("agprs", registers.agprs),
      LW_FIELD("brief", is_brief),
  };
  return kFields;
}

std::span<const Field<Inst>> inst_fields() {
  using Owner = Inst;
  static constexpr Field<Owner> kFields[] = {
      LW_FIELD("paired", paired),
      LW_FIELD("form", form, kForms),
      LW_FIELD("verbatim", verbatim),
      LW_FIELD("may_contract", may_contract),
      LW_FIELD("tail", is_tail),
      LW_FIELD("waterfall", waterfall),
      LW_FIELD("no_nans", no_nans),
      LW_MODIFIER(offset),
      LW_MODIFIER(clamp),
      LW_MODIFIER(omod),
      LW_MODIFIER(glc),
      LW_MODIFIER(slc),
      LW_MODIFIER(dlc),
      LW_MODIFIER(offen),
      LW_MODIFIER(idxen),
      LW_MODIFIER(gds),
      LW_MODIFIER(tfe),
      LW_MODIFIER(bound_control),
      LW_MODIFIER(fetch_inactive),
      LW_MODIFIER(unorm),
      LW_MODIFIER(a16),
      LW_MODIFIER(d16),
      LW_MODIFIER(lwe),
      LW_MODIFIER(row_mask),
      LW_MODIFIER(bank_mask),
      LW_MODIFIER(dmask),
      LW_MODIFIER(dim),
      LW_MODIFIER(r128),
      LW_MODIFIER(buffer_format),
      LW_MODIFIER(addr64),
      LW_MODIFIER(lds),
      LW_FIELD("sc1", modifiers.scc),
      LW_MODIFIER(da),
      LW_MODIFIER(op_sel),
      LW_MODIFIER(th),
      LW_FIELD("cache_scope", modifiers.scope),
      LW_MODIFIER(cbsz),
      LW_MODIFIER(abid),
      LW_MODIFIER(blgp),
      LW_MODIFIER(src0_sext),
      LW_MODIFIER(src0_sel),
      LW_MODIFIER(src1_sext),
      LW_MODIFIER(src1_sel),
      LW_MODIFIER(dst_sel),
      LW_MODIFIER(dst_unused),
      LW_MODIFIER(byte_sel),
      LW_MODIFIER(index_key),
      LW_FIELD("space", access.space, kSpaces),
      LW_FIELD("align_log2", access.align_log2),
      LW_FIELD("counted", access.counted),
      LW_FIELD("asynchronous", access.asynchronous),
      LW_FIELD("ordering", access.ordering, kOrderings),
      LW_FIELD("scope", access.scope, kScopes),
      LW_FIELD("atomic", access.atomic),
      LW_FIELD("alias_scope", access.alias_scope),
      LW_ACCESS_FLAG(is_volatile),
      LW_ACCESS_FLAG(invariant),
      LW_ACCESS_FLAG(nontemporal),
      LW_ACCESS_FLAG(one_address_space),
      LW_ACCESS_FLAG(no_fine_grained_memory),
      LW_ACCESS_FLAG(ignore_denormal_mode),
      LW_ACCESS_FLAG(no_remote_memory),
      LW_ACCESS_FLAG(not_scratch),
  };
  return kFields;
}

std::span<const Field<Footprint>> footprint_fields() {
  using Owner = Footprint;
  static constexpr Field<Owner> kFields[] = {LW_FIELD("variables", variables), LW_FIELD("noalias", noalias),
                                             LW_FIELD("loop", loop), LW_FIELD("depth", depth)};
  return kFields;
}

std::span<const Field<ScopeSet>> scope_set_fields() {
  using Owner = ScopeSet;
  static constexpr Field<Owner> kFields[] = {LW_FIELD("scopes", scopes), LW_FIELD("depth", depth)};
  return kFields;
}

std::span<const Field<LdsRange>> lds_range_fields() {
  using Owner = LdsRange;
  static constexpr Field<Owner> kFields[] = {LW_FIELD("base", base), LW_FIELD("depth", depth),
                                             LW_FIELD("first", first), LW_FIELD("bytes", bytes)};
  return kFields;
}

std::span<const Field<Operand>> operand_flags() {
  using Owner = Operand;
  static constexpr Field<Owner> kFields[] = {
      LW_FIELD("hi", hi),         LW_FIELD("neg", neg),
      LW_FIELD("abs", abs),       LW_FIELD("hi_for_hi", hi_for_hi),
      LW_FIELD("neg_hi", neg_hi), LW_FIELD("fixed", fixed),
      LW_FIELD("tied", tied),     LW_FIELD("early_clobber", early_clobber),
  };
  return kFields;
}

}  // namespace lanewise::mir::words
