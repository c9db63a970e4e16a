//! Says what the picture of a function's blocks shows.

mod part;
mod ways;

pub use part::Part;

use llheat_analysis::{BlockRow, Rate};
use llheat_draw::{Drawing, Edge, Node};
use llheat_model::{Quality, text};

use crate::site::Places;
use crate::{Options, decimal};

/// `rows` are all the blocks of one function, in their order.
pub fn drawing(rows: &[BlockRow], options: Options) -> Drawing {
    // Frequencies span many powers of ten, so heat goes by their logarithms.
    let log = |rate: Option<Rate>| rate.map(Rate::log10).filter(|&log| log > f64::NEG_INFINITY);
    let finite = rows.iter().filter_map(|row| log(row.frequency)).filter(|log| log.is_finite());
    let (least, most) =
        finite.fold((0f64, 0f64), |(least, most), log| (least.min(log), most.max(log)));
    let least = least.max(most - 6.0).min(most - 1.0);
    let heat = |log: Option<f64>| log.map(|log| ((log - least) / (most - least)).clamp(0.0, 1.0));

    let places = Places::new(rows.iter().map(|row| row.site.file.as_deref()));
    let node = |row: &BlockRow| {
        let details = [
            row.frequency
                .map(|_| format!("frequency {}", decimal::cell(row.frequency, options.precision))),
            row.count.map(|count| format!("count {}", text::number(count))),
            (row.quality != Quality::Exact).then(|| row.quality.name().into()),
            row.site.line.map(|_| places.of_site(&row.site)),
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
        row.successors.iter().map(move |successor| Edge {
            from,
            to: successor.index,
            label: match successor.probability {
                Some(_) if options.edges || row.successors.len() > 1 => {
                    decimal::cell(successor.probability, options.precision)
                }
                _ => String::new(),
            },
            heat: heat(
                log(row.frequency)
                    .zip(log(successor.probability))
                    .map(|(block, edge)| block + edge),
            ),
            is_back: successor.is_back_edge,
        })
    });
    Drawing {
        title: rows
            .first()
            .map(|row| format!("{} in {}", row.site.function, row.site.program))
            .unwrap_or_default(),
        nodes: rows.iter().map(node).collect(),
        edges: edges.collect(),
    }
}
