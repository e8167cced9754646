//! Deltas: their pinned format, what they do about damage, and the unlit mesh as one.

use std::fs;
use std::io::{self, ErrorKind, Read};

use proptest::collection::vec;
use proptest::prelude::*;
use ugc_core::fixtures::models;
use ugc_core::formats::deflate;
use ugc_core::formats::delta::{self, DeltaError, Identity, Origin, Reader, Span};
use ugc_core::formats::rope::Rope;
use ugc_core::make::{self, ModelFiles, UnlitForm};
use ugc_core::random::Random;
use ugc_core::supervisor::Threads;

use crate::costly::{CLEAR, CLEAR_GLITTER, RED, baseplates, saved, scattered};
use crate::requirements::{real_data, seeded};
use crate::support::{Bench, inflate, settings};

const HEADER_BYTES: usize = 32;

/// What was given out, and how it ended.
fn apply(delta: &[u8], base: &[u8], identity: Identity) -> (Vec<u8>, io::Result<usize>) {
    let mut result = Vec::new();
    let reader = Reader::new(delta, base, identity);
    let outcome = reader.and_then(|mut reader| reader.read_to_end(&mut result));
    (result, outcome)
}

#[track_caller]
fn result_of(delta: &[u8], base: &[u8]) -> Vec<u8> {
    let (result, outcome) = apply(delta, base, Identity::of(base));
    outcome.unwrap();
    result
}

#[track_caller]
fn error_of(delta: &[u8], base: &[u8]) -> DeltaError {
    let (_, outcome) = apply(delta, base, Identity::of(base));
    outcome.unwrap_err().downcast().unwrap()
}

/// A base and a result, put together part by part.
#[derive(Default)]
struct Pair {
    base: Vec<u8>,
    result: Vec<u8>,
    spans: Vec<Span>,
}

#[derive(Clone, Debug)]
enum Part {
    InBoth(usize),
    OnlyInBase(usize),
    OnlyInResult(usize),
    /// Each run's colour and length.
    Colors(Vec<(u16, usize)>),
}

impl Pair {
    fn of(parts: &[Part]) -> Self {
        let mut random = Random::new(1);
        let mut noise = |length| -> Vec<u8> {
            let bytes = (0..length).map(|_| (random.unit() * 256.0) as u8);
            bytes.collect()
        };
        let mut pair = Self::default();
        for part in parts {
            match part {
                Part::InBoth(length) => {
                    let bytes = noise(*length);
                    pair.add_span(&bytes, Origin::Base(pair.base.len()));
                    pair.base.extend(bytes);
                }
                Part::OnlyInBase(length) => pair.base.extend(noise(*length)),
                Part::OnlyInResult(length) => pair.result.extend(noise(*length)),
                Part::Colors(runs) => {
                    let mut bytes = Vec::new();
                    for (color, length) in runs {
                        bytes.extend(color.to_le_bytes().repeat(8 * length));
                    }
                    pair.add_span(&bytes, Origin::Colors);
                }
            }
        }
        pair
    }

    fn add_span(&mut self, bytes: &[u8], origin: Origin) {
        let start = self.result.len();
        self.result.extend(bytes);
        let range = start..self.result.len();
        self.spans.push(Span { range, origin });
    }

    fn delta(&self) -> Vec<u8> {
        let base = Rope::of(&self.base);
        let result = Rope::of(&self.result);
        delta::write(&base, &result, &self.spans, &Threads::new(1)).unwrap()
    }
}

fn any_part() -> impl Strategy<Value = Part> {
    let length = || prop_oneof![0..300usize, 32_700..32_800usize, 0..150_000usize];
    prop_oneof![
        length().prop_map(Part::InBoth),
        length().prop_map(Part::OnlyInBase),
        length().prop_map(Part::OnlyInResult),
        // More colours than are remembered, and runs that are longer than a block.
        vec((0..300u16, 1..4usize), 0..1500).prop_map(Part::Colors),
        vec((0..3u16, 1..5000usize), 0..4).prop_map(Part::Colors),
    ]
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn a_delta_gives_back_its_result(parts in vec(any_part(), 0..8)) {
        let pair = Pair::of(&parts);
        prop_assert!(result_of(&pair.delta(), &pair.base) == pair.result);
    }

    /// Damage to the file rarely gets past the inflater, so this puts it behind that.
    #[test]
    fn no_instructions_give_a_wrong_byte(flips in vec((0..1000usize, any::<u8>()), 1..4)) {
        let pair = of_several_blocks();
        let delta = pair.delta();
        let (header, gzip) = delta.split_at(HEADER_BYTES);
        let mut instructions = inflate(gzip);
        for (place, byte) in flips {
            let place = place % instructions.len();
            instructions[place] = byte;
        }
        let damaged = [header, &deflate::gzip_now(&instructions).bytes].concat();
        check_nothing_wrong_is_given(&pair, &damaged, &pair.base);
    }
}

