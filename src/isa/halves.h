#pragma once

#include "isa/table.h"

namespace lanewise::isa {

/// Where LLVM's tools by default know no names for halves, whether they still show and take this row's
/// op_sel.
bool tools_read_halves(const InstInfo& row);

}  // namespace lanewise::isa
