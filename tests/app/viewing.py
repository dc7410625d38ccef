"""Someone's hands on the stage and the panes. Places are x, y in the image's pixels."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.app.desk import LEFT, PLAIN
from tests.app.user import wait_until

SHIFT = Qt.KeyboardModifier.ShiftModifier


def on_screen(view, place):
    return view.to_widget(complex(*place)).toPoint()


def colour_at(view, place):
    return view.grab().toImage().pixelColor(on_screen(view, place)).getRgb()[:3]


def show(user, *names):
    """Select blocks, wait for their results, and give the stage."""
    user.page.select(names)
    assert user.faults == [], user.faults
    QApplication.processEvents()
    return user.previews.panes.stage


def click(pane, place):
    QTest.mouseClick(pane.view, LEFT, pos=on_screen(pane.view, place))


def drag(user, pane, start, end, keys=PLAIN, release=True):
    """`start` may be a point of the widget, such as a handle's."""
    start = start if isinstance(start, QPoint) else on_screen(pane.view, start)
    user.drag(start, on_screen(pane.view, end), keys, release=release, widget=pane.view)


def handle(tool, kind, which=None, number=0):
    """Where a handle is in the widget."""
    found = (at for h, at in tool.handles(number) if h.kind == kind and which in (None, h.which))
    return next(found).toPoint()


def draw(user, pane, tool, *places):
    """With a tool of the bar: by a drag, or by a click on each place."""
    user.push(user.previews.panes.bar.tools[tool])
    if tool in ("polygon", "point"):
        for place in (*places, *places[:1] * (tool == "polygon")):
            click(pane, place)
    else:
        drag(user, pane, *places)


def choose(box, text):
    """From a combo box's list."""
    QTest.mouseClick(box, LEFT)
    view, row = box.view(), box.model().index(box.findText(text), 0)
    view.scrollTo(row)
    QTest.qWait(QApplication.doubleClickInterval() + 50)  # a list ignores the click that opened it
    QTest.mouseClick(view.viewport(), LEFT, pos=QPoint(10, view.visualRect(row).center().y()))


def offers():
    """The open menu's entries, under their headings."""
    found, heading = {}, ""
    for action in wait_until(QApplication.activePopupWidget).actions():
        if action.isSeparator():
            heading = action.text()
        else:
            found.setdefault(heading, []).append(action.text())
    return found


def escape(user):
    QTest.keyClick(user.previews.panes.stage.view, Qt.Key.Key_Escape)
