//! Gives each moment of a trace to the phase, pass, function and template that it lies in.

use super::includes::Includes;
use super::kinds::Kind;
use super::spans::{Extent, Trace};
use super::store::Span;
use super::strings::Id;
use super::tally::Tally;
use crate::Phase;
use crate::limits::MOST_EVENT_DEPTH;

/// What a span lies in, itself included.
#[derive(Clone, Copy, Default)]
pub struct Context {
    pub phase: Option<Phase>,
    pub is_back_end: bool,
    /// The kind of the innermost template, IR generation or evaluation.
    pub activity: Option<Kind>,
    pub pass: Option<Id>,
    pub analysis: Option<Id>,
    pub function: Option<Id>,
    is_in_wanted_template: bool,
}

struct Frame {
    span: Span,
    context: Context,
    is_chosen: bool,
    in_children: f64,
    /// Of the time that passes the filters: all within it, and that in the passes within it.
    chosen_in_children: f64,
    chosen_in_passes: f64,
}

#[derive(Default)]
struct Lane {
    open: Vec<Frame>,
    includes: Includes,
    /// When the other threads ran.
    others: Option<Extent>,
}

pub struct Walk<'a, 'b> {
    trace: &'a Trace,
    tally: &'a mut Tally<'b>,
    lanes: Vec<Lane>,
}

impl<'a, 'b> Walk<'a, 'b> {
    pub fn new(trace: &'a Trace, tally: &'a mut Tally<'b>) -> Self {
        let lane = |others| Lane { others, ..Lane::default() };
        Self { trace, tally, lanes: trace.extents_of_others().into_iter().map(lane).collect() }
    }

    #[inline]
    pub fn visit(&mut self, span: &Span) {
        let lane = usize::from(span.lane);
        if span.kind == Kind::Header {
            return self.lanes[lane].includes.visit(span, self.tally);
        }
        while self.lanes[lane].open.last().is_some_and(|top| span.start < top.span.start) {
            self.close(lane);
        }
        if self.lanes[lane].open.len() == MOST_EVENT_DEPTH {
            return;
        }
        let parent = self.lanes[lane].open.last();
        let mut span = *span;
        if span.kind == Kind::Unknown {
            // A plugin's pass may have any name.
            let is_pass =
                parent.is_some_and(|it| matches!(it.span.kind, Kind::Wrapper | Kind::Optimiser));
            span.kind = if is_pass { Kind::Pass } else { Kind::Other };
        }
        let context = self.context(&span, parent.map(|it| it.context).unwrap_or_default());
        let is_chosen = !self.tally.is_filtered || self.passes_filters(&span, &context);
        self.tally.open(&span);
        let frame = Frame {
            span,
            context,
            is_chosen,
            in_children: 0.0,
            chosen_in_children: 0.0,
            chosen_in_passes: 0.0,
        };
        self.lanes[lane].open.push(frame);
    }

    #[inline]
    fn context(&self, span: &Span, mut context: Context) -> Context {
        context.phase = self.phase(span, context.phase);
        context.is_back_end |= span.kind == Kind::BackEnd;
        match span.kind {
            Kind::Template | Kind::IrGeneration | Kind::Evaluation => {
                context.activity = Some(span.kind);
                let templates = &self.tally.tables.templates;
                context.is_in_wanted_template |=
                    span.subject.is_some_and(|it| templates[it].is_wanted);
                return context;
            }
            Kind::Pass | Kind::Legacy => {
                (context.pass, context.analysis) = (Some(span.label), None)
            }
            // A pass on the module also asks about functions that are only declared.
            Kind::Analysis => return Context { analysis: Some(span.label), ..context },
            Kind::Wrapper | Kind::Function => {}
            _ => return context,
        }
        // Below a function the detail is a loop, which before LLVM 17 looks like a function.
        let functions = &self.tally.tables.functions;
        if context.function.is_none_or(|it| functions.bytes(it).starts_with(b"("))
            && span.subject.is_some_and(|it| !self.trace.modules.contains(&it))
        {
            context.function = span.subject;
        }
        context
    }

    #[inline]
    fn phase(&self, span: &Span, outer: Option<Phase>) -> Option<Phase> {
        let is_split =
            || self.trace.count(Kind::Optimiser) + self.trace.count(Kind::CodeGeneration) > 0;
        let is_open = matches!(outer, None | Some(Phase::Other | Phase::Link | Phase::BackEnd));
        Some(match span.kind {
            Kind::FrontEnd => Phase::FrontEnd,
            Kind::Optimiser => Phase::Optimiser,
            Kind::CodeGeneration => Phase::CodeGeneration,
            Kind::Linker | Kind::Lto | Kind::ThinLto => Phase::Link,
            Kind::BackEnd if is_split() => Phase::Other,
            Kind::BackEnd => Phase::BackEnd,
            _ if !is_open => return outer,
            // The tools other than clang name no phases, and a cut trace has lost them.
            Kind::Parsing | Kind::Template | Kind::IrGeneration | Kind::Evaluation => {
                Phase::FrontEnd
            }
            Kind::Module | Kind::Function | Kind::Legacy if self.trace.has_legacy_optimiser => {
                Phase::BackEnd
            }
            Kind::Module | Kind::Function | Kind::Legacy => Phase::CodeGeneration,
            Kind::Wrapper if outer == Some(Phase::BackEnd) => Phase::BackEnd,
            Kind::Pass | Kind::Wrapper | Kind::Analysis => Phase::Optimiser,
            _ => return outer,
        })
    }

    fn passes_filters(&self, span: &Span, context: &Context) -> bool {
        let (filter, tables) = (self.tally.filter, &self.tally.tables);
        (filter.passes.is_none() || context.pass.is_some_and(|it| tables.labels[it].is_wanted))
            && (filter.functions.is_none()
                || context.function.is_some_and(|it| tables.functions[it].is_wanted))
            && (filter.templates.is_none() || context.is_in_wanted_template)
            && (filter.headers.is_none()
                || self.lanes[usize::from(span.lane)].includes.holds(span, self.tally))
    }

    #[inline]
    fn close(&mut self, lane: usize) {
        let Some(frame) = self.lanes[lane].open.pop() else { return };
        let Frame { span, context, is_chosen, .. } = &frame;
        let duration = span.end - span.start;
        let own = if *is_chosen {
            (duration - frame.in_children - self.waiting(span)).max(0.0)
        } else {
            0.0
        };
        let total = own + frame.chosen_in_children;
        self.tally.close(span, context, *is_chosen, [own, total - frame.chosen_in_passes, total]);
        if let Some(parent) = self.lanes[lane].open.last_mut() {
            parent.in_children += duration;
            parent.chosen_in_children += total;
            let is_pass = matches!(span.kind, Kind::Pass | Kind::Legacy);
            parent.chosen_in_passes += if is_pass { total } else { frame.chosen_in_passes };
        }
    }

    /// How long a linker waited in `span` for its other threads, whose time counts instead.
    #[inline]
    fn waiting(&self, span: &Span) -> f64 {
        if span.kind != Kind::ThinLto
            && (span.kind != Kind::Lto || self.trace.count(Kind::ThinLto) > 0)
        {
            return 0.0;
        }
        let others = self.lanes[usize::from(span.lane)].others;
        others.map_or(0.0, |(first, last)| (last.min(span.end) - first.max(span.start)).max(0.0))
    }

    pub fn finish(mut self) {
        for lane in 0..self.lanes.len() {
            self.lanes[lane].includes.finish(self.tally);
            while !self.lanes[lane].open.is_empty() {
                self.close(lane);
            }
        }
    }
}
