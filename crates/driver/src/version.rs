//! Asks the compiler which LLVM it is.

use std::path::Path;
use std::process::Stdio;

use crate::{Clang, Error, Language, process};

impl Clang {
    /// The major version. Apple's own numbers run behind LLVM's, which is the safe side for
    /// choosing a file format.
    pub fn llvm_version(&self) -> Result<u32, Error> {
        // Starting clang takes a sixth as long as merging 200 large profiles.
        if let Some(version) = self.path.canonicalize().ok().and_then(|it| version_in_path(&it)) {
            return Ok(version);
        }
        // Vendors reword `--version`, but leave the macro alone.
        let mut command = self.command(Language::C);
        command.args(["-dM", "-E", "-x", "c", "-"]).stdin(Stdio::null());
        let output = process::output(&mut command)?;
        String::from_utf8_lossy(&output.stdout)
            .lines()
            .find_map(|line| line.strip_prefix("#define __clang_major__ ")?.trim().parse().ok())
            .ok_or_else(|| Error::NotClang(self.path.clone()))
    }
}

/// LLVM installs the real file as `clang-N`, and Debian as `llvm-N/bin/clang`.
fn version_in_path(real: &Path) -> Option<u32> {
    let number_after =
        |path: &Path, start| path.file_name()?.to_str()?.strip_prefix(start)?.parse().ok();
    let root = real.ancestors().nth(2).filter(|_| real.ends_with("bin/clang"));
    number_after(real, "clang-").or_else(|| number_after(root?, "llvm-"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_usual_paths_tell_the_version() {
        let paths = [
            "/opt/bin/clang-17",
            "/usr/lib/llvm-19/bin/clang",
            "/usr/bin/clang",
            "/llvm-9/bin/ccache",
        ];
        assert_eq!(
            paths.map(|it| super::version_in_path(it.as_ref())),
            [Some(17), Some(19), None, None]
        );
    }
}
