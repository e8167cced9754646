"""What one client or one owner can cost the others, under the same memory cap as the models."""

import contextlib
import socket

from costly_models import capped_server
from rig import LOOPBACK, MB, Rig, Server, get, sd0_of, wait_until

OTHER_ADDRESS = "127.0.0.2"
OTHER_OWNER = 2


def measure_costly_clients(rig: Rig) -> None:
    measure_stalled_downloads(rig, count=30)
    measure_repeated_lxfml(rig, lxfml_bytes=31_000_000, requests=50)
    measure_wait_behind_costly_saves(rig)
    measure_wait_behind_evicted_ids(rig, count=300)


def sd0_path(model_id: int, extension: str) -> str:
    return f"/ugc/BrickModels/UserMade/{model_id % 1000:03}/{model_id:020}.{extension}.sd0"


def measure_stalled_downloads(rig: Rig, *, count: int) -> None:
    """Without its manifest, a stored .gz has to be converted to be served as an .sd0."""
    rig.reset([rig.town(houses=50)])
    with rig.serve() as server:
        wait_until(lambda: server.status()["made"] > 0)
    (rig.model_folder(1) / "manifest.json").unlink()
    mesh_mb = (rig.model_folder(1) / "model.nif.gz").stat().st_size / MB

    with capped_server(rig) as server, contextlib.ExitStack() as connections:
        idle_mb = server.resident_mb()
        served = 0
        for _ in range(count):
            connection = connections.enter_context(socket.socket())
            if start_download(connection, server.port, sd0_path(1, "nif")):
                served += 1
        print(
            f"{count} stalled downloads of {mesh_mb:.0f} MB without a manifest, {served} served: "
            f"{server.resident_mb():.0f} MB from {idle_mb:.0f}, "
            f"peak {server.peak_resident_mb():.0f}"
        )


def start_download(connection: socket.socket, port: int, path: str) -> bool:
    """Reads the status and no more. Returns whether the file follows."""
    expected = b"HTTP/1.1 200"
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    connection.connect((LOOPBACK, port))
    connection.sendall(f"GET {path} HTTP/1.1\r\nHost: {LOOPBACK}\r\n\r\n".encode())
    return connection.recv(len(expected), socket.MSG_WAITALL) == expected


def measure_repeated_lxfml(rig: Rig, *, lxfml_bytes: int, requests: int) -> None:
    houses = lxfml_bytes // len(rig.town(houses=100)) * 100
    lxfml = rig.town(houses).ljust(lxfml_bytes)
    rig.reset([sd0_of(lxfml)])
    rig.mark_all_done()
    paths = ["/ugc/UGCC1/11.lxfml.gz", "/ugc/UGCC1/11.lxfml.checksum", sd0_path(1, "lxfml")]
    with capped_server(rig) as server:
        for path in paths:
            first = cpu_seconds_per_request(server, path, requests=1)
            later = cpu_seconds_per_request(server, path, requests=requests)
            print(
                f"HEAD {path} of {len(lxfml) / MB:.0f} MB: "
                f"{1000 * first:.0f} ms of CPU at first, then {1000 * later:.1f} ms each"
            )
        print(f"peak {server.peak_resident_mb():.0f} MB")


def cpu_seconds_per_request(server: Server, path: str, *, requests: int) -> float:
    before = server.cpu_seconds()
    for _ in range(requests):
        wait_until(lambda: get(server.port, path, method="HEAD").status == 200)
    return (server.cpu_seconds() - before) / requests


def measure_wait_behind_costly_saves(rig: Rig) -> None:
    """The long job is parked only if both fit in memory, so this runs with and without a limit."""
    for max_memory_mb in [0, 100]:
        rig.reset([rig.town(houses=30)] * 3)
        with capped_server(rig, worker_threads=1, max_memory_mb=max_memory_mb) as server:
            wait_until(lambda: server.status()["active"] > 0)
            rig.add([rig.single_brick()], first_id=4, owner=OTHER_OWNER)
            seconds = seconds_until_made(server, 4)
            print(
                f"another owner's brick behind three costly saves, one worker, "
                f"max_memory_mb={max_memory_mb}: {seconds:.2f} s, "
                f"after {server.status()['made'] - 1} of them"
            )


def measure_wait_behind_evicted_ids(rig: Rig, *, count: int) -> None:
    """Each model has an owner of its own, so that only the address tells the flood apart."""
    rig.reset([])
    for model_id in range(1, count + 2):
        rig.add([rig.town(houses=1)], first_id=model_id, owner=model_id)
    rig.mark_all_done()
    with capped_server(rig, worker_threads=1) as server:
        for model_id in range(1, count + 1):
            get(server.port, sd0_path(model_id, "nif"))
        before = server.status()
        seconds = seconds_until_made(server, count + 1)
        made_meanwhile = server.status()["made"] - before["made"] - 1
        print(
            f"another address's request behind {count} evicted ids, of which {before['queued']} "
            f"still waited: {seconds:.2f} s, after {made_meanwhile} of them"
        )


def seconds_until_made(server: Server, model_id: int) -> float:
    """Asks from the other address, and again after each 408, as a client does."""
    path = sd0_path(model_id, "nif")
    return wait_until(lambda: get(server.port, path, source=OTHER_ADDRESS).status == 200)
