"""The files that build emitted sources: a Makefile and a CMakeLists.txt."""

from __future__ import annotations

import re
import shlex
import textwrap
from collections.abc import Sequence
from pathlib import Path

from pixloom.runtime.emit import onnx_glue
from pixloom.runtime.emit.c_header import ORIGIN
from pixloom.runtime.library.names import stems
from pixloom.runtime.targets import X86_LEVELS

_PLAIN = re.compile(r"[A-Za-z0-9][A-Za-z0-9_+.-]*")
_NOT_TARGETS = ("all", "clean", "install", "test", "help", "package")

_MAKE_FLAGS = f"""\
# {ORIGIN}. Any C11 compiler that takes gcc's options will do.
#   make                        on x86-64, for SSE4, AVX2 and AVX-512; a run takes the best
#   make ARCH=-march=native     for this CPU alone, in a third of the time
#   make ARCH=                  for any CPU of this family
#   make CC=aarch64-linux-gnu-gcc ARCH=-mcpu=cortex-a53 PNG=0

accepted = $(shell $(CC) -Werror $(1) -fsyntax-only -x c /dev/null 2>/dev/null && echo $(1))
MACROS := $(shell $(CC) $(CFLAGS) -dM -E -x c /dev/null 2>/dev/null)
ARCH :=
ifeq ($(origin ARCH) $(filter __x86_64__,$(MACROS)),file __x86_64__)
ARCH := {X86_LEVELS[0]} -DPX_LEVELS
LEVELS := 1 2
endif
LEVEL_1 := {X86_LEVELS[1]}
LEVEL_2 := {X86_LEVELS[2]}
PIC := $(if $(filter __unix__,$(MACROS)),-fPIC)
CFLAGS ?= -O3
FLAGS = -std=c11 -Wall -Wextra -ffp-contract=off -fno-math-errno $(ARCH)
"""

_COMPILE = "$(CC) $(CPPFLAGS) $(PIC) $(CFLAGS) $(FLAGS)"

_MAKE_OPTIONS = """
THREADS := 1
PNG := $(if $(call accepted,$(CPPFLAGS) -include png.h),1,0)
FLAGS += -DPX_THREADS=$(THREADS) -DPX_PNG=$(PNG) $(if $(filter 1,$(THREADS)),-pthread)
LIBRARIES = $(if $(filter 1,$(PNG)),-lpng) -lm
"""


def _target(name: str) -> str:
    """What make and CMake call it. Neither can take every file name as a target."""
    plain = _PLAIN.fullmatch(name) and name not in _NOT_TARGETS
    return name if plain else f"{stems([name])[name]}_built"


def _make_glue(glue: Sequence[str], is_executable: bool) -> str:
    """A library leaves the glue out if it can't be built, since its user may have a callback."""
    root, objects = onnx_glue.ROOT_VARIABLE, " ".join(f"{Path(s).stem}.o" for s in glue)
    folders = " \\\n    ".join(f'-idirafter "$(ORT)/{f}"' for f in onnx_glue.HEADER_FOLDERS)
    executable = f"""\
OBJECTS += {objects}
LIBRARIES += -L"$(ORT)/lib" -Xlinker -rpath -Xlinker "$(ORT)/lib" -lonnxruntime"""
    library = f"""\
ifneq ($({root})$(call accepted,$(ORT_HEADERS) -include {onnx_glue.HEADER}),)
OBJECTS += {objects}
else
$(warning {" ".join(glue)} is left out, since ONNX Runtime wasn't found; set {root})
endif"""
    return f"""
# {root} is the folder with ONNX Runtime's include/ and lib/, if that isn't the system's.
ORT := $(shell cd "$(or $({root}),/usr)" && pwd)
ORT_HEADERS = {folders}
{objects}: FLAGS += $(ORT_HEADERS)
{executable if is_executable else library}
"""


def _cmake_glue(target: str, glue: Sequence[str], is_executable: bool) -> str:
    root = onnx_glue.ROOT_VARIABLE
    hints = f'HINTS "${{{root}}}" "$ENV{{{root}}}"'
    outcome = 'FATAL_ERROR "' if is_executable else f'WARNING "{" ".join(glue)} is left out. '
    return f"""
set({root} "" CACHE PATH "The folder with ONNX Runtime's include/ and lib/")
find_path(ORT_HEADERS {onnx_glue.HEADER} {hints}
    PATH_SUFFIXES {" ".join(onnx_glue.HEADER_FOLDERS)})
find_library(ORT_LIBRARY onnxruntime {hints} PATH_SUFFIXES lib)
if(ORT_HEADERS AND ORT_LIBRARY)
    target_sources({target} PRIVATE {" ".join(glue)})
    target_include_directories({target} SYSTEM PRIVATE "${{ORT_HEADERS}}")
    target_include_directories({target} PRIVATE "${{CMAKE_CURRENT_SOURCE_DIR}}")
    target_link_libraries({target} PRIVATE "${{ORT_LIBRARY}}")
else()
    message({outcome}ONNX Runtime wasn't found; set {root}.")
endif()
"""


