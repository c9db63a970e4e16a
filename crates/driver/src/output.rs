//! Writes a file so that it appears whole or not at all.

use std::fs::{File, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::{Error, signals};

const BUFFER_BYTES: usize = 1 << 16;

/// A file that is there stays as it was if anything fails, or if a signal comes. It keeps its
/// permissions, and a symbolic link to it stays a link.
pub fn write_file(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Error> {
    write_with_mode(path, path.metadata().map_or(0o666, |old| old.permissions().mode()), write)
}

pub(crate) fn write_with_mode(
    path: &Path,
    mode: u32,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Error> {
    let write = |stream: &mut dyn Write| {
        let mut out = BufWriter::with_capacity(BUFFER_BYTES, stream);
        write(&mut out).and_then(|()| out.flush())
    };
    // Renaming would put a plain file in the place of a pipe or a device.
    let written = if path.metadata().is_ok_and(|old| !old.is_file()) {
        File::create(path).and_then(|mut file| write(&mut file))
    } else {
        signals::defer(|| {
            let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
            let mut builder = tempfile::Builder::new();
            builder.prefix(llheat_model::DRAFT_PREFIX).permissions(Permissions::from_mode(mode));
            // Its message would name the draft, which the user never asked for.
            let draft = builder.tempfile_in(path.parent().unwrap_or(&path));
            let draft = draft.map_err(|error| io::Error::from(error.kind()))?;
            write(&mut UntilStopped(draft.as_file()))?;
            Ok(draft.into_temp_path().persist(&path)?)
        })
    };
    written.map_err(|source| Error::Write { path: path.into(), source })
}

struct UntilStopped<'a>(&'a File);

impl Write for UntilStopped<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // `ErrorKind::Interrupted` would be tried again.
        signals::check_not_stopped().map_err(io::Error::other)?;
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
