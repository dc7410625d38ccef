"""Opens real windows, and closes them after the test."""

import pytest


@pytest.fixture
def start(qtbot):
    from tests.app.user import User  # the command line's tests need no Qt

    users = []
    yield lambda *where, **options: users.append(User(*where, **options)) or users[-1]
    for user in users:
        user.leave()
