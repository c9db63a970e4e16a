//! The lines of a perf report, as printed or as copied from the screen, and how they nest.

/// A line of the report's list, with the call graph below it.
#[derive(Default)]
pub struct Entry<'a> {
    /// Empty for a graph that was copied without its entry.
    pub name: &'a str,
    pub own: Option<f64>,
    pub total: Option<f64>,
    /// Parents come first.
    pub graph: Vec<Branch<'a>>,
}

pub struct Branch<'a> {
    pub name: &'a str,
    pub parent: Option<usize>,
    /// `None` where perf prints none, because it is the parent's.
    pub share: Option<f64>,
}

/// The report of one event.
#[derive(Default)]
pub struct Section<'a> {
    pub event: Option<&'a str>,
    pub event_count: Option<u64>,
    pub entries: Vec<Entry<'a>>,
    /// Sorted so, perf leaves out the first frame of a graph that has only one root.
    pub is_symbol_first: bool,
    pub has_lost_nesting: bool,
    /// The first line of a graph in a style that is not read.
    pub odd_line: Option<usize>,
    has_totals: Option<bool>,
    /// The events of a group, each of which has a column, and the place of this one among them.
    group: (Vec<&'a str>, usize),
}

/// Each event of a group takes a pass over the text.
const MOST_GROUPED: usize = 16;
/// What perf's screen has at its right edge.
const SCROLL_BAR: [char; 5] = ['▒', '◆', '│', '░', '♦'];

/// A leading percentage as a fraction, and the rest.
fn percentage(text: &str) -> Option<(f64, &str)> {
    let length = text.find(|it: char| !it.is_ascii_digit() && it != '.' && it != ',')?;
    let rest = text[length..].strip_prefix('%')?;
    let percent: f64 = text[..length].replace(',', ".").parse().ok()?;
    (percent <= 1000.0).then_some((percent / 100.0, rest))
}

/// A line without what is drawn before and after it.
struct Line<'a> {
    /// Where the text begins, or the dashes before it.
    column: usize,
    text: &'a str,
    /// It begins with dashes.
    is_drawn: bool,
    /// The screen's mark for a line whose children are shown.
    is_unfolded: bool,
}

impl<'a> Line<'a> {
    fn new(line: &'a str) -> Self {
        let line = line.trim_end_matches(|it: char| it.is_whitespace() || SCROLL_BAR.contains(&it));
        let text = line.trim_start_matches([' ', '\t', '|']);
        let (is_drawn, is_unfolded) = (text.starts_with("--"), text.starts_with("- "));
        let text =
            if is_unfolded || text.starts_with("+ ") { text[1..].trim_start() } else { text };
        let width =
            |at: usize, byte| if byte == b'\t' { (at + 1).next_multiple_of(8) } else { at + 1 };
        let column = line[..line.len() - text.len()].bytes().fold(0, width);
        let text = if is_drawn { text.trim_start_matches(['-', ' ']) } else { text };
        Self { column, text, is_drawn, is_unfolded }
    }
}

pub fn is_line(line: &str) -> bool {
    let line = Line::new(line);
    let has_name =
        |rest: &str| rest.starts_with([' ', '\t', '-']) && rest.contains(char::is_alphabetic);
    // perf always prints decimals, which tells its lines from a log's `100% tests passed`.
    let has_decimals = line.text.split('%').next().is_some_and(|it| it.contains(['.', ',']));
    has_decimals && percentage(line.text).is_some_and(|(_, rest)| has_name(rest))
}

/// Where the mark before a symbol is.
fn symbol_start(text: &str) -> Option<usize> {
    ["[.] ", "[k] ", "[g] ", "[u] ", "[H] "].iter().find_map(|it| text.find(it))
}

