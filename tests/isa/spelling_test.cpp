// Whatever text inline assembly may have, llvm-mc takes too and makes the same bytes of.
// --gtest_random_seed varies the samples.

#include "isa/spelling.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>

#include "isa/rules.h"
#include "llvm_mc.h"
#include "respeller.h"
#include "sampler.h"
#include "support/error.h"

namespace lanewise::isa {
namespace {

constexpr unsigned kSpellingsPerForm = 6;
constexpr unsigned kMostFailures = 40;

/// Gathers the lines that we accept, for llvm-mc to judge.
class Trial {
 public:
  explicit Trial(Target target) : target_(target) {}

  void add(const std::string& line) {
    try {
      codes_.push_back(encoded(parse_strictly(line, target_), target_));
      lines_.push_back(line);
    } catch (const Error&) {
      ++refused_;
    }
  }

  size_t accepted() const { return lines_.size(); }
  size_t refused() const { return refused_; }

  void expect_agreement() {
    drop_agreeing(Halves::named);
    if (target_.has(Feature::register_halves)) drop_agreeing(Halves::implied);
    for (size_t index = 0; index < lines_.size() && index < kMostFailures; ++index) {
      ADD_FAILURE() << lines_[index] << ": we make " << testing::PrintToString(codes_[index])
                    << ", and llvm-mc " << replies_[index].text
                    << testing::PrintToString(replies_[index].code);
    }
  }

 private:
  /// gfx9 has two encodings of a scalar load from a register's offset plus 0.
  bool agrees(const Code& ours, const Code& theirs) const {
    if (ours == theirs) return true;
    const std::optional<Decoded> decoded = decode(theirs, target_);
    return decoded && info(decoded->inst.op).format == Format::smem && decoded == decode(ours, target_);
  }

  void drop_agreeing(Halves halves) {
    const std::vector<std::string> lines = std::exchange(lines_, {});
    const std::vector<Code> codes = std::exchange(codes_, {});
    const std::vector<Reply> replies = llvm_assemble(lines, target_, halves);
    replies_.clear();
    for (size_t index = 0; index < lines.size(); ++index) {
      if (agrees(codes[index], replies[index].code)) continue;
      lines_.push_back(lines[index]);
      codes_.push_back(codes[index]);
      replies_.push_back(replies[index]);
    }
  }

