#include "options/kernel_argument.h"

#include <gmock/gmock.h>

#include "cli/argument_files.h"
#include "options/npy.h"
#include "support/error.h"
#include "support/format.h"

namespace lanewise::options {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

std::string hex_of(std::string_view word) {
  std::string digits;
  for (const uint8_t byte : parse_kernel_argument(word).bytes) digits += format_text("{:02x}", byte);
  return digits;
}

TEST(KernelArgument, ValuesAreLittleEndian) {
  for (const auto& [word, bytes] : std::initializer_list<std::pair<const char*, const char*>>{
           {"hex:00aBff", "00abff"},
           {"hex:", ""},
           {"i8:-128,127", "807f"},
           {"u8:255", "ff"},
           {"i16:-2", "feff"},
           {"u32:0xdeadbeef", "efbeadde"},
           {"i64:-9223372036854775808", "0000000000000080"},
           {"u64:18446744073709551615", "ffffffffffffffff"},
           {"f16:1,65504,-inf", "003cff7b00fc"},
           {"f32:2.5,-0,nan", "00002040000000800000c07f"},
           {"f32:0x1p-149", "01000000"},
           {"f32:1.00000005960464478", "0100803f"},  // Rounding to double first gives 1.
           {"f64:0.1", "9a9999999999b93f"},
       }) {
    EXPECT_EQ(hex_of(word), bytes) << word;
  }
}

TEST(KernelArgument, Pointers) {
  EXPECT_EQ(parse_kernel_argument("null").kind, emulator::Argument::Kind::null);
  EXPECT_EQ(parse_kernel_argument("local:0x100").kind, emulator::Argument::Kind::local);
  EXPECT_EQ(parse_kernel_argument("local:0x100").local_bytes, 256);
}

TEST(KernelArgument, RefusalsQuoteTheWord) {
  for (const char* word : {"5",
                           "int:5",
                           "i8:128",
                           "i8:-129",
                           "i8:--1",
                           "u8:256",
                           "u32:-1",
                           "u32:",
                           "u32:1.5",
                           "u32:1,",
                           "u64:18446744073709551616",
                           "f32:",
                           "f32:1x",
                           "f32:1e39",
                           "f16:65520",
                           "f64:1e309",
                           "hex:1",
                           "hex:0g",
                           "hex:-1",
                           "local:",
                           "local:4294967296",
                           "buffer:"}) {
    EXPECT_THAT([word] { cli::load_argument(word); }, ThrowsMessage<UsageError>(HasSubstr(word)));
  }
}

std::string npy(std::string_view type, std::string_view shape, size_t bytes,
                std::string_view fortran = "False") {
  const std::string header =
      format_text("{{'descr': {}, 'fortran_order': {}, 'shape': {}, }}\n", type, fortran, shape);
  return format_text("\x93NUMPY\1{0}{1}{0}{2}", '\0', static_cast<char>(header.size()), header) +
         std::string(bytes, 'x');
}

TEST(Npy, DataFollowsTheHeader) {
  for (const std::string& file :
       {npy("'<f4'", "(2, 3)", 24), npy("'|u1'", "(5,)", 5), npy("'<c16'", "()", 16)}) {
    EXPECT_EQ(npy_data_offset(file), file.find('x'));
    for (size_t size = 0; size < file.size(); ++size)
      EXPECT_THROW(npy_data_offset(file.substr(0, size)), Error);
  }
}

TEST(Npy, RefusesWhatAKernelWouldMisread) {
  for (const auto& [file, words] : std::initializer_list<std::pair<std::string, const char*>>{
           {npy("'>f4'", "(1,)", 4), "big-endian"},
           {npy("'|O'", "(1,)", 8), "not a number type"},
           {npy("[('a', '<f4')]", "(1,)", 4), "structured"},
           {npy("'<f4'", "(2, 2)", 16, "True"), "Fortran order"},
           {npy("'<f4'", "(3,)", 16), "should have 12 bytes of data, but has 16"},
           {npy("'<f4'", "(4611686018427387904,)", 0), "corrupt"},
           {"just some bytes", "not a .npy file"},
       }) {
    EXPECT_THAT([&file] { npy_data_offset(file); }, ThrowsMessage<Error>(HasSubstr(words)));
  }
}

}  // namespace
}  // namespace lanewise::options
