#pragma once

// The state that selection's files share. Each file defines one section of these methods.

#include <array>
#include <map>

#include "codegen/select/assembly_statements.h"
#include "codegen/select/banks.h"
#include "codegen/select/carries.h"
#include "codegen/select/footprints.h"
#include "codegen/select/forms.h"
#include "codegen/select/indexed.h"
#include "codegen/select/structurize/structurizer.h"
#include "ir/module.h"
#include "mir/convention.h"

namespace lanewise::codegen {

class Selector {
 public:
  Selector(const ir::Module& module, const ir::Function& source, ir::Analyses& analyses,
           const mir::CallContext& context, mir::Function& fn);
  void run();

 private:
  using Operand = mir::Operand;
  using Value = ir::Value;
  /// The halves of a 64-bit value.
  using Pair = std::array<Operand, 2>;

  /// A memory instruction's address operands and offset.
  struct Address {
    Operand vector;
    Operand scalar;
    int32_t offset = 0;
    Operand resource;  ///< Where global memory or scratch is reached by buffer instructions.
  };

  /// A tuple of SGPRs that later instructions of the same block may share.
  struct Descriptor {
    Value value;
    mir::BlockId block;
    Operand operand;
  };

  // select.cpp: the walk, and access to values.
  void count_uses();
  /// Marks the accesses from this position in the current block on as `counted`.
  std::span<mir::Inst* const> selected_since(size_t first);
  void mark_counted(size_t first);
  /// Keeps the instructions before a scheduling barrier from being folded into those after it. `barrier` must
  /// refer to the element of its block's list.
  void stop_folding_across(const Value& barrier);
  void select(Value value);
  void select_terminator(const ir::Inst& inst);
  void select_from_table(Value value);
  const ir::Inst& inst_of(Value value) const { return source_[value]; }
  bool is_scalar(Value value) const { return values_.is_scalar(value); }
  /// The def of `value` if it may be folded into a user: it is this operation, in the current block, and has
  /// few uses. Else null.
  const ir::Inst* foldable_def(Value value, ir::Op op, unsigned most_uses = 1) const;
  // A value as one operand, one of its dwords, or its two halves.
  Operand whole(Value value) { return b_.join(values_.pieces(value)); }
  Operand dword(Value value, unsigned index = 0) { return b_.join(values_.pieces(value).subspan(index, 1)); }
  Pair halves(Value value) { return {dword(value, 0), dword(value, 1)}; }
  static Pair halves(const Operand& pair) { return {mir::piece_of(pair, 0), mir::piece_of(pair, 1)}; }
  Operand in_vgprs(Value value);
  /// A 32-bit value that all active lanes agree on, as an SGPR or a constant.
  Operand in_sgpr(const Operand& piece);
  /// `value` for this use of `op`, with the modifiers that stand for its def where the use takes them.
  Operand source_for(isa::Op op, unsigned index, Value value);
  void define(Value value, const Operand& whole) { values_.define(value, whole); }
  void define(Value value, const Pair& pair);

  // inputs.cpp: what a kernel starts with, and addresses of variables.
  void start_kernel(const ir::Kernel& kernel);
  Operand group_id_in_trap_register(unsigned axis);
  void lay_out_frame();
  void select_input(Value value);
  /// Of a global_address or a function_address.
  Operand symbol_address(const ir::Inst& inst);

  // calls.cpp: the calling convention.
  struct CalleeUse {
    uint32_t number = 0;  ///< In `mir::Function::callees`, from 1.
    Operand address;
    mir::BlockId block;  ///< Where `address` is made.
  };
  /// `id` is none for an indirect call.
  CalleeUse& use_callee(ir::FunctionId id);
  Operand callee_address(const ir::Inst& call, CalleeUse& callee);
  void start_function();
  /// The scratch address at an offset from the stack, frame or base pointer.
  Operand stack_address(isa::Reg pointer, uint32_t offset = 0);
  void pass_in_registers(Value value, isa::Reg first, std::vector<Operand>& uses);
  void select_call_operation(Value value);
  void select_call(const ir::Inst& call);
  void select_call_result(Value value);
  void select_return(const ir::Inst& ret);

  // moves.cpp: moving and extending bits.
  /// The last dword of a b32 or b64, with the modifiers that stand for its def.
  Operand signed_dword(Value value, unsigned index);
  void select_conditional_move(Value value);
  void select_freeze(Value value);
  void select_tuple(Value value);
  void select_pack16(Value value);
  void select_extension(Value value);
  Operand extend_boolean(Value value);
  Operand extend_narrow(Value value);

  // integers.cpp
  /// A 32-bit operation of two operands in one unit. Emits nothing where a constant decides the result.
  Operand binary(ir::Op op, bool scalar, const Operand& left, const Operand& right);
  Operand bit_field(bool scalar, bool is_signed, const Operand& from, unsigned offset, unsigned width);
  Pair add64(bool scalar, bool subtract, const Pair& left, const Pair& right);
  /// By two instructions. The second gives `carry_out`, which is an SCC value or a lane mask, or off.
  Pair add_halves(bool scalar, bool subtract, const Pair& left, const Pair& right, const Operand& carry_out);
  Pair multiply_add(bool scalar, bool is_signed, const Operand& left, const Operand& right,
                    const Pair& addend);
  Pair multiply64(bool scalar, const ir::Inst& product, const Pair& addend);
  void select_logic(Value value);
  /// Gives false unless one term is an extended b1, which becomes the carry.
  bool select_add_of_boolean(Value value, const Operand& carry_out);
  /// Gives false unless the terms count the bits in the halves of one scalar b64.
  bool select_wide_popcount(Value value);
  /// Selects an add or sub whose carry is tested, unless that is done, and gives the carry as a lane mask.
  Operand select_with_carry(Value value);
  void select_add(Value value);
  void select_multiply(Value value);
  void select_shift(Value value);
  void select_bit_operation(Value value);

