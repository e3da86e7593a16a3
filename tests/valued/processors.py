"""What the generator has to know of a processor. It does not ask the compiler that it tests."""

import re
from dataclasses import dataclass

ONE_OF_EACH_KIND = "gfx700,gfx803,gfx900,gfx906,gfx908,gfx90a,gfx942,gfx950,gfx1030,gfx1100,gfx1151,gfx1201"


@dataclass(frozen=True)
class Processor:
    name: str

    def __post_init__(self):
        if not re.fullmatch(r"gfx(\d+[0-9a-f]{2}|\d+(-\d)?-generic)", self.name):
            raise ValueError(f"'{self.name}' is not the name of a processor")

    @property
    def generation(self):
        return int(self.name[3:].split("-")[0] if "-" in self.name else self.name[3:-2])

    @property
    def is_rdna(self):
        return self.generation >= 10

    @property
    def is_cdna2_or_later(self):
        return self.name in ("gfx90a", "gfx942", "gfx950", "gfx9-4-generic")

    @property
    def has_dpp(self):
        """And ds_bpermute."""
        return self.generation >= 8

    @property
    def lds_load_sizes(self):
        if self.generation not in (9, 10):
            return []
        return [1, 2, 4, 4, 4] + [16, 16] * (self.name == "gfx950")

    @property
    def buffer_format(self):
        """The last word of a resource for raw accesses."""
        return 0x31027000 if self.is_rdna else 0x27000
