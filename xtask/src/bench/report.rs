//! The `report` benchmark.

use std::path::Path;

use anyhow::{Result, bail};

use crate::programs::Programs;

pub fn run(_llheat: &Path, _programs: &Programs) -> Result<()> {
    bail!("not built yet")
}
