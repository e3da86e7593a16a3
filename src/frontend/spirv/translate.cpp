#include "frontend/spirv/translate.h"

#include <charconv>
#include <utility>

#include "frontend/spirv/translator.h"
#include "ir/cfg.h"
#include "support/causes.h"
#include "support/format.h"

namespace lanewise::frontend {
namespace spirv {
namespace {

/// In instructions and scalars. Inlining and nested arrays let a small module ask for exponential work. The
/// largest shader of llama.cpp or VkFFT needs under 100,000, so this leaves a wide margin.
constexpr uint64_t kMaxWork = 1 << 22;
constexpr size_t kMaxComponents = 4;  // Of a vector.

}  // namespace

Translator::Translator(const Binary& binary, const SpirvOptions& options, ir::Module& module)
    : binary_(binary),
      options_(options),
      target_(options.target),
      module_(module),
      fn_(module.functions.emplace_back()),
      signature_(fn_.kernel.emplace().signature),
      out_(fn_, options.target),
      locations_(binary, module.sources),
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
  fn_.debug.opening = locations_.opening(*entity(entry[1]).source);
  current_ = nullptr;
  out_.emit(Op::ret, Type::none, {});
  out_.move_to(ir::kEntry);
  clear_local_variables();
  out_.jump(body);
  keep_lanes_in_loops();
  ir::sort_blocks(fn_);
} catch (const Error&) {
  if (current_ == nullptr) throw;
  const std::string text = binary_.text_of(*current_);
  if (!fn_.location) rethrow_about(text);
  rethrow_about(format_text("{}: {}", source_position(module_.sources, fn_.location), text));
}

void Translator::translate(In inst) {
  charge_work(1);
  switch (uint32_t{inst.opcode}) {
    case spv::OpNop:
    case spv::OpAssumeTrueKHR:
    case spv::OpSelectionMerge:
    case spv::OpLoopMerge: return;
    case kOpPoison:
    case spv::OpUndef: return define(inst, filled(type(inst[0]), false));
    case spv::OpVariable: return define_variable(inst);
    case spv::OpFunctionCall: return define(inst, inline_call(inst[2], inst.from(3)));
    case spv::OpExtInst: return translate_extended(inst);
    case spv::OpReadClockKHR: {
      const Value clock = read_clock(scope(inst[2]));
      return define(inst, type(inst[0]).leaves == 1 ? out_.keep(clock) : dwords_of(out_, clock));
    }
    default:
      if (!translate_memory(inst) && !translate_composite(inst) && !translate_arithmetic(inst) &&
          !translate_conversion(inst) && !translate_subgroup(inst) && !translate_image(inst) &&
          !translate_matrix(inst))
        refuse();
  }
}

void Translator::translate_extended(In inst) {
  const Instruction* set = entity(inst[2]).source;
  if (set == nullptr || set->opcode != spv::OpExtInstImport) fail_malformed();
  const std::string_view name = set->string_at(1);
  if (name == "GLSL.std.450") return translate_glsl(inst);
  if (name == "SPV_AMD_shader_trinary_minmax") return translate_trinary(inst);
  if (name == "SPV_AMD_gcn_shader") return translate_gcn(inst);
  if (name == "SPV_AMD_shader_ballot") return translate_amd_ballot(inst);
  refuse();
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

Value Translator::integer32(uint32_t id) {
  const Scalar value = scalar(id);
  if (value.element.kind != Kind::integer) fail_malformed();
  return resize(out_, value, 32, Sign::zero).value();
}

Value Translator::condition(uint32_t id) {
  const Scalar value = scalar(id);
  if (value.element != kBool) fail_malformed();
  return value.value();
}

uint64_t Translator::constant(uint32_t id) {
  const Scalar value = scalar(id);
  if (value.element.kind != Kind::integer) fail_malformed();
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
  // An instruction that the validator does not check may claim any type for its few scalars.
  if (result.element.bits == 0 && values.size() <= kMaxComponents)
    require_types(values, filled(result, false));
  Entity& defined = entity(id);
  defined = {.type = &result, .parts = values};
  if (result.form != Form::pointer) return;
  describe_pointer(defined);
  // It may point into any variable of its storage class.
  if (!result.is_physical_pointer() && defined.access.space != AddressSpace::scratch)
    add_decorations(defined.access, strictest_access_);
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

void Translator::require_types(Parts values, Parts like) const {
  if (!std::ranges::equal(values, like, [&](Value a, Value b) { return out_.type_of(a) == out_.type_of(b); }))
    fail_malformed();
}

void Translator::require_like_result(In inst, unsigned first, unsigned count, std::optional<Kind> kind) {
  const DataType& result = type(inst[0]);
  if (result.element.bits == 0 || (kind && (result.element.kind != *kind || result.element == kBool ||
                                            result.encoding != Encoding::plain)))
    fail_malformed();
  for (unsigned i = first; i < first + count; ++i) {
    if (lanes(inst[i], result.leaves).empty() || operand(inst[i]).type->element != result.element)
      fail_malformed();
  }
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
    } else if (zero && part.points_into(spv::StorageClassWorkgroup)) {
      *next++ = out_.b32(UINT32_MAX);  // A variable may lie at address 0.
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
