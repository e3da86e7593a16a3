// Image instructions. Lanes access memory one after another, from the lowest.

#include <cstring>

#include "emulator/atomics.h"
#include "emulator/image_resource.h"
#include "emulator/semantics.h"
#include "support/error.h"

namespace lanewise::emulator {
namespace {

/// What an image instruction does, as its mnemonic spells it out.
struct Operation {
  enum class Kind : uint8_t { load, fragments, store, atomic, size, sample, gather };

  Kind kind = Kind::load;
  std::string_view atomic;
  bool has_offset = false;
  bool has_bias = false;
  bool compares = false;
  bool has_gradients = false;
  bool half_gradients = false;
  bool has_level = false;  ///< Or a clamp on it.
  bool at_level_zero = false;
};
using Kind = Operation::Kind;

std::optional<Operation> parse_operation(std::string_view name) {
  if (!take(name, "image_")) return std::nullopt;
  if (name == "get_resinfo") return Operation{.kind = Kind::size, .has_level = true};
  if (name == "msaa_load") return Operation{.kind = Kind::fragments};
  if (take(name, "atomic_")) return Operation{.kind = Kind::atomic, .atomic = name};
  Operation operation{.kind = take(name, "sample")    ? Kind::sample
                              : take(name, "gather4") ? Kind::gather
                              : take(name, "store")   ? Kind::store
                                                      : Kind::load};
  if (operation.kind == Kind::load && !take(name, "load")) return std::nullopt;
  operation.compares = !name.starts_with("_cl") && take(name, "_c");
  operation.has_gradients = take(name, "_d");
  operation.has_bias = take(name, "_b");
  operation.at_level_zero = take(name, "_lz");
  operation.has_level = take(name, "_l") || take(name, "_cl") || take(name, "_mip");
  operation.has_offset = take(name, "_o");
  operation.half_gradients = take(name, "_g16");
  return name.empty() ? std::optional(operation) : std::nullopt;
}

/// One run of an image instruction. The constructor reads the operands and issues it.
class Execution {
 public:
  Execution(Wave& wave, const isa::Inst& inst, const Operation& operation)
      : wave_(wave),
        inst_(inst),
        operation_(operation),
        image_(wave, inst,
               (operation.kind == Kind::load || operation.kind == Kind::store) && !operation.has_level),
        mask_(std::max<unsigned>(inst.modifiers.dmask, 1)),
        d16_(inst.modifiers.d16),
        packed_(d16_ && !wave.behavior.d16_is_unpacked),
        components_(
            operation.kind == Kind::gather || operation.kind == Kind::fragments ? 4 : std::popcount(mask_)) {
    const bool samples = operation.kind == Kind::sample || operation.kind == Kind::gather;
    if (samples) sampler_ = {wave, inst.uses[1].reg, inst.modifiers.unorm, operation.at_level_zero};
    read_address_operands();
    const unsigned dwords = packed_ ? divide_up(components_, 2) : components_;
    const bool writes = operation.kind == Kind::store || operation.kind == Kind::atomic;
    for (unsigned n = 0; writes && n < dwords; ++n) data_[n] = wave.read_vgpr(inst.uses[2].reg + n);

    const bool returns = !writes || (operation.kind == Kind::atomic && returns_old_value(inst.modifiers));
    wave.waits.issue(samples ? wave.waits.samples() : returns ? Queue::vector_loads : wave.waits.stores());
    if (samples) wave.waits.note_sample();
    // A compare-and-swap gives back only the first half of its data.
    const unsigned results = operation.atomic == "cmpswap" ? dwords / 2 : dwords;
    for (unsigned n = 0; returns && n < results; ++n) results_[n] = wave.load_vgpr(inst.defs[0].reg + n);
    if (inst.modifiers.tfe) wave.load_vgpr(inst.defs[0].reg + results);  // As for buffers.
  }

