//! `conf/ugcconfig.ini` and `docs/settings.md`, generated from the declarations.

use super::retired::{BACK_END_KEYS, HSR_RESOLUTION_ALIASES, RETIRED, RetiredKey};
use super::{Group, SHARED_GROUP_TITLE, Settings};

pub fn sample_ini() -> String {
    let mut text = String::from(
        "# The UGC server's settings, with their defaults. \
         This file is optional.\n\
         # To change one, remove the # before it. Of equal keys the first counts.\n",
    );
    // A key here would hide the same key in sharedconfig.ini, so those that belong there are left
    // out: DLU's own group, and the log's keys.
    for group in Settings::default().groups() {
        if group.title == SHARED_GROUP_TITLE {
            continue;
        }
        text += &format!("\n# ---- {} ({}) ----\n", group.title, when_applied(&group));
        for setting in group.section.declarations() {
            if setting.key.starts_with("log_") {
                continue;
            }
            text += &format!("\n# {}\n", setting.help);
            text += &format!("# Allowed: {}.\n", setting.allowed);
            text += &format!("#{}={}\n", setting.key, setting.default);
        }
    }
    text
}

pub fn markdown() -> String {
    let mut text = String::from(include_str!("reference-introduction.md"));
    for group in Settings::default().groups() {
        text += &group_section(&group);
    }
    text + &retired_keys_section()
}

fn group_section(group: &Group) -> String {
    let mut text = format!("\n## {}\n\n", group.title);
    text += &format!("A change {}.\n\n", when_applied(group));
    text += "| Key | Default | Allowed | Meaning |\n";
    text += "| --- | --- | --- | --- |\n";
    for setting in group.section.declarations() {
        let default = if setting.default.is_empty() {
            "empty".to_owned()
        } else {
            format!("`{}`", setting.default)
        };
        text += &format!(
            "| `{}` | {default} | {} | {} |\n",
            setting.key, setting.allowed, setting.help
        );
    }
    text
}

fn retired_keys_section() -> String {
    let mut text = String::from("\n## Keys of DLU's own UGC server that have no effect\n\n");
    text += "They give one notice, and can stay in the file.\n\n";
    text += "| Retired key | Successor |\n";
    text += "| --- | --- |\n";
    for RetiredKey { key, successor } in RETIRED {
        text += &format!("| `{key}` | `{successor}` |\n");
    }
    text += &format!(
        "\n`{}` still set `hsr_resolution`, unless that is changed itself.\n",
        HSR_RESOLUTION_ALIASES.join("` and `")
    );
    text += &format!(
        "\nThere is no GPU, denoiser or Blender back end, so these are ignored: `{}`.\n",
        BACK_END_KEYS.join("`, `")
    );
    text
}

fn when_applied(group: &Group) -> &'static str {
    if group.follows_reload {
        "follows a reload"
    } else {
        "needs a restart"
    }
}
