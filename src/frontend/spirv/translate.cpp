#include "frontend/spirv/translate.h"

#include <charconv>
#include <utility>

#include "frontend/spirv/translator.h"
#include "ir/cfg.h"

namespace lanewise::frontend {
namespace spirv {
namespace {

/// In instructions and scalars. Inlining and nested arrays let a small module ask for exponential work. The
/// largest shader of llama.cpp or VkFFT needs under 100,000, so this leaves a wide margin.
constexpr uint64_t kMaxWork = 1 << 22;

bool is_supported(uint32_t capability) {
  using namespace spv;
  switch (capability) {
    case kCapabilityMatrices:
    case CapabilityMatrix:
    case CapabilityShader:
    case CapabilityFloat16:
    case CapabilityFloat64:
    case CapabilityInt8:
    case CapabilityInt16:
    case CapabilityInt64:
    case CapabilityInt64Atomics:
    case CapabilityAtomicFloat32AddEXT:
    case CapabilityAtomicFloat64AddEXT:
    case CapabilityAtomicFloat32MinMaxEXT:
    case CapabilityAtomicFloat64MinMaxEXT:
    case CapabilityStorageBuffer16BitAccess:
    case CapabilityUniformAndStorageBuffer16BitAccess:
    case CapabilityStoragePushConstant16:
    case CapabilityStorageBuffer8BitAccess:
    case CapabilityUniformAndStorageBuffer8BitAccess:
    case CapabilityStoragePushConstant8:
    case CapabilityWorkgroupMemoryExplicitLayoutKHR:
    case CapabilityWorkgroupMemoryExplicitLayout8BitAccessKHR:
    case CapabilityWorkgroupMemoryExplicitLayout16BitAccessKHR:
    case CapabilityVariablePointersStorageBuffer:
    case CapabilityVariablePointers:
    case CapabilityPhysicalStorageBufferAddresses:
    case CapabilityVulkanMemoryModel:
    case CapabilityVulkanMemoryModelDeviceScope:
    case CapabilityDenormPreserve:
    case CapabilityDenormFlushToZero:
    case CapabilitySignedZeroInfNanPreserve:
    case CapabilityRoundingModeRTE:
    case CapabilityDeviceGroup:
    case CapabilityDotProductInputAll:
    case CapabilityDotProductInput4x8Bit:
    case CapabilityDotProductInput4x8BitPacked:
    case CapabilityDotProduct:
    case CapabilitySubgroupBallotKHR:
    case CapabilitySubgroupVoteKHR:
    case CapabilityImageGatherExtended:
    case CapabilitySampled1D:
    case CapabilityImage1D:
    case CapabilitySampledBuffer:
    case CapabilityImageBuffer:
    case CapabilityStorageImageExtendedFormats:
    case CapabilityImageQuery:
    case CapabilityStorageImageReadWithoutFormat:
    case CapabilityStorageImageWriteWithoutFormat: return true;
    default:
      return (capability >= CapabilityUniformBufferArrayDynamicIndexing &&
              capability <= CapabilityStorageImageArrayDynamicIndexing) ||
             (capability >= CapabilityGroupNonUniform && capability <= CapabilityGroupNonUniformQuad) ||
             (capability >= CapabilityShaderNonUniform &&
              capability <= CapabilityStorageTexelBufferArrayNonUniformIndexing);
  }
}

}  // namespace

Translator::Translator(const Binary& binary, const SpirvOptions& options, ir::Module& module)
    : binary_(binary),
      options_(options),
      target_(options.target),
      module_(module),
      fn_(module.functions.emplace_back()),
      signature_(fn_.kernel.emplace().signature),
      out_(fn_, options.target),
      entities_(binary.id_bound()) {
  for (const std::string& text : options.shader.specializations) {
    uint32_t id = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), id);
    if (error != std::errc() || *end != '=') fail_usage("--spec: '{}' is not ID=VALUE", text);
    specializations_[id].text = end + 1;
  }
}

