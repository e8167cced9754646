//! The settings of zone publishing. They have the names that DLU's later version gives them.

use ugc_core::settings::rules::{Flag, Text, Whole};
use ugc_core::zones::Limits;

use crate::platform::machine::MIB;

ugc_core::settings! {
    pub struct ZoneSettings {
        zone_override_dir: String = "", Text("a folder"),
            "Where edited zones are kept. Empty: no zone publishing.";
        zone_publish_gm_level: i64 = "9", Whole(1, 9),
            "The GM level that the owner of an API key needs.";
        zone_lock_admin_gm_level: i64 = "9", Whole(1, 9),
            "The GM level from which an account may lock any zone, and release another's lock.";
        zone_publish_max_file_mb: u64 = "64", Whole(1, 4095),
            "MiB that one file of a zone may have.";
        zone_publish_max_total_mb: u64 = "256", Whole(1, 65_536),
            "MiB that a zone's files may have together.";
        zone_publish_max_files: usize = "256", Whole(1, 10_000),
            "How many files a zone's set may have.";
        zone_publish_max_objects: u64 = "100000", Whole(1, 10_000_000),
            "How many objects the scenes of a set may have together.";
        zone_publish_max_backups: usize = "20", Whole(0, 10_000),
            "How many earlier sets are kept of each zone.";
        api_key_rate_limit: u32 = "120", Whole(1, 6000),
            "Requests a minute for an API key that has no limit of its own.";
        behind_proxy: bool = "0", Flag,
            "Take a request to the zone API for one over HTTPS if its X-Forwarded-Proto says so.";
    }
}

impl ZoneSettings {
    pub fn is_on(&self) -> bool {
        !self.zone_override_dir.is_empty()
    }

    pub fn limits(&self) -> Limits {
        Limits {
            max_file_bytes: self.zone_publish_max_file_mb * MIB,
            max_total_bytes: self.zone_publish_max_total_mb * MIB,
            max_files: self.zone_publish_max_files,
            max_objects: self.zone_publish_max_objects,
        }
    }
}
