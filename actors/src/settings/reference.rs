//! `conf/ugcconfig.ini` and `docs/settings.md`, generated from the declarations.

use super::{Settings, retired};

pub(super) const SHARED_SECTION: &str = "DLU's own, usually in sharedconfig.ini";

pub fn sample_ini() -> String {
    let mut text = String::from(
        "# The UGC server's settings, with their defaults. This file is optional, and so is each line.\n",
    );
    // A key here would hide the same key in sharedconfig.ini, so those that belong there are left out.
    for (title, live, section) in Settings::default()
        .sections()
        .into_iter()
        .filter(|(title, ..)| *title != SHARED_SECTION)
    {
        text += &format!("\n# ---- {title} ({}) ----\n", when(live));
        for setting in section
            .declarations()
            .iter()
            .filter(|setting| !setting.key.starts_with("log_"))
        {
            text += &format!(
                "\n# {}\n# Allowed: {}.\n{}={}\n",
                setting.help, setting.allowed, setting.key, setting.default
            );
        }
    }
    text
}

pub fn markdown() -> String {
    let mut text = String::from(include_str!("reference-introduction.md"));
    for (title, live, section) in Settings::default().sections() {
        text += &format!(
            "\n## {title}\n\nA change {}.\n\n| Key | Default | Allowed | Meaning |\n| --- | --- | --- | --- |\n",
            when(live)
        );
        for setting in section.declarations() {
            let default = if setting.default.is_empty() {
                "empty".into()
            } else {
                format!("`{}`", setting.default)
            };
            text += &format!(
                "| `{}` | {default} | {} | {} |\n",
                setting.key, setting.allowed, setting.help
            );
        }
    }
    text += "\n## Keys of DLU's own UGC server that have no effect\n\nThey give one notice, and can stay in the file.\n\n";
    text += "| Retired key | Successor |\n| --- | --- |\n";
    text.extend(retired::RETIRED.map(|(key, successor)| format!("| `{key}` | `{successor}` |\n")));
    text + &format!(
        "\n`{}` still set `hsr_resolution`, unless that is changed itself.\n\nThere is no GPU, denoiser or Blender back end, so these are ignored: `{}`.\n",
        retired::HSR_RESOLUTION_ALIASES.join("` and `"),
        retired::BACK_END_KEYS.join("`, `"),
    )
}

fn when(live: bool) -> &'static str {
    if live {
        "follows a reload"
    } else {
        "needs a restart"
    }
}
