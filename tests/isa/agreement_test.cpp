// Every row, in every form, against llvm-mc and against itself. --gtest_random_seed varies the samples.

#include <gtest/gtest.h>

#include <algorithm>

#include "helpers.h"
#include "isa/rules.h"
#include "isa/spelling.h"
#include "llvm_mc.h"
#include "sampler.h"
#include "support/error.h"
#include "support/format.h"

namespace lanewise::isa {
namespace {

constexpr unsigned kSamplesPerForm = 6;
constexpr unsigned kAttempts = 5000;
constexpr unsigned kMostFailures = 40;

struct Batch {
  std::vector<Issue> issues;
  std::vector<std::string> lines;
  std::vector<Code> codes;
  /// What was refused for reading too many scalar values.
  std::vector<std::string> over_the_bus;

  /// False if the issue is illegal.
  bool add(const Issue& issue, Target target) {
    if (!issue.paired && !is_encodable(issue.inst, target)) {
      note_refusal(issue.inst, target);
      return false;
    }
    codes.push_back(encoded(issue, target));
    issues.push_back(issue);
    lines.push_back(print(issue, target));
    return true;
  }

  void note_refusal(const Inst& inst, Target target) {
    ConstantBus bus;
    if (is_vector_alu(format_of(inst.op, target))) bus.add(inst, target);
    if (bus.reads() > constant_bus_limit(inst.op, target)) over_the_bus.push_back(print({inst}, target));
  }
};

/// llvm-mc's assembler refuses a few lines that its disassembler writes: those with neg or abs on an f64
/// literal, and v_fmac_f16_e64 into an upper half. No text can match both, so such a line is replaced by what
/// we print for it.
std::vector<Reply> disassemble(const Batch& batch, Target target) {
  // It has no disassembler for gfx7, so there the assembler's own text stands in.
  if (target.generation() == Generation::gfx7) return llvm_assemble(batch.lines, target);
  std::vector<Reply> replies = llvm_disassemble(batch.codes, target);
  std::vector<Reply*> differing;
  std::vector<std::string> lines;
  for (size_t index = 0; index < replies.size(); ++index) {
    if (replies[index].code.empty() || replies[index].text == batch.lines[index]) continue;
    differing.push_back(&replies[index]);
    lines.push_back(replies[index].text);
  }
  const std::vector<Reply> again = llvm_assemble(lines, target);
  for (size_t index = 0; index < lines.size(); ++index) {
    if (!again[index].code.empty()) continue;
    try {
      differing[index]->text = print(parse(lines[index], target), target);
    } catch (const Error& error) {
      differing[index]->text += format_text(" ({})", error.what());
    }
  }
  return replies;
}

/// Empty if all is well.
std::string disagreement(const Issue& issue, const std::string& line, const Code& code, const Reply& assembly,
                         const Reply& disassembly, Target target) {
  if (assembly.code != code) {
    return format_text("llvm-mc assembles it to {} ({}), not {}", testing::PrintToString(assembly.code),
                       assembly.text, testing::PrintToString(code));
  }
  // Up to gfx9 an image's address has no width in the encoding, so a disassembler guesses.
  const bool is_guess =
      info(issue.inst.op).format == Format::mimg && target.in_range(Generation::gfx7, Generation::gfx9);
  if ((is_guess ? assembly : disassembly).text != line)
    return "llvm-mc disassembles it as " + disassembly.text;
  const std::optional<Decoded> decoded = decode(code, target);
  if (!decoded || decoded->dwords != code.size() || static_cast<const Issue&>(*decoded) != issue) {
    return "it decodes as something else";
  }
  if (decode(std::span(code).first(code.size() - 1), target)) return "it decodes when cut short";
  return parse_strictly(line, target) == issue ? "" : "it parses as something else";
}

void expect_agreement(const Batch& batch, Target target) {
  const std::vector<Reply> assemblies = llvm_assemble(batch.lines, target);
  const std::vector<Reply> disassemblies = disassemble(batch, target);
  unsigned failures = 0;
  Op last_failed = Op::count;
  for (size_t index = 0; index < batch.issues.size() && failures < kMostFailures; ++index) {
    const Issue& issue = batch.issues[index];
    const std::string problem = disagreement(issue, batch.lines[index], batch.codes[index], assemblies[index],
                                             disassemblies[index], target);
    if (problem.empty() || issue.inst.op == last_failed) continue;
    ADD_FAILURE() << batch.lines[index] << ": " << problem;
    last_failed = issue.inst.op;
    ++failures;
  }
}

void expect_refusal(const std::vector<std::string>& lines, Target target) {
  ASSERT_FALSE(lines.empty());
  for (const Reply& reply : llvm_assemble(lines, target)) {
    EXPECT_TRUE(reply.code.empty()) << "only llvm-mc accepts " << reply.text;
  }
}

std::vector<Target> every_target() {
  std::vector<Target> targets;
  for (const Processor& processor : processors()) {
    targets.push_back({&processor, 64});
    if (processor.features.has(Feature::wave32)) targets.push_back({&processor, 32});
  }
  return targets;
}

/// Whether no earlier processor has the same rows. The others get one sample of each form.
bool is_first_of_its_kind(Target target) {
  const auto same = [&](const Processor& other) {
    return other.generation == target.generation() && other.extensions == target.processor->extensions;
  };
  return &*std::ranges::find_if(processors(), same) == target.processor;
}

class Agreement : public testing::TestWithParam<Target> {};

TEST_P(Agreement, EveryRowInEveryForm) {
  const Target target = GetParam();
  const unsigned samples = is_first_of_its_kind(target) ? kSamplesPerForm : 1;
  Sampler sampler(target,
                  target.wave_size + 100 * target.processor->elf_machine + GTEST_FLAG_GET(random_seed));
  Batch batch;
  for (size_t row = 0; row < kTable.size(); ++row) {
    const auto op = static_cast<Op>(row);
    for (const Form form : forms_of(op, target)) {
      unsigned legal = 0;
      for (unsigned attempt = 0; attempt < kAttempts && legal < samples; ++attempt) {
        legal += batch.add({sampler.sample(op, form)}, target);
      }
      EXPECT_EQ(legal, samples) << kTable[row].name << " in form " << static_cast<int>(form);
    }
  }
  expect_agreement(batch, target);
  expect_refusal(batch.over_the_bus, target);
}

INSTANTIATE_TEST_SUITE_P(Targets, Agreement, testing::ValuesIn(every_target()), kNameOfTest);

void expect_pairs_to_agree(Target target) {
  using enum Op;
  std::vector either{v_fmac_f32, v_fmaak_f32,        v_fmamk_f32,      v_mul_f32,     v_add_f32,
                     v_sub_f32,  v_subrev_f32,       v_mov_b32,        v_cndmask_b32, v_max_f32,
                     v_min_f32,  v_mul_dx9_zero_f32, v_dot2acc_f32_f16};
  std::erase_if(either, [&](Op op) { return !is_available(op, target); });
  std::vector second = either;
  second.insert(second.end(), {v_add_nc_u32, v_lshlrev_b32, v_and_b32});
  Sampler sampler(target, GTEST_FLAG_GET(random_seed));
  Batch batch;
  std::vector<std::string> refused;
  for (const Op x_op : either) {
    for (const Op y_op : second) {
      unsigned legal = 0;
      for (unsigned attempt = 0; attempt < kAttempts && legal < kSamplesPerForm; ++attempt) {
        const Inst x = sampler.sample(x_op, Form::native);
        Inst y = sampler.sample(y_op, Form::native);
        if (has_literal(x) && has_literal(y) && attempt % 4 != 0) y.literal = x.literal;
        if (can_pair(x, y, target)) {
          legal += batch.add({x, y}, target);
        } else {
          refused.push_back(print({x, y}, target));
        }
      }
      EXPECT_EQ(legal, kSamplesPerForm) << info(x_op).name << " with " << info(y_op).name;
    }
  }
  expect_agreement(batch, target);
  expect_refusal(refused, target);
}

TEST(DualAgreement, EveryPairOfDualOperations) {
  expect_pairs_to_agree(gfx1100());
  expect_pairs_to_agree(target_named("gfx1201", 32));
}

TEST(RandomWords, WhateverDecodesEncodesAndParsesToTheSame) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  const std::vector<Target> targets = every_target();
  unsigned count = 0;
  for (unsigned attempt = 0; attempt < 100000; ++attempt) {
    const Target target = targets[attempt % targets.size()];
    Code code(4);
    for (uint32_t& word : code) word = random();
    const std::optional<Decoded> decoded = decode(code, target);
    if (!decoded) continue;
    ++count;
    const std::string line = print(*decoded, target);
    ASSERT_EQ(decode(encoded(*decoded, target), target), decoded) << line << " on " << target.processor->name;
    ASSERT_EQ(print(decode(assembled(line, target), target).value_or(Decoded{}), target), line)
        << target.processor->name;
  }
  EXPECT_GT(count, 30000);
}

}  // namespace
}  // namespace lanewise::isa
