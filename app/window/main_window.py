"""The main window. It only wires its parts together."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import ClassVar

from PySide6.QtCore import QEvent
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QMainWindow, QMenu, QStackedWidget, QVBoxLayout, QWidget

from pixloom.app.canvas.canvas import Canvas
from pixloom.app.canvas.commands import Commands
from pixloom.app.chain.files import TRUST_QUESTION, FileCommands
from pixloom.app.chain.kernel_page import KernelPage
from pixloom.app.chain.page import DiagramPage, Page
from pixloom.app.chain.tabs import Tabs
from pixloom.app.chain.tree import WorkspaceTree
from pixloom.app.chain.undo import UndoActions
from pixloom.app.chain.welcome import Welcome
from pixloom.app.emit.menus import EmitMenus
from pixloom.app.inspector.inspector import Inspector
from pixloom.app.inspector.kernel_inspector import KernelInspector
from pixloom.app.palette.palettes import Palettes
from pixloom.app.project.levels import KINDS
from pixloom.app.project.process import CommandProcess
from pixloom.app.project.project import Project
from pixloom.app.project.recovery import Recovery
from pixloom.app.user_data import preferences
from pixloom.app.user_data.example import FIRST_DOCUMENT, example_workspace
from pixloom.app.widgets import dialogs, menus
from pixloom.app.widgets.code_editor import find_in_code
from pixloom.app.widgets.controls import Notice, plain_label, set_icon
from pixloom.app.widgets.menus import Command
from pixloom.app.widgets.theme import theme
from pixloom.app.window.docks import LOG, RESULTS, Docks
from pixloom.app.window.help_command import HelpCommand
from pixloom.app.window.preview_controller import PreviewController
from pixloom.app.window.results_dock import ResultsDock
from pixloom.runtime.documents.document import kind_of

_NEW_KEYS = {"kernel": "Ctrl+K", "graph": "Ctrl+N", "program": "Ctrl+Shift+N", "app": "Ctrl+Alt+N"}


class MainWindow(QMainWindow):
    """The editor on one workspace. Switching to another replaces the window."""

    open_windows: ClassVar[list[MainWindow]] = []
    """Keeps the open windows alive, since nothing else refers to them."""

    def __init__(self, root: Path) -> None:
        super().__init__()
        self.project = project = Project(root, self)
        self.tabs = Tabs(project)
        self.previews, self.files = PreviewController(self.tabs), FileCommands(self.tabs)
        self.recovery, self.history = Recovery(project), UndoActions(self.tabs)
        self.tree, self.palettes, self.inspector = (
            WorkspaceTree(self.files),
            Palettes(project),
            Inspector(project),
        )
        self.kernel_inspector, self.properties = KernelInspector(project), QStackedWidget()
        self.commands, self.trust_notice = Commands(self), Notice()
        self.emit_menus = EmitMenus(project, self._current_file, self.files.prepare_to_run, self)
        self.help, self.welcome = HelpCommand(self.tabs, self.palettes), Welcome(self.files.new)
        self.results = ResultsDock(self.tabs, self.previews)
        self._stack = QStackedWidget()
        self._attached: Canvas | None = None
        self._may_close = False
        self._lay_out()
        self.docks = self._add_docks()
        self._add_menus()
        self._connect()
        self.docks.recall()
        self._follow_project()
        self._follow_tab()

    @classmethod
    def start(cls, root: Path, paths: Sequence[Path] = ()) -> MainWindow:
        """Show a workspace with these files or its last tabs, and recover unsaved work."""
        window = cls(root)
        cls.open_windows.append(window)
        preferences.note_visit(root)
        recovered, present = window.recovery.restore(), window.project.paths
        last = [root / name for name in preferences.recall_list(window._tabs_key)]
        programs = [path for path in present if kind_of(path) == "program"]
        window.show()
        for path in [*(paths or [p for p in last if p in present] or programs[:1]), *recovered]:
            window.tabs.open(path)
        window._follow_start_page()
        return window

    @property
    def canvas(self) -> Canvas | None:
        page = self.tabs.page
        return page.canvas if isinstance(page, DiagramPage) else None

    def say(self, text: str) -> None:
        self.statusBar().showMessage(text, 12_000)

    def switch_to(self, root: Path, paths: Sequence[Path] = ()) -> None:
        def switch() -> None:
            self._remember()
            MainWindow.start(root.resolve(), paths)
            self._close_now()

        if root.resolve() != self.project.root.resolve():
            self._confirm_closing(switch)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.inspector.finish_typing()
        is_modified = any(file.modified for file in self.project.files)
        if not self._may_close and (is_modified or self._running()):
            event.ignore()
            self._confirm_closing(self._close_now)
        elif self.isEnabled():
            self._remember()
            self.setEnabled(False)
            for process in self._running():
                process.shut_down()
            self.results.shut_down()
            for part in (self.help, self.welcome, self.previews, self.recovery, self.project):
                part.close()
            if self in MainWindow.open_windows:
                self.destroyed.connect(partial(MainWindow.open_windows.remove, self))
                self.deleteLater()

    def changeEvent(self, event: QEvent) -> None:
        """Rescan when the window is activated, since network drives send no change events."""
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self.project.rescan()

    @property
    def _tabs_key(self) -> str:
        return f"{preferences.workspace_key(self.project.root)}/tabs"

    def _lay_out(self) -> None:
        centre, previews = QWidget(), self.previews
        column = QVBoxLayout(centre)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self.trust_notice)
        column.addWidget(self._stack, 1)
        self._stack.addWidget(self.welcome)
        self._stack.addWidget(self.tabs)
        self.properties.addWidget(self.inspector)
        self.properties.addWidget(self.kernel_inspector)
        self.setCentralWidget(centre)
        self.setWindowIcon(theme.icon("graph-outline", "accent"))
        for part in (previews.busy_bar, previews.stop_button, previews.status):
            self.statusBar().addPermanentWidget(part)

    def _add_docks(self) -> Docks:
        previews = self.previews
        contents = {
            "Workspace": self.tree,
            "Palettes": self.palettes,
            "Properties": self.properties,
            "Problems": previews.problems,
            "Previews": previews.panes,
            "Profile": previews.profile,
            RESULTS: self.results,
            LOG: self.emit_menus.log,
        }
        docks = Docks(self, contents, previews.panes.enlarge)
        docks["Previews"].setTitleBarWidget(previews.panes.bar)
        return docks

    def _add_menus(self) -> None:
        files, tabs, previews, history = self.files, self.tabs, self.previews, self.history
        new = [
            Command(f"&{word.capitalize()}…", partial(files.new, kind), _NEW_KEYS[kind], icon)
            for kind, (word, icon) in reversed(KINDS.items())
        ]
        new_menu, switch_menu = menus.menu(self, "&New", new), QMenu("Switch &workspace", self)
        switch_menu.aboutToShow.connect(partial(self._list_workspaces, switch_menu))
        save, validate, run, stop, profile, results, batch = (
            menus.action(self, command)
            for command in (
                Command("&Save all", files.save, "Ctrl+S", "content-save-outline"),
                Command("&Validate diagram", self._validate, "F7", "check-circle-outline"),
                Command("&Run", self._run, "F5", "play"),
                Command("S&top", previews.stop, "Shift+F5", "stop"),
                Command("&Profile", partial(self.docks.show, "Profile"), "F6", "speedometer"),
                Command("R&esults of all samples", self._toggle_results, "F9", "view-list-outline"),
                Command("&Batch…", self._batch, "Ctrl+B", "folder-multiple-image"),
            )
        )
        self._diagram_entries: list[menus.Entry] = [validate, run, self.emit_menus.emit_menu]
        example = menus.action(
            self, Command("Open the &example", self._open_example, icon="school-outline")
        )
        home = menus.action(self, Command("&Start page", self._toggle_start, icon="home-outline"))
        self._help_entry = menus.action(self, Command("&Help", self.help.run, "F1"))
        file_entries = [
            new_menu,
            Command("&Open workspace…", self._choose_workspace, "Ctrl+O", "folder-open-outline"),
            switch_menu,
            example,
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
            Command("&Enlarge the previews", previews.panes.enlarge.click, "F4"),
            None,
            *self.docks.toggles(),
            Command("&Reset the layout", self.docks.reset),
            None,
            Command("&Light or dark theme", self._switch_theme, "Ctrl+Shift+T", "theme-light-dark"),
        ]
        find = Command("&Find…", self._find, "Ctrl+F")
        play = Command("P&lay or pause", previews.panes.frame_controls.play.click, "F8")
        diagram_entries = [
            validate,
            run,
            stop,
            play,
            None,
            profile,
            results,
            batch,
            self.emit_menus.emit_menu,
        ]
        for title, entries in (
            ("&File", file_entries),
            ("&Edit", [history.undo, history.redo, None, find, None, *self.commands.edit]),
            ("&View", view_entries),
            ("&Diagram", diagram_entries),
        ):
            self.menuBar().addMenu(menus.menu(self, title, entries))  # type: ignore[arg-type]
        self.menuBar().addMenu(self.emit_menus.build_menu)
        self.menuBar().addMenu(menus.menu(self, "&Help", [self._help_entry, home]))
        toolbar = self.addToolBar("Toolbar")
        toolbar.setObjectName("Toolbar")
        toolbar.setMovable(False)
        for action, (word, _) in zip(new_menu.actions(), reversed(KINDS.values()), strict=True):
            action.setToolTip(f"New {word} ({action.shortcut().toString()})")
        menus.fill(toolbar, [*new_menu.actions(), None, save, history.undo, history.redo, None])
        emit = self.emit_menus.build_menu.actions()[0]
        set_icon(emit, "language-c")
        menus.fill(
            toolbar, [validate, run, stop, None, profile, results, batch, emit, None, home, example]
        )

    def _connect(self) -> None:
        for part in (self.tabs, self.files, self.previews, self.inspector, self.emit_menus.log):
            part.message.connect(self.say)
        self.files.saving.connect(self.inspector.finish_typing)
        self.welcome.gallery.chosen.connect(self._open_example)
        self.inspector.more.clicked.connect(self.help.run)
        self._stack.currentChanged.connect(self._follow_start_page)
        self.tabs.page_opened.connect(self._follow_tab)
        self.recovery.failed.connect(self.say)
        self.tabs.page_added.connect(self._connect_page)
        self.tabs.currentChanged.connect(self._follow_tab)
        self.emit_menus.log.started.connect(partial(self.docks.show, LOG))
        self.project.changed.connect(self._follow_project)
        self.project.state_changed.connect(self._follow_state)
        self.inspector.colour_wanted.connect(self._pick_colour)
        self.inspector.number_menu_opening.connect(self.results.extend_menu)
        self.results.message.connect(self.say)
        self.results.wanted.connect(partial(self.docks.show, RESULTS))
        self.docks[RESULTS].toggleViewAction().toggled.connect(self.results.set_shown)
        self.docks["Profile"].visibilityChanged.connect(self.previews.client.want_profile)

    def _connect_page(self, page: Page) -> None:
        if isinstance(page, DiagramPage):
            page.canvas.menu_opening.connect(self._extend_menu)
            page.canvas.prompts.help_wanted.connect(self.help.explain_template)
            page.canvas.rename_requested.connect(partial(self.docks.show, "Properties"))

    def _extend_menu(self, menu: QMenu) -> None:
        menus.fill(menu, [None, *self._diagram_entries, None, self._help_entry])

    def _follow_tab(self) -> None:
        self.docks.reveal_tab()
        self._stack.setCurrentIndex(1 if self.tabs.page else 0)
        self.tree.mark_current(self._current_file())
        kernel = self.tabs.page if isinstance(self.tabs.page, KernelPage) else None
        self.kernel_inspector.attach(kernel)
        self.properties.setCurrentWidget(self.kernel_inspector if kernel else self.inspector)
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

    def _running(self) -> list[CommandProcess]:
        return [process for process in self.findChildren(CommandProcess) if process.is_running]

    def _confirm_closing(self, then: Callable[[], object]) -> None:
        """Call `then` once the user has dealt with running commands and unsaved edits."""
        go_on = partial(self.files.confirm_unsaved, then)
        if titles := "\n".join(process.title for process in self._running()):
            text = f"Closing the workspace stops what is still running:\n\n{titles}"
            dialogs.ask(self, "Still running", text, {"Stop it": go_on})
        else:
            go_on()

    def _find(self) -> None:
        """A block, unless code shows and the canvas lacks the focus."""
        canvas = self.canvas
        is_in_code = not (canvas and canvas.hasFocus()) and find_in_code(self)
        if canvas and not is_in_code:
            canvas.find_block()

    def _validate(self) -> None:
        self.docks.show("Problems")
        self.inspector.finish_typing()
        self.previews.validate()

    def _run(self) -> None:
        self.docks.show("Previews")
        self.inspector.finish_typing()
        self.previews.run()
        self.results.run_again()

    def _toggle_results(self) -> None:
        if self.docks[RESULTS].visibleRegion().isEmpty():
            self.docks.show(RESULTS)
        else:
            self.docks[RESULTS].hide()

    def _pick_colour(self, source: str) -> None:
        self.docks.show("Previews")
        self.previews.pick_colour(source, self.inspector.take_colour)

    def _batch(self) -> None:
        path = self._current_file()
        if path is None or kind_of(path) is None:
            self.say("Open a program to run it on a folder or a video.")
        elif self.files.prepare_to_run():
            from pixloom.app.batch.dialog import open_batch

            open_batch(self, path).results_wanted.connect(self.results.show_batch)

    def _choose_workspace(self) -> None:
        title = "Open a workspace, or an empty folder for a new one"
        dialogs.choose_folder(self, title, self.project.root.parent, self.switch_to)

    def _open_example(self, file: str = "") -> None:
        if (root := example_workspace().resolve()) == self.project.root.resolve():
            self.tabs.open(self.project.root / (file or FIRST_DOCUMENT))
        self.switch_to(root, [root / file] if file else [])

    def _follow_start_page(self) -> None:
        self.docks.clear_for_start_page(self._stack.currentWidget() is self.welcome)

    def _toggle_start(self) -> None:
        is_leaving = self.tabs.page and self._stack.currentWidget() is self.welcome
        self._stack.setCurrentWidget(self.tabs if is_leaving else self.welcome)

    def _list_workspaces(self, menu: QMenu) -> None:
        menu.clear()
        for root in preferences.recent_workspaces():
            if root != self.project.root:
                menu.addAction(plain_label(str(root)), partial(self.switch_to, root))
        menu.addSeparator()
        menu.addAction("Other…", self._choose_workspace)

    def _switch_theme(self) -> None:
        theme.use(not theme.dark)
        preferences.remember("theme", "dark" if theme.dark else "light")

    def _remember(self) -> None:
        self.docks.remember()
        root, pages = self.project.root, sorted(self.tabs.pages, key=lambda p: p is self.tabs.page)
        paths = [page.file.path for page in pages if page.file.path in self.project.paths]
        preferences.remember(self._tabs_key, [str(path.relative_to(root)) for path in paths])

    def _close_now(self) -> None:
        self._may_close = True
        self.close()
