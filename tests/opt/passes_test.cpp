// What each pass gains. That it keeps the meaning is for random_test.cpp.

#include <gmock/gmock.h>

#include <algorithm>

#include "driver/ir_passes.h"
#include "ir/text.h"
#include "ir/verify.h"
#include "legalize/normalize/normalize.h"
#include "support/error.h"
#include "support/format.h"

namespace lanewise::opt {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

/// Gives the first function after the named passes.
std::string after(std::initializer_list<std::string_view> names, const std::string& text) {
  ir::Module module = ir::parse(text);
  ir::verify(module);
  ir::Function& fn = module.functions.front();
  for (const std::string_view name : names) {
    if (const auto pass = std::ranges::find(module_passes(), name, &ModulePass::name);
        pass != module_passes().end()) {
      pass->run(module);
    } else {
      std::ranges::find(function_passes(), name, &FunctionPass::name)->run(module, fn);
    }
    ir::verify(module);
    if (name == "normalize") legalize::verify_normal_form(fn);
  }
  return ir::print(fn);
}

/// The body starts in bb0, and can use %a, %b, %c (b32), %p (b64) and %if (b1).
std::string with_parameters(const std::string& body) {
  return R"(kernel "k"(b32, b32, b32, b64, b1) max_group_size=256 kernarg_bytes=32 {
    slot bytes=8
  bb0:
    %a = parameter b32
    %b = parameter b32 [1]
    %c = parameter b32 [2]
    %p = parameter b64 [3]
    %if = parameter b1 [4]
  )" + body +
         "\n}\n";
}

std::string after_body(std::initializer_list<std::string_view> names, const std::string& body) {
  return after(names, with_parameters(body));
}

/// The operations that remain of lines which define %r.
std::string simplified(const std::string& lines) {
  const std::string text = after_body({"simplify"}, lines + "\nstore b64 0, %r [global]\nret");
  std::string ops;
  for (size_t at = text.find(" = "); at != std::string::npos; at = text.find(" = ", at + 1)) {
    const std::string op = text.substr(at + 3, text.find(' ', at + 3) - at - 3);
    if (op != "parameter") ops += (ops.empty() ? "" : " ") + op;
  }
  return ops;
}

TEST(Simplify, FindsShorterForms) {
  const std::pair<const char*, const char*> cases[] = {
      {"%0 = work_item_id b32\n%r = bit_and b32 %0, 255", "work_item_id"},
      {"%0 = work_item_id b32\n%r = sext b64 %0", "work_item_id zext"},
      {"%0 = work_item_id b32\n%r = mul b32 %0, 12", "work_item_id umul24"},
      {"%0 = lshr b32 %a, 8\n%r = bit_and b32 %0, 255", "ubfe"},
      {"%0 = add b32 %a, %b\n%1 = add b32 %b, %a\n%r = mul b32 %0, %1", "add mul"},
      {"%0 = sext b64 %a\n%1 = sext b64 %b\n%r = mul b64 %0, %1", "smul_wide"},
      {"%0 = zext b64 %a\n%1 = zext b64 %b\n%2 = shl b64 %1, b32 32\n%r = bit_or b64 %0, %2", "tuple"},
      {"%0 = sext b64 %a\n%1 = mul b64 %0, 77\n%2 = add b64 %1, 5\n%r = trunc b32 %2", "mul add"},
      {"%0 = zext b64 %a\n%1 = zext b64 %b\n%2 = udiv b64 %0, %1\n%r = extract b32 %2", "udiv"},
      {"%0 = icmp b1 %a, %b [ult]\n%1 = bit_xor b1 %0, 1\n%r = zext b32 %1", "icmp zext"},
      {"%0 = trunc b16 %a\n%1 = high16 b16 %a\n%r = pack16 b32 %0, %1", ""},
      {"%0 = bit_xor b32 %b, %c\n%1 = bit_and b32 %a, %0\n%r = bit_xor b32 %1, %c", "bit_select"},
      {"%0 = bit_or b32 %a, %b\n%1 = bit_and b32 %0, %c\n%2 = bit_and b32 %a, %b\n%r = bit_or b32 %1, %2",
       "bit_xor bit_select"},
      {"%0 = sext b64 %a\n%1 = shl b64 %0, b32 2\n%r = ptr_add b64 %p, %1", "smul_wide ptr_add"},
      {"%r = signed_to_float b32 -3", ""},
      {"%r = unsigned_to_float b32 -3", "unsigned_to_float"},
      {"%r = fadd b32 %a, 0", "fadd"},
  };
  for (const auto& [lines, ops] : cases) EXPECT_EQ(simplified(lines), ops) << lines;
}

