//! Settings of the icon, and the dashboard's presets that are laid over them.

use serde_json::{Map, Value};

use super::Section;
use super::rules::{Flag, Number, Whole};

crate::settings! {
    pub struct IconSettings {
        icon_size: u32 = "128", Whole(8, IconSettings::MAX_SIZE as _),
            "Width and height in pixels. The game's own icons have 128.";
        icon_yaw: f32 = "53.36", Number(-180.0, 180.0),
            "The camera's angle around the model, in degrees.";
        icon_pitch: f32 = "19.54", Number(-89.0, 89.0),
            "The camera's angle above the model, in degrees.";
        icon_fov: f32 = "39.6", Number(5.0, 90.0),
            "The camera's field of view, in degrees.";
        icon_margin: f32 = "1.03", Number(0.5, 3.0),
            "The picture's size over the model's.";
        icon_offset_x: f32 = "0", Number(-0.5, 0.5),
            "Moves the model right, as a share of the picture.";
        icon_offset_y: f32 = "0", Number(-0.5, 0.5),
            "Moves the model up, as a share of the picture.";
        icon_model_yaw: f32 = "0", Number(-180.0, 180.0),
            "Turns the model about Y, in degrees.";
        icon_model_pitch: f32 = "0", Number(-90.0, 90.0),
            "Turns the model about X, in degrees.";
        icon_model_roll: f32 = "0", Number(-180.0, 180.0),
            "Turns the model about Z, in degrees.";
        icon_fit_pose: bool = "1", Flag,
            "Turn a long or flat model so that it fills more of the picture, unless an angle of \
             the camera or the model is changed.";
        icon_sun_yaw: f32 = "21", Number(-180.0, 180.0),
            "The sun's angle around the model, in degrees.";
        icon_sun_pitch: f32 = "50.3", Number(-10.0, 90.0),
            "The sun's angle above the model, in degrees.";
        icon_sun_light: f32 = "2", Number(0.0, 10.0),
            "Strength of the sun.";
        icon_shadow_strength: f32 = "0.4", Number(0.0, 1.0),
            "How much of the sun a shadow takes away.";
        icon_world_light: f32 = "1", Number(0.0, 2.0),
            "Strength of the light from all around.";
        icon_fill: f32 = "0.8", Number(0.0, 5.0),
            "Strength of the light from the camera.";
        icon_specular: f32 = "0.2", Number(0.0, 2.0),
            "Strength of highlights and reflections on plastic.";
        icon_shininess: f32 = "40", Number(1.0, 200.0),
            "How small highlights are.";
        icon_exposure: f32 = "2.6", Number(0.1, 4.0),
            "Overall brightness. The default matches the game's icons.";
        icon_contrast: f32 = "1", Number(0.5, 1.5),
            "Contrast of the finished picture.";
        icon_ao_strength: f32 = "0", Number(0.0, 1.0),
            "Darkens creases, on top of the light baked into the mesh.";
        modular_icon_yaw: f32 = "53.36", Number(-180.0, 180.0),
            "When changed, replaces icon_yaw for cars and rockets, and turns the rockets' own \
             pose off.";
        modular_icon_pitch: f32 = "19.54", Number(-89.0, 89.0),
            "When changed, replaces icon_pitch for cars and rockets, and turns the rockets' own \
             pose off.";
    }
}

/// Each parameter's name in presets and previews, and its setting.
pub const ICON_PARAMETERS: [(&str, &str); 20] = [
    ("yaw", "icon_yaw"),
    ("pitch", "icon_pitch"),
    ("modelYaw", "icon_model_yaw"),
    ("modelPitch", "icon_model_pitch"),
    ("modelRoll", "icon_model_roll"),
    ("fov", "icon_fov"),
    ("margin", "icon_margin"),
    ("offsetX", "icon_offset_x"),
    ("offsetY", "icon_offset_y"),
    ("sunYaw", "icon_sun_yaw"),
    ("sunPitch", "icon_sun_pitch"),
    ("sunStrength", "icon_sun_light"),
    ("shadows", "icon_shadow_strength"),
    ("ambient", "icon_world_light"),
    ("fill", "icon_fill"),
    ("specular", "icon_specular"),
    ("shininess", "icon_shininess"),
    ("exposure", "icon_exposure"),
    ("contrast", "icon_contrast"),
    ("aoStrength", "icon_ao_strength"),
];
/// Beyond every setting's range. A larger number could be infinite as an `f32`, and be refused.
const MAX_PRESET_NUMBER: f64 = 1e6;

impl IconSettings {
    pub(crate) const MAX_SIZE: u32 = 1024;

    /// Lays a preset over these settings. Unknown names and non-numbers are ignored, and numbers
    /// are clamped. Returns whether the preset has a say in the pose, and if so turns
    /// `icon_fit_pose` off.
    ///
    /// The dashboard's editor sends every parameter, so only an angle that changes has a say.
    pub fn overlay(&mut self, preset: &Map<String, Value>) -> bool {
        let angles_before = self.angles();
        for (name, key) in ICON_PARAMETERS {
            let Some(number) = preset.get(name).and_then(Value::as_f64) else {
                continue;
            };
            let number = number.clamp(-MAX_PRESET_NUMBER, MAX_PRESET_NUMBER);
            self.set(key, &number.to_string());
        }
        let posed = self.angles() != angles_before;
        if posed {
            self.icon_fit_pose = false;
        }
        posed
    }

    /// Whether the renderer may choose from which side a model is seen.
    pub(crate) fn leaves_pose_open(&self) -> bool {
        self.icon_fit_pose && self.angles() == Self::default().angles()
    }

    /// Those that decide from which side the model is seen.
    fn angles(&self) -> [f32; 5] {
        [
            self.icon_yaw,
            self.icon_pitch,
            self.icon_model_yaw,
            self.icon_model_pitch,
            self.icon_model_roll,
        ]
    }

    /// Applies each `modular_icon_*` that differs from its default, since operators' files hold
    /// the defaults unasked. Returns whether either does.
    pub fn use_modular_camera(&mut self) -> bool {
        let default = Self::default();
        let yaw_changed = self.modular_icon_yaw != default.modular_icon_yaw;
        let pitch_changed = self.modular_icon_pitch != default.modular_icon_pitch;
        if yaw_changed {
            self.icon_yaw = self.modular_icon_yaw;
        }
        if pitch_changed {
            self.icon_pitch = self.modular_icon_pitch;
        }
        yaw_changed || pitch_changed
    }
}
