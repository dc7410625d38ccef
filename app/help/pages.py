"""The pages of help, as HTML. All that a kernel says of itself is escaped. It knows no Qt."""

from __future__ import annotations

import html
import itertools
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from urllib.parse import quote

from pixloom.app.canvas.appearance import value_text
from pixloom.app.canvas.descriptions import Description
from pixloom.app.help.figures import Figure, Illustration
from pixloom.runtime.search import Searchable, search

STYLE = """
h2 {{ margin: 0 }} h3 {{ margin-top: 16px; margin-bottom: 4px }}
a {{ color: {accent}; text-decoration: none }} .muted {{ color: {muted} }}
code {{ color: {number} }} td {{ padding-right: 12px; padding-bottom: 4px }}
.figures {{ margin-top: 12px }}
.cells td {{ padding-right: 8px; padding-bottom: 0; font-size: small }}
"""
_ENDLESS = 1e9
"""A bound beyond this is only that of the number's type."""


class Shown(NamedTuple):
    """An illustration, with the address and the width of each picture that the page can show."""

    illustration: Illustration
    pictures: Mapping[bytes, tuple[str, int]]


def index_page(kernels: Mapping[str, Description], query: str) -> str:
    """The kernels that match or, with no query, all by family."""
    names = sorted(kernels, key=lambda name: (kernels[name]["family"], name))
    if not query.strip():
        families = itertools.groupby(names, lambda name: kernels[name]["family"])
        return "".join(
            f"<h3>{html.escape(family.capitalize())}</h3>{', '.join(map(_link, members))}"
            for family, members in families
        )
    rows = [
        (_link(name), _prose(kernels[name]["help"].partition("\n")[0], {}), _muted(alias))
        for name, alias in found(kernels, query)
    ]
    return _table(rows) if rows else "Nothing matches."


def found(kernels: Mapping[str, Description], query: str) -> list[tuple[str, str]]:
    """The kernels that match, best first, each with the other name that it was found by."""
    items = [
        Searchable(each["name"], tuple(each["aliases"]), each["family"], each["help"])
        for each in kernels.values()
    ]
    names = list(kernels)
    return [(names[position], alias) for position, alias in search(items, query)]


def kernel_page(
    described: Description, kernels: Mapping[str, Description], shown: Shown | str
) -> str:
    """`shown` is a text while there is no picture. A graph is described like a kernel."""
    described = {**described, **described.get("default_ports", {})}
    own = {p["name"] for part in ("inputs", "outputs", "parameters") for p in described[part]}
    links = {name: each for name, each in kernels.items() if name not in {*own, described["name"]}}
    summary, *rest = (_prose(part, links) for part in described["help"].split("\n\n"))
    kind = {"host": "runs in Python, and isn't emitted as C", "graph": "a graph"}
    about = filter(None, (described.get("family"), kind.get(described["kind"])))
    parameters = [
        (
            f"<b>{html.escape(p['name'])}</b>",
            f"{_prose(p.get('help', ''), links)} {_muted(_values(p))}",
        )
        for p in described["parameters"]
    ]
    ports = [
        (
            f"<b>{html.escape(port['name'])}</b>",
            f"{_prose(port.get('help', ''), links)} {_muted(_takes(port, side))}",
        )
        for side in ("input", "output")
        for port in described[f"{side}s"]
    ]
    aliases = html.escape(", ".join(described.get("aliases", ())))
    parts = [
        f"<h2>{html.escape(described['name'])}</h2>{_muted(' · '.join(about))}<p>{summary}</p>",
        _figures(shown) if isinstance(shown, Shown) else f"<p>{_muted(shown)}</p>",
        *(f"<p>{paragraph}</p>" for paragraph in rest),
        f"<h3>Parameters</h3>{_table(parameters)}" * bool(parameters),
        f"<h3>Ports</h3>{_table(ports)}",
        f"<h3>Also called</h3>{aliases}" * bool(aliases),
    ]
    return "".join(parts)


def _figures(shown: Shown) -> str:
    def cell(figure: Figure) -> str:
        picture = ""
        if figure.png:
            address, width = shown.pictures[figure.png]
            picture = f'<div><img src="{address}" width="{width}"></div>'
        first, *rows = (list(map(html.escape, row.split("\t"))) for row in figure.text.split("\n"))
        return f"{picture}<div>{_muted(figure.title)} {first[0]}</div>{_table(rows, 'cells')}"

    before, after = (
        "".join(map(cell, side)) for side in (shown.illustration.before, shown.illustration.after)
    )
    rows = [("<b>Before</b>", "<b>After</b>"), (before, after)] if after else []
    return f"{_table(rows, 'figures')}<p>{_muted(shown.illustration.remark)}</p>"


def _values(parameter: Description) -> str:
    parts = []
    if parameter["type"] == "choice":
        parts.append(f"One of {', '.join(map(str, parameter['choices']))}.")
    elif None not in (bounds := parameter.get("range", [None])):
        start = "Odd, from" if parameter.get("odd") else "From"
        end = f" to {bounds[1]:.10g}" if bounds[1] < _ENDLESS else " up"
        parts.append(f"{start} {bounds[0]:.10g}{end}." * (bounds[0] > -_ENDLESS))
    if default := value_text(parameter.get("default")):
        parts.append(f"Default:\N{NO-BREAK SPACE}{default}.")
    return " ".join(parts)


def _takes(port: Description, side: str) -> str:
    role = "Optional input" if port.get("optional") else side.capitalize()
    parts = [f"{role}: {port['form'] or 'any'}"]
    if port.get("shapes"):
        parts.append(f"with a {' and a '.join(port['shapes'])} in each row")
    if port["dtypes"] and port["form"] != "mask":
        parts.append(f"of {', '.join(port['dtypes'])}")
    if channels := port.get("channels"):
        parts.append(f"with {' or '.join(map(str, channels))} channel{'s' * (channels != [1])}")
    return " ".join(parts) + "."


def _prose(text: str, links: Mapping[str, Description]) -> str:
    """What is between backticks is code, and a link if it is a kernel's name."""

    def marked(code: re.Match[str]) -> str:
        return _link(code[1]) if code[1] in links else f"<code>{code[1]}</code>"

    return re.sub("`([^`]+)`", marked, html.escape(text))


def _link(reference: str) -> str:
    return f'<a href="kernel:{quote(reference)}">{html.escape(reference)}</a>'


def _muted(text: str) -> str:
    return f'<span class="muted">{html.escape(text)}</span>'


def _table(rows: Sequence[Sequence[str]], style: str = "") -> str:
    body = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
    return f'<table class="{style}">{body}</table>' if rows else ""
