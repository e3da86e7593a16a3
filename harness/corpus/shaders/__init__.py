"""The SPIR-V corpus. Each suite has a function `shaders`, which gives each module's name and bytes."""

from collections.abc import Iterator


def rows(table: str) -> Iterator[tuple[str, str]]:
    for line in table.strip().splitlines():
        name, _, rest = line.partition(" ")
        yield name, rest
