import subprocess

import numpy as np

import lanewise
from harness.bench.shapes import shaders

PADDING = [line for i in range(100, 170) for line in (shaders.begin_if(i), shaders.end_if(i))]
BODY = "\n".join(
    [
        shaders.begin_loop(0),
        shaders.begin_if(1),
        "%sum = OpIAdd %int %l1 %subgroup",
        shaders.end_if(1),
        "%joined = OpPhi %int %sum %t1 %l1 %body0",
        "OpStore $p %joined",
        shaders.end_loop(0),
    ]
)
# Each replaces a part of the body, and gives a part of the message.
FAULTS = [
    ("OpStore $p %joined", "OpStore $p %sum", "does not dominate"),
    ("%l1 %body0", "%sum %body0", "does not dominate"),
    ("%l1 %body0", "%l1 %head0", "not a predecessor"),
    (" %l1 %body0", "", "number of incoming blocks"),
    ("%l1 %body0", "%c1 %body0", "does not match"),
    ("%joined = OpPhi", "OpStore $p $x\n%joined = OpPhi", "OpPhi must appear"),
    ("Conditional %c1", "Conditional %l1", "boolean"),
    ("OpBranch %m1", "OpBranch %sum", "'Target Label'"),
    ("OpBranch %m1", "OpReturnValue %sum", "OpReturnValue"),
    ("OpBranch %m1\n", "", "branch instruction"),
    ("OpLoopMerge %after0 %latch0 None\n", "", "loop header"),
    ("OpBranch %latch0", "OpBranch %main_entry", "First block"),
    ("OpIAdd %int %l1 %subgroup", "OpIAdd %int %l1 %c1", "Expected int"),
    ("OpIAdd %int %l1 %subgroup", "OpIAdd %int %l1 %t1", ""),
    ("%sum = ", "%late = OpVariable %to_variable Function\n%sum = ", "first block"),
]


def build(body):
    text = "\n".join(shaders.module([body, *PADDING]))
    command = ["spirv-as", "--target-env", "vulkan1.3", "-o", "-", "-"]
    return lanewise.compile(
        subprocess.run(command, input=text.encode(), stdout=subprocess.PIPE, check=True).stdout, "gfx1100"
    )


words = np.arange(64, dtype=np.uint32)
words[::2] = 500
lanewise.run(build(BODY), "main", groups=1, bindings={0: words})
assert list(words) == [i + 3 if i % 2 else 500 for i in range(64)], words

for old, new, message in FAULTS:
    assert BODY.count(old) == 1, old
    try:
        build(BODY.replace(old, new))
    except lanewise.Error as error:
        assert "invalid SPIR-V" in str(error) and message in str(error), (new, error)
    else:
        raise AssertionError(f"accepted: {new}")
