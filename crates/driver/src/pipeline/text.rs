//! An optimisation pipeline, as `-print-pipeline-passes` gives it and `-passes=` takes it.

/// A pass, with the adaptors around it.
#[derive(Debug)]
pub struct Pass<'a> {
    pub name: &'a str,
    /// With its parameters.
    pub text: &'a str,
    /// Outermost first, as in `function<eager-inv>` and `loop-mssa`.
    adaptors: Vec<&'a str>,
    /// Where it starts in the pipeline.
    start: usize,
    is_last_in_adaptor: bool,
}

pub struct Pipeline<'a> {
    text: &'a str,
    pub passes: Vec<Pass<'a>>,
}

/// How to get the IR that a pass receives.
#[derive(Debug, PartialEq)]
pub struct Cut<'a> {
    /// The compiler itself runs as far as this module pass, since a pipeline's text lacks the
    /// inliner's settings.
    pub dump_after: Option<&'a str>,
    /// What `opt` runs from there.
    pub rest: String,
    /// False where later passes would have changed one function or loop before the pass saw another.
    pub is_exact: bool,
}

impl<'a> Pipeline<'a> {
    pub fn parse(text: &'a str) -> Self {
        let (text, mut passes, mut adaptors, mut start) = (text.trim(), Vec::new(), Vec::new(), 0);
        let mut is_in_parameters = false;
        for (at, letter) in text.char_indices().chain([(text.len(), ',')]) {
            is_in_parameters = letter == '<' || (is_in_parameters && letter != '>');
            if is_in_parameters || !",()".contains(letter) {
                continue;
            }
            let own = &text[start..at];
            if letter == '(' {
                adaptors.push(own);
            } else if !own.is_empty() {
                let (name, adaptors) = (own.split('<').next().unwrap_or(own), adaptors.clone());
                passes.push(Pass {
                    name,
                    text: own,
                    adaptors,
                    start,
                    is_last_in_adaptor: letter == ')',
                });
            }
            adaptors.truncate(adaptors.len().saturating_sub((letter == ')').into()));
            start = at + 1;
        }
        passes.retain(|pass| !["require", "invalidate"].contains(&pass.name));
        Self { text, passes }
    }

    /// `name#2` is its second place. Also returns how many places it has.
    pub fn find(&self, name: &str) -> Option<(usize, usize)> {
        let (name, place) = name
            .split_once('#')
            .map_or(Some((name, 1)), |(name, n)| Some((name, n.parse().ok()?)))?;
        let places = (0..self.passes.len())
            .filter(|&at| [self.passes[at].name, self.passes[at].text].contains(&name));
        Some((places.clone().nth(usize::checked_sub(place, 1)?)?, places.count()))
    }

    /// Each once, in order.
    pub fn names(&self) -> Vec<&'a str> {
        let is_first = |&(at, pass): &(usize, &Pass)| {
            self.find(pass.name).is_some_and(|(first, _)| first == at)
        };
        self.passes.iter().enumerate().filter(is_first).map(|(_, pass)| pass.name).collect()
    }

    pub fn cut_before(&self, place: usize) -> Cut<'a> {
        let pass = &self.passes[place];
        let is_sure = |&(at, other): &(usize, &Pass)| {
            other.adaptors.is_empty()
                && other.name != "verify"
                && self.find(other.name).is_some_and(|(first, _)| first == at)
        };
        let dump_after =
            self.passes[..place].iter().enumerate().rfind(is_sure).map(|(_, pass)| pass);
        let start = dump_after.map_or(0, |pass| pass.start + pass.text.len() + 1);
        let level = pass.adaptors.last().map_or("module", |adaptor| level_of(adaptor));
        let rest = &self.text[start..pass.start];
        let closing = ")".repeat(pass.adaptors.len());
        Cut {
            dump_after: dump_after.map(|pass| pass.name),
            // The compiler would still have these analyses.
            rest: format!(
                "require<profile-summary>,require<globals-aa>,{rest}no-op-{level}{closing}"
            ),
            is_exact: !pass.adaptors.contains(&"cgscc")
                && (level != "loop" || pass.is_last_in_adaptor),
        }
    }
}

fn level_of(adaptor: &str) -> &'static str {
    [("function", "function"), ("loop", "loop"), ("cgscc", "cgscc"), ("devirt", "cgscc")]
        .into_iter()
        .find(|(start, _)| adaptor.starts_with(start))
        .map_or("module", |(_, level)| level)
}

impl Pass<'_> {
    /// A pipeline of it alone.
    pub fn alone(&self) -> String {
        let innermost = self.adaptors.last().map(|adaptor| (level_of(adaptor), adaptor));
        match innermost {
            Some(("loop", adaptor)) => format!("function({adaptor}({}))", self.text),
            Some((level @ ("function" | "cgscc"), _)) => format!("{level}({})", self.text),
            _ => self.text.into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "a,b,cgscc(devirt<4>(inline,function<x;y>(c<p,q>,loop(d,e)))),b,require<z>,f,b,function(c<>,loop(d),g)\n";

    #[test]
    fn a_cut_closes_the_adaptors_and_knows_when_it_is_exact() {
        let pipeline = Pipeline::parse(TEXT);
        assert_eq!(pipeline.names(), ["a", "b", "inline", "c", "d", "e", "f", "g"]);
        let cut = |name| {
            let Cut { dump_after, rest, is_exact } =
                pipeline.cut_before(pipeline.find(name).unwrap().0);
            (dump_after, rest.split_once("aa>,").unwrap().1.to_owned(), is_exact)
        };
        assert_eq!(cut("a"), (None, "no-op-module".into(), true));
        assert_eq!(
            cut("e"),
            (
                Some("b"),
                "cgscc(devirt<4>(inline,function<x;y>(c<p,q>,loop(d,no-op-loop))))".into(),
                false
            )
        );
        assert_eq!(cut("d#2"), (Some("f"), "b,function(c<>,loop(no-op-loop))".into(), true));
        assert!(
            ["d#3", "d#0", "d#x", "loop", "z"].iter().all(|name| pipeline.find(name).is_none())
        );
        assert_eq!(pipeline.passes[pipeline.find("e").unwrap().0].alone(), "function(loop(e))");
    }
}
