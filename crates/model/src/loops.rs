//! Describes each cycle of a function as the loop that its author wrote.

use llheat_flow::{Edge, Graph, LoopId, Node};
use llheat_ir::{Attributes, FrameId, Function, Name, Position, TerminatorKind, Test};

use crate::statement::{self, Statement};
use crate::{ControlFlow, LoopCounts};

/// The loops of one function.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Loops {
    /// In preorder.
    pub list: Vec<Loop>,
    /// The innermost loop around each block.
    pub innermost: Vec<Option<LoopId>>,
}

/// A cycle of the control-flow graph, described as a loop of the source.
#[derive(Clone, Debug, PartialEq)]
pub struct Loop {
    pub header: Node,
    pub parent: Option<LoopId>,
    pub depth: u32,
    pub irreducible: bool,
    pub statement: Statement,
    /// The position of the `for`, `while` or `do`, or else of the first code in the loop.
    pub position: Option<Position>,
    pub body: Body,
    /// The constant that its test compares with, where that is known.
    pub bound: Option<u32>,
    /// The inlined call that brought it into this function. Set only where such copies are to be
    /// summed.
    pub frame: Option<FrameId>,
    /// Whether several loops of the source share its header.
    pub is_merged: bool,
    /// For a loop in a library, the one line of the user's code that it runs for.
    pub traced_to: Option<Box<Caller>>,
    /// Present if it was counted before a pass.
    pub staged: Option<Box<crate::stage::StagedLoop>>,
}

/// A position in the user's code, with the function that it is in.
#[derive(Clone, Debug, PartialEq)]
pub struct Caller {
    pub symbol: Name,
    pub file: String,
    pub line: u32,
    pub column: u32,
}

/// Where an iteration begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Body {
    /// No test stands at the top.
    Header,
    AfterTest(Node),
    /// The optimiser has moved the body above the test, where it runs once too often.
    Backedge,
    /// The top may be the loop's test, or the body's first `if`.
    Unknown,
    /// `while (0)`: a cycle in the graph, but a statement that cannot repeat.
    Never,
}

impl Loop {
    /// The block whose runs are the loop's iterations, where they are known.
    pub fn iteration_block(&self) -> Node {
        match self.body {
            Body::AfterTest(block) => block,
            Body::Header | Body::Backedge | Body::Unknown | Body::Never => self.header,
        }
    }
}

impl Loops {
    pub fn new(function: &Function, control: &ControlFlow) -> Self {
        let ControlFlow { graph, forest, .. } = control;
        let innermost: Vec<_> = graph.nodes().map(|node| forest.innermost(node)).collect();
        if forest.is_empty() {
            return Self { list: Vec::new(), innermost };
        }
        let mut own_blocks = vec![Vec::new(); forest.len()];
        for node in graph.nodes() {
            if let Some(id) = innermost[node] {
                own_blocks[id].push(node);
            }
        }
        // Flang names only the blocks of OpenMP.
        let is_fortran = function.attributes.contains(Attributes::IS_FORTRAN);
        let is_clangs = |name: &str| {
            ["for.", "while.", "do.", "if."].iter().any(|start| name.starts_with(start))
                || (name.starts_with("omp.") && !is_fortran)
        };
        let reader = Reader {
            function,
            control,
            named_bodies: function
                .blocks
                .iter()
                .any(|block| is_clangs(&block.name))
                .then(|| statement::bodies(function, control)),
        };
        let list = forest.ids().map(|id| reader.describe(id, &own_blocks[id])).collect();
        Self { list, innermost }
    }

    /// Derives each loop's counts from those of blocks and edges. Trip counts do not follow from
    /// them.
    pub fn counts(&self, graph: &Graph, blocks: &[u64], edges: &[u64]) -> Vec<LoopCounts> {
        let loop_counts = |written: &Loop| LoopCounts {
            iterations: (written.body != Body::Unknown).then(|| blocks[written.iteration_block()]),
            header_count: blocks[written.header],
            ..LoopCounts::default()
        };
        let mut all_counts: Vec<_> = self.list.iter().map(loop_counts).collect();
        self.visit_arrivals(graph, |id, edge, is_entry| {
            let LoopCounts { entries, backedges, .. } = &mut all_counts[id];
            let sum = if is_entry { entries } else { backedges };
            *sum = sum.saturating_add(edges[edge]);
        });
        for id in (0..self.list.len()).map(LoopId::new) {
            if let Some(inner) = self.opening_loop(id) {
                all_counts[id].iterations = Some(all_counts[inner].entries);
            } else if self.list[id].body == Body::Backedge {
                all_counts[id].iterations = Some(all_counts[id].backedges);
            }
        }
        all_counts
    }

