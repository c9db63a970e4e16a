//! Programs that replace, forbid or strain what the runtime might depend on.

use crate::sandbox::{Sandbox, check_all};

const COUNTS: &str = "entries iterations quality";
const WORK: &str = "volatile int sink;\nvoid work(int n) { for (int i = 0; i < n; i++) sink++; }\n";

/// The counts of `work`, in a program that must print nothing on stderr and succeed.
fn work_in(main: &str, flags: &str) -> Vec<String> {
    let sandbox = Sandbox::new(&[("a.c", &format!("#define _GNU_SOURCE\n{WORK}{main}"))]);
    let outcome = sandbox.run(&format!("llheat cc -w -O2 a.c {flags}; ./a.out"));
    assert_eq!(outcome.stderr, "", "{flags}");
    sandbox.brief("llheat loops --function work", COUNTS)
}

const THREAD_AND_CHILD: &str = "#include <pthread.h>
    #include <stdlib.h>
    #include <sys/wait.h>
    #include <unistd.h>
    static void *thread(void *p) { work(100); return 0; }
    static void spread(void) { pthread_t t; pthread_create(&t, 0, thread, 0); pthread_join(t, 0);
      if (!fork()) work(100), exit(0); wait(0); }\n";

#[test]
fn the_runtime_calls_no_mock() {
    let names = [
        "getauxval",
        "dl_iterate_phdr",
        "pthread_key_create",
        "pthread_setspecific",
        "sem_post",
        "mmap",
        "open",
    ];
    let main = format!("{THREAD_AND_CHILD}int main(void) {{ work(100); spread(); }}");
    let mocks = |prefix| {
        names.map(|name| format!("void mock_{name}(void) __asm__(\"{prefix}{name}\"); void mock_{name}(void) {{ abort(); }}\n")).concat()
    };
    let wraps = names.map(|name| format!("-Wl,--wrap={name} ")).concat();
    assert_eq!(work_in(&(main.clone() + &mocks("__wrap_")), &wraps), ["3 300 exact"]);
    assert_eq!(work_in(&(main.clone() + &mocks("")), "-rdynamic"), ["3 300 exact"]);
    assert_eq!(work_in(&(main + &mocks("")), "-fno-pic -no-pie"), ["3 300 exact"]);
}

fn seccomp(rules: &str, otherwise: &str) -> String {
    format!(
        "#include <linux/filter.h>\n#include <linux/seccomp.h>\n#include <sys/prctl.h>\n#include <sys/syscall.h>\n#include <unistd.h>
        #define ON(name, action) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_##action),
        static void shut_in(void) {{
          struct sock_filter rules[] = {{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), {rules} BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_{otherwise})}};
          struct sock_fprog filter = {{sizeof rules / sizeof *rules, rules}};
          if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter)) _exit(9); }}\n"
    )
}

#[test]
fn a_seccomp_filter_kills_nothing() {
    let only_exit = seccomp("ON(exit_group, ALLOW)", "KILL_PROCESS");
    for end in ["_exit(0)", "return 0"] {
        assert_eq!(
            work_in(&format!("{only_exit}int main(void) {{ shut_in(); work(10); {end}; }}"), ""),
            ["1 10 exact"]
        );
    }
    let forbidden = ["openat", "newfstatat", "getpid", "gettid", "tgkill", "flock"];
    let no_files =
        seccomp(&forbidden.map(|name| format!("ON({name}, KILL_PROCESS)")).concat(), "ALLOW");
    let main =
        format!("{no_files}{THREAD_AND_CHILD}int main(void) {{ work(100); shut_in(); spread(); }}");
    assert_eq!(work_in(&main, ""), ["3 300 exact"]);
}

