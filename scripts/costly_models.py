"""What one model can cost in time and memory, on four workers and under a memory cap."""

import contextlib
import os
import random
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rig import LOOPBACK, MB, Rig, Server, free_port, get, sd0_of, wait_until

WORKERS = 4
MAX_MEMORY_MB = 100
# It counts memory that is only mapped too: the allocator's first GiB, and each thread's stack.
CAP_MB = 1500

RED = 21
CLEAR = 40
CLEAR_GLITTER = 114
MOST_PARTS = 200_000


@dataclass
class Bricks:
    """The designs to build with, and the client that has them."""

    settings: dict[str, Any]
    brick: int
    baseplate: int
    # As many as stay within max_model_triangles.
    baseplate_count: int
    baseplate_width: int


@dataclass
class Part:
    design: int
    color: int = RED
    position: tuple[float, float, float] = (0, 0, 0)
    scale: tuple[float, float, float] = (1, 1, 1)


def measure_costly_models(rig: Rig) -> None:
    data = os.environ.get("UGC_TEST_DATA")
    if data is None:
        bricks = Bricks({}, 9000402, 9010808, baseplate_count=2000, baseplate_width=7)
    else:
        client = {"client_location": Path(data, "client").resolve()}
        bricks = Bricks(client, 3001, 91405, baseplate_count=920, baseplate_width=13)
    print(f"{WORKERS} workers, max_memory_mb={MAX_MEMORY_MB}, capped at {CAP_MB} MB")

    for name, model in single_models(bricks):
        measure_rows(rig, name, [model], bricks.settings)
    most_parts = save(Part(bricks.brick, position=(x, 0, 0)) for x in range(MOST_PARTS))
    measure_rows(rig, f"four of {MOST_PARTS} parts", [most_parts] * 4, bricks.settings)
    far_apart = save(scattered(bricks.brick, RED, count=200, side=120))
    measure_rows(rig, "four of 200 far-apart bricks", [far_apart] * 4, bricks.settings)
    glass = save([Part(bricks.brick, CLEAR)])
    large_icons = {**bricks.settings, "icon_size": 512}
    measure_rows(rig, "eight glass bricks at icon_size=512", [glass] * 8, large_icons)

    if data is None:
        large_model = rig.town(houses=50)
    else:
        large_model = Path(data, "models/large/04096-lu-blocks.lxfml").read_bytes()
    measure_view_as_built(rig, large_model, bricks.settings)


def single_models(bricks: Bricks) -> Iterator[tuple[str, bytes]]:
    for kind, color in [("glitter", CLEAR_GLITTER), ("glass", CLEAR), ("opaque", RED)]:
        yield f"{bricks.baseplate_count} {kind} baseplates", save(baseplates(bricks, color))
    for kind, color in [("opaque", RED), ("glass", CLEAR)]:
        for side in [0, 0.001, 1]:
            pile = scattered(bricks.brick, color, count=2000, side=side)
            yield f"2000 {kind} bricks within {side} units", save(pile)
    for scale in [(100, 100, 100), (100, 0.001, 100), (1, 100, 1), (0.02, 0.02, 0.02)]:
        yield f"a baseplate at scale {scale}", save([Part(bricks.baseplate, scale=scale)])


def baseplates(bricks: Bricks, color: int) -> Iterator[Part]:
    per_row = 40
    for index in range(bricks.baseplate_count):
        row, column = divmod(index, per_row)
        position = (column * bricks.baseplate_width, 0, row * bricks.baseplate_width)
        yield Part(bricks.baseplate, color, position)


def scattered(design: int, color: int, *, count: int, side: float) -> Iterator[Part]:
    chance = random.Random(1)
    for _ in range(count):
        x, y, z = (chance.uniform(0, side) for _axis in range(3))
        yield Part(design, color, (x, y, z))


def save(parts: Iterable[Part]) -> bytes:
    lines = ["<LXFML><Bricks>"]
    for part in parts:
        x, y, z = part.scale
        numbers = ",".join(f"{number:g}" for number in (x, 0, 0, 0, y, 0, 0, 0, z, *part.position))
        lines.append(
            f'<Brick><Part designID="{part.design}" materials="{part.color}">'
            f'<Bone transformation="{numbers}"/></Part></Brick>'
        )
    lines.append("</Bricks></LXFML>")
    return sd0_of("\n".join(lines).encode())


@contextlib.contextmanager
def capped_server(rig: Rig, **settings: Any) -> Iterator[Server]:
    """Once its database is up."""
    limits = {"worker_threads": WORKERS, "max_memory_mb": MAX_MEMORY_MB, **settings}
    with rig.serve(cap_mb=CAP_MB, **limits) as server:
        wait_until(lambda: server.status()["databaseUp"])
        yield server


def measure_rows(rig: Rig, name: str, models: list[bytes], settings: dict[str, Any]) -> None:
    rig.reset([])
    with capped_server(rig, **settings) as server:
        idle_mb = server.resident_mb()
        cpu_before = server.cpu_seconds()
        rig.add(models, first_id=1)
        # Asking the server instead would add to its CPU time.
        wait_until(lambda: count_pending(rig) == 0 or server.process.poll() is not None)
        cpu_seconds = server.cpu_seconds() - cpu_before
        peak_mb = server.peak_resident_mb()
    (error,) = rig.database.execute("SELECT max(process_error) FROM ugc").fetchone()
    outcome = f"refused: {error}" if error else "made"
    print(f"{name}: {cpu_seconds:.2f} CPU s, peak {peak_mb:.0f} MB from {idle_mb:.0f}; {outcome}")


def count_pending(rig: Rig) -> int:
    (count,) = rig.database.execute("SELECT count(*) FROM ugc WHERE is_optimized = 0").fetchone()
    return int(count)


def measure_view_as_built(rig: Rig, model: bytes, settings: dict[str, Any]) -> None:
    rig.reset([model])
    rig.mark_all_done()
    console_port = free_port()
    with capped_server(rig, console_listen=f"{LOOPBACK}:{console_port}", **settings) as server:
        wait_until(lambda: get(console_port, "/api/items/model/1").status == 200)
        start = time.monotonic()
        response = get(console_port, "/api/items/model/1/model.glb?version=built")
        seconds = time.monotonic() - start
        if response.status != 200:
            raise RuntimeError(response.body)
        print(
            f"a large model as built: {len(response.body) / MB:.1f} MB in {seconds:.2f} s, "
            f"peak {server.peak_resident_mb():.0f} MB"
        )
