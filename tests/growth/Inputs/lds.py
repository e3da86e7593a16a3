"""Kernels enter a chain of functions. Each sets its variables, calls the next, and reads them back."""

import numpy as np

import lanewise

LOCAL = "ptr addrspace(3)"


def uses(variables, callee):
    """`variables` maps each name to the number that it holds across the call."""
    yield from (f"store volatile i32 {number}, {LOCAL} @{name}" for name, number in variables.items())
    yield f"%s0 = call i32 @{callee}()" if callee else "%s0 = add i32 0, 0"
    for i, name in enumerate(variables):
        yield f"%v{i} = load volatile i32, {LOCAL} @{name}\n%s{i + 1} = add i32 %s{i}, %v{i}"
    yield f"%sum = add i32 %s{len(variables)}, 0"


def chain(prefix, length, kernels, dwords):
    """Gives a module's text, and each kernel's sum. The innermost function has launch-sized LDS."""
    text = [f"@{prefix}dynamic = external addrspace(3) global [0 x i32], align 16"]
    sums = {}
    for i in range(length):
        text.append(f"@{prefix}v{i} = internal addrspace(3) global [{dwords} x i32] poison")
        text.append(f"define internal i32 @{prefix}f{i}() noinline {{")
        own = {f"{prefix}v{i}": i + 1} | ({} if i else {f"{prefix}dynamic": 1000})
        text += [*uses(own, f"{prefix}f{i - 1}" if i else None), "ret i32 %sum\n}"]
    for k in range(kernels):
        depth = length - k % 5
        text.append(f"@{prefix}own{k} = internal addrspace(3) global [{4 + 4 * (k % 7)} x i32] poison")
        text.append(f"define amdgpu_kernel void @{prefix}k{k}(ptr addrspace(1) %out) {{")
        text += uses({f"{prefix}own{k}": 7}, f"{prefix}f{depth - 1}")
        text.append("store i32 %sum, ptr addrspace(1) %out\nret void\n}")
        sums[f"{prefix}k{k}"] = 1007 + depth * (depth + 1) // 2
    return "\n".join(text) + "\n", sums


def check(*chains, more=""):
    compiled = lanewise.compile("".join(text for text, _ in chains) + more, "gfx1100")
    for _, sums in chains:
        for name in list(sums)[:: len(sums) // 11 + 1]:
            out = np.zeros(1, np.uint32)
            lanewise.run(compiled, name, out, global_size=1, local_size=1, dynamic_lds=4)
            assert out[0] == sums[name], (name, out[0], sums[name])
    return compiled


# Each kernel has a layout of its own, and the rows of two families share the table.
check(chain("a", 12, 9, 1), chain("b", 20, 30, 2))

# Common addresses. The families do not pay for each other.
large = chain("a", 400, 250, 1)
common = check(large, chain("b", 12, 9, 1))
assert common.kernels["bk0"].lds_bytes == 64, common.kernels["bk0"]

# They do not fit a kernel that names the last variable beside much LDS, so each has its own layout again.
full = f"""@most = internal addrspace(3) global [16000 x i32] poison
define amdgpu_kernel void @full() {{
store volatile i32 0, {LOCAL} @most
store volatile i32 0, {LOCAL} @av399
ret void
}}"""
exact = check(large, more=full)
assert exact.kernels["full"].lds_bytes == 64004
assert len(exact.output) > len(common.output) + 4 * 300 * 250
