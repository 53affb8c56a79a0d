//! Raw programs in a real mount.

use std::fs;
use std::process::Stdio;

use crate::mounted::{Mounted, command, try_shell};
use crate::support::Scratch;
use crate::support::files::Files;
use crate::support::samples::{CODE, EDITED, TEXT, gbk};

const C_MAIN: &str = "// 打印这个字符串占用的字节数\n#include <stdio.h>\n#include \"text.h\"\n\
                      int main(void) { printf(\"%d\", (int)sizeof(TEXT)); }\n";
const JAVA_MAIN: &str = "// 打印这个字符串的长度\npublic class Main {\n\
                         public static void main(String[] a) { System.out.print(\"温度传感器\".length()); }\n}\n";

/// Runs `build` in the mount and then in the source, where it must print the same.
fn same_in_both(mount: &Mounted, build: &str) -> String {
    let inside = mount.inside(build);
    assert_eq!(inside, mount.outside(build));
    inside
}

#[test]
fn c_builds_to_the_same_objects() {
    let mount = Mounted::new(Scratch::new());
    mount.scratch.put("main.c", gbk(C_MAIN));
    mount.scratch.put("text.h", gbk("// 要打印的字符串\n#define TEXT \"温度\"\n"));
    mount.scratch.put("Makefile", "main: main.o\nmain.o: text.h\n");
    mount.scratch.put(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.10)\nproject(p C)\nadd_executable(main main.c)\n",
    );
    assert!(mount.view("text.h").contains("温度"));
    let builds = [
        "make -s CC=gcc; ./main; sha256sum main.o; rm main main.o",
        "cmake -B build -DCMAKE_C_COMPILER=clang -DCMAKE_C_FLAGS=-w >&2; cmake --build build >&2
         build/main; sha256sum build/CMakeFiles/main.dir/main.c.o; rm -r build",
    ];
    for build in builds {
        assert!(same_in_both(&mount, build).starts_with('5'), "{build}");
    }
}

#[test]
fn java_builds_to_the_same_classes() {
    let mount = Mounted::new(Scratch::new());
    mount.scratch.put("Main.java", gbk(JAVA_MAIN));
    let build = "javac -encoding GBK -d out Main.java; java -cp out Main; sha256sum out/Main.class; rm -r out";
    assert!(same_in_both(&mount, build).starts_with('5'));
    // Maven itself reads this, with no plugin to download.
    let pom = "<?xml version=\"1.0\" encoding=\"GBK\"?>\n<project><modelVersion>4.0.0</modelVersion><groupId>g</groupId>\n\
               <artifactId>a</artifactId><version>1</version><name>温度传感器</name></project>\n";
    mount.scratch.put("pom.xml", gbk(pom));
    same_in_both(&mount, "mvn --offline --batch-mode validate | grep 'Building 温度传感器 1'");
}

#[test]
fn the_projects_own_executable_is_raw() {
    let mount = Mounted::new(Scratch::new());
    mount.outside("mkdir -p bin node_modules/bin; cp $(command -v wc) bin/count; cp bin/count node_modules/bin");
    let counts = mount.inside("bin/count -c a.cpp; node_modules/bin/count -c a.cpp");
    assert_eq!(counts, format!("{} a.cpp\n{} a.cpp\n", gbk(TEXT).len(), TEXT.len()));
}

#[test]
fn the_opener_decides_for_an_inherited_descriptor() {
    let mount = Mounted::new(Scratch::new());
    let script = "utf8fs raw -- wc -c < a.cpp; utf8fs raw -- stat -c %s - < a.cpp; utf8fs raw -- wc -c /dev/stdin < a.cpp";
    assert_eq!(mount.inside(script), format!("{0}\n{0}\n{0} /dev/stdin\n", TEXT.len()));
}

#[test]
fn programs_that_would_misread_the_view_read_stored_bytes() {
    let mount = Mounted::new(Scratch::new());
    mount.scratch.put(
        "t.py",
        gbk("# coding: gbk\nprint('温度传感器', open('a.cpp', encoding='utf-8').read(5))\n"),
    );
    mount.scratch.put("t.pl", gbk("# 打印字节数\nprint length('温度');\n"));
    assert_eq!(mount.inside("python3 t.py; perl t.pl"), "温度传感器 // 计算\n4");
    assert_eq!(mount.inside("iconv -f gbk -t utf-8 a.cpp"), TEXT.replace('\n', "\r\n"));
    mount.inside("perl -pi -e 's/字节数/长度/' t.pl; perl -pi -e 's/楼板/地面/' a.cpp; mv src/part0.cpp ../moved");
    assert_eq!(mount.stored("a.cpp"), gbk(&TEXT.replace("楼板", "地面")));
    assert_eq!(mount.stored("../moved"), gbk(&format!("// 第0部分\n{TEXT}")));
    mount.inside(
        "python3 -c \"open('t.py', 'rb').read(); open('t.py', 'a').write('# 追加的注释\\n')\"",
    );
    assert!(mount.stored("t.py").ends_with(&gbk("\n# 追加的注释\n")));
}

#[test]
fn a_program_that_started_before_the_mount_does_not_count() {
    let mount = Mounted::guarding(Scratch::new());
    mount
        .scratch
        .put("../Makefile", "all:\n\t@utf8fs mount source mount\n\t@wc -c < mount/a.cpp\n");
    assert_eq!(mount.outside("make -s -C .."), format!("{}\n", TEXT.len()));
}

