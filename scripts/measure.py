#!/usr/bin/env python3
"""Repeats the serving, growth and limit figures of docs/performance.md, all on loopback.

Usage: cargo build --release && scripts/measure.py [serving] [growth] [limits] [backlog] [sweep] \
[faults] [models] [clients] [properties] [machines] [mirror] [zones]
The serving part needs nginx and wrk, the machines part MariaDB, curl and SeaweedFS's weed, and the
zones part curl. The models, properties, machines and zones parts use real data if UGC_TEST_DATA is
set. The mirror part writes two million small files under TMPDIR. Run it on an idle machine.
"""

import contextlib
import hashlib
import json
import os
import subprocess
import sys
import tempfile
import time
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from costly_clients import measure_costly_clients
from costly_models import measure_costly_models
from large_mirror import measure_mirror
from large_zones import measure_zones
from many_machines import measure_machines
from many_properties import measure_properties
from rig import (
    LOOPBACK,
    MB,
    SD0_CHUNK_BYTES,
    SD0_LENGTH_BYTES,
    SD0_SIGNATURE,
    Rig,
    Server,
    find,
    free_port,
    get,
    is_answering,
    wait_until,
)

# The game client's paths for the files of model 1. Their "11" is data centre 1 and then that id.
ICON_PATH = "/ugc/UGCC1/IMAGE128DDS/11.dds.gz"
PATH_BY_STORED_NAME = {
    "icon.dds.gz": ICON_PATH,
    "model.nif.checksum": "/ugc/UGCC1/3DOPTIMIZED/11.nif.checksum",
    "model.nif.gz": "/ugc/UGCC1/3DOPTIMIZED/11.nif.gz",
}

NGINX_CONFIG = """
daemon off;
pid {home}/nginx.pid;
error_log stderr;
worker_processes auto;
{user}
events {{}}
http {{
    access_log off;
    sendfile on;
    keepalive_requests 1000000;
    server {{
        listen {address};
        root {root};
    }}
}}
"""

CPU_SAMPLES_PER_SECOND = 4
CPU_WINDOW_SECONDS = 3

GIB = 1024**3


def main(part_names: list[str]) -> None:
    parts: dict[str, Callable[[Rig], None]] = {
        "serving": measure_serving,
        "growth": measure_growth,
        "limits": measure_limits,
        "backlog": measure_backlog,
        "sweep": measure_sweep,
        "faults": measure_faults,
        "models": measure_costly_models,
        "clients": measure_costly_clients,
        "properties": measure_properties,
        "machines": measure_machines,
        "mirror": measure_mirror,
        "zones": measure_zones,
    }
    if any(name not in parts for name in part_names):
        sys.exit(__doc__)

    with tempfile.TemporaryDirectory() as scratch:
        rig = Rig(Path(scratch))
        for name in part_names or parts:
            print(f"\n{name}")
            parts[name](rig)


def measure_serving(rig: Rig) -> None:
    """The rate of downloads beside nginx's, and their latency while models are being made."""
    rig.reset([rig.town(houses=4)])
    with rig.serve(worker_threads=os.cpu_count()) as server:
        wait_until(lambda: server.status()["made"] > 0)
        compare_with_nginx(rig, server)

        rig.add([rig.town(houses=40)] * 20, first_id=2)
        wait_until(lambda: server.status()["active"] == server.status()["workers"])
        latency = run_wrk(server.port, ICON_PATH).latency_99th_percentile
        print(f"99th percentile for an icon with every worker busy: {latency}")

    print("from the cache of an object store:")
    rig.reset([rig.town(houses=4)])
    with rig.serve(object_store_url=(rig.home / "store").as_uri()) as server:
        wait_until(lambda: get(server.port, ICON_PATH).status == 200)
        compare_with_nginx(rig, server)


def compare_with_nginx(rig: Rig, server: Server) -> None:
    folder = rig.model_folder(1)
    with nginx_serving(folder, home=rig.home) as nginx_port:
        for name, path in PATH_BY_STORED_NAME.items():
            our_rate = run_wrk(server.port, path).requests_per_second
            nginx_rate = run_wrk(nginx_port, f"/{name}").requests_per_second
            size = (folder / name).stat().st_size
            print(
                f"{name}, {size} bytes: {our_rate:.0f} a second, nginx {nginx_rate:.0f}, "
                f"ratio {our_rate / nginx_rate:.2f}"
            )


@contextlib.contextmanager
def nginx_serving(folder: Path, *, home: Path) -> Iterator[int]:
    """Runs nginx until the `with` block ends, and gives its port."""
    port = free_port()
    # Started by root, nginx would change to a user who may not read the temporary folder.
    user = "user root;" if os.geteuid() == 0 else ""
    config = NGINX_CONFIG.format(home=home, address=f"{LOOPBACK}:{port}", root=folder, user=user)
    config_file = home / "nginx.conf"
    config_file.write_text(config)
    with subprocess.Popen(["nginx", "-c", config_file]) as nginx:
        try:
            wait_until(lambda: is_answering(port, "/stats.json"))
            yield port
        finally:
            nginx.terminate()


