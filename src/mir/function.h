#pragma once

// Machine SSA. docs/architecture.md explains the two graphs and where copies may stand.

#include <initializer_list>
#include <span>
#include <string>
#include <vector>

#include "isa/halves.h"
#include "isa/inst.h"
#include "mir/edge_list.h"
#include "mir/footprint.h"
#include "mir/operand.h"
#include "mir/register_set.h"
#include "support/arena.h"
#include "support/source_map.h"
#include "target/access.h"
#include "target/events.h"
#include "target/model/launch.h"

namespace lanewise::mir {

/// Pseudo instructions. Lowering leaves only `fence` and `schedule_barrier`.
enum class Pseudo : uint8_t {
  none,
  /// First in the entry block. Its fixed defs are the registers that a wave starts with.
  start,
  /// One value. Its uses follow the block's lane predecessors or wave predecessors, as its bank does.
  phi,
  /// All uses are read, then each def gets its use. One register each, or a part of one.
  parallel_copy,
  /// The place of the copies for lanes that wait at `target` while the wave goes elsewhere. The use is a
  /// lane mask, with `neg` if it marks the other lanes; the def is a temporary lane mask. After allocation,
  /// further defs and uses are those copies. It clobbers SCC, and no vector instruction follows in its block.
  lane_edge,
  /// Defs: an SGPR pair. Use: a `symbol_low`. It clobbers SCC.
  symbol_address,
  /// Orders memory as its `access` says.
  fence,
  /// Copies its use to the spill slot `modifiers.offset`. SGPRs have slots of their own, AGPRs use the
  /// VGPRs', and a VGPR's slot keeps the lanes that are off. A narrow value takes the slot's bytes from
  /// `modifiers.byte_sel` on.
  spill,
  /// Copies that slot to its def.
  reload,
  /// Overwrites SCC and what `clobbers_of` in mir/convention.h says. Its first use is the callee's address;
  /// the other uses and the defs are fixed where the calling convention says. `modifiers.offset` is 0, or the
  /// callee's place in `Function::callees`, counted from 1.
  call,
  /// Only the kinds of instruction that the mask in `modifiers.offset` names may move across it.
  schedule_barrier,
  /// These two ask the scheduler for an order, and hold nothing in place. Their uses are constants: the mask,
  /// size and sync id of llvm.amdgcn.sched.group.barrier, and the number of llvm.amdgcn.iglp.opt.
  schedule_group,
  schedule_strategy,
  /// These five do what the `ir` operations of the same names do, on the lane table `modifiers.offset`. The
  /// last def is a temporary lane mask.
  table_value,
  table_lane,
  set_table_lane,
  fill_table,
  copy_table,
  /// A statement of inline assembly that stays in one piece until its operands have registers: see
  /// mir/assembly.h. `modifiers.offset` is its place in `Function::assemblies`. It clobbers SCC.
  assembly,
};

/// An instruction's operands are its row's in the instruction table, in that order. After them may come
/// operands that make an implicit register an SSA dependence: SCC where it is read, and v_div_fmas's VCC.
struct Inst {
  isa::Op op = isa::Op::s_nop;
  Pseudo pseudo = Pseudo::none;
  /// `native`, `dpp16` or `dpp8`. Whether the long encoding is needed follows from the operands.
  isa::Form form = isa::Form::native;
  bool verbatim : 1 = false;      ///< Written in inline assembly: it is neither removed nor combined.
  bool may_contract : 1 = false;  ///< A float operation that may fuse with another.
  bool no_nans : 1 = false;
  bool paired : 1 = false;    ///< Issues with the next instruction, as the X half of a dual-issue pair.
  bool marked : 1 = false;    ///< For a pass's own use; clear between passes.
  bool is_tail : 1 = false;   ///< A call whose callee reads nothing in this function's frame.
  uint8_t waterfall : 4 = 0;  ///< A bit for each scalar use that diverges: see mir/waterfall.h.
  uint32_t def_count = 0;
  uint32_t use_count = 0;
  BlockId target;     ///< Of a branch or a `lane_edge`.
  Location location;  ///< None in what only serves its neighbours, like a wait or a copy.
  isa::Modifiers modifiers;
  Access access;  ///< Of a memory instruction or a fence.
  Operand* operands = nullptr;

  std::span<Operand> defs() const { return {operands, def_count}; }
  std::span<Operand> uses() const { return {operands + def_count, use_count}; }
  std::span<Operand> all_operands() const { return {operands, def_count + use_count}; }
  Operand& def(unsigned index = 0) const { return operands[index]; }
  Operand& use(unsigned index) const { return operands[def_count + index]; }

