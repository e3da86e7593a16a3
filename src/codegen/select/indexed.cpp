#include "codegen/select/indexed.h"

#include <algorithm>
#include <bit>

#include "ir/analysis/significant_bits.h"
#include "mir/index_mode.h"

namespace lanewise::codegen {
namespace {

using isa::Op;
using mir::Bank;
using mir::Operand;
using Operands = std::vector<Operand>;

/// The instructions that another sequence must save over the selects. It is a chosen margin for what the
/// counts leave out: indexed moves need consecutive registers, and selects may share their comparisons.
constexpr unsigned kLeastSaving = 8;

/// No other operand is wider than 32 registers. The tuple must also leave room for the other operands, and
/// for the registers that spilling keeps. The stack pointers cut the SGPRs in two, and it must fit one side.
unsigned longest_tuple(const mir::Function& fn, Bank bank) {
  return std::min(32U, fn.budget.of(bank) / (bank == Bank::sgpr ? 3 : 2));
}

/// One access, as a table with a row for each value of the index and a column for each dword of an element.
class Emitter {
 public:
  Emitter(const ir::Function& source, const IndexedAccess& access, ValueMap& values, mir::Builder& builder)
      : source_(source),
        access_(access),
        values_(values),
        b_(builder),
        fn_(builder.function()),
        index_(index_test_of(source, access.selects[0]).index),
        given_(dwords_of(access.row(0), access.writes ? 1 : 2)),
        base_(key_of(access.selects[0]) - access_.has_first_element) {
    // An element that no select has is never used after a write, and is the default for a read.
    table_.assign(key_of(access.selects.back()) - base_ + 1, access.writes ? Operands(width()) : given_);
    for (size_t row = 0; row < access.rows(); ++row)
      table_[key_of(access.row(row)[0]) - base_] = dwords_of(access.row(row), access.writes ? 2 : 1);
    is_in_range_ =
        base_ == 0 && ir::significant_unsigned_bits(source, index_) < std::bit_width(table_.size());
  }

  /// Gives the registers of each result, or nothing if the selects are as good.
  std::vector<Operands> run(const WavePlan& plan) {
    if (plan.uniformity.divergent[index_]) {
      if (!tree_pays()) return {};
      read_by_tree();
    } else {
      bank_ = choose_bank();
      if (!indexing_pays()) return {};
      move_by_index();
    }
    std::vector<Operands> results;
    for (size_t row = access_.first_result() / access_.columns; row < access_.rows(); ++row) {
      auto next = (access_.writes ? table_[key_of(access_.row(row)[0]) - base_] : read_).begin();
      for (const ir::Value select : access_.row(row)) {
        results.emplace_back(next, next + values_.dwords(select));
        next += values_.dwords(select);
      }
    }
    return results;
  }

 private:
  uint32_t key_of(ir::Value select) const { return index_test_of(source_, select).key; }
  unsigned width() const { return given_.size(); }
  unsigned length() const { return table_.size(); }
  static Operand constant(uint32_t bits) { return Operand::constant(bits); }

  Operands dwords_of(std::span<const ir::Value> selects, unsigned operand) {
    Operands dwords;
    for (const ir::Value select : selects) {
      for (unsigned index = 0; index < values_.dwords(select); ++index) {
        const Dword origin = origin_of(source_, {source_[select].operand(operand), index});
        dwords.push_back(values_.pieces(origin.value)[origin.index]);
      }
    }
    return dwords;
  }

  Operand defined(const Operand& piece) { return b_.join({&piece, 1}); }
  bool is_in(Bank bank, const Operand& piece) const {
    return piece.is_values() && fn_.bank(piece.value()) == bank;
  }

  // ---- Costs, in instructions.

  unsigned cost_of_selects() const { return access_.rows() * (1 + width()); }

  Bank choose_bank() const {
    const auto is_scalar = [&](ir::Value select) { return values_.is_scalar(select); };
    const auto has_vector = [&](const Operands& row) {
      return std::ranges::any_of(
          row, [&](const Operand& piece) { return piece.is_values() && !is_in(Bank::sgpr, piece); });
    };
    const bool fits = access_.writes ? std::ranges::all_of(access_.selects, is_scalar)
                                     : !has_vector(given_) && std::ranges::none_of(table_, has_vector);
    return fits ? Bank::sgpr : Bank::vgpr;
  }

