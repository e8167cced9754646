//! nginx on one of our example files, with only its addresses and folders changed.

use std::net::TcpStream;
use std::process::{Command, Stdio};

use super::process::Process;
use super::{Site, find_program, free_port, wait_until};
use crate::requirements::or_skip;

pub struct Nginx {
    pub port: u16,
    _process: Process,
}

impl Nginx {
    /// Its folders are `mirror` and `nginx` in the site's. `None` if nginx is not installed.
    pub fn start(example: &str, site: &Site, server_port: u16) -> Option<Self> {
        let program = or_skip(find_program("nginx"), "nginx")?;
        let port = free_port();
        let path = |name: &str| site.path(name).display().to_string();
        let example = example
            .replace("127.0.0.1:2008", &format!("127.0.0.1:{server_port}"))
            .replace("127.0.0.1:8081", &format!("127.0.0.1:{}", free_port()))
            .replace("listen 8080", &format!("listen 127.0.0.1:{port}"))
            .replace("/srv/ugc-mirror", &path("mirror"))
            .replace("/var/cache/ugc-nginx", &path("nginx/cache"));
        let temporary_folders = ["client_body", "proxy", "fastcgi", "scgi", "uwsgi"]
            .map(|kind| format!("{kind}_temp_path temporary;"))
            .concat();
        // One process, so that it keeps our user and ends with one signal.
        let config = format!(
            "daemon off; master_process off; user root; pid nginx.pid; events {{}}
             http {{ access_log off; {temporary_folders}\n{example} }}"
        );
        site.write("nginx/nginx.conf", config);
        let mut command = Command::new(program);
        command
            .args(["-p", &path("nginx"), "-c", "nginx.conf", "-e", "error.log"])
            .stdout(Stdio::null());
        let process = Process::spawn(&mut command);
        wait_until("nginx", || TcpStream::connect(("127.0.0.1", port)).is_ok());
        Some(Self {
            port,
            _process: process,
        })
    }
}
