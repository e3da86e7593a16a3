#include <array>

#include "check/check.h"
#include "cli/commands.h"
#include "cli/files.h"

namespace lanewise::cli {

void execute(const CheckCommand& command) {
  const std::string file = read_file(command.code_object);
  naming_input(command.code_object, [&] {
    const std::vector<check::Finding> findings = check::check(object::read_code_object(file));
    if (findings.empty()) return;
    std::string lines;
    for (const check::Finding& finding : findings) lines += check::to_string(finding) + '\n';
    write_files(std::array{Output{"-", lines}}, {command.code_object});
    fail("{} finding{}", findings.size(), findings.size() == 1 ? "" : "s");
  });
}

}  // namespace lanewise::cli
