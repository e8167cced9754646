"""A throwaway install of the release binary on the demo's bricks, for measuring. Linux only."""

import contextlib
import http.client
import json
import math
import os
import re
import resource
import shutil
import socket
import sqlite3
import subprocess
import time
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BINARY = Path(__file__).resolve().parents[1] / "target/release/UgcServer"
LOOPBACK = "127.0.0.1"
MB = 1e6

EMPTIED_TABLES = [
    "ugc",
    "ugc_modular_build",
    "properties",
    "properties_contents",
    "ugc_server_leases",
    "ugc_server_weights",
    "ugc_server_properties",
    "ugc_server_approvals",
]

WAIT_LIMIT_SECONDS = 600
WAIT_STEP_SECONDS = 0.01

# An sd0 file is this signature and then chunks of zlib data, each after its length.
SD0_SIGNATURE = b"sd0\x01\xff"
SD0_LENGTH_BYTES = 4
SD0_CHUNK_BYTES = 256 * 1024

# Far enough apart, in model units, that the demo's houses do not touch.
HOUSE_SPACING = 16

# A brick's line of LXFML ends with its transformation, whose last three numbers are its position.
BRICK_POSITION = re.compile(r'(?P<start>.*,)(?P<x>.*),(?P<y>.*),(?P<z>.*)(?P<end>"/>.*)')


class Rig:
    """A folder with the binary, the demo's client and a SQLite database."""

    def __init__(self, folder: Path) -> None:
        self.home = folder / "site"
        demo: list[str | Path] = [BINARY, "demo", "--once", "--keep", self.home]
        subprocess.run(demo, check=True, stdout=subprocess.DEVNULL)
        shutil.copy(BINARY, self.home)
        self.database = sqlite3.connect(self.home / "demo.sqlite", isolation_level=None, timeout=60)
        self._house_bricks = self._read_house_bricks()

    def _read_house_bricks(self) -> list[str]:
        """The house is the demo's first model, and fits in one sd0 chunk."""
        sd0 = self.database.execute("SELECT lxfml FROM ugc ORDER BY id").fetchone()[0]
        chunk = sd0[len(SD0_SIGNATURE) + SD0_LENGTH_BYTES :]
        return re.findall(r"<Brick .*", zlib.decompress(chunk).decode())

    def town(self, houses: int) -> bytes:
        """LXFML of that many of the demo's house, in a square of rows."""
        houses_per_row = math.isqrt(houses) + 1
        bricks = []
        for house in range(houses):
            row, column = divmod(house, houses_per_row)
            for brick in self._house_bricks:
                bricks.append(moved(brick, by_x=column * HOUSE_SPACING, by_z=row * HOUSE_SPACING))
        lines = "\n".join(bricks)
        return f"<LXFML><Bricks>{lines}</Bricks></LXFML>".encode()

    def single_brick(self) -> bytes:
        return f"<LXFML><Bricks>{self._house_bricks[0]}</Bricks></LXFML>".encode()

    def reset(self, models: list[bytes]) -> None:
        """Leaves these as the only rows, with ids from 1, and nothing stored."""
        shutil.rmtree(self.home / "ugc", ignore_errors=True)
        for table in EMPTIED_TABLES:
            self.database.execute(f"DELETE FROM {table}")
        self.add(models, first_id=1)

    def add(self, models: list[bytes], *, first_id: int, owner: int = 1) -> None:
        """Adds a pending row for each model, all in one transaction."""
        insert = "INSERT INTO ugc (id, account_id, character_id, lxfml) VALUES (?, ?, ?, ?)"
        rows = [(model_id, owner, owner, model) for model_id, model in enumerate(models, first_id)]
        self.database.execute("BEGIN")
        self.database.executemany(insert, rows)
        self.database.execute("COMMIT")

    def mark_all_done(self) -> None:
        self.database.execute("UPDATE ugc SET is_optimized = 1")

    def model_folder(self, model_id: int) -> Path:
        return self.home / f"ugc/models/{model_id % 1000}/{model_id}"

    def store_file(self, model_id: int, name: str, content: bytes) -> None:
        """Makes the model's folder, with this file, as if the server had stored it."""
        folder = self.model_folder(model_id)
        folder.mkdir(parents=True)
        # A folder without an icon would count as damaged.
        (folder / "icon.png").touch()
        (folder / name).write_bytes(content)

    @contextlib.contextmanager
    def serve(self, *, cap_mb: int | None = None, **settings: object) -> Iterator["Server"]:
        """Runs the server with these settings until the `with` block ends.

        The system refuses it any writable memory beyond `cap_mb`, used or only mapped.
        """
        port = free_port()
        with self.run(cap_mb=cap_mb, log=None, port=port, **settings) as process:
            yield Server(process, port)

    @contextlib.contextmanager
    def run(
        self, *, cap_mb: int | None = None, log: Path | None = None, **settings: object
    ) -> Iterator[subprocess.Popen[bytes]]:
        """As `serve`, without waiting for a port."""
        all_settings = {
            "database_type": "sqlite",
            "sqlite_database_path": "demo.sqlite",
            "listen_ip": LOOPBACK,
            "console_listen": "",
            "poll_interval_ms": 100,
            **settings,
        }
        environment = {key.upper(): str(value) for key, value in all_settings.items()}
        binary = self.home / "UgcServer"

        def set_cap() -> None:
            if cap_mb is not None:
                cap = int(cap_mb * MB)
                resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))

        with open(log or os.devnull, "wb") as output:
            process = subprocess.Popen([binary], env=environment, stdout=output, preexec_fn=set_cap)
        try:
            yield process
        finally:
            process.terminate()
            process.wait()


