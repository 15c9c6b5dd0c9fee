"""Which version an open is given, where data goes, and what is refused."""

import shutil

from conftest import HERE

SERIES = "for i in range(6): write(f's_{i:03}.h5', x=np.full(20000, i))"


def test_c_program(scene):
    program = scene.compile("alone.c")
    scene.settings["CAIRN_HDF5_SHALLOW"] = "s*.h5:shallow"
    reader = scene.start(program, "read")
    scene.finish(scene.start(program, "write"), reader)
    assert "s.h5" not in scene.files()


def test_rewriting_gives_each_version_once(scene):
    reader = scene.python("""
        assert [read("s.h5")[-1] for _ in range(20)] == list(range(20))
        with fails("last version has been read", kind=FileNotFoundError): read("s.h5")
        """)
    writer = scene.python("for i in range(20): write('s.h5', x=np.full(20000, i))")
    scene.finish(writer, reader)
    assert "s.h5" not in scene.files()


def test_a_series_is_read_in_any_order_and_twice_running(scene):
    scene.run(SERIES)
    assert scene.files() == ["s_#.h5.cairnlog"]
    scene.run("""
        order = [0, 0, 3, 3, 1, 2, 5, 4]
        assert [read(f"s_{i:03}.h5")[0] for i in order] == order
        with fails("s_006.h5", "has ended", kind=FileNotFoundError): read("s_006.h5")
        """)


def test_a_file_that_has_passed_is_named_unless_all_are_kept(scene):
    back = "assert [read(f's_00{i}.h5')[0] for i in (0, 1, 2)] == [0, 1, 2]\n"
    scene.run(SERIES)
    scene.run(back + "with fails('s_000.h5', 'CAIRN_KEEP'): read('s_000.h5')")
    scene.run(SERIES, CAIRN_KEEP="on")
    scene.run(back + "assert [read(f's_00{i}.h5')[0] for i in (0, 5, 1, 4)] == [0, 5, 1, 4]")


def test_numbers_may_have_fractions_or_fall(scene):
    for written, wanted in ("0.1 0.2 0.3 0.35 0.4 10.0", "0.4 10.0 0.2"), ("3 1 2", "1 2 3"):
        scene.run(f"for n in {written.split()}: write(f's_{{n}}.h5', x=float(n))")
        scene.run(f"for n in {wanted.split()}: assert read(f's_{{n}}.h5') == float(n)")


def test_appending_never_starts_a_file_afresh(scene):
    scene.run("""
        for turn in "abc":
            for i in range(40):
                write(f"s_{i}.h5", "a", **{turn: i}), write(f"s{i}x.h5", "a", **{turn: i})
        assert list(h5py.File("s_0.h5")) == list(h5py.File("s0x.h5")) == ["a", "b", "c"]
        for i in range(300): write(f"s_{100 + i}.h5", x=i)
        with fails("no longer holds"): write("s_100.h5", "a", y=1)
        """)


def test_a_later_version_that_is_passed_over_is_said(scene):
    scene.run("for i in 0, 1: write(f's_{i}.h5', x=1), write(f's_{i}.h5', 'a', y=2)")
    said = scene.run("read('s_0.h5'), read('s_1.h5'), read('s_0.h5', 'y')")
    assert '"s_0.h5" was closed again' in said


def test_open_files_outlast_their_steps(scene):
    scene.settings["CAIRN_TRANSPORT"] = "tcp"
    reader = scene.python("""
        files = [h5py.File(f"s_{i:03}.h5") for i in range(6)]
        assert [file["x"][7] for file in files] == list(range(6))
        """)
    scene.finish(scene.python(SERIES), reader)


def test_appending_publishes_the_whole_file_each_time(scene):
    scene.run("""
        for i in range(4):
            with h5py.File("s.h5", "a") as f:
                f[f"step{i}"] = np.full(20000, i)
                f["step0"][i] = -1
        assert list(read("s.h5", "step0")[:5]) == [-1, -1, -1, -1, 0]
        with fails(kind=FileExistsError): h5py.File("s.h5", "x")
        """)
    scene.run("""
        for i in range(4):
            with h5py.File("s.h5") as f:
                assert len(f) == i + 1 and f["step0"][:].sum() == -i - 1 and f[f"step{i}"][9] == i
        """)


