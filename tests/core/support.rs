//! What the tests share: a client to make models with, and ways to look at the result.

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

/// How far [`depths`] looks.
const HORIZON: f32 = 1000.0;

pub struct Bench {
    pub library: Library,
    /// Kept so that the client's files last as long as the library.
    _folder: Option<TempDir>,
}

impl Bench {
    pub fn new() -> Self {
        Self::with(|_| {})
    }

    /// The built-in client, changed.
    pub fn with(change: impl FnOnce(&mut Files)) -> Self {
        let mut files = fixtures::client_files();
        change(&mut files);
        let folder = TempDir::new().unwrap();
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

    /// `changes` are as for [`settings`].
    pub fn try_make(&self, source: &[u8], changes: &str) -> Result<ModelFiles, MakeError> {
        let model_id = 1;
        let settings = settings(changes);
        make::model(&self.library, source, model_id, &settings, &Threads::new(1))
    }

    pub fn make(&self, model: &Model, changes: &str) -> ModelFiles {
        let source = lxfml::write(model);
        self.try_make(source.as_bytes(), changes).unwrap()
    }

    /// The nearest level of the model's NIF, read back.
    pub fn scene(&self, model: &Model, changes: &str) -> nif::Scene {
        let files = self.make(model, changes);
        nif::read(&inflate(&files.nif.gzip), 0).unwrap()
    }
}

/// The defaults, changed by `key=value` pairs with spaces between.
pub fn settings(changes: &str) -> MakeSettings {
    let mut all = MakeSettings::default();
    for change in changes.split_whitespace() {
        let (key, value) = change.split_once('=').unwrap();
        let sections: [&mut dyn Section; 4] = [
            &mut all.model,
            &mut all.finishes,
            &mut all.icon,
            &mut all.limits,
        ];
        let verdict = sections
            .into_iter()
            .find_map(|section| section.set(key, value));
        assert_eq!(verdict, Some(Verdict::Accepted), "{key}");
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

/// `None` removes the file.
pub fn replace(files: &mut Files, name: &str, content: Option<Vec<u8>>) {
    files.retain(|(known, _)| known != name);
    if let Some(content) = content {
        files.push((name.to_owned(), content));
    }
}

pub fn opaque_triangles(scene: &nif::Scene) -> Vec<[Vec3; 3]> {
    let mut triangles = Vec::new();
    for mesh in scene.meshes.iter().filter(|mesh| !mesh.transparent) {
        for corners in &mesh.shape.triangles {
            triangles.push(corners.map(|vertex| mesh.shape.positions[usize::from(vertex)]));
        }
    }
    triangles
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
    let mut depths = Vec::new();
    for &direction in directions {
        let ray = Ray {
            anchor: eye,
            offset: Vec3::ZERO,
            direction,
        };
        let mut nearest = HORIZON;
        while let Some(hit) = scene.any_hit(&ray, nearest) {
            nearest = hit.distance;
        }
        depths.push(nearest);
    }
    depths
}
