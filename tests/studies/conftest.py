import pytest

from cleanse.jobs.cleanser import read_plant
from cleanse.profiles.reading import ReadOptions


@pytest.fixture
def read():
    def read(frame, method=None, **reading):
        return read_plant([frame], None, ReadOptions(**reading), {"method": method})

    return read
