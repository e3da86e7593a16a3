#pragma once

#include <initializer_list>
#include <random>
#include <vector>

#include "isa/inst.h"

namespace lanewise::isa {

/// The forms that a row's traits promise.
std::vector<Form> forms_of(const InstInfo& row);

/// Makes instructions with varied operands and modifiers. Each operand is of a kind that its row accepts,
/// but together they may be illegal.
class Sampler {
 public:
  Sampler(Target target, unsigned seed) : target_(target), random_(seed) {}

  Inst sample(Op op, Form form);

 private:
  unsigned below(unsigned limit) { return random_() % limit; }
  bool one_in(unsigned count) { return below(count) == 0; }
  template <typename Value>
  Value one_of(std::initializer_list<Value> values) {
    return values.begin()[below(values.size())];
  }

  int immediate(const InstInfo& row);
  int swizzle();
  void choose_dpp(Inst& inst);
  void choose_modifiers(Inst& inst);
  void choose_image_modifiers(Inst& inst);
  void choose_presence(Inst& inst);
  Reg scalar_register(unsigned dwords);
  Reg constant(const OperandInfo& kind);
  Reg source(const OperandInfo& kind, unsigned dwords, bool is_short);
  void choose_use(Inst& inst, unsigned index);
  void choose_literal(Inst& inst);

  Target target_;
  std::mt19937 random_;
};

}  // namespace lanewise::isa
