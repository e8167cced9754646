//! The time of each stage of a job, on generated towns of two sizes and one thread.

use std::sync::LazyLock;

use divan::Bencher;
use divan::counter::ItemsCount;
use glam::Vec3;
use tempfile::TempDir;
use ugc_core::bricks::Library;
use ugc_core::client::Client;
use ugc_core::fixtures::{self, models};
use ugc_core::formats::checksum::Checksum;
use ugc_core::formats::lxfml::{self, Model};
use ugc_core::formats::{dds, deflate, nif};
use ugc_core::icon::{self, Subject};
use ugc_core::mesh::{self, Brick, Mesh};
use ugc_core::random::Random;
use ugc_core::rays::{Ray, Scene, TriangleTree};
use ugc_core::settings::MakeSettings;
use ugc_core::supervisor::Threads;

const PARTS: [usize; 2] = [300, 3000];

static CLIENT: LazyLock<(Library, TempDir)> = LazyLock::new(|| {
    let folder = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    fixtures::write_files(folder.path(), &fixtures::client_files()).unwrap();
    (Library::new(Client::open(folder.path()).unwrap()), folder)
});
static SETTINGS: LazyLock<MakeSettings> = LazyLock::new(|| {
    let mut settings = MakeSettings::default();
    settings.model.lods = vec![0];
    settings
});
static ALONE: LazyLock<Threads> = LazyLock::new(|| Threads::new(1));

fn main() {
    divan::Divan::from_args().sample_count(10).main();
}

fn bricks(model: &Model) -> Vec<Brick<'_>> {
    mesh::assemble(&CLIENT.0, model, 0, &SETTINGS, &*ALONE)
        .unwrap()
        .bricks
}

fn survey<'a>(bricks: &'a [Brick]) -> mesh::Survey<'a> {
    mesh::survey(bricks, &SETTINGS.model, &*ALONE).unwrap()
}

fn finish(survey: mesh::Survey) -> Mesh {
    let mut mesh = Mesh::new(&SETTINGS);
    mesh.add_level(
        survey
            .into_shapes(&CLIENT.0, 1, true, &SETTINGS, &*ALONE)
            .unwrap(),
        &SETTINGS.finishes,
    );
    mesh
}

fn finished(parts: usize) -> Mesh {
    finish(survey(&bricks(&models::town(parts))))
}

fn draw(mesh: &Mesh) -> image::RgbaImage {
    icon::draw(&Subject::of_mesh(mesh), &SETTINGS.icon, &*ALONE).unwrap()
}

#[divan::bench(args = PARTS)]
fn read_and_assemble(bencher: Bencher, parts: usize) {
    let text = lxfml::write(&models::town(parts));
    bencher.bench(|| bricks(&lxfml::read(text.as_bytes(), usize::MAX).unwrap()).len());
}

#[divan::bench(args = PARTS)]
fn hidden_faces(bencher: Bencher, parts: usize) {
    let model = models::town(parts);
    let bricks = bricks(&model);
    bencher.bench(|| survey(&bricks).visible_triangles());
}

#[divan::bench(args = PARTS)]
fn light_and_shapes(bencher: Bencher, parts: usize) {
    let model = models::town(parts);
    let bricks = bricks(&model);
    bencher
        .with_inputs(|| survey(&bricks))
        .bench_local_values(finish);
}

#[divan::bench(args = PARTS)]
fn draw_icon(bencher: Bencher, parts: usize) {
    let mesh = finished(parts);
    bencher.bench(|| draw(&mesh));
}

#[divan::bench]
fn dxt5(bencher: Bencher) {
    let picture = draw(&finished(PARTS[0]));
    bencher.bench(|| dds::write(&picture));
}

#[divan::bench(args = PARTS)]
fn write_hash_and_deflate(bencher: Bencher, parts: usize) {
    let mesh = finished(parts);
    bencher.bench(|| {
        let written = nif::write_model(&mesh);
        (
            Checksum::of_large(&written.bytes, &*ALONE),
            deflate::gzip(&written.bytes, &written.common, &*ALONE),
        )
    });
}

#[divan::bench(args = PARTS)]
fn physics(bencher: Bencher, parts: usize) {
    let text = lxfml::write(&models::town(parts));
    bencher.bench(|| ugc_core::make::physics(&CLIENT.0, text.as_bytes(), &SETTINGS, &*ALONE));
}

#[divan::bench]
fn kernel_build(bencher: Bencher) {
    let model = models::tree();
    let design = bricks(&model).remove(0).design;
    let triangles: Vec<[Vec3; 3]> = design
        .triangles
        .iter()
        .map(|corners| design.corners(*corners))
        .collect();
    bencher
        .counter(ItemsCount::new(triangles.len()))
        .bench(|| TriangleTree::new(&triangles));
}

#[divan::bench(args = PARTS)]
fn kernel_rays(bencher: Bencher, parts: usize) {
    let (model, mut random) = (models::town(parts), Random::new(1));
    let bricks = bricks(&model);
    let scene = Scene::new(
        bricks
            .iter()
            .map(|brick| (&brick.design.traceable().tree, brick.placement)),
    );
    let mut vector = || Vec3::from_array([(); 3].map(|()| random.between(-1.0, 1.0)));
    let ray = |index: usize| Ray {
        anchor: bricks[index * parts / 100_000].placement.translation,
        offset: vector(),
        direction: vector().normalize(),
    };
    let rays: Vec<Ray> = (0..100_000).map(ray).collect();
    bencher.counter(ItemsCount::new(rays.len())).bench(|| {
        rays.iter()
            .filter(|ray| scene.any_hit(ray, 5.0).is_some())
            .count()
    });
}
