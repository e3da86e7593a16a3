// Images, texel buffers and samplers. The value of each is the address of its descriptor.

#include "frontend/spirv/cubes.h"
#include "frontend/spirv/translator.h"
#include "ir/resource.h"
#include "support/bits.h"
#include "target/model/image_words.h"
#include "target/model/operand_fields.h"
#include "target/model/resource_words.h"

namespace lanewise::frontend::spirv {

using ir::ImageDim;
using ir::ImageOption;
using ir::ResourceForm;

constexpr unsigned kCubeFaces = 6;
/// A sample names a face of an array of cubes by the face plus this many times the cube.
constexpr double kCubeStride = 8;
/// Four bits for each sample, which give its fragment. Our images are not compressed, so each has its own.
constexpr uint32_t kFragmentMask = 0x76543210;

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
    if (declaration[2] > spv::DimBuffer) fail("subpass data are not supported");
    is_cube_ = declaration[2] == spv::DimCube;
    is_multisampled_ = declaration[5] != 0;
    axes_ = declaration[2] == spv::Dim3D ? 3 : is_buffer_ || declaration[2] == spv::Dim1D ? 1 : 2;
    if ((is_multisampled_ && declaration[2] != spv::Dim2D) || (is_arrayed_ && (axes_ == 3 || is_buffer_)))
      fail_malformed();
    access.dim = axes_ == 1 ? ImageDim::d1 : axes_ == 2 ? ImageDim::d2 : ImageDim::d3;
    if (is_arrayed_) access.dim = axes_ == 1 ? ImageDim::d1_array : ImageDim::d2_array;
    if (is_multisampled_) access.dim = is_arrayed_ ? ImageDim::d2_msaa_array : ImageDim::d2_msaa;
    if (is_cube_) access.dim = ImageDim::cube;
    is_rectangle_ = declaration[2] == spv::DimRect;
    access.channels = 0xf;
  }

  ImageAccess(Translator& translator, const Entity& image)
      : ImageAccess(translator, *image.type, image.parts) {
    if (image.access.ordering != Ordering::none) access.scope = image.access.scope;
    access.is_volatile = image.access.flags.has(AccessFlag::is_volatile);
  }

  ir::ResourceAccess access;
  Value reference;
  Value sample_index;

  void read_operands(const Instruction& inst, size_t next) {
    if (next >= inst.size()) return;
    const uint32_t mask = inst[next++];
    const auto has = [&](uint32_t bits) { return (mask & bits) != 0; };
    if (has(spv::ImageOperandsBiasMask)) Translator::refuse();
    if (has(spv::ImageOperandsLodMask)) level_ = widened(inst[next++], 1)[0];
    if (has(spv::ImageOperandsGradMask)) {
      const Parts across = widened(inst[next++], axes_ + is_cube_);
      gradients_ = out_.join(across, widened(inst[next++], axes_ + is_cube_));
    }
    if (has(spv::ImageOperandsConstOffsetMask | spv::ImageOperandsOffsetMask))
      offsets_ = widened(inst[next++], axes_);
    if (has(spv::ImageOperandsConstOffsetsMask)) corner_offsets_ = four_offsets(inst[next++]);
    if (has(spv::ImageOperandsSampleMask)) sample_index = t_.integer32(inst[next++]);
    if (has(spv::ImageOperandsMinLodMask)) least_level_ = widened(inst[next++], 1)[0];
    if (has(spv::ImageOperandsMakeTexelAvailableMask | spv::ImageOperandsMakeTexelVisibleMask))
      access.scope = t_.scope(inst[next++]);
    if (has(spv::ImageOperandsOffsetsMask)) corner_offsets_ = four_offsets(inst[next]);
    access.is_volatile |= has(spv::ImageOperandsVolatileTexelMask);
    access.nontemporal = has(spv::ImageOperandsNontemporalMask);
  }

  /// Asks for as many channels as a texel of this type needs, and gives the type of their dwords. A texel of
  /// 64 bits is one integer in two channels.
  Type choose_channels(const DataType& texel) {
    if (texel.leaves == 0 || texel.leaves > 4 || texel.element.bits < 16 || texel.element == kDouble)
      Translator::refuse();
    const unsigned count = texel.element.bits == 64 ? 2 : texel.leaves;
    access.channels = low_bits(count);
    return ir::type_of_bits(32 * count);
  }

  /// The first `count` lanes of an operand, in 32 bits.
  Parts widened(uint32_t id, unsigned count, Sign sign = Sign::extend) {
    const Entity& operand = t_.operand(id);
    const Shape shape{operand.type->element};
    if (operand.parts.size() < count || shape.element.bits == 0) fail_malformed();
    return out_.generate(count, [&](unsigned i) {
      const Scalar lane = shape.lane(operand.parts, i);
      return (shape.element.kind == Kind::integer ? resize(out_, lane, 32, sign)
                                                  : convert_float(out_, lane, kFloat))
          .value();
    });
  }

  /// Those of a cube's texel end with its face, counted over the whole array.
  Parts texel_coordinates(uint32_t id) {
    const Parts coords = widened(id, axes_ + (is_arrayed_ || is_cube_));
    if (is_multisampled_ && !sample_index) fail_malformed();
    return is_multisampled_ ? out_.join(coords, out_.keep(sample_index)) : coords;
  }

  Parts sample_coordinates(const Floats& f, uint32_t id, bool is_projective) {
    const unsigned count = axes_ + is_cube_ + is_arrayed_;
    const Parts coords = widened(id, count + is_projective);
    if (!is_projective) return coords;
    if (reference) reference = f.div(reference, coords.back());
    return out_.generate(count, [&](unsigned i) { return f.div(coords[i], coords.back()); });
  }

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
    if (is_cube_) access.dim = ImageDim::d2_array;
    coords = out_.generate(coords.size(), [&](unsigned i) {
      return i < offsets_.size() ? out_.op(Op::add, {coords[i], offsets_[i]}) : coords[i];
    });
    if (level_ && t_.fn_.constant_bits(level_) != 0 && !is_multisampled_) {
      access.options.set(ImageOption::mip);
      coords = out_.join(coords, out_.keep(level_));
    }
    return emit(op, type, coords, data ? data : out_.undef(Type::b128));
  }

  /// A gather with an offset for each texel is four, of which each gives the texel at its own origin.
  Value sample(const Floats& f, Type type, Parts coords) {
    if (descriptors_.size() != 2 || is_buffer_ || is_multisampled_) fail_malformed();
    if (access.form == ResourceForm::gather && (axes_ != 2 || type != Type::b128)) fail_malformed();
    access.unnormalized = is_rectangle_;
    // The hardware truncates the layer, where Vulkan rounds it.
    const Value layer = is_arrayed_ ? out_.op(Op::frint, {coords.back()}) : Value();
    coords = is_cube_ ? on_face(f, coords, layer)
                      : out_.join(coords.first(axes_), layer ? out_.keep(layer) : Parts());
    if (corner_offsets_.empty()) return sample_once(type, coords);
    if (access.form != ResourceForm::gather) fail_malformed();
    return tuple_of(out_, out_.generate(4, [&](unsigned corner) {
      offsets_ = corner_offsets_.subspan(2 * corner, 2);
      return out_.extract(sample_once(type, coords), 3);
    }));
  }

  Value samples() {
    if (!is_multisampled_) fail_malformed();
    const Value word = out_.extract(descriptor(0, model::kImageResourceDwords), model::kImageTypeDword);
    const Value log2 = out_.op(Op::ubfe, {word, out_.b32(model::image_samples_shift(t_.target_)),
                                          out_.b32(model::kImageSamplesBits)});
    return out_.op(Op::shl, {out_.b32(1), log2});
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
    const Parts found =
        dwords_of(out_, emit(Op::image_load, Type::b128, out_.keep(level), out_.undef(Type::b128)));
    return out_.generate(4, [&](unsigned i) {
      return is_cube_ && i == 2 ? out_.with_constant(Op::udiv, found[i], kCubeFaces) : found[i];
    });
  }

 private:
  Parts four_offsets(uint32_t id) {
    const Entity& array = t_.operand(id);
    if (array.type->form != DataType::Form::array || array.parts.size() != 8 ||
        array.type->child->is_float() || array.type->child->element.bits == 0)
      fail_malformed();
    return out_.generate(8, [&](unsigned i) {
      return resize(out_, out_.scalar(array.parts[i], array.type->child->element), 32, Sign::extend).value();
    });
  }

  /// The hardware takes coordinates from 1 to 2 on a face, and gradients of those.
  Parts on_face(const Floats& f, Parts direction, Value layer) {
    const CubeFace face(f, direction);
    if (!gradients_.empty()) {
      const Parts across = face.gradient(gradients_.first(3));
      gradients_ = out_.join(across, face.gradient(gradients_.last(3)));
    }
    Value index = face.index();
    // Clamping the sum, as gfx8 does, would lose the face of a negative layer.
    if (layer)
      index = f.op(Op::fma, {f.op(Op::fmax, {layer, f.like(layer, 0)}), f.like(layer, kCubeStride), index});
    return out_.join(face.coordinates(1.5), out_.keep(index));
  }

  Value sample_once(Type type, Parts coords) {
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
    address = out_.join(address, coords);
    if (level_ && t_.fn_.constant_bits(level_) != 0) {
      add(ImageOption::level, out_.keep(level_));
    } else if (gradients_.empty()) {
      add(ImageOption::level_zero, {});
    } else if (least_level_) {
      add(ImageOption::clamp, out_.keep(least_level_));
    }
    return emit(Op::image_load, type, address, descriptor(1, model::kSamplerDwords));
  }

  Value descriptor(unsigned index, unsigned dwords) {
    return out_.load(ir::type_of_bits(32 * dwords), descriptors_[index],
                     {.space = AddressSpace::constant, .align_log2 = 2, .flags = AccessFlag::invariant});
  }

  Value emit(Op op, Type type, Parts address, Value last) {
    Value resource = descriptor(0, model::kImageResourceDwords);
    if (is_cube_ && access.dim == ImageDim::d2_array) {
      // A cube's texels are those of an array of its faces. So the resource may be of either type.
      const Parts words = dwords_of(out_, resource);
      resource = tuple_of(out_, out_.generate(words.size(), [&](unsigned i) {
        if (i != model::kImageTypeDword) return words[i];
        const Value rest = out_.with_constant(Op::bit_and, words[i], low_bits(model::kImageTypeShift));
        return out_.with_constant(Op::bit_or, rest, model::kImageType2dArray << model::kImageTypeShift);
      }));
    }
    return out_.emit(op, type, {resource, tuple_of(out_, address), last}, access);
  }

  Translator& t_;
  Emitter& out_;
  Parts descriptors_;
  unsigned axes_ = 0;
  bool is_arrayed_ = false;
  bool is_buffer_ = false;
  bool is_cube_ = false;
  bool is_rectangle_ = false;
  bool is_multisampled_ = false;
  Value level_;
  Value least_level_;
  Parts gradients_;
  Parts offsets_;
  Parts corner_offsets_;
};

