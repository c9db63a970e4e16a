//! Counts the links that cross.

use super::layers::Layers;

/// In the whole graph, with a Fenwick tree, after Barth, Jünger and Mutzel.
pub fn total(layers: &Layers, positions: &[usize]) -> usize {
    let (mut crossings, mut tree) = (0, Vec::new());
    for pair in layers.rows.windows(2) {
        // Counted from the right, so that a prefix holds the links that end further right.
        let width = pair[1].len();
        tree.clear();
        tree.resize(width + 1, 0);
        for &slot in &pair[0] {
            let ends = layers.slots[slot].below.iter().map(|&end| width - positions[end]);
            for mut at in ends.clone().map(|end| end - 1) {
                while at > 0 {
                    crossings += tree[at];
                    at &= at - 1;
                }
            }
            for mut at in ends {
                while at <= width {
                    tree[at] += 1;
                    at += at & at.wrapping_neg();
                }
            }
        }
    }
    crossings
}

/// Between two slots of a row, given the sorted positions that each links to in another.
pub fn between(left: &[usize], right: &[usize]) -> usize {
    if left.len() <= right.len() {
        left.iter().map(|end| right.partition_point(|other| other < end)).sum()
    } else {
        right.iter().map(|end| left.len() - left.partition_point(|other| other <= end)).sum()
    }
}
