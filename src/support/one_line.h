#pragma once

#include <string>
#include <string_view>

namespace lanewise {

/// A message without the line breaks and other control characters that it may quote from the input.
std::string one_line(std::string_view message);

}  // namespace lanewise