  bool is_pseudo() const { return pseudo != Pseudo::none; }
  bool is_schedule_hint() const {
    return pseudo == Pseudo::schedule_group || pseudo == Pseudo::schedule_strategy;
  }
  bool accesses_table() const {
    using enum Pseudo;
    return Flags<Pseudo, uint32_t>{table_value, table_lane, set_table_lane, fill_table, copy_table}.has(
        pseudo);
  }
  bool is(isa::Op other) const { return op == other && !is_pseudo(); }
  bool is_branch() const { return target && !is_pseudo(); }
  /// Of a pseudo instruction, s_nop's row.
  const isa::InstInfo& info() const { return isa::info(op); }
  bool has(isa::Trait trait) const { return info().traits.has(trait) && !is_pseudo(); }
};

/// Blocks are in the order of the code. One ends in s_endpgm, s_setpc_b64 or s_branch, the last perhaps after
/// one conditional branch; the encoder leaves out a branch to the next block. After lowering, only the wave's
/// edges mean anything.
struct Block {
  std::vector<Inst*> phis;
  /// Spilled phis, which live in a slot and not in a register. Each predecessor has left its operand in the
  /// slot `modifiers.offset`.
  std::vector<Inst*> slot_phis;
  std::vector<Inst*> insts;
  EdgeList wave_predecessors;
  EdgeList wave_successors;
  EdgeList lane_predecessors;
  EdgeList lane_successors;
  uint32_t loop_depth = 0;
};

struct RegisterCount {
  uint32_t sgprs = 0;  ///< Without VCC.
  uint32_t vgprs = 0;
  uint32_t agprs = 0;

  bool operator==(const RegisterCount&) const = default;
  uint32_t of(Bank bank) const { return bank == Bank::sgpr ? sgprs : bank == Bank::agpr ? agprs : vgprs; }
};

/// Where spill slots and whole-wave values live.
struct Storage {
  /// The registers of `wave_vgpr` values, then the lane tables, then those whose lanes hold SGPR slots. No
  /// other value uses them.
  std::vector<isa::Reg> wave_vgprs;
  uint32_t first_lane_vgpr = 0;  ///< An index into `wave_vgprs`.
  uint32_t lane_tables = 0;
  /// Lane tables from this one on are in scratch, from `table_base`, and pass through two more registers.
  uint32_t first_scratch_table = 0;
  uint32_t table_base = 0;
  uint32_t sgpr_slots = 0;
  uint32_t vgpr_slots = 0;
  /// SGPR slots from this one on are in scratch, and pass through the last of `wave_vgprs`.
  uint32_t first_scratch_sgpr_slot = 0;
  /// VGPR slots below this one are in the AGPRs from `slot_agprs` on, or in LDS at `lds_address`.
  uint32_t first_scratch_vgpr_slot = 0;
  uint32_t lds_room = 0;  ///< The bytes of LDS that spills may take.
  isa::Reg lds_address;
  isa::Reg slot_agprs;
  /// No value uses these, one or on gfx908 two: what an AGPR or a narrow value cannot reach directly passes
  /// through them.
  isa::Reg spare_vgprs;
  /// The SGPR that holds the frame's address; off in a kernel, whose frame starts at 0.
  isa::Reg frame_base;
  isa::Reg spare_sgpr;  ///< No value uses it: it addresses slots that an offset cannot reach.

  bool has_scratch_tables() const { return first_scratch_table < lane_tables; }
  uint32_t table_vgprs() const { return first_scratch_table + (has_scratch_tables() ? 2 : 0); }
};

/// A lowered call, and the registers that hold nothing of the caller's after it.
struct CallSite {
  const Inst* inst = nullptr;
  RegisterSet clobbers;
};

/// The stack frame that a function needs.
struct Frame {
  static constexpr uint32_t kNoOffset = UINT32_MAX;

  bool returns = false;    ///< It is no kernel.
  bool runs_last = false;  ///< Its caller reads no register after it.
  /// Every caller is told what it overwrites, so it may overwrite callee-saved registers too.
  bool is_closed = false;
  bool calls = false;
  bool grows = false;  ///< It has variables of dynamic size.
  uint32_t align = 4;
  RegisterSet saved;  ///< Set by `frame`: what it saves and restores.

  /// Debuggers will be told of it. Only then are the next two filled in.
  bool is_described = false;
  std::vector<uint32_t> slot_offsets;  ///< Of each slot of the IR; `kNoOffset` if it takes no room.
  std::vector<CallSite> call_sites;    ///< Set by `lower`.

