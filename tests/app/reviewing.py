"""Someone's hands on the results view."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.app.desk import LEFT, PLAIN
from tests.app.user import wait_until


class Reviewer:
    """Opens the view, unless something else has. What it reads waits for the worker."""

    def __init__(self, user, patience=60):
        self.user, self._patience = user, patience
        if user.window.docks["Results"].isHidden():
            user.keys("F9")
        self.controller = user.window.results.controller
        self.view = self.controller.view
        self.page, self.table = self.view.samples, self.view.samples.table

    def wait(self):
        wait_until(lambda: self.controller.idle, self._patience)
        QApplication.processEvents()

    def column(self, title):
        """The cells as they are shown, from the top."""
        self.wait()
        rows = self.table.model()
        place = rows.titles.index(title)
        return [rows.index(row, place).data() for row in range(rows.rowCount())]

    @property
    def names(self):
        return self.column("sample")

    @property
    def chips(self):
        self.wait()
        return [chip.text() for chip in self.page.summary.chips.values() if chip.isVisible()]

    @property
    def notice(self):
        self.wait()
        return self.view.notice.label.text() if self.view.notice.isVisible() else ""

    def click(self, name, keys=PLAIN):
        index = self.table.model().index(self.names.index(name), 0)
        self.table.scrollTo(index)
        QTest.mouseClick(self.table.viewport(), LEFT, keys, self.table.visualRect(index).center())

    def type(self, keys):
        for key in keys.split():
            QTest.keySequence(self.table, key)
        self.wait()

    def sort(self, title):
        header, place = self.table.horizontalHeader(), self.table.model().titles.index(title)
        self.table.scrollTo(self.table.model().index(0, place))
        x = header.sectionViewportPosition(place) + header.sectionSize(place) // 2
        QTest.mouseClick(header.viewport(), LEFT, pos=QPoint(x, header.height() // 2))

    def filter(self, state):
        self.user.push(self.page.summary.chips[state])

    def choose_bars(self, low, high):
        histogram = self.page.histogram
        ends = (QPoint(round(histogram.x_of(end)), histogram.height() // 2) for end in (low, high))
        self.user.drag(*ends, widget=histogram)

    def turn_to(self, title):
        for tabs in (self.view.pages, self.page.details):
            for place in range(tabs.count()):
                if tabs.tabText(place).startswith(title):
                    QTest.mouseClick(tabs.tabBar(), LEFT, pos=tabs.tabBar().tabRect(place).center())
        QApplication.processEvents()

    def accept(self, what):
        """Of all samples in the list. The button's menu would block until it is closed."""
        self.wait()
        (menu := self.page.accept_menu).popup(self.page.accept.mapToGlobal(QPoint()))
        action = [each for each in menu.actions() if what in each.text().replace("&", "")][-1]
        QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(action).center())
        self.wait()

    def line(self, title):
        """The current sample's line of expectations."""
        self.wait()
        (item,) = self.page.expected.findItems(title, Qt.MatchFlag.MatchExactly)
        return item

    def click_cell(self, item, column):
        """The first column's check box, or the middle of another cell."""
        tree = item.treeWidget()
        tree.scrollToItem(item)
        area = tree.visualRect(tree.indexFromItem(item, column))
        at = area.center() if column else QPoint(area.x() + 10, area.center().y())
        QTest.mouseClick(tree.viewport(), LEFT, pos=at)

    def type_cell(self, item, column, text):
        self.click_cell(item, column)
        tree = item.treeWidget()
        self.user.enter(tree.indexWidget(tree.indexFromItem(item, column)), text)
        QApplication.processEvents()
        self.wait()

    def vary(self, label, how):
        """Through the menu of a parameter in the inspector."""
        rows = self.user.inspector.rows.each
        self.user.push(next(row.button for prop, row in rows.items() if prop.label == label))
        self.user.menu(how)

    def tune(self, *names):
        self.turn_to("Tune")
        self.wait()
        for name in names:
            self.click_cell(self.view.tune.items[name], 0)
        self.user.push(self.view.tune.start)