TEST(Simplify, ConvertsSmallIntegersExactly) {
  EXPECT_THAT(after_body({"simplify"}, "%r = signed_to_float b32 -3\nstore %p, %r [global]\nret"),
              HasSubstr("b32 0xc0400000"));
}

TEST(Simplify, PullsAConstantOutOfAnIndexOnlyIfItCannotWrap) {
  const auto address = [](const std::string& flags) {
    return after_body({"simplify"}, "%0 = add b32 %a, 3" + flags + R"(
      %1 = sext b64 %0
      %2 = shl b64 %1, b32 2
      %3 = ptr_add b64 %p, %2
      store %3, %b [global]
      ret)");
  };
  EXPECT_THAT(address(" [no_signed_wrap]"), AllOf(HasSubstr("ptr_add b64 %4, 12"), Not(HasSubstr("= add"))));
  EXPECT_THAT(address(""), HasSubstr("add b32 %0, 3"));
}

TEST(Simplify, KeepsOnlyThePromisesThatBothCopiesMake) {
  EXPECT_THAT(after_body({"simplify"}, R"(
    %0 = lshr b32 %a, 1
    %1 = add b32 %0, 9 [no_signed_wrap]
    %2 = select b32 %if, %1, %b
    store %p, %2 [global]
    %3 = add b32 %0, 9
    %4 = sext b64 %3
    store %p, %4 [global]
    ret)"),
              AllOf(HasSubstr("sext"), Not(HasSubstr("no_signed_wrap"))));
}

TEST(Simplify, SharesWorkWithAnEarlierIfButNotConvergentWork) {
  const std::string text = after_body({"simplify"}, R"(
    branch %if -> bb1, bb2
  bb1:
    %0 = mul b32 %a, %b
    %1 = read_first_lane b32 %a
    store %0, %1 [local]
    jump -> bb2
  bb2:
    %2 = mul b32 %a, %b
    %3 = read_first_lane b32 %a
    store %2, %3 [local]
    ret)");
  EXPECT_LT(text.rfind("mul"), text.find("branch"));
  EXPECT_GT(text.rfind("read_first_lane"), text.find("bb2:"));
}

TEST(Simplify, ReadsConstantDataUnlessTheHostMayReplaceIt) {
  const std::string reader =
      with_parameters("%0 = global_address b64\n%1 = load b32 %0 [constant]\nstore %p, %1 [global]\nret");
  const std::string global = R"(global "g" size=4 bytes="\07\01" read_only=1 )";
  EXPECT_THAT(after({"simplify"}, global + "\n" + reader), HasSubstr("b32 263"));
  EXPECT_THAT(after({"simplify"}, global + "host_initialized=1\n" + reader), HasSubstr("load"));
}

TEST(PromoteSlots, JoinsStoresUnlessOneIsVolatile) {
  const auto promoted = [](const std::string& flag) {
    return after_body({"promote-slots"}, R"(
      %0 = slot_address b32
      store %0, %p [scratch]
      %1 = ptr_add b32 %0, 4
      branch %if -> bb1, bb2
    bb1:
      store %1, %a [scratch )" + flag + R"(]
      jump -> bb2
    bb2:
      %2 = load b32 %1 [scratch]
      store %p, %2 [global]
      ret)");
  };
  EXPECT_THAT(promoted(""), AllOf(HasSubstr("phi"), Not(HasSubstr("scratch")), Not(HasSubstr("bytes=8"))));
  EXPECT_THAT(promoted("volatile"), HasSubstr("load"));
}

