//! Each top-level module of a crate imports only from those below it, so none import in a circle.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// From the top down.
const CORE_LAYERS: &[&str] = &[
    "make",
    "stats",
    "modular",
    "zones",
    "property",
    "icon",
    "physics",
    "mesh",
    "bricks",
    "fixtures",
    "rays",
    "client",
    "formats",
    "settings",
    "supervisor",
    "geometry",
    "color",
    "random",
    "errors",
];

const SERVER_LAYERS: &[&str] = &[
    "cli",
    "app",
    "http",
    "zones",
    "link",
    "scheduler",
    "jobs",
    "worker",
    "poller",
    "db",
    "storage",
    "store",
    "content_manifest",
    "game_client",
    "status",
    "messages",
    "settings",
    "platform",
    "property",
    "zone_access",
    "item",
    "digest",
];

#[test]
fn the_cores_modules_import_only_downwards() {
    check_layers(&repository().join("src"), CORE_LAYERS);
}

#[test]
fn the_servers_modules_import_only_downwards() {
    check_layers(&repository().join("actors/src"), SERVER_LAYERS);
}

#[test]
fn in_a_running_server_only_the_db_poller_reaches_the_database() {
    let importers = importers_of("db", &repository().join("actors/src"), SERVER_LAYERS);
    // The doctor, the demo's set-up, `remake`, `export`, `upload` and `zone` run without a server.
    assert_eq!(importers, ["cli", "poller"]);
}

#[test]
fn the_core_itself_uses_no_fixture() {
    let source_folder = repository().join("src");
    let mut uses = Vec::new();
    for file in rust_files_in(&source_folder) {
        if file.starts_with(source_folder.join("fixtures")) {
            continue;
        }
        for line in code_lines(&file) {
            if line.contains("fixtures") || line.contains("builtin") {
                uses.push(line);
            }
        }
    }
    uses.sort();
    // The second only keeps the released name `bricks::builtin` working.
    assert_eq!(
        uses,
        ["pub mod fixtures;", "pub use crate::fixtures as builtin;"]
    );
}

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

#[track_caller]
fn check_layers(source_folder: &Path, layers: &[&'static str]) {
    let listed: BTreeSet<String> = layers.iter().map(|name| name.to_string()).collect();
    assert_eq!(
        modules_in(source_folder),
        listed,
        "each module needs its layer"
    );

    for (index, module) in layers.iter().enumerate() {
        let below = &layers[index + 1..];
        let mut importers = importers_of(module, source_folder, layers);
        importers.retain(|importer| below.contains(importer));
        assert!(
            importers.is_empty(),
            "{importers:?} import {module}, above them"
        );
    }
}

fn modules_in(source_folder: &Path) -> BTreeSet<String> {
    let mut modules = BTreeSet::new();
    for entry in fs::read_dir(source_folder).unwrap() {
        let path = entry.unwrap().path();
        modules.insert(path.file_stem().unwrap().to_str().unwrap().to_owned());
    }
    modules.remove("lib");
    modules.remove("main");
    modules
}

/// The other modules whose code names `imported`.
fn importers_of(
    imported: &str,
    source_folder: &Path,
    layers: &[&'static str],
) -> Vec<&'static str> {
    let mut importers = Vec::new();
    for &module in layers {
        if module != imported && imports_of(source_folder, module).contains(imported) {
            importers.push(module);
        }
    }
    importers
}

/// The names that follow `crate::` in a module's code.
fn imports_of(source_folder: &Path, module: &str) -> BTreeSet<String> {
    let mut files = rust_files_in(&source_folder.join(module));
    if files.is_empty() {
        files.push(source_folder.join(module).with_extension("rs"));
    }
    let mut imports = BTreeSet::new();
    for file in files {
        for code in code_lines(&file) {
            for path in code.split("crate::").skip(1) {
                let is_name = |character: &char| character.is_alphanumeric() || *character == '_';
                let name: String = path.chars().take_while(is_name).collect();
                assert!(
                    !name.is_empty(),
                    "{file:?}: give each module a `use` of its own"
                );
                imports.insert(name);
            }
        }
    }
    imports
}

/// The file's lines without their comments.
fn code_lines(file: &Path) -> Vec<String> {
    let text = fs::read_to_string(file).unwrap();
    let without_comment = |line: &str| line.split("//").next().unwrap().to_owned();
    text.lines().map(without_comment).collect()
}

fn rust_files_in(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(rust_files_in(&path));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            files.push(path);
        }
    }
    files
}
