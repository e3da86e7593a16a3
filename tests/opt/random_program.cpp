#include "random_program.h"

#include <algorithm>
#include <map>
#include <random>

#include "ir/cfg.h"
#include "support/bits.h"

namespace lanewise::test {
namespace {

using namespace ir;
using enum Type;

constexpr unsigned kSlotBytes = 24;
constexpr unsigned kKernargBytes = 64;
constexpr unsigned kMaxBackEdgesTaken = 6;
constexpr uint64_t kResultsAddress = 0x6000'0000'0000;

class Generator {
 public:
  Generator(uint64_t seed, const ProgramShape& shape, Function& fn) : random_(seed), shape_(shape), fn_(fn) {}

  void fill() {
    fn_.blocks.resize(shape_.blocks + 1);
    begin();
    const Pool from_entry = pool_;
    end_block(Op::jump, {}, {BlockId(1)});
    for (unsigned i = 1; i <= shape_.blocks; ++i) {
      block_ = BlockId(i);
      pool_ = from_entry;
      for (unsigned count = below(shape_.statements + 1); count > 0; --count) statement();
      if (below(4) != 0) observe(pool_[b32].back());
      if (below(4) != 0) observe(pool_[b64].back());
      terminate();
    }
  }

  void fill_caller() {
    fn_.blocks.add({});
    Value argument = emit(Op::work_item_id, b32, {}, Axis{1});
    for (unsigned i = 0; i < shape_.calls; ++i) {
      const Value callee = emit(Op::function_address, b64, {}, FunctionId(1));
      argument =
          emit(Op::call_result, b32,
               {emit(Op::call, none, {callee, i == 1 ? constant(b32) : argument}, Convention())}, Index{0});
      observe(argument);
    }
    emit(Op::ret, none, {});
  }

 private:
  using Pool = std::map<Type, std::vector<Value>>;

  unsigned below(size_t bound) { return random_() % bound; }

  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

  Value emit(Op op, Type type, std::initializer_list<Value> operands, Payload payload = {},
             InstFlags flags = {}) {
    const Value value = append(fn_, block_, op, type, std::span(operands), payload);
    fn_[value].flags = flags;
    return value;
  }

  Value constant(Type type) {
    const unsigned width = pick({8U, 16U, 23U, 24U, 31U, 32U, 33U, 63U, 64U, below(64)});
    const uint64_t ones = low_bits(width);
    return fn_.constant(type, pick<uint64_t>({0, 1, below(9), below(70), -uint64_t{below(9)}, ones, ones,
                                              ones + 1, ~ones, ones & random_()}));
  }

  /// Recent values are favoured, so that expressions grow deep.
  Value variable(Type type) {
    const std::vector<Value>& values = pool_[type];
    return values[values.size() - 1 - below(std::min<size_t>(values.size(), pick({1, 2, 4, 100})))];
  }
  Value any(Type type, unsigned constant_percent = 5) {
    return below(100) < constant_percent ? constant(type) : variable(type);
  }
  Value count() {
    return below(4) == 0 ? any(b32) : fn_.constant(b32, pick({8U, 16U, 24U, 31U, 32U, below(5), below(66)}));
  }
  InstFlags wrap_flags(unsigned percent) {
    return below(100) < percent ? pick<InstFlags>({Flag::no_signed_wrap, Flag::no_unsigned_wrap})
                                : InstFlags();
  }
  Value plus(Value base, uint64_t offset) {
    return emit(Op::ptr_add, fn_[base].type, {base, fn_.constant(fn_[base].type, offset)});
  }

  Value load(Type type, Value address, Access access) { return emit(Op::load, type, {address}, access); }
  void store(Value address, Value value, Access access) { emit(Op::store, none, {address, value}, access); }
  void observe(Value value) {
    store(fn_.constant(b64, kResultsAddress + 16 * observed_++), value,
          {.space = AddressSpace::global, .alias_scope = 2});
  }

  void begin() {
    fn_.slots = {{kSlotBytes}, {4}};
    const Value arguments = emit(Op::kernarg_ptr, b64, {});
    for (const Type type : {b8, b16, b32, b32, b64, b64, b128}) {
      const unsigned bytes = bits_of(type) / 8;
      pool_[type].push_back(load(type, plus(arguments, below(kKernargBytes / bytes) * bytes),
                                 {.space = AddressSpace::constant}));
    }
    pool_[b32].push_back(emit(Op::work_item_id, b32, {}, Axis{0}));
    if (!fn_.parameters.empty()) pool_[b32].push_back(emit(Op::parameter, b32, {}, Index{0}));
    pool_[b1].push_back(compare());
    variables_ = emit(Op::slot_address, b32, {}, StackSlotId(0));
    counter_ = emit(Op::slot_address, b32, {}, StackSlotId(1));
    for (unsigned offset = 0; offset < kSlotBytes; offset += 4)
      store(plus(variables_, offset), any(b32, 50), {.space = AddressSpace::scratch});
    store(counter_, fn_.constant(b32, 0), {.space = AddressSpace::scratch});
    buffer_ = emit(Op::tuple, b64, {variable(b32), fn_.constant(b32, 0x1000)});
    for (const AddressSpace space : {AddressSpace::global, AddressSpace::local, AddressSpace::flat})
      bases_[space] = new_base(space);
    entry_bases_ = bases_;
  }

