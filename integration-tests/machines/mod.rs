//! Several machines on one database and one object store, each in a folder of its own.

mod cache;
mod queue;
mod set_up;
mod store_faults;
mod takeover;
mod upkeep;
mod work;

use std::fs;

use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::harness::s3::{BUCKET, S3};
use crate::harness::{Server, Site, wait_until};

pub const ADMIN_KEY: &str = "master-password";

pub struct Cluster {
    /// The first front's, with the database.
    pub site: Site,
    /// `None` if the store is the folder `store` of that site.
    s3: Option<S3>,
}

/// A running server, and the folder that must outlast it.
pub struct Machine {
    pub server: Server,
    pub site: Site,
}

impl Cluster {
    /// `None` if MariaDB or the S3 server is not installed.
    pub fn on_mariadb_and_s3() -> Option<Self> {
        let s3 = Some(S3::start()?);
        Some(Self::new(Site::mariadb()?, s3))
    }

    pub fn on_sqlite_and_a_folder() -> Self {
        Self::new(Site::sqlite(), None)
    }

    fn new(site: Site, s3: Option<S3>) -> Self {
        site.db.set_master(1, ADMIN_KEY);
        Self { site, s3 }
    }

    pub fn s3(&self) -> &S3 {
        self.s3.as_ref().unwrap()
    }

    /// With the store's after them, so that they win.
    pub fn settings(&self, own: &str) -> String {
        let of_store = match &self.s3 {
            Some(s3) => format!("object_store_url=s3://{BUCKET}/store {}", s3.login()),
            None => format!(
                "object_store_url=file://{}",
                self.site.path("store").display()
            ),
        };
        let key_of = |pair: &str| pair.split('=').next().unwrap().to_owned();
        let is_free = |pair: &&str| own.split(' ').all(|given| key_of(given) != key_of(pair));
        let mut pairs = vec![own];
        pairs.extend(of_store.split(' ').filter(is_free));
        pairs.join(" ")
    }

    pub fn start(&self, settings: &str) -> Server {
        let server = self.site.start_with(&self.settings(settings));
        server.wait_for_database();
        server
    }

    pub fn start_front(&self, settings: &str) -> Server {
        self.start(&format!("role=serve machine_name=front {settings}"))
    }

    pub fn start_second_front(&self) -> Machine {
        let site = self.site.another_machine();
        let server = site.start_with(&self.settings("role=serve machine_name=second"));
        server.wait_for_database();
        Machine { server, site }
    }

    pub fn start_baker(&self, name: &str, settings: &str) -> Machine {
        self.start_baker_with_faults(name, settings, "")
    }

    pub fn start_baker_with_faults(&self, name: &str, settings: &str, faults: &str) -> Machine {
        let site = self.site.another_machine();
        site.inject(faults);
        let server = site.start_baker(&self.settings(&format!("machine_name={name} {settings}")));
        Machine { server, site }
    }

    /// The names of the store's objects under a folder, from the store's top.
    pub fn objects(&self, folder: &str) -> Vec<String> {
        let folder = format!("store/{folder}");
        let names = match &self.s3 {
            Some(s3) => s3.list(&folder),
            None => self
                .site
                .files(&folder)
                .into_iter()
                .map(|file| file.name)
                .collect(),
        };
        names
            .iter()
            .map(|name| name.replacen("store/", "", 1))
            .collect()
    }

    /// `None` deletes it.
    pub fn set_object(&self, name: &str, content: Option<&[u8]>) {
        let name = format!("store/{name}");
        match (&self.s3, content) {
            (Some(s3), Some(content)) => s3.write(&name, content),
            (Some(s3), None) => s3.delete(&name),
            (None, Some(content)) => self.site.write(&name, content),
            (None, None) => fs::remove_file(self.site.path(&name)).unwrap(),
        }
    }
}

impl Machine {
    pub fn stop(self, expected: &[&str]) -> String {
        self.server.stop(expected)
    }
}

/// Runs `fn name(cluster: Cluster)` as the tests `name::s3` and `name::folder`.
macro_rules! on_both_stores {
    ($name:ident) => {
        mod $name {
            use crate::machines::Cluster;

            #[test]
            fn s3() {
                if let Some(cluster) = Cluster::on_mariadb_and_s3() {
                    super::$name(cluster);
                }
            }

            #[test]
            fn folder() {
                super::$name(Cluster::on_sqlite_and_a_folder());
            }
        }
    };
}
use on_both_stores;

/// Where the store keeps a file with that content.
fn blob_of(content: &[u8]) -> String {
    let hash = hex::encode(Sha256::digest(content));
    format!("blobs/{}/{hash}", &hash[..2])
}

/// The mesh as it is stored and sent.
fn mesh_of(server: &Server, id: i64) -> Vec<u8> {
    server.fetch(&format!("{}.gz", Server::path(id, "nif")))
}

/// The ids of the models that a server has made, in order.
fn models_made(log: &str) -> Vec<i64> {
    let after_words = log.split("Made model ").skip(1);
    let digits = |rest: &str| {
        rest.chars()
            .take_while(char::is_ascii_digit)
            .collect::<String>()
    };
    after_words
        .map(|rest| digits(rest).parse().unwrap())
        .collect()
}

fn wait_for_bricks(server: &Server, id: i64, bricks: u64) {
    wait_until(&format!("{bricks} bricks"), || {
        let stats = server.get(&format!("/files/model/{id}/stats.json"));
        stats.status == 200 && stats.json()["bricks"] == bricks
    });
}

fn problems(overview: &Value) -> String {
    let sentences = overview["problems"].as_array().unwrap().iter();
    sentences
        .map(|sentence| format!("{}\n", sentence.as_str().unwrap()))
        .collect()
}
