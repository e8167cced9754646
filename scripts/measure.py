#!/usr/bin/env python3
"""Repeats the serving, growth and limit figures of docs/performance.md, all on loopback.

Usage: cargo build --release && scripts/measure.py [serving] [growth] [limits] [backlog] [sweep] [faults]
The serving part needs nginx and wrk. Run it on an otherwise idle machine.
"""

import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
import time
import zlib
from collections.abc import Callable
from pathlib import Path

from rig import MB, Rig, Server, free_port, get, wait_until

ICON = "/ugc/UGCC1/IMAGE128DDS/11.dds.gz"
NGINX = """daemon off; pid {home}/nginx.pid; error_log stderr; worker_processes auto; {user} events {{}}
http {{ access_log off; sendfile on; keepalive_requests 1000000; server {{ listen 127.0.0.1:{port}; root {root}; }} }}"""


def wrk(port: int, path: str) -> tuple[float, str]:
    """Requests a second, and the 99th percentile."""
    command = ["wrk", "-t1", "-c32", "-d3s", "--latency", f"http://127.0.0.1:{port}{path}"]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    if "Non-2xx" in report:
        raise RuntimeError(report)
    return float(re.findall(r"Requests/sec:\s*(\S+)", report)[0]), re.findall(
        r"99%\s*(\S+)", report
    )[0]


def serving(rig: Rig) -> None:
    rig.load([rig.town(4)])
    port, folder, config = free_port(), rig.home / "ugc/models/1/1", rig.home / "nginx.conf"
    config.write_text(
        NGINX.format(
            home=rig.home, port=port, root=folder, user="" if os.geteuid() else "user root;"
        )
    )
    with (
        rig.serve(worker_threads=os.cpu_count()) as server,
        subprocess.Popen(["nginx", "-c", config]) as nginx,
    ):
        try:
            wait_until(lambda: server.status()["made"] and get(port, "/stats.json")[0])
            mesh = "/ugc/UGCC1/3DOPTIMIZED/11.nif"
            for name, path in [
                ("icon.dds.gz", ICON),
                ("model.nif.checksum", f"{mesh}.checksum"),
                ("model.nif.gz", f"{mesh}.gz"),
            ]:
                ours, theirs = wrk(server.port, path)[0], wrk(port, f"/{name}")[0]
                size = (folder / name).stat().st_size
                print(
                    f"{name}, {size} bytes: {ours:.0f} a second, nginx {theirs:.0f}, ratio {ours / theirs:.2f}"
                )
        finally:
            nginx.terminate()
        rig.add(2, [rig.town(40)] * 20)
        wait_until(lambda: server.status()["active"] == server.status()["workers"])
        print(f"99th percentile for an icon with every worker busy: {wrk(server.port, ICON)[1]}")


def one_job(rig: Rig, houses: int, workers: int) -> tuple[float, float]:
    """Its wall time, and the process's peak memory."""
    rig.load([])
    with rig.serve(worker_threads=workers, make_physics=1) as server:
        wait_until(lambda: server.status()["databaseUp"])
        idle, estimates = server.memory("VmRSS"), [0]
        rig.add(1, [rig.town(houses)])

        def is_made() -> bool:
            status = server.status()
            estimates.append(status["jobMemoryBytes"])
            return bool(status["made"])

        wait_until(is_made)
        peak, seconds = server.memory("VmHWM"), server.status()["recent"][0]["ms"] / 1000
        time.sleep(5)
        stats = json.loads((rig.home / "ugc/models/1/1/stats.json").read_text())
        triangles = stats["lods"][0]["opaqueBefore"] + stats["lods"][0]["transparent"]
        print(
            f"{stats['bricks']} bricks, {triangles} triangles, {workers} workers: {seconds:.2f} s, peak {peak:.0f} MB, "
            f"estimate over the job's peak {max(estimates) / MB / (peak - idle):.2f}, "
            f"{server.memory('VmRSS'):.0f} MB 5 s later, physics {stats['ms']['physics']} ms"
        )
        return seconds, peak


def growth(rig: Rig) -> None:
    small, large, shared = one_job(rig, 5, 1), one_job(rig, 50, 1), one_job(rig, 50, 2)
    print(
        f"ten times the bricks: {large[0] / small[0]:.1f} times the time, {large[1] / small[1]:.1f} times the memory"
    )
    print(f"two workers over one: {shared[0] / large[0]:.2f}")


def cpu_windows(server: Server, seconds: int) -> list[float]:
    """The cores used in each window of three seconds, a quarter of a second apart."""
    samples = []
    for _ in range(4 * seconds):
        samples.append((time.monotonic(), server.cpu_seconds()))
        time.sleep(0.25)
    return [
        (cpu - cpu_before) / (now - before)
        for (before, cpu_before), (now, cpu) in zip(samples, samples[12:])
    ]


