#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ir/convention.h"
#include "ir/lds_tag.h"
#include "ir/op.h"
#include "support/arena.h"
#include "support/id.h"
#include "support/source_map.h"
#include "target/target.h"

namespace lanewise::ir {

/// An instruction, and the one value that it gives.
using Value = Id<struct ValueTag>;    // NOLINT(bugprone-forward-declaration-namespace): only a tag
using BlockId = Id<struct BlockTag>;  // NOLINT(bugprone-forward-declaration-namespace): only a tag

struct Inst {
  /// What fits `operand_count`, which shares a word with `op` to keep an instruction at 40 bytes.
  static constexpr size_t kMaxOperands = (1U << 24) - 1;

  Op op : 8 = Op::none;  ///< A bit-field too, so that the count is read with one load.
  uint32_t operand_count : 24 = 0;
  Type type = Type::none;
  InstFlags flags;
  BlockId block;  ///< None for constants and undef.
  Location location;
  Value* first_operand = nullptr;  ///< In the function's arena.
  Payload payload;                 ///< Of the type that the row of `op` names.

  std::span<Value> operands() const { return {first_operand, operand_count}; }
  Value operand(unsigned index) const { return first_operand[index]; }
  bool has(Trait trait) const { return has_trait(op, trait); }

  /// The payload, and short names for the commonest types.
  template <PayloadType T>
  T as() const {
    return payload.as<T>();
  }
  uint64_t bits() const { return payload.number<Bits>(); }
  uint32_t index() const { return payload.number<Index>(); }
  uint32_t axis() const { return payload.number<Axis>(); }
  StackSlotId slot() const { return as<StackSlotId>(); }
  Access access() const { return as<Access>(); }

  /// Changes the operation in place.
  void become(Op other, const Payload& other_payload = {}) {
    op = other;
    payload = payload_for(other, other_payload);
  }

  /// Whether it must run even if nothing uses its value.
  bool has_effects() const {
    if (op == Op::load)
      return access().flags.has(AccessFlag::is_volatile) || access().ordering != Ordering::none;
    if (op == Op::image_load || op == Op::buffer_load) return as<ResourceAccess>().is_volatile;
    return info(op).traits.has_any({Trait::writes_memory, Trait::side_effects, Trait::terminator});
  }
};

struct Block {
  std::vector<Value> insts;  ///< Phis first, and one terminator last.
  /// One entry for each edge, so a block that branches here twice is listed twice.
  std::vector<BlockId> predecessors;
  std::vector<BlockId> successors;

  Value terminator() const { return insts.back(); }
};

/// A private variable of fixed size.
struct StackSlot {
  uint32_t bytes = 0;
  uint32_t align = 4;
};

/// A variable of the source, at its offset in a slot. With no slot it is among the arguments in memory.
struct SlotVariable {
  StackSlotId slot;
  FrameVariable variable;
};

/// What debuggers will be told of a function. It changes no code, and the text form leaves it out.
struct FunctionDebug {
  Location opening;  ///< Where its body starts in the source. The scope is its subprogram.
  std::vector<SlotVariable> variables;
  /// Set by layout: where the LDS variables lie while it runs, as far as that is one place.
  std::vector<std::pair<GlobalId, uint32_t>> lds_addresses;
};

/// What `amdgpu-num-sgpr` and `amdgpu-num-vgpr` leave to the allocator.
struct RegisterCaps {
  uint32_t sgprs = UINT32_MAX;
  uint32_t vgprs = UINT32_MAX;
  uint32_t agprs = UINT32_MAX;
};

/// The diagnostic of a `dontcall-error` or `dontcall-warn` function, given if a call of it survives
/// optimisation.
struct CallBan {
  bool is_error = false;
  std::string message;
};

struct Kernel {
  KernelSignature signature;
  uint32_t lds_bytes = 0;           ///< Set by LDS layout.
  bool has_dynamic_lds = false;     ///< Likewise: it uses a variable whose size the launch gives.
  uint32_t min_waves = 0;           ///< For each SIMD, as `amdgpu-waves-per-eu` asks; 0 for no wish.
  uint32_t max_agprs = UINT32_MAX;  ///< As `amdgpu-agpr-alloc` asks.
  uint32_t preloadable_dwords = 0;  ///< The first dwords of the arguments, which it asks to find in SGPRs.
  uint32_t preloaded_dwords = 0;    ///< Set by opt: those that it does find there.
  uint32_t reserved_lds_bytes = 0;  ///< From address 0, as `amdgpu-lds-size` asks.
  uint32_t max_lds_bytes = UINT32_MAX;  ///< Likewise.
  std::optional<uint32_t> id;           ///< What `kernel_id` gives, if not the function's index.
  bool flat_scratch = false;  ///< Set by opt: a flat access, its own or a callee's, may reach scratch.
};

constexpr BlockId kEntry{0};

/// All that is known of a function, apart from its body.
struct FunctionProperties {
  std::string name;
  Linkage linkage = Linkage::internal;
  bool is_hidden = false;    ///< Other objects can use it, but it stays out of the dynamic symbol table.
  bool is_external = false;  ///< Another object defines it.
  FloatMode float_mode;
  Modes modes;
  RegisterCaps caps;  ///< Layout lowers them to those of the kernels that reach it.
  uint32_t align = 1;
  std::vector<Alias> aliases;
  std::optional<CallBan> ban;
  std::vector<FunctionId> banned_callees;  ///< Set by inlining: the callees that have a `ban`.
  std::optional<Kernel> kernel;
  std::vector<Type> parameters;
  std::vector<Type> results;
  Convention convention;
  /// No optimiser has seen it, or something that is inlined into it, so it gets more passes.
  bool is_unoptimized = false;
  bool never_inline = false;
  bool has_dynamic_stack = false;
  bool runs_last = false;  ///< Set by opt: the kernel ends when it returns, so it need preserve no register.
  /// Set by layout: the most waves for each SIMD that one of its kernels needs.
  uint32_t waves_of_callers = 0;
  /// From `kFirstLdsRecord`. A function that may be inlined has none.
  std::vector<LdsTag> lds_tags;
};

/// A function in SSA form. `insts` only grows: an instruction exists while a block lists it.
/// There are no use lists; a pass that replaces values maps the operands as it walks.
class Function : public FunctionProperties {
 public:
  Location location;  ///< Given to each instruction that is created.

