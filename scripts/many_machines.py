"""What a second baker gains, and what bakers and fronts cost the database."""

import contextlib
import os
import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rig import Rig, get, wait_until
from services import MariaDb, mariadb, s3_server

BACKLOG = 56
IDLE_SECONDS = 30
DEFAULT_POLL_INTERVAL_MS = 2000


def measure_machines(rig: Rig) -> None:
    data = os.environ.get("UGC_TEST_DATA")
    settings: dict[str, Any] = {"poll_interval_ms": DEFAULT_POLL_INTERVAL_MS, "worker_threads": 1}
    if data is None:
        models = [rig.town(houses=3)]
    else:
        models = [file.read_bytes() for file in sorted(Path(data, "models/bench").iterdir())]
        settings["client_location"] = Path(data, "client").resolve()
    backlog = [models[index % len(models)] for index in range(BACKLOG)]
    print(f"{BACKLOG} models of {sum(map(len, backlog)) / BACKLOG / 1000:.0f} KB on average")

    with mariadb(rig.home / "mariadb") as database, s3_server(rig.home / "s3") as login:
        settings |= database.settings() | login
        seconds = []
        for count in [1, 2]:
            database.reset()
            settings["object_store_url"] = f"s3://ugc/with-{count}"
            with bakers(rig, count, settings) as logs:
                seconds.append(bake(database, backlog, logs))
        print(f"two bakers over one: {seconds[1] / seconds[0]:.2f}")

        with bakers(rig, 1, settings):
            print(f"an idle baker, each second: {idle_load(database)}")
        measure_front(rig, database, settings)


@contextlib.contextmanager
def bakers(rig: Rig, count: int, settings: dict[str, Any]) -> Iterator[list[Path]]:
    """Each is held to a core of its own. Gives their logs, once they are ready."""
    cores = sorted(os.sched_getaffinity(0))
    logs = [rig.home / f"baker-{number}.log" for number in range(count)]
    with contextlib.ExitStack() as stack:
        for core, log in zip(cores, logs, strict=False):
            # A process is born with its parent's cores.
            os.sched_setaffinity(0, [core])
            stack.enter_context(rig.run(log=log, role="bake", ugc_output_dir=log.stem, **settings))
            os.sched_setaffinity(0, cores)
        wait_until(lambda: all("The database is ready" in log.read_text() for log in logs))
        yield logs


def bake(database: MariaDb, backlog: list[bytes], logs: list[Path]) -> float:
    """Returns the seconds from the first job's start to the last one's end."""

    def jobs() -> list[tuple[str, str]]:
        text = "".join(log.read_text() for log in logs)
        return re.findall(r"Made model (\d+) in (\d+) ms", text)

    database.add(backlog)
    before = database.load()
    wait_until(lambda: len(jobs()) > 0)
    start = time.monotonic() - int(jobs()[0][1]) / 1000
    while len(jobs()) < len(backlog):
        time.sleep(0.1)
    seconds = time.monotonic() - start

    load = database.load().per(before, len(backlog))
    made_twice = len(jobs()) - len({model for model, _ in jobs()})
    tried_twice = database.execute("SELECT COUNT(*) FROM dlu.ugc WHERE process_attempts > 1").stdout
    print(
        f"bakers: {len(logs)}, {seconds:.1f} s, made twice: {made_twice}, "
        f"begun twice: {tried_twice.strip()}; each job: {load}"
    )
    return seconds


def idle_load(database: MariaDb) -> object:
    # The sweeps that follow a start are over by then.
    time.sleep(5)
    before = database.load()
    time.sleep(IDLE_SECONDS)
    return database.load().per(before, IDLE_SECONDS)


def measure_front(rig: Rig, database: MariaDb, settings: dict[str, Any]) -> None:
    with rig.serve(role="serve", ugc_output_dir="front", **settings) as front:
        print(f"an idle front, each second: {idle_load(database)}")
        start = time.monotonic()
        for model in range(1, BACKLOG + 1):
            if get(front.port, f"/ugc/UGCC1/3DOPTIMIZED/1{model}.nif.checksum").status != 200:
                raise RuntimeError(f"model {model} was not fetched in time")
        milliseconds = 1000 * (time.monotonic() - start) / BACKLOG
        megabytes = front.status()["storedBytes"] / BACKLOG / 1e6
        files = sum(path.is_file() for path in (rig.home / "front/models/1/1").iterdir())
        print(
            f"the first request for an item of {megabytes:.1f} MB: {milliseconds:.0f} ms; "
            f"its folder has {files} files, two of them markers"
        )