  /// The places of the table that need a register of their own first.
  unsigned count_copies() const {
    std::vector<mir::Value> held;
    for (const Operands& row : table_) {
      for (const Operand& piece : row) {
        if (is_in(bank_, piece)) held.push_back(piece.value());
      }
    }
    std::ranges::sort(held);
    return length() * width() - (std::ranges::unique(held).begin() - held.begin());
  }

  bool indexing_pays() const {
    // A read's copies are also registers that the selects would not need, so they count twice.
    const unsigned copies = count_copies() * (access_.writes ? 1 : 2);
    const unsigned range_check = is_in_range_ ? 0 : access_.has_first_element ? 2 : 3 + width();
    const unsigned moves = 2 * width() + (bank_ == Bank::vgpr && mir::uses_index_mode(fn_.target));
    // Each select of VGPRs on a scalar comparison also needs that as a lane mask.
    const unsigned masks = bank_ == Bank::vgpr && values_.is_scalar(index_) ? access_.rows() : 0;
    return length() * width() <= longest_tuple(fn_, bank_) &&
           copies + range_check + moves + kLeastSaving <= cost_of_selects() + masks;
  }

  /// Comparisons in another block may have left a loop, and then cost nothing in it.
  bool tree_pays() const {
    const ir::Inst& first = source_[access_.selects[0]];
    if (access_.writes || source_[first.operand(0)].block != first.block) return false;
    const unsigned bit_tests = 2 * std::bit_width(length() - 1);
    const unsigned range_check = is_in_range_ ? 0 : 1 + width() + (base_ != 0);
    return (length() - 1) * width() + bit_tests + range_check + kLeastSaving <= cost_of_selects();
  }

  // ---- A divergent index.

  /// Chooses among the rows from `first` that differ only in the bits that `masks` test.
  Operand choose_in_tree(std::span<const Operand> masks, unsigned first, unsigned column) {
    if (masks.empty()) return defined(table_[first][column]);
    const std::span<const Operand> lower = masks.first(masks.size() - 1);
    const unsigned middle = first + (1U << lower.size());
    const Operand low = choose_in_tree(lower, first, column);
    if (middle >= length()) return low;
    return b_.op(Op::v_cndmask_b32, {low, choose_in_tree(lower, middle, column), masks.back()});
  }

  void read_by_tree() {
    Operand row = defined(values_.pieces(index_)[0]);
    if (base_ != 0) row = b_.op(Op::v_add_nc_u32, {constant(-base_), row});
    Operands masks;
    for (uint32_t bit = 1; bit < length(); bit *= 2)
      masks.push_back(b_.op(Op::v_cmp_ne_u32, {constant(0), b_.op(Op::v_and_b32, {constant(bit), row})}));
    for (unsigned column = 0; column < width(); ++column) read_.push_back(choose_in_tree(masks, 0, column));
    if (is_in_range_) return;
    const Operand in_range = b_.op(Op::v_cmp_gt_u32, {constant(length()), row});
    for (unsigned column = 0; column < width(); ++column)
      read_[column] = b_.op(Op::v_cndmask_b32, {defined(given_[column]), read_[column], in_range});
  }

  // ---- A uniform index.

  Operand scalar_if_in_range(const Operand& row, const Operand& inside, const Operand& outside) {
    const Operand scc = fn_.new_values(Bank::scc);
    b_.emit(Op::s_cmp_lt_u32, {scc}, {row, constant(length())});
    return b_.op(inside.dwords == 2 ? Op::s_cselect_b64 : Op::s_cselect_b32, {inside, outside, scc});
  }

  /// Puts `outside` in place of `dwords` if the row is past the table.
  void replace_out_of_range(const Operand& row, Operands& dwords, const Operands& outside) {
    if (is_in_range_) return;
    const unsigned mask_dwords = fn_.target.lane_mask_dwords();
    const Operand mask = bank_ == Bank::sgpr
                             ? Operand()
                             : scalar_if_in_range(row, Operand::constant(UINT64_MAX, mask_dwords),
                                                  Operand::constant(0, mask_dwords));
    for (unsigned column = 0; column < width(); ++column) {
      const Operand yes = defined(dwords[column]), no = defined(outside[column]);
      dwords[column] =
          bank_ == Bank::sgpr ? scalar_if_in_range(row, yes, no) : b_.op(Op::v_cndmask_b32, {no, yes, mask});
    }
  }

