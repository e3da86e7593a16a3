#include "options/launch_options.h"

#include <limits>

#include "support/error.h"

namespace lanewise::options {
namespace {

/// `axes` holds the defaults, which are also the least values. `count` receives the number of axes given.
template <typename Number>
void add_axes(Parser& parser, const char* name, const char* description, std::array<Number, 3>& axes,
              unsigned* count = nullptr) {
  parser.add(name, "X[,Y,Z]", description, [name, defaults = axes, &axes, count](const std::string& text) {
    const std::vector<std::string_view> pieces = split_at_commas(text);
    if (pieces.size() > axes.size()) fail_usage("{}: '{}' has more than three dimensions", name, text);
    axes = defaults;
    if (count != nullptr) *count = pieces.size();
    for (unsigned i = 0; i < pieces.size(); ++i) {
      axes[i] = parse_number(pieces[i], defaults[i], std::numeric_limits<Number>::max(), name);
    }
  });
}

}  // namespace

void add_run_options(Parser& parser, emulator::Settings& settings, bool& keep_going) {
  add_threads_option(parser, settings.threads);
  parser.add_number("--step-limit", "N", "The most instructions that one work-group may issue",
                    settings.step_limit, 1, UINT64_MAX);
  parser.add_flag("--sanitize", settings.sanitize, "Look for races, and for uses of values that nothing set");
  parser.add_flag("--keep-going", keep_going, "Report each finding once, instead of stopping at the first");
}

void add_launch_options(Parser& parser, emulator::Launch& launch) {
  add_axes(parser, "--global", "Work-items in the grid", launch.global_size, &launch.dimensions);
  add_axes(parser, "--local", "Work-items in a group", launch.local_size);
  add_axes(parser, "--groups", "Work-groups of the kernel's own size, in place of those two",
           launch.groups.emplace(launch.global_size), &launch.dimensions);
  add_axes(parser, "--offset", "The first global id (default 0)", launch.global_offset);
  parser.add_number("--dynamic-lds", "BYTES", "LDS to add after the kernel's own", launch.dynamic_lds_bytes,
                    0, UINT32_MAX);
  parser.add_number("--stack", "BYTES",
                    "Each lane's stack, if it has no fixed size (default 1024, as in HIP)",
                    launch.stack_bytes, 0, UINT32_MAX);
  parser.add_flag("--constructors", launch.runs_constructors,
                  "Run the global constructors before the kernel, and the destructors after");
}

void finish_launch(const Parser& parser, emulator::Launch& launch) {
  const bool counts_groups = parser.was_given("--groups");
  if (!counts_groups) launch.groups.reset();
  for (const char* name : {"--global", "--local"}) {
    if (parser.was_given(name) == counts_groups)
      fail_usage("{} {}; see `lanewise run --help`", name,
                 counts_groups ? "cannot go with --groups" : "is required");
  }
  for (unsigned axis = launch.dimensions; axis < launch.local_size.size(); ++axis) {
    if (launch.local_size[axis] != 1) fail_usage("--local has more dimensions than --global");
    if (launch.global_offset[axis] != 0) fail_usage("--offset has more dimensions than --global");
  }
}

}  // namespace lanewise::options
