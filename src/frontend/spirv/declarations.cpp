// Decorations, types and constants.

#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <tuple>

#include "frontend/spirv/translator.h"
#include "support/bits.h"

namespace lanewise::frontend::spirv {
namespace {

using Form = DataType::Form;

/// Sizes and counts saturate here, at the size of the address space, so that their sums cannot overflow.
constexpr uint64_t kMaxBytes = uint64_t{1} << 48;
/// Loads and stores recurse over a type. SPIR-V's own limit on the nesting of structures is 255.
constexpr uint32_t kMaxDepth = 256;

uint64_t capped_product(uint64_t a, uint64_t b) { return b != 0 && a > kMaxBytes / b ? kMaxBytes : a * b; }

DataType scalar_type(Element element, bool is_signed = false) {
  const uint32_t bytes = element == kBool ? 4 : element.bits / 8;
  return {.form = Form::scalar,
          .element = element,
          .is_signed = is_signed,
          .leaves = 1,
          .bytes = bytes,
          .align = bytes};
}

DataType float_type(const Instruction& inst) {
  if (inst.size() == 2) return scalar_type({inst[1], Kind::ieee_float});
  DataType made = scalar_type({inst[1]});
  if (inst[1] == 16 && inst[2] == kEncodingBfloat) made.encoding = Encoding::bfloat;
  if (inst[1] == 8 && inst[2] == kEncodingE4M3) made.encoding = Encoding::e4m3;
  if (inst[1] == 8 && inst[2] == kEncodingE5M2) made.encoding = Encoding::e5m2;
  if (made.encoding == Encoding::plain)
    fail("encoding {} of floats of {} bits is not supported", inst[2], inst[1]);
  return made;
}

/// A stride of 0 leaves no gaps.
DataType sequence(Form form, const DataType& child, uint32_t count, uint64_t stride) {
  if (stride == 0) stride = child.bytes;
  return {.form = form,
          .element = form == Form::array ? Element() : child.element,
          .encoding = form == Form::array ? Encoding::plain : child.encoding,
          .is_signed = child.is_signed,
          .child = &child,
          .count = count,
          .stride = stride,
          .leaves = capped_product(child.leaves, count),
          .bytes = count == 0 ? 0 : capped_product(stride, count - 1) + child.bytes,
          .align = child.align,
          .depth = child.depth + 1};
}

/// The bits of a constant of this type that `--spec` gives as text.
uint64_t specialized_bits(uint32_t id, const std::string& text, const DataType& type, Emitter& out) {
  const Element element = type.element;
  if (element == kBool) {
    if (text == "true" || text == "1") return 1;
    if (text == "false" || text == "0") return 0;
    fail_usage("--spec {}: '{}' is not true or false", id, text);
  }
  char* end = nullptr;
  errno = 0;
  if (type.is_float()) {
    const double number =
        element == kFloat ? std::strtof(text.c_str(), &end) : std::strtod(text.c_str(), &end);
    if (text.empty() || *end != '\0') fail_usage("--spec {}: '{}' is not a number", id, text);
    constexpr double kHalfOverflow = 65520;  // The least number that rounds to infinity as a half.
    bool overflows =
        std::isinf(number) ? errno == ERANGE : element == kHalf && std::abs(number) >= kHalfOverflow;
    const bool is_small = type.encoding != Encoding::plain;
    Value value = float_constant(out, is_small ? kFloat : element, number).value();
    if (is_small) value = narrow_to_small_float(out, type.encoding, value, Rounding::nearest, false);
    const uint64_t bits = out.inst(value).bits();
    overflows |= is_small && std::isfinite(number) && !is_finite(type.encoding, bits);
    if (overflows) fail_usage("--spec {}: '{}' is too large for a float of {} bits", id, text, element.bits);
    return bits;
  }
  const bool negative = text.starts_with('-');
  const int base = text.find('x') != std::string::npos ? 16 : 10;
  const uint64_t bits =
      negative ? std::strtoll(text.c_str(), &end, base) : std::strtoull(text.c_str(), &end, base);
  const bool fits = negative ? type.is_signed && fits_signed(static_cast<int64_t>(bits), element.bits)
                             : bits <= low_bits(element.bits);
  if (text.empty() || *end != '\0' || errno != 0 || !fits)
    fail_usage("--spec {}: '{}' is not {} integer of {} bits", id, text,
               type.is_signed ? "a signed" : "an unsigned", element.bits);
  return bits;
}

}  // namespace

void Translator::read_decorations() {
  const auto sort = [&] {
    std::ranges::sort(decorations_, {},
                      [](const Decoration& d) { return std::tuple(d.target, d.member, d.kind); });
  };
  std::vector<const Instruction*> groups;
  for (In inst : binary_.instructions()) {
    if (inst.opcode == spv::OpDecorate) {
      decorations_.push_back({inst[0], kNoMember, inst[1], inst.size() > 2 ? inst[2] : 0});
    } else if (inst.opcode == spv::OpMemberDecorate) {
      decorations_.push_back({inst[0], inst[1], inst[2], inst.size() > 3 ? inst[3] : 0});
    } else if (inst.opcode == spv::OpGroupDecorate || inst.opcode == spv::OpGroupMemberDecorate) {
      groups.push_back(&inst);
    } else if (inst.opcode == spv::OpFunction) {
      entity(inst[1]).source = &inst;
    }
  }
  sort();
  for (const Decoration& each : decorations_) {
    if (each.kind == spv::DecorationVolatile || each.kind == spv::DecorationCoherent)
      decorate_access(strictest_access_, each.target, each.member);
  }
  if (groups.empty()) return;
  const std::vector<Decoration> direct = decorations_;
  for (const Instruction* group : groups) {
    const bool of_members = group->opcode == spv::OpGroupMemberDecorate;
    for (const Decoration& each : std::ranges::equal_range(direct, (*group)[0], {}, &Decoration::target)) {
      charge_work(group->size());
      for (size_t i = 1; i < group->size(); i += of_members ? 2 : 1)
        decorations_.push_back(
            {(*group)[i], of_members ? (*group)[i + 1] : kNoMember, each.kind, each.value});
    }
  }
  sort();
}

std::optional<uint32_t> Translator::decoration(uint32_t target, spv::Decoration kind, uint32_t member) const {
  const auto key = [](const Decoration& d) { return std::tuple(d.target, d.member, d.kind); };
  const std::tuple<uint32_t, uint32_t, uint32_t> wanted(target, member, kind);
  const auto found = std::ranges::lower_bound(decorations_, wanted, {}, key);
  if (found == decorations_.end() || key(*found) != wanted) return std::nullopt;
  return found->value;
}

/// A coherent access is a relaxed atomic one, which goes past the caches that other groups do not see.
void Translator::decorate_access(Access& access, uint32_t target, uint32_t member) const {
  if (decoration(target, spv::DecorationVolatile, member)) access.flags |= AccessFlag::is_volatile;
  if (decoration(target, spv::DecorationCoherent, member)) {
    access.ordering = Ordering::relaxed;
    access.scope = Scope::agent;
  }
}

void Translator::declare(In inst) {
  switch (uint32_t{inst.opcode}) {
    case spv::OpExtInstImport: entity(inst[0]).source = &inst; return;
    case spv::OpMemoryModel: has_vulkan_memory_model_ = inst[1] == spv::MemoryModelVulkan; return;
    case spv::OpVariable:
      entity(inst[1]).source = &inst;
      variables_.push_back(&inst);
      return;
    case kOpPoison:
    case spv::OpUndef: return translate(inst);
    case kOpConstantReplicate:
    case kOpSpecConstantReplicate: return declare_constant(inst);
    case spv::OpTypeForwardPointer: {
      DataType& pointer = types_.emplace_back(scalar_type({64}));
      pointer.form = Form::pointer;
      const auto all = binary_.instructions();
      const auto found = std::find_if(all.begin() + (&inst - all.data()), all.end(), [&](In later) {
        charge_work(1);
        return later.opcode == spv::OpTypePointer && later[0] == inst[0];
      });
      if (found == all.end()) fail_malformed();
      pointer.source = &*found;
      if (!pointer.is_physical_pointer()) refuse();
      entity(inst[0]).type = &pointer;
      return;
    }
    default:
      if ((inst.opcode >= spv::OpTypeVoid && inst.opcode <= spv::OpTypeFunction) ||
          inst.opcode == kOpMatrixType)
        return declare_type(inst);
      if (inst.opcode >= spv::OpConstantTrue && inst.opcode <= spv::OpSpecConstantOp) declare_constant(inst);
  }
}

void Translator::declare_type(In inst) {
  const auto stride = [&] { return decoration(inst[0], spv::DecorationArrayStride).value_or(0); };
  DataType made;
  switch (inst.opcode) {
    case spv::OpTypeVoid:
    case spv::OpTypeFunction: break;
    case spv::OpTypeBool: made = scalar_type(kBool); break;
    case spv::OpTypeInt:
    case spv::OpTypeFloat:
      if (!std::has_single_bit(inst[1]) || inst[1] < 8 || inst[1] > 64) refuse();
      made = inst.opcode == spv::OpTypeInt ? scalar_type({inst[1]}, inst[2] != 0) : float_type(inst);
      break;
    case spv::OpTypeVector: made = sequence(Form::vector, type(inst[1]), inst[2], 0); break;
    case spv::OpTypeMatrix: made = sequence(Form::matrix, type(inst[1]), inst[2], 0); break;
    case spv::OpTypeRuntimeArray: made = sequence(Form::array, type(inst[1]), 0, stride()); break;
    case spv::OpTypeArray: {
      const uint64_t length = constant(inst[2]);
      if (length == 0 || length > INT32_MAX) fail("an array cannot have {} elements", length);
      made = sequence(Form::array, type(inst[1]), length, stride());
      break;
    }
    case spv::OpTypeStruct: lay_out_members(inst, made); break;
    case spv::OpTypePointer:
      if (inst[1] == spv::StorageClassPhysicalStorageBuffer) {
        made = scalar_type({64});
      } else {
        const bool in_buffer = is_bound(inst[1]) || inst[1] == spv::StorageClassPushConstant;
        made = {.leaves = in_buffer ? 3U : 1U, .bytes = in_buffer ? 16U : 4U, .align = 4};
      }
      made.form = Form::pointer;
      made.stride = stride();
      break;
    case spv::OpTypeImage: made = {.form = Form::image, .leaves = 1}; break;
    case spv::OpTypeSampler: made = {.form = Form::sampler, .leaves = 1}; break;
    case spv::OpTypeSampledImage:
      made = {.form = Form::sampled_image, .child = &type(inst[1]), .leaves = 2};
      break;
    default:
      if (inst.opcode != kOpMatrixType) refuse();
      made = matrix_type(inst);
  }
  if (made.depth > kMaxDepth) fail("types are nested more than {} deep", kMaxDepth);
  made.bytes = std::min(made.bytes, kMaxBytes);
  made.source = &inst;
  entity(inst[0]).type = &types_.emplace_back(std::move(made));
}

void Translator::lay_out_members(In inst, DataType& structure) {
  const uint32_t id = inst[0];
  structure.form = Form::structure;
  structure.is_block = decoration(id, spv::DecorationBlock) || decoration(id, spv::DecorationBufferBlock);
  for (uint32_t index = 0; index + 1 < inst.size(); ++index) {
    const DataType* member = &type(inst[index + 1]);
    if (const std::optional<uint32_t> stride = decoration(id, spv::DecorationMatrixStride, index))
      member =
          &with_matrix_layout(*member, *stride, decoration(id, spv::DecorationRowMajor, index).has_value());
    Access access;
    decorate_access(access, id, index);
    if (!access.flags.empty() || access.ordering != Ordering::none) {
      charge_work(member->members.size());
      types_.push_back(*member);
      types_.back().access = access;
      member = &types_.back();
    }
    const std::optional<uint32_t> given = decoration(id, spv::DecorationOffset, index);
    const uint64_t offset = given ? *given : align_up(structure.bytes, member->align);
    structure.members.push_back({member, offset, structure.leaves});
    structure.leaves = std::min(structure.leaves + member->leaves, kMaxBytes);
    structure.bytes = std::max(structure.bytes, offset + member->bytes);
    structure.align = std::max(structure.align, member->align);
    structure.depth = std::max(structure.depth, member->depth + 1);
  }
  if (!decoration(id, spv::DecorationOffset, 0)) structure.bytes = align_up(structure.bytes, structure.align);
}

/// A matrix's layout is a decoration of the member that holds it, so it gets types of its own.
const DataType& Translator::with_matrix_layout(const DataType& type, uint32_t stride, bool row_major) {
  charge_work(1);
  if (type.form == Form::array) {
    const DataType& child = with_matrix_layout(*type.child, stride, row_major);
    return types_.emplace_back(sequence(Form::array, child, type.count, type.stride));
  }
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): every type lives in `types_`
  if (type.form != Form::matrix) return type;
  const DataType& component = *type.child->child;
  const DataType& column =
      types_.emplace_back(sequence(Form::vector, component, type.child->count, row_major ? stride : 0));
  return types_.emplace_back(
      sequence(Form::matrix, column, type.count, row_major ? component.bytes : stride));
}

