//! A recipe is a hash of the settings and the algorithm that decide a file. A stored file is
//! outdated if it was made by another recipe than the present one.
//!
//! Settings at their defaults are left out, so that a new setting outdates nothing.

use md5::{Digest, Md5};

use super::{IconSettings, MakeSettings};

/// Raised whenever the same settings give other bytes than before, as when a default changes.
const MESH_ALGORITHM: u32 = 2;
const ICON_ALGORITHM: u32 = 2;

impl MakeSettings {
    pub fn mesh_recipe(&self) -> String {
        let mut values = self.model.changed_values();
        values.retain(|(key, _)| *key != "make_physics");
        values.extend(self.finishes.changed_values());
        // Only these settings give other bytes since glow lights its surroundings.
        if self.bakes_glow() {
            values.push(("lamps", String::new()));
        }
        recipe(MESH_ALGORITHM, values)
    }
}

impl IconSettings {
    /// Of these settings with any presets laid over them. `is_posed` says that a rocket is not
    /// drawn in its own pose, and is `false` for a model.
    pub fn recipe(&self, is_posed: bool) -> String {
        let mut values = self.changed_values();
        // These count only where they have been copied to `icon_yaw` and `icon_pitch`.
        values.retain(|(key, _)| !key.starts_with("modular_"));
        if is_posed {
            values.push(("posed", String::new()));
        }
        recipe(ICON_ALGORITHM, values)
    }
}

/// 16 hexadecimal digits.
fn recipe(algorithm: u32, mut values: Vec<(&str, String)>) -> String {
    values.sort();
    let mut hasher = Md5::new_with_prefix(algorithm.to_string());
    for (key, value) in values {
        hasher.update(format!("\n{key}={value}"));
    }
    let hash = u128::from_be_bytes(hasher.finalize().into());
    format!("{:016x}", hash as u64)
}