/// With `-g address`, a frame is followed by `a.c:5`, `+17` or `libc.so.6[2a1c9]`.
fn without_place(text: &str) -> &str {
    let is_place = |word: &str| {
        let before_digits = word.trim_end_matches(|it: char| it.is_ascii_digit());
        before_digits.len() < word.len() && before_digits.ends_with([':', '+'])
            || word
                .strip_suffix(']')
                .and_then(|it| it.rsplit_once('['))
                .is_some_and(|it| !it.0.is_empty() && super::is_hex(it.1))
    };
    let placed = text.trim_end_matches(" (inlined)").rsplit_once(' ');
    placed
        .filter(|(name, word)| !name.ends_with('%') && is_place(word))
        .map_or(text, |(name, _)| name)
}

impl<'a> Section<'a> {
    /// An entry has columns, where a line of a graph has one share and a name.
    fn entry(&self, line: &Line<'a>) -> Option<Entry<'a>> {
        let (mut shares, mut rest) = (Vec::new(), line.text);
        while let Some((share, after)) = percentage(rest.trim_start()) {
            shares.push(share);
            rest = after;
        }
        let level = symbol_start(rest);
        let has_columns = level.is_some() || shares.len() > 1 || rest.starts_with("  ");
        let (events, column) = (self.group.0.len().max(1), self.group.1);
        let first = *shares.get(column).filter(|_| has_columns && !line.is_drawn)?;
        let name = level.map_or(rest, |at| &rest[at + 4..]);
        let has_totals = self.has_totals.unwrap_or(shares.len() > events);
        Some(Entry {
            name: name.trim().split("  ").next().filter(|name| !name.is_empty())?,
            own: Some(if has_totals { *shares.get(shares.len() / 2 + column)? } else { first }),
            total: has_totals.then_some(first),
            graph: Vec::new(),
        })
    }

    /// Takes what the lines above the list say. Returns whether this was one.
    fn read_head(&mut self, text: &'a str) -> bool {
        let titles = text.trim_start_matches(['#', ' ']);
        let is_titles = titles.starts_with("Children ") || titles.starts_with("Overhead ");
        if is_titles {
            let numbers = ["Children", "Self", "Overhead", "Samples", "Period", "sys", "usr"];
            self.has_totals = Some(titles.starts_with("Children"));
            self.is_symbol_first =
                titles.split_whitespace().find(|it| !numbers.contains(it)) == Some("Symbol");
        }
        let count = text.split_once("Event count (approx.):").map(|it| it.1.trim());
        self.event_count = count.and_then(|it| it.parse().ok()).or(self.event_count);
        is_titles || count.is_some() || text.starts_with('#')
    }
}

/// Puts the lines of one graph below each other.
#[derive(Default)]
struct Nesting {
    /// The column of each branch that is open, and its last frame.
    open: Vec<(usize, usize)>,
    /// The column of the line before, if that promised children.
    unfolded_at: Option<usize>,
}

impl Nesting {
    fn add<'a>(&mut self, line: &Line<'a>, section: &mut Section<'a>) {
        let (share, name) = match percentage(line.text) {
            Some((share, name)) => (Some(share), name.trim_start_matches(['-', ' ', '\t'])),
            None => (None, line.text),
        };
        if section.entries.is_empty() {
            section.entries.push(Entry::default());
        }
        let last = section.entries.len() - 1;
        let Entry { graph, name: entry_name, .. } = &mut section.entries[last];
        let is_flush = line.is_drawn && line.column <= 1 && !entry_name.is_empty();
        let is_not_deeper = self.unfolded_at.is_some_and(|at| share.is_some() && line.column <= at);
        section.has_lost_nesting |= is_flush || is_not_deeper;
        self.unfolded_at = line.is_unfolded.then_some(line.column);
        let goes_on = share.is_none() && !line.is_drawn;
        if !goes_on {
            self.open.truncate(self.open.partition_point(|it| it.0 < line.column));
        }
        let parent = self.open.last().map(|it| it.1);
        match self.open.last_mut() {
            Some(top) if goes_on => top.1 = graph.len(),
            _ => self.open.push((line.column, graph.len())),
        }
        graph.push(Branch { name: without_place(name), parent, share });
    }
}

