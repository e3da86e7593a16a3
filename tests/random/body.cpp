// Every edge that leads back is bounded. If its target dominates it, it counts that loop's turns, which keeps
// uniform loops uniform. Otherwise, and in deep nests, it burns fuel that the whole function shares.

#include "body.h"

#include <algorithm>
#include <bit>

#include "flow.h"
#include "support/format.h"

namespace lanewise::random {
namespace {

using Exit = Node::Exit;

constexpr unsigned kDeepestCountedLoop = 3;

/// What a block has at its end.
struct State {
  std::vector<unsigned> scope;
  Value hash = number(kWord, 1);
  Value fuel = number(kWord, 0);
  Value turns;               ///< Completed by the loop that this block heads.
  Value next_turn;           ///< Of the loop that this block leads back to.
  bool tests_turns = false;  ///< Its first successor is reached only while turns are left.
  std::vector<unsigned> phis;
};

class BodyMaker {
 public:
  BodyMaker(Dice& dice, const Recipe& recipe, Size size, Function& fn, Builder& builder)
      : dice_(dice),
        recipe_(recipe),
        size_(size),
        fn_(fn),
        b_(builder),
        nodes_(random_flow(dice, size.blocks)),
        states_(nodes_.size()) {}

  void make(const std::function<std::string(const Value&)>& leave) {
    fn_.blocks.resize(nodes_.size());
    for (unsigned index = 0; index < nodes_.size(); ++index) {
      b_.block = index;
      index == 0 ? hold_values() : enter(index);
      const size_t first = b_.scope.size() - (index == 0 ? 0 : states_[index].phis.size());
      for (unsigned count = dice_.below(size_.steps + 1); count > 0; --count) b_.step();
      fn_.blocks[index].successors = nodes_[index].successors;
      if (nodes_[index].exit != Exit::ret) terminate(index);
      observe(index, first);
      if (nodes_[index].exit == Exit::ret) fn_.blocks[index].terminator = leave(states_[index].hash);
      states_[index].scope = b_.scope;
    }
    for (unsigned index = 0; index < nodes_.size(); ++index) connect(index);
  }

 private:
  static unsigned step_of(const Value& value) { return operands_in(value.name).front(); }

  Value essential(Value value) {
    b_.last_step().essential = true;
    return value;
  }

  bool is_counted(unsigned from, unsigned header) const {
    return header <= from && dominates(nodes_, header, from) &&
           nodes_[header].loop_depth <= kDeepestCountedLoop;
  }

  void hold_values() {
    const size_t first = b_.scope.size();
    for (unsigned i = 0; i < size_.held; ++i) {
      b_.uniform = dice_.percent(recipe_.uniform_percent);
      if (dice_.percent(25)) {
        b_.load_step();
      } else {
        const Type type = dice_.percent(recipe_.held_word_percent) ? kWord : b_.number_type().element();
        const char* operation = type.is_float() ? "fadd" : dice_.among({"add", "sub", "xor", "mul"});
        b_.publish(b_.binary(operation, b_.pick_variable(type), b_.pick(type)));
      }
    }
    held_.assign(b_.scope.begin() + first, b_.scope.end());
    states_[0].fuel = number(kWord, dice_.between(2, 9));
  }

  void enter(unsigned index) {
    const Node& node = nodes_[index];
    State& state = states_[index];
    b_.scope = states_[node.dominator].scope;
    const bool joins = node.predecessors.size() > 1;
    state.hash = joins ? b_.phi(kWord) : states_[node.dominator].hash;
    state.fuel = joins ? essential(b_.phi(kWord)) : states_[node.dominator].fuel;
    if (joins) threads_.push_back({index, step_of(state.hash), step_of(state.fuel)});
    if (std::ranges::any_of(node.predecessors, [&](unsigned from) { return is_counted(from, index); })) {
      b_.uniform = true;
      state.turns = essential(b_.phi(kWord));
      b_.scope.push_back(step_of(state.turns));
    }
    for (unsigned count = joins || dice_.percent(15) ? dice_.below(size_.phis + 1) : 0; count > 0; --count) {
      b_.uniform = dice_.percent(recipe_.uniform_percent);
      state.phis.push_back(step_of(b_.phi(b_.carried_type())));
    }
    b_.scope.insert(b_.scope.end(), state.phis.begin(), state.phis.end());
  }

