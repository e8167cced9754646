//! The console in headless Chromium. `UGC_TEST_SCREENSHOTS` names a folder for a picture of each page.

use std::process::{Child, Command, Stdio};

use base64::Engine;
use serde_json::{Value, json};
use ugc_core::bricks::builtin::{ROCKETS, models};
use ugc_core::formats::lxfml;

use crate::harness::{ID, Site, find_program, free_port, http, wait_for, wait_until};
use crate::requirements::or_skip;

const NAME: &str = "<img src=x onerror=alert(1)>";
const ENTER: &str = "\u{e007}";
const ARROW_LEFT: &str = "\u{e012}";

struct Browser {
    driver: Child,
    port: u16,
    session: String,
}

impl Browser {
    fn start() -> Option<Self> {
        let (chromium, driver) = or_skip(
            find_program("chromium").zip(find_program("chromedriver")),
            "chromium and chromedriver",
        )?;
        let port = free_port();
        let driver = Command::new(driver)
            .arg(format!("--port={port}"))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut browser = Self {
            driver,
            port,
            session: String::new(),
        };
        wait_until("chromedriver", || {
            std::net::TcpStream::connect(("127.0.0.1", port)).is_ok()
        });
        let mut flags = vec![
            "--headless",
            "--use-angle=swiftshader",
            "--enable-unsafe-swiftshader",
            "--disable-quic",
            "--no-first-run",
            "--disable-dev-shm-usage",
        ];
        flags.extend([
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        ]);
        // Chromium refuses to run as root with its sandbox on.
        flags.extend(
            rustix::process::geteuid()
                .is_root()
                .then_some("--no-sandbox"),
        );
        let capabilities = json!({ "goog:chromeOptions": { "binary": chromium, "args": flags }, "goog:loggingPrefs": { "browser": "SEVERE" } });
        browser.session = format!(
            "/{}",
            browser.call(
                "",
                json!({ "capabilities": { "alwaysMatch": capabilities } })
            )["sessionId"]
                .as_str()
                .unwrap()
        );
        Some(browser)
    }

    #[track_caller]
    fn call(&self, command: &str, body: Value) -> Value {
        let answer = http::post_json(
            self.port,
            &format!("/session{}{command}", self.session),
            &body,
        );
        assert_eq!(answer.status, 200, "{command}: {}", answer.text());
        answer.json()["value"].take()
    }

    fn evaluate(&self, expression: &str) -> Value {
        self.call(
            "/execute/sync",
            json!({ "script": format!("return {expression}"), "args": [] }),
        )
    }

    #[track_caller]
    fn wait_for_text(&self, text: &str) {
        wait_until(text, || {
            self.evaluate("document.body.innerText")
                .as_str()
                .unwrap()
                .contains(text)
        });
    }

    #[track_caller]
    fn element(&self, selector: &str) -> String {
        wait_for(selector, || {
            Some(
                self.evaluate(&format!("document.querySelector({selector:?})"))
                    .as_object()?
                    .values()
                    .next()?
                    .as_str()?
                    .into(),
            )
        })
    }

    fn click(&self, selector: &str) {
        self.call(
            &format!("/element/{}/click", self.element(selector)),
            json!({}),
        );
    }

    fn press(&self, selector: &str, keys: &str) {
        self.call(
            &format!("/element/{}/value", self.element(selector)),
            json!({ "text": keys }),
        );
    }

    fn canvas(&self) -> String {
        self.evaluate("document.querySelector('canvas').toDataURL()")
            .as_str()
            .unwrap()
            .into()
    }

