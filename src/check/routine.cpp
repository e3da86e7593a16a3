#include "check/routine.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <set>
#include <utility>

#include "check/indexing.h"
#include "support/format.h"

namespace lanewise::check {
namespace {

using enum isa::Op;

constexpr isa::Reg kReturnAddress = isa::sgpr(30);

/// Propagates constants through straight-line code, to find the PC-relative addresses that s_getpc_b64 and
/// additions leave in SGPRs. Long branches and direct calls jump to those.
class AddressTracker {
 public:
  std::optional<uint64_t> address_in(isa::Reg pair) const {
    if (!pair.is_scalar() || !known_[pair.code] || !known_[pair.code + 1]) return std::nullopt;
    return known_[pair.code].value_or(0) | uint64_t{known_[pair.code + 1].value_or(0)} << 32;
  }

  void follow(const Instruction& instruction) {
    const isa::Inst& inst = instruction.code.inst;
    const std::optional<uint32_t> result = compute(inst);
    if (is_call(instruction)) known_ = {};
    for (const Registers written : instruction.writes) {
      if (!written.is_vector()) std::fill_n(&known_[written.first], written.count, std::nullopt);
    }
    const isa::Reg def = inst.defs[0].reg;
    if (result) known_[def.code] = result;
    if (!instruction.is(s_getpc_b64)) return;
    known_[def.code] = static_cast<uint32_t>(instruction.next_address());
    known_[def.code + 1] = instruction.next_address() >> 32;
  }

 private:
  std::optional<uint32_t> value_of(const isa::Inst& inst, unsigned use) const {
    const isa::Reg reg = inst.uses[use].reg;
    return reg.is_scalar() ? known_[reg.code] : integer_constant(inst, use);
  }

  std::optional<uint32_t> compute(const isa::Inst& inst) {
    // gfx12's s_getpc_b64 leaves the top 16 bits to be extended, and they are 0 in a file's addresses.
    if (inst.op == s_sext_i32_i16 && value_of(inst, 0) == 0U) return 0;
    const bool adds = inst.op == s_add_u32 || inst.op == s_addc_u32;
    if (!adds && inst.op != s_sub_u32 && inst.op != s_subb_u32) return std::nullopt;
    const std::optional<uint64_t> left = value_of(inst, 0), right = value_of(inst, 1);
    if (!left || !right) return std::nullopt;
    const uint64_t term = *right + (carry_ && (inst.op == s_addc_u32 || inst.op == s_subb_u32));
    const uint64_t result = adds ? *left + term : *left - term;
    carry_ = result > UINT32_MAX;
    return static_cast<uint32_t>(result);
  }

  std::array<std::optional<uint32_t>, isa::Reg::kFirstVgpr> known_{};
  bool carry_ = false;
};

/// Recursive-descent disassembly of one routine: decodes what its entry reaches, and forms the basic blocks.
class CfgBuilder {
 public:
  CfgBuilder(Routine& routine, std::span<const uint8_t> bytes, const Classifier& classifier)
      : routine_(routine), classifier_(classifier), words_(bytes.size() / 4), marks_(words_.size()) {
    if (!words_.empty()) std::memcpy(words_.data(), bytes.data(), words_.size() * 4);
  }

  void run() {
    if (!words_.empty()) start_block(routine_.address);
    while (!pending_.empty()) {
      const uint64_t address = pending_.back();
      pending_.pop_back();
      follow(address);
    }
    std::ranges::sort(routine_.instructions, {}, &Instruction::address);
    form_blocks();
  }

 private:
  /// What is known of the instruction that starts at a dword.
  struct Mark {
    bool visited = false;
    bool starts_block = false;
    bool falls_through = true;
    uint64_t jump = 0;  ///< Where a branch here goes; no code lies at 0.
    uint32_t block = UINT32_MAX;
  };

  uint64_t end() const { return routine_.address + words_.size() * 4; }
  bool holds(uint64_t address) const {
    return address >= routine_.address && address < end() && address % 4 == 0;
  }
  size_t index_of(uint64_t address) const { return (address - routine_.address) / 4; }
  Mark& mark(uint64_t address) { return marks_[index_of(address)]; }

