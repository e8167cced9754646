//! The colours that were used last, which a delta's writer and its reader both keep.
//!
//! A shape's vertices go back and forth among a few neighbouring bricks, so most colours are near
//! the front of this list, and their places compress to a few bits.

use super::{Color, FIRST_RECENT_COLOR};

/// As many as an instruction's byte can name.
const CAPACITY: usize = (u8::MAX - FIRST_RECENT_COLOR) as usize + 1;

#[derive(Default)]
pub struct RecentColors {
    /// The latest first.
    colors: Vec<Color>,
}

impl RecentColors {
    pub fn place_of(&self, color: &Color) -> Option<u8> {
        let place = self.colors.iter().position(|known| known == color)?;
        Some(place as u8)
    }

    /// Moves the colour at that place to the front. `None` if there is none.
    pub fn use_again(&mut self, place: u8) -> Option<Color> {
        self.colors.get_mut(..=usize::from(place))?.rotate_right(1);
        Some(self.colors[0])
    }

    pub fn add(&mut self, color: Color) {
        self.colors.truncate(CAPACITY - 1);
        self.colors.insert(0, color);
    }
}
