#pragma once

// Makes the steps of one function from the values that are in scope.

#include <optional>

#include "program.h"

namespace lanewise::random {

/// A function takes `%zero` and `%depth` first, and gives back its hash.
struct Signature {
  enum class Result : uint8_t { hash, hash_and_value, through_pointer };

  std::vector<Type> parameters;
  bool copies_window = false;  ///< A last parameter is `byval`.
  Result result = Result::hash;
  bool cycles = false;  ///< Its functions may end with tail calls to each other.
  Type value;
  std::vector<unsigned> functions;  ///< Those that have this signature.

  std::string result_type() const;
};

/// What one program is made of. Leaving most things out of each makes the rest meet more often
/// (Groce and others, "Swarm Testing", 2012).
struct Recipe {
  std::vector<Type> types;
  unsigned window = 0;
  unsigned uniform_percent = 0;
  unsigned memory_percent = 0;
  unsigned call_percent = 7;
  unsigned held_word_percent = 60;  ///< The other held values are of any of the types.
  std::vector<Signature> callees;
};

class Builder {
 public:
  Builder(Dice& dice, const Recipe& recipe, Function& fn) : dice_(dice), recipe_(recipe), fn_(fn) {}

  unsigned block = 0;
  std::vector<unsigned> scope;  ///< The steps that the next may use.
  bool uniform = false;         ///< The next step uses only values that are likely to be uniform.

  // Lines gather until a step is closed.
  template <typename... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    add_line(format, fmt::make_format_args(args...));
  }
  template <typename... Args>
  Value emit(Type type, fmt::format_string<Args...> format, Args&&... args) {
    return add_value(type, format, fmt::make_format_args(args...));
  }
  /// Closes a step that only the caller refers to.
  Value close(const Value& result);
  /// Closes a step and puts it in scope.
  Value publish(const Value& result);
  void close_effect();
  Value phi(Type type);
  Step& last_step() { return fn_.steps.back(); }
  Value value_of(unsigned step) const;
  bool is_used(unsigned step) const { return notes_[step].used; }
  bool is_uniform(unsigned step) const { return notes_[step].uniform; }

  Value binary(const char* operation, const Value& left, const Value& right);
  Value compare(const char* predicate, const Value& left, const Value& right);
  Value select(const Value& condition, const Value& if_true, const Value& if_false);
  Value cast(const char* operation, const Value& value, Type type);
  Value resize(const Value& value, unsigned bits, bool is_signed = false);
  Value intrinsic(Type type, std::string_view name, std::initializer_list<Value> operands);
  Value offset(const Value& base, const Value& bytes);

  // values.cpp
  Type any_type() { return dice_.among(recipe_.types); }
  Type number_type() { return any_type().member(); }
  /// The type of a value in scope, if it is a pointer, or else any.
  Type carried_type();
  /// Something of this type. A pointer must have one of its type in scope.
  Value pick(Type type);
  Value pick_variable(Type type);
  Value condition();
  /// A value below `limit`.
  Value bounded(Type type, unsigned limit);
  /// A word that depends on every bit of the value, or for a pointer on some of what it points to.
  Value digest(const Value& value);

  /// Makes one random step.
  void step();
  // memory.cpp
  void load_step();
  void call_step(const Signature& callee, const std::string& target, const Value& depth);
  /// Gives a new window its contents.
  void fill(const Value& window);

 private:
  struct Note {
    bool uniform = false;
    bool used = false;
  };

  void add_line(fmt::string_view format, fmt::format_args args);
  Value add_value(Type type, fmt::string_view format, fmt::format_args args);

  // values.cpp
  template <typename Accept>
  std::optional<Value> find(Accept accept);
  std::optional<Value> find_pointer(bool writable);
  Value without_nan_bits(const Value& value);
  Value as_integer(const Value& value);
  Value convert(const Value& value, Type type);
  Value convert_elements(const Value& value, Type type);
  Value float_to_integer(const Value& value, Type type);
  Value element_index(Type vector);
  Value assemble(Type type);

  // arithmetic.cpp
  Value operation(Type type);
  Value comparison(Type operands);
  Value integer_operation(Type type);
  Value integer_intrinsic(Type type);
  Value narrowed(Type type);
  Value division(Type type);
  Value shift(Type type);
  Value float_operation(Type type);
  Value float_operand(Type type);
  Value vector_operation(Type type);

  // memory.cpp
  struct Address {
    Value pointer;
    unsigned alignment;
  };
  Type memory_type();
  Address address(const Value& window, unsigned bytes, unsigned alignment);
  void memory_step();
  void store_step(const Value& window);
  void transfer_step(const Value& window);
  void atomic_step(const Value& window);
  void strided_step(const Value& window);
  Value use_temporary(unsigned depth);
  void pointer_step(const Value& window);

  Dice& dice_;
  const Recipe& recipe_;
  Function& fn_;
  std::vector<Note> notes_;
  std::string lines_;
  unsigned names_ = 0;
  unsigned temporaries_ = 0;
};

template <typename Accept>
std::optional<Value> Builder::find(Accept accept) {
  std::vector<unsigned> found;
  for (const unsigned step : scope)
    if ((!uniform || notes_[step].uniform) && accept(fn_.steps[step].type)) found.push_back(step);
  if (found.empty()) return std::nullopt;
  const size_t reach = dice_.percent(50) ? std::min<size_t>(found.size(), 3) : found.size();
  const unsigned step = found[found.size() - 1 - dice_.skewed(reach)];
  notes_[step].used = true;
  return value_of(step);
}

}  // namespace lanewise::random
