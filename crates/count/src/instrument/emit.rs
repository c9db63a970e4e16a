//! Puts the code for a plan into a function's text.

use std::collections::BTreeMap;
use std::ops::Range;

use llheat_flow::{Edge, LoopId, Node};
use llheat_ir::text::FunctionText;
use llheat_ir::{Attributes, Function, TerminatorKind};
use llheat_model::Part;

use super::code::{Code, Exit};
use super::edits::Edits;
use super::library::{self, Event};
use super::module_info::{FunctionInfo, ModuleInfo};
use super::plan::{Place, Plan};
use super::scan;
use super::styles::Region;
use super::support::{Dialect, quote};
use crate::map::CountOf;

/// The counter that a phi selects for edges that have none. Nothing reads it.
pub const SPARE_WORD: usize = 0;

/// In a resumable state machine, such as bzip2's decoder, alias tags let the optimiser keep the
/// whole state in phis, and the function takes half as long again to compile.
const MOST_IRREDUCIBLE_WITH_TAGS: usize = 8;

pub struct Input<'a> {
    pub text: &'a [u8],
    pub function: &'a Function,
    pub place: &'a FunctionText,
    pub info: &'a FunctionInfo,
    pub plan: &'a Plan,
}

pub fn emit(input: Input, module_info: &ModuleInfo, dialect: &Dialect) -> Edits {
    let Input { info, plan, .. } = input;
    let mut words = vec![None; plan.network.graph.edge_count()];
    for (at, &edge) in plan.counters.counted.iter().enumerate() {
        words[edge] = Some(plan.counters.first_word + at);
    }
    let mut iterated = vec![Vec::new(); plan.control.graph.node_count()];
    for id in plan.control.forest.ids() {
        iterated[plan.loops.list[id].iteration_block()].push(id);
    }
    let irreducible = plan.loops.list.iter().filter(|written| written.irreducible).count();
    let untagged = (irreducible > MOST_IRREDUCIBLE_WITH_TAGS).then(|| dialect.without_alias_tags());
    let code = Code {
        dialect: untagged.as_ref().unwrap_or(dialect),
        styles: &plan.styles.loops,
        may_change_thread: info.is_coroutine || module_info.switches_stacks,
        first_record: plan.counters.first_record,
        calls_setjmp: !plan.rejoins.is_empty(),
        text: String::new(),
        names_used: 0,
    };
    let mut deferred: BTreeMap<Region, Vec<usize>> = BTreeMap::new();
    for (edge, word) in plan.counters.counted.iter().zip(plan.counters.first_word..) {
        plan.styles.regions[*edge]
            .into_iter()
            .for_each(|region| deferred.entry(region).or_default().push(word));
    }
    let mut emitter =
        Emitter { input, module_info, words, deferred, code, edits: Edits::default() };
    for node in plan.control.graph.nodes() {
        emitter.start_block(node, &iterated[node]);
    }
    for node in plan.control.graph.nodes() {
        emitter.around_calls(node);
    }
    emitter.count_calls();
    for node in plan.control.graph.nodes() {
        emitter.end_block(node);
    }
    for &edge in &plan.counters.counted {
        if let Part::Return(node) = plan.network.part(edge) {
            emitter.count(edge);
            emitter.insert(emitter.input.place.blocks[node].terminator.start);
        }
    }
    for (block, place) in emitter.input.function.blocks.iter().zip(&emitter.input.place.blocks) {
        if block.terminator.kind == TerminatorKind::Return {
            emitter.end_region(Region::Function);
            emitter.insert(place.terminator.start);
        }
    }
    emitter.edits
}

struct Emitter<'a> {
    input: Input<'a>,
    module_info: &'a ModuleInfo<'a>,
    /// The counter of each edge of the network.
    words: Vec<Option<usize>>,
    /// The counters that wait in local variables until each region ends.
    deferred: BTreeMap<Region, Vec<usize>>,
    code: Code<'a>,
    edits: Edits,
}

