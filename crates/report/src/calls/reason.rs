//! The reason for a call's advice, in words.

use llheat_analysis::calls::{AdviceReason, CallRow, Obstacle, Rule, Size, Target};
use llheat_model::text;

pub fn reason(row: &CallRow) -> String {
    match &row.reason {
        AdviceReason::Blocked(Obstacle::Indirect) if !row.targets.is_empty() => {
            format!(
                "indirect, to {}",
                row.targets.iter().map(target).collect::<Vec<_>>().join(", ")
            )
        }
        AdviceReason::Blocked(obstacle) => blocked(obstacle),
        AdviceReason::AlwaysInline => "marked always_inline".into(),
        AdviceReason::OtherFeatures => {
            "caller and callee are built for different CPU features".into()
        }
        AdviceReason::Uncounted(size) => format!("no profile; {}", instructions(*size)),
        &AdviceReason::Weighed(size, rule) => {
            let site = match rule {
                Rule::Hot => "hot",
                Rule::HotUnderOptSize => "hot, in an optsize caller",
                Rule::HotUnderMinSize => "hot, in a minsize caller",
                Rule::Warm => "warm, so left to LLVM",
                Rule::Cold if row.count.is_none() => "cold, with no samples",
                Rule::Cold => "cold",
            };
            let side = if size.fits(rule) { "within" } else { "over" };
            let is_moved = size.is_only_call && !size.fits(rule);
            let but = if is_moved { ", but the only call of a static" } else { "" };
            format!(
                "{site}; {}, {side} the limit of {}{but}",
                instructions(size),
                text::number(size.limit(rule))
            )
        }
    }
}

fn instructions(size: Size) -> String {
    text::counted(size.instructions as usize, "instructions")
}

fn target(Target { name, hash, count }: &Target) -> String {
    let name = name.as_ref().map_or_else(|| format!("{hash:#018x}"), |it| it.function.to_string());
    format!("{name} ({})", text::number(*count))
}

fn blocked(obstacle: &Obstacle) -> String {
    let words = match obstacle {
        Obstacle::OtherModule(Some(source)) => {
            return format!("defined in another module ({source}), so LTO is needed");
        }
        Obstacle::OtherModule(None) => "defined in a library, or in another module that needs LTO",
        Obstacle::Indirect => "indirect",
        Obstacle::NoInline => "marked noinline",
        Obstacle::CallerNotOptimised => "the caller is marked optnone",
        Obstacle::Interposable => "the callee is weak, so the linker may replace it",
        Obstacle::Recursive => "recursion: the callee is recursive",
        Obstacle::Cycle => "recursion: caller and callee are mutually recursive",
        Obstacle::VariableArguments => "the callee reads variable arguments",
        Obstacle::ReturnsTwice => "the callee calls setjmp or the like",
        Obstacle::ComputedGoto => "the callee has a computed goto",
        Obstacle::ConflictingAttributes => "its attributes conflict with the caller's",
        Obstacle::Coroutine => "the callee is a coroutine",
    };
    words.into()
}
