// Images and buffer resources, and the scalar operands that may diverge.

#include <algorithm>
#include <bit>
#include <utility>

#include "codegen/select/resource_forms.h"
#include "codegen/select/selector.h"
#include "isa/rules.h"
#include "mir/waterfall.h"
#include "target/model/cache_policy.h"
#include "target/model/memory_limits.h"
#include "target/model/resource_words.h"

namespace lanewise::codegen {
namespace {

using ir::ResourceAccess;
using isa::Op;
using mir::Bank;
using mir::Operand;

/// The bits of the policy that the instruction lacks are ignored, as LLVM does.
void set_cache_bits(mir::Inst& inst, unsigned policy, Target target) {
  const bool is_scalar = inst.info().unit == isa::Unit::smem;
  if (isa::is_atomic(inst.info()))
    policy = (policy & ~model::kPolicyReturnsOld) | (inst.def().is_off() ? 0 : model::kPolicyReturnsOld);
  isa::Modifiers& bits = inst.modifiers;
  if (target.has(Feature::temporal_hints)) {
    bits.th = policy & (is_scalar ? model::kPolicyScalarHint : model::kPolicyHint);
    bits.scope = static_cast<isa::CacheScope>(policy >> model::kPolicyScopeShift);
    return;
  }
  bits.glc = (policy & model::kPolicyGlc) != 0 && (!is_scalar || target.has(Feature::scalar_glc_bit));
  bits.slc = (policy & model::kPolicySlc) != 0 && !is_scalar;
  bits.dlc = (policy & model::kPolicyDlc) != 0 && target.has(Feature::dlc_bit);
  bits.scc = (policy & model::kPolicyScc) != 0 && !is_scalar && target.has(Feature::scc_bit);
}

void set_cache_policy(mir::Inst& inst, const ResourceAccess& access, Target target) {
  set_cache_bits(inst, access.policy, target);
  if (access.scope != Scope::lane) {
    inst.access.ordering = Ordering::relaxed;
    inst.access.scope = access.scope;
  }
  inst.access.space = AddressSpace::global;
  inst.access.asynchronous = access.asynchronous;
  inst.access.flags.set(AccessFlag::is_volatile, access.is_volatile);
  inst.access.flags.set(AccessFlag::nontemporal, access.nontemporal);
}

/// Where a buffer instruction's scalar offset cannot be a constant, the null register stands for 0.
Operand or_null(const Operand& offset, Target target) {
  const bool is_zero = offset.is_constant() && offset.bits() == 0;
  return is_zero && target.has(Feature::buffer_offset_needs_register) ? Operand::physical(isa::kNull)
                                                                      : offset;
}

bool is_layered(ir::ImageDim dim) {
  using enum ir::ImageDim;
  return dim == cube || dim == d1_array || dim == d2_array || dim == d2_msaa_array;
}

}  // namespace

Operand Selector::scalar_operand(Value value) {
  const std::span<const Operand> pieces = values_.pieces(value);
  const auto in_vgpr = [&](const Operand& piece) {
    return piece.is_values() && fn_.bank(piece.value()) != Bank::sgpr;
  };
  if (plan_.uniformity.divergent[value] && std::ranges::any_of(pieces, in_vgpr))
    return b_.join_in(Bank::vgpr, pieces);
  if (pieces.size() == 1) return in_sgpr(dword(value));

  Descriptor& recent = descriptors_[value.index % descriptors_.size()];
  if (recent.value != value || recent.block != b_.block()) {
    std::array<Operand, model::kImageResourceDwords> scalars;
    std::ranges::transform(pieces, scalars.begin(), [&](const Operand& piece) { return in_sgpr(piece); });
    recent = {value, b_.block(), b_.join_in(Bank::sgpr, std::span(scalars).first(pieces.size()))};
  }
  return recent.operand;
}

mir::Inst& Selector::emit_with_waterfall(Op op, std::span<const Operand> defs,
                                         std::span<const Operand> uses) {
  std::array<Operand, isa::kMaxUses + 1> legal;
  unsigned looped = 0;
  for (unsigned i = 0; i < uses.size(); ++i) {
    const bool diverges = !uses[i].tied && uses[i].is_values() && fn_.bank(uses[i].value()) != Bank::sgpr &&
                          !isa::info(op).uses[i].accepts.has(isa::Accept::vgpr);
    looped |= (diverges ? 1 : 0) << i;
    legal[i] = diverges ? Operand() : uses[i];
  }
  mir::Inst& inst = b_.emit(op, defs, std::span(legal).first(uses.size()));
  for (unsigned rest = looped; rest != 0; rest &= rest - 1)
    inst.use(std::countr_zero(rest)) = uses[std::countr_zero(rest)];
  if (looped != 0) mir::make_waterfall(fn_, inst, looped);
  return inst;
}

void Selector::select_lane_read(Value value) {
  const ir::Inst& inst = inst_of(value);
  const Operand source = dword(inst.operand(0));
  if (!source.is_values() || fn_.bank(source.value()) == Bank::sgpr) return define(value, source);
  const std::array uses{source, scalar_operand(inst.operand(1))};
  if (!uses[1].is_values() || fn_.bank(uses[1].value()) == Bank::sgpr)
    return define(value, b_.op(Op::v_readlane_b32, uses));
  std::array defs{fn_.new_values(Bank::sgpr), fn_.new_values(Bank::vgpr)};
  // Later rounds read the lanes that have had their result.
  defs[1].early_clobber = true;
  emit_with_waterfall(Op::v_readlane_b32, defs, uses);
  define(value, defs[1]);
}

/// A fetch that fails writes only its status, and one that succeeds need not write that.
Operand Selector::cleared_result(ir::Type type) {
  std::array<Operand, model::kMaxVectorAccessDwords + 1> zeros;
  zeros.fill(Operand::constant(0));
  Operand result = b_.join_in(Bank::vgpr, std::span(zeros).first(ir::dwords_of(type)));
  result.tied = true;
  return result;
}

void Selector::select_image(Value value) {
  const ir::Inst& inst = inst_of(value);
  const ResourceAccess access = inst.as<ResourceAccess>();
  const Op op = image_form(inst.op, access, fn_.target);
  const bool loads = inst.op == ir::Op::image_load;
  const bool samples = isa::info(op).uses[1].accepts.has(isa::Accept::sgpr);

  std::array<Operand, isa::kMaxUses + 1> uses{scalar_operand(inst.operand(0))};
  if (samples) uses[1] = scalar_operand(inst.operand(2));
  if (!loads) uses[2] = in_vgprs(inst.operand(2));
  // Each part of the address has a field of its own, and the last field takes all that are left. Where it
  // cannot, an address with too many parts is one tuple.
  const std::span<const Operand> address = values_.pieces(inst.operand(1));
  unsigned fields = isa::image_address_fields(op, fn_.target);
  if (address.size() > fields && !fn_.target.has(Feature::partly_scattered_addresses)) fields = 1;
  for (size_t i = 0; i < std::min<size_t>(address.size(), fields); ++i) {
    const size_t field = isa::kFirstImageAddress + i;
    const std::span<const Operand> rest = address.subspan(i);
    const bool takes_rest = i + 1 == fields && rest.size() > 1;
    uses[field] = takes_rest ? b_.join_in(Bank::vgpr, rest) : b_.join(rest.first(1));
  }

  Operand result;
  if (loads) result = fn_.new_values(Bank::vgpr, ir::dwords_of(inst.type));
  if (inst.op == ir::Op::image_atomic && use_counts_[value] != 0) {
    result = fn_.new_values(Bank::vgpr, uses[2].dwords);
    uses[2].tied = true;
  }
  const bool has_status = access.options.has(ir::ImageOption::fetch_status);
  if (has_status) uses.back() = cleared_result(inst.type);
  mir::Inst& image = emit_with_waterfall(op, {&result, isa::info(op).def_count},
                                         std::span(uses).first(isa::kMaxUses + (has_status ? 1 : 0)));
  image.modifiers.tfe = has_status;
  image.modifiers.lwe = access.options.has(ir::ImageOption::level_warning);
  set_cache_policy(image, access, fn_.target);
  image.modifiers.dim = static_cast<isa::ImageDim>(access.dim);
  image.modifiers.dmask = access.channels;
  image.modifiers.da = !fn_.target.has(Feature::image_dim_field) && is_layered(access.dim);
  image.modifiers.unorm = samples ? access.unnormalized : fn_.target.has(Feature::image_unorm_bit);
  image.modifiers.d16 = access.half_data;
  image.modifiers.a16 = access.half_coordinates;
  if (inst.type != ir::Type::none) define(value, result);
}

/// The range check sees the sum of the register and the instruction's offset, so a constant moves into the
/// instruction only if adding it cannot wrap. The scalar offset is outside the check, and takes none.
Selector::Address Selector::buffer_address(Value offset, Value index, uint32_t extent) {
  const uint32_t largest = model::buffer_offsets(fn_.target).most;
  Address address{.vector = dword(offset)};
  const BaseOffset split = split_constant_offset(source_, offset);
  if (address.vector.is_constant()) {
    const uint32_t bits = address.vector.bits();
    const uint32_t low = bits & largest;
    address.offset = static_cast<int32_t>(low + extent <= largest ? low : 0);
    address.vector = bits == uint32_t(address.offset) ? Operand() : Operand::constant(bits - address.offset);
  } else if (split.base_in_bounds && split.offset > 0 && split.offset + extent <= largest) {
    address = {.vector = dword(split.base), .offset = static_cast<int32_t>(split.offset)};
  }
  if (!index) return address;
  address.vector =
      address.vector.is_off() ? dword(index) : b_.join_in(Bank::vgpr, Pair{dword(index), address.vector});
  return address;
}

void Selector::select_buffer(Value value) {
  const ir::Inst& inst = inst_of(value);
  const ResourceAccess access = inst.as<ResourceAccess>();
  const bool loads = inst.op == ir::Op::buffer_load;
  const bool to_lds = inst.op == ir::Op::buffer_load_to_lds;
  const bool has_status = access.options.has(ir::ImageOption::fetch_status);
  const ir::Type type = to_lds || has_status              ? ir::type_of_bits(8 * access.format)
                        : inst.op == ir::Op::buffer_store ? inst_of(inst.operand(4)).type
                                                          : inst.type;
  const Op op = buffer_form(inst.op, access, type, sign_extended_[value] && !has_status, fn_.target);
  // The instruction's offset would move the LDS address too, so claim more room than any offset leaves.
  const uint32_t reserved = to_lds ? UINT32_MAX / 2 : 0;
  Address address = buffer_address(inst.operand(1), access.indexed ? inst.operand(3) : Value(), reserved);
  Operand m0;
  if (to_lds) {
    const auto [offset, rest] = split_lds_offset(inst, model::buffer_offsets(fn_.target).most);
    address.offset = offset;
    m0 = b_.in_bank(Bank::sgpr,
                    binary(ir::Op::add, true, in_sgpr(dword(inst.operand(4))), Operand::constant(rest)));
    if (rest != 0) {
      const Operand moved = binary(ir::Op::add, false, dword(inst.operand(1)), Operand::constant(rest));
      address.vector = access.indexed ? b_.join_in(Bank::vgpr, Pair{dword(inst.operand(3)), moved}) : moved;
    }
  }
  const std::array uses{address.vector, scalar_operand(inst.operand(0)),
                        or_null(scalar_operand(inst.operand(2)), fn_.target),
                        has_status ? cleared_result(inst.type)
                        : loads    ? Operand()
                        : to_lds   ? m0
                                   : in_vgprs(inst.operand(4))};
  const bool returns = loads || use_counts_[value] != 0 || always_returns(access.atomic);
  const Operand result = returns ? fn_.new_values(Bank::vgpr, ir::dwords_of(inst.type)) : Operand();

  mir::Inst& buffer = emit_with_waterfall(op, {&result, isa::info(op).def_count},
                                          std::span(uses).first(loads && !has_status ? 3 : 4));
  set_cache_policy(buffer, access, fn_.target);
  buffer.modifiers.lds = to_lds;
  buffer.modifiers.offset = address.offset;
  buffer.modifiers.idxen = access.indexed;
  buffer.modifiers.offen = address.vector.dwords > access.indexed;
  buffer.modifiers.tfe = has_status;
  buffer.modifiers.buffer_format = access.form == ir::ResourceForm::typed ? access.format : 0;
  if (returns) define(value, result);
}

/// The instruction's offset is added to the LDS address in M0 as well as to the memory address. The hardware
/// drops M0's lowest two bits and its high ones before that addition, so subtracting from M0 cannot make up
/// for a larger offset. The constant therefore stays in the offset if it fits. If it does not, its low two
/// bits stay, and the rest is added to both addresses.
std::pair<int32_t, int32_t> Selector::split_lds_offset(const ir::Inst& load, int32_t largest) const {
  const auto whole = static_cast<int32_t>(inst_of(load.operands().back()).bits());
  const int32_t least = load.op == ir::Op::load_to_lds ? -largest - 1 : 0;
  const int32_t offset = whole >= least && whole <= largest ? whole : whole & 3;
  return {offset, whole - offset};
}

void Selector::select_load_to_lds(const ir::Inst& inst) {
  const ResourceAccess access = inst.as<ResourceAccess>();
  const auto [offset, rest] = split_lds_offset(inst, model::global_offsets(fn_.target).most);
  const Address address = global_address_without_offset(inst.operand(0), rest);
  const Operand m0 = binary(ir::Op::add, true, in_sgpr(dword(inst.operand(1))), Operand::constant(rest));
  const std::array uses{address.vector, address.scalar, b_.in_bank(Bank::sgpr, m0)};
  mir::Inst& load = b_.emit(load_to_lds_form(access.format), {}, uses);
  set_cache_policy(load, access, fn_.target);
  load.modifiers.offset = offset;
}

void Selector::select_constant_buffer(Value value) {
  constexpr std::array kScalarLoads{Op::s_buffer_load_b32, Op::s_buffer_load_b64, Op::s_buffer_load_b128,
                                    Op::s_buffer_load_b256, Op::s_buffer_load_b512};
  const ir::Inst& inst = inst_of(value);
  const ResourceAccess access = inst.as<ResourceAccess>();
  const std::span<Operand> pieces = values_.define(value);
  const bool scalar = is_scalar(value);
  const Operand resource = scalar_operand(inst.operand(0));
  const Address address = buffer_address(inst.operand(1), {}, 4 * (pieces.size() - 1));
  for (unsigned first = 0; first < pieces.size();) {
    const auto rest = static_cast<unsigned>(pieces.size() - first);
    const unsigned dwords = scalar ? std::bit_floor(rest) : std::min(rest, model::kMaxVectorAccessDwords);
    const Operand data = fn_.new_values(scalar ? Bank::sgpr : Bank::vgpr, dwords);
    int32_t offset = address.offset + static_cast<int32_t>(4 * first);
    if (scalar) {
      Operand added = address.vector;
      // Without the feature, a scalar load adds a register or a whole number of dwords, but not both.
      if (!fn_.target.has(Feature::scalar_load_both_offsets) && (!added.is_off() || offset % 4 != 0))
        added = binary(ir::Op::add, true, added.is_off() ? Operand::constant(0) : added,
                       Operand::constant(std::exchange(offset, 0)));
      b_.emit(kScalarLoads[std::countr_zero(dwords)], {data},
              {resource, added.is_off() ? Operand::physical(isa::kNull) : added});
    } else {
      const Op op = buffer_form(ir::Op::buffer_load, {}, ir::type_of_bits(32 * dwords), false, fn_.target);
      emit_with_waterfall(op, {&data, 1},
                          std::array{address.vector, resource, or_null(Operand::constant(0), fn_.target)});
      b_.last().modifiers.offen = !address.vector.is_off();
    }
    mir::Inst& load = b_.last();
    load.modifiers.offset = offset;
    set_cache_bits(load, access.policy, fn_.target);
    load.access.space = AddressSpace::global;
    for (unsigned i = 0; i < dwords; ++i) pieces[first++] = mir::piece_of(data, i);
  }
}

}  // namespace lanewise::codegen