void Translator::declare_constant(In inst) {
  const DataType& result = type(inst[0]);
  uint64_t bits = 0;
  switch (uint32_t{inst.opcode}) {
    case kOpConstantReplicate:
    case kOpSpecConstantReplicate: replicate(inst); break;
    case spv::OpConstantTrue:
    case spv::OpSpecConstantTrue: bits = 1; break;
    case spv::OpConstantFalse:
    case spv::OpSpecConstantFalse: break;
    case spv::OpConstant:
    case spv::OpSpecConstant: bits = inst[2] | (inst.size() > 3 ? uint64_t{inst[3]} << 32 : 0); break;
    case spv::OpConstantNull: define(inst, filled(result, true)); break;
    case spv::OpConstantComposite:
    case spv::OpSpecConstantComposite: translate({spv::OpCompositeConstruct, inst.operands}); break;
    case spv::OpSpecConstantOp: {
      std::vector<uint32_t> operands(inst.operands.begin(), inst.operands.end());
      const auto opcode = static_cast<spv::Op>(inst[2] & spv::OpCodeMask);
      operands.erase(operands.begin() + 2);
      const Instruction plain{opcode, operands};
      if (!translate_composite(plain) && !translate_arithmetic(plain) && !translate_conversion(plain))
        refuse();
      return;
    }
    default: refuse();
  }
  if (entity(inst[1]).type == nullptr) {
    if (result.form != Form::scalar) fail_malformed();
    if (const std::optional<uint32_t> id = decoration(inst[1], spv::DecorationSpecId)) {
      // Several constants may have one id.
      if (const auto given = specializations_.find(*id); given != specializations_.end()) {
        bits = specialized_bits(*id, given->second.text, result, out_);
        given->second.is_used = true;
      }
    }
    define(inst, out_.constant(result.element.type(), bits & low_bits(result.element.bits)));
  }
  entity(inst[1]).source = &inst;
}

}  // namespace lanewise::frontend::spirv
