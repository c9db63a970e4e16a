//! Lays the assembly of a part's two sides beside each other.

use llheat_analysis::parts::{Part, PartBlock};
use similar::{Algorithm, DiffTag, capture_diff_slices};

/// The blocks that are shown hold this share of a side's instructions.
const HOT_SHARE: f64 = 0.95;
/// Aligning takes time by the square of this.
const MOST_ALIGNED: usize = 4000;

#[derive(Clone, Copy)]
pub struct Line<'a> {
    /// The function of the binary that it is in.
    pub function: &'a str,
    pub count: u64,
    pub instruction: &'a str,
    pub line: Option<u32>,
}

/// An instruction of each side, or of one.
pub struct Pair<'a> {
    pub sides: [Option<Line<'a>>; 2],
    /// Whether both have an instruction, and the same mnemonic.
    pub is_alike: bool,
}

/// With `most`, only the hot blocks, and no more of them once a side has so many instructions.
pub fn side_by_side<'a>(parts: [Option<&'a Part>; 2], most: Option<usize>) -> Vec<Pair<'a>> {
    let [old, new] = parts.map(|part| part.map_or(Vec::new(), |part| lines(part, most)));
    let [old_words, new_words] = [&old, &new].map(|lines| {
        Vec::from_iter(
            lines.iter().take(MOST_ALIGNED).map(|line| line.instruction.split(' ').next()),
        )
    });
    let aligned = capture_diff_slices(Algorithm::Myers, &old_words, &new_words);
    let rest = (DiffTag::Replace, old_words.len()..old.len(), new_words.len()..new.len());
    let mut pairs = Vec::new();
    for (tag, ours, theirs) in aligned.iter().map(similar::DiffOp::as_tag_tuple).chain([rest]) {
        let (ours, theirs) = (&old[ours], &new[theirs]);
        pairs.extend((0..ours.len().max(theirs.len())).map(|at| Pair {
            sides: [ours.get(at).copied(), theirs.get(at).copied()],
            is_alike: tag == DiffTag::Equal,
        }));
    }
    pairs
}

fn lines(part: &Part, most: Option<usize>) -> Vec<Line<'_>> {
    let work = |block: &PartBlock| u128::from(block.count) * block.own as u128;
    let mut blocks: Vec<(usize, &PartBlock)> = part.blocks.iter().enumerate().collect();
    blocks.sort_by_key(|&(_, block)| std::cmp::Reverse(work(block)));
    let (mut covered, mut length, mut least_count) = (0, 0, u64::MAX);
    blocks.retain(|(_, block)| {
        // A pass of a loop is shown whole, however small some of its blocks are.
        let is_hot =
            (covered as f64) < HOT_SHARE * part.instructions as f64 || block.count >= least_count;
        let is_kept = most.is_none_or(|most| length < most && is_hot);
        if is_kept {
            covered += work(block);
            length += block.code.blocks[block.block].instructions.len();
            least_count = least_count.min(block.count);
        }
        is_kept
    });
    blocks.sort_by_key(|&(at, _)| at);
    let lines =
        blocks.into_iter().flat_map(|(_, PartBlock { function, code, block, count, .. })| {
            code.blocks[*block].instructions.iter().map(|instruction| Line {
                function,
                count: *count,
                instruction: &instruction.text,
                line: instruction.position.map(|(_, line)| line),
            })
        });
    lines.collect()
}
