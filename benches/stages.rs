//! The time of each stage of a job, on generated towns of two sizes and one thread.

use std::array;
use std::sync::LazyLock;

use divan::Bencher;
use divan::counter::ItemsCount;
use glam::Vec3;
use image::RgbaImage;
use tempfile::TempDir;
use ugc_core::bricks::Library;
use ugc_core::client::Client;
use ugc_core::fixtures::{self, models};
use ugc_core::formats::checksum::Checksum;
use ugc_core::formats::lxfml::{self, Model};
use ugc_core::formats::{dds, deflate, nif};
use ugc_core::icon::{self, Subject};
use ugc_core::make;
use ugc_core::mesh::{self, Brick, Mesh, Survey};
use ugc_core::random::Random;
use ugc_core::rays::{Ray, Scene, TriangleTree};
use ugc_core::settings::MakeSettings;
use ugc_core::supervisor::Threads;

const SMALL_TOWN_PARTS: usize = 300;
const TOWN_PARTS: [usize; 2] = [SMALL_TOWN_PARTS, 3000];
const LEVEL: u8 = 0;
const MODEL_ID: i64 = 1;
const RAY_COUNT: usize = 100_000;
/// That of the light bake's rays.
const RAY_REACH: f32 = 5.0;

static JOB: LazyLock<Job> = LazyLock::new(Job::new);

fn main() {
    divan::Divan::from_args().sample_count(10).main();
}

#[divan::bench(args = TOWN_PARTS)]
fn read_and_assemble(bencher: Bencher, parts: usize) {
    let text = lxfml::write(&models::town(parts));
    bencher.bench(|| {
        let model = lxfml::read(text.as_bytes(), usize::MAX).unwrap();
        JOB.assemble(&model).len()
    });
}

#[divan::bench(args = TOWN_PARTS)]
fn hidden_faces(bencher: Bencher, parts: usize) {
    let model = models::town(parts);
    let bricks = JOB.assemble(&model);
    bencher.bench(|| JOB.survey(&bricks).visible_triangles());
}

#[divan::bench(args = TOWN_PARTS)]
fn light_and_shapes(bencher: Bencher, parts: usize) {
    let model = models::town(parts);
    let bricks = JOB.assemble(&model);
    bencher
        .with_inputs(|| JOB.survey(&bricks))
        .bench_local_values(|survey| JOB.finish(survey));
}

#[divan::bench(args = TOWN_PARTS)]
fn draw_icon(bencher: Bencher, parts: usize) {
    let mesh = JOB.town_mesh(parts);
    bencher.bench(|| JOB.draw(&mesh));
}

#[divan::bench]
fn dxt5(bencher: Bencher) {
    let picture = JOB.draw(&JOB.town_mesh(SMALL_TOWN_PARTS));
    bencher.bench(|| dds::write(&picture));
}

#[divan::bench(args = TOWN_PARTS)]
fn write_hash_and_deflate(bencher: Bencher, parts: usize) {
    let mesh = JOB.town_mesh(parts);
    bencher.bench(|| {
        let written = nif::write_model(&mesh);
        let checksum = Checksum::of_large(&written.bytes, &JOB.one_thread);
        let gzip = deflate::gzip(&written.bytes, &written.common, &JOB.one_thread);
        (checksum, gzip)
    });
}

#[divan::bench(args = TOWN_PARTS)]
fn physics(bencher: Bencher, parts: usize) {
    let source = lxfml::write(&models::town(parts)).into_bytes();
    bencher.bench(|| make::physics(&JOB.library, &source, &JOB.settings, &JOB.one_thread));
}

#[divan::bench]
fn kernel_build(bencher: Bencher) {
    let model = models::tree();
    let design = JOB.assemble(&model).remove(0).design;
    let corners = |triangle: &[u32; 3]| design.corners(*triangle);
    let triangles: Vec<[Vec3; 3]> = design.triangles.iter().map(corners).collect();
    bencher
        .counter(ItemsCount::new(triangles.len()))
        .bench(|| TriangleTree::new(&triangles));
}

#[divan::bench(args = TOWN_PARTS)]
fn kernel_rays(bencher: Bencher, parts: usize) {
    let model = models::town(parts);
    let bricks = JOB.assemble(&model);
    let placed_trees = bricks
        .iter()
        .map(|brick| (&brick.design.traceable().tree, brick.placement));
    let scene = Scene::new(placed_trees);
    let rays = random_rays(&bricks[..parts]);
    let hits = |ray: &&Ray| scene.any_hit(ray, RAY_REACH).is_some();
    bencher
        .counter(ItemsCount::new(rays.len()))
        .bench(|| rays.iter().filter(hits).count());
}

/// From near each brick in turn, as in a job.
fn random_rays(bricks: &[Brick]) -> Vec<Ray> {
    let mut random = Random::new(1);
    let mut random_vector = || Vec3::from_array(array::from_fn(|_| random.between(-1.0, 1.0)));
    let mut rays = Vec::with_capacity(RAY_COUNT);
    for index in 0..RAY_COUNT {
        let brick = &bricks[index * bricks.len() / RAY_COUNT];
        rays.push(Ray {
            anchor: brick.placement.translation,
            offset: random_vector(),
            direction: random_vector().normalize(),
        });
    }
    rays
}

/// What every stage needs: the demo's client, and the default settings with one level.
struct Job {
    library: Library,
    settings: MakeSettings,
    one_thread: Threads,
    /// The library reads from it as designs are wanted.
    _client_folder: TempDir,
}

impl Job {
    fn new() -> Self {
        let folder = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        fixtures::write_files(folder.path(), &fixtures::client_files()).unwrap();
        let mut settings = MakeSettings::default();
        settings.model.lods = vec![LEVEL];
        Self {
            library: Library::new(Client::open(folder.path()).unwrap()),
            settings,
            one_thread: Threads::new(1),
            _client_folder: folder,
        }
    }

    fn assemble<'a>(&self, model: &'a Model) -> Vec<Brick<'a>> {
        let threads = &self.one_thread;
        let assembly = mesh::assemble(&self.library, model, LEVEL, &self.settings, threads);
        assembly.unwrap().bricks
    }

    fn survey<'a>(&self, bricks: &'a [Brick]) -> Survey<'a> {
        mesh::survey(bricks, &self.settings.model, &self.one_thread).unwrap()
    }

    fn finish(&self, survey: Survey) -> Mesh {
        let settings = &self.settings;
        let threads = &self.one_thread;
        let is_nearest = true;
        let shapes = survey.into_shapes(&self.library, MODEL_ID, is_nearest, settings, threads);
        let mut mesh = Mesh::new(settings);
        mesh.add_level(shapes.unwrap(), &settings.finishes);
        mesh
    }

    fn town_mesh(&self, parts: usize) -> Mesh {
        let model = models::town(parts);
        let bricks = self.assemble(&model);
        self.finish(self.survey(&bricks))
    }

    fn draw(&self, mesh: &Mesh) -> RgbaImage {
        let subject = Subject::of_mesh(mesh);
        icon::draw(&subject, &self.settings.icon, &self.one_thread).unwrap()
    }
}
