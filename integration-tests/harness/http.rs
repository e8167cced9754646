//! An HTTP client that sends exactly what it is given, odd paths included.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpStream};

use serde_json::Value;
use socket2::{Domain, Socket, Type};
use ugc_core::formats::text;

use super::{WAIT_TIMEOUT, wait_for};

/// A name and a value.
pub type Header<'a> = (&'a str, &'a str);

pub const JSON_BODY: Header = ("Content-Type", "application/json");

pub fn get(port: u16, path: &str) -> Answer {
    request(port, "GET", path, &[], b"")
}

pub fn post_json(port: u16, path: &str, body: &Value) -> Answer {
    let body = body.to_string();
    request(port, "POST", path, &[JSON_BODY], body.as_bytes())
}

pub fn request(port: u16, method: &str, path: &str, headers: &[Header], body: &[u8]) -> Answer {
    let mut connection = send(port, method, path, headers, body);
    let mut answer = read_head(&mut connection);
    // Answers come with their length and as they are, which is all that the game client can read.
    assert_eq!(answer.header("transfer-encoding"), "");
    assert_eq!(answer.header("content-encoding"), "");
    if method != "HEAD" {
        let length = answer.header("content-length").parse().unwrap_or(0);
        answer.body = vec![0; length];
        connection.read_exact(&mut answer.body).unwrap();
    }
    answer
}

/// An answer that may be sent in chunks. `None` if it is cut off.
pub fn get_streamed(port: u16, path: &str, headers: &[Header]) -> Option<Answer> {
    let mut connection = send(port, "GET", path, headers, b"");
    let mut answer = read_head(&mut connection);
    if answer.header("transfer-encoding") != "chunked" {
        answer.body = vec![0; answer.header("content-length").parse().unwrap_or(0)];
        connection.read_exact(&mut answer.body).ok()?;
        return Some(answer);
    }
    answer.body = read_chunks(connection)?;
    Some(answer)
}

/// `None` if the connection ends before the last chunk.
pub fn read_chunks(mut connection: BufReader<TcpStream>) -> Option<Vec<u8>> {
    let mut body = Vec::new();
    loop {
        let mut line = String::new();
        connection.read_line(&mut line).ok()?;
        let length = usize::from_str_radix(line.trim(), 16).ok()?;
        if length == 0 {
            return Some(body);
        }
        let mut chunk = vec![0; length + "\r\n".len()];
        connection.read_exact(&mut chunk).ok()?;
        body.extend(&chunk[..length]);
    }
}

/// As a game client does.
#[track_caller]
pub fn ask_again_after_408(what: &str, ask: impl Fn() -> Answer) -> Answer {
    wait_for(what, || {
        let answer = ask();
        (answer.status != 408).then_some(answer)
    })
}

/// Sends a request on a new connection, adding `Host` and `Content-Length` unless they are given.
pub fn send(
    port: u16,
    method: &str,
    path: &str,
    headers: &[Header],
    body: &[u8],
) -> BufReader<TcpStream> {
    let stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
    send_on(stream, method, path, headers, body)
}

/// A connection from that loopback address, which takes little of a download until it is read.
/// Only Linux has all of 127.0.0.0/8 without being set up.
pub fn connect_from(address: Ipv4Addr, port: u16) -> TcpStream {
    let socket = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
    socket.set_recv_buffer_size(4096).unwrap();
    socket.set_tcp_mss(536).unwrap();
    socket.bind(&SocketAddr::from((address, 0)).into()).unwrap();
    let server = SocketAddr::from((Ipv4Addr::LOCALHOST, port));
    socket.connect(&server.into()).unwrap();
    socket.into()
}

/// As [`send`], on a connection that is open.
pub fn send_on(
    mut stream: TcpStream,
    method: &str,
    path: &str,
    headers: &[Header],
    body: &[u8],
) -> BufReader<TcpStream> {
    let port = stream.peer_addr().unwrap().port();
    let is_given = |wanted: &str| headers.iter().any(|(name, _)| *name == wanted);
    let mut head = format!("{method} {path} HTTP/1.1\r\n");
    if !is_given("Host") {
        head += &format!("Host: 127.0.0.1:{port}\r\n");
    }
    if !is_given("Content-Length") {
        head += &format!("Content-Length: {}\r\n", body.len());
    }
    for (name, value) in headers {
        head += &format!("{name}: {value}\r\n");
    }
    head += "\r\n";

    stream.set_read_timeout(Some(WAIT_TIMEOUT)).unwrap();
    // In one write, since a server that refuses the head may close the connection at once.
    stream.write_all(&[head.as_bytes(), body].concat()).unwrap();
    BufReader::new(stream)
}

/// Leaves the body in the connection.
pub fn read_head(connection: &mut BufReader<TcpStream>) -> Answer {
    let mut lines = connection.lines().map(Result::unwrap);
    let status_line = lines.next().expect("the connection was closed");
    let status = status_line.split(' ').nth(1).unwrap().parse().unwrap();
    Answer {
        status,
        header_lines: lines.take_while(|line| !line.is_empty()).collect(),
        body: Vec::new(),
    }
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    header_lines: Vec<String>,
    pub body: Vec<u8>,
}

impl Answer {
    /// Empty if the answer lacks it.
    pub fn header(&self, wanted: &str) -> &str {
        for line in &self.header_lines {
            let (name, value) = line.split_once(':').unwrap();
            if name.eq_ignore_ascii_case(wanted) {
                return value.trim();
            }
        }
        ""
    }

    pub fn text(&self) -> String {
        text::decode(&self.body).into_owned()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_slice(&self.body) {
            Ok(document) => document,
            Err(error) => panic!("{error}: {} {}", self.status, self.text()),
        }
    }
}

/// The field `id` of a JSON object. Ids are sent as text, since they pass what JavaScript holds.
pub fn id_of(object: &Value) -> i64 {
    object["id"].as_str().unwrap().parse().unwrap()
}
