#include "codegen/encode/encode.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "codegen/encode/long_jump.h"
#include "codegen/encode/resources.h"
#include "codegen/encode/unwinding.h"
#include "isa/codec.h"
#include "mir/analysis/destinations.h"
#include "mir/analysis/forward_flow.h"
#include "mir/analysis/register_usage.h"
#include "mir/convention.h"
#include "mir/machine.h"
#include "support/bits.h"
#include "support/error.h"
#include "target/model/code_layout.h"

namespace lanewise::codegen {
namespace {

using isa::Op;
using mir::BlockId;

static_assert(std::endian::native == std::endian::little);

constexpr unsigned kDwordBytes = 4;
/// A function needs only a dword's alignment. This one starts it on a line of the smallest instruction cache.
constexpr unsigned kFunctionAlign = 64;
/// An arbitrary bound on `relax`. With fewer rounds a few branches that could be short stay long.
constexpr unsigned kShorteningRounds = 4;

constexpr std::array<std::pair<Op, Op>, 3> kOpposites{{{Op::s_cbranch_scc0, Op::s_cbranch_scc1},
                                                       {Op::s_cbranch_vccz, Op::s_cbranch_vccnz},
                                                       {Op::s_cbranch_execz, Op::s_cbranch_execnz}}};

Op opposite_of(Op branch) {
  for (const auto& [one, other] : kOpposites) {
    if (branch == one || branch == other) return branch == one ? other : one;
  }
  fail_internal("{} has no opposite", isa::info(branch).name);
}

struct Branch {
  Op op;
  BlockId target;
  Location location;
  bool is_long = false;
  uint32_t address = 0;
};

/// A block in the output. Addresses and sizes are in dwords.
struct BlockExtent {
  BlockId block;
  // Where this block's part ends in each of the encoder's lists. It starts where that of the block before
  // ends.
  uint32_t body_end = 0;
  uint32_t branches_end = 0;
  uint32_t relocations_end = 0;
  uint32_t lines_end = 0;
};

bool is_symbol(const mir::Operand& operand) {
  return operand.kind == mir::Operand::Kind::symbol_low || operand.kind == mir::Operand::Kind::symbol_high;
}

class Encoder {
 public:
  Encoder(const mir::Function& fn, MakeSafe make_safe)
      : fn_(fn),
        make_safe_(make_safe),
        unwinds_(fn.frame.is_described && fn.frame.returns),
        destinations_(find_destinations(fn)),
        addresses_(fn.blocks.size()),
        resources_(count_resources(fn)) {}

  object::Symbol run() {
    bodies_.reserve(2 * count_instructions(fn_));
    for (const BlockId block : fn_.blocks.ids()) {
      if (destinations_[block] == block) extents_.push_back({block});
    }
    for (size_t index = 0; index < extents_.size(); ++index) {
      BlockExtent& extent = extents_[index];
      if (unwinds_) placed_.push_back({extent.block});
      encode_body(fn_[extent.block]);
      plan_branches(fn_[extent.block], index + 1 < extents_.size() ? extents_[index + 1].block : BlockId());
      extent.body_end = bodies_.size();
      extent.branches_end = branches_.size();
      extent.relocations_end = relocations_.size();
      extent.lines_end = body_lines_.size();
    }
    relax();
    link();

    object::Symbol symbol{.name = fn_.name,
                          .align = fn_.frame.returns ? kFunctionAlign : model::kEntryAlign,
                          .size = code_.size() * kDwordBytes};
    symbol.bytes.resize(symbol.size);
    std::memcpy(symbol.bytes.data(), code_.data(), symbol.size);
    symbol.relocations = std::move(relocations_);
    symbol.lines = std::move(lines_);
    symbol.debug.prologue_end = prologue_end_;
    for (PlacedBlock& placed : placed_) placed.start = addresses_[placed.block] * kDwordBytes;
    if (unwinds_) symbol.debug.unwinding = find_unwinding(fn_, placed_);
    symbol.kernel = object::Kernel{.inputs = fn_.inputs,
                                   .user_sgprs = fn_.user_sgprs,
                                   .preloaded_dwords = fn_.preloaded_dwords,
                                   .float_mode = fn_.float_mode,
                                   .resources = resources_};
    return symbol;
  }

