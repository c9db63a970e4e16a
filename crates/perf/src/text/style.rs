//! Tells from its shares with which flags a perf report was printed, since it does not say.

use super::graph::{Graph, ROUNDING};
use super::outline::{Branch, Entry, Section};

/// A section's graphs, and the style that they turn out to be in.
pub struct Reading<'a> {
    pub graphs: Vec<Graph<'a>>,
    pub has_lost_nesting: bool,
    pub is_fractal: bool,
    pub are_self_times: bool,
    pub leads_to_callers: bool,
}

impl<'a> Reading<'a> {
    pub fn of(section: &'a Section) -> Self {
        let read =
            |is_fractal| section.entries.iter().map(|it| Graph::new(it, is_fractal)).collect();
        let mut graphs: Vec<Graph> = read(false);
        let is_odd = |graphs: &[Graph]| graphs.iter().any(Graph::has_children_that_outweigh);
        let (mut has_lost_nesting, mut is_fractal) = (section.has_lost_nesting, false);
        if !has_lost_nesting && is_odd(&graphs) {
            let fractal: Vec<Graph> = read(true);
            has_lost_nesting = is_odd(&fractal);
            is_fractal = !has_lost_nesting;
            graphs = if is_fractal { fractal } else { graphs };
        }
        Self {
            has_lost_nesting,
            is_fractal,
            are_self_times: section.entries.iter().all(|it| it.own.is_some() && it.total.is_none()),
            leads_to_callers: lead_to_callers(&graphs, section.is_symbol_first),
            graphs,
        }
    }

    pub fn why_it_has_no_stacks(&self) -> Option<&'static str> {
        let Self { leads_to_callers, are_self_times, .. } = *self;
        if self.has_lost_nesting {
            Some(
                "its indentation was lost, so the nesting is gone. A function has the largest of its \
                 shares; paste it as code to keep the tree",
            )
        } else if self.is_fractal && !(leads_to_callers && are_self_times) {
            // A fractal share is of what the parent's children have together, which is not printed.
            Some("its shares are relative (-g fractal) and leave self time out; use -g graph")
        } else if leads_to_callers && !are_self_times {
            Some("its call graphs lead to callers and overlap; use -g caller or --no-children")
        } else {
            None
        }
    }

    /// Takes what its stacks need from `room`, if that is enough.
    pub fn fits(&self, room: &mut u64) -> bool {
        let left =
            self.graphs.iter().try_fold(*room, |left, it| left.checked_sub(it.stack_bytes()));
        left.inspect(|&left| *room = left).is_some()
    }
}

/// Whether the graphs go from each entry to its callers. Otherwise its self time's paths end in it.
fn lead_to_callers(graphs: &[Graph], is_symbol_first: bool) -> bool {
    let (mut ending_in_entry, mut too_much_for_callees) = (0.0, 0.0);
    for graph in graphs {
        let Entry { own: Some(own), total, .. } = *graph.entry else { continue };
        let is_end = |(at, it): &(usize, &Branch)| graph.is_entry(it) && graph.below[*at].1 == 0;
        let ends =
            graph.branches().filter(is_end).filter(|it| is_symbol_first || it.1.parent.is_some());
        ending_in_entry += ends.map(|(at, _)| graph.shares[at]).sum::<f64>();
        let below = match graph.own_root() {
            Some(root) if !is_symbol_first => graph.below[root].0,
            _ if is_symbol_first || total.is_none() => graph.top.0,
            _ => 0.0,
        };
        too_much_for_callees += (below - (graph.whole() - own) - 20.0 * ROUNDING).max(0.0);
    }
    too_much_for_callees > 2.0 * ending_in_entry
}
