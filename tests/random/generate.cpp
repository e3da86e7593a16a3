#include "generate.h"

#include <algorithm>
#include <numeric>

#include "body.h"
#include "support/format.h"

namespace lanewise::random {
namespace {

class Generator {
 public:
  Generator(uint64_t seed, Features features) : dice_(seed), features_(features) { program_.seed = seed; }

  Program make() {
    choose_options();
    choose_recipe();
    if (features_.narrow) crowd_with_narrow_values();
    if (dice_.percent(18) || features_.calls) {
      for (unsigned count = dice_.between(1, 2); count > 0; --count) add_callees();
    }
    if (features_.calls) recipe_.call_percent = 20;
    add_kernel();
    if (uses_stack_ || !recipe_.callees.empty()) make_room_for_abi();
    return std::move(program_);
  }

 private:
  void choose_options() {
    CompileOptions& options = program_.options;
    options.processor = features_.processor->name;
    options.verify = true;
    options.wave_size = dice_.percent(50) && features_.processor->features.has(Feature::wave32) ? 32 : 64;
    if (features_.processor->features.has(Feature::buffer_addr64) && dice_.percent(50))
      options.features = {"-flat-for-global"};
    options.optimization_level = dice_.among({0, 1, 2, 2, 3, 3});
    const auto cap = [&](unsigned chance) -> std::optional<uint32_t> {
      const uint32_t registers = dice_.among({16U, 16U, 16U, dice_.between(16, 24), dice_.between(16, 64)});
      return dice_.percent(chance) && features_.caps ? std::optional(registers) : std::nullopt;
    };
    options.max_sgprs = cap(size_.held > 8 ? 80 : 55);
    options.max_vgprs = cap(size_.held > 8 ? 80 : 55);
    options.spill_to_lds = dice_.percent(20) && features_.caps;
    program_.requires_group_size = options.spill_to_lds || dice_.percent(10);
    program_.group_size = dice_.percent(4) ? 1 : dice_.between(2, *options.wave_size + 12);
    const unsigned more = program_.requires_group_size ? program_.group_size : dice_.between(1, 9);
    program_.work_items = program_.group_size + (dice_.percent(20) ? more : 0);
  }

  /// The calling convention names registers past the lowest caps, and those are rightly refused.
  void make_room_for_abi() {
    constexpr uint32_t kAbiRegisters = 32;
    for (std::optional<uint32_t>* cap : {&program_.options.max_sgprs, &program_.options.max_vgprs})
      if (*cap) **cap += kAbiRegisters;
  }

  Type random_type() {
    Type type = integer(dice_.among({1, 8, 16, 16, 32, 32, 64, 64}));
    if (dice_.percent(30)) type = floating(dice_.among({16, 32, 32, 64}));
    if (dice_.percent(12))
      type = integer(dice_.among({24U, 48U, 96U, 128U, dice_.between(2, 64), dice_.between(65, 200)}));
    if (dice_.percent(type.bits % 8 == 0 || type.bits == 1 ? 25 : 5) && type.bits <= 64)
      type.count = dice_.percent(80) ? dice_.between(2, 4) : dice_.among({5, 8, 8, 16});
    type.aggregate = dice_.percent(5) && type.total_bits() <= 128;
    return type;
  }

  void choose_recipe() {
    recipe_.types = {kWord};
    for (unsigned count = dice_.below(4); count > 0; --count) {
      recipe_.types.push_back(random_type());
      if (dice_.percent(40)) recipe_.types.push_back(recipe_.types.back().element());
    }
    program_.window = recipe_.window = dice_.among({16, 16, 32, 32, 64, 128});
    recipe_.uniform_percent = dice_.among({10, 30, 50, 70, 90});
    recipe_.memory_percent = dice_.among({0, 10, 25, 50});
    for (unsigned i = 0; i < recipe_.window; ++i) program_.table += format_text("\\{:02X}", dice_.below(256));
  }

  void crowd_with_narrow_values() {
    const std::array narrow{integer(8), integer(8), integer(16), floating(16)};
    recipe_.types.resize(std::min<size_t>(recipe_.types.size(), 2));
    for (unsigned count = 0; count < 6; ++count) recipe_.types.push_back(narrow[dice_.below(narrow.size())]);
    recipe_.uniform_percent = 10;
    recipe_.held_word_percent = 10;
    size_ = {dice_.between(2, 6), 6, dice_.among({4U, 16U, 40U}),
             features_.calls ? dice_.between(60, 160) : dice_.between(16, 70)};
    CompileOptions& options = program_.options;
    options.optimization_level = dice_.between(1, 3);
    if (features_.caps) options.max_vgprs = dice_.between(16, 20);
  }

  Size random_size() {
    const unsigned roll = dice_.below(1000);
    if (roll < 12) return {dice_.between(1, 8), 4, 24, dice_.between(100, 300)};
    if (roll < 18) return {dice_.between(30, 80), 4, 4, dice_.below(30)};
    if (roll < 80) return {dice_.between(3, 5), 1, 36, dice_.between(6, 12)};
    if (roll < 330) return {dice_.between(1, 7), 4, 6, dice_.between(12, 36)};
    if (roll < 480) return {dice_.between(1, 2), 16, 2, 2};
    if (roll < 680) return {dice_.between(6, 16), 1, 2, 2};
    return {dice_.between(3, 8), 4, 3, dice_.between(1, 8)};
  }