 private:
  void encode_body(const mir::Block& block) {
    size_t after_getpc = 0;
    const size_t start = bodies_.size();
    size_t unlocated = start;
    mir::for_each_issue(fn_, block, [&](mir::Issue issue) {
      const mir::Inst& inst = *issue[0];
      if (inst.is_branch()) return;
      if (body_lines_.empty()) unlocated = bodies_.size();  // So far it is all prologue.
      if (issue.size() == 1) {
        isa::encode(mir::to_machine(inst, fn_.target), fn_.target, bodies_);
      } else {
        const isa::Issue pair{mir::to_machine(inst, fn_.target), mir::to_machine(*issue[1], fn_.target)};
        isa::encode(pair, fn_.target, bodies_);
      }
      if (unwinds_)
        placed_.back().ends.insert(placed_.back().ends.end(), issue.size(),
                                   (bodies_.size() - start) * kDwordBytes);
      if (inst.location) {
        // Waits, reloads and copies have no location, and count with the instruction that they prepare.
        body_lines_.push_back({static_cast<uint32_t>(unlocated), inst.location});
        unlocated = bodies_.size();
      }
      if (inst.is(Op::s_getpc_b64)) after_getpc = bodies_.size();
      for (const mir::Inst* half : issue) {
        for (const mir::Operand& use : half->uses()) {
          if (is_symbol(use)) relocate(use, after_getpc);
        }
      }
    });
  }

  /// The linker subtracts the literal's address where the code wants s_getpc_b64's result subtracted.
  void relocate(const mir::Operand& half, size_t after_getpc) {
    LW_ASSERT(after_getpc != 0);
    const size_t literal = bodies_.size() - 1;
    const bool is_low = half.kind == mir::Operand::Kind::symbol_low;
    relocations_.push_back(
        {.offset = literal * kDwordBytes,
         .kind = is_low ? object::RelocationKind::rel32_lo : object::RelocationKind::rel32_hi,
         .symbol = object::SymbolId(half.symbol_index()),
         .addend = half.symbol_addend() + static_cast<int64_t>(literal - after_getpc) * kDwordBytes});
  }

  void plan_branches(const mir::Block& block, BlockId next) {
    const size_t count = block.insts.size();
    if (!block.insts.back()->is_branch()) return;
    BlockId otherwise = destinations_[block.insts.back()->target];
    if (count > 1 && block.insts[count - 2]->is_branch()) {
      const mir::Inst& conditional = *block.insts[count - 2];
      Branch branch{conditional.op, destinations_[conditional.target], conditional.location};
      if (branch.target == next)
        branch = {opposite_of(branch.op), std::exchange(otherwise, next), branch.location};
      if (branch.target != otherwise) branches_.push_back(branch);
    }
    if (otherwise != next) branches_.push_back({Op::s_branch, otherwise, block.insts.back()->location});
  }

  unsigned dwords_of(const Branch& branch) const {
    return branch.is_long ? long_jump_.dwords() + (branch.op != Op::s_branch) : 1;
  }

  void assign_addresses() {
    BlockExtent previous;
    uint32_t address = 0;
    for (const BlockExtent& extent : extents_) {
      addresses_[extent.block] = address;
      address += extent.body_end - previous.body_end;
      for (uint32_t index = previous.branches_end; index < extent.branches_end; ++index) {
        branches_[index].address = address;
        address += dwords_of(branches_[index]);
      }
      previous = extent;
    }
    code_.reserve(address);
  }

  /// In dwords, from the end of a one-dword instruction at `address`.
  int64_t distance(uint32_t address, BlockId target) const {
    return int64_t{addresses_[target]} - address - 1;
  }

  bool reaches(const Branch& branch) const {
    return fits_signed(distance(branch.address, branch.target), model::kBranchOffsetBits);
  }

