#include "object/metadata.h"

#include <algorithm>
#include <cctype>
#include <concepts>
#include <msgpack/object.hpp>
#include <msgpack/pack.hpp>
#include <msgpack/unpack.hpp>

#include "support/error.h"
#include "support/format.h"

namespace lanewise::object {
namespace {

enum class Presence : uint8_t {
  required,
  customary,  ///< Always written, but other producers may leave it out.
  if_set,     ///< Left out when zero, false or empty.
  newer,      ///< As `customary`, but code object version 4 does not have it.
};
using enum Presence;

/// A flag that the format spells as the number 1.
template <typename Bool>
struct Bit {
  Bool& on;
};
template <typename Bool>
Bit(Bool&) -> Bit<Bool>;

template <typename T, typename Plain>
concept MaybeConst = std::same_as<std::remove_const_t<T>, Plain>;

// The keys of each map, for reading and writing alike, in LLVM's order.

void for_each_key(MaybeConst<KernelArgument> auto& argument, auto&& key) {
  key(".access", argument.access, if_set);
  key(".actual_access", argument.actual_access, if_set);
  key(".address_space", argument.address_space, if_set);
  key(".is_const", argument.is_const, if_set);
  key(".is_pipe", argument.is_pipe, if_set);
  key(".is_restrict", argument.is_restrict, if_set);
  key(".is_volatile", argument.is_volatile, if_set);
  key(".name", argument.name, if_set);
  key(".offset", argument.offset, required);
  key(".pointee_align", argument.pointee_align, if_set);
  key(".size", argument.size, required);
  key(".type_name", argument.type_name, if_set);
  key(".value_kind", argument.value_kind, required);
}

void for_each_key(MaybeConst<KernelMetadata> auto& kernel, auto&& key) {
  auto& signature = kernel.signature;
  key(".agpr_count", kernel.agpr_count, if_set);
  key(".args", signature.arguments, customary);
  key(".device_enqueue_symbol", signature.enqueue_handle, if_set);
  key(".group_segment_fixed_size", kernel.group_segment_fixed_size, required);
  key(".kernarg_segment_align", signature.kernarg_align, required);
  key(".kernarg_segment_size", signature.kernarg_bytes, required);
  key(".kind", signature.kind, if_set);
  key(".language", signature.language, if_set);
  key(".language_version", signature.language_version, if_set);
  key(".max_flat_workgroup_size", signature.max_group_size, customary);
  key(".max_num_workgroups_x", signature.max_group_counts[0], if_set);
  key(".max_num_workgroups_y", signature.max_group_counts[1], if_set);
  key(".max_num_workgroups_z", signature.max_group_counts[2], if_set);
  key(".name", kernel.name, required);
  key(".private_segment_fixed_size", kernel.private_segment_fixed_size, required);
  key(".reqd_workgroup_size", signature.required_group_size, if_set);
  key(".sgpr_count", kernel.sgpr_count, required);
  key(".sgpr_spill_count", kernel.sgpr_spill_count, customary);
  key(".symbol", kernel.symbol, required);
  key(".uniform_work_group_size", Bit{signature.uniform_group_size}, if_set);
  key(".uses_dynamic_stack", kernel.uses_dynamic_stack, newer);
  key(".vec_type_hint", signature.vec_type_hint, if_set);
  key(".vgpr_count", kernel.vgpr_count, required);
  key(".vgpr_spill_count", kernel.vgpr_spill_count, customary);
  key(".wavefront_size", kernel.wavefront_size, required);
  key(".workgroup_processor_mode", kernel.workgroup_processor_mode, if_set);
  key(".workgroup_size_hint", signature.group_size_hint, if_set);
}

void for_each_key(MaybeConst<Metadata> auto& metadata, auto&& key) {
  key("amdhsa.kernels", metadata.kernels, customary);
  key("amdhsa.printf", metadata.printf_formats, if_set);
  key("amdhsa.target", metadata.target, customary);
  key("amdhsa.version", metadata.version, required);
}

template <typename T>
concept Record =
    std::same_as<T, KernelArgument> || std::same_as<T, KernelMetadata> || std::same_as<T, Metadata>;

template <typename T>
bool is_set(const T& value) {
  if constexpr (requires { value.on; }) {
    return value.on;
  } else if constexpr (requires { value.capacity(); }) {
    return !value.empty();
  } else {
    return value != T{};
  }
}

bool is_written(const auto& value, Presence presence, const Metadata& whole) {
  return presence == newer ? whole.version != kMetadataOfVersion4 : presence != if_set || is_set(value);
}

/// Reads the value of one key, which it names in errors.
struct Reader {
  const msgpack::object& node;
  std::string_view key;

