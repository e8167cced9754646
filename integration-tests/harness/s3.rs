//! An S3 server of a test's own, on free loopback ports: SeaweedFS.

use std::fs;
use std::process::{Command, Stdio};

use futures_util::TryStreamExt;
use object_store::aws::{AmazonS3, AmazonS3Builder};
use object_store::{ObjectStore, ObjectStoreExt, PutResult, RetryConfig};
use rustix::process::Signal;
use serde_json::json;
use tempfile::TempDir;
use tokio::runtime::Runtime;

use super::process::Process;
use super::{find_program, free_port, wait_until};
use crate::requirements::or_skip;

pub const KEY_ID: &str = "AKIAOFTHETESTS";
pub const SECRET: &str = "s3cr3t/of+the+tests";
/// A key with the same secret, which may only read.
pub const READERS_KEY_ID: &str = "AKIAOFAREADER";
/// Anybody may read its objects, as behind a CDN.
pub const BUCKET: &str = "ugc";
const PARTS: [&str; 4] = ["master", "volume", "filer", "s3"];

pub struct S3 {
    pub port: u16,
    process: Process,
    grpc_ports: Vec<u16>,
    bucket: AmazonS3,
    runtime: Runtime,
    _folder: TempDir,
}

impl S3 {
    /// `None` if SeaweedFS is not installed.
    pub fn start() -> Option<Self> {
        let program = or_skip(find_program("weed"), "SeaweedFS's weed")?;
        let folder = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let login = |key| json!([{ "accessKey": key, "secretKey": SECRET }]);
        let identities = json!({ "identities": [
            { "name": "writer", "credentials": login(KEY_ID), "actions": ["Admin"] },
            { "name": "reader", "credentials": login(READERS_KEY_ID), "actions": ["Read", "List"] },
            { "name": "anonymous", "actions": ["Read"] },
        ]});
        fs::write(folder.path().join("s3.json"), identities.to_string()).unwrap();

        let mut command = Command::new(program);
        command
            .current_dir(folder.path())
            .args(["server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"])
            .args(["-s3", "-s3.config=s3.json", "-s3.port.iceberg=0"])
            .args(["-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"])
            .args([
                "-master.volumeSizeLimitMB=64",
                "-volume.max=50",
                "-volume.minFreeSpace=0",
            ])
            .args(["-master.electionTimeout=500ms", "-master.telemetry=false"])
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let ports = PARTS.map(|_| free_port());
        let grpc_ports = PARTS.map(|_| free_port());
        for (index, part) in PARTS.into_iter().enumerate() {
            command.arg(format!("-{part}.port={}", ports[index]));
            command.arg(format!("-{part}.port.grpc={}", grpc_ports[index]));
        }
        let [.., port] = ports;
        let s3 = Self {
            port,
            process: Process::spawn(&mut command),
            grpc_ports: grpc_ports.into(),
            bucket: client(port),
            runtime: tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .build()
                .unwrap(),
            _folder: folder,
        };
        // The first object brings the bucket and its volume. Once there is a volume, the server holds
        // every write back until it has run for 15 s. So only a second write shows that it is ready.
        for name in ["first", "second"] {
            wait_until("the S3 server", || s3.try_write(name, &[0; 4096]).is_ok());
        }
        Some(s3)
    }

    /// Of the bucket, without a store in it. They have spaces between.
    pub fn login(&self) -> String {
        let port = self.port;
        format!(
            "aws_endpoint_url=http://127.0.0.1:{port} aws_access_key_id={KEY_ID} \
             aws_secret_access_key={SECRET}"
        )
    }

    /// The names of all objects under that folder.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let listing = self.bucket.list(Some(&folder.into()));
        let names = listing.map_ok(|object| object.location.to_string());
        self.runtime.block_on(names.try_collect()).unwrap()
    }

    pub fn write(&self, name: &str, content: &[u8]) {
        self.try_write(name, content).unwrap();
    }

    fn try_write(&self, name: &str, content: &[u8]) -> object_store::Result<PutResult> {
        let name = name.into();
        let writing = self.bucket.put(&name, content.to_vec().into());
        self.runtime.block_on(writing)
    }

    pub fn delete(&self, name: &str) {
        let name = name.into();
        self.runtime.block_on(self.bucket.delete(&name)).unwrap();
    }

    pub fn signal(&self, signal: Signal) {
        self.process.signal(signal);
    }
}

impl Drop for S3 {
    fn drop(&mut self) {
        // No option moves these.
        for (part, port) in PARTS.into_iter().zip(&self.grpc_ports) {
            let _ = fs::remove_file(format!("/tmp/seaweedfs-{part}-grpc-{port}.sock"));
        }
    }
}

fn client(port: u16) -> AmazonS3 {
    ugc_server::enable_tls();
    let no_retries = RetryConfig {
        max_retries: 0,
        ..RetryConfig::default()
    };
    let builder = AmazonS3Builder::new()
        .with_endpoint(format!("http://127.0.0.1:{port}"))
        .with_allow_http(true)
        .with_bucket_name(BUCKET)
        .with_access_key_id(KEY_ID)
        .with_secret_access_key(SECRET)
        .with_retry(no_retries);
    builder.build().unwrap()
}