  /// Whether s32 to s34 are the stack, frame and base pointers.
  bool has_pointers() const { return returns || calls || grows; }
};

/// What is known of a function that has been compiled, together with all that it may call.
struct Callee {
  RegisterSet clobbers;
  RegisterCount registers;  ///< How many it needs.
  bool is_brief = false;    ///< Spills around a call would add much to its time.
};

/// What the pass `spill` has made the function fit into, and `allocate` may hand out.
struct Allocatable {
  RegisterSet registers;  ///< Empty before `spill` and after `allocate`.
  /// These VGPRs are set aside too. They get their numbers last, above the others, and `Storage` then has
  /// them.
  uint32_t wave_vgprs = 0;
  uint32_t spare_vgprs = 0;
  bool needs_lds_address = false;

  uint32_t count(Bank bank) const { return registers.of(bank).count(); }
  uint32_t reserved_vgprs() const { return wave_vgprs + spare_vgprs + (needs_lds_address ? 1 : 0); }
};

class Function {
 public:
  std::string name;
  Target target;
  FloatMode float_mode;
  KernelInputs inputs;
  uint32_t user_sgprs = 0;
  uint32_t preloaded_dwords = 0;  ///< Of the arguments, in the last user SGPRs.
  uint32_t lds_bytes = 0;
  uint32_t scratch_bytes = 0;
  uint32_t max_group_size = model::kMaxGroupSize;
  /// More waves than this on a SIMD are worth no registers: the LDS that the launch adds has no room for
  /// them, or the kernel has a better use for the registers.
  uint32_t most_waves = UINT32_MAX;
  bool lds_is_unknown = false;  ///< The launch adds LDS, and nobody has said how much.
  RegisterCount budget;
  Allocatable allocatable;
  Storage storage;
  Frame frame;
  Events events;
  Location location;       ///< Given to each instruction that is created.
  bool allocated = false;  ///< Whether operands of kind `values` have their `reg`.
  bool has_narrow_values = false;

  IdVector<BlockId, Block> blocks;
  IdVector<Value, ValueInfo> values;
  std::vector<Callee> callees;
  std::vector<std::string> assemblies;
  std::vector<Footprint> footprints;  ///< From `kFirstLdsRecord`.

  Block& operator[](BlockId block) { return blocks[block]; }
  const Block& operator[](BlockId block) const { return blocks[block]; }
  Bank bank(Value value) const { return values[value].bank; }
  bool is_narrow(Value value) const { return has_narrow_values && values[value].bytes < kRegisterBytes; }
  bool is_narrow(const Operand& operand) const {
    return has_narrow_values && operand.is_values() && is_narrow(operand.value());
  }

  /// The value that `value` is a copy of, or itself.
  Value origin(Value value) const { return values[value].origin ? values[value].origin : value; }

  Value new_value(Bank bank) { return values.add({.bank = bank}); }
  /// A value that only stands for `value`.
  Value new_name(Value value) { return values.add({bank(value), values[value].bytes, origin(value)}); }

  /// An operand of new values.
  Operand new_values(Bank bank, unsigned dwords = 1);

  /// An operand of these values, with a list of its own.
  Operand tuple(std::span<const Value> pieces);

  /// These make an instruction that no block lists yet.
  Inst* create(isa::Op op, std::span<const Operand> defs, std::span<const Operand> uses);
  Inst* create(isa::Op op, std::initializer_list<Operand> defs, std::initializer_list<Operand> uses) {
    return create(op, std::span(defs), std::span(uses));
  }
  Inst* create(Pseudo pseudo, std::span<const Operand> defs, std::span<const Operand> uses) {
    Inst* inst = create(isa::Op::s_nop, defs, uses);
    inst->pseudo = pseudo;
    return inst;
  }

  void set_operands(Inst& inst, std::span<const Operand> defs, std::span<const Operand> uses);

  void add_wave_edge(BlockId from, BlockId to) {
    blocks[from].wave_successors.push_back(to);
    blocks[to].wave_predecessors.push_back(from);
  }
  void add_lane_edge(BlockId from, BlockId to) {
    blocks[from].lane_successors.push_back(to);
    blocks[to].lane_predecessors.push_back(from);
  }

  Operand exec() const { return Operand::physical(isa::kExec, target.lane_mask_dwords()); }

  /// The one of a scalar instruction's 32-bit and 64-bit forms that suits a lane mask.
  isa::Op for_masks(isa::Op b32, isa::Op b64) const { return target.wave_size == 32 ? b32 : b64; }
  bool has(isa::Op op) const { return isa::is_available(op, target); }
  /// The row as this processor has it.
  const isa::InstInfo& info(isa::Op op) const { return isa::info(op, target); }

  /// Whether passes may choose the upper half of a register for one of the row's operands.
  bool may_use_upper_half(const isa::InstInfo& row, const isa::OperandInfo& place) const {
    return place.halves && (!target.has(Feature::tools_miss_halves) || isa::tools_read_halves(row));
  }

 private:
  Arena arena_;
};

}  // namespace lanewise::mir
