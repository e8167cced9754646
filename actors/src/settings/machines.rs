//! The settings for more than one machine: what this one does, and where the files are kept.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use ugc_core::settings::Verdict;
use ugc_core::settings::rules::{Choice, Flag, Number, Rule, Text};
use url::Url;
use utoipa::ToSchema;

use super::values::SecretText;
use super::{Concern, Remark, Secret};

ugc_core::settings! {
    pub struct MachineSettings {
        role: Role = "all", ROLES,
            "What this machine does. serve: it makes nothing. bake: it opens no public port. Both \
             need object_store_url.";
        object_store_url: Option<StoreUrl> = "", StoreLocation,
            "Where all machines keep the made files; ugc_output_dir is then a cache. Empty: only \
             in that folder.";
        aws_endpoint_url: Option<Url> = "", HttpUrl,
            "The address of an S3-compatible store. Empty: Amazon's.";
        aws_region: String = "", Text("a name"),
            "The bucket's region. Empty: us-east-1.";
        aws_access_key_id: Secret = "", SecretText,
            "The key with which an S3 store is used.";
        aws_secret_access_key: Secret = "", SecretText,
            "That key's secret.";
        store_grace_hours: f32 = "24", Number(0.001, 8760.0),
            "How long the store keeps files that no item has any more.";
        serve_steps_in: bool = "0", Flag,
            "With role=serve, make what somebody asks for while no machine that bakes is alive.";
        machine_name: String = "", Text("a name"),
            "What the console calls this machine. Empty: its host name.";
    }
}

impl MachineSettings {
    pub fn has_store(&self) -> bool {
        self.object_store_url.is_some()
    }

    pub(super) fn idle_setting(&self) -> Option<Remark> {
        let text = "serve_steps_in has no effect without role=serve".to_owned();
        let is_idle = self.serve_steps_in && self.role != Role::Serve;
        is_idle.then(|| Remark::new(Concern::Doubt, "serve_steps_in", text))
    }

    pub fn store_grace(&self) -> Duration {
        Duration::from_secs_f32(3600.0 * self.store_grace_hours)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    #[default]
    All,
    Serve,
    Bake,
}

impl Role {
    pub fn serves(self) -> bool {
        self != Self::Bake
    }

    pub fn bakes(self) -> bool {
        self != Self::Serve
    }
}

const ROLES: Choice<Role> = Choice(&[
    ("all", Role::All),
    ("serve", Role::Serve),
    ("bake", Role::Bake),
]);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StoreUrl {
    S3 {
        bucket: String,
        /// Without slashes at its ends.
        prefix: String,
    },
    Folder(PathBuf),
}

impl StoreUrl {
    pub fn parse(text: &str) -> Option<Self> {
        let url = without_login(text)?;
        match url.scheme() {
            "file" => url.to_file_path().ok().map(Self::Folder),
            "s3" if url.port().is_none() => Some(Self::S3 {
                bucket: url.host_str()?.to_owned(),
                prefix: url.path().trim_matches('/').to_owned(),
            }),
            _ => None,
        }
    }

    /// Whether it is that place, or a folder in it.
    pub fn lies_in(&self, other: &Self) -> bool {
        Path::new(&self.to_string()).starts_with(other.to_string())
    }
}

impl fmt::Display for StoreUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::S3 { bucket, prefix } => write!(formatter, "s3://{bucket}/{prefix}"),
            Self::Folder(path) => path.display().fmt(formatter),
        }
    }
}

/// A URL is printed wherever its setting is, so it may hold no secret.
fn without_login(text: &str) -> Option<Url> {
    let url = Url::parse(text).ok()?;
    let has_login = !url.username().is_empty() || url.password().is_some();
    let has_extras = url.query().is_some() || url.fragment().is_some();
    (!has_login && !has_extras).then_some(url)
}

struct StoreLocation;

impl Rule for StoreLocation {
    type Value = Option<StoreUrl>;

    fn parse(&self, text: &str) -> Option<(Option<StoreUrl>, Verdict)> {
        if text.is_empty() {
            return Some((None, Verdict::Accepted));
        }
        Some((Some(StoreUrl::parse(text)?), Verdict::Accepted))
    }

    fn allowed(&self) -> String {
        "s3://bucket, s3://bucket/folder or file:///absolute/path, without a login".into()
    }
}

pub struct HttpUrl;

impl Rule for HttpUrl {
    type Value = Option<Url>;

    fn parse(&self, text: &str) -> Option<(Option<Url>, Verdict)> {
        if text.is_empty() {
            return Some((None, Verdict::Accepted));
        }
        let url = without_login(text).filter(|url| matches!(url.scheme(), "http" | "https"))?;
        Some((Some(url), Verdict::Accepted))
    }

    fn allowed(&self) -> String {
        "an http:// or https:// URL, without a login".into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_store_is_named_by_its_bucket_or_its_folder_and_never_with_a_secret() {
        let shown = |text| StoreUrl::parse(text).map(|url| url.to_string());
        assert_eq!(shown("S3://ugc/a/b/").unwrap(), "s3://ugc/a/b");
        assert_eq!(shown("s3://ugc").unwrap(), "s3://ugc/");
        assert_eq!(shown("file:///mnt/my%20share").unwrap(), "/mnt/my share");
        for refused in [
            "s3://key:secret@ugc",
            "s3://ugc?secret=x",
            "s3://localhost:9000/ugc",
            "s3:///ugc",
            "file://relative/path",
            "/mnt/share",
            "https://ugc.example.org",
        ] {
            assert_eq!(shown(refused), None, "{refused}");
        }
    }
}
