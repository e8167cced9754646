//! Where a zone's files are read from.

use std::collections::BTreeMap;
use std::io::{self, Cursor};

use crate::client::Client;
use crate::formats::zone::Source;

pub trait ZoneFiles {
    /// `None` if there is no such file.
    fn open(&self, path: &str) -> io::Result<Option<Box<dyn Source + '_>>>;
}

impl ZoneFiles for Client {
    fn open(&self, path: &str) -> io::Result<Option<Box<dyn Source + '_>>> {
        let content = self.read(&format!("maps/{path}"));
        let content = content.map_err(io::Error::other)?;
        Ok(content.map(|bytes| Box::new(Cursor::new(bytes)) as _))
    }
}

impl ZoneFiles for BTreeMap<String, Vec<u8>> {
    fn open(&self, path: &str) -> io::Result<Option<Box<dyn Source + '_>>> {
        Ok(self
            .get(path)
            .map(|bytes| Box::new(Cursor::new(bytes)) as _))
    }
}

/// Each file comes from the first that has it, as a published file hides the client's.
pub struct Layered<'a>(pub Vec<&'a dyn ZoneFiles>);

impl ZoneFiles for Layered<'_> {
    fn open(&self, path: &str) -> io::Result<Option<Box<dyn Source + '_>>> {
        for layer in &self.0 {
            if let Some(file) = layer.open(path)? {
                return Ok(Some(file));
            }
        }
        Ok(None)
    }
}
