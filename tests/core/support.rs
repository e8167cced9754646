use std::path::Path;

use glam::Vec3;
use tempfile::TempDir;
use ugc_core::bricks::Library;
use ugc_core::client::Client;
use ugc_core::fixtures::{self, Files, Kind, models::Builder};
use ugc_core::formats::lxfml::{self, Model};
use ugc_core::formats::{deflate, nif};
use ugc_core::geometry::{Placement, area_normal};
use ugc_core::make::{self, MakeError, ModelFiles};
use ugc_core::rays::{Ray, Scene, TriangleTree};
use ugc_core::settings::{MakeSettings, Section, Verdict};
use ugc_core::supervisor::Threads;

pub struct Bench {
    pub library: Library,
    _folder: Option<TempDir>,
}

impl Bench {
    pub fn new() -> Self {
        Self::with(|_| {})
    }

    /// The built-in client, changed.
    pub fn with(change: impl FnOnce(&mut Files)) -> Self {
        let (folder, mut files) = (TempDir::new().unwrap(), fixtures::client_files());
        change(&mut files);
        fixtures::write_files(folder.path(), &files).unwrap();
        Self {
            library: Library::new(Client::open(folder.path()).unwrap()),
            _folder: Some(folder),
        }
    }

    pub fn real(data: &Path) -> Self {
        Self {
            library: Library::new(Client::open(&data.join("client")).unwrap()),
            _folder: None,
        }
    }

    pub fn try_make(&self, source: &[u8], changes: &str) -> Result<ModelFiles, MakeError> {
        make::model(
            &self.library,
            source,
            1,
            &settings(changes),
            &Threads::new(1),
        )
    }

    pub fn make(&self, model: &Model, changes: &str) -> ModelFiles {
        self.try_make(lxfml::write(model).as_bytes(), changes)
            .unwrap()
    }

    pub fn scene(&self, model: &Model, changes: &str) -> nif::Scene {
        nif::read(&inflate(&self.make(model, changes).nif.gzip), 0).unwrap()
    }
}

/// From `key=value` pairs with spaces between.
pub fn settings(changes: &str) -> MakeSettings {
    let mut all = MakeSettings::default();
    for (key, value) in changes
        .split_whitespace()
        .map(|change| change.split_once('=').unwrap())
    {
        let sections: [&mut dyn Section; 4] = [
            &mut all.model,
            &mut all.finishes,
            &mut all.icon,
            &mut all.limits,
        ];
        assert_eq!(
            sections
                .into_iter()
                .find_map(|section| section.set(key, value)),
            Some(Verdict::Accepted),
            "{key}"
        );
    }
    all
}

pub fn inflate(gzip: &[u8]) -> Vec<u8> {
    deflate::gunzip(gzip, usize::MAX).unwrap()
}

/// 2x2 bricks, each by its least corner and its colour.
pub fn bricks(places: &[([i32; 3], u32)]) -> Model {
    let mut builder = Builder::default();
    for (at, color) in places {
        builder.put(Kind::Brick, [2, 2], *at, *color);
    }
    builder.model
}

pub fn replace(files: &mut Files, name: &str, content: Option<Vec<u8>>) {
    files.retain(|(known, _)| known != name);
    files.extend(content.map(|content| (name.to_owned(), content)));
}

pub fn opaque_triangles(scene: &nif::Scene) -> Vec<[Vec3; 3]> {
    let shapes = scene
        .meshes
        .iter()
        .filter(|mesh| !mesh.transparent)
        .map(|mesh| &mesh.shape);
    shapes
        .flat_map(|shape| {
            shape
                .triangles
                .iter()
                .map(|corners| corners.map(|vertex| shape.positions[usize::from(vertex)]))
        })
        .collect()
}

pub fn area(triangles: &[[Vec3; 3]]) -> f32 {
    triangles
        .iter()
        .map(|corners| area_normal(*corners).length() / 2.0)
        .sum()
}

/// How far each ray from `eye` goes before it meets a triangle.
pub fn depths(triangles: &[[Vec3; 3]], eye: Vec3, directions: &[Vec3]) -> Vec<f32> {
    let tree = TriangleTree::new(triangles);
    let scene = Scene::new([(&tree, Placement::IDENTITY)].into_iter());
    let depth = |direction: &Vec3| {
        let mut nearest = 1000.0;
        while let Some(hit) = scene.any_hit(
            &Ray {
                anchor: eye,
                offset: Vec3::ZERO,
                direction: *direction,
            },
            nearest,
        ) {
            nearest = hit.distance;
        }
        nearest
    };
    directions.iter().map(depth).collect()
}
