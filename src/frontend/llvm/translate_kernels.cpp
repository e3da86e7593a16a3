#include "frontend/llvm/translate_kernels.h"

#include "support/error.h"
#include "support/parallel.h"

namespace lanewise::frontend {
namespace {

/// A symbol's place in its module, which is the same for every reader.
using Place = uint32_t;

class Catalog {
 public:
  explicit Catalog(Reader& reader) : reader(reader) {
    for (llvm::GlobalObject& symbol : reader.module().global_objects()) {
      places_[&symbol] = symbols_.size();
      symbols_.push_back(&symbol);
    }
  }

  Place place_of(const llvm::GlobalObject* symbol) const { return places_.lookup(symbol); }
  llvm::Function& function(Place place) const { return llvm::cast<llvm::Function>(*symbols_[place]); }
  llvm::GlobalVariable& variable(Place place) const {
    return llvm::cast<llvm::GlobalVariable>(*symbols_[place]);
  }

  Reader& reader;

 private:
  std::vector<llvm::GlobalObject*> symbols_;
  llvm::DenseMap<const llvm::GlobalObject*, Place> places_;
};

struct OwnCatalog {
  OwnCatalog(const std::string& input, bool free_memory) : reader(input, free_memory), catalog(reader) {}

  Reader reader;
  Catalog catalog;
};

/// What a kernel names, in the numbering of its own that it was translated with.
struct Mentions {
  std::vector<Place> functions;
  std::vector<Place> variables;
  std::vector<ir::FunctionId> escaping;
  IdVector<ir::AssemblyId, ir::Assembly> assemblies;
  SourceMap sources;
};

Mentions mentions_in(Symbols own, const Catalog& catalog) {
  Mentions mentions{.escaping = std::move(own.escaping),
                    .assemblies = std::move(own.assemblies),
                    .sources = std::move(own.locations.map)};
  for (const llvm::Function* function : own.functions)
    mentions.functions.push_back(catalog.place_of(function));
  for (const llvm::GlobalVariable* variable : own.variables)
    mentions.variables.push_back(catalog.place_of(variable));
  return mentions;
}

/// Gives the kernel the module's numbering.
void renumber(ir::Function& fn, Summary& summary, Mentions mentions, const Catalog& catalog,
              Symbols& symbols) {
  std::vector<ir::FunctionId> functions;
  std::vector<ir::GlobalId> variables;
  functions.reserve(mentions.functions.size());
  variables.reserve(mentions.variables.size());
  for (const Place place : mentions.functions) functions.push_back(symbols.id(catalog.function(place)));
  for (const Place place : mentions.variables) variables.push_back(symbols.id(catalog.variable(place)));
  for (const ir::FunctionId own : mentions.escaping) symbols.escaping.push_back(functions[own.index]);
  for (ir::FunctionId& callee : summary.callees) {
    if (callee) callee = functions[callee.index];
  }
  const size_t first_assembly = symbols.assemblies.size();
  std::ranges::move(mentions.assemblies, std::back_inserter(symbols.assemblies));
  const uint32_t first_location = symbols.locations.append(mentions.sources);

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
                                                    const LlvmOptions& options) {
  const size_t count = symbols.functions.size();
  const Catalog first(reader);
  IdVector<ir::FunctionId, Summary> summaries(count);
  IdVector<ir::FunctionId, Mentions> mentions(count);
  module.functions.resize(count);

  const auto translate = [&](const Catalog& catalog, size_t index) {
    const ir::FunctionId id(index);
    llvm::Function& source = catalog.function(first.place_of(symbols.functions[id]));
    ir::Function& fn = module.functions[id];
    fn.name = symbol_name(source, index);
    naming_errors(fn.name, [&] {
      const size_t size = catalog.reader.load(source);
      Symbols own(options.relocatable);
      summaries[id] = Translator(source, fn, own, module.target, options).run(size);
      mentions[id] = mentions_in(std::move(own), catalog);
    });
  };
  // Text is parsed whole, so a second reader would gain nothing.
  const unsigned threads = reader.module().getMaterializer() != nullptr ? options.threads : 1;
  for_each_in_parallel(
      count, threads, [&](size_t index) { translate(first, index); },
      [&]() -> Work {
        return [&, own = std::make_shared<OwnCatalog>(input, options.free_memory)](size_t index) {
          translate(own->catalog, index);
        };
      });
  for (const ir::FunctionId id : summaries.ids())
    renumber(module.functions[id], summaries[id], std::move(mentions[id]), first, symbols);
  return summaries;
}

}  // namespace lanewise::frontend
