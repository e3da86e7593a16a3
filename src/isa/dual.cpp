// Which instructions can issue as a VOPD pair.

#include <algorithm>

#include "isa/codec.h"
#include "isa/legality.h"

namespace lanewise::isa {

LW_KNOWS_GENERATIONS_TO(gfx12);

namespace {

struct DualRow {
  Op op;
  uint8_t opcode;
};

constexpr std::array kDualRows{
    DualRow{Op::v_fmac_f32, 0},         DualRow{Op::v_fmaak_f32, 1},        DualRow{Op::v_fmamk_f32, 2},
    DualRow{Op::v_mul_f32, 3},          DualRow{Op::v_add_f32, 4},          DualRow{Op::v_sub_f32, 5},
    DualRow{Op::v_subrev_f32, 6},       DualRow{Op::v_mul_dx9_zero_f32, 7}, DualRow{Op::v_mov_b32, 8},
    DualRow{Op::v_cndmask_b32, 9},      DualRow{Op::v_max_f32, 10},         DualRow{Op::v_min_f32, 11},
    DualRow{Op::v_dot2acc_f32_f16, 12}, DualRow{Op::v_add_nc_u32, 16},      DualRow{Op::v_lshlrev_b32, 17},
    DualRow{Op::v_and_b32, 18},
};

constexpr uint8_t kNotDual = 0xff;

constexpr auto kDualOpcodes = [] {
  std::array<uint8_t, static_cast<size_t>(Op::count)> opcodes{};
  opcodes.fill(kNotDual);
  for (const DualRow& row : kDualRows) opcodes[static_cast<size_t>(row.op)] = row.opcode;
  return opcodes;
}();

/// For each source, the number of VGPR banks that can feed it; a VGPR's bank is its number modulo that. The
/// halves of a pair must read different banks.
constexpr std::array<unsigned, 3> kBanks{4, 4, 2};
/// The SGPRs and literals that the two halves may read in all.
constexpr unsigned kDualScalarReads = 2;

bool banks_differ(const Inst& x, const Inst& y, Target target) {
  if (x.defs[0].reg.code % 2 == y.defs[0].reg.code % 2) return false;
  // gfx12 reads the second of two moves through the port of src2.
  if (x.op == Op::v_mov_b32 && y.op == x.op && target.generation() == Generation::gfx12) return true;
  for (unsigned index = 0; index < kBanks.size(); ++index) {
    const Reg first = x.uses[index].reg;
    const Reg second = y.uses[index].reg;
    if (first.is_vgpr() && second.is_vgpr() && first.code % kBanks[index] == second.code % kBanks[index]) {
      return false;
    }
  }
  return true;
}

/// False if the instruction has no plain short form.
bool add_half(Inst half, const Layout& layout, Target target, ConstantBus& bus) {
  if (is_dpp(half.form)) return false;
  half.form = Form::native;
  bus.add(half, target);
  return !find_violation(half, layout, target);
}

}  // namespace

std::optional<unsigned> dual_opcode(Op op) {
  const uint8_t opcode = kDualOpcodes[static_cast<size_t>(op)];
  return opcode == kNotDual ? std::nullopt : std::optional<unsigned>(opcode);
}

std::optional<Op> dual_op(unsigned opcode) {
  const auto* found = std::ranges::find(kDualRows, opcode, &DualRow::opcode);
  return found == kDualRows.end() ? std::nullopt : std::optional(found->op);
}

bool can_pair(const Inst& x, const Inst& y, Target target) {
  const std::optional<unsigned> x_opcode = dual_opcode(x.op);
  if (!x_opcode || !dual_opcode(y.op) || !target.has(Feature::dual_issue) || target.wave_size != 32)
    return false;
  const Codebook& book = codebook(target);
  if (*x_opcode >> book[Encoding::dual_x][Field::opcode].width != 0 || !banks_differ(x, y, target))
    return false;
  if (x.literal != y.literal && has_literal(x) && has_literal(y)) return false;
  ConstantBus bus;
  return add_half(x, book[Encoding::dual_x], target, bus) &&
         add_half(y, book[Encoding::dual_y], target, bus) && bus.reads() <= kDualScalarReads;
}

}  // namespace lanewise::isa