  /// Adds to the hash most of the block's values that nothing uses yet, and some older ones.
  void observe(unsigned index, size_t first) {
    const bool returns = nodes_[index].exit == Exit::ret;
    Value& hash = states_[index].hash;
    for (size_t i = 0; i < b_.scope.size(); ++i) {
      const unsigned step = b_.scope[i];
      const bool is_held = index + 1 == size_.blocks && std::ranges::binary_search(held_, step);
      const bool is_window = fn_.steps[step].type.is_pointer() && !fn_.steps[step].type.shared;
      const unsigned chance = i >= first ? (b_.is_used(step) ? 10
                                            : returns        ? 100
                                                             : 70)
                              : returns  ? (is_window ? 60 : 25 * 20 / (20 + b_.scope.size()))
                                         : 0;
      if (!is_held && !dice_.percent(chance)) continue;
      const Value scaled = b_.binary("mul", hash, number(kWord, 33));
      hash = b_.close(b_.binary("add", scaled, b_.digest(b_.value_of(step))));
    }
  }

  Value has_turns(const Value& turns) {
    const Value limit = dice_.percent(60) ? number(kWord, dice_.between(1, 4)) : b_.bounded(kWord, 4);
    return b_.compare("ult", turns, limit);
  }

  /// Whether the edge back to `header` may be taken once more.
  Value may_repeat(unsigned index, unsigned header) {
    State& state = states_[index];
    if (is_counted(index, header)) return essential(b_.close(has_turns(states_[header].turns)));
    state.fuel = essential(b_.close(b_.binary("sub", state.fuel, number(kWord, 1))));
    return essential(b_.close(b_.compare("sgt", state.fuel, number(kWord, 0))));
  }

  Value and_maybe_more(const Value& guard) {
    if (dice_.percent(50)) return guard;
    const Value more = b_.close(b_.condition());
    return essential(b_.close(b_.binary("and", guard, more)));
  }

  void set_branch(Block& block, Value condition, unsigned if_true, unsigned if_false) {
    if (dice_.percent(30)) {
      condition = essential(b_.close(b_.binary("xor", condition, number(kBool, 1))));
      std::swap(if_true, if_false);
    }
    block.terminator = format_text("br {}, label %b{}, label %b{}", condition, if_true, if_false);
  }

  /// Whether every path from the header to this block has passed the header's test.
  bool is_tested_above(unsigned index, unsigned header) const {
    if (header == index || !is_counted(index, header) || !states_[header].tests_turns) return false;
    const unsigned inside = nodes_[header].successors[0];
    return nodes_[inside].predecessors.size() == 1 && dominates(nodes_, inside, index);
  }

  void branch(unsigned index) {
    Block& block = fn_.blocks[index];
    const unsigned first = block.successors[0];
    const unsigned second = block.successors[1];
    block.safe_jumps = {first};
    if (second <= index) {
      if (is_tested_above(index, second)) {
        block.successors = {second};
      } else {
        set_branch(block, and_maybe_more(may_repeat(index, second)), second, first);
      }
    } else if (!states_[index].turns.name.empty() && first != second && dice_.percent(50)) {
      states_[index].tests_turns = true;
      block.safe_jumps = {second};
      set_branch(block, and_maybe_more(essential(b_.close(has_turns(states_[index].turns)))), first, second);
    } else {
      block.safe_jumps.push_back(second);
      set_branch(block, b_.close(b_.condition()), first, second);
    }
  }

