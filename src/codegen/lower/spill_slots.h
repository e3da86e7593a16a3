#pragma once

#include <vector>

#include "mir/subdword.h"

namespace lanewise::codegen {

/// Stores or loads one register at an offset from `base`, which counts as the stack pointer does or is off.
/// Neighbours share an instruction. With fewer `bytes` it is the register's lowest, and a load clears the
/// rest.
void append_stack_access(mir::Function& fn, std::vector<mir::Inst*>& out, bool store, isa::Reg vgpr,
                         const mir::Operand& base, uint32_t offset, unsigned bytes = mir::kRegisterBytes);

/// Turns spills, reloads and accesses to lane tables into instructions, all of which leave SCC and exec as
/// they were.
class SpillSlots {
 public:
  /// Adds the slots to the function's scratch and LDS. Throws `Error` if the frame gets too large.
  explicit SpillSlots(mir::Function& fn);

  /// Appends what must run at the function's start.
  void prepare(std::vector<mir::Inst*>& out);

  void lower(const mir::Inst& inst, std::vector<mir::Inst*>& out);
  void lower_table_access(const mir::Inst& access, std::vector<mir::Inst*>& out);

 private:
  // lane_tables.cpp
  void move_scratch_table(bool store, uint32_t table, const mir::Operand& carrier, const mir::Operand& saved);

  void access_scratch(bool store, const mir::Operand& data, uint32_t offset,
                      unsigned bytes = mir::kRegisterBytes);
  void access_agpr(bool store, const mir::Operand& vgpr, isa::Reg agpr);
  void access_lds(bool store, const mir::Operand& data, uint32_t slot, mir::Part part);
  void access_memory(bool store, const mir::Operand& data, uint32_t slot, mir::Part part);
  void access_part(bool store, const mir::Operand& value, uint32_t slot, mir::Part part);
  bool is_in_agpr(uint32_t slot) const {
    return slot < storage_.first_scratch_vgpr_slot && !storage_.slot_agprs.is_off();
  }
  void access_lane(bool store, const mir::Operand& sgpr, isa::Reg vgpr, uint32_t lane);
  void access_scratch_from_sgpr(bool store, const mir::Operand& sgpr, uint32_t offset);
  mir::Inst& emit(isa::Op op, std::initializer_list<mir::Operand> defs,
                  std::initializer_list<mir::Operand> uses) {
    return *out_->emplace_back(fn_.create(op, defs, uses));
  }

  mir::Function& fn_;
  const mir::Storage& storage_;
  std::vector<mir::Inst*>* out_ = nullptr;
  uint32_t vgpr_base_ = 0;
  uint32_t sgpr_base_ = 0;
  uint32_t lds_base_ = 0;
};

}  // namespace lanewise::codegen
