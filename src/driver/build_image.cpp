#include "driver/build_image.h"

#include <algorithm>

#include "support/error.h"

namespace lanewise {
namespace {

object::Section section_of(const ir::Global& global) {
  if (global.read_only && global.addresses.empty())
    return global.is_enqueue_handle ? object::Section::enqueue_handles : object::Section::rodata;
  return global.bytes.empty() && global.addresses.empty() ? object::Section::bss : object::Section::data;
}

object::Symbol variable_symbol(const ir::Module& module, ir::Global& global) {
  object::Symbol symbol{.name = global.name,
                        .section = section_of(global),
                        .linkage = global.linkage,
                        .is_hidden = global.is_hidden,
                        .is_external = global.is_external,
                        .align = global.align,
                        .size = global.size};
  symbol.bytes = std::move(global.bytes);
  symbol.aliases = global.aliases;
  symbol.section_name = global.section;
  for (const ir::StoredAddress& address : global.addresses) {
    const size_t index =
        address.function ? module.globals.size() + address.function.index : address.global.index;
    using enum object::RelocationKind;
    constexpr std::array kKindOfForm{abs64, rel32_lo, rel32_hi};
    symbol.relocations.push_back({.offset = address.offset,
                                  .kind = kKindOfForm[static_cast<size_t>(address.form)],
                                  .symbol = object::SymbolId(index),
                                  .addend = address.addend});
  }
  return symbol;
}

using SymbolNumbers = IdVector<object::SymbolId, object::SymbolId>;

/// An LDS variable has one address if all kernels agree on it, and else one in each function that knows it.
std::vector<object::StaticPlace> place_statics(const ir::Module& module,
                                               std::span<const StaticVariable> statics,
                                               const SymbolNumbers& symbol_of) {
  using Address = object::StaticPlace::Address;
  if (statics.empty()) return {};
  IdVector<ir::GlobalId, std::vector<Address>> in_lds(module.globals.size());
  for (const ir::FunctionId id : module.functions.ids()) {
    const object::SymbolId function = symbol_of[object::SymbolId(module.globals.size() + id.index)];
    for (const auto& [global, address] : module.functions[id].debug.lds_addresses) {
      if (function) in_lds[global].push_back({function, address});
    }
  }
  std::vector<object::StaticPlace> places;
  for (const StaticVariable& variable : statics) {
    const ir::Global& global = module.globals[ir::GlobalId(variable.global)];
    object::StaticPlace place{variable.entry, global.space == AddressSpace::local,
                              in_lds[ir::GlobalId(variable.global)]};
    std::vector<Address>& addresses = place.addresses;
    if (!place.is_in_lds && !global.is_external) {
      addresses = {{symbol_of[object::SymbolId(variable.global)]}};
    } else if (global.lds_address) {
      addresses = {{.offset = *global.lds_address}};
    } else if (!addresses.empty() && std::ranges::adjacent_find(addresses, std::not_equal_to(),
                                                                &Address::offset) == addresses.end()) {
      addresses = {{.offset = addresses[0].offset}};
    }
    for (Address& address : addresses) address.offset += variable.offset;
    if (!addresses.empty()) places.push_back(std::move(place));
  }
  return places;
}

}  // namespace

object::Image build_image(ir::Module& module, IdVector<ir::FunctionId, object::Symbol> functions) {
  object::Image image{.target = module.target,
                      .code_object_version = module.code_object_version,
                      .printf_formats = module.printf_formats,
                      .sources = std::move(module.sources)};
  SymbolNumbers symbol_of;
  for (ir::Global& global : module.globals)
    symbol_of.add(global.space == AddressSpace::local ? object::SymbolId()
                                                      : image.symbols.add(variable_symbol(module, global)));
  for (const ir::FunctionId id : functions.ids()) {
    const ir::Function& source = module.functions[id];
    object::Symbol& function = functions[id];
    if (source.is_external) function = {.name = source.name, .linkage = source.linkage, .is_external = true};
    function.is_hidden = source.is_hidden;
    function.align = std::max(function.align, source.align);
    function.aliases = source.aliases;
    symbol_of.add(function.bytes.empty() && !source.is_external ? object::SymbolId()
                                                                : image.symbols.add(std::move(function)));
  }
  for (object::Symbol& symbol : image.symbols) {
    for (object::Relocation& relocation : symbol.relocations) {
      relocation.symbol = symbol_of[relocation.symbol];
      LW_ASSERT(relocation.symbol);
    }
  }
  image.statics = place_statics(module, image.sources.statics, symbol_of);
  return image;
}

}  // namespace lanewise
