"""What a mirror of many items costs: at first, with nothing changed, and with one item changed."""

import os
import select
import shutil
import socket
import subprocess
import threading
import time
import zlib
from pathlib import Path

from rig import LOOPBACK, Rig, Server, get, wait_until

ITEMS = 100_000
KEY = "measure"
# ext4 allows 65,000 links to a file.
ITEMS_PER_COPY = 50_000
# After this long the server reads its rows again, which is the slowest case.
LONGEST_REST_SECONDS = 60


def measure_mirror(rig: Rig) -> None:
    store_many_items(rig)
    with rig.serve(manifest_key=KEY, ugc_max_storage_mb=0) as server:
        wait_until(lambda: server.status()["checked"] == ITEMS)
        print(f"the first run, of {ITEMS} items: {run_mirror(rig, server.port)}")
        counter = CountingRelay(server.port)
        for case in ["none changed", "none changed, at once again"]:
            print(f"{case}: {run_mirror(rig, counter.port)}; {counter.take()}")

        change_one(rig, server)
        time.sleep(LONGEST_REST_SECONDS)
        changed_at = time.time()
        result = run_mirror(rig, counter.port)
        files = (rig.home / "mirror/ugc").rglob("*")
        new_files = [path for path in files if path.is_file() and path.stat().st_mtime > changed_at]
        own_bytes = sum(path.stat().st_size for path in new_files)
        print(f"one changed: {result}; {counter.take()}, of which {own_bytes} are its own files")
        print(f"the server's memory: {server.resident_mb():.0f} MB")
    shutil.rmtree(rig.home / "mirror")


def store_many_items(rig: Rig) -> None:
    """One brick is made, and its files are linked into the folders of all the other rows."""
    brick = zlib.compress(rig.single_brick())
    rig.reset([brick])
    with rig.serve() as server:
        wait_until(lambda: server.status()["made"] == 1)
    rig.add([brick] * (ITEMS - 1), first_id=2)
    rig.mark_all_done()
    original = rig.model_folder(1)
    for model in range(2, ITEMS + 1):
        folder = rig.model_folder(model)
        if model % ITEMS_PER_COPY == 0:
            original = shutil.copytree(original, folder)
        else:
            shutil.copytree(original, folder, copy_function=os.link)


def change_one(rig: Rig, server: Server) -> None:
    change = "UPDATE ugc SET lxfml = ?, is_optimized = 0 WHERE id = 7"
    rig.database.execute(change, (rig.town(houses=1),))
    wait_until(lambda: server.status()["made"] == 1)
    if get(server.port, "/files/model/7/previous.icon.png").status != 200:
        raise RuntimeError("the model has not changed")


def run_mirror(rig: Rig, port: int) -> str:
    command: list[str | Path] = [rig.home / "UgcServer", "mirror", "--to", rig.home / "mirror"]
    command += ["--from", f"http://{LOOPBACK}:{port}"]
    start = time.monotonic()
    run = subprocess.run(command, env={"MANIFEST_KEY": KEY}, capture_output=True, check=True)
    return f"{time.monotonic() - start:.2f} s ({run.stdout.decode().strip()})"


class CountingRelay:
    """Counts what passes in both directions, headers too, whatever the mirror says of itself."""

    def __init__(self, target_port: int) -> None:
        self._listener = socket.create_server((LOOPBACK, 0))
        self._target_port = target_port
        self._requests = 0
        self._bytes = 0
        self.port: int = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def take(self) -> str:
        counted = f"{self._requests} requests, {self._bytes} bytes"
        self._requests = 0
        self._bytes = 0
        return counted

    def _accept(self) -> None:
        while True:
            client, _ = self._listener.accept()
            threading.Thread(target=self._relay, args=[client], daemon=True).start()

    def _relay(self, client: socket.socket) -> None:
        with client, socket.create_connection((LOOPBACK, self._target_port)) as server:
            for end in [client, server]:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while True:
                sender = select.select([client, server], [], [])[0][0]
                block = sender.recv(1 << 16)
                if not block:
                    return
                self._bytes += len(block)
                if sender is client:
                    self._requests += block.count(b" HTTP/1.1\r\n")
                (server if sender is client else client).sendall(block)
