"""long_live_ranges.py N: prints IR in which N values live through N blocks."""

import sys

count = int(sys.argv[1])
print('function "f"() {\nbb0:')
for i in range(count):
    print(f"  %v{i} = load b32 {4 * i} [local]")
for i in range(1, count + 1):
    print(f"  jump -> bb{i}\nbb{i}:")
for i in range(count):
    print(f"  store b32 0, %v{i} [local]")
print("  ret\n}")