  Value compare() {
    const Type type = pick({b32, b64});
    return emit(Op::icmp, b1, {any(type), any(type, 50)}, IntPredicate(below(10)));
  }

  Value integer(Type type) {
    const Op shift = pick({Op::shl, Op::lshr, Op::ashr});
    switch (below(10)) {
      case 0:
      case 1:
        return emit(pick({Op::add, Op::sub, Op::mul}), type, {any(type), any(type, 50)}, {}, wrap_flags(15));
      case 2:
      case 3:
        return emit(pick({Op::bit_and, Op::bit_and, Op::bit_or, Op::bit_xor}), type,
                    {any(type), any(type, 60)});
      case 4:
      case 5: return emit(shift, type, {any(type), count()}, {}, wrap_flags(shift == Op::shl ? 10 : 0));
      case 6: return emit(Op::select, type, {any(b1), any(type, 50), any(type, 50)});
      case 7:
        return emit(pick({Op::umin, Op::umax, Op::smin, Op::smax, Op::umul_high, Op::smul_high}), type,
                    {any(type), any(type, 50)});
      case 8: {
        const Value divisor = below(2) == 0 ? fn_.constant(type, 1 + below(8))
                                            : emit(Op::bit_or, type, {any(type), fn_.constant(type, 1)});
        return emit(pick({Op::udiv, Op::urem, Op::sdiv, Op::srem}), type, {any(type), divisor});
      }
      default:
        return below(3) == 0 ? emit(Op::abs, type, {any(type)})
                             : emit(Op::funnel_right, type, {any(type, 20), any(type, 20), count()});
    }
  }

  Value change_of_width() {
    switch (below(13)) {
      case 0:
      case 1: return emit(pick({Op::zext, Op::sext}), b64, {any(pick({b1, b8, b16, b32, b32, b32}))});
      case 2: return emit(pick({Op::zext, Op::sext}), b32, {any(pick({b1, b8, b16}))});
      case 3: return emit(Op::trunc, pick({b8, b16}), {any(pick({b32, b32, b64}))});
      case 4: return emit(Op::trunc, b32, {any(b64)});
      case 5: return emit(Op::extract, b32, {variable(pick({b64, b64, b128}))}, Index(below(2)));
      case 6: return emit(Op::tuple, b64, {any(b32, 20), any(b32, 30)});
      case 7: return emit(Op::pack16, b32, {any(b16, 20), any(b16, 20)});
      case 8: return emit(Op::high16, b16, {any(b32)});
      case 9: return emit(pick({Op::umul_wide, Op::smul_wide}), b64, {any(b32), any(b32, 50)});
      case 10: return emit(Op::trunc, b8, {emit(Op::anyext, b32, {any(pick({b8, b16}))})});
      case 11: return emit(Op::tuple, b128, {any(b32), any(b32), any(b32), any(b32)});
      default: return compare();
    }
  }

  /// A tree of logical operations on few values, so that many of them are choices or majorities.
  Value logic(const std::array<Value, 4>& leaves, unsigned depth) {
    if (depth == 0 || (depth < 3 && below(4) == 0)) return leaves[below(leaves.size()) % (3 + below(2))];
    const Op op =
        depth == 2 && below(4) != 0 ? Op::bit_and : pick({Op::bit_and, Op::bit_or, Op::bit_xor, Op::bit_xor});
    return emit(op, b32, {logic(leaves, depth - 1), logic(leaves, depth - 1)});
  }

