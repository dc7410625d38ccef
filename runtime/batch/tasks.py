"""Pairs the inlets' files into tasks, and gives each task a name for its outputs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from pixloom.runtime.documents.schema import Inlet
from pixloom.runtime.media.listing import Listed, Listing, is_many


@dataclass(frozen=True, slots=True)
class Task:
    """One file for each inlet, or the files of one sequence. Its frames run in order."""

    name: str
    """The first inlet's file, below its folder."""
    stem: str | None
    """Where its outputs go in each outlet's folder. None where the run has no such folders."""
    files: Mapping[str, tuple[Path, ...]]
    source: Path | None = None
    """The file that `name` names."""

    def output(self, outlet: str, file_type: str, frame: int | None = None) -> str:
        """A path below the program's folder."""
        base = outlet if self.stem is None else f"{outlet}/{self.stem}"
        return f"{base}.{file_type}" if frame is None else f"{base}/{frame:06}.{file_type}"


@dataclass
class Pairing:
    tasks: list[Task] = field(default_factory=list)
    strays: list[tuple[str, str]] = field(default_factory=list)
    """Each file that has no partner and each folder that can't be listed, with the reason."""
    passed_over: list[Path] = field(default_factory=list)
    roots: list[Path] = field(default_factory=list)
    """The folders that were searched."""
    inputs: list[Path] = field(default_factory=list)


def pair(
    paths: Mapping[str, Path], inlets: Mapping[str, Inlet], outputs: Collection[Path]
) -> Pairing:
    """Nothing in the `outputs` folders is taken as input. Raises MediaError."""
    pairing = Pairing()
    shared: dict[str, tuple[Path, ...]] = {}
    many: dict[str, tuple[Path, list[Listed]]] = {}
    for name, path in paths.items():
        files: tuple[Path, ...] = (path,)
        if is_many(path):
            listing = Listing(path, inlets[name], outputs)
            if not (found := list(listing)):
                raise listing.nothing_found()
            files = tuple(listing.root / listed.name for listed in found)
            pairing.roots.append(listing.root)
            pairing.strays += listing.unreadable.items()
            pairing.passed_over += [listing.root / each for each in listing.passed_over]
            if not inlets[name].rate:
                many[name] = listing.root, found
        if name not in many:
            shared[name] = files
        pairing.inputs += files
    if many:
        _match(many, shared, pairing)
    else:
        source = next(iter(paths.values()), None)
        pairing.tasks.append(Task(source.name if source else "", None, shared, source))
    return pairing


def _match(
    many: Mapping[str, tuple[Path, list[Listed]]],
    shared: Mapping[str, tuple[Path, ...]],
    pairing: Pairing,
) -> None:
    """Suffixes count only where they must, so that `x.jpg` pairs with the mask `x.png`."""
    counts = [Counter(listed.key for listed in found) for _, found in many.values()]
    doubled = {key for count in counts for key, times in count.items() if times > 1}

    def key(listed: Listed) -> str:
        return listed.key + (PurePosixPath(listed.name).suffix if listed.key in doubled else "")

    first, *others = many
    root, leaders = many[first]
    named = {inlet: {key(listed): listed.name for listed in many[inlet][1]} for inlet in many}
    stems = _stems([listed.name for listed in leaders])
    used: set[Path] = set()
    for leader in leaders:
        if all(key(leader) in named[inlet] for inlet in others):
            files = {first: (root / leader.name,)}
            files |= {inlet: (many[inlet][0] / named[inlet][key(leader)],) for inlet in others}
            used.update(path for (path,) in files.values())
            task = Task(leader.name, stems[leader.name], files | dict(shared), files[first][0])
            pairing.tasks.append(task)
    for root, found in many.values() if others else ():
        for listed in found:
            if root / listed.name not in used:
                lacking = " or ".join(repr(i) for i in many if key(listed) not in named[i])
                cause = f"the inlet {lacking} has no match" if lacking else "its match is taken"
                pairing.strays.append((listed.name, f"{root / listed.name} is unpaired: {cause}"))


def _stems(names: list[str]) -> dict[str, str]:
    """Each name without its suffix, unless that is taken, even where file names ignore case."""
    paths = {name: PurePosixPath(name) for name in names}
    short = {name: name.removesuffix(path.suffix) for name, path in paths.items()}
    folders = {str(parent) for path in paths.values() for parent in path.parents}
    taken = Counter(each.casefold() for each in (*short.values(), *names, *folders))
    return {name: stem if taken[stem.casefold()] == 1 else name for name, stem in short.items()}
