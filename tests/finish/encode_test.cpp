#include "codegen/encode/encode.h"

#include <gmock/gmock.h>

#include <cstring>

#include "codegen/passes.h"
#include "isa/codec.h"
#include "listing.h"
#include "support/error.h"

namespace lanewise::codegen {
namespace {

object::Symbol encoded(const mir::Function& fn) { return encode_function(fn, make_safe); }

Lines disassemble(const mir::Function& fn) {
  const object::Symbol symbol = encoded(fn);
  std::vector<uint32_t> words(symbol.bytes.size() / sizeof(uint32_t));
  std::memcpy(words.data(), symbol.bytes.data(), symbol.bytes.size());
  Lines lines;
  for (std::span<const uint32_t> rest = words; !rest.empty();) {
    const std::optional<isa::Decoded> issue = isa::decode(rest, fn.target);
    if (!issue) fail("the code does not decode");
    if (issue->inst.op != isa::Op::v_nop) lines.push_back(isa::print(*issue, fn.target));
    rest = rest.subspan(issue->dwords);
  }
  return lines;
}

/// Makes the first instruction of b1, a v_nop, this many.
mir::Function padded(std::string_view code, unsigned dwords, std::string_view header = "gfx1100 wave32") {
  mir::Function fn = allocated(code, header);
  std::vector<mir::Inst*>& insts = fn[mir::BlockId(1)].insts;
  insts.insert(insts.begin(), dwords - 1, insts.front());
  return fn;
}

TEST(Encode, NoBranchGoesToTheNextBlockOrAnEmptyOne) {
  EXPECT_EQ(disassemble(allocated(R"(
      s_cbranch_scc1 -> b2
      s_branch -> b1
    b1:
      s_branch -> b4
    b2:
      v0 = v_mov_b32 1000 [paired]
      v1 = v_mov_b32 v2
      s_cbranch_execz -> b4
      s_branch -> b3
    b3:
      s_branch -> b2
    b4:)")),
            (Lines{"s_cbranch_scc0 4", "v_dual_mov_b32 v0, 0x3e8 :: v_dual_mov_b32 v1, v2",
                   "s_cbranch_execnz 65532", "s_endpgm"}));
}

TEST(Encode, KeepsAnEmptyEndlessLoop) {
  EXPECT_EQ(disassemble(allocated("s_branch -> b1\nb1:\ns_branch -> b2\nb2:\ns_branch -> b1\nb3:")),
            (Lines{"s_branch 65535", "s_endpgm"}));
}

constexpr const char* kSkip = "s_cbranch_vccz -> b2\ns_branch -> b1\nb1:\nv_nop\ns_branch -> b2\nb2:\n";

TEST(Encode, LengthensAForwardBranchOnlyPastItsReach) {
  EXPECT_EQ(disassemble(padded(kSkip, 32767)), (Lines{"s_cbranch_vccz 32767", "s_endpgm"}));
  const mir::Function fn = padded(std::string(kSkip) + "s2 = s_mov_b32 0", 32768);
  EXPECT_EQ(disassemble(fn),
            (Lines{"s_cbranch_vccnz 5", "s_getpc_b64 s[4:5]", "s_add_u32 s4, s4, 0x20010",
                   "s_addc_u32 s5, s5, 0", "s_setpc_b64 s[4:5]", "s_mov_b32 s2, 0", "s_endpgm"}));
  EXPECT_EQ(encoded(fn).kernel.value_or(object::Kernel()).resources.sgprs, 6);
}

TEST(Encode, LengthensABackwardBranchAndLeavesShortOnes) {
  constexpr const char* loop = R"(
      s_branch -> b1
    b1:
      v_nop
      s_cbranch_scc1 -> b3
      s_branch -> b2
    b2:
      s_nop
      s_branch -> b1
    b3:)";
  EXPECT_EQ(disassemble(padded(loop, 32765)),
            (Lines{"s_cbranch_scc1 2", "s_nop 0", "s_branch 32768", "s_endpgm"}));
  EXPECT_EQ(disassemble(padded(loop, 32766)),
            (Lines{"s_cbranch_scc1 6", "s_nop 0", "s_getpc_b64 s[0:1]", "s_add_u32 s0, s0, 0xfffdfffc",
                   "s_addc_u32 s1, s1, -1", "s_setpc_b64 s[0:1]", "s_endpgm"}));
}

TEST(Encode, ALongBranchKeepsTheHazardRules) {
  const std::string cure = "s_waitcnt_depctr depctr_sa_sdst(0)";
  mir::Function fn = padded(kSkip, 32768, "gfx1100 wave64");
  fn.frame.calls = true;
  EXPECT_EQ(disassemble(fn),
            (Lines{"s_cbranch_vccnz 6", "s_getpc_b64 s[46:47]", cure, "s_add_u32 s46, s46, 0x20014",
                   "s_addc_u32 s47, s47, 0", "s_setpc_b64 s[46:47]", "s_endpgm"}));
  EXPECT_THAT(disassemble(padded(kSkip, 32768, "gfx1201 wave32")),
              testing::Contains("s_sext_i32_i16 s1, s1"));
}

TEST(Encode, RefusesALongBranchWithNoFreePair) {
  const mir::Function fn = padded(std::string(kSkip) + "s104 = s_mov_b32 0", 40000);
  EXPECT_THAT([&] { encoded(fn); }, testing::ThrowsMessage<Error>(testing::HasSubstr("SGPR pair")));
  mir::Function caller = padded(std::string(kSkip) + "s47 = s_mov_b32 0", 40000);
  caller.frame.calls = true;
  EXPECT_THROW(encoded(caller), Error);
}

TEST(Encode, RelocatesFromTheProgramCounter) {
  const object::Symbol symbol = encoded(allocated(std::string(kSkip) + R"(
      s[0:1] = s_getpc_b64
      s_nop
      s0 = s_add_u32 s0, low(7,100)
      s1 = s_addc_u32 s1, high(7,100))"));
  const auto is = [](uint64_t offset, object::RelocationKind kind, int64_t addend) {
    return testing::FieldsAre(offset, kind, object::SymbolId(7), addend);
  };
  EXPECT_THAT(symbol.relocations, testing::ElementsAre(is(20, object::RelocationKind::rel32_lo, 108),
                                                       is(28, object::RelocationKind::rel32_hi, 116)));
}

TEST(Encode, CountsTouchedAndInputRegisters) {
  const auto resources = [](std::string_view code) {
    const mir::Function fn =
        allocated(code, "gfx1100 wave32 [user_sgprs=4 group_id_x group_id_z lds_bytes=64]");
    return encoded(fn).kernel.value_or(object::Kernel()).resources;
  };
  EXPECT_THAT(resources("exec_lo = s_mov_b32 m0"), testing::FieldsAre(6, 1, 0, 64, 0, 0, 0, false, false));
  EXPECT_THAT(resources("v[8:9] = v_div_fmas_f64 s[10:11], 0, 0"),
              testing::FieldsAre(12, 10, 0, 64, 0, 0, 0, true, false));
}

}  // namespace
}  // namespace lanewise::codegen
