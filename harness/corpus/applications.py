"""The OpenCL sources of real applications, with the macros that each application would give them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness.common.packages import debian


@dataclass(frozen=True)
class Module:
    name: str
    source: str
    flags: list[str]
    include_dir: Path | None = None
    uses_images: bool = False


def defines(text: str) -> list[str]:
    return [f"-D{word}" for word in text.split()]


def embedded_source(binary: Path, marker: str) -> str:
    """The shortest long string in `binary` that contains `marker`."""
    strings = re.findall(rb"[\t\n\r -~]{600,}", binary.read_bytes())
    return min((s for s in strings if marker.encode() in s), key=len).decode() + "\n"


def darktable() -> Iterator[Module]:
    kernels = debian("darktable", "4.2.1-4") / "usr/share/darktable/kernels"
    for path in sorted(kernels.glob("*.cl")):
        yield Module(
            path.stem,
            f'#include "{path.name}"\n',
            ["-cl-fast-relaxed-math", "-DAMD=1"],
            kernels,
            uses_images=True,
        )


# name, kernel file, digest words compared, digest length in words, further defines
HASHCAT_MODES = [
    ("md5-mask", "m00000_a3-optimized", (0, 3, 2, 1), 4, ""),
    ("sha1-rules", "m00100_a0-optimized", (3, 4, 2, 1), 5, ""),
    ("sha256-mask", "m01400_a3-optimized", (3, 7, 2, 6), 8, ""),
    ("sha256-combinator-asm", "m01400_a1-optimized", (3, 7, 2, 6), 8, "HAS_VPERM=1 HAS_VADD3=1"),
    ("sha512-mask", "m01700_a3-optimized", (14, 15, 6, 7), 16, "_unroll"),
    ("sha3-mask", "m17400_a3-optimized", (6, 7, 4, 5), 8, ""),
    ("blake2b-mask", "m00600_a3-optimized", (1, 0, 3, 2), 16, ""),
    ("whirlpool-mask", "m06100_a3-optimized", (0, 1, 2, 3), 16, ""),
    ("lm-bitslice", "m03000_a3-pure", (0, 1, 2, 3), 4, "_unroll"),
    ("md5crypt", "m00500-optimized", (0, 1, 2, 3), 4, ""),
    ("bcrypt", "m03200-pure", (0, 1, 2, 3), 6, "FIXED_LOCAL_SIZE=16"),
    (
        "scrypt",
        "m08900-pure",
        (0, 1, 2, 3),
        8,
        "SCRYPT_N=16384 SCRYPT_R=8 SCRYPT_P=1 SCRYPT_TMTO=1 SCRYPT_TMP_ELEM=64",
    ),
]


def hashcat() -> Iterator[Module]:
    kernels = debian("hashcat-data", "6.2.6+ds1-1") / "usr/share/hashcat/OpenCL"
    for name, file, words, length, extra in HASHCAT_MODES:
        attack = re.search(r"_a(\d)", file)  # slow hashes have one kernel for all attacks
        mode = attack[1] if attack else "0"
        flags = defines(
            "KERNEL_STATIC INCLUDE_PATH=. XM2S(x)=#x M2S(x)=XM2S(x) VENDOR_ID=1 DEVICE_TYPE=4 "
            f"LOCAL_MEM_TYPE=1 VECT_SIZE=1 KERN_TYPE={int(file[1:6])} DGST_ELEM={length} "
            f"ATTACK_EXEC={11 if attack else 10} ATTACK_KERN={mode} ATTACK_MODE={mode} {extra}"
        )
        flags += [f"-DDGST_R{i}={word}" for i, word in enumerate(words)]
        yield Module(name, f'#include "{file}.cl"\n', flags, kernels)


GEMM = ["void GlobalToLocalA(", "void XgemmBody("]
GEMM_DIRECT = ["void XgemmDirectNN("]
DIRECT_TILES = "WGD=32 MDIMCD=8 NDIMCD=8 MDIMAD=8 NDIMBD=8 KWID=2 VWMD=2 VWND=2"

# name, markers of the source strings, precision (3232 and 6464 are complex), parameters
CLBLAST_ROUTINES = [
    (
        "sgemm",
        GEMM,
        32,
        "MWG=128 NWG=128 KWG=16 MDIMC=16 NDIMC=16 MDIMA=16 NDIMB=16 KWI=2 VWM=4 VWN=4 SA=1 SB=1",
    ),
    ("dgemm", GEMM, 64, "MWG=64 NWG=64 KWG=16 MDIMC=8 NDIMC=8 MDIMA=8 NDIMB=8 KWI=2 VWM=2 VWN=2 SA=1 SB=1"),
    (
        "hgemm",
        GEMM,
        16,
        "MWG=128 NWG=128 KWG=32 MDIMC=16 NDIMC=16 MDIMA=16 NDIMB=16 KWI=2 VWM=8 VWN=4 SA=1 SB=1",
    ),
    (
        "cgemm-2d",
        GEMM,
        3232,
        "GEMMK=1 MWG=64 NWG=64 KWG=1 MDIMC=8 NDIMC=8 MDIMA=8 NDIMB=8 KWI=1 KREG=4 VWM=4 VWN=4",
    ),
    ("sgemm-direct", GEMM_DIRECT, 32, DIRECT_TILES),
    ("hconvgemm", [*GEMM_DIRECT, "void XconvgemmFlip("], 16, f"ROUTINE_CONVGEMM {DIRECT_TILES}"),
    ("zgemv", ["void XgemvFastRot("], 6464, "WGS2=64 WPT2=2 VW2=2 WGS3=32 WPT3=8 VW3=2"),
    ("dinvert", ["void InvertDiagonalBlock(", "void TripleMatMul16Part1Lower("], 64, "ROUTINE_INVERT"),
    ("sreduce", ["void XdotEpilogue(", "void Xnrm2Epilogue(", "void XamaxEpilogue("], 32, "WGS1=256 WGS2=64"),
    ("haxpy", ["void XaxpyFastest("], 16, "WGS=256 WPT=2 VW=4"),
]


def clblast() -> Iterator[Module]:
    library = debian("libclblast1", "1.5.3-3") / "usr/lib/x86_64-linux-gnu/libclblast.so.1.5.3"
    for name, markers, precision, parameters in CLBLAST_ROUTINES:
        source = "".join(embedded_source(library, m) for m in ["#ifndef PRECISION", *markers])
        yield Module(
            name, source, defines(f"PRECISION={precision} USE_CL_MAD=1 USE_STAGGERED_INDICES=1 {parameters}")
        )


MANDELBULBER_HEADERS = """defines_cl.h opencl_typedefs.h opencl_algebra.h common_params_cl.hpp
    image_adjustments_cl.h fractal_cl.h fractal_coloring_cl.hpp fractparams_cl.hpp fractal_sequence_cl.h
    texture_enums_cl.h material_cl.h shader_input_data_cl.h object_type_cl.h object_data_cl.h
    primitives_cl.h input_data_structures.h render_data_cl.h"""
DISTANCE = """basic_foldings fractal_coloring compute_fractal primitives
    calculate_distance projection_3d normal_vector"""
SHADERS = """shader_iter_opacity shader_hsv2rgb shader_background shader_surface_color
    shader_main_shading shader_specular_highlight shader_specular_highlight_combined shader_main_shadow
    shader_fast_ambient_occlusion shader_ambient_occlusion shader_aux_shadow shader_light_shading
    shader_aux_lights_shader shader_fake_lights shader_iridescence shader_object"""
FULL = f"orbit_trap_shape {DISTANCE} {SHADERS} shader_volumetric shader_global_illumination ray_recursion"

# name, formulas, engine sources, scene features
MANDELBULBER_SCENES = [
    ("mandelbulb-fast", "mandelbulb", f"{DISTANCE} fast_engine", "ANALYTIC_DE ANALYTIC_LOG_DE"),
    (
        "hybrid-fast",
        "mandelbox kaleidoscopic_ifs menger_sponge",
        f"{DISTANCE} fast_engine",
        "IS_HYBRID DELTA_DE DELTA_LINEAR_DE",
    ),
    (
        "mandelbox-full",
        "mandelbox",
        f"{FULL} monte_carlo_dof full_engine",
        "FULL_ENGINE ANALYTIC_DE ANALYTIC_LINEAR_DE SHADOWS AO_MODE_MULTIPLE_RAYS AUX_LIGHTS GLOW BASIC_FOG "
        "USE_FRACTAL_COLORING USE_SURFACE_GRADIENT USE_REFLECTANCE USE_REFRACTION REFLECTIONS_MAX=6",
    ),
]


def mandelbulber() -> Iterator[Module]:
    data = debian("mandelbulber2-data", "2.20-2") / "usr/share/mandelbulber2"
    for name, formulas, engines, features in MANDELBULBER_SCENES:
        files = [f"opencl/{header}" for header in MANDELBULBER_HEADERS.split()]
        flags = ["-cl-single-precision-constant", "-cl-denorms-are-zero", "-cl-mad-enable"]
        flags += defines(f"OPENCL_KERNEL_CODE USE_OPENCL PERSP_THREE_POINT MAT_ARRAY_SIZE=2 {features}")
        for slot, formula in enumerate(formulas.split()):
            files.append(f"formula/opencl/{formula}.cl")
            flags.append(f"-DFORMULA_ITER_{slot}={formula.title().replace('_', '')}Iteration")
        files += [f"opencl/engines/{engine}.cl" for engine in engines.split()]
        yield Module(name, "".join(f'#include "{file}"\n' for file in files), flags, data)


SUITES = (darktable, hashcat, clblast, mandelbulber)
