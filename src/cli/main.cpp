#include <cctype>
#include <csignal>
#include <cstdio>
#include <new>

#include "cli/commands.h"
#include "cli/files.h"
#include "support/error.h"

namespace lanewise::cli {
namespace {

constexpr int kBadInput = 1, kBadUsage = 2;

/// One line, whatever the message quotes from the input.
int report(int status, std::string_view message) {
  std::string line = "lanewise: error: ";
  for (const char c : message) {
    if (!std::iscntrl(static_cast<unsigned char>(c))) {
      line += c;
    } else if (!line.ends_with(' ')) {
      line += ' ';
    }
  }
  line.erase(line.find_last_not_of(' ') + 1) += '\n';
  std::fputs(line.c_str(), stderr);
  return status;
}

}  // namespace

void execute(const PrintCommand& command) { write_file("-", command.text); }

}  // namespace lanewise::cli

int main(int argc, char** argv) {
  using namespace lanewise;
  using namespace lanewise::cli;
  // Passing the file size limit must be an error that cleans up, not a signal that leaves a partial file.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    std::visit([](const auto& command) { execute(command); },
               parse_command_line(std::span(argv, argc).subspan(argc > 0)));
    return 0;
  } catch (const UsageError& error) {
    return report(kBadUsage, error.what());
  } catch (const Error& error) {
    return report(kBadInput, error.what());
  } catch (const std::bad_alloc&) {
    return report(kBadInput, "out of memory");
  } catch (const std::exception& error) {
    return report(kBadInput, std::string("internal error: ") + error.what());
  }
}
