//! A flame graph: each call is a box as wide as its share, on top of its caller.

use std::io::{self, Write};

use llheat_draw::for_xml;
use llheat_model::text;
use llheat_perf::{Function, Kind, Profile, Tree};

use super::columns::label;
use super::head::title;

const WIDTH: usize = 1200;
const ROW_HEIGHT: usize = 17;
const TITLE_HEIGHT: usize = 34;
/// A narrower box would stay under a pixel until zoomed in on fourfold.
const LEAST_WIDTH: f64 = 0.0002;
const NAME_COLUMNS: usize = 400;
/// On average, in pixels.
const LETTER_WIDTH: f64 = 6.5;

/// A click stretches a box to the whole width. Each box is an `svg`, which clips its text. It gets
/// its whole name once that fits. A tall graph opens at its root.
const SCRIPT: &str = "
const boxes = [...document.querySelectorAll('.box')].map(element => {
  const [x, width] = ['x', 'width'].map(name => parseFloat(element.getAttribute(name)));
  const [title, text] = ['title', 'text'].map(name => element.querySelector(name));
  return { element, x, width, text, short: text.textContent, name: title.textContent.replace(/: [^ ]*$/, '') };
});
for (const chosen of boxes) chosen.element.onclick = () => {
  const place = x => Math.max(0, Math.min(100, (x - chosen.x) * 100 / chosen.width));
  for (const { element, x, width, text, short, name } of boxes) {
    element.setAttribute('x', place(x) + '%');
    element.setAttribute('width', place(x + width) - place(x) + '%');
    text.textContent = (place(x + width) - place(x)) / 100 * COLUMNS >= name.length ? name : short;
  }
};
scrollTo(0, document.documentElement.height.baseVal.value);
";

struct Placed {
    node: usize,
    /// In the profile's unit.
    start: u64,
    /// The box of the whole is 0.
    level: usize,
}

/// Calls below `least_share` get no box.
pub fn write_flame_graph(
    profile: &Profile,
    tree: &Tree,
    least_share: f64,
    out: &mut dyn Write,
) -> io::Result<()> {
    let whole =
        tree.roots.iter().fold(0u64, |sum, &it| sum.saturating_add(tree.nodes[it].total.period));
    let part = |period: u64| period as f64 / whole.max(1) as f64;
    let boxes =
        place(profile, tree, |it| part(it) >= LEAST_WIDTH && profile.share(it) >= least_share);
    let levels = boxes.iter().map(|it| it.level).max().unwrap_or(0) + 1;
    let height = TITLE_HEIGHT + levels * ROW_HEIGHT;
    writeln!(
        out,
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" font-family="sans-serif" font-size="12">
<rect width="100%" height="100%" fill="white"/>
<text x="4" y="21" font-size="15">{}. Click a box to zoom in.</text>"#,
        escape(&title(profile)),
    )?;
    let mut draw = |name: &str, fill: &str, start: u64, period: u64, level: usize| {
        writeln!(
            out,
            r#"<svg class="box" x="{:.4}%" y="{}" width="{:.4}%" height="{}" cursor="pointer"><title>{}: {}</title><rect width="100%" height="100%" fill="{fill}" stroke="white" stroke-width="0.5"/><text x="3" y="12">{}</text></svg>"#,
            100.0 * part(start),
            height - (level + 1) * ROW_HEIGHT,
            100.0 * part(period),
            ROW_HEIGHT - 1,
            escape(name),
            escape(&text::percent(profile.share(period))),
            escape(without_scopes(name, part(period) * WIDTH as f64 / LETTER_WIDTH)),
        )
    };
    draw("all", GREY, 0, whole, 0)?;
    for Placed { node, start, level } in boxes {
        let node = &tree.nodes[node];
        let function = &profile.functions[node.function];
        draw(&label(function), &fill(function), start, node.total.period, level)?;
    }
    writeln!(
        out,
        "<script>const COLUMNS = {:.0};{SCRIPT}</script>\n</svg>",
        WIDTH as f64 / LETTER_WIDTH
    )
}

/// Drops namespaces and classes until the name fits, or narrow boxes would all read `llvm::`.
/// A pass keeps its class, since `run` says nothing.
fn without_scopes(mut name: &str, columns: f64) -> &str {
    while name.len() as f64 > columns
        && let Some((scope, rest)) = name.split_once("::")
        && !scope.contains(['<', '('])
        && !rest.starts_with("run")
    {
        name = rest;
    }
    name
}

/// Siblings are sorted by name, so that the graphs of two runs look alike.
fn place(profile: &Profile, tree: &Tree, is_wide: impl Fn(u64) -> bool) -> Vec<Placed> {
    let mut boxes = Vec::new();
    let mut work = vec![(tree.roots.clone(), 0u64, 1)];
    while let Some((mut siblings, mut start, level)) = work.pop() {
        siblings.retain(|&node| is_wide(tree.nodes[node].total.period));
        siblings.sort_by_key(|&node| &profile.functions[tree.nodes[node].function].name);
        for node in siblings {
            boxes.push(Placed { node, start, level });
            work.push((tree.nodes[node].children.to_vec(), start, level + 1));
            start = start.saturating_add(tree.nodes[node].total.period);
        }
    }
    boxes
}

const GREY: &str = "#d8d8d8";

/// Blue for the kernel, yellow for inlined calls, and else a warm shade that follows from the name.
fn fill(function: &Function) -> String {
    let shade =
        function.name.bytes().fold(0u8, |sum, byte| sum.wrapping_mul(31).wrapping_add(byte)) / 4;
    let [red, green, blue] = match function.kind {
        Kind::Cut | Kind::Group => return GREY.into(),
        _ if function.is_in_kernel() => [130, 170 + shade / 2, 240],
        Kind::Unnamed => [215, 170 + shade / 2, 160],
        Kind::Inlined => [245, 205 + shade / 2, 110],
        Kind::Named => [245, 125 + shade, 85],
    };
    format!("#{red:02x}{green:02x}{blue:02x}")
}

/// For the content of an element.
fn escape(name: &str) -> String {
    // XML has no way to write these two.
    let name = text::printable(name).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    for_xml(&text::fit(&name, NAME_COLUMNS))
}
