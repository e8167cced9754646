//! Bytes as text.

use ugc_core::formats::text::{decode, latin1};

#[test]
fn a_byte_that_is_not_utf_8_spoils_only_itself() {
    let bytes = [b"# caf\xE9\n", "folder=ugc-größe\n".as_bytes()].concat();
    assert_eq!(decode(&bytes), "# caf\u{fffd}\nfolder=ugc-größe\n");
}

#[test]
fn a_byte_order_mark_chooses_the_encoding_and_is_dropped() {
    let marked = "\u{feff}größe";
    let little_endian: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big_endian: Vec<u8> = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for bytes in [marked.as_bytes(), &little_endian, &big_endian] {
        assert_eq!(decode(bytes), "größe", "{bytes:02x?}");
    }
}

#[test]
fn latin_1_gives_each_byte_the_character_of_its_number() {
    assert_eq!(latin1(b"a\x80\xE9\xFF"), "a\u{80}\u{e9}\u{ff}");
}
