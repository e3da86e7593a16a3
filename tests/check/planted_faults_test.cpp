// Plants faults in the real allocator's output. One that the checker lets pass must be harmless: the kernel
// must give the same results on the emulator.

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "codegen/passes.h"
#include "driver/ir_runner.h"
#include "emulator/emulator.h"
#include "frontend/llvm/translate.h"
#include "mir/builder.h"
#include "mir/check_allocation.h"
#include "mir/verify.h"
#include "object/write.h"
#include "support/error.h"
#include "support/format.h"

namespace lanewise {
namespace {

using Random = std::mt19937;

constexpr unsigned kLanes = 64, kVariables = 32;

/// Nested ifs and loops over variables, of which the odd ones differ by lane. With `narrow`, those are bytes
/// and halves.
class Program {
 public:
  Program(unsigned seed, bool narrow) : random_(seed), narrow_(narrow) {
    text_ =
        "target triple = \"amdgcn-amd-amdhsa\"\n"
        "define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %uniform) {\n"
        "%varying = call i32 @llvm.amdgcn.workitem.id.x()\n";
    for (unsigned i = 0; i < kVariables; ++i) {
      text_ += format_text("%x{} = alloca i{}, addrspace(5)\n", i, bits_of(i));
      store(i, emit(format_text("mul i32 {}, {}", i % 2 != 0 ? "%varying" : "%uniform", random_() / 2)));
    }
    for (unsigned i = 0; i < 6; ++i) nest();
    std::string sum = "0";
    for (unsigned i = 0; i < kVariables; ++i) sum = mix(sum, load(i));
    text_ += format_text(
        "%at = getelementptr i32, ptr addrspace(1) %out, i32 %varying\n"
        "store i32 {}, ptr addrspace(1) %at\nret void\n}}\n",
        sum);
  }

  const std::string& text() const { return text_; }

 private:
  std::string emit(const std::string& operation) {
    text_ += format_text("%t{} = {}\n", ++names_, operation);
    return format_text("%t{}", names_);
  }
  unsigned bits_of(unsigned index) const { return !narrow_ || index % 2 == 0 ? 32 : index % 8 == 1 ? 8 : 16; }
  std::string load(unsigned index) {
    const std::string value = emit(format_text("load i{}, ptr addrspace(5) %x{}", bits_of(index), index));
    return bits_of(index) == 32 ? value : emit(format_text("zext i{} {} to i32", bits_of(index), value));
  }
  void store(unsigned index, std::string value) {
    if (bits_of(index) != 32) value = emit(format_text("trunc i32 {} to i{}", value, bits_of(index)));
    text_ += format_text("store i{} {}, ptr addrspace(5) %x{}\n", bits_of(index), value, index);
  }
  std::string mix(const std::string& left, const std::string& right) {
    return emit(format_text("add i32 {}, {}", emit(format_text("mul i32 {}, 77777", left)), right));
  }

  void assign(bool divergent) {
    for (unsigned count = 0; count < 4; ++count) {
      const unsigned target = random_() % kVariables | divergent;
      const unsigned other = (target + 2 * (random_() % kVariables)) % kVariables;
      const std::string old = load(target);
      const std::string value = random_() % 2 == 0 ? mix(old, load(other)) : old;
      store(target, load(other));
      store(other, value);
    }
  }

  /// A loop around an if. Either may diverge.
  void nest() {
    const unsigned id = ++names_, bound = random_() % kVariables, test = random_() % kVariables;
    const std::string trips = emit(format_text("lshr i32 {}, 30", load(bound)));
    text_ += format_text(
        "br label %pre{0}\npre{0}:\nbr label %top{0}\ntop{0}:\n"
        "%i{0} = phi i32 [0, %pre{0}], [%next{0}, %join{0}]\n",
        id);
    assign(bound % 2 != 0);
    text_ += format_text("br i1 {1}, label %then{0}, label %join{0}\nthen{0}:\n", id,
                         emit(format_text("icmp slt i32 {}, 0", load(test))));
    assign((bound | test) % 2 != 0);
    text_ += format_text(
        "store volatile i32 0, ptr addrspace(1) %out\nbr label %join{0}\njoin{0}:\n"
        "%next{0} = add i32 %i{0}, 1\n%more{0} = icmp ult i32 %i{0}, {1}\n"
        "br i1 %more{0}, label %top{0}, label %end{0}\nend{0}:\n",
        id, trips);
  }