TEST(InferAddressSpaces, FollowsAPointerRoundALoop) {
  EXPECT_THAT(after_body({"infer-address-spaces"}, R"(
    %0 = to_flat b64 %a [local]
    jump -> bb1
  bb1:
    %1 = phi b64 bb0: %0, bb1: %2
    store %1, %b [flat]
    %2 = ptr_add b64 %1, 4
    branch %if -> bb1, bb2
  bb2:
    ret)"),
              AllOf(HasSubstr("phi b32"), HasSubstr("[local"), Not(HasSubstr("flat"))));
}

TEST(MarkInvariantLoads, LooksAtWhatMayComeBefore) {
  const std::pair<const char*, bool> cases[] = {
      {"store %a, %b [local]", true},
      {"store %p, %b [global]", false},
      {"store %p, %b [flat]", false},
      {"store %p, %b [global alias_scope=1]", false},
      {"store %p, %b [global alias_scope=2]", true},
      {"fence [global ordering=release]", true},
      {"fence [global ordering=acquire]", false},
      {"fence [global ordering=acquire scope=group]", true},
  };
  for (const auto& [line, invariant] : cases) {
    const std::string text =
        after_body({"mark-invariant-loads"}, "jump -> bb1\nbb1:\n%0 = load b32 %p [global alias_scope=1]\n" +
                                                 std::string(line) + "\njump -> bb1");
    EXPECT_EQ(text.find("invariant") != std::string::npos, invariant) << line;
  }
}

TEST(MarkInvariantLoads, SeesThroughABarrierOnlyWhatMayComeBeforeOne) {
  const auto marked = [](const std::string& last) {
    return after_body({"mark-invariant-loads"},
                      "barrier\n%0 = load b32 %p [global]\nstore %p, %b [global]\n" + last + "ret");
  };
  EXPECT_THAT(marked(""), HasSubstr("invariant"));
  EXPECT_THAT(marked("barrier\n"), Not(HasSubstr("invariant")));
}

TEST(ShareSlots, OverlaysOnlyWhatIsNeverAliveTogether) {
  const auto shared = [](const std::string& marks) {
    return after({"share-slots"}, "kernel \"k\"() {\nslot bytes=8\nslot bytes=12\nbb0:\njump -> bb1\nbb1:\n" +
                                      marks + "\njump -> bb1\n}");
  };
  EXPECT_THAT(shared("slot_start\nslot_end\nslot_start [1]\nslot_end [1]"), HasSubstr("bytes=12\nbb0"));
  EXPECT_THAT(shared("slot_start\nslot_start [1]\nslot_end\nslot_end [1]"), HasSubstr("bytes=20"));
  EXPECT_THAT(shared("slot_start\nslot_end\nslot_start [1]"), HasSubstr("bytes=20"));
}

TEST(ChainAddresses, CrossesAnExtensionOnlyOnAPromise) {
  const auto chained = [](const std::string& flag) {
    return after_body({"chain-addresses"}, R"(
      %0 = sub b32 %a, %b [no_signed_wrap]
      %1 = sext b64 %0
      %2 = ptr_add b64 %p, %1
      store %2, %c [global]
      %3 = add b32 %a, 44 )" + flag + R"(
      %4 = sub b32 %3, %b [no_signed_wrap]
      %5 = sext b64 %4
      %6 = ptr_add b64 %p, %5
      store %6, %c [global]
      ret)");
  };
  EXPECT_THAT(chained("[no_signed_wrap]"), testing::ContainsRegex("ptr_add b64 %[0-9]+, 44"));
  EXPECT_THAT(chained("[no_unsigned_wrap]"), Not(testing::ContainsRegex("ptr_add b64 %[0-9]+, 44")));
}

