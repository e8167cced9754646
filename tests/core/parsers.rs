//! Every parser against every truncation of a good file, and against damage. The fuzz target takes it from there.

use proptest::prelude::*;

use crate::requirements::seeded;

#[path = "../../fuzz/core_parsers.rs"]
mod listed;

#[test]
fn each_parser_takes_its_sample_and_survives_every_truncation() {
    for parser in listed::PARSERS.iter() {
        assert!(
            (parser.accepts)(&parser.sample),
            "{} refused its sample",
            parser.name
        );
        let accepted: Vec<usize> = (0..parser.sample.len())
            .filter(|&length| (parser.accepts)(&parser.sample[..length]))
            .collect();
        assert!(
            accepted.len() <= parser.whole_prefixes,
            "{} took its sample cut to {accepted:?} bytes",
            parser.name
        );
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn no_parser_panics_on_flipped_bytes(flips in prop::collection::vec((any::<prop::sample::Index>(), prop_oneof![Just(0u8), Just(255), any::<u8>()]), 1..6)) {
        for parser in listed::PARSERS.iter() {
            let mut damaged = parser.sample.clone();
            flips.iter().for_each(|(index, byte)| *index.get_mut(&mut damaged) = *byte);
            prop_assert!(std::panic::catch_unwind(|| (parser.accepts)(&damaged)).is_ok(), "{}", parser.name);
        }
    }
}
