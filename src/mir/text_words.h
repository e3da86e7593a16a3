#pragma once

// The words of the text form, which the printer and the parser share.

#include <array>
#include <span>
#include <string_view>
#include <type_traits>

#include "mir/function.h"
#include "target/model/registers.h"

namespace lanewise::mir::words {

/// A member that is written as `name=number`, as `name=word`, or as `name` alone for a flag that is set.
template <typename Owner>
struct Field {
  std::string_view name;
  int64_t (*get)(const Owner&);
  void (*set)(Owner&, int64_t);
  bool is_flag;
  std::span<const std::string_view> values;  ///< The words for an enumeration's members.
};

std::span<const Field<Function>> function_fields();
std::span<const Field<Callee>> callee_fields();
std::span<const Field<Inst>> inst_fields();
std::span<const Field<Operand>> operand_flags();
std::span<const Field<Footprint>> footprint_fields();
std::span<const Field<ScopeSet>> scope_set_fields();
std::span<const Field<LdsRange>> lds_range_fields();

/// Indexed by `Bank`.
constexpr std::string_view kBankLetters = "svawc";

/// Indexed by `Pseudo`.
std::span<const std::string_view> pseudo_names();

struct RegisterFile {
  char letter;
  isa::Reg first;
  unsigned size;
};

constexpr std::array<RegisterFile, 3> kRegisterFiles{{{'s', isa::sgpr(0), isa::kVcc.code},
                                                      {'v', isa::vgpr(0), model::kMaxVgprs},
                                                      {'a', isa::agpr(0), model::kMaxAgprs}}};

struct NamedRegister {
  std::string_view name;
  isa::Reg reg;
  unsigned dwords = 1;
};

std::span<const NamedRegister> named_registers();

struct NamedEdges {
  std::string_view name;
  EdgeList Block::* member;
};

constexpr std::array<NamedEdges, 4> kEdgeLists{{{"wave_from", &Block::wave_predecessors},
                                                {"wave_to", &Block::wave_successors},
                                                {"lane_from", &Block::lane_predecessors},
                                                {"lane_to", &Block::lane_successors}}};

}  // namespace lanewise::mir::words
