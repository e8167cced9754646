//! Every parser of the core. The first byte picks one; `UGC_FUZZ_SEEDS=<folder>` first writes a sample of each there.
#![no_main]

#[path = "../core_parsers.rs"]
#[expect(dead_code, reason = "some fields are for the property tests")]
mod listed;

use listed::PARSERS;

fn write_seeds() {
    let Some(folder) = std::env::var_os("UGC_FUZZ_SEEDS") else {
        return;
    };
    for (index, parser) in (0..).zip(PARSERS.iter()) {
        std::fs::write(
            std::path::Path::new(&folder).join(parser.name),
            [&[index], &parser.sample[..]].concat(),
        )
        .unwrap();
    }
}

libfuzzer_sys::fuzz_target!(init: write_seeds(), |input: &[u8]| {
    if let Some((choice, bytes)) = input.split_first() {
        (PARSERS[usize::from(*choice) % PARSERS.len()].accepts)(bytes);
    }
});
