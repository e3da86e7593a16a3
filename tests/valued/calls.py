"""Calls of small functions that take pointers, which may lie outside their object."""

from .accesses import reading, writing
from .addresses import address, element_pointer, flat
from .integer_math import compare, ones
from .ir_types import size_of, space_of
from .memory import Pointer
from .operands import constant, integer_type, opaque_uniform, pick

DISTANCES = (4, 8, 64, 700, 4096, 1 << 16, 1 << 31, 1 << 32, (1 << 32) + 8)


def call(b, result, name, arguments, body):
    """The text of a call. The first use of a name defines it, with the parameters %a, %b and so on."""
    if f"@{name}" not in b.globals:
        parameters = ", ".join(f"{value.ty} %{'abc'[k]}" for k, value in enumerate(arguments))
        head = f"define internal {result} @{name}({parameters}) {b.one_of('noinline ', 'noinline ', '')}#1 {{"
        lines = [line if line.endswith(":") else f"  {line}" for line in body]
        b.globals[f"@{name}"] = "\n".join([head, *lines, "}"])
    return f"call {result} @{name}({', '.join(map(str, arguments))})"


def callee_name(b, stem):
    """A callee with one caller can be specialised for its arguments, so some are not shared."""
    return f"{stem}.{next(b.numbers)}" if b.chance(0.6) else stem


def access_in_callee(b, ty, pointer, stem, arguments, finding_pointer):
    """The callee gets `arguments`, from which the lines `finding_pointer` compute %p."""
    if b.chance(0.5):
        result = b.new_value(ty)
        body = [*finding_pointer, f"%x = load {ty}, {pointer.ty} %p, align 1", f"ret {ty} %x"]
        text = call(b, ty, callee_name(b, f"get.{stem}"), arguments, body)
        b.define(result, text, reading(b, result, pointer))
    else:
        value = pick(b, ty, constants=0.2)
        body = [
            *finding_pointer,
            f"store {ty} %{'abc'[len(arguments)]}, {pointer.ty} %p, align 1",
            "ret void",
        ]
        text = call(b, "void", callee_name(b, f"set.{stem}"), [*arguments, value], body)
        b.add(text, writing(b, value, pointer))


def write_call(b):
    ty = integer_type(b)
    pointer = address(b, size_of(ty))
    if b.chance(0.7):
        pointer = flat(b, pointer)
    copy = [f"%p = getelementptr i8, {pointer.ty} %a, i32 0"]
    access_in_callee(b, ty, pointer, f"{ty}.p{space_of(pointer.ty)}", [pointer], copy)
    b.note("call")


def flat_start(b, size):
    """Often the start of an object, as the address of the first one in LDS or scratch is 0."""
    if b.chance(0.5):
        return flat(b, address(b, size))
    return flat(b, b.roots[b.one_of(*b.style.objects, "stack")])


def distance(b):
    return b.one_of(*DISTANCES) * b.one_of(-1, -1, 1)


def maybe_opaque(b, offset):
    return constant(b, "i64", offset) if b.chance(0.6) else opaque_uniform(b, "i64", offset & ones(64))


def come_back(b):
    """The callee adds what brings the pointer back to its object."""
    ty, away = integer_type(b), distance(b)
    inside = flat_start(b, size_of(ty))
    outside = element_pointer(b, inside, maybe_opaque(b, away), 1)
    if b.chance(0.5):
        arguments, back, stem = [outside], -away, f"{ty}.by{-away & ones(64):x}"
    else:
        arguments, back, stem = [outside, maybe_opaque(b, -away)], "%b", f"{ty}.by"
    access_in_callee(b, ty, inside, stem, arguments, [f"%p = getelementptr i8, ptr %a, i64 {back}"])


def relate(b):
    """The callee compares or subtracts two pointers. No object is near either end of the address space."""
    start = flat_start(b, 1)
    pair = [element_pointer(b, start, maybe_opaque(b, offset), 1) for offset in (distance(b), b.one_of(0, 4))]
    b.dice.shuffle(pair)
    op = b.one_of("ult", "ule", "ugt", "uge", "eq", "sub")
    if op == "sub":
        ty, body = (
            "i64",
            ["%x = ptrtoint ptr %a to i64", "%y = ptrtoint ptr %b to i64", "%r = sub i64 %x, %y"],
        )
    else:
        ty, body = "i1", [f"%r = icmp {op} ptr %a, %b"]

    def evaluate(x, y):
        return x.offset - y.offset & ones(64) if op == "sub" else compare(op, 64, x.offset, y.offset)

    text = call(b, ty, callee_name(b, op), pair, [*body, f"ret {ty} %r"])
    b.compute(ty, text, pair, evaluate).uniform = False


def walk(b):
    """The callee sums elements until its pointer reaches a limit, such as one before the first."""
    count, step = b.dice.randint(1, 4), b.one_of(-4, -4, 4)
    lowest = flat_start(b, 4 * count)
    first = element_pointer(b, lowest, count - 1, 4) if step < 0 else lowest
    limit = element_pointer(b, lowest, -1 if step < 0 else count, 4)
    predicate, result = b.one_of("ne", *["ugt" if step < 0 else "ult"] * 3), b.new_value("i32")
    body = [
        "entry:",
        "br label %loop",
        "loop:",
        "%p = phi ptr [%a, %entry], [%next, %loop]",
        "%sum = phi i32 [0, %entry], [%total, %loop]",
        "%x = load i32, ptr %p, align 1",
        "%total = add i32 %sum, %x",
        f"%next = getelementptr i8, ptr %p, i64 {step}",
        f"%more = icmp {predicate} ptr %next, %b",
        "br i1 %more, label %loop, label %done",
        "done:",
        "ret i32 %total",
    ]

    def run(lanes):
        for lane in lanes:
            b.require(lowest.at[lane])
            target, offset = lowest.at[lane]
            terms = [b.memory.read(Pointer(target, offset + 4 * k), 4, lane) for k in range(count)]
            result.at[lane] = None if None in terms else sum(terms) & ones(32)

    name = callee_name(b, f"sum.{'down' if step < 0 else 'up'}.{predicate}")
    b.define(result, call(b, "i32", name, [first, limit], body), run)


def write_outside_pointer(b):
    write, feature = b.one_of(
        (come_back, "outside-pointer-access"),
        (relate, "outside-pointer-compare"),
        (walk, "outside-pointer-limit"),
    )
    write(b)
    b.note(feature)
