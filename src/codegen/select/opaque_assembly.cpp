#include "codegen/select/opaque_assembly.h"

#include <bitset>

#include "mir/assembly.h"
#include "mir/machine.h"
#include "support/bits.h"
#include "support/error.h"

namespace lanewise::codegen {
namespace {

using isa::Reg;
using isa::Tuple;
using mir::Bank;
using mir::Operand;
using Registers = std::bitset<Reg::kEnd>;

/// One tuple that is both read and written can be tied. Up to this many more vector registers are copied on
/// the way in, and otherwise all are fixed. The bound is arbitrary: it trades moves and pressure for the
/// allocator's freedom.
constexpr unsigned kMaxCopied = 16;

void add(Registers& set, Tuple tuple) {
  for (unsigned i = 0; i < tuple.dwords; ++i) set.set(tuple.reg.code + i);
}

bool has_any(const Registers& set, Tuple tuple) {
  for (unsigned i = 0; i < tuple.dwords; ++i) {
    if (set[tuple.reg.code + i]) return true;
  }
  return false;
}

/// Registers that must lie together, as operands overlap there.
struct Group {
  Tuple tuple;
  Operand def;
  Operand use;

  bool is_vector() const { return tuple.reg >= isa::vgpr(0); }
  bool is_updated() const { return is_vector() && !def.is_off() && !use.is_off(); }
};

class OpaqueSelector {
 public:
  OpaqueSelector(mir::Builder& builder, const OpaqueStatement& statement, NamedRegisters& registers)
      : b_(builder), fn_(builder.function()), statement_(statement), registers_(registers) {}

  void run() {
    for (const Reg reg : statement_.outputs) outputs_.set(reg.code);
    indexes_ = std::ranges::any_of(
        statement_.issues, [](const isa::Issue& issue) { return isa::indexes_registers(issue.inst); });
    for (size_t i = 0; i < statement_.issues.size(); ++i)
      isa::for_each_inst(statement_.issues[i], [&](const isa::Inst& inst) { note(inst, i); });
    const Tuple exec{isa::kExec, fn_.target.lane_mask_dwords()};
    if (outputs_[exec.reg.code]) add(written_, exec);
    if (outputs_[exec.reg.code] || !registers_[exec.reg].is_off()) touch(exec);
    if (fn_.target.wave_size == 64 && has_any(touched_, {isa::kVcc, 2})) touch({isa::kVcc, 2});
    if (fn_.target.has(Feature::lds_needs_m0) && limits_lds_ && touched_[isa::kM0.code] && reads_m0_)
      fail("inline assembly that branches or changes exec cannot both read M0 and access LDS on {}",
           fn_.target.processor->name);
    for (Reg first{0}; !first.is_off();) {
      unsigned dwords = 1;
      while (joined_[first.code + dwords - 1]) ++dwords;
      if (touched_[first.code]) add_group({first, dwords});
      first = first + dwords;
    }
    bind_updated_groups();
    emit();
  }

 private:
  void touch(Tuple tuple) {
    add(touched_, tuple);
    add(joined_, {tuple.reg, tuple.dwords - 1});
  }

  /// With the registers that an index may reach from it, which the front end lists as outputs. The start is
  /// aligned for any tuple among those.
  Tuple with_indexed(Tuple tuple) {
    if (!indexes_ || (tuple.reg >= isa::kVcc && tuple.reg < isa::vgpr(0))) return tuple;
    const Reg limit = tuple.reg.is_scalar() ? isa::kVcc : tuple.reg.is_vgpr() ? isa::agpr(0) : isa::kOff;
    Reg end = tuple.reg + tuple.dwords;
    while (end < limit && outputs_[end.code]) end = end + 1;
    const Reg first{static_cast<uint16_t>(tuple.reg.code & (tuple.reg.is_scalar() ? ~3U : ~1U))};
    const Tuple reach{first, static_cast<unsigned>(end.code - first.code)};
    add(written_, reach);
    if (!statement_.may_widen.empty() && std::ranges::count(statement_.may_widen, 1) != 0)
      add(widened_, reach);
    return reach;
  }

  void note(const isa::Inst& inst, size_t index) {
    const isa::InstInfo& row = fn_.info(inst.op);
    limits_lds_ |= row.unit == isa::Unit::lds && !row.traits.has(isa::Trait::reads_m0) &&
                   row.traits.has_any({isa::Trait::loads, isa::Trait::stores});
    isa::for_each_value_read(inst, fn_.target, [&](Tuple tuple, unsigned use) {
      touch(with_indexed(tuple));
      reads_m0_ |= tuple.reg == isa::kM0;
      if (!takes_vgpr(row, use)) add(scalar_, tuple);
    });
    isa::for_each_value_written(inst, fn_.target, [&](Tuple tuple) {
      touch(with_indexed(tuple));
      add(written_, tuple);
      if (!statement_.may_widen.empty() &&
          (statement_.may_widen[index] != 0 || inst.op == isa::Op::v_writelane_b32))
        add(widened_, tuple);
    });
  }

