//! Draws jumps as arrows in the margin of a stretch of instructions.

use std::ops::Range;

use llheat_binary::annotation::Row;

/// More lanes than this cannot be followed by eye.
const MAX_LANES: usize = 6;

const UP: u8 = 1;
const DOWN: u8 = 2;
const LEFT: u8 = 4;
const RIGHT: u8 = 8;

/// All jumps to one row share an arrow. Rows count from the start of the stretch.
struct Arrow {
    target: usize,
    sources: Vec<usize>,
    first: usize,
    last: usize,
}

pub struct Arrows {
    /// For each row, the directions in which each lane's line goes on. Lane 0 is next to the code.
    cells: Vec<[u8; MAX_LANES]>,
    tips: Vec<char>,
    lanes: usize,
}

impl Arrows {
    /// A jump that leaves the stretch, or finds no free lane, only shows which way it goes.
    /// One that comes from outside shows only its tip.
    pub fn new(all: &[Row], stretch: Range<usize>) -> Self {
        let mut drawing = Self {
            cells: vec![[0; MAX_LANES]; stretch.len()],
            tips: vec![' '; stretch.len()],
            lanes: 0,
        };
        for target in all.iter().filter_map(|row| row.jump).filter(|it| stretch.contains(it)) {
            drawing.tips[target - stretch.start] = '>';
        }
        let mut inside = Vec::new();
        for (source, row) in all[stretch.clone()].iter().enumerate() {
            let Some(target) = row.jump else { continue };
            drawing.tips[source] = if target <= stretch.start + source { '↑' } else { '↓' };
            if stretch.contains(&target) {
                inside.push((target - stretch.start, source));
            }
        }
        inside.sort_unstable();
        let mut arrows: Vec<_> = inside.chunk_by(|a, b| a.0 == b.0).map(Arrow::new).collect();
        arrows.sort_by_key(|arrow| arrow.last - arrow.first);
        arrows.iter().for_each(|arrow| drawing.draw(arrow));
        drawing
    }

    fn draw(&mut self, arrow: &Arrow) {
        let rows = &self.cells[arrow.first..=arrow.last];
        let is_free = |&lane: &usize| rows.iter().all(|cells| cells[lane] & (UP | DOWN) == 0);
        let Some(lane) = (0..MAX_LANES).find(is_free) else { return };
        self.lanes = self.lanes.max(lane + 1);
        for row in arrow.first..arrow.last {
            self.cells[row][lane] |= DOWN;
            self.cells[row + 1][lane] |= UP;
        }
        for &row in arrow.sources.iter().chain([&arrow.target]) {
            self.cells[row][lane] |= RIGHT;
            self.cells[row][..lane].iter_mut().for_each(|cell| *cell |= LEFT | RIGHT);
            self.tips[row] = if row == arrow.target || self.tips[row] == '>' { '>' } else { '─' };
        }
    }

    pub fn width(&self) -> usize {
        self.lanes + 1
    }

    pub fn at(&self, row: usize) -> String {
        let lanes = self.cells[row][..self.lanes].iter().rev().map(|&cell| glyph(cell));
        lanes.chain([self.tips[row]]).collect()
    }

    /// For a line of text that stands above a row.
    pub fn above(&self, row: usize) -> String {
        let lanes = self.cells[row][..self.lanes].iter().rev();
        lanes.map(|&cell| glyph(cell & UP)).chain([' ']).collect()
    }
}

impl Arrow {
    /// `jumps` are pairs of one target and a source, sorted.
    fn new(jumps: &[(usize, usize)]) -> Self {
        let (target, first, last) = (jumps[0].0, jumps[0].1, jumps[jumps.len() - 1].1);
        let sources = jumps.iter().map(|&(_, source)| source).collect();
        Self { target, sources, first: first.min(target), last: last.max(target) }
    }
}

/// Indexed by the directions.
fn glyph(cell: u8) -> char {
    const GLYPHS: [char; 16] =
        [' ', '│', '│', '│', '─', '┘', '┐', '┤', '─', '└', '┌', '├', '─', '┴', '┬', '┼'];
    GLYPHS[usize::from(cell)]
}