  void expect(bool holds, const char* what) const {
    if (!holds) fail("corrupt metadata: {} is not {}", key, what);
  }
  void read(uint32_t& number) const {
    expect(node.type == msgpack::type::POSITIVE_INTEGER && node.via.u64 <= UINT32_MAX, "a 32-bit number");
    number = node.via.u64;
  }
  void read(bool& flag) const {
    const bool is_number = node.type == msgpack::type::POSITIVE_INTEGER;
    expect(is_number || node.type == msgpack::type::BOOLEAN, "true or false");
    flag = is_number ? node.via.u64 != 0 : node.via.boolean;
  }
  void read(std::optional<uint32_t>& number) const { read(number.emplace()); }
  void read(Bit<bool> bit) const { read(bit.on); }
  void read(std::string& text) const {
    expect(node.type == msgpack::type::STR, "a string");
    text.assign(node.via.str.ptr, node.via.str.size);
  }
  template <size_t Size>
  void read(std::array<uint32_t, Size>& numbers) const {
    expect(node.type == msgpack::type::ARRAY && node.via.array.size == Size, "a list of the right length");
    for (size_t i = 0; i < Size; ++i) Reader{node.via.array.ptr[i], key}.read(numbers[i]);
  }
  template <typename T>
  void read(std::vector<T>& list) const {
    expect(node.type == msgpack::type::ARRAY, "a list");
    for (const msgpack::object& item : std::span(node.via.array.ptr, node.via.array.size)) {
      Reader{item, key}.read(list.emplace_back());
    }
  }
  void read(Record auto& record) const {
    expect(node.type == msgpack::type::MAP, "a map");
    for_each_key(record, [this](std::string_view name, auto&& member, Presence presence) {
      if (const msgpack::object* value = find(name)) {
        Reader{*value, name}.read(member);
      } else if (presence == required) {
        fail("corrupt metadata: {} lacks {}", key, name);
      }
    });
  }
  const msgpack::object* find(std::string_view name) const {
    for (const auto& [entry, value] : std::span(node.via.map.ptr, node.via.map.size)) {
      if (entry.type != msgpack::type::STR) continue;
      if (std::string_view(entry.via.str.ptr, entry.via.str.size) == name) return &value;
    }
    return nullptr;
  }
};

struct StringSink {
  std::string bytes;
  void write(const char* data, size_t size) { bytes.append(data, size); }
};

struct Packer {
  const Metadata& whole;
  msgpack::packer<StringSink> out;