  Random random_;
  bool narrow_;
  std::string text_;
  unsigned names_ = 0;
};

bool is_copy(const mir::Inst& inst) {
  using enum mir::Pseudo;
  return inst.pseudo == parallel_copy || inst.pseudo == spill || inst.pseudo == reload;
}

/// Changes the instruction at `index`, and returns whether it could.
using Fault = bool (*)(std::vector<mir::Inst*>& insts, size_t index, Random& random);

bool change_register(std::vector<mir::Inst*>& insts, size_t index, Random& random) {
  const mir::Inst& inst = *insts[index];
  if (inst.def_count + inst.use_count == 0) return false;
  mir::Operand& operand = inst.operands[random() % (inst.def_count + inst.use_count)];
  if (!operand.is_values() || operand.fixed || operand.reg == isa::kScc) return false;
  operand.reg.code ^= 2 << random() % 2;
  return true;
}

bool drop_copy(std::vector<mir::Inst*>& insts, size_t index, Random&) {
  if (!is_copy(*insts[index])) return false;
  insts.erase(insts.begin() + static_cast<ptrdiff_t>(index));
  return true;
}

bool misplace_copy(std::vector<mir::Inst*>& insts, size_t index, Random& random) {
  const size_t other = index + random() % 7 - 3;
  if (!is_copy(*insts[index]) || other >= insts.size() || other == index) return false;
  mir::Inst* copy = insts[index];
  drop_copy(insts, index, random);
  insts.insert(insts.begin() + static_cast<ptrdiff_t>(other), copy);
  return true;
}

bool change_slot(std::vector<mir::Inst*>& insts, size_t index, Random&) {
  if (!is_copy(*insts[index]) || insts[index]->pseudo == mir::Pseudo::parallel_copy) return false;
  insts[index]->modifiers.offset ^= 1;
  return true;
}

/// Moves an operand of a copy, spill or reload to the other half of its register, or to another part of its
/// slot.
bool change_part(std::vector<mir::Inst*>& insts, size_t index, Random& random) {
  mir::Inst& inst = *insts[index];
  if (!is_copy(inst)) return false;
  mir::Operand& operand = inst.operands[random() % (inst.def_count + inst.use_count)];
  if (inst.modifiers.byte_sel != 0 && random() % 2 == 0) {
    inst.modifiers.byte_sel = 0;
    return true;
  }
  if (operand.byte == 0) return false;
  operand.byte ^= 2;
  return true;
}

/// Makes an instruction reach other bytes than those of its operand, or clear the rest of its result's
/// register.
bool change_selection(std::vector<mir::Inst*>& insts, size_t index, Random& random) {
  mir::Inst& inst = *insts[index];
  if (inst.is_pseudo() || inst.def_count + inst.use_count == 0) return false;
  const unsigned chosen = random() % (inst.def_count + inst.use_count);
  mir::Operand& operand = inst.operands[chosen];
  if (operand.byte == 0) return false;
  if (inst.form == isa::Form::sdwa && chosen == 0) {
    inst.modifiers.dst_unused = isa::Unused::pad;
  } else if (inst.form == isa::Form::sdwa) {
    inst.modifiers.src0_sel = inst.modifiers.src1_sel = isa::Select::byte0;
  } else if (inst.is(isa::Op::v_bfe_u32)) {
    inst.use(1) = mir::Operand::constant(0);
  } else {
    return std::exchange(operand, mir::with_modifiers_of(operand, {})).hi;
  }
  return true;
}

/// Narrow values are reached in one way with SDWA, and in another with named halves.
TargetChoice target_for(unsigned seed, bool narrow) {
  return {&processor_named(narrow && seed % 4 < 2 ? "gfx1030" : "gfx1100"), 32U << seed % 2};
}

class Subject {
 public:
  Subject(unsigned seed, bool narrow)
      : module_(frontend::translate_llvm(Program(seed, narrow).text(), {.target = target_for(seed, narrow)},
                                         causes_)),
        vgprs_(narrow ? 11 : 14) {
    const CompileOptions options;
    PassRunner runner(options);
    ModuleRunner(runner, module_).run_pipeline(causes_);
    causes_.throw_if_any();
    module_.functions.front().is_unoptimized = true;
    FunctionRunner(runner, module_, module_.functions.front()).run_pipeline();
  }

