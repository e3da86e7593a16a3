#include "ir/typing.h"

#include <algorithm>

namespace lanewise::ir {
namespace {

using enum Type;

bool is_wide(Type type) {
  return bits_of(type) >= 64 && bits_of(type) % 32 == 0 && dwords_of(type) <= kMaxTupleDwords;
}
bool is_dwords(Type type) { return type == b32 || is_wide(type); }
bool is_integer(Type type) { return type == b32 || type == b64; }
bool is_float(Type type) { return type == b16 || is_integer(type); }
bool is_storable(Type type) { return type == b8 || type == b16 || type == b32 || is_wide(type); }
bool is_value(Type type) { return type == b1 || is_storable(type); }

/// For an operation whose operands all have its result's type.
bool takes_width(Op op, Type type) {
  switch (type) {
    case b1: return has_trait(op, Trait::on_b1);
    case b16: return has_trait(op, Trait::on_b16);
    case b32: return has_trait(op, Trait::on_b32);
    case b64: return has_trait(op, Trait::on_b64);
    default: return false;
  }
}

}  // namespace

bool well_typed(const Function& fn, const Inst& inst) {
  const Type type = inst.type;
  const auto type_of = [&](Value value) { return fn[value].type; };
  const Type first = inst.operand_count != 0 ? type_of(inst.operand(0)) : none;
  const auto takes = [&](std::initializer_list<Type> types) {
    return std::ranges::equal(inst.operands(), types, {}, type_of);
  };
  const auto takes_only = [&](Type wanted) {
    return std::ranges::all_of(inst.operands(), [&](Value value) { return type_of(value) == wanted; });
  };
  if (inst.payload.kind() != info(inst.op).payload) return false;
  const Type address = inst.has(Trait::addressed) ? address_type(inst.access().space) : none;

  switch (inst.op) {
    case Op::constant: return is_value(type) && type <= b64;
    case Op::undef: return is_value(type);
    case Op::parameter: return inst.index() < fn.parameters.size() && type == fn.parameters[inst.index()];
    case Op::kernarg_ptr:
    case Op::implicitarg_ptr:
    case Op::dispatch_ptr:
    case Op::queue_ptr:
    case Op::dispatch_id:
    case Op::function_address: return type == b64;
    case Op::preloaded_argument:
      return type == b32 && fn.kernel && inst.index() < fn.kernel->preloaded_dwords;
    case Op::group_id:
    case Op::work_item_id: return type == b32 && inst.axis() < 3;
    case Op::global_address: return is_integer(type);
    case Op::slot_address: return type == b32 && inst.slot().index < fn.slots.size();
    case Op::slot_start:
    case Op::slot_end: return type == none && inst.slot().index < fn.slots.size();
    case Op::to_flat: return type == b64 && first == b32;
    case Op::from_flat: return type == b32 && first == b64;
    case Op::freeze:
    case Op::pin:
    case Op::phi: return is_value(type) && takes_only(type);
    case Op::select: return is_value(type) && takes({b1, type, type});
    case Op::tuple: return is_wide(type) && inst.operand_count == dwords_of(type) && takes_only(b32);
    case Op::extract: return type == b32 && is_wide(first) && inst.index() < dwords_of(first);
    case Op::pack16: return type == b32 && takes_only(b16);
    case Op::high16: return type == b16 && first == b32;
    case Op::trunc: return is_storable(type) && type < first && first <= b64;
    case Op::zext:
    case Op::sext: return is_integer(type) && is_value(first) && first < type;
    case Op::anyext: return type == b32 && (first == b8 || first == b16);
    case Op::umul_wide:
    case Op::smul_wide: return type == b64 && takes_only(b32);
    case Op::shl:
    case Op::lshr:
    case Op::ashr: return is_integer(type) && takes({type, b32});
    case Op::funnel_right: return is_integer(type) && takes({type, type, b32});
    case Op::icmp: return type == b1 && is_integer(first) && takes_only(first);
    case Op::fldexp: return is_float(type) && takes({type, b32});
    case Op::frexp_exponent: return is_float(first) && type == (first == b16 ? b16 : b32);
    case Op::fcmp: return type == b1 && is_float(first) && takes_only(first);
    case Op::fclass: return type == b1 && is_float(first) && takes({first, b32});
    case Op::fconvert: return is_float(type) && is_float(first) && type != first;
    case Op::float_to_signed:
    case Op::float_to_unsigned: return is_integer(type) && is_float(first);
    case Op::signed_to_float:
    case Op::unsigned_to_float: return is_float(type) && is_integer(first);
    case Op::div_scale_flag: return type == b1 && fn[inst.operand(0)].op == Op::div_scale;
    case Op::div_fmas: return is_integer(type) && takes({type, type, type, b1});
    case Op::trig_preop: return type == b64 && takes({b64, b32});
    case Op::load: return is_storable(type) && first == address;
    case Op::store: return type == none && first == address && is_storable(type_of(inst.operand(1)));
    case Op::atomic: return is_storable(type) && takes({address, type});
    case Op::compare_swap: return is_storable(type) && takes({address, type, type});
    case Op::image_load:
    case Op::image_store:
    case Op::image_atomic:
      return (inst.op == Op::image_store ? type == none : is_dwords(type)) && bits_of(first) == 256 &&
             is_dwords(type_of(inst.operand(1))) && is_dwords(type_of(inst.operand(2)));
    case Op::buffer_load: {
      const bool has_status = inst.as<ResourceAccess>().options.has(ImageOption::fetch_status);
      return is_storable(type) && dwords_of(type) <= (has_status ? 5 : 4) && takes({b128, b32, b32, b32});
    }
    case Op::buffer_store:
    case Op::buffer_atomic: {
      const Type data = type_of(inst.operand(4));
      return (inst.op == Op::buffer_store ? type == none : is_integer(type)) && is_storable(data) &&
             data <= b128 && takes({b128, b32, b32, b32, data});
    }
    case Op::buffer_load_constant: return is_dwords(type) && bits_of(type) <= 512 && takes({b128, b32});
    case Op::load_to_lds: return type == none && takes({b64, b32, b32});
    case Op::buffer_load_to_lds: return type == none && takes({b128, b32, b32, b32, b32, b32});
    case Op::machine_load: return is_dwords(type) && is_integer(first);
    case Op::trap: return type == none && (inst.operand_count == 0 || takes({b64}));
    case Op::ballot: return is_integer(type) && first == b1;
    case Op::lane_bit: return type == b1 && is_integer(first);
    case Op::machine:
    case Op::machine_across_lanes:
    case Op::machine_scalar:
    case Op::machine_effect:
    case Op::machine_ordered:
    case Op::assembly:
    case Op::volatile_assembly:
    case Op::memory_assembly:
      return bits_of(type) % 32 == 0 && (inst.operand_count <= 5 || inst.payload.is<AssemblyId>()) &&
             std::ranges::all_of(inst.operands(), [&](Value v) { return bits_of(type_of(v)) % 32 == 0; });
    case Op::assembly_result: return type == b32 && fn[inst.operand(0)].payload.is<AssemblyId>();
    case Op::fill_table:
    case Op::copy_table: return type == none && is_integer(first) && takes({first, b32});
    case Op::call: return type == none && first == b64;
    case Op::schedule_group:
    case Op::schedule_strategy:
      return type == none && takes_only(b32) &&
             std::ranges::all_of(inst.operands(), [&](Value v) { return fn[v].op == Op::constant; });
    case Op::set_mode:
    case Op::set_register:
    case Op::set_table_lane:
    case Op::raise_stack: return type == none && takes_only(b32);
    case Op::call_result: return is_value(type) && fn[inst.operand(0)].op == Op::call;
    case Op::branch: return type == none && first == b1;
    case Op::multiway:
      return type == none && is_integer(first) && takes_only(first) &&
             std::ranges::all_of(inst.operands().subspan(1),
                                 [&](Value v) { return fn[v].op == Op::constant; });
    case Op::ret: return type == none && std::ranges::equal(inst.operands(), fn.results, {}, type_of);
    case Op::fence:
    case Op::barrier:
    case Op::sleep:
    case Op::set_priority:
    case Op::declare_scope:
    case Op::schedule_barrier:
    case Op::barrier_signal:
    case Op::barrier_wait:
    case Op::jump:
    case Op::unreachable: return type == none;
    default: return takes_width(inst.op, type) && takes_only(type);
  }
}

}  // namespace lanewise::ir
