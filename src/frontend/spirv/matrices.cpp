// Cooperative matrices. A matrix is a grid of tiles of 16 by 16, in the layout of WMMA or MFMA: each lane
// holds a part of one *line* of each tile, the one whose number is the lane's modulo 16. A line is a row of
// A, or a column of B or of a sum. Tiles may reach past the matrix, and what they hold there means nothing.

#include "frontend/spirv/translator.h"
#include "support/bits.h"

namespace lanewise::frontend::spirv {
namespace {

using Form = DataType::Form;
using ir::IntPredicate;
using enum isa::Request::Option;

constexpr unsigned kSide = 16;
/// An arbitrary bound. A matrix of this size is far more than a wave's registers hold.
constexpr unsigned kMaxSide = 256;

enum class Use : uint8_t { a, b, sum };
enum class Layout : uint8_t { row_major, column_major };

// The operands of a product.
constexpr uint32_t kSignedA = 1;
constexpr uint32_t kSignedB = 2;
constexpr uint32_t kSignedAddend = 4;
constexpr uint32_t kSignedResult = 8;
constexpr uint32_t kSaturating = 16;

}  // namespace

/// The shape of a matrix type, and where its elements are.
class Matrix {
 public:
  Matrix(Translator& translator, const Instruction& declaration) : t_(translator), out_(translator.out_) {
    const uint64_t scope = t_.constant(declaration[2]);
    const uint64_t rows = t_.constant(declaration[3]);
    const uint64_t columns = t_.constant(declaration[4]);
    if ((scope != spv::ScopeSubgroup && scope != spv::ScopeWorkgroup) ||
        t_.constant(declaration[5]) > static_cast<uint64_t>(Use::sum))
      fail_malformed();
    if (std::min(rows, columns) == 0 || std::max(rows, columns) > kMaxSide)
      fail("it is {} by {}, but a cooperative matrix has 1 to {} rows and columns", rows, columns, kMaxSide);
    spans_group_ = scope == spv::ScopeWorkgroup;
    use = static_cast<Use>(t_.constant(declaration[5]));
    lines = use == Use::a ? rows : columns;
    length = use == Use::a ? columns : rows;
    const bool repeats = t_.target_.has(Feature::wmma_repeated_factors);
    items = repeats && use != Use::sum ? kSide : kSide * kSide / t_.target_.wave_size;
    step = repeats && use == Use::sum ? t_.target_.wave_size / kSide : 1;
  }

  Matrix(Translator& translator, const DataType& type) : Matrix(translator, declaration_of(type)) {}

  Use use;
  unsigned lines;
  unsigned length;  ///< Of a line.
  unsigned items;   ///< That a lane holds of one tile. They lie at `first() + step * item` along its line.
  unsigned step;

  unsigned tiles_across() const { return divide_up(lines, kSide); }
  unsigned tiles_along() const { return divide_up(length, kSide); }
  unsigned leaves() const { return tiles_across() * tiles_along() * items; }
  unsigned first_leaf(unsigned across, unsigned along) const {
    return (across * tiles_along() + along) * items;
  }

  Value line() const { return out_.with_constant(Op::bit_and, t_.lane_id(), kSide - 1); }

  Value first() const {
    const Value group = out_.with_constant(Op::lshr, t_.lane_id(), std::countr_zero(kSide));
    if (step != 1) return group;
    if (use == Use::sum && t_.target_.has(Feature::wmma_interleaved_sums) && t_.target_.wave_size == 64)
      return out_.op(Op::bit_or, {out_.with_constant(Op::shl, out_.with_constant(Op::bit_and, group, 1), 3),
                                  out_.with_constant(Op::shl, out_.with_constant(Op::lshr, group, 1), 2)});
    return out_.with_constant(Op::mul, group, items % kSide);
  }

  /// Whether a leaf is not past the end of its line.
  Value is_on_line(unsigned leaf) const {
    const unsigned start = leaf / items % tiles_along() * kSide;
    if (start + kSide <= length) return out_.truth(true);
    return out_.compare_with(IntPredicate::ult,
                             out_.with_constant(Op::add, first(), start + step * (leaf % items)), length);
  }

