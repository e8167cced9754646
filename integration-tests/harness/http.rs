//! An HTTP client that sends exactly what it is given, odd paths included.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use serde_json::Value;

use super::wait_for;

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Answer {
    pub fn header(&self, name: &str) -> &str {
        self.headers
            .iter()
            .find(|(own, _)| own.eq_ignore_ascii_case(name))
            .map_or("", |(_, value)| value)
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body)
            .unwrap_or_else(|_| panic!("{} {}", self.status, self.text()))
    }
}

/// Sends the request and reads the head of the answer; the body is left in the reader.
pub fn begin(
    port: u16,
    method: &str,
    path: &str,
    headers: &[(&str, &str)],
    body: &[u8],
) -> (Answer, BufReader<TcpStream>) {
    let mut stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
    stream
        .set_read_timeout(Some(Duration::from_secs(90)))
        .unwrap();
    let (host, length) = (format!("127.0.0.1:{port}"), body.len().to_string());
    let defaults = [("Host", host.as_str()), ("Content-Length", &length)]
        .into_iter()
        .filter(|(name, _)| headers.iter().all(|(own, _)| own != name));
    let lines: String = defaults
        .chain(headers.iter().copied())
        .map(|(name, value)| format!("{name}: {value}\r\n"))
        .collect();
    stream
        .write_all(
            &[
                format!("{method} {path} HTTP/1.1\r\n{lines}\r\n").as_bytes(),
                body,
            ]
            .concat(),
        )
        .unwrap();
    let mut reader = BufReader::new(stream);
    let head: Vec<String> = reader
        .by_ref()
        .lines()
        .map(Result::unwrap)
        .take_while(|line| !line.is_empty())
        .collect();
    let headers = head[1..]
        .iter()
        .map(|line| line.split_once(':').unwrap())
        .map(|(name, value)| (name.into(), value.trim().into()))
        .collect();
    (
        Answer {
            status: head[0][9..12].parse().unwrap(),
            headers,
            body: Vec::new(),
        },
        reader,
    )
}

pub fn request(
    port: u16,
    method: &str,
    path: &str,
    headers: &[(&str, &str)],
    body: &[u8],
) -> Answer {
    let (mut answer, mut reader) = begin(port, method, path, headers, body);
    assert_eq!(
        (
            answer.header("transfer-encoding"),
            answer.header("content-encoding")
        ),
        ("", "")
    );
    answer.body = vec![
        0;
        if method == "HEAD" {
            0
        } else {
            answer.header("content-length").parse().unwrap_or(0)
        }
    ];
    reader.read_exact(&mut answer.body).unwrap();
    answer
}

pub fn get(port: u16, path: &str) -> Answer {
    request(port, "GET", path, &[], b"")
}

pub fn post_json(port: u16, path: &str, body: &Value) -> Answer {
    request(
        port,
        "POST",
        path,
        &[("Content-Type", "application/json")],
        body.to_string().as_bytes(),
    )
}

/// As a game client does.
#[track_caller]
pub fn ask_again_after_408(what: &str, ask: impl Fn() -> Answer) -> Answer {
    wait_for(what, || {
        let answer = ask();
        (answer.status != 408).then_some(answer)
    })
}
