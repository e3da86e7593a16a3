"""Shapes of SPIR-V, as text for spirv-as."""

from collections.abc import Iterable

from harness.bench.shapes.writing import Lines, shape_for

shader = shape_for(is_spirv=True)

MOST_NESTED = 1000  # SPIR-V allows 1,023 levels.
MOST_CASES = 16_000  # And 16,383 cases.
DECLARATIONS = """OpCapability Shader
OpCapability GroupNonUniformArithmetic
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %index %buffer
OpExecutionMode %main LocalSize 64 1 1
OpDecorate %index BuiltIn LocalInvocationIndex
OpDecorate %words ArrayStride 4
OpMemberDecorate %block 0 Offset 0
OpDecorate %block Block
OpDecorate %buffer DescriptorSet 0
OpDecorate %buffer Binding 0
%void = OpTypeVoid
%bool = OpTypeBool
%int = OpTypeInt 32 0
%signature = OpTypeFunction %void
%words = OpTypeRuntimeArray %int
%block = OpTypeStruct %words
%to_block = OpTypePointer StorageBuffer %block
%to_word = OpTypePointer StorageBuffer %int
%to_input = OpTypePointer Input %int
%to_variable = OpTypePointer Function %int
%zero = OpConstant %int 0
%subgroup = OpConstant %int 3
%index = OpVariable %to_input Input
%buffer = OpVariable %to_block StorageBuffer"""


def function(name: str, body: Iterable[str], variables: int = 0) -> Lines:
    """Defines the divergent {name}_x and the lane's own pointer {name}_p, for which `body` has $x and $p."""
    yield f"%{name} = OpFunction %void None %signature\n%{name}_entry = OpLabel"
    yield from (f"%s{i} = OpVariable %to_variable Function %zero" for i in range(variables))
    yield f"%{name}_x = OpLoad %int %index\n%{name}_p = OpAccessChain %to_word %buffer %zero %{name}_x"
    yield from (line.replace("$", f"%{name}_") for line in body)
    yield "OpReturn\nOpFunctionEnd"


def module(body: Iterable[str], variables: int = 0, more: Iterable[str] = ()) -> Lines:
    yield DECLARATIONS
    yield from more
    yield from function("main", body, variables)


def test(i: object) -> str:
    return f"%l{i} = OpLoad %int $p Volatile\n%c{i} = OpIEqual %bool %l{i} $x"


def begin_if(i: object, otherwise: str = "m") -> str:
    branch = f"OpBranchConditional %c{i} %t{i} %{otherwise}{i}"
    return f"{test(i)}\nOpSelectionMerge %m{i} None\n{branch}\n%t{i} = OpLabel\nOpStore $p %l{i}"


def end_if(i: object, leave: str = "") -> str:
    return f"{leave or f'OpBranch %m{i}'}\n%m{i} = OpLabel"


def begin_loop(i: object) -> str:
    header = f"OpBranch %head{i}\n%head{i} = OpLabel\nOpLoopMerge %after{i} %latch{i} None"
    return f"{header}\nOpBranch %body{i}\n%body{i} = OpLabel"


def end_loop(i: object) -> str:
    branch = f"OpBranchConditional %cloop{i} %head{i} %after{i}"
    return f"OpBranch %latch{i}\n%latch{i} = OpLabel\n{test(f'loop{i}')}\n{branch}\n%after{i} = OpLabel"


def ifs(size: int, leave: str = "", work: str = "") -> Lines:
    for i in range(size // 8):
        yield from (begin_if(i), work.format(i=i), end_if(i, leave))


@shader
def shader_ifs(size: int) -> Lines:
    return module(ifs(size))


@shader
def shader_early_returns(size: int) -> Lines:
    return module(ifs(size, "OpReturn"))


@shader
def shader_breaks(size: int) -> Lines:
    return module([begin_loop(""), *ifs(size, "OpBranch %after"), end_loop("")])


@shader
def shader_continues(size: int) -> Lines:
    return module([begin_loop(""), *ifs(size, "OpBranch %latch"), end_loop("")])


@shader
def shader_returns_from_loop(size: int) -> Lines:
    return module([begin_loop(""), *ifs(size, "OpReturn"), end_loop("")])


@shader
def shader_reductions_before_breaks(size: int) -> Lines:
    reduce = "%r{i} = OpGroupNonUniformIAdd %int %subgroup Reduce %l{i}\nOpStore $p %r{i}"
    return module([begin_loop(""), *ifs(size // 4, "OpBranch %after", reduce), end_loop("")])


@shader
def shader_loops(size: int) -> Lines:
    return module(f"{begin_loop(i)}\n{end_loop(i)}" for i in range(size // 12))


@shader
def shader_variables(size: int) -> Lines:
    work = "%v{i} = OpLoad %int %s0\n%w{i} = OpIMul %int %v{i} %l{i}\nOpStore %s0 %w{i}\nOpStore $p %w{i}"
    return module(ifs(size, work=work), variables=1)


def nested(size: int, begin: str, end: str) -> Lines:
    depth = min(size // 12, MOST_NESTED)
    for nest in range(size // (12 * depth)):
        yield from (begin.format(i=f"{nest}_{level}") for level in range(depth))
        yield from (end.format(i=f"{nest}_{level}") for level in reversed(range(depth)))


@shader
def shader_nested_ifs(size: int) -> Lines:
    return module(nested(size, begin_if("{i}"), end_if("{i}")))


@shader
def shader_else_ifs(size: int) -> Lines:
    return module(nested(size, begin_if("{i}", "e") + "\nOpBranch %m{i}\n%e{i} = OpLabel", end_if("{i}")))


@shader
def shader_nested_loops(size: int) -> Lines:
    return module(nested(size, begin_loop("{i}"), end_loop("{i}")))


def switches(size: int, falls_through: bool) -> Lines:
    count = min(size // 4, MOST_CASES)
    for run in range(size // (4 * count)):
        names = [f"%b{run}_{i}" for i in range(count)]
        yield f"OpSelectionMerge %m{run} None"
        yield f"OpSwitch $x %m{run} " + " ".join(f"{i} {name}" for i, name in enumerate(names))
        for name, after in zip(names, [*names[1:], f"%m{run}"], strict=True):
            yield f"{name} = OpLabel\n{name}_v = OpLoad %int $p Volatile"
            yield f"OpBranch {after if falls_through else f'%m{run}'}"
        yield f"%m{run} = OpLabel"
        if not falls_through:
            yield f"%r{run} = OpPhi %int %zero %{f'm{run - 1}' if run else 'main_entry'} " + " ".join(
                f"{name}_v {name}" for name in names
            )
            yield f"OpStore $p %r{run}"


@shader
def shader_switch(size: int) -> Lines:
    return module(switches(size, falls_through=False))


@shader
def shader_fall_through(size: int) -> Lines:
    return module(switches(size, falls_through=True))


@shader
def shader_functions(size: int) -> Lines:
    count = size // 16
    yield from module(f"%call{i} = OpFunctionCall %void %f{i}" for i in range(count))
    for i in range(count):
        yield from function(f"f{i}", [begin_if(i), end_if(i, "OpReturn")])


@shader
def shader_long_block(size: int) -> Lines:
    return module(
        f"%l{i} = OpLoad %int $p\n%v{i} = OpIMul %int %l{i} $x\nOpStore $p %v{i}" for i in range(size // 3)
    )
