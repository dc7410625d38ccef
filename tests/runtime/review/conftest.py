import pytest

from tests.stations import Station


@pytest.fixture
def station(tmp_path, capsys):
    return Station(tmp_path, capsys)