const Instruction& Translator::choose_entry() {
  const std::string& wanted = options_.shader.entry;
  std::vector<const Instruction*> found;
  std::string names;
  for (In inst : binary_.instructions()) {
    if (inst.opcode != spv::OpEntryPoint) continue;
    names.append(names.empty() ? "" : ", ").append(inst.string_at(2));
    if (wanted.empty() || wanted == inst.string_at(2)) found.push_back(&inst);
  }
  if (names.empty() && found.empty()) fail("the module has no entry point");
  if (found.empty()) fail_usage("there is no entry point '{}', only {}", wanted, names);
  const Instruction* first = found[0];
  std::erase_if(found, [](const Instruction* inst) { return (*inst)[0] != spv::ExecutionModelGLCompute; });
  if (found.size() > 1) fail_usage("choose one of the entry points with --entry: {}", names);
  if (!found.empty()) return *found[0];
  current_ = first;
  fail("only compute shaders are supported");
}

void Translator::run() try {
  In entry = choose_entry();
  fn_.name = entry.string_at(2);
  if (fn_.name.empty()) fail("the entry point has no name");
  fn_.linkage = Linkage::exported;
  // The first block is the prologue, which stays open for what the body turns out to need.
  out_.add_block();
  read_decorations();
  for (In inst : binary_.instructions()) {
    current_ = &inst;
    if (inst.opcode == spv::OpFunction) break;
    if (inst.opcode == spv::OpCapability && !is_supported(inst[0])) refuse();
    declare(inst);
  }
  read_execution_modes(entry[1]);
  current_ = nullptr;
  for (const auto& [id, given] : specializations_) {
    if (!given.is_used) fail_usage("--spec: there is no specialization constant {}", id);
  }
  find_variable_uses();
  lay_out_arguments();

  const ir::BlockId body = out_.add_block();
  out_.move_to(body);
  inline_call(entry[1], {});
  current_ = nullptr;
  out_.emit(Op::ret, Type::none, {});
  out_.move_to(ir::kEntry);
  clear_local_variables();
  out_.jump(body);
  keep_lanes_in_loops();
  ir::sort_blocks(fn_);
} catch (const Error&) {
  if (current_ == nullptr) throw;
  rethrow_about(binary_.text_of(*current_));
}

void Translator::translate(In inst) {
  charge_work(1);
  switch (inst.opcode) {
    case spv::OpLine:
    case spv::OpNoLine: return note_line(inst);
    case spv::OpNop:
    case spv::OpSelectionMerge:
    case spv::OpLoopMerge: return;
    case spv::OpUndef: return define(inst, filled(type(inst[0]), false));
    case spv::OpVariable: return define_variable(inst);
    case spv::OpFunctionCall: return define(inst, inline_call(inst[2], inst.from(3)));
    case spv::OpExtInst: {
      if (inst[2] == glsl_set_) return translate_glsl(inst);
      const Instruction* set = entity(inst[2]).source;
      if (set == nullptr || !set->string_at(1).starts_with("NonSemantic.")) refuse();
      return;
    }
    default:
      if (!translate_memory(inst) && !translate_composite(inst) && !translate_arithmetic(inst) &&
          !translate_subgroup(inst) && !translate_image(inst) && !translate_matrix(inst))
        refuse();
  }
}

void Translator::note_line(In inst) {
  fn_.location = call_site_;
  const Instruction* name = inst.opcode == spv::OpLine ? entity(inst[0]).source : nullptr;
  if (name == nullptr || inst[1] == 0) return;
  SourceFileId& file = files_[inst[0]];
  if (!file) file = module_.sources.files.add({.name = std::string(name->string_at(1))});
  fn_.location = module_.sources.places.add({file, inst[1], inst[2], call_site_});
}

void Translator::charge_work(uint64_t work) {
  if (work > kMaxWork - work_) fail("the shader is too large: over {} instructions and scalars", kMaxWork);
  work_ += work;
}

Entity& Translator::entity(uint32_t id) {
  if (id >= entities_.size()) fail_malformed();
  return entities_[id];
}

const DataType& Translator::type(uint32_t id) {
  const DataType* found = entity(id).type;
  if (found == nullptr) fail_malformed();
  return *found;
}

const Entity& Translator::operand(uint32_t id) {
  Entity& found = entity(id);
  if (found.type == nullptr && found.source != nullptr && found.source->opcode == spv::OpVariable) {
    // A variable that nothing names takes no memory.
    in_prologue([&] {
      define_variable(*std::exchange(found.source, nullptr));
      return true;
    });
  }
  if (found.type == nullptr || (found.parts.empty() && found.type->leaves != 0)) fail_malformed();
  return found;
}

