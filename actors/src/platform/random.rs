//! Ids and secrets, from the system's random numbers.

/// Above 0, since a minus sign separates the fields in some names, and 0 often means none.
pub fn id() -> i64 {
    let number = getrandom::u64().expect("the system has random numbers");
    ((number >> 1) as i64).max(1)
}

/// That many random bytes, as twice as many hexadecimal digits.
pub fn hex_of(byte_count: usize) -> String {
    let mut bytes = vec![0; byte_count];
    getrandom::fill(&mut bytes).expect("the system has random numbers");
    hex::encode(bytes)
}
