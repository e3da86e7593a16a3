// One instruction of inline assembly at a time, from lanewise and from llc, on the emulator.
// --gtest_random_seed varies the samples; with --gtest_shuffle, so does each turn of --gtest_repeat.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>

#include "driver/compile.h"
#include "emulator/emulator.h"
#include "helpers.h"
#include "isa/request.h"
#include "isa/rules.h"
#include "memory_file.h"
#include "reassemble.h"
#include "respeller.h"
#include "sampler.h"
#include "support/error.h"
#include "support/format.h"

namespace lanewise::isa {
namespace {

constexpr unsigned kKernels = 120;
constexpr unsigned kItems = 64;
constexpr unsigned kDwordsPerItem = 128;
constexpr std::string_view kModuleStart = "target triple = \"amdgcn-amd-amdhsa\"\n";

/// The scalar registers that llc never keeps for itself, and how many of each file the samples share.
constexpr Reg kFirstSgpr = sgpr(40);
constexpr unsigned kSgprs = 16;
constexpr Reg kSccCopy = kFirstSgpr + 2 * kSgprs;
constexpr unsigned kVgprs = 32;

/// Inline constants of each type, and numbers that are nearly so.
constexpr auto kEdgeValues = std::to_array<uint32_t>(
    {0,          1,          64,         0xffffffff, 0xfffffff0, 0xffff,    0xfff0,
     0x10001,    0x3c00,     0x3c003c00, 0x3c000000, 0xc000,     0x3f80,    0x3f800000,
     0xc0000000, 0x80000000, 0x3ff00000, 0x3e22f983, 0x3118,     0x42c85640});

/// Whether the results depend on nothing but the operands and SCC.
bool is_arithmetic(const InstInfo& row) {
  using enum Trait;
  const bool computes = row.unit == Unit::salu || is_vector_alu(row.format);
  return computes && row.use_count != 0 && row.immediate != Immediate::hardware_register &&
         !row.traits.has_any({side_effects, reads_m0, writes_mode});
}

void move_to_shared_registers(Operand& operand) {
  const Reg reg = operand.reg;
  if (reg.is_vgpr() || reg.is_agpr()) {
    operand.reg = (reg.is_vgpr() ? vgpr : agpr)(reg.code % kVgprs);
  } else if (reg < kVcc || (reg >= kFirstTrapRegister && reg < kNull) || reg == kM0) {
    operand.reg = kFirstSgpr + reg.code % kSgprs;
  }
}

std::string name_of(Reg reg) {
  if (reg == kVcc || reg == kVccHi) return reg == kVcc ? "vcc_lo" : "vcc_hi";
  return format_text("{}{}", reg.is_agpr() ? 'a' : reg.is_vgpr() ? 'v' : 's', reg.code % Reg::kFirstVgpr);
}

struct Kernel {
  std::string name;
  std::string call;  ///< What a failure shows.
  std::string body;  ///< It has the lane's `%id` and `%row`, and `%uniform`.

  std::string text() const {
    return format_text(
        "define amdgpu_kernel void @{0}(ptr addrspace(1) %rows, ptr addrspace(4) %uniform) "
        "\"amdgpu-flat-work-group-size\"=\"{1},{1}\" {{\n%id = call i32 @llvm.amdgcn.workitem.id.x()\n"
        "%row = getelementptr [{2} x i32], ptr addrspace(1) %rows, i32 %id\n{3}ret void\n}}\n",
        name, kItems, kDwordsPerItem, body);
  }
};

/// Gives each register of an instruction a value, and stores each that it writes.
class BodyWriter {
 public:
  BodyWriter(const std::string& line, Target target, std::mt19937& random) : assembly_(line) {
    const Inst inst = parse_lines(line, target).at(0).inst;
    const InstInfo& row = info(inst.op, target);
    for (unsigned i = 0; i < row.use_count; ++i) add(inputs_, inst.uses[i].reg, use_dwords(inst, i, target));
    for (unsigned i = 0; i < row.def_count; ++i) add(outputs_, inst.defs[i].reg, def_dwords(inst, i, target));
    if (row.traits.has(Trait::reads_vcc)) add(inputs_, kVcc, target.lane_mask_dwords());
    if (row.traits.has_any({Trait::reads_scc, Trait::writes_scc}) ||
        std::ranges::count(inst.uses, kScc, &Operand::reg) != 0) {
      assembly_ =
          format_text("s_bitcmp1_b32 {0}, 0\\0A{1}\\0As_cselect_b32 {0}, 1, 0", name_of(kSccCopy), line);
      outputs_.insert(kSccCopy);
    }
    // A branch makes the statement opaque, which takes another way through the compiler.
    if (random() % 3 == 0) assembly_ += "\\0As_branch 0";
    if (outputs_.empty()) fail("it has no result");
    inputs_.insert(outputs_.begin(), outputs_.end());
    write(random);
  }

