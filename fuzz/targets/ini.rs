//! An ini file, and each of its values as a setting.
#![no_main]

#[path = "../../actors/src/settings/ini.rs"]
#[expect(dead_code, reason = "only the parser is fuzzed")]
mod ini;

use ugc_core::settings::{MakeSettings, Section};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut settings = MakeSettings::default();
    for entry in ini::parse(input).unwrap_or_default() {
        for key in [
            entry.key.as_str(),
            "lods",
            "transparent_colors",
            "ao_distance",
            "bake_ao",
        ] {
            settings.model.set(key, &entry.value);
        }
        assert!(!settings.model.lods.is_empty() && settings.model.ao_distance.is_finite());
    }
});