  /// Loads, or stores `stored`. `operands` start with the layout.
  Parts transfer(const DataType& component, uint32_t address, Words operands, Parts stored) const {
    if (operands.size() < 2) fail_malformed();
    if (t_.constant(operands[0]) > static_cast<uint64_t>(Layout::column_major)) Translator::refuse();
    const bool is_contiguous =
        (static_cast<Layout>(t_.constant(operands[0])) == Layout::row_major) == (use == Use::a);
    const Value stride = t_.integer32(operands[1]);
    operands = operands.subspan(2);
    const Entity start = t_.with_operands(t_.pointer(address), operands);
    if (start.points_to_descriptors()) fail_malformed();

    // Vulkan aligns every row to its size, up to 16 bytes.
    const uint8_t row_align = std::countr_zero(component.bytes * (is_contiguous ? length : lines) | 4);
    const auto along = [&](const Entity& from, Value count, bool is_minor) {
      if (is_minor) return t_.advanced(from, component, count, component.bytes);
      Entity moved = t_.advanced(from, component, out_.op(Op::mul, {count, stride}), start.pointee->bytes);
      moved.access.align_log2 = row_align;
      return moved;
    };
    const Value own_line = line();
    const Value own_first = first();
    Entity own = along(along(start, is_contiguous ? own_line : own_first, false),
                       is_contiguous ? own_first : own_line, true);
    if (is_contiguous && step == 1)
      own.access.align_log2 = std::countr_zero(items * component.bytes | 1U << row_align);

    wait_for_group();
    const Parts loaded = out_.generate(leaves(), [&](unsigned leaf) {
      const unsigned tile = leaf / items;
      const unsigned first_line = tile / tiles_along() * kSide;
      Entity element =
          along(own, out_.b32(tile % tiles_along() * kSide + step * (leaf % items)), is_contiguous);
      element.access.align_log2 = std::min(element.access.align_log2, own.access.align_log2);
      if (const uint8_t align = element.access.align_log2; first_line != 0) {
        element = along(element, out_.b32(first_line), !is_contiguous);
        element.access.align_log2 = std::min<uint8_t>(element.access.align_log2, align);
      }
      const Parts nothing = out_.keep(out_.constant(component.element.type(), 0));
      const auto move = [&] {
        if (stored.empty()) return t_.load(element);
        t_.store(element, stored.subspan(leaf, 1));
        return nothing;
      };
      Value exists = is_on_line(leaf);
      if (first_line + kSide > lines)
        exists = out_.op(Op::bit_and,
                         {exists, out_.compare_with(IntPredicate::ult, own_line, lines - first_line)});
      return (exists == out_.truth(true) ? move() : out_.when(exists, nothing, move))[0];
    });
    wait_for_group();
    return loaded;
  }

 private:
  static const Instruction& declaration_of(const DataType& type) {
    if (type.form != Form::cooperative_matrix) fail_malformed();
    return *type.source;
  }

  /// Each wave has its own copy of a matrix of the whole work-group, and all must see the same memory.
  void wait_for_group() const {
    if (spans_group_)
      t_.barrier(Scope::group, Scope::group,
                 uint32_t{spv::MemorySemanticsAcquireReleaseMask} | spv::MemorySemanticsWorkgroupMemoryMask |
                     spv::MemorySemanticsUniformMemoryMask);
  }

  Translator& t_;
  Emitter& out_;
  bool spans_group_;
};

/// `A * B + C`: with a matrix instruction for each pair of tiles if there is one, and otherwise with
/// shuffles.
class MatrixProduct {
 public:
  MatrixProduct(Translator& translator, const Instruction& inst)
      : t_(translator),
        out_(translator.out_),
        a_(operand(inst[2])),
        b_(operand(inst[3])),
        c_(operand(inst[4])),
        result_(t_.type(inst[0])),
        mask_(inst.size() > 5 ? inst[5] : 0) {
    const Matrix sum(t_, result_);
    const bool fits = a_.shape.use == Use::a && b_.shape.use == Use::b && c_.shape.use == Use::sum &&
                      sum.use == Use::sum && a_.shape.length == b_.shape.length &&
                      a_.shape.lines == sum.length && b_.shape.lines == sum.lines &&
                      c_.shape.lines == sum.lines && c_.shape.length == sum.length;
    if (!fits) fail_malformed();
    for (const Operand* each : {&a_, &b_, &c_}) {
      if (each->type.is_float() != result_.is_float())
        fail("a product of matrices of floats and of integers is not supported");
    }
    saturates_ = !result_.is_float() && has(kSaturating);
    if (saturates_ && (has(kSignedAddend) != has(kSignedResult) || c_.type.element != result_.element))
      fail("a saturating sum must be of the result's type");
    choose_instruction();
  }

