//! Every parser against every truncation of a good file, and against damage. The fuzz target takes
//! it from there.

use std::panic;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

use crate::requirements::seeded;

#[path = "../../fuzz/core_parsers.rs"]
mod listed;

#[test]
fn each_parser_takes_its_sample_and_survives_every_truncation() {
    for parser in listed::PARSERS.iter() {
        let listed::Parser {
            name,
            sample,
            whole_prefixes,
            accepts,
        } = parser;
        assert!(accepts(sample), "{name} refused its sample");
        let accepted: Vec<usize> = (0..sample.len())
            .filter(|&length| accepts(&sample[..length]))
            .collect();
        assert!(
            accepted.len() <= *whole_prefixes,
            "{name} took its sample cut to {accepted:?} bytes"
        );
    }
}

/// A place and a byte to put there. The extremes are the likeliest to overflow a count.
fn any_flip() -> impl Strategy<Value = (Index, u8)> {
    (any::<Index>(), prop_oneof![Just(0), Just(255), any::<u8>()])
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn no_parser_panics_on_flipped_bytes(flips in vec(any_flip(), 1..6)) {
        for parser in listed::PARSERS.iter() {
            let mut damaged = parser.sample.clone();
            for (place, byte) in &flips {
                *place.get_mut(&mut damaged) = *byte;
            }
            let outcome = panic::catch_unwind(|| (parser.accepts)(&damaged));
            prop_assert!(outcome.is_ok(), "{} panicked", parser.name);
        }
    }
}
