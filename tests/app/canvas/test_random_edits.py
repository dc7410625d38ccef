"""After any edits, undos and redos, the canvas, the document and the reopened file agree."""

import random

import pytest
from PySide6.QtCore import QEvent, QPoint
from PySide6.QtWidgets import QApplication

from pixloom.app.canvas.canvas import Canvas
from pixloom.app.canvas.templates import CONNECTOR, templates_for
from pixloom.app.project.open_files import OpenDocument
from pixloom.runtime.documents import storage
from pixloom.runtime.documents.edits import free_name

KEYS = ["Ctrl+D", "Del", "Ctrl+Del", "M", "Ctrl+C", "Ctrl+X", "Ctrl+V", "Ctrl+J", "Ctrl+L", "Up"]
KERNELS = {"add", "sobel", "erode", "threshold", "convert"}


def picture(canvas):
    drawing = canvas.drawing
    return (
        {block: (item.frame, item.appearance) for block, item in drawing.blocks.items()},
        {block: (item.frame, item.note) for block, item in drawing.notes.items()},
        {wire: item.path() for wire, item in drawing.wires.items()},
    )


def gesture(desk, choose):
    canvas, drawing = desk.canvas, desk.canvas.drawing
    canvas.frame_all()
    anywhere = QPoint(choose.randrange(canvas.width()), choose.randrange(canvas.height()))
    items, port_ids = (
        list(drawing.items),
        [s for i in drawing.blocks.values() for s in i.port_ids()],
    )
    kind = choose.choice(
        ["add", "wire", "wire", "move", "keys", "keys", "set", "rename", "extract"]
    )
    if kind == "add" or len(port_ids) < 4:
        templates = templates_for(desk.document, desk.project)
        few = [o for o in templates if o.place[0] != "Kernel" or o.label in KERNELS]
        desk.pick(choose.choice([o for o in few if o is not CONNECTOR]).label)
        desk.click(anywhere)
    elif kind == "wire":
        desk.drag(*map(desk.port, choose.sample(port_ids, 2)))
    elif kind == "move":
        desk.drag(desk.title(choose.choice(items).name), anywhere)
    elif kind == "keys":
        drawing.select(choose.sample(items, choose.randint(1, min(3, len(items)))))
        desk.keys(choose.choice(KEYS))
    else:
        drawing.select([choose.choice(list(drawing.blocks))])
        numbers = [
            field for field in desk.inspector.rows.fields.values() if hasattr(field, "slider")
        ]
        if kind == "set" and numbers:
            desk.enter(choose.choice(numbers), str(choose.randrange(-1, 9)))
        elif kind == "rename":
            desk.set("name", free_name(desk.document, choose.choice(["ä", "倍", "<i>", "a.b"])))
        elif kind == "extract":
            canvas.prompts.attempt(canvas.editing.extract, f"part{choose.randrange(3)}")
    if popup := QApplication.activePopupWidget():
        if hasattr(popup, "actionAt") and choose.random() < 0.7:
            desk.menu(choose.choice(popup.actions()[2:]).text())
        else:
            popup.close()
    desk.keys("Esc")


@pytest.mark.long
@pytest.mark.parametrize("seed", range(3))
def test_canvas_document_and_file_agree(desk, seed):
    choose, history, past = random.Random(seed), desk.history, [desk.document]
    edits = 0
    for _ in range(100):
        step = choose.choice([history.undo, history.redo, None, None, None])
        if step:
            step()
        else:
            before = desk.document
            gesture(desk, choose)
            if desk.document != before:
                past[history.index() :] = [desk.document]
                edits += 1
        assert desk.document == past[history.index()] and len(past) == history.count() + 1
        desk.assert_agrees()
        desk.canvas.opened.save()
        path = desk.document.path
        reopened = OpenDocument(path, storage.read_bytes(path), None)
        assert reopened.document == desk.document and not reopened.document.faults
        fresh = Canvas(desk.project, reopened)
        assert picture(fresh) == picture(desk.canvas)
        fresh.deleteLater()
        QApplication.sendPostedEvents(fresh, QEvent.Type.DeferredDelete)
    assert edits > 20
    history.setIndex(0)
    assert desk.document == past[0]
    desk.assert_agrees()
