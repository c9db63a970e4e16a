//! Our own flags among those of another program.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

/// Takes the first `flag VALUE` or `flag=VALUE` out of the args before `--`.
pub fn take_value(args: &mut Vec<OsString>, flag: &str) -> Option<OsString> {
    let is_flag = |word: &OsString| {
        word.as_bytes().split(|&byte| byte == b'=').next() == Some(flag.as_bytes())
    };
    let at = args.iter().take_while(|&word| word != "--").position(is_flag)?;
    match args.remove(at).as_bytes().get(flag.len() + 1..) {
        Some(value) => Some(OsStr::from_bytes(value).into()),
        None => (at < args.len()).then(|| args.remove(at)),
    }
}