TEST(ChainAddresses, StepsFromRowToRow) {
  std::string body;
  for (unsigned row = 1; row <= 8; ++row) {
    body += format_text(R"(
      %row{0} = add b32 %a, {0} [no_signed_wrap]
      %start{0} = mul b32 %row{0}, %b [no_signed_wrap]
      %wide{0} = sext b64 %start{0}
      %place{0} = ptr_add b64 %p, %wide{0}
      store %place{0}, %c [global])",
                        row);
  }
  const std::string text = after_body({"chain-addresses", "normalize"}, body + "\nret");
  EXPECT_EQ(text.find("mul"), text.rfind("mul"));
}

TEST(MergeAccesses, StopsAtWhatMayAlias) {
  const std::pair<const char*, bool> cases[] = {
      {"store %a, %b [local]", true},
      {"store %p, %b [global]", true},
      {"store %1, %b [global]", false},
      {"store b64 0, %b [global]", false},
      {"barrier", false},
  };
  for (const auto& [line, merged] : cases) {
    const std::string text =
        after_body({"merge-accesses"}, "%0 = load b32 %p [global]\n%1 = ptr_add b64 %p, 4\n" +
                                           std::string(line) + "\n%2 = load b32 %1 [global]\nret");
    EXPECT_EQ(text.find("load b64") != std::string::npos, merged) << line;
  }
}

TEST(MergeAccesses, DoesNotLetARisingLoadPassASinkingStore) {
  const std::string text = after_body({"merge-accesses"}, R"(
    %0 = ptr_add b64 %p, 4
    store %0, %a [global]
    %1 = load b32 %p [global]
    store %p, %b [global]
    %2 = load b32 %0 [global]
    ret)");
  EXPECT_GT(text.rfind("load"), text.find("store"));
}

TEST(MergeAccesses, ReadsArgumentsAcrossAGap) {
  EXPECT_THAT(after_body({"merge-accesses"}, R"(
    %0 = kernarg_ptr b64
    %1 = load b32 %0 [constant align=16 invariant]
    %2 = ptr_add b64 %0, 8
    %3 = load b128 %2 [constant align=8 invariant]
    ret)"),
              HasSubstr("load b256"));
}

TEST(ConvertIfs, SpeculatesArithmeticButNoLoad) {
  const auto converted = [](const std::string& line) {
    return after_body({"convert-ifs"}, "branch %if -> bb1, bb2\nbb1:\n" + line +
                                           "\njump -> bb2\nbb2:\n%1 = phi b32 bb0: %a, bb1: %0\nret");
  };
  EXPECT_THAT(converted("%0 = add b32 %a, %b"), AllOf(HasSubstr("select"), Not(HasSubstr("branch"))));
  EXPECT_THAT(converted("%0 = load b32 %a [local]"), HasSubstr("branch"));
}

TEST(ConvertIfs, TakesASideThatComesBeforeItsHead) {
  EXPECT_THAT(after_body({"convert-ifs"}, R"(
    jump -> bb3
  bb1:
    %0 = add b32 %a, %b
    jump -> bb2
  bb2:
    %1 = phi b32 bb1: %0, bb3: %a
    ret
  bb3:
    branch %if -> bb1, bb2)"),
              AllOf(HasSubstr("select"), Not(HasSubstr("branch"))));
}

TEST(Normalize, TestsNeighbouringCasesAtOnceAndDropsAnUnreachableDefault) {
  const std::string text = after_body({"normalize"}, R"(
    multiway %a, b32 4, b32 5, b32 6, b32 9 -> bb3, bb1, bb1, bb1, bb2
  bb1:
    trap
    unreachable
  bb2:
    ret
  bb3:
    unreachable)");
  EXPECT_THAT(text, AllOf(HasSubstr("b32 2 [ule]"), HasSubstr("trap"), Not(HasSubstr("[eq]"))));
}

