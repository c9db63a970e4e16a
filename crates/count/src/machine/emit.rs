//! Puts the code for a plan into a function's assembly.

use llheat_flow::{Edge, LoopId, Node};
use llheat_model::ControlFlow;
use llheat_model::machine::Tracking;
use rustc_hash::FxHashMap;

use super::Context;
use super::blocks::{Body, Way};
use super::code::Code;
use super::listing::{Kind, Line, symbols};
use super::plan::{Place, Plan, crossed};
use super::target::{Control, Record, Registers};
use crate::instrument::library::{self, Event};
use crate::trip_record;

/// More than a counter, a loop's entry or its exit takes on any target.
const MOST_BYTES_A_PIECE: usize = 64;
/// Past so many exits of a loop, the rarer ones call the runtime, which takes less room.
const MOST_INLINE_EXITS: usize = 3;

/// Changes to a listing, by line.
#[derive(Default)]
pub struct Edits {
    /// The order within a line is that of [`Slot`], and then that of insertion.
    pub insertions: Vec<(usize, Slot, String)>,
    pub replacements: FxHashMap<usize, String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Slot {
    AfterCall,
    FallThrough,
    Cold,
    BlockStart,
    BeforeLast,
}

pub struct Emitter<'a> {
    context: &'a Context<'a>,
    body: &'a Body<'a>,
    control: &'a ControlFlow,
    plan: &'a Plan,
    /// The counter of each edge of the network.
    words: Vec<Option<usize>>,
    code: Code<'a>,
    edits: Edits,
    /// Whether a signal handler that runs the function could spoil its counts.
    is_interruptible: bool,
}

impl<'a> Emitter<'a> {
    pub fn new(
        context: &'a Context<'a>,
        body: &'a Body<'a>,
        control: &'a ControlFlow,
        plan: &'a Plan,
        number: usize,
    ) -> Self {
        let mut words = vec![None; plan.network.graph.edge_count()];
        plan.counters
            .counted
            .iter()
            .zip(plan.counters.first_word..)
            .for_each(|(&edge, word)| words[edge] = Some(word));
        let code = Code::new(number, context.target.stack_pointer().0);
        Self {
            context,
            body,
            control,
            plan,
            words,
            code,
            edits: Edits::default(),
            is_interruptible: plan.tracking.contains(&Tracking::Plain),
        }
    }

    /// Also returns whether the function is interruptible.
    pub fn emit(mut self, may_be_first: bool) -> (Edits, bool) {
        let (body, graph) = (self.body, &self.control.graph);
        let placed: Vec<Node> =
            graph.nodes().filter(|&node| body.blocks[node].start.is_some()).collect();
        for fragment in placed.chunk_by(|&a, &b| body.blocks[a].fragment == body.blocks[b].fragment)
        {
            for &node in fragment {
                self.start_block(node, may_be_first && node == Node::ENTRY);
                self.around_calls(node);
                self.end_block(node);
            }
            if let Some(last) = fragment.iter().rev().find_map(|&node| body.last_step(node)) {
                let cold = self.code.take_cold(last.frame.clone());
                self.edits.insertions.push((last.lines.end, Slot::Cold, cold));
            }
        }
        self.lengthen();
        (self.edits, self.is_interruptible)
    }

    fn insert(&mut self, line: usize, slot: Slot) {
        let text = self.code.take();
        self.edits.insertions.extend((!text.is_empty()).then_some((line, slot, text)));
    }

    /// The code that follows will stand where this step is, or at the function's end if it is past that.
    fn move_to(&mut self, step: usize) {
        self.body
            .steps
            .get(step)
            .or(self.body.steps.last())
            .into_iter()
            .for_each(|step| self.code.frame = step.frame.clone());
    }

    fn record(&self, id: LoopId) -> Record {
        let guarded_depth = (self.plan.tracking[id] == Tracking::Guarded)
            .then(|| self.control.forest.cycle(id).depth);
        Record {
            word: self.plan.counters.first_record + id.index() * trip_record::WORDS,
            guarded_depth,
        }
    }

    fn add(&mut self, word: usize, amount: u32, live: Registers) {
        self.is_interruptible |= !self.context.target.adds_atomically(live);
        self.context.target.add(&mut self.code, word, amount, live);
    }

