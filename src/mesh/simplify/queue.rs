//! Edges in the rough order of their cost: in buckets, each for costs up to 1.4 times the last's.

use std::{mem, vec};

use super::net::Edge;

const BUCKETS: usize = 12;
/// How many buckets an edge that is put off sits out.
const BUCKETS_PUT_OFF: usize = 1;
/// A float's bits grow with its logarithm. Without this many of them, they count half doublings.
const BITS_WITHIN_BUCKET: u32 = 22;

pub struct Queue {
    buckets: [Vec<Edge>; BUCKETS],
    max_cost: f32,
    /// How many buckets have been opened, and what is left of the latest.
    opened: usize,
    due: vec::IntoIter<Edge>,
}

impl Queue {
    /// Edges that cost more than `max_cost` are never given out.
    pub fn up_to(max_cost: f32) -> Self {
        Self {
            buckets: Default::default(),
            max_cost,
            opened: 0,
            due: Vec::new().into_iter(),
        }
    }

    /// `cost` must not be due.
    #[inline]
    pub fn push(&mut self, edge: Edge, cost: f32) {
        self.push_to(self.bucket_of(cost), edge);
    }

    /// For an edge that cannot go now, but may once others around it have.
    #[inline]
    pub fn put_off(&mut self, edge: Edge) {
        self.push_to(self.opened + BUCKETS_PUT_OFF, edge);
    }

    #[inline]
    fn push_to(&mut self, bucket: usize, edge: Edge) {
        if let Some(edges) = self.buckets.get_mut(bucket) {
            edges.push(edge);
        }
    }

    /// Whether that cost's bucket has been opened.
    #[inline]
    pub fn is_due(&self, cost: f32) -> bool {
        self.bucket_of(cost) < self.opened
    }

    #[inline]
    pub fn pop(&mut self) -> Option<Edge> {
        loop {
            if let Some(edge) = self.due.next() {
                return Some(edge);
            }
            let next = self.buckets.get_mut(self.opened)?;
            self.due = mem::take(next).into_iter();
            self.opened += 1;
        }
    }

    #[inline]
    fn bucket_of(&self, cost: f32) -> usize {
        let bits_below_max = self.max_cost.to_bits() as i32 - cost.abs().to_bits() as i32;
        let buckets_below_last = bits_below_max >> BITS_WITHIN_BUCKET;
        (BUCKETS as i32 - 1 - buckets_below_last).max(0) as usize
    }
}
