//! Commands and flags, as `--help` lists them.

use crate::harness::Site;

/// clap indents an entry by at most this much, and the further lines of its description by more.
const DEEPEST_ENTRY_INDENT: usize = 6;

#[test]
fn commands_and_flags() {
    let site = Site::sqlite();
    insta::assert_snapshot!(describe_with_subcommands(&site, &[]));
}

fn describe_with_subcommands(site: &Site, command: &[&str]) -> String {
    let own_help = help(site, command);
    let mut listing = describe(&own_help);
    for entry in entries(&own_help) {
        if entry.section == "Commands:" && entry.name != "help" {
            listing += &describe_with_subcommands(site, &[command, &[&entry.name]].concat());
        }
    }
    listing
}

#[test]
fn the_flags_of_dlus_own_server_stand_for_commands() {
    let site = Site::sqlite();
    for command in ["make-model", "make-modular"] {
        let flag = format!("--{command}");
        assert_eq!(help(&site, &[&flag]), help(&site, &[command]));
    }
}

fn help(site: &Site, command: &[&str]) -> String {
    let help = site.run(&[command, &["--help"]].concat());
    help.assert_code(0);
    help.output
}

/// A command, an argument or a flag.
struct Entry {
    section: String,
    /// With its value's name, as in `--keep <FOLDER>`.
    name: String,
    description: String,
}

/// The usage line and the entries, with their defaults and choices but without their prose.
fn describe(help: &str) -> String {
    let usage = help.lines().find(|line| line.starts_with("Usage: "));
    let mut text = format!("{}\n", usage.unwrap());
    for entry in entries(help) {
        text += &format!("  {}", entry.name);
        for opening in ["[default:", "[possible values:"] {
            if let Some((_, rest)) = entry.description.split_once(opening) {
                let (values, _) = rest.split_once(']').unwrap();
                text += &format!("  {opening}{values}]");
            }
        }
        text += "\n";
    }
    text + "\n"
}

fn entries(help: &str) -> Vec<Entry> {
    let mut entries: Vec<Entry> = Vec::new();
    let mut section = "";
    for line in help.lines() {
        let text = line.trim();
        if text.is_empty() {
            continue;
        }
        let indent = line.len() - line.trim_start().len();
        if indent == 0 {
            section = text;
        } else if indent <= DEEPEST_ENTRY_INDENT {
            let (name, description) = text.split_once("  ").unwrap_or((text, ""));
            entries.push(Entry {
                section: section.to_owned(),
                name: name.to_owned(),
                description: description.to_owned(),
            });
        } else {
            entries.last_mut().unwrap().description += &format!(" {text}");
        }
    }
    entries
}
