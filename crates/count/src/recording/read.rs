//! Reads counts files and their maps into one sum.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::{Error, Image, Imported, LoadedMap, Recording, counts_file, folder, imported};
use crate::map::Map;

/// An image may hold one module twice. Each copy costs a few bytes of its file, and the memory for
/// a whole map.
const MOST_REPEATED_BLOCKS: usize = 1 << 20;

impl Recording {
    /// A file that cannot be read is left out, with an error.
    pub fn read(counts_files: &[PathBuf]) -> (Self, Vec<Error>) {
        let (marks, files): (Vec<_>, Vec<_>) =
            counts_files.iter().partition(|path| folder::is_loss_mark(path));
        let with_losses: HashSet<_> = marks.iter().map(|path| folder::image_of(path)).collect();
        let (mut recording, mut errors, mut with_counts) =
            (Self::default(), Vec::new(), HashSet::new());
        for path in files {
            let image = folder::image_of(path);
            match recording.add_file(path, with_losses.contains(&image)) {
                Ok(true) => _ = with_counts.insert(image),
                Ok(false) => {}
                Err(error) => errors.push(error),
            }
        }
        let lost = marks.into_iter().filter(|path| !with_counts.contains(&folder::image_of(path)));
        if recording.is_empty() {
            errors.extend(lost.map(|path| Error::Lost { path: path.clone() }));
        } else {
            recording.losses = lost.cloned().collect();
        }
        (recording, errors)
    }

    /// Returns false if the file is still being made.
    fn add_file(&mut self, path: &Path, has_lost_counts: bool) -> Result<bool, Error> {
        let bytes = fs::read(path).map_err(Error::io(path))?;
        if imported::made(&bytes).is_some() || folder::is_our_name(path, folder::IMPORTED) {
            self.imported.push(Imported::parse(path, &bytes)?);
            return Ok(true);
        }
        let Some(mut build) = counts_file::parse(path, &bytes)? else { return Ok(false) };
        for image in &mut build.images {
            image.has_lost_counts |= has_lost_counts;
            self.load_maps(path, image)?;
            self.check_repeats(path, image)?;
        }
        self.add(build);
        Ok(true)
    }

    fn load_maps(&mut self, path: &Path, image: &Image) -> Result<(), Error> {
        let absolute = std::path::absolute(path).map_err(Error::io(path))?;
        let above = |path: &Path| path.ancestors().nth(2).map(Path::to_path_buf);
        let recording = above(path).or(above(&absolute)).unwrap_or_default();
        let refuse = |id: u64, why: String| Error::Map {
            path: path.into(),
            map: folder::map_path(&recording, id),
            why,
        };
        let mut wanted: Vec<u64> = image.modules.iter().map(|module| module.map_id).collect();
        wanted.retain(|id| !self.maps.contains_key(id));
        wanted.sort_unstable();
        wanted.dedup();
        let load = |id| Ok((id, load_map(&recording, id).map_err(|why| refuse(id, why))?));
        self.maps.extend(wanted.into_par_iter().map(load).collect::<Result<Vec<_>, Error>>()?);
        match image
            .modules
            .iter()
            .find(|module| self.maps[&module.map_id].map.words != module.words)
        {
            Some(module) => {
                Err(refuse(module.map_id, "it is for another number of counters".into()))
            }
            None => Ok(()),
        }
    }

    fn check_repeats(&self, path: &Path, image: &Image) -> Result<(), Error> {
        let (mut seen, mut blocks) = (HashSet::new(), 0);
        for module in image.modules.iter().filter(|module| !seen.insert(module.map_id)) {
            blocks += self.maps[&module.map_id].map.block_count();
            if blocks > MOST_REPEATED_BLOCKS {
                return Err(Error::Damaged {
                    path: path.into(),
                    offset: counts_file::HEADER_WORDS * 8,
                    what: format!("its modules repeat more than {MOST_REPEATED_BLOCKS} blocks"),
                });
            }
        }
        Ok(())
    }
}

fn load_map(recording: &Path, id: u64) -> Result<LoadedMap, String> {
    let path = folder::map_path(recording, id);
    // A pipe or a device might never end.
    if fs::metadata(&path).is_ok_and(|metadata| !metadata.is_file()) {
        return Err("it is not a plain file".into());
    }
    let bytes = fs::read(path).map_err(|error| error.to_string())?;
    if xxh3_64(&bytes) != id {
        return Err("it is damaged".into());
    }
    Ok(LoadedMap { map: Map::decode(&bytes)?, bytes })
}