#[test]
fn a_jailed_program_keeps_its_counts_and_leaves_nothing_in_the_jail() {
    // A user namespace lets anyone call chroot.
    let main = format!(
        "#define _GNU_SOURCE\n#include <sched.h>\n{WORK}{THREAD_AND_CHILD}int main(void) {{ work(100); int is_root = getuid() == 0;
           if ((!is_root && unshare(CLONE_NEWUSER)) || chroot(\"jail\") || chdir(\"/\") || (is_root && setuid(65534))) return 1; spread(); }}"
    );
    let sandbox = Sandbox::new(&[("a.c", &main)]);
    assert_eq!(sandbox.brief("mkdir -m 777 jail; llheat run a.c", COUNTS), ["3 300 exact"]);
    sandbox.run("rmdir jail");
}

#[test]
fn objects_may_be_combined_and_localised() {
    let api =
        "void work(int); __attribute__((visibility(\"default\"))) void api(void) { work(3); }";
    let sandbox = Sandbox::new(&[
        ("work.c", WORK),
        ("api.c", api),
        ("main.c", "void api(void); int main(void) { api(), api(); }"),
    ]);
    for flags in ["-O0", "-O2", "-O2 -fPIC"] {
        let script = format!(
            "rm -rf llheat-out; llheat cc {flags} -fvisibility=hidden -c work.c api.c; ld -r work.o api.o -o all.o
             objcopy --localize-hidden all.o; llheat cc {flags} main.c all.o; ./a.out; llheat loops"
        );
        assert_eq!(sandbox.brief(&script, COUNTS), ["2 6 exact"]);
    }
}

#[test]
fn a_library_links_without_the_c_library() {
    let sandbox = Sandbox::new(&[
        ("work.c", WORK),
        ("main.c", "void work(int); int main(void) { work(4); }"),
    ]);
    for linker in ["bfd", "lld"] {
        let script = format!(
            "rm -rf llheat-out; llheat cc -O2 -fPIC -shared -nodefaultlibs -Wl,-z,defs -fuse-ld={linker} work.c -o libwork.so
             clang-22 main.c ./libwork.so; ./a.out; llheat loops"
        );
        assert_eq!(sandbox.brief(&script, COUNTS), ["1 4 exact"]);
    }
}

#[test]
fn freestanding_code_runs_and_is_named() {
    let start = format!(
        "{WORK}void START(void) {{ work(3); __asm__ volatile(\"syscall\" :: \"a\"(60), \"D\"(7)); }}"
    );
    let sandbox = Sandbox::new(&[("a.c", &start)]);
    for (compile, link) in [("-DSTART=_start", ""), ("-O2 -DSTART=begin", "-Wl,-e,begin")] {
        let outcome = sandbox.try_run(&format!("llheat cc -ffreestanding {compile} -c a.c; llheat cc -nostdlib -static {link} a.o; ./a.out"));
        outcome.assert_says(7, "a.out is not counted");
        assert!(!sandbox.path("llheat-out").exists());
    }
}

#[test]
fn an_inline_function_of_c99_needs_no_definition() {
    let source = "inline int bits(unsigned x) { int n = 0; while (x) n += x & 1, x >>= 1; for (int i = 0; i < n; i++) if (i % 3 == 0) x += i; return n + x; }
        int main(int argc, char **argv) { return bits(argc * 77) + bits(argc) - 8; }";
    Sandbox::new(&[("a.c", source)]).run("clang-22 -O2 a.c; ./a.out; llheat cc -O2 a.c; ./a.out");
}

#[test]
fn recursion_that_the_optimiser_removes_takes_no_stack() {
    let functions = [
        "int walk(struct node *p) { return !p || (p != (void *)8 && walk(p->next)); }",
        "int walk(struct node *p) { return p ? 2 + walk(p->next) : 1; }",
        "int walk(struct node *p) { if (!p) return 1; if (p->next == p) return 0; return walk(p->next) * 3; }",
    ];
    for function in functions {
        let source = format!(
            "struct node {{ struct node *next; }} all[2000000];\n__attribute__((noinline)) {function}
             int main(void) {{ for (int i = 1; i < 2000000; i++) all[i - 1].next = all + i; return !walk(all); }}"
        );
        let script = "ulimit -s 1000; clang-22 -O2 a.c; ./a.out; llheat cc -O2 a.c; ./a.out; llheat functions --function walk";
        assert_eq!(Sandbox::new(&[("a.c", &source)]).brief(script, "entries"), ["2000001"]);
    }
}

#[test]
fn an_ifunc_resolver_may_call_counted_code() {
    let main = "void work(int); static int one(void) { return 0; } static void *pick(void) { work(5); return one; }
        int chosen(void) __attribute__((ifunc(\"pick\"))); int main(void) { work(2); return chosen(); }";
    check_all(vec!["-O0 -static", "-O2 -static", "-O2 -static-pie", "-O2"], |flags| {
        let sandbox = Sandbox::new(&[("work.c", WORK), ("main.c", main)]);
        let rows = sandbox
            .brief(&format!("llheat cc {flags} main.c work.c; ./a.out; llheat loops"), COUNTS);
        (rows == ["2 7 exact"]).then_some(()).ok_or(format!("{flags}: {rows:?}"))
    });
}

#[test]
fn a_library_may_be_closed_while_its_threads_live() {
    let host = "#include <dlfcn.h>\n#include <pthread.h>
        static pthread_barrier_t step; static void (*work)(int);
        static void *thread(void *p) { for (int i = 0; i < 20; i++) pthread_barrier_wait(&step), work(10), pthread_barrier_wait(&step);
          pthread_barrier_wait(&step); return 0; }
        int main(void) { pthread_t t; pthread_barrier_init(&step, 0, 2); pthread_create(&t, 0, thread, 0);
          for (int i = 0; i < 20; i++) { void *library = dlopen(\"./libwork.so\", RTLD_NOW); work = dlsym(library, \"work\");
            pthread_barrier_wait(&step), pthread_barrier_wait(&step); dlclose(library); }
          pthread_barrier_wait(&step); pthread_join(t, 0); }";
    let sandbox = Sandbox::new(&[("work.c", WORK), ("host.c", host)]);
    sandbox.run("llheat cc -O2 -fPIC -shared work.c -o libwork.so; llheat cc host.c -o counted; clang-22 host.c -o plain");
    for host in ["counted", "plain"] {
        assert_eq!(
            sandbox.brief(
                &format!("LLHEAT_OUT=of-{host} ./{host}; llheat loops of-{host} --function work"),
                COUNTS
            ),
            ["20 200 exact"]
        );
        assert!(sandbox.path(&format!("of-{host}/counts")).read_dir().unwrap().count() <= 4);
    }
}

#[test]
fn a_crowd_of_threads_or_children_shares_few_files() {
    let main = "#include <pthread.h>\n#include <sys/wait.h>\n#include <unistd.h>
        static pthread_barrier_t all; static void *thread(void *p) { work((long)p); pthread_barrier_wait(&all); return 0; }
        int main(int argc, char **argv) { int ends[2]; char letter; pthread_t t[600]; pipe(ends); pthread_barrier_init(&all, 0, 600);
          for (long i = 0; i < 600; i++) if (argc == 1) pthread_create(t + i, 0, thread, (void *)(i + 20));
            else if (!fork()) work(i + 20), close(ends[1]), read(ends[0], &letter, 1), _exit(0);
          close(ends[1]); for (int i = 0; i < 600; i++) argc == 1 ? pthread_join(t[i], 0) : wait(0); }";
    let sandbox = Sandbox::new(&[("a.c", &format!("{WORK}{main}"))]);
    sandbox
        .run("llheat cc -w -O2 a.c; LLHEAT_OUT=threads ./a.out; LLHEAT_OUT=children ./a.out fork");
    for out in ["threads", "children"] {
        assert_eq!(
            sandbox.brief(
                &format!("llheat loops {out} --function work"),
                "entries iterations min max quality"
            ),
            ["600 191700 20 619 exact"]
        );
        assert!(sandbox.path(out).join("counts").read_dir().unwrap().count() <= 258);
    }
    sandbox.run("sed -i 's/, _exit(0)/, i == 599 ? raise(9) : _exit(0)/; s/int main/int raise(int); &/' a.c; llheat cc -w -O2 a.c; ./a.out fork");
    assert_eq!(sandbox.brief("llheat loops --function work", "quality"), ["lower-bound"]);
}

#[test]
fn many_libraries_and_threads_take_few_files() {
    let host = "#include <dlfcn.h>\n#include <pthread.h>\n#include <stdio.h>
        static void (*work[60])(int); static pthread_barrier_t all;
        static void *thread(void *p) { for (int i = 0; i < 60; i++) work[i](10); pthread_barrier_wait(&all); return 0; }
        int main(void) { char name[20]; pthread_t t[50]; pthread_barrier_init(&all, 0, 50);
          for (int i = 0; i < 60; i++) sprintf(name, \"./%d.so\", i), work[i] = dlsym(dlopen(name, RTLD_NOW), \"work\");
          for (int i = 0; i < 50; i++) pthread_create(t + i, 0, thread, 0);
          for (int i = 0; i < 50; i++) pthread_join(t[i], 0); }";
    let sandbox = Sandbox::new(&[("work.c", WORK), ("host.c", host)]);
    let script = "llheat cc -O2 -fPIC -shared work.c -o work.so; for i in $(seq 0 59); do cp work.so $i.so; done; llheat run host.c --function work";
    assert_eq!(sandbox.brief(script, COUNTS), ["3000 30000 exact"]);
    assert!(sandbox.path("llheat-out/counts").read_dir().unwrap().count() < 400);
}

#[test]
fn a_cloned_child_has_its_own_counters() {
    let main = "#include <sched.h>\n#include <signal.h>\n#include <sys/wait.h>
        char stack[1 << 16]; static int child(void *p) { work(20000000); return 0; }
        int main(void) { clone(child, stack + sizeof stack, SIGCHLD | FLAGS, 0); child(0); wait(0); }";
    for flags in ["-DFLAGS=0", "-DFLAGS=0 -O0 -static", "-DFLAGS='CLONE_VM|CLONE_VFORK'"] {
        assert_eq!(work_in(main, flags), ["2 40000000 exact"], "{flags}");
    }
    assert!(work_in(main, "-DFLAGS=CLONE_VM")[0].ends_with("lower-bound"));
}
