//! The tables' formats, orders and filters.

use serde_json::json;

use crate::sandbox::Sandbox;

const SOURCE: &str = "#include <numeric>
volatile int sink;
template <class T> void fill(int n) {
  for (int i = 0; i < n; i++) sink = sizeof(T);
}
void main_helper() { for (int i = 0; i < 2; i++) sink = i; }
int main() {
  int values[7] = {};
  for (int i = 0; i < 3; i++) fill<char>(20 * i);
  fill<long>(1000), main_helper();
  return std::accumulate(values, values + 7, 0);
}
";

fn recorded() -> Sandbox {
    let sandbox = Sandbox::new(&[("t.cpp", SOURCE)]);
    sandbox.run("llheat run --cflags -O0 t.cpp");
    sandbox
}

#[test]
fn json_has_the_fixed_fields() {
    let sandbox = recorded();
    let all = sandbox.run("llheat loops --format json").json();
    assert_eq!(
        (&all["schema"], &all["kind"], &all["warnings"]),
        (&json!(1), &json!("loops"), &json!([]))
    );
    let histogram = json!([{"min": 0, "max": 0, "count": 1}, {"min": 17, "max": 32, "count": 1}, {"min": 33, "max": 64, "count": 1}]);
    let expected = json!({
        "program": "t", "function": "fill<char>(int)", "symbol": "_Z4fillIcEvi", "line": 4, "column": 3,
        "header": "for.cond", "depth": 1, "irreducible": false, "entries": 3, "iterations": 60,
        "header_count": 63, "backedges": 60, "unfinished": 0, "quality": "exact",
        "trips": {"min": 0, "mean": 20.0, "max": 40, "histogram": histogram},
        // Four instructions in the test, two in the body and four in the increment.
        "work": 63 * 4 + 60 * 6,
    });
    for (name, value) in expected.as_object().unwrap() {
        assert_eq!(&all["rows"][1][name], value, "{name}");
    }

    let functions = sandbox.rows("llheat functions");
    let total: f64 = functions.iter().map(|row| row["work"].as_f64().unwrap()).sum();
    assert_eq!(all["rows"][1]["share"], 612.0 / total);
    let rows = sandbox
        .brief("llheat functions --function 'fill*'", "symbol entries max_count hotness quality");
    assert_eq!(rows, ["_Z4fillIcEvi 3 63 hot exact", "_Z4fillIlEvi 1 1001 hot exact"]);
}

#[test]
fn the_table_shows_the_top_rows_and_sums_up_the_rest() {
    let table = recorded().run("llheat loops --top 2 --histograms").stdout;
    let expected = "\
5 loops in t. Counts are of loops as written, before inlining, unrolling and vectorising.
share  entries  iterations    min     mean    max  trips                depth  source   function
92.4%        1       1,000  1,000  1,000.0  1,000  █                        1  t.cpp:4  fill<long>(int)
 5.7%        3          60      0     20.0     40  █················██      1  t.cpp:4  fill<char>(int)
and 3 more loops, with 1.5% of the work (--top N shows more)
";
    assert!(table.starts_with(expected) && table.contains("17 to 32 "), "{table}");
}

#[test]
fn csv_and_markdown_have_every_row() {
    let sandbox = recorded();
    let csv = sandbox.run("llheat loops --format csv").stdout;
    let lines: Vec<Vec<&str>> = csv.lines().map(|line| line.split(',').collect()).collect();
    let cell = |name| lines[2][lines[0].iter().position(|&title| title == name).unwrap()];
    assert_eq!(lines.len(), 6);
    assert_eq!(
        ["iterations", "trips_max", "trips_histogram"].map(cell),
        ["60", "40", "0:0:1 17:32:1 33:64:1"]
    );
    let markdown = sandbox.run("llheat functions --format markdown").stdout;
    assert_eq!(markdown.lines().filter(|line| line.starts_with("| ")).count(), 2 + 5);
    assert!(markdown.contains("| fill&lt;long&gt;(int) |"), "{markdown}");
}

#[test]
fn rows_can_be_chosen_ordered_and_grouped() {
    let sandbox = recorded();
    let iterations = |flags: &str| -> Vec<u64> {
        sandbox
            .rows(&format!("llheat loops {flags}"))
            .iter()
            .map(|row| row["iterations"].as_u64().unwrap())
            .collect()
    };
    assert_eq!(iterations(""), [1000, 60, 7, 3, 2]);
    assert_eq!(iterations("--hide-system"), [1000, 60, 3, 2]);
    assert_eq!(iterations("--sort entries --top 1"), [60]);
    assert_eq!(iterations("--sort source --file t.cpp"), [60, 1000, 2, 3]);
    assert_eq!(iterations("--function main"), [3]);
    assert_eq!(iterations("--function helper --function accumulate --program t"), [7, 2]);
    let grouped = sandbox.brief(
        "llheat loops --group-templates --top 1",
        "function entries iterations min max instances",
    );
    assert_eq!(grouped, ["fill<…> 4 1060 0 1000 2"]);
    sandbox
        .try_run("llheat loops --program absent")
        .assert_says(0, "no loops match --program absent");
    assert_eq!(sandbox.try_run("llheat loops --sort colour").status, 2);
}

#[test]
fn the_last_line_says_if_the_rest_never_ran() {
    let source = "void never(void) { for (int i = 0; i < 3; i++) {} }
int main(void) { for (int i = 0; i < 3; i++) {} }";
    let table = Sandbox::new(&[("p.c", source)]).run("llheat run --top 1 p.c").stdout;
    assert!(table.ends_with("and 1 more loop, which never ran (--top N shows more)\n"), "{table}");
}

#[test]
fn a_crowded_line_or_a_huge_name_does_not_widen_the_others() {
    let source = format!("int main(void) {{ {} }}\n", "for (int i = 0; i < 2; i++) {} ".repeat(9));
    let sandbox = Sandbox::new(&[("p.c", &source)]);
    let listing = sandbox.run("llheat run p.c >&2; llheat blocks --source").stdout;
    assert!(listing.contains("  1 × 2; 1 × 2; 1 × 2; 1 × 2; 5 more loops  "), "{listing}");

    let name = "b".repeat(100_000);
    sandbox
        .write("p.ll", &format!("define void @f() {{\n{name}:\n br label %a\na:\n ret void\n}}"));
    assert!(sandbox.run("llheat blocks p.ll").stdout.len() < name.len() + 1000);
}

#[test]
fn names_stay_text() {
    let source = "#line 1 \"\\033[31m|.c\"\nint main(void) { for (int i = 0; i < 2; i++) {} }";
    let sandbox = Sandbox::new(&[("=1+1.c", source)]);
    assert!(sandbox.run("llheat run =1+1.c").stdout.contains(" \\u{1b}[31m|.c:1 "));
    assert!(sandbox.run("llheat loops --format csv").stdout.contains("\n'=1+1,main,"));
    assert!(sandbox.run("llheat loops --format markdown").stdout.contains("\\[31m\\|.c:1"));
}

#[test]
fn a_closed_pipe_is_no_error_but_a_full_disk_is() {
    let sandbox = recorded();
    for format in ["table", "csv"] {
        let closed = sandbox.run(&format!(
            "mkfifo {format}; exec 3<>{format} 4>{format} 3<&-; llheat loops --format {format} >&4"
        ));
        assert_eq!(closed.stderr, "");
        sandbox
            .try_run(&format!("llheat loops --format {format} > /dev/full"))
            .assert_says(1, "cannot write to standard output");
    }
}
