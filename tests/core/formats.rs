//! The binary formats: round trips, pinned bytes, and files that are out to do harm.

use glam::Vec3;
use image::{ImageFormat, Rgba, RgbaImage};
use proptest::collection::vec;
use proptest::prelude::*;
use ugc_core::formats::checksum::Checksum;
use ugc_core::formats::deflate::Gzipped;
use ugc_core::formats::fdb::{Row, Table, Value};
use ugc_core::formats::rope::Rope;
use ugc_core::formats::{Malformed, dds, deflate, fdb, geometry, nif, pack, sd0, source};
use ugc_core::random::Random;
use ugc_core::supervisor::Threads;

use crate::requirements::seeded;
use crate::support::inflate;

#[test]
fn known_bytes_are_pinned() {
    let abc = b"sd0\x01\xFF\x0B\0\0\0\x78\x9C\x4B\x4C\x4A\x06\x00\x02\x4D\x01\x27";
    assert_eq!(sd0::read(abc, 3).unwrap(), b"abc");
    assert_eq!(
        Checksum::of(b"abc").to_xml(),
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n\
         <Checksum><MD5>900150983cd24fb0d6963f7d28e17f72</MD5><Filesize>3</Filesize></Checksum>\n"
    );
    assert_eq!(pack::name_key("Client/res\\CDClient.fdb"), 0xDEFC_A9E5);
    assert_eq!(
        pack::name_key("client/res/brickprimitives/lod0/3001.g"),
        0x457B_A508
    );
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn one_deflation_serves_as_gzip_as_sd0_and_for_a_twin(
        seed: u64,
        length in prop_oneof![0..900_000usize, Just(2 * sd0::CHUNK), Just(0)],
    ) {
        check_deflation(&noise(seed, length));
    }

    #[test]
    fn pieces_join_whatever_kinds_of_blocks_they_end_in(
        runs in vec((any::<u64>(), prop_oneof![1..100usize, 5000..40_000usize]), 1..12),
    ) {
        let runs = runs.into_iter().map(|(seed, length)| noise(seed, length));
        check_deflation(&runs.collect::<Vec<_>>().concat());
    }

    #[test]
    fn geometry_round_trips(
        points in vec(prop::array::uniform3(-9f32..9.0), 3..30),
        bone in 0..40u32,
    ) {
        let surface = flex_fan(points, bone);
        let bytes = geometry::write(&surface);
        prop_assert_eq!(geometry::read(&bytes).unwrap(), surface);
    }

    #[test]
    fn database_rows_round_trip(rows in vec(any_row(), 0..20)) {
        let bytes = database("Things", &["id", "name", "other"], rows.clone());
        let read = fdb::select(&bytes, "things", &["ID", "name", "other"]).unwrap();
        prop_assert_eq!(read, rows);
    }
}

/// The seed also decides how many different bytes there are, and so how well they compress.
fn noise(seed: u64, length: usize) -> Vec<u8> {
    let mut random = Random::new(seed);
    let alphabet = 1 + seed % 256;
    (0..length)
        .map(|_| (random.bits() % alphabet) as u8)
        .collect()
}

fn check_deflation(content: &[u8]) {
    let length = content.len();
    let threads = Threads::new(2);
    let shared = [length / 5..length / 2, length / 4 * 3..length];
    let gzipped = deflate::gzip(&Rope::of(content), &shared, &threads).unwrap();
    assert!(inflate(&gzipped.bytes) == content, "the gzip file differs");

    let spliced = sd0::read(&as_sd0(&gzipped), length).unwrap();
    assert!(spliced == content, "the spliced sd0 stream differs");
    let written = sd0::read(&sd0::write(content), length).unwrap();
    assert!(written == content, "the written sd0 stream differs");
    assert_eq!(gzipped.chunks.len(), length.div_ceil(sd0::CHUNK));
    let wrong_size = gzipped.bytes.len() as u64 + 1;
    assert_eq!(deflate::sd0_splices(&gzipped.chunks, wrong_size), None);

    let mut twin = Vec::new();
    let mut shared_in_twin = Vec::new();
    for (own_text, range) in [b"other", b"start"].iter().zip(&shared) {
        twin.extend_from_slice(*own_text);
        shared_in_twin.push(twin.len()..twin.len() + range.len());
        twin.extend_from_slice(&content[range.clone()]);
    }
    let twin_gzip = deflate::gzip_sharing(
        &Rope::of(&twin),
        &shared_in_twin,
        &gzipped,
        &shared,
        &threads,
    );
    assert!(inflate(&twin_gzip.unwrap()) == twin, "the twin differs");
}