  void start_block(uint64_t address) {
    mark(address).starts_block = true;
    pending_.push_back(address);
  }

  /// A branch to the end of the symbol is no finding: llc emits that for `unreachable`.
  void jump(const Instruction& instruction, uint64_t target) {
    if (holds(instruction.next_address())) mark(instruction.next_address()).starts_block = true;
    if (holds(target)) {
      mark(instruction.address).jump = target;
      start_block(target);
    } else if (target != end()) {
      routine_.report(instruction, Class::code,
                      format_text("branches to {:#x}, outside its own code", target));
    }
  }

  /// Returns whether the next instruction may follow.
  bool transfer(const Instruction& instruction, const AddressTracker& tracker) {
    const uint64_t relative = instruction.next_address() + int64_t{4} * instruction.modifiers().offset;
    if (is_preload_trap(instruction, routine_)) {
      jump(instruction, routine_.address + object::kPreloadPrologueBytes);
      return false;
    }
    if (instruction.is(s_call_b64)) {
      routine_.callees.push_back(relative);
    } else if (isa::info(instruction.code.inst.op).immediate == isa::Immediate::branch) {
      jump(instruction, relative);
    } else if (instruction.is(s_setpc_b64) || instruction.is(s_swappc_b64)) {
      const std::optional<uint64_t> target = tracker.address_in(instruction.code.inst.uses[0].reg);
      if (target && instruction.is(s_setpc_b64) &&
          (routine_.kernel != nullptr || (holds(*target) && *target != routine_.address))) {
        jump(instruction, *target);
      } else if (target) {
        routine_.callees.push_back(*target);
      } else if (instruction.is(s_setpc_b64) && routine_.kernel != nullptr) {
        routine_.report(instruction, Class::code, "jumps to an address that cannot be followed");
      }
    }
    return !instruction.is(s_branch) && !instruction.is(s_setpc_b64) && !instruction.is(s_endpgm);
  }

  void follow(uint64_t address) {
    AddressTracker tracker;
    while (!std::exchange(mark(address).visited, true)) {
      const std::optional<isa::Decoded> code =
          isa::decode(std::span(words_).subspan(index_of(address)), routine_.target);
      if (!code || code->inst.op == s_code_end) {
        routine_.findings.push_back(
            {routine_.name, address, format_text(".long {:#010x}", words_[index_of(address)]),
             format_text("is no {} instruction in wave{}", routine_.target.processor->name,
                         routine_.target.wave_size)});
        return;
      }
      const Instruction& instruction =
          routine_.instructions.emplace_back(classifier_.make(address, *code, routine_.target));
      mark(address).falls_through = transfer(instruction, tracker);
      if (!mark(address).falls_through) return;
      tracker.follow(instruction);
      address = instruction.next_address();
      if (holds(address)) continue;
      if (!is_call(instruction) && !instruction.is(s_trap))
        routine_.report(instruction, Class::code, "runs past the end of its code");
      return;
    }
  }

  void form_blocks() {
    const std::vector<Instruction>& instructions = routine_.instructions;
    for (uint32_t index = 0; index < instructions.size(); ++index) {
      const Instruction& instruction = instructions[index];
      const uint64_t expected = index == 0 ? 0 : instructions[index - 1].next_address();
      if (expected > instruction.address)
        routine_.report(instruction, Class::code, "starts inside another instruction");
      if (mark(instruction.address).starts_block || expected != instruction.address) {
        mark(instruction.address).block = routine_.blocks.size();
        routine_.blocks.push_back({.first = index});
      }
      routine_.blocks.back().end = index + 1;
    }
    for (Block& block : routine_.blocks) {
      const Instruction& last = instructions[block.end - 1];
      const Mark& exits = mark(last.address);
      for (const uint64_t target : {exits.falls_through ? last.next_address() : 0, exits.jump}) {
        if (holds(target) && mark(target).block != UINT32_MAX) block.successors.push_back(mark(target).block);
      }
    }
  }

