//! The binaries of a recording, each opened once and only if it is the build that ran.

use std::fs::{self, File};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use llheat_binary::{Binary, OpenError, Search};
use rustc_hash::FxHashMap;

use crate::data::{FileKind, MappedFile, PerfData};
use crate::{Id, WarmUp};

pub(crate) const VDSO: &str = "[vdso]";
/// The clocks of two file systems may differ by this much.
const CLOCK_SLACK: Duration = Duration::from_millis(20);
/// How long perf may take to finish its file.
const FINISHING_TIME: Duration = Duration::from_secs(60);
/// A JIT compiler may write its map after the recording: at its exit, or when it is asked to.
const LATE_MAP_TIME: Duration = Duration::from_secs(3600);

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
    pub warm_up: WarmUp,
    recorded_at: Option<SystemTime>,
    /// The user who owns the recording's file.
    pub recorded_by: Option<u32>,
    /// That of the recorded machine, as `uname -r` says it.
    pub(crate) kernel_release: Option<String>,
    opened: FxHashMap<Id<MappedFile>, Result<Arc<Binary>, Unusable>>,
}

impl Binaries {
    /// Where no build id was recorded, a file that changed after `recorded_at` is not taken.
    pub fn new(search: Search, recorded_at: Option<SystemTime>) -> Self {
        Self { search, recorded_at, ..Self::default() }
    }

    /// Why a JIT compiler's map cannot be that of the recorded process. Process ids repeat, and any
    /// user may write to /tmp.
    pub(crate) fn misfit_of_map(
        &self,
        map: &fs::Metadata,
        pid: u32,
        recording: &PerfData,
    ) -> Option<&'static str> {
        let own_user = fs::metadata("/proc/self").ok().map(|own| own.uid());
        let lifetime = recording
            .end_time
            .saturating_sub(recording.start_times.get(&pid).copied().unwrap_or(0));
        let end = self.recorded_at.unwrap_or_else(SystemTime::now);
        match end.duration_since(map.modified().ok()?) {
            _ if ![Some(0), own_user, self.recorded_by].contains(&Some(map.uid())) => {
                Some("belongs to another user")
            }
            Ok(age) if age > Duration::from_nanos(lifetime) + FINISHING_TIME => {
                Some("is older than the process")
            }
            Err(later) if later.duration() > LATE_MAP_TIME => {
                Some("was written long after the recording")
            }
            _ => None,
        }
    }

    /// `None` for code that is in no binary, such as the kernel's.
    pub fn open(
        &mut self,
        id: Id<MappedFile>,
        file: &MappedFile,
    ) -> Option<&Result<Arc<Binary>, Unusable>> {
        let open = || {
            let binary = match Binary::open(&file.path, file.build_id.as_deref(), &self.search) {
                Err(error) if file.path == Path::new(VDSO) => {
                    return own_vdso(file, self.kernel_release.as_deref()).ok_or(error.into());
                }
                other => other?,
            };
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

/// The kernel's library is in no file. This process has the same one if it runs on the same kernel.
fn own_vdso(file: &MappedFile, release: Option<&str>) -> Option<Arc<Binary>> {
    let own_release = fs::read_to_string("/proc/sys/kernel/osrelease").ok()?;
    if file.build_id.is_none() && release != Some(own_release.trim()) {
        return None;
    }
    let maps = fs::read_to_string("/proc/self/maps").ok()?;
    let range =
        maps.lines().find(|line| line.ends_with(VDSO))?.split(' ').next()?.split_once('-')?;
    let [start, end] = [range.0, range.1].map(|it| u64::from_str_radix(it, 16).ok());
    let mut bytes = vec![0; (end? - start?) as usize];
    File::open("/proc/self/mem").ok()?.read_exact_at(&mut bytes, start?).ok()?;
    let copy = tempfile::NamedTempFile::new().ok()?;
    fs::write(&copy, bytes).ok()?;
    Binary::open(copy.path(), file.build_id.as_deref(), &Search::default()).ok().map(Arc::new)
}
