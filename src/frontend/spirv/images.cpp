// Images, texel buffers and samplers. The value of each is the address of its descriptor.

#include "frontend/spirv/translator.h"
#include "ir/resource.h"
#include "support/bits.h"
#include "target/model/operand_fields.h"
#include "target/model/resource_words.h"

namespace lanewise::frontend::spirv {

using ir::ImageDim;
using ir::ImageOption;
using ir::ResourceForm;

/// Gathers the operands of one instruction on an image.
class ImageAccess {
 public:
  ImageAccess(Translator& translator, const DataType& type, Parts descriptors)
      : t_(translator), out_(translator.out_), descriptors_(descriptors) {
    const DataType& image = type.form == DataType::Form::sampled_image ? *type.child : type;
    if (image.form != DataType::Form::image || descriptors.empty()) fail_malformed();
    const Instruction& declaration = *image.source;
    is_arrayed_ = declaration[4] != 0;
    is_buffer_ = declaration[2] == spv::DimBuffer;
    if (!is_buffer_ && !t_.target_.has(Feature::images))
      fail("{} has no image instructions", t_.target_.processor->name);
    if (declaration[5] != 0) fail("multisampled images are not supported");
    if (declaration[2] > spv::Dim3D && !is_buffer_) fail("only 1D, 2D, 3D and buffer images are supported");
    if (t_.type(declaration[1]).element.bits != 32) fail("only texels of 32-bit components are supported");
    axes_ = is_buffer_ ? 1 : declaration[2] + 1;
    access.dim = axes_ == 1 ? ImageDim::d1 : axes_ == 2 ? ImageDim::d2 : ImageDim::d3;
    if (is_arrayed_) access.dim = axes_ == 1 ? ImageDim::d1_array : ImageDim::d2_array;
    access.channels = 0xf;
  }

  ir::ResourceAccess access;
  Value reference;

  void read_operands(const Instruction& inst, size_t next) {
    if (next >= inst.size()) return;
    const uint32_t mask = inst[next++];
    constexpr uint32_t kRefused = uint32_t{spv::ImageOperandsBiasMask} | spv::ImageOperandsConstOffsetsMask |
                                  spv::ImageOperandsSampleMask | spv::ImageOperandsMinLodMask |
                                  spv::ImageOperandsOffsetsMask;
    if ((mask & kRefused) != 0) Translator::refuse();
    if ((mask & spv::ImageOperandsLodMask) != 0) level_ = widened(inst[next++], 1)[0];
    if ((mask & spv::ImageOperandsGradMask) != 0) {
      const Parts across = widened(inst[next++], axes_);
      gradients_ = out_.join(across, widened(inst[next++], axes_));
    }
    if ((mask & (spv::ImageOperandsConstOffsetMask | spv::ImageOperandsOffsetMask)) != 0)
      offsets_ = widened(inst[next++], axes_);
    if ((mask & (spv::ImageOperandsMakeTexelAvailableMask | spv::ImageOperandsMakeTexelVisibleMask)) != 0)
      access.scope = t_.scope(inst[next]);
    access.is_volatile = (mask & spv::ImageOperandsVolatileTexelMask) != 0;
  }

  /// The first `count` lanes of an operand, in 32 bits.
  Parts widened(uint32_t id, unsigned count) {
    const Entity& operand = t_.operand(id);
    const Shape shape{operand.type->element};
    if (operand.parts.size() < count || shape.element.bits == 0) fail_malformed();
    return out_.generate(count, [&](unsigned i) {
      const Scalar lane = shape.lane(operand.parts, i);
      return (shape.element.kind == Kind::integer ? resize(out_, lane, 32, Sign::extend)
                                                  : convert_float(out_, lane, kFloat))
          .value();
    });
  }

  Parts coordinates(uint32_t id) { return widened(id, axes_ + is_arrayed_); }

