"""The main window. It only wires its parts together."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import ClassVar

from PySide6.QtCore import QByteArray, QEvent, Qt
from PySide6.QtGui import QCloseEvent, QGuiApplication
from PySide6.QtWidgets import QDockWidget, QMainWindow, QMenu, QStackedWidget, QVBoxLayout, QWidget

from pixloom.app import dialogs, menus, preferences
from pixloom.app.canvas.canvas import Canvas
from pixloom.app.canvas.commands import Commands
from pixloom.app.chain.files import TRUST_QUESTION, Files
from pixloom.app.chain.history import History
from pixloom.app.chain.page import KINDS, DiagramPage, Page
from pixloom.app.chain.tabs import Tabs
from pixloom.app.chain.tree import Tree
from pixloom.app.chain.welcome import Welcome
from pixloom.app.example import example_workspace
from pixloom.app.inspector.inspector import Inspector
from pixloom.app.live_views import LiveViews
from pixloom.app.menus import Command
from pixloom.app.palette.palettes import Palettes
from pixloom.app.project import Project
from pixloom.app.recovery import Recovery
from pixloom.app.shipping.menus import Shipping
from pixloom.app.theme import theme
from pixloom.app.widgets import Notice, plain_label, set_icon
from pixloom.runtime.documents.document import kind_of

_Area = Qt.DockWidgetArea
_NEW_KEYS = {"kernel": "Ctrl+K", "graph": "Ctrl+N", "program": "Ctrl+Shift+N", "app": "Ctrl+Alt+N"}


class Window(QMainWindow):
    """The editor on one workspace. Switching workspaces replaces the window."""

    living: ClassVar[list[Window]] = []
    """Nothing else refers to an open window."""

    def __init__(self, root: Path) -> None:
        super().__init__()
        self.project = project = Project(root, self)
        self.tabs = Tabs(project)
        self.live, self.files = LiveViews(self.tabs), Files(self.tabs)
        self.recovery, self.history = Recovery(project), History(self.tabs)
        self.tree, self.palettes, self.inspector = (
            Tree(self.files),
            Palettes(project),
            Inspector(project),
        )
        self.commands, self.trust_notice = Commands(self), Notice()
        self.shipping = Shipping(project, self._current_file, self.files.prepare_to_run, self)
        self.docks: dict[str, QDockWidget] = {}
        self._stack = QStackedWidget()
        self._attached: Canvas | None = None
        self._may_close = False
        self._lay_out()
        self._add_menus()
        self._connect()
        self._usual_layout = self._shared_layout = self.saveState()
        if isinstance(geometry := preferences.recall("geometry"), QByteArray):
            self.restoreGeometry(geometry)
        if isinstance(state := preferences.recall("docks"), QByteArray):
            self.restoreState(state)
        self.shipping.dock.hide()
        self._follow_project()
        self._follow_tab()

    @classmethod
    def start(cls, root: Path, paths: Sequence[Path] = ()) -> Window:
        """Show a workspace with these files or its last tabs, and with any work that was lost."""
        window = cls(root)
        cls.living.append(window)
        preferences.note_visit(root)
        recovered, present = window.recovery.restore(), window.project.paths
        last = [root / name for name in preferences.recall_list(window._tabs_key)]
        programs = [path for path in present if kind_of(path) == "program"]
        window.show()
        for path in [*(paths or [p for p in last if p in present] or programs[:1]), *recovered]:
            window.tabs.open(path)
        return window

    @property
    def canvas(self) -> Canvas | None:
        page = self.tabs.page
        return page.canvas if isinstance(page, DiagramPage) else None

    def say(self, text: str) -> None:
        self.statusBar().showMessage(text, 12_000)

    def switch_to(self, root: Path) -> None:
        def switch() -> None:
            self._remember()
            Window.start(root.resolve())
            self._close_now()

        if root.resolve() != self.project.root.resolve():
            self.files.settle(switch)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.inspector.finish_typing()
        if not self._may_close and any(file.modified for file in self.project.files):
            event.ignore()
            self.files.settle(self._close_now)
        elif self.isEnabled():
            self._remember()
            self.setEnabled(False)
            for part in (self.shipping, self.live, self.recovery, self.project):
                part.close()
            if self in Window.living:
                self.destroyed.connect(partial(Window.living.remove, self))
                self.deleteLater()

    def changeEvent(self, event: QEvent) -> None:
        """A network drive doesn't tell of changes, so look when the user comes back."""
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self.project.rescan()

    @property
    def _tabs_key(self) -> str:
        return f"{preferences.workspace_key(self.project.root)}/tabs"

    def _lay_out(self) -> None:
        centre, live = QWidget(), self.live
        column = QVBoxLayout(centre)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self.trust_notice)
        column.addWidget(self._stack, 1)
        self._stack.addWidget(Welcome(self.files.new))
        self._stack.addWidget(self.tabs)
        self.setCentralWidget(centre)
        self.setCorner(Qt.Corner.BottomLeftCorner, _Area.LeftDockWidgetArea)
        self.setCorner(Qt.Corner.BottomRightCorner, _Area.RightDockWidgetArea)
        for title, widget, area in (
            ("Workspace", self.tree, _Area.LeftDockWidgetArea),
            ("Palettes", self.palettes, _Area.LeftDockWidgetArea),
            ("Properties", self.inspector, _Area.RightDockWidgetArea),
            ("Problems", live.problems, _Area.RightDockWidgetArea),
            ("Previews", live.panes, _Area.BottomDockWidgetArea),
            ("Profile", live.profile, _Area.BottomDockWidgetArea),
        ):
            dock = self.docks[title] = QDockWidget(title, self)
            dock.setObjectName(title)
            dock.setWidget(widget)
            self.addDockWidget(area, dock)
        self.addDockWidget(_Area.BottomDockWidgetArea, self.shipping.dock)
        for dock in (self.docks["Profile"], self.shipping.dock):
            self.tabifyDockWidget(self.docks["Previews"], dock)
        self.docks["Previews"].setTitleBarWidget(live.panes.bar)
        self.docks["Previews"].raise_()
        screen = QGuiApplication.primaryScreen().availableSize()
        self.resize(min(1600, max(screen.width(), 1000)), min(1000, max(screen.height(), 700)))
        docks, height = list(self.docks.values()), self.height()
        self.resizeDocks(docks[:4], [210, 210, 290, 290], Qt.Orientation.Horizontal)
        heights = [round(height * share) for share in (0.35, 0.6, 0.7, 0.25, 0.38)]
        self.resizeDocks(docks[:5], heights, Qt.Orientation.Vertical)
        live.status.setFixedWidth(110)
        live.status.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.statusBar().addPermanentWidget(live.stop_button)
        self.statusBar().addPermanentWidget(live.status)

    def _add_menus(self) -> None:
        files, tabs, live, history = self.files, self.tabs, self.live, self.history
        new = [
            Command(f"&{word.capitalize()}…", partial(files.new, kind), _NEW_KEYS[kind], icon)
            for kind, (word, icon) in reversed(KINDS.items())
        ]
        new_menu, switch_menu = menus.menu(self, "&New", new), QMenu("Switch &workspace", self)
        switch_menu.aboutToShow.connect(partial(self._list_workspaces, switch_menu))
        save, validate, run, stop, profile, batch = (
            menus.action(self, command)
            for command in (
                Command("&Save all", files.save, "Ctrl+S", "content-save-outline"),
                Command("&Validate diagram", self._validate, "F7", "check-circle-outline"),
                Command("&Run", self._run, "F5", "play"),
                Command("S&top", live.stop, "Shift+F5", "stop"),
                Command("&Profile", partial(self._raise, "Profile"), "F6", "speedometer"),
                Command("&Batch…", self._batch, "Ctrl+B", "folder-multiple-image"),
            )
        )
        self._diagram_entries: list[menus.Entry] = [validate, run, self.shipping.emit_menu]
        file_entries = [
            new_menu,
            Command("&Open workspace…", self._choose_workspace, "Ctrl+O", "folder-open-outline"),
            switch_menu,
            None,
            save,
            Command("&Rename…", self._on_page(lambda page: files.rename(page.file.path))),
            Command("Re&vert", self._on_page(Page.revert)),
            Command("&Close tab", self._on_page(tabs.close_page), "Ctrl+W"),
            None,
            Command("&Quit", self.close, "Ctrl+Q"),
        ]
        view_entries = [
            *self.commands.view,
            Command("&Up the chain", tabs.ascend, "Alt+Up; Alt+Left"),
            Command("&Enlarge the previews", live.panes.enlarge.click, "F4"),
            None,
            *(dock.toggleViewAction() for dock in (*self.docks.values(), self.shipping.dock)),
            Command("&Reset the layout", self._reset_layout),
            None,
            Command("&Light or dark theme", self._switch_theme, "Ctrl+Shift+T", "theme-light-dark"),
        ]
        play = Command("P&lay or pause", live.panes.transport.play.click, "F8")
        diagram_entries = [validate, run, stop, play, None, profile, batch, self.shipping.emit_menu]
        for title, entries in (
            ("&File", file_entries),
            ("&Edit", [history.undo, history.redo, None, *self.commands.edit]),
            ("&View", view_entries),
            ("&Diagram", diagram_entries),
        ):
            self.menuBar().addMenu(menus.menu(self, title, entries))  # type: ignore[arg-type]
        self.menuBar().addMenu(self.shipping.build_menu)
        toolbar = self.addToolBar("Toolbar")
        toolbar.setObjectName("Toolbar")
        toolbar.setMovable(False)
        for action, (word, _) in zip(new_menu.actions(), reversed(KINDS.values()), strict=True):
            action.setToolTip(f"New {word} ({action.shortcut().toString()})")
        menus.fill(toolbar, [*new_menu.actions(), None, save, history.undo, history.redo, None])
        emit = self.shipping.build_menu.actions()[0]
        set_icon(emit, "language-c")
        menus.fill(toolbar, [validate, run, stop, None, profile, batch, emit])

    def _connect(self) -> None:
        for part in (self.tabs, self.files, self.live, self.inspector):
            part.message.connect(self.say)
        self.files.saving.connect(self.inspector.finish_typing)
        self.recovery.failed.connect(self.say)
        self.tabs.page_added.connect(self._adopt)
        self.tabs.currentChanged.connect(self._follow_tab)
        self.live.panes.enlarge.toggled.connect(self._enlarge_previews)
        self.docks["Previews"].visibilityChanged.connect(self._enlarge_previews)
        self.project.changed.connect(self._follow_project)
        self.project.state_changed.connect(self._follow_state)
        self.inspector.colour_wanted.connect(self._pick_colour)
        self.docks["Profile"].visibilityChanged.connect(self.live.previews.want_profile)

    def _adopt(self, page: Page) -> None:
        if isinstance(page, DiagramPage):
            page.canvas.menu_opening.connect(self._extend_menu)
            page.canvas.rename_requested.connect(partial(self._raise, "Properties"))

    def _extend_menu(self, menu: QMenu) -> None:
        menus.fill(menu, [None, *self._diagram_entries])

    def _follow_tab(self) -> None:
        self.live.panes.enlarge.setChecked(False)
        self._stack.setCurrentIndex(1 if self.tabs.page else 0)
        self.tree.mark_current(self._current_file())
        if self.canvas is not self._attached:
            self._attached = self.canvas
            for part in (self.commands, self.palettes, self.inspector):
                part.attach(self.canvas)

    def _follow_project(self) -> None:
        if self.project.kernel_files and not self.project.trusted:
            self.trust_notice.say(TRUST_QUESTION, {"Trust and run them": self.project.trust})
        else:
            self.trust_notice.hide()
        self.tree.mark_current(self._current_file())
        self._follow_state()

    def _follow_state(self) -> None:
        mark = " •" * any(file.modified for file in self.project.files)
        self.setWindowTitle(f"{self.project.root.name}{mark} – Pixloom")

    def _current_file(self) -> Path | None:
        path = self.tabs.page.file.path if self.tabs.page else None
        return path if path in self.project.paths else None

    def _on_page(self, command: Callable[[Page], object]) -> Callable[[], object]:
        return lambda: self.tabs.page and command(self.tabs.page)

    def _raise(self, title: str) -> None:
        self.docks[title].show()
        self.docks[title].raise_()

    def _enlarge_previews(self) -> None:
        """They take the tabs' room, and give it back when they are hidden."""
        enlarge, centre = self.live.panes.enlarge, self.centralWidget()
        if not self.docks["Previews"].isVisible():
            enlarge.setChecked(False)
        if enlarge.isChecked() and not centre.isHidden():
            self._shared_layout = self.saveState()
            centre.hide()
        elif not enlarge.isChecked() and centre.isHidden():
            centre.show()
            if self.docks["Previews"].isVisible():
                self.restoreState(self._shared_layout)

    def _validate(self) -> None:
        self._raise("Problems")
        self.inspector.finish_typing()
        self.live.validate()

    def _run(self) -> None:
        self._raise("Previews")
        self.inspector.finish_typing()
        self.live.run()

    def _pick_colour(self, source: str) -> None:
        self._raise("Previews")
        self.live.pick_colour(source, self.inspector.take_colour)

    def _batch(self) -> None:
        path = self._current_file()
        if path is None or kind_of(path) is None:
            self.say("Open a program to run it on a folder or a video.")
        elif self.files.prepare_to_run():
            from pixloom.app.batch.dialog import open_batch

            open_batch(self, path)

    def _choose_workspace(self) -> None:
        title = "Open a workspace, or an empty folder for a new one"
        dialogs.choose_folder(self, title, self.project.root.parent, self.switch_to)

    def _list_workspaces(self, menu: QMenu) -> None:
        menu.clear()
        for root in preferences.recent_workspaces():
            if root != self.project.root:
                menu.addAction(plain_label(str(root)), partial(self.switch_to, root))
        menu.addSeparator()
        menu.addAction("The example", lambda: self.switch_to(example_workspace()))
        menu.addAction("Other…", self._choose_workspace)

    def _switch_theme(self) -> None:
        theme.use(not theme.dark)
        preferences.remember("theme", "dark" if theme.dark else "light")

    def _reset_layout(self) -> None:
        self.restoreState(self._usual_layout)
        self.shipping.dock.hide()

    def _remember(self) -> None:
        self.live.panes.enlarge.setChecked(False)
        root, pages = self.project.root, sorted(self.tabs.pages, key=lambda p: p is self.tabs.page)
        paths = [page.file.path for page in pages if page.file.path in self.project.paths]
        preferences.remember(self._tabs_key, [str(path.relative_to(root)) for path in paths])
        preferences.remember("geometry", self.saveGeometry())
        preferences.remember("docks", self.saveState())

    def _close_now(self) -> None:
        self._may_close = True
        self.close()
