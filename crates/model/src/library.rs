//! What the functions of the C, C++ and Rust standard libraries may do to their callers.

use std::collections::HashSet;
use std::sync::LazyLock;

/// What a function outside the program may do, other than return once. A `noreturn` or
/// `returns_twice` attribute says more, and is the caller's to look at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Behaviour {
    /// It returns, and runs none of the program's code.
    Returns,
    /// It returns if the functions that it is given do.
    CallsBack,
    /// It may call back, and may throw an exception.
    Throws,
    /// It may end the process or switch stacks, without being marked `noreturn`.
    MayExit,
    Forks,
    /// It starts another process, which may be the same program.
    Spawns,
    StartsThread,
    InstallsHandler,
    /// It gives the address of a function in some other library.
    LooksUpSymbol,
    Unknown,
}

/// Tells what the function with this symbol may do, if the program does not define it.
pub fn behaviour(symbol: &str) -> Behaviour {
    if let Ok(name) = rustc_demangle::try_demangle(symbol)
        && (symbol.starts_with("_R") || symbol.contains("17h"))
    {
        return of_rust(&format!("{name:#}"));
    }
    if let Some(mangled) = symbol.strip_prefix("_Z") {
        return of_cxx(mangled);
    }
    let has_prefix = |prefixes: &[&str]| prefixes.iter().any(|prefix| symbol.starts_with(prefix));
    match symbol {
        _ if forks(symbol) => Behaviour::Forks,
        "system" | "popen" | "posix_spawn" | "posix_spawnp" => Behaviour::Spawns,
        "pthread_create" | "thrd_create" | "timer_create" => Behaviour::StartsThread,
        "execl" | "execle" | "execlp" | "execv" | "execve" | "execveat" | "execvp" | "execvpe"
        | "fexecve" | "error" | "error_at_line" | "swapcontext" | "setcontext"
        | "pthread_testcancel" => Behaviour::MayExit,
        _ if installs_handler(symbol) => Behaviour::InstallsHandler,
        "dlsym" | "dlvsym" => Behaviour::LooksUpSymbol,
        "qsort" | "qsort_r" | "bsearch" | "lfind" | "lsearch" | "tsearch" | "tfind" | "tdelete"
        | "twalk" | "ftw" | "nftw" | "scandir" | "glob" | "pthread_once" | "call_once"
        | "dl_iterate_phdr" | "dlopen" | "dlclose" => Behaviour::CallsBack,
        _ if has_prefix(&["__kmpc_fork_", "GOMP_parallel"]) => Behaviour::StartsThread,
        _ if has_prefix(COMPILER_RUNTIMES) || is_in_c_library(symbol) => Behaviour::Returns,
        _ => Behaviour::Unknown,
    }
}

pub fn forks(symbol: &str) -> bool {
    matches!(symbol, "fork" | "vfork" | "_Fork" | "daemon" | "forkpty" | "clone")
}

pub fn installs_handler(symbol: &str) -> bool {
    ["signal", "sigaction", "sigset", "bsd_signal", "sysv_signal", "__sysv_signal"]
        .contains(&symbol)
}

fn of_cxx(mangled: &str) -> Behaviour {
    // Skips what marks a nested name, its qualifiers, a thunk and a thread-local's initialiser.
    let name = match mangled.strip_prefix('T') {
        Some(special) => special.split_once('N').map_or(special, |(_, nested)| nested),
        None => mangled,
    };
    let name = name.trim_start_matches(['N', 'K', 'V', 'R', 'O']);
    let namespaces = ["St", "Sa", "Sb", "Ss", "Si", "So", "Sd", "9__gnu_cxx", "10__cxxabiv1"];
    match name.get(..2) {
        Some("dl" | "da") => Behaviour::Returns,
        Some("nw" | "na") => Behaviour::Throws,
        _ if name.starts_with("St6thread15_M_start_thread") => Behaviour::StartsThread,
        _ if namespaces.iter().any(|namespace| name.starts_with(namespace)) => Behaviour::Throws,
        _ => Behaviour::Unknown,
    }
}

fn of_rust(name: &str) -> Behaviour {
    const CRATES: [&str; 6] = ["std", "core", "alloc", "test", "__rustc", "hashbrown"];
    // A name such as `<a::T as core::fmt::Debug>::fmt` has several paths.
    let paths = name.split(|letter: char| !letter.is_alphanumeric() && !"_:".contains(letter));
    let mut crates = paths.filter_map(|path| Some(path.split_once("::")?.0));
    let is_any = |ends: &[&str]| ends.iter().any(|end| name.trim_end_matches('>').ends_with(end));
    match name.replace('>', "").rsplit_once("::") {
        _ if !crates.all(|name| name.is_empty() || CRATES.contains(&name)) => Behaviour::Unknown,
        Some((path, "spawn" | "status" | "output")) if path.ends_with("process::Command") => {
            Behaviour::Spawns
        }
        Some((path, "new")) if path.contains("sys::") && path.ends_with("::Thread") => {
            Behaviour::StartsThread
        }
        _ if is_any(&["test::test_main_static"]) => Behaviour::StartsThread,
        _ if is_any(&["CommandExt>::exec"]) => Behaviour::MayExit,
        _ => Behaviour::CallsBack,
    }
}

