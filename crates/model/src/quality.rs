//! How far a count can be trusted, and why.

/// Best first, so that the quality of a sum is the maximum of its parts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Quality {
    #[default]
    Exact,
    /// Counted, but some counts may be missing.
    LowerBound(Reason),
    /// May be too high or too low.
    Inferred(Reason),
    /// There is no profile, so there are frequencies only.
    Estimated,
}

impl Quality {
    /// The name that tables and JSON show.
    pub fn name(self) -> &'static str {
        match self {
            Self::Exact => "exact",
            Self::LowerBound(_) => "lower-bound",
            Self::Inferred(_) => "inferred",
            Self::Estimated => "estimated",
        }
    }

    /// Why the count is not exact, or `None` if it is.
    pub fn reason(self) -> Option<Reason> {
        match self {
            Self::Exact => None,
            Self::LowerBound(reason) | Self::Inferred(reason) => Some(reason),
            Self::Estimated => Some(Reason::NoProfile),
        }
    }
}

macro_rules! reasons {
    ($($variant:ident $name:literal $explanation:literal,)*) => {
        /// Why a count is not exact. Where several apply, the later one is shown, so causes stand
        /// after their symptoms.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Reason {
            $(#[doc = $explanation] $variant,)*
        }

        impl Reason {
            /// The value of `quality_reason`.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// A clause that says to people what happened.
            pub fn explanation(self) -> &'static str {
                match self {
                    $(Self::$variant => $explanation,)*
                }
            }
        }
    };
}

reasons! {
    NoWeights "no-weights" "a branch has no weights, and the others do not show which way it went",
    Unbalanced "unbalanced" "the counts did not add up",
    TooComplex "too-complex" "the control flow is too tangled to solve",
    Overflow "overflow" "a count did not fit in its counter or branch weight",
    Inlined "inlined" "an inlined copy has the weights of all calls of its function",
    Await "await" "the loop is entered in several places, as one around an `.await` is",
    TailCall "tail-call" "a tail call may not have returned, and nothing is counted after it",
    InlineAssembly "inline-assembly" "inline assembly has a loop or raw bytes, so its instructions are counted once",
    Recompiled "recompiled" "the function's code was made again from bitcode, and differs from the plain build's",
    Pipeline "pipeline" "later passes run between this pass's turns, so it meets somewhat other IR than was counted",
    NoCode "no-code" "a profile alone cannot show whether threads or an exit spoiled its counts; `llheat import` checks",
    FrontEnd "front-end" "clang's front end miscounts an expression here",
    SharedRecord "shared-record" "several functions share one record of the profile",
    UncountedCopy "uncounted-copy" "the linker took a copy of the function that has no counters",
    UnknownCallee "unknown-callee" "a call left the profiled code, and may not have returned",
    NoReturn "no-return" "an exit, a longjmp or an exception may have cut the function short",
    ChildProcess "child-process" "a child process may have lost or repeated counts",
    Destructor "destructor" "a destructor function may have run it after the profile was written",
    SignalHandler "signal-handler" "a signal handler may have disturbed the counts",
    Fibers "fibers" "the function may have moved to another thread while it ran",
    Threads "threads" "threads may have raced on counters that are not atomic",
    LeftRunning "left-running" "a thread was still running at exit",
    LostCounts "lost-counts" "a run, a thread or a child could not write its counts",
    Killed "killed" "a run crashed, was killed or is still going",
    Simplified "simplified" "the code was simplified and partly inlined before it was counted",
    Optimised "optimised" "the IR is optimised, and passes keep only the ratios of weights",
    Sampled "sampled" "the counts are samples, not runs",
    NoProfile "no-profile" "there is no profile for the function",
}
