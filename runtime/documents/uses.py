"""What uses a document, a kernel or a port, and how its users follow when it is renamed.

Each `*_renamed` function gives a document back unchanged unless it uses what is renamed.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from pixloom.runtime.documents import edits
from pixloom.runtime.documents.document import BlockId, Document
from pixloom.runtime.documents.schema import Application


def nodes_using(document: Document, key: str, name: str) -> list[str]:
    """The nodes whose `key`, which is `kernel` or `graph`, has this name."""
    return [
        node for node, entry in document.section("nodes").items() if getattr(entry, key) == name
    ]


def uses(user: Document, used: Document) -> bool:
    if isinstance(user.body, Application):
        return used.kind == "program" and used.name in user.body.programs
    return used.kind == "graph" and bool(nodes_using(user, "graph", used.name))


def operation_renamed(document: Document, key: str, old: str, new: str) -> Document:
    """Follow a kernel or a graph to its new name."""
    for node in nodes_using(document, key, old):
        document = edits.put(document, ("nodes", node, key), new)
    return document


def program_renamed(document: Document, old: str, new: str) -> Document:
    if not isinstance(document.body, Application) or old not in document.body.programs:
        return document
    programs = [new if name == old else name for name in document.tree["programs"]]
    return _with_panes(
        edits.put(document, ("programs",), programs),
        lambda show: new + show.removeprefix(old) if show.startswith(old + ".") else show,
    )


def input_renamed(document: Document, key: str, name: str, old: str, new: str) -> Document:
    """Follow an input, a parameter or a variable of the kernel or graph with this name."""
    for node in nodes_using(document, key, name):
        for part in ("in", "params"):
            held = document.tree["nodes"][node].get(part)
            if isinstance(held, Mapping) and old in held and new not in held:
                renamed = {new if port == old else port: item for port, item in held.items()}
                document = edits.put(document, ("nodes", node, part), renamed)
    return document


def output_renamed(document: Document, key: str, name: str, old: str, new: str) -> Document:
    sources = {f"{node}.{old}": f"{node}.{new}" for node in nodes_using(document, key, name)}
    for wire in document.wires if sources else ():
        if wire.source in sources:
            document = edits.connect(document, sources[wire.source], wire.block, wire.port)
    return document


def block_renamed(document: Document, owner: Document, block: BlockId, new: str) -> Document:
    """Follow a block of `owner`, if it is one that other documents can name."""
    if block.section in ("inlets", "outlets"):
        names = {f"{owner.name}.{block.name}": f"{owner.name}.{new}"}
        return _with_panes(document, lambda show: names.get(show, show))
    if owner.kind != "graph" or block.section == "nodes":
        return document
    follow = output_renamed if block.section == "outputs" else input_renamed
    return follow(document, "graph", owner.name, block.name, new)


def _with_panes(document: Document, change: Callable[[str], str]) -> Document:
    if not isinstance(body := document.body, Application) or body.display is None:
        return document
    if all(change(pane.show) == pane.show for pane in body.display.panes):
        return document

    def followed(pane: Any) -> Any:
        named = isinstance(pane, Mapping) and isinstance(pane.get("show"), str)
        return {**pane, "show": change(pane["show"])} if named else pane

    panes = [followed(pane) for pane in document.tree["display"]["panes"]]
    return edits.put(document, ("display", "panes"), panes)