def makefile(
    product: str,
    sources: Sequence[str],
    phased: Sequence[str],
    included: Sequence[str],
    glue: Sequence[str],
) -> str:
    """Builds an executable if `main.c` is among the sources, and otherwise a static library.

    The sources that have phases are `phased`, and are compiled for each level of CPU. Those
    that need ONNX Runtime are in `glue`, and not among the others.
    """
    target, is_executable = _target(product), "main.c" in sources
    quoted = shlex.quote(f"./{product}").replace("$", "$$")
    link = (
        "$(CC) $(CFLAGS) $(FLAGS) $(LDFLAGS) $(OBJECTS) -o $@ $(LIBRARIES) $(LDLIBS)"
        if is_executable
        else "$(AR) rcs $@ $(OBJECTS)"
    )
    lines = [
        _MAKE_FLAGS + _MAKE_OPTIONS * is_executable,
        f"OBJECTS = {' '.join(source.removesuffix('.c') + '.o' for source in sources)}",
        f"OBJECTS += $(foreach n,$(LEVELS),{' '.join(f'{Path(s).stem}.$(n).o' for s in phased)})",
        " \\\n    ".join(
            textwrap.wrap(f"INCLUDED = {' '.join(included)}", 94, break_long_words=False)
        ),
        _make_glue(glue, is_executable) if glue else "",
        ".PHONY: all clean",
        f"all: {target}",
        *([f"\tcp -f {target} {quoted}"] if target != product else []),
        "",
        f"{target}: $(OBJECTS)\n\t{link}",
        "",
        f"%.o: %.c $(INCLUDED) Makefile\n\t{_COMPILE} -c $< -o $@\n",
        *(
            f"%.{n}.o: %.c $(INCLUDED) Makefile\n"
            f"\t{_COMPILE} $(LEVEL_{n}) -DPX_LEVEL={n} -c $< -o $@\n"
            for n in (1, 2)
        ),
        f"clean:\n\trm -f $(OBJECTS) {target}{f' {quoted}' * (target != product)}",
    ]
    return "\n".join(lines) + "\n"


def cmake_lists(
    name: str, sources: Sequence[str], phased: Sequence[str], glue: Sequence[str]
) -> str:
    target, is_executable = _target(name), "main.c" in sources
    executable = f"""\
add_executable({target} {" ".join(sources)})
find_package(Threads)
find_package(PNG)
target_compile_definitions({target} PRIVATE
    PX_THREADS=$<BOOL:${{CMAKE_USE_PTHREADS_INIT}}> PX_PNG=$<BOOL:${{PNG_FOUND}}>)
target_link_libraries({target} PRIVATE
    $<TARGET_NAME_IF_EXISTS:Threads::Threads> $<TARGET_NAME_IF_EXISTS:PNG::PNG> m)"""
    library = f"""\
add_library({target} STATIC {" ".join(sources)})
target_include_directories({target} PUBLIC ${{CMAKE_CURRENT_SOURCE_DIR}})
target_link_libraries({target} PUBLIC m)"""
    return f"""\
# {ORIGIN}.
cmake_minimum_required(VERSION 3.13)
project({target} C)
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
endif()

{executable if is_executable else library}
set(parts {target})
{_cmake_glue(target, glue, is_executable) if glue else ""}
include(CheckSymbolExists)
check_symbol_exists(__x86_64__ "" PX_X86)
option(PX_LEVELS "On x86-64, build for SSE4, AVX2 and AVX-512, and let a run take the best" ON)
if(PX_X86 AND PX_LEVELS)
    target_compile_options({target} PRIVATE {X86_LEVELS[0]} -DPX_LEVELS)
    set(level_1 {X86_LEVELS[1]})
    set(level_2 {X86_LEVELS[2]})
    foreach(n 1 2)
        add_library({target}_level_${{n}} OBJECT {" ".join(phased)})
        target_compile_options({target}_level_${{n}} PRIVATE ${{level_${{n}}}} -DPX_LEVEL=${{n}})
        target_sources({target} PRIVATE $<TARGET_OBJECTS:{target}_level_${{n}}>)
        list(APPEND parts {target}_level_${{n}})
    endforeach()
endif()

foreach(part ${{parts}})
    set_target_properties(${{part}} PROPERTIES C_STANDARD 11 C_EXTENSIONS OFF)
    if(UNIX)
        set_target_properties(${{part}} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    endif()
    target_compile_options(${{part}} PRIVATE -ffp-contract=off -fno-math-errno)
endforeach()
"""
