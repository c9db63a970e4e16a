//! Cuts a function into blocks whose instructions all run equally often, and finds the ways between them.

use std::ops::Range;
use std::sync::Arc;

use llheat_flow::Node;
use rustc_hash::FxHashMap;

use super::Context;
use super::code::{Frame, Frames};
use super::jump_tables;
use super::listing::{Function, Kind, Line, Section, symbols};
use super::target::Control;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Location {
    pub file: u32,
    pub line: u32,
    pub column: u32,
    pub discriminator: u32,
}

/// An instruction, or a whole statement of inline assembly. No code may go inside it.
pub struct Step<'a> {
    pub lines: Range<usize>,
    pub control: Control<'a>,
    pub is_inline_assembly: bool,
    pub location: Location,
    pub frame: Arc<Frame<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Way {
    FallThrough,
    /// By the label in the block's last instruction.
    Taken,
    /// From an indirect jump to the block that stands for its dispatch.
    Dispatch,
    /// By the entry of a jump table on this line.
    Entry(usize),
    /// By the address of the label on this line.
    Address(usize),
    /// By an exception or by `asm goto`. No code can be put on it.
    Exceptional,
}

#[derive(Default)]
pub struct Block<'a> {
    /// Its number among LLVM's machine blocks, and the name of the IR block that it was made of.
    pub number: &'a str,
    pub ir_name: &'a str,
    /// How many steps of that machine block come before it.
    pub offset: usize,
    pub steps: Range<usize>,
    /// The line before which code for its start goes. `None` for a block that has no place.
    pub start: Option<usize>,
    /// Which of the function's sections it is in.
    pub fragment: usize,
    pub ways: Vec<(Way, Node)>,
    /// Control may leave the function from it other than by a return or a tail call.
    pub may_not_return: bool,
    pub returns: bool,
    /// For the block that stands for a conditional tail call, its callee.
    pub tail_callee: Option<&'a str>,
}

#[derive(Default)]
pub struct Body<'a> {
    pub steps: Vec<Step<'a>>,
    pub blocks: Vec<Block<'a>>,
    /// Each label's block and line.
    pub labels: FxHashMap<&'a str, (Node, usize)>,
    /// Whether inline assembly has loops or raw bytes, so that its instructions cannot be counted.
    pub has_opaque_assembly: bool,
}

