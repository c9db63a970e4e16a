//! One counts file: `struct header` of the runtime, and then the counters.

use std::path::Path;

use super::{Build, Ending, Error, Image, ModuleId};

const MAGIC: &[u8; 8] = b"llheatC\n";
pub const VERSION: u64 = 1;

pub const HEADER_WORDS: usize = 10;
const ALIGNMENT: usize = 64;

const RUNNING: u64 = 1;
const LEFT_RUNNING: u64 = 2;

const WAS_KILLED: u64 = 1;
const WAS_LEFT_RUNNING: u64 = 2;
const LOST_COUNTS: u64 = 4;
const HAD_THREADS: u64 = 8;
/// The words stand at the end of the file, since those of machine counts have a fixed place in their page.
const IS_PADDED: u64 = 16;
const MOST_PADDING: usize = 4096;
/// The state of a pool counts, in this unit, the threads that have yet to add to it.
const ONE_UNSETTLED: u64 = 256;

fn words(bytes: &[u8]) -> impl Iterator<Item = u64> + '_ {
    bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word))
}

/// From the start of a file. `None` if it is no counts file.
pub fn last_run(head: &[u8]) -> Option<u64> {
    words(head).nth(5).filter(|_| head.starts_with(MAGIC))
}

/// What the start of a file says of where its counts come from.
pub struct Stamp {
    /// Chosen when a program makes the file, so that it stays through copies and later runs. It is 0
    /// in a sum, and in format 1.
    pub origin: u64,
    pub build: u64,
    pub last_run: u64,
    pub is_running: bool,
}

pub fn stamp(head: &[u8]) -> Option<Stamp> {
    let [_, _, state, marks, _, last_run, build, ..] = words(head).collect::<Vec<_>>()[..] else {
        return None;
    };
    head.starts_with(MAGIC).then_some(Stamp {
        origin: marks >> 8,
        build,
        last_run,
        is_running: state == RUNNING || state >= ONE_UNSETTLED,
    })
}

struct Cursor<'a> {
    path: &'a Path,
    bytes: &'a [u8],
    at: usize,
}

impl<'a> Cursor<'a> {
    fn damaged(&self, what: String) -> Error {
        Error::Damaged { path: self.path.into(), offset: self.at, what }
    }

    fn take(&mut self, count: u64, size: usize, what: &str) -> Result<&'a [u8], Error> {
        let rest = self.bytes.get(self.at..).unwrap_or_default();
        let present = rest.len() / size;
        if count > present as u64 {
            return Err(self.damaged(format!("{count} {what} announced, {present} present")));
        }
        self.at += count as usize * size;
        Ok(&rest[..count as usize * size])
    }
}

/// A build with one image, which has one sum. `None` if a program has only begun to make the file.
pub fn parse(path: &Path, bytes: &[u8]) -> Result<Option<Build>, Error> {
    let mut cursor = Cursor { path, bytes, at: 0 };
    if !bytes.starts_with(MAGIC) {
        return match bytes.iter().take(MAGIC.len()).all(|&byte| byte == 0) {
            true => Ok(None),
            false => Err(cursor.damaged("this is not a counts file".into())),
        };
    }
    if let Some(version) = words(bytes).nth(1).filter(|&version| version != VERSION) {
        return Err(Error::Newer { path: path.into(), version });
    }
    let mut header = words(cursor.take(HEADER_WORDS as u64, 8, "header words")?).skip(2);
    let [state, marks, runs, last_run, id, module_count, program_bytes, image_bytes] =
        std::array::from_fn(|_| header.next().unwrap_or(0));
    let table: Vec<u64> = words(cursor.take(module_count, 24, "modules")?).collect();
    let program = String::from_utf8_lossy(cursor.take(program_bytes, 1, "bytes of path")?);
    let name = String::from_utf8_lossy(cursor.take(image_bytes, 1, "bytes of path")?);
    cursor.at = cursor.at.next_multiple_of(ALIGNMENT);

    let table = table.as_chunks().0;
    let total = table.iter().fold(0u64, |total, &[_, _, words]| total.saturating_add(words));
    if marks & IS_PADDED != 0 {
        let start = (bytes.len() as u64).saturating_sub(total.saturating_mul(8)) as usize;
        cursor.at = start.clamp(cursor.at, cursor.at + MOST_PADDING);
    }
    let mut sums = [const { Vec::new() }; 3];
    let ending = if state == RUNNING || marks & WAS_KILLED != 0 {
        Ending::Killed
    } else if state == LEFT_RUNNING || marks & WAS_LEFT_RUNNING != 0 {
        Ending::LeftRunning
    } else {
        Ending::Clean
    };
    sums[ending as usize] = words(cursor.take(total, 8, "counters")?).collect();
    if cursor.at != bytes.len() {
        return Err(cursor.damaged("the file goes on past its counters".into()));
    }
    let module =
        |&[map_id, code_id, words]: &[u64; 3]| ModuleId { map_id, code_id, words: words as usize };
    let image = Image {
        name: name.into(),
        modules: table.iter().map(module).collect(),
        last_run,
        sums,
        has_lost_counts: marks & LOST_COUNTS != 0 || state >= ONE_UNSETTLED,
        had_threads: marks & HAD_THREADS != 0,
    };
    Ok(Some(Build { path: program.into(), id, runs, images: vec![image] }))
}

pub fn encode(build: &Build, image: &Image, ending: Ending, runs: u64) -> Vec<u8> {
    let marks = [
        (ending == Ending::Killed, WAS_KILLED),
        (ending == Ending::LeftRunning, WAS_LEFT_RUNNING),
        (image.has_lost_counts, LOST_COUNTS),
        (image.had_threads, HAD_THREADS),
    ];
    let marks = marks.iter().filter(|(is_set, _)| *is_set).map(|(_, bit)| bit).sum();
    let lengths =
        [image.modules.len(), build.path.len(), image.name.len()].map(|length| length as u64);
    let modules = image
        .modules
        .iter()
        .flat_map(|module| [module.map_id, module.code_id, module.words as u64]);
    let header = [VERSION, 0, marks, runs, image.last_run, build.id].into_iter().chain(lengths);

    let mut bytes = MAGIC.to_vec();
    bytes.extend(header.chain(modules).flat_map(u64::to_le_bytes));
    bytes.extend(build.path.bytes().chain(image.name.bytes()));
    bytes.resize(bytes.len().next_multiple_of(ALIGNMENT), 0);
    bytes.extend(image.sums[ending as usize].iter().flat_map(|word| word.to_le_bytes()));
    bytes
}
