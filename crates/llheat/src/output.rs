//! Where results go: standard output, or a file that appears whole or not at all.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use anstream::adapter::StripBytes;
use anstream::{AutoStream, ColorChoice};
use llheat_load::is_stdio;
use llheat_model::Diagnostic;

const BUFFER_BYTES: usize = 1 << 16;

pub fn terminal_width() -> Option<usize> {
    terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0.into())
}

/// Colours are dropped where they are not wanted. A closed pipe is the reader's choice.
pub fn to_stdout(
    has_colours: bool,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Diagnostic> {
    let stdout = io::stdout().lock();
    let strips = has_colours && AutoStream::choice(&stdout) == ColorChoice::Never;
    let stream: Box<dyn Write> =
        if strips { Box::new(Plain(stdout, StripBytes::new())) } else { Box::new(stdout) };
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, stream);
    match write(&mut out).and_then(|()| out.flush()).map_err(io::Error::downcast::<Diagnostic>) {
        Err(Ok(diagnostic)) => Err(diagnostic),
        Err(Err(error)) if error.kind() != io::ErrorKind::BrokenPipe => Err(Diagnostic::error(
            format!("cannot write to standard output: {error}"),
            "check where it goes, and the space on that disk",
        )),
        _ => Ok(()),
    }
}

/// Drops colours. Anstream's own stream would write each piece between two of them by itself.
struct Plain<W>(W, StripBytes);

impl<W: Write> Write for Plain<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write_all(&self.1.strip_next(bytes).collect::<Vec<_>>().concat())?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// `-` is standard output. A file that is there stays as it was if anything fails.
pub fn to_file(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Diagnostic> {
    if is_stdio(path) {
        return to_stdout(false, write);
    }
    let mut refusal = None;
    let written = llheat_driver::write_file(path, |out| {
        write(out).inspect_err(|error| {
            refusal = error.get_ref().and_then(|inner| inner.downcast_ref()).cloned()
        })
    });
    written.map_err(|error| refusal.unwrap_or(error.into()))
}

/// To `path` if there is one, else to standard output. A file gets no colours.
pub fn to(
    path: Option<&Path>,
    has_colours: bool,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Diagnostic> {
    match path {
        None => to_stdout(has_colours, write),
        Some(path) if has_colours => to_file(path, |out| write(&mut Plain(out, StripBytes::new()))),
        Some(path) => to_file(path, write),
    }
}