    /// The nested loop whose header is where the body begins. Flang leaves no block before it.
    pub fn opening_loop(&self, id: LoopId) -> Option<LoopId> {
        let Body::AfterTest(body) = self.list[id].body else { return None };
        self.innermost[body].filter(|&inner| inner != id && self.list[inner].header == body)
    }

    /// Visits each loop with each edge that enters it (true) or goes back to its header (false).
    pub fn visit_arrivals(&self, graph: &Graph, mut visit: impl FnMut(LoopId, Edge, bool)) {
        let last_nested = self.last_nested();
        for edge in graph.edges() {
            let (from, target) = (self.innermost[graph.source(edge)], graph.target(edge));
            for id in std::iter::successors(self.innermost[target], |&id| self.list[id].parent) {
                if from.is_some_and(|from| (id..=last_nested[id]).contains(&from)) {
                    if self.list[id].header == target {
                        visit(id, edge, false);
                    }
                    break;
                }
                // Only dead code jumps into a natural loop's middle, and it may jump very deep.
                if !self.list[id].irreducible && self.list[id].header != target {
                    break;
                }
                visit(id, edge, true);
            }
        }
    }

    /// For each loop, the last one that it holds, or itself.
    pub fn last_nested(&self) -> Vec<LoopId> {
        let mut last: Vec<_> = (0..self.list.len()).map(LoopId::new).collect();
        for (id, written) in self.list.iter().enumerate().rev() {
            if let Some(parent) = written.parent {
                last[parent] = last[parent].max(last[id]);
            }
        }
        last
    }
}

struct Reader<'a> {
    function: &'a Function,
    control: &'a ControlFlow,
    /// `None` where the blocks do not have clang's names.
    named_bodies: Option<Vec<Option<Node>>>,
}

