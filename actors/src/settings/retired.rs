//! Keys of DLU's own UGC server that linger in operators' files and have no effect here.

/// Older names that still set `hsr_resolution`.
pub const HSR_RESOLUTION_ALIASES: [&str; 2] = ["optimize_resolution", "hsr_fast_resolution"];

/// Each retired key with what took its place.
pub const RETIRED: [(&str, &str); 12] = [
    ("icon_ambient", "icon_world_light"),
    ("icon_sun_strength", "icon_sun_light"),
    ("icon_shadows", "icon_shadow_strength"),
    ("icon_ao", "icon_ao_strength"),
    ("icon_correct_colors", "icon_exposure"),
    ("icon_color_variation", "color_variation"),
    ("hsr_method", "hsr_resolution"),
    ("hsr_samples", "hsr_resolution"),
    ("hsr_bounces", "hsr_resolution"),
    ("hsr_sample_spacing", "hsr_resolution"),
    ("hsr_min_points", "hsr_resolution"),
    ("brick_lod", "lods"),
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

pub fn back_end_notice(ignored: &str) -> String {
    format!(
        "ignored, since this server has one built-in ray tracer and no GPU, denoiser or Blender back end: {ignored}"
    )
}