  void add_group(Tuple tuple) {
    if (tuple.dwords > ir::kMaxTupleDwords)
      fail("inline assembly: more than {} registers from {} on would have to lie together",
           ir::kMaxTupleDwords, isa::register_name({tuple.reg, 1}));
    const Reg reg = tuple.reg;
    bool is_given = false;
    for (unsigned i = 0; i < tuple.dwords; ++i) is_given |= !registers_[reg + i].is_off();
    const bool is_written = has_any(written_, tuple);
    const bool is_copied_out = reg == isa::kM0 || reg == isa::kScc || reg == isa::kExec;
    Group& group = groups_.emplace_back(tuple);
    if (!is_written && reg < isa::kVcc && !has_any(scalar_, tuple))
      group.use = registers_.read_per_lane(reg, tuple.dwords);
    if (group.use.is_off() && (is_given || !is_written)) group.use = registers_.read(reg, tuple.dwords);
    // VCC is always copied in whole, since before gfx10 a write to one half leaves VCCZ stale.
    if (is_copied_out ? is_written && outputs_[reg.code] : is_written || reg == isa::kVcc) {
      group.def = fn_.new_values(NamedRegisters::bank_of(reg), tuple.dwords);
      group.def.early_clobber = true;
      if (reg == isa::kVcc) group.def = group.def.fixed_to(reg);
    }
    group.def.abs = group.use.abs = reg.is_agpr();
  }

  /// Gives the use values that no other use has, as the def will take its registers.
  void unshare(Operand& use) {
    use.set_values(fn_.tuple(use.values()));
    for (mir::Value& value : use.values()) {
      const auto holds = [&](const Group& other) {
        return &other.use != &use && std::ranges::count(other.use.values(), value) != 0;
      };
      if (std::ranges::any_of(groups_, holds)) value = b_.copy(fn_.bank(value), Operand(value)).value();
    }
  }

  void bind_updated_groups() {
    const auto others = std::ranges::stable_partition(groups_, &Group::is_updated);
    const std::span<Group> updated(groups_.begin(), others.begin());
    if (updated.empty()) return;
    std::ranges::stable_sort(updated, std::greater(), [](const Group& group) { return group.tuple.dwords; });
    unsigned copied = 0;
    // Not every processor can copy from one AGPR to another.
    for (const Group& group : updated.subspan(1))
      copied += group.tuple.reg.is_agpr() ? kMaxCopied + 1 : group.tuple.dwords;
    if (copied <= kMaxCopied) {
      updated[0].use.tied = true;
      updated[0].def.early_clobber = false;
      return;
    }
    std::array next{isa::vgpr(0), isa::agpr(0)};
    for (Group& group : updated) {
      Reg& reg = next[group.tuple.reg.is_agpr() ? 1 : 0];
      if (group.tuple.dwords > 1 && fn_.target.has(Feature::aligned_vector_tuples)) reg = reg + reg.code % 2;
      unshare(group.use);
      group.def.early_clobber = false;
      group.def = group.def.fixed_to(reg);
      group.use = group.use.fixed_to(reg);
      reg = reg + group.tuple.dwords;
    }
  }

  void emit() {
    mir::OpaqueAssembly assembly{.text = std::string(statement_.text)};
    std::vector<Operand> defs;
    std::vector<Operand> uses;
    for (const Group& group : groups_) {
      if (!group.use.is_off()) {
        assembly.uses.push_back(group.tuple);
        uses.push_back(group.use);
      }
      if (group.def.is_off()) continue;
      assembly.defs.push_back(group.tuple);
      defs.push_back(group.def);
      registers_.write(group.tuple.reg, group.def);
    }
    for (Reg reg = isa::vgpr(0); !reg.is_off(); reg = reg + 1) {
      if (widened_[reg.code]) assembly.saved.push_back({reg, 1});
    }
    for (int i = 0; i < 2 && assembly.has_temporaries(); ++i)
      defs.emplace_back(b_.new_lane_mask()).early_clobber = true;
    for (size_t i = 0; i < assembly.saved.size(); ++i) defs.push_back(fn_.new_values(Bank::wave_vgpr));
    mir::Inst& inst = b_.append(fn_.create(mir::Pseudo::assembly, defs, uses));
    inst.verbatim = true;
    inst.modifiers.offset = static_cast<int32_t>(fn_.assemblies.size());
    fn_.assemblies.push_back(mir::write_assembly(assembly));
  }

  mir::Builder& b_;
  mir::Function& fn_;
  const OpaqueStatement& statement_;
  NamedRegisters& registers_;
  Registers outputs_;
  Registers touched_;
  Registers joined_;  // To the next.
  Registers written_;
  Registers widened_;  // Written in lanes that may have been off.
  Registers scalar_;   // Read where a VGPR will not do.
  bool indexes_ = false;
  bool limits_lds_ = false;
  bool reads_m0_ = false;
  std::vector<Group> groups_;
};

}  // namespace

void append_opaque_assembly(mir::Builder& builder, const OpaqueStatement& statement,
                            NamedRegisters& registers) {
  OpaqueSelector(builder, statement, registers).run();
}

}  // namespace lanewise::codegen
