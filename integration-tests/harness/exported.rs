//! Reading an export back: its zip file, and its GLB files with Khronos's validator.

use std::collections::BTreeMap;
use std::io::{Cursor, Read};
use std::path::Path;
use std::process::Command;

use glam::{Mat4, Vec3};
use serde_json::Value;
use ugc_core::geometry::Bounds;

use super::find_program;
use crate::requirements::or_skip;

/// Where `.ci/run` installs it.
const VALIDATOR: &str = "../target/ci-tools/node/node_modules/gltf-validator";
const VALIDATE: &str = "const [validator, file] = process.argv.slice(1);
    require(validator).validateBytes(new Uint8Array(require('fs').readFileSync(file)))
        .then(report => console.log(JSON.stringify(report.issues)))";
/// The file's header, and that of its JSON chunk.
const JSON_START: usize = 20;

/// Contents by path.
pub fn unzip(zip: &[u8]) -> BTreeMap<String, Vec<u8>> {
    let mut archive = zip::ZipArchive::new(Cursor::new(zip)).unwrap();
    let mut files = BTreeMap::new();
    for index in 0..archive.len() {
        let mut file = archive.by_index(index).unwrap();
        let mut content = Vec::new();
        file.read_to_end(&mut content).unwrap();
        files.insert(file.name().unwrap().into_owned(), content);
    }
    files
}

/// Fails on any error or warning. Does nothing if the validator is not installed.
#[track_caller]
pub fn assert_valid_glb(glb: &[u8]) {
    let validator = Path::new(env!("CARGO_MANIFEST_DIR")).join(VALIDATOR);
    let node = find_program("node").filter(|_| validator.exists());
    let Some(node) = or_skip(node, "node and gltf-validator, which .ci/run installs") else {
        return;
    };
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, glb).unwrap();
    let mut command = Command::new(node);
    command
        .args(["-e", VALIDATE])
        .arg(validator)
        .arg(file.path());
    let issues: Value = serde_json::from_slice(&command.output().unwrap().stdout).unwrap();
    assert_eq!(
        [&issues["numErrors"], &issues["numWarnings"]],
        [0, 0],
        "{issues:#}"
    );
}

/// One node of a GLB file, in world coordinates.
#[derive(Debug)]
pub struct Node {
    pub bounds: Bounds,
    pub triangles: usize,
}

/// By their names.
pub fn nodes_of(glb: &[u8]) -> BTreeMap<String, Node> {
    let json_length = u32::from_le_bytes(glb[12..16].try_into().unwrap()) as usize;
    let json: Value = serde_json::from_slice(&glb[JSON_START..][..json_length]).unwrap();
    let binary = &glb[JSON_START + json_length + 8..];
    let number = |value: &Value| value.as_u64().unwrap() as usize;

    let mut nodes = BTreeMap::new();
    for node in json["nodes"].as_array().unwrap() {
        let matrix = serde_json::from_value(node["matrix"].clone());
        let matrix = matrix.map_or(Mat4::IDENTITY, |numbers| Mat4::from_cols_array(&numbers));
        let mut found = Node {
            bounds: Bounds::EMPTY,
            triangles: 0,
        };
        for primitive in json["meshes"][number(&node["mesh"])]["primitives"]
            .as_array()
            .unwrap()
        {
            found.triangles +=
                number(&json["accessors"][number(&primitive["indices"])]["count"]) / 3;
            let positions = &json["accessors"][number(&primitive["attributes"]["POSITION"])];
            let view = &json["bufferViews"][number(&positions["bufferView"])];
            let bytes = &binary[number(&view["byteOffset"])..][..number(&view["byteLength"])];
            for point in bytes.as_chunks::<4>().0.as_chunks::<3>().0 {
                let point = Vec3::from(point.map(f32::from_le_bytes));
                found.bounds = found.bounds.with(matrix.transform_point3(point));
            }
        }
        nodes.insert(node["name"].as_str().unwrap().to_owned(), found);
    }
    nodes
}