  void multiway(unsigned index) {
    Block& block = fn_.blocks[index];
    const unsigned cases = block.successors.size() - 1;
    const Type type = integer(dice_.among({8, 16, 32, 32, 32, 64}));
    const int64_t stride = dice_.among({1, 1, 1, 3, -7});
    const int64_t base = dice_.among<int64_t>({0, 0, -2, 120, 0x7ffffffe, 0xfffffffe});
    Value choice =
        b_.close(b_.binary("and", b_.pick_variable(type), number(type, std::bit_ceil(cases + 1) - 1)));
    if (block.successors.back() <= index)
      choice = b_.select(may_repeat(index, block.successors.back()), choice, number(type, cases));
    if (stride != 1) choice = b_.binary("mul", choice, number(type, stride));
    if (base != 0) choice = b_.binary("add", choice, number(type, base));
    block.terminator =
        format_text("switch {}, label %b{} [", essential(b_.close(choice)), block.successors[0]);
    for (unsigned i = 0; i < cases; ++i)
      block.terminator +=
          format_text(" {}, label %b{}", number(type, base + i * stride), block.successors[i + 1]);
    block.terminator += " ]";
    for (const unsigned successor : block.successors)
      if (successor > index) block.safe_jumps.push_back(successor);
  }

  void terminate(unsigned index) {
    Block& block = fn_.blocks[index];
    b_.uniform = dice_.percent(uniform_branches_);
    switch (nodes_[index].exit) {
      case Exit::branch: branch(index); break;
      case Exit::multiway: multiway(index); break;
      case Exit::never: {
        const Value nothing = b_.binary("and", b_.pick_variable(kWord), {kWord, "%zero"});
        set_branch(block, essential(b_.close(b_.compare("ne", nothing, number(kWord, 0)))),
                   block.successors[0], block.successors[1]);
        block.safe_jumps = {block.successors[1]};
        break;
      }
      default: block.terminator = "unreachable";
    }
    if (!block.successors.empty() && is_counted(index, block.successors.back())) {
      const Value& turns = states_[block.successors.back()].turns;
      states_[index].next_turn = essential(b_.close(b_.binary("add", turns, number(kWord, 1))));
    }
  }

  /// Gives the phis of a block their operands.
  void connect(unsigned index) {
    const auto thread = std::ranges::find(threads_, index, &Thread::block);
    for (const unsigned from : nodes_[index].predecessors) {
      const auto add = [&](unsigned phi, const Value& value) {
        fn_.steps[phi].incoming.emplace_back(from, value.name);
      };
      if (thread != threads_.end()) {
        add(thread->hash, states_[from].hash);
        add(thread->fuel, states_[from].fuel);
      }
      if (!states_[index].turns.name.empty())
        add(step_of(states_[index].turns),
            is_counted(from, index) ? states_[from].next_turn : number(kWord, 0));
      for (const unsigned phi : states_[index].phis) {
        const Type type = fn_.steps[phi].type;
        // Choosing among a loop's own phis makes swaps and cycles.
        const bool swaps = dominates(nodes_, index, from) && dice_.percent(30);
        b_.block = from;
        b_.scope = swaps ? states_[index].phis : states_[from].scope;
        b_.uniform = b_.is_uniform(phi);
        add(phi, b_.close(b_.pick(type)));
      }
    }
  }

  /// The phis that carry the hash and the fuel through a join.
  struct Thread {
    unsigned block;
    unsigned hash;
    unsigned fuel;
  };

  Dice& dice_;
  const Recipe& recipe_;
  Size size_;
  Function& fn_;
  Builder& b_;
  std::vector<Node> nodes_;
  std::vector<State> states_;
  std::vector<Thread> threads_;
  std::vector<unsigned> held_;
  unsigned uniform_branches_ = dice_.among({10, 50, 50, 80, 100});
};

}  // namespace

void make_body(Dice& dice, const Recipe& recipe, Size size, Function& fn, Builder& builder,
               const std::function<std::string(const Value&)>& leave) {
  BodyMaker(dice, recipe, size, fn, builder).make(leave);
}

}  // namespace lanewise::random
