//! The library gives what the program prints.

use llheat::{Node, Quality, open};
use serde_json::{Value, json};

use crate::released::RELEASED;
use crate::sandbox::Sandbox;

/// Each row of a command, as a list of the fields at `pointers`.
fn printed(command: &str, pointers: &str) -> Vec<Value> {
    let rows = Sandbox::new(&[]).rows(&format!("cd '{RELEASED}'; llheat {command}"));
    let field = |row: &Value, at| row.pointer(&format!("/{at}")).unwrap().clone();
    rows.iter().map(|row| pointers.split(' ').map(|at| field(row, at)).collect()).collect()
}

fn released(name: &str) -> llheat::Input {
    open(format!("{RELEASED}/{name}")).unwrap()
}

#[test]
fn loops_are_those_of_the_table() {
    for name in ["counted", "imported", "rust"] {
        let loops = released(name).loops().unwrap().rows;
        let ours = loops.iter().map(|it| {
            let llheat::Site { program, function, file, line, .. } = &it.site;
            let (counts, trips) = (
                [it.entries, it.iterations, it.header_count, it.unfinished],
                (it.min_trip, it.max_trip),
            );
            json!([
                program,
                function,
                file,
                line,
                it.depth,
                counts[0],
                counts[1],
                counts[2],
                counts[3],
                trips.0,
                it.mean_trip,
                trips.1,
                it.share
            ])
        });
        let fields = "program function file line depth entries iterations header_count unfinished \
            trips/min trips/mean trips/max share";
        assert_eq!(Vec::from_iter(ours), printed(&format!("loops {name} --all-code"), fields));
    }
    let loops = released("counted").loops().unwrap();
    let trips = loops.rows[0].histogram.iter().flatten().map(|it| (it.min, it.max, it.count));
    assert_eq!(Vec::from_iter(trips), [(1, 1, 20), (2, 2, 180), (3, 3, 1800)]);
    let killed = loops.rows.iter().find(|it| it.site.program == "killed").unwrap();
    assert_eq!(killed.quality, Quality::LowerBound);
    assert!(loops.warnings[0].contains("lower bounds"));
}

#[test]
fn blocks_and_calls_are_those_of_the_tables() {
    let sorted = |mut rows: Vec<Value>| {
        rows.sort_by_key(Value::to_string);
        rows
    };
    let blocks = released("imported").blocks().unwrap().rows;
    let blocks = blocks.iter().map(|it| json!([it.site.symbol, it.name, it.count]));
    assert_eq!(sorted(blocks.collect()), sorted(printed("blocks imported", "symbol block count")));

    let word =
        |variant: Option<String>, none: &str| variant.map_or(none.into(), |it| it.to_lowercase());
    let calls = released("counted").calls().unwrap().rows.into_iter().map(|it| {
        let hotness = word(it.hotness.map(|it| format!("{it:?}")), "unknown");
        let advice = word(it.advice.map(|it| format!("{it:?}")), "none");
        json!([it.site.line, it.callee, it.count, hotness, advice])
    });
    let theirs = printed("calls counted", "line callee count hotness advice");
    assert_eq!(sorted(calls.collect()), sorted(theirs));
}

#[test]
fn passes_and_the_tree_add_up() {
    let passes = released("report.txt").passes().unwrap();
    let rows = passes.rows.iter().map(|it| (&*it.name, it.wall, it.user, it.system));
    let wanted = [
        ("InstCombinePass", Some(0.6), Some(0.5), Some(0.1)),
        ("GVNPass", Some(0.4), Some(0.3), Some(0.1)),
    ];
    assert_eq!(Vec::from_iter(rows), wanted);
    assert_eq!((passes.total, passes.unexplained), (Some(1.0), Some(0.0)));

    fn outline(node: &Node) -> String {
        let below: String = node.children.iter().map(outline).collect();
        format!("({} {} {}{below})", node.function, node.total, node.own.unwrap())
    }
    assert_eq!(
        outline(&released("new.folded").tree().unwrap().roots[0]),
        "(main 1 0(emit 0.6 0(write 0.5 0.5)(lex 0.1 0.1))(parse 0.4 0.1(lex 0.3 0.3)))"
    );
}

#[test]
fn an_answer_never_lacks_a_file_in_silence() {
    let sandbox = Sandbox::new(&[
        ("good.ll", "define void @f() {\n  ret void\n}\n"),
        ("bad.ll", "define void @g() {\n  br label %nowhere\n}\n"),
    ]);
    assert_eq!(open(sandbox.path("good.ll")).unwrap().blocks().unwrap().rows[0].count, None);
    let folder = open(sandbox.path("")).unwrap();
    let error = folder.blocks().unwrap_err();
    assert!(error.to_string().contains("bad.ll:2") && !error.help().is_empty(), "{error:?}");
    assert!(folder.passes().is_err() && folder.tree().is_err());
}
