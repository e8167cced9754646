//! Settings, each declared once with its key, default, rule and help.

mod icon;
mod model;
mod recipe;
pub mod rules;

pub use icon::{ICON_PARAMETERS, IconSettings};
pub use model::{FinishSettings, InputLimits, LodSource, ModelSettings, PaletteChoice};

/// One setting as the reference and the sample file show it.
#[derive(Clone, Debug)]
pub struct Declaration {
    pub key: &'static str,
    pub default: &'static str,
    pub allowed: String,
    pub help: &'static str,
}

/// What became of a value given to [`Section::set`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Accepted,
    /// Clamped to the range, or stripped of bad list items, and then used.
    Adjusted,
    /// Not used.
    Refused,
}

/// A group of settings, declared with [`settings!`](crate::settings!).
pub trait Section {
    fn declarations(&self) -> Vec<Declaration>;

    /// `None` when the key is not this section's. An empty value means the default.
    fn set(&mut self, key: &str, value: &str) -> Option<Verdict>;

    /// What [`Section::set`] makes of a value that it does not refuse, as one would type that.
    fn normalized(&self, _key: &str, value: &str) -> String {
        value.into()
    }

    /// The least and the greatest value, if the setting is a decimal number.
    fn range(&self, _key: &str) -> Option<(f32, f32)> {
        None
    }
}

/// Declares a struct whose fields are settings: `key: Type = "default", rule, "help";`.
#[macro_export]
macro_rules! settings {
    (
        $(#[$meta:meta])*
        pub struct $name:ident {
            $($key:ident: $type:ty = $default:literal, $rule:expr, $help:literal;)*
        }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq)]
        pub struct $name {
            $(#[doc = $help] pub $key: $type,)*
        }

        impl Default for $name {
            fn default() -> Self {
                use $crate::settings::rules::Rule;
                Self {
                    $($key: $rule.parse_default($default),)*
                }
            }
        }

        impl $name {
            /// The key and the value of each setting that differs from its default.
            #[doc(hidden)]
            pub fn changed_values(&self) -> Vec<(&'static str, String)> {
                let default = Self::default();
                let mut changed = Vec::new();
                $(if self.$key != default.$key {
                    changed.push((stringify!($key), format!("{:?}", self.$key)));
                })*
                changed
            }
        }

        impl $crate::settings::Section for $name {
            fn declarations(&self) -> Vec<$crate::settings::Declaration> {
                use $crate::settings::rules::Rule;
                vec![$($crate::settings::Declaration {
                    key: stringify!($key),
                    default: $default,
                    allowed: $rule.allowed(),
                    help: $help,
                },)*]
            }

            fn set(&mut self, key: &str, value: &str) -> Option<$crate::settings::Verdict> {
                use $crate::settings::rules::Rule;
                match key {
                    $(stringify!($key) => {
                        let text = if value.is_empty() { $default } else { value };
                        Some($rule.assign(&mut self.$key, text))
                    })*
                    _ => None,
                }
            }

            fn normalized(&self, key: &str, value: &str) -> String {
                use $crate::settings::rules::Rule;
                match key {
                    $(stringify!($key) => $rule.normalized(value),)*
                    _ => value.into(),
                }
            }

            fn range(&self, key: &str) -> Option<(f32, f32)> {
                use $crate::settings::rules::Rule;
                match key {
                    $(stringify!($key) => $rule.range(),)*
                    _ => None,
                }
            }
        }
    };
}

/// All that decides an item's files.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MakeSettings {
    pub model: ModelSettings,
    pub finishes: FinishSettings,
    pub icon: IconSettings,
    pub limits: InputLimits,
}

impl MakeSettings {
    /// Whether glowing colours get their glow in the bake, and light their neighbours there.
    pub(crate) fn bakes_glow(&self) -> bool {
        self.model.bake_ao && self.finishes.shader_glow == 0 && self.model.glow_strength > 0.0
    }
}
