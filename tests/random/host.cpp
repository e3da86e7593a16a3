#include "host.h"

#include <dlfcn.h>

#include <cstring>
#include <fstream>

#include "memory_file.h"
#include "support/error.h"
#include "support/format.h"

namespace lanewise::random {
namespace {

template <typename T>
T value_of(const emulator::Argument& argument) {
  T value;
  std::memcpy(&value, argument.bytes.data(), sizeof value);
  return value;
}

}  // namespace

Host::Host(std::span<const Program> programs) {
  const MemoryFile source;
  const MemoryFile object;
  const MemoryFile library;
  {
    std::ofstream file(source.path());
    for (size_t i = 0; i < programs.size(); ++i) file << host_text(programs[i], i);
  }
  const std::string command = format_text(
      "llc-22 -O0 -mtriple=x86_64-linux-gnu -mcpu=x86-64-v3 -relocation-model=pic -filetype=obj "
      "<{0} >{1} && "
      "ld.lld-22 --threads=1 -shared {1} -o - >{2}",
      source.path(), object.path(), library.path());
  run_command("the x86 build", command);
  library_ = dlopen(library.path().c_str(), RTLD_NOW);
  if (library_ == nullptr) fail("cannot load the x86 build: {}", dlerror());
}

Host::~Host() { dlclose(library_); }

void Host::run(size_t program, emulator::Launch& launch) const {
  using Body = void(uint8_t*, uint8_t*, uint8_t*, uint32_t, uint32_t, uint64_t, uint32_t, uint32_t);
  auto* body = reinterpret_cast<Body*>(dlsym(library_, format_text("k{}", program).c_str()));
  std::vector<emulator::Argument>& arguments = launch.arguments;
  for (uint32_t id = 0; id < launch.global_size[0]; ++id) {
    body(arguments[0].bytes.data(), arguments[1].bytes.data(), arguments[2].bytes.data(),
         value_of<uint32_t>(arguments[3]), value_of<uint32_t>(arguments[4]), value_of<uint64_t>(arguments[5]),
         id % launch.local_size[0], id / launch.local_size[0]);
  }
}

}  // namespace lanewise::random
