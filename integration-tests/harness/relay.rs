//! A TCP relay between the server and MariaDB, in which one connection can be made to go silent.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread;

pub struct Relay {
    pub port: u16,
    trigger: Arc<Trigger>,
}

/// The words that silence the next connection on which they are sent.
type Trigger = Mutex<Option<&'static str>>;

impl Relay {
    pub fn to(target_port: u16) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let relay = Self {
            port: listener.local_addr().unwrap().port(),
            trigger: Arc::default(),
        };
        let trigger = relay.trigger.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                if let Ok(target) = TcpStream::connect(("127.0.0.1", target_port)) {
                    relay_both_ways(client, target, trigger.clone());
                }
            }
        });
        relay
    }

    /// From those words on nothing passes, not even a close, as when a firewall forgets the
    /// connection. They must be new to it, since a statement's text is sent only once.
    pub fn go_silent_at(&self, words: &'static str) {
        *self.trigger.lock().unwrap() = Some(words);
    }

    pub fn has_gone_silent(&self) -> bool {
        self.trigger.lock().unwrap().is_none()
    }
}

fn relay_both_ways(client: TcpStream, target: TcpStream, trigger: Arc<Trigger>) {
    let is_silent = Arc::new(AtomicBool::new(false));
    let answers = Direction {
        from: target.try_clone().unwrap(),
        to: client.try_clone().unwrap(),
        is_silent: is_silent.clone(),
    };
    let requests = Direction {
        from: client,
        to: target,
        is_silent,
    };
    thread::spawn(move || answers.relay(&Trigger::default()));
    thread::spawn(move || requests.relay(&trigger));
}

struct Direction {
    from: TcpStream,
    to: TcpStream,
    is_silent: Arc<AtomicBool>,
}

impl Direction {
    /// The other direction keeps both sockets open until its own end has closed too.
    fn relay(mut self, trigger: &Trigger) {
        self.to.set_nodelay(true).unwrap();
        let mut buffer = vec![0; 1 << 16];
        while let Ok(length @ 1..) = self.from.read(&mut buffer) {
            let bytes = &buffer[..length];
            let is_sent = |words: &mut &str| String::from_utf8_lossy(bytes).contains(*words);
            if trigger.lock().unwrap().take_if(is_sent).is_some() {
                self.is_silent.store(true, SeqCst);
            }
            if !self.is_silent.load(SeqCst) && self.to.write_all(bytes).is_err() {
                break;
            }
        }
        if !self.is_silent.load(SeqCst) {
            let _ = self.to.shutdown(Shutdown::Both);
        }
    }
}
