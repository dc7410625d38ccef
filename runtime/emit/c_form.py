"""The C form: every file of an emitted folder."""

from __future__ import annotations

from collections.abc import Sequence
from importlib.resources import files as package_files

from pixloom.runtime.emit import onnx_glue, recipes
from pixloom.runtime.emit.c_main import print_main
from pixloom.runtime.emit.c_source import library_files
from pixloom.runtime.emit.emittable import Emittable
from pixloom.runtime.emit.folder import EmitError
from pixloom.runtime.emit.library import DocumentLibrary
from pixloom.runtime.emit.licence import licensed
from pixloom.runtime.emit.metadata import kernel_metadata
from pixloom.runtime.emit.readme import readme
from pixloom.runtime.emit.support_kernels import SupportKernels

EXECUTABLE_SOURCE = "pixloom_executable.c"
"""It includes the files of the folder with the same name."""


def _executable_files(emittable: Emittable, libraries: Sequence[DocumentLibrary]) -> dict[str, str]:
    for library in libraries:
        library.require_no_host("an executable")
    kernels, support = SupportKernels(), package_files("pixloom.resources") / "c"
    main = print_main(emittable, libraries, kernels)
    folder = EXECUTABLE_SOURCE.removesuffix(".c")
    names = [EXECUTABLE_SOURCE, *sorted(f"{folder}/{f.name}" for f in (support / folder).iterdir())]
    texts = kernels.files() | {name: (support / name).read_text("utf-8") for name in names}
    return {"main.c": main} | {name: licensed(name, text) for name, text in texts.items()}


def c_files(
    emittable: Emittable, libraries: Sequence[DocumentLibrary], executable: bool
) -> dict[str, str | bytes]:
    files = onnx_glue.glue_files(libraries) | library_files(libraries)
    if executable:
        files |= _executable_files(emittable, libraries)
    sources = [name for name in files if name.endswith(".c") and "/" not in name]
    included = [name for name in files if name not in sources]
    glue = onnx_glue.sources(libraries)
    sources = [name for name in sources if name not in glue]
    product = emittable.name if executable else f"lib{emittable.name}.a"
    phased = [name for name in sources if name not in ("main.c", EXECUTABLE_SOURCE)]
    files["Makefile"] = recipes.makefile(product, sources, phased, included, glue)
    files["CMakeLists.txt"] = recipes.cmake_lists(emittable.name, sources, phased, glue)
    files["README.md"] = readme(emittable, libraries, executable)
    if product.lower() in (name.partition("/")[0].lower() for name in files):
        raise EmitError(f"the executable would replace {product}; rename the document")
    for library in libraries if emittable.kind == "kernel" else ():
        files[f"{library.stem}.kernel.json"] = kernel_metadata(library)
    return files
