"""A kernel's tab in the real window."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.app.viewing import drag
from tests.support import write_kernels


@pytest.mark.long
def test_a_kernel_is_tried_with_other_values_and_searched(start, tmp_path):
    file = write_kernels(
        tmp_path,
        """
        @px.kernel
        def lift(src: px.Image[px.u16], amount: int = 5) -> px.Image[px.u16]:
            return src // 2 + amount

        @px.kernel
        def left_of(src: px.Image[px.u8], at: px.Point = px.Point(50, 50)) -> px.Mask:
            return px.coords(src)[0] < px.first(at, px.Point).x
        """,
    )
    user = start(tmp_path, "kernels/own.py")
    half, kernel_inspector = user.pixels("src") // 2, user.window.kernel_inspector
    user.enter(kernel_inspector.rows.fields["amount"], "300")
    np.testing.assert_array_equal(user.pixels("dst"), half + 300)
    user.push(kernel_inspector.reset_button)
    np.testing.assert_array_equal(user.pixels("dst"), half + 5)

    rows = user.page.ports.findItems("(e", Qt.MatchFlag.MatchContains | Qt.MatchFlag.MatchRecursive)
    assert {row.text(0)[-3:-1] for row in rows} == {"e0", "ek"}
    assert all(f"The {row.text(0)[-3:-1]} size is" in row.toolTip(0) for row in rows)

    editor, source, found = user.page.editor, file.read_text(), []
    user.keys("Ctrl+F")
    QTest.keyClicks(QApplication.focusWidget(), "amount")
    for _ in range(3):
        found.append(editor.textCursor().selectionStart())
        QTest.keySequence(editor.find_bar.line, "Return")
    assert found == [source.index("amount"), source.rindex("amount"), source.index("amount")]
    QTest.keySequence(editor.find_bar.line, "Esc")
    assert editor.hasFocus() and not user.page.file.modified

    user.page.choose("left_of")
    assert user.pixels("dst")[0].sum() == 50 * 255
    drag(user, user.previews.panes.stage, (50, 50), (200, 300))
    assert abs(np.count_nonzero(user.pixels("dst")[0]) - 200) <= 2
    assert not user.page.hint.text()
    user.write_code("50, 50", "60, 60")
    assert "Save to run" in user.page.hint.text()