  Routine& routine_;
  const Classifier& classifier_;
  std::vector<uint32_t> words_;
  std::vector<Mark> marks_;
  std::vector<uint64_t> pending_;
};

/// Finds the kernels and functions of a code object.
class RoutineFinder {
 public:
  explicit RoutineFinder(const object::CodeObject& object) : object_(object) {
    for (const object::LoadedSymbol& symbol : object.symbols) {
      if (symbol.is_function && is_code(symbol.address)) symbols_[symbol.address] = &symbol;
    }
  }

  /// A function has no descriptor to give its wave size. It takes that of the first kernel that calls it, or
  /// else that of the file's first kernel.
  std::vector<Routine> run() {
    for (const object::LoadedKernel& kernel : object_.kernels) {
      seen_.insert(kernel.entry_address);
      explore({.name = kernel.name(),
               .address = kernel.entry_address,
               .target = object_.target(kernel),
               .kernel = &kernel});
    }
    explore_callees();
    const Target usual = routines_.empty()
                             ? object_.target(object_.processor->features.has(Feature::wave32) ? 32 : 64)
                             : routines_[0].target;
    for (const auto& [address, symbol] : symbols_) {
      if (symbol->size != 0) add_function(address, usual);
    }
    for (const object::DynamicRelocation& relocation : object_.relocations) {
      if (is_code(relocation.target)) add_function(relocation.target, usual);
    }
    explore_callees();
    std::ranges::stable_sort(routines_, {}, &Routine::address);
    return std::move(routines_);
  }

 private:
  bool is_code(uint64_t address) const {
    const object::Segment* segment = object_.segment_at(address, 4);
    return segment != nullptr && segment->executable && address % 4 == 0;
  }

  void explore(Routine routine) {
    const object::Segment& segment = *object_.segment_at(routine.address, 4);
    uint64_t size = UINT64_MAX;
    const auto next = symbols_.upper_bound(routine.address);
    if (next != symbols_.end()) size = next->first - routine.address;
    const auto own = symbols_.find(routine.address);
    if (own != symbols_.end() && own->second->size != 0) size = own->second->size;
    const std::span<const uint8_t> rest =
        std::span(segment.bytes).subspan(std::min(routine.address - segment.address, segment.bytes.size()));
    CfgBuilder(routine, rest.first(std::min(size, rest.size())), classifier_).run();
    resolve_indices(routine, classifier_);
    routines_.push_back(std::move(routine));
  }

  void add_function(uint64_t address, Target target) {
    if (!seen_.insert(address).second) return;
    const auto symbol = symbols_.find(address);
    explore({.name = symbol != symbols_.end() ? symbol->second->name : format_text("function_{:x}", address),
             .address = address,
             .target = target});
  }

  void explore_callees() {
    for (; next_caller_ < routines_.size(); ++next_caller_) {
      for (const uint64_t callee : std::vector(routines_[next_caller_].callees)) {
        Routine& caller = routines_[next_caller_];
        if (is_code(callee)) {
          add_function(callee, caller.target);
        } else {
          caller.findings.push_back({caller.name, callee, "callee", "is not in executable memory"});
        }
      }
    }
  }

  const object::CodeObject& object_;
  Classifier classifier_;
  std::map<uint64_t, const object::LoadedSymbol*> symbols_;
  std::set<uint64_t> seen_;
  std::vector<Routine> routines_;
  size_t next_caller_ = 0;
};

}  // namespace

void Routine::report(const Instruction& instruction, Class kind, std::string cause) {
  findings.push_back(
      {name, instruction.address, isa::print(instruction.code, target), std::move(cause), kind});
}

bool is_call(const Instruction& instruction) {
  return instruction.is(s_swappc_b64) || instruction.is(s_call_b64);
}

bool is_return(const Instruction& instruction) {
  return instruction.is(s_setpc_b64) && instruction.code.inst.uses[0].reg == kReturnAddress;
}

bool is_preload_trap(const Instruction& instruction, const Routine& routine) {
  return instruction.is(s_trap) && instruction.address == routine.address && routine.kernel != nullptr &&
         routine.kernel->descriptor.user_sgpr_kernarg_preload_length != 0;
}

std::vector<Routine> recover_routines(const object::CodeObject& object) {
  return RoutineFinder(object).run();
}

}  // namespace lanewise::check