  void run() {
    for (const unsigned lane : wave_.active()) {
      wave_.lane = lane_ = lane;
      const Words components = access();
      for (unsigned n = 0; n < components_; ++n) {
        u32* const result = results_[packed_ ? n / 2 : n];
        if (result == nullptr) break;
        const unsigned shift = 16 * (n % 2);
        result[lane] = packed_ ? (result[lane] & ~(0xffff << shift)) | components[n] << shift : components[n];
      }
    }
    wave_.lane.reset();
  }

 private:
  /// Each address dword may have an operand of its own (NSA). The last operand given starts a tuple with the
  /// rest.
  void read_address_operands() {
    const unsigned axes = image_.axes();
    first_coordinate_ = operation_.has_offset + operation_.has_bias + operation_.compares;
    if (operation_.has_gradients)
      first_coordinate_ += 2 * (operation_.half_gradients ? (axes + 1) / 2 : axes);
    coordinates_ = operation_.kind == Kind::size ? 0 : axes + image_.is_array() + image_.is_multisampled();
    const unsigned body = coordinates_ + operation_.has_level;
    isa::Reg reg;
    for (unsigned n = 0; n < first_coordinate_ + (inst_.modifiers.a16 ? (body + 1) / 2 : body); ++n) {
      const unsigned field = isa::kFirstImageAddress + n;
      reg = field < isa::kMaxUses && !inst_.uses[field].reg.is_off() ? inst_.uses[field].reg : reg + 1;
      address_[n] = wave_.read_vgpr(reg);
    }
  }

  u32 coordinate(unsigned n) const {
    if (!inst_.modifiers.a16) return address_[first_coordinate_ + n][lane_];
    return address_[first_coordinate_ + n / 2][lane_] >> 16 * (n % 2) & 0xffff;
  }

  double real_coordinate(unsigned n) const {
    return inst_.modifiers.a16 ? half_to_double(coordinate(n)) : from_bits<float>(coordinate(n));
  }

  /// Only level 0 exists.
  bool is_beyond_levels() const { return operation_.has_level && coordinate(coordinates_) != 0; }

  /// The last coordinate of a multisampled image chooses the sample, unless `sample` does.
  std::optional<MemoryLocation> texel_location(std::optional<u32> sample = {}) const {
    Texel texel{};
    for (unsigned n = 0; n < image_.axes() + image_.is_array(); ++n)
      texel[n < image_.axes() ? n : 2] = coordinate(n);
    if (is_beyond_levels()) return std::nullopt;
    return image_.location(texel,
                           sample.value_or(image_.is_multisampled() ? coordinate(coordinates_ - 1) : 0));
  }

  /// What `component(channel)` gives for each channel of the mask, in turn.
  Words masked(auto component) const {
    Words components{};
    unsigned n = 0;
    for (const unsigned channel : LaneSet{mask_}) components[n++] = component(channel);
    return components;
  }

  Words fetch(std::optional<MemoryLocation> location) const {
    Words element{};
    if (location)
      load(wave_, *location, bytes_of(element, image_.format().bytes()), is_coherent(inst_.modifiers));
    return element;
  }

  Words access() {
    switch (operation_.kind) {
      case Kind::load: {
        const Words element = fetch(texel_location());
        return masked([&](unsigned n) { return image_.unpack(element, image_.selector(n), d16_); });
      }
      case Kind::fragments: return fragments();
      case Kind::store: write(); return {};
      case Kind::atomic: return update();
      case Kind::size: return size();
      case Kind::sample: return sample();
      case Kind::gather: break;
    }
    return gather();
  }

  /// One channel of an aligned group of four samples.
  Words fragments() const {
    if (!image_.is_multisampled()) fail("the resource is not a multisampled image");
    Words components{};
    for (unsigned n = 0; n < components.size(); ++n) {
      const Words element = fetch(texel_location((coordinate(coordinates_ - 1) & ~3U) + n));
      components[n] = image_.unpack(element, image_.selector(std::countr_zero(mask_)), d16_);
    }
    return components;
  }