Parts Translator::lanes(uint32_t id, size_t count) {
  const Entity& found = operand(id);
  if (found.parts.size() != count || found.type->element.bits == 0) fail_malformed();
  return found.parts;
}

Value Translator::condition(uint32_t id) {
  const Scalar value = scalar(id);
  if (value.element != kBool) fail_malformed();
  return value.value();
}

uint64_t Translator::constant(uint32_t id) {
  const Scalar value = scalar(id);
  const std::optional<uint64_t> bits = fn_.constant_bits(extended(out_, value, Sign::zero)[0]);
  if (!bits) fail("%{} must be a constant", id);
  return *bits;
}

void Translator::define(uint32_t type_id, uint32_t id, Parts values) {
  const DataType& result = type(type_id);
  if (values.size() != result.leaves) fail_malformed();
  charge_work(values.size());
  for (const Value value : result.element.bits != 0 ? values : Parts()) {
    if (out_.type_of(value) != result.element.type()) fail_malformed();
  }
  Entity& defined = entity(id);
  defined = {.type = &result, .parts = values};
  if (result.form == Form::pointer) describe_pointer(defined);
}

void Translator::define_lanes(In inst, unsigned first, unsigned count,
                              const std::function<Value(std::span<const Scalar>)>& make) {
  const DataType& result = type(inst[0]);
  if (result.element.bits == 0) fail_malformed();
  define(inst, out_.generate(result.leaves, [&](unsigned lane) {
    std::array<Scalar, 4> operands;
    for (unsigned i = 0; i < count; ++i) {
      const Entity& from = operand(inst[first + i]);
      const bool is_scalar = from.parts.size() == 1;
      operands[i] = {lanes(inst[first + i], is_scalar ? 1 : result.leaves).subspan(is_scalar ? 0 : lane, 1),
                     from.type->element};
    }
    return make(std::span(operands).first(count));
  }));
}

Parts Translator::filled(const DataType& type, bool zero) {
  charge_work(type.leaves + 1);
  const std::span<Value> values = out_.allocate(type.leaves);
  Value* next = values.data();
  const auto put = [&](Type width) { *next++ = zero ? out_.constant(width, 0) : out_.undef(width); };
  const auto fill = [&](const auto& again, const DataType& part) -> void {
    charge_work(1);
    if (part.leaves == 0) return;
    if (part.element.bits != 0) {
      for (uint64_t i = 0; i < part.leaves; ++i) put(part.element.type());
    } else if (part.form == Form::pointer) {
      put(part.leaves == 1 ? Type::b32 : Type::b64);
      for (uint64_t i = 1; i < part.leaves; ++i) put(Type::b32);
    } else if (part.is_opaque()) {
      for (uint64_t i = 0; i < part.leaves; ++i) put(Type::b64);
    } else if (part.form == Form::structure) {
      for (const DataType::Member& member : part.members) again(again, *member.type);
    } else {
      for (uint32_t i = 0; i < part.count; ++i) again(again, *part.child);
    }
  };
  fill(fill, type);
  return values;
}

/// Vulkan asks for neither signed zeros nor correctly rounded functions, unless the shader does.
Floats Translator::floats(uint32_t result_id) {
  using enum ir::Flag;
  ir::InstFlags flags;
  flags.set(approximate, !fn_.float_mode.f32_denormals);
  if (decoration(result_id, spv::DecorationNoContraction)) return {out_, flags};
  flags.set(contract, !options_.contract_never);
  flags.set(reassociate, !options_.contract_never);
  if (!keeps_special_floats_) flags |= {no_signed_zeros, no_nans};
  return {out_, flags};
}

Value Translator::machine(Op kind, isa::Request request, Type type, std::initializer_list<Value> operands) {
  if (!has(request.op)) fail("{} lacks {}", target_.processor->name, isa::info(request.op).name);
  return out_.emit(kind, type, operands, request);
}

}  // namespace spirv

ir::Module translate_spirv(std::string_view input, const SpirvOptions& options) {
  const spirv::Binary binary(input);
  ir::Module module{.target = options.target};
  spirv::Translator(binary, options, module).run();
  for (ir::Function& fn : module.functions) fn.is_unoptimized = true;
  return module;
}

}  // namespace lanewise::frontend
