#include "llvm_mc.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "support/error.h"
#include "support/format.h"

namespace lanewise::isa {
namespace {

constexpr std::string_view kEncodingMark = "; encoding: [";

/// Removes the file after reading it.
std::vector<std::string> take_lines(const std::string& path) {
  std::vector<std::string> lines;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) lines.push_back(line);
  std::remove(path.c_str());
  return lines;
}

Reply read_reply(const std::string& line, size_t mark) {
  Reply reply;
  std::istringstream words(line.substr(0, mark));
  for (std::string word; words >> word;) reply.text += (reply.text.empty() ? "" : " ") + word;
  std::istringstream bytes(line.substr(mark + kEncodingMark.size()));
  unsigned count = 0;
  for (std::string byte; std::getline(bytes, byte, ','); ++count) {
    if (count % 4 == 0) reply.code.push_back(0);
    reply.code.back() |= std::stoul(byte, nullptr, 16) << count % 4 * 8;
  }
  return reply;
}

std::vector<Reply> run(const std::vector<std::string>& lines, std::string_view action, Target target,
                       Halves halves = Halves::named) {
  const std::string path = format_text("{}lanewise-isa-{}", testing::TempDir(), getpid());
  {
    std::ofstream input(path);
    for (const std::string& line : lines) input << line << '\n';
  }
  const std::string command = format_text(
      "'{0}' {1} -triple=amdgcn-amd-amdhsa -mcpu={2} -mattr={5}+wavefrontsize{3} -show-encoding "
      "<'{4}' >'{4}.out' 2>'{4}.err'",
      LLVM_MC, action, target.processor->name, target.wave_size, path,
      !target.has(Feature::register_halves) ? ""
      : halves == Halves::named             ? "+real-true16,"
                                            : "-real-true16,");
  const int status = std::system(command.c_str());  // NOLINT(bugprone-command-processor)
  std::remove(path.c_str());

  std::vector<Reply> replies(lines.size());
  for (const std::string& line : take_lines(path + ".err")) {
    constexpr std::string_view kSource = "<stdin>:";
    if (line.starts_with(kSource)) replies.at(std::stoul(line.substr(kSource.size())) - 1).text = line;
  }
  size_t next = 0;
  const auto skip_complaints = [&] {
    while (next < replies.size() && !replies[next].text.empty()) ++next;
  };
  for (const std::string& line : take_lines(path + ".out")) {
    const size_t mark = line.find(kEncodingMark);
    if (mark == std::string::npos) continue;
    skip_complaints();
    replies.at(next) = read_reply(line, mark);
  }
  skip_complaints();
  if (next != replies.size()) fail("llvm-mc gave no reply to '{}' (status {})", lines[next], status);
  return replies;
}

}  // namespace

std::vector<Reply> llvm_assemble(const std::vector<std::string>& lines, Target target, Halves halves) {
  return run(lines, "-assemble", target, halves);
}

std::vector<Reply> llvm_disassemble(const std::vector<Code>& codes, Target target) {
  std::vector<std::string> lines;
  for (const Code& code : codes) {
    // Brackets keep a bad instruction from running into the next.
    std::string line = "[";
    for (const uint32_t word : code) {
      for (unsigned shift = 0; shift < 32; shift += 8) line += format_text(" {:#x}", word >> shift & 0xff);
    }
    lines.push_back(line + " ]");
  }
  return run(lines, "-disassemble", target);
}

}  // namespace lanewise::isa
