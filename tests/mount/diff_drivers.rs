//! Diffs are readable whatever diff driver a file has, unless the user converts it already.

use crate::mounted::{Mounted, shell};
use crate::support::Scratch;
use crate::support::samples::{TEXT, gbk};

const ATTRIBUTES: &str = "*.cpp diff=cpp\n*.pas diff=my.pascal\n*.inc diff=only-named\n\
                          *.py diff=python\n*.tbl diff=opaque\n";
const SETUP: &str = "git init -q; git add .; git commit -qm one
    git config diff.my.pascal.xfuncname ^procedure; git config diff.opaque.binary true
    git config --global diff.python.textconv 'echo users own; wc -l <'";
const READABLE: [&str; 4] = ["a.cpp", "b.pas", "c.inc", "d.txt"];

fn repository() -> Scratch {
    let scratch = Scratch::new();
    scratch.put(".gitattributes", ATTRIBUTES);
    for name in READABLE.iter().chain(&["e.py", "f.tbl"]) {
        scratch.put(name, gbk(TEXT));
    }
    shell(&scratch, &scratch.source, SETUP);
    scratch
}

/// `git` runs git with the given arguments.
fn check_diffs(scratch: &Scratch, git: impl Fn(&str) -> String) {
    let first_line = TEXT.lines().next().unwrap();
    for name in READABLE {
        scratch.put(name, gbk(&format!("{TEXT}// 追加\n")));
        assert!(git(&format!("diff {name}")).ends_with("+// 追加\n"), "{name}");
        for command in ["show", "blame"] {
            assert!(git(&format!("{command} HEAD -- {name}")).contains(first_line), "{name}");
        }
    }
    assert!(git("show HEAD -- e.py").contains("+users own\n"));
    assert!(git("show HEAD -- f.tbl").contains("Binary files"));
}

#[test]
fn run_covers_every_driver_and_changes_no_repository() {
    let scratch = repository();
    let outside = |script: &str| shell(&scratch, &scratch.source, script);
    outside("git config diff.cpp.cachetextconv true");
    let state = "cat .git/config; git for-each-ref";
    let before = outside(state);
    check_diffs(&scratch, |arguments| outside(&format!("utf8fs run -- git {arguments}")));
    assert_eq!(outside(state), before);
}

#[test]
fn a_run_inside_another_converts_for_its_own_project() {
    let scratch = repository();
    scratch.put("../other/.utf8fs.toml", "");
    let script = "utf8fs run -- env -C ../source utf8fs run -- git config diff.cpp.textconv";
    let converter = shell(&scratch, &scratch.top.join("other"), script);
    assert!(converter.ends_with("/source --\n"), "{converter}");
}

#[test]
fn init_covers_the_drivers_that_legacy_files_have() {
    let mount = Mounted::new(repository());
    for _ in 0..2 {
        mount.outside("utf8fs init codex --git-diff");
        assert_eq!(mount.stored(".git/info/attributes"), b"*.txt diff=utf8fs\n");
    }
    check_diffs(&mount.scratch, |arguments| mount.inside(&format!("git {arguments}")));
    mount.outside("cmp <(git diff a.cpp) <(git diff --no-textconv a.cpp)");
}
