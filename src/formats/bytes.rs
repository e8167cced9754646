//! Little-endian reading and writing.

use bytemuck::Pod;

use super::{Malformed, malformed};

const _: () = assert!(
    cfg!(target_endian = "little"),
    "arrays are copied to and from files as they lie in memory"
);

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

    pub fn position(&self) -> usize {
        self.position
    }

    pub fn left(&self) -> usize {
        self.data.len().saturating_sub(self.position)
    }

    pub fn bytes(&mut self, count: usize) -> Result<&'a [u8], Malformed> {
        let Some(taken) = self
            .data
            .get(self.position..)
            .and_then(|rest| rest.get(..count))
        else {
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

    pub fn skip<T>(&mut self, count: usize) -> Result<(), Malformed> {
        self.bytes(count.saturating_mul(size_of::<T>())).map(drop)
    }

    pub fn array<T: Pod>(&mut self, count: usize) -> Result<Vec<T>, Malformed> {
        let bytes = self.bytes(count.saturating_mul(size_of::<T>()))?;
        Ok(bytes
            .chunks_exact(size_of::<T>())
            .map(bytemuck::pod_read_unaligned)
            .collect())
    }

    /// A 32-bit count and that many items.
    pub fn counted<T: Pod>(&mut self) -> Result<Vec<T>, Malformed> {
        let count = self.count()?;
        self.array(count)
    }

    /// A 32-bit length and that many Latin-1 bytes.
    pub fn text(&mut self) -> Result<String, Malformed> {
        let length = self.count()?;
        Ok(super::text::latin1(self.bytes(length)?))
    }
}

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