@dataclass
class LoadReport:
    requests_per_second: float
    # As wrk prints it, with its unit.
    latency_99th_percentile: str


def run_wrk(port: int, path: str) -> LoadReport:
    command = ["wrk", "-t1", "-c32", "-d3s", "--latency", f"http://{LOOPBACK}:{port}{path}"]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    if "Non-2xx" in report:
        raise RuntimeError(report)
    return LoadReport(
        requests_per_second=float(find(r"Requests/sec:\s*(\S+)", report)),
        latency_99th_percentile=find(r"99%\s*(\S+)", report),
    )


def measure_growth(rig: Rig) -> None:
    """How one job's time and memory grow with the bricks, and what a second worker gains."""
    small = measure_one_job(rig, houses=5, workers=1)
    large = measure_one_job(rig, houses=50, workers=1)
    large_on_two_workers = measure_one_job(rig, houses=50, workers=2)
    print(
        f"ten times the bricks: {large.seconds / small.seconds:.1f} times the time, "
        f"{large.peak_mb / small.peak_mb:.1f} times the memory"
    )
    print(f"two workers over one: {large_on_two_workers.seconds / large.seconds:.2f}")


@dataclass
class JobCost:
    seconds: float
    # Of the whole process.
    peak_mb: float


def measure_one_job(rig: Rig, *, houses: int, workers: int) -> JobCost:
    settling_seconds = 5
    rig.reset([])
    with rig.serve(worker_threads=workers, make_physics=1) as server:
        wait_until(lambda: server.status()["databaseUp"])
        idle_mb = server.resident_mb()
        rig.add([rig.town(houses)], first_id=1)
        estimate_mb = highest_estimate_until_made(server) / MB
        peak_mb = server.peak_resident_mb()
        seconds = server.status()["recent"][0]["ms"] / 1000
        time.sleep(settling_seconds)
        settled_mb = server.resident_mb()

    stats = json.loads((rig.model_folder(1) / "stats.json").read_text())
    nearest_level = stats["lods"][0]
    triangles = nearest_level["opaqueBefore"] + nearest_level["transparent"]
    print(
        f"{stats['bricks']} bricks, {triangles} triangles, {workers} workers: "
        f"{seconds:.2f} s, peak {peak_mb:.0f} MB, "
        f"estimate over the job's peak {estimate_mb / (peak_mb - idle_mb):.2f}, "
        f"{settled_mb:.0f} MB {settling_seconds} s later, physics {stats['ms']['physics']} ms"
    )
    return JobCost(seconds, peak_mb)


def highest_estimate_until_made(server: Server) -> int:
    """Waits for the first item to be made. Returns the most bytes that its job expected to need."""
    estimates: list[int] = []

    def sample_and_check() -> bool:
        status = server.status()
        estimates.append(status["jobMemoryBytes"])
        return bool(status["made"])

    wait_until(sample_and_check)
    return max(estimates)


def measure_limits(rig: Rig) -> None:
    """How closely the process keeps to max_cpu_percent, with small jobs and with large ones."""
    measure_cpu_cap(rig, percent=15, workers=1, houses=1, rows=200)
    measure_cpu_cap(rig, percent=40, workers=4, houses=1, rows=200)
    measure_cpu_cap(rig, percent=60, workers=2, houses=50, rows=4)


def measure_cpu_cap(rig: Rig, *, percent: int, workers: int, houses: int, rows: int) -> None:
    rig.reset([rig.town(houses)] * rows)
    with rig.serve(max_cpu_percent=percent, worker_threads=workers) as server:
        wait_until(lambda: server.status()["active"] > 0)
        cores_used = cores_used_per_window(server, seconds=10)
        cores_allowed = server.status()["limits"]["maxCpus"]
    print(
        f"{percent}%, {workers} workers, {houses} houses each: "
        f"{min(cores_used) / cores_allowed:.2f} to {max(cores_used) / cores_allowed:.2f} of the cap"
    )


@dataclass
class CpuSample:
    wall_seconds: float
    cpu_seconds: float


def cores_used_per_window(server: Server, *, seconds: int) -> list[float]:
    """The windows overlap: one begins at each sample."""
    samples = []
    for _ in range(seconds * CPU_SAMPLES_PER_SECOND):
        samples.append(CpuSample(time.monotonic(), server.cpu_seconds()))
        time.sleep(1 / CPU_SAMPLES_PER_SECOND)

    window_ends = samples[CPU_WINDOW_SECONDS * CPU_SAMPLES_PER_SECOND :]
    cores_used = []
    for start, end in zip(samples, window_ends):
        cpu_seconds = end.cpu_seconds - start.cpu_seconds
        wall_seconds = end.wall_seconds - start.wall_seconds
        cores_used.append(cpu_seconds / wall_seconds)
    return cores_used


