//! A file as the runs of memory that make it up.
//!
//! Nearly all of a NIF is its shapes' arrays as they already lie in memory. Hashing and deflating
//! them from there saves a second copy of the largest thing that a job holds.

use std::borrow::Cow;
use std::ops::Range;

use bytemuck::Pod;

use super::bytes::Put;

#[derive(Default)]
pub struct Rope<'a> {
    runs: Vec<Run<'a>>,
    length: usize,
}

struct Run<'a> {
    /// Where the run starts in the file.
    start: usize,
    bytes: Cow<'a, [u8]>,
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
    pub(super) fn borrow<T: Pod>(&mut self, values: &'a [T]) {
        self.push_run(Cow::Borrowed(bytemuck::cast_slice(values)));
    }

    fn push_run(&mut self, bytes: Cow<'a, [u8]>) {
        let start = self.length;
        self.length += bytes.len();
        self.runs.push(Run { start, bytes });
    }

    /// Copies only if the range spans several runs.
    pub fn slice(&self, range: Range<usize>) -> Cow<'_, [u8]> {
        let first = self.runs.partition_point(|run| run.end() <= range.start);
        let parts: Vec<&[u8]> = self.runs[first..]
            .iter()
            .take_while(|run| run.start < range.end)
            .map(|run| run.part_within(&range))
            .collect();
        if let [whole] = parts[..] {
            Cow::Borrowed(whole)
        } else {
            Cow::Owned(parts.concat())
        }
    }

    /// The whole file in order, in blocks of at most that size.
    pub fn blocks(&self, size: usize) -> impl Iterator<Item = &[u8]> {
        self.runs.iter().flat_map(move |run| run.bytes.chunks(size))
    }

    pub fn to_vec(&self) -> Vec<u8> {
        self.slice(0..self.length).into_owned()
    }
}

impl Run<'_> {
    fn end(&self) -> usize {
        self.start + self.bytes.len()
    }

    fn part_within(&self, range: &Range<usize>) -> &[u8] {
        let start = range.start.max(self.start) - self.start;
        let end = range.end.min(self.end()) - self.start;
        &self.bytes[start..end]
    }
}

impl Put for Rope<'_> {
    fn put_all<T: Pod>(&mut self, values: &[T]) -> &mut Self {
        let bytes: &[u8] = bytemuck::cast_slice(values);
        if let Some(run) = self.runs.last_mut()
            && let Cow::Owned(last) = &mut run.bytes
        {
            last.extend_from_slice(bytes);
            self.length += bytes.len();
        } else {
            self.push_run(Cow::Owned(bytes.to_vec()));
        }
        self
    }
}
