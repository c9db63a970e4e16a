//! Keeps a run from being counted twice: in a copy, or in a sum that lies beside its parts.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use llheat_model::{Diagnostic, resolve_path};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{counts_file, folder, imported};

/// A file that a program or an import wrote.
#[derive(Clone, Serialize, Deserialize)]
pub struct Part {
    id: u64,
    /// It grows whenever a run has added to the file.
    version: u64,
    /// The recording that it lay in. In a sum's list, this is relative to the sum.
    folder: String,
}

/// Counts that can only be taken together: one part, or a sum.
struct Unit<'a> {
    files: Vec<&'a Path>,
    parts: Vec<Part>,
    /// Its recording, as the user would write it and without symbolic links.
    shown: &'a Path,
    folder: PathBuf,
}

/// The outcome of choosing files so that each run is in exactly one.
#[derive(Default)]
pub struct Distinct {
    pub left_out: HashSet<PathBuf>,
    /// Of all the others.
    pub parts: Vec<Part>,
    pub diagnostics: Vec<Diagnostic>,
}

pub(super) fn encode(parts: &[Part], sum: &Path) -> io::Result<Vec<u8>> {
    let relative = |part: &Part| {
        let folder = pathdiff::diff_paths(&part.folder, sum).unwrap_or_default();
        Part { folder: folder.to_string_lossy().into(), ..*part }
    };
    Ok(serde_json::to_vec(&parts.iter().map(relative).collect::<Vec<_>>())?)
}

fn listed_parts(sum: &Path) -> Option<Result<Vec<Part>, Diagnostic>> {
    let file = folder::sum_file(sum)?;
    let absolute = |part: Part| Part {
        folder: resolve_path(&sum.join(&part.folder)).to_string_lossy().into(),
        ..part
    };
    let parts = fs::read(&file).and_then(|bytes| Ok(serde_json::from_slice::<Vec<Part>>(&bytes)?));
    Some(parts.map(|parts| parts.into_iter().map(absolute).collect()).map_err(|error| {
        Diagnostic::error(error, "copy the whole recording folder again, or merge again")
            .about(file.display())
    }))
}

/// `None` for a file that holds no counts.
fn part_in(file: &Path, recording: &Path) -> Option<Part> {
    let head = folder::head_of(file)?;
    let name = xxh3_64(file.file_name()?.as_encoded_bytes());
    let (id, version) = match counts_file::stamp(&head) {
        Some(stamp) => {
            let id = if stamp.origin == 0 { stamp.last_run ^ name } else { stamp.origin };
            (id, stamp.last_run << 1 | u64::from(!stamp.is_running))
        }
        None => (imported::made(&head)? ^ name, 0),
    };
    Some(Part { id, version, folder: recording.to_string_lossy().into() })
}

