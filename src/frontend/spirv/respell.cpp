#define SPV_ENABLE_UTILITY_CODE  // For HasResultAndType.

#include "frontend/spirv/respell.h"

#include <spirv-tools/libspirv.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "frontend/spirv/capabilities.h"
#include "support/format.h"

namespace lanewise::frontend::spirv {
namespace {

struct NewOpcode {
  uint32_t number;
  std::string_view name;
  bool is_value = true;
};

constexpr NewOpcode kNewOpcodes[] = {
    {kOpFma, "FmaKHR"},
    {kOpMatrixType, "TypeCooperativeMatrixKHR", false},
    {kOpMatrixLoad, "CooperativeMatrixLoadKHR"},
    {kOpMatrixStore, "CooperativeMatrixStoreKHR", false},
    {kOpMatrixMulAdd, "CooperativeMatrixMulAddKHR"},
    {kOpMatrixLength, "CooperativeMatrixLengthKHR"},
    {kOpConstantReplicate, "ConstantCompositeReplicateEXT"},
    {kOpSpecConstantReplicate, "SpecConstantCompositeReplicateEXT"},
    {kOpReplicate, "CompositeConstructReplicateEXT"},
    {kOpQuadAll, "GroupNonUniformQuadAllKHR"},
    {kOpQuadAny, "GroupNonUniformQuadAnyKHR"},
    {kOpPoison, "PoisonKHR"},
    {kOpFreeze, "FreezeKHR"},
};

const NewOpcode* find_new(spv::Op opcode) {
  const auto* found = std::ranges::find(kNewOpcodes, uint32_t{opcode}, &NewOpcode::number);
  return found == std::end(kNewOpcodes) ? nullptr : found;
}

/// Of those that take the new floats as numbers.
bool is_numeric(uint32_t opcode) {
  return (opcode >= spv::OpConvertFToU && opcode <= spv::OpConvertUToF) || opcode == spv::OpFConvert ||
         opcode == spv::OpDot;
}

}  // namespace

std::string name_of(spv::Op opcode) {
  const NewOpcode* row = find_new(opcode);
  return format_text("Op{}", row != nullptr ? row->name : spvOpcodeString(opcode));
}

bool Respeller::add(const Instruction& inst) {
  if (inst.opcode != spv::OpCapability && !std::exchange(is_past_capabilities_, true) && has_additions_) {
    // Types that differ only in what their stand-ins leave out would count as declared twice.
    write_extension("SPV_VALIDATOR_ignore_type_decl_unique");
    if (has_matrices_) write_extension("SPV_NV_cooperative_matrix");
  }
  if (has_additions_) note_type(inst);
  if (respell_preamble(inst) || (has_matrices_ && respell_matrix(inst)) ||
      (has_additions_ && respell_value(inst)))
    return false;
  write(inst.opcode, {}, inst.operands);
  return true;
}

void Respeller::write_extension(std::string_view name) {
  std::vector<uint32_t> text(name.size() / 4 + 1);
  std::memcpy(text.data(), name.data(), name.size());
  write(spv::OpExtension, {}, text);
}

uint32_t Respeller::new_id() {
  uint32_t& bound = words_[kIdBoundWord];
  return std::exchange(bound, std::max(bound, bound + 1));
}

/// For an instruction whose operands are all values.
void Respeller::write_stand_in(const Instruction& inst) {
  for (const uint32_t id : inst.from(2)) {
    const auto type = type_of_.find(id);
    write(spv::OpCopyObject, {type == type_of_.end() ? inst[0] : type->second, new_id(), id});
  }
  write(spv::OpUndef, {inst[0], inst[1]});
}

void Respeller::note_type(const Instruction& inst) {
  if (inst.size() < 2) return;
  bool has_result = false;
  bool has_type = false;
  spv::HasResultAndType(inst.opcode, &has_result, &has_type);
  if (const NewOpcode* row = find_new(inst.opcode)) has_type = row->is_value;
  if (has_type) type_of_[inst[1]] = inst[0];
  const bool is_matrix = inst.opcode == kOpMatrixType;
  if (is_matrix) matrix_types_.insert(inst[0]);
  if ((inst.opcode == spv::OpTypeFloat && inst.size() == 3) ||
      ((is_matrix || inst.opcode == spv::OpTypeVector) && encoded_types_.contains(inst[1])))
    encoded_types_.insert(inst[0]);
}

bool Respeller::has_encoded_floats(uint32_t type, Words values) const {
  return encoded_types_.contains(type) || std::ranges::any_of(values, [&](uint32_t id) {
           const auto found = type_of_.find(id);
           return found != type_of_.end() && encoded_types_.contains(found->second);
         });
}

bool Respeller::respell_preamble(const Instruction& inst) {
  switch (inst.opcode) {
    case spv::OpCapability:
      if (inst.size() != 1 || !is_new_and_supported(inst[0])) return false;
      has_additions_ = true;
      has_matrices_ |= inst[0] == kCapabilityMatrices || inst[0] == kCapabilityBfloatMatrices ||
                       inst[0] == kCapabilityFloat8Matrices;
      if (has_matrices_) write(spv::OpCapability, {spv::CapabilityCooperativeMatrixNV});
      // A stand-in may be of any of these types, which a module need only be able to load and store.
      for (const uint32_t types : {spv::CapabilityInt8, spv::CapabilityInt16, spv::CapabilityFloat16})
        write(spv::OpCapability, {types});
      return true;
    case spv::OpSource:
      if (inst.size() == 0) return false;
      write(spv::OpSource, {spv::SourceLanguageUnknown}, inst.from(1));
      return true;
    case spv::OpExecutionMode:
    case spv::OpExecutionModeId:
      return inst.size() > 1 && (inst[1] == kModeFastMathDefault || inst[1] == kModeMaximallyReconverges ||
                                 inst[1] == kModeArithmeticPoison);
    case spv::OpDecorate:
      return inst.size() > 1 &&
             (inst[1] == spv::DecorationFPFastMathMode || inst[1] == spv::DecorationFPRoundingMode ||
              inst[1] == kDecorationSaturatedFloat8);
    default: return false;
  }
}

bool Respeller::respell_matrix(const Instruction& inst) {
  const uint32_t opcode = inst.opcode;
  const Words old = inst.operands;
  const bool makes_matrix = old.size() >= 3 && matrix_types_.contains(old[0]);
  if (opcode == kOpMatrixType && old.size() == 6) {
    if (truth_ == 0) {
      const uint32_t type = new_id();
      truth_ = new_id();
      write(spv::OpTypeBool, {type});
      write(spv::OpConstantTrue, {type, truth_});
    }
    write(spv::OpTypeCooperativeMatrixNV, {}, old.first(5));
  } else if (opcode == kOpMatrixLoad && old.size() >= 5) {
    write(spv::OpCooperativeMatrixLoadNV, {old[0], old[1], old[2], old[4], truth_}, inst.from(5));
  } else if (opcode == kOpMatrixStore && old.size() >= 4) {
    write(spv::OpCooperativeMatrixStoreNV, {old[0], old[1], old[3], truth_}, inst.from(4));
  } else if (opcode == kOpMatrixMulAdd && old.size() >= 5) {
    write(spv::OpCooperativeMatrixMulAddNV, {}, old.first(5));
  } else if (opcode == kOpMatrixLength) {
    write(spv::OpCooperativeMatrixLengthNV, {}, old);
  } else if (makes_matrix && (opcode == spv::OpFMul || opcode == spv::OpIMul)) {
    write(opcode == spv::OpFMul ? spv::OpFAdd : spv::OpIAdd, {}, old);
  } else if (makes_matrix && opcode == spv::OpBitcast) {
    write_stand_in(inst);
  } else {
    return false;
  }
  return true;
}

bool Respeller::respell_value(const Instruction& inst) {
  const uint32_t opcode = inst.opcode;
  if (inst.size() < 2) return false;
  const NewOpcode* row = find_new(inst.opcode);
  if (opcode == spv::OpTypeFloat && inst.size() == 3) {
    write(spv::OpTypeInt, {inst[0], inst[1], 0});
  } else if (opcode == kOpConstantReplicate || opcode == kOpSpecConstantReplicate ||
             (opcode == spv::OpSpecConstantOp && inst.size() == 4 && is_numeric(inst[2]) &&
              has_encoded_floats(inst[0], inst.from(3)))) {
    write(spv::OpConstantNull, {inst[0], inst[1]});
  } else if ((row != nullptr && (opcode < kOpMatrixType || opcode > kOpMatrixLength)) ||
             (is_numeric(opcode) && has_encoded_floats(inst[0], inst.from(2)))) {
    write_stand_in(inst);
  } else {
    return false;
  }
  return true;
}

}  // namespace lanewise::frontend::spirv
