#include "isa/matrix.h"

#include <algorithm>
#include <array>

#include "support/error.h"

namespace lanewise::isa {
namespace {

using enum MatrixElement;

struct ElementInfo {
  std::string_view name;
  uint8_t bits;
};

constexpr auto kElements = std::to_array<ElementInfo>({{"fp8", 8},
                                                       {"bf8", 8},
                                                       {"fp6", 6},
                                                       {"bf6", 6},
                                                       {"fp4", 4},
                                                       {"f16", 16},
                                                       {"bf16", 16},
                                                       {"xf32", 32},
                                                       {"f32", 32},
                                                       {"f64", 64},
                                                       {"i8", 8},
                                                       {"iu8", 8},
                                                       {"iu4", 4},
                                                       {"i32", 32}});

constexpr std::string_view take_word(std::string_view& text, char separator = '_') {
  const std::string_view word = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(word.size() + 1, text.size()));
  return word;
}

constexpr uint8_t number_in(std::string_view word) {
  unsigned number = 0;
  for (const char letter : word) {
    if (letter <= '9') number = 10 * number + (letter - '0');
  }
  return number;
}

constexpr MatrixElement element_named(std::string_view word) {
  return static_cast<MatrixElement>(std::ranges::find(kElements, word, &ElementInfo::name) -
                                    kElements.begin());
}

/// A name is v_<family>[_scale]_<sum>_<m>x<n>x<k>[_<blocks>b]_<a>[_<b>].
constexpr MatrixShape shape_named(std::string_view name) {
  MatrixShape shape;
  take_word(name);
  const std::string_view family = take_word(name);
  shape.is_mfma = family == "mfma" || family == "smfmac";
  shape.sparse = family.starts_with('s');
  shape.scaled = name.starts_with("scale");
  if (shape.scaled) take_word(name);
  shape.sum = element_named(take_word(name));
  shape.m = number_in(take_word(name, 'x'));
  shape.n = number_in(take_word(name, 'x'));
  shape.k = number_in(take_word(name));
  if (name.front() <= '9') shape.blocks = number_in(take_word(name));
  shape.chooses_formats = name == "f8f6f4";
  if (shape.chooses_formats) return shape;
  shape.a = element_named(take_word(name));
  shape.b = name.empty() ? shape.a : element_named(name);
  return shape;
}

/// By `Op`. Every other row has a shape of zeros.
constexpr auto kShapes = [] {
  std::array<MatrixShape, static_cast<size_t>(Op::count)> shapes{};
#define LW_INST(name, ...) shapes[static_cast<size_t>(Op::name)] = shape_named(#name);
#include "isa/rows/matrix.def"
#undef LW_INST
  return shapes;
}();

}  // namespace

unsigned bits_of(MatrixElement element) { return kElements[static_cast<size_t>(element)].bits; }

MatrixShape matrix_shape(Op op, const Modifiers& modifiers) {
  MatrixShape shape = kShapes[static_cast<size_t>(op)];
  LW_ASSERT(shape.m != 0);
  if (shape.chooses_formats) {
    shape.a = static_cast<MatrixElement>(modifiers.cbsz);
    shape.b = static_cast<MatrixElement>(modifiers.blgp);
  }
  return shape;
}

/// Before CDNA3 a product takes half as many passes as it has rows. From then on, one of a single block and
/// narrow elements takes half of that.
unsigned matrix_passes(Op op, const Modifiers& modifiers, Target target) {
  const MatrixShape shape = matrix_shape(op, modifiers);
  const MatrixCore core = target.processor->matrix_core;
  if (shape.sum == f64) return shape.m == 4 ? 4 : core == MatrixCore::cdna4 ? 16 : 8;
  const unsigned full = shape.m / 2;
  if (shape.chooses_formats) return bits_of(shape.a) == 8 || bits_of(shape.b) == 8 ? full : full / 2;
  return core >= MatrixCore::cdna3 && shape.blocks == 1 && shape.a != f32 ? full / 2 : full;
}

bool is_xdl(Op op, Target target) {
  const MatrixShape shape = matrix_shape(op);
  return shape.is_mfma && shape.a != f64 &&
         (shape.a != f32 || target.processor->matrix_core < MatrixCore::cdna3);
}

}  // namespace lanewise::isa
