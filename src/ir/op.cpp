#include "ir/op.h"

#include "ir/fold.h"

namespace lanewise::ir {
namespace {

using enum Trait;

constexpr bool implies(bool premise, bool conclusion) { return !premise || conclusion; }

/// Instantiated for each row, so that the compiler's message names the operation.
template <Op kOp>
struct CheckedRow {
  static constexpr OpInfo kRow = info(kOp);
  static constexpr bool has(Traits traits) { return kRow.traits.has_any(traits); }

  static_assert(implies(has(speculatable),
                        !has({reads_memory, writes_memory, side_effects, convergent, terminator})),
                "an operation that touches memory, other lanes or control flow cannot be speculated");
  static_assert(!(has(divergent) && has(uniform)), "a result cannot be both divergent and uniform");
  static_assert(implies(has(uniform), has(convergent)),
                "only a convergent operation can make a uniform result from divergent operands");
  static_assert(implies(has(commutative), kRow.operands == 2), "only two operands can commute");
  static_assert(!(has(integer) && has(floating)), "an operation is of one class");
  static_assert(implies(has({integer, floating, kernel_input}), has(speculatable)),
                "passes move arithmetic and inputs freely");
  static_assert(implies(has(kernel_input), kRow.operands == 0), "an input has no operands");
  static_assert(implies(is_foldable(kOp), kRow.operands >= 1 && kRow.operands <= Expression::kMaxOperands),
                "arithmetic must fit an Expression");
  static_assert(implies(has({sign_only, native}), has(floating)), "these traits are of floating operations");
  static_assert(implies(has(logical), has(integer) && has(commutative)), "and, or and xor commute");
  static_assert(implies(has(addressed), kRow.payload == PayloadKind::Access && kRow.operands >= 1),
                "an addressed operation has an address and an Access");
  static_assert(implies(kRow.payload == PayloadKind::Access || kRow.payload == PayloadKind::ResourceAccess,
                        has({reads_memory, writes_memory})),
                "an access reads or writes memory");
  static_assert(implies(has(fills_lds), has(reads_memory) && has(writes_memory)),
                "a load into LDS reads and writes memory");
};

#define LW_OP(name, ...) template struct CheckedRow<Op::name>;
#include "ir/ops.def"
#undef LW_OP

}  // namespace

Payload default_payload(Op op, PayloadKind given) {
  if (given == PayloadKind::None) {
    switch (info(op).payload) {
      case PayloadKind::Accuracy: return Accuracy();
      case PayloadKind::LoopHint: return LoopHint::none;
      case PayloadKind::LaneExchange: return LaneExchange();
      default: break;
    }
  }
  fail_internal("a {} was given a payload of another type than its row names", info(op).name);
}

}  // namespace lanewise::ir
