//! LLVM's profiles as inputs.

use crate::failure::{Failure, Status};
use crate::functions::Functions;

/// `None` if the inputs are not profiles.
pub fn functions(_: &Functions) -> Result<Option<Status>, Failure> {
    Ok(None)
}