/// A texel pointer's parts are the image and the coordinates, and its `source` is the image's type.
Value Translator::image_atomic(const Entity& texel, Access access, Value data, Value expected) {
  if (texel.source == nullptr) refuse();
  const Type width = texel.pointee->element.type();
  const auto update = [&](AtomicOp op, Value operand, Value compared) {
    ImageAccess image(*this, type((*texel.source)[0]), texel.parts.first(1));
    if (compared) operand = tuple_of(out_, out_.join(dwords_of(out_, operand), dwords_of(out_, compared)));
    image.access.scope = access.scope;
    image.access.atomic = op;
    image.access.compares = static_cast<bool>(compared);
    image.access.channels = low_bits(ir::dwords_of(out_.type_of(operand)));
    return image.at_texel(Op::image_atomic, width, texel.parts.subspan(1), operand);
  };
  const auto read = [&] { return update(AtomicOp::bit_or, out_.constant(width, 0), {}); };
  if (!data) return read();
  if (is_basic_integer(access.atomic)) return update(access.atomic, data, expected);
  // No processor has all the float operations, and some have none.
  const Op op = access.atomic == AtomicOp::fadd   ? Op::fadd
                : access.atomic == AtomicOp::fmin ? Op::fmin
                                                  : Op::fmax;
  return out_.repeat(out_.keep(read()), [&](Parts guess) {
    const Value found = update(AtomicOp::swap, out_.op(op, {guess[0], data}), guess[0]);
    return Emitter::Iteration{out_.keep(found), out_.icmp(ir::IntPredicate::ne, found, guess[0])};
  })[0];
}

