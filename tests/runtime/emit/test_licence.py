"""Every emitted source says on what terms it may be used."""

from pixloom.runtime.emit.c_form import c_files
from pixloom.runtime.emit.licence import OWNERSHIP
from tests.emitted import subject_of
from tests.support import EXAMPLE


def test_support_files_are_mit_0_and_the_rest_is_the_users():
    subject = subject_of(EXAMPLE / "upsample.app.json")
    files = c_files(subject, subject.libraries(), executable=True)
    sources = {name: text for name, text in files.items() if name.endswith((".c", ".h"))}
    own = {name for name in sources if not name.startswith("pixloom_")}
    assert own == {"main.c", "upsample.c", "upsample.h"}
    for name, text in sources.items():
        if name in own:
            assert OWNERSHIP in " ".join(text[:400].replace(" * ", " ").split())
        else:
            assert text.startswith("/* SPDX-License-Identifier: MIT-0 */\n")
