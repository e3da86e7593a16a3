#include <algorithm>
#include <bit>
#include <cctype>
#include <unordered_set>
#include <utility>

#include "isa/codec.h"
#include "isa/halves.h"
#include "object/debug/sections.h"
#include "object/describe.h"
#include "object/write.h"
#include "support/bits.h"
#include "support/error.h"
#include "support/format.h"
#include "support/version.h"
#include "target/model/code_layout.h"
#include "target/model/special_sgprs.h"
#include "target/occupancy.h"

namespace lanewise::object {
namespace {

constexpr std::array<std::string_view, 5> kSectionNames{".text", ".rodata", ".data", ".bss",
                                                        kEnqueueHandleSection};

constexpr std::array<std::string_view, static_cast<size_t>(DebugSection::count)> kDebugSectionNames{
    "debug_abbrev", "debug_info", "debug_line", "debug_rnglists", "debug_loclists", "debug_frame"};

/// The assembler keeps names that start so out of the symbol table.
constexpr std::string_view kLabelPrefix = ".L";

bool is_reserved(std::string_view name) {
  return name.empty() || name == "." || name.starts_with(kLabelPrefix) ||
         std::ranges::count(kSectionNames, name) != 0 || name == ".note";
}

bool needs_escape(char c) { return c == '"' || c == '\\'; }

std::string quoted(std::string_view name) {
  std::string text = "\"";
  for (const char c : name) text.append(needs_escape(c) ? 1 : 0, '\\') += c;
  return text + '"';
}

/// For a directive that takes a string, and so undoes every escape.
std::string string_literal(std::string_view bytes) {
  std::string text = "\"";
  for (const unsigned char c : bytes) {
    if (c >= ' ' && c <= '~' && !needs_escape(static_cast<char>(c))) {
      text += static_cast<char>(c);
      continue;
    }
    text += '\\';
    for (const unsigned shift : {6, 3, 0}) text += static_cast<char>('0' + (c >> shift & 7));
  }
  return text + '"';
}

std::string quoted_if_odd(std::string_view name) {
  const auto is_word_part = [](unsigned char c) { return std::isalnum(c) || c == '_' || c == '.'; };
  const bool plain = (std::isalpha(static_cast<unsigned char>(name[0])) || name[0] == '_') &&
                     std::ranges::all_of(name, is_word_part);
  return plain ? std::string(name) : quoted(name);
}

/// An internal symbol is renamed if the assembler could not take its name, or another symbol has it.
IdVector<SymbolId, std::string> assembly_names(const Image& image) {
  std::unordered_set<std::string> taken;
  for (const Symbol& symbol : image.symbols) {
    for (const Alias& own : names_of(symbol)) {
      if (own.linkage == Linkage::internal) continue;
      if (is_reserved(own.name)) fail("assembly text cannot export a symbol named '{}'", own.name);
      taken.insert(own.name);
    }
  }
  IdVector<SymbolId, std::string> names;
  for (const Symbol& symbol : image.symbols) {
    std::string name = symbol.name;
    if (linkage_of(symbol) == Linkage::internal) {
      while (is_reserved(name) || !taken.insert(name).second)
        name = format_text("_{}_{}", names.size(), name);
    }
    names.add(std::move(name));
  }
  return names;
}

std::vector<Relocation> sorted_relocations(const Symbol& symbol) {
  std::vector<Relocation> relocations = symbol.relocations;
  std::ranges::sort(relocations, {}, &Relocation::offset);
  return relocations;
}

struct Line {
  isa::Decoded issue;
  uint32_t dword = 0;
  std::optional<uint32_t> label;
  std::optional<size_t> target;  ///< The line that it branches to.
};

std::vector<Line> decode_function(const Symbol& function, Target target) {
  std::vector<uint32_t> code(function.bytes.size() / 4);
  std::ranges::copy(function.bytes, reinterpret_cast<uint8_t*>(code.data()));
  std::vector<Line> lines;
  for (uint32_t dword = 0; dword < code.size(); dword += lines.back().issue.dwords) {
    const std::optional<isa::Decoded> issue = isa::decode(std::span(code).subspan(dword), target);
    if (!issue) fail_internal("{}+{:#x} is not an instruction", function.name, 4 * dword);
    lines.push_back({*issue, dword});
  }
  return lines;
}

/// Labels count up through the function. A branch that leaves it keeps its numeric offset.
void label_branch_targets(std::vector<Line>& lines) {
  for (Line& line : lines) {
    const isa::Inst& inst = line.issue.inst;
    if (isa::info(inst.op).immediate != isa::Immediate::branch) continue;
    const int64_t dword = int64_t{line.dword} + line.issue.dwords +
                          sign_extend(inst.modifiers.offset, model::kBranchOffsetBits);
    const auto found = std::ranges::lower_bound(lines, dword, {}, &Line::dword);
    if (found == lines.end() || found->dword != dword) continue;
    line.target = found - lines.begin();
    found->label = 0;
  }
  uint32_t count = 0;
  for (Line& line : lines) {
    if (line.label) line.label = count++;
  }
}

/// Where LLVM's assembler does not take .l by default, a register's name alone stands for its low half, and
/// op_sel chooses the other.
std::string for_assembler(const isa::Issue& issue, Target target) {
  std::string text = isa::print(issue, target);
  if (!target.has(Feature::tools_miss_halves) ||
      (text.find(".h") != std::string::npos && !isa::tools_read_halves(isa::info(issue.inst.op, target))))
    return text;
  for (const char* half : {".l", ".h"}) {
    for (size_t place = 0; (place = text.find(half, place)) != std::string::npos;) text.erase(place, 2);
  }
  return text;
}

class Printer {
 public:
  explicit Printer(const Image& image) : image_(image), names_(assembly_names(image)) {}