  // booleans.cpp: comparisons, and b1 values as masks and in SCC.
  void select_comparison(Value value);
  void select_boolean_logic(Value value);
  Operand compare_in_scc(const ir::Inst& comparison);
  Operand choose_by_scc(const Condition& scc, const Operand& if_true, const Operand& if_false);
  /// A b1 without its negation, and whether it had one.
  std::pair<Value, bool> strip_negation(Value value) const;
  Condition mask_condition(Value value);
  /// A uniform b1 in SCC. Nothing that writes SCC may be emitted before its use.
  Condition scc_condition(Value value);

  // floats.cpp
  /// Gives false unless the scalar unit makes this value from floats, or a float from it.
  bool select_scalar_float(Value value);
  void set_denormals(FloatMode mode);
  void select_mode_access(Value value);
  void select_sign_operation(Value value);
  void select_float_special(Value value);
  void select_division(Value value);
  Pair div_scale(ir::Type type, const Operand& scaled, const Operand& denominator, const Operand& numerator);
  Operand div_fmas(ir::Type type, std::array<Operand, 3> operands, const Operand& flag);

  // addresses.cpp
  Address address_for(AddressSpace space, Value address);
  Address flat_address(Value address);
  Address global_address(Value address);
  Address global_address_without_offset(Value address, int32_t added);
  Address global_buffer_address(Value address);
  Address scratch_address(Value address);
  Address lds_address(Value address, int32_t largest_offset, int32_t multiple);
  Address scalar_load_address(Value address, int32_t extent);

  // memory.cpp
  void select_load(Value value);
  void select_scalar_load(Value value);
  void select_store(const ir::Inst& store);
  void select_atomic(Value value);
  mir::Inst& emit_memory(isa::Op op, const Access& access, std::span<const Operand> defs,
                         const Address& address, std::span<const Operand> data);

  // resources.cpp: images and buffers, and scalar operands that may diverge.
  /// `value` in SGPRs or as a constant; in VGPRs only if it diverges.
  Operand scalar_operand(Value value);
  /// Emits an instruction, as a waterfall over any uses that are in VGPRs but must be scalar.
  mir::Inst& emit_with_waterfall(isa::Op op, std::span<const Operand> defs, std::span<const Operand> uses);
  /// The instruction's offset leaves room for `extent` more bytes. `index` may be none.
  Address buffer_address(Value offset, Value index, uint32_t extent);
  void select_lane_read(Value value);
  Operand cleared_result(ir::Type type);
  void select_image(Value value);
  void select_buffer(Value value);
  void select_constant_buffer(Value value);
  /// Splits the constant of a load into LDS: gives the part for the instruction's offset, and the rest.
  std::pair<int32_t, int32_t> split_lds_offset(const ir::Inst& load, int32_t largest) const;
  void select_load_to_lds(const ir::Inst& inst);

  // wave.cpp: operations on the wave and the work-group.
  void select_wave_operation(Value value);
  void select_ballot(Value value);
  void select_barrier(ir::Op op);
  void select_first_signal(Value value);
  void select_trap(const ir::Inst& trap);
  void select_lane_bit(Value value);
  void select_table_access(Value value);
  void select_whole_wave(Value value);

  // requests.cpp: instructions that the source names.
  Operand requested_use(const isa::Inst& prototype, unsigned index, Value value);
  /// A value that all lanes agree on, as the last use of an instruction that reads it in M0.
  Operand for_m0(Value value);
  void select_request(Value value);
  void select_requested_load(Value value);

  const ir::Module& module_;
  const ir::Function& source_;
  mir::Function& fn_;
  mir::Builder b_;
  WavePlan plan_;
  ValueMap values_;
  Structurizer structurizer_;
  FootprintMaker footprints_;
  IndexedSelector indexed_{source_, plan_, values_, b_};
  AssemblySelector assembly_{module_, source_, plan_, values_, b_};
  ir::BlockId block_;
  IdVector<Value, uint8_t> use_counts_;  // Saturating.
  /// For a narrow load, whether its only use extends its sign, so that the load does.
  IdVector<Value, uint8_t> sign_extended_;
  Carries carries_;
  /// For a div_scale, its flag.
  std::vector<std::pair<Value, Operand>> scale_flags_;
  /// The copies that stand for whole_wave and, with its second operand, set_inactive.
  std::vector<std::pair<mir::Inst*, Operand>> whole_wave_copies_;
  std::array<Operand, static_cast<size_t>(KernelInput::work_item_id_z) + 1> inputs_;
  std::vector<Operand> preloaded_;  // The first dwords of the kernel's arguments.
  IdVector<ir::StackSlotId, uint32_t> slot_offsets_;
  /// A direct-mapped cache. A miss only costs copies, and the size is prime to spread evenly spaced values.
  std::array<Descriptor, 13> descriptors_;
  std::vector<Operand> parameters_;
  Operand return_address_;
  mir::Inst* last_call_ = nullptr;
  const mir::CallContext& context_;
  std::map<uint32_t, CalleeUse> callees_;
  unsigned hoisted_addresses_ = 0;
};

}  // namespace lanewise::codegen
