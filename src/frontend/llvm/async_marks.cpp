#include "frontend/llvm/async_marks.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>

#include <set>

#include "frontend/llvm/kernel.h"
#include "isa/waits.h"

namespace lanewise::frontend {
namespace {

namespace id = llvm::Intrinsic;

constexpr llvm::StringLiteral kAsynchronous = "lanewise.asynchronous";

/// The marks that are told apart. A wait that allows more waits for too much, which is safe. The bound is
/// arbitrary, and above the depth of any pipeline that LDS has room for.
constexpr unsigned kMostMarks = 32;
constexpr uint8_t kNoMark = UINT8_MAX;

/// For the latest mark and those before it, the fewest loads that have been issued since.
using Marks = std::array<uint8_t, kMostMarks>;

Marks all_marks(uint8_t loads) {
  Marks marks{};
  marks.fill(loads);
  return marks;
}

/// Whether it is sure to become at least one vector load. Those finish in order. A plain `load` may become a
/// scalar one.
bool is_counted(id::ID intrinsic) {
  return llvm::is_contained(
      {id::amdgcn_global_load_lds, id::amdgcn_load_to_lds, id::amdgcn_raw_buffer_load_lds,
       id::amdgcn_raw_ptr_buffer_load_lds, id::amdgcn_struct_buffer_load_lds,
       id::amdgcn_struct_ptr_buffer_load_lds, id::amdgcn_raw_buffer_load, id::amdgcn_raw_ptr_buffer_load},
      intrinsic);
}

class MarkResolver {
 public:
  MarkResolver(const llvm::Module& module, Target target)
      : mark_(module.getFunction(kAsyncMark)),
        wait_(module.getFunction(kWaitForAsyncMark)),
        fields_(model::waitcnt_fields(target)),
        most_loads_(isa::extract_bits(fields_.vmcnt, fields_.vmcnt) - 1) {}

  void run(llvm::Function& function) {
    const llvm::ReversePostOrderTraversal<llvm::Function*> traversal(&function);
    const std::vector<llvm::BasicBlock*> order(traversal.begin(), traversal.end());
    std::vector<size_t> position(function.getMaxBlockNumber());
    std::set<size_t> work;
    for (size_t i = 0; i < order.size(); ++i) work.insert(work.end(), position[order[i]->getNumber()] = i);
    std::vector<Marks> entries(order.size(), all_marks(kNoMark));
    // LLVM leaves open whether a wait sees the marks of callers and callees. Here it waits for them.
    if (!is_kernel(function)) entries[0] = all_marks(0);
    while (!work.empty()) {
      const size_t index = work.extract(work.begin()).value();
      Marks marks = entries[index];
      for (llvm::Instruction& instruction : *order[index]) step(instruction, marks);
      for (const llvm::BasicBlock* successor : llvm::successors(order[index])) {
        const size_t next = position[successor->getNumber()];
        Marks joined{};
        std::ranges::transform(marks, entries[next], joined.begin(), std::ranges::min);
        if (std::exchange(entries[next], joined) != joined) work.insert(next);
      }
    }
    for (size_t i = 0; i < order.size(); ++i) {
      for (llvm::Instruction& instruction : *order[i]) {
        if (const uint8_t loads = step(instruction, entries[i]); loads != kNoMark)
          emit_wait(instruction, loads);
      }
    }
  }

  /// The number of marks that may stay outstanding, if it is a well-formed wait.
  std::optional<unsigned> allowed_by(const llvm::CallInst& call) const {
    const bool waits = call.getCalledOperand() == wait_ && !call.arg_empty() && call.getType()->isVoidTy();
    const auto* count = waits ? llvm::dyn_cast<llvm::ConstantInt>(call.getArgOperand(0)) : nullptr;
    return count != nullptr ? std::optional(count->getLimitedValue(kMostMarks - 1)) : std::nullopt;
  }

  bool is_mark(const llvm::CallInst& call) const {
    return call.getCalledOperand() == mark_ && call.getType()->isVoidTy();
  }

 private:
  /// For a wait that has a mark to wait for, gives the loads that may stay under way.
  uint8_t step(const llvm::Instruction& instruction, Marks& marks) const {
    const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    if (call == nullptr || call->isInlineAsm()) return kNoMark;
    if (const std::optional<unsigned> allowed = allowed_by(*call)) {
      const uint8_t loads = *std::min_element(marks.begin() + *allowed, marks.end());
      std::fill(marks.begin() + *allowed, marks.end(), kNoMark);
      return loads;
    }
    if (is_mark(*call)) {
      std::shift_right(marks.begin(), marks.end(), 1);
      marks[0] = 0;
    } else if (is_counted(call->getIntrinsicID())) {
      for (uint8_t& loads : marks) loads += loads < most_loads_ ? 1 : 0;
    } else if (const llvm::Function* callee = call->getCalledFunction(); !callee || !callee->isIntrinsic()) {
      marks = all_marks(0);
    }
    return kNoMark;
  }

  void emit_wait(llvm::Instruction& before, unsigned loads) const {
    llvm::IRBuilder<> build(&before);
    const unsigned bits = isa::deposit_bits(loads, fields_.vmcnt) | fields_.lgkmcnt | fields_.expcnt;
    build.CreateIntrinsic(id::amdgcn_s_waitcnt, {build.getInt32(bits)});
  }

  const llvm::Function* mark_;
  const llvm::Function* wait_;
  model::WaitcntFields fields_;
  unsigned most_loads_;  // The field's greatest value means no wait.
};

}  // namespace

void mark_asynchronous(llvm::Instruction& load) {
  load.setMetadata(kAsynchronous, llvm::MDNode::get(load.getContext(), {}));
}

bool is_asynchronous(const llvm::Instruction& load) { return load.hasMetadata(kAsynchronous); }

void resolve_async_marks(llvm::Module& module, Target target) {
  MarkResolver resolver(module, target);
  llvm::SmallSetVector<llvm::CallInst*, 16> calls;
  llvm::SmallSetVector<llvm::Function*, 4> waiting;
  for (const llvm::StringRef name : {kAsyncMark, kWaitForAsyncMark}) {
    llvm::Function* declaration = module.getFunction(name);
    if (declaration == nullptr) continue;
    for (llvm::User* user : declaration->users()) {
      auto* call = llvm::dyn_cast<llvm::CallInst>(user);
      if (call == nullptr || !(resolver.is_mark(*call) || resolver.allowed_by(*call))) continue;
      calls.insert(call);
      if (!resolver.is_mark(*call)) waiting.insert(call->getFunction());
    }
  }
  for (llvm::Function* function : waiting) resolver.run(*function);
  for (llvm::CallInst* call : calls) call->eraseFromParent();
}

}  // namespace lanewise::frontend
