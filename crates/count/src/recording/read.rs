//! Reads counts files and their maps into one sum.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::{
    Build, Error, Imported, LoadedMap, ModuleId, Recording, counts_file, folder, imported,
};
use crate::map::Map;

impl Recording {
    /// A file that cannot be read is left out, with an error.
    pub fn read(counts_files: &[PathBuf]) -> (Self, Vec<Error>) {
        let mut recording = Self::default();
        let errors =
            counts_files.iter().filter_map(|path| recording.add_file(path).err()).collect();
        (recording, errors)
    }

    fn add_file(&mut self, path: &Path) -> Result<(), Error> {
        let bytes = fs::read(path).map_err(Error::io(path))?;
        if imported::made(&bytes).is_some() || folder::is_our_name(path, folder::IMPORTED) {
            self.imported.push(Imported::parse(path, &bytes)?);
        } else if let Some(build) = counts_file::parse(path, &bytes)? {
            self.load_maps(path, &build)?;
            self.add(build);
        }
        Ok(())
    }

    fn load_maps(&mut self, path: &Path, build: &Build) -> Result<(), Error> {
        let absolute = std::path::absolute(path).map_err(Error::io(path))?;
        let above = |path: &Path| path.ancestors().nth(2).map(Path::to_path_buf);
        let recording = above(path).or(above(&absolute)).unwrap_or_default();
        let modules = || build.images.par_iter().flat_map(|image| &image.modules);
        let refuse = |module: &ModuleId, why: String| Error::Map {
            path: path.into(),
            map: folder::map_path(&recording, module.map_id),
            why,
        };
        let load = |module: &ModuleId| -> Result<LoadedMap, String> {
            let bytes = fs::read(folder::map_path(&recording, module.map_id));
            let bytes = bytes.map_err(|error| error.to_string())?;
            if xxh3_64(&bytes) != module.map_id {
                return Err("it is damaged".into());
            }
            Ok(LoadedMap { map: Map::decode(&bytes)?, bytes })
        };
        let loaded = (modules().filter(|module| !self.maps.contains_key(&module.map_id)))
            .map(|module| {
                Ok((module.map_id, Arc::new(load(module).map_err(|why| refuse(module, why))?)))
            })
            .collect::<Result<Vec<_>, Error>>()?;
        self.maps.extend(loaded);
        match modules().find_first(|module| self.maps[&module.map_id].map.words != module.words) {
            Some(module) => Err(refuse(module, "it is for another number of counters".into())),
            None => Ok(()),
        }
    }
}