impl Reader<'_> {
    fn describe(&self, id: LoopId, own_blocks: &[Node]) -> Loop {
        let ControlFlow { graph, forest, .. } = self.control;
        let blocks = &self.function.blocks;
        let cycle = forest.cycle(id);
        // A loop that is only entered by a jump into its middle has its header there.
        let top = match Statement::starting_at(&blocks[own_blocks[0]].name) {
            Statement::Other => cycle.header,
            _ => own_blocks[0],
        };
        let statement = Statement::starting_at(&blocks[top].name);
        let into_top = |from_inside: bool| {
            let from = graph.predecessors(top);
            let from = from.filter(move |&from| forest.contains(id, from) == from_inside);
            from.map(|from| &blocks[from].terminator)
        };
        // IR PGO may have put a block of its own on the edge from the latch.
        let latches = graph.predecessors(top).filter(|&from| forest.contains(id, from));
        let past_split =
            latches.filter(|&from| blocks[from].instructions == 1).filter_map(|from| {
                let [edge] = graph.incoming(from) else { return None };
                Some(graph.source(*edge)).filter(|&latch| forest.innermost(latch) == Some(id))
            });
        let mut latches = into_top(true).chain(past_split.map(|latch| &blocks[latch].terminator));
        let start = latches.find_map(|latch| latch.loop_start);
        // With clang's own counters, a `do` is entered past the counter at its top.
        let past_counter =
            graph.successors(top).find(|&next| statement::stem(&blocks[next].name) == "skipcount");
        let body = match &self.named_bodies {
            Some(_) if statement == Statement::Do => past_counter
                .filter(|&body| body != cycle.header)
                .map_or(Body::Header, Body::AfterTest),
            Some(bodies) => self.named_body(bodies[top].filter(|&body| forest.contains(id, body))),
            None => self.unnamed_body(id, own_blocks, start),
        };

        let at_test = || match body {
            Body::AfterTest(body) => blocks[graph.predecessors(body).next()?].terminator.position,
            _ => None,
        };
        let at_entry = || into_top(false).find_map(|branch| branch.position);
        let position = match statement {
            Statement::Other => start.or(blocks[top].position).or_else(at_entry),
            _ => start.or_else(at_test).or_else(at_entry).or(blocks[top].position),
        };
        Loop {
            header: cycle.header,
            parent: cycle.parent,
            depth: cycle.depth,
            irreducible: cycle.irreducible,
            statement,
            position,
            body,
            bound: None,
            frame: None,
            is_merged: false,
            traced_to: None,
            staged: None,
        }
    }

    fn named_body(&self, body: Option<Node>) -> Body {
        let Some(body) = body else { return Body::Header };
        let never = |from: Node| self.function.blocks[from].terminator.test == Test::Always(false);
        let is_dead = self.control.graph.predecessors(body).all(never);
        if is_dead { Body::Never } else { Body::AfterTest(body) }
    }

    /// A loop's own test leaves the loop, comes before every latch, and belongs to the loop's
    /// statement: it has the position of the keyword, or of the jump into the loop.
    fn unnamed_body(&self, id: LoopId, own_blocks: &[Node], start: Option<Position>) -> Body {
        let ControlFlow { graph, dominators, forest } = self.control;
        let blocks = &self.function.blocks;
        let header = forest.cycle(id).header;
        let top = &blocks[header].terminator;
        if start.is_some()
            && top.test == Test::Always(false)
            && !forest.contains(id, Node(top.successors[1]))
        {
            return Body::Never;
        }
        // A condition that is always true has a block with nothing but its branch.
        let is_constant = top.test == Test::Always(true) && blocks[header].instructions == 1;
        if is_constant && start.is_some() && top.position == start {
            return Body::Header;
        }
        let latches = graph.predecessors(header).filter(|&from| forest.contains(id, from));
        let latches = dominators.extremes(latches);
        let mut tests = own_blocks.iter().filter_map(|&node| {
            let terminator = &blocks[node].terminator;
            let stays = graph.successors(node).find(|&next| forest.contains(id, next))?;
            let could_be_test =
                matches!(terminator.kind, TerminatorKind::Branch | TerminatorKind::Switch)
                    && stays != header
                    && terminator.loop_start.is_none()
                    && graph.successors(node).any(|next| !forest.contains(id, next))
                    && (forest.cycle(id).irreducible
                        || latches
                            .iter()
                            .flatten()
                            .all(|&latch| dominators.dominates(node, latch)));
            could_be_test.then_some((node, stays))
        });
        let first_code = blocks[header].position;
        // Within a macro, or on one line without columns, everything has the keyword's position.
        // Rust marks no loops at all, and names its first block `start`.
        if first_code.is_none() || first_code == start || blocks[0].name == "start" {
            return if tests.next().is_none() { Body::Header } else { Body::Unknown };
        }
        let is_fortran = self.function.attributes.contains(Attributes::IS_FORTRAN);
        let entry = own_entry(self.function, self.control, id);
        let test = tests.find(|&(node, stays)| {
            let test = &blocks[node].terminator;
            // Flang drops an empty block before a loop, and the position of its jump with it.
            let is_of_statement = match entry {
                Some(entry) => (start.is_some() || is_fortran) && entry == test.position,
                None => is_fortran && first_code == test.position,
            };
            test.position.is_some()
                && (test.position == start || test.successors[0] == stays.0 && is_of_statement)
        });
        // Where the condition declares a variable, both ways lead on to its destructor.
        let before_cleanup = || {
            own_blocks.iter().map(|&node| &blocks[node].terminator).find_map(|test| {
                let is_test = test.kind == TerminatorKind::Branch
                    && test.successors.len() == 2
                    && test.loop_start.is_none()
                    && test.position == Some(start?);
                is_test.then(|| Node(test.successors[0])).filter(|&body| forest.contains(id, body))
            })
        };
        test.map(|(_, body)| body).or_else(before_cleanup).map_or(Body::Header, Body::AfterTest)
    }
}

/// The position of the jump into a loop, if that is the statement's own.
fn own_entry(function: &Function, control: &ControlFlow, id: LoopId) -> Option<Option<Position>> {
    let ControlFlow { graph, forest, .. } = control;
    let mut entries =
        graph.predecessors(forest.cycle(id).header).filter(|&from| !forest.contains(id, from));
    let from = entries.next()?;
    // IR PGO may have put a block of its own on a branch's edge.
    let is_split = function.blocks[from].instructions == 1
        && function.blocks[from].name.contains("_crit_edge");
    let jump = &function.blocks[from].terminator;
    let is_dropped = function.attributes.contains(Attributes::IS_FORTRAN)
        && (is_split || jump.position.is_none() || entries.next().is_some());
    (jump.successors.len() == 1 && !is_dropped).then_some(jump.position)
}
