"""Which pictures get a pane beside the stage, and which are lines in the list of values."""

from __future__ import annotations

from collections.abc import Mapping

from pixloom.app.previews.models.values import is_listed
from pixloom.app.previews.protocol.messages import Picture, Pictures


class Placing:
    """It remembers its choices, so that a table whose rows come and go keeps its place."""

    def __init__(self) -> None:
        self.opened = ""
        """Of the stage's layers, the table whose rows the user last asked for."""
        self.results: list[str] = []
        """What the selected block gives that is shown beside the stage."""
        self._is_listed: dict[str, bool] = {}
        self._tables: set[str] = set()
        """Those that have had several rows."""

    def place(
        self, contents: Pictures, pictures: Mapping[str, Picture]
    ) -> tuple[list[str], list[str]]:
        """The names of the panes and of the values, those of the selected block first."""
        self.results = self._beside_stage(contents, pictures)
        names = list(dict.fromkeys([*self.results, *contents.names]))
        for name in filter(pictures.__contains__, names):
            picture = pictures[name]
            is_table = picture.type.columns is not None
            if is_table and not is_listed(picture):
                self._tables.add(name)
            self._is_listed[name] = is_listed(picture) and not (is_table and name in self._tables)
        listed = [name for name in names if self._is_listed.get(name)]
        return [name for name in names if name not in listed], listed

    def _beside_stage(self, contents: Pictures, pictures: Mapping[str, Picture]) -> list[str]:
        """The results that aren't on the stage, and the rows of its first table."""
        if (stage := contents.stage) is None:
            return []
        tables = [n for n in stage.layers if n in pictures and pictures[n].type.columns is not None]
        first = [name for name in (*stage.results, *contents.names) if name in tables][:1]
        drawn = {stage.base, *stage.layers}
        others = [name for name in stage.results if name not in drawn]
        return list(dict.fromkeys([*first, *([self.opened] * (self.opened in tables)), *others]))
