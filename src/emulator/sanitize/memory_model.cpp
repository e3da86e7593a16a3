#include "emulator/sanitize/memory_model.h"

#include <cstring>

#include "emulator/access.h"
#include "emulator/transfer.h"

LW_KNOWS_GENERATIONS_TO(gfx12);

namespace lanewise::emulator::sanitize {
namespace {

using Action = Ordering::Action;
using isa::Trait;
using enum AccessKind;

/// No atomic load or store without a mark is wider.
constexpr unsigned kWidestAtomic = 8;

/// Whether an atomic store says its scope.
bool marks_stores(Target target) {
  return target.has(Feature::scope_cache_bits) || target.has(Feature::temporal_hints);
}

/// What the scope bits of gfx942 and gfx12 say.
Scope marked_scope(const isa::Modifiers& modifiers) {
  if (modifiers.scc || modifiers.scope >= isa::CacheScope::device) return Scope::device;
  return modifiers.glc || modifiers.scope == isa::CacheScope::se ? Scope::group : Scope::wave;
}

AccessKind poll_kind(Target target) { return marks_stores(target) ? poll : spin; }

AccessRole global_load(const isa::Modifiers& modifiers, Target target) {
  Scope scope = marked_scope(modifiers);
  if (!marks_stores(target) && modifiers.glc)
    scope = target.generation() == Generation::gfx10 && !modifiers.dlc ? Scope::group : Scope::device;
  // Up to gfx9, a non-temporal load has glc too.
  if (scope == Scope::wave || modifiers.slc) return {.channel = Channel::loads, .bypasses = scope};
  return {poll_kind(target), poll_kind(target), Channel::loads, scope, scope};
}

AccessRole global_store(const isa::Modifiers& modifiers, unsigned bytes, Target target) {
  const Scope scope = marks_stores(target) ? marked_scope(modifiers) : Scope::device;
  // On gfx11, dlc alone marks a volatile store.
  const bool is_marked = !modifiers.slc && (marks_stores(target) ? scope != Scope::wave : modifiers.dlc);
  const bool writes_through = scope == Scope::device && marks_stores(target);
  return {.kind = is_marked ? publish : store,
          .unchanged = is_marked ? poll : rewrite,
          .channel = writes_through ? Channel::coherent_stores : Channel::stores,
          .releases = is_marked || bytes <= kWidestAtomic ? std::max(scope, Scope::group) : Scope::wave};
}

bool compares_and_swaps(std::string_view name) {
  return name.find("cmpswap") != name.npos || name.find("cmpstore") != name.npos;
}

void describe_atomic(Ordering& ordering, const isa::Inst& inst, Target target) {
  const std::string_view name = isa::info(inst.op).name;
  const bool exchanges =
      compares_and_swaps(name) || name.find("_swap") != name.npos || name.find("xchg") != name.npos;
  const bool returns = isa::def_dwords(inst, 0, target) != 0;
  const bool is_narrow =
      target.has(Feature::temporal_hints) && inst.modifiers.scope < isa::CacheScope::device;
  const Scope scope = is_narrow ? Scope::group : Scope::device;
  ordering.local = {.kind = exchanges ? swap : update,
                    .unchanged = spin,
                    .acquires = returns ? Scope::group : Scope::wave,
                    .releases = Scope::group};
  ordering.global = {.kind = ordering.local.kind,
                     .unchanged = poll_kind(target),
                     .channel = returns ? Channel::loads : Channel::coherent_stores,
                     .bypasses = Scope::device,
                     .acquires = returns ? scope : Scope::wave,
                     .releases = scope};
}

Ordering describe_access(const isa::Inst& inst, Target target) {
  const isa::InstInfo& row = isa::info(inst.op, target);
  Ordering ordering{.action = Action::access};
  if (isa::loads_to_lds(inst.op, inst.modifiers)) {
    ordering.local = {store, rewrite, Channel::fills};
    ordering.global = global_load(inst.modifiers, target);
  } else if (!row.traits.has(Trait::stores)) {
    ordering.global = global_load(inst.modifiers, target);
    // A flat instruction keeps its marks when it reaches LDS.
    if (ordering.global.kind != load)
      ordering.local = {
          .kind = ordering.global.kind, .unchanged = ordering.global.kind, .acquires = Scope::group};
  } else if (row.traits.has(Trait::loads)) {
    describe_atomic(ordering, inst, target);
  } else {
    const unsigned bytes = parse_transfer(row.name).value_or(Transfer{}).bytes;
    ordering.global = global_store(inst.modifiers, bytes, target);
    ordering.local = {.kind = ordering.global.kind,
                      .unchanged = ordering.global.unchanged,
                      .releases = std::min(ordering.global.releases, Scope::group)};
  }
  if (row.format == isa::Format::smem) {
    if (!row.traits.has(Trait::stores)) ordering.global = {};
    ordering.global.channel = Channel::scalar;
  }
  return ordering;
}

Action action_of(std::string_view name, Scope scope) {
  if (name == "s_barrier" || name.starts_with("s_barrier_signal")) return Action::signal;
  if (name == "s_barrier_wait") return Action::wait;
  if (name == "s_endpgm") return Action::end;
  if (name == "ds_gws_barrier" || name.starts_with("ds_gws_sema")) return Action::sync_grid;
  if (name == "buffer_gl0_inv") return Action::invalidate_near;
  if (name == "buffer_gl1_inv") return Action::invalidate_far;
  if (name.starts_with("buffer_wbinvl1")) return Action::invalidate_all;
  if (name == "buffer_wbl2" && scope == Scope::device) return Action::write_back;
  if ((name == "buffer_inv" || name == "global_inv" || name == "global_wbinv") && scope != Scope::wave)
    return scope == Scope::device ? Action::invalidate_all : Action::invalidate_near;
  return Action::none;
}

/// How far an idiom may reach, in instructions. A larger bound takes more plain loads for atomic ones.
constexpr unsigned kSpinLength = 24, kSwapDistance = 64;

class CodeReader {
 public:
  CodeReader(const object::CodeObject& code_object, Target target)
      : code_object_(code_object), target_(target) {}

