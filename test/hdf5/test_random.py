"""Seeded programs give the same results on the connector as on real files. SEEDS says how many."""

import os

import pytest

SEEDS = int(os.environ.get("SEEDS", "12"))
WAYS = {
    "shm": {},
    "tcp": {"CAIRN_TRANSPORT": "tcp"},
    "both": {"CAIRN_HDF5_BOTH": "s*.h5"},
    "picked": {"CAIRN_HDF5_STREAM": "", "CAIRN_HDF5_BOTH": "s*.h5:[a-d]"},
}


@pytest.mark.parametrize("way", WAYS)
def test_live(scene, way):
    first = list(WAYS).index(way) * SEEDS
    seeds = f"range({first}, {first + SEEDS})"
    scene.settings |= WAYS[way]
    scene.finish(scene.python(f"produce({seeds})"), scene.python(f"consume({seeds})"))
    assert (f"s_{first}.h5" in scene.files()) == ("CAIRN_HDF5_BOTH" in WAYS[way])


def test_from_the_log(scene):
    scene.run(f"produce(range(9000, 9000 + {SEEDS}))")
    assert "s_#.h5.cairnlog" in scene.files()
    scene.run(f"consume(range(9000, 9000 + {SEEDS}))")
