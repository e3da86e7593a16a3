#include "cli/commands.h"
#include "cli/files.h"

namespace lanewise::cli {

void execute(ExplainCommand command) {
  explain::Options& options = command.options;
  if (!command.beside.empty()) {
    options.beside = read_file(command.beside);
    options.beside_name = command.beside.substr(command.beside.rfind('/') + 1);
  }
  options.compile.free_memory = false;
  options.compile.warn = [&](std::string_view message) { print_warning(command.input, message); };
  explain::Report report;
  Paths inputs = with_input(command.input, options.compile,
                            [&](const std::string& ir) { report = explain::explain(ir, options); });
  if (!command.beside.empty()) inputs.push_back(command.beside);
  for (const explain::File& file : report.files) inputs.push_back(file.path);

  std::vector<Output> outputs;
  if (!command.html.empty()) outputs.push_back({command.html, explain::to_html(report)});
  if (command.html != "-")
    outputs.push_back({"-", command.json ? explain::to_json(report) : explain::to_text(report)});
  write_files(outputs, inputs);
}

}  // namespace lanewise::cli