  /// No move leaves the table. A write that is out of range gives the last element its own value.
  void move_by_index() {
    Operand row = defined(values_.pieces(index_)[0]);
    if (row.is_values() && !is_in(Bank::sgpr, row)) row = b_.op(Op::v_readfirstlane_b32, {row});
    if (base_ != 0) row = b_.op(Op::s_add_i32, {row, constant(-base_)});
    if (access_.writes) replace_out_of_range(row, given_, table_.back());
    const Operand safe = is_in_range_                ? b_.in_bank(Bank::sgpr, row)
                         : access_.has_first_element ? scalar_if_in_range(row, row, constant(0))
                                                     : b_.op(Op::s_min_u32, {row, constant(length() - 1)});
    move_element(safe);
    if (!access_.writes && !access_.has_first_element) replace_out_of_range(row, read_, given_);
  }

  /// An element's dwords are neighbours in the tuple, as they are when loaded or used whole.
  void move_element(const Operand& row) {
    Operands pieces;
    for (const Operands& dwords : table_) pieces.insert(pieces.end(), dwords.begin(), dwords.end());
    Operand tuple = b_.join_in(bank_, pieces);
    const Operand start = width() == 1 ? row : b_.op(Op::s_mul_i32, {row, constant(width())});
    const bool is_scalar = bank_ == Bank::sgpr;
    for (unsigned column = 0; column < width(); ++column) {
      const Operand m0 = column == 0 ? start : b_.op(Op::s_add_i32, {start, constant(column)});
      if (!access_.writes) {
        read_.push_back(b_.op(is_scalar ? Op::s_movrels_b32 : Op::v_movrels_b32, {tuple, m0}));
        continue;
      }
      Operand before = fn_.tuple(tuple.values());
      before.tied = true;
      tuple = fn_.new_values(bank_, pieces.size());
      b_.emit(is_scalar ? Op::s_movreld_b32 : Op::v_movreld_b32, {tuple},
              {defined(given_[column]), before, m0});
    }
    for (unsigned place = 0; place < pieces.size(); ++place)
      table_[place / width()][place % width()] = mir::piece_of(tuple, place);
  }

  const ir::Function& source_;
  const IndexedAccess& access_;
  ValueMap& values_;
  mir::Builder& b_;
  mir::Function& fn_;
  ir::Value index_;
  Operands given_;  // What a write puts, or what a read gives if no key matches.
  uint32_t base_;   // The index of the table's first row.
  std::vector<Operands> table_;
  bool is_in_range_ = false;  // The index is known to be.
  Bank bank_ = Bank::vgpr;
  Operands read_;
};

}  // namespace

bool IndexedSelector::select(ir::Value value) {
  if (!index_test_of(source_, value).index) return false;
  if (next_ == access_.selects.size()) start_access(value);
  const size_t position = next_++;
  if (position == access_.ready_at) {
    results_ = Emitter(source_, access_, values_, b_).run(plan_);
    // Earlier results keep their selects only for the users that came before this one.
    for (size_t earlier = access_.first_result(); earlier < position; ++earlier) define(earlier);
  }
  return define(position);
}

void IndexedSelector::start_access(ir::Value first) {
  if (std::exchange(block_, source_[first].block) != source_[first].block) rest_ = source_[block_].insts;
  rest_ = {std::ranges::find(rest_, first), rest_.end()};
  const Bank bank = values_.is_scalar(first) ? Bank::sgpr : Bank::vgpr;
  find_indexed_access(source_, rest_, longest_tuple(b_.function(), bank), access_);
  next_ = 0;
  results_.clear();
}

bool IndexedSelector::define(size_t position) {
  if (results_.empty()) return false;
  const ir::Value select = access_.selects[position];
  const Operands& result = results_[position - access_.first_result()];
  if (values_.is_scalar(select) && b_.function().bank(result[0].value()) != Bank::sgpr) return false;
  std::ranges::copy(result, values_.define(select).begin());
  return true;
}

}  // namespace lanewise::codegen
