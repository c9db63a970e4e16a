//! One input file: its kind, and its content as a reader wants it.

use std::fs;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use llheat_binary::Bytes;
use llheat_model::Diagnostic;
use llheat_profile::{Foreign, Format};

use crate::compression::Compression;
use crate::pipe::Pipe;
use crate::{Kind, Subject, text};

const MAGIC_BYTES: u64 = 4 << 10;
/// Enough for the comments and long names that a text may open with.
const HEAD_BYTES: u64 = 64 << 10;
/// Of what is held in memory or unpacked to disk. The IR of all of clang is a fraction of it.
const MOST_BYTES: u64 = 16 << 30;

/// Whether `path` is `-`, which stands for standard input or output.
pub fn is_stdio(path: &Path) -> bool {
    path == Path::new("-")
}

/// What messages call a path.
pub(crate) fn name_of(path: &Path) -> String {
    if is_stdio(path) { "standard input".into() } else { path.display().to_string() }
}

pub struct File {
    /// As the user would write it.
    pub path: PathBuf,
    pub kind: Kind,
    /// Whether the user named it. If not, it was found in a folder.
    pub is_named: bool,
    /// The same for all paths that lead to this file.
    pub identity: PathBuf,
    /// Whether an earlier path led to it too.
    pub is_repeat: bool,
    pub(crate) is_empty: bool,
    compression: Compression,
    /// Whether it is Markdown, with its content in fenced blocks.
    is_fenced: bool,
    pipe: Option<Pipe>,
}

impl File {
    /// Opens and classifies a file, a pipe or `-` that the user named.
    pub fn open(path: &Path) -> io::Result<Self> {
        let pipe = if is_stdio(path) {
            Some(Pipe::new(Box::new(io::stdin()))?)
        } else if path.metadata()?.is_file() {
            None
        } else {
            Some(Pipe::new(Box::new(fs::File::open(path)?))?)
        };
        let identity = path.canonicalize().unwrap_or_else(|_| path.into());
        Self::new(path.into(), identity, true, pipe)
    }

    pub(crate) fn new(
        path: PathBuf,
        identity: PathBuf,
        is_named: bool,
        pipe: Option<Pipe>,
    ) -> io::Result<Self> {
        let (compression, kind, is_fenced) = match &pipe {
            Some(pipe) => classify(&pipe.head[..], &path, is_named)?,
            None => classify(fs::File::open(&path)?, &path, is_named)?,
        };
        let is_empty = match &pipe {
            Some(pipe) => pipe.head.is_empty(),
            None => is_named && path.metadata()?.len() == 0,
        };
        Ok(Self {
            path,
            kind,
            is_named,
            identity,
            is_empty,
            is_repeat: false,
            compression,
            is_fenced,
            pipe,
        })
    }

    /// What messages call it.
    pub fn name(&self) -> String {
        name_of(&self.path)
    }

    /// Its absolute path without a compressor's ending, after which a program is named.
    pub(crate) fn naming_path(&self) -> PathBuf {
        if is_stdio(&self.path) {
            return "stdin".into();
        }
        let path = std::path::absolute(&self.path).unwrap_or_else(|_| self.path.clone());
        let has_ending = path.extension().is_some_and(|ending| ending == "gz" || ending == "zst");
        llheat_model::resolve_path(&if has_ending { path.with_extension("") } else { path })
    }

    /// `None` for a pipe.
    pub fn modified(&self) -> Option<SystemTime> {
        self.path.metadata().ok().filter(|_| self.pipe.is_none())?.modified().ok()
    }

    fn raw(&self) -> io::Result<fs::File> {
        match &self.pipe {
            Some(pipe) => pipe.open(self.is_known()),
            None => fs::File::open(&self.path),
        }
    }

    fn is_known(&self) -> bool {
        self.kind.subject().is_some() || !self.kind.is_text()
    }

