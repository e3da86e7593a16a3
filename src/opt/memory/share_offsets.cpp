#include "opt/memory/share_offsets.h"

#include <algorithm>
#include <map>

#include "ir/analysis/pointers.h"
#include "ir/rewrite.h"
#include "support/bits.h"
#include "target/model/access_legality.h"

namespace lanewise::opt {
namespace {

using namespace ir;

/// An arbitrary bound on the instructions that are read for one offset. What lies beyond counts as opaque.
constexpr unsigned kMaxVisits = 48;
/// The margin below 2^32 that `in_bounds` guarantees.
constexpr unsigned kMaxDistanceBits = 16;
/// An arbitrary bound on the anchors with the same terms. Each holds a register.
constexpr size_t kMaxAnchors = 4;

/// One term of a sum: the number of a value or of a `Quotient`, and its factor. Quotients are numbered down
/// from the top.
using Term = std::pair<uint32_t, uint32_t>;
using Terms = std::vector<Term>;

/// Modulo 2^32.
struct Sum {
  Terms terms;
  uint32_t constant = 0;
};

class SumReader {
 public:
  explicit SumReader(const Function& fn) : fn_(fn) {}

  Sum read(Value value) {
    visits_ = 0;
    return sum_of(value);
  }

 private:
  /// A sum whose constant is below 2^count, shifted right by that count.
  using Quotient = std::tuple<Terms, uint32_t, unsigned>;

  Sum sum_of(Value value) {
    Sum sum;
    add(sum, value, 1);
    std::ranges::sort(sum.terms);
    std::erase_if(sum.terms, [](const Term& term) { return term.second == 0; });
    return sum;
  }

  static void add_term(Sum& sum, uint32_t number, uint32_t factor) {
    const auto found = std::ranges::find(sum.terms, number, &Term::first);
    (found != sum.terms.end() ? *found : sum.terms.emplace_back(number, 0)).second += factor;
  }

  /// The factor must be a multiple of 2^count, so that it drops the bits where a wrap would show.
  void add_quotient(Sum& sum, Value dividend, unsigned count, uint32_t factor) {
    Sum inner = sum_of(dividend);
    sum.constant += (inner.constant >> count) * factor;
    const Quotient key(std::move(inner.terms), inner.constant & low_bits(count), count);
    add_term(sum, quotients_.emplace(key, UINT32_MAX - quotients_.size()).first->second, factor);
  }

  void add(Sum& sum, Value value, uint32_t factor) {
    const Inst& inst = fn_[value];
    if (inst.op == Op::constant) {
      sum.constant += inst.bits() * factor;
    } else if (++visits_ > kMaxVisits || inst.operand_count != 2 || !add_parts(sum, inst, factor)) {
      add_term(sum, value.index, factor);
    }
  }

  bool add_parts(Sum& sum, const Inst& inst, uint32_t factor) {
    const Value left = inst.operand(0);
    const bool is_sum = inst.op == Op::add || inst.op == Op::ptr_add || inst.op == Op::sub ||
                        (inst.op == Op::bit_or && inst.flags.has(Flag::disjoint));
    if (is_sum) {
      add(sum, left, factor);
      add(sum, inst.operand(1), inst.op == Op::sub ? -factor : factor);
      return true;
    }
    const std::optional<uint64_t> right = fn_.constant_bits(inst.operand(1));
    if (!right) return false;
    switch (inst.op) {
      case Op::umul24:
      case Op::smul24:
        if (!inst.flags.has(Flag::exact)) return false;
        [[fallthrough]];
      case Op::mul: add(sum, left, factor * *right); return true;
      case Op::shl: add(sum, left, factor << *right % 32); return true;
      case Op::lshr:
      case Op::ashr:
        if (*right >= 32 || (factor & low_bits(*right)) != 0) return false;
        add_quotient(sum, left, *right, factor);
        return true;
      case Op::bit_and: {
        const unsigned count = std::countr_zero(*right);
        if (count >= 32 || static_cast<uint32_t>(~(*right | low_bits(count)) * factor) != 0) return false;
        if (count == 0) {
          add(sum, left, factor);
        } else {
          add_quotient(sum, left, count, factor << count);
        }
        return true;
      }
      default: return false;
    }
  }

