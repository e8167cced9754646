use glam::Vec3;
use image::{ImageFormat, Rgba, RgbaImage};
use proptest::prelude::*;
use ugc_core::formats::checksum::Checksum;
use ugc_core::formats::rope::Rope;
use ugc_core::formats::{dds, deflate, fdb, geometry, nif, pack, sd0, source};
use ugc_core::random::Random;
use ugc_core::supervisor::Threads;

use crate::requirements::seeded;
use crate::support::inflate;

fn noise(seed: u64, length: usize) -> Vec<u8> {
    let mut random = Random::new(seed);
    (0..length)
        .map(|_| (random.bits() % (1 + seed % 256)) as u8)
        .collect()
}

#[test]
fn known_bytes_are_pinned() {
    let abc = [
        0x73, 0x64, 0x30, 0x01, 0xFF, 0x0B, 0, 0, 0, 0x78, 0x9C, 0x4B, 0x4C, 0x4A, 0x06, 0x00,
        0x02, 0x4D, 0x01, 0x27,
    ];
    assert_eq!(sd0::read(&abc, 3).unwrap(), b"abc");
    assert_eq!(
        Checksum::of(b"abc").to_xml(),
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<Checksum><MD5>900150983cd24fb0d6963f7d28e17f72</MD5><Filesize>3</Filesize></Checksum>\n"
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
    fn one_deflation_serves_as_gzip_as_sd0_and_for_a_twin(seed: u64, length in prop_oneof![0..900_000usize, Just(2 * sd0::CHUNK), Just(0)]) {
        let (content, threads) = (noise(seed, length), Threads::new(2));
        let shared = [length / 5..length / 2, length / 4 * 3..length];
        let gzipped = deflate::gzip(&Rope::of(&content), &shared, &threads).unwrap();
        prop_assert!(inflate(&gzipped.bytes) == content);

        let splices = deflate::sd0_splices(&gzipped.chunks, gzipped.bytes.len() as u64).unwrap();
        let stream: Vec<u8> = splices.iter().flat_map(|(own, range)| [own, &gzipped.bytes[range.start as usize..range.end as usize]].concat()).collect();
        prop_assert!(sd0::read(&stream, length).unwrap() == content);
        prop_assert!(sd0::read(&sd0::write(&content), length).unwrap() == content);
        prop_assert_eq!(gzipped.chunks.len(), length.div_ceil(sd0::CHUNK));
        prop_assert!(deflate::sd0_splices(&gzipped.chunks, gzipped.bytes.len() as u64 + 1).is_none());

        let twin = [b"other", &content[shared[0].clone()], b"start", &content[shared[1].clone()]].concat();
        let own = [5..5 + shared[0].len(), 10 + shared[0].len()..twin.len()];
        prop_assert!(inflate(&deflate::gzip_sharing(&Rope::of(&twin), &own, &gzipped, &shared, &threads).unwrap()) == twin);
    }

    #[test]
    fn geometry_round_trips(points in prop::collection::vec(prop::array::uniform3(-9f32..9.0), 3..30), bone in 0..40u32) {
        let positions: Vec<Vec3> = points.into_iter().map(Vec3::from).collect();
        let triangles = (2..positions.len() as u32).map(|last| [0, last - 1, last]).collect();
        let surface = geometry::Surface { normals: positions.clone(), weights: vec![vec![(bone, 0.25), (1, 0.75)]; positions.len()], positions, triangles };
        prop_assert_eq!(geometry::read(&geometry::write(&surface)).unwrap(), surface);
    }

    #[test]
    fn database_rows_round_trip(rows in prop::collection::vec((any::<i32>(), "[ -~]{0,20}"), 0..20)) {
        let rows: Vec<fdb::Row> = rows.into_iter().map(|(id, text)| vec![fdb::Value::Integer(id.into()), fdb::Value::Text(text), fdb::Value::Null]).collect();
        let bytes = fdb::write(&[fdb::Table { name: "Things", columns: &["id", "name", "other"], rows: rows.clone() }]);
        prop_assert_eq!(fdb::select(&bytes, "things", &["ID", "name", "other"]).unwrap(), rows);
    }
}

#[test]
fn a_stream_that_inflates_to_a_gibibyte_is_refused_at_the_limit() {
    let chunk = sd0::write(&[b' '; sd0::CHUNK]);
    let bomb = [&chunk[..5], &chunk[5..].repeat(4096)].concat();
    assert_eq!(
        source::unwrap(&bomb, 32 << 20).unwrap_err().0,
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
    assert_eq!(
        (bytes.len(), &bytes[8..12], &bytes[84..88]),
        (16_512, &0x0008_1007u32.to_le_bytes()[..], &b"DXT5"[..])
    );
    for decoded in [
        image::load_from_memory_with_format(&bytes, ImageFormat::Dds)
            .unwrap()
            .into_rgba8(),
        dds::read(&bytes).unwrap(),
    ] {
        for (theirs, ours) in decoded.pixels().zip(picture.pixels()) {
            assert!(
                theirs[3] == ours[3]
                    && (ours[3] == 0
                        || (0..3).all(|channel| theirs[channel].abs_diff(ours[channel]) <= 8)),
                "{theirs:?} for {ours:?}"
            );
        }
        assert!(
            decoded.get_pixel(51, 51)[0] > 240,
            "an invisible pixel beside visible ones has their colour"
        );
    }
}

#[test]
fn cycles_and_endless_unfolding_are_refused() {
    let mut file = nif::Builder::default();
    let child = file.node("Child", Vec3::ZERO, &[0]);
    assert!(
        nif::read(&file.finish("Root", &[child]), 0)
            .is_err_and(|error| error.0.contains("its own ancestor"))
    );

    let mut file = nif::Builder::default();
    let top = (0..50).fold(-1, |below, _| {
        file.node("Twice", Vec3::ZERO, &[below, below])
    });
    assert!(
        nif::read(&file.finish("Root", &[top]), 0).is_err_and(|error| error.0.contains("unfold"))
    );

    let mut bytes = fdb::write(&[fdb::Table {
        name: "T",
        columns: &["id"],
        rows: vec![vec![fdb::Value::Integer(1)]],
    }]);
    let end_of_chain = bytes.windows(4).position(|word| word == [0xFF; 4]).unwrap();
    bytes[end_of_chain..][..4].copy_from_slice(&(end_of_chain as u32 - 4).to_le_bytes());
    assert!(fdb::select(&bytes, "T", &["id"]).is_err_and(|error| error.0.contains("cycle")));
}
