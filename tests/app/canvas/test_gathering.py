"""A `record` gets its values from wires, and keeps them in step with its limits."""

from PySide6.QtWidgets import QApplication

from pixloom.app.canvas.descriptions import NEW_INPUT


def extend(desk, source, words):
    desk.keys("Ctrl+L")
    desk.drag(desk.output(source), desk.empty())
    desk.search(words)


def test_wires_add_values_and_a_value_s_line_takes_its_wire_and_limits_along(desk):
    extend(desk, "mask.dst", "connected_components")
    extend(desk, "connected_components.blobs", "record")
    desk.menu("area")
    for source, choice in (("count", None), ("blobs", "The number of rows"), ("blobs", "area")):
        desk.keys("Ctrl+L")
        steps = desk.history.count()
        desk.drag(desk.output(f"connected_components.{source}"), desk.input(f"record.{NEW_INPUT}"))
        if choice:
            desk.menu(choice)
        assert desk.history.count() == steps + 1
    assert desk.node("record").params["values"] == [
        "area",
        "count",
        "connected_components_count = count()",
        "connected_components_area = area",
    ]
    assert not desk.canvas.drawing.faults

    desk.set("low", "1, 2, 3")
    desk.set("high", "9")
    lines = desk.inspector.rows.fields["values"].lines
    for line, text in ((1, "pairs = value / 2"), (3, ""), (0, "")):
        desk.enter(lines[line], text)
    node = desk.node("record")
    assert node.params == {
        "values": ["pairs = value / 2", "connected_components_count = count()"],
        "low": [2, 3],
    }
    assert node.wires == {
        "pairs": "connected_components.count",
        "connected_components_count": "connected_components.blobs",
    }
    assert not desk.canvas.drawing.faults


def test_the_first_wire_replaces_the_example_and_no_refused_one_is_forced(desk):
    extend(desk, "mask.dst", "count_pixels")
    desk.pick("record")
    desk.click(desk.empty())
    desk.keys("Ctrl+L")
    before = desk.document
    desk.drag(desk.output("blur.dst"), desk.input(f"record.{NEW_INPUT}"))
    desk.drag(desk.input(f"record.{NEW_INPUT}"), desk.empty())
    assert desk.document == before and not QApplication.activePopupWidget()
    desk.drag(desk.output("count_pixels.dst"), desk.title("record"))
    assert desk.node("record").wires == {"count_pixels": "count_pixels.dst"}
    assert not desk.canvas.drawing.faults