  IdVector<Value, Inst> insts;
  IdVector<BlockId, Block> blocks;  ///< Empty in a declaration. The entry has no predecessors.
  IdVector<StackSlotId, StackSlot> slots;
  FunctionDebug debug;

  Inst& operator[](Value value) { return insts[value]; }
  const Inst& operator[](Value value) const { return insts[value]; }
  Block& operator[](BlockId block) { return blocks[block]; }
  const Block& operator[](BlockId block) const { return blocks[block]; }

  /// Makes an instruction that no block lists yet. References into `insts` do not survive this.
  Value create(Op op, Type type, std::span<const Value> operands, Payload payload = {},
               InstFlags flags = {}) {
    // Built in place: copying a temporary would load it whole just after storing its members, which defeats
    // store forwarding.
    Inst& inst = insts.emplace_back();
    inst.op = op;
    inst.type = type;
    inst.flags = flags;
    inst.operand_count = checked_count(operands);
    inst.location = location;
    inst.first_operand = arena_.copy(operands).data();
    inst.payload = payload_for(op, payload);
    return Value(insts.size() - 1);
  }

  void set_operands(Value value, std::span<const Value> operands) {
    insts[value].first_operand = arena_.copy(operands).data();
    insts[value].operand_count = checked_count(operands);
  }

  /// Takes the instructions, blocks and slots of another function.
  void take_body(Function&& other) {
    insts = std::move(other.insts);
    blocks = std::move(other.blocks);
    slots = std::move(other.slots);
    arena_ = std::move(other.arena_);
    interned_ = std::move(other.interned_);
    interned_count_ = other.interned_count_;
  }

  /// Gives back the memory of instructions that nothing will read again. The blocks are not touched.
  void free_instructions() {
    insts = IdVector<Value, Inst>();
    arena_ = Arena();
    interned_ = std::vector<Value>();
    interned_count_ = 0;
  }

  /// Equal constants are one value. Bits past the type's width are dropped.
  Value constant(Type type, uint64_t bits);
  Value undef(Type type);

  std::optional<uint64_t> constant_bits(Value value) const {
    if (insts[value].op != Op::constant) return std::nullopt;
    return insts[value].bits();
  }

  void add_edge(BlockId from, BlockId to) {
    blocks[from].successors.push_back(to);
    blocks[to].predecessors.push_back(from);
  }

 private:
  static uint32_t checked_count(std::span<const Value> operands) {
    if (operands.size() > Inst::kMaxOperands) fail("an instruction has {} operands", operands.size());
    return operands.size();
  }

  Value intern(Op op, Type type, uint64_t bits);
  Value& interned_entry(Op op, Type type, uint64_t bits);

  Arena arena_;
  std::vector<Value> interned_;  // An open hash table.
  size_t interned_count_ = 0;
};

}  // namespace lanewise::ir
