#include "respeller.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "support/format.h"

namespace lanewise::isa {
namespace {

/// The edges of the inline constants and of each width, and the inline floats' bits in each format.
constexpr std::string_view kIntegers =
    "0 -0 1 -1 64 65 -16 -17 010 0b101 0X1F 255 0x7fff 0x8000 0xffef 0xfff0 0xffff 0x10000 0x10001 -32768 "
    "-32769 -65535 0x7fffffff 0x80000000 0x80000001 0xffff8000 0xffffffef 0xfffffff0 0xffffffff -2147483648 "
    "-2147483649 0x100000000 0xffffffffffffffef 0xffffffffffffffff 0x8000000000000000 0x3c00 0xbc00 0x3118 "
    "0xb118 -17408 0x3c003c00 0x3c000000 0xffffbc00 0x3f80 0xbf80 0x3e22 0x3f803f80 0x3f800000 0xbf800000 "
    "-1082130432 0x3e22f983 0x3ff00000 0x3ff0000000000000 0x3fc45f306dc9c882 0x4059000000000000 0x7ff00000 "
    "0x7ff80000 0xf983";

constexpr std::string_view kFloats =
    "0.0 -0.0 0.5 1.0 -1.0 1. 2.0 -4.0 1.5 -3.25 0.1 100.0 1e0 1E1 1e+2 25e-2 0e0 01.0 00.5 1e .5 1.0f "
    "0.15915494 -0.15915494 0.15915494309189532 0.159154943 0.1592 0.1591 0.158203125 1.0001 1.00000001 "
    "65504.0 65519.0 65520.0 1e10 3.4028235e38 1e39 1e999 -1e999 5.9604644775390625e-8 6e-8 6.1e-5 1e-10 "
    "1.401298464324817e-45 1e-40 1e-50 5e-324 1e-999 2.1219957909652723e-314 0x1p0 0x1.8p1";

constexpr std::string_view kRegisters =
    "vcc vcc_lo vcc_hi exec exec_lo exec_hi m0 null off src_scc scc src_shared_base src_private_limit "
    "flat_scratch flat_scratch_lo xnack_mask xnack_mask_hi s0 s[2:3] s[4:7] s101 s104 s[104:105] ttmp2 "
    "ttmp[4:5] a2 a[2:3]";

constexpr std::string_view kVectorModifiers =
    "clamp clamp:1 noclamp mul:1 mul:2 mul:4 div:1 div:2 mul:3 mul:20 op_sel:[0] op_sel:[1] op_sel:[0,0] "
    "op_sel:[0,1] op_sel:[0,0,0] op_sel:[0,0,1] op_sel:[1,0,0] op_sel:[0,0,0,0] op_sel:[0,0,0,1] "
    "op_sel:[0,0,1,0] op_sel:[1,1,1,1] op_sel_hi:[0] op_sel_hi:[1] op_sel_hi:[1,0] op_sel_hi:[1,1] "
    "op_sel_hi:[0,0,0] op_sel_hi:[1,1,0] op_sel_hi:[1,1,1] neg_lo:[0,0] neg_lo:[1] neg_lo:[0,1,0] "
    "neg_hi:[1,0] "
    "neg_hi:[0,0,0] neg_hi:[0,0,1] neg:[1,0,0] neg:[0,0,0] quad_perm:[1,0,3,2] row_shl:1 row_shr:15 "
    "row_ror:0 "
    "wave_shl:1 row_mirror row_half_mirror row_bcast:15 row_bcast:31 row_share:3 row_newbcast:3 row_xmask:1 "
    "dpp8:[7,6,5,4,3,2,1,0] row_mask:0xf row_mask:1 bank_mask:0xf bank_mask:0 bound_ctrl:0 bound_ctrl:1 "
    "bound_ctrl fi:0 fi:1 dst_sel:DWORD dst_sel:WORD_1 dst_unused:UNUSED_PAD dst_unused:UNUSED_PRESERVE "
    "src0_sel:DWORD src0_sel:BYTE_2 src1_sel:DWORD src1_sel:WORD_0 cbsz:0 cbsz:1 abid:0 abid:1 blgp:0 blgp:1 "
    "byte_sel:0 byte_sel:2 index_key:0 index_key:1 bitop3:0 bitop3:0x96 high";

constexpr std::string_view kMemoryModifiers =
    "offset:0 offset:4 offset:-4 offset:4095 offset:4096 offset:0xffff offset0:0 offset0:3 offset1:0 "
    "offset1:255 glc slc dlc scc sc0 sc1 nt noglc gds lds tfe lwe idxen offen addr64 unorm da r128 a16 d16 "
    "dmask:0 dmask:1 dmask:0xf dim:1D dim:2D dim:SQ_RSRC_IMG_1D dim:CUBE format:0 format:1 format:22 "
    "format:[BUF_FMT_8_UNORM] format:[BUF_FMT_32_FLOAT] format:[] format:[BUF_DATA_FORMAT_8] "
    "format:[BUF_DATA_FORMAT_8,] format:[BUF_DATA_FORMAT_32] format:[BUF_NUM_FORMAT_FLOAT] "
    "format:[BUF_DATA_FORMAT_8,BUF_NUM_FORMAT_UINT] format:[BUF_DATA_FORMAT_8,BUF_DATA_FORMAT_32] "
    "th:TH_LOAD_RT th:TH_LOAD_NT th:TH_LOAD_LU th:TH_LOAD_BYPASS th:TH_LOAD_NT_RT th:TH_STORE_RT "
    "th:TH_STORE_WB "
    "th:TH_STORE_BYPASS th:TH_ATOMIC_RT th:TH_ATOMIC_RETURN th:TH_ATOMIC_NT scope:SCOPE_CU scope:SCOPE_DEV "
    "scope:SCOPE_SYS";

bool is_word_letter(char letter) { return std::isalnum(letter) != 0 || letter == '_' || letter == '.'; }

void erase_all(std::string& text, std::string_view piece) {
  for (size_t place = 0; (place = text.find(piece, place)) != std::string::npos;)
    text.erase(place, piece.size());
}

/// The places where a word, a number or a punctuation mark starts.
std::vector<size_t> token_starts(std::string_view text) {
  std::vector<size_t> starts;
  for (size_t place = 0; place < text.size(); ++place) {
    if (place == 0 || !is_word_letter(text[place - 1]) || !is_word_letter(text[place]))
      starts.push_back(place);
  }
  return starts;
}

}  // namespace

std::string Respeller::word_of(std::string_view words) {
  for (size_t skipped = below(std::ranges::count(words, ' ') + 1); skipped != 0; --skipped)
    words.remove_prefix(words.find(' ') + 1);
  return std::string(words.substr(0, words.find(' ')));
}

Respeller::Statement Respeller::split(std::string_view line, Op op) {
  Statement statement{op, std::string(line.substr(0, line.find(' ')))};
  const InstInfo& row = info(op);
  const bool has_operands = row.def_count + row.use_count != 0 || row.format < Format::smem;
  std::vector<std::string>* parts = has_operands ? &statement.operands : &statement.modifiers;
  int depth = 0;
  char last = ',';
  for (const char letter : line.substr(statement.mnemonic.size())) {
    depth += (letter == '(' || letter == '[') - (letter == ')' || letter == ']');
    if (depth == 0 && letter == ' ' && (last == ',' || row.format != Format::sopp)) {
      if (last != ',') parts = &statement.modifiers;
      parts->emplace_back();
    } else if (depth != 0 || letter != ',') {
      parts->back() += letter;
    }
    last = letter;
  }
  return statement;
}

std::string Respeller::join(const Statement& statement) {
  std::string line = statement.mnemonic;
  for (const std::string& operand : statement.operands)
    line += (&operand == statement.operands.data() || one_in(100) ? " " : ", ") + operand;
  for (const std::string& modifier : statement.modifiers) line += (one_in(100) ? ", " : " ") + modifier;
  return line;
}

void Respeller::change_mnemonic(Statement& statement) {
  std::string& name = statement.mnemonic;
  if (one_in(3)) {
    const Target other{&processors()[below(processors().size())], 64};
    if (is_available(statement.op, other)) name = mnemonic(statement.op, other);
    return;
  }
  for (const std::string_view suffix : {"_e32", "_e64", "_dpp", "_sdwa"}) erase_all(name, suffix);
  if (one_in(2)) name += word_of("_e32 _e64 _dpp _sdwa _e64_dpp _e32_dpp _e64_sdwa _e32_sdwa _sdwa_dpp");
}

std::string Respeller::wrapped(std::string text) {
  while (one_in(2)) {
    const std::string form = word_of("-{} -{} |{}| |{}| neg({}) abs({}) sext({}) lit({}) ({})");
    text = format_text(fmt::runtime(form), text);
  }
  return text;
}

std::string Respeller::immediate(Immediate kind) {
  std::string_view fields;
  switch (kind) {
    case Immediate::counters: fields = "vmcnt(0) vmcnt(15) vmcnt(16) expcnt(1) lgkmcnt(2) lgkmcnt(63)"; break;
    case Immediate::dependencies:
      fields = "depctr_hold_cnt(0) depctr_sa_sdst(0) depctr_va_vdst(3) depctr_va_sdst(1) depctr_vm_vsrc(7)";
      break;
    case Immediate::delay:
      fields =
          "instid0(VALU_DEP_1) instid0(NO_DEP) instid0(TRANS32_DEP_2) instskip(NEXT) instid1(SALU_CYCLE_1)";
      break;
    case Immediate::message:
      return format_text(
          "sendmsg({}{})",
          word_of("0 1 2 3 15 128 MSG_INTERRUPT MSG_DEALLOC_VGPRS MSG_GS_ALLOC_REQ MSG_SAVEWAVE "
                  "MSG_RTN_GET_REALTIME MSG_EARLY_PRIM_DEALLOC MSG_GET_DOORBELL"),
          word_of("  ,0 ,0,0 ,0,0,0 ,1"));
    case Immediate::hardware_register:
      return format_text("hwreg({}{}{})", word_of("HW_REG_ HW_REG_ HW_REG_ "),
                         word_of("1 63 MODE STATUS TRAPSTS HW_ID HW_ID1 GPR_ALLOC LDS_ALLOC IB_STS WAVE_MODE "
                                 "SHADER_CYCLES SH_MEM_BASES XCC_ID FLAT_SCR_LO HW_ID2"),
                         word_of("  ,0 ,0,32 ,31,32 ,2,2 ,0,0"));
    case Immediate::index_mode: return format_text("gpr_idx({})", word_of(" SRC0 DST,SRC1 SRC2,SRC2 SRC0,"));
    default: return word_of(kIntegers);
  }
  std::string text = word_of(fields);
  while (one_in(2)) text += word_of("& | , ") + (one_in(2) ? " " : "") + word_of(fields);
  return one_in(20) ? text + word_of("& | ,") : text;
}

void Respeller::change_register(std::string& text) {
  const size_t digits = text.find_first_of("0123456789");
  if (digits == std::string::npos || digits == 0 || text.find('[') != std::string::npos) return;
  if (std::string_view("vsap").find(text[digits - 1]) == std::string_view::npos) return;
  size_t length = 0;
  const unsigned long number = std::stoul(text.substr(digits), &length);
  const std::string form = word_of("[{0}] [{0}:{0}] 0{0} [0{0}] [{0:#x}] {0:#x} [{0}:0] [{0}:] [{0}+0]");
  text.replace(digits, length,
               one_in(10) ? format_text(" {}", number) : format_text(fmt::runtime(form), number));
}

void Respeller::change_operand(Statement& statement) {
  std::vector<std::string>& operands = statement.operands;
  if (operands.empty() || one_in(40)) return operands.push_back(word_of("0 1 vcc vcc_lo off s0"));
  // The last operands are the likeliest to be sources.
  const size_t index = std::max(below(operands.size()), below(operands.size()));
  std::string& operand = operands[index];
  const InstInfo& row = info(statement.op);
  if (row.format < Format::smem && row.immediate != Immediate::none && one_in(2)) {
    const bool is_first = row.immediate == Immediate::hardware_register && row.def_count == 0;
    (is_first ? operands.front() : operands.back()) = immediate(row.immediate);
    return;
  }
  switch (below(12)) {
    case 0: operands.erase(operands.begin() + static_cast<ptrdiff_t>(one_in(2) ? 0 : index)); break;
    case 1: operand = wrapped(word_of(kRegisters)); break;
    case 2: operand = wrapped(operand); break;
    case 3: change_register(operand); break;
    case 4: change_integer(operand); break;
    default: operand = wrapped(word_of(one_in(2) ? kIntegers : kFloats));
  }
}

void Respeller::change_integer(std::string& text) {
  std::vector<size_t> starts = token_starts(text);
  std::erase_if(starts, [&](size_t place) { return std::isdigit(text[place]) == 0; });
  if (starts.empty()) return;
  const size_t start = starts[below(starts.size())];
  char* end = nullptr;
  const uint64_t value = std::strtoull(&text[start], &end, 0);
  const std::string form = word_of("{} {:#x} {:#X} {:#o} 0{} {:#b} -{} {}.0 0 1 2 16 32 256 0x1{:08x}");
  text.replace(start, end - &text[start], format_text(fmt::runtime(form), value));
}

void Respeller::change_list(std::string& text) {
  if (!text.ends_with(']')) return;
  if (one_in(2)) {
    text.insert(text.size() - 1, one_in(2) ? ",0" : ",1");
  } else if (const size_t comma = text.rfind(','); comma != std::string::npos) {
    text.erase(comma, text.size() - 1 - comma);
  }
}

std::string Respeller::modifier(Format format) {
  return word_of(is_vector_alu(format) != one_in(10) ? kVectorModifiers : kMemoryModifiers);
}

void Respeller::change_modifiers(Statement& statement) {
  std::vector<std::string>& modifiers = statement.modifiers;
  const auto any = [&](size_t extra = 0) {
    return modifiers.begin() + static_cast<ptrdiff_t>(below(modifiers.size() + extra));
  };
  switch (modifiers.empty() ? 0 : below(9)) {
    case 0:
    case 1: modifiers.insert(any(1), modifier(info(statement.op).format)); break;
    case 2: modifiers.erase(any()); break;
    case 3: std::erase_if(modifiers, [&](const std::string&) { return !one_in(3); }); break;
    case 4: std::iter_swap(any(), any()); break;
    case 5: modifiers.push_back(std::string(*any())); break;
    case 6: change_integer(*any()); break;
    case 7: change_list(*any()); break;
    default: modifiers = {modifier(info(statement.op).format)};
  }
}

void Respeller::change_letters(std::string& text) {
  const std::vector<size_t> starts = token_starts(text);
  const size_t start = starts[below(starts.size())];
  if (text[start] == ' ') {
    text.replace(start, 1, one_in(2) ? "" : "\t");
  } else if (one_in(3)) {
    const auto change_case = std::isupper(text[start]) != 0 ? tolower : toupper;
    for (size_t place = start; place < text.size() && is_word_letter(text[place]); ++place)
      text[place] = static_cast<char>(change_case(text[place]));
  } else {
    const size_t half = text.find('.', start);
    text.insert(half != std::string::npos && one_in(4) ? half : start, " ");
  }
}

void Respeller::change(Statement& statement) {
  const size_t choice = below(10);
  if (choice < 2) return change_mnemonic(statement);
  choice < 6 ? change_operand(statement) : change_modifiers(statement);
}

std::string Respeller::respell(std::string_view line, Op op) {
  if (const size_t colons = line.find(" :: "); colons != std::string_view::npos) {
    const std::string x(line.substr(0, colons));
    const std::string y(line.substr(colons + 4));
    return one_in(2) ? respell(x, op) + " :: " + y : x + " :: " + respell(y, op);
  }
  Statement statement = split(line, op);
  do change(statement);
  while (one_in(2));
  std::string text = join(statement);
  if (one_in(4)) {
    erase_all(text, ".l");
    erase_all(text, ".h");
  }
  if (one_in(8)) change_letters(text);
  return text;
}

}  // namespace lanewise::isa
