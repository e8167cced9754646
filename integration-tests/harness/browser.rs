//! Headless Chromium, driven over WebDriver.

use std::net::TcpStream;
use std::path::Path;
use std::process::{Command, Stdio};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::process::Process;
use super::{find_program, free_port, http, wait_for, wait_until};
use crate::requirements::or_skip;

/// With WebGL in software, and no way to reach anything but loopback.
const CHROMIUM_FLAGS: [&str; 10] = [
    "--headless",
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
    "--disable-quic",
    "--no-first-run",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

pub struct Browser {
    port: u16,
    /// The start of every command's path.
    session: String,
    _driver: Process,
}

impl Browser {
    /// WebDriver's codes for keys.
    pub const ENTER: &str = "\u{e007}";
    pub const ARROW_LEFT: &str = "\u{e012}";
    pub const ARROW_RIGHT: &str = "\u{e014}";
    pub const BACKSPACE: &str = "\u{e003}";
    pub const END: &str = "\u{e010}";
    pub const HOME: &str = "\u{e011}";
    /// It stays down for the keys that follow it.
    pub const SHIFT: &str = "\u{e008}";

    /// `None` if Chromium is not installed.
    pub fn start() -> Option<Self> {
        let programs = find_program("chromium").zip(find_program("chromedriver"));
        let (chromium, chromedriver) = or_skip(programs, "chromium and chromedriver")?;
        let port = free_port();
        let mut command = Command::new(chromedriver);
        command
            .arg(format!("--port={port}"))
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let driver = Process::spawn(&mut command);
        wait_until("chromedriver", || {
            TcpStream::connect(("127.0.0.1", port)).is_ok()
        });

        let session = post(port, "/session", &session_request(&chromium));
        Some(Self {
            port,
            session: format!("/session/{}", session["sessionId"].as_str().unwrap()),
            _driver: driver,
        })
    }

    pub fn open(&self, url: &str) {
        self.call("/url", json!({ "url": url }));
    }

    /// The value of a JavaScript expression. A promise is awaited.
    #[track_caller]
    pub fn evaluate(&self, expression: &str) -> Value {
        let script = format!("return {expression}");
        self.call("/execute/sync", json!({ "script": script, "args": [] }))
    }

    #[track_caller]
    pub fn wait_for_value(&self, expression: &str, expected: Value) {
        wait_until(&format!("{expression} to be {expected}"), || {
            self.evaluate(expression) == expected
        });
    }

    /// All that the page shows. Tabs stand between a table's cells.
    pub fn text(&self) -> String {
        let page = self.evaluate("document.body.innerText");
        page.as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn wait_for_text(&self, text: &str) {
        wait_until(text, || self.text().contains(text));
    }

    #[track_caller]
    pub fn wait_for_end_of_text(&self, text: &str) {
        wait_until(&format!("the end of {text}"), || {
            !self.text().contains(text)
        });
    }

    /// The only cookie that would be sent to that address, as `name=value`.
    pub fn cookie_for(&self, url: &str) -> String {
        let answer = self.call_devtools("Network.getCookies", json!({ "urls": [url] }));
        let [cookie] = &answer["cookies"].as_array().unwrap()[..] else {
            panic!("there is not one cookie in {answer}");
        };
        let field = |name: &str| cookie[name].as_str().unwrap();
        format!("{}={}", field("name"), field("value"))
    }

    /// Requests to these fail from now on. A star stands for any text.
    pub fn block_addresses(&self, patterns: &[&str]) {
        self.call_devtools("Network.enable", json!({}));
        self.call_devtools("Network.setBlockedURLs", json!({ "urls": patterns }));
    }

    /// Downloads go into this folder from now on.
    pub fn save_downloads_in(&self, folder: &Path) {
        let behavior = json!({ "behavior": "allow", "downloadPath": folder });
        self.call_devtools("Browser.setDownloadBehavior", behavior);
    }

    pub fn go_back(&self) {
        self.call("/back", json!({}));
    }

    #[track_caller]
    pub fn click(&self, selector: &str) {
        let element = self.wait_for_element(selector);
        self.call(&format!("/element/{element}/click"), json!({}));
    }

    #[track_caller]
    pub fn press(&self, selector: &str, keys: &str) {
        let element = self.wait_for_element(selector);
        self.call(
            &format!("/element/{element}/value"),
            json!({ "text": keys }),
        );
    }

    pub fn set_screen_size(&self, width: u32, height: u32) {
        let metrics = json!({
            "width": width,
            "height": height,
            "deviceScaleFactor": 1,
            "mobile": false,
        });
        self.call_devtools("Emulation.setDeviceMetricsOverride", metrics);
    }

    pub fn set_color_scheme(&self, scheme: &str) {
        let feature = json!({ "name": "prefers-color-scheme", "value": scheme });
        let media = json!({ "features": [feature] });
        self.call_devtools("Emulation.setEmulatedMedia", media);
    }

    /// A PNG of the page, once its pictures have loaded and it has been drawn at its present size.
    pub fn screenshot(&self) -> Vec<u8> {
        // A picture out of sight may never load.
        let pictures_are_loaded = "[...document.images].every(
            image => image.complete || image.getBoundingClientRect().top > innerHeight)";
        self.wait_for_value(pictures_are_loaded, json!(true));
        // A page hears of its new size in one frame and draws in the next, which is done once a
        // third begins.
        for _ in 0..3 {
            self.evaluate("new Promise(requestAnimationFrame)");
        }
        let picture = self.call_devtools("Page.captureScreenshot", json!({}));
        let encoded = picture["data"].as_str().unwrap();
        BASE64_STANDARD.decode(encoded).unwrap()
    }

    /// The errors in the browser's console.
    pub fn errors(&self) -> Vec<String> {
        let log = self.call("/se/log", json!({ "type": "browser" }));
        let entries = log.as_array().unwrap().iter();
        entries.map(|entry| entry["message"].to_string()).collect()
    }

    /// WebDriver's id for it.
    #[track_caller]
    fn wait_for_element(&self, selector: &str) -> String {
        wait_for(selector, || {
            let found = self.evaluate(&format!("document.querySelector({selector:?})"));
            let id = found.as_object()?.values().next()?;
            id.as_str().map(str::to_owned)
        })
    }

    fn call_devtools(&self, command: &str, params: Value) -> Value {
        let body = json!({ "cmd": command, "params": params });
        self.call("/goog/cdp/execute", body)
    }

    #[track_caller]
    fn call(&self, command: &str, body: Value) -> Value {
        post(self.port, &format!("{}{command}", self.session), &body)
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let path = format!("{}/execute/sync", self.session);
            let script = json!({ "script": "return document.body.innerText", "args": [] });
            let page = http::post_json(self.port, &path, &script);
            eprintln!("The page:\n{}", page.text());
        }
        // Killing the driver alone would leave Chromium running.
        http::request(self.port, "DELETE", &self.session, &[], b"");
    }
}

fn session_request(chromium: &Path) -> Value {
    let mut flags = CHROMIUM_FLAGS.to_vec();
    // Chromium refuses to run as root with its sandbox on.
    if rustix::process::geteuid().is_root() {
        flags.push("--no-sandbox");
    }
    let capabilities = json!({
        "goog:chromeOptions": { "binary": chromium, "args": flags },
        "goog:loggingPrefs": { "browser": "SEVERE" },
    });
    json!({ "capabilities": { "alwaysMatch": capabilities } })
}

#[track_caller]
fn post(port: u16, path: &str, body: &Value) -> Value {
    let answer = http::post_json(port, path, body);
    assert_eq!(answer.status, 200, "{path}: {}", answer.text());
    answer.json()["value"].take()
}