  Target target_;
  std::vector<std::string> lines_;
  std::vector<Code> codes_;
  std::vector<Reply> replies_;
  size_t refused_ = 0;
};

class Respelling : public testing::TestWithParam<Target> {
 protected:
  Target target_ = GetParam();
  unsigned seed_ = 100 * GTEST_FLAG_GET(random_seed) + target_.processor->elf_machine;
  Sampler sampler_{target_, seed_};
  Respeller respeller_{seed_};
  Trial trial_{target_};
};

TEST_P(Respelling, EveryRowRespeltAtRandom) {
  for (size_t row = 0; row < kTable.size(); ++row) {
    const auto op = static_cast<Op>(row);
    for (const Form form : forms_of(op, target_)) {
      const Inst inst = sampler_.legal_sample(op, form);
      const std::string line = print({inst}, target_);
      for (unsigned count = 0; count < kSpellingsPerForm; ++count) trial_.add(respeller_.respell(line, op));
      for (unsigned count = 0; count < 50 && form == Form::native && dual_opcode(op); ++count) {
        const Inst other = sampler_.sample(op, form);
        if (can_pair(inst, other, target_)) trial_.add(respeller_.respell(print({inst, other}, target_), op));
      }
    }
  }
  EXPECT_GT(trial_.accepted(), trial_.refused() / 8);
  trial_.expect_agreement();
}

TEST_P(Respelling, EveryGenerationsMnemonics) {
  for (size_t row = 0; row < kTable.size(); ++row) {
    const auto op = static_cast<Op>(row);
    if (!is_available(op, target_)) continue;
    std::set<std::string> names;
    for (const Target other : one_of_each_family()) names.insert(mnemonic(op, other));
    const std::string own = mnemonic(op, target_);
    if (names.size() == 1 && names.contains(own)) continue;
    for (const Form form : forms_of(op, target_)) {
      const std::string rest = print({sampler_.legal_sample(op, form)}, target_).substr(own.size());
      for (const std::string& name : names) trial_.add(name + rest);
    }
  }
  EXPECT_GT(trial_.accepted(), 100);
  trial_.expect_agreement();
}

INSTANTIATE_TEST_SUITE_P(Targets, Respelling, testing::ValuesIn(one_of_each_family()), kNameOfTest);

struct Example {
  std::string_view processor;
  std::string_view line;
  std::string_view meaning;  ///< As we print it, or part of our complaint.
};

Target target_of(const Example& example) {
  return target_named(example.processor,
                      processor_named(example.processor).features.has(Feature::wave32) ? 32 : 64);
}

TEST(Spellings, ThoseThatAreEasilyMisread) {
  for (const Example& example : std::initializer_list<Example>{
           {"gfx942", "v_mov_b32 v0, v1 row_shr:1 bound_ctrl:0",
            "v_mov_b32_dpp v0, v1 row_shr:1 row_mask:0xf bank_mask:0xf bound_ctrl:1"},
           {"gfx1030", "v_mov_b32 v0, v1 row_shr:1 bound_ctrl:0",
            "v_mov_b32_dpp v0, v1 row_shr:1 row_mask:0xf bank_mask:0xf bound_ctrl:1"},
           {"gfx1100", "v_mov_b32 v0, v1 row_shr:1 bound_ctrl:0",
            "v_mov_b32_dpp v0, v1 row_shr:1 row_mask:0xf bank_mask:0xf"},
           {"gfx942", "ds_read_b32 v010, v[010] offset:010", "ds_read_b32 v10, v8 offset:8"},
           {"gfx942", "s_and_b32 [s0] 1+2&4 (-7/2),", "s_and_b32 s0, 1, -3"},
           {"gfx942", "s_and_b32 s0, (1<2)*-8>>1, 5!2", "s_and_b32 s0, 4, -3"},
           {"gfx942", "v_add_f32 v0 |1| |2|", "v_add_f32_e64 v0, |1|, |2|"},
           {"gfx942", "v_accvgpr_read v[1+1], acc3", "v_accvgpr_read_b32 v2, a3"},
           {"gfx942", "global_atomic_add v[0:1], v2, off, offset:max(4, 'a'),",
            "global_atomic_add v[0:1], v2, off offset:97"},
           {"gfx942", "v_mfma_i32_16x16x32i8 a[0:3] v[0:1] v[2:3] 0",
            "v_mfma_i32_16x16x32_i8 a[0:3], v[0:1], v[2:3], 0"},
           {"gfx1100", "v_add_co_ci_u32 v0, v1, v2", "v_add_co_ci_u32_e32 v0, vcc_lo, v1, v2, vcc_lo"},
           {"gfx1100", "s_waitcnt vmcnt_sat(100) & lgkmcnt(1)", "s_waitcnt lgkmcnt(1)"},
           {"gfx942", "s_and_b32 s0, 0b101, 0XF", "s_and_b32 s0, 5, 15"},
           {"gfx942", "v_add_f32 v0, - 1, v1", "v_add_f32_e32 v0, -1, v1"},
           {"gfx942", "v_add_f32 v0, neg(1), v1", "v_add_f32_e32 v0, 0x80000001, v1"},
           {"gfx942", "v_add_f32 v0, v1, neg(1)", "v_add_f32_e64 v0, v1, neg(1)"},
           {"gfx942", "v_mov_b32_sdwa v0, v1 dst_sel:BYTE_1",
            "v_mov_b32_sdwa v0, v1 dst_sel:BYTE_1 dst_unused:UNUSED_PRESERVE src0_sel:DWORD"},
           {"gfx1100", "v_fma_mix_f32 v0, v1, 100.0, v2 op_sel_hi:[0,1,0]",
            "v_fma_mix_f32 v0, v1, 0x5640, v2 op_sel_hi:[0,1,0]"},
           {"gfx1100", "v_pk_add_u16 v0, v1, 0x3f800000", "v_pk_add_u16 v0, v1, 1.0"},
           {"gfx1100", "v_pk_add_u16 v0, v1, lit(0x3f800000)", "v_pk_add_u16 v0, v1, lit(0x3f800000)"},
           {"gfx1100", "v_add_f64 v[0:1], 0x3ff00000, v[0:1]", "v_add_f64 v[0:1], 1.0, v[0:1]"},
           {"gfx1100", "v_add_f64 v[0:1], lit(8), v[0:1]", "v_add_f64 v[0:1], lit(0x8), v[0:1]"},
           {"gfx1100", "s_setreg_imm32_b32 hwreg(1), 0x3f800000",
            "s_setreg_imm32_b32 hwreg(HW_REG_MODE), 0x3f800000"},
           {"gfx1100", "v_add_f64 v[0:1], v[0:1], neg(1e999)", "v_add_f64 v[0:1], v[0:1], neg(1e999)"},
           {"gfx1100", "v_add_f64 v[0:1], v[0:1], |-1e999|", "v_add_f64 v[0:1], v[0:1], |-1e999|"},
       }) {
    const Target target = target_of(example);
    const Issue issue = parse_strictly(example.line, target);
    EXPECT_EQ(print(issue, target), example.meaning);
    EXPECT_EQ(encoded(issue, target), llvm_assemble({std::string(example.line)}, target)[0].code)
        << example.line;
  }
}

TEST(Spellings, RefusalsNameTheCause) {
  for (const Example& example : std::initializer_list<Example>{
           {"gfx942", "v_add_nc_u32 v0, v1, v2", "gfx942 calls v_add_nc_u32 v_add_u32"},
           {"gfx942", "v_add_f32 v0, v1, v2 mul:2 clamp", "clamp must come before mul"},
           {"gfx942", "v_mov_b32 v0, v1 row_shl:1 row_shr:1", "row_shr:1 cannot go with row_shl:1"},
           {"gfx942", "v_add_f32 v0, v1, v2 op_sel:[0,0,0]", "op_sel:[0,0,0] does not apply"},
           {"gfx942", "v_add_f32 v0, --1, v2", "neg()"},
           {"gfx942", "s_load_dword s0, s[0:1], 8 offset:4", "expected a modifier"},
           {"gfx942", "s_waitcnt vmcnt(0) | lgkmcnt(0)", "a field such as vmcnt"},
           {"gfx1100", "v_mov_b16 v0.l, 1.0", "is a 16-bit integer"},
           {"gfx1100", "v_add_f16 v0.h, v1, v2", "needs .l or .h"},
           {"gfx1100", "v_fma_mix_f32 v0, v1, 100.0, v2", "another format"},
           {"gfx1201", "s_cmp_lt_f16 s0, 100.0", "another format"},
           {"gfx1100", "v_add_f64 v[0:1], v[0:1], neg(0x7ff80000)", "written as a float"},
       }) {
    EXPECT_THAT([&] { parse_strictly(example.line, target_of(example)); },
                testing::ThrowsMessage<Error>(testing::HasSubstr(example.meaning)))
        << example.line;
  }
}

}  // namespace
}  // namespace lanewise::isa