  Value bit_operation() {
    switch (below(13)) {
      case 7:
      case 8:
      case 9:
      case 10:
      case 11: {
        const Value varying = emit(Op::sub, b32, {any(b32), emit(Op::work_item_id, b32, {}, Axis{0})});
        observe(logic({varying, any(b32), any(b32), fn_.constant(b32, UINT32_MAX)}, 3));
        return varying;
      }
      case 0:
      case 1: return emit(pick({Op::ubfe, Op::sbfe}), b32, {any(b32), count(), count()});
      case 6: {
        uint32_t selector = 0;
        for (unsigned i = 0; i < 4; ++i) selector = selector << 8 | pick({below(8), below(8), 12U});
        return emit(Op::byte_permute, b32, {any(b32), any(b32), fn_.constant(b32, selector)});
      }
      case 2: return emit(pick({Op::popcount, Op::leading_zeros, Op::trailing_zeros}), b32, {any(b32)});
      case 3: return emit(Op::bit_select, b32, {any(b32, 30), any(b32, 30), any(b32, 30)});
      case 4: return emit(pick({Op::umul24, Op::smul24}), b32, {any(b32), any(b32, 50)});
      case 5: return emit(Op::select, b1, {any(b1), any(b1, 50), any(b1, 50)});
      default: return emit(pick({Op::bit_and, Op::bit_or, Op::bit_xor}), b1, {any(b1), any(b1, 50)});
    }
  }

  /// Index arithmetic with constants inside it.
  Value index(Type type, unsigned depth) {
    if (type == b64 && below(3) == 0) return emit(pick({Op::zext, Op::sext}), b64, {index(b32, depth)});
    if (depth == 0)
      return emit(Op::bit_and, type, {variable(type), fn_.constant(type, pick({8U, 24U, 0x7ffffff8U, ~7U}))});
    const Value inner = index(type, depth - 1);
    switch (below(6)) {
      case 0: return emit(Op::add, type, {inner, index(type, depth - 1)}, {}, wrap_flags(60));
      case 1: return emit(Op::shl, type, {inner, fn_.constant(b32, below(3))}, {}, wrap_flags(40));
      case 2: return emit(Op::mul, type, {inner, fn_.constant(type, pick({3, 12, -3}))}, {}, wrap_flags(30));
      case 3: return emit(Op::bit_or, type, {inner, fn_.constant(type, below(8))});
      default:
        return emit(Op::add, type, {inner, fn_.constant(type, pick({1, 4, 16, -4}))}, {}, wrap_flags(40));
    }
  }

  Value new_base(AddressSpace space) {
    if (space == AddressSpace::flat) {
      const auto choice = [&] {
        return below(4) == 0
                   ? buffer_
                   : emit(Op::to_flat, b64, {fn_.constant(b32, 16 * below(3))}, AddressSpace::local);
      };
      return emit(Op::select, b64, {variable(b1), choice(), choice()});
    }
    const Type type = address_type(space);
    Value base = space == AddressSpace::global ? buffer_ : fn_.constant(b32, 16 * below(3));
    for (unsigned i = below(3); i > 0; --i) base = emit(Op::ptr_add, type, {base, index(type, below(4))});
    return base;
  }

  void access(Value address, Type type, Access how) {
    if (below(2) == 0) return store(address, variable(type), how);
    pool_[type].push_back(load(type, address, how));
    if (below(2) == 0 && how.space != AddressSpace::scratch) observe(pool_[type].back());
  }

  void access_variable() {
    const Type type = pick({b8, b16, b32, b32, b32, b64, b64, b128});
    const unsigned bytes = bits_of(type) / 8;
    const unsigned step = below(50) == 0 ? 1 : std::min(bytes, 4U);
    access(plus(variables_, below((kSlotBytes - bytes) / step + 1) * step), type,
           {.space = AddressSpace::scratch});
  }

  /// Single dwords in any order, so that moving them often matters.
  void shuffle_dwords() {
    for (unsigned left = 8; left > 0; --left)
      access(plus(buffer_, 4 * below(4)), b32, {.space = AddressSpace::global, .alias_scope = 1});
  }

  /// Accesses at `(row + i) * stride + first`, whose narrow arithmetic often wraps.
  void access_rows() {
    const AddressSpace space = pick({AddressSpace::global, AddressSpace::global, AddressSpace::local});
    const Value row = below(2) == 0 ? variable(b32) : index(b32, 1);
    const Value stride =
        below(2) == 0 ? emit(Op::ashr, b32, {variable(b32), fn_.constant(b32, 28)}) : any(b32, 60);
    const Value first = any(b32, 20);
    const Op extension = pick({Op::zext, Op::sext});
    const Op last = pick({Op::add, Op::sub});
    const InstFlags promise = extension == Op::sext ? Flag::no_signed_wrap : Flag::no_unsigned_wrap;
    const auto flags = [&] { return below(4) != 0 ? promise : wrap_flags(50); };
    for (unsigned left = 2 + below(6), step = pick({1, 1, 3, -1}); left > 0; --left) {
      Value offset = emit(Op::add, b32, {row, fn_.constant(b32, left * step)}, {}, flags());
      offset = emit(last, b32, {emit(Op::mul, b32, {offset, stride}, {}, flags()), first}, {}, flags());
      if (space == AddressSpace::global)
        offset = emit(Op::shl, b64, {emit(extension, b64, {offset}), fn_.constant(b32, 2)});
      const Value address = emit(Op::ptr_add, address_type(space), {bases_[space], offset});
      access(plus(address, below(3)), b8, {.space = space, .alias_scope = 1});
    }
  }

