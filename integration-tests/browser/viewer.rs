//! The 3D view.

use glam::Vec3;
use serde::Deserialize;
use serde_json::json;
use ugc_core::fixtures::{CARS, models};
use ugc_core::formats::lxfml;

use super::{REMAKE_BUTTON, assert_no_script_errors, open};
use crate::harness::{Browser, ID, Site, wait_for};

/// What is drawn on the canvas. Places are from its middle, in its shorter side.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
struct Picture {
    left: f64,
    right: f64,
    top: f64,
    bottom: f64,
    /// A sum over all colours.
    hash: u32,
}

/// Null while the canvas is empty.
const MEASURE: &str = "(canvas => {
    const { width, height } = canvas;
    const context = new OffscreenCanvas(width, height).getContext('2d');
    context.drawImage(canvas, 0, 0);
    const pixels = new Uint32Array(context.getImageData(0, 0, width, height).data.buffer);
    const side = Math.min(width, height);
    const picture = { left: 9, right: -9, top: 9, bottom: -9, hash: 0 };
    pixels.forEach((pixel, index) => {
        if (pixel === 0) return;
        const x = (index % width - width / 2) / side;
        const y = (index / width - height / 2) / side;
        picture.left = Math.min(picture.left, x);
        picture.right = Math.max(picture.right, x);
        picture.top = Math.min(picture.top, y);
        picture.bottom = Math.max(picture.bottom, y);
        picture.hash = (picture.hash + pixel) >>> 0;
    });
    return picture.hash ? picture : null;
})(document.querySelector('.stage canvas'))";

#[track_caller]
fn wait_for_picture(browser: &Browser, what: &str, is_right: impl Fn(Picture) -> bool) -> Picture {
    wait_for(what, || {
        let picture: Option<Picture> = serde_json::from_value(browser.evaluate(MEASURE)).unwrap();
        picture.filter(|&picture| is_right(picture))
    })
}

#[track_caller]
fn assert_fills_the_middle(picture: Picture) {
    let Picture {
        left,
        right,
        top,
        bottom,
        ..
    } = picture;
    assert!(
        (left + right).abs() < 0.02 && (top + bottom).abs() < 0.02,
        "{picture:?}"
    );
    let size = (right - left).max(bottom - top);
    assert!((0.8..0.95).contains(&size), "{picture:?}");
}

#[test]
fn the_main_build_fills_the_view_and_the_camera_outlasts_a_remake_and_a_lost_context() {
    let Some(browser) = Browser::start() else {
        return;
    };
    let mut truck = models::truck();
    let mut far_brick = truck.parts[0].clone();
    far_brick.bones[0].translation += Vec3::new(300.0, 0.0, -300.0);
    truck.parts.push(far_brick);
    let site = Site::sqlite();
    site.db.add_model(ID, lxfml::write(&truck).as_bytes());
    let server = site.start();
    site.db.settle();
    browser.set_screen_size(1280, 900);
    open(&browser, &server, &format!("items/model/{ID}"));
    browser.wait_for_text(" triangles.");
    let at_start = wait_for_picture(&browser, "the truck", |_| true);
    assert_fills_the_middle(at_start);

    browser.press(
        "canvas",
        &format!("{}{}", Browser::SHIFT, Browser::ARROW_LEFT.repeat(3)),
    );
    let panned = wait_for_picture(&browser, "panning", |new| new.right < at_start.right - 0.09);
    assert!(panned.left < at_start.left, "{panned:?}");

    site.configure("color_brightness=60");
    server.reload();
    browser.press(REMAKE_BUTTON, Browser::ENTER);
    let remade = wait_for_picture(&browser, "the new mesh", |new| new.hash != panned.hash);
    assert!((remade.left - panned.left).abs() < 0.01, "{remade:?}");

    browser.evaluate(
        "(window.lostCanvas = document.querySelector('canvas'))
            .getContext('webgl2').getExtension('WEBGL_lose_context').loseContext()",
    );
    browser.wait_for_value("lostCanvas.isConnected", json!(false));
    wait_for_picture(&browser, "the same picture", |new| new == remade);

    browser.press("canvas", Browser::HOME);
    let reset = wait_for_picture(&browser, "the reset", |new| new.left != remade.left);
    assert_fills_the_middle(reset);
    browser.click("select[name=version] option[value=built]");
    assert_fills_the_middle(wait_for_picture(&browser, "as built", |new| {
        new.hash != reset.hash
    }));
    assert_no_script_errors(&browser);
    server.stop(&[]);
}

#[test]
fn a_car_is_drawn_with_its_texture() {
    let Some(browser) = Browser::start() else {
        return;
    };
    let site = Site::sqlite();
    site.db.add_build(ID, CARS[0]);
    let server = site.start();
    site.db.settle();
    let draw_the_car = || {
        open(&browser, &server, "settings");
        open(&browser, &server, &format!("items/modular/{ID}"));
        browser.wait_for_text(" triangles.");
        wait_for_picture(&browser, "the car", |_| true)
    };
    let textured = draw_the_car();
    assert_eq!(draw_the_car(), textured);

    let [texture] = &site.files_ending_in("res", "checks.dds")[..] else {
        panic!("the client has not one texture");
    };
    std::fs::remove_file(site.path(&texture.name)).unwrap();
    let plain = draw_the_car();
    assert_eq!(plain.left, textured.left);
    assert_ne!(plain.hash, textured.hash);
    assert_no_script_errors(&browser);
    server.stop(&[]);
}

#[test]
fn a_stored_mesh_needs_no_worker_and_a_view_is_dropped_with_its_page() {
    let Some(browser) = Browser::start() else {
        return;
    };
    let site = Site::sqlite();
    site.db.add_brick(ID);
    let server = site.start_with("max_memory_mb=1");
    site.db.settle();
    site.stall(ID + 1);
    site.db.add_brick(ID + 1);
    server.wait_for_status("/active", 1);

    open(&browser, &server, &format!("items/model/{ID}"));
    browser.wait_for_text(" triangles.");
    browser.click("select[name=version] option[value=built]");
    server.wait_for_status("/queued", 1);
    browser.wait_for_text("Waiting for a worker…");
    open(&browser, &server, "settings");
    server.wait_for_status("/queued", 0);
    assert_eq!(server.figure("/active"), 1);
    site.clear_faults();
    server.stop(&[]);
}