  std::string body() const { return body_; }
  std::string call() const { return call_; }

 private:
  static void add(std::set<Reg>& set, Reg first, unsigned dwords) {
    if (!holds_value(first)) return;
    if (first < kFirstSgpr || (first >= kSccCopy && first < kVcc) || first == kM0)
      fail("llc may keep this register");
    for (unsigned i = 0; i < dwords; ++i) set.insert(first + i);
  }

  /// A constant, a uniform value or one for each lane, since selection treats each in its own way.
  std::string input(Reg reg, std::mt19937& random) {
    const unsigned kind = random() % (reg.is_scalar() ? 2 : 4);
    // llc fails if a scalar and a vector register are given one value.
    const size_t edge = (2 * random() + (reg.is_scalar() == has_odd_scalars_ ? 1 : 0)) % kEdgeValues.size();
    if (kind == 0) return std::to_string(static_cast<int32_t>(kEdgeValues[edge]));
    body_ += format_text("%{0}.at = getelementptr i32, {1}, i32 {2}\n%{0} = load i32, {3} %{0}.at\n",
                         name_of(reg), kind == 1 ? "ptr addrspace(4) %uniform" : "ptr addrspace(1) %row",
                         loads_++, kind == 1 ? "ptr addrspace(4)" : "ptr addrspace(1)");
    return "%" + name_of(reg);
  }

  void write(std::mt19937& random) {
    has_odd_scalars_ = random() % 2 != 0;
    std::string type;
    std::string constraints;
    std::string arguments;
    for (const Reg reg : outputs_) {
      type += type.empty() ? "i32" : ", i32";
      constraints += format_text("={{{}}},", name_of(reg));
    }
    if (outputs_.size() > 1) type = "{" + type + "}";
    for (const Reg reg : inputs_) {
      constraints += format_text("{{{}}},", name_of(reg));
      arguments += (arguments.empty() ? "i32 " : ", i32 ") + input(reg, random);
    }
    // llc does not look into assembly for hazards.
    constexpr std::string_view kPause = "s_nop 7\\0As_nop 7\\0As_nop 7";
    call_ = format_text("{} ({})", assembly_, arguments);
    body_ += format_text("%all = call {0} asm sideeffect \"{1}\\0A{2}\\0A{1}\", \"{3}~{{scc}}\"({4})\n", type,
                         kPause, assembly_, constraints, arguments);
    for (unsigned i = 0; i < outputs_.size(); ++i) {
      body_ += format_text(
          "%out{} = {}\n", i,
          outputs_.size() > 1 ? format_text("extractvalue {} %all, {}", type, i) : "add i32 %all, 0");
      body_ += format_text(
          "%to{0} = getelementptr i32, ptr addrspace(1) %row, i32 {0}\nstore i32 %out{0}, ptr addrspace(1) "
          "%to{0}\n",
          i);
    }
  }

  std::string assembly_;
  std::set<Reg> inputs_;
  std::set<Reg> outputs_;
  std::string body_;
  unsigned loads_ = 0;
  bool has_odd_scalars_ = false;
  std::string call_;
};

class Execution : public testing::TestWithParam<Target> {
 protected:
  Execution() {
    for (uint8_t& byte : memory_) byte = random_();
    for (size_t row = 0; row < kTable.size(); ++row) {
      const auto op = static_cast<Op>(row);
      // Compares are a third of the rows, and much alike.
      const bool is_spare = info(op).format == Format::vopc && random_() % 8 != 0;
      if (is_available(op, target_) && is_arithmetic(info(op, target_)) && !is_spare) ops_.push_back(op);
    }
  }