/// Whether this could be a function, rather than a sentence around the report.
fn is_name(text: &str) -> bool {
    let text = without_place(text).trim_end_matches(" (inlined)");
    let head = text.split(['<', '(', '[', '{']).next().unwrap_or(text);
    !text.is_empty() && (head.contains("operator") || head.contains("thunk") || !head.contains(' '))
}

/// The events in `Samples: 5K of events 'anon group { cycles, page-faults }'`.
fn group_of(line: &str) -> Vec<&str> {
    let quoted = line.split_once("of events '").and_then(|it| it.1.split('\'').next());
    let list =
        quoted.map(|it| it.split_once("{ ").map_or(it, |it| it.1.trim_end_matches([' ', '}'])));
    list.into_iter().flat_map(|list| list.split(", ")).take(MOST_GROUPED).collect()
}

pub fn sections(text: &str) -> Vec<Section<'_>> {
    let mut all = sections_of_column(text, 0);
    for column in 1..all.iter().map(|section| section.group.0.len()).max().unwrap_or(0) {
        let mut more = sections_of_column(text, column);
        more.retain(|section| column < section.group.0.len());
        // The call graphs are those of a group's first event.
        more.iter_mut().flat_map(|it| &mut it.entries).for_each(|entry| entry.graph.clear());
        all.extend(more);
    }
    // A group's count is the sum over its events.
    all.iter_mut().filter(|it| it.group.0.len() > 1).for_each(|it| it.event_count = None);
    all
}

fn sections_of_column(text: &str, column: usize) -> Vec<Section<'_>> {
    // With --hierarchy, the line before: where its share ends, and whether it is of a symbol.
    let mut level_above: Option<(usize, bool)> = None;
    let (mut done, mut section) = (Vec::new(), Section::default());
    let mut nesting = Nesting::default();
    let mut is_in_graph = false;
    for (number, raw) in (1..).zip(text.lines()) {
        let line = Line::new(raw);
        if line.text.trim_start_matches(['#', ' ']).starts_with("Samples:") {
            done.push(std::mem::take(&mut section));
            section.group = (group_of(line.text), column);
            section.event = section.group.0.get(column).copied().or(line.text.split('\'').nth(1));
            nesting = Nesting::default();
        }
        let (has_share, above) = (percentage(line.text).is_some(), level_above.take());
        let is_counted = line.is_drawn
            && !has_share
            && line.text.contains("--")
            && !line.text.contains("operator--");
        if section.read_head(line.text) {
            is_in_graph = false;
        } else if let Some(entry) = section.entry(&line) {
            let level = (raw.find('%').unwrap_or(0), symbol_start(raw).is_some());
            match above.filter(|above| above.0 + 1 < level.0) {
                // A symbol's row already holds the rows below it.
                Some((_, true)) if !level.1 => {
                    level_above = above;
                    continue;
                }
                Some((_, false)) => _ = section.entries.pop(),
                _ => {}
            }
            level_above = Some(level);
            section.entries.push(entry);
            (nesting, is_in_graph) = (Nesting::default(), true);
        } else if is_counted
            || has_share
                && (!is_line(raw)
                    || !line.is_drawn && line.text.contains(';') && !line.text.contains("; "))
        {
            section.odd_line.get_or_insert(number);
        } else if has_share
            || (line.is_drawn || line.is_unfolded || is_in_graph) && is_name(line.text)
        {
            section.has_lost_nesting |= raw.contains("| |");
            nesting.add(&line, &mut section);
            is_in_graph = true;
        } else if !raw.contains('|') && line.column == 0 {
            is_in_graph = false;
        }
    }
    done.push(section);
    done.retain(|section| !section.entries.is_empty());
    done
}
