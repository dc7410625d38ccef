"""The edits behind the editor's gestures, and the layout."""

import copy
import itertools
import random
from pathlib import Path

import pytest

import pixloom as px
from pixloom.runtime.documents import arrange, edits, fragments, restructure, storage
from pixloom.runtime.documents.document import BlockId, Document, Wire
from tests.support import EXAMPLE, opencv_edges, photo

SIZE = 156, 170


def nodes(*names):
    return [BlockId("nodes", name) for name in names]


def sources(document, node):
    return document.diagram.nodes[node].wires


@pytest.fixture
def edges(example):
    document = storage.read(example / "edges.graph.json")
    document = edits.move(document, arrange.arrange(document, dict.fromkeys(document.blocks, SIZE)))
    before = copy.deepcopy(document.tree)
    yield document
    assert document.tree == before


def test_removing_keys_prunes_what_is_empty_but_never_a_block():
    document = Document(Path("g.graph.json"), {"nodes": {"a": {"in": {"src": "x"}}}})
    assert edits.put(document, ("nodes", "a", "in", "src"), None).tree == {"nodes": {"a": {}}}
    assert edits.put(document, ("nodes", "a"), None).tree == {}
    assert edits.put(document, ("nodes", "b", "params", "size"), None) == document


def test_splice_and_dissolve_undo_each_other(edges):
    (thin,) = nodes("thin")
    wire = Wire("mask.dst", BlockId("nodes", "thicken"), "src")
    spliced = restructure.splice(
        edits.add(edges, thin, {"kernel": "erode"}), wire, "thin", "src", "dst"
    )
    assert (sources(spliced, "thin"), sources(spliced, "thicken")) == (
        {"src": "mask.dst"},
        {"src": "thin.dst"},
    )
    assert restructure.dissolve(spliced, [thin], {thin: "src"}) == edges


def test_dissolve_joins_across_several_nodes_and_ends_in_a_cycle(edges):
    gone = nodes("blur", "gradient")
    through = dict.fromkeys(gone, "src")
    assert set(sources(restructure.dissolve(edges, gone, through), "strength").values()) == {
        "gray.dst"
    }
    looped = edits.connect(edges, "gradient.dx", gone[0], "src")
    assert sources(restructure.dissolve(looped, gone, through), "strength") == {}


def test_bypass_toggles_a_mixed_selection_together(edges):
    both = restructure.toggle_bypass(
        restructure.toggle_bypass(edges, nodes("blur")), nodes("blur", "gray")
    )
    assert [name for name, node in both.diagram.nodes.items() if node.bypass] == ["gray", "blur"]
    assert restructure.toggle_bypass(both, nodes("blur", "gray")) == edges


@pytest.mark.parametrize(("first", "last"), [(0, 7), (0, 1), (2, 3), (3, 6), (5, 7)])
def test_an_extracted_graph_computes_the_same_and_keeps_its_variable(edges, example, first, last):
    chosen = nodes(*edges.diagram.nodes)[first:last]
    outer, inner, _ = restructure.extract(edges, chosen, example / "part.graph.json")
    assert list(inner.diagram.nodes) == [block.name for block in chosen]
    assert edits.positions(inner).keys() == inner.blocks.keys()
    storage.save(outer)
    storage.save(inner)
    graph, image = px.load(outer.path, backend="reference"), photo()[:64, 200:264]
    graph.variables["level"] = 30
    assert (graph.run({"image": image})["edges"] == opencv_edges(image, 30)).all()


def test_relink_keeps_the_wires_and_the_values_that_still_apply(edges):
    use = {"kernel": "threshold", "params": {"level": 127}}
    node = restructure.relink(edges, "blur", use, ["level"]).diagram.nodes["blur"]
    assert (node.params, node.wires) == ({"level": 127}, {"src": "gray.dst"})
    boxed = restructure.relink(edges, "blur", {"kernel": "box_blur"}, ["size"])
    assert boxed.diagram.nodes["blur"].params == {"size": 5}


def test_extract_refuses_a_selection_with_a_gap(edges, example):
    with pytest.raises(edits.EditError, match="'blur' lies between"):
        restructure.extract(edges, nodes("gray", "gradient"), example / "part.graph.json")


def test_paste_renames_and_keeps_only_inner_wires(edges):
    copied = fragments.fragment(edges, [*nodes("narrow", "mask"), BlockId("variables", "level")])
    pasted, new = fragments.paste(edges, copied, (5, 900))
    assert [block.name for block in new] == ["level2", "narrow2", "mask2"]
    assert sources(pasted, "narrow2") == {}
    assert sources(pasted, "mask2") == {"src": "narrow2.dst", "level": "level2"}
    assert fragments.corner(fragments.fragment(pasted, new)) == (5, 900)
    assert edits.remove(pasted, new) == edges


