//! A file as the runs of memory that make it up.
//!
//! Nearly all of a NIF is its shapes' arrays as they already lie in memory. Hashing and deflating them from there saves
//! a second copy of the largest thing that a job holds.

use std::borrow::Cow;
use std::ops::Range;

#[derive(Default)]
pub struct Rope<'a> {
    /// Each with where it starts in the file.
    runs: Vec<(usize, Cow<'a, [u8]>)>,
    length: usize,
}

impl<'a> Rope<'a> {
    pub fn of(bytes: &'a [u8]) -> Self {
        let mut rope = Self::default();
        rope.borrow(bytes);
        rope
    }

    pub fn size(&self) -> usize {
        self.length
    }

    /// Appends an array without copying it.
    pub(super) fn borrow<T: bytemuck::Pod>(&mut self, values: &'a [T]) -> &mut Self {
        self.runs
            .push((self.length, Cow::Borrowed(bytemuck::cast_slice(values))));
        self.length += size_of_val(values);
        self
    }

    pub fn slice(&self, range: Range<usize>) -> Cow<'_, [u8]> {
        let first = self
            .runs
            .partition_point(|(start, run)| start + run.len() <= range.start);
        let runs = self.runs[first..]
            .iter()
            .take_while(|(start, _)| *start < range.end);
        let parts: Vec<&[u8]> = runs
            .map(|(start, run)| {
                &run[range.start.saturating_sub(*start)..run.len().min(range.end - start)]
            })
            .collect();
        if let [whole] = parts[..] {
            Cow::Borrowed(whole)
        } else {
            Cow::Owned(parts.concat())
        }
    }

    /// The whole file in order, in blocks of at most that size.
    pub fn blocks(&self, size: usize) -> impl Iterator<Item = &[u8]> {
        self.runs.iter().flat_map(move |(_, run)| run.chunks(size))
    }

    pub fn to_vec(&self) -> Vec<u8> {
        self.slice(0..self.length).into_owned()
    }
}

impl super::bytes::Put for Rope<'_> {
    fn put_all<T: bytemuck::Pod>(&mut self, values: &[T]) -> &mut Self {
        match self.runs.last_mut() {
            Some((_, Cow::Owned(run))) => run.extend_from_slice(bytemuck::cast_slice(values)),
            _ => self.runs.push((
                self.length,
                Cow::Owned(bytemuck::cast_slice(values).to_vec()),
            )),
        }
        self.length += size_of_val(values);
        self
    }
}
