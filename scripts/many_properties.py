"""What properties cost: the console's pages and noticing changes with many, and a large picture."""

import json
import os
import statistics
import time
import zlib
from pathlib import Path

from rig import LOOPBACK, Rig, Server, free_port, get, wait_until

PROPERTIES = 2000
MODELS_ON_EACH = 50
PREBUILT_ON_EACH = 10
MODELS_IN_PICTURE = 30
BRICK_BUILT_LOT = 14
LAMP_LOT = 90102
FIRST_ID = 1 << 60
GROUND = 432.96

PAGE_SAMPLES = 10
# Longer than several passes through all placed models.
WATCH_SECONDS = 600

INSERT_PROPERTY = """INSERT INTO properties (id, owner_id, clone_id, zone_id, name, description,
    privacy_option, mod_approved, rejection_reason) VALUES (?, ?, ?, ?, ?, ?, 2, ?, '')"""
INSERT_PLACED = "INSERT INTO properties_contents VALUES (?, ?, ?, ?, ?, ?, ?, 0, 0, 0, 1)"


def measure_properties(rig: Rig) -> None:
    measure_picture(rig)
    measure_many(rig)


def measure_picture(rig: Rig) -> None:
    """The models are made first, so that a fresh process does nothing but draw and export."""
    data = os.environ.get("UGC_TEST_DATA")
    settings: dict[str, object] = {"worker_threads": 1}
    if data is None:
        models = [rig.town(houses=3)]
    else:
        models = [file.read_bytes() for file in sorted(Path(data, "models/bench").iterdir())]
        settings["client_location"] = Path(data, "client").resolve()
    rig.reset([models[index % len(models)] for index in range(MODELS_IN_PICTURE)])
    with rig.serve(cap_mb=None, **settings) as server:
        wait_until(lambda: server.status()["made"] == MODELS_IN_PICTURE)

    port = free_port()
    with rig.serve(cap_mb=None, console_listen=f"{LOOPBACK}:{port}", **settings) as server:
        wait_until(lambda: server.status()["checked"] == MODELS_IN_PICTURE)
        at_start = server.cpu_seconds()
        place_on_one_property(rig)
        picture = rig.home / "ugc/properties/1/1/icon.png"
        wait_until(picture.exists)
        at_picture = server.cpu_seconds()
        triangles = json.loads(get(port, "/api/properties/1").body)["weight"]["triangles"]
        print(
            f"the picture of {MODELS_IN_PICTURE} models, {triangles} triangles: "
            f"{at_picture - at_start:.2f} s of CPU and {server.peak_resident_mb():.0f} MB "
            f"for the whole process, {picture.stat().st_size // 1000} KB"
        )
        zip_bytes = len(get(port, "/api/properties/1/export.zip").body)
        print(
            f"its export: {zip_bytes // 1_000_000} MB in "
            f"{server.cpu_seconds() - at_picture:.1f} s of CPU, "
            f"peak {server.peak_resident_mb():.0f} MB"
        )


def place_on_one_property(rig: Rig) -> None:
    rig.database.execute("BEGIN")
    rig.database.execute(INSERT_PROPERTY, (1, 1, 1, 1150, "Large", "", 1))
    for index in range(MODELS_IN_PICTURE):
        row, column = divmod(index, 6)
        placed = (index, 1, index + 1, BRICK_BUILT_LOT, 45 * column, GROUND, 45 * row)
        rig.database.execute(INSERT_PLACED, placed)
    rig.database.execute("COMMIT")


