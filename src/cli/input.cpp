#include "cli/input.h"

#include <cstdlib>
#include <filesystem>
#include <iomanip>
#include <sstream>

#include "cli/join.h"
#include "cli/process.h"
#include "support/causes.h"
#include "support/format.h"

namespace lanewise::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kGetClang =
    "install clang 22 (on Debian, `apt install clang-22`), or name it with --clang";
constexpr std::string_view kGetLibrary =
    "ROCm's device library was not found: install ROCm's package rocm-device-libs, or run `micromamba "
    "create -p DIR -c conda-forge rocm-device-libs` and give --rocm-path=DIR";
constexpr std::string_view kGetHeaders =
    "HIP's headers were not found: install them (on Debian, `apt install libamdhip64-dev`), or give "
    "--rocm-path";

bool has_file(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

/// Shows clang the headers of cli/hip5 in a folder that is on no disk.
class Hip5Wrappers {
 public:
  Hip5Wrappers() {
    constexpr std::pair<std::string_view, std::string_view> kHeaders[] = {
#include "hip5.inc"
    };
    std::string roots;
    for (const auto& [name, text] : kHeaders) {
      roots += format_text("- {{type: file, name: {}/{}, external-contents: {}}}\n", kFolder, name,
                           headers_.emplace_back(memory_file(text)).path());
    }
    overlay_ = memory_file("version: 0\nuse-external-names: false\nroots:\n" + roots);
  }

  void add_options(std::vector<std::string>& words) const {
    words.insert(words.end(), {"-ivfsoverlay", overlay_.path(), "-isystem", kFolder});
  }

 private:
  static constexpr const char* kFolder = "/lanewise/hip5";

  std::vector<Descriptor> headers_;
  Descriptor overlay_;
};

class Clang {
 public:
  explicit Clang(const Input& input)
      : input_(input),
        rocm_(input.rocm_path.empty() ? "/opt/rocm" : input.rocm_path),
        is_hip_(extension_of(input.path) == ".hip") {
    for (const char* folder : {"lib/amdgcn/bitcode", "amdgcn/bitcode"}) {
      if (has_file(rocm_ / folder / "ocml.bc")) library_ = rocm_ / folder;
    }
    for (const fs::path& prefix : {fs::path("/usr"), rocm_}) {
      if (has_file(prefix / "include/hip/hip_runtime.h")) hip_ = prefix;
    }
    if (const char* folder = std::getenv("HIP_DEVICE_LIB_PATH"); folder && *folder) library_ = folder;
  }

  std::string run(const CompileOptions& options) const {
    try {
      return output_of(command(options), kGetClang);
    } catch (const Error& error) {
      if (!is_hip_ || !hip_.empty() || !std::string_view(error.what()).ends_with("failed")) throw;
      fail("{}; {}", error.what(), kGetHeaders);
    }
  }

  /// Adds the headers that the run read, and the files of the device library.
  void list_files(Paths& files) const {
    std::istringstream lines(headers_.read_all("the list of headers"));
    // clang escapes each path like a string literal, but writes no quotes.
    for (std::string line; std::getline(lines, line);)
      std::istringstream('"' + line + '"') >> std::quoted(files.emplace_back());
    std::error_code ignored;
    for (const fs::path& file : fs::directory_iterator(library_, ignored)) files.push_back(file);
  }

  bool has_library() const { return !library_.empty(); }

 private:
  void add_hip_headers(std::vector<std::string>& words) const {
    wrappers_.add_options(words);
    if (hip_.empty()) return;
    // clang reads HIP's version there, and without it leaves out its own half of HIP's headers.
    words.push_back("--rocm-path=" + hip_.string());
    // It searches that path last, so the system's HIP would win. But /usr/include must stay behind the C++
    // library's headers.
    std::error_code ignored;
    if (!fs::equivalent(hip_, "/usr", ignored))
      words.insert(words.end(), {"-isystem", (hip_ / "include").string()});
  }

  std::vector<std::string> command(const CompileOptions& options) const {
    if (options.processor.empty()) fail_usage("source code needs a processor: give one with -mcpu");
    const Target target = settle(target_choice(options));
    // -fdebug-compilation-dir keeps the current folder's name out of the line table.
    std::vector<std::string> words{input_.clang,
                                   "-c",
                                   "-emit-llvm",
                                   "-o",
                                   "-",
                                   format_text("-O{}", options.optimization_level),
                                   "-fdebug-compilation-dir=."};
    if (is_hip_) {
      // HIP's headers before version 7 need the macro, which clang no longer defines.
      words.insert(words.end(), {"-xhip", "--offload-device-only", "--no-gpu-bundle-output",
                                 "-fuse-cuid=none", "--offload-arch=" + target_id(target),
                                 format_text("-D__AMDGCN_WAVEFRONT_SIZE={}", target.wave_size)});
      add_hip_headers(words);
    } else {
      words.insert(words.end(), {"-xcl", "--target=amdgcn-amd-amdhsa", "-mcpu=" + target_id(target)});
    }
    words.push_back(has_library() ? "--rocm-device-lib-path=" + library_.string() : "-nogpulib");
    if (target.wave_size != default_wave_size(*target.processor)) words.emplace_back("-mwavefrontsize64");
    // For macros such as __AMDGCN_CUMODE__, and the builtins that a feature allows.
    for (const std::string& feature : options.features) {
      if (feature.find("wavefrontsize") == std::string::npos && !feature.ends_with("xnack") &&
          !feature.ends_with("sramecc"))
        words.insert(words.end(), {"-Xclang", "-target-feature", "-Xclang", feature});
    }
    words.insert(words.end(), {"-Xclang", "-sys-header-deps", "-Xclang", "-header-include-file", "-Xclang",
                               headers_.path()});
    words.push_back(format_text("-mcode-object-version={}", options.code_object_version));
    if (input_.debug_information)
      words.emplace_back(options.optimization_level == 0 ? "-g" : "-gline-tables-only");
    words.insert(words.end(), input_.clang_options.begin(), input_.clang_options.end());
    const bool looks_like_option = input_.path.starts_with('-') || input_.path.starts_with('@');
    words.push_back((looks_like_option ? "./" : "") + input_.path);
    return words;
  }

  const Input& input_;
  fs::path rocm_;
  fs::path library_;
  fs::path hip_;  ///< The prefix of HIP's headers, if they were found.
  bool is_hip_;
  Hip5Wrappers wrappers_;
  Descriptor headers_ = memory_file();
};

void with_source(const Input& input, const CompileOptions& options,
                 const std::function<void(const std::string&)>& work, Paths& files) {
  const Clang clang(input);
  const std::string ir = clang.run(options);
  clang.list_files(files);
  try {
    work(ir);
  } catch (const ErrorList& errors) {
    if (clang.has_library()) throw;
    std::string text;
    for (const std::string_view line : errors.lines()) {
      const size_t advice = line.rfind(": link its library");
      if (!text.empty()) text += '\n';
      text += advice == line.npos ? std::string(line)
                                  : format_text("{}; {}", line.substr(0, advice), kGetLibrary);
    }
    throw ErrorList(text);
  }
}

}  // namespace

Paths with_input(const Input& input, const CompileOptions& options,
                 const std::function<void(const std::string&)>& work) {
  Paths files = input.other_files;
  files.push_back(input.path);
  if (!input.linker_words.empty()) {
    work(join(input.linker_words));
    return files;
  }
  const std::string file = read_file(input.path);
  const bool is_source = extension_of(input.path) == ".cl" || extension_of(input.path) == ".hip";
  naming_input(input.path, [&] { is_source ? with_source(input, options, work, files) : work(file); });
  return files;
}

void print_warning(const Input& input, std::string_view message) {
  const bool is_joined = !input.linker_words.empty();
  print_diagnostic("warning",
                   is_joined ? std::string(message) : format_text("{}: {}", input_name(input.path), message));
}

}  // namespace lanewise::cli
