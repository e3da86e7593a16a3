#pragma once

#include <vector>

#include "codegen/allocate/parity_conflicts.h"
#include "codegen/allocate/preferences.h"
#include "mir/analysis/pressure.h"

namespace lanewise::codegen {

/// Where the live values are at each block's ends, in the order of `mir::Liveness`.
struct Boundaries {
  IdVector<mir::BlockId, std::vector<Place>> in;
  IdVector<mir::BlockId, std::vector<Place>> out;
};

/// Assigns registers within blocks, in one walk over SSA form that splits live ranges where it must. A block
/// starts from the end of its first predecessor; the other edges are left to `connect_edges`. assigner.cpp
/// has the walk, rearrange.cpp moves a few values where an instruction needs it, and compact.cpp takes over
/// where that finds no room. hosts.cpp places narrow values within registers.
class Assigner {
 public:
  Assigner(mir::Function& fn, const mir::Demand& demand, RegisterFile& file);
  Boundaries run() &&;

 private:
  static constexpr uint32_t kLivesOn = UINT32_MAX;
  static constexpr uint16_t kNoHost = UINT16_MAX;

  struct Assignment {
    isa::Reg reg;             ///< Where the value is now. For a narrow one, see `place_of` and `arrival_of`.
    uint16_t host = kNoHost;  ///< Of a narrow value and of a host's name: an index into `hosts_`.
    uint32_t last_use = 0;    ///< A time within the current block, or `kLivesOn`.
    bool chooses = false;  ///< It is the mask of a v_cndmask, which can join a pair only if that is in VCC.
    uint8_t byte = 0;
    bool is_noted = false;  ///< A narrow value is in `part_moves_`.
  };

  /// A register that holds narrow values.
  struct Host {
    mir::Value name;
    std::array<mir::Value, mir::kRegisterBytes> guests;  ///< By byte.
    bool is_open = false;

    unsigned bytes() const;
  };

  /// A part of the parallel copy before the current instruction.
  struct Move {
    mir::Value value;
    mir::Value source;  ///< The same value, unless this makes a second copy.
    isa::Reg from;
  };

  void assign_block(mir::BlockId block);
  std::vector<Place> places_of(std::span<const mir::Value> values) const;
  void find_last_uses(mir::BlockId block);
  void inherit(mir::BlockId block);
  void move_to_plan(mir::BlockId header);
  void assign_phis(mir::BlockId block);
  void assign(mir::Inst& inst);
  bool try_assign(mir::Inst& inst);
  bool assign_def(mir::Inst& inst, mir::Operand& def);
  isa::Reg choose_def(const mir::Inst& inst, const mir::Operand& def);
  void define(mir::Operand& def, isa::Reg first);
  void release_dying(std::span<const mir::Operand> operands);
  mir::Inst* take_moves();

  /// Whole ones, that is.
  bool takes_registers(const mir::Operand& operand) const {
    return operand.is_values() && RegisterFile::holds(fn_.bank(operand.value())) && !fn_.is_narrow(operand);
  }
  bool dies(mir::Value value) const { return assignments_[value].last_use <= now_; }
  void put(mir::Value value, isa::Reg reg) {
    assignments_[value].reg = reg;
    file_.occupy(reg, value);
  }

  // rearrange.cpp. What returns false or `isa::kOff` has found no room.
  bool is_tied(const mir::Operand& use) const { return &use == tied_; }
  /// Whether a value is anywhere but where the plan has it.
  bool is_off_plan(mir::Value value) {
    const isa::Reg reg = assignments_[value].reg;
    return reg == preferences_.home(value) ? preferences_.is_left_out(value)
                                           : reg != preferences_.destination(value);
  }
  bool must_be_copied(const mir::Inst& inst, const mir::Operand& use, mir::Value value) const;
  bool in_place(const mir::Inst& inst, const mir::Operand& use) const;
  bool gather_uses(mir::Inst& inst);
  isa::Reg cheapest_place(const mir::Operand& operand, bool keep_pieces, const RegisterSet& locked);
  bool gather(mir::Inst& inst, mir::Operand& use, isa::Reg first, RegisterSet& locked);
  isa::Reg planned_place(const mir::Inst& inst, const mir::Operand& use, const RegisterSet& locked);
  /// `first` may be off, for the cheapest place.
  isa::Reg make_room(const mir::Inst& inst, const mir::Operand& def, isa::Reg first);
  bool is_worth_clearing(const mir::Inst& inst, const mir::Operand& def, isa::Reg first);
  bool evict(const mir::Inst& inst, isa::Reg reg, const RegisterSet& unavailable, const RegisterSet& locked);
  /// Records a value's register before the instruction's copy, and returns it.
  isa::Reg note_move(mir::Value value);
  /// A second copy of a value, which the caller puts somewhere and which dies at this instruction.
  mir::Value add_copy(mir::Value value);
  void replace_use(mir::Inst& inst, mir::Operand& use, std::span<const mir::Value> pieces);

  // calls.cpp
  void assign_call(mir::Inst& call);
  void move_received_values(const mir::Inst& inst);

  // compact.cpp
  void compact(mir::Inst& inst);
  void compact(mir::Inst& inst, mir::Bank bank, std::span<const mir::Value> live);
  std::vector<mir::Value> roll_back(mir::Inst& inst);

  // hosts.cpp
  Place place_of(mir::Value value) const;
  /// Where a block's first edge has brought a value.
  Place arrival_of(mir::Value value) const { return {assignments_[value].reg, assignments_[value].byte}; }
  template <typename Visit>
  void for_each_guest(const Host& host, Visit visit) const;
  uint16_t host_in(isa::Reg reg) const;
  uint16_t open_host(isa::Reg reg);
  void close(Host& host);
  void lodge(mir::Value value, uint16_t host, unsigned byte);
  void lodge(mir::Value value, Place place);
  void release_dying_parts(std::span<const mir::Operand> operands);
  void note_guests(const Host& host);
  /// `may_open` allows a register that is free.
  bool has_room(Place place, mir::Value value, bool may_open) const;
  Place choose_part(const mir::Operand& def, bool may_open);
  bool assign_part(const mir::Operand& def);
  void repack_hosts(unsigned most, std::vector<mir::Value> homeless);
  void close_hosts_beyond(unsigned vgprs);
  void compact_parts(const mir::Inst& inst, std::vector<mir::Value>& live);
  void count_compacted_parts();
  void assign_narrow_phis(mir::BlockId block);
  void finish_parts(std::span<mir::Operand> operands);

  mir::Function& fn_;
  const mir::Liveness& live_;
  RegisterFile& file_;
  mir::Timeline timeline_;
  Preferences preferences_;
  ParityConflicts conflicts_;
  IdVector<mir::Value, Assignment> assignments_;
  Boundaries boundaries_;
  std::vector<Move> moves_;
  std::vector<Host> hosts_;
  std::vector<std::pair<mir::Value, Place>>
      part_moves_;                        // Narrow values that may have moved, and from where.
  std::vector<mir::Operand> saved_uses_;  // The current instruction's, if they may have been changed.
  const mir::Operand* tied_ = nullptr;    // The current instruction's.
  uint32_t now_ = 0;
  bool is_planned_ = false;   // Whether the plan covers the current block.
  bool is_entering_ = false;  // Whether phis are being placed, which all exist at once, read or not.
};

}  // namespace lanewise::codegen
