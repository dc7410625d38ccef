"""Plans the memory traffic of a group whose images outgrow the cache."""

from __future__ import annotations

from pixloom.runtime.compiler.plan import Buffer, Feed, Ring, Stage


def find_feeds(stages: list[Stage]) -> list[Feed]:
    """The buffers whose next rows can be fetched while the stages work in their rings."""
    feeds: dict[Buffer, Feed] = {}
    for stage in stages:
        for store, sampling in stage.reads:
            if not isinstance(store, Buffer) or store.grid.height.op == "const":
                continue
            rate, lead = (
                n // stage.rows_per_source_row * sampling.sy for n in (stage.rate, stage.lead)
            )
            if store not in feeds or feeds[store].lead < lead + sampling.dy:
                feeds[store] = Feed(store, rate, lead + sampling.dy)
    return list(feeds.values())


def add_staging(stage: Stage) -> None:
    """A row that is written past the cache needn't be read first, but must be written whole."""
    for write in (write for variant in stage.variants for write in variant.writes):
        store = write.row.attr.store
        if isinstance(store, Buffer) and store.grid.height.op != "const" and not write.fold:
            ring = Ring(f"{store.name} staging", store.dtype, store.channels, store.grid)
            stage.staging.setdefault(write.row, ring)