impl Distinct {
    /// `named` are the folders that the user gave, without symbolic links. A sum that only a search
    /// has found gives way to recordings that have replaced its parts.
    pub fn of<'a>(files: impl Iterator<Item = &'a Path>, named: &[PathBuf]) -> Self {
        let mut distinct = Self::default();
        let (mut singles, mut sums) = distinct.units(files);
        distinct.drop_unlisted_sums(&mut singles);

        // The newest state of each file comes first, and so is the one that is kept.
        singles.sort_by_key(|unit| std::cmp::Reverse(unit.parts[0].version));
        let at_hand: HashMap<u64, u64> =
            singles.iter().rev().map(|unit| (unit.parts[0].id, unit.parts[0].version)).collect();
        let folders: HashSet<&str> = singles.iter().map(|unit| &*unit.parts[0].folder).collect();
        let mut taken: HashMap<u64, (u64, &Path)> = HashMap::new();
        sums.sort_by_key(|sum| std::cmp::Reverse(sum.parts.len()));
        for sum in &sums {
            let is_elsewhere = |part: &Part| {
                let is_replaced = !named.contains(&sum.folder)
                    && sum.folder != Path::new(&part.folder)
                    && folders.contains(&*part.folder);
                let version = taken.get(&part.id).map(|taken| &taken.0).or(at_hand.get(&part.id));
                version.map_or(is_replaced, |&version| version >= part.version)
            };
            if sum.parts.iter().all(is_elsewhere) {
                distinct.leave_out(sum);
            } else if let Some(&(_, other)) = sum.parts.iter().find_map(|part| taken.get(&part.id))
            {
                distinct.leave_out_as_inseparable(sum, other);
            } else {
                taken.extend(sum.parts.iter().map(|part| (part.id, (part.version, sum.shown))));
                distinct.parts.extend(sum.parts.iter().cloned());
            }
        }
        let mut kept: HashMap<u64, &Unit> = HashMap::new();
        for unit in &singles {
            let part = &unit.parts[0];
            match (taken.get(&part.id), kept.get(&part.id)) {
                (Some(&(version, _)), _) if version >= part.version => distinct.leave_out(unit),
                (Some(&(_, sum)), _) => distinct.leave_out_as_inseparable(unit, sum),
                (_, Some(first)) if first.parts[0].version > part.version => {
                    distinct.leave_out_as_inseparable(unit, first.shown)
                }
                (_, Some(first)) => {
                    distinct.leave_out(unit);
                    let (copy, first) = (unit.shown.display(), first.shown.display());
                    distinct.diagnostics.push(Diagnostic::warning(format!(
                        "{copy} holds a copy of the runs in {first}, which count once"
                    )));
                }
                _ => {
                    kept.insert(part.id, unit);
                    distinct.parts.push(part.clone());
                }
            }
        }
        distinct
    }

    /// Returns the single parts, and the sums.
    fn units<'a>(
        &mut self,
        files: impl Iterator<Item = &'a Path>,
    ) -> (Vec<Unit<'a>>, Vec<Unit<'a>>) {
        let mut recordings: BTreeMap<&Path, Vec<&Path>> = BTreeMap::new();
        for file in files {
            let above = file.ancestors().nth(2).filter(|folder| !folder.as_os_str().is_empty());
            recordings.entry(above.unwrap_or(Path::new("."))).or_default().push(file);
        }
        let (mut singles, mut sums) = (Vec::new(), Vec::new());
        for (shown, mut files) in recordings {
            let folder = shown.canonicalize().unwrap_or_else(|_| shown.into());
            match listed_parts(&folder) {
                Some(Ok(parts)) => {
                    let summed =
                        files.extract_if(.., |file| !folder::is_of_a_thread(file)).collect();
                    sums.push(Unit { files: summed, parts, shown, folder: folder.clone() });
                }
                Some(Err(error)) => self.diagnostics.push(error),
                None => {}
            }
            singles.extend(files.into_iter().filter_map(|file| {
                let parts = vec![part_in(file, &folder)?];
                Some(Unit { files: vec![file], parts, shown, folder: folder.clone() })
            }));
        }
        sums.retain(|sum| !sum.files.is_empty());
        (singles, sums)
    }

    /// A sum of format 1 has no list, but bears the very time of the last of its runs.
    fn drop_unlisted_sums(&mut self, singles: &mut Vec<Unit>) {
        let is_summed = |unit: &Unit| {
            folder::is_our_name(unit.files[0], ".counts") && !folder::is_of_a_thread(unit.files[0])
        };
        if !singles.iter().any(is_summed) {
            return;
        }
        let time = |unit: &Unit| {
            counts_file::stamp(&folder::head_of(unit.files[0])?)
                .map(|stamp| (stamp.build, stamp.last_run))
        };
        let runs: HashMap<_, _> = singles
            .iter()
            .filter(|unit| !is_summed(unit))
            .filter_map(|unit| Some((time(unit)?, unit.shown)))
            .collect();
        let beside: HashMap<&Path, &Path> = singles
            .iter()
            .filter(|unit| is_summed(unit))
            .filter_map(|unit| Some((unit.shown, *runs.get(&time(unit)?)?)))
            .collect();
        for unit in singles.extract_if(.., |unit| {
            beside.contains_key(unit.shown) && !folder::is_of_a_thread(unit.files[0])
        }) {
            self.leave_out(&unit);
            let (sum, part) = (unit.shown.display(), beside[unit.shown].display());
            self.diagnostics.push(Diagnostic::warning(format!(
                "{sum} is left out, since it is a sum that includes {part}"
            )));
        }
    }

    fn leave_out(&mut self, unit: &Unit) {
        self.left_out.extend(unit.files.iter().map(PathBuf::from));
    }

    fn leave_out_as_inseparable(&mut self, unit: &Unit, other: &Path) {
        self.leave_out(unit);
        let (own, other) = (unit.shown.display(), other.display());
        self.diagnostics.push(Diagnostic::error(
            format!("{own} and {other} share some runs that cannot be told from the rest, so what {own} has of them is left out"),
            "give only one of the two, or the recordings that they were made from",
        ));
    }
}
