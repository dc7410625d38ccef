"""One pass that finds every fault of a document, a kernel file or a whole workspace."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pixloom.runtime import arguments
from pixloom.runtime.documents import schema
from pixloom.runtime.documents.document import Document, kind_of
from pixloom.runtime.documents.workspace import PREFIX, Workspace
from pixloom.runtime.errors import Diagnostic, DocumentError, Place, unknown
from pixloom.runtime.ir.tensors import TensorType
from pixloom.runtime.language.tracing import located
from pixloom.runtime.media import outlets
from pixloom.runtime.model.inputs import probe_source
from pixloom.runtime.model.kernel_graphs import trial_graphs
from pixloom.runtime.model.settings import flatten_with
from pixloom.runtime.model.size_checks import check_sizes
from pixloom.runtime.model.trace import trace
from pixloom.runtime.model.type_search import TypeSearch, describe_type
from pixloom.runtime.model.typed import Model


@dataclass
class Analysis:
    """A graph or a program, typed for the files that it names."""

    model: Model
    shapes: dict[str, tuple[int, ...]] = field(default_factory=dict)
    """The NumPy shape of each tensor whose size is known."""
    input_types: dict[str, TensorType] = field(default_factory=dict)
    input_shapes: dict[str, tuple[int, ...]] = field(default_factory=dict)

    @property
    def faults(self) -> list[Diagnostic]:
        return self.model.faults

    def try_open_types(self) -> TypeSearch:
        """Check what follows the inputs that have neither a type nor a sample."""

        def check(made_up: Mapping[str, TensorType]) -> Model:
            model = trace(self.model.flat, {**self.input_types, **made_up}, made_up)
            check_sizes(model, self.input_shapes)
            return model

        return TypeSearch(self.model, check)


@dataclass
class ValidationReport:
    faults: list[Diagnostic] = field(default_factory=list)
    unchecked: list[Diagnostic] = field(default_factory=list)
    """What only a run can check, and why. These are no faults."""
    notes: list[Diagnostic] = field(default_factory=list)
    """What nodes say about how they run, such as why a network isn't compiled."""

    def add(self, other: ValidationReport) -> None:
        self.faults = list(dict.fromkeys(self.faults + other.faults))
        self.unchecked = list(dict.fromkeys(self.unchecked + other.unchecked))
        self.notes = list(dict.fromkeys(self.notes + other.notes))


def analyse(
    document: Document,
    workspace: Workspace,
    settings: Mapping[str, Any] | None = None,
    files: Mapping[str, Path] | None = None,
) -> Analysis:
    """Check a graph or a program, as far as its inputs' types are known.

    `files` stand in for the paths of inlets and samples.
    """
    flat = flatten_with(document, workspace, settings or {})
    types: dict[str, TensorType] = {}
    shapes: dict[str, tuple[int, ...]] = {}
    for name in () if document.is_newer else document.sources:
        kind, shape, fault = probe_source(document, name, (files or {}).get(name))
        if kind:
            types[name] = kind
        if shape is not None:
            shapes[name] = shape
        if fault:
            flat.faults.append(Diagnostic(_block(document, name), fault))
    model = trace(flat, types)
    analysis = Analysis(model, check_sizes(model, shapes), types, shapes)
    for name, outlet in document.section("outlets").items():
        tensor = model.tensors.get(flat.outputs.get(name, ""))
        if message := outlets.fault(outlet.type, tensor and tensor.type):
            model.faults.append(Diagnostic(_block(document, name), message))
    return analysis


def _block(document: Document, name: str) -> Place:
    return Place(document.path, name, (name,))


def programs_of(
    application: Document, workspace: Workspace
) -> tuple[dict[str, Document], list[Diagnostic]]:
    """The programs that an application names, and its faults short of theirs."""
    body, programs, faults = application.body, {}, list(application.faults)
    assert isinstance(body, schema.Application)
    if not body.programs and not application.is_newer:
        faults.append(Diagnostic(Place(application.path), "an application needs a program"))
    for name in () if application.is_newer else dict.fromkeys(body.programs):
        place = Place(application.path, name)
        try:
            if name.startswith("."):  # it names a folder of outputs, and `..` would lead out
                raise DocumentError([Diagnostic(place, "a program's name can't start with a dot")])
            programs[name] = workspace.find(name, "program", place)
        except DocumentError as error:
            faults += error.diagnostics
    return programs, faults


def display_faults(application: Document, models: Mapping[str, Model]) -> list[Diagnostic]:
    """What is wrong with an application's panes, given its programs' models."""
    body = application.body
    assert isinstance(body, schema.Application)
    ports: dict[str, TensorType | None] = {}
    for name, model in models.items():
        for port in (*model.flat.document.sources, *model.flat.document.sinks):
            tensor = model.tensors.get(model.flat.outputs.get(port, port))
            ports[f"{name}.{port}"] = tensor and tensor.type
    faults = []
    for pane in body.display.panes if body.display and not application.is_newer else ():
        place = Place(application.path, pane.show)
        if pane.show not in ports:
            faults.append(Diagnostic(place, unknown("inlet or outlet", pane.show, ports)))
        elif (kind := ports[pane.show]) and (not kind.is_image or kind.channels > 4):
            faults.append(Diagnostic(place, f"a pane shows an image, and this is a {kind}"))
    return faults


def check_document(document: Document, workspace: Workspace) -> ValidationReport:
    if document.kind != "app":
        return _check_diagram(analyse(document, workspace))
    programs, faults = programs_of(document, workspace)
    report, models = ValidationReport(faults), {}
    for name, program in programs.items():
        report.add(_check_diagram(analysis := analyse(program, workspace)))
        models[name] = analysis.model
    report.add(ValidationReport(display_faults(document, models)))
    return report


