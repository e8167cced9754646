//! Taking turns: whoever was served longest ago goes next.

use std::collections::HashMap;

use super::lanes::Waiting;
use crate::item::Owner;
use crate::messages::ClientAddress;

/// Whoever has had none of this many turns counts as never served.
const REMEMBERED_TURNS: u64 = 4096;

#[derive(Default)]
pub struct Turns {
    given: u64,
    last_turns: HashMap<Party, u64>,
}

/// All tasks whose owner is not known are one party's.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Party {
    Owner(Option<Owner>),
    Address(ClientAddress),
}

/// The lowest goes first. A task has two parties, and the one that was served last counts most, so
/// that neither many addresses nor many owners win more turns.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    later_turn: u64,
    earlier_turn: u64,
}

impl Turns {
    pub fn count(&mut self, started: &Waiting) {
        self.given += 1;
        self.last_turns
            .insert(Party::Owner(started.owner), self.given);
        if let Some(address) = started.address {
            self.last_turns.insert(Party::Address(address), self.given);
        }
        if self.given.is_multiple_of(REMEMBERED_TURNS) {
            let oldest = self.given - REMEMBERED_TURNS;
            self.last_turns.retain(|_, turn| *turn > oldest);
        }
    }

    pub fn place_of(&self, waiting: &Waiting) -> Place {
        let of_owner = self.last_turn(Party::Owner(waiting.owner));
        let of_address = match waiting.address {
            Some(address) => self.last_turn(Party::Address(address)),
            None => 0,
        };
        Place {
            later_turn: of_owner.max(of_address),
            earlier_turn: of_owner.min(of_address),
        }
    }

    /// 0 for never.
    fn last_turn(&self, party: Party) -> u64 {
        self.last_turns.get(&party).copied().unwrap_or(0)
    }
}