    fn cross(&mut self, edge: Edge, live: Registers) {
        let (target, plan, source) =
            (self.context.target, self.plan, self.control.graph.source(edge));
        if let Some(word) = self.words[plan.network.branch(edge)] {
            self.add(word, 1, live);
        }
        let (left, entered) = crossed(self.control, &plan.tracking, edge);
        for id in left {
            let record = self.record(id);
            if let Some(induction) = plan.inductions[id] {
                let is_behind = !self.control.dominators.dominates(induction.block, source);
                target.end_induction(&mut self.code, record, induction.stride, is_behind, live);
            }
            let is_hot = plan.counters.exits[id]
                .iter()
                .take(MOST_INLINE_EXITS)
                .any(|&exit| exit == plan.network.branch(edge));
            target.leave_loop(&mut self.code, record, live, is_hot);
        }
        match entered.map(|id| (self.record(id), plan.inductions[id])) {
            Some((record, Some(induction))) => {
                target.start_induction(&mut self.code, record, induction.stride)
            }
            Some((record, None)) if record.guarded_depth.is_some() => {
                target.enter_loop(&mut self.code, record, live)
            }
            _ => {}
        }
    }

    fn start_block(&mut self, node: Node, attaches: bool) {
        let (block, plan) = (&self.body.blocks[node], self.plan);
        let (start, live) = (block.start.unwrap_or_default(), plan.liveness.at_start[node]);
        self.move_to(block.steps.start);
        if attaches {
            self.context.target.attach(
                &mut self.code,
                self.context.options.is_position_independent,
                self.context.always_live,
            );
        }
        if let &[edge] = self.control.graph.incoming(node)
            && plan.places[edge] == Place::StartOfTarget
        {
            self.cross(edge, live);
        }
        self.insert(start, Slot::BlockStart);

        let counted_loop = self
            .control
            .forest
            .headed_by(node)
            .filter(|&id| plan.tracking[id] != Tracking::None && plan.inductions[id].is_none());
        let passes = counted_loop.map(|id| (self.record(id).word, trip_record::PASS as u32));
        let Some((word, amount)) =
            passes.or(self.words[plan.network.block(node)].map(|word| (word, 1)))
        else {
            return;
        };
        let free = plan.liveness.free_point(self.body, node);
        free.into_iter().for_each(|step| self.move_to(step));
        self.add(word, amount, free.map_or(live, |step| plan.liveness.before_step[step]));
        self.insert(
            free.map_or(start, |step| self.body.steps[step].lines.start.max(start)),
            Slot::BlockStart,
        );
    }

    fn end_block(&mut self, node: Node) {
        let (body, plan, graph) = (self.body, self.plan, &self.control.graph);
        let last = body.blocks[node].steps.clone().last();
        for &edge in graph.outgoing(node) {
            self.move_to(last.unwrap_or(body.blocks[node].steps.start));
            match (plan.places[edge], last) {
                (Place::BeforeJump, Some(last)) => {
                    self.cross(edge, plan.liveness.before_step[last]);
                    self.insert(
                        body.steps[last].lines.start.max(body.blocks[node].start.unwrap_or(0)),
                        Slot::BeforeLast,
                    );
                }
                (Place::OnEachWay, _) => self.cross_each_way(edge),
                _ => {}
            }
            // The edges of a dispatch are written with those of its first jump.
            let next = graph.target(edge);
            if body.blocks[next].start.is_none() && graph.incoming(next)[0] == edge {
                self.leave_dispatch(next);
            }
        }
        if node == Node::ENTRY {
            graph
                .nodes()
                .filter(|&other| {
                    body.blocks[other].start.is_none() && graph.incoming(other).is_empty()
                })
                .for_each(|other| self.leave_dispatch(other));
        }
    }

    fn leave_dispatch(&mut self, node: Node) {
        for &edge in self
            .control
            .graph
            .outgoing(node)
            .iter()
            .filter(|&&edge| self.plan.places[edge] == Place::OnEachWay)
        {
            self.move_to(self.body.blocks[self.control.graph.target(edge)].steps.start);
            self.cross_each_way(edge);
        }
    }