  /// A store undoes the swizzle, and writes zero to the channels that the mask leaves out.
  void write() {
    if (image_.is_srgb()) fail("a store to an sRGB image is not modelled");
    const std::optional<MemoryLocation> location = texel_location();
    if (!location) return;
    Words given{}, channels{};
    unsigned n = 0;
    for (const unsigned component : LaneSet{mask_}) {
      given[component] =
          (packed_ ? data_[n / 2][lane_] >> 16 * (n % 2) : data_[n][lane_]) & low_bits(d16_ ? 16 : 32);
      ++n;
    }
    for (unsigned component = 4; component-- > 0;) {
      if (image_.selector(component) >= 4) channels[image_.selector(component) - 4] = given[component];
    }
    Words element = image_.format().pack(channels, d16_);
    store(wave_, *location, bytes_of(element, image_.format().bytes()));
  }

  Words update() {
    std::string_view name = operation_.atomic;
    const bool compares = name == "cmpswap";
    const unsigned dwords = compares ? components_ / 2 : components_;
    const char kind = name == "smin" || name == "smax" ? 'i' : name.starts_with('f') ? 'f' : 'u';
    if (kind != 'u' || name == "umin" || name == "umax") name.remove_prefix(1);
    const std::array<char, 3> type{kind, dwords == 1 ? '3' : '6', dwords == 1 ? '2' : '4'};
    const AtomicRow* row =
        take(name, "pk_add_") ? find_atomic("pk_add", name) : find_atomic(name, {type.data(), type.size()});
    if (image_.format().bytes() != 4 * dwords)
      fail("an atomic of {} bytes on an image whose texels have {}", 4 * dwords, image_.format().bytes());
    const std::optional<MemoryLocation> location = texel_location();
    if (!location) return {};
    const auto operand = [&](unsigned first) {
      return data_[first][lane_] | (dwords == 1 ? 0 : u64{data_[first + 1][lane_]} << 32);
    };
    const u64 old = update_atomically(locate_atomic(wave_, *location, 4 * dwords), [&](u64 value) {
      return row->update(value, operand(0), compares ? operand(dwords) : 0);
    });
    return {static_cast<u32>(old), static_cast<u32>(old >> 32)};
  }

  /// The size along each coordinate, and the number of levels.
  Words size() const {
    Words sizes{0, 0, 0, 1};
    for (unsigned n = 0; n < image_.axes() + image_.is_array() && !is_beyond_levels(); ++n)
      sizes[n] = image_.size()[n < image_.axes() ? n : 2];
    return masked([&](unsigned n) { return sizes[n]; });
  }

  using Footprint = std::array<Sampler::Span, 3>;

  bool crosses_faces() const { return image_.is_cube() && sampler_.joins_faces(); }

  /// A cube's third coordinate is the face plus 8 times the number of the cube.
  i64 layer() const {
    const i64 given = std::max(to_integer<i32>(round_even(real_coordinate(image_.axes()))), 0);
    if (!image_.is_cube()) return std::min(given, image_.size()[2] - 1);
    const i64 last_cube = (image_.size()[2] - 1) / kCubeFaces;
    return std::min(given / 8, last_cube) * kCubeFaces + std::min<i64>(given % 8, kCubeFaces - 1);
  }

