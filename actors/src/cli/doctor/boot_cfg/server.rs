//! This server as a client must address it, and the `boot.cfg` lines that say so.

use std::net::IpAddr;

use super::keys::{DATA_CENTER_ID, SERVER_DIR, SERVER_IP, SERVER_PORT, USE_3D_SERVICES};
use crate::settings::Settings;

pub struct Server {
    /// `None` if no setting tells by which address players reach this machine.
    pub host: Option<String>,
    pub port: u16,
    pub client_path: String,
    pub makes_physics: bool,
    /// Whether the worlds tell clients without 3D services of our files.
    pub worlds_answer: bool,
}

impl Server {
    pub(crate) fn of(settings: &Settings, worlds_answer: bool) -> Self {
        Self {
            host: host_for_players(settings),
            port: settings.server.port,
            client_path: format!("/{}", settings.server.client_path.trim_matches('/')),
            makes_physics: settings.make.model.make_physics,
            worlds_answer,
        }
    }

    /// The number before each value is its type: 0 is text, 1 an integer and 7 a flag.
    pub fn lines(&self) -> Vec<String> {
        let mut lines = vec![
            self.services_line(),
            self.host_line(),
            self.port_line(),
            self.folder_line(),
        ];
        if self.needs_3d_services() {
            lines.push(Self::data_center_line());
        }
        lines
    }

    fn needs_3d_services(&self) -> bool {
        self.makes_physics && !self.worlds_answer
    }

    pub(super) fn services_line(&self) -> String {
        format!(
            "{USE_3D_SERVICES}=7:{},",
            u8::from(self.needs_3d_services())
        )
    }

    pub(super) fn data_center_line() -> String {
        format!("{DATA_CENTER_ID}=1:150,")
    }

    pub(super) fn host_line(&self) -> String {
        let host = self.host.as_deref().unwrap_or("<this machine's address>");
        format!("{SERVER_IP}=0:{host},")
    }

    pub(super) fn port_line(&self) -> String {
        format!("{SERVER_PORT}=1:{},", self.port)
    }

    pub(super) fn folder_line(&self) -> String {
        format!("{SERVER_DIR}=0:{},", self.client_path)
    }

    /// Whether nothing speaks against `host` being this machine.
    pub(super) fn may_be_at(&self, host: &str) -> bool {
        let Some(ours) = &self.host else {
            return true;
        };
        host.eq_ignore_ascii_case(ours) || (is_local(host) && is_local(ours))
    }
}

fn host_for_players(settings: &Settings) -> Option<String> {
    // DLU's other servers give players this address.
    if let Some(external_ip) = settings.sources.find("external_ip")
        && !external_ip.value.is_empty()
    {
        return Some(external_ip.value);
    }
    let listen_ip = settings.server.listen_ip;
    if listen_ip.is_unspecified() {
        return None;
    }
    Some(listen_ip.to_string())
}

pub fn is_local(host: &str) -> bool {
    let address = host.parse::<IpAddr>();
    host.eq_ignore_ascii_case("localhost") || address.is_ok_and(|address| address.is_loopback())
}
