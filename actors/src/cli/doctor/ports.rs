//! Whether the server can have its two ports, and whether players can reach it.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpStream};
use std::time::Duration;

use ugc_core::formats::text;

use super::Findings;
use super::boot_cfg::is_local;
use crate::http::Port;
use crate::settings::Settings;

const STATUS_REQUEST: &str = "GET /status HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n";
const STATUS_TIMEOUT: Duration = Duration::from_secs(2);
const MAX_STATUS_BYTES: u64 = 1 << 20;
/// A field of `/status` that tells a UGC server from other programs.
const STATUS_FIELD: &str = "\"storedBytes\"";

pub fn check(settings: &Settings, findings: &mut Findings) {
    if !settings.machines.role.serves() {
        return check_console(settings, &PublicPort::Free, findings);
    }
    let address = SocketAddr::new(settings.server.listen_ip, settings.server.port);
    let public_port = PublicPort::probe(address);
    check_public_port(address, &public_port, findings);
    check_reach(settings, findings);
    check_console(settings, &public_port, findings);
}

enum PublicPort {
    Free,
    HeldByUgcServer,
    HeldByOtherProgram,
    Forbidden,
    Unusable(io::Error),
}

impl PublicPort {
    fn probe(address: SocketAddr) -> Self {
        let Err(error) = Port::bind(address) else {
            return Self::Free;
        };
        match error.kind() {
            ErrorKind::AddrInUse if answers_as_ugc_server(address) => Self::HeldByUgcServer,
            ErrorKind::AddrInUse => Self::HeldByOtherProgram,
            ErrorKind::PermissionDenied => Self::Forbidden,
            _ => Self::Unusable(error),
        }
    }
}

fn check_public_port(address: SocketAddr, port: &PublicPort, findings: &mut Findings) {
    const KEY: &str = "port";
    match port {
        PublicPort::Free => findings.ok(KEY, format!("{address} is free")),
        PublicPort::HeldByUgcServer => {
            let message = format!(
                "a UGC server is already running on {address}; stop it before starting another"
            );
            findings.warning(KEY, message);
        }
        PublicPort::HeldByOtherProgram => {
            let message = format!("another program has {address}; stop it, or set another port");
            findings.error(KEY, message);
        }
        PublicPort::Forbidden => {
            let message = format!("this user may not listen on {address}; set a port above 1023");
            findings.error(KEY, message);
        }
        PublicPort::Unusable(error) => {
            let message = format!(
                "cannot listen on {address}: {error}; set 0.0.0.0, or an address that this machine \
                 has"
            );
            findings.error("listen_ip", message);
        }
    }
}

fn check_reach(settings: &Settings, findings: &mut Findings) {
    if settings.server.listen_ip.is_loopback() {
        let message =
            "only players on this machine can download; set 0.0.0.0 unless a proxy is in front";
        findings.warning("listen_ip", message);
    }
    let external_ip = settings.sources.find("external_ip");
    if external_ip.is_some_and(|found| is_local(&found.value)) {
        let message = "the boot.cfg lines work only on this machine; other players need its public \
                       address, here and in UGCSERVERIP";
        findings.warning("external_ip", message);
    }
}

fn check_console(settings: &Settings, public_port: &PublicPort, findings: &mut Findings) {
    const KEY: &str = "console_listen";
    if let Err(error) = settings.check_console() {
        findings.error(error.setting(), &error);
        return;
    }
    let Some(console) = settings.server.console_listen else {
        findings.ok(KEY, "the console is off");
        return;
    };
    // Port 0 stands for any free one.
    if console.port() == settings.server.port && console.port() != 0 {
        findings.error(KEY, format!("{console} is the public port; set another"));
        return;
    }
    // A server that is running has its console's port too.
    let is_running = matches!(public_port, PublicPort::HeldByUgcServer);
    match Port::bind(console) {
        Err(error) if !is_running => {
            let message = format!(
                "cannot listen on {console} ({error}), so there will be no console; set another \
                 port"
            );
            findings.warning(KEY, message);
        }
        _ => findings.ok(KEY, format!("the console is at http://{console}/")),
    }
}

/// Asks whatever has our own port, on this machine, for `/status`.
fn answers_as_ugc_server(mut address: SocketAddr) -> bool {
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    let mut answer = Vec::new();
    // Whatever arrived before an error or the timeout is all there is to judge by.
    let _ = read_status(address, &mut answer);
    text::decode(&answer).contains(STATUS_FIELD)
}

fn read_status(address: SocketAddr, answer: &mut Vec<u8>) -> io::Result<()> {
    let mut stream = TcpStream::connect_timeout(&address, STATUS_TIMEOUT)?;
    stream.set_read_timeout(Some(STATUS_TIMEOUT))?;
    stream.write_all(STATUS_REQUEST.as_bytes())?;
    stream.take(MAX_STATUS_BYTES).read_to_end(answer)?;
    Ok(())
}
