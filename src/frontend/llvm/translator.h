#pragma once

#include <llvm/ADT/DenseSet.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Operator.h>

#include <memory>

#include "frontend/common/emit_floats.h"
#include "frontend/llvm/lds_tags.h"
#include "frontend/llvm/provenance.h"
#include "frontend/llvm/symbols.h"
#include "frontend/llvm/transfers.h"
#include "frontend/llvm/translate.h"
#include "frontend/llvm/types.h"
#include "isa/register.h"
#include "support/causes.h"

namespace lanewise::frontend {

struct AssemblyState;
struct BoundAssembly;

/// What a function asks of the kernels that reach it.
enum class Need : uint8_t {
  hidden_arguments,
  dynamic_lds,
  named_sgprs,  ///< Assembly keeps values in registers that it names.
  named_vgprs,
  refused,  ///< It was refused, so they cannot be compiled.
};

/// What the rest of the module must know of a translated function.
struct Summary {
  Flags<Need, uint8_t> needs;
  uint32_t hidden_words = 0;            ///< As `hidden_words_read` gives them.
  std::vector<ir::FunctionId> callees;  ///< None stands for an indirect call.
};

/// Translates one verified function. Its members are defined by subject, in the files named below.
class Translator {
 public:
  Translator(const llvm::Function& source, ir::Function& fn, Symbols& symbols, Target target,
             const LlvmOptions& options);
  /// `size` is the number of its instructions.
  Summary run(size_t size);

  // values.cpp. A value is kept in the form that its instruction gave, and converted where it is used.
  Parts stored(const llvm::Value* value);
  Parts spread(const llvm::Value* value);
  Scalar lane(const llvm::Value* value, unsigned index);
  Scalar scalar(const llvm::Value* value) { return lane(value, 0); }
  bool is_packed(const llvm::Value* value) const;
  Parts undefined(llvm::Type* type);
  void define_stored(const llvm::Value& value, Parts parts);
  void define_spread(const llvm::Value& value, Parts parts);
  /// Gives `value` the bits and the form of `source`.
  void define_as(const llvm::Value& value, const llvm::Value* source);
  /// The stored form of a spread value.
  Parts to_stored(Shape shape, Parts parts) { return shape.packs() ? pack(out, shape, parts) : parts; }

  using Operands = std::span<const Scalar>;
  /// What `compute` gives for each lane of the first `count` operands, spread. A scalar serves all lanes.
  Parts map_lanes(const llvm::User& user, unsigned count, llvm::function_ref<Scalar(Operands)> compute);
  void define_lanes(const llvm::User& user, unsigned count, llvm::function_ref<Scalar(Operands)> compute) {
    define_spread(user, map_lanes(user, count, compute));
  }

  // operators.cpp: what instructions and constant expressions compute.
  void translate_operator(const llvm::Operator& source);
  void integer_operator(const llvm::User& source, Op op);
  void float_operator(const llvm::User& source, Op op, ir::InstFlags flags);
  ir::InstFlags float_flags(const llvm::User& source) const;

  // memory.cpp. `load_ref` also finds out whether the memory is invariant.
  MemoryRef memory_ref(const llvm::Value* pointer, llvm::Align align, bool is_volatile = false,
                       unsigned lane_index = 0);
  MemoryRef load_ref(const llvm::Value* pointer, llvm::Align align, bool is_volatile = false);

  // calls.cpp. Where the top of a lane's stack is kept, if the function has a dynamic alloca.
  std::optional<MemoryRef> stack_top();

  Emitter out;
  Summary summary;
  Causes causes;  ///< With any, the function is left unfinished.
  LdsTags lds_tags;
  Value variadic_arguments;  ///< Their flat address, if the function takes any.
  const Target target;
  const LlvmOptions& options;
  llvm::DenseMap<unsigned, isa::Op> named_instructions;  ///< By intrinsic, as far as they were looked up.

 private:
  struct Entry {
    Parts parts;
    bool packed = false;
    /// For a constant, the only block in which these parts may be used.
    ir::BlockId block;
  };

  // values.cpp.
  Entry find(const llvm::Value* value);
  void translate_constant(const llvm::Constant& constant);
  void translate_symbol(const llvm::GlobalValue& symbol);
  Parts number(const llvm::APInt& bits, Element element);