  Parts run() {
    const Matrix& sum = c_.shape;
    t_.charge_work(uint64_t{sum.leaves()} * (request_ ? a_.shape.tiles_along() : a_.shape.length));
    const Parts a = factors(a_, kSignedA);
    const Parts b = factors(b_, kSignedB);
    const std::span<Value> result = out_.allocate(sum.leaves());
    for (unsigned column = 0; column < sum.tiles_across(); ++column) {
      for (unsigned row = 0; row < sum.tiles_along(); ++row) {
        const unsigned first = sum.first_leaf(column, row);
        const Parts addend = out_.generate(sum.items, [&](unsigned i) {
          return widened(c_.type, c_.values[first + i], sum_, kSignedAddend);
        });
        // Only the last addition saturates.
        const bool adds_last = saturates_ && !request_;
        Parts tile = adds_last
                         ? out_.generate(sum.items, [&](unsigned) { return out_.constant(sum_.type(), 0); })
                         : addend;
        for (unsigned k = 0; k < a_.shape.tiles_along(); ++k) {
          const Parts left = a.subspan(a_.shape.first_leaf(row, k), a_.shape.items);
          const Parts right = b.subspan(b_.shape.first_leaf(column, k), b_.shape.items);
          tile = request_ ? by_instruction(*request_, left, right, tile)
                          : by_shuffles(left, right, tile, std::min(kSide, a_.shape.length - k * kSide));
        }
        for (unsigned i = 0; i < sum.items; ++i) {
          Scalar value = out_.scalar(tile[i], sum_);
          if (adds_last)
            value = integer_binary(out_, has(kSignedResult) ? Op::sadd_sat : Op::uadd_sat, value,
                                   out_.scalar(addend[i], sum_));
          result[first + i] =
              result_.is_float() ? t_.converted(value, result_, Rounding::nearest) : value.value();
        }
      }
    }
    return result;
  }

 private:
  struct Operand {
    const DataType& type;
    Matrix shape;
    Parts values;
  };

  Operand operand(uint32_t id) const {
    const DataType& type = *t_.operand(id).type;
    return {type, Matrix(t_, type), t_.lanes(id, type.leaves)};
  }

  bool has(uint32_t bit) const { return (mask_ & bit) != 0; }

  /// Takes the first that the processor has.
  bool try_instructions(std::initializer_list<isa::Op> ops, Element factor, Element sum) {
    const auto* found = std::ranges::find_if(ops, [&](isa::Op op) { return t_.has(op); });
    if (found == ops.end()) return false;
    request_ = {.op = *found};
    factor_ = factor;
    sum_ = sum;
    return true;
  }

  void choose_instruction() {
    using enum isa::Op;
    const bool is_double = result_.element == kDouble;
    sum_ = factor_ = !result_.is_float() ? result_.element : is_double ? kDouble : kFloat;
    const auto both = [&](auto test) { return test(a_.type) && test(b_.type); };
    if (!result_.is_float()) {
      if (!both([](const DataType& type) { return type.element.bits == 8; }) || sum_.bits != 32) return;
      if (saturates_ && (!has(kSignedResult) || a_.shape.tiles_along() > 1)) return;
      if (t_.has(v_wmma_i32_16x16x16_iu8)) {
        request_ = {.op = v_wmma_i32_16x16x16_iu8};
        request_->options.set(first_signed, has(kSignedA));
        request_->options.set(second_signed, has(kSignedB));
        request_->options.set(clamp, saturates_);
        factor_ = {8};
      } else if (!saturates_ && has(kSignedA) && has(kSignedB)) {
        try_instructions({v_mfma_i32_16x16x16_i8, v_mfma_i32_16x16x32_i8}, {8}, sum_);
      }
    } else if (is_double) {
      return;
    } else if (both([](const DataType& type) { return type.encoding == Encoding::bfloat; })) {
      try_instructions({v_wmma_f32_16x16x16_bf16, v_mfma_f32_16x16x16_bf16}, {16}, kFloat);
    } else if (both([](const DataType& type) { return type.element == kHalf || type.element.bits == 8; })) {
      constexpr isa::Op kOfBytes[2][2] = {{v_wmma_f32_16x16x16_fp8_fp8, v_wmma_f32_16x16x16_fp8_bf8},
                                          {v_wmma_f32_16x16x16_bf8_fp8, v_wmma_f32_16x16x16_bf8_bf8}};
      const isa::Op of_bytes =
          kOfBytes[a_.type.encoding == Encoding::e5m2][b_.type.encoding == Encoding::e5m2];
      if (both([](const DataType& type) { return type.element.bits == 8; }) &&
          try_instructions({of_bytes}, {8}, kFloat))
        return;
      // A half holds every 8-bit float.
      if (result_.element == kHalf && c_.type.element == kHalf &&
          try_instructions({v_wmma_f16_16x16x16_f16}, kHalf, kHalf))
        return;
      try_instructions({v_wmma_f32_16x16x16_f16, v_mfma_f32_16x16x16_f16}, kHalf, kFloat);
    }
  }

