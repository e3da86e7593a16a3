#include <csignal>
#include <new>

#include "cli/commands.h"
#include "cli/files.h"
#include "support/causes.h"

namespace lanewise::cli {
namespace {

constexpr int kBadInput = 1, kBadUsage = 2;

int report(int status, std::string_view message) {
  print_diagnostic("error", message);
  return status;
}

}  // namespace

}  // namespace lanewise::cli

int main(int argc, char** argv) {
  using namespace lanewise;
  using namespace lanewise::cli;
  // Passing the file size limit must be an error that cleans up, not a signal that leaves a partial file.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    std::visit([](const auto& command) { execute(command); },
               parse_command_line(argc > 0 ? argv[0] : "", std::span(argv, argc).subspan(argc > 0)));
    return 0;
  } catch (const UsageError& error) {
    return report(kBadUsage, error.what());
  } catch (const ErrorList& errors) {
    for (const std::string_view line : errors.lines()) print_diagnostic("error", line);
    return kBadInput;
  } catch (const Error& error) {
    return report(kBadInput, error.what());
  } catch (const std::bad_alloc&) {
    return report(kBadInput, "out of memory");
  } catch (const std::exception& error) {
    return report(kBadInput, std::string("internal error: ") + error.what());
  }
}