def test_a_consumer_follows_one_run_after_another(scene):
    scene.run("write('s.h5', x=1)")
    reader = scene.python("""
        print(read("s.h5"), read("s.h5"), flush=True), sys.stdin.read(), print(read("s.h5"))
        """)
    while (line := reader.stdout.readline()).startswith("cairn"):
        pass
    assert line == "1 1\n"
    scene.run("write('s.h5', x=2)")
    assert scene.finish(reader).endswith("2\n")


def test_other_files_pass_through(scene):
    scene.run("write('checkpoint.h5', x=[1, 2]), write('s.h5', x=3), write('s.h5.bak', x=4)")
    assert scene.files() == ["checkpoint.h5", "s.h5.bak", "s.h5.cairnlog"]
    scene.run("assert read('checkpoint.h5')[1] == 2", HDF5_VOL_CONNECTOR="native")


def test_picked_datasets_leave_the_real_file(scene):
    scene.settings = scene.settings | {
        "CAIRN_HDF5_STREAM": " other.h5 , s.h5:/fields ",
        "CAIRN_HDF5_BOTH": "s.h5:both",
    }
    scene.run("""
        write("s.h5", **{"fields/u": np.arange(1e6), "both": [1], "disk": [2]})
        assert read("s.h5", "fields/u")[9] == 9 and read("s.h5", "disk") == 2
        """)
    assert (scene.folder / "s.h5").stat().st_size < 100000
    scene.run(
        "assert list(members(h5py.File('s.h5'))) == ['/', 'both', 'disk', 'fields']",
        HDF5_VOL_CONNECTOR="native",
    )
    scene.run("""
        f = h5py.File("s.h5")
        assert f["fields/u"][9] == 9 and f["both"][0] == 1 and f["disk"][0] == 2
        os.utime("s.h5", (1, 1))
        with fails("not streamed", "changed"): f["disk"][0]
        assert f["both"][0] == 1
        """)


def test_a_file_for_each_process(scene):
    first = scene.python("write('s_0_0.h5', x=0), print(flush=True), sys.stdin.read()")
    first.stdout.readline()
    scene.run("with fails('another process', '%'): write('s_0_1.h5', x=1)")
    scene.settings["CAIRN_HDF5_STREAM"] = "s_*_%.h5"
    scene.run("write('s_0_1.h5', x=1), write('s_1_1.h5', x=2)")
    assert "s_#_1.h5.cairnlog" in scene.files()
    scene.run("assert read('s_1_1.h5') == 2")
    scene.finish(first)


def test_opening_for_writing_waits_only_if_told_to(scene):
    scene.run("with fails('CAIRN_HDF5_READ', kind=FileNotFoundError): h5py.File('s.h5', 'r+')")
    reader = scene.python(
        """
        f = h5py.File("s.h5", "r+")
        assert f["x"][()] == 5
        with fails("another program"): f["y"] = 1
        """,
        CAIRN_HDF5_READ="s.h5",
    )
    scene.finish(scene.python("write('s.h5', x=5)"), reader)


def test_waits_and_deaths_are_named(scene):
    said = scene.run("with fails('s.h5'): read('s.h5')", CAIRN_TIMEOUT="1s", CAIRN_PATIENCE="0.1s")
    assert "waiting" in said
    scene.settings["CAIRN_PATIENCE"] = "60s"
    writer = scene.python("write('s.h5', x=1), sys.stdin.read(), os._exit(0)")
    reader = scene.python("""
        print(read("s.h5"), flush=True)
        with fails("rank 0", "has died"): read("s.h5")
        """)
    assert reader.stdout.readline() == "1\n"
    scene.finish(writer, reader)


def test_what_is_unsupported_is_named(scene):
    scene.run("""
        write("real.h5", x=1)
        f = h5py.File("s.h5", "w", libver="latest")
        d = f.create_dataset("d", (4,), "i4", chunks=(2,))
        f["far"] = h5py.ExternalLink("real.h5", "/")
        with fails("H5Dwrite_chunk"): d.id.write_direct_chunk((0,), bytes(8))
        with fails("H5Dget_num_chunks"): d.id.get_num_chunks()
        with fails("H5Fget_file_image"): f.id.get_file_image()
        with fails("SWMR"): f.swmr_mode = True
        with fails("virtual"): f.create_virtual_dataset("v", h5py.VirtualLayout((4,), "i4"))
        with fails("external link"): f["far"]
        with fails("driver"): h5py.File("s2.h5", "w", driver="core")
        f.close()
        assert read("s.h5", "far/x") == 1
        layout = h5py.VirtualLayout((4,), "i4")
        layout[:] = h5py.VirtualSource("s.h5", "d", (4,))
        with h5py.File("index.h5", "w") as f: f.create_virtual_dataset("x", layout)
        with fails("virtual", "s.h5"): read("index.h5")
        """)


