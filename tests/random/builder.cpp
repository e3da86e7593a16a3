#include "builder.h"

#include <utility>

#include "support/format.h"

namespace lanewise::random {

std::string Signature::result_type() const {
  if (result == Result::hash_and_value) return format_text("{{ i32, {} }}", value);
  return result == Result::hash ? "i32" : "void";
}

void Builder::add_line(fmt::string_view format, fmt::format_args args) {
  lines_.append("  ").append(fmt::vformat(format, args)).append("\n");
}

Value Builder::add_value(Type type, fmt::string_view format, fmt::format_args args) {
  Value value{type, "%v" + std::to_string(names_++)};
  line("{} = {}", value.name, fmt::vformat(format, args));
  return value;
}

Value Builder::value_of(unsigned step) const { return {fn_.steps[step].type, "$" + std::to_string(step)}; }

Value Builder::close(const Value& result) {
  const unsigned step = fn_.steps.size();
  fn_.steps.push_back({.type = result.type, .text = std::exchange(lines_, {}), .result = result.name});
  fn_.blocks[block].steps.push_back(step);
  notes_.push_back({.uniform = uniform});
  return value_of(step);
}

Value Builder::publish(const Value& result) {
  scope.push_back(fn_.steps.size());
  return close(result);
}

void Builder::close_effect() {
  close({});
  last_step().has_effect = true;
}

Value Builder::phi(Type type) { return close({type, "%v" + std::to_string(names_++)}); }

Value Builder::binary(const char* operation, const Value& left, const Value& right) {
  return emit(left.type, "{} {}, {}", operation, left, right.name);
}

Value Builder::compare(const char* predicate, const Value& left, const Value& right) {
  return emit(left.type.integers(1), "{}cmp {} {}, {}", left.type.is_float() ? "f" : "i", predicate, left,
              right.name);
}

Value Builder::select(const Value& condition, const Value& if_true, const Value& if_false) {
  return emit(if_true.type, "select {}, {}, {}", condition, if_true, if_false);
}

Value Builder::cast(const char* operation, const Value& value, Type type) {
  return value.type == type ? value : emit(type, "{} {} to {}", operation, value, type);
}

Value Builder::resize(const Value& value, unsigned bits, bool is_signed) {
  return cast(bits < value.type.bits ? "trunc"
              : is_signed            ? "sext"
                                     : "zext",
              value, value.type.integers(bits));
}

Value Builder::intrinsic(Type type, std::string_view name, std::initializer_list<Value> operands) {
  std::string list;
  for (const Value& operand : operands) list += format_text("{}{}", list.empty() ? "" : ", ", operand);
  return emit(type, "call {} @llvm.{}({})", type, name, list);
}

Value Builder::offset(const Value& base, const Value& bytes) {
  return emit(base.type, "getelementptr {}i8, {}, {}", dice_.among({"", "inbounds ", "inbounds nuw "}), base,
              bytes);
}

void Builder::step() {
  uniform = dice_.percent(recipe_.uniform_percent);
  if (dice_.percent(recipe_.memory_percent)) {
    memory_step();
  } else if (!recipe_.callees.empty() && dice_.percent(recipe_.call_percent)) {
    const Signature& callee = recipe_.callees[dice_.below(recipe_.callees.size())];
    Value target{pointer(Space::flat), format_text("@f?{}", callee.functions.front())};
    if (callee.functions.size() > 1)
      target = select(condition(), target, {target.type, format_text("@f?{}", callee.functions.back())});
    call_step(callee, target.name, bounded(kWord, 3));
  } else if (dice_.percent(12)) {
    publish(comparison(number_type()));
  } else {
    publish(operation(any_type()));
  }
}

}  // namespace lanewise::random
