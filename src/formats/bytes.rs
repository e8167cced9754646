//! Little-endian reading and writing.

use bytemuck::Pod;

use super::{Malformed, malformed, text};

const _: () = assert!(
    cfg!(target_endian = "little"),
    "arrays are copied to and from files as they lie in memory"
);

/// Reads values one after another. Reading past the end is an error, never a panic.
#[derive(Clone)]
pub struct Reader<'a> {
    data: &'a [u8],
    position: usize,
}

impl<'a> Reader<'a> {
    pub fn new(data: &'a [u8]) -> Self {
        Self::at(data, 0)
    }

    pub fn at(data: &'a [u8], position: usize) -> Self {
        Self { data, position }
    }

    pub fn left(&self) -> usize {
        self.data.len().saturating_sub(self.position)
    }

    /// All that has not been read yet.
    pub fn rest(&self) -> &'a [u8] {
        self.data.get(self.position..).unwrap_or_default()
    }

    pub fn bytes(&mut self, count: usize) -> Result<&'a [u8], Malformed> {
        let end = self.position.saturating_add(count);
        let Some(taken) = self.data.get(self.position..end) else {
            malformed!(
                "it is cut short: {count} bytes are needed at byte {}, and {} remain",
                self.position,
                self.left()
            )
        };
        self.position += count;
        Ok(taken)
    }

    pub fn get<T: Pod>(&mut self) -> Result<T, Malformed> {
        Ok(bytemuck::pod_read_unaligned(self.bytes(size_of::<T>())?))
    }

    pub fn flag(&mut self) -> Result<bool, Malformed> {
        Ok(self.get::<u8>()? != 0)
    }

    /// A 32-bit count or offset.
    pub fn count(&mut self) -> Result<usize, Malformed> {
        Ok(self.get::<u32>()? as usize)
    }

    /// Passes over that many values of type `T`.
    pub fn skip<T>(&mut self, count: usize) -> Result<(), Malformed> {
        self.bytes(count.saturating_mul(size_of::<T>()))?;
        Ok(())
    }

    pub fn array<T: Pod>(&mut self, count: usize) -> Result<Vec<T>, Malformed> {
        let bytes = self.bytes(count.saturating_mul(size_of::<T>()))?;
        let items = bytes.chunks_exact(size_of::<T>());
        Ok(items.map(bytemuck::pod_read_unaligned).collect())
    }

    /// A 32-bit count and that many items.
    pub fn counted<T: Pod>(&mut self) -> Result<Vec<T>, Malformed> {
        let count = self.count()?;
        self.array(count)
    }

    /// A 32-bit length and that many Latin-1 bytes.
    pub fn text(&mut self) -> Result<String, Malformed> {
        let length = self.count()?;
        Ok(text::latin1(self.bytes(length)?))
    }

    /// That many [`Reader::text`]s.
    pub fn texts(&mut self, count: usize) -> Result<Vec<String>, Malformed> {
        (0..count).map(|_| self.text()).collect()
    }
}

/// Appends values as they lie in memory.
pub trait Put {
    fn put_all<T: Pod>(&mut self, values: &[T]) -> &mut Self;

    fn put<T: Pod>(&mut self, value: T) -> &mut Self {
        self.put_all(&[value])
    }

    /// A 32-bit count and the items.
    fn put_counted<T: Pod>(&mut self, values: &[T]) -> &mut Self {
        self.put(values.len() as u32).put_all(values)
    }
}

impl Put for Vec<u8> {
    fn put_all<T: Pod>(&mut self, values: &[T]) -> &mut Self {
        self.extend_from_slice(bytemuck::cast_slice(values));
        self
    }
}
