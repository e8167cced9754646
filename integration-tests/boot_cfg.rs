//! The doctor on players' `boot.cfg` files, and its corrected copies.

use proptest::prelude::*;
use ugc_server::boot_cfg::{self, Findings, Level};

use crate::harness::{Diagnosis, Site, assert_contains, assert_lacks};
use crate::requirements::seeded;

const FIX: &str = "doctor --json --boot-cfg boot.cfg --fix";
const GOOD: &str = "\
UGCUSE3DSERVICES=7:0,\r
UGCSERVERIP=0:203.0.113.5,\r
UGCSERVERPORT=1:0,\r
UGCSERVERDIR=0:/ugc,\r
";

/// Its port is 0, and players reach it at the address in [`GOOD`].
fn site() -> Site {
    let site = Site::sqlite();
    let shared = format!("external_ip=203.0.113.5\n{}", site.db.settings);
    site.write("sharedconfig.ini", shared);
    site
}

fn diagnose(site: &Site, content: impl AsRef<[u8]>) -> Diagnosis {
    site.write("boot.cfg", content);
    Diagnosis::of(site, "doctor --json --boot-cfg boot.cfg")
}

/// The doctor gives those errors, and with `--fix` a copy that has none.
#[track_caller]
fn assert_corrected(site: &Site, content: &str, errors: &[&str], expected_copy: &str) {
    let diagnosis = diagnose(site, content);
    for error in errors {
        diagnosis.assert_is(1, error);
    }
    Diagnosis::of(site, FIX).assert_is(0, "wrote boot.fixed.cfg");
    assert_eq!(site.read("boot.cfg"), content.as_bytes());
    assert_eq!(
        String::from_utf8(site.read("boot.fixed.cfg")).unwrap(),
        expected_copy
    );
    std::fs::remove_file(site.path("boot.fixed.cfg")).unwrap();
}

#[test]
fn glued_entries_are_named_and_parted() {
    let site = site();
    assert_corrected(
        &site,
        &format!("# mine\r\nTRACK_DSK_USAGE=7:1{GOOD}"),
        &[
            "error boot.cfg line 2, \"TRACK_DSK_USAGE=7:1UGCUSE3DSERVICES=7:0,\", has two entries",
            "before \"UGCUSE3DSERVICES\"",
            "warning boot.cfg line 1, \"# mine\", is a comment",
        ],
        &format!("TRACK_DSK_USAGE=7:1,\r\n{GOOD}"),
    );
    assert_corrected(
        &site,
        &format!("LOCALE=0:en_US{GOOD}LOGGING=1:100USE_CATALOG=7:1,"),
        &["line 1", "line 5"],
        &format!("LOCALE=0:en_US,\r\n{GOOD}LOGGING=1:100,\r\nUSE_CATALOG=7:1,\r\n"),
    );
    assert_corrected(
        &site,
        &format!("LOCALE=0:en_USAUTHSERVERIP=0:a,\r\n{GOOD}"),
        &["before \"AUTHSERVERIP\""],
        &format!("LOCALE=0:en_US,\r\nAUTHSERVERIP=0:a,\r\n{GOOD}"),
    );
    diagnose(&site, format!("LOCALE=0:en_USNOVEL=1:2,\r\n{GOOD}"));
    Diagnosis::of(&site, FIX).assert_is(1, "which --fix cannot tell from the first value");
    assert!(!site.path("boot.fixed.cfg").exists());

    let url = format!("{GOOD}SIGNUPURL=0:https://example.org/?A=b&c=1:2,A=1:1, B=1:2,");
    diagnose(&site, url).assert_is(0, "as without a UGC server");
}

#[test]
fn a_key_with_two_values_is_named_by_both_lines_and_keeps_the_later() {
    let site = site();
    assert_corrected(
        &site,
        &format!("UGCUSE3DSERVICES=7:1,\r\nUGCSERVERDIR=0:3dservices,\r\n{GOOD}"),
        &[
            "error boot.cfg lines 1 and 3 set \"UGCUSE3DSERVICES\" to \"1\" and to \"0\"",
            "error boot.cfg lines 2 and 6 set \"UGCSERVERDIR\"",
        ],
        GOOD,
    );
    let same_twice = format!("{GOOD}ugcserverdir=0:/ugc,");
    diagnose(&site, same_twice).assert_is(0, "warning boot.cfg lines 4 and 5 both set");
}

#[test]
fn wrong_types_and_values_are_named_and_a_data_center_has_either_type() {
    let site = site();
    let wrong_types = GOOD.replace("IP=0:", "IP=1:").replace("PORT=1:", "PORT=0:");
    assert_corrected(
        &site,
        &wrong_types.replace("DIR=0:", "DIR="),
        &[
            "line 2, \"UGCSERVERIP=1:203.0.113.5,\", gives UGCSERVERIP the type 1",
            "line 3, \"UGCSERVERPORT=0:0,\", gives UGCSERVERPORT the type 0",
            "line 4, \"UGCSERVERDIR=/ugc,\", lacks its type; write UGCSERVERDIR=0:/ugc,",
        ],
        GOOD,
    );
    let without_types = GOOD.replace("=7:", "=").replace("=0:", "=");
    let without_types = without_types.replace("=1:", "=");
    assert_corrected(&site, &without_types, &["line 1", "lacks its type"], GOOD);
    let worded = GOOD.replace("7:0", "7:false");
    assert_corrected(&site, &worded, &["line 1", "is not 0 or 1"], GOOD);

    for (value_type, code) in [(1, 0), (5, 0), (0, 1)] {
        let content = format!("{GOOD}DATACENTERID={value_type}:150,");
        diagnose(&site, content).assert_is(code, "this player");
    }
}

