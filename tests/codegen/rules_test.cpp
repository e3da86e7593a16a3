// Runs both sides of every rule of combine/rules.h, on a processor of each family that has them.

#include "codegen/combine/rules.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <random>

#include "codegen/combine/combine.h"
#include "machine_run.h"
#include "support/format.h"

namespace lanewise::codegen {
namespace {

using isa::DataType;
using Kind = PatternNode::Kind;

bool is_half(DataType type) { return type == DataType::f16 || type == DataType::packed_f16; }
bool is_single(DataType type) { return type == DataType::f32 || type == DataType::packed_f32; }

/// A rule's left side as text. Variable n is the lane's inputs 2n and 2n + 1, unless it must be a constant.
class Spelling {
 public:
  explicit Spelling(const Rule& rule) : rule_(rule), root_(isa::info(rule.match.nodes[0].op)) {
    for (unsigned i = 0; is_scalar() && i < Pattern::kVariables; ++i)
      text_ += format_text("%s{} = v_readfirstlane_b32 %v{}\n", 30 + i, 10 + 2 * i);
    const unsigned result = spell_inst();
    const char* mask = isa::is_16_bit(root_.defs[0].type) ? "0xffff" : "-1";
    text_ += format_text("%v97 = v_mov_b32 %{}{}\n%v98 = v_and_b32 {}, %v97\n", bank(), result, mask);
    text_ +=
        root_.defs[0].dwords == 2 ? format_text("%v99 = v_mov_b32 %v{}", result + 1) : "%v99 = v_mov_b32 0";
  }

  const std::string& text() const { return text_; }

  /// The start of the root's line, were it this instruction.
  std::string root_as(isa::Op op) const {
    return format_text("{} = {} ", value(next_value_, root_.defs[0].dwords), isa::info(op).name);
  }

 private:
  bool is_scalar() const { return root_.unit == isa::Unit::salu; }
  char bank() const { return is_scalar() ? 's' : 'v'; }

  std::string value(unsigned number, unsigned dwords) const {
    return dwords == 2 ? format_text("{{%v{},%v{}}}", number, number + 1)
                       : format_text("%{}{}", bank(), number);
  }

  unsigned spell_inst() {
    const isa::InstInfo& row = isa::info(rule_.match.nodes[next_node_++].op);
    std::string uses;
    for (unsigned i = 0; i < row.use_count; ++i)
      uses += (i == 0 ? "" : ", ") + spell_operand(row, row.uses[i]);
    next_value_ += 2;
    const char* flags = rule_.needs == Needs::contraction ? "[may_contract]"
                        : rule_.needs == Needs::no_nans   ? "[no_nans]"
                                                          : "";
    text_ += format_text("{} = {} {} {}\n", value(next_value_, row.defs[0].dwords), row.name, uses, flags);
    return next_value_;
  }

  std::string spell_operand(const isa::InstInfo& row, const isa::OperandInfo& place) {
    const PatternNode node = rule_.match.nodes[next_node_];
    if (node.kind != Kind::instruction) ++next_node_;
    if (node.kind == Kind::constant) return std::to_string(node.number);
    if (node.kind == Kind::variable && node.number != 0 && rule_.holds != nullptr) {
      if (place.type == DataType::f32) return node.number == 1 ? "0xbf800000" : "0x40000000";
      return node.number == 1 ? "3" : "40";
    }
    const unsigned number = node.kind == Kind::instruction ? spell_inst()
                            : is_scalar()                  ? 30 + node.number
                                                           : 10 + 2 * node.number;
    const bool is_packed = row.format == isa::Format::vop3p;
    return value(number, place.dwords) + (is_packed ? ".hi_for_hi" : "") + (node.neg ? ".neg" : "") +
           (node.neg && is_packed ? ".neg_hi" : "");
  }

  const Rule& rule_;
  const isa::InstInfo& root_;
  std::string text_;
  unsigned next_node_ = 0;
  unsigned next_value_ = 40;
};

/// Floats have few digits, so that a contraction is exact. Other rules also meet a NaN and infinities.
std::vector<LaneInputs> inputs_for(const Rule& rule) {
  constexpr std::array<double, 9> kNumbers{0, -0.0, 1, -1.5, 3, 0.25, INFINITY, -INFINITY, NAN};
  constexpr std::array<uint16_t, 9> kHalves{0,      0x8000, 0x3c00, 0xbe00, 0x4200,
                                            0x3400, 0x7c00, 0xfc00, 0x7e00};
  const size_t choices = rule.needs == Needs::nothing ? 9 : rule.needs == Needs::no_nans ? 8 : 6;
  const DataType type = isa::info(rule.match.nodes[0].op).defs[0].type;
  std::vector<LaneInputs> inputs = random_inputs();
  for (LaneInputs& lane : inputs) {
    for (size_t i = 0; i < lane.size(); ++i) {
      const size_t choice = lane[i] % choices;
      if (is_half(type)) {
        lane[i] = kHalves[choice] | kHalves[lane[i] / choices % choices] << 16;
      } else if (is_single(type)) {
        lane[i] = std::bit_cast<uint32_t>(static_cast<float>(kNumbers[choice]));
      } else if (type == DataType::f64) {
        lane[i] = i % 2 == 0 ? 0 : std::bit_cast<uint64_t>(kNumbers[choice]) >> 32;
      } else if (rule.holds != nullptr && lane[i] % 2 == 0) {
        lane[i] = lane[i] / 2 % 64;
      }
    }
  }
  return inputs;
}

TEST(Rules, BothSidesAgreeWhereverTheProcessorHasThem) {
  for (const Rule& rule : all_rules()) {
    const Spelling spelling(rule);
    const std::string& body = spelling.text();
    const std::vector<LaneInputs> inputs = inputs_for(rule);
    const isa::Op result = rule.emit.nodes[0].op;
    const char* mode = rule.needs == Needs::flushed_f32 ? "f32_denormals=0" : "";
    unsigned fired = 0;
    for (const char* processor : {"gfx700", "gfx803", "gfx906", "gfx942", "gfx1030", "gfx1100", "gfx1201"}) {
      SCOPED_TRACE(format_text("{}\n{}", processor, body));
      mir::Function left = machine_kernel(processor, body, mode);
      const auto is_missing = [&](const PatternNode& node) {
        return node.kind == Kind::instruction && !left.has(node.op);
      };
      if (std::ranges::any_of(rule.match.nodes, is_missing)) continue;
      mir::Function right = machine_kernel(processor, body, mode);
      combine(right);
      const bool has_result = count_lines(right, spelling.root_as(result)) == 1;
      EXPECT_EQ(has_result, right.has(result));
      fired += has_result ? 1 : 0;
      EXPECT_EQ(run_kernel(left, inputs), run_kernel(right, inputs));
    }
    EXPECT_NE(fired, 0U) << body;
  }
}

}  // namespace
}  // namespace lanewise::codegen