  void access_memory() {
    if (below(12) == 0) return access_rows();
    if (below(8) == 0) return shuffle_dwords();
    const AddressSpace space =
        pick({AddressSpace::global, AddressSpace::global, AddressSpace::local, AddressSpace::flat});
    if (below(5) == 0) bases_[space] = new_base(space);
    const Type type = pick({b8, b16, b16, b32, b32, b32, b32, b64, b128});
    const unsigned step = std::min(bits_of(type) / 8, 4U);
    for (unsigned offset = below(5) * step, left = 1 + below(4); left > 0; --left, offset += step)
      access(plus(bases_[space], offset), type, {.space = space, .alias_scope = 1});
  }

  void statement() {
    if (below(100) < shape_.memory_percent) return access_memory();
    if (below(100) < (shape_.blocks > 1 ? 40U : 5U)) return access_variable();
    const unsigned kind = below(10);
    const Value value = kind < 5 ? integer(pick({b32, b64})) : kind < 9 ? change_of_width() : bit_operation();
    pool_[fn_[value].type].push_back(value);
    if (below(6) == 0 && fn_[value].type != b1) observe(value);
  }

  void end_block(Op op, const std::vector<Value>& operands, const std::vector<BlockId>& successors) {
    append(fn_, block_, op, none, operands);
    for (const BlockId successor : successors) fn_.add_edge(block_, successor);
    bases_ = entry_bases_;
  }

  BlockId later() { return BlockId(block_.index + 1 + below(std::min(3U, shape_.blocks - block_.index))); }

  void branch_anywhere() {
    const Value taken = load(b32, counter_, {.space = AddressSpace::scratch});
    store(counter_, emit(Op::add, b32, {taken, fn_.constant(b32, 1)}, {}, Flag::no_signed_wrap),
          {.space = AddressSpace::scratch});
    const Value again = emit(Op::icmp, b1, {taken, fn_.constant(b32, kMaxBackEdgesTaken)}, IntPredicate::slt);
    end_block(Op::branch, {emit(Op::bit_and, b1, {again, any(b1, 30)})},
              {BlockId(1 + below(block_.index)), later()});
  }

  void multiway() {
    std::vector<Value> operands{emit(Op::bit_and, b32, {any(b32), fn_.constant(b32, 15)})};
    std::vector<BlockId> successors{later()};
    for (unsigned key = below(3); key < 16 && below(10) != 0; key += 1 + below(2)) {
      operands.push_back(fn_.constant(b32, key));
      successors.push_back(later());
    }
    end_block(Op::multiway, operands, successors);
  }

  void terminate() {
    const unsigned kind = block_.index == shape_.blocks ? 0 : below(30);
    if (kind == 0) {
      observe(load(b128, variables_, {.space = AddressSpace::scratch}));
      return end_block(Op::ret, std::vector(fn_.results.size(), any(b32)), {});
    }
    if (kind == 1) return end_block(Op::unreachable, {}, {});
    if (kind < 10) return end_block(Op::jump, {}, {later()});
    if (kind < 20) return end_block(Op::branch, {below(2) == 0 ? compare() : any(b1)}, {later(), later()});
    if (kind < 27) return branch_anywhere();
    multiway();
  }

  std::mt19937_64 random_;
  ProgramShape shape_;
  Function& fn_;
  BlockId block_ = kEntry;
  Pool pool_;
  std::map<AddressSpace, Value> bases_;
  std::map<AddressSpace, Value> entry_bases_;
  Value variables_;
  Value counter_;
  Value buffer_;
  unsigned observed_ = 0;
};

}  // namespace

Module random_program(uint64_t seed, const ProgramShape& shape) {
  Module module;
  module.target = {&processor_named("gfx1100"), 32};
  module.functions.resize(shape.calls == 0 ? 1 : 2);
  module.functions.front().kernel = Kernel{.signature = {.kernarg_bytes = kKernargBytes}};
  if (shape.calls != 0) {
    module.functions.back().parameters = module.functions.back().results = {b32};
    Generator(seed, shape, module.functions.front()).fill_caller();
  }
  Generator(seed, shape, module.functions.back()).fill();
  return module;
}

}  // namespace lanewise::test