fn of_several_blocks() -> Pair {
    Pair::of(&[
        Part::OnlyInResult(20),
        Part::InBoth(40_000),
        Part::Colors(vec![(1, 3), (2, 3000), (1, 1)]),
        Part::OnlyInBase(500),
        Part::InBoth(100),
    ])
}

/// Returns whether the damage was reported. Some does no harm.
#[track_caller]
fn check_nothing_wrong_is_given(pair: &Pair, delta: &[u8], base: &[u8]) -> bool {
    let (given, outcome) = apply(delta, base, Identity::of(&pair.base));
    assert!(pair.result.starts_with(&given), "a wrong byte was given");
    assert_eq!(outcome.is_ok(), given.len() == pair.result.len());
    if let Err(error) = &outcome {
        assert_eq!(error.kind(), ErrorKind::InvalidData, "{error}");
    }
    outcome.is_err()
}

#[test]
fn no_cut_and_no_flipped_bit_gives_a_wrong_byte() {
    let pair = of_several_blocks();
    let delta = pair.delta();
    for index in 0..delta.len() {
        let is_reported = check_nothing_wrong_is_given(&pair, &delta[..index], &pair.base);
        assert!(is_reported, "{index} bytes");
        for bit in 0..8 {
            let mut flipped = delta.clone();
            flipped[index] ^= 1 << bit;
            let is_reported = check_nothing_wrong_is_given(&pair, &flipped, &pair.base);
            assert!(is_reported || index >= HEADER_BYTES, "byte {index}");
        }
    }
    for index in (0..pair.base.len()).step_by(97) {
        let is_reported = check_nothing_wrong_is_given(&pair, &delta, &pair.base[..index]);
        assert!(is_reported, "{index} bytes of the base");
        let mut flipped = pair.base.clone();
        flipped[index] ^= 1;
        check_nothing_wrong_is_given(&pair, &delta, &flipped);
    }
}

#[test]
fn a_reader_that_has_failed_gives_nothing_more() {
    let mut pair = of_several_blocks();
    let delta = pair.delta();
    let identity = Identity::of(&pair.base);
    pair.base[0] ^= 1;
    let mut reader = Reader::new(&delta[..], &pair.base[..], identity).unwrap();
    reader.read_to_end(&mut Vec::new()).unwrap_err();
    for _ in 0..5 {
        let error = reader.read(&mut [0; 100]).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidData);
    }
}

/// Operators' folders hold such files, so these bytes must stay readable.
#[test]
fn version_1_is_pinned() {
    let header = [
        b"UGCDELTA\x01\0\0\0".as_slice(),
        b"\xEF\x39\x8E\x4B\x06\0\0\0",
        b"\x07\x18\x55\x30\x44\0\0\0",
        b"\xD8\x1E\x3F\x16",
    ];
    let instructions = [
        b"\x01\x01".as_slice(),
        b"\x00\x02",
        b"\x02\x02XY",
        b"\x04\x02rrrrrrrrrrrrrrrr",
        b"\x04\x01gggggggggggggggg",
        b"\x06\x01",
        b"\x03\x44\x07\x18\x55\x30",
    ];
    let gzip = deflate::gzip_now(&instructions.concat()).bytes;
    let mut delta = [header.concat(), gzip].concat();
    let expected = format!("bcXY{}{}{}", "r".repeat(32), "g".repeat(16), "r".repeat(16));
    assert_eq!(result_of(&delta, b"abcdef"), expected.as_bytes());

    let other_base = error_of(&delta, b"abcdeg");
    assert!(matches!(other_base, DeltaError::OtherBase { .. }));
    delta[8] = 2;
    let version = 2;
    assert_eq!(
        error_of(&delta, b"abcdef"),
        DeltaError::UnknownVersion { version }
    );
}