class Server:
    """A running server. Creating one waits until its port answers."""

    def __init__(self, process: subprocess.Popen[bytes], port: int) -> None:
        self.process = process
        self.port = port
        self.seconds_to_answer = wait_until(lambda: is_answering(port, "/status"))

    def status(self) -> Any:
        return json.loads(get(self.port, "/status").body)

    def cpu_seconds(self) -> float:
        return cpu_seconds(self.process)

    def resident_mb(self) -> float:
        return self._memory_mb("VmRSS")

    def peak_resident_mb(self) -> float:
        return self._memory_mb("VmHWM")

    def _memory_mb(self, field: str) -> float:
        kibibytes = find(rf"{field}:\s*(\d+)", self._read_proc("status"))
        return int(kibibytes) * 1024 / MB

    def _read_proc(self, name: str) -> str:
        return Path(f"/proc/{self.process.pid}/{name}").read_text()


def cpu_seconds(process: subprocess.Popen[bytes]) -> float:
    # proc(5) numbers the fields from 1. The second is the program's name, in brackets.
    first_field_after_name = 3
    user_time_field = 14
    system_time_field = 15
    after_name = Path(f"/proc/{process.pid}/stat").read_text().rpartition(") ")[2]
    fields = dict(enumerate(after_name.split(), first_field_after_name))
    ticks = int(fields[user_time_field]) + int(fields[system_time_field])
    return ticks / os.sysconf("SC_CLK_TCK")


@dataclass
class Response:
    status: int
    body: bytes


def get(port: int, path: str, *, method: str = "GET", source: str = LOOPBACK) -> Response:
    """`source` is the loopback address that the request comes from."""
    connection = http.client.HTTPConnection(LOOPBACK, port, timeout=30, source_address=(source, 0))
    with contextlib.closing(connection):
        connection.request(method, path)
        response = connection.getresponse()
        return Response(response.status, response.read())


def sd0_of(content: bytes) -> bytes:
    """As the game saves a model."""
    stream = bytearray(SD0_SIGNATURE)
    for start in range(0, len(content), SD0_CHUNK_BYTES):
        deflated = zlib.compress(content[start : start + SD0_CHUNK_BYTES])
        stream += len(deflated).to_bytes(SD0_LENGTH_BYTES, "little") + deflated
    return bytes(stream)


def is_answering(port: int, path: str) -> bool:
    try:
        get(port, path)
    except ConnectionRefusedError:
        return False
    return True


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind((LOOPBACK, 0))
        _address, port = probe.getsockname()
        return int(port)


def wait_until(condition: Callable[[], bool]) -> float:
    """Returns the seconds that it took."""
    start = time.monotonic()
    while not condition():
        if time.monotonic() - start > WAIT_LIMIT_SECONDS:
            raise TimeoutError
        time.sleep(WAIT_STEP_SECONDS)
    return time.monotonic() - start


def find(pattern: str, text: str) -> str:
    """What the pattern's one group matches first."""
    match = re.search(pattern, text)
    if match is None:
        raise ValueError(f"no {pattern} in {text}")
    return match[1]


def moved(brick: str, *, by_x: float, by_z: float) -> str:
    match = BRICK_POSITION.match(brick)
    if match is None:
        raise ValueError(f"no position in {brick}")
    x = float(match["x"]) + by_x
    z = float(match["z"]) + by_z
    return f"{match['start']}{x:.2f},{match['y']},{z:.2f}{match['end']}"