  std::string print() {
    const Metadata metadata = describe_image(image_);
    directive(".amdgcn_target \"{}\"", metadata.target);
    directive(".amdhsa_code_object_version {}", image_.code_object_version);
    directive(".ident \"{}\"", producer());
    print_source_files();
    const CodeTrailer trailer = code_trailer(image_.target);
    if (print_section(Section::text) && trailer.bytes != 0) {
      directive(".p2alignl {}, {:#x} ; {}", std::countr_zero(trailer.line_bytes), trailer.word,
                trailer.word == kNopWord ? "s_nop" : "s_code_end");
      directive(".fill {}, 4, {:#x}", trailer.bytes / 4, trailer.word);
    }
    for (const Symbol& symbol : image_.symbols) {
      if (!symbol.kernel) continue;
      const Kernel& kernel = *symbol.kernel;
      for (const Alias& own : names_of(symbol)) print_descriptor(own, kernel);
    }
    for (const Section section : {Section::rodata, Section::enqueue_handles, Section::data, Section::bss})
      print_section(section);
    if (!image_.sources.empty()) print_debug_sections();
    out_ += "\n\t.amdgpu_metadata\n" + metadata_yaml(metadata) + "\t.end_amdgpu_metadata\n";
    return std::move(out_);
  }

 private:
  template <typename... Args>
  void directive(fmt::format_string<Args...> format, Args&&... args) {
    out_.append("\t").append(format_text(format, std::forward<Args>(args)...)) += '\n';
  }

  void print_source_files() {
    for (const SourceFileId id : image_.sources.files.ids()) {
      const SourceFile& file = image_.sources.files[id];
      directive(".file {} {} {}", id.index + 1, string_literal(file.directory), string_literal(file.name));
    }
  }

  static std::string start_label(SymbolId function) {
    return format_text("{}func_begin{}", kLabelPrefix, function.index);
  }

  void print_string(std::string_view bytes) {
    constexpr size_t kBytesPerLine = 48;
    for (size_t done = 0; done < bytes.size(); done += kBytesPerLine)
      directive(".ascii {}", string_literal(bytes.substr(done, kBytesPerLine)));
  }

  void print_fixup(const DebugBytes::Fixup& fixup) {
    if (!fixup.symbol)
      return directive(".long {}{}+{}", kLabelPrefix, kDebugSectionNames[static_cast<size_t>(fixup.section)],
                       fixup.addend);
    const bool is_code = image_.symbols[fixup.symbol].section == Section::text;
    directive(".quad {}+{}", is_code ? start_label(fixup.symbol) : quoted(names_[fixup.symbol]),
              fixup.addend);
  }

  /// The assembler puts the line table after its label.
  void print_debug_sections() {
    for (uint8_t index = 0; const DebugBytes& bytes : make_debug_sections(image_)) {
      const std::string_view name = kDebugSectionNames[index];
      const DebugSection section{index++};
      if (bytes.size() == 0 && section != DebugSection::line) continue;
      out_ += '\n';
      directive(".section .{},\"\",@progbits", name);
      if (section == DebugSection::frame) directive(".p2align {}", std::countr_zero(kDebugFrameAlign));
      out_ += format_text("{}{}:\n", kLabelPrefix, name);
      const std::string_view text = bytes.text;
      size_t done = 0;
      for (const DebugBytes::Fixup& fixup : bytes.fixups) {
        print_string(text.substr(done, fixup.offset - done));
        print_fixup(fixup);
        done = fixup.offset + fixup.bytes();
      }
      print_string(text.substr(done));
    }
  }