def measure_backlog(rig: Rig) -> None:
    """The start, the work and the console, with many items stored and as many waiting."""
    count = 100_000
    item_bytes = 1000
    rig.reset([b"<LXFML/>"] * count)
    rig.mark_all_done()
    for model_id in range(1, count + 1):
        rig.store_file(model_id, "icon.png", b"x" * item_bytes)
    rig.add([zlib.compress(rig.town(houses=1))] * count, first_id=count + 1)

    console_port = free_port()
    with rig.serve(ugc_max_storage_mb=100, console_listen=f"{LOOPBACK}:{console_port}") as server:
        print(
            f"{count} pending and {count} stored: "
            f"the port answers after {server.seconds_to_answer:.2f} s"
        )
        seconds = wait_until(lambda: server.status()["storedBytes"] >= count * item_bytes)
        print(f"the folder is counted after {seconds:.1f} s")
        measure_progress(server, seconds=5)
        for query in ["", "before=500", "state=failed", "search=nobody", "search=demo"]:
            seconds = seconds_until_served(console_port, f"/api/items?{query}")
            print(f"console page '{query}': {1000 * seconds:.0f} ms")


def measure_progress(server: Server, *, seconds: int) -> None:
    before = server.status()
    time.sleep(seconds)
    after = server.status()
    made = after["made"] - before["made"]
    evicted = after["evicted"] - before["evicted"]
    print(f"in {seconds} s, {made} made and {evicted} evicted; {server.resident_mb():.0f} MB")


def seconds_until_served(port: int, path: str) -> float:
    return wait_until(lambda: get(port, path).status == 200)


def measure_sweep(rig: Rig) -> None:
    """Only the last row has changed, so a job starts when the sweep has checked them all."""
    count = 2000
    model = zlib.compress(rig.town(houses=1))
    rig.reset([model] * count)
    rig.mark_all_done()
    for model_id in range(1, count):
        rig.store_file(model_id, "manifest.json", manifest_of(model))
    rig.store_file(count, "manifest.json", manifest_of(b"what the last row held before"))

    with rig.serve() as server:
        seconds = wait_until(lambda: server.status()["active"] > 0)
        print(f"the sweep checks {count / seconds:.0f} rows a second")


def manifest_of(source: bytes) -> bytes:
    return json.dumps({"sourceMd5": hashlib.md5(source).hexdigest()}).encode()


def measure_faults(rig: Rig) -> None:
    """What oversized input, a locked database and a stop in the middle of a job cost."""
    rig.reset([rig.town(houses=1)])
    with rig.serve() as server:
        wait_until(lambda: server.status()["made"] > 0)
        measure_oversized_input(rig, server)

        small_towns = [rig.town(houses=2)] * 3
        large_towns = [rig.town(houses=50)] * 3
        rig.add(small_towns + large_towns, first_id=4)
        wait_until(lambda: server.status()["active"] > 0)
        measure_write_lock(rig, server, seconds=10)
        measure_stop_in_large_job(server)


def measure_oversized_input(rig: Rig, server: Server) -> None:
    peak_before_mb = server.peak_resident_mb()
    nested_groups = b"<LXFML><Scene>" + b"<Group>" * 100_000
    rig.add([sd0_of_spaces(GIB), nested_groups], first_id=2)
    wait_until(lambda: server.status()["failed"] == 2)
    failures = server.status()["recent"][:2]
    slowest_ms = max(failure["ms"] for failure in failures)
    print(
        f"1 GiB of LXFML and 100,000 nested groups: refused within {slowest_ms} ms, "
        f"peak {peak_before_mb:.0f} to {server.peak_resident_mb():.0f} MB"
    )


def sd0_of_spaces(inflated_bytes: int) -> bytes:
    deflated = zlib.compress(b" " * SD0_CHUNK_BYTES)
    chunk = len(deflated).to_bytes(SD0_LENGTH_BYTES, "little") + deflated
    return SD0_SIGNATURE + chunk * (inflated_bytes // SD0_CHUNK_BYTES)


def measure_write_lock(rig: Rig, server: Server, *, seconds: int) -> None:
    rig.database.execute("BEGIN IMMEDIATE")
    unlock_at = time.monotonic() + seconds
    slowest = 0.0
    while time.monotonic() < unlock_at:
        for path in [ICON_PATH, "/status"]:
            slowest = max(slowest, seconds_until_served(server.port, path))
        time.sleep(0.02)
    rig.database.execute("COMMIT")
    print(f"slowest answer through a write lock of {seconds} s: {1000 * slowest:.0f} ms")


def measure_stop_in_large_job(server: Server) -> None:
    wait_until(lambda: server.status()["jobMemoryBytes"] > 100 * MB)
    server.process.terminate()
    seconds = wait_until(lambda: server.process.poll() is not None)
    print(f"SIGTERM in a large job: exit after {seconds:.2f} s")


if __name__ == "__main__":
    main(sys.argv[1:])
