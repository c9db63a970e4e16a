//! What must hold of every drawing, checked on seeded random graphs and on extreme ones.

use fastrand::Rng;

use super::layout::{Layout, Point, Rect};
use super::*;

/// An edge that does not go to a later node is a back edge.
fn graph(count: usize, edges: impl IntoIterator<Item = (usize, usize)>) -> Drawing {
    let node = |index| Node {
        name: format!("b{index}"),
        details: vec![],
        heat: Some(0.5),
        is_header: false,
    };
    let edge =
        |(from, to)| Edge { from, to, label: "50.0%".into(), heat: Some(0.5), is_back: to <= from };
    let edges = edges.into_iter().map(edge).collect();
    Drawing { title: "f".into(), nodes: (0..count).map(node).collect(), edges }
}

fn random(rng: &mut Rng) -> Drawing {
    let count = rng.usize(1..30);
    let mut edges = Vec::new();
    for from in 0..count {
        for _ in 0..[0, 1, 1, 1, 1, 2, 2, 2, 3, 12][rng.usize(..10)] {
            let to = if rng.u8(..4) == 0 { rng.usize(..count) } else { from + rng.usize(1..4) };
            edges.push((from, to % count));
        }
    }
    let mut drawing = graph(count, edges);
    for node in &mut drawing.nodes {
        node.details = vec!["x".repeat(rng.usize(..30)); rng.usize(..4)];
        node.is_header = rng.bool();
    }
    for edge in &mut drawing.edges {
        edge.label.truncate(rng.usize(..8));
        edge.heat = rng.bool().then(|| rng.f64());
    }
    drawing
}

fn overlap(a: &Rect, b: &Rect) -> bool {
    a.x < b.right() && b.x < a.right() && a.y < b.bottom() && b.y < a.bottom()
}

/// A curve stays inside this too.
fn bounds(a: Point, b: Point) -> Rect {
    Rect { x: a.x.min(b.x), y: a.y.min(b.y), width: (a.x - b.x).abs(), height: (a.y - b.y).abs() }
}

fn check(drawing: &Drawing, layout: &Layout) {
    let on_page = |rect: &Rect| {
        rect.x >= 0.0
            && rect.y >= 0.0
            && rect.right() <= layout.width
            && rect.bottom() <= layout.height
    };
    let boxes = layout.boxes.iter().map(|rect| (None, rect));
    let solids: Vec<_> =
        boxes.chain(layout.labels.iter().map(|(edge, rect)| (Some(*edge), rect))).collect();
    for (index, (_, rect)) in solids.iter().enumerate() {
        assert!(on_page(rect) && solids[..index].iter().all(|(_, other)| !overlap(rect, other)));
    }
    for (index, stroke) in layout.strokes.iter().enumerate() {
        for part in stroke.points.windows(2).map(|pair| bounds(pair[0], pair[1])) {
            assert!(on_page(&part));
            assert!(
                solids.iter().all(|&(edge, rect)| edge == Some(index) || !overlap(&part, rect))
            );
        }
    }
    let touches =
        |at: Point, rect: &Rect, y: f64| at.y == y && rect.x < at.x && at.x < rect.right();
    let shared = &layout.strokes[drawing.edges.len()..];
    for (edge, mut stroke) in drawing.edges.iter().zip(&layout.strokes) {
        let (from, to) = (&layout.boxes[edge.from], &layout.boxes[edge.to]);
        assert!(touches(stroke.points[0], from, from.bottom()));
        while !stroke.has_arrow {
            let Point { x, y, .. } = stroke.end();
            stroke =
                shared.iter().find(|next| (next.points[0].x, next.points[0].y) == (x, y)).unwrap();
            assert!(stroke.points.len() > 1 && stroke.heat >= edge.heat);
        }
        assert!(touches(stroke.end(), to, to.y));
    }
}

fn written(drawing: &Drawing) -> [String; 2] {
    [write_svg, write_dot].map(|write| {
        let mut out = Vec::new();
        write(drawing, &mut out).unwrap();
        String::from_utf8(out).unwrap()
    })
}

#[test]
fn nothing_collides_and_forward_edges_go_down() {
    for seed in 0..120 {
        println!("seed {seed}");
        let drawing = random(&mut Rng::with_seed(seed));
        let layout = Layout::with_waypoints(&drawing, [0, 20, usize::MAX][seed as usize % 3]);
        check(&drawing, &layout);
        for edge in drawing.edges.iter().filter(|edge| !edge.is_back) {
            assert!(layout.boxes[edge.from].bottom() < layout.boxes[edge.to].y);
        }
    }
}

#[test]
fn wrong_back_edge_marks_do_no_harm() {
    for seed in 0..60 {
        println!("seed {seed}");
        let mut rng = Rng::with_seed(seed);
        let mut drawing = random(&mut rng);
        drawing.edges.iter_mut().for_each(|edge| edge.is_back = rng.u8(..5) == 0);
        check(&drawing, &Layout::with_waypoints(&drawing, rng.usize(..200)));
    }
}

#[test]
fn odd_input_is_drawn() {
    written(&graph(0, [(0, 0)]));
    let mut drawing = graph(2, [(0, 1), (0, 2), (7, 0)]);
    drawing.nodes[0].heat = Some(f64::NAN);
    drawing.edges[0].heat = Some(f64::INFINITY);
    let [svg, dot] = written(&drawing);
    assert!(!svg.contains("NaN") && !svg.contains("inf"));
    assert_eq!(dot.matches("->").count(), 1);
}

fn saying(text: &str) -> Drawing {
    let mut drawing = graph(1, [(0, 0)]);
    drawing.title = text.into();
    drawing.nodes[0].name = text.into();
    drawing.nodes[0].details = vec![text.into()];
    drawing.edges[0].label = text.into();
    drawing
}

#[test]
fn names_stay_text() {
    let [svg, dot] = written(&saying("<a>&\"\\N\n\u{ffff}\\"));
    assert_eq!(svg.matches(">&lt;a&gt;&amp;\"\\N\\n\u{fffd}\\</").count(), 5);
    assert_eq!(dot.matches("<a>&amp;\\\"\\\\N\\\\n\u{fffd}\\\\").count(), 4);
    for text in written(&saying("\0\u{1b}[2J\r\u{202e}")) {
        assert!(!text.contains(['\0', '\u{1b}', '\r', '\u{202e}']));
    }
}

#[test]
fn long_names_are_cut() {
    for letter in ["x", "漢", "\u{301}", "\0"] {
        for text in written(&saying(&letter.repeat(100_000))) {
            assert!(text.len() < 8_000 && text.contains('…'));
        }
    }
}

#[test]
fn a_switch_with_a_common_exit_is_sound() {
    let cases = (2..42).flat_map(|case| [(1, case), (case, 43), (case, 1 + case % 2 * 41)]);
    let drawing = graph(44, cases.chain([(0, 1), (42, 43)]));
    check(&drawing, &Layout::new(&drawing));
}

#[test]
fn deep_nests_stay_linear_in_size() {
    let (loops, count) = (10_000, 20_001);
    let chain = (1..count).map(|node| (node - 1, node));
    let drawing = graph(count, chain.chain((0..loops).map(|depth| (count - 2 - depth, depth))));
    assert!(written(&drawing)[0].len() < 1_000 * count);
}
