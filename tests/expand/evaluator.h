#pragma once

#include <array>
#include <functional>
#include <span>
#include <vector>

#include "ir/function.h"

namespace lanewise::test {

/// How the native float operations err. In b64 any but `none` is a relative error of 2^-22.
enum class Inaccuracy : int8_t {
  ulp_below = -2,  ///< The float before the correctly rounded one.
  rounds_down,
  none,
  rounds_up,
  ulp_above,
};

/// Runs one lane of a function. Throws on whatever ir/ops.def says that selection does not take.
class Evaluator {
 public:
  static constexpr uint32_t kLocalAperture = 0x10000;
  static constexpr uint32_t kScratchAperture = 0x20000;
  using Memory = std::array<uint8_t, 512>;

  Inaccuracy inaccuracy = Inaccuracy::none;
  Memory global{};
  Memory local{};
  Memory scratch{};
  /// Stands in for other lanes: runs before each compare_swap.
  std::function<void()> interfere;

  /// Gives the function's first result, or 0.
  uint64_t run(const ir::Function& fn, std::span<const uint64_t> arguments);

 private:
  using Dwords = std::array<uint32_t, ir::kMaxTupleDwords>;

  uint64_t bits(ir::Value value) const;
  uint64_t operand(const ir::Inst& inst, unsigned index) const;
  uint8_t* locate(const ir::Inst& inst, ir::Type type);
  void enter(ir::BlockId block, ir::BlockId from);
  void execute(const ir::Inst& inst, Dwords& result);
  uint64_t update(const ir::Inst& inst);
  uint64_t integer(const ir::Inst& inst) const;
  uint64_t floating(const ir::Inst& inst) const;
  uint64_t native(const ir::Inst& inst) const;
  uint64_t flushed(ir::Type type, uint64_t bits) const;
  double number(const ir::Inst& inst, unsigned index) const;

  const ir::Function* fn_ = nullptr;
  std::span<const uint64_t> arguments_;
  IdVector<ir::Value, Dwords> values_;
};

/// What an atomic leaves in memory.
uint64_t atomic_result(AtomicOp op, ir::Type type, uint64_t old, uint64_t operand);

}  // namespace lanewise::test