void Translator::define_texel(In inst, Value loaded) {
  const DataType& result = type(inst[0]);
  const Parts dwords = dwords_of(out_, loaded);
  define(inst, out_.generate(result.leaves, [&](unsigned i) {
    // The channels that a format lacks read as 0, and alpha as 1.
    if (result.element.bits == 64) return i == 0 ? loaded : out_.constant(Type::b64, i == 3 ? 1 : 0);
    return result.element == kHalf ? out_.emit(Op::fconvert, Type::b16, {dwords[i]}) : dwords[i];
  }));
}

void Translator::sample_image(In inst) {
  const spv::Op opcode = inst.opcode;
  const bool gathers = opcode == spv::OpImageGather || opcode == spv::OpImageDrefGather;
  const bool is_projective =
      opcode == spv::OpImageSampleProjExplicitLod || opcode == spv::OpImageSampleProjDrefExplicitLod;
  const bool compares = opcode == spv::OpImageSampleDrefExplicitLod ||
                        opcode == spv::OpImageSampleProjDrefExplicitLod || opcode == spv::OpImageDrefGather;
  const Floats f{out_, {ir::Flag::approximate, ir::Flag::contract}};
  ImageAccess image(*this, operand(inst[2]));
  const Type loaded = image.choose_channels(type(inst[0]));
  image.access.form = gathers ? ResourceForm::gather : ResourceForm::sample;
  if (gathers) image.access.channels = compares ? 1 : 1 << constant(inst[4]) % 4;
  if (compares) image.reference = image.widened(inst[4], 1)[0];
  image.read_operands(inst, gathers || compares ? 5 : 4);
  define_texel(inst, image.sample(f, loaded, image.sample_coordinates(f, inst[3], is_projective)));
}