    /// Unpacked; and if it is text, in UTF-8 and without colours or Markdown around it.
    pub fn stream(&self) -> io::Result<Box<dyn Read + '_>> {
        match &self.pipe {
            Some(pipe) => self.stream_of(pipe.stream(self.is_known())),
            None => self.stream_of(self.raw()?),
        }
    }

    fn stream_of<'a>(&self, raw: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
        let unpacked = self.compression.unpack(raw)?;
        if !self.kind.is_text() {
            return Ok(unpacked);
        }
        if !self.is_fenced {
            return Ok(Box::new(text::plain(unpacked)));
        }
        let mut markdown = Vec::new();
        read_within_limit(text::plain(unpacked), &mut markdown)?;
        let mut blocks = text::fenced_blocks(&markdown);
        blocks.retain(|block| kind_of_block(&markdown, block) == Some(self.kind));
        if self.kind == Kind::IrText && blocks.len() > 1 {
            let line = memchr::memchr_iter(b'\n', &markdown[..blocks[1].content.start]).count();
            let what = "a second fenced block of IR; give each in a file of its own";
            return Err(io::Error::new(
                io::ErrorKind::InvalidData,
                format!("line {line} opens {what}"),
            ));
        }
        let parts: Vec<_> = blocks.into_iter().map(|block| block.content).collect();
        Ok(Box::new(io::Cursor::new(text::keep_only(&markdown, &parts))))
    }

    /// All of [`Self::stream`]. Memory that runs out is an error like any other.
    pub fn read(&self) -> Result<Vec<u8>, Diagnostic> {
        let mut bytes = Vec::new();
        self.read_into(&mut bytes).map(|()| bytes)
    }

    /// As [`Self::read`], in huge pages. Page faults are a quarter of the time that large IR takes.
    pub(crate) fn read_large(&self) -> Result<Bytes, Diagnostic> {
        let read = || {
            let raw = self.raw()?;
            let size = raw.metadata()?.len();
            check_size(size)?;
            let bytes = Bytes::of_stream(self.stream_of(raw)?.take(MOST_BYTES + 1), size as usize)?;
            check_size(bytes.len() as u64).map(|()| bytes)
        };
        read().map_err(|error| self.unreadable(&error))
    }

    /// As [`Self::read`], for a caller that keeps one buffer for many files.
    pub fn read_into(&self, bytes: &mut Vec<u8>) -> Result<(), Diagnostic> {
        let mut read = || {
            let raw = self.raw()?;
            let size = raw.metadata()?.len();
            check_size(size)?;
            bytes.clear();
            bytes.try_reserve_exact(size as usize)?;
            if self.compression == Compression::None && !self.kind.is_text() {
                return read_within_limit(raw, bytes);
            }
            read_within_limit(self.stream_of(raw)?, bytes)
        };
        read().map_err(|error| self.unreadable(&error))
    }

    /// Unpacked, for a reader that seeks.
    pub(crate) fn seekable(&self) -> io::Result<fs::File> {
        if self.compression == Compression::None {
            return self.raw();
        }
        let mut copy = tempfile::tempfile()?;
        check_size(io::copy(&mut self.stream()?.take(MOST_BYTES + 1), &mut copy)?)?;
        copy.rewind().map(|()| copy)
    }

    pub(crate) fn unreadable(&self, error: &io::Error) -> Diagnostic {
        unreadable(&self.path, error)
    }

    /// The error for a named file whose kind explains why it is of no use as `wanted`.
    pub fn wrong_kind(&self, wanted: Subject) -> Option<Diagnostic> {
        let (what, help) = match (self.kind, self.kind.subject()) {
            (Kind::Packed(packer), _) => (
                format!("packed with {packer}, and llheat unpacks only gzip and zstd"),
                format!("unpack it first, with `{packer} -d`"),
            ),
            (Kind::Binary, _) => (
                "of no binary format that llheat knows, and not text".into(),
                "save text as UTF-8, or as UTF-16 with a byte order mark".into(),
            ),
            (_, Some(subject)) if subject != wanted => {
                (subject.name().into(), subject.use_of().into())
            }
            _ => return None,
        };
        Some(Diagnostic::error(format!("{} is {what}", self.name()), help))
    }
}