  /// A window in the frame, sometimes at the end of a large one.
  void add_slot(Function& fn, Builder& b) {
    const unsigned before = dice_.percent(20) ? 16 * dice_.among({1, 30, 255, 256, 600}) : 0;
    const Value slot{pointer(Space::scratch), format_text("%slot{}", fn.steps.size())};
    if (dice_.percent(20) && features_.stack) {
      uses_stack_ = true;
      const Value size = b.binary("add", b.bounded(kWord, 64), number(kWord, before + recipe_.window));
      b.line("{} = alloca i8, {}, align {}, addrspace(5)", slot.name, size, dice_.among({16, 16, 128}));
    } else {
      fn.prologue += format_text("  {} = alloca [{} x i8], align {}, addrspace(5)\n", slot.name,
                                 before + recipe_.window, dice_.among({16, 16, 16, 64}));
    }
    add_window(b, before == 0 ? slot : b.offset(slot, number(kWord, before)));
  }

  static void add_window(Builder& b, const Value& window) {
    b.fill(window);
    b.publish(window);
  }

  /// What every function needs to make any call.
  void prepare_calls(Function& fn, Builder& b) {
    fn.prologue += "  %returned = alloca i32, addrspace(5)\n";
    add_slot(fn, b);
  }

  void add_callees() {
    Signature signature;
    for (unsigned count = dice_.percent(8) ? dice_.between(20, 40) : dice_.between(1, 5); count > 0;
         --count) {
      signature.parameters.push_back(dice_.percent(20) ? pointer(dice_.among({Space::flat, Space::scratch}))
                                                       : dice_.among(recipe_.types));
    }
    signature.copies_window = dice_.percent(25);
    signature.result = static_cast<Signature::Result>(dice_.below(3));
    signature.value = dice_.among(recipe_.types);
    signature.cycles = dice_.percent(20) && features_.stack;
    signature.functions.resize(dice_.percent(45) && features_.stack ? 2 : 1);
    std::iota(signature.functions.begin(), signature.functions.end(), program_.functions.size());
    for (size_t count = signature.functions.size(); count > 0; --count) add_callee(signature);
    recipe_.callees.push_back(signature);
  }

  std::string add_parameters(const Signature& signature, Builder& b) const {
    std::string list =
        signature.result == Signature::Result::through_pointer ? "ptr addrspace(5) sret(i32) %result, " : "";
    list += "i32 %zero, i32 %depth";
    b.publish({kWord, "%depth"});
    for (size_t i = 0; i < signature.parameters.size(); ++i) {
      const Value parameter{signature.parameters[i], format_text("%p{}", i)};
      list += format_text(", {}", parameter);
      b.publish(parameter);
    }
    if (signature.copies_window) {
      list += format_text(", ptr addrspace(5) byval([{} x i8]) align 16 %copy", recipe_.window);
      b.publish({pointer(Space::scratch), "%copy"});
    }
    return list;
  }

  static std::string return_from(const Signature& signature, Builder& b, const Value& hash) {
    const std::string type = signature.result_type();
    if (signature.result == Signature::Result::hash) return format_text("ret {}", hash);
    if (signature.result == Signature::Result::through_pointer)
      return format_text("store {}, ptr addrspace(5) %result\n  ret void", hash);
    const Value value = b.close(b.pick(signature.value));
    const Value half = b.emit({}, "insertvalue {} poison, {}, 0", type, hash);
    const Value pair = b.close(b.emit({}, "insertvalue {} {}, {}, 1", type, half.name, value));
    b.last_step().essential = true;
    return format_text("ret {} {}", type, pair.name);
  }

  /// Passes on new values and the function's own pointers. In a cycle, `%depth` is not 0 here.
  std::string tail_call(const Signature& signature, Builder& b, const Value& hash) {
    const bool returns_nothing = signature.result == Signature::Result::through_pointer;
    std::string arguments = returns_nothing ? "ptr addrspace(5) sret(i32) %result, i32 %zero" : "i32 %zero";
    const auto keep = [&](const Value& value) {
      const Value kept = b.close(value);
      b.last_step().essential = true;
      return kept;
    };
    arguments +=
        format_text(", {}", keep(b.binary("sub", {kWord, "%depth"}, number(kWord, signature.cycles))));
    bool is_small = !signature.copies_window && signature.parameters.size() <= 5;
    for (size_t i = 0; i < signature.parameters.size(); ++i) {
      const Type type = signature.parameters[i];
      const bool is_pointer = type == pointer(Space::flat) || type == pointer(Space::scratch);
      is_small &= is_pointer || type == kWord;
      arguments += format_text(", {}", is_pointer      ? Value{type, format_text("%p{}", i)}
                                       : type == kWord ? b.close(b.binary("xor", hash, b.pick(type)))
                                                       : b.close(b.pick(type)));
    }
    if (signature.copies_window)
      arguments += format_text(", ptr addrspace(5) byval([{} x i8]) align 16 %copy", recipe_.window);

    const std::string first = format_text("@f?{}", signature.functions.front());
    const std::string last = format_text("@f?{}", signature.functions.back());
    std::string target = signature.cycles && dice_.percent(50) ? last : first;
    if (signature.cycles && is_small && dice_.percent(50))
      target =
          keep(b.select(b.condition(), {pointer(Space::flat), first}, {pointer(Space::flat), last})).name;
    const std::string type = signature.result_type();
    const std::string call =
        format_text("{} call {} {}({})", dice_.percent(60) ? "musttail" : "tail", type, target, arguments);
    if (returns_nothing) return call + "\n  ret void";
    return format_text("%tail{0} = {1}\n  ret {2} %tail{0}", b.block, call, type);
  }