    /// Checks that the page fits a desktop in light and a phone in dark.
    fn review(&self, page: &str) {
        let emulate = |command: &str, params: Value| {
            self.call(
                "/goog/cdp/execute",
                json!({ "cmd": command, "params": params }),
            )
        };
        for (width, height, scheme) in [(390, 1100, "dark"), (1280, 900, "light")] {
            emulate(
                "Emulation.setDeviceMetricsOverride",
                json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false }),
            );
            emulate(
                "Emulation.setEmulatedMedia",
                json!({ "features": [{ "name": "prefers-color-scheme", "value": scheme }] }),
            );
            assert_eq!(
                self.evaluate("document.documentElement.scrollWidth <= innerWidth"),
                true,
                "{page} at {width}"
            );
            if let Ok(folder) = std::env::var("UGC_TEST_SCREENSHOTS") {
                crate::harness::let_time_pass();
                let picture = emulate("Page.captureScreenshot", json!({}));
                std::fs::write(
                    format!("{folder}/{page}-{width}.png"),
                    base64::prelude::BASE64_STANDARD
                        .decode(picture["data"].as_str().unwrap())
                        .unwrap(),
                )
                .unwrap();
            }
        }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        if !self.session.is_empty() {
            http::request(
                self.port,
                "DELETE",
                &format!("/session{}", self.session),
                &[],
                b"",
            );
        }
        self.driver
            .kill()
            .and_then(|()| self.driver.wait())
            .unwrap();
    }
}

#[test]
fn an_operator_logs_in_finds_a_model_looks_at_it_and_has_it_made_again() {
    let Some(browser) = Browser::start() else {
        return;
    };
    let site = Site::sqlite();
    site.db.execute(&format!(
        "INSERT INTO charinfo (id, account_id, name) VALUES (7, 1, '{NAME}')"
    ));
    for (id, model) in (ID..).zip([
        models::house(),
        models::tree(),
        models::truck(),
        models::finishes(),
    ]) {
        site.db.add_model(id, lxfml::write(&model).as_bytes());
    }
    site.db.add_model(ID + 4, b"<LXFML><Bricks>");
    site.db.add_build(ID + 5, ROCKETS[0]);
    let server = site.start_with("console_key=hunter2 max_memory_mb=500");
    site.db.settle();

    browser.call(
        "/url",
        json!({ "url": format!("http://127.0.0.1:{}/", server.console()) }),
    );
    browser.press("input[name=key]", &format!("hunter2{ENTER}"));
    browser.wait_for_text("the XML ends inside the element");
    browser.review("overview");
    browser.press("main > .bar button", ENTER);
    browser.wait_for_text("1 item is back in the queue");

    browser.press("nav a[href='#/items']", ENTER);
    browser.wait_for_text(NAME);
    wait_until("five icons", || {
        browser
            .evaluate("[...document.querySelectorAll('main img')].map(image => image.naturalWidth)")
            == json!(vec![128; 5])
    });
    browser.review("gallery");
    browser.click("select[name=view] option[value=list]");
    browser.wait_for_text("Last attempt");
    browser.review("list");
    browser.press("input[name=search]", &ID.to_string());
    wait_until("one row", || {
        browser.evaluate("document.querySelectorAll('tbody tr').length") == 1
    });

    browser.press("tbody a", ENTER);
    browser.wait_for_text("triangles. Drag");
    browser.press("main > .bar button", ENTER);
    browser.wait_for_text("Change");
    browser.wait_for_text("triangles. Drag");
    browser.review("item");
    let mut seen = vec![wait_for("a picture", || {
        Some(browser.canvas()).filter(|picture| picture.len() > 30_000)
    })];
    let mut changes_the_picture = |what: &str| {
        seen.push(wait_for(what, || {
            Some(browser.canvas())
                .filter(|picture| picture.len() > 20_000 && !seen.contains(picture))
        }))
    };
    browser.press("canvas", ARROW_LEFT);
    changes_the_picture("turning");
    for control in [
        "input[name=light]",
        "input[name=color]",
        "input[name=wireframe]",
        "select[name=level] option[value='1']",
        "select[name=version] option[value=built]",
    ] {
        browser.click(control);
        changes_the_picture(control);
    }
    browser.review("wireframe");
    assert_eq!(browser.evaluate("Promise.all([...document.querySelectorAll('a[download]')].map(async link => (await fetch(link.href)).status))"), json!([200, 200, 200]));

    browser.press("nav a[href='#/settings']", ENTER);
    browser.wait_for_text("<HIDDEN>");
    browser.review("settings");
    let errors = browser.call("/se/log", json!({ "type": "browser" }));
    assert!(
        errors
            .as_array()
            .unwrap()
            .iter()
            .all(|error| error["message"].as_str().unwrap().contains("status of 401")),
        "{errors}"
    );
    server.stop(&["failed: "]);
}
