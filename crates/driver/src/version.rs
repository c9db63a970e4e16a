//! Asks the compiler which LLVM it is.

use std::process::Stdio;

use crate::{Clang, Error, Language};

impl Clang {
    /// The major version. Apple's own numbers run behind LLVM's, which is the safe side for
    /// choosing a file format.
    pub fn llvm_version(&self) -> Result<u32, Error> {
        // Vendors reword `--version`, but leave the macro alone.
        let mut command = self.command(Language::C);
        command.args(["-dM", "-E", "-x", "c", "-"]).stdin(Stdio::null());
        let output = command.output().map_err(Error::spawn(&self.path))?;
        String::from_utf8_lossy(&output.stdout)
            .lines()
            .find_map(|line| line.strip_prefix("#define __clang_major__ ")?.trim().parse().ok())
            .ok_or_else(|| Error::NotClang(self.path.clone()))
    }
}