  /// A load, a store or an atomic operation at integer coordinates.
  Value at_texel(Op op, Type type, Parts coords, Value data) {
    if (is_buffer_) {
      if (op != Op::image_atomic) access.form = ResourceForm::formatted;
      access.channels = op == Op::image_atomic ? 0 : std::popcount(unsigned{access.channels});
      access.dim = {};
      access.indexed = true;
      const Op in_buffer = op == Op::image_load    ? Op::buffer_load
                           : op == Op::image_store ? Op::buffer_store
                                                   : Op::buffer_atomic;
      const std::array operands{descriptor(0, model::kBufferResourceDwords), out_.b32(0), out_.b32(0),
                                coords[0], data};
      return out_.emit(in_buffer, type, Parts(operands).first(ir::info(in_buffer).operands), access);
    }
    coords = out_.generate(coords.size(), [&](unsigned i) {
      return i < offsets_.size() ? out_.op(Op::add, {coords[i], offsets_[i]}) : coords[i];
    });
    if (level_ && t_.fn_.constant_bits(level_) != 0) {
      access.options.set(ImageOption::mip);
      coords = out_.join(coords, out_.keep(level_));
    }
    return emit(op, type, coords, data ? data : out_.undef(Type::b128));
  }

  Value sample(Type type, Parts coords) {
    if (descriptors_.size() != 2 || is_buffer_) fail_malformed();
    Parts address;
    const auto add = [&](ImageOption option, Parts values) {
      access.options.set(option);
      address = out_.join(address, values);
    };
    if (!offsets_.empty()) {
      Value packed = out_.b32(0);
      for (unsigned i = 0; i < axes_; ++i)
        packed = out_.op(
            Op::bit_or,
            {out_.with_constant(
                 Op::shl, out_.with_constant(Op::bit_and, offsets_[i], low_bits(model::kTexelOffsetBits)),
                 8ULL * i),
             packed});
      add(ImageOption::offset, out_.keep(packed));
    }
    if (reference) add(ImageOption::compare, out_.keep(reference));
    if (!gradients_.empty()) add(ImageOption::gradients, gradients_);
    // The hardware truncates the layer, where Vulkan rounds it.
    address = out_.join(address, out_.generate(coords.size(), [&](unsigned i) {
      return i < axes_ ? coords[i] : out_.op(Op::frint, {coords[i]});
    }));
    if (level_ && t_.fn_.constant_bits(level_) != 0) {
      add(ImageOption::level, out_.keep(level_));
    } else if (gradients_.empty()) {
      add(ImageOption::level_zero, {});
    }
    return emit(Op::image_load, type, address, descriptor(1, model::kSamplerDwords));
  }

  /// The width, height, depth or layers, and levels.
  Parts sizes(Value level) {
    if (is_buffer_) {
      const Value resource = descriptor(0, model::kBufferResourceDwords);
      Value count = out_.extract(resource, model::kBufferSizeDword);
      if (t_.target_.has(Feature::buffer_size_in_bytes))
        count =
            out_.op(Op::udiv, {count, out_.op(Op::ubfe, {out_.extract(resource, model::kBufferStrideDword),
                                                         out_.b32(model::kBufferStrideShift),
                                                         out_.b32(model::kBufferStrideBits)})});
      return out_.generate(4, [&](unsigned) { return count; });
    }
    access.form = ResourceForm::size;
    return dwords_of(out_, emit(Op::image_load, Type::b128, out_.keep(level), out_.undef(Type::b128)));
  }

 private:
  Value descriptor(unsigned index, unsigned dwords) {
    return out_.load(ir::type_of_bits(32 * dwords), descriptors_[index],
                     {.space = AddressSpace::constant, .align_log2 = 2, .flags = AccessFlag::invariant});
  }

  Value emit(Op op, Type type, Parts address, Value last) {
    const Value resource = descriptor(0, model::kImageResourceDwords);
    return out_.emit(op, type, {resource, tuple_of(out_, address), last}, access);
  }