  void write(uint32_t number) { out.pack_uint32(number); }
  void write(std::optional<uint32_t> number) { write(number.value_or(0)); }
  void write(bool flag) { flag ? out.pack_true() : out.pack_false(); }
  void write(Bit<const bool> bit) { out.pack_uint32(bit.on); }
  void write(std::string_view text) { out.pack_str(text.size()).pack_str_body(text.data(), text.size()); }
  template <typename List>
    requires(!std::convertible_to<List, std::string_view> && std::ranges::range<List>)
  void write(const List& list) {
    out.pack_array(list.size());
    for (const auto& item : list) write(item);
  }
  void write(const Record auto& record) {
    uint32_t count = 0;
    for_each_key(record, [&](std::string_view, const auto& member, Presence presence) {
      count += is_written(member, presence, whole);
    });
    out.pack_map(count);
    for_each_key(record, [this](std::string_view name, const auto& member, Presence presence) {
      if (!is_written(member, presence, whole)) return;
      write(name);
      write(member);
    });
  }
};

/// Whether YAML takes `text`, written bare, for a string.
bool is_plain_word(std::string_view text) {
  constexpr std::array<std::string_view, 12> kReserved{"y",    "n",     "yes",  "no",  "on",  "off",
                                                       "true", "false", "null", "nan", "inf", "infinity"};
  const auto is_word_part = [](unsigned char c) {
    return std::isalnum(c) || c == '_' || c == '.' || c == '-';
  };
  const auto is_text = [text](std::string_view word) {
    return std::ranges::equal(text, word, {}, [](unsigned char c) { return std::tolower(c); });
  };
  return !text.empty() && (std::isalpha(static_cast<unsigned char>(text[0])) || text[0] == '_') &&
         std::ranges::all_of(text, is_word_part) && std::ranges::none_of(kReserved, is_text);
}

struct YamlPrinter {
  const Metadata& whole;
  std::string out;
  unsigned indent = 0;

  void write(uint32_t number) { out += format_text(" {}\n", number); }
  void write(std::optional<uint32_t> number) { write(number.value_or(0)); }
  void write(bool flag) { out += flag ? " true\n" : " false\n"; }
  void write(Bit<const bool> bit) { write(uint32_t{bit.on}); }

  /// Quotes alone do not stop LLVM from reading "1" as a number, hence the tag. The assembler's lexer sees
  /// the text first, so its comment characters are escaped as well.
  void write(const std::string& text) {
    if (is_plain_word(text)) {
      out += format_text(" {}\n", text);
      return;
    }
    out += " !str \"";
    for (const char c : text) {
      const auto code = static_cast<unsigned char>(c);
      const bool special =
          std::iscntrl(code) || std::string_view("\"\\;#/").find(c) != std::string_view::npos;
      out += special ? format_text("\\x{:02x}", code) : std::string(1, c);
    }
    out += "\"\n";
  }
  template <std::ranges::range List>
  void write(const List& list) {
    out += list.empty() ? " []\n" : "\n";
    indent += 4;
    for (const auto& item : list) {
      out.append(indent - 2, ' ') += '-';
      write(item);
    }
    indent -= 4;
  }
  void write(const Record auto& record) {
    for_each_key(record, [this](std::string_view name, const auto& member, Presence presence) {
      if (!is_written(member, presence, whole)) return;
      out.append(out.ends_with('-') ? 1 : indent, ' ').append(name) += ':';
      write(member);
    });
  }
};

}  // namespace

Metadata unpack_metadata(std::string_view note) {
  // Real metadata nests five deep. The bound is arbitrary, and keeps a corrupt note from exhausting the
  // stack.
  constexpr size_t kMaxDepth = 16;
  // Each element takes at least a byte, which bounds what a corrupt count can make the library allocate.
  const size_t most = note.size();
  msgpack::object_handle root;
  try {
    root = msgpack::unpack(note.data(), note.size(), nullptr, nullptr,
                           msgpack::unpack_limit(most, most, most, most, most, kMaxDepth));
  } catch (const msgpack::unpack_error& error) {
    fail("corrupt metadata: invalid MessagePack ({})", error.what());
  }
  Metadata metadata;
  Reader{root.get(), "the note"}.read(metadata);
  return metadata;
}

std::string pack_metadata(const Metadata& metadata) {
  StringSink sink;
  Packer{metadata, {sink}}.write(metadata);
  return std::move(sink.bytes);
}

std::string metadata_yaml(const Metadata& metadata) {
  YamlPrinter printer{metadata, "---\n"};
  printer.write(metadata);
  return printer.out + "...\n";
}

}  // namespace lanewise::object