def limits(rig: Rig) -> None:
    for percent, workers, houses, rows in [(15, 1, 1, 200), (40, 4, 1, 200), (60, 2, 50, 4)]:
        rig.load([rig.town(houses)] * rows)
        with rig.serve(max_cpu_percent=percent, worker_threads=workers) as server:
            wait_until(lambda: server.status()["active"])
            shares = [
                cores / server.status()["limits"]["maxCpus"] for cores in cpu_windows(server, 10)
            ]
            print(
                f"{percent}%, {workers} workers, {houses} houses each: {min(shares):.2f} to {max(shares):.2f} of the cap"
            )


def backlog(rig: Rig) -> None:
    count = 100_000
    rig.load([b"<LXFML/>"] * count)
    rig.database.execute("UPDATE ugc SET is_optimized = 1")
    for number in range(1, count + 1):
        folder = rig.home / f"ugc/models/{number % 1000}/{number}"
        folder.mkdir(parents=True)
        (folder / "icon.png").write_bytes(b"x" * 1000)
    rig.add(count + 1, [zlib.compress(rig.town(1))] * count)
    console = free_port()
    with rig.serve(ugc_max_storage_mb=100, console_listen=f"127.0.0.1:{console}") as server:
        print(
            f"{count} pending and {count} stored: the port answers after {server.seconds_to_answer:.2f} s"
        )
        print(
            f"the folder is counted after {wait_until(lambda: server.status()['storedBytes'] >= 1000 * count):.1f} s"
        )
        before, seconds = server.status(), 5
        time.sleep(seconds)
        made, evicted = (server.status()[name] - before[name] for name in ("made", "evicted"))
        print(f"in {seconds} s, {made} made and {evicted} evicted; {server.memory('VmRSS'):.0f} MB")
        for query in ["", "before=500", "state=failed", "search=nobody", "search=demo"]:
            print(
                f"console page '{query}': {1000 * wait_until(lambda: get(console, f'/api/items?{query}')):.0f} ms"
            )


def sweep(rig: Rig) -> None:
    count, model = 2000, zlib.compress(rig.town(1))
    rig.load([model] * count)
    rig.database.execute("UPDATE ugc SET is_optimized = 1")
    for number in range(1, count + 1):
        folder = rig.home / f"ugc/models/{number % 1000}/{number}"
        folder.mkdir(parents=True)
        source = model if number < count else b"what the last row held before"
        (folder / "manifest.json").write_text(
            json.dumps({"sourceMd5": hashlib.md5(source).hexdigest()})
        )
    with rig.serve() as server:
        print(
            f"the sweep checks {count / wait_until(lambda: server.status()['active']):.0f} rows a second"
        )


def faults(rig: Rig) -> None:
    rig.load([rig.town(1)])
    with rig.serve() as server:
        wait_until(lambda: server.status()["made"])
        before, chunk = server.memory("VmHWM"), zlib.compress(b" " * 262_144)
        bomb = b"sd0\x01\xff" + (len(chunk).to_bytes(4, "little") + chunk) * 4096
        rig.add(2, [bomb, b"<LXFML><Scene>" + b"<Group>" * 100_000])
        wait_until(lambda: server.status()["failed"] == 2)
        slowest = max(result["ms"] for result in server.status()["recent"][:2])
        print(
            f"1 GiB of LXFML and 100,000 nested groups: refused within {slowest} ms, peak {before:.0f} to {server.memory('VmHWM'):.0f} MB"
        )

        rig.add(4, [rig.town(2)] * 3 + [rig.town(50)] * 3)
        wait_until(lambda: server.status()["active"])
        rig.database.execute("BEGIN IMMEDIATE")
        locked_at, slowest = time.monotonic(), 0.0
        while time.monotonic() - locked_at < 10:
            slowest = max(
                slowest,
                *(
                    wait_until(lambda: get(server.port, path)[0] == 200)
                    for path in (ICON, "/status")
                ),
            )
            time.sleep(0.02)
        rig.database.execute("COMMIT")
        print(f"slowest answer through a write lock of 10 s: {1000 * slowest:.0f} ms")
        wait_until(lambda: server.status()["jobMemoryBytes"] > 100 * MB)
        server.process.terminate()
        print(
            f"SIGTERM in a large job: exit after {wait_until(lambda: server.process.poll() is not None):.2f} s"
        )


PARTS: dict[str, Callable[[Rig], None]] = {
    part.__name__: part for part in (serving, growth, limits, backlog, sweep, faults)
}

if __name__ == "__main__":
    if set(sys.argv[1:]) - set(PARTS):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        shared_rig = Rig(Path(scratch))
        for part_name in sys.argv[1:] or PARTS:
            print(f"\n{part_name}")
            PARTS[part_name](shared_rig)