  mir::Function allocate() {
    ir::Analyses ir_analyses(module_.functions.front());
    mir::Function fn =
        codegen::select(module_, module_.functions.front(), ir_analyses, {.sgprs = 20, .vgprs = vgprs_});
    run_passes(fn, codegen::passes().first(passes_before_check()));
    return fn;
  }

  std::vector<uint8_t> run(mir::Function& fn) {
    run_passes(fn, codegen::passes().subspan(passes_before_check()));
    object::Image image{.target = fn.target};
    image.symbols.add(codegen::emit(module_.functions.front(), fn));
    using Kind = emulator::Argument::Kind;
    emulator::Launch launch{
        .kernel = "k",
        .global_size = {kLanes, 1, 1},
        .local_size = {kLanes, 1, 1},
        .arguments = {{Kind::buffer, std::vector<uint8_t>(size_t{4} * kLanes)}, {Kind::value, {3, 1, 4, 1}}}};
    emulator::run(object::write_code_object(image), launch);
    return launch.arguments[0].bytes;
  }

 private:
  static void run_passes(mir::Function& fn, std::span<const codegen::Pass> passes) {
    mir::Analyses analyses(fn);
    for (const codegen::Pass& pass : passes) pass.run(fn, analyses);
  }

  static size_t passes_before_check() {
    const auto passes = codegen::passes();
    return std::ranges::find(passes, "allocate", &codegen::Pass::name) - passes.begin() + 1;
  }

  Causes causes_;
  ir::Module module_;
  uint32_t vgprs_;
};

bool throws(void (*check)(const mir::Function&), const mir::Function& fn) {
  try {
    check(fn);
    return false;
  } catch (const InternalError&) {
    return true;
  }
}

void plant(mir::Function& fn, Fault fault, Random& random) {
  for (unsigned attempt = 0; attempt < 10000; ++attempt) {
    std::vector<mir::Inst*>& insts = fn[mir::BlockId(random() % fn.blocks.size())].insts;
    if (fault(insts, random() % insts.size(), random)) return;
  }
  FAIL() << "the fault fits nowhere";
}

void expect_caught_or_harmless(Fault fault, bool narrow = false) {
  unsigned caught = 0, harmless = 0;
  for (unsigned seed = 0; seed < (narrow ? 7 : 10); ++seed) {
    Subject subject(seed, narrow);
    mir::Function original = subject.allocate();
    if (narrow && !original.has_narrow_values) continue;  // Packing would have gained nothing.
    mir::check_allocation(original);
    const std::vector<uint8_t> expected = subject.run(original);
    Random random(seed);
    for (unsigned round = 0; round < 25; ++round) {
      mir::Function fn = subject.allocate();
      plant(fn, fault, random);
      if (throws(mir::verify, fn)) continue;
      if (throws(mir::check_allocation, fn)) {
        ++caught;
      } else {
        ++harmless;
        EXPECT_EQ(subject.run(fn), expected) << "seed " << seed << ", round " << round;
      }
    }
  }
  fmt::print("{} caught, {} harmless\n", caught, harmless);
  EXPECT_GT(caught, 50U);
}

TEST(PlantedFaults, ChangedRegister) { expect_caught_or_harmless(change_register); }
TEST(PlantedFaults, DroppedCopy) { expect_caught_or_harmless(drop_copy); }
TEST(PlantedFaults, MisplacedCopy) { expect_caught_or_harmless(misplace_copy); }
TEST(PlantedFaults, WrongSlot) { expect_caught_or_harmless(change_slot); }
TEST(PlantedFaults, ChangedRegisterOfAPart) { expect_caught_or_harmless(change_register, true); }
TEST(PlantedFaults, DroppedCopyOfAPart) { expect_caught_or_harmless(drop_copy, true); }
TEST(PlantedFaults, WrongPart) { expect_caught_or_harmless(change_part, true); }
TEST(PlantedFaults, WrongSelection) { expect_caught_or_harmless(change_selection, true); }

}  // namespace
}  // namespace lanewise
