"""What checking a real zone costs, and what the largest sets cost the server."""

import contextlib
import json
import os
import shutil
import sqlite3
import struct
import subprocess
import time
from pathlib import Path

from rig import LOOPBACK, Rig, free_port, is_answering, wait_until

ZONE_ID = 1
FOLDER = "large"
SCENES = 4
MIB = 1 << 20
MOST_OBJECTS = 100_000
SETTINGS = """
database_type=sqlite
sqlite_database_path=demo.sqlite
zone_override_dir=zones
"""


def measure_zones(rig: Rig) -> None:
    data = os.environ.get("UGC_TEST_DATA")
    if data is not None:
        for index in sorted(Path(data, "zones/maps").rglob("*.luz")):
            start = time.monotonic()
            run(rig, "zone", "check", str(index))
            print(f"checking {index.name}: {1000 * (time.monotonic() - start):.0f} ms")

    set_up(rig)
    key = run(rig, "zone", "key", "create", "admin").strip()
    # Each is a little under the limits of 64 MiB for a file and 256 MiB for all.
    measure_upload(rig, key, "four blocks", scene(0, editor_bytes=64 * MIB - 4096))
    measure_upload(rig, key, "the most objects", scene(MOST_OBJECTS // SCENES, editor_bytes=0))
    for name in ["zones", "resServer", "res/maps", "outgoing"]:
        shutil.rmtree(rig.home / name)
    (rig.home / "ugcconfig.ini").unlink()


def set_up(rig: Rig) -> None:
    rig.reset([])
    (rig.home / "ugcconfig.ini").write_text(SETTINGS)
    rig.database.execute("INSERT INTO accounts (id, name, gm_level) VALUES (9000, 'admin', 9)")
    write_zone(rig.home / "res/maps" / FOLDER, scene(1, editor_bytes=0))
    (rig.home / "resServer").mkdir()
    with contextlib.closing(sqlite3.connect(rig.home / "resServer/CDServer.sqlite")) as database:
        database.execute("CREATE TABLE ZoneTable (zoneID, zoneName)")
        database.execute("INSERT INTO ZoneTable VALUES (?, ?)", (ZONE_ID, f"{FOLDER}/zone.luz"))
        database.commit()


def measure_upload(rig: Rig, key: str, name: str, each_scene: bytes) -> None:
    files = write_zone(rig.home / "outgoing", each_scene)
    form = []
    for file in files:
        form += ["--form", f"file=@{file};filename={FOLDER}/{file.name}"]
    port = free_port()
    with rig.serve(console_listen=f"{LOOPBACK}:{port}") as server:
        wait_until(lambda: is_answering(port, "/") and server.status()["databaseUp"])
        curl = ["curl", "--silent", "--fail-with-body", "--oauth2-bearer", key]
        api = f"http://{LOOPBACK}:{port}/api"
        zone = f"{api}/v1/zones/{ZONE_ID}"
        subprocess.check_output([*curl, "--request", "POST", f"{zone}/lock"])
        start = time.monotonic()
        published = json.loads(subprocess.check_output([*curl, *form, f"{zone}/publish"]))
        mebibytes = sum(file["bytes"] for file in published["files"]) / MIB
        print(
            f"publishing {name}, {mebibytes:.0f} MiB: {time.monotonic() - start:.1f} s, "
            f"a peak of {server.peak_resident_mb():.0f} MB"
        )
        start = time.monotonic()
        subprocess.check_output([*curl, f"{api}/zones/{ZONE_ID}/map.png"])
        seconds = time.monotonic() - start
        print(f"its map: {seconds:.1f} s, a peak of {server.peak_resident_mb():.0f} MB")


def run(rig: Rig, *arguments: str) -> str:
    command: list[str | Path] = [rig.home / "UgcServer", *arguments]
    return subprocess.run(command, env={}, capture_output=True, text=True, check=True).stdout


def write_zone(folder: Path, each_scene: bytes) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    contents = {"zone.luz": index(), "zone.raw": terrain()}
    contents |= {f"{number}.lvl": each_scene for number in range(SCENES)}
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    return [folder / name for name in contents]


def words(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}I", *values)


def short_text(text: str) -> bytes:
    return bytes([len(text)]) + text.encode()


def index() -> bytes:
    """Of version 41, without boundaries, transitions and paths."""
    spawn = bytes(28)
    content = words(41, 1, ZONE_ID) + spawn + words(SCENES)
    for number in range(SCENES):
        content += short_text(f"{number}.lvl") + words(number, 0) + short_text("") + bytes(3)
    content += bytes(1) + short_text("zone.raw") + short_text("") + short_text("")
    return content + words(0, 8, 1, 0)


def scene(object_count: int, *, editor_bytes: int) -> bytes:
    """Unchunked and of version 43. Each object has 2.6 KB of settings."""
    light_and_sky = bytes(4 * (31 + 6))
    content = bytearray(struct.pack("<HHBI", 43, 43, 0, 1) + light_and_sky)
    content += words(editor_bytes) + bytes(editor_bytes) + words(object_count)
    settings = "\n".join(f"setting_{number:02}=3:1.2345" for number in range(65))
    text = words(len(settings)) + settings.encode("utf-16-le")
    for number in range(object_count):
        x, z = divmod(number, 160)
        content += struct.pack("<QiII8f", number, 1, 0, 0, x, 0, z, 1, 0, 0, 0, 1) + text + words(0)
    return bytes(content + words(0, 0))


def terrain() -> bytes:
    """Of version 32, with one chunk of two heights by two."""
    chunk = words(0, 2, 2) + bytes(8 + 16) + struct.pack("<5f", 160, 0, 0, 0, 0)
    surface = words(0, 0, 0) + bytes(1) + words(0, 0, 0)
    return struct.pack("<HB", 32, 0) + words(1, 1, 1) + chunk + surface
