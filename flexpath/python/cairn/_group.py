"""A communicator as the library's group. Only its own methods are used, so any MPI will do."""

from typing import Any, Protocol

from ._errors import Invalid


class Communicator(Protocol):
    """What opening a channel uses of an mpi4py communicator."""

    @property
    def rank(self) -> int: ...
    @property
    def size(self) -> int: ...
    def Gather(self, sendbuf: Any, recvbuf: Any, /) -> None: ...  # noqa: N802, ANN401
    def Bcast(self, buf: Any, /) -> None: ...  # noqa: N802, ANN401


class Group:
    def __init__(self, comm: Communicator) -> None:
        if not comm or not hasattr(comm, "Gather"):
            raise Invalid(f"comm takes an mpi4py communicator that has this rank, not {comm!r}")
        self.comm = comm
        self.rank, self.size = comm.rank, comm.size

    def gather(self, mine: bytes) -> bytes:
        everyone = bytearray(len(mine) * self.size if self.rank == 0 else 0)
        self.comm.Gather(mine, everyone if self.rank == 0 else None)
        return bytes(everyone)

    def broadcast(self, data: bytes) -> bytes:
        shared = bytearray(data)
        self.comm.Bcast(shared)
        return bytes(shared)