  Value widened(const DataType& type, Value value, Element to, uint32_t signed_bit) const {
    if (type.element == to) return value;
    if (type.is_float()) return convert_float(out_, t_.decoded(type, value), to).value();
    return resize(out_, out_.scalar(value, type.element), to.bits, Sign{has(signed_bit)}).value();
  }

  /// An instruction reads whole lines, so what lies past their ends must be 0.
  Parts factors(const Operand& matrix, uint32_t signed_bit) const {
    return out_.generate(matrix.values.size(), [&](unsigned leaf) {
      const Value value = widened(matrix.type, matrix.values[leaf], factor_, signed_bit);
      return request_ ? out_.select(matrix.shape.is_on_line(leaf), value, out_.constant(factor_.type(), 0))
                      : value;
    });
  }

  Parts by_instruction(isa::Request request, Parts left, Parts right, Parts before) const {
    const auto packed = [&](Parts values) {
      const Parts dwords = t_.to_bits({factor_, a_.shape.items}, values);
      const bool is_deeper = request.op == isa::Op::v_mfma_i32_16x16x32_i8;
      return tuple_of(out_, is_deeper ? out_.join(dwords, out_.keep(out_.b32(0))) : dwords);
    };
    // A sum of halves is packed, or has a dword for each.
    const Shape shape{sum_, c_.shape.items};
    const bool is_spread = sum_ == kHalf && t_.target_.has(Feature::wmma_repeated_factors);
    const Value addend =
        tuple_of(out_, !is_spread ? t_.to_bits(shape, before) : out_.generate(shape.lanes, [&](unsigned i) {
          return out_.emit(Op::anyext, Type::b32, {before[i]});
        }));
    const Parts after = dwords_of(out_, t_.machine(Op::machine_across_lanes, request, out_.type_of(addend),
                                                   {packed(left), packed(right), addend}));
    return !is_spread ? t_.from_bits(shape, after) : out_.generate(shape.lanes, [&](unsigned i) {
      return out_.emit(Op::trunc, Type::b16, {after[i]});
    });
  }

  /// Element `k` of a factor's line is item `k % items` of the lane that is `k / items` rows of 16 further
  /// on.
  Parts by_shuffles(Parts left, Parts right, Parts tile, unsigned depth) const {
    const Matrix& sum = c_.shape;
    const Value first = sum.first();
    const Value column = sum.line();
    const unsigned items = a_.shape.items;
    for (unsigned k = 0; k < depth; ++k) {
      const unsigned lanes_on = k / items * kSide;
      const Value b = items == kSide
                          ? right[k]
                          : t_.shuffle_any(right[k % items], out_.with_constant(Op::add, column, lanes_on));
      tile = out_.generate(sum.items, [&](unsigned i) {
        const Value a =
            t_.shuffle_any(left[k % items], out_.with_constant(Op::add, first, sum.step * i + lanes_on));
        return result_.is_float() ? out_.op(Op::fma, {a, b, tile[i]})
                                  : out_.op(Op::add, {out_.op(Op::mul, {a, b}), tile[i]});
      });
    }
    return tile;
  }

  Translator& t_;
  Emitter& out_;
  const Operand a_;
  const Operand b_;
  const Operand c_;
  const DataType& result_;
  const uint32_t mask_;
  bool saturates_ = false;
  std::optional<isa::Request> request_;
  Element factor_;  // What the factors are multiplied as, and summed as.
  Element sum_;
};

DataType Translator::matrix_type(In inst) {
  const DataType& component = type(inst[1]);
  if (component.form != Form::scalar) fail_malformed();
  const uint32_t count = Matrix(*this, inst).leaves();
  return {.form = Form::cooperative_matrix,
          .element = component.element,
          .encoding = component.encoding,
          .is_signed = component.is_signed,
          .child = &component,
          .count = count,
          .stride = component.bytes,
          .leaves = count,
          .bytes = count * component.bytes,
          .align = component.align,
          .depth = 1};
}

bool Translator::translate_matrix(In inst) {
  switch (static_cast<uint32_t>(inst.opcode)) {
    case kOpMatrixLoad: {
      const Matrix matrix(*this, type(inst[0]));
      define(inst, matrix.transfer(*type(inst[0]).child, inst[2], inst.from(3), {}));
      return true;
    }
    case kOpMatrixStore: {
      const DataType& stored = *operand(inst[1]).type;
      const Matrix matrix(*this, stored);
      matrix.transfer(*stored.child, inst[0], inst.from(2), lanes(inst[1], stored.leaves));
      return true;
    }
    case kOpMatrixMulAdd:
      note_subgroup_operation();
      define(inst, MatrixProduct(*this, inst).run());
      return true;
    case kOpMatrixLength: define(inst, out_.b32(type(inst[2]).count)); return true;
    default: return false;
  }
}

}  // namespace lanewise::frontend::spirv
