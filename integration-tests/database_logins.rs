//! Logging in to MariaDB: encryption, login methods, and passwords with spaces.

use std::process::Command;

use crate::harness::{ID, Row, Site, assert_contains, find_program};
use crate::requirements::or_skip;

/// The server ends by itself, and both it and the doctor say these words.
#[track_caller]
fn assert_is_a_mistake(site: &Site, words: &[&str]) {
    let server = site.run(&[]);
    server.assert_code(1);
    let doctor = site.run(&["doctor"]);
    doctor.assert_code(1);
    for words in words {
        assert_contains(&server.errors, words);
        assert_contains(&doctor.output, words);
    }
}

#[track_caller]
fn assert_logs_in(site: &Site) {
    site.run(&["doctor"]).assert_code(0);
}

/// Returns MariaDB's options for a new key and a certificate of X.509 version 1 or 3.
fn certificate(site: &Site, version: u8) -> Option<Vec<String>> {
    let openssl = or_skip(find_program("openssl"), "openssl")?;
    let run = |line: &str| {
        let mut command = Command::new(&openssl);
        command.current_dir(site.path("")).args(line.split(' '));
        let ran = command.output().unwrap();
        assert!(ran.status.success(), "{ran:?}");
        String::from_utf8(ran.stdout).unwrap()
    };
    let request = "req -newkey rsa:2048 -nodes -subj /CN=database -keyout key.pem";
    if version == 3 {
        run(&format!("{request} -x509 -out certificate.pem"));
    } else {
        run(&format!("{request} -out request.pem"));
        run("x509 -req -in request.pem -signkey key.pem -out certificate.pem");
    }
    // From version 3.2 on, OpenSSL has to be asked for the old kind.
    let describe = "x509 -in certificate.pem -noout -text";
    if !run(describe).contains(&format!("Version: {version}")) {
        run(&format!("{request} -x509v1 -out certificate.pem"));
    }
    assert_contains(&run(describe), &format!("Version: {version}"));
    Some(vec![
        format!("--ssl-key={}", site.path("key.pem").display()),
        format!("--ssl-cert={}", site.path("certificate.pem").display()),
    ])
}

#[test]
fn mysql_tls_chooses_the_encryption_and_is_named_when_that_fails() {
    let Some(mut site) = Site::mariadb() else {
        return;
    };
    site.db.add_brick(ID);
    site.db.restart_engine_with(&["--skip-ssl".to_owned()]);
    site.configure("mysql_tls=on");
    assert_is_a_mistake(&site, &["mysql_tls: no encrypted connection"]);

    let Some(options) = certificate(&site, 3) else {
        return;
    };
    site.db.restart_engine_with(&options);
    site.db.execute("ALTER USER 'dlu'@'localhost' REQUIRE SSL");
    for mode in ["", "mysql_tls=on", "mysql_tls=Required"] {
        site.configure(mode);
        assert_logs_in(&site);
    }
    site.configure("mysql_tls=off");
    assert_is_a_mistake(&site, &["refused the login", "mysql_tls=off"]);
    site.db.execute("ALTER USER 'dlu'@'localhost' REQUIRE NONE");

    let options = certificate(&site, 1).unwrap();
    site.db.restart_engine_with(&options);
    site.configure("");
    assert_is_a_mistake(&site, &["Set mysql_tls=off", "version 3 certificate"]);
    site.configure("mysql_tls=off");
    site.make_all(&[]);
    assert_eq!(site.db.row(ID), Row::MADE);
}

#[test]
fn a_login_method_that_we_lack_is_a_mistake_and_no_outage() {
    let Some(site) = Site::mariadb() else {
        return;
    };
    site.db.execute("INSTALL SONAME 'auth_ed25519'");
    site.db
        .execute("ALTER USER 'dlu'@'localhost' IDENTIFIED VIA ed25519 USING PASSWORD('other')");
    assert_is_a_mistake(
        &site,
        &["mysql_username", "ed25519", "mysql_native_password"],
    );
}

#[test]
fn a_password_works_with_the_spaces_around_it_and_without() {
    let Some(site) = Site::mariadb() else {
        return;
    };
    let set_password = |password: &str| {
        let statement = format!("ALTER USER 'dlu'@'localhost' IDENTIFIED BY '{password}'");
        site.db.execute(&statement);
    };
    set_password(" two words ");
    site.configure_lines("mysql_password= two words \r");
    assert_logs_in(&site);
    site.configure_lines("mysql_password=two words");
    assert_is_a_mistake(&site, &["refused the login"]);
    let mut doctor = site.command();
    doctor.arg("doctor").env("MYSQL_PASSWORD", " two words ");
    assert!(doctor.output().unwrap().status.success());

    set_password("two words");
    for line in ["mysql_password= two words ", "mysql_password = two words"] {
        site.configure_lines(line);
        assert_logs_in(&site);
    }
}