  Idiom idiom_of(u64 address) const {
    const std::vector<Placed> code = read(address, kSwapDistance);
    if (code.empty()) return Idiom::none;
    for (size_t n = 0; n < std::min<size_t>(code.size(), kSpinLength); ++n) {
      // A compiler may have copied the loop's first load to before it.
      const isa::Inst &inst = code[n].inst, &first = code[0].inst;
      if (inst.op == first.op && inst.modifiers == first.modifiers && spins(code[n])) return Idiom::spins;
      if (isa::info(inst.op).traits.has(Trait::stores)) break;
    }
    const auto swaps = [](const Placed& each) { return compares_and_swaps(isa::info(each.inst.op).name); };
    return std::ranges::any_of(code, swaps) ? Idiom::seeds_swap : Idiom::none;
  }

 private:
  struct Placed : isa::Decoded {
    u64 address;
  };

  /// It stops before a barrier, and where a function may end.
  std::vector<Placed> read(u64 address, unsigned most) const {
    std::vector<Placed> code;
    const object::Segment* segment = code_object_.segment_at(address);
    while (segment != nullptr && code.size() < most && address - segment->address < segment->bytes.size()) {
      std::array<u32, 8> words{};
      const u64 offset = address - segment->address;
      std::memcpy(words.data(), &segment->bytes[offset],
                  std::min(sizeof(words), segment->bytes.size() - offset));
      const std::optional<isa::Decoded> decoded = isa::decode(words, target_);
      if (!decoded || isa::info(decoded->inst.op).name.starts_with("s_barrier")) break;
      code.push_back({*decoded, address});
      if (decoded->inst.op == isa::Op::s_endpgm || decoded->inst.op == isa::Op::s_setpc_b64) break;
      address += u64{4} * decoded->dwords;
    }
    return code;
  }

  bool spins(const Placed& load) const {
    for (const Placed& last : read(load.address, kSpinLength)) {
      if (isa::info(last.inst.op).immediate != isa::Immediate::branch) continue;
      const u64 head = last.address + 4 + 4 * sign_extend(last.inst.modifiers.offset, 16);
      if (head > load.address) continue;
      std::vector<Placed> loop = read(head, kSpinLength);
      std::erase_if(loop, [&](const Placed& each) { return each.address > last.address; });
      return !loop.empty() && loop.back().address == last.address && only_rereads(loop, load);
    }
    return false;
  }

  bool defines(const isa::Inst& inst, isa::Reg reg) const {
    for (unsigned n = 0; n < isa::kMaxDefs; ++n) {
      if (reg >= inst.defs[n].reg && reg < inst.defs[n].reg + isa::def_dwords(inst, n, target_)) return true;
    }
    return false;
  }

  /// A move of what does not change in the loop leaves a register the same at each load, even if that load
  /// overwrites it.
  bool is_invariant(std::span<const Placed> loop, isa::Reg reg, const Placed* load) const {
    bool is_restored = false, is_loaded = false;
    for (const Placed& each : loop) {
      if (each.paired && defines(*each.paired, reg)) return false;
      if (!defines(each.inst, reg)) continue;
      if (load == nullptr) return false;
      if (each.address == load->address) {
        is_loaded = true;
      } else if (each.inst.op == isa::Op::v_mov_b32 && is_invariant(loop, each.inst.uses[0].reg, nullptr)) {
        is_restored = true;
      } else {
        return false;
      }
    }
    return is_restored || !is_loaded;
  }

  bool only_rereads(std::span<const Placed> loop, const Placed& load) const {
    const auto stores = [](const Placed& each) { return isa::info(each.inst.op).traits.has(Trait::stores); };
    for (unsigned use = 0; use < isa::kMaxUses; ++use) {
      for (unsigned n = 0; n < isa::use_dwords(load.inst, use, target_); ++n) {
        if (!is_invariant(loop, load.inst.uses[use].reg + n, &load)) return false;
      }
    }
    return std::ranges::none_of(loop, stores);
  }

  const object::CodeObject& code_object_;
  Target target_;
};

}  // namespace

Ordering ordering_of(const isa::Inst& inst, Target target) {
  const isa::InstInfo& row = isa::info(inst.op, target);
  const Action action = action_of(row.name, marked_scope(inst.modifiers));
  // A kernel cannot write an image that it samples.
  const bool samples = row.format == isa::Format::mimg && !inst.uses[1].reg.is_off();
  if (action != Action::none || samples || !row.traits.has_any({Trait::loads, Trait::stores}))
    return {action};
  return describe_access(inst, target);
}

Idiom idiom_of(const object::CodeObject& code_object, u64 address, Target target) {
  return CodeReader(code_object, target).idiom_of(address);
}

}  // namespace lanewise::emulator::sanitize