  Translator& t_;
  Emitter& out_;
  Parts descriptors_;
  unsigned axes_ = 0;
  bool is_arrayed_ = false;
  bool is_buffer_ = false;
  Value level_;
  Parts gradients_;
  Parts offsets_;
};

/// A texel pointer's parts are the image and the coordinates, and its `source` is the image's type.
Value Translator::image_atomic(const Entity& texel, Access access, Value data, Value expected) {
  if (texel.source == nullptr || !is_basic_integer(access.atomic)) refuse();
  ImageAccess image(*this, type((*texel.source)[0]), texel.parts.first(1));
  image.access.scope = access.scope;
  image.access.atomic = data ? access.atomic : AtomicOp::bit_or;
  image.access.compares = static_cast<bool>(expected);
  image.access.channels = expected ? 3 : 1;
  if (!data) data = out_.b32(0);
  return image.at_texel(Op::image_atomic, Type::b32, texel.parts.subspan(1),
                        expected ? out_.pair(data, expected) : data);
}

bool Translator::translate_image(In inst) {
  const auto access_to = [&](uint32_t id) {
    const Entity& image = operand(id);
    ImageAccess made(*this, *image.type, image.parts);
    if (image.access.ordering != Ordering::none) made.access.scope = image.access.scope;
    return made;
  };
  /// Asks for as many channels as the result has.
  const auto result_type = [&](ImageAccess& image) {
    const DataType& result = type(inst[0]);
    if (result.leaves == 0 || result.leaves > 4 || result.element.bits != 32) refuse();
    image.access.channels = low_bits(result.leaves);
    return ir::type_of_bits(32 * result.leaves);
  };
  switch (inst.opcode) {
    case spv::OpSampledImage: define(inst, out_.join(parts(inst[2]), parts(inst[3]))); break;
    case spv::OpImage:
      if (parts(inst[2]).empty()) fail_malformed();
      define(inst, parts(inst[2]).first(1));
      break;
    case spv::OpImageTexelPointer: {
      const Entity& variable = pointer(inst[2]);
      const Parts descriptor = load(variable);
      const Parts coords = ImageAccess(*this, *variable.pointee, descriptor).coordinates(inst[3]);
      Entity texel{
          .type = &type(inst[0]), .parts = out_.join(descriptor, coords), .source = variable.pointee->source};
      describe_pointer(texel);
      entity(inst[1]) = texel;
      break;
    }
    case spv::OpImageRead:
    case spv::OpImageFetch: {
      ImageAccess image = access_to(inst[2]);
      image.read_operands(inst, 4);
      const Type loaded = result_type(image);
      define(inst, dwords_of(out_, image.at_texel(Op::image_load, loaded, image.coordinates(inst[3]), {})));
      break;
    }
    case spv::OpImageWrite: {
      ImageAccess image = access_to(inst[0]);
      image.read_operands(inst, 3);
      const unsigned count = std::clamp<size_t>(parts(inst[2]).size(), 1, 4);
      image.access.channels = low_bits(count);
      const Value data = tuple_of(out_, image.widened(inst[2], count));
      image.at_texel(Op::image_store, Type::none, image.coordinates(inst[1]), data);
      break;
    }
    case spv::OpImageSampleExplicitLod:
    case spv::OpImageSampleDrefExplicitLod:
    case spv::OpImageGather:
    case spv::OpImageDrefGather: {
      ImageAccess image = access_to(inst[2]);
      const bool gathers = inst.opcode == spv::OpImageGather || inst.opcode == spv::OpImageDrefGather;
      const bool compares =
          inst.opcode == spv::OpImageSampleDrefExplicitLod || inst.opcode == spv::OpImageDrefGather;
      const Type loaded = result_type(image);
      image.access.form = gathers ? ResourceForm::gather : ResourceForm::sample;
      if (gathers) image.access.channels = compares ? 1 : 1 << constant(inst[4]) % 4;
      if (compares) image.reference = image.widened(inst[4], 1)[0];
      image.read_operands(inst, gathers || compares ? 5 : 4);
      define(inst, dwords_of(out_, image.sample(loaded, image.coordinates(inst[3]))));
      break;
    }
    case spv::OpImageQuerySize:
    case spv::OpImageQuerySizeLod:
    case spv::OpImageQueryLevels: {
      const Parts sizes = access_to(inst[2]).sizes(
          inst.opcode == spv::OpImageQuerySizeLod ? integer32(inst[3]) : out_.b32(0));
      define(inst, inst.opcode == spv::OpImageQueryLevels
                       ? sizes.last(1)
                       : sizes.first(std::min<uint64_t>(type(inst[0]).leaves, 3)));
      break;
    }
    default: return false;
  }
  return true;
}

}  // namespace lanewise::frontend::spirv