fn as_sd0(gzipped: &Gzipped) -> Vec<u8> {
    let size = gzipped.bytes.len() as u64;
    let mut stream = Vec::new();
    for (own_bytes, range) in deflate::sd0_splices(&gzipped.chunks, size).unwrap() {
        stream.extend(own_bytes);
        stream.extend(&gzipped.bytes[range.start as usize..range.end as usize]);
    }
    stream
}

fn flex_fan(points: Vec<[f32; 3]>, bone: u32) -> geometry::Surface {
    let positions: Vec<Vec3> = points.into_iter().map(Vec3::from).collect();
    let count = positions.len();
    geometry::Surface {
        normals: positions.clone(),
        positions,
        triangles: (2..count as u32).map(|last| [0, last - 1, last]).collect(),
        weights: vec![vec![(bone, 0.25), (1, 0.75)]; count],
    }
}

fn any_row() -> impl Strategy<Value = Row> {
    (any::<i32>(), "[ -~]{0,20}")
        .prop_map(|(id, text)| vec![Value::Integer(id.into()), Value::Text(text), Value::Null])
}

fn database(name: &str, columns: &[&str], rows: Vec<Row>) -> Vec<u8> {
    fdb::write(&[Table {
        name,
        columns,
        rows,
    }])
}

#[test]
fn a_stream_that_inflates_to_a_gibibyte_is_refused_at_the_limit() {
    let one_chunk = sd0::write(&[b' '; sd0::CHUNK]);
    let (header, chunk) = one_chunk.split_at(sd0::HEADER.len());
    let bomb = [header, &chunk.repeat(4096)].concat();
    let error = source::unwrap(&bomb, 32 << 20).unwrap_err();
    assert_eq!(
        error.to_string(),
        "the LXFML inflates to more than max_lxfml_mb (32)"
    );
}

#[test]
fn another_decoder_reads_our_dxt5_and_no_black_hides_under_the_outline() {
    let picture = RgbaImage::from_fn(128, 128, |x, y| {
        if x + y < 101 {
            Rgba([250, 200 + (x / 4) as u8, 40, 255])
        } else {
            Rgba([0; 4])
        }
    });
    let bytes = dds::write(&picture);
    assert_eq!(bytes.len(), 16_512);
    assert_eq!(bytes[8..12], 0x0008_1007u32.to_le_bytes(), "the flags");
    assert_eq!(&bytes[84..88], b"DXT5");

    let by_another = image::load_from_memory_with_format(&bytes, ImageFormat::Dds).unwrap();
    let by_us = dds::read(&bytes).unwrap();
    for decoded in [by_another.into_rgba8(), by_us] {
        for (found, original) in decoded.pixels().zip(picture.pixels()) {
            assert_survived_compression(found, original);
        }
        let Rgba([red, ..]) = *decoded.get_pixel(51, 51);
        assert!(
            red > 240,
            "an invisible pixel beside visible ones has their colour"
        );
    }
}

fn assert_survived_compression(found: &Rgba<u8>, original: &Rgba<u8>) {
    const ALPHA: usize = 3;
    assert_eq!(found[ALPHA], original[ALPHA], "{found:?} for {original:?}");
    if original[ALPHA] == 0 {
        return;
    }
    for channel in 0..ALPHA {
        let error = found[channel].abs_diff(original[channel]);
        assert!(error <= 8, "{found:?} for {original:?}");
    }
}

#[test]
fn cycles_and_endless_unfolding_are_refused() {
    assert_refused(nif::read(&nif_with_cycle(), 0), "its own ancestor");
    assert_refused(nif::read(&nif_that_doubles_50_times(), 0), "unfold");
    assert_refused(fdb::select(&database_with_cycle(), "T", &["id"]), "cycle");
}

fn assert_refused<T>(result: Result<T, Malformed>, expected: &str) {
    let Err(Malformed(reason)) = result else {
        panic!("a file was accepted instead of refused with {expected:?}");
    };
    assert!(reason.contains(expected), "{reason:?} lacks {expected:?}");
}

fn nif_with_cycle() -> Vec<u8> {
    let root = 0;
    let mut file = nif::Builder::default();
    let child = file.node("Child", Vec3::ZERO, &[root]);
    file.finish("Root", &[child])
}

fn nif_that_doubles_50_times() -> Vec<u8> {
    let mut file = nif::Builder::default();
    let mut top = -1;
    for _ in 0..50 {
        top = file.node("Twice", Vec3::ZERO, &[top, top]);
    }
    file.finish("Root", &[top])
}

/// Its only row names itself as the next.
fn database_with_cycle() -> Vec<u8> {
    let mut bytes = database("T", &["id"], vec![vec![Value::Integer(1)]]);
    let end_of_chain = bytes.windows(4).position(|word| word == [0xFF; 4]).unwrap();
    let own_link = end_of_chain as u32 - 4;
    bytes[end_of_chain..end_of_chain + 4].copy_from_slice(&own_link.to_le_bytes());
    bytes
}