    fn cross_each_way(&mut self, edge: Edge) {
        let (body, lines, target) = (self.body, &self.context.listing.lines, self.context.target);
        let (from, to) = (self.control.graph.source(edge), self.control.graph.target(edge));
        let ways =
            || body.blocks[from].ways.iter().filter(|&&(_, next)| next == to).map(|&(way, _)| way);
        let (live, last) = (self.plan.liveness.at_start[to], body.last_step(from));
        if ways().any(|way| way == Way::FallThrough) {
            self.cross(edge, live);
            match last {
                Some(last) => self.insert(last.lines.end, Slot::FallThrough),
                None => self.insert(body.blocks[from].start.unwrap_or_default(), Slot::BeforeLast),
            }
        }
        if ways().all(|way| way == Way::FallThrough) {
            return;
        }
        self.cross(edge, live);
        let crossing = self.code.take();
        if crossing.is_empty() {
            return;
        }
        // Each way names a label on some line. It gets the new code's label, or that label moves there.
        let (mut moved, mut renamed, mut destination) = (Vec::new(), Vec::new(), None);
        for way in ways() {
            match (way, last) {
                (Way::Taken, Some(last)) => {
                    let line = &lines[last.lines.end - 1];
                    renamed.extend(
                        line.operand_list().last().map(|label| (last.lines.end - 1, label)),
                    );
                }
                (Way::Entry(at), _) => {
                    renamed.extend(symbols(lines[at].operands).next().map(|label| (at, label)))
                }
                (Way::Address(at), _) => {
                    let label = destination.get_or_insert_with(|| self.code.new_label());
                    self.edits.replacements.insert(
                        at,
                        if moved.is_empty() { format!("{label}:") } else { String::new() },
                    );
                    moved.push(lines[at].code);
                }
                _ => {}
            }
        }
        let destination =
            destination.or(renamed.first().map(|&(_, label)| label.into())).unwrap_or_default();
        let first =
            body.steps[body.blocks[to].steps.clone()].first().map(|step| &lines[step.lines.start]);
        let landing =
            first.filter(|line| line.kind == Kind::Instruction && target.is_landing(line));
        let label = self.code.cold(|code| {
            moved.into_iter().chain(landing.map(|line| line.code)).for_each(|line| code.line(line));
            code.line(crossing + &target.jump(&destination));
        });
        for (at, old) in renamed {
            let code = lines[at].code;
            let start =
                if lines[at].kind == Kind::Instruction { code.rfind(old) } else { code.find(old) }
                    .unwrap_or(0);
            self.edits
                .replacements
                .insert(at, format!("\t{}{label}{}", &code[..start], &code[start + old.len()..]));
        }
    }

    fn around_calls(&mut self, node: Node) {
        let (body, lines, target) = (self.body, &self.context.listing.lines, self.context.target);
        let steps = body.blocks[node].steps.clone();
        for at in steps.clone() {
            let step = &body.steps[at];
            let (Control::Call(Some(callee)) | Control::Jump(callee)) = step.control else {
                continue;
            };
            if self.context.callees.is_defined(callee) {
                continue;
            }
            if callee == "clone" {
                let call = lines[step.lines.end - 1].code.replace("clone", "__llheat_clone");
                self.edits
                    .replacements
                    .insert(step.lines.end - 1, format!("\t.globl clone\n\t{call}"));
            }
            let first_argument = || {
                body.steps[steps.start..at]
                    .iter()
                    .rev()
                    .find_map(|step| target.first_argument(&lines[step.lines.end - 1]))?
            };
            let Some(event) = library::event(callee, first_argument, self.context.is_x86) else {
                continue;
            };
            self.move_to(at);
            event
                .hook_before()
                .into_iter()
                .for_each(|hook| target.tell_runtime(&mut self.code, hook, false));
            self.insert(
                step.lines.start.max(body.blocks[node].start.unwrap_or(0)),
                Slot::BeforeLast,
            );
            let hook = match event {
                _ if step.control == Control::Jump(callee)
                    || self.context.callees.never_returns(Some(callee)) =>
                {
                    continue;
                }
                Event::Ending => "resumed",
                Event::Fork => "forked",
                Event::Vfork => "vforked",
                Event::Confining | Event::Sandboxing => continue,
            };
            target.tell_runtime(&mut self.code, hook, true);
            self.insert(step.lines.end, Slot::AfterCall);
        }
    }

    /// Branches and tables have a limited reach, which the function may have outgrown.
    fn lengthen(&mut self) {
        let (lines, target) = (&self.context.listing.lines, self.context.target);
        let pieces = self.plan.counters.counted.len()
            + 2 * self.edits.insertions.len()
            + self.control.graph.edge_count();
        let bytes = 4 * self.body.steps.len() + MOST_BYTES_A_PIECE * pieces;
        let entries = self
            .body
            .blocks
            .iter()
            .flat_map(|block| &block.ways)
            .filter_map(|&(way, _)| if let Way::Entry(at) = way { Some(at) } else { None });
        let steps = self
            .body
            .steps
            .iter()
            .filter(|step| !step.is_inline_assembly)
            .map(|step| step.lines.end - 1);
        for at in steps.chain(entries) {
            let line =
                self.edits.replacements.get(&at).map_or(lines[at], |text| Line::new(text, target));
            if let Some(longer) = target.lengthen(&mut self.code, &line, &lines[..at], bytes) {
                self.edits.replacements.insert(at, longer);
            }
        }
    }
}
