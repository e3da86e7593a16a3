#include "ir/text.h"

#include <gmock/gmock.h>

#include "ir/verify.h"
#include "support/error.h"

namespace lanewise::ir {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Text, PrintsWhatItParsed) {
  const std::string text = R"(target gfx1100 64 code_object_version=5
printf "1:4:%d\0a"
global "table" space=constant align=8 size=16 read_only=1 bytes="a\00\22"  ; 0
  address offset=8 global=0 addend=-4

; 0
kernel "k"() linkage=exported f32_denormals=0 kernarg_bytes=8 required_group_size=(64, 1, 1) {
  argument name="out" value_kind="global_buffer" size=8 is_restrict=1
  slot bytes=16
bb0:
  %0 = global_address b64
  %1 = function_address b64 [1]
  %2 = call %1, b32 0x12345
  %3 = call_result b32 %2
  jump -> bb1
bb1:
  %4 = phi b32 bb0: undef, bb1: %5
  %5 = atomic b32 %0, %4 [global align=4 ordering=acquire scope=agent atomic=umax alias_scope=2 volatile]
  %6 = fcmp b1 %5, %3 [olt no_nans]
  branch %6 -> bb1, bb2
bb2:
  ret
}

; 1
function "declared"(b32) -> (b32) {
}
)";
  const Module module = parse(text);
  verify(module);
  EXPECT_EQ(print(module), text);
}

TEST(Text, KeepsEveryProperty) {
  const std::string text = R"(target gfx1100 32 modes=(cu_mode) is_relocatable=1 avoids_calls=1
warning "a warning"
global "tile" space=local size=4 is_hidden=1 is_external=1 is_enqueue_handle=1 lds_address=0  ; 0
  alias name="part" linkage=weak is_hidden=1 offset=2 size=2
file "/home" "k.cl"
location file=0 line=3 column=9  ; 0
location file=0 line=7 inlined_at=0  ; 1

; 0
kernel "k"() may_flush=1 flushed_at_start=3 modes=(cu_mode, precise_memory) sgpr_cap=40 vgpr_cap=48 agpr_cap=0 align=512 banned_callees=(1) max_group_counts=(1, 2, 3) enqueue_handle="h" kind="init" placement=(tg_split) has_dynamic_lds=1 reserved_lds_bytes=16 max_lds_bytes=64 id=0 {
  alias name="other"
bb0:
  %0 = work_item_id b32 [2] @1
  barrier @0
  jump -> bb1 @0
bb1:
  ret
}

; 1
function "f"(b32, b32) is_hidden=1 is_external=1 inputs=(group_id_y, work_item_id_x) {
  ban is_error=1 message="no"
}
)";
  const Module module = parse(text);
  EXPECT_EQ(print(module), text);
  EXPECT_EQ(module.functions[FunctionId(0)].caps.vgprs, 48);
  EXPECT_TRUE(module.functions[FunctionId(1)].convention.inputs.has(ImplicitInput::group_id_y));
}

TEST(Text, SpellsEachTypeOfPayload) {
  const std::string text = R"(function "f"(b32) {
bb0:
  %0 = parameter b32
  %1 = fdiv b32 %0, %0 [25 scaled no_nans]
  %2 = lane_swizzle b32 %0 [1055 counted]
  %3 = aperture b32 [local]
  %4 = machine b32 %0 [op=7 form=2 options=(clamp) immediate=9 row_mask=3]
  %5 = image_load b32 b256 undef, %0, b128 undef [form=sample dim=d2 options=(compare, level) channels=1 volatile counted]
  store %0, %5 [local align=4 counted]
  %6 = call b64 0, %0 [scalar_arguments=1 stack_bytes=8 inputs=(queue_ptr)]
  sleep [3]
  branch b1 1 [unroll] -> bb1, bb1
bb1:
  ret
}
)";
  const Module module = parse(text);
  const Function& fn = module.functions[FunctionId(0)];
  EXPECT_EQ(print(fn), text);
  EXPECT_EQ(fn[fn[kEntry].insts[1]].as<Accuracy>().tenths_of_ulp, 25);
  EXPECT_TRUE(fn[fn[kEntry].insts[5]].has_effects());
}

