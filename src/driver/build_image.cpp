#include "driver/build_image.h"

#include "support/error.h"

namespace lanewise {
namespace {

object::Section section_of(const ir::Global& global) {
  if (global.read_only && global.addresses.empty()) return object::Section::rodata;
  return global.bytes.empty() && global.addresses.empty() ? object::Section::bss : object::Section::data;
}

object::Symbol variable_symbol(const ir::Module& module, ir::Global& global) {
  object::Symbol symbol{.name = global.name,
                        .section = section_of(global),
                        .linkage = global.linkage,
                        .align = global.align,
                        .size = global.size};
  symbol.bytes = std::move(global.bytes);
  for (const ir::StoredAddress& address : global.addresses) {
    if (address.function)
      fail("{}: storing the address of the function '{}' is not supported", global.name,
           module.functions[address.function].name);
    symbol.relocations.push_back({.offset = address.offset,
                                  .symbol = object::SymbolId(address.global.index),
                                  .addend = address.addend});
  }
  return symbol;
}

}  // namespace

object::Image build_image(ir::Module& module, std::vector<object::Symbol> kernels) {
  object::Image image{.target = module.target,
                      .code_object_version = module.code_object_version,
                      .printf_formats = module.printf_formats};
  IdVector<ir::GlobalId, object::SymbolId> symbol_of;
  for (ir::Global& global : module.globals)
    symbol_of.add(global.space == AddressSpace::local ? object::SymbolId()
                                                      : image.symbols.add(variable_symbol(module, global)));
  for (object::Symbol& kernel : kernels) image.symbols.add(std::move(kernel));
  for (object::Symbol& symbol : image.symbols) {
    for (object::Relocation& relocation : symbol.relocations) {
      relocation.symbol = symbol_of[ir::GlobalId(relocation.symbol.index)];
      LW_ASSERT(relocation.symbol);
    }
  }
  return image;
}

}  // namespace lanewise
