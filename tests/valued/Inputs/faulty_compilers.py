"""faulty_compilers.py FAULT FOLDER: reports the first seed that shows a fault put into the compiler."""

import os
import sys
from pathlib import Path

from valued.campaign import Campaign
from valued.compilers import Lanewise
from valued.processors import Processor


class AddsForSubtracting(Lanewise):
    def compile(self, source, options):
        return super().compile(source.replace("= sub i32", "= add i32"), options)


class IgnoresCuMode(Lanewise):
    def compile(self, source, options):
        return super().compile(source.replace("+cumode", "-cumode"), options)


class Crashes(Lanewise):
    def compile(self, source, options):
        return os._exit(99) if "fmul" in source else super().compile(source, options)


FAULTS = {"add": AddsForSubtracting, "cumode": IgnoresCuMode, "crash": Crashes}

compiler = FAULTS[sys.argv[1]]()
campaign = Campaign([Processor("gfx1100")], compiler, frozenset(), Path(sys.argv[2]), shrinks=True)
print(next(filter(None, (campaign.try_seed(seed).failure for seed in range(100)))))
