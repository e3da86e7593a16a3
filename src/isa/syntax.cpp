#include "isa/syntax.h"

#include <fmt/core.h>

#include <algorithm>

namespace lanewise::isa {
namespace {

constexpr std::array kOtherFieldNames{
    NamedModifier{"the instruction", Field::opcode},
    NamedModifier{"the offset or immediate", Field::offset},
    NamedModifier{"the output modifier", Field::omod},
    NamedModifier{"bound_ctrl", Field::bound_control},
    NamedModifier{"fi", Field::fetch_inactive},
    NamedModifier{"dmask", Field::dmask},
    NamedModifier{"dim", Field::dim},
    NamedModifier{"the format", Field::buffer_format},
    NamedModifier{"row_mask", Field::row_mask},
    NamedModifier{"bank_mask", Field::bank_mask},
};

constexpr std::array<std::string_view, 7> kNumberFormats{"UNORM", "SNORM", "USCALED", "SSCALED",
                                                         "UINT",  "SINT",  "FLOAT"};

/// Buffer formats are numbered through each data format's number formats in turn.
struct DataFormat {
  std::string_view name;
  uint8_t number_formats;  ///< A bit for each of `kNumberFormats`.
};

constexpr std::array kDataFormats{
    DataFormat{"8", 0x3f},        DataFormat{"16", 0x7f},          DataFormat{"8_8", 0x3f},
    DataFormat{"32", 0x70},       DataFormat{"16_16", 0x7f},       DataFormat{"10_11_11", 0x40},
    DataFormat{"11_11_10", 0x40}, DataFormat{"10_10_10_2", 0x33},  DataFormat{"2_10_10_10", 0x3f},
    DataFormat{"8_8_8_8", 0x3f},  DataFormat{"32_32", 0x70},       DataFormat{"16_16_16_16", 0x7f},
    DataFormat{"32_32_32", 0x70}, DataFormat{"32_32_32_32", 0x70},
};

}  // namespace

WrittenOperands::WrittenOperands(const InstInfo& row) {
  const bool is_stored = row.traits.has(Trait::stores);
  switch (row.format) {
    case Format::flat:
    case Format::global:
    case Format::scratch:
      if (row.def_count != 0) add(Field::def0);
      for (const unsigned index : {0, 2, 1}) add_use(row, index);
      return;
    case Format::mubuf:
    case Format::mtbuf:
      if (row.use_count != 0) add(is_stored ? Field::use3 : Field::def0);
      for (const unsigned index : {0, 1, 2}) add_use(row, index);
      return;
    case Format::mimg:
      add(is_stored ? Field::use2 : Field::def0);
      for (const unsigned index : {3, 0, 1}) add_use(row, index);
      return;
    default: break;
  }
  const bool has_immediate = row.format < Format::smem && row.immediate != Immediate::none;
  const bool is_immediate_first = row.immediate == Immediate::hardware_register && row.def_count == 0;
  if (is_immediate_first) add(Field::offset);
  for (unsigned index = 0; index < row.def_count; ++index) add(Field::def0 + index);
  for (unsigned index = 0; index < row.use_count && !is_swap(row); ++index) add_use(row, index);
  if (has_immediate && !is_immediate_first) add(Field::offset);
}

void WrittenOperands::add_use(const InstInfo& row, unsigned index) {
  if (index < row.use_count && row.uses[index].accepts != Accept::off && !is_tied(row, index)) {
    add(Field::use0 + index);
  }
}

std::string describe(Field field) {
  if (is_def(field) || is_use(field))
    return fmt::format("{} {}", is_def(field) ? "def" : "use", operand_index(field));
  const auto* flag = std::ranges::find(kFlagNames, field, &NamedModifier::field);
  if (flag != kFlagNames.end()) return std::string(flag->name);
  const auto* other = std::ranges::find(kOtherFieldNames, field, &NamedModifier::field);
  return std::string(other != kOtherFieldNames.end() ? other->name : "a modifier");
}

std::string buffer_format_name(unsigned format) {
  unsigned number = 0;
  for (const DataFormat& data : kDataFormats) {
    for (unsigned index = 0; index < kNumberFormats.size(); ++index) {
      if ((data.number_formats >> index & 1) != 0 && ++number == format) {
        return fmt::format("BUF_FMT_{}_{}", data.name, kNumberFormats[index]);
      }
    }
  }
  return "BUF_FMT_INVALID";
}

}  // namespace lanewise::isa
