//! The binaries of a recording, each opened once and only if it is the build that ran.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use llheat_binary::{Binary, OpenError, Search};
use rustc_hash::FxHashMap;

use crate::Id;
use crate::data::{FileKind, MappedFile};

/// The clocks of two file systems may differ by this much.
const CLOCK_SLACK: Duration = Duration::from_millis(20);

#[derive(Debug, thiserror::Error)]
pub enum Unusable {
    #[error(transparent)]
    Open(#[from] OpenError),
    #[error("{0} is newer than the recording, which has no build id for it")]
    Newer(String),
}

#[derive(Default)]
pub struct Binaries {
    pub search: Search,
    recorded_at: Option<SystemTime>,
    opened: FxHashMap<Id<MappedFile>, Result<Arc<Binary>, Unusable>>,
}

impl Binaries {
    /// Where no build id was recorded, a file that changed after `recorded_at` is not taken.
    pub fn new(search: Search, recorded_at: Option<SystemTime>) -> Self {
        Self { search, recorded_at, opened: FxHashMap::default() }
    }

    /// `None` for code that is in no binary, such as the kernel's.
    pub fn open(
        &mut self,
        id: Id<MappedFile>,
        file: &MappedFile,
    ) -> Option<&Result<Arc<Binary>, Unusable>> {
        let open = || {
            let binary = Binary::open(&file.path, file.build_id.as_deref(), &self.search)?;
            let changed_at = binary.path().metadata().and_then(|it| it.modified()).ok();
            let age = changed_at.zip(self.recorded_at).and_then(|(a, b)| a.duration_since(b).ok());
            // What lies below a symfs was put there on purpose, and is mostly a fresh copy.
            let is_vouched_for = file.build_id.is_some() || self.search.symfs.is_some();
            if !is_vouched_for && age.is_some_and(|age| age > CLOCK_SLACK) {
                return Err(Unusable::Newer(file.path.display().to_string()));
            }
            Ok(Arc::new(binary))
        };
        (file.kind == FileKind::Binary).then(|| &*self.opened.entry(id).or_insert_with(open))
    }
}
