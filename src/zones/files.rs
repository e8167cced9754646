//! Where a zone's files are read from.

use std::collections::BTreeMap;
use std::io::{self, Cursor};

use crate::client::Client;
use crate::formats::zone::Source;

pub trait ZoneFiles {
    /// `None` if there is no such file.
    fn open(&self, path: &str) -> io::Result<Option<Box<dyn Source + '_>>>;

    fn has(&self, path: &str) -> bool {
        matches!(self.open(path), Ok(Some(_)))
    }
}

impl ZoneFiles for Client {
    fn has(&self, path: &str) -> bool {
        self.file_size(&format!("maps/{path}")).is_some()
    }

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
