// The llvm.amdgcn.image.* intrinsics. Their arguments are: data; the channel mask, but for atomics; the
// address; the resource; a sampler and whether coordinates are unnormalised; status control; cache policy.

#include "frontend/llvm/fat_pointers.h"
#include "frontend/llvm/resources.h"
#include "support/bits.h"
#include "support/error.h"
#include "target/model/resource_words.h"

namespace lanewise::frontend {
namespace {

using Call = const IntrinsicCall&;
using ir::ImageDim;
using ir::ImageOption;
using ir::ResourceForm;

struct Operation {
  std::string_view name;
  Op op;
  ResourceForm form = ResourceForm::plain;
  bool has_sampler = false;
};

constexpr Operation kOperations[] = {
    {"sample", Op::image_load, ResourceForm::sample, true},
    {"gather4", Op::image_load, ResourceForm::gather, true},
    {"getlod", Op::image_load, ResourceForm::level_of_detail, true},
    {"load", Op::image_load},
    {"msaa", Op::image_load, ResourceForm::gather_fragments},
    {"getresinfo", Op::image_load, ResourceForm::size},
    {"store", Op::image_store},
    {"atomic", Op::image_atomic},
};

constexpr std::pair<std::string_view, ImageOption> kOptions[] = {
    {"c", ImageOption::compare}, {"d", ImageOption::gradients},   {"b", ImageOption::bias},
    {"l", ImageOption::level},   {"lz", ImageOption::level_zero}, {"mip", ImageOption::mip},
    {"cl", ImageOption::clamp},  {"o", ImageOption::offset}};

struct Dim {
  std::string_view name;
  ImageDim dim;
  unsigned gradient_axes;
};

constexpr Dim kDims[] = {{"1d", ImageDim::d1, 1},
                         {"2d", ImageDim::d2, 2},
                         {"3d", ImageDim::d3, 3},
                         {"cube", ImageDim::cube, 2},
                         {"1darray", ImageDim::d1_array, 1},
                         {"2darray", ImageDim::d2_array, 2},
                         {"2dmsaa", ImageDim::d2_msaa, 2},
                         {"2darraymsaa", ImageDim::d2_msaa_array, 2}};

std::string_view take_word(llvm::StringRef& words) {
  const auto [word, rest] = words.split('.');
  words = rest;
  return word;
}

class ImageCall {
 public:
  ImageCall(Call call, llvm::StringRef words) : call_(call), out_(call.out) {
    call.require(out_.target().has(Feature::images));
    operation_ = std::ranges::find(kOperations, take_word(words), &Operation::name);
    if (operation_ == std::end(kOperations)) call.refuse();
    access_.form = operation_->form;
    if (operation_->form == ResourceForm::gather_fragments) take_word(words);
    if (operation_->op == Op::image_atomic) {
      const auto [update, dim] = words.rsplit('.');
      if (!set_atomic(access_, update)) call.refuse();
      words = dim;
    }
    while (!words.empty()) read_word(take_word(words));
  }

  void translate() {
    const unsigned count = call_.source.arg_size();
    read_status_control(call_.immediate(count - 2));
    set_cache_policy(access_, call_.immediate(count - 1));
    const unsigned resource_index = count - (operation_->has_sampler ? 5 : 3);
    const Value resource = descriptor(resource_index, model::kImageResourceDwords);

    if (operation_->op == Op::image_atomic) {
      const Value data = atomic_data(call_, access_);
      access_.channels = low_bits(ir::dwords_of(out_.type_of(data)));
      const Value where = address(access_.compares ? 2 : 1, resource_index);
      return define_from(call_, emit(shape_of(call_.source.getType()).dwords(), {resource, where, data}));
    }
    if (operation_->op == Op::image_store) {
      const unsigned dwords = read_channels(1, call_.argument(0)->getType());
      const Value data = tuple_of(out_, fitted(out_, argument_dwords(call_, 0), dwords));
      emit(0, {resource, address(2, resource_index), data});
      return;
    }
    const bool has_status = access_.options.has(ImageOption::fetch_status);
    if (call_.source.getType()->isVoidTy() || ((call_.immediate(0) & 15) == 0 && !has_status))
      return ignore(call_);
    const unsigned dwords = read_channels(0, loaded_type(call_)) + (has_status ? 1 : 0);
    if (access_.channels == 0) access_.channels = 1;
    Value sampler = out_.undef(Type::b128);
    if (operation_->has_sampler) {
      sampler = descriptor(resource_index + 1, model::kSamplerDwords);
      access_.unnormalized = call_.immediate(resource_index + 2);
    }
    define_from(call_, emit(dwords, {resource, address(1, resource_index), sampler}));
  }

