//! The rows of the views as JSON and CSV have them. The fields are fixed, because scripts read them.

use llheat_timing::{Chain, Split, View, ViewRow};
use serde_json::{Value, json};

/// `wall` and `instances` repeat `total` and `count`, under the names that all rows of the kind have.
pub fn row(row: &ViewRow, view: View, most_chains: Option<usize>) -> Value {
    let mut record = json!({
        "name": row.name, "wall": row.total, "user": null, "system": null, "instances": row.count,
        "share": row.share, "total": row.total, "self": row.own, "count": row.count,
        "mean": row.mean(),
    });
    if let Some((file, longest)) = &row.dearest {
        (record["file"], record["longest"]) = (file.as_str().into(), (*longest).into());
    }
    if let (Value::Object(record), Value::Object(more)) =
        (&mut record, of_view(row, view, most_chains))
    {
        record.extend(more);
    }
    record
}

fn of_view(row: &ViewRow, view: View, most_chains: Option<usize>) -> Value {
    let Split { front_end, optimiser, code_generation, back_end } = row.split.unwrap_or_default();
    match view {
        View::File => json!({
            "path": row.key, "front_end": front_end, "back_end": back_end,
            "optimiser": optimiser, "code_generation": code_generation,
        }),
        View::Function => {
            json!({ "symbol": row.key, "optimiser": optimiser, "code_generation": code_generation })
        }
        View::Header => {
            let direct = row.chains.iter().find(|chain| chain.headers.is_empty());
            let chains = row.chains.iter().take(most_chains.unwrap_or(usize::MAX)).map(chain);
            json!({ "direct": direct.map_or(0, |it| it.count), "chains": Value::from_iter(chains) })
        }
        View::Pass | View::Instance | View::Template => Value::Null,
    }
}

fn chain(Chain { headers, count, total, file }: &Chain) -> Value {
    let headers: Vec<&str> = headers.iter().map(AsRef::as_ref).collect();
    json!({ "headers": headers, "count": count, "total": total, "file": file })
}
