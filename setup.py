"""Builds each Cython module of psvopt/_native once for each instruction set.

One that has the line ``# instructions: plain`` gains nothing from vectors, and is built only once.
One with ``# instructions: avx2`` uses no AVX-512: it runs in bursts too short to gain by it.
A module rounds each operation as it is written, which is what a proof needs, unless it has the line
``# rounding: fused`` (a product and a sum may round once) or ``# rounding: any order`` (sums may
also be reordered). NaN and infinity always keep their meaning.
``PSVOPT_SIMD=avx2`` builds that set alone.
"""

import copy
import os
import re
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CCompilerError, ExecError, PlatformError

NATIVE, GENERATED = Path("psvopt/_native"), Path("build/cython")
SHARED = "memoryviews"  # Cython's own support code, which would otherwise be in every module
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "initializedcheck": False,
    "cdivision": True,
    "cpow": True,
    "auto_pickle": False,
}

# Flags for GCC and Clang, then for MSVC.
COMMON = ("-O3 -g0 -fno-wrapv -fno-math-errno -fno-trapping-math", "/O2")
INSTRUCTION_SETS = {
    "plain": ("", ""),
    "avx2": ("-mavx2 -mfma", "/arch:AVX2"),
    "avx512": ("-mavx512f -mavx512dq -mavx512bw -mavx512vl -mfma", "/arch:AVX512"),
}
ROUNDINGS = {
    "strict": ("-ffp-contract=off", "/fp:strict"),
    "fused": ("-ffp-contract=fast", "/fp:precise /fp:contract"),
    "any order": (
        "-ffp-contract=fast -fassociative-math -fno-signed-zeros",
        "/fp:precise /fp:contract",
    ),
}


class Build(build_ext):
    def finalize_options(self):
        super().finalize_options()
        self.parallel = self.parallel or os.cpu_count()

    def build_extensions(self):
        self.require_compiler()
        super().build_extensions()

    def require_compiler(self):
        probe = GENERATED / "probe.c"
        probe.write_text("#include <Python.h>\n")
        try:
            self.compiler.compile([str(probe)], self.build_temp)
        except (CCompilerError, ExecError, PlatformError, OSError) as error:
            raise SystemExit(
                f"{error}\nBuilding psvopt needs a C compiler and Python's headers. On Debian or "
                "Ubuntu: apt install gcc python3-dev. For other systems see docs/install.md."
            ) from None

    def build_extension(self, extension):
        column = self.compiler.compiler_type == "msvc"
        extension.extra_compile_args = " ".join(it[column] for it in extension.flags).split()
        own = copy.copy(self)  # the sets share a C file, so each needs a folder for its objects
        own.build_temp = str(Path(self.build_temp, extension.name))
        build_ext.build_extension(own, extension)

    def copy_extensions_to_source(self):
        for extension in self.extensions:
            Path(*extension.name.split(".")[:-1]).mkdir(exist_ok=True)
        super().copy_extensions_to_source()


def stated(module, setting):
    source = NATIVE / f"{module}.pyx"
    line = source.exists() and re.search(rf"^# {setting}: (.+)$", source.read_text("utf-8"), re.M)
    return line[1] if line else None


def instruction_sets(module):
    is_x86 = sysconfig.get_platform().endswith(("x86_64", "amd64"))
    if module == SHARED or stated(module, "instructions") == "plain" or not is_x86:
        return ["plain"]
    chosen = os.environ.get("PSVOPT_SIMD")
    return [chosen] if chosen else list(INSTRUCTION_SETS)


def extensions():
    GENERATED.mkdir(parents=True, exist_ok=True)
    sources = [*sorted(NATIVE.glob("*.pyx")), GENERATED / f"{SHARED}.c"]
    translated = cythonize(
        [Extension(f"psvopt._native.{it.stem}", [it.as_posix()]) for it in sources],
        build_dir=str(GENERATED),
        compiler_directives=DIRECTIVES,
        shared_utility_qualified_name=f"psvopt._native.{SHARED}",
    )
    for module in translated:
        name = module.name.rpartition(".")[2]
        rounding = stated(name, "rounding") or "strict"
        for simd in instruction_sets(name):
            extension = Extension(
                f"psvopt._native.{simd}.{name}",
                module.sources,
                include_dirs=[str(NATIVE)],
                define_macros=[("ROUNDING_" + rounding.upper().replace(" ", "_"), None)],
                depends=["setup.py", *map(Path.as_posix, NATIVE.glob("*.h"))],
            )
            used = (stated(name, "instructions") or simd) if simd == "avx512" else simd
            extension.flags = (COMMON, INSTRUCTION_SETS[used], ROUNDINGS[rounding])
            yield extension


setup(ext_modules=list(extensions()), cmdclass={"build_ext": Build})