def test_paste_into_another_workspace_keeps_the_files(edges, tmp_path):
    program = Document.new(tmp_path / "elsewhere" / "p.program.json")
    pasted, _ = fragments.paste(program, edges, (0, 0))
    assert not pasted.faults
    assert pasted.locate(pasted.sources["image"].path) == edges.locate("images/astronaut.png")
    assert pasted.sinks["edges"].source == "thicken.dst"


def test_a_duplicate_is_fed_as_its_original(edges):
    doubled, _ = fragments.duplicate(edges, nodes("blur", "gradient"), (0, 200))
    assert sources(doubled, "blur2") == {"src": "gray.dst"}
    assert sources(doubled, "gradient2") == {"src": "blur2.dst"}


def tangle(seed, count=40):
    choose = random.Random(seed)
    entries = {
        f"n{i}": {
            "in": {port: f"n{choose.randrange(count if seed % 2 else i or 1)}.dst" for port in "ab"}
        }
        for i in range(count)
    }
    return Document(Path("g.graph.json"), {"format": 1, "nodes": entries})


@pytest.mark.parametrize(
    "document",
    [*map(storage.read, sorted(EXAMPLE.glob("*.graph.json"))), *map(tangle, range(4))],
    ids=lambda document: document.name,
)
def test_arranged_blocks_never_overlap_even_in_cycles(document):
    places = arrange.arrange(document, dict.fromkeys(document.blocks, SIZE))
    assert places.keys() == document.blocks.keys()
    for (x, y), (other_x, other_y) in itertools.combinations(places.values(), 2):
        assert abs(x - other_x) >= SIZE[0] or abs(y - other_y) >= SIZE[1]


def test_a_chain_runs_straight_and_a_long_one_wraps(edges):
    places = edits.positions(edges)
    chain = [places[block] for block in nodes(*edges.diagram.nodes)]
    rows = [list(row) for _, row in itertools.groupby(chain, key=lambda at: at[1])]
    assert len(rows) == 2 and all(row == sorted(row) for row in rows)


def test_blocks_with_no_place_go_below_the_others(edges):
    added = edits.add(edges, *nodes("new"), {"kernel": "erode"})
    places = arrange.places(added, dict.fromkeys(added.blocks, SIZE))
    assert places.pop(*nodes("new"))[1] > max(y for _, y in places.values()) + SIZE[1]
    assert places == edits.positions(edges)


def test_pipelines_that_no_wire_joins_get_rectangles_of_their_own():
    tree = {"format": 1, "nodes": {"alone": {}}}
    for chain, length in zip("abcde", (3, 9, 2, 5, 14), strict=True):
        for i in range(length):
            wires = {"a": f"{chain}{i - 1}.dst", "b": f"{chain}{i // 2}.dst"} if i else {}
            tree["nodes"][f"{chain}{i}"] = {"kernel": "add", "in": wires}
    document = Document(Path("g.graph.json"), tree)
    places = arrange.arrange(document, dict.fromkeys(document.blocks, SIZE))
    boxes = []
    for _, blocks in itertools.groupby(document.blocks, lambda b: b.name.rstrip("0123456789")):
        xs, ys = zip(*(places[block] for block in blocks), strict=True)
        boxes.append((min(xs), min(ys), max(xs) + SIZE[0], max(ys) + SIZE[1]))
    for a, b in itertools.combinations(boxes, 2):
        assert max(a[0] - b[2], b[0] - a[2], a[1] - b[3], b[1] - a[3]) > 100


def test_reroute_points_and_collapsed_blocks_follow_their_blocks(edges):
    mask, thicken, wider = nodes("mask", "thicken", "wider")
    drawn = edits.collapse(edits.reroute(edges, {(thicken, "src"): [(5, 7)]}), {thicken})
    assert not drawn.faults and edits.reroutes(drawn) == {(thicken, "src"): ((5, 7),)}

    renamed = edits.rename(edits.rename(drawn, thicken, "wider"), mask, "other")
    assert edits.reroutes(renamed) == {(wider, "src"): ((5, 7),)}
    assert edits.collapsed(renamed) == {wider}

    down = {block: (x, y + 10) for block, (x, y) in edits.positions(drawn).items()}
    assert edits.reroutes(edits.move(drawn, down)) == {(thicken, "src"): ((5, 17),)}
    assert edits.reroutes(edits.move(drawn, {mask: down[mask]})) == edits.reroutes(drawn)

    doubled, (_, twin) = fragments.duplicate(drawn, [mask, thicken], (0, 900))
    assert edits.reroutes(doubled)[twin, "src"] == ((5, 907),)
    assert edits.collapsed(doubled) == {thicken, twin}

    assert "reroutes" not in edits.remove(drawn, [mask]).tree
    assert "reroutes" not in edits.connect(drawn, "blur.dst", thicken, "src").tree
    assert edits.remove(drawn, [thicken]) == edits.remove(edges, [thicken])
