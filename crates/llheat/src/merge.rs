//! `llheat merge`.

use crate::arguments::Merge;
use crate::failure::{Failure, Status};
use crate::inputs::Reader;

pub fn run(arguments: &Merge) -> Result<Status, Failure> {
    let mut reader = Reader::new();
    let sum = reader.recording(&arguments.paths);
    if sum.is_empty() {
        return Ok(Status::FAILED);
    }
    // What could not be read there would be deleted with the rest.
    if reader.status != Status::DONE && llheat_count::recording::last_run(&arguments.out).is_some()
    {
        return Err(Failure::new(
            format!(
                "{} is left as it was, since an input could not be read",
                arguments.out.display()
            ),
            "mend or leave out that input, or write the sum of the others to a new folder",
        ));
    }
    sum.write(&arguments.out)?;
    Ok(reader.status)
}
