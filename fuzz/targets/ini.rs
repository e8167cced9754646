//! An ini file, and each of its values as a setting.
#![no_main]

// Taken in by path, so that fuzzing does not build the web server and the database drivers.
#[path = "../../actors/src/settings/ini.rs"]
#[expect(dead_code, reason = "only the parser is fuzzed")]
mod ini;

use ugc_core::settings::{MakeSettings, Section};

/// The fuzzer would rarely spell a key, so each value is also given to these, whose rules differ.
const KEYS: [&str; 4] = ["lods", "transparent_colors", "ao_distance", "bake_ao"];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut settings = MakeSettings::default();
    for entry in ini::parse(input).unwrap_or_default().entries {
        settings.model.set(&entry.key, &entry.value);
        for key in KEYS {
            settings.model.set(key, &entry.value);
        }
        assert!(!settings.model.lods.is_empty());
        assert!(settings.model.ao_distance.is_finite());
    }
});
