"""The ways in which one program is compiled: the form of its text, its target features and the options."""

import random
from dataclasses import dataclass, field, replace

BUILDS_OF_A_PROGRAM = 4
CALLING_CONVENTION = 32  # The registers of each kind that a cap must leave for it.
ENOUGH_VGPRS = 64  # For that and for the whole-wave values, which are not spilled.


@dataclass
class Build:
    form: str
    """One of plain, unoptimised (with a variable in an alloca) and optimised (by LLVM's opt)."""
    level: int = 3
    target_features: list = field(default_factory=list)
    features_as_option: bool = False
    """They are given with -mattr, not as an attribute."""
    num_vgpr: int | None = None
    max_vgprs: int | None = None
    max_sgprs: int | None = None
    spills_to_lds: bool = False

    def text(self, program):
        attributes = []
        if self.target_features and not self.features_as_option:
            attributes.append(f'"target-features"="{",".join(self.target_features)}"')
        limit = [f'"amdgpu-num-vgpr"="{self.num_vgpr}"'] if self.num_vgpr else []
        return program.text(self.form == "unoptimised", attributes, limit)

    def target_options(self, program):
        features = [f"+wavefrontsize{program.style.wave_size}"]
        features += self.target_features * self.features_as_option
        return [f"-mcpu={program.processor.name}", f"-mattr={','.join(features)}"]

    def caps(self):
        numbers = {"max-vgprs": self.max_vgprs, "max-sgprs": self.max_sgprs}
        caps = [f"--{name}={number}" for name, number in numbers.items() if number]
        return caps + ["--spill-to-lds"] * self.spills_to_lds

    def with_more_vgprs(self):
        """The same with a higher limit on VGPRs, or None if it has no low one."""
        for name in ("max_vgprs", "num_vgpr"):
            if (limit := getattr(self, name)) and limit < ENOUGH_VGPRS:
                return replace(self, **{name: limit + 8})
        return None

    def features(self):
        """What it is an instance of, beside the program's own features."""
        caps = [cap.split("=")[0].lstrip("-") for cap in self.caps()]
        settings = [*self.target_features, *["amdgpu-num-vgpr"] * bool(self.num_vgpr), *caps]
        return [f"form-{self.form}", f"O{self.level}", *settings]


def has_calls(program):
    return any(text.startswith("define") for text in program.globals_used())


def target_features_for(program):
    processor, features = program.processor, ["+precise-memory"]
    if processor.is_rdna:
        features += ["+cumode"] * 2
    if processor.is_cdna2_or_later:
        features += ["-packed-fp32-ops", "+tgsplit"]
    return features


def survives_optimiser(program):
    """LLVM 22's passes take a wave's sum of a constant for that constant, compare flat pointers to LDS and
    scratch in 32 bits, and move counted loads.
    """
    return not any(
        name.startswith(("wave-reduce", "outside-pointer", "counted-")) for name in program.features()
    )


def varied_build(dice, program):
    forms = ["plain", "plain", "unoptimised", "unoptimised"] + ["optimised"] * survives_optimiser(program)
    build = Build(dice.choice(forms), dice.choice([0, 1, 2, 3, 3]), features_as_option=dice.random() < 0.3)
    build.target_features = sorted({name for name in target_features_for(program) if dice.random() < 0.25})
    reserved = CALLING_CONVENTION * has_calls(program)
    if dice.random() < 0.55:
        build.max_vgprs = dice.choice([12, 12, 16, 24]) + reserved
        build.spills_to_lds = dice.random() < 0.25
    elif dice.random() < 0.4:
        build.num_vgpr = dice.choice([16, 24, 32]) + reserved
    if dice.random() < 0.3:
        build.max_sgprs = dice.choice([20, 32]) + reserved
    return build


def builds_of(program):
    """The first two have default options. One that has a feature to be left out is dropped."""
    dice = random.Random(f"builds of {program.seed}")
    builds = [Build("plain"), Build("unoptimised")]
    builds += [varied_build(dice, program) for _ in range(BUILDS_OF_A_PROGRAM - len(builds))]
    return [build for build in builds if program.style.without.isdisjoint(build.features())]
