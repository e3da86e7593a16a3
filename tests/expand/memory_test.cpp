#include <gtest/gtest.h>

#include <cstring>
#include <numeric>

#include "floats.h"
#include "ir/cfg.h"
#include "program.h"
#include "support/bits.h"
#include "support/error.h"

namespace lanewise::test {
namespace {

using namespace ir;
using enum Type;
using enum AddressSpace;

constexpr uint64_t kLocalBase = uint64_t{Evaluator::kLocalAperture} << 32;
constexpr uint64_t kScratchBase = uint64_t{Evaluator::kScratchAperture} << 32;

/// A way to address one of the evaluator's memories.
struct AddressPath {
  AddressSpace space;
  uint64_t base;
  Evaluator::Memory Evaluator::* memory;
};

constexpr AddressPath kAddressPaths[] = {
    {global, 0, &Evaluator::global},       {local, 0, &Evaluator::local},
    {scratch, 0, &Evaluator::scratch},     {flat, 0, &Evaluator::global},
    {flat, kLocalBase, &Evaluator::local}, {flat, kScratchBase, &Evaluator::scratch}};

Access atomic_access(AddressSpace space, Type type, AtomicOp op = AtomicOp::swap) {
  return {.space = space,
          .align_log2 = static_cast<uint8_t>(std::countr_zero(bits_of(type) / 8)),
          .ordering = Ordering::acquire_release,
          .scope = Scope::agent,
          .atomic = op};
}

Program atomic(Op op, Type type, Access access) {
  Program program;
  const Value address = program.parameter(address_type(access.space));
  const Value a = program.parameter(type);
  const Value b = program.parameter(type);
  program.finish(op == Op::atomic ? program.emit(op, type, {address, a}, access)
                                  : program.emit(op, type, {address, a, b}, access));
  return program;
}

/// Runs an atomic on `old` at some offset. Before its first compare_swap, if `contended`, another
/// lane changes the surrounding bytes and sets the value to `old` from something else.
void check_atomic(Program& program, const AddressPath& place, Type type, unsigned offset, bool contended,
                  uint64_t old, uint64_t a, uint64_t b, uint64_t next) {
  Evaluator::Memory& memory = program.evaluator.*place.memory;
  Evaluator::Memory before;
  std::iota(before.begin(), before.end(), 0x7e);
  std::memcpy(&before[offset], &old, bits_of(type) / 8);
  memory = before;
  if (contended) memory.fill(0x11);
  program.evaluator.interfere = [&] {
    if (std::exchange(contended, false)) memory = before;
  };
  ASSERT_EQ(program(place.base + offset, a, b), old);
  std::memcpy(&before[offset], &next, bits_of(type) / 8);
  ASSERT_EQ(memory, before);
}

bool can_contend(const Program& program, const AddressPath& place) {
  return place.memory != &Evaluator::scratch && !program.all(Op::compare_swap).empty();
}

TEST(Atomic, GivesTheOldValueAndChangesOnlyItsOwnBytes) {
  std::mt19937_64 random = seeded(8);
  for (const AddressPath& place : kAddressPaths) {
    for (const Type type : {b8, b16, b32, b64}) {
      for (unsigned index = 0; index <= static_cast<unsigned>(AtomicOp::nand); ++index) {
        const auto op = static_cast<AtomicOp>(index);
        const bool is_float = !is_basic_integer(op) && op != AtomicOp::nand;
        if (is_float && type == b8) continue;
        SCOPED_TRACE(testing::Message() << "operation " << index << " on b" << bits_of(type));
        Program program = atomic(Op::atomic, type, atomic_access(place.space, type, op));
        const auto next = [&] {
          return is_float ? encode(type, random() % 999 / 8.0 - 60.0625)
                          : random_integer(random, bits_of(type));
        };
        for (unsigned i = 0; i < 24; ++i) {
          const uint64_t old = i == 0 ? 0 : next();
          const uint64_t operand = i == 1 ? old : next();
          ASSERT_NO_FATAL_FAILURE(check_atomic(program, place, type, i * bits_of(type) / 8,
                                               i % 3 == 0 && can_contend(program, place), old, operand, 0,
                                               atomic_result(op, type, old, operand)));
        }
      }
    }
  }
}

TEST(Atomic, CompareSwapFailsOnlyIfItsOwnBytesDiffer) {
  for (const AddressPath& place : kAddressPaths) {
    for (const Type type : {b8, b16, b32, b64}) {
      Program program = atomic(Op::compare_swap, type, atomic_access(place.space, type));
      for (unsigned i = 0; i < 8; ++i) {
        const bool contended = i >= 4 && can_contend(program, place);
        const unsigned offset = i * bits_of(type) / 8;
        check_atomic(program, place, type, offset, contended, 0x85, 0x85, 0xf3, 0xf3);
        check_atomic(program, place, type, offset, contended, 0x85, 0x11, 0xf3, 0x85);
      }
    }
  }
}

TEST(Atomic, UsesTheHardwareOnlyWhereItIsReliable) {
  struct Row {
    AddressSpace space;
    AtomicOp op;
    decltype(Access::flags) flags;
    bool stays;
  };
  for (const Row row : {Row{local, AtomicOp::fadd, {}, true}, Row{global, AtomicOp::fadd, {}, false},
                        Row{flat, AtomicOp::fadd, AccessFlag::no_fine_grained_memory, true},
                        Row{global, AtomicOp::fadd, AccessFlag::no_remote_memory, false},
                        Row{global, AtomicOp::add, {}, true}, Row{global, AtomicOp::umax, {}, false},
                        Row{global, AtomicOp::umax, AccessFlag::no_remote_memory, true},
                        Row{global, AtomicOp::sub, {}, true}, Row{local, AtomicOp::umax, {}, true}}) {
    Access access = atomic_access(row.space, b32, row.op);
    access.flags = row.flags;
    const Program program = atomic(Op::atomic, b32, access);
    const std::vector<Inst> updates = program.all(row.stays ? Op::atomic : Op::compare_swap);
    ASSERT_EQ(updates.size(), 1);
    EXPECT_EQ(updates[0].access().ordering, access.ordering);
    EXPECT_EQ(updates[0].access().scope, access.scope);
  }
}

TEST(Atomic, IsTestedForScratchOnlyOnce) {
  Program program = atomic(Op::atomic, b64, atomic_access(flat, b64, AtomicOp::add));
  program.expand();
  EXPECT_EQ(program.all(Op::aperture).size(), 1);
}

TEST(Atomic, BecomesALoopWithinALoop) {
  Program program;
  Function& fn = program.fn;
  const Value address = program.parameter(b64);
  const BlockId loop = fn.blocks.add({});
  const BlockId exit = fn.blocks.add({});
  const Value one = fn.constant(b32, 1);
  program.emit(Op::jump, none, {});
  fn.add_edge(kEntry, loop);
  const Value step = add_phi(fn, loop, b32, std::array{one, one});
  const Value old = append(fn, loop, Op::atomic, b32, std::array{address, step},
                           atomic_access(global, b32, AtomicOp::nand));
  fn[step].operands()[1] = old;
  const Value zero = append(fn, loop, Op::icmp, b1, std::array{old, fn.constant(b32, 0)}, IntPredicate::eq);
  append(fn, loop, Op::branch, none, std::array{zero});
  fn.add_edge(loop, loop);
  fn.add_edge(loop, exit);
  fn.results = {b32};
  append(fn, exit, Op::ret, none, std::array{old});
  program.expand();
  EXPECT_EQ(program(), UINT32_MAX);
}

TEST(Atomic, IsRefusedIfItCannotBeIndivisible) {
  Access access = atomic_access(global, b32);
  EXPECT_THROW(atomic(Op::atomic, b64, access), Error);
  access.align_log2 = 4;
  EXPECT_THROW(atomic(Op::compare_swap, b128, access), Error);
  Program program;
  const Value load = program.emit(Op::load, b32, {program.parameter(b64)}, atomic_access(global, b16));
  EXPECT_THROW(program.finish(load), Error);
}

Program copy(Type type, Access access) {
  Program program;
  const Value from = program.parameter(address_type(access.space));
  const Value to = program.parameter(address_type(access.space));
  const Value loaded = program.emit(Op::load, type, {from}, access);
  access.flags.set(AccessFlag::invariant, false);
  program.emit(Op::store, none, {to, loaded}, access);
  program.finish();
  return program;
}

TEST(Access, OfAnyWidthAndAlignmentMovesItsBytes) {
  for (const AddressPath& place : kAddressPaths) {
    for (unsigned dwords = 1; dwords <= kMaxTupleDwords; ++dwords) {
      for (uint8_t align_log2 = 0; align_log2 <= 6; ++align_log2) {
        const Access access{.space = place.space,
                            .align_log2 = align_log2,
                            .flags = dwords % 2 == 0 ? AccessFlag::invariant : AccessFlag::is_volatile};
        Program program = copy(type_of_bits(dwords * 32), access);
        Evaluator::Memory& memory = program.evaluator.*place.memory;
        std::iota(memory.begin(), memory.begin() + 256, 1);
        Evaluator::Memory expected = memory;
        std::memcpy(&expected[256 + access.align()], &expected[access.align()], size_t{dwords} * 4);
        program(place.base + access.align(), place.base + 256 + access.align());
        ASSERT_EQ(memory, expected) << dwords << " dwords aligned to " << access.align();
        for (const Inst& load : program.all(Op::load)) ASSERT_EQ(load.access().flags, access.flags);
      }
    }
  }
}

TEST(Access, IsSplitIntoTheFewestPieces) {
  const auto loads = [](unsigned dwords, Access access) {
    return copy(type_of_bits(dwords * 32), access).all(Op::load).size();
  };
  EXPECT_EQ(loads(7, {.space = global}), 2);
  EXPECT_EQ(loads(27, {.space = constant, .align_log2 = 2, .flags = AccessFlag::invariant}), 3);
  EXPECT_EQ(loads(4, {.space = local, .align_log2 = 3}), 1);
  EXPECT_EQ(loads(4, {.space = local, .align_log2 = 2}), 2);
  EXPECT_EQ(loads(7, {.space = flat, .align_log2 = 4}), 2);
  EXPECT_EQ(loads(2, {.space = local, .align_log2 = 1}), 2);
}

TEST(AddressCast, KeepsNull) {
  Program to_flat = operation(Op::to_flat, b64, b32, local);
  EXPECT_EQ(to_flat(0), kLocalBase);
  EXPECT_EQ(to_flat(UINT32_MAX), 0);
  Program from_flat = operation(Op::from_flat, b32, b64, local);
  EXPECT_EQ(from_flat(kLocalBase), 0);
  EXPECT_EQ(from_flat(0), UINT32_MAX);
}

TEST(AddressCast, DoesNotTestASlot) {
  Program program;
  program.fn.slots.add({.bytes = 64});
  const Value offset = program.parameter(b32);
  const Value address =
      program.emit(Op::ptr_add, b32, {program.emit(Op::slot_address, b32, {}, StackSlotId(0)), offset});
  program.finish(program.emit(Op::to_flat, b64, {address}, scratch));
  EXPECT_TRUE(program.all(Op::icmp).empty());
  EXPECT_EQ(program(8), kScratchBase + 8);
}

}  // namespace
}  // namespace lanewise::test
