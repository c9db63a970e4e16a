//! Reads one profile file.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use llheat_profile::{Format, Profile};

use super::find::Input;
use crate::failure::Failure;
use crate::inputs::{STDIN, text};

/// Keeps its buffer and the names that it has seen from one file to the next.
#[derive(Default)]
pub struct Loader {
    reader: llheat_profile::Reader,
    bytes: Vec<u8>,
}

impl Loader {
    /// `None` if the file is empty.
    pub fn load(&mut self, input: &Input) -> Result<Option<Profile>, Failure> {
        let length = self.fill(&input.path).map_err(|error| {
            Failure::new(format!("{}: {error}", input.name()), "check the path and its permissions")
        })?;
        let read = match llheat_profile::sniff(&self.bytes) {
            _ if length == 0 => return Ok(None),
            None | Some(Format::Text | Format::SampleText) => {
                self.reader.read(&text::decode_ir(&self.bytes))
            }
            Some(_) => self.reader.read(&self.bytes),
        };
        read.map(Some)
            .map_err(|error| Failure::new(format!("{}, {error}", input.name()), error.help()))
    }

    fn fill(&mut self, path: &Path) -> io::Result<usize> {
        self.bytes.clear();
        if path == Path::new(STDIN) {
            io::stdin().read_to_end(&mut self.bytes)
        } else {
            File::open(path)?.read_to_end(&mut self.bytes)
        }
    }
}
