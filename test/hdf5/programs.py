"""What the tests' programs share, and seeded programs of HDF5 calls."""

import contextlib
import random

import h5py
import numpy as np

POINT = np.dtype([("id", "u1"), ("at", ">f8", (2,)), ("tag", "S3"), ("in", [("a", "i2")])])
COLOUR = h5py.enum_dtype({"red": 0, "green": 1, "blue": 2}, basetype="i2")
NUMBERS = ["i1", "u2", ">i4", "i8", "f2", "f4", ">f8", "f8"]
TYPES = [
    *map(np.dtype, [*NUMBERS, "c8", "?", "S5", "V3", ("f4", (3,))]),
    POINT,
    np.dtype([("n", "u1"), ("x", "f8"), ("in", [("a", "i1"), ("b", "i4")])]),
    np.dtype([("no name", "i4"), ("x", "f4")]),
    COLOUR,
    h5py.string_dtype(),
    h5py.vlen_dtype("i4"),
]


@contextlib.contextmanager
def fails(*words, kind=Exception):
    try:
        yield
    except kind as error:
        assert all(word in str(error) for word in words), error
    else:
        raise AssertionError(f"nothing failed with {words}")


def write(name, mode="w", **datasets):
    with h5py.File(name, mode) as file:
        for path, data in datasets.items():
            file[path] = data


def read(name, path="x"):
    with h5py.File(name) as file:
        return file[path][()]


def plain(value):
    """What two results must agree in. It has no padding, and no NaN."""
    if isinstance(value, np.ndarray | np.generic):
        if value.dtype.names:
            return value.shape, [plain(value[name]) for name in value.dtype.names]
        if value.dtype.hasobject:
            return value.shape, [plain(item) for item in value.flat]
        return value.shape, str(value.dtype), value.tobytes()
    return value


def values(rng, dtype, shape):
    data = np.zeros(shape, dtype)
    numbers = np.random.default_rng(rng.getrandbits(32))
    if dtype.names:
        for name in dtype.names:
            data[name] = values(rng, dtype[name], shape)
    elif dtype.hasobject:
        for at in np.ndindex(shape):
            count = rng.randrange(1, 4)
            data[at] = (
                "é" * count if h5py.check_string_dtype(dtype) else np.arange(count, dtype="i4")
            )
    elif dtype.kind in "SV" and not dtype.subdtype:
        data = numbers.choice(np.array([b"", b"a\0b", b"xyz"], "S3"), shape).astype(dtype)
    else:
        data[...] = numbers.integers(0, 3 if h5py.check_enum_dtype(dtype) else 300, data.shape)
    return np.asarray(data)