TEST(Text, ReadsASeriesOfDumpsAsItsLastState) {
  const std::string declared = "target gfx942 64\nglobal \"g\"\nfunction \"f\"() {\n}\nkernel \"k\"() {\n}\n";
  const std::string last = "kernel \"k\"() {\nbb0:\n  ret\n}\n";
  const Module module = parse(declared + declared + "kernel \"k\"() {\nbb0:\n  unreachable\n}\n" + last);
  EXPECT_EQ(module.globals.size(), 1);
  ASSERT_EQ(module.functions.size(), 2);
  EXPECT_EQ(print(module.functions[FunctionId(1)]), last);
  EXPECT_EQ(print_declarations(module), print(parse(declared)));
}

TEST(Payload, OfTheWrongTypeIsCaught) {
  static_assert(!std::is_convertible_v<uint32_t, Payload>);
  Function fn;
  EXPECT_THROW(fn.create(Op::group_id, Type::b32, {}, Index{0}), InternalError);
  EXPECT_THROW(fn.create(Op::group_id, Type::b32, {}), InternalError);
  EXPECT_THROW(fn[fn.create(Op::group_id, Type::b32, {}, Axis{1})].index(), InternalError);

  Module module = parse("function \"f\"() {\nbb0:\nsleep\nret\n}");
  Function& parsed = module.functions[FunctionId(0)];
  parsed[parsed[kEntry].insts[0]].payload = Access();
  EXPECT_THAT([&] { verify(module); }, ThrowsMessage<InternalError>(HasSubstr("wrong payload")));
}

template <typename Enum>
constexpr bool kIsOrdered =
    requires(Enum member) { member < member; } || requires(Enum member) { member >= member; };
static_assert(kIsOrdered<Type> && !kIsOrdered<Op> && !kIsOrdered<AtomicOp> && !kIsOrdered<IntPredicate>);

std::string function_with(const std::string& body) { return "function \"f\"(b32) {\nbb0:\n" + body + "\n}"; }

TEST(Text, NamesTheLineOfAFault) {
  const std::pair<const char*, const char*> cases[] = {
      {"frobnicate", "line 3: expected an operation, found 'frobnicate'"},
      {"%0 = abs b32 %9", "line 3: %9 is not defined"},
      {"jump -> bb7", "line 3: bb7 is not defined"},
      {"%0 = group_id b32\n%0 = group_id b32", "line 4: %0 is defined twice"},
      {"%0 = icmp b1 b32 1, b32 2 [less]", "line 3: expected a name such as 'eq'"},
      {"%0 = phi b32 bb0: 1", "line 3: the phi's labels are not its block's predecessors"},
  };
  for (const auto& row : cases)
    EXPECT_THAT([&] { parse(function_with(row.first)); }, ThrowsMessage<Error>(HasSubstr(row.second)));
  EXPECT_THAT([] { parse("function \"f\"() {\nbb0:\n"); },
              ThrowsMessage<Error>(HasSubstr("expected an operation")));
}

TEST(Verify, NamesTheFault) {
  const std::pair<const char*, const char*> cases[] = {
      {"%0 = parameter b32", "exactly one terminator"},
      {"jump -> bb0", "is the entry and has predecessors"},
      {"branch b1 1 -> bb1\nbb1:\nret", "wrong number of successors"},
      {"%0 = add b32 1\nret", "has 1 operands, not 2"},
      {"%0 = add b16 1, 2\nret", "wrong types"},
      {"%0 = shl b64 1, 2\nret", "b64 from b64 b64"},
      {"%0 = load b32 b64 0 [local]\nret", "wrong types"},
      {"%0 = parameter b32 [1]\nret", "wrong payload"},
      {"%0 = global_address b64 [3]\nret", "names nothing"},
      {"%0 = abs b32 %0\nret", "not dominated"},
      {"branch b1 1 -> bb1, bb2\nbb1:\n%0 = parameter b32\njump -> bb2\nbb2:\n%1 = abs b32 %0\nret",
       "not dominated"},
      {"jump -> bb1\nbb1:\n%0 = parameter b32\n%1 = phi b32 bb0: 1\nret", "no phi"},
  };
  for (const auto& row : cases)
    EXPECT_THAT([&] { verify(parse(function_with(row.first))); },
                ThrowsMessage<InternalError>(HasSubstr(row.second)));
}

TEST(Verify, FindsAnEdgeThatOnlyOneEndKnows) {
  Module module = parse(function_with("jump -> bb1\nbb1:\nret"));
  module.functions.front()[BlockId(1)].predecessors.clear();
  EXPECT_THAT([&] { verify(module); }, ThrowsMessage<InternalError>(HasSubstr("other predecessors")));
}

}  // namespace
}  // namespace lanewise::ir