  const Function& fn_;
  std::map<Quotient, uint32_t> quotients_;
  unsigned visits_ = 0;
};

class OffsetSharer {
 public:
  OffsetSharer(const Target& target, Function& fn, Analyses& analyses)
      : target_(target), fn_(fn), rewriter_(fn), dominators_(analyses.dominators()), reader_(fn) {}

  void run() {
    rewriter_.run([&](Value value) {
      if (fn_[value].op == Op::load || fn_[value].op == Op::store) share(value);
      return value;
    });
  }

 private:
  /// An earlier access, whose offset is `offset + displacement`, and from which later ones may take theirs.
  struct Anchor {
    BlockId block;
    Value offset;
    int64_t displacement;
    uint32_t constant;  ///< Of the sum that `offset` is.
  };

  bool fits_instruction(int64_t displacement, bool is_local) const {
    const Access access{.space = is_local ? AddressSpace::local : AddressSpace::global};
    return model::fits_offset(target_, access, displacement, /*is_divergent=*/true);
  }

  void share(Value access) {
    const Inst inst = fn_[access];
    const Address address = split_address(fn_, inst.operand(0));
    if (!address.base) return;
    const bool is_local = inst.access().space == AddressSpace::local;
    const Inst sum = fn_[address.base];
    Value offset = address.base;
    if (!is_local) {
      if (!inst.flags.has(Flag::in_bounds) || sum.op != Op::ptr_add || fn_[sum.operand(1)].op != Op::zext)
        return;
      offset = fn_[sum.operand(1)].operand(0);
    }
    if (fn_[offset].type != Type::b32 || !fits_signed(address.offset, kMaxDistanceBits - 1)) return;

    Builder& build = rewriter_.builder();
    Sum parts = reader_.read(offset);
    std::vector<Anchor>& anchors = (is_local ? local_ : global_)[std::move(parts.terms)];
    std::erase_if(anchors,
                  [&](const Anchor& old) { return !dominators_.dominates(old.block, build.block()); });
    const auto displacement_from = [&](const Anchor& anchor) {
      return address.offset + static_cast<int32_t>(parts.constant - anchor.constant);
    };
    const auto near = std::ranges::find_if(
        anchors, [&](const Anchor& anchor) { return fits_instruction(displacement_from(anchor), is_local); });
    Anchor own{build.block(), offset, address.offset, parts.constant};
    if (near != anchors.end()) {
      own = {near->block, near->offset, displacement_from(*near), near->constant};
    } else {
      if (!anchors.empty())
        own.offset = build.op(Op::add, {anchors[0].offset, build.b32(parts.constant - anchors[0].constant)});
      if (anchors.size() == kMaxAnchors) anchors.pop_back();
      anchors.push_back(own);
    }
    if (own.offset == offset) return;
    Value base = own.offset;
    if (!is_local) base = build.op(Op::ptr_add, {sum.operand(0), build.emit(Op::zext, Type::b64, {base})});
    const Value shared = build.op(Op::ptr_add, {base, build.constant(build.type_of(base), own.displacement)});
    fn_[access].operands()[0] = shared;
  }

  const Target& target_;
  Function& fn_;
  Rewriter rewriter_;
  const Dominators& dominators_;
  SumReader reader_;
  std::map<Terms, std::vector<Anchor>> local_;
  std::map<Terms, std::vector<Anchor>> global_;
};

}  // namespace

Preserved share_offsets(const Module& module, Function& fn, Analyses& analyses) {
  OffsetSharer(module.target, fn, analyses).run();
  return Preserved::cfg;
}

}  // namespace lanewise::opt
