#pragma once

#include "codegen/spill/next_use.h"
#include "codegen/spill/slot_coloring.h"
#include "mir/analysis/pressure.h"

namespace lanewise::codegen {

/// Lowers the pressure of one bank. spiller.cpp has the walk through a block, and joins.cpp what happens at
/// its ends.
///
/// It follows Braun and Hack (Register Spilling and Live-Range Splitting for SSA-Form Programs, 2009) in
/// evicting what is used furthest away (Belady's rule; there are no spill weights), but puts no code on
/// edges, where exec may not be the edge's own: a value is stored once, right after its def; a join keeps in
/// registers what all its predecessors do; and what an edge needs in registers is loaded before its source
/// block branches.
class Spiller {
 public:
  Spiller(mir::Function& fn, const mir::Liveness& live, const IdVector<mir::BlockId, mir::Pressure>& pressure,
          mir::Bank bank, unsigned limit);

  void run() &&;

 private:
  static constexpr uint32_t kNoSlot = UINT32_MAX;
  static constexpr uint32_t kLivesOn = UINT32_MAX;

  /// About one of the values that the function had before spilling.
  struct State {
    const mir::Inst* constant = nullptr;  ///< Its def, if that can simply be done again.
    const mir::Operand* tuple = nullptr;  ///< The widest that holds it, if that is more than a pair.
    mir::Value name;                      ///< What stands for it in a register now, if anything does.
    uint32_t defined = 0;
    uint32_t last_use = 0;   ///< In the current block, or `kLivesOn`.
    uint32_t last_seen = 0;  ///< The last time, in the blocks walked so far, at which it is live.
    uint32_t next_use = 0;
    uint32_t slot = kNoSlot;
    uint32_t place = 0;  ///< In `held_`, while it has a name.
    bool needs_store = false;
    bool locked = false;
  };

  struct Held {
    mir::Value value;
    mir::Value name;
  };

  struct Join {
    bool planned = false;
    /// At a loop header, what stays in registers round the loop.
    std::vector<mir::Value> carried;
    std::vector<mir::Inst*> slot_phis;
    std::vector<mir::Value> needed_at_end;  ///< What its successors need in registers.
    size_t needed_bytes = 0;
    std::vector<Held> at_end;
  };

  // spiller.cpp
  void find_tuples();
  void walk(mir::BlockId block);
  void find_last_uses();
  void visit(mir::Inst& inst);
  void define(mir::Value value);
  void hold(mir::Value value, mir::Value name, uint32_t next_use);
  void hold(mir::Value value, mir::Value name) { hold(value, name, next_use_.after(value, now_, block_)); }
  void release(mir::Value value);
  void load(mir::Value value);
  /// Evicts the unlocked value that is used furthest away, with the rest of its tuple. Returns false if there
  /// is none.
  bool evict_one();
  /// For one more value like this one.
  void make_room(mir::Value like);
  unsigned bytes_of(mir::Value value) const { return fn_.values[value].bytes; }
  bool has_room(size_t bytes) const { return held_bytes_ + bytes <= limit_bytes(); }
  size_t limit_bytes() const { return size_t{limit_} * mir::kRegisterBytes; }
  void fit(const mir::Inst& inst);
  void emit_reload(mir::Value name, uint32_t slot);
  mir::Inst* make_spill(mir::Value name, uint32_t slot);
  void insert_stores();
  void link_slots_of_tuples();
  bool is_mine(const mir::Operand& operand) const {
    return operand.is_values() && fn_.bank(operand.value()) == bank_;
  }
  bool dies(mir::Value value) const { return states_[value].last_use <= now_; }
  [[noreturn]] void refuse(const mir::Inst* inst, size_t bytes) const;

  // joins.cpp
  void enter();
  void enter_loop();
  void enter_join();
  void load_slot_phis();
  void leave();
  void plan(mir::BlockId target);
  void plan_carried(mir::BlockId header);
  bool try_require(mir::BlockId target, std::span<const mir::Operand> uses);
  bool can_share_slot(mir::Value operand, const mir::Inst& phi, mir::BlockId target) const;
  void store_slot_operands(const mir::Link& link);
  void add_repair(mir::Value value, std::span<const mir::Operand> names);
  const mir::EdgeList& sources_of(mir::BlockId block) const {
    return mir::predecessors_for(fn_[block], bank_);
  }

  mir::Function& fn_;
  const mir::Liveness& live_;
  mir::Bank bank_;
  unsigned limit_;
  mir::Timeline timeline_;
  mir::Links links_;
  NextUse next_use_;
  IdVector<mir::BlockId, mir::Pressure> loop_pressure_;  // By header.
  IdVector<mir::Value, State> states_;
  IdVector<mir::BlockId, Join> joins_;
  SlotColoring slots_;
  std::vector<mir::Inst*> slot_users_;

  mir::BlockId block_;
  uint32_t now_ = 0;
  std::vector<mir::Value> held_;
  size_t held_bytes_ = 0;
  std::vector<mir::Inst*> out_;
  std::vector<mir::Value> used_, names_;  // Scratch.
};

}  // namespace lanewise::codegen
