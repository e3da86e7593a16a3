// These mnemonics are regular, so they are spelt out and looked up.

#include "codegen/select/resource_forms.h"

#include <algorithm>

#include "isa/request.h"
#include "support/error.h"

namespace lanewise::codegen {
namespace {

using ir::ResourceForm;

class Mnemonic {
 public:
  Mnemonic& operator<<(std::string_view word) {
    LW_ASSERT(size_ + word.size() <= text_.size());
    size_ = std::ranges::copy(word, text_.begin() + size_).out - text_.begin();
    return *this;
  }

  isa::Op op(Target target) const {
    const std::string_view name(text_.data(), size_);
    const std::optional<isa::Op> found = isa::op_named(name);
    if (!found || !isa::is_available(*found, target))
      fail("this access needs {}, which {} lacks", name, target.processor->name);
    return *found;
  }

 private:
  std::array<char, 64> text_{};  // Longer than any mnemonic.
  size_t size_ = 0;
};

std::string_view image_atomic_name(AtomicOp op) {
  switch (op) {
    case AtomicOp::swap: return "swap";
    case AtomicOp::add: return "add";
    case AtomicOp::sub: return "sub";
    case AtomicOp::bit_and: return "and";
    case AtomicOp::bit_or: return "or";
    case AtomicOp::bit_xor: return "xor";
    case AtomicOp::smin: return "smin";
    case AtomicOp::smax: return "smax";
    case AtomicOp::umin: return "umin";
    case AtomicOp::umax: return "umax";
    case AtomicOp::increment: return "inc";
    case AtomicOp::decrement: return "dec";
    case AtomicOp::fadd: return "fadd";
    case AtomicOp::fsub: return "fsub";
    case AtomicOp::fmin: return "fmin";
    case AtomicOp::fmax: return "fmax";
    case AtomicOp::nand: return "nand";
    case AtomicOp::packed_half_add: return "pk_add_f16";
    case AtomicOp::packed_bfloat_add: return "pk_add_bf16";
    case AtomicOp::conditional_sub: return "cond_sub";
    case AtomicOp::clamped_sub: return "csub";
    case AtomicOp::ordered_add: return "ordered_add";
  }
  __builtin_unreachable();
}

/// In the order that they have in a mnemonic.
constexpr std::pair<ir::ImageOption, std::string_view> kImageSuffixes[] = {
    {ir::ImageOption::compare, "_c"},
    {ir::ImageOption::gradients, "_d"},
    {ir::ImageOption::bias, "_b"},
    {ir::ImageOption::level, "_l"},
    {ir::ImageOption::level_zero, "_lz"},
    {ir::ImageOption::mip, "_mip"},
    {ir::ImageOption::clamp, "_cl"},
    {ir::ImageOption::offset, "_o"},
    {ir::ImageOption::half_gradients, "_g16"}};

std::string_view image_read_name(ResourceForm form) {
  switch (form) {
    case ResourceForm::sample: return "sample";
    case ResourceForm::gather: return "gather4";
    case ResourceForm::gather_fragments: return "msaa_load";
    case ResourceForm::size: return "get_resinfo";
    case ResourceForm::level_of_detail: return "get_lod";
    default: return "load";
  }
}

std::string_view width_name(ir::Type type) {
  constexpr std::string_view kWidths[] = {"8", "16", "32", "64", "96", "128"};
  return kWidths[type < ir::Type::b32 ? ir::bits_of(type) / 16 : ir::dwords_of(type) + 1];
}

}  // namespace

isa::Op image_form(ir::Op op, const ir::ResourceAccess& access, Target target) {
  Mnemonic name;
  name << "image_";
  if (op == ir::Op::image_atomic)
    return (name << "atomic_" << (access.compares ? "cmpswap" : image_atomic_name(access.atomic))).op(target);
  name << (op == ir::Op::image_store ? "store" : image_read_name(access.form));
  for (const auto& [option, suffix] : kImageSuffixes) {
    if (access.options.has(option)) name << suffix;
  }
  return name.op(target);
}

isa::Op buffer_form(ir::Op op, const ir::ResourceAccess& access, ir::Type type, bool sign_extend,
                    Target target) {
  if (op == ir::Op::buffer_atomic && !access.compares) {
    const std::optional<isa::Op> found =
        isa::atomic_instruction(AddressSpace::buffer, ir::bits_of(type), access.atomic, true, target);
    if (!found)
      fail("{} lacks this {}-bit atomic operation on a buffer", target.processor->name, ir::bits_of(type));
    return *found;
  }
  Mnemonic name;
  name << (access.form == ResourceForm::typed ? "tbuffer_" : "buffer_");
  if (op == ir::Op::buffer_atomic) return (name << "atomic_cmpswap_b" << width_name(type)).op(target);
  const bool stores = op == ir::Op::buffer_store;
  name << (stores ? "store_" : "load_");
  if (access.form != ResourceForm::plain) {
    name << (access.half_data ? "d16_format_" : "format_");
    return (name << std::string_view("xyzw").substr(0, access.channels)).op(target);
  }
  name << (stores || type >= ir::Type::b32 ? "b" : sign_extend ? "i" : "u");
  return (name << width_name(type)).op(target);
}

isa::Op load_to_lds_form(unsigned bytes) {
  switch (bytes) {
    case 1: return isa::Op::global_load_lds_u8;
    case 2: return isa::Op::global_load_lds_u16;
    case 4: return isa::Op::global_load_lds_b32;
    case 12: return isa::Op::global_load_lds_b96;
    default: return isa::Op::global_load_lds_b128;
  }
}

}  // namespace lanewise::codegen
