//! What we know of the C library's functions and of LLVM's intrinsics.

use std::ops::Range;

use memchr::memmem;

use super::edits::Edits;

/// Whether a function always returns, once, and runs none of the program's code.
pub fn always_returns(symbol: &str) -> bool {
    const PLAIN: &[&str] = &[
        "__ctype_b_loc",
        "__ctype_tolower_loc",
        "__ctype_toupper_loc",
        "__errno_location",
        "abs",
        "atof",
        "atoi",
        "atol",
        "bcmp",
        "isalnum",
        "isalpha",
        "isdigit",
        "islower",
        "isspace",
        "isupper",
        "labs",
        "llabs",
        "memchr",
        "memcmp",
        "memcpy",
        "memmove",
        "memset",
        "strcat",
        "strchr",
        "strcmp",
        "strcpy",
        "strcspn",
        "strlen",
        "strncmp",
        "strncpy",
        "strnlen",
        "strpbrk",
        "strrchr",
        "strspn",
        "strstr",
        "tolower",
        "toupper",
    ];
    const MATH: &[&str] = &[
        "acos", "asin", "atan", "atan2", "cbrt", "ceil", "cos", "cosh", "exp", "exp2", "fabs",
        "floor", "fmax", "fmin", "fmod", "frexp", "hypot", "ldexp", "log", "log10", "log2", "pow",
        "round", "sin", "sinh", "sqrt", "tan", "tanh", "trunc",
    ];
    if let Some(intrinsic) = symbol.strip_prefix("llvm.") {
        let leaves = ["coro.", "eh.sjlj.", "trap", "debugtrap", "ubsantrap", "experimental."];
        return !leaves.iter().any(|start| intrinsic.starts_with(start))
            || intrinsic.starts_with("experimental.constrained.");
    }
    let in_double = symbol.strip_suffix(['f', 'l']).unwrap_or(symbol);
    PLAIN.contains(&symbol) || MATH.contains(&symbol) || MATH.contains(&in_double)
}

/// Whether a function cannot be a link in an endless chain of tail calls.
pub fn ends_tail_calls(symbol: &str) -> bool {
    const COMMON: &[&str] = &[
        "_ZdaPv", "_ZdaPvm", "_ZdlPv", "_ZdlPvm", "_Znam", "_Znwm", "calloc", "close", "fclose",
        "fflush", "fprintf", "fputc", "fputs", "free", "fwrite", "malloc", "perror", "printf",
        "putchar", "puts", "read", "realloc", "snprintf", "sprintf", "write",
    ];
    COMMON.contains(&symbol) || always_returns(symbol)
}

/// A call that the runtime has to hear of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// Ends the process and runs no exit hook, unless it fails.
    Ending,
    /// Forks and runs no fork handler.
    Fork,
    Vfork,
    /// May take away the way to the recording.
    Confining,
    /// May forbid system calls.
    Sandboxing,
}

impl Event {
    /// The runtime's function to call first, after `__llheat_`.
    pub fn hook_before(self) -> Option<&'static str> {
        match self {
            Self::Ending => Some("ending"),
            Self::Confining => Some("confining"),
            Self::Sandboxing => Some("sandboxing"),
            Self::Fork | Self::Vfork => None,
        }
    }
}

/// Makes the call or declaration of `clone` in `range` one of the runtime's wrapper.
pub fn redirect_clone(text: &[u8], range: Range<usize>, edits: &mut Edits) {
    if let Some(at) = memmem::find(&text[range.clone()], b"@clone") {
        edits.insert(range.start + at + 1, "__llheat_".into());
    }
}

/// `first_argument` tells the kinds of `syscall` apart.
pub fn event(
    symbol: &str,
    first_argument: impl Fn() -> Option<u32>,
    is_x86: bool,
) -> Option<Event> {
    const PR_SET_SECCOMP: u32 = 22;
    match symbol {
        "_exit"
        | "_Exit"
        | "quick_exit"
        | "abort"
        | "__assert_fail"
        | "__assert_perror_fail"
        | "__assert"
        | "_ZSt9terminatev"
        | "daemon"
        | "execl"
        | "execle"
        | "execlp"
        | "execv"
        | "execve"
        | "execveat"
        | "execvp"
        | "execvpe"
        | "fexecve" => Some(Event::Ending),
        "_Fork" => Some(Event::Fork),
        "vfork" => Some(Event::Vfork),
        "chroot" | "pivot_root" | "unshare" | "setns" | "setuid" | "seteuid" | "setreuid"
        | "setresuid" | "setfsuid" => Some(Event::Confining),
        "seccomp" | "seccomp_load" | "minijail_enter" => Some(Event::Sandboxing),
        "prctl" => (first_argument()? == PR_SET_SECCOMP).then_some(Event::Sandboxing),
        "syscall" => match (is_x86, first_argument()?) {
            (true, 56 | 57) | (false, 220) | (_, 435) => Some(Event::Fork),
            (true, 59 | 231) | (false, 221 | 94) => Some(Event::Ending),
            (true, 317) | (false, 277) => Some(Event::Sandboxing),
            (true, 155) | (false, 41) | (_, 446) => Some(Event::Confining),
            _ => None,
        },
        _ => None,
    }
}

/// After such a call, the caller may be running on another thread.
pub fn switches_stacks(symbol: &str) -> bool {
    matches!(symbol, "swapcontext" | "setcontext" | "jump_fcontext" | "ontop_fcontext")
}

/// Hooks that a sanitizer calls before the C library is ready.
pub fn runs_before_start(symbol: &str) -> bool {
    symbol.starts_with("__")
        && (symbol.ends_with("san_default_options") || symbol.ends_with("san_default_suppressions"))
}
