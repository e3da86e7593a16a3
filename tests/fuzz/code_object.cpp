// The ELF reader, and through it the descriptors and the MessagePack metadata.

#include "object/code_object.h"

#include "fuzzer.h"

void lanewise::fuzz(std::string_view input) {
  accepts([&] { object::read_code_object(input); });
}
