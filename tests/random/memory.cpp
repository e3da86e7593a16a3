// Memory accesses and calls. A work-item writes only to windows of its own, so there is no race.

#include <algorithm>
#include <bit>

#include "builder.h"
#include "support/format.h"

namespace lanewise::random {

/// A type with no padding, that fits a window.
Type Builder::memory_type() {
  Type type = number_type();
  if (type.bits % 8 != 0 || (type.count != 0 && !std::has_single_bit(type.bits))) type = kWord;
  if (dice_.percent(25)) type = integer(dice_.among({8, 16, 32, 64}));
  if (dice_.percent(10)) type = kWord.with_count(dice_.among({2, 3, 4, 8, 16}));
  return type.total_bits() <= 8 * recipe_.window ? type : kWord;
}

Builder::Address Builder::address(const Value& window, unsigned bytes, unsigned alignment) {
  if (alignment == 0)
    alignment = dice_.percent(25) ? 1U << dice_.below(5) : std::min(std::bit_floor(bytes), 16U);
  const unsigned places = (recipe_.window - bytes) / alignment + 1;
  const unsigned fixed = dice_.percent(50) ? 0 : dice_.below(places);
  const Value index = bounded(integer(dice_.among({32, 32, 64})), places - fixed);
  Value place = emit(window.type, "getelementptr {}[{} x i8], {}, {}", dice_.among({"", "inbounds "}),
                     alignment, window, index);
  if (dice_.percent(8)) {
    // Out of the window and back, with an offset that may not fit an instruction.
    const int64_t far = dice_.among({-70000, -4096, -16, 16, 2048, 4096, 70000});
    place = emit(window.type, "getelementptr i8, {}, i32 {}", place, far);
    place = emit(window.type, "getelementptr i8, {}, i32 {}", place, fixed * alignment - far);
  } else if (fixed != 0) {
    place = offset(place, number(kWord, fixed * alignment));
  }
  return {place, alignment};
}

void Builder::load_step() {
  const std::optional<Value> window = find_pointer(false);
  if (!window) return;
  const Type type = memory_type();
  const unsigned bytes = type.total_bits() / 8;
  // Neighbours invite merging.
  const unsigned count = dice_.percent(25) ? std::min(dice_.between(2, 5), recipe_.window / bytes) : 1;
  const Address first = address(*window, bytes * count, 0);
  const Value base = close(first.pointer);
  for (unsigned i = 0; i < count; ++i) {
    const Value place = i == 0 ? base : offset(base, number(kWord, i * bytes));
    publish(emit(type, "load {}{}, {}, align {}", dice_.percent(4) ? "volatile " : "", type, place,
                 1U << std::countr_zero(first.alignment | i * bytes)));
  }
}

void Builder::store_step(const Value& window) {
  const Type type = memory_type();
  const unsigned bytes = type.total_bits() / 8;
  const unsigned count = dice_.percent(25) ? std::min(dice_.between(2, 4), recipe_.window / bytes) : 1;
  const Address first = address(window, bytes * count, 0);
  const Value base = close(first.pointer);
  for (unsigned i = 0; i < count; ++i) {
    const Value place = i == 0 ? base : offset(base, number(kWord, i * bytes));
    line("store {}{}, {}, align {}", dice_.percent(4) ? "volatile " : "", without_nan_bits(pick(type)), place,
         1U << std::countr_zero(first.alignment | i * bytes));
    close_effect();
  }
}

void Builder::transfer_step(const Value& window) {
  const unsigned most = dice_.between(1, recipe_.window);
  const Value size = bounded(integer(dice_.among({32, 64})), most + 1);
  const Address to = address(window, most, 0);
  const std::string target = format_text("{} align {} {}", window.type, to.alignment, to.pointer.name);
  const std::optional<Value> source = find_pointer(false);
  if (!source || dice_.percent(30)) {
    line("call void @llvm.memset({}, {}, {}, i1 false)", target, pick(integer(8)), size);
  } else {
    const Address from = address(*source, most, 0);
    line("call void @llvm.mem{}({}, {} align {} {}, {}, i1 false)", source->type.shared ? "cpy" : "move",
         target, source->type, from.alignment, from.pointer.name, size);
  }
  close_effect();
}

void Builder::atomic_step(const Value& window) {
  const Type type = integer(dice_.among({8, 16, 32, 32, 32, 64, 64}));
  const Value place = address(window, type.bits / 8, type.bits / 8).pointer;
  const char* scope = dice_.among({"", "syncscope(\"agent\") ", "syncscope(\"workgroup\") "});
  const char* ordering = dice_.among({"monotonic", "monotonic", "acquire", "seq_cst"});
  if (dice_.percent(25)) {
    const Value old =
        emit(type, "load atomic {}, {} {}{}, align {}", type, place, scope, ordering, type.bits / 8);
    const Value pair = emit({}, "cmpxchg {}, {}, {} {}{} monotonic", place,
                            select(condition(), old, pick(type)), pick(type), scope, ordering);
    const Value swapped = emit(kBool, "extractvalue {{ {}, i1 }} {}, 1", type, pair.name);
    publish(binary("add", emit(type, "extractvalue {{ {}, i1 }} {}, 0", type, pair.name),
                   resize(swapped, type.bits)));
  } else {
    const char* name = dice_.among({"xchg", "add", "sub", "and", "nand", "or", "xor", "max", "min", "umax",
                                    "umin", "uinc_wrap", "udec_wrap", "usub_cond", "usub_sat"});
    const Value old = emit(type, "atomicrmw {} {}, {} {}{}", name, place, pick(type), scope, ordering);
    dice_.percent(30) ? close(old) : publish(old);
  }
  last_step().has_effect = true;
}

void Builder::pointer_step(const Value& window) {
  if (window.type.space != Space::flat && dice_.percent(60)) {
    publish(cast("addrspacecast", window, pointer(Space::flat, window.type.shared)));
  } else if (dice_.percent(15)) {
    publish(cast("inttoptr", cast("ptrtoint", window, integer(64)), window.type));
  } else if (dice_.percent(15)) {
    publish(compare(dice_.among({"eq", "ne"}), window, pick(window.type)));
  } else {
    publish(select(condition(), window, pick(window.type)));
  }
}

/// Loads from `first + (row + i) * stride`, as an unrolled loop does.
void Builder::strided_step(const Value& window) {
  const unsigned count = dice_.between(2, 8);
  const unsigned rows = recipe_.window / 2 - count;
  const std::string flags = dice_.among({" nsw", " nsw nuw", ""});
  const auto apply = [&](const char* operation, const Value& left, const Value& right) {
    return binary((operation + flags).c_str(), left, right);
  };
  const Value stride = dice_.percent(30) ? number(kWord, 2) : bounded(kWord, 3);
  const Value row = bounded(kWord, rows + 1);
  const Value first = bounded(kWord, 2);
  const bool is_signed = dice_.percent(60);
  Value hash = number(kWord, 0);
  for (unsigned i = 0; i < count; ++i) {
    Value index = apply("add", apply("mul", apply("add", row, number(kWord, i)), stride), first);
    index = resize(index, 64, is_signed);
    const Value byte = emit(integer(8), "load i8, {}", offset(window, index));
    hash = binary("add", binary("mul", hash, number(kWord, 31)), resize(byte, 32));
  }
  publish(hash);
}

/// Fills a private variable that lives no longer than this, uses others meanwhile, and then reads it.
Value Builder::use_temporary(unsigned depth) {
  const Value slot{pointer(Space::scratch), format_text("%temporary{}", temporaries_++)};
  fn_.prologue += format_text("  {} = alloca [{} x i8], align {}, addrspace(5)\n", slot.name,
                              recipe_.window + dice_.among({0, 4, 40}), dice_.among({16, 16, 32}));
  line("call void @llvm.lifetime.start({})", slot);
  fill(slot);
  line("store {}, {}", pick(kWord), address(slot, 4, 4).pointer);
  Value hash = number(kWord, 0);
  for (unsigned count = dice_.below(depth + 1); count > 0; --count)
    hash = binary("xor", hash, use_temporary(depth - 1));
  hash = binary("add", hash,
                emit(kWord, "load {}i32, {}", dice_.among({"", "volatile "}), address(slot, 4, 4).pointer));
  line("call void @llvm.lifetime.end({})", slot);
  return hash;
}

void Builder::memory_step() {
  if (dice_.percent(3)) {
    uniform = false;
    publish(use_temporary(2));
    return;
  }
  if (dice_.percent(6)) {
    if (const std::optional<Value> window = find_pointer(false)) strided_step(*window);
    return;
  }
  const unsigned roll = dice_.below(100);
  if (roll < 40) return load_step();
  const bool writes = roll >= 55;
  if (writes) uniform = false;
  const std::optional<Value> window = find_pointer(writes);
  if (!window) return;
  if (!writes) return pointer_step(*window);
  if (roll < 85) return store_step(*window);
  if (roll < 92) return transfer_step(*window);
  atomic_step(*window);
}

void Builder::fill(const Value& window) {
  const std::optional<Value> source = find([](Type type) { return type.shared; });
  if (source && dice_.percent(70)) {
    line("call void @llvm.memcpy({} align 16 {}, {} align 16 {}, i32 {}, i1 false)", window.type, window.name,
         source->type, source->name, recipe_.window);
  } else {
    line("call void @llvm.memset({} align 16 {}, {}, i32 {}, i1 false)", window.type, window.name,
         pick(integer(8)), recipe_.window);
  }
}

void Builder::call_step(const Signature& callee, const std::string& target, const Value& depth) {
  uniform = false;
  std::string arguments = format_text("i32 %zero, {}", depth);
  for (const Type type : callee.parameters) {
    const bool is_cast = type == pointer(Space::flat);
    const Value window = is_cast ? find_pointer(true).value_or(Value{}) : Value{};
    arguments += format_text(", {}", is_cast ? cast("addrspacecast", window, type) : pick(type));
  }
  if (callee.copies_window) {
    arguments += format_text(", ptr addrspace(5) byval([{} x i8]) align 16 {}", recipe_.window,
                             pick(pointer(Space::scratch)).name);
  }
  const std::string result = callee.result_type();
  if (callee.result == Signature::Result::through_pointer) {
    line("call void {}(ptr addrspace(5) sret(i32) %returned, {})", target, arguments);
    publish(emit(kWord, "load i32, ptr addrspace(5) %returned"));
  } else if (callee.result == Signature::Result::hash) {
    publish(emit(kWord, "call i32 {}({})", target, arguments));
  } else {
    const Value pair = emit({}, "call {} {}({})", result, target, arguments);
    const Value value = emit(callee.value, "extractvalue {} {}, 1", result, pair.name);
    publish(binary("xor", emit(kWord, "extractvalue {} {}, 0", result, pair.name), digest(value)));
  }
  last_step().has_effect = true;
}

}  // namespace lanewise::random
