#include "cli/files.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <thread>

#include "support/format.h"

namespace lanewise::cli {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::ThrowsMessage;

void write_file(const std::string& path, const std::string& bytes) {
  write_files(std::array{Output{path, bytes}}, {});
}

class Files : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_NE(mkdtemp(folder_.data()), nullptr);
    write_file(path("file"), "old");
  }
  void TearDown() override { fs::remove_all(folder_); }

  std::string path(const char* name) const { return fs::path(folder_) / name; }
  auto entries() const { return std::distance(fs::directory_iterator(folder_), {}); }

 private:
  std::string folder_ = fs::temp_directory_path() / "lanewise-files-XXXXXX";
};

TEST_F(Files, NothingChangesUnlessAllCanBeWritten) {
  const std::vector<Output> outputs{{path("file"), "new"}, {path("other"), "new"}, {"/dev/full", "new"}};
  EXPECT_THROW(write_files(outputs, {}), Error);
  EXPECT_EQ(read_file(path("file")), "old");
  EXPECT_EQ(entries(), 1);
}

TEST_F(Files, AFailedWriteKeepsTheOldFile) {
  rlimit before{};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &before), 0);
  const rlimit small{100, before.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  EXPECT_THROW(write_file(path("file"), std::string(200, 'x')), Error);
  setrlimit(RLIMIT_FSIZE, &before);
  EXPECT_EQ(read_file(path("file")), "old");
  EXPECT_EQ(entries(), 1);
}

TEST_F(Files, ThereMayBeMoreThanCanBeOpen) {
  std::vector<Output> outputs;
  outputs.reserve(100);
  for (unsigned i = 0; i < 100; ++i) outputs.push_back({path("") + std::to_string(i), std::to_string(i)});
  rlimit before{};
  ASSERT_EQ(getrlimit(RLIMIT_NOFILE, &before), 0);
  const rlimit few{50, before.rlim_max};
  setrlimit(RLIMIT_NOFILE, &few);
  EXPECT_NO_THROW(write_files(outputs, {}));
  setrlimit(RLIMIT_NOFILE, &before);
  for (const Output& output : outputs) EXPECT_EQ(read_file(output.path), output.bytes);
  EXPECT_EQ(entries(), 101);
}

TEST_F(Files, AReplacementKeepsThePermissions) {
  fs::permissions(path("file"), fs::perms::owner_all);
  write_file(path("file"), "new");
  EXPECT_EQ(read_file(path("file")), "new");
  EXPECT_EQ(fs::status(path("file")).permissions(), fs::perms::owner_all);
  EXPECT_EQ(entries(), 1);
}

TEST_F(Files, LinksAreWrittenThrough) {
  for (const char* target : {"file", "missing"}) {
    fs::create_symlink(target, path("link"));
    write_file(path("link"), "new");
    EXPECT_TRUE(fs::is_symlink(path("link")));
    EXPECT_EQ(read_file(path(target)), "new");
    fs::remove(path("link"));
  }
}

TEST_F(Files, APipeCarriesMoreThanItsBuffer) {
  const std::string bytes(300'000, 'x');
  ASSERT_EQ(mkfifo(path("pipe").c_str(), S_IRWXU), 0);
  const std::jthread writer([&] { write_file(path("pipe"), bytes); });
  EXPECT_TRUE(read_file(path("pipe")) == bytes);
  EXPECT_TRUE(fs::is_fifo(path("pipe")));
}

TEST_F(Files, AnOpenDescriptorSeesWhatIsWrittenToItsName) {
  const int descriptor = open(path("file").c_str(), O_RDONLY);
  write_file(format_text("/dev/fd/{}", descriptor), "new");
  std::string seen(3, '\0');
  EXPECT_EQ(read(descriptor, seen.data(), seen.size()), 3);
  EXPECT_EQ(seen, "new");
  close(descriptor);
}

TEST(NamingInput, KeepsAnInternalErrorOne) {
  EXPECT_THAT([] { naming_input("k.ll", [] { fail_internal("lost"); }); },
              ThrowsMessage<InternalError>(HasSubstr("k.ll: internal error: lost")));
}

TEST_F(Files, ErrorsNameThePathAndTheCause) {
  fs::create_symlink("loop", path("loop"));
  for (const auto& [name, cause] : {std::pair{"missing/file", "missing/file: cannot write: No such file"},
                                    {"file/file", "Not a directory"},
                                    {".", "Is a directory"},
                                    {"loop", "Too many levels"}}) {
    EXPECT_THAT([&] { write_file(path(name), "new"); }, ThrowsMessage<Error>(HasSubstr(cause)));
  }
}

}  // namespace
}  // namespace lanewise::cli