#[test]
fn a_comment_after_a_comma_has_its_own_message() {
    let site = site();
    for comment in [" # ours, port=1", "// ours", "\t; ours,"] {
        let content = GOOD.replacen(",", &format!(",{comment}"), 1);
        assert_lacks(&diagnose(&site, &content).findings, "trailing comma");
        assert_corrected(&site, &content, &["has a comment after its comma"], GOOD);
    }
    assert_corrected(
        &site,
        &format!("SERVERNAME=0:LU, #1,AUTHSERVERIP=0:a,\r\n{GOOD}"),
        &["has a comment after its comma"],
        &format!("SERVERNAME=0:LU,\r\nAUTHSERVERIP=0:a,\r\n{GOOD}"),
    );
    let within_address = GOOD.replace("113.5,", "113.5 # me,");
    assert_corrected(&site, &within_address, &["is nothing to connect to"], GOOD);
    let set_aside = format!("// UGCSERVERIP=0:old,\r\n{GOOD}");
    diagnose(&site, set_aside).assert_is(0, "is a comment");
}

#[test]
fn spaces_and_small_letters_are_understood_and_warned_of() {
    let site = site();
    for odd in [
        "ugcServerDir=0:/ugc,",
        "UGCSERVERDIR = 0: /ugc,",
        "\tUGCSERVERDIR=0:/ugc,",
    ] {
        let content = GOOD.replace("UGCSERVERDIR=0:/ugc,", odd);
        let warning = "which the client may not accept; write \"UGCSERVERDIR=0:/ugc,\"";
        diagnose(&site, &content).assert_is(0, warning);
        assert_corrected(&site, &content, &[], GOOD);
    }
    assert_corrected(&site, &GOOD.replace("7:0,", "7:0, "), &[], GOOD);

    let mistyped = GOOD.replace("UGCSERVERDIR=0", "ugcServerDir=1");
    assert_lacks(&diagnose(&site, &mistyped).findings, "may not accept");
    assert_corrected(&site, &mistyped, &["write UGCSERVERDIR=0:/ugc,"], GOOD);
}

#[test]
fn a_player_who_will_see_no_models_hears_that_beside_the_other_errors() {
    let site = site();
    assert_corrected(
        &site,
        "UGCUSE3DSERVICES=7:1,\nUGCSERVERIP=0:localhost\nUGCSERVERDIR=0:3dservices,\n",
        &[
            "will see no models on properties",
            "error UGCSERVERDIR",
            "line 2, \"UGCSERVERIP=0:localhost\", lacks its trailing comma",
        ],
        "UGCUSE3DSERVICES=7:0,\nUGCSERVERIP=0:203.0.113.5,\nUGCSERVERDIR=0:/ugc,\n\
         UGCSERVERPORT=1:0,\n",
    );
}

#[test]
fn a_copy_is_written_only_where_it_helps_and_loses_nothing() {
    let site = site();
    let fix = |content: &[u8]| {
        site.write("boot.cfg", content);
        Diagnosis::of(&site, FIX)
    };
    fix(GOOD.as_bytes()).assert_is(0, "has written no copy");
    fix(b"port=2008").assert_is(1, "it has no entries");
    fix(&vec![b'\n'; 20_000]).assert_is(1, "over 16 KiB");
    fix(b"SERVERNAME=0:Gr\xf6\xdfe,").assert_is(1, "a byte that is not UTF-8");
    assert!(!site.path("boot.fixed.cfg").exists());

    // The type of a key that is not ours is left to the operator.
    for _ in 0..2 {
        fix(b"LOGGING=100,A=0:b,").assert_is(1, "\"LOGGING=100,A=0:b,\", lacks its type");
    }
    site.write("boot.fixed.cfg", "edited");
    fix(b"A=0:b,").assert_is(1, "boot.fixed.cfg exists and differs");
    assert_eq!(site.read("boot.fixed.cfg"), b"edited");

    let alone = site.run_line("doctor --fix");
    alone.assert_code(1);
    assert_contains(&alone.errors, "--boot-cfg");
}

fn any_entry() -> impl Strategy<Value = String> {
    "(UGCUSE3DSERVICES|UGCSERVERIP|UGCSERVERPORT|UGCSERVERDIR|DATACENTERID|LOCALE| ugcServerDir )=[0157]:\
     (0|1|2008|/ugc|example.org|http://x|)(,\r\n|,\n|\n|,|, # a,b\n|)"
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_corrected_copy_has_no_error_and_needs_no_correction(
        entries in prop::collection::vec(any_entry(), 1..8),
        makes_physics: bool,
    ) {
        let server = boot_cfg::Server {
            host: Some("203.0.113.5".into()),
            port: 2008,
            client_path: "/ugc".into(),
            makes_physics,
            worlds_answer: true,
        };
        let copy = boot_cfg::corrected(entries.concat().as_bytes(), &server).unwrap().text;
        let mut findings = Findings::default();
        boot_cfg::check(copy.as_bytes(), &server, &mut findings);
        prop_assert_eq!(findings.count(Level::Error), 0, "{}", copy);
        let again = boot_cfg::corrected(copy.as_bytes(), &server).unwrap();
        prop_assert_eq!(again.changes, [""; 0]);
    }
}