 private:
  /// Bit 0 asks for tfe, and bit 1 for lwe. Both report in the one status, which only tfe makes room for.
  void read_status_control(uint64_t control) {
    if (control > 3 || (control != 0) != call_.source.getType()->isStructTy()) call_.refuse();
    if (control == 0) return;
    require_fetch_status(call_);
    access_.options.set(ImageOption::fetch_status);
    access_.options.set(ImageOption::level_warning, control > 1 && operation_->has_sampler);
  }

  void read_word(std::string_view word) {
    const auto* option = std::ranges::find(kOptions, word, [](const auto& known) { return known.first; });
    if (option != std::end(kOptions)) {
      access_.options.set(option->second);
    } else if (const Dim* dim = std::ranges::find(kDims, word, &Dim::name); dim != std::end(kDims)) {
      access_.dim = dim->dim;
      gradient_axes_ = dim->gradient_axes;
    } else if (word != "nortn") {
      call_.refuse();
    }
  }

  Value emit(unsigned dwords, std::initializer_list<Value> operands) {
    if (access_.half_data || access_.half_coordinates)
      call_.require(out_.target().has(Feature::packed_16_bit));
    // Without the feature, gradients have the size of the coordinates, and no instruction of their own.
    if (access_.options.has(ImageOption::gradients) &&
        (access_.half_coordinates || access_.options.has(ImageOption::half_gradients)) &&
        !out_.target().has(Feature::half_gradients))
      fail("16-bit gradients are not supported on {}", out_.target().processor->name);
    return out_.emit(operation_->op, ir::type_of_bits(32 * dwords), operands, access_);
  }

  Value descriptor(unsigned index, unsigned dwords) {
    const Parts parts = argument_dwords(call_, index);
    if (parts.size() != dwords) call_.refuse();
    return tuple_of(out_, parts);
  }

  /// Gives the dwords that the hardware moves for this mask, whatever the type has room for.
  unsigned read_channels(unsigned mask_index, const llvm::Type* type) {
    const unsigned bits = shape_of(type).element.bits;
    const bool converts = access_.form != ResourceForm::size && access_.form != ResourceForm::level_of_detail;
    if (bits != 32 && (bits != 16 || !converts)) call_.refuse();
    access_.half_data = bits == 16;
    access_.channels = call_.immediate(mask_index) & 15;
    unsigned channels = std::max(std::popcount(unsigned{access_.channels}), 1);
    if (access_.form == ResourceForm::gather || access_.form == ResourceForm::gather_fragments) {
      if (channels != 1) fail("an image gather must name one channel");
      channels = 4;
    }
    return divide_up(channels * bits, 32);
  }

  /// Adds arguments of one type, two to a dword if they have 16 bits, and says whether they do.
  bool add_group(unsigned count) {
    const Element element = shape_of(call_.argument(next_)->getType()).element;
    if ((element.bits != 16 && element.bits != 32) || call_.argument(next_)->getType()->isVectorTy())
      call_.refuse();
    const Shape shape{element, count};
    const Parts lanes = out_.generate(count, [&](unsigned) { return call_.value(next_++); });
    dwords_ = out_.join(dwords_, to_dwords(out_, shape, call_.translator.to_stored(shape, lanes)));
    return element.bits == 16;
  }

  Value address(unsigned first, unsigned end) {
    next_ = first;
    for (const ImageOption part : {ImageOption::offset, ImageOption::bias, ImageOption::compare}) {
      if (access_.options.has(part)) add_group(1);
    }
    for (unsigned direction = 0; direction < 2 && access_.options.has(ImageOption::gradients); ++direction) {
      access_.options.set(ImageOption::half_gradients, add_group(gradient_axes_));
    }
    access_.half_coordinates = add_group(end - next_);
    return tuple_of(out_, dwords_);
  }

  Call call_;
  Emitter& out_;
  const Operation* operation_ = nullptr;
  ir::ResourceAccess access_;
  unsigned gradient_axes_ = 0;
  unsigned next_ = 0;  // The argument that `add_group` takes first.
  Parts dwords_;
};

}  // namespace

void translate_image(Call call, llvm::StringRef words) { ImageCall(call, words).translate(); }

}  // namespace lanewise::frontend
