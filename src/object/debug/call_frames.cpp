// The canonical frame address (CFA) is the stack pointer on entry, as a location in the wave's scratch. There
// a saved VGPR is contiguous, and a lane of it is 4 bytes (AMDGPUUsage, "Call Frame Information").

#include "object/debug/call_frames.h"

#include <algorithm>
#include <span>
#include <utility>

#include "object/debug/expressions.h"
#include "support/bits.h"

namespace lanewise::object {
namespace {

using enum UnwindRule::Kind;

constexpr uint8_t kVersion = 4;
constexpr uint32_t kCommonEntryId = UINT32_MAX;
constexpr unsigned kDwordBytes = 4;  // The factor of both code and data.
constexpr unsigned kProgramCounter = 16;
constexpr isa::Reg kReturnAddress = isa::sgpr(model::kReturnAddressSgpr);

enum Instruction : uint8_t {
  kAdvance4 = 0x04,
  kAtOffset,
  kUndefined = 0x07,
  kSameValue,
  kInRegister,
  kFrameByExpression = 0x0f,
  kAtExpression,
  kValueOfExpression = 0x16,
  kFrameInSpace = 0x30,  ///< DW_CFA_LLVM_def_aspace_cfa.
  kAdvance = 0x40,       ///< With the distance in its low bits.
};

class RuleWriter {
 public:
  RuleWriter(DebugBytes& out, Target target) : out_(out), target_(target) {}

  void write_initial_rules() {
    write_frame_address();
    write_return_address();
    for (const isa::Reg reg : {kReturnAddress, kReturnAddress + 1}) out_.operation(kUndefined, number(reg));
  }

  /// Nothing has called a kernel, and its frame starts at 0.
  void write_kernel() {
    Expression start;
    start.constant(0);
    start.in_space(DwarfSpace::wave);
    out_.byte(kFrameByExpression);
    out_.block(start);
    out_.operation(kUndefined, kProgramCounter);
  }

  void write_function(std::span<const UnwindRule> rules) {
    uint32_t offset = 0;
    bool return_address_moved = false;
    for (const UnwindRule& rule : rules) {
      if (rule.offset != offset) {
        if (std::exchange(return_address_moved, false)) write_return_address();
        advance((rule.offset - std::exchange(offset, rule.offset)) / kDwordBytes);
      }
      if (rule.reg == kStackPointer) {
        return_address_moved |= stack_pointer_.kind == lost || rule.kind == lost;
        stack_pointer_ = rule;
        write_stack_pointer();
      } else if (rule.reg == kReturnAddress || rule.reg == kReturnAddress + 1) {
        return_address_[rule.reg.code - kReturnAddress.code] = rule;
        return_address_moved = true;
      } else {
        write_register(rule);
      }
    }
    if (return_address_moved) write_return_address();
  }

 private:
  unsigned number(isa::Reg reg) const { return dwarf_register(reg, target_); }

  void advance(uint32_t dwords) {
    if (dwords < kAdvance) return out_.byte(kAdvance + dwords);
    out_.byte(kAdvance4);
    out_.fixed(dwords);
  }

  void write_frame_address() {
    if (stack_pointer_.bytes == 0 && model::stack_scale(target_) == target_.wave_size) {
      out_.operation(kFrameInSpace, number(stack_pointer_.holder));
      out_.number(0);
      out_.number(static_cast<unsigned>(DwarfSpace::wave));
      return;
    }
    Expression address;
    address.entry_stack_pointer(stack_pointer_, target_);
    address.shift(Expression::kShiftLeft, target_.wave_size / model::stack_scale(target_));
    address.in_space(DwarfSpace::wave);
    out_.byte(kFrameByExpression);
    out_.block(address);
  }

  /// It has a rule of its own besides the CFA, as a caller with no frame pointer needs it back.
  void write_stack_pointer() {
    if (stack_pointer_.kind != lost) write_frame_address();
    if (stack_pointer_.bytes == 0) return write_register(stack_pointer_);
    Expression value;
    value.entry_stack_pointer(stack_pointer_, target_);
    out_.operation(kValueOfExpression, number(kStackPointer));
    out_.block(value);
  }

  void push_location(Expression& expression, const UnwindRule& rule) const {
    expression.operation(Expression::kRegister, number(rule.holder));
    if (rule.lane.value_or(0) == 0) return;
    expression.operation(Expression::kLlvmExtension, Expression::kOffset);
    expression.number(kDwordBytes * rule.lane.value_or(0));
  }

  void write_return_address() {
    if (stack_pointer_.kind == lost || std::ranges::count(return_address_, lost, &UnwindRule::kind) != 0)
      return out_.operation(kUndefined, kProgramCounter);
    Expression halves;
    for (const UnwindRule& half : return_address_) {
      push_location(halves, half);
      halves.operation(Expression::kPiece, kDwordBytes);
    }
    out_.operation(kAtExpression, kProgramCounter);
    out_.block(halves);
  }

  void write_register(const UnwindRule& rule) {
    if (rule.kind == lost) {
      out_.operation(kUndefined, number(rule.reg));
    } else if (rule.kind == in_frame) {
      out_.operation(kAtOffset, number(rule.reg));
      out_.number(uint64_t{target_.wave_size} * rule.bytes / kDwordBytes + rule.lane.value_or(0));
    } else if (rule.lane) {
      Expression lane;
      push_location(lane, rule);
      out_.operation(kAtExpression, number(rule.reg));
      out_.block(lane);
    } else if (rule.holder == rule.reg) {
      out_.operation(kSameValue, number(rule.reg));
    } else {
      out_.operation(kInRegister, number(rule.reg));
      out_.number(number(rule.holder));
    }
  }

  DebugBytes& out_;
  Target target_;
  UnwindRule stack_pointer_ = unchanged(kStackPointer);
  std::array<UnwindRule, 2> return_address_{unchanged(kReturnAddress), unchanged(kReturnAddress + 1)};
};

}  // namespace

DebugBytes make_call_frames(const Image& image) {
  DebugBytes out;
  const auto pad = [&] { out.text.resize(align_up(out.size(), kDebugFrameAlign)); };
  out.sized([&] {
    out.fixed(kCommonEntryId);
    out.byte(kVersion);
    out.string("");  // AMDGPUUsage names an augmentation, but llc 22 writes none.
    for (const unsigned field : {8U, 0U, kDwordBytes, kDwordBytes, kProgramCounter}) out.byte(field);
    RuleWriter(out, image.target).write_initial_rules();
    pad();
  });
  for (const SymbolId id : image.symbols.ids()) {
    const Symbol& function = image.symbols[id];
    if (function.section != Section::text || function.is_external) continue;
    out.sized([&] {
      out.offset_into(DebugSection::frame);
      out.address(id);
      out.fixed(function.size);
      RuleWriter rules(out, image.target);
      function.kernel ? rules.write_kernel() : rules.write_function(function.debug.unwinding);
      pad();
    });
  }
  return out;
}

}  // namespace lanewise::object
