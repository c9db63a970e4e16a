//! What perf prints of a recording must give what the recording gives.

use super::*;

#[test]
fn perfs_texts_agree_with_the_recording() {
    let sandbox = built("-O0");
    sandbox.run(&format!("{RECORD} -g ./work"));
    let direct = sandbox.rows("llheat tree --no-inline");
    let report = "perf report --stdio --no-inline --comm work --percentage absolute";
    let commands = [
        "perf script --no-inline".into(),
        "perf script --no-inline --header -F comm,pid,tid,time,ip,sym".into(),
        "perf script --no-inline -F ip,sym,dso".into(),
        "perf script --no-inline --no-demangle | tr -s '\\t ' ' ' | sed 's/$/\\r/'".into(),
        report.into(),
        format!("{report} -n"),
        format!("{report} --no-children"),
        format!("{report} --no-children -g caller"),
        format!("{report} --no-children -g fractal --sort sym"),
        format!("{report} --sort sym"),
        format!("{report} --stdio-color always | iconv -t UTF-16"),
    ];
    for command in commands {
        let rows = sandbox.rows(&format!("{command} | llheat tree -"));
        for call in ["main;descend;leaf", "main;middle", "main;middle;leaf"] {
            let [wanted, found] = [&direct, &rows].map(|rows| total(rows, call));
            assert!(
                wanted > 0.0 && (wanted - found).abs() < 0.001,
                "{command}: {call} has {found}, not {wanted}"
            );
        }
    }
    for flags in
        ["-g none", "-g fractal", "-g callee", "-g folded", "| sed 's/^ *//'", "| tr -s ' '"]
    {
        let rows = sandbox.rows(&format!("{report} {flags} | llheat tree -"));
        let middle = row(&rows, "middle");
        assert!(middle.get("children").is_none(), "{flags}");
        assert!((number(&middle["total"]) - total(&direct, "middle")).abs() < 0.001, "{flags}");
    }
}

#[test]
fn samples_weigh_their_periods() {
    let script = "     cc1 7 [001] 1.500000:   30 cycles:u:  401000 add+0x1 (/bin/cc1)
     Web Content 8 [001] 1.600000:   10 cycles:u:  401100 [unknown] (/lib/libx.so)
     cc1 7 [001] 1.700000:   99 page-faults:  401000 add+0x1 (/bin/cc1)
";
    let sandbox = Sandbox::new(&[("p", script)]);
    let rows =
        |flags| sandbox.brief(&format!("llheat tree p --flat {flags}"), "function self samples");
    assert_eq!(rows(""), ["[libx.so] 0.25 1", "add 0.75 1"]);
    assert_eq!(rows("--comm 'Web Content'"), ["[libx.so] 1.0 1"]);
    assert_eq!(rows("-e page-faults"), ["add 1.0 1"]);
}

#[test]
fn a_screen_keeps_its_tree() {
    let screen = "Here is what I see:
```
Samples: 122  of event 'cpu-clock:ppp', Event count (approx.): 122000000
  Children      Self  Command  Shared Object  Symbol
-   98.00%     0.00%  p        p              [.] _start      ◆
     _start                                                   ▒
   - main                                                     ▒
      - 68.00% middle                                         ▒
         - 56.00% a                                           ▒
              b                                               ▒
            - c                                               ▒
                 18.00% leaf<char>                            ▒
           11.00% leaf<int>                                   ▒
      + 24.00% descend                                        ▒
+   98.00%     6.00%  p        p              [.] main        ▒
```
Any idea why?
";
    let outcome = Sandbox::new(&[("p", screen)]).run("llheat tree p --format json");
    let rows = outcome.rows();
    let calls = ["_start;main", "middle;a;b;c;leaf", "main;middle;leaf", "main;descend"];
    assert_eq!(calls.map(|call| total(&rows, call)), [0.98, 0.18, 0.11, 0.24]);
    assert_eq!((rows.len(), &rows[0]["self"], &*outcome.stderr), (1, &Value::Null, ""));
}

#[test]
fn a_paste_without_indentation_gives_a_list() {
    let sandbox = Sandbox::new(&[("p", include_str!("../../stacks/pasted.txt"))]);
    let outcome = sandbox.run("llheat tree p --format json");
    outcome.assert_says(0, "the nesting is gone");
    let rows = outcome.rows();
    let reduce = row(&rows, "HorizontalReduction::tryToReduce");
    assert_eq!((&reduce["total"], &reduce["self"]), (&0.255.into(), &Value::Null));
    assert_eq!(row(&rows, "llvm::SLPVectorizerPass::runImpl")["total"], 0.2823);
    sandbox.try_run("llheat tree p -o p.svg").assert_says(1, "no stacks");
}

#[test]
fn other_files_are_refused() {
    let sandbox =
        Sandbox::new(&[("a.c", crate::sandbox::REPEAT), ("p", "a;b 1\nwhat is this\nb 2\n")]);
    sandbox.try_run("llheat tree a.c").assert_says(1, "a.c: it is no perf.data");
    sandbox.try_run("tr '\\n' '\\r' < p | llheat tree -").assert_says(1, "carriage returns");
    sandbox.try_run("llheat tree none").assert_says(1, "llheat record");
    sandbox.try_run("llheat tree .").assert_says(0, "line 2 is not a stack and a count");
    sandbox.try_run("llheat tree p | llheat tree -").assert_says(1, "it is no perf.data");
}

#[test]
fn each_text_gives_the_same_however_it_was_saved() {
    let script = "p 7 1.500000: 30 cycles:\n\t1010 größe+0x1 (/p)\n\t1100 main+0x2 (/p)\n\n\
                  p 7 1.600000: 10 cycles:\n\t1104 main+0x6 (/p)\n\n";
    let report = "# Overhead  Command  Shared Object  Symbol
    75.00%  p  p  [.] größe
            |
            ---main
               größe

    25.00%  p  p  [.] main
            |
            ---main
";
    for text in ["main;größe 3\nmain 1\n", script, report] {
        let sandbox = Sandbox::new(&[("p", text)]);
        let plain = sandbox.run("llheat tree p --format json");
        assert_eq!(total(&plain.rows(), "main;größe"), 0.75, "{text}");
        for change in [
            r"sed 's/$/\r/' p",
            r"sed 's/$/ \t/' p",
            r"printf '\357\273\277'; cat p",
            r"sed 's/$/\r/' p | iconv -f UTF-8 -t UTF-16",
            r"printf '\376\377'; iconv -f UTF-8 -t UTF-16BE p",
        ] {
            let script =
                format!("({change}) > 'mein Profil ä'; llheat tree 'mein Profil ä' --format json");
            assert_eq!(sandbox.run(&script), plain, "{change}");
        }
    }
}
