//! Properties and what stands on them, from the side of a world, and as the console gives them.

use serde_json::{Value, json};
use ugc_core::fixtures::furniture::{GROUND, ZONES};

use super::database::Database;
use super::http::{self, Answer};
use super::{CHARACTER, ID, Server, wait_for};

/// The first property's id. Others follow it.
pub const PROPERTY: i64 = ID + 1000;
pub const OWNER_NAME: &str = "Zoë";
pub const ACCOUNT_NAME: &str = "secret-login";
pub const BRICK_BUILT: u32 = 14;

/// A row of `properties_contents`.
#[derive(Clone, Copy)]
pub struct Placed {
    pub lot: u32,
    pub ugc_id: Option<i64>,
    pub position: [f64; 3],
    pub rotation: [f64; 4],
}

impl Placed {
    pub fn model(id: i64, x: f64) -> Self {
        Self {
            ugc_id: Some(id),
            ..Self::prebuilt(BRICK_BUILT, x)
        }
    }

    pub fn prebuilt(lot: u32, x: f64) -> Self {
        Self {
            lot,
            ugc_id: None,
            position: [x, GROUND.into(), 0.0],
            rotation: [0.0, 0.0, 0.0, 1.0],
        }
    }
}

impl Database {
    /// The tables, and the character who owns all for which no other is named.
    pub fn set_up_properties(&self) {
        self.create_property_tables();
        self.name_owner(OWNER_NAME);
        self.execute_with(
            "INSERT INTO accounts (id, name) VALUES (1, ?)",
            [ACCOUNT_NAME.into()],
        );
    }

    /// It is public, and awaits review.
    pub fn add_property(&self, id: i64, name: &str, contents: &[Placed]) {
        self.execute_with(
            "INSERT INTO properties (id, owner_id, clone_id, zone_id, name, description, \
             privacy_option, rejection_reason) VALUES (?, ?, ?, ?, ?, '', 2, '')",
            [
                id.into(),
                CHARACTER.into(),
                id.into(),
                ZONES[0].into(),
                name.into(),
            ],
        );
        for &placed in contents {
            self.place(id, placed);
        }
    }

    /// Returns the id of its row.
    pub fn place(&self, property_id: i64, placed: Placed) -> i64 {
        let highest = self.value("COALESCE(MAX(id), 0)", "properties_contents");
        let id = highest.parse::<i64>().unwrap() + 1;
        let mut values = vec![
            id.into(),
            property_id.into(),
            placed.ugc_id.into(),
            placed.lot.into(),
        ];
        values.extend(placed.position.map(Into::into));
        values.extend(placed.rotation.map(Into::into));
        self.execute_with(
            "INSERT INTO properties_contents (id, property_id, ugc_id, lot, x, y, z, rx, ry, rz, rw) \
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            values,
        );
        id
    }

    pub fn update_property(&self, id: i64, assignments: &str) {
        self.execute(&format!(
            "UPDATE properties SET {assignments} WHERE id = {id}"
        ));
    }

    /// As `/approveproperty` does in the game.
    pub fn approve(&self, id: i64) {
        self.update_property(id, "mod_approved = 1, rejection_reason = ''");
    }
}

impl Server {
    /// `path` is under `/api/`.
    #[track_caller]
    pub fn api(&self, path: &str) -> Value {
        let answer = http::get(self.console(), &format!("/api/{path}"));
        assert_eq!(answer.status, 200, "{path}: {}", answer.text());
        answer.json()
    }

    #[track_caller]
    pub fn wait_for_api(&self, path: &str, holds: impl Fn(&Value) -> bool) -> Value {
        wait_for(path, || {
            let answer = http::get(self.console(), &format!("/api/{path}"));
            (answer.status == 200).then(|| answer.json()).filter(&holds)
        })
    }

    #[track_caller]
    pub fn property(&self, id: i64) -> Value {
        self.wait_for_api(&format!("properties/{id}"), |_| true)
    }

    /// With the token that the property has now.
    pub fn judge(&self, id: i64, mut verdict: Value) -> Answer {
        verdict["token"] = self.property(id)["token"].clone();
        self.send_verdict(id, &verdict)
    }

    pub fn send_verdict(&self, id: i64, verdict: &Value) -> Answer {
        http::post_json(
            self.console(),
            &format!("/api/properties/{id}/verdict"),
            verdict,
        )
    }

    #[track_caller]
    pub fn set_blocked(&self, model_id: i64, blocked: bool) {
        let path = format!("/api/items/model/{model_id}/block");
        let answer = http::post_json(self.console(), &path, &json!({ "blocked": blocked }));
        assert_eq!(answer.status, 200, "{}", answer.text());
    }

    /// Waits until the stored picture passes the test. This asks for nothing that has it drawn.
    #[track_caller]
    pub fn wait_for_picture(&self, id: i64, passes: impl Fn(&Picture) -> bool) -> Picture {
        wait_for("the picture", || {
            let answer = http::get(self.console(), &format!("/api/properties/{id}/picture.png"));
            (answer.status == 200)
                .then(|| Picture::of(&answer.body))
                .filter(&passes)
        })
    }
}

/// How many pixels of a property's picture are of each of a few colours.
#[derive(Debug, Default, PartialEq)]
pub struct Picture {
    pub red: usize,
    pub blue: usize,
    pub grass: usize,
    pub marker: usize,
}

impl Picture {
    pub fn of(png: &[u8]) -> Self {
        let mut counts = Self::default();
        for pixel in image::load_from_memory(png).unwrap().into_rgba8().pixels() {
            let [red, green, blue, alpha] = pixel.0.map(i32::from);
            if alpha < 255 {
                continue;
            }
            counts.marker += usize::from(red > green + 80 && blue > green + 60);
            counts.red += usize::from(red > green + 110 && red > blue + 110);
            counts.blue += usize::from(blue > red + 80 && blue > green + 30);
            counts.grass += usize::from(green > red + 10 && green > blue + 20);
        }
        counts
    }
}
