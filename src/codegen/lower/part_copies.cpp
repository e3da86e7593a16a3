#include "codegen/lower/part_copies.h"

#include <algorithm>
#include <array>

#include "codegen/lower/copies.h"
#include "mir/machine.h"
#include "target/model/byte_permute.h"

namespace lanewise::codegen {
namespace {

using isa::Op;
using isa::Reg;
using mir::Inst;
using mir::kRegisterBytes;
using mir::Operand;
using mir::Part;

/// Positions count bytes from the start of v0.
struct Move {
  unsigned to;
  unsigned from;
  unsigned bytes;
};

unsigned position_of(const Operand& operand) {
  return (operand.reg.code - Reg::kFirstVgpr) * kRegisterBytes + operand.byte;
}

Operand operand_at(unsigned position) {
  Operand operand = Operand::physical(isa::vgpr(position / kRegisterBytes));
  operand.byte = position % kRegisterBytes;
  return operand;
}

class PartSequencer {
 public:
  PartSequencer(mir::Function& fn, std::vector<Move> moves, std::vector<Inst*>& out)
      : fn_(fn), moves_(std::move(moves)), out_(out) {}

  void run() {
    std::ranges::sort(moves_, {}, &Move::to);
    while (true) {
      std::erase_if(moves_, [](const Move& move) { return move.to == move.from; });
      if (moves_.empty()) return;
      if (!drain()) break_cycle();
    }
  }

 private:
  using Counts = std::array<uint16_t, model::kMaxVgprs * kRegisterBytes>;

  static bool any_in(const Counts& counts, unsigned first, unsigned bytes) {
    return std::ranges::any_of(std::span(counts).subspan(first, bytes),
                               [](unsigned count) { return count != 0; });
  }

  Counts count(unsigned Move::* end) const {
    Counts counts{};
    for (const Move& move : moves_) {
      for (unsigned byte = 0; byte < move.bytes; ++byte) ++counts[move.*end + byte];
    }
    return counts;
  }

  void emit(const Move& move) {
    const Operand to = operand_at(move.to);
    if (move.bytes < kRegisterBytes)
      return move_part(fn_, to.reg, {to.byte, move.bytes}, operand_at(move.from), out_);
    out_.push_back(fn_.create(Op::v_mov_b32, {to}, {operand_at(move.from)}));
  }

  /// Makes the moves whose bytes nothing is still to read, and returns whether there were any. Parts that
  /// fill a register and stay together take one move.
  bool drain() {
    const Counts readers = count(&Move::from);
    std::vector<Move> ready;
    std::erase_if(moves_, [&](const Move& move) {
      if (any_in(readers, move.to, move.bytes)) return false;
      ready.push_back(move);
      return true;
    });
    for (size_t first = 0; first < ready.size();) {
      Move joined = ready[first];
      size_t end = first + 1;
      for (; end < ready.size() && joined.bytes < kRegisterBytes &&
             ready[end].to == joined.to + joined.bytes && ready[end].from == joined.from + joined.bytes;
           ++end)
        joined.bytes += ready[end].bytes;
      const bool fills = joined.bytes == kRegisterBytes && (joined.to | joined.from) % kRegisterBytes == 0;
      emit(fills ? joined : ready[first]);
      first = fills ? end : first + 1;
    }
    return !ready.empty();
  }

  /// Exchanges the two ends of a move whose source is to be overwritten, and so holds nothing that must stay.
  /// Of those it takes the widest, so that each other source lies within one end or outside both.
  void break_cycle() {
    const Counts writers = count(&Move::to);
    const Move chosen = std::ranges::max(moves_, {}, [&](const Move& move) {
      return any_in(writers, move.from, move.bytes) ? move.bytes : 0;
    });
    if (chosen.bytes == kRegisterBytes) {
      swap_vgprs(fn_, operand_at(chosen.to), operand_at(chosen.from), out_);
    } else {
      const unsigned spare = position_of(Operand::physical(fn_.storage.spare_vgprs));
      const unsigned byte = chosen.to % kRegisterBytes;
      emit({spare, chosen.to - byte, kRegisterBytes});
      emit(chosen);
      emit({chosen.from, spare + byte, chosen.bytes});
    }
    for (Move& move : moves_) {
      if (move.from - chosen.from < chosen.bytes) {
        move.from += chosen.to - chosen.from;
      } else if (move.from - chosen.to < chosen.bytes) {
        move.from += chosen.from - chosen.to;
      }
    }
  }

  mir::Function& fn_;
  std::vector<Move> moves_;
  std::vector<Inst*>& out_;
};

}  // namespace

void move_part(mir::Function& fn, Reg to, Part part, const Operand& from, std::vector<Inst*>& out) {
  Operand source = from.is_constant() ? Operand::constant(sign_extend(from.bits(), 8 * part.bytes))
                                      : Operand::physical(from.reg);
  const bool has_sdwa = fn.target.has(Feature::sdwa);
  const bool in_vgpr = source.is_register() && source.reg.is_vgpr();
  if (!in_vgpr && ((has_sdwa && !fn.target.has(Feature::sdwa_scalar_operands)) ||
                   (source.is_constant() && !mir::is_inline(source, fn.target)))) {
    const Operand spare = Operand::physical(fn.storage.spare_vgprs);
    out.push_back(fn.create(Op::v_mov_b32, {spare}, {std::exchange(source, spare)}));
  }
  Operand def = Operand::physical(to);
  const isa::InstInfo& half_move = fn.info(Op::v_mov_b16);
  if (has_sdwa) {
    Inst& move = *out.emplace_back(fn.create(Op::v_mov_b32, {def}, {source}));
    move.form = isa::Form::sdwa;
    move.modifiers.src0_sel = mir::select_of(from.byte == 0 ? Part() : Part(from.byte, part.bytes));
    move.modifiers.dst_sel = mir::select_of(part);
    move.modifiers.dst_unused = isa::Unused::preserve;
    mir::keep_rest(fn, move);
  } else if (part.bytes == 2 && in_vgpr && fn.may_use_upper_half(half_move, half_move.defs[0])) {
    def.hi = part.byte != 0;
    source.hi = from.byte != 0;
    mir::keep_rest(fn, *out.emplace_back(fn.create(Op::v_mov_b16, {def}, {source})));
  } else {
    const auto choice = [&](unsigned byte) {
      return byte - part.byte < part.bytes ? model::kPermFirstSource + from.byte + byte - part.byte : byte;
    };
    const Operand selector =
        Operand::constant(model::perm_selector(choice(0), choice(1), choice(2), choice(3)));
    out.push_back(fn.create(Op::v_perm_b32, {def}, {source, def, selector}));
  }
}

void lower_part_copies(mir::Function& fn, std::span<const Operand> defs, std::span<const Operand> uses,
                       std::vector<Inst*>& out) {
  std::vector<Move> moves;
  for (size_t i = 0; i < defs.size(); ++i) {
    const unsigned bytes = std::min(part_of(fn, defs[i]).bytes, part_of(fn, uses[i]).bytes);
    moves.push_back({position_of(defs[i]), position_of(uses[i]), bytes});
  }
  PartSequencer(fn, std::move(moves), out).run();
}

}  // namespace lanewise::codegen
