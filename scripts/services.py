"""A MariaDB server and an S3 server for one measurement, on loopback."""

import contextlib
import json
import os
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from rig import LOOPBACK, cpu_seconds, free_port, wait_until

STOCK_TABLES = """
DROP DATABASE IF EXISTS dlu; CREATE DATABASE dlu; USE dlu;
CREATE TABLE charinfo (id BIGINT PRIMARY KEY, account_id INT, name VARCHAR(35));
CREATE TABLE ugc (id BIGINT PRIMARY KEY, account_id INT, character_id BIGINT,
    is_optimized TINYINT(1) NOT NULL DEFAULT 0, lxfml MEDIUMBLOB, bake_ao TINYINT(1) DEFAULT 0);
CREATE TABLE ugc_modular_build (ugc_id BIGINT PRIMARY KEY, character_id BIGINT,
    ldf_config VARCHAR(60));
"""
S3_KEY = "measure"


@dataclass
class DatabaseLoad:
    statements: float
    bytes_moved: float
    cpu_seconds: float

    def per(self, earlier: "DatabaseLoad", count: float) -> "DatabaseLoad":
        """What has been added since, divided by a count."""
        return DatabaseLoad(
            (self.statements - earlier.statements) / count,
            (self.bytes_moved - earlier.bytes_moved) / count,
            (self.cpu_seconds - earlier.cpu_seconds) / count,
        )

    def __str__(self) -> str:
        return (
            f"{self.statements:.1f} statements, {self.bytes_moved / 1000:.1f} KB, "
            f"{1000 * self.cpu_seconds:.1f} ms of the database's CPU"
        )


@dataclass
class MariaDb:
    process: subprocess.Popen[bytes]
    port: int

    def settings(self) -> dict[str, object]:
        return {
            "database_type": "mysql",
            "mysql_host": f"{LOOPBACK}:{self.port}",
            "mysql_database": "dlu",
            "mysql_username": "root",
        }

    def execute(self, sql: str) -> subprocess.CompletedProcess[str]:
        client = ["mariadb", "--no-defaults", "-h", LOOPBACK, "-P", str(self.port), "-u", "root"]
        command = [*client, "--skip-column-names"]
        return subprocess.run(command, input=sql, capture_output=True, text=True, check=False)

    def reset(self) -> None:
        self.execute(STOCK_TABLES).check_returncode()

    def add(self, models: list[bytes]) -> None:
        """The rows appear together. One statement for them all would be too long for the server."""
        insert = "INSERT INTO dlu.ugc (id, account_id, character_id, lxfml) VALUES"
        rows = [f"({number}, 1, 1, 0x{model.hex()})" for number, model in enumerate(models, 1)]
        statements = "".join(f"{insert} {row};\n" for row in rows)
        self.execute(f"BEGIN;\n{statements}COMMIT;").check_returncode()

    def load(self) -> DatabaseLoad:
        lines = self.execute("SHOW GLOBAL STATUS").stdout.splitlines()
        status = dict(line.split("\t") for line in lines)
        return DatabaseLoad(
            statements=int(status["Questions"]),
            bytes_moved=int(status["Bytes_sent"]) + int(status["Bytes_received"]),
            cpu_seconds=cpu_seconds(self.process),
        )


@contextlib.contextmanager
def mariadb(folder: Path) -> Iterator[MariaDb]:
    """With its default settings, so that each commit waits for the disk."""
    folder.mkdir()
    options = ["--no-defaults", f"--datadir={folder}"]
    if os.geteuid() == 0:
        options.append("--user=root")
    install = ["mariadb-install-db", *options, "--auth-root-authentication-method=normal"]
    subprocess.run(install, check=True, capture_output=True)
    port = free_port()
    place = [f"--bind-address={LOOPBACK}", f"--port={port}", "--socket=socket"]
    with running(["mariadbd", *options, *place], folder) as process:
        database = MariaDb(process, port)
        wait_until(lambda: database.execute("SELECT 1").returncode == 0)
        yield database


@contextlib.contextmanager
def s3_server(folder: Path) -> Iterator[dict[str, object]]:
    """SeaweedFS, with the bucket `ugc`. Gives the settings that log in to it."""
    folder.mkdir()
    login = {"accessKey": S3_KEY, "secretKey": S3_KEY}
    identity = {"name": S3_KEY, "credentials": [login], "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    command = ["weed", "server", "-dir=.", f"-ip={LOOPBACK}", f"-ip.bind={LOOPBACK}"]
    command += ["-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-master.telemetry=false"]
    command += ["-master.volumeSizeLimitMB=256", "-volume.max=50", "-volume.preStopSeconds=0"]
    ports = {part: free_port() for part in ["master", "volume", "filer", "s3"]}
    for part, port in ports.items():
        command += [f"-{part}.port={port}", f"-{part}.port.grpc={free_port()}"]
    endpoint = f"http://{LOOPBACK}:{ports['s3']}"

    write = ["curl", "--silent", "--fail", "-X", "PUT", "--data", "x"]
    write += ["--aws-sigv4", "aws:amz:us-east-1:s3", "--user", f"{S3_KEY}:{S3_KEY}"]
    write += ["-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD", f"{endpoint}/ugc/first"]

    def takes_a_write() -> bool:
        return subprocess.run(write, capture_output=True, check=False).returncode == 0

    with running(command, folder):
        # The first write brings the bucket and its volume. Once there is a volume, the server holds
        # every write back until it has run for 15 s. So only a second shows that it is ready.
        wait_until(takes_a_write)
        wait_until(takes_a_write)
        yield {
            "aws_endpoint_url": endpoint,
            "aws_access_key_id": S3_KEY,
            "aws_secret_access_key": S3_KEY,
        }


@contextlib.contextmanager
def running(command: list[str], folder: Path) -> Iterator[subprocess.Popen[bytes]]:
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, cwd=folder, stdout=quiet, stderr=quiet) as process:
        try:
            yield process
        finally:
            process.terminate()
