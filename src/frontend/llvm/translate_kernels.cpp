#include "frontend/llvm/translate_kernels.h"

#include "frontend/llvm/refusals.h"
#include "support/parallel.h"

namespace lanewise::frontend {
namespace {

/// A symbol's position in its module, which is the same for every reader.
using SymbolIndex = uint32_t;

class SymbolTable {
 public:
  explicit SymbolTable(Reader& reader) : reader(reader) {
    for (llvm::GlobalObject& symbol : reader.module().global_objects()) {
      indices_[&symbol] = symbols_.size();
      symbols_.push_back(&symbol);
    }
  }

  SymbolIndex index_of(const llvm::GlobalObject* symbol) const { return indices_.lookup(symbol); }
  llvm::Function& function(SymbolIndex index) const { return llvm::cast<llvm::Function>(*symbols_[index]); }
  llvm::GlobalVariable& variable(SymbolIndex index) const {
    return llvm::cast<llvm::GlobalVariable>(*symbols_[index]);
  }

  Reader& reader;

 private:
  std::vector<llvm::GlobalObject*> symbols_;
  llvm::DenseMap<const llvm::GlobalObject*, SymbolIndex> indices_;
};

struct ThreadReader {
  ThreadReader(const std::string& input, bool free_memory) : reader(input, free_memory), table(reader) {}

  Reader reader;
  SymbolTable table;
};

/// What a kernel refers to. Each kernel is translated with a private numbering, which indexes these lists.
struct References {
  std::vector<SymbolIndex> functions;
  std::vector<SymbolIndex> variables;
  std::vector<ir::FunctionId> escaping;
  IdVector<ir::AssemblyId, ir::Assembly> assemblies;
  SourceMap sources;
};

References references_in(Symbols own, const SymbolTable& table) {
  References references{.escaping = std::move(own.escaping),
                        .assemblies = std::move(own.assemblies),
                        .sources = std::move(own.locations.map)};
  for (const llvm::Function* function : own.functions)
    references.functions.push_back(table.index_of(function));
  for (const llvm::GlobalVariable* variable : own.variables)
    references.variables.push_back(table.index_of(variable));
  return references;
}

/// Gives the kernel the module's numbering.
void renumber(ir::Function& fn, Summary& summary, References references, const SymbolTable& table,
              Symbols& symbols) {
  std::vector<ir::FunctionId> functions;
  std::vector<ir::GlobalId> variables;
  functions.reserve(references.functions.size());
  variables.reserve(references.variables.size());
  for (const SymbolIndex index : references.functions) functions.push_back(symbols.id(table.function(index)));
  for (const SymbolIndex index : references.variables) variables.push_back(symbols.id(table.variable(index)));
  for (const ir::FunctionId own : references.escaping) symbols.escaping.push_back(functions[own.index]);
  for (ir::FunctionId& callee : summary.callees) {
    if (callee) callee = functions[callee.index];
  }
  const size_t first_assembly = symbols.assemblies.size();
  std::ranges::move(references.assemblies, std::back_inserter(symbols.assemblies));
  const uint32_t first_location =
      symbols.locations.is_full ? 0 : symbols.locations.append(references.sources);
  if (fn.debug.opening) fn.debug.opening.index += first_location;

  for (ir::Inst& inst : fn.insts) {
    if (inst.location) inst.location.index += first_location;
    if (inst.payload.is<ir::FunctionId>()) inst.payload = functions[inst.as<ir::FunctionId>().index];
    if (inst.payload.is<ir::GlobalId>()) inst.payload = variables[inst.as<ir::GlobalId>().index];
    if (inst.payload.is<ir::AssemblyId>())
      inst.payload = ir::AssemblyId(first_assembly + inst.as<ir::AssemblyId>().index);
  }
}

}  // namespace

IdVector<ir::FunctionId, Summary> translate_kernels(const std::string& input, Reader& reader,
                                                    Symbols& symbols, ir::Module& module,
                                                    const LlvmOptions& options, Causes& causes) {
  const size_t count = symbols.functions.size();
  const SymbolTable first(reader);
  IdVector<ir::FunctionId, Summary> summaries(count);
  IdVector<ir::FunctionId, References> references(count);
  IdVector<ir::FunctionId, Causes> refusals(count);
  module.functions.resize(count);

  // Kernels have their types in common, so with those they take turns with the module's own locations.
  const bool shares_locations = symbols.locations.is_full;
  const auto translate = [&](const SymbolTable& table, size_t index) {
    const ir::FunctionId id(index);
    llvm::Function& source = table.function(first.index_of(symbols.functions[id]));
    ir::Function& fn = module.functions[id];
    fn.name = symbol_name(source, index);
    Symbols own(options.relocatable);
    if (shares_locations) std::swap(own.locations, symbols.locations);
    summaries[id] = translate_function(table.reader, source, fn, own, module.target, options, refusals[id]);
    if (shares_locations) std::swap(own.locations, symbols.locations);
    references[id] = references_in(std::move(own), table);
  };
  // Text is parsed whole, so a second reader would gain nothing.
  const unsigned threads =
      reader.module().getMaterializer() != nullptr && !shares_locations ? options.threads : 1;
  for_each_in_parallel(
      count, threads, [&](size_t index) { translate(first, index); },
      [&]() -> Work {
        return [&, own = std::make_shared<ThreadReader>(input, options.free_memory)](size_t index) {
          translate(own->table, index);
        };
      });
  for (const ir::FunctionId id : summaries.ids()) {
    renumber(module.functions[id], summaries[id], std::move(references[id]), first, symbols);
    causes.add(refusals[id]);
  }
  return summaries;
}

}  // namespace lanewise::frontend