#[test]
fn a_span_that_goes_back_in_the_base_is_stored_as_it_is() {
    let mut pair = Pair::of(&[Part::InBoth(50)]);
    pair.add_span(&pair.base.clone(), Origin::Base(0));
    assert_eq!(result_of(&pair.delta(), &pair.base), pair.result);
}

#[test]
fn a_long_part_of_the_base_is_passed_over_in_many_calls() {
    let pair = Pair::of(&[Part::OnlyInBase(1 << 20), Part::InBoth(10)]);
    let delta = pair.delta();
    let mut reader = Reader::new(&delta[..], &pair.base[..], Identity::of(&pair.base)).unwrap();
    let mut result = [0; 10];
    let mut interruptions = 0;
    while let Err(error) = reader.read(&mut result) {
        assert_eq!(error.kind(), ErrorKind::Interrupted);
        interruptions += 1;
    }
    assert_eq!(interruptions, 16);
    assert_eq!(pair.result, result);
}

fn make_with_delta(bench: &Bench, source: &[u8], changes: &str, threads: usize) -> ModelFiles {
    let settings = settings(changes);
    let threads = Threads::new(threads);
    let form = UnlitForm::Delta;
    make::model_with_unlit_form(&bench.library, source, 1, &settings, form, &threads).unwrap()
}

/// The delta must give the whole unlit file, and take under a tenth of the files' bytes.
#[track_caller]
fn check_unlit_delta(bench: &Bench, what: &str, source: &[u8], changes: &str) {
    let whole = bench.try_make(source, changes).unwrap();
    let made = make_with_delta(bench, source, changes, 2);
    assert!(made.nif.gzip == whole.nif.gzip, "{what}: the lit file");
    let unlit = result_of(&made.unlit_nif, &inflate(&made.nif.gzip));
    assert!(unlit == inflate(&whole.unlit_nif), "{what}: the unlit file");

    let delta_bytes = made.unlit_nif.len();
    let other_bytes = made.nif.gzip.len() + made.icon.png.len() + made.icon.dds.gzip.len();
    assert!(
        10 * delta_bytes < delta_bytes + other_bytes,
        "{what}: {delta_bytes} bytes beside {other_bytes}"
    );
}

#[test]
fn the_unlit_mesh_is_a_small_delta_against_the_lit_one() {
    let bench = Bench::new();
    let finishes = saved(&models::finishes());
    for changes in [
        "",
        "lods=0",
        "lods=1,2,3",
        "bake_ao=0",
        "combine_transparent=1 glitter_size=1",
    ] {
        check_unlit_delta(&bench, changes, &finishes, changes);
    }
    for (what, model) in [
        ("a house", models::house()),
        ("a town", models::town(300)),
        ("one brick", scattered(1, RED, 1.0)),
        ("a cloud of glass", scattered(1000, CLEAR, 100.0)),
        ("glitter", baseplates(1, CLEAR_GLITTER)),
    ] {
        check_unlit_delta(&bench, what, &saved(&model), "");
    }
}

#[test]
fn the_delta_is_the_same_on_any_number_of_threads() {
    let bench = Bench::new();
    let source = saved(&models::house());
    let alone = make_with_delta(&bench, &source, "", 1);
    let shared = make_with_delta(&bench, &source, "", 3);
    assert!(alone.unlit_nif == shared.unlit_nif);
}

#[test]
fn the_unlit_mesh_of_a_real_model_is_a_small_delta() {
    let Some(data) = real_data() else { return };
    let bench = Bench::real(&data);
    for file in [
        "forms/ldd43-zip-all-colors.lxf",
        "forms/ldd43-zip-transparent.lxf",
        "bench/0225-closed-box.lxfml",
        "bench/1095-hall-transparent.lxfml",
    ] {
        let source = fs::read(data.join("models").join(file)).unwrap();
        check_unlit_delta(&bench, file, &source, "");
    }
}
