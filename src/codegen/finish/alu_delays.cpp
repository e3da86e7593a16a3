#include "codegen/finish/alu_delays.h"

#include "codegen/finish/depctr.h"
#include "mir/analysis/forward_flow.h"
#include "mir/machine.h"
#include "target/model/delay_alu.h"

namespace lanewise::codegen {
namespace {

using isa::Unit;
using mir::RegisterRange;

using namespace model::delay_alu;

/// The ALU pipelines. Each finishes its instructions in order.
enum Pipe : uint8_t { transcendental, vector, scalar, pipe_count };

constexpr EnumTable<Pipe, pipe_count, Ids> kIds{{
    {transcendental, kTranscendentalIds},
    {vector, kValuIds},
    {scalar, kSaluIds},
}};

/// `pipe_count` for what is no ALU instruction.
Pipe pipe_of(Unit unit) {
  if (unit == Unit::transcendental) return transcendental;
  if (mir::is_vector_alu(unit)) return vector;
  return unit == Unit::salu ? scalar : pipe_count;
}

/// The latest ALU write of a register.
struct Write {
  uint32_t serial = 0;  ///< Within its pipe, from 1.
  uint32_t ready = 0;   ///< The cycle from which it can be read without a stall.
  Pipe pipe = vector;
};

class DelayInserter {
 public:
  explicit DelayInserter(mir::Function& fn) : fn_(fn), latencies_(model::timing_model(fn.target).alu) {}

  void run(mir::BlockId id) {
    mir::Block& block = fn_[id];
    // What is in the pipelines is known only if the wave can come from the block before.
    if (std::ranges::count(block.wave_predecessors, mir::BlockId(id.index - 1)) == 0) done_ = issued_;
    out_.clear();
    open_ = nullptr;
    mir::for_each_issue(fn_, block, [&](mir::Issue issue) {
      const Pipe pipe = pipe_of(issue[0]->info().unit);
      // The scalar unit reads no SGPR while the VALU has one to write.
      if (pipe == scalar && reads_sgpr(*issue[0])) await(last_sgpr_write_);
      if (pipe != pipe_count) {
        delay(issue, pipe);
        record(issue, pipe);
      } else if (awaits_vgpr_writes(*issue[0])) {
        done_ = issued_;
      } else {
        if (awaits(*issue[0], depctr::kVaSdst)) await(last_sgpr_write_);
        if (awaits(*issue[0], depctr::kVaVcc)) await(last_vcc_write_);
        if (awaits(*issue[0], depctr::kSaSdst)) done_[scalar] = issued_[scalar];
      }
      for (mir::Inst* inst : issue) out_.push_back(inst);
      ++since_open_;
      cycle_ += !issue[0]->is_branch();
    });
    if (out_.size() != block.insts.size()) block.insts = out_;
  }

 private:
  static bool reads_sgpr(const mir::Inst& inst) {
    return std::ranges::any_of(
        inst.uses(), [](const mir::Operand& use) { return use.is_register() && use.reg < isa::kVcc; });
  }

  void await(const Write& write) {
    done_[write.pipe] = std::max(done_[write.pipe], write.serial);
    cycle_ = std::max(cycle_, write.ready);
  }

  void delay(mir::Issue issue, Pipe reader) {
    std::array<Write, pipe_count> latest{};
    for (const mir::Inst* inst : issue) {
      mir::for_each_read(*inst, fn_.target, [&](RegisterRange range) {
        for (unsigned code = range.first; code < range.end; ++code) {
          const Write& write = writes_[code];
          if (write.serial > latest[write.pipe].serial) latest[write.pipe] = write;
        }
      });
    }
    std::array<unsigned, pipe_count> codes{};
    size_t count = 0;
    for (const Write& write : latest) {
      if (write.serial <= done_[write.pipe] || write.ready <= cycle_) continue;
      // Each pipe is in order, so the instructions before this one are done as well.
      done_[write.pipe] = write.serial;
      const unsigned stall = write.ready - std::exchange(cycle_, write.ready);
      const unsigned later = write.pipe == scalar ? stall - 1 : issued_[write.pipe] - write.serial;
      // The scalar unit waits for the VALU's results before it issues.
      const bool interlocked = reader == scalar && write.pipe != scalar;
      if (!interlocked && later < kIds[write.pipe].count) codes[count++] = kIds[write.pipe].first + later;
    }
    if (count != 0) emit(codes[0], codes[1]);
  }

  void emit(unsigned first, unsigned second) {
    if (second == 0 && open_ != nullptr && since_open_ <= kMaxSkip) {
      std::exchange(open_, nullptr)->modifiers.offset |= since_open_ << kSkipShift | first << kSecondIdShift;
      return;
    }
    out_.push_back(create_with_immediate(fn_, isa::Op::s_delay_alu, first | second << kSecondIdShift));
    open_ = second == 0 ? out_.back() : nullptr;
    since_open_ = 0;
  }

  void record(mir::Issue issue, Pipe pipe) {
    const Write write{++issued_[pipe], cycle_ + latency_of(*issue[0], latencies_), pipe};
    for (const mir::Inst* inst : issue) {
      mir::for_each_write(*inst, fn_.target, [&](RegisterRange range) {
        std::fill(writes_.begin() + range.first, writes_.begin() + range.end, write);
        if (pipe != vector || range.first > isa::kVccHi.code) return;
        (range.first < isa::kVcc.code ? last_sgpr_write_ : last_vcc_write_) = write;
      });
    }
  }

  mir::Function& fn_;
  model::AluLatencies latencies_;
  mir::InstList out_;
  std::array<Write, isa::Reg::kEnd> writes_{};
  std::array<uint32_t, pipe_count> issued_{};
  std::array<uint32_t, pipe_count> done_{};  ///< The serial of the last that is known to have finished.
  Write last_sgpr_write_;                    ///< By the VALU.
  Write last_vcc_write_;
  uint32_t cycle_ = 0;
  mir::Inst* open_ = nullptr;  ///< The last s_delay_alu, if it has room for a second dependence.
  size_t since_open_ = 0;
};

}  // namespace

unsigned latency_of(const mir::Inst& inst, model::AluLatencies latencies) {
  const isa::InstInfo& row = inst.info();
  switch (pipe_of(row.unit)) {
    case transcendental: return latencies.transcendental;
    case vector: return latencies.valu;
    case scalar:
      return row.uses[0].type == isa::DataType::f32 || row.uses[0].type == isa::DataType::f16
                 ? latencies.salu_float
                 : latencies.salu;
    default: return 1;
  }
}

void insert_alu_delays(mir::Function& fn) {
  if (!isa::is_available(isa::Op::s_delay_alu, fn.target)) return;
  DelayInserter inserter(fn);
  for (const mir::BlockId block : fn.blocks.ids()) inserter.run(block);
}

}  // namespace lanewise::codegen