/// What the scan knows between two steps.
#[derive(Default)]
struct Scan<'a> {
    labels: Vec<(&'a str, usize)>,
    /// The number and name of a machine block that has yet to get its first step.
    names: Option<(&'a str, &'a str)>,
    is_cut: bool,
    fragment: usize,
    location: Location,
    frames: Frames<'a>,
    /// The label that ends the current range of calls, and their landing pad.
    pad: Option<(&'a str, &'a str)>,
    exceptional: Vec<(Node, &'a str)>,
}

impl<'a> Body<'a> {
    pub fn new(context: &Context<'a>, function: &Function<'a>) -> Self {
        let (lines, target) = (&context.listing.lines, context.target);
        let (mut body, mut scan) = (Self::default(), Scan { is_cut: true, ..Scan::default() });
        let named = lines[function.lines.clone()]
            .iter()
            .filter(|line| line.kind == Kind::Instruction && line.operands.contains(".Ltmp"));
        let named: Vec<&str> = named.flat_map(|line| symbols(line.operands)).collect();
        let pads = lines[function.lines.clone()]
            .iter()
            .filter_map(|line| context.listing.landing_pads.get(line.word));
        let pads: rustc_hash::FxHashSet<&str> = pads.map(|&(_, pad)| pad).collect();
        let mut at = function.lines.start + 1;
        while at < function.lines.end {
            let line = &lines[at];
            let mut end = at + 1;
            match line.kind {
                Kind::Comment if line.comment == "APP" => {
                    end = (at..function.lines.end)
                        .find(|&at| lines[at].comment == "NO_APP")
                        .map_or(function.lines.end, |at| at + 1);
                    body.add_inline_assembly(context, &mut scan, at..end);
                }
                Kind::Directive if line.word == ".cfi_endproc" => body.end_fragment(&mut scan, at),
                Kind::Directive if line.switches_section() && line.section == Section::Code => {
                    body.end_fragment(&mut scan, at)
                }
                _ if line.section != Section::Code => {}
                Kind::Directive if line.word == ".loc" => scan.location = location(line),
                Kind::Directive => scan.frames.follow(line, target.stack_pointer()),
                Kind::Comment => {
                    if let Some((number, rest)) =
                        line.comment.strip_prefix("%bb.").and_then(|rest| rest.split_once(':'))
                    {
                        scan.start_machine_block(number, rest);
                    }
                }
                Kind::Label => {
                    scan.pad = context
                        .listing
                        .landing_pads
                        .get(line.word)
                        .copied()
                        .or(scan.pad.filter(|&(end, _)| end != line.word));
                    let is_block =
                        line.word.starts_with(".LBB") && !line.word.starts_with(".LBB_END");
                    if is_block || (!line.word.starts_with(".L") && line.word != function.symbol) {
                        scan.start_machine_block(
                            line.word.rsplit(['_', '.']).next().unwrap_or_default(),
                            line.comment,
                        );
                        scan.labels.push((line.word, at));
                    } else if line.word.starts_with(".Ltmp")
                        && (pads.contains(line.word)
                            || context.listing.escaping.contains(line.word)
                            || (scan.names.is_some() || line.comment.contains("address taken"))
                                && named.contains(&line.word))
                    {
                        scan.labels.push((line.word, at));
                    }
                }
                Kind::Prefix | Kind::Instruction => {
                    end = (at..function.lines.end)
                        .find(|&at| lines[at].kind == Kind::Instruction)
                        .map_or(end, |at| at + 1);
                    body.add_instruction(context, &mut scan, at..end);
                }
            }
            at = end;
        }
        body.end_fragment(&mut scan, at);
        body.connect(context, function, &scan.exceptional, &pads);
        body
    }

    fn start_block(&mut self, scan: &mut Scan<'a>, start: usize) {
        let before = self.blocks.last().filter(|_| scan.names.is_none());
        let offset = before.map_or(0, |block| block.offset + block.steps.len());
        let (number, ir_name) = scan
            .names
            .take()
            .or(before.map(|block| (block.number, block.ir_name)))
            .unwrap_or(("0", ""));
        let node = Node::new(self.blocks.len());
        self.labels.extend(scan.labels.drain(..).map(|(label, line)| (label, (node, line))));
        let steps = self.steps.len()..self.steps.len();
        self.blocks.push(Block {
            number,
            ir_name,
            offset,
            steps,
            start: Some(start),
            fragment: scan.fragment,
            ..Block::default()
        });
        scan.is_cut = false;
    }

    fn add_step(
        &mut self,
        scan: &mut Scan<'a>,
        lines: Range<usize>,
        control: Control<'a>,
        is_inline_assembly: bool,
    ) -> &mut Block<'a> {
        // The entry has no predecessor, so that its count is the function's.
        if self.blocks.is_empty() && !scan.labels.is_empty() {
            self.blocks.push(Block {
                number: "entry",
                start: Some(scan.labels[0].1),
                ..Block::default()
            });
        }
        if scan.is_cut || scan.names.is_some() || !scan.labels.is_empty() {
            self.start_block(scan, lines.start);
        }
        self.steps.push(Step {
            lines,
            control,
            is_inline_assembly,
            location: scan.location,
            frame: scan.frames.current.clone(),
        });
        let last = self.blocks.len() - 1;
        self.blocks[last].steps.end += 1;
        &mut self.blocks[last]
    }

    fn add_instruction(&mut self, context: &Context<'a>, scan: &mut Scan<'a>, lines: Range<usize>) {
        let line = &context.listing.lines[lines.end - 1];
        let (control, end) = (context.target.control(line), lines.end);
        let block = self.add_step(scan, lines, control, false);
        if block.steps.len() == 1 && context.target.is_landing(line) {
            block.start = Some(end);
        }
        block.may_not_return = match control {
            Control::Call(callee) => context.callees.may_not_return(callee),
            control => control == Control::Trap,
        };
        scan.is_cut = block.may_not_return || !matches!(control, Control::Next | Control::Call(_));
        if let (true, Some((_, pad))) = (block.may_not_return && control != Control::Trap, scan.pad)
        {
            scan.exceptional.push((Node::new(self.blocks.len() - 1), pad));
        }
    }

    fn add_inline_assembly(
        &mut self,
        context: &Context<'a>,
        scan: &mut Scan<'a>,
        range: Range<usize>,
    ) {
        let lines = &context.listing.lines[range.clone()];
        let is_inside =
            |label: &str| lines.iter().any(|line| line.kind == Kind::Label && line.word == label);
        let labels = lines.iter().flat_map(|line| symbols(line.operands));
        let outside: Vec<&str> = labels
            .filter(|label| {
                (label.starts_with(".LBB") || label.starts_with(".Ltmp")) && !is_inside(label)
            })
            .collect();
        let mut code = lines
            .iter()
            .filter(|line| {
                line.section == Section::Code && (line.kind == Kind::Instruction || line.is_data())
            })
            .peekable();
        let mut may_leave = !outside.is_empty();
        while let Some(line) = code.next() {
            let control = if line.is_data() { Control::Next } else { context.target.control(line) };
            may_leave |= control != Control::Next;
            self.has_opaque_assembly |= line.is_data()
                || match control {
                    Control::Jump(label) | Control::Branch(label) => {
                        is_inside(label) || code.peek().is_some()
                    }
                    _ => false,
                };
        }
        let end = range.end;
        self.add_step(scan, range, Control::Next, true).may_not_return = may_leave;
        lines.iter().for_each(|line| scan.frames.follow(line, context.target.stack_pointer()));
        scan.is_cut = may_leave;
        if !outside.is_empty() {
            scan.exceptional
                .extend(outside.into_iter().map(|label| (Node::new(self.blocks.len() - 1), label)));
            // The next block may be one that it jumps to, and the two ways must stay apart.
            self.start_block(scan, end);
        }
    }

    /// Labels may be left over, such as the default of a `switch` that is never taken.
    fn end_fragment(&mut self, scan: &mut Scan<'a>, at: usize) {
        if !scan.labels.is_empty() || self.blocks.is_empty() {
            self.start_block(scan, at);
            self.blocks.last_mut().into_iter().for_each(|block| block.start = None);
        }
        (scan.fragment, scan.is_cut, scan.names) = (scan.fragment + 1, true, None);
    }

    pub fn last_step(&self, node: Node) -> Option<&Step<'a>> {
        self.steps[self.blocks[node].steps.clone()].last()
    }

    fn connect(
        &mut self,
        context: &Context<'a>,
        function: &Function,
        exceptional: &[(Node, &str)],
        pads: &rustc_hash::FxHashSet<&str>,
    ) {
        let mut is_pad = vec![false; self.blocks.len()];
        pads.iter()
            .filter_map(|pad| self.labels.get(pad))
            .for_each(|&(node, _)| is_pad[node] = true);
        let (count, mut jumps) = (self.blocks.len(), Vec::new());
        for node in (0..count).map(Node::new) {
            let control = self.last_step(node).map_or(Control::Next, |step| step.control);
            let next = Some(Node(node.0 + 1)).filter(|&next| {
                next.index() < count && self.blocks[next].fragment == self.blocks[node].fragment
            });
            let falls = match control {
                Control::Call(callee) => next.is_some_and(|next| {
                    self.blocks[next].offset > 0
                        || !(is_pad[next] || context.callees.never_returns(callee))
                }),
                control => matches!(control, Control::Next | Control::Branch(_)),
            };
            if let Control::Jump(label) | Control::Branch(label) = control {
                match (self.labels.get(label).map(|&(to, _)| to), control) {
                    (Some(to), _) => self.blocks[node].ways.push((Way::Taken, to)),
                    (None, Control::Jump(_)) => self.blocks[node].returns = true,
                    (None, _) => {
                        let tail = self.add_placeless(Block {
                            number: "tail",
                            returns: true,
                            tail_callee: Some(label),
                            ..Block::default()
                        });
                        self.blocks[node].ways.push((Way::Taken, tail));
                    }
                }
            }
            let block = &mut self.blocks[node];
            block.ways.extend(next.filter(|_| falls).map(|next| (Way::FallThrough, next)));
            block.returns |= matches!(
                control,
                Control::Return | Control::IndirectJump { is_tail_call: Some(true) }
            );
            if matches!(control, Control::IndirectJump { .. }) && !block.returns {
                jumps.push(node);
            }
        }
        for &(node, label) in exceptional {
            self.blocks[node]
                .ways
                .extend(self.labels.get(label).map(|&(to, _)| (Way::Exceptional, to)));
        }
        jump_tables::connect(self, context, function, &jumps);
        self.blocks
            .iter_mut()
            .for_each(|block| block.may_not_return |= block.ways.is_empty() && !block.returns);
    }

    pub fn add_placeless(&mut self, block: Block<'a>) -> Node {
        self.blocks.push(block);
        Node::new(self.blocks.len() - 1)
    }
}

impl<'a> Step<'a> {
    pub fn instructions<'l>(
        &self,
        lines: &'l [Line<'a>],
    ) -> impl Iterator<Item = &'l Line<'a>> + use<'l, 'a> {
        lines[self.lines.clone()]
            .iter()
            .filter(|line| line.kind == Kind::Instruction && line.section == Section::Code)
    }
}

impl<'a> Scan<'a> {
    fn start_machine_block(&mut self, number: &'a str, comment: &'a str) {
        let name = comment.split_once('%').map_or("", |(_, name)| name.trim().trim_matches('"'));
        self.names = Some((number, name));
    }
}

/// `.loc FILE LINE COLUMN`, and perhaps `discriminator N` among what follows.
fn location(line: &Line) -> Location {
    let mut words = line.operands.split([' ', '\t']);
    let number = |word: Option<&str>| word.and_then(|word| word.parse().ok()).unwrap_or(0);
    let [file, line, column] = [(); 3].map(|()| number(words.next()));
    Location {
        file,
        line,
        column,
        discriminator: number(words.skip_while(|&word| word != "discriminator").nth(1)),
    }
}