def _check_diagram(analysis: Analysis) -> ValidationReport:
    """An input of open type is a fault only if no type that is tried fits the graph."""
    flat, search = analysis.model.flat, analysis.try_open_types()
    made_up, report = search.best.types, ValidationReport(list(analysis.faults))
    for fault in search.best.faults:
        if not search.is_certain(fault):
            names = search.inputs_before(fault)
            tried = " and ".join(f"{name} as a {describe_type(made_up[name])}" for name in names)
            message = f"{fault.message} (with {tried}; no other type that was tried fits either)"
            fault = replace(fault, message=message)
        report.faults.append(fault)
    for name in () if flat.document.is_newer else flat.document.sources:
        place = _block(flat.document, name)
        if name in made_up:
            message = (
                f"it has no type or sample, so it was checked as a {describe_type(made_up[name])}; "
                "other types, and sizes, are checked when they arrive"
            )
        elif name in analysis.input_types and name not in analysis.shapes:
            message = "its size isn't known, so that is checked when it arrives"
        else:
            if name not in analysis.input_types and all(f.place != place for f in report.faults):
                report.faults.append(Diagnostic(place, "no type fits all of its keys"))
            continue
        report.unchecked.append(Diagnostic(place, message))
    report.unchecked += [
        Diagnostic(Place(graph.document.path, name), "it is bypassed, so it wasn't checked")
        for graph in flat.subgraphs
        for name, node in graph.document.section("nodes").items()
        if node.bypass
    ]
    report.notes = [
        Diagnostic(flat.nodes[name].place, note)
        for name, record in (analysis.model.traces | search.best.model.traces).items()
        for note in record.notes
    ]
    return report


def check_kernel_file(file: Path, workspace: Workspace) -> ValidationReport:
    """Import a kernel file, and trace each of its kernels on made-up arguments."""
    if failure := workspace.own.failures.get(file.stem):
        fault = Diagnostic(Place(file), failure.message, file=failure.file, line=failure.line)
        return ValidationReport([fault])
    report = ValidationReport()
    for name, kernel in workspace.own.kernels.items():
        if Path(kernel.file) == file:
            report.add(_check_kernel(Place(file, name), workspace, name))
    return report


def _check_kernel(place: Place, workspace: Workspace, name: str) -> ValidationReport:
    """A fault with no line is about the arguments that were made up, and not about the code."""
    report, graphs = ValidationReport(), trial_graphs(workspace, PREFIX + name)
    for is_variant, graph in enumerate(graphs):
        analysis = analyse(graph, workspace)
        for fault in analysis.faults + analysis.try_open_types().best.faults:
            if fault.line is None and not is_variant:
                cause = f"{fault.port}: {fault.message}" if fault.port else fault.message
                message = f"it takes no made-up arguments ({cause}), so only a graph can check it"
                report.unchecked.append(Diagnostic(place, message))
            elif fault.line is not None and not (is_variant and _is_refusal(fault, workspace)):
                report.faults.append(replace(fault, place=place))
        if report.faults:
            return report
    if workspace.own.kernels[name].kind == "host":
        report.unchecked.append(Diagnostic(place, "a host kernel's body is checked only by a run"))
    return report


def _is_refusal(fault: Diagnostic, workspace: Workspace) -> bool:
    """Whether the kernel's author raised it, for a combination that the kernel doesn't take."""
    lines = workspace.kernel_sources.get(Path(fault.file or ""), b"").splitlines()
    line = b"".join(lines[(fault.line or 1) - 1 : fault.line])
    return line.lstrip().startswith((b"raise ", b"assert "))


def validate_document(document: Document, workspace: Workspace) -> list[Diagnostic]:
    return check_document(document, workspace).faults


def validate_kernels(file: Path, workspace: Workspace) -> list[Diagnostic]:
    return check_kernel_file(file, workspace).faults


def check(given: str | os.PathLike[str]) -> ValidationReport:
    """Check a document, a kernel file, or all that a workspace folder holds."""
    path = arguments.path("the path", given)
    is_kernel = path.suffix == ".py" and not path.is_dir()
    folder = path.parent.parent if is_kernel else path.parent
    workspace = Workspace(path if path.is_dir() else folder)
    paths = [*workspace.kernel_files, *_named_like_documents(path)] if path.is_dir() else [path]
    if not paths or (is_kernel and path not in workspace.kernel_files):
        message = "there is no document here, and no kernel file in a `kernels` folder"
        return ValidationReport([Diagnostic(Place(path), message)])
    report = ValidationReport()
    for each in paths:
        try:
            if each.suffix == ".py":
                report.add(check_kernel_file(each, workspace))
            else:
                report.add(check_document(workspace.open(each), workspace))
        except DocumentError as error:
            report.add(ValidationReport(list(error.diagnostics)))
        except SystemExit as error:  # it would end the check early, perhaps with the status 0
            fault = located(error)
            message = "a kernel calls sys.exit while it is traced"
            report.faults.append(Diagnostic(Place(each), message, file=fault.file, line=fault.line))
    return report


def _named_like_documents(folder: Path) -> list[Path]:
    """With those whose ending has the wrong case, which get a fault and aren't passed over."""
    return sorted(path for path in folder.glob("[!.]*") if kind_of(Path(path.name.lower())))


def validate(path: str | os.PathLike[str], /) -> list[Diagnostic]:
    """Every fault of a document, a kernel file, or all that a workspace folder holds."""
    return check(path).faults
