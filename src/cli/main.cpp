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

void execute(const PrintCommand& command) { write_file("-", command.text); }

void execute(Command command) {
  if (auto* print = std::get_if<PrintCommand>(&command)) return execute(*print);
#ifdef LANEWISE_HAS_driver
  if (auto* compile = std::get_if<CompileCommand>(&command)) return cli::execute(std::move(*compile));
#endif
#ifdef LANEWISE_HAS_emulator
  if (auto* run = std::get_if<RunCommand>(&command)) return cli::execute(std::move(*run));
#endif
  fail("this build lacks that command");
}

}  // namespace
}  // namespace lanewise::cli

int main(int argc, char** argv) {
  using namespace lanewise;
  using namespace lanewise::cli;
  // Passing the file size limit must be an error that cleans up, not a signal that leaves a partial file.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    execute(parse_command_line(std::span(argv, argc).subspan(argc > 0)));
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
