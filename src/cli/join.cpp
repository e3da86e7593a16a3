#include "cli/join.h"

#include <ar.h>

#include <charconv>
#include <cstring>
#include <filesystem>

#include "cli/process.h"
#include "support/bits.h"
#include "support/format.h"

namespace lanewise::cli {
namespace {

constexpr std::string_view kArchive = ARMAG, kThinArchive = "!<thin>\n", kBitcode = "BC\xc0\xde";

std::string run_linker(const std::vector<std::string>& words) {
  std::vector<std::string> command{llvm_tool("ld.lld"), "-m", "elf64_amdgpu", "-shared"};
  command.insert(command.end(), words.begin(), words.end());
  // With several threads, ld.lld would interleave their modules on standard output. LLVM must leave LDS
  // alone, as lanewise lays it out.
  command.insert(command.end(),
                 {"--lto-partitions=1", "--thinlto-jobs=1",
                  "-plugin-opt=-amdgpu-enable-lower-module-lds=false", "--lto-emit-llvm", "-o", "-"});
  return output_of(command, "install LLD 22 (on Debian, `apt install lld-22`), which joins several files");
}

/// Splits concatenated bitcode files. Each is the magic number and then top-level blocks, whose second 32-bit
/// word is the length of the rest in words.
std::vector<std::string_view> split_modules(std::string_view stream) {
  std::vector<std::string_view> modules;
  while (!stream.empty()) {
    size_t end = kBitcode.size();
    while (end + 8 <= stream.size() && !stream.substr(end).starts_with(kBitcode)) {
      uint32_t words = 0;
      std::memcpy(&words, &stream[end + 4], sizeof(words));
      end += 8 + 4 * size_t{words};
    }
    stream.remove_prefix(modules.emplace_back(stream.substr(0, end)).size());
  }
  return modules;
}

void refuse_machine_code(std::string_view name, std::string_view file) {
  if (file.starts_with("\177ELF"))
    fail_usage("{}: LLVM has already compiled this; give clang -foffload-lto as well as -B", name);
}

size_t leading_number(std::string_view field) {
  size_t number = 0;
  std::from_chars(field.begin(), field.end(), number);
  return number;
}

}  // namespace

std::string join(const std::vector<std::string>& words) {
  std::string stream = run_linker(words);
  if (stream.empty()) return "; No file holds device code.";
  const std::vector<std::string_view> modules = split_modules(stream);
  if (modules.size() == 1) return stream;

  // ThinLTO keeps the modules apart, but leaves them without their summaries, so a second link joins them.
  std::vector<std::string> again;
  for (const std::string& word : words)
    if (word.starts_with("--plugin-opt=") || word.starts_with("--lto-O")) again.push_back(word);
  std::vector<Descriptor> files;
  for (const std::string_view module : modules)
    again.push_back(files.emplace_back(memory_file(module)).path());
  return run_linker(again);
}

bool is_archive(std::string_view file) {
  return file.starts_with(kArchive) || file.starts_with(kThinArchive);
}

void check_joinable(const std::string& path, std::string_view file, Paths& members) {
  refuse_machine_code(path, file);
  if (!is_archive(file)) return;
  std::vector<std::pair<std::string, std::string>> outside;  // Each with its name in messages.
  std::string_view long_names;
  for (size_t offset = kArchive.size(); offset + sizeof(ar_hdr) <= file.size();) {
    ar_hdr header{};
    std::memcpy(&header, &file[offset], sizeof(header));
    offset += sizeof(header);
    std::string_view name(header.ar_name, sizeof(header.ar_name));
    std::string_view bytes = file.substr(offset, leading_number({header.ar_size, sizeof(header.ar_size)}));
    const bool is_table = name[0] == '/' && (name[1] < '0' || name[1] > '9');
    if (name.starts_with("//")) long_names = bytes;
    if (is_table || file.starts_with(kArchive)) offset += align_up(bytes.size(), 2);
    if (is_table) continue;

    if (name[0] == '/') {
      name = long_names.substr(std::min(leading_number(name.substr(1)), long_names.size()));
      name = name.substr(0, name.find("/\n"));
    } else {
      name = name.substr(0, name.find('/'));
    }
    const std::string subject = format_text("{}({})", path, name);
    if (file.starts_with(kArchive)) {
      refuse_machine_code(subject, bytes);
    } else {
      outside.emplace_back(members.emplace_back(std::filesystem::path(path).parent_path() / name), subject);
    }
  }
  for (const auto& [member, subject] : outside) refuse_machine_code(subject, read_file(member));
}

}  // namespace lanewise::cli