def select(rng, space):
    """Selects a box, a pattern, a union or points."""
    shape, form = space.shape, rng.choice(["all", "box", "box", "pattern", "union", "points"])
    if form == "all" or not shape or 0 in shape:
        return space
    if form == "points":
        points = {tuple(map(rng.randrange, shape)): 0 for _ in range(rng.randrange(1, 30))}
        space.select_elements(np.array(list(points)))
        return space
    space.select_none()
    for _ in range(3 if form == "union" else 1):
        start = tuple(map(rng.randrange, shape))
        rest = [size - first for size, first in zip(shape, start, strict=True)]
        block = tuple(rng.randint(1, min(2, n) if form == "pattern" else n) for n in rest)
        stride = tuple(size + rng.randrange(3) for size in block)
        most = [(n - size) // step + 1 for n, size, step in zip(rest, block, stride, strict=True)]
        count = tuple(rng.randint(1, n) if form == "pattern" else 1 for n in most)
        space.select_hyperslab(start, count, stride, block, h5py.h5s.SELECT_OR)
    return space


def transfer(rng, dataset, writing):
    """Reads or writes some selection, through some selection and type in memory."""
    dtype = dataset.dtype
    if dtype.hasobject:
        if writing and dataset.size and dataset.shape:
            dataset[tuple(map(rng.randrange, dataset.shape))] = values(rng, dtype, (1,))[0]
        return plain(dataset[()])
    if dtype.kind in "iu" and not h5py.check_enum_dtype(dtype):
        dtype = np.dtype(rng.choice([dtype, dtype, "u1", "i8", "f8"]))
    elif dtype == POINT and rng.random() < 0.5:
        dtype = np.dtype([("tag", "S3"), *[("more", "i4")] * writing, ("id", "i8")])
    in_file = select(rng, dataset.id.get_space())
    count, gap = in_file.get_select_npoints(), rng.choice([1, 1, 2])
    in_memory = h5py.h5s.create_simple((count * gap + 1,))
    in_memory.select_hyperslab((1,), (count,), (gap,))
    data = values(rng, dtype, in_memory.shape)
    (dataset.id.write if writing else dataset.id.read)(
        in_memory, in_file, data, h5py.h5t.py_create(dtype)
    )
    return plain(data)


def create_dataset(rng, group, name):
    dtype = rng.choice(TYPES)
    shape = rng.choice([(), (0,), (7,), (20000,), (9, 11), (150, 130), (4, 5, 6)])
    shape = tuple(min(size, 5) for size in shape) if dtype.hasobject else shape
    options = {}
    if shape and rng.random() < 0.6:
        options = {"maxshape": (None,) * len(shape), "chunks": tuple(n // 3 + 1 for n in shape)}
        options |= {"compression": "gzip"} if rng.random() < 0.3 else {}
    if dtype.kind in "if" and rng.random() < 0.5:
        options["fillvalue"] = 2
    options["fill_time"] = "alloc"  # or else a real file shows what deleted datasets held
    if not dtype.subdtype and not dtype.hasobject and rng.random() < 0.5:
        options["data"] = values(rng, dtype, shape)
    group.create_dataset(name, shape, dtype, **options)


def members(file):
    found = {"/": file}
    file.visititems(lambda path, item: found.update({path: item}))
    return found


def act(rng, file):
    """Makes one random change or query, and gives its result."""
    found = members(file)
    groups = [item for item in found.values() if isinstance(item, h5py.Group)]
    datasets = [item for item in found.values() if isinstance(item, h5py.Dataset)]
    group, path = rng.choice(groups), rng.choice(list(found))
    name, dice = rng.choice("abcdefgh"), rng.randrange(24)
    if dice < 4 or not datasets:
        return create_dataset(rng, group, name)
    dataset = rng.choice(datasets)
    if dice == 4:
        group.create_group(name, track_order=rng.random() < 0.5)
    elif dice == 5:
        found[path].attrs[name] = values(rng, rng.choice(TYPES[:11]), rng.choice([(), (3,)]))
    elif dice == 6:
        group[name] = rng.choice([dataset, h5py.SoftLink(dataset.name), np.dtype("i2")])
    elif dice == 7:
        file.move(dataset.name, name)
    elif dice == 8 and path != "/":
        del file[path]
    elif dice == 9:
        file.copy(rng.choice([dataset, *groups[1:2]]), name)
    elif dice in (10, 11):
        dataset.resize([max(0, size + rng.randrange(-4, 5)) for size in dataset.shape])
    elif dice > 11:
        return [transfer(rng, dataset, dice < 21) for _ in range(rng.choice([1, 1, 12]))]
    return None


def outcome(seed, function, *arguments):
    try:
        return function(random.Random(seed), *arguments)
    except (OSError, ValueError, TypeError, RuntimeError, KeyError) as error:
        assert "cairn" not in str(error), error
        return type(error)


def describe(item):
    attributes = [(name, plain(value)) for name, value in item.attrs.items()]
    if isinstance(item, h5py.Group):
        return attributes, [(name, type(item.get(name, getlink=True))) for name in item]
    if isinstance(item, h5py.Dataset):
        return attributes, item.dtype, item.maxshape, item.chunks, plain(item[()])
    return attributes, item.dtype


def compare(seed, streamed, real):
    ours, theirs = members(streamed), members(real)
    assert list(ours) == list(theirs), seed
    for path, item in ours.items():
        assert describe(item) == describe(theirs[path]), (seed, path)
        for turn in range(8 if isinstance(item, h5py.Dataset) else 0):
            results = [outcome(f"{seed}{path}{turn}", transfer, d, 0) for d in (item, theirs[path])]
            assert results[0] == results[1], (seed, path, turn, item, str(results)[:600])


def produce(seeds, calls=40):
    """Does the same to a streamed file and to a real one."""
    for seed in seeds:
        libver = "latest" if seed % 2 else None
        with (
            h5py.File(f"s_{seed}.h5", "w", libver=libver) as streamed,
            h5py.File(f"r_{seed}.h5", "w", libver=libver) as real,  # whole before the other is sent
        ):
            for call in range(calls):
                results = [outcome(f"{seed} {call}", act, file) for file in (streamed, real)]
                assert results[0] == results[1], (seed, call)
        consume([seed])


def consume(seeds):
    for seed in seeds:
        with h5py.File(f"s_{seed}.h5") as streamed, h5py.File(f"r_{seed}.h5") as real:
            compare(seed, streamed, real)