/// Whether it is in [`C_LIBRARY`], or is a variant of a function that is.
fn is_in_c_library(symbol: &str) -> bool {
    static NAMES: LazyLock<HashSet<&str>> =
        LazyLock::new(|| C_LIBRARY.split_whitespace().collect());
    let mut name = symbol.trim_start_matches(['\u{1}', '_']);
    for prefix in ["isoc99_", "isoc23_", "xpg_", "IO_"] {
        name = name.strip_prefix(prefix).unwrap_or(name);
    }
    for suffix in ["_chk", "_2", "_unlocked", "_finite", "_r", "_l", "64"] {
        name = name.strip_suffix(suffix).unwrap_or(name);
    }
    let for_double = name.strip_suffix(['f', 'l']);
    NAMES.contains(name) || for_double.is_some_and(|name| NAMES.contains(name))
}

/// The prefixes of intrinsics, of the support routines that compilers call, and of whole families
/// of the C library.
#[rustfmt::skip]
const COMPILER_RUNTIMES: &[&str] = &[
    "llvm.", "__llvm_", "__gcov_", "__cxa_", "__gxx_personality", "__gcc_personality", "_Unwind_",
    "__dynamic_cast", "__once_proxy", "__rust_", "rust_eh_personality", "__atomic_", "__sync_",
    "__cpu_", "__mul", "__div", "__udiv", "__mod", "__umod", "__asan_", "__msan_", "__tsan_",
    "__ubsan_", "__sanitizer_", "__kmpc_", "omp_", "GOMP_", "__ctype_", "__pthread_", "pthread_",
    "sem_", "mtx_", "cnd_", "tss_", "thrd_", "sched_", "posix_", "_Fortran",
];