TEST(Normalize, MendsWhatTheCheckFinds) {
  const std::pair<const char*, const char*> cases[] = {
      {"branch %if -> bb2, bb1\nbb1:\ntrap\njump -> bb2\nbb2:\ntrap\njump -> bb1", "irreducible"},
      {"ret", "dead code"},
  };
  for (const auto& row : cases) {
    const std::string text = with_parameters(row.first);
    EXPECT_THAT([&] { legalize::verify_normal_form(ir::parse(text).functions.front()); },
                ThrowsMessage<InternalError>(HasSubstr(row.second)));
    EXPECT_NO_THROW(after({"normalize"}, text));
  }
  const std::string open_loop = R"(function "f"() -> (b1) {
  bb0:
    jump -> bb1
  bb1:
    %0 = load b32 0 [local]
    %1 = icmp b1 %0, b32 0 [eq]
    branch %1 -> bb1, bb2
  bb2:
    ret %1
  })";
  EXPECT_THAT([&] { legalize::verify_normal_form(ir::parse(open_loop).functions.front()); },
              ThrowsMessage<InternalError>(HasSubstr("outside its loop")));
  EXPECT_THAT(after({"normalize"}, open_loop), HasSubstr("phi b1 bb1: %1"));
}

std::string caller(const std::string& head, unsigned callee, unsigned calls = 1) {
  std::string text =
      head + "() {\nslot bytes=4\nbb0:\n%0 = function_address b64 [" + std::to_string(callee) + "]\n";
  for (unsigned i = 0; i < calls; ++i) text += "call %0\n";
  return text + "ret\n}\n";
}

TEST(Inline, SharesSlotsBetweenCopies) {
  EXPECT_THAT(after({"inline"}, caller("kernel \"k\"", 1, 3) + caller("function \"f\"", 0, 0)),
              HasSubstr("{\n  slot bytes=4\n  slot bytes=4\nbb0:"));
}

TEST(Inline, RefusesByName) {
  const std::string start = caller("kernel \"k\"", 1);
  const std::pair<std::string, const char*> cases[] = {
      {start + "function \"f\"() {\n}", "k: call to 'f', which the module does not define"},
      {start + caller("kernel \"other\"", 0, 0), "k: call to the kernel 'other'"},
  };
  for (const auto& row : cases)
    EXPECT_THAT([&] { after({"inline"}, row.first); }, ThrowsMessage<Error>(HasSubstr(row.second)));
}

TEST(Inline, LeavesCallsThatWouldMultiplyTheCode) {
  std::string explosive = caller("kernel \"k\"", 1);
  for (unsigned i = 1; i <= 8; ++i) explosive += caller("function \"f\"", i + 1, 10);
  const std::string text = after({"inline"}, explosive + caller("function \"leaf\"", 0, 0));
  EXPECT_THAT(text, HasSubstr("call %"));
  EXPECT_LT(text.size(), size_t{1} << 20);
}

TEST(LayOutKernels, PlacesOnlyWhatTheKernelUses) {
  const auto laid_out = [](const std::string& size) {
    return after({"lay-out-kernels"}, R"(
      global "unused" space=local size=60000
      global "launch" space=local align=16
      global "small" space=local size=1
      global "tile" space=local align=4 size=)" +
                                          size + R"(
      kernel "k"() {
        argument offset=8 size=4
        argument value_kind="hidden_none" offset=16 size=8
      bb0:
        %0 = global_address b32 [1]
        %1 = global_address b32 [2]
        %2 = global_address b32 [3]
        %3 = implicitarg_ptr b64
        %4 = tuple b96 %0, %1, %2
        store %3, %4 [global]
        ret
      })");
  };
  EXPECT_THAT(laid_out("100"),
              AllOf(HasSubstr("lds_bytes=112"), HasSubstr("b32 112, b32 100, b32 0"), HasSubstr("%0, 16")));
  EXPECT_THAT([&] { laid_out("65536"); },
              ThrowsMessage<Error>(HasSubstr("65552 bytes, but gfx1100 has 65536")));
}

}  // namespace
}  // namespace lanewise::opt
