#include "cli/argument_files.h"

#include <algorithm>
#include <filesystem>

#include "cli/files.h"
#include "options/image_argument.h"
#include "options/kernel_argument.h"
#include "options/npy.h"

namespace lanewise::cli {
namespace {

/// Where the data start in an argument's file. A file counts as raw bytes only if neither its name nor its
/// contents suggest NumPy.
size_t data_offset(const std::string& path, std::string_view file, bool may_be_raw) {
  const std::string extension = extension_of(path);
  return naming_input(path, [&]() -> size_t {
    if (options::is_from_numpy(file)) return options::npy_data_offset(file);
    if (extension == ".npz") options::refuse_npz();
    return may_be_raw && extension != ".npy" ? 0 : options::npy_data_offset(file);
  });
}

LoadedArgument load_buffer(const std::string& path) {
  if (path.empty()) fail_usage("buffer: needs the path of a file");
  const std::string file = read_file(path);
  const size_t start = data_offset(path, file, true);
  return {{emulator::Argument::Kind::buffer, {file.data() + start, file.data() + file.size()}},
          file.substr(0, start),
          path};
}

LoadedArgument load_image(std::string_view text) {
  std::error_code ignored;
  // A path may hold colons itself.
  const size_t end =
      std::filesystem::exists(text, ignored) ? text.size() : std::min(text.rfind(':'), text.size());
  const std::string path(text.substr(0, end));
  if (path.empty()) fail_usage("image: needs the path of a .npy file");
  const std::string file = read_file(path);
  // This reports a bad file with its path. A bad option, found below, has nothing to do with the path.
  const size_t start = data_offset(path, file, false);
  return {options::image_from_npy(file, text.substr(std::min(end + 1, text.size()))), file.substr(0, start),
          path};
}

}  // namespace

LoadedArgument load_argument(std::string_view word) {
  const std::string_view text = word.substr(word.find(':') + 1);
  if (word.starts_with("buffer:")) return load_buffer(std::string(text));
  if (word.starts_with("image:")) return load_image(text);
  return {options::parse_kernel_argument(word)};
}

}  // namespace lanewise::cli
