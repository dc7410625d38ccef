"""The build targets. The schema, the command line, the editor and Build all follow this table."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from typing import Literal

X86_LEVELS = (
    "-msse4.2 -mpopcnt",
    "-mavx2 -mbmi -mbmi2",
    "-mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vbmi -mavx512vnni -mbmi -mbmi2",
)
"""The compiler's options for each `px_cpu_level`."""


@dataclass(frozen=True)
class Emulator:
    command: str
    """Words with no spaces in them. The file to run follows."""
    package: str
    """As Debian and Ubuntu name it."""


@dataclass(frozen=True)
class Target:
    title: str
    product: str
    """The file's name, with `{}` for the name of what is built."""
    triple: str
    """The processor and the system, as the compiler names them; empty for this machine."""
    cpu: str
    emulator: Emulator | None = None
    """What runs it for a check on a machine of another kind."""
    checked_as: str | None = None
    """For a library, the target whose executable it is linked into for a check."""
    has_levels: bool = False
    """Whether its phases are built for each of `X86_LEVELS`, and a run takes the best."""
    optimisation: Literal["-O2", "-O3"] = "-O3"

    @property
    def system(self) -> str:
        """`linux`, `windows`, `wasi` or `freestanding`; empty for this machine's."""
        return self.triple and self.triple.split("-")[1]

    @property
    def is_library(self) -> bool:
        return self.system == "freestanding"

    @property
    def is_microcontroller(self) -> bool:
        """It has no executable, so a check runs its library on an emulated board."""
        return self.is_library and not self.checked_as


_A53 = Emulator("qemu-aarch64 -cpu cortex-a53", "qemu-user")
_MPS2 = "qemu-system-arm -machine mps2-an500 -display none -monitor none -serial none -nic none"

TARGETS = {
    "host": Target(
        "This machine", "{}-host.exe" if sys.platform == "win32" else "{}", "", "native"
    ),
    "x86-64-linux": Target(
        "x86-64 Linux", "{}-x86-64.elf", "x86_64-linux-musl", "x86_64_v2",
        Emulator("qemu-x86_64 -cpu max", "qemu-user"), has_levels=True,
    ),
    "a53-linux": Target("Cortex-A53 Linux", "{}.elf", "aarch64-linux-musl", "cortex_a53", _A53),
    "armv7-linux": Target(
        "ARMv7 Linux", "{}-armv7.elf", "arm-linux-musleabihf", "baseline",
        Emulator("qemu-arm -cpu cortex-a8", "qemu-user"),
    ),
    "riscv64-linux": Target(
        "RISC-V 64 Linux", "{}-riscv64.elf", "riscv64-linux-musl", "baseline_rv64",
        Emulator("qemu-riscv64", "qemu-user"),
    ),
    "windows": Target(
        "Windows", "{}.exe", "x86_64-windows-gnu", "x86_64_v2", Emulator("wine", "wine"),
        has_levels=True,
    ),
    "wasm": Target(
        "WebAssembly", "{}.wasm", "wasm32-wasi", "generic+simd128", Emulator("node", "nodejs")
    ),
    "a53-bare": Target(
        "Cortex-A53 bare metal", "lib{}.a", "aarch64-freestanding", "cortex_a53", _A53,
        checked_as="a53-linux",
    ),
    "cortex-m7": Target(
        "Cortex-M7", "lib{}-cortex-m7.a", "thumb-freestanding-eabihf", "cortex_m7+fp_armv8d16",
        Emulator(f"{_MPS2} -semihosting -kernel", "qemu-system-arm"), optimisation="-O2",
    ),
}  # fmt: skip