  Footprint footprint() const {
    if (image_.is_multisampled()) fail("a multisampled image cannot be filtered");
    Footprint spans{};
    for (unsigned axis = 0; axis < image_.axes(); ++axis) {
      const i64 offset = operation_.has_offset ? sign_extend(address_[0][lane_] >> 8 * axis, 6) : 0;
      const bool linear = operation_.kind == Kind::gather || sampler_.is_linear(axis);
      const i64 size = image_.size()[axis];
      // The coordinates on a face run from 1 to 2.
      spans[axis] = sampler_.locate(real_coordinate(axis) - (image_.is_cube() ? 1 : 0), size, offset, linear);
      const i64 reach = linear ? 1 : 0;
      for (i64& texel : spans[axis].texels)
        texel =
            crosses_faces() ? std::clamp(texel, -reach, size - 1 + reach) : sampler_.wrap(axis, texel, size);
    }
    if (image_.is_array()) spans[2].texels[0] = layer();
    return spans;
  }

  /// One texel of the filter's footprint, under the channel mask. Bit N of `picks` chooses along axis N.
  Words corner(const Footprint& spans, unsigned picks, bool d16) const {
    const Texel texel{spans[0].texels[picks & 1], spans[1].texels[picks >> 1 & 1],
                      spans[2].texels[picks >> 2]};
    const std::optional<MemoryLocation> location =
        image_.location(crosses_faces() ? image_.across_edge(texel) : texel);
    const Words element = fetch(location);
    const auto channel = [&](unsigned n, bool half) {
      return image_.unpack(element, location ? image_.selector(n) : sampler_.border(image_.selector(n)),
                           half);
    };
    if (!operation_.compares) return masked([&](unsigned n) { return channel(n, d16); });
    const auto reference = from_bits<float>(address_[operation_.has_offset + operation_.has_bias][lane_]);
    const float passed = sampler_.passes(reference, from_bits<float>(channel(0, false))) ? 1 : 0;
    return masked([&](unsigned) -> u32 { return d16 ? double_to_half(passed) : to_bits(passed); });
  }

  Words sample() const {
    const Footprint spans = footprint();
    if (std::ranges::all_of(spans, [](const Sampler::Span& span) { return span.weight == 0; }))
      return corner(spans, 0, d16_);
    if (image_.format().is_integer()) fail("an image of integers cannot be filtered");
    std::array<double, 4> sums{};
    for (unsigned picks = 0; picks < 8; ++picks) {
      double weight = 1;
      for (unsigned axis = 0; axis < spans.size(); ++axis)
        weight *= (picks >> axis & 1) != 0 ? spans[axis].weight : 1 - spans[axis].weight;
      if (weight == 0) continue;
      const Words components = corner(spans, picks, false);
      for (unsigned n = 0; n < components_; ++n) sums[n] += weight * from_bits<float>(components[n]);
    }
    Words result{};
    for (unsigned n = 0; n < components_; ++n)
      result[n] = d16_ ? double_to_half(sums[n]) : to_bits(static_cast<float>(sums[n]));
    return result;
  }

  /// One channel of the four texels, anticlockwise from the lower left.
  Words gather() const {
    if (image_.axes() != 2) fail("a gather needs an image of two dimensions");
    const Footprint spans = footprint();
    return {corner(spans, 2, d16_)[0], corner(spans, 3, d16_)[0], corner(spans, 1, d16_)[0],
            corner(spans, 0, d16_)[0]};
  }

  Wave& wave_;
  const isa::Inst& inst_;
  const Operation& operation_;
  ImageResource image_;
  Sampler sampler_;
  unsigned mask_;
  bool d16_;
  bool packed_;  ///< gfx8 gives each 16-bit component a register.
  unsigned components_;
  unsigned first_coordinate_ = 0;
  unsigned coordinates_ = 0;
  unsigned lane_ = 0;
  std::array<const u32*, 12> address_{};
  std::array<const u32*, 4> data_{};
  std::array<u32*, 4> results_{};
};

}  // namespace

Action bind_image(const isa::Inst& inst, std::string_view name, Target /*target*/) {
  const std::optional<Operation> operation = parse_operation(name);
  if (!operation || inst.modifiers.r128) return {};
  return [inst, operation = *operation](Wave& wave) { Execution(wave, inst, operation).run(); };
}

}  // namespace lanewise::emulator
