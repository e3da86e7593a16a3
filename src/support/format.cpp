#include "support/format.h"

namespace lanewise {

std::string vformat_text(fmt::string_view format, fmt::format_args args) {
  return fmt::vformat(format, args);
}

}  // namespace lanewise
