// What each generation calls the rows.

#include <array>
#include <string>

#include "isa/matrix.h"
#include "isa/opcodes.h"
#include "isa/rules.h"
#include "support/format.h"

namespace lanewise::isa {

LW_KNOWS_GENERATIONS_TO(gfx12);

namespace {

using enum Generation;

/// In a name that starts with `family`, `piece` is written `spelling` from generation `first` to `last`.
struct Respelling {
  std::string_view family;
  std::string_view piece;
  std::string_view spelling;
  Generation first;
  Generation last;
};

/// Every one that fits is applied, in this order.
constexpr auto kRespellings = std::to_array<Respelling>({
    {"s_", "_not0", "n1", gfx7, gfx10},
    {"s_", "_not1", "n2", gfx7, gfx10},
    {"s_", "ctz_i32_b", "ff1_i32_b", gfx7, gfx10},
    {"s_", "clz_i32_u", "flbit_i32_b", gfx7, gfx10},
    {"s_", "cls", "flbit", gfx7, gfx10},
    {"s_", "set_inst_prefetch_distance", "inst_prefetch", gfx7, gfx10},
    {"v_", "clz_i32", "ffbh", gfx7, gfx10},
    {"v_", "ctz_i32", "ffbl", gfx7, gfx10},
    {"v_", "cls", "ffbh", gfx7, gfx10},
    {"v_cvt", "nearest", "rpi", gfx7, gfx10},
    {"v_cvt", "floor", "flr", gfx7, gfx10},
    {"v_cvt", "pk_rtz", "pkrtz", gfx7, gfx10},
    {"v_cvt", "pk_norm", "pknorm", gfx7, gfx10},
    {"v_cmp", "_t_f", "_tru_f", gfx7, gfx10},
    {"v_", "dot2acc", "dot2c", gfx7, gfx10},
    {"v_", "dx9_zero", "legacy", gfx7, gfx10},
    {"v_", "_nc_", "_", gfx7, gfx9},
    {"v_", "add_co_ci", "addc_co", gfx7, gfx9},
    {"v_", "sub_co_ci", "subb_co", gfx7, gfx9},
    {"v_", "subrev_co_ci", "subbrev_co", gfx7, gfx9},
    {"v_addc", "_co_", "_", gfx7, gfx8},
    {"v_subb", "_co_", "_", gfx7, gfx8},
    {"v_", "_co_u32", "_i32", gfx7, gfx7},
    {"v_", "_co_", "_", gfx7, gfx8},
    {"ds_", "_2addr", "2", gfx7, gfx10},
    {"ds_", "_stride64", "st64", gfx7, gfx10},
    {"ds_", "cmpstore", "cmpst", gfx7, gfx10},
    {"ds_", "storexchg", "wrxchg", gfx7, gfx10},
    {"ds_", "store", "write", gfx7, gfx10},
    {"ds_", "load", "read", gfx7, gfx10},
    {"s_", "waitcnt_depctr", "wait_alu", gfx12, gfx12},
    {"s_", "s_add_u", "s_add_co_u", gfx12, gfx12},
    {"s_", "s_add_i", "s_add_co_i", gfx12, gfx12},
    {"s_", "s_sub_u", "s_sub_co_u", gfx12, gfx12},
    {"s_", "s_sub_i", "s_sub_co_i", gfx12, gfx12},
    {"s_", "addc", "add_co_ci", gfx12, gfx12},
    {"s_", "subb", "sub_co_ci", gfx12, gfx12},
    {"s_", "addk", "addk_co", gfx12, gfx12},
    {"v_mad", "_u64_", "_co_u64_", gfx12, gfx12},
    {"v_mad", "_i64_", "_co_i64_", gfx12, gfx12},
    {"", "csub", "sub_clamp", gfx12, gfx12},
    {"", "min_f", "min_num_f", gfx12, gfx12},
    {"", "max_f", "max_num_f", gfx12, gfx12},
    {"", "min_rtn_f", "min_num_rtn_f", gfx12, gfx12},
    {"", "max_rtn_f", "max_num_rtn_f", gfx12, gfx12},
    {"v_m", "3_f", "3_num_f", gfx12, gfx12},
    {"v_m", "imum3_num", "imum3", gfx12, gfx12},
    {"image_atomic_add", "add", "add_uint", gfx12, gfx12},
    {"image_atomic", "sub", "sub_uint", gfx12, gfx12},
    {"image_atomic", "inc", "inc_uint", gfx12, gfx12},
    {"image_atomic", "dec", "dec_uint", gfx12, gfx12},
    {"image_atomic", "smin", "min_int", gfx12, gfx12},
    {"image_atomic", "smax", "max_int", gfx12, gfx12},
    {"image_atomic", "umin", "min_uint", gfx12, gfx12},
    {"image_atomic", "umax", "max_uint", gfx12, gfx12},
    {"image_atomic", "fadd", "add_flt", gfx12, gfx12},
    {"image_atomic", "fmin", "min_flt", gfx12, gfx12},
    {"image_atomic", "fmax", "max_flt", gfx12, gfx12},
});

bool replace(std::string& name, std::string_view piece, std::string_view spelling) {
  const size_t place = name.find(piece);
  if (place != std::string::npos) name.replace(place, piece.size(), spelling);
  return place != std::string::npos;
}

/// Up to gfx10, a load or store is named for bytes, shorts and dwords.
void respell_access(std::string& name) {
  static constexpr auto kSizes = std::to_array<std::array<std::string_view, 2>>({{"_u8", "_ubyte"},
                                                                                 {"_i8", "_sbyte"},
                                                                                 {"_b8", "_byte"},
                                                                                 {"_u16", "_ushort"},
                                                                                 {"_i16", "_sshort"},
                                                                                 {"_b16", "_short"},
                                                                                 {"_b32", "_dword"},
                                                                                 {"_b64", "_dwordx2"},
                                                                                 {"_b96", "_dwordx3"},
                                                                                 {"_b128", "_dwordx4"},
                                                                                 {"_b256", "_dwordx8"},
                                                                                 {"_b512", "_dwordx16"}});
  for (const auto& [piece, spelling] : kSizes) replace(name, piece, spelling);
  if (replace(name, "_d16_hi_format", "_format_d16_hi") || replace(name, "_d16_format", "_format_d16"))
    return;
  for (const std::string_view part : {"_d16_hi", "_d16", "_addtid"}) {
    if (!replace(name, part, "")) continue;
    name += part;
    return;
  }
}

/// Up to gfx10, the type of most atomics is a letter before the operation and _x2 after it.
void respell_atomic(std::string& name, Generation generation) {
  const char type = name[name.size() - 3];
  const bool is_wide = name.ends_with("64");
  const bool is_extreme = name.find("_min_") != std::string::npos || name.find("_max_") != std::string::npos;
  if (type == 'f' && (generation == gfx9 || name.find("_add_") != std::string::npos)) return;
  name.resize(name.size() - 4);
  if (is_extreme || type == 'f') name.insert(name.rfind('_') + 1, 1, type == 'i' ? 's' : type);
  if (is_wide) name += "_x2";
}

/// Before CDNA3 the blocks go unnamed, and the bf16 products that CDNA2 added end in _1k.
std::string early_mfma_name(Op op, Target target) {
  const std::string_view name = info(op).name;
  const MatrixShape shape = matrix_shape(op);
  const bool is_1k =
      shape.a == MatrixElement::bf16 && opcode_on(op, *target.processor).extension == Extension::cdna2;
  return format_text("{}{}{}", name.substr(0, name.find('_', name.find('x'))),
                     name.substr(name.rfind('_') + 1), is_1k ? "_1k" : "");
}

}  // namespace

std::string mnemonic(Op op, Target target) {
  const InstInfo& row = info(op, target);
  const Generation generation = target.generation();
  std::string name(row.name);
  if (generation == gfx11 || row.opcode == kAbsent) return name;
  if (row.unit == Unit::matrix) {
    return generation == gfx9 && target.processor->matrix_core < MatrixCore::cdna3
               ? early_mfma_name(op, target)
               : name;
  }
  for (const Respelling& rule : kRespellings) {
    if (in_range(generation, rule.first, rule.last) && name.starts_with(rule.family))
      replace(name, rule.piece, rule.spelling);
  }
  if (generation == gfx12 || row.format == Format::mimg ||
      (row.unit != Unit::smem && row.unit != Unit::vmem && row.unit != Unit::flat))
    return name;
  if (is_written_with_lds_modifier(row)) replace(name, "_lds", "");
  if (is_atomic(row)) {
    respell_atomic(name, generation);
  } else {
    respell_access(name);
  }
  return name;
}

}  // namespace lanewise::isa
