//! Sums profiles of one kind. The result does not depend on their order, nor on how they were
//! shared out among partial sums.

use crate::instrumented::Variant;
use crate::{Kind, Profile, instrumented, sample};

/// The caller's number for an input. Where inputs disagree, the lower number wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Source(pub usize);

/// Two inputs that cannot be summed, each with the words for what it is: "an IR profile".
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Conflict(pub [(Source, String); 2]);

/// What all inputs must share for their counts to mean the same.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Family {
    kind: Kind,
    traits: [(bool, &'static str); 2],
}

impl Family {
    fn of(profile: &Profile) -> Self {
        let traits = match profile {
            Profile::Instrumented(it) => [
                (
                    it.variant.contains(Variant::IR | Variant::ENTRY_FIRST),
                    "counters at function entries",
                ),
                (it.variant.contains(Variant::LOOP_ENTRIES), "counters at loop entries"),
            ],
            Profile::Samples(it) => {
                [(it.has_contexts(), "calling contexts"), (it.has_probes(), "pseudo probes")]
            }
        };
        Self { kind: profile.kind(), traits }
    }

    fn as_against(&self, other: &Self) -> String {
        let article = if self.kind == Kind::Ir { "an" } else { "a" };
        let kind = format!("{article} {} profile", self.kind.name());
        match self.traits.iter().zip(other.traits).find(|(own, other)| *own != other) {
            Some(((has, what), _)) if self.kind == other.kind => {
                format!("{kind} {} {what}", if *has { "with" } else { "without" })
            }
            _ => kind,
        }
    }
}

#[derive(Default)]
pub struct Sum {
    /// Each with the first input that is of it.
    families: Vec<(Source, Family)>,
    /// Stands for the sum if no input has a function. It has no say in the family.
    empty: Option<(Source, Profile)>,
    totals: instrumented::Totals,
    samples: sample::Totals,
}

impl Sum {
    /// Counts are multiplied by `weight`, and stop at the largest that a file can hold.
    pub fn add(&mut self, profile: Profile, weight: u64, source: Source) {
        if profile.is_empty() {
            return self.note_empty((source, profile));
        }
        self.note_family((source, Family::of(&profile)));
        match profile {
            Profile::Instrumented(profile) => self.totals.add(profile, weight, source),
            Profile::Samples(profile) => self.samples.add(profile, weight, source),
        }
    }

    pub fn absorb(&mut self, other: Self) {
        other.families.into_iter().for_each(|family| self.note_family(family));
        other.empty.into_iter().for_each(|empty| self.note_empty(empty));
        self.totals.absorb(other.totals);
        self.samples.absorb(other.samples);
    }

    fn note_empty(&mut self, empty: (Source, Profile)) {
        self.empty = self.empty.take().into_iter().chain([empty]).min_by_key(|it| it.0);
    }

    fn note_family(&mut self, (source, family): (Source, Family)) {
        match self.families.iter_mut().find(|known| known.1 == family) {
            Some(known) => known.0 = known.0.min(source),
            None => self.families.push((source, family)),
        }
    }

    /// `None` if nothing was added. Counts that were lost are told in `warnings`, where `name`
    /// gives the words for an input.
    pub fn finish(
        mut self,
        name: impl Fn(Source) -> String,
        warnings: &mut Vec<String>,
    ) -> Result<Option<Profile>, Conflict> {
        self.families.sort_by_key(|family| family.0);
        Ok(match self.families[..] {
            [] => self.empty.map(|empty| empty.1),
            [(_, Family { kind: Kind::Sample, .. })] => {
                Some(Profile::Samples(self.samples.finish(warnings)))
            }
            [_] => Some(Profile::Instrumented(self.totals.finish(name, warnings))),
            [(first, a), (second, b), ..] => {
                return Err(Conflict([(first, a.as_against(&b)), (second, b.as_against(&a))]));
            }
        })
    }
}

/// "f", or "f and 2 more functions".
pub(crate) fn some_functions(first: impl std::fmt::Display, count: usize) -> String {
    match count {
        0 | 1 => first.to_string(),
        2 => format!("{first} and 1 more function"),
        _ => format!("{first} and {} more functions", count - 1),
    }
}
