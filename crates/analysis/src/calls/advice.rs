//! What we advise for a call, and why.

use std::sync::Arc;

llheat_model::named! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
    pub enum Advice {
        Inline = "inline",
        Keep = "keep",
        Cannot = "cannot",
        NoOpinion = "no opinion",
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum AdviceReason {
    Blocked(Obstacle),
    AlwaysInline,
    /// One of the two has a `target` attribute, and the callee may need what the caller lacks.
    OtherFeatures,
    /// There is no count to judge by.
    Uncounted(Size),
    Weighed(Size, Rule),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Obstacle {
    Indirect,
    /// The callee is in another module, whose source is named if it is among the inputs.
    OtherModule(Option<Arc<str>>),
    NoInline,
    CallerNotOptimised,
    Interposable,
    Recursive,
    /// The callee calls the caller again.
    Cycle,
    VariableArguments,
    ReturnsTwice,
    ComputedGoto,
    Coroutine,
    /// As when only one of the two is built for a sanitizer.
    ConflictingAttributes,
}

/// The size of a callee.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Size {
    /// In IR instructions, with the calls that we advise it to inline.
    pub instructions: u64,
    /// What one of them is taken to cost, in the units of LLVM's thresholds.
    pub unit_cost: u8,
    /// The only call of a static function, which moves the code and does not copy it.
    pub is_only_call: bool,
}

/// Which threshold applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    Hot,
    HotUnderOptSize,
    HotUnderMinSize,
    Warm,
    Cold,
}

impl Rule {
    /// LLVM's default for such a site.
    pub fn threshold(self) -> u64 {
        match self {
            Self::Hot => 3000,
            // A hot call makes its callee's entry hot, which outweighs `optsize`.
            Self::HotUnderOptSize => 325,
            Self::HotUnderMinSize => 5,
            Self::Warm => 225,
            Self::Cold => 45,
        }
    }
}

impl Size {
    /// The most instructions that `rule` allows.
    pub fn limit(self, rule: Rule) -> u64 {
        rule.threshold() / u64::from(self.unit_cost)
    }

    pub fn fits(self, rule: Rule) -> bool {
        self.instructions <= self.limit(rule)
    }

    /// The instructions that inlining it adds to the program.
    pub fn growth(self) -> u64 {
        if self.is_only_call { 0 } else { self.instructions.saturating_sub(1) }
    }
}

impl AdviceReason {
    pub fn advice(&self) -> Advice {
        match *self {
            Self::Blocked(_) => Advice::Cannot,
            Self::AlwaysInline => Advice::Inline,
            Self::OtherFeatures | Self::Uncounted(_) => Advice::NoOpinion,
            Self::Weighed(_, Rule::Warm) => Advice::NoOpinion,
            Self::Weighed(size, Rule::Cold) if size.fits(Rule::Cold) => Advice::NoOpinion,
            Self::Weighed(size, rule) if size.fits(rule) => Advice::Inline,
            Self::Weighed(size, _) if size.is_only_call => Advice::NoOpinion,
            Self::Weighed(..) => Advice::Keep,
        }
    }

    pub fn size(&self) -> Option<Size> {
        match *self {
            Self::Uncounted(size) | Self::Weighed(size, _) => Some(size),
            _ => None,
        }
    }
}