bool Translator::translate_image(In inst) {
  const auto access_to = [&](uint32_t id) { return ImageAccess(*this, operand(id)); };
  switch (inst.opcode) {
    case spv::OpSampledImage: define(inst, out_.join(parts(inst[2]), parts(inst[3]))); break;
    case spv::OpImage:
      if (parts(inst[2]).empty()) fail_malformed();
      define(inst, parts(inst[2]).first(1));
      break;
    case spv::OpImageTexelPointer: {
      const Entity& variable = pointer(inst[2]);
      const Parts descriptor = load(variable);
      ImageAccess image(*this, *variable.pointee, descriptor);
      image.sample_index = integer32(inst[4]);
      const Parts coords = image.texel_coordinates(inst[3]);
      Entity texel{
          .type = &type(inst[0]), .parts = out_.join(descriptor, coords), .source = variable.pointee->source};
      describe_pointer(texel);
      entity(inst[1]) = texel;
      break;
    }
    case spv::OpImageRead:
    case spv::OpImageFetch:
    case spv::OpFragmentFetchAMD: {
      ImageAccess image = access_to(inst[2]);
      if (inst.opcode == spv::OpFragmentFetchAMD) {
        image.sample_index = integer32(inst[4]);
      } else {
        image.read_operands(inst, 4);
      }
      const Type loaded = image.choose_channels(type(inst[0]));
      define_texel(inst, image.at_texel(Op::image_load, loaded, image.texel_coordinates(inst[3]), {}));
      break;
    }
    case spv::OpFragmentMaskFetchAMD: define(inst, out_.b32(kFragmentMask)); break;
    case spv::OpImageWrite: {
      ImageAccess image = access_to(inst[0]);
      image.read_operands(inst, 3);
      const Entity& texel = operand(inst[2]);
      image.choose_channels(*texel.type);
      Parts data = image.widened(inst[2], texel.parts.size(), Sign{texel.type->is_signed});
      if (texel.type->element.bits == 64) data = dwords_of(out_, texel.parts[0]);
      image.at_texel(Op::image_store, Type::none, image.texel_coordinates(inst[1]), tuple_of(out_, data));
      break;
    }
    case spv::OpImageSampleExplicitLod:
    case spv::OpImageSampleDrefExplicitLod:
    case spv::OpImageSampleProjExplicitLod:
    case spv::OpImageSampleProjDrefExplicitLod:
    case spv::OpImageGather:
    case spv::OpImageDrefGather: sample_image(inst); break;
    case spv::OpImageQuerySamples: define(inst, access_to(inst[2]).samples()); break;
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
