// These mnemonics are regular, so they are spelt out and looked up.

#include "codegen/select/resource_forms.h"

#include <algorithm>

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

  isa::Op op() const {
    const std::string_view name(text_.data(), size_);
    const std::optional<isa::Op> found = isa::op_named(name);
    if (!found) fail("this access needs {}, which the processor lacks", name);
    return *found;
  }

 private:
  std::array<char, 64> text_{};
  size_t size_ = 0;
};

struct AtomicWords {
  std::string_view image;
  std::string_view buffer;  ///< Up to its width.
};

/// In the order of `AtomicOp`.
constexpr AtomicWords kAtomics[] = {
    {"swap", "swap_b"}, {"add", "add_u"},   {"sub", "sub_u"},  {"and", "and_b"},  {"or", "or_b"},
    {"xor", "xor_b"},   {"smin", "min_i"},  {"smax", "max_i"}, {"umin", "min_u"}, {"umax", "max_u"},
    {"inc", "inc_u"},   {"dec", "dec_u"},   {"fadd", "add_f"}, {"fsub", "sub_f"}, {"fmin", "min_f"},
    {"fmax", "max_f"},  {"nand", "nand_b"},
};

AtomicWords atomic_words(const ir::ResourceAccess& access) {
  return access.compares ? AtomicWords{"cmpswap", "cmpswap_b"} : kAtomics[static_cast<size_t>(access.atomic)];
}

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

isa::Op image_form(ir::Op op, const ir::ResourceAccess& access) {
  constexpr std::string_view kOptions[] = {"_c", "_d", "_b", "_l", "_lz", "_mip", "_cl", "_o", "_g16"};
  Mnemonic name;
  name << "image_";
  if (op == ir::Op::image_atomic) return (name << "atomic_" << atomic_words(access).image).op();
  name << (op == ir::Op::image_store ? "store" : image_read_name(access.form));
  for (unsigned rest = access.options.bits(); rest != 0; rest &= rest - 1)
    name << kOptions[std::countr_zero(rest)];
  return name.op();
}

isa::Op buffer_form(ir::Op op, const ir::ResourceAccess& access, ir::Type type, bool sign_extend) {
  Mnemonic name;
  name << (access.form == ResourceForm::typed ? "tbuffer_" : "buffer_");
  if (op == ir::Op::buffer_atomic)
    return (name << "atomic_" << atomic_words(access).buffer << width_name(type)).op();
  const bool stores = op == ir::Op::buffer_store;
  name << (stores ? "store_" : "load_");
  if (access.form != ResourceForm::plain) {
    name << (access.half_data ? "d16_format_" : "format_");
    return (name << std::string_view("xyzw").substr(0, access.channels)).op();
  }
  name << (stores || type >= ir::Type::b32 ? "b" : sign_extend ? "i" : "u");
  return (name << width_name(type)).op();
}

}  // namespace lanewise::codegen