pub(crate) fn unreadable(path: &Path, error: &io::Error) -> Diagnostic {
    let help = match error.kind() {
        io::ErrorKind::OutOfMemory | io::ErrorKind::FileTooLarge => {
            "check that this is the input you meant; if so, give it as a plain file, or in parts"
        }
        io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied => {
            "check the path and its permissions"
        }
        _ => "check that the file is whole and may be read",
    };
    Diagnostic::error(error, help).about(name_of(path))
}

fn check_size(size: u64) -> io::Result<()> {
    if size <= MOST_BYTES {
        return Ok(());
    }
    let message = format!("it is larger than {} GiB", MOST_BYTES >> 30);
    Err(io::Error::new(io::ErrorKind::FileTooLarge, message))
}

fn read_within_limit(stream: impl Read, bytes: &mut Vec<u8>) -> io::Result<()> {
    check_size(stream.take(MOST_BYTES + 1).read_to_end(bytes)? as u64)
}

/// Returns the compression, the kind, and whether the content is fenced.
fn classify(
    mut raw: impl Read,
    path: &Path,
    is_named: bool,
) -> io::Result<(Compression, Kind, bool)> {
    let mut start = Vec::with_capacity(MAGIC_BYTES as usize);
    raw.by_ref().take(MAGIC_BYTES).read_to_end(&mut start)?;
    let compression = Compression::of(&start);
    let mut unpacked = compression.unpack(start.chain(raw))?;
    // If unpacking fails, the reader of the whole file reports it.
    let mut magic = Vec::with_capacity(MAGIC_BYTES as usize);
    _ = unpacked.by_ref().take(MAGIC_BYTES).read_to_end(&mut magic);
    if let Some(kind) = Kind::of_binary(&magic) {
        // A build with coverage leaves these beside its profiles, and they are not LLVM's.
        let is_stray = !is_named && kind == Kind::Profile(Format::Foreign(Foreign::Gcov));
        return Ok((compression, if is_stray { Kind::Binary } else { kind }, false));
    }
    let mut head = Vec::new();
    _ = text::plain(magic.chain(unpacked)).take(HEAD_BYTES).read_to_end(&mut head);
    let (kind, by_name) = (Kind::of_text(&head), Kind::of_name(path));

    // A search must not take the examples in a README for inputs.
    let opens_with_fence =
        || head.trim_ascii_start().split(|&byte| byte == b'\n').next().and_then(text::fence);
    let may_be_markdown = matches!(kind, Kind::Text | Kind::PerfText | Kind::TimingReport)
        && (is_named || by_name.is_some() || opens_with_fence().is_some());
    let blocks = if may_be_markdown { text::fenced_blocks(&head) } else { Vec::new() };
    let fenced = blocks.iter().find_map(|block| kind_of_block(&head, block));
    Ok(match (fenced, kind.subject()) {
        // Timing reports are found between any other lines, so such a file is left whole.
        (Some(fenced), _) if kind != Kind::TimingReport || fenced == Kind::Trace => {
            (compression, fenced, true)
        }
        (_, Some(_)) => (compression, kind, false),
        (_, None) => (compression, by_name.unwrap_or(kind), false),
    })
}

fn kind_of_block(markdown: &[u8], block: &text::Fenced) -> Option<Kind> {
    let content = &markdown[block.content.clone()];
    let kind = match block.language {
        b"llvm" | b"ll" => Kind::IrText,
        _ => Kind::of_text(&content[..content.len().min(HEAD_BYTES as usize)]),
    };
    kind.subject().map(|_| kind)
}