  /// Branch relaxation. It starts from all branches long and shortens those that reach. Shortening never
  /// lengthens a distance, so the layout is valid after any round, and the rounds can be few.
  void relax() {
    assign_addresses();
    if (std::ranges::all_of(branches_, [&](const Branch& branch) { return reaches(branch); })) return;
    long_jump_ = LongJump(fn_.target, take_spare_pair(), make_safe_);
    for (Branch& branch : branches_) branch.is_long = true;
    for (unsigned round = 0; round < kShorteningRounds; ++round) {
      assign_addresses();
      for (Branch& branch : branches_) branch.is_long = branch.is_long && !reaches(branch);
    }
    assign_addresses();
  }

  isa::Reg take_spare_pair() {
    const unsigned first =
        fn_.frame.has_pointers() ? mir::kLongBranchPair.code : align_up(resources_.sgprs, 2);
    const mir::RegisterBits touched = touched_registers(fn_);
    if (first + 2 > fn_.target.processor->sgprs || touched[first] || touched[first + 1]) {
      fail("a branch over more than 128 KiB of code needs an SGPR pair, and none is free");
    }
    resources_.sgprs = std::max(resources_.sgprs, first + 2);
    return isa::sgpr(first);
  }

  /// Joins the bodies and the branches, and moves relocations and lines to their final offsets.
  void link() {
    BlockExtent previous;
    for (const BlockExtent& extent : extents_) {
      LW_ASSERT(code_.size() == addresses_[extent.block]);
      for (uint32_t index = previous.relocations_end; index < extent.relocations_end; ++index) {
        relocations_[index].offset += (code_.size() - previous.body_end) * kDwordBytes;
      }
      for (uint32_t index = previous.lines_end; index < extent.lines_end; ++index) {
        add_line(code_.size() + body_lines_[index].offset - previous.body_end, body_lines_[index].location);
      }
      code_.insert(code_.end(), bodies_.begin() + previous.body_end, bodies_.begin() + extent.body_end);
      for (uint32_t index = previous.branches_end; index < extent.branches_end; ++index) {
        encode_branch(branches_[index]);
      }
      previous = extent;
    }
  }

  void add_line(size_t address, Location location) {
    if (!location || (!lines_.empty() && lines_.back().location == location)) return;
    if (lines_.empty()) prologue_end_ = address * kDwordBytes;
    lines_.push_back({static_cast<uint32_t>(lines_.empty() ? 0 : address * kDwordBytes), location});
  }

  void encode_branch(const Branch& branch) {
    add_line(code_.size(), branch.location);
    if (!branch.is_long) return encode_short(branch.op, distance(code_.size(), branch.target));
    if (branch.op != Op::s_branch) encode_short(opposite_of(branch.op), long_jump_.dwords());
    long_jump_.encode(addresses_[branch.target], code_);
  }

  void encode_short(Op op, int64_t offset) {
    isa::encode(isa::Inst{.op = op, .modifiers = {.offset = static_cast<int32_t>(offset)}}, fn_.target,
                code_);
  }

  const mir::Function& fn_;
  MakeSafe make_safe_;
  bool unwinds_;
  IdVector<BlockId, BlockId> destinations_;
  IdVector<BlockId, uint32_t> addresses_;
  object::Resources resources_;
  std::vector<BlockExtent> extents_;
  std::vector<uint32_t> bodies_;  ///< The code without its branches.
  std::vector<Branch> branches_;
  std::vector<object::Relocation> relocations_;
  std::vector<object::LineRow> body_lines_;  ///< With offsets into `bodies_`.
  std::vector<object::LineRow> lines_;
  uint32_t prologue_end_ = 0;
  std::vector<PlacedBlock> placed_;  ///< Only if `unwinds_`.
  std::vector<uint32_t> code_;
  LongJump long_jump_;
};

}  // namespace

object::Symbol encode_function(const mir::Function& fn, MakeSafe make_safe) {
  return Encoder(fn, make_safe).run();
}

}  // namespace lanewise::codegen
