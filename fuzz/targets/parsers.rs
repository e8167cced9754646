//! Every parser of the core. The input's first byte picks one.
//!
//! With `UGC_FUZZ_SEEDS=<folder>`, a sample for each parser is first written to that folder.
#![no_main]

#[path = "../core_parsers.rs"]
mod listed;

use std::path::Path;
use std::{env, fs};

use listed::PARSERS;

libfuzzer_sys::fuzz_target!(init: write_seeds(), |input: &[u8]| parse(input));

fn parse(input: &[u8]) {
    let Some((&choice, bytes)) = input.split_first() else {
        return;
    };
    let parser = &PARSERS[usize::from(choice) % PARSERS.len()];
    (parser.accepts)(bytes);
}

fn write_seeds() {
    let Some(folder) = env::var_os("UGC_FUZZ_SEEDS") else {
        return;
    };
    for (choice, parser) in (0..).zip(PARSERS.iter()) {
        let mut seed = vec![choice];
        seed.extend(&parser.sample);
        fs::write(Path::new(&folder).join(parser.name), seed).unwrap();
    }
}
