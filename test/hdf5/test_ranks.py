"""Parallel producers and consumers."""

import pytest

OPEN = """
    from mpi4py import MPI
    import random
    comm = MPI.COMM_WORLD
    def together(name, mode): return h5py.File(name, mode, driver="mpio", comm=comm)
    """


@pytest.mark.parametrize("way", ["shm", "tcp", "both"])
def test_six_by_row_to_four_by_column(scene, way):
    program = scene.compile("slides.c", "-lmpi")
    scene.settings |= {"CAIRN_HDF5_BOTH": "s*.h5"} if way == "both" else {"CAIRN_TRANSPORT": way}
    scene.finish(scene.start(program, "read", ranks=4), scene.start(program, "write", ranks=6))
    assert ("slides.h5" in scene.files()) == (way == "both")


def test_the_later_write_counts_whichever_rank_made_it(scene):
    writer = scene.python(
        OPEN
        + """
    for seed in range(4):
        with together(f"s_{seed}.h5", "w") as streamed, together(f"r_{seed}.h5", "w") as real:
            for f in streamed, real:
                rng = random.Random(seed)
                for name, dtype in enumerate([np.dtype("i4"), np.dtype("S5"), np.dtype(">f8")]):
                    d = f.create_dataset(str(name), [(150, 130), (9, 11), ()][name], dtype)
                    for turn in range(4):
                        who, own = rng.randrange(2), random.Random(rng.random())
                        if who == comm.rank: transfer(own, d, True)
                        f.flush(), comm.barrier(), f.flush()
        with together(f"s_{seed}.h5", "r") as streamed, together(f"r_{seed}.h5", "r") as real:
            compare(seed, streamed, real)
    """,
        ranks=2,
    )
    scene.finish(writer, scene.python("consume(range(4))"))


def test_reading_what_another_rank_wrote(scene):
    scene.run(
        OPEN
        + """
    with together("s.h5", "w") as f:
        d = f.create_dataset("x", (2,), "i4")
        d[comm.rank] = 5 + comm.rank
        assert d[comm.rank] == 5 + comm.rank and f.driver == "mpio"
        with fails("this rank did not write"): d[:]
        with d.collective: assert list(d.astype('i8')[...]) == [5, 6]
    """,
        ranks=2,
    )


def test_a_rank_that_exits_early_holds_nobody_up(scene):
    code = """
    with together("s.h5", "w") as f: f.create_dataset("x", (2,), "i4")[comm.rank] = 1
    import ctypes
    if comm.rank == 1: ctypes.CDLL(None).exit(3)
    comm.barrier()
    """
    writer = scene.python(OPEN + code, ranks=2)
    writer.communicate(timeout=30)
    assert writer.returncode != 0