  void add_callee(const Signature& signature) {
    const unsigned index = program_.functions.size();
    Function fn{.blocks = {{}}};
    Builder b(dice_, recipe_, fn);
    fn.header =
        format_text("define internal {} @f?{}({}) {}{{\n", signature.result_type(), index,
                    add_parameters(signature, b), dice_.percent(60) || features_.calls ? "noinline " : "");
    b.uniform = true;
    b.publish({kWord, "%zero"});
    const bool recurses = dice_.percent(35) && features_.stack;
    if (recurses || !recipe_.callees.empty() || dice_.percent(30)) prepare_calls(fn, b);
    if (recurses || signature.cycles) {
      const std::string type = signature.result_type();
      fn.prologue += format_text(
          "  %ends = icmp eq i32 %depth, 0\n  br i1 %ends, label %end, label %b0\nend:\n  {}\nb0:\n",
          type == "void" ? "store i32 7, ptr addrspace(5) %result\n  ret void"
                         : "ret " + type + " zeroinitializer");
    } else {
      fn.header += "b0:\n";
    }
    if (recurses)
      b.call_step(signature, format_text("@f?{}", index),
                  b.binary("sub", {kWord, "%depth"}, number(kWord, 1)));
    const bool may_pass_on = signature.cycles || index != signature.functions.front();
    make_body(dice_, recipe_, {dice_.between(1, 5), 3, 2, dice_.percent(10) ? 20U : 1U}, fn, b,
              [&](const Value& hash) {
                return may_pass_on && dice_.percent(60) ? tail_call(signature, b, hash)
                                                        : return_from(signature, b, hash);
              });
    program_.functions.push_back(std::move(fn));
  }

  void add_inputs(Builder& b, const Value& id) {
    b.uniform = true;
    b.publish({kWord, "%group"});
    b.publish({integer(64), "%y"});
    b.publish({kWord, "%x"});
    const Value input{pointer(Space::global, true), "%in"};
    b.publish(input);
    b.publish({pointer(Space::constant, true), dice_.among({"%constants", "@table?"})});
    b.uniform = false;
    b.publish(id);
    const Value place =
        b.binary("and", b.binary("mul", id, number(kWord, 48)), number(kWord, kInputBytes / 2 - 16));
    const Value own_input = b.publish(b.offset(input, place));
    b.publish(b.emit(kWord, "load i32, {}", own_input));
  }

  void add_kernel() {
    Function fn{.blocks = {{}}};
    Builder b(dice_, recipe_, fn);
    const Value local_id{kWord, "%lid"};
    // A lone work-item may write through a uniform address.
    const Value id =
        b.close(program_.work_items == 1
                    ? Value{kWord, "%group"}
                    : b.binary("add", b.binary("mul", {kWord, "%group"}, number(kWord, program_.group_size)),
                               local_id));
    b.last_step().essential = true;
    add_inputs(b, id);
    const Value stride = number(kWord, output_stride(recipe_.window));
    const Value output = b.publish(b.offset({pointer(Space::global), "%out"}, b.binary("mul", id, stride)));
    if (dice_.percent(30)) b.publish(b.offset(output, number(kWord, recipe_.window)));
    if (recipe_.memory_percent != 0) {
      if (dice_.percent(40))
        add_window(b, b.offset({pointer(Space::local), "@lds?"},
                               b.binary("mul", local_id, number(kWord, recipe_.window))));
      for (unsigned count = dice_.below(3); count > 0; --count) add_slot(fn, b);
    }
    if (!recipe_.callees.empty()) prepare_calls(fn, b);
    make_body(dice_, recipe_, size_, fn, b, [&](const Value& hash) {
      b.line("store {}, {}", hash, b.offset(output, number(kWord, 2 * recipe_.window)));
      b.close_effect();
      return "ret void";
    });
    program_.functions.push_back(std::move(fn));
  }

  Dice dice_;
  Features features_;
  Size size_ = random_size();
  Recipe recipe_;
  Program program_;
  bool uses_stack_ = false;
};

}  // namespace

Program generate(uint64_t seed, Features features) { return Generator(seed, features).make(); }

}  // namespace lanewise::random