def measure_many(rig: Rig) -> None:
    """The same server without placed models shows what the rest of it costs."""
    fill_tables(rig)
    rig.database.execute("ALTER TABLE properties RENAME TO hidden_properties")
    with rig.serve(poll_interval_ms=2000, pause_hours="0-23") as server:
        settle(server)
        without_properties = cores_used(server, seconds=WATCH_SECONDS)
        idle_mb = server.resident_mb()
    rig.database.execute("ALTER TABLE hidden_properties RENAME TO properties")

    port = free_port()
    console = f"{LOOPBACK}:{port}"
    # Pausing keeps the pictures, which are measured above, out of these figures.
    with rig.serve(
        poll_interval_ms=2000, pause_hours="0-23", public_gallery=1, console_listen=console
    ) as server:
        settle(server)
        with_properties = cores_used(server, seconds=WATCH_SECONDS)
        print(
            f"{PROPERTIES} properties, {PROPERTIES * MODELS_ON_EACH} placed models, gallery on: "
            f"{100 * with_properties:.2f}% of a core and {server.resident_mb():.0f} MB; "
            f"without the tables {100 * without_properties:.2f}% and {idle_mb:.0f} MB"
        )
        for page_port, path in [
            (port, "/api/properties"),
            (port, "/api/properties?search=number+19"),
            (port, "/api/properties?review=awaiting&offset=480"),
            (port, f"/api/properties/{FIRST_ID + 7}"),
            (port, "/api/weights?by=drawCalls"),
            (server.port, "/gallery/"),
        ]:
            print(f"{path}: {describe_times(page_port, path)}")
        print(f"a moved model is noticed after {seconds_to_notice_a_move(rig):.0f} s")


def fill_tables(rig: Rig) -> None:
    """Every brick-built model has a row of its own that is done and weighed, but has no files."""
    built_on_each = MODELS_ON_EACH - PREBUILT_ON_EACH
    rig.reset([zlib.compress(rig.single_brick())] * (PROPERTIES * built_on_each))
    rig.mark_all_done()
    database = rig.database
    database.execute("BEGIN")
    database.execute(
        "INSERT INTO ugc_server_weights "
        "SELECT 0, id, id % 900, id % 70001, id % 13, id % 500009, 1, '' FROM ugc"
    )
    for number in range(PROPERTIES):
        owner = FIRST_ID + number
        account = (100 + number, f"login{number}")
        database.execute("INSERT INTO accounts (id, name) VALUES (?, ?)", account)
        database.execute(
            "INSERT INTO charinfo VALUES (?, ?, ?)", (owner, 100 + number, f"P{number}")
        )
        is_approved = number % 4 != 0
        row = (FIRST_ID + number, owner, number, 1150, f"Number {number}", "A place. " * 9)
        database.execute(INSERT_PROPERTY, (*row, is_approved))
    # As in a game, each property's rows lie scattered through the table.
    for index in range(PROPERTIES * MODELS_ON_EACH):
        place, number = divmod(index, PROPERTIES)
        model = (index + 1, BRICK_BUILT_LOT) if place < built_on_each else (None, LAMP_LOT)
        pose = (0.8 * place, GROUND, 1.6)
        database.execute(INSERT_PLACED, (FIRST_ID + index, FIRST_ID + number, *model, *pose))
    database.execute("COMMIT")


def settle(server: Server) -> None:
    """Waits for the end of the sweeps that follow a start."""
    quiet_cores = 0.02
    wait_until(lambda: cores_used(server, seconds=10) < quiet_cores)


def cores_used(server: Server, *, seconds: int) -> float:
    before = server.cpu_seconds()
    time.sleep(seconds)
    return (server.cpu_seconds() - before) / seconds


def describe_times(port: int, path: str) -> str:
    times = []
    for _ in range(PAGE_SAMPLES):
        start = time.monotonic()
        if get(port, path).status != 200:
            raise RuntimeError(f"{path} was refused")
        times.append(1000 * (time.monotonic() - start))
    return f"median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms"


def seconds_to_notice_a_move(rig: Rig) -> float:
    def key() -> object:
        query = "SELECT contents_key FROM ugc_server_properties WHERE property_id = ?"
        return rig.database.execute(query, (FIRST_ID,)).fetchone()

    before = key()
    rig.database.execute("UPDATE properties_contents SET x = x + 1 WHERE id = ?", (FIRST_ID,))
    return wait_until(lambda: key() != before)