  std::string any_line() {
    const Op op = ops_[random_() % ops_.size()];
    const std::vector<Form> forms = forms_of(op, target_);
    Inst inst = sampler_.legal_sample(op, forms[random_() % forms.size()]);
    std::ranges::for_each(inst.defs, move_to_shared_registers);
    std::ranges::for_each(inst.uses, move_to_shared_registers);
    const std::string line = print({inst}, target_);
    return random_() % 4 == 0 ? line : respeller_.respell(line, op);
  }

  CompileOptions options() {
    return {.processor = std::string(target_.processor->name),
            .wave_size = target_.wave_size,
            .optimization_level = random_() % 4 == 0 ? 0U : 3U,
            .verify = true,
            .time_passes = false};
  }

  /// Empty if the assembly is refused.
  std::string compile_ours(const Kernel& kernel) {
    try {
      return compile(std::string(kModuleStart) + kernel.text(), options()).output;
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), testing::ContainsRegex("assembly.*not supported")) << kernel.call;
      return "";
    }
  }

  /// Its scheduler can crash on many fixed AGPRs.
  std::string compile_with_llc(const std::string& module) const {
    const random::MemoryFile source(module);
    const random::MemoryFile object;
    const random::MemoryFile linked;
    random::run_command(
        "llc", format_text(
                   "llc-22 -O1 -enable-misched=0 -mcpu={} -mattr={}+wavefrontsize{} -filetype=obj <{} >{} && "
                   "ld.lld-22 --threads=1 -shared {} -o - >{}",
                   target_.processor->name, target_.has(Feature::register_halves) ? "+real-true16," : "",
                   target_.wave_size, source.path(), object.path(), object.path(), linked.path()));
    return linked.contents();
  }

  std::vector<uint8_t> results_of(const std::string& code, const Kernel& kernel) const {
    const emulator::Argument buffer{emulator::Argument::Kind::buffer, memory_};
    emulator::Launch launch{.kernel = kernel.name,
                            .global_size = {kItems, 1, 1},
                            .local_size = {kItems, 1, 1},
                            .arguments = {buffer, buffer}};
    emulator::run(code, launch);
    return std::move(launch.arguments[0].bytes);
  }

  void expect_same_results(const std::vector<Kernel>& kernels) {
    std::string module =
        std::string(kModuleStart) + "@tile = addrspace(3) global [1024 x i32] poison, align 16\n";
    for (const Kernel& kernel : kernels) module += kernel.text();
    const std::string ours = compile(module, options()).output;
    const std::string reference = compile_with_llc(module);
    for (const Kernel& kernel : kernels)
      EXPECT_TRUE(results_of(ours, kernel) == results_of(reference, kernel)) << kernel.call;
  }

  Target target_ = GetParam();
  unsigned seed_ = 100 * (GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed()
                                                  : GTEST_FLAG_GET(random_seed)) +
                   target_.processor->elf_machine;
  std::mt19937 random_{seed_};
  Sampler sampler_{target_, seed_};
  Respeller respeller_{seed_};
  std::vector<Op> ops_;
  std::vector<uint8_t> memory_ = std::vector<uint8_t>(4 * kItems * kDwordsPerItem);
};

