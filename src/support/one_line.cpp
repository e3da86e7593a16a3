#include "support/one_line.h"

#include <cctype>

namespace lanewise {

std::string one_line(std::string_view message) {
  std::string line;
  for (const char c : message) {
    if (!std::iscntrl(static_cast<unsigned char>(c))) {
      line += c;
    } else if (!line.ends_with(' ')) {
      line += ' ';
    }
  }
  return line.erase(line.find_last_not_of(' ') + 1);
}

}  // namespace lanewise
