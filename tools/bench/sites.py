"""Makes the far site of the wan suite: a network namespace that is joined only to this process's.

The links are numbered as in harness/cases.h, and have the addresses that harness/sites.c gives.
"""

import atexit
import os
import subprocess
from pathlib import Path

from peers import HERE, Missing, compile_c

LONG_LINKS = ["wan1:1000:50", "wan2:4000:50"]  # Mbit/s, and the round trip in ms
OPEN_LINK = "wan3"

# Linux's default limit on a socket's buffer holds any one stream to about 0.5 Gbit/s over 50 ms.
SOCKET_BUFFERS = "4096 131072 67108864"
TCP = {"tcp_wmem": SOCKET_BUFFERS, "tcp_rmem": SOCKET_BUFFERS, "tcp_congestion_control": "reno"}
TCP["tcp_no_metrics_save"] = "1"  # no trial learns from the one before


def set_up(enter: list[str], host: int) -> None:
    script = [f"echo {value} >/proc/sys/net/ipv4/{name}" for name, value in TCP.items()]
    script.append("ip link set lo up")
    for number in range(1, len(LONG_LINKS) + 2):
        script.append(f"ip address add 198.18.{number}.{host}/24 dev wan{number}")
        script.append(f"ip link set wan{number} txqueuelen 10000 up")
    # After a loss, reno takes minutes to regain a long link's rate, so any trial would be luck.
    for number in range(1, len(LONG_LINKS) + 1):
        script.append(f"ip route replace 198.18.{number}.0/24 dev wan{number} congctl bbr || true")
    subprocess.run([*enter, "sh", "-ec", "\n".join(script)], check=True)


def join(folder: Path) -> None:
    """For a process that has left the host's network. The far site lasts as long as it does."""
    folder.mkdir(parents=True, exist_ok=True)
    compile_c(["-o", "long_link", HERE / "peers/long_link.c"], folder)
    carrier = subprocess.Popen(
        [folder / "long_link", *LONG_LINKS], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    atexit.register(carrier.communicate)
    if not carrier.stdout or not carrier.stdout.readline():
        raise Missing("its links cannot be made; they need /dev/net/tun")
    far = f"/proc/{carrier.pid}/ns/net"
    pair = ["type", "veth", "peer", "name", OPEN_LINK, "netns", str(carrier.pid)]
    subprocess.run(["ip", "link", "add", OPEN_LINK, *pair], check=True)
    set_up([], 1)
    set_up(["nsenter", f"--net={far}"], 2)
    os.environ["BENCH_FAR_SITE"] = far
    os.environ.pop("CAIRN_INTERFACE", None)  # one of the host's would hide the gateway from there