TEST_P(Execution, OneInstructionGivesWhatItGivesInLlcsCode) {
  std::vector<Kernel> kernels;
  std::vector<std::string> codes;
  while (kernels.size() < kKernels) {
    try {
      const std::string line = any_line();
      encoded(parse_lines(line, target_).at(0), target_);
      const BodyWriter writer(line, target_, random_);
      kernels.push_back({format_text("k{}", kernels.size()), writer.call(), writer.body()});
    } catch (const Error&) {
      continue;
    }
    codes.push_back(compile_ours(kernels.back()));
    if (!codes.back().empty()) continue;
    kernels.pop_back();
    codes.pop_back();
  }
  std::string module(kModuleStart);
  std::string printable = module;
  for (const Kernel& kernel : kernels) {
    module += kernel.text();
    // There llvm-mc takes .l and .h only with an option, and then refuses other things.
    const bool names_halves = testing::Value(kernel.call, testing::ContainsRegex("[]0-9]\\.[lh]|op_sel"));
    if (!names_halves || !target_.has(Feature::tools_miss_halves)) printable += kernel.text();
  }
  EXPECT_NO_THROW(random::check_assembly_text(printable, options()));
  const std::string reference = compile_with_llc(module);
  unsigned compared = 0;
  for (size_t index = 0; index < kernels.size(); ++index) {
    const Kernel& kernel = kernels[index];
    std::vector<uint8_t> wanted;
    try {
      wanted = results_of(reference, kernel);
      EXPECT_TRUE(results_of(codes[index], kernel) == wanted) << kernel.call;
      ++compared;
    } catch (const Error& error) {
      // The emulator has no model of some instructions, and faults where the hardware's result is unknown.
      EXPECT_TRUE(wanted.empty()) << kernel.call << ": " << error.what();
    }
  }
  EXPECT_GT(compared, kKernels * 3 / 4);
}

TEST_P(Execution, TextAndConstantsAreReadAsByLlc) {
  struct Case {
    std::string_view text;
    std::string_view constraint;
    std::string_view argument;
  };
  std::vector<Kernel> kernels;
  for (const Case& test : std::initializer_list<Case>{
           {"v_mov_b32 $0, $1", "i", "i16 -17"},
           {"v_mov_b32 $0, $1", "n", "i8 -100"},
           {"v_mov_b32 $0, $1", "i", "i1 true"},
           {"v_mov_b32 $0, $1", "I", "i16 -16"},
           {"v_mov_b32 $0, $1", "J", "i16 -17"},
           {"v_mov_b32 $0, ${1:c}", "J", "i32 -17"},
           {"v_mov_b32 $0, $1", "B", "i16 -300"},
           {"v_mov_b32 $0, ${1:r}", "C", "i16 -300"},
           {"v_mov_b32 $0, $1", "Ji", "i16 -17"},
           {"v_mov_b32 $0, $1", "A", "float -4.0"},
           {"v_mov_b32 $0, $1", "C", "float -3.0"},
           {"v_bfe_u32 $0, $1, 4, 12", "vI", "i32 123456"},
           {"v_bfe_u32 $0, $1, 4, 12", "sA", "float 1.001953125"},
           {"v_cvt_i32_f64 $0, $1", "vi", "double 100.25"},
           {"v_cvt_i32_f64 $0, $1", "A", "double -4.0"},
           {"v_mov_b32 $0, 0$1", "i", "i32 17"},
           {"v_mov_b32 $0, $1 ; /*\\0Av_not_b32 $0, $0 ; */", "v", "i32 %id"},
           {"v_mov_b32 $0, $1 // /*\\0Av_not_b32 $0, $0", "v", "i32 %id"},
           {"# /*\\0Av_not_b32 $0, $1", "v", "i32 %id"},
           {"v_mov_b32 $0, $1 ; first\\0Dv_not_b32 $0, $0", "v", "i32 %id"},
           {"v_not_b32 /* ; \\0A */ $0, $1 ; v_not_b32 $0, $0", "v", "i32 %id"},
           {"V_NOT_B32_E64 $0, $1\\0D\\0A", "v", "i32 %id"},
       }) {
    if (test.argument.starts_with("i16") && !target_.has(Feature::arithmetic_16_bit)) continue;
    const std::string call =
        format_text(R"(call i32 asm "{}", "=v,{}"({}))", test.text, test.constraint, test.argument);
    kernels.push_back({format_text("k{}", kernels.size()), call,
                       "%r = " + call + "\nstore i32 %r, ptr addrspace(1) %row\n"});
  }
  expect_same_results(kernels);
}