impl Emitter<'_> {
    fn insert(&mut self, at: usize) {
        self.edits.insert(at, self.code.take());
    }

    fn insertion_point(&self, node: Node) -> usize {
        let Input { text, place, .. } = self.input;
        scan::insertion_point(text, &place.blocks[node], node == Node::ENTRY)
    }

    fn prologue(&mut self) {
        let Input { function, plan, .. } = self.input;
        if plan.counters.word_count() > 0 {
            let deferred: Vec<usize> = self.deferred.values().flatten().copied().collect();
            self.code.prologue(&deferred, !function.attributes.contains(Attributes::OPT_NONE));
        }
    }

    fn count(&mut self, edge: Edge) {
        self.add(edge, "1");
    }

    fn add(&mut self, edge: Edge, amount: &str) {
        let Some(word) = self.words[edge] else { return };
        match self.input.plan.styles.regions[edge] {
            Some(_) => self.code.defer(word, amount),
            None => self.add_now(word, amount),
        }
    }

    fn add_now(&mut self, word: usize, amount: &str) {
        match self.input.plan.styles.is_promotable {
            true => self.code.add_promotably(word, amount),
            false => self.code.add(&word.to_string(), amount),
        }
    }

    fn end_region(&mut self, region: Region) {
        for word in self.deferred.get(&region).cloned().unwrap_or_default() {
            let sum = self.code.take_deferred(word);
            self.add_now(word, &sum);
        }
    }

    /// Counts the calls that follow one that may not return, where their block's count is not theirs.
    fn count_calls(&mut self) {
        let Input { plan, place, .. } = self.input;
        let mut next = 0;
        for call in &plan.counters.call_counts {
            if call.count == CountOf::Word(next) {
                self.add_now(plan.counters.call_word(next), "1");
                self.insert(place.blocks[call.place.0].calls[call.place.1].start);
                next += 1;
            }
        }
    }

    fn leave_loop(&mut self, id: LoopId, exit: Exit) {
        let plan = self.input.plan;
        if plan.styles.loops[id].is_tight {
            let trip = self.code.load_trip(id);
            self.add(plan.network.block(plan.loops.list[id].iteration_block()), &trip);
            self.end_region(Region::Loop(id));
        }
        self.code.leave_loop(id, exit);
    }

    /// The counter comes first: a kill in between then leaves a loop unfinished, as it is.
    fn cross(&mut self, edge: Edge) {
        let plan = self.input.plan;
        self.count(plan.network.branch(edge));
        for &id in &plan.crossings[edge].left {
            let exits = &plan.counters.exits[id];
            let is_one_of_two = exits.len() <= 2 && plan.crossings[edge].left.len() == 1;
            let is_usual = is_one_of_two || exits[0] == plan.network.branch(edge);
            let exit = match is_usual && plan.styles.loops[id].is_light {
                _ if plan.styles.is_enclosed[id] => Exit::Promotable,
                true => Exit::Inline,
                false => Exit::Called,
            };
            self.leave_loop(id, exit);
        }
        plan.crossings[edge].entered.iter().for_each(|&id| self.code.enter_loop(id, None));
    }

    fn start_block(&mut self, node: Node, iterated: &[LoopId]) {
        let plan = self.input.plan;
        match plan.control.graph.incoming(node) {
            _ if node == Node::ENTRY => self.prologue(),
            &[edge] if plan.crossings[edge].place == Place::StartOfTarget => self.cross(edge),
            incoming => self.cross_under_phis(node, incoming),
        }
        if !iterated.iter().any(|&id| plan.styles.loops[id].is_tight) {
            self.count(plan.network.block(node));
        }
        iterated.iter().for_each(|&id| self.code.iterate(id));
        if !self.code.text.is_empty() {
            self.insert(self.insertion_point(node));
        }
    }

    fn cross_under_phis(&mut self, node: Node, incoming: &[Edge]) {
        let Input { function, plan, place, .. } = self.input;
        let is_here = |edge: Edge| plan.crossings[edge].place == Place::UnderPhi;
        let word = |edge: Edge| self.words[plan.network.branch(edge)].filter(|_| is_here(edge));
        let phi = |code: &mut Code, kind: &str, value: &dyn Fn(Edge) -> String| {
            let slots = incoming.iter().flat_map(|&edge| {
                let source = &function.blocks[plan.control.graph.source(edge)];
                let slots = source.terminator.successors.iter().filter(|&&to| to == node.0);
                slots.map(move |_| (value(edge), label(&source.name)))
            });
            code.phi(kind, slots)
        };
        let counter = (incoming.iter().any(|&edge| word(edge).is_some())).then(|| {
            phi(&mut self.code, "i64", &|edge| word(edge).unwrap_or(SPARE_WORD).to_string())
        });

        // Sorted, so that a loop is left before it is entered again.
        let mut edges_by_step: BTreeMap<(bool, LoopId), Vec<Edge>> = BTreeMap::new();
        for &edge in incoming.iter().filter(|&&edge| is_here(edge)) {
            let crossing = &plan.crossings[edge];
            let left = crossing.left.iter().map(|&id| (false, id));
            for step in left.chain(crossing.entered.iter().map(|&id| (true, id))) {
                edges_by_step.entry(step).or_default().push(edge);
            }
        }
        let flags = edges_by_step.into_iter().map(|(step, edges)| {
            (
                step,
                phi(&mut self.code, "i1", &|edge| edges.binary_search(&edge).is_ok().to_string()),
            )
        });
        let flags: Vec<_> = flags.collect();
        self.insert(place.blocks[node].start);

        if let Some(counter) = counter {
            self.code.add(&counter, "1");
        }
        for ((enters, id), flag) in flags {
            if enters {
                self.code.enter_loop(id, Some(&flag));
            } else {
                self.leave_loop(id, Exit::If(&flag));
            }
        }
    }

    fn end_block(&mut self, node: Node) {
        let Input { function, plan, place, .. } = self.input;
        let block = &place.blocks[node];
        for &edge in plan.control.graph.outgoing(node) {
            match plan.crossings[edge].place {
                Place::EndOfSource => {
                    self.cross(edge);
                    self.insert(block.terminator.start);
                }
                Place::NewBlock => {
                    self.cross(edge);
                    if self.code.text.is_empty() {
                        continue;
                    }
                    let target = plan.control.graph.target(edge);
                    let name = self.code.new_name();
                    self.code.jump(&label(&function.blocks[target].name));
                    let new_block = format!("{}:\n  {}", &name[1..], self.code.take());
                    self.edits.insert(place.closing_brace, new_block);
                    let slots =
                        function.blocks[node].terminator.successors.iter().zip(&block.successors);
                    for (_, slot) in slots.filter(|&(&to, _)| to == target.0) {
                        self.edits.replace(slot.clone(), name.clone());
                    }
                }
                Place::StartOfTarget | Place::UnderPhi => {}
            }
        }
    }

    fn around_calls(&mut self, node: Node) {
        let Input { text, function, plan, place, .. } = self.input;
        for (call, range) in function.blocks[node].calls.iter().zip(&place.blocks[node].calls) {
            let attributes = self.module_info.callees.attributes_of(call);
            let from_library =
                call.callee.symbol().filter(|_| self.module_info.body_of(call).is_none());
            let event = from_library.and_then(|symbol| {
                let first_argument = || scan::first_argument(text, range.clone());
                library::event(symbol, first_argument, self.code.dialect.is_x86)
            });
            if let Some(hook) = event.and_then(Event::hook_before) {
                self.code.tell_runtime(hook, None);
                self.insert(range.start);
            }
            if self.module_info.redirects_clone && from_library == Some("clone") {
                library::redirect_clone(text, range.clone(), &mut self.edits);
            }
            if attributes.intersects(Attributes::NO_RETURN | Attributes::MUST_TAIL) {
                continue;
            }
            match (event, event.and_then(|_| scan::integer_result(text, range.clone()))) {
                (Some(Event::Ending), _) => self.code.tell_runtime("resumed", None),
                (Some(Event::Fork), result @ Some(_)) => self.code.tell_runtime("forked", result),
                (Some(Event::Vfork), result @ Some(_)) => self.code.tell_runtime("vforked", result),
                _ => {}
            }
            if attributes.contains(Attributes::RETURNS_TWICE) {
                let rejoins = plan.rejoins.iter().filter(|(block, _)| *block == node);
                rejoins.flat_map(|(_, loops)| loops).for_each(|&id| self.code.rejoin_loop(id));
            }
            if !self.code.text.is_empty() {
                self.insert(self.after_call(node, range));
            }
        }
    }

    /// Where code goes that runs when the call in `range` has returned.
    fn after_call(&self, node: Node, range: &Range<usize>) -> usize {
        let Input { text, function, place, .. } = self.input;
        let terminator = &place.blocks[node].terminator;
        match function.blocks[node].terminator.successors.first() {
            // Clang gives each invoke a block of its own to return to.
            Some(&next) if range == terminator => self.insertion_point(Node(next)),
            _ => {
                let mut rest = scan::lines(text, range.end.min(terminator.start)..terminator.start);
                rest.next().map_or(terminator.start, |line| line.start)
            }
        }
    }
}

fn label(name: &str) -> String {
    if name.bytes().all(|byte| byte.is_ascii_digit()) {
        return format!("%{name}");
    }
    format!("%{}", quote(name.as_bytes()))
}
