//! Says what the picture of a function's blocks shows.

mod part;
mod ways;

pub use part::Part;

use llheat_analysis::{BlockRow, Rate};
use llheat_model::Quality;

use crate::graph::{Drawing, Edge, Node};
use crate::{Options, blocks, site, text};

/// `rows` are all the blocks of one function, in their order.
pub fn drawing(rows: &[BlockRow], options: Options) -> Drawing {
    // Frequencies span many powers of ten, so heat goes by their logarithms.
    let log = |rate: Option<Rate>| rate.map(Rate::log10).filter(|&log| log > f64::NEG_INFINITY);
    let finite = rows.iter().filter_map(|row| log(row.frequency)).filter(|log| log.is_finite());
    let (least, most) =
        finite.fold((0f64, 0f64), |(least, most), log| (least.min(log), most.max(log)));
    let least = least.max(most - 6.0).min(most - 1.0);
    let heat = |log: Option<f64>| log.map(|log| ((log - least) / (most - least)).clamp(0.0, 1.0));

    let node = |(row, place): (&BlockRow, String)| {
        let details = [
            row.frequency.map(|_| format!("frequency {}", blocks::rate(row.frequency, options))),
            row.count.map(|count| format!("count {}", text::number(count))),
            (row.quality != Quality::Exact).then(|| row.quality.name().into()),
            row.site.line.map(|_| place),
        ];
        let details = details.into_iter().flatten().collect();
        Node {
            name: row.block.clone(),
            details,
            heat: heat(log(row.frequency)),
            is_header: row.is_header,
        }
    };
    let edges = rows.iter().enumerate().flat_map(|(from, row)| {
        row.successors.iter().map(move |it| Edge {
            from,
            to: it.index,
            label: match it.probability {
                Some(_) if options.edges || row.successors.len() > 1 => {
                    blocks::rate(it.probability, options)
                }
                _ => String::new(),
            },
            heat: heat(
                log(row.frequency).zip(log(it.probability)).map(|(block, edge)| block + edge),
            ),
            is_back: it.is_back_edge,
        })
    });
    Drawing {
        title: rows
            .first()
            .map(|row| format!("{} in {}", row.site.function, row.site.program))
            .unwrap_or_default(),
        nodes: rows.iter().zip(site::places(rows)).map(node).collect(),
        edges: edges.collect(),
    }
}
