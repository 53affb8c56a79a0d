//! Git gives the same result in the mount as in the source.

use crate::mounted::{Mounted, shell};
use crate::support::Scratch;
use crate::support::files::Files;
use crate::support::samples::{self, EDITED, TEXT, gbk};

pub fn repository() -> Scratch {
    let scratch = Scratch::new();
    samples::all().iter().for_each(|sample| scratch.put(sample.name, &sample.stored));
    // Git rereads a file that is as new as its index.
    let script = "find . -type f -exec touch -d @1500000000 {} +; git init -q -b main; git add -A; git commit -qm first";
    shell(&scratch, &scratch.source, script);
    scratch
}

#[test]
fn a_day_of_work_gives_the_same_trees_and_files() {
    let (mount, plain) = (Mounted::new(repository()), repository());
    let day = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/mount/git-day.sh");
    let through_mount = mount.inside(&format!("bash {day} view a.cpp src/part0.cpp src/part1.cpp"));
    assert_eq!(
        through_mount,
        shell(
            &plain,
            &plain.source,
            &format!("bash {day} stored a.cpp src/part0.cpp src/part1.cpp")
        )
    );
    mount.outside(&format!("diff -r -x .git . {}", plain.source.display()));
    assert!(mount.view("a.cpp").contains("// 两边都要\n"));
}

#[test]
fn going_between_the_source_and_the_mount_rereads_nothing() {
    let mount = Mounted::new(repository());
    mount.inside("cat *.cpp >/dev/null");
    // Unlike `status`, this goes by what `stat` says alone.
    for _ in 0..2 {
        assert_eq!(mount.inside("git diff-files --name-only; git status --porcelain"), "");
        assert_eq!(mount.outside("git diff-files --name-only; git status --porcelain"), "");
    }
    mount.save("a.cpp", EDITED).unwrap();
    mount.inside("git add a.cpp; rm gbk.cpp; git checkout -q gbk.cpp");
    assert_eq!(mount.outside("git diff-files --name-only"), "");
}

#[test]
fn grep_searches_the_view() {
    assert_eq!(Mounted::new(repository()).inside("git grep -l 第3部分"), "src/part3.cpp\n");
}

#[test]
fn both_kinds_of_patch_apply_however_they_arrive() {
    let mount = Mounted::new(repository());
    mount.scratch.put("../new", EDITED);
    mount.inside("diff -u --label a/a.cpp --label b/a.cpp a.cpp ../new > ../agent.patch || true; cp ../agent.patch src/agent.patch");
    let from_agent = [
        "git apply ../agent.patch",
        "git apply < src/agent.patch",
        "cat ../agent.patch | git apply",
        "cd src; git -C .. apply src/agent.patch",
        "(sleep 3; cat ../agent.patch) | git apply -",
        "true | git apply --allow-empty; git apply <<< \"$(cat ../agent.patch)\"",
    ];
    let from_git = [
        "git diff > ../p; git apply -R ../p",
        "git diff > p; git apply -R p",
        "git diff > p; git apply -R < p",
        "git diff | git apply -R",
        "git diff > ../p; cat ../p | git apply -R",
        "git diff > ../p; sed /^index/d ../p | git apply -R -",
    ];
    for (apply, revert) in from_agent.into_iter().zip(from_git) {
        mount.inside(apply);
        assert_eq!(mount.stored("a.cpp"), gbk(EDITED), "{apply}");
        mount.inside(revert);
        assert_eq!(mount.stored("a.cpp"), gbk(TEXT), "{revert}");
    }
}

#[test]
fn under_run_diffs_are_readable_and_still_apply() {
    let scratch = repository();
    scratch.put("logo.png", b"\x89PNG\0\x01");
    shell(&scratch, &scratch.source, "git add logo.png; git commit -qm logo");
    scratch.put("a.cpp", gbk(EDITED));
    let run = |script: &str| {
        shell(&scratch, &scratch.source, &format!("utf8fs run -- bash -ec '{script}'"))
    };
    assert!(run("git diff").contains("\n+int a = 9; // 新的默认值\n"));
    assert!(run("git blame a.cpp").contains("扣除楼板"));
    assert!(run("git show").contains("\n+Binary file of 6 bytes"));
    run(
        "git diff > ../p; git diff | git apply -R; git apply ../p; git diff --no-textconv | git apply -R",
    );
    assert_eq!(scratch.stored("a.cpp"), gbk(TEXT));
}

#[test]
fn patches_that_only_look_like_the_view_apply_to_stored_bytes() {
    let scratch = Scratch::new();
    scratch.put("m.cpp", b"// \xC4\xBF\xC2\xBC\nint a;\n");
    shell(
        &scratch,
        &scratch.source,
        "git init -q; git add -A; git commit -qm first; echo 'int b;' >> m.cpp",
    );
    scratch.put("a.cpp", gbk(EDITED));
    let script = "git diff --no-textconv m.cpp > ../p; git apply -R ../p; git stash -q; git stash show -p | git apply";
    let changed = shell(
        &scratch,
        &scratch.source,
        &format!("utf8fs run -- bash -ec '{script}'; git status -s"),
    );
    assert_eq!((changed.as_str(), scratch.stored("a.cpp")), (" M a.cpp\n", gbk(EDITED)));
}

#[test]
fn git_mv_changes_no_bytes_even_of_a_new_file() {
    let mount = Mounted::new(repository());
    mount.save("notes.md", EDITED).unwrap();
    assert_eq!(
        mount.inside("git add notes.md; git mv -f notes.md a.cpp; git diff --name-only"),
        ""
    );
}

#[test]
fn a_patch_that_renames_and_edits_a_file_keeps_its_format() {
    let scratch = Scratch::new();
    let text = format!("{TEXT}{}", "int same;\n".repeat(8));
    scratch.put("modern.cpp", &text);
    let script = "git init -q; git add -A; git commit -qm first; git mv modern.cpp 新.cpp
        echo 'int added;' >> 新.cpp; git add -A; git diff --cached > ../p; git reset -q --hard";
    shell(&scratch, &scratch.source, script);
    let mount = Mounted::new(scratch);
    mount.inside("cat ../p | git apply");
    assert_eq!(mount.stored("新.cpp"), format!("{text}int added;\n").as_bytes());
    mount.outside("utf8fs unmount ../mount; utf8fs mount . ../mount");
    mount.inside("cd src; git -C .. apply -R ../p");
    assert_eq!(mount.stored("modern.cpp"), text.as_bytes());
}

#[test]
fn a_patch_is_found_through_links() {
    let mount = Mounted::new(repository());
    mount.outside(
        "mkdir ../real; ln -s real ../alias; ln -s ../alias/p inner; ln -s mount/inner ../outer",
    );
    for path in ["../alias/p", "inner", "../outer"] {
        mount.save("a.cpp", EDITED).unwrap();
        mount.inside(&format!("git diff > ../real/p; git apply -R {path}"));
        assert_eq!(mount.stored("a.cpp"), gbk(TEXT), "{path}");
    }
}

#[test]
fn a_readable_diff_applies_through_a_pipe() {
    let mount = Mounted::new(repository());
    mount.outside("utf8fs init claude --git-diff");
    mount.save("a.cpp", EDITED).unwrap();
    assert!(mount.inside("git diff").contains("新的默认值"));
    mount.inside("git diff | git apply -R");
    assert_eq!(mount.stored("a.cpp"), gbk(TEXT));
}
