#pragma once

#include <initializer_list>
#include <random>
#include <vector>

#include "isa/inst.h"

namespace lanewise::isa {

/// The distinct encodings that the processor has of an instruction.
std::vector<Form> forms_of(Op op, Target target);

LW_KNOWS_GENERATIONS_TO(gfx12);

/// Makes instructions with varied operands and modifiers. Each operand is of a kind that its row accepts, but
/// together they may be illegal.
class Sampler {
 public:
  Sampler(Target target, unsigned seed) : target_(target), random_(seed) {}

  Inst sample(Op op, Form form);
  /// Samples until one is legal.
  Inst legal_sample(Op op, Form form);

 private:
  unsigned below(unsigned limit) { return random_() % limit; }
  bool one_in(unsigned count) { return below(count) == 0; }
  template <typename Value>
  Value one_of(std::initializer_list<Value> values) {
    return values.begin()[below(values.size())];
  }

  bool from(Generation first) const { return target_.in_range(first, Generation::gfx12); }
  const InstInfo& row_of(const Inst& inst) const { return info(inst.op, target_); }
  bool is_short(const Inst& inst) const;

  int counters();
  int immediate(const InstInfo& row);
  int swizzle();
  void choose_dpp(Inst& inst);
  void choose_sdwa(Inst& inst);
  void choose_special_selects(Inst& inst);
  void choose_cache_policy(Inst& inst);
  void choose_memory_modifiers(Inst& inst);
  void choose_modifiers(Inst& inst);
  void choose_image_modifiers(Inst& inst);
  void choose_presence(Inst& inst);
  Reg scalar_register(unsigned dwords);
  Reg constant(const OperandInfo& kind);
  Reg source(const OperandInfo& kind, unsigned dwords, bool is_short);
  void choose_use(Inst& inst, unsigned index);
  void choose_literal(Inst& inst);
  void avoid_llvm_faults(Inst& inst) const;

  Target target_;
  std::mt19937 random_;
  bool prefers_agprs_ = false;
};

}  // namespace lanewise::isa