  void start_item(Section section, uint32_t alignment) {
    out_ += '\n';
    if (section != section_)
      directive(".section {}{}", kSectionNames[static_cast<size_t>(section)],
                section == Section::enqueue_handles ? ",\"a\"" : "");
    section_ = section;
    directive(".p2align {}", std::countr_zero(alignment));
  }

  /// Whether the section has any symbol.
  bool print_section(Section section) {
    for (const SymbolId id : image_.symbols.ids()) {
      const Symbol& symbol = image_.symbols[id];
      if (section_of(symbol) != section) continue;
      if (symbol.is_external) {
        print_visibility(names_of(symbol)[0], quoted_if_odd(names_[id]));
        continue;
      }
      start_symbol(symbol, quoted_if_odd(names_[id]));
      section == Section::text ? print_code(id) : print_data(symbol);
    }
    return section_ == section;
  }

  void print_visibility(const Alias& symbol, const std::string& name) {
    directive("{} {}", symbol.linkage == Linkage::weak ? ".weak" : ".globl", name);
    directive("{} {}", symbol.is_hidden ? ".hidden" : ".protected", name);
  }

  void start_symbol(const Symbol& symbol, const std::string& name) {
    start_item(section_of(symbol), alignment_of(symbol));
    for (bool is_alias = false; const Alias& own : names_of(symbol)) {
      const std::string label = std::exchange(is_alias, true) ? quoted_if_odd(own.name) : name;
      if (own.linkage != Linkage::internal) print_visibility(own, label);
      directive(".type {},@{}", label, symbol.section == Section::text ? "function" : "object");
      directive(".size {}, {}", label, own.size);
      out_ += own.offset == 0 ? label + ":\n" : format_text("\t.set {}, .+{}\n", label, own.offset);
    }
  }

  /// Always in quotes: bare, a name such as v0 or exec would be read as a register.
  std::string expression(const Relocation& relocation) const {
    constexpr std::array<std::string_view, 3> kModifiers{"@rel32@lo", "@rel32@hi", ""};
    return format_text("{}{}{:+}", quoted(names_[relocation.symbol]),
                       kModifiers[static_cast<size_t>(relocation.kind)], relocation.addend);
  }

  std::string with_relocated_literal(isa::Issue issue, const Relocation& relocation) const {
    // Any number will do that is no inline constant and appears nowhere else in the text.
    constexpr uint32_t kMarker = 0x7a5e1d0c;
    issue.inst.literal = kMarker;
    std::string text = isa::print(issue, image_.target);
    const std::string marker = format_text("{:#x}", kMarker);
    const size_t place = text.find(marker);
    LW_ASSERT(place != std::string::npos && !issue.paired);
    return text.replace(place, marker.size(), expression(relocation));
  }

  /// Prints and drops the rows that start by `offset`.
  void print_locations(const Symbol& function, std::span<const LineRow>& rows, uint32_t offset) {
    for (; !rows.empty() && rows[0].offset <= offset; rows = rows.subspan(1)) {
      const SourcePlace& place = image_.sources.places[rows[0].location];
      directive(".loc {} {} {}{}", place.file.index + 1, place.line, place.column,
                ends_prologue(function, rows[0]) ? " prologue_end" : "");
    }
  }

  void print_code(SymbolId id) {
    const Symbol& function = image_.symbols[id];
    std::vector<Line> lines = decode_function(function, image_.target);
    label_branch_targets(lines);
    const auto label = [id](const Line& line) {
      return format_text("{}BB{}_{}", kLabelPrefix, id.index, line.label.value_or(0));
    };
    const std::vector<Relocation> relocations = sorted_relocations(function);
    auto relocation = relocations.begin();
    const std::vector<LineRow> all_rows = line_rows(image_.sources, function);
    std::span<const LineRow> rows = all_rows;
    if (!image_.sources.empty()) out_ += start_label(id) + ":\n";
    for (const Line& line : lines) {
      if (line.label) out_ += label(line) + ":\n";
      print_locations(function, rows, 4 * line.dword);
      const uint64_t last_dword = line.dword + line.issue.dwords - 1;
      const bool relocated = relocation != relocations.end() && relocation->offset == 4 * last_dword;
      std::string text = relocated ? with_relocated_literal(line.issue, *relocation++)
                                   : for_assembler(line.issue, image_.target);
      if (line.target) text.replace(text.rfind(' ') + 1, std::string::npos, label(lines[*line.target]));
      out_.append("\t").append(text) += '\n';
    }
    LW_ASSERT(relocation == relocations.end());
  }

