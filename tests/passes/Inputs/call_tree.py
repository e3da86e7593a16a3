"""call_tree.py DEPTH CALLS: prints IR for a chain of functions that each call the next CALLS times."""

import sys

depth, calls = map(int, sys.argv[1:])
for level in range(depth + 1):
    print('kernel "k"() {' if level == 0 else f'function "f{level}"() {{')
    print(f"bb0:\n  %next = function_address b64 [{level + 1}]")
    print("  call %next\n" * (1 if level == 0 else calls) + "  ret\n}")
print('function "leaf"() {\nbb0:\n  ret\n}')
