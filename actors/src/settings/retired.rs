//! Keys of DLU's own UGC server that linger in operators' files and have no effect here.

use super::{Concern, Remark, Sources};

/// Older names that still set `hsr_resolution`.
pub const HSR_RESOLUTION_ALIASES: [&str; 2] = ["optimize_resolution", "hsr_fast_resolution"];

pub struct RetiredKey {
    pub key: &'static str,
    /// The setting that took its place.
    pub successor: &'static str,
}

const fn retired(key: &'static str, successor: &'static str) -> RetiredKey {
    RetiredKey { key, successor }
}

pub const RETIRED: [RetiredKey; 12] = [
    retired("icon_ambient", "icon_world_light"),
    retired("icon_sun_strength", "icon_sun_light"),
    retired("icon_shadows", "icon_shadow_strength"),
    retired("icon_ao", "icon_ao_strength"),
    retired("icon_correct_colors", "icon_exposure"),
    retired("icon_color_variation", "color_variation"),
    retired("hsr_method", "hsr_resolution"),
    retired("hsr_samples", "hsr_resolution"),
    retired("hsr_bounces", "hsr_resolution"),
    retired("hsr_sample_spacing", "hsr_resolution"),
    retired("hsr_min_points", "hsr_resolution"),
    retired("brick_lod", "lods"),
];

/// They choose a GPU, a denoiser or Blender, none of which this server has or needs.
pub const BACK_END_KEYS: [&str; 14] = [
    "ray_backend",
    "hiprt_device",
    "embree_gpu_device",
    "denoise",
    "denoise_samples",
    "processor",
    "toolbox_blender",
    "toolbox_standalone_dir",
    "toolbox_scripts_dir",
    "toolbox_brickdb_dir",
    "toolbox_work_dir",
    "toolbox_device",
    "toolbox_threads",
    "toolbox_timeout_seconds",
];

/// The same choices as words after `--make-model` and in `ugc.process_options`.
pub const BACK_END_WORDS: [&str; 12] = [
    "embree",
    "hiprt",
    "embree-gpu",
    "off",
    "oidn",
    "native",
    "toolbox-blender",
    "builtin",
    "toolbox",
    "fast",
    "default",
    "-",
];

pub fn is_old_key(key: &str) -> bool {
    RETIRED.iter().any(|retired| retired.key == key)
        || HSR_RESOLUTION_ALIASES.contains(&key)
        || BACK_END_KEYS.contains(&key)
}

/// A notice for each retired or renamed key that is given, and one for all back-end keys together.
pub fn notices(sources: &Sources) -> Vec<Remark> {
    let mut notices = Vec::new();
    for RetiredKey { key, successor } in RETIRED {
        if let Some(found) = sources.find(key) {
            let text = format!("{key} is retired and has no effect; its successor is {successor}");
            notices.push(Remark::new(Concern::Notice, key, text).at(found.origin));
        }
    }
    for key in HSR_RESOLUTION_ALIASES {
        if let Some(found) = sources.find(key) {
            let text = format!("{key} is now called hsr_resolution; the old name still works");
            notices.push(Remark::new(Concern::Notice, key, text).at(found.origin));
        }
    }
    let mut back_end_keys = BACK_END_KEYS.to_vec();
    back_end_keys.retain(|key| sources.find(key).is_some());
    if let Some(first_key) = back_end_keys.first() {
        let text = back_end_notice(&back_end_keys.join(", "));
        notices.push(Remark::new(Concern::Notice, first_key, text));
    }
    notices
}

pub fn back_end_notice(ignored: &str) -> String {
    format!(
        "ignored, since this server has one built-in ray tracer and no GPU, denoiser or Blender \
         back end: {ignored}"
    )
}