#[test]
fn a_shell_that_mounts_and_then_becomes_make_is_raw() {
    let mount = Mounted::guarding(Scratch::new());
    mount.scratch.put("Makefile", "all:\n\t@wc -c < a.cpp\n");
    assert_eq!(
        mount.outside("utf8fs mount . ../mount; cd ../mount; exec make -s"),
        format!("{}\n", gbk(TEXT).len())
    );
}

#[test]
fn both_kinds_of_caller_read_map_and_stat_at_once() {
    const CHECK: &str = "import mmap, os, sys
for _ in range(400):
    for name in ('long.cpp', 'plain.cpp'):
        expected = open(f'../{name}.{sys.argv[1]}', 'rb').read()
        assert os.stat(name).st_size == len(expected), 'stat'
        with open(name, 'rb', buffering=0) as file:
            assert os.fstat(file.fileno()).st_size == len(expected), 'fstat'
            assert mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)[:] == expected, 'mmap'
            assert file.read() == expected, 'read'
        os.listdir('.')";
    let mount = Mounted::new(Scratch::new());
    mount.scratch.put("../check.py", CHECK);
    for (name, view, stored) in [
        ("long.cpp", TEXT.repeat(300), gbk(&TEXT.repeat(300))),
        ("plain.cpp", CODE.into(), CODE.into()),
    ] {
        mount.scratch.put(&format!("../{name}.view"), view);
        mount.scratch.put(&format!("../{name}.stored"), &stored);
        mount.scratch.put(name, stored);
    }
    let scripts =
        ["python3 ../check.py view", "utf8fs raw -- python3 ../check.py stored"].repeat(2);
    let start = |script: &&str| {
        command(&mount.scratch, "sh", &mount.mountpoint)
            .args(["-c", script])
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    };
    for checker in scripts.iter().map(start).collect::<Vec<_>>() {
        let output = checker.wait_with_output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
}

#[test]
fn a_raw_program_never_sees_a_draft() {
    let mount = Mounted::new(Scratch::new());
    mount.scratch.put("src/plain.cpp", CODE);
    for (name, stored) in [("a.cpp", gbk(TEXT)), ("src/plain.cpp", CODE.into())] {
        mount.inside(&format!("cat {name}; stat {name}"));
        // Started first, since each child's close of the descriptor would be a save.
        let script = format!(
            "import os, subprocess as s\n\
            raw = s.Popen('utf8fs raw -- sh -c \"read go; stat -c %s {name}; cat {name} | wc -c\"', shell=True, stdin=s.PIPE)\n\
            file = os.open('{name}', os.O_WRONLY | os.O_TRUNC); os.write(file, {:?}.encode()); raw.communicate(b'go')",
            EDITED
        );
        mount.scratch.put("../draft.py", script);
        assert_eq!(mount.inside("python3 ../draft.py"), format!("{0}\n{0}\n", stored.len()));
    }
}

#[test]
fn raw_turns_output_into_utf8_and_keeps_the_exit_code() {
    let mount = Mounted::new(Scratch::new());
    let output = try_shell(
        &mount.scratch,
        &mount.mountpoint,
        "utf8fs raw -- sh -c 'cp a.cpp ../backup; cat a.cpp; cat a.cpp >&2; exit 7'",
    );
    let printed = TEXT.replace('\n', "\r\n").into_bytes();
    assert_eq!(
        (output.status.code(), &output.stdout, &output.stderr),
        (Some(7), &printed, &printed)
    );
    assert_eq!(fs::read(mount.scratch.top.join("backup")).unwrap(), gbk(TEXT));
}

#[test]
fn raw_keeps_output_and_errors_in_order() {
    let mount = Mounted::new(Scratch::new());
    let printed = mount
        .inside("utf8fs raw -- sh -c 'for n in $(seq 50); do echo out; echo err >&2; done' 2>&1");
    assert_eq!(printed, "out\nerr\n".repeat(50));
}

#[test]
fn raw_adopts_and_reaps_orphans() {
    // Only a zombie keeps its entry in /proc after its end.
    const SCRIPT: &str = "outlive() { while [ -e /proc/$1 ]; do sleep 0.01; done; }
        outlive $(sh -c 'true & echo $!')
        (outlive $$; wc -c a.cpp; outlive $(sh -c 'true & echo $!'); echo reaped) &
        exit 7";
    let mount = Mounted::new(Scratch::new());
    mount.scratch.put("../orphans.sh", SCRIPT);
    let printed = mount.inside("utf8fs raw -- sh ../orphans.sh || echo $?");
    assert_eq!(printed, format!("{} a.cpp\nreaped\n7\n", gbk(TEXT).len()));
}

#[test]
fn raw_passes_an_archive_through_and_reports_lost_output() {
    let mount = Mounted::new(Scratch::new());
    mount.inside("utf8fs raw -- tar c a.cpp | tar xO | cmp - ../source/a.cpp");
    mount.inside("! utf8fs raw -- echo lost > /dev/full");
}

#[test]
fn raw_converts_a_file_on_purpose() {
    let mount = Mounted::new(Scratch::new());
    mount.inside(
        "utf8fs raw -- sh -c 'iconv -f gbk -t utf-8 a.cpp > new && mv new a.cpp'; echo ✅ >> a.cpp",
    );
    assert_eq!(mount.stored("a.cpp"), format!("{TEXT}✅\n").replace('\n', "\r\n").as_bytes());
}