TEST_P(Execution, AccessesKeepTheirOffsetsAndOperands) {
  // v[40:41] is the lane's row, v42 its place in LDS, v43 the row's offset from s[40:41], and v[44:47] data.
  constexpr std::string_view kBody = R"(
    %place = getelementptr [16 x i32], ptr addrspace(3) @tile, i32 %id
    %old = load <16 x i32>, ptr addrspace(1) %row, align 4
    store <16 x i32> %old, ptr addrspace(3) %place, align 16
    %data = shufflevector <16 x i32> %old, <16 x i32> poison, <4 x i32> <i32 4, i32 2, i32 9, i32 7>
    %offset = mul i32 %id, {1}
    %r = call <4 x i32> asm sideeffect "{0}", "={{v[44:47]}},0,{{v[40:41]}},{{v42}},{{v43}},{{s[40:41]}},~{{memory}}"(
        <4 x i32> %data, ptr addrspace(1) %row, ptr addrspace(3) %place, i32 %offset, ptr addrspace(1) %rows)
    %new = load <16 x i32>, ptr addrspace(3) %place, align 16
    %second = getelementptr <16 x i32>, ptr addrspace(1) %row, i32 1
    %third = getelementptr <16 x i32>, ptr addrspace(1) %row, i32 2
    store <16 x i32> %new, ptr addrspace(1) %second, align 4
    store <4 x i32> %r, ptr addrspace(1) %third, align 4
  )";
  const bool is_gfx12 = target_.has(Feature::split_counters);
  const std::string_view wait = is_gfx12 ? "s_wait_loadcnt_dscnt 0" : "s_waitcnt 0";
  const std::string returns = is_gfx12                                 ? " th:TH_ATOMIC_RETURN"
                              : target_.has(Feature::scope_cache_bits) ? " sc0"
                                                                       : " glc";
  std::vector<Kernel> kernels;
  for (const std::string& line : std::vector<std::string>{
           "ds_load_2addr_b32 v[44:45], v42 offset0:3 offset1:010",
           "ds_store_2addr_b64 v42, v[46:47], v[44:45] offset0:1 offset1:5",
           "ds_load_u16_d16_hi v44, v42 offset:6",
           "ds_load_i8_d16 v45, v42 offset:9",
           "ds_store_b8_d16_hi v42, v46 offset:3",
           "ds_mskor_rtn_b32 v44, v42, v45, v46 offset:8",
           "ds_swizzle_b32 v44, v45 offset:swizzle(SWAP,4)",
           "ds_bpermute_b32 v44, v42, v45 offset:12",
           "flat_load_b64 v[46:47], v[40:41]",
           "flat_atomic_cmpswap_b32 v47, v[40:41], v[44:45]" + returns,
           "global_load_b96 v[44:46], v43, s[40:41] offset:20",
           "global_load_d16_hi_b16 v44, v[40:41], off offset:2",
           "global_load_d16_u8 v47, v43, s[40:41] offset:7",
           "global_store_d16_hi_b16 v43, v45, s[40:41] offset:10",
           "global_atomic_add_u32 v[40:41], v44, off offset:4",
           "global_atomic_cmpswap_b32 v44, v43, v[44:45], s[40:41] offset:8" + returns,
       }) {
    const auto op = op_named(line.substr(0, line.find(' ')));
    if (!op) FAIL() << line;
    if (!is_available(*op, target_)) continue;
    const std::string limit = target_.has(Feature::lds_needs_m0) ? "s_mov_b32 m0, -1\\0A" : "";
    const std::string text =
        format_text("{1}\\0A{2}s_nop 7\\0A{0}\\0A{1}", print(parse(line, target_), target_), wait, limit);
    kernels.push_back(
        {format_text("k{}", kernels.size()), line, format_text(kBody, text, 4 * kDwordsPerItem)});
  }
  expect_same_results(kernels);
}

INSTANTIATE_TEST_SUITE_P(Targets, Execution, testing::ValuesIn(one_of_each_family()), kNameOfTest);

}  // namespace
}  // namespace lanewise::isa