def test_a_link_never_leads_to_a_stale_file(scene):
    scene.run("write('s_old.h5', x=1), write('real.h5', x=2)", HDF5_VOL_CONNECTOR="native")
    scene.run("""
        links = {to: h5py.ExternalLink(f"{to}.h5", "x") for to in ("s_old", "s_new", "real")}
        for index in "index.h5", "s_index.h5":
            write(index, **links)
            assert read(index, "real") == 2
            for to in "s_old", "s_new":
                with fails("external link", f"{to}.h5"): read(index, to)
        """)


def test_members_that_one_side_lacks_keep_their_values(scene):
    scene.run("""
        d = h5py.File("s.h5", "w").create_dataset("d", data=np.array([(1, 2)], "i2,f8"))
        d.write_direct(np.array([(3, 4)], [("f1", "i4"), ("other", "i4")]))
        into = np.array([(0, 9, 0)], [("f1", "f4"), ("mine", "i8"), ("f0", "i8")])
        d.read_direct(into)
        assert into.tolist() == [(3, 9, 1)]
        """)


def test_nested_variable_lengths(scene):
    nested = 'np.array([(1, ["a", "bc"])], [("n", "i4"), ("texts", h5py.string_dtype(), (2,))])'
    scene.run(f"write('s.h5', x={nested})")
    scene.run("assert list(read('s.h5')['texts'][0]) == [b'a', b'bc']")


def test_references_scales_and_copies(scene):
    scene.run("""
        with h5py.File("s.h5", "w") as f:
            f["g/x"], f["axis"] = np.arange(9), np.arange(9) / 2
            f["axis"].make_scale(), f["g/x"].dims[0].attach_scale(f["axis"])
            f.attrs["region"] = f["g/x"].regionref[2:4]
        """)
    scene.run("""
        with h5py.File("s.h5") as f, h5py.File("real.h5", "w") as real:
            assert f.filename == "s.h5" and f["g/x"].dims[0][0][3] == 1.5
            assert list(f[f.attrs["region"]][f.attrs["region"]]) == [2, 3]
            f.copy("g", real, without_attrs=True)
        assert read("real.h5", "g/x")[8] == 8
        """)


def test_a_forked_child_leaves_its_parents_files_alone(scene):
    scene.run("""
        f = h5py.File("s.h5", "w")
        f["x"] = np.arange(20000)
        if os.fork() == 0:
            write("s_child.h5", x=2), sys.exit(0)
        assert os.wait()[1] == 0
        """)
    scene.run("assert read('s.h5')[7] == 7 and read('s_child.h5') == 2")


WRITE_ALL_KINDS = """
    with h5py.File("s.h5", "w") as f:
        f["mesh/grid"] = np.arange(12, dtype=">f8").reshape(3, 4)
        f["points"] = np.array([(7, [1, 2], b"ab", (3,))], POINT)
        f["z"], f["words"] = [1 + 2j], ["one", "two"]
        f.create_dataset("holes", (4,), "i4", fillvalue=9)[1] = 5
        f.attrs["time"], f["mesh/grid"].attrs["unit"] = 0.5, "m"
    """


def test_cairns_own_subscribers_read_it(scene, cairn_package):
    scene.run(WRITE_ALL_KINDS)
    dumped = scene.cairn("dump", "s.h5")
    assert "mesh/grid" in dumped and "@time" in dumped
    scene.run(f"""
        sys.path.insert(0, {cairn_package!r})
        import cairn
        with cairn.subscribe("s.h5") as channel:
            step = next(iter(channel))
            assert step["mesh/grid"][1:, 2].tolist() == [6, 10]
            assert step["points"][:]["at"].tolist() == [[1, 2]] and step["z"][0] == 1 + 2j
            assert step["@time"].value == 0.5 and step["mesh/grid@unit"].value == "m"
        """)


def test_format_1_is_read(scene):
    """The sample is WRITE_ALL_KINDS, with CAIRN_KEEP=on."""
    shutil.copytree(HERE / "samples/format-1", scene.folder / "s.h5.cairnlog")
    scene.run(WRITE_ALL_KINDS.replace("s.h5", "r.h5"))
    scene.run("compare(0, h5py.File('s.h5'), h5py.File('r.h5'))")