  // function.cpp: arguments, control flow and calls.
  const llvm::BasicBlock* only_successor(const llvm::Instruction& instruction) const;
  std::vector<const llvm::BasicBlock*> order_blocks();
  ir::BlockId block_for(const llvm::BasicBlock* block) const { return blocks_[block->getNumber()]; }
  void start_kernel();
  void load_kernel_arguments(const KernelSignature& signature);
  void translate_instruction(const llvm::Instruction& source);
  void translate_switch(const llvm::SwitchInst& source);
  void translate_indirect_branch(const llvm::IndirectBrInst& source);
  void translate_call(const llvm::CallInst& source);
  bool translate_by_attributes(const llvm::CallInst& source);
  void call_function(const llvm::CallInst& source, const llvm::Function* callee);
  void open_phi(const llvm::PHINode& source);
  void close_phis(const llvm::BasicBlock& block);
  Parts stored_at_end(const llvm::Value* value, ir::BlockId block);

  // refusals.cpp.
  void translate_or_refuse(const llvm::Instruction& source);

  // calls.cpp.
  void take_parameters();
  Value store_variadic_arguments(const llvm::CallInst& source);
  void make_call(const llvm::CallInst& source, Value callee);
  Parts take_results(llvm::Type* type, Value call);
  void translate_return(const llvm::ReturnInst& source);
  void take_variadic_argument(const llvm::VAArgInst& source);
  Value grow_stack(const llvm::AllocaInst& source);

  // assembly.cpp.
  void translate_assembly(const llvm::CallBase& source);
  void define_assembly_outputs(const llvm::CallBase& source, const BoundAssembly& bound, Parts dwords);
  Value get_named_register(isa::Reg reg);
  void set_named_register(isa::Reg reg, Value value);
  /// Where a vector register that assembly names keeps its value from one block of assembly to the next.
  Value named_register(unsigned code);

  // variables.cpp. For the debugger: the function's subprogram, and where its variables lie.
  void describe_function();

  // operators.cpp.
  void translate_cast(const llvm::Operator& source);
  void change_long_sign(const llvm::User& source, Op op);
  void translate_bit_cast(const llvm::Operator& source);
  void translate_compare(const llvm::CmpInst& source);
  void translate_select(const llvm::User& source);
  void translate_freeze(const llvm::User& source);
  void extract_element(const llvm::User& source);
  void insert_element(const llvm::User& source);
  void shuffle(const llvm::User& source, llvm::ArrayRef<int> mask);
  void insert_member(const llvm::InsertValueInst& source);

  // memory.cpp.
  /// The address that a pointer into `kShortConstantSpace` stands for.
  Value complete_address(Value low);
  Scalar cast_pointer(Scalar pointer, const llvm::Operator& cast);
  void translate_element_address(const llvm::GEPOperator& source);
  Value element_address(const llvm::GEPOperator& source, unsigned lane_index);
  Value new_slot(uint64_t bytes, llvm::Align align);
  void translate_alloca(const llvm::AllocaInst& source);
  Parts load_members(llvm::Type* type, MemoryRef from);
  void store_members(llvm::Type* type, MemoryRef to, Parts parts);
  void translate_load(const llvm::LoadInst& source);
  void translate_store(const llvm::StoreInst& source);
  void translate_atomic(const llvm::AtomicRMWInst& source);
  void translate_compare_swap(const llvm::AtomicCmpXchgInst& source);
  void translate_fence(const llvm::FenceInst& source);

  const llvm::Function& source_;
  const llvm::DataLayout& layout_;
  ir::Function& fn_;
  Symbols& symbols_;
  Provenance provenance_;
  const bool decides_branches_;
  llvm::DenseMap<const llvm::Value*, Entry> values_;
  llvm::DenseMap<unsigned, ir::StackSlotId> named_registers_;  // Scalar ones have no slot.
  std::shared_ptr<AssemblyState> assembly_;                    // From the first statement on.
  llvm::DenseSet<const llvm::Value*> without_value_;           // Instructions whose type is refused.
  unsigned constant_depth_ = 0;
  Value result_address_;  // If the result is returned in memory.
  std::optional<MemoryRef> stack_top_;
  bool looked_for_dynamic_allocas_ = false;
  bool has_trap_handler_ = true;
  std::vector<Type> types_;  // Scratch.
  // By LLVM's block number: where the block starts (none if unreachable), and what one phi takes from it.
  std::vector<ir::BlockId> blocks_;
  std::vector<const llvm::Value*> incoming_;
  IdVector<ir::BlockId, uint32_t> ended_block_;  // The number of the LLVM block that ends here.
};

Value compare(Emitter& out, llvm::CmpInst::Predicate predicate, Scalar left, Scalar right,
              ir::InstFlags flags = {});

/// Throws `Error` for an intrinsic that is not supported.
void translate_intrinsic(Translator& translator, const llvm::CallInst& call);

}  // namespace lanewise::frontend
