"""A throwaway install of the release binary on the demo's bricks, for measuring. Linux only."""

import contextlib
import http.client
import json
import os
import re
import shutil
import socket
import sqlite3
import subprocess
import time
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

BINARY = Path(__file__).resolve().parents[1] / "target/release/UgcServer"
MB = 1e6


def wait_until(holds: Callable[[], object]) -> float:
    """Returns the seconds that it took."""
    start = time.monotonic()
    while not holds():
        if time.monotonic() - start > 600:
            raise TimeoutError
        time.sleep(0.01)
    return time.monotonic() - start


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def get(port: int, path: str) -> tuple[int, bytes]:
    """Status 0 if nothing listens."""
    with contextlib.closing(
        http.client.HTTPConnection("127.0.0.1", port, timeout=30)
    ) as connection:
        try:
            connection.request("GET", path)
        except ConnectionRefusedError:
            return 0, b""
        answer = connection.getresponse()
        return answer.status, answer.read()


class Server:
    def __init__(self, process: subprocess.Popen[bytes], port: int) -> None:
        self.process, self.port = process, port
        self.seconds_to_answer = wait_until(lambda: get(port, "/status")[0])

    def status(self) -> Any:
        return json.loads(get(self.port, "/status")[1])

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rsplit(") ", 1)[1].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def memory(self, figure: str) -> float:
        """In MB: VmRSS now, or VmHWM at the most."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split(f"{figure}:")[1].split()[0]) * 1024 / MB


class Rig:
    def __init__(self, folder: Path) -> None:
        self.home = folder / "site"
        subprocess.run(
            [BINARY, "demo", "--once", "--keep", self.home], check=True, stdout=subprocess.DEVNULL
        )
        shutil.copy(BINARY, self.home)
        self.database = sqlite3.connect(self.home / "demo.sqlite", isolation_level=None, timeout=60)
        house = self.database.execute("SELECT lxfml FROM ugc ORDER BY id").fetchone()[0]
        self._house = re.findall(r"<Brick .*", zlib.decompress(house[9:]).decode())

    def town(self, houses: int) -> bytes:
        """LXFML of that many of the demo's house, in rows."""
        row = int(houses**0.5) + 1

        def moved(brick: str, number: int) -> str:
            start, x, y, z, end = re.findall(r'(.*,)(.*),(.*),(.*)("/>.*)', brick)[0]
            return f"{start}{float(x) + number % row * 16:.2f},{y},{float(z) + number // row * 16:.2f}{end}"

        bricks = "\n".join(
            moved(brick, number) for number in range(houses) for brick in self._house
        )
        return f"<LXFML><Bricks>{bricks}</Bricks></LXFML>".encode()

    def load(self, models: list[bytes]) -> None:
        """Leaves these as the only rows, with ids from 1, and nothing stored."""
        shutil.rmtree(self.home / "ugc", ignore_errors=True)
        self.database.executescript(
            "DELETE FROM ugc; DELETE FROM ugc_modular_build; DELETE FROM ugc_server_leases"
        )
        self.add(1, models)

    def add(self, first_id: int, models: list[bytes]) -> None:
        self.database.execute("BEGIN")
        insert = "INSERT INTO ugc (id, account_id, character_id, lxfml) VALUES (?, 1, 1, ?)"
        self.database.executemany(insert, enumerate(models, first_id))
        self.database.execute("COMMIT")

    @contextlib.contextmanager
    def serve(self, **settings: object) -> Iterator[Server]:
        port = free_port()
        fixed = {
            "database_type": "sqlite",
            "sqlite_database_path": "demo.sqlite",
            "listen_ip": "127.0.0.1",
        }
        everything = {
            **fixed,
            "port": port,
            "console_listen": "",
            "poll_interval_ms": 100,
            **settings,
        }
        environment = {key.upper(): str(value) for key, value in everything.items()}
        process = subprocess.Popen(
            [self.home / "UgcServer"], env=environment, stdout=subprocess.DEVNULL
        )
        try:
            yield Server(process, port)
        finally:
            process.terminate()
            process.wait()