/// The functions of ISO C, POSIX and glibc that return, and call nothing back.
const C_LIBRARY: &str = "
    abs accept accept4 access acos acosh alarm aligned_alloc alphasort asctime asin asinh asprintf
    at_quick_exit atan atan2 atanh atexit atof atoi atol atoll backtrace backtrace_symbols
    backtrace_symbols_fd basename bcmp bcopy bind bindtextdomain brk btowc bzero cabs cacos calloc
    carg casin catan cbrt ccos ccosh ceil cexp cfgetispeed cfgetospeed cfmakeraw cfsetispeed
    cfsetospeed chdir chmod chown chroot cimag clearenv clearerr clock clock_getres clock_gettime
    clock_nanosleep clog close closedir closelog cmsg_nxthdr confstr conj connect copy_file_range
    copysign cos cosh cpow cproj creal creat csin csinh csqrt ctan ctanh ctime dcgettext dgettext
    difftime dirfd dirname div dladdr dlerror dprintf drand48 dup dup2 dup3 duplocale endgrent
    endpwent epoll_create epoll_create1 epoll_ctl epoll_pwait epoll_wait erand48 erf erfc
    errno_location eventfd exp exp10 exp2 explicit_bzero expm1 fabs faccessat fallocate fchdir
    fchmod fchmodat fchown fchownat fclose fcntl fdatasync fdelt fdim fdopen fdopendir
    feclearexcept fegetenv fegetround feholdexcept feof feraiseexcept ferror fesetenv fesetround
    fetestexcept fflush ffs ffsll fgetc fgetpos fgets fgetwc fgetws fileno finite flock flockfile
    floor fma fmax fmemopen fmin fmod fnmatch fopen fpathconf fpclassify fprintf fputc fputs fputwc
    fputws fread free freeaddrinfo freeifaddrs freelocale freopen frexp fscanf fseek fseeko fsetpos
    fstat fstatat fstatfs fstatvfs fsync ftell ftello ftime ftok ftruncate ftrylockfile funlockfile
    futimens futimes fwide fwprintf fwrite fxstat gai_strerror get_nprocs getaddrinfo getauxval
    getc getchar getcontext getcwd getdelim getegid getentropy getenv geteuid getgid getgrgid
    getgrnam getgroups gethostbyname gethostname getifaddrs getitimer getline getloadavg getlogin
    getnameinfo getopt getopt_long getopt_long_only getpagesize getpeername getpgid getpgrp getpid
    getppid getpriority getpwent getpwnam getpwuid getrandom getrlimit getrusage gets getsid
    getsockname getsockopt gettext gettid gettimeofday getuid getwc getwchar globfree gmtime
    h_errno_location htonl htons hypot iconv iconv_close iconv_open ilogb imaxabs index inet_addr
    inet_aton inet_ntoa inet_ntop inet_pton initstate inotify_add_watch inotify_init inotify_init1
    ioctl isalnum isalpha isascii isatty isblank iscntrl isdigit isgraph isinf islower isnan
    isprint ispunct isspace isupper iswalnum iswalpha iswblank iswcntrl iswctype iswdigit iswgraph
    iswlower iswprint iswpunct iswspace iswupper iswxdigit isxdigit j0 j1 jn jrand48 kill killpg
    labs lchown ldexp ldiv lgamma libc_current_sigrtmax libc_current_sigrtmin link linkat listen
    llabs lldiv llrint llround localeconv localtime lockf log log10 log1p log2 logb lrand48 lrint
    lround lseek lstat lxstat madvise makecontext mallinfo mallinfo2 malloc malloc_trim
    malloc_usable_size mallopt mblen mbrlen mbrtowc mbsinit mbsrtowcs mbstowcs mbtowc memalign
    memccpy memchr memcmp memcpy memfd_create memmem memmove mempcpy memrchr memset mincore mkdir
    mkdirat mkdtemp mkfifo mknod mkostemp mkstemp mkstemps mktemp mktime mlock mlockall mmap modf
    mprotect mrand48 mremap msync munlock munmap nan nanosleep nearbyint newlocale nextafter
    nexttoward ngettext nice nl_langinfo nrand48 ntohl ntohs on_exit open open_memstream openat
    opendir openlog overflow pathconf pause pclose perror pipe pipe2 poll pow ppoll prctl pread
    preadv printf pselect putc putchar putenv puts putwc putwchar pwrite pwritev rand random
    rawmemchr read readdir readlink readlinkat readv realloc reallocarray realpath recv recvfrom
    recvmsg regcomp regerror regexec regfree remainder remove remquo rename renameat rewind
    rewinddir rindex rint rmdir round sbrk scalbln scalbn scanf secure_getenv select send sendfile
    sendmsg sendto setbuf setegid setenv seteuid setgid setgroups setitimer setjmp setlinebuf
    setlocale setpgid setpriority setrlimit setsid setsockopt setstate setuid setvbuf shm_open
    shm_unlink shmat shmctl shmdt shmget shutdown sigaddset sigaltstack sigdelset sigemptyset
    sigfillset sigismember signalfd signbit sigpending sigprocmask sigsetjmp sigsuspend
    sigtimedwait sigwait sin sincos sinh sleep snprintf socket socketpair sprintf sqrt srand
    srand48 srandom sscanf stat statfs statvfs statx stpcpy stpncpy strcasecmp strcasestr strcat
    strchr strchrnul strcmp strcoll strcpy strcspn strdup strerror strftime strlcat strlcpy strlen
    strncasecmp strncat strncmp strncpy strndup strnlen strpbrk strptime strrchr strsep strsignal
    strspn strstr strtod strtof strtoimax strtok strtol strtold strtoul strtoull strtoumax
    strverscmp strxfrm swab swprintf swscanf symlink symlinkat sync sysconf sysinfo syslog tan tanh
    tcdrain tcflush tcgetattr tcsetattr tempnam textdomain tgamma time timegm timerfd_create
    timerfd_settime times timespec_get tmpfile tmpnam toascii tolower toupper towlower towupper
    trunc truncate ttyname tzset uflow umask uname ungetc ungetwc unlink unlinkat unsetenv
    uselocale usleep utime utimensat utimes valloc vasprintf vdprintf vfprintf vfscanf vfwprintf
    vprintf vscanf vsnprintf vsprintf vsscanf vswprintf vsyslog vwarn vwarnx wait wait3 wait4
    waitid waitpid warn warnx wcrtomb wcscat wcschr wcscmp wcscoll wcscpy wcscspn wcsdup wcsftime
    wcslen wcsncat wcsncmp wcsncpy wcsnlen wcspbrk wcsrchr wcsrtombs wcsspn wcsstr wcstod wcstof
    wcstok wcstol wcstold wcstombs wcstoul wcstoull wcswidth wcsxfrm wctob wctomb wctype wcwidth
    wmemchr wmemcmp wmemcpy wmemmove wmemset wprintf write writev xstat y0 y1 yn
";

#[cfg(test)]
mod tests {
    use super::Behaviour::*;

    #[test]
    fn knows_variants_and_namespaces_but_not_look_alikes() {
        for (symbol, expected) in [
            ("__isoc23_strtoll", Returns),
            ("__fprintf_chk", Returns),
            ("readdir64_r", Returns),
            ("powf", Returns),
            ("stream_open", Unknown),
            ("xmalloc", Unknown),
            ("_ZNKSt5ctypeIcE13_M_widen_initEv", Throws),
            ("_ZTv0_n24_NSoD1Ev", Throws),
            ("_ZN5Stack4pushEi", Unknown),
            ("_ZN3std7process7Command6status17h0123456789abcdefE", Spawns),
            ("_ZN4core3fmt5write17h0123456789abcdefE", CallsBack),
            ("_ZN41_$LT$a..T$u20$as$u20$core..fmt..Debug$GT$3fmt17h0123456789abcdefE", Unknown),
        ] {
            assert_eq!(super::behaviour(symbol), expected, "{symbol}");
        }
    }
}