  void print_data(const Symbol& variable) {
    uint64_t done = 0;
    for (const Relocation& relocation : sorted_relocations(variable)) {
      print_bytes(variable, done, relocation.offset);
      const bool is_absolute = relocation.kind == RelocationKind::abs64;
      directive("{} {}", is_absolute ? ".quad" : ".long", expression(relocation));
      done = relocation.offset + (is_absolute ? sizeof(uint64_t) : sizeof(uint32_t));
    }
    print_bytes(variable, done, variable.size);
  }

  void print_bytes(const Symbol& variable, uint64_t from, uint64_t to) {
    constexpr uint64_t kBytesPerLine = 16;
    const uint64_t stored = std::clamp<uint64_t>(variable.bytes.size(), from, to);
    for (uint64_t i = from; i < stored; ++i) {
      const uint64_t column = (i - from) % kBytesPerLine;
      out_ += format_text("{}{:#04x}", column == 0 ? "\t.byte " : ", ", variable.bytes[i]);
      if (column + 1 == kBytesPerLine || i + 1 == stored) out_ += '\n';
    }
    if (to > stored) directive(".zero {}", to - stored);
  }

  void print_descriptor_as_data(const Alias& symbol, const KernelDescriptor& descriptor) {
    const auto bytes = encode_descriptor(descriptor, *image_.target.processor);
    const Symbol data{.name = descriptor_name(symbol.name),
                      .section = Section::rodata,
                      .linkage = symbol.linkage,
                      .align = kDescriptorBytes,
                      .size = kDescriptorBytes,
                      .bytes = {bytes.begin(), bytes.end()}};
    start_symbol(data, quoted(data.name));
    print_bytes(data, 0, kEntryOffsetByte);
    directive(".quad {}@rel64+{}", quoted(symbol.name), kEntryOffsetByte);
    print_bytes(data, kEntryOffsetByte + sizeof descriptor.entry_offset, kDescriptorBytes);
  }

  void print_register_counts(const Kernel& kernel, const KernelDescriptor& descriptor) {
    const Target target = image_.target;
    const Resources& used = kernel.resources;
    directive("\t.amdhsa_next_free_vgpr {}", vector_file_use(target, std::max(used.vgprs, 1U), used.agprs));
    if (target.has(Feature::unified_register_file))
      directive("\t.amdhsa_accum_offset {}", descriptor.vgprs(*target.processor));
    directive("\t.amdhsa_next_free_sgpr {}", std::max(used.sgprs, 1U));
    directive("\t.amdhsa_reserve_vcc {:d}", used.uses_vcc);
    if (!target.has(Feature::architected_scratch))
      directive("\t.amdhsa_reserve_flat_scratch {:d}", kernel.inputs.has(KernelInput::flat_scratch_init));
  }

  void print_descriptor(const Alias& symbol, const Kernel& kernel) {
    const KernelDescriptor descriptor = describe_kernel(kernel, symbol.size, image_.target);
    // llvm-mc cannot make every descriptor from .amdhsa_kernel: it does not undo the escapes in a name, and
    // it may refuse the count of SGPRs.
    const Target target = image_.target;
    const bool has_too_many_sgprs = model::special_sgprs(target).assembler_counts_them &&
                                    total_sgprs(kernel, target) > target.processor->sgprs;
    if (has_too_many_sgprs || std::ranges::any_of(symbol.name, needs_escape)) {
      print_descriptor_as_data(symbol, descriptor);
      return;
    }
    start_item(Section::rodata, kDescriptorBytes);
    directive(".amdhsa_kernel {}", quoted_if_odd(symbol.name));
    print_register_counts(kernel, descriptor);
    for (const model::DescriptorField& field : model::descriptor_fields()) {
      if (field.directive.empty() || !field.exists_on(*image_.target.processor)) continue;
      directive("\t.amdhsa_{} {}", field.directive, descriptor.*field.member);
    }
    directive(".end_amdhsa_kernel");
  }

  const Image& image_;
  IdVector<SymbolId, std::string> names_;
  std::optional<Section> section_;
  std::string out_;
};

}  // namespace

std::string write_assembly(const Image& image) {
  check_writable(image);
  const std::optional<Image> completed = with_preload_prologues(image);
  return Printer(completed ? *completed : image).print();
}

}  // namespace lanewise::object
