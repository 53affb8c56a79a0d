//! Who is raw, as a table. A chain is written from the caller to its ancestors, with `<` between.

use std::ffi::OsString;
use std::path::PathBuf;

use utf8fs::programs::{Misread, PatchSource, Process, Role, Rules, role_of};
use utf8fs::project::Config;

fn role(config: &str, chain: &str) -> &'static str {
    let process = |command_line: &str| {
        let words: Vec<OsString> = command_line.split_whitespace().map(Into::into).collect();
        Process::new(1, Some(words[0].clone().into()), words)
    };
    let rules = Rules {
        config: &Config::parse(config).unwrap(),
        project_dirs: &[PathBuf::from("/project")],
        is_view_patch: &|_, source| match source {
            PatchSource::StandardInput => true,
            PatchSource::File { directory, path } => {
                directory.join(path).ends_with("agent/fix.patch")
            }
        },
    };
    match role_of(chain.split('<').map(process), &rules) {
        Role::View => "view",
        Role::Raw => "raw",
        Role::Misreads(Misread::Everything) => "reads all stored",
        Role::Misreads(Misread::DeclaredLegacy) => "reads declared",
        Role::Misreads(Misread::Scripts { .. }) => "reads scripts",
    }
}

#[test]
fn the_built_in_list() {
    let raw = [
        "git status",
        "/usr/bin/git -C grep status",
        "wc < sh -c wc < make",
        "arm-none-eabi-gcc",
        "/usr/bin/x86_64-linux-gnu-g++-12",
        "x86_64-w64-mingw32-gcc-12-posix",
        "aarch64-linux-gnu-as",
        "clang-14",
        "clang++-18",
        "mingw32-make.exe",
        r"C:\Keil\UV4\UV4.exe",
        r"C:\VS\MSBuild.EXE",
        "DCC32.exe",
        "7z",
        "python3 /usr/bin/hg status",
        "cat < /bin/sh -e ./gradlew build",
        "java -cp x.jar org.codehaus.plexus.classworlds.launcher.Launcher",
        "java -cp x.jar org.gradle.launcher.daemon.bootstrap.GradleDaemon",
        "java Main.java",
        "/project/build/tool",
        "python3 gen.py < make",
        "git < claude < make",
        "cat < utf8fs raw -- cat",
        "utf8fs scan < claude",
        "git apply other.patch",
        "git apply agent/fix.patch other.patch",
        "git apply --index agent/fix.patch",
        "git apply --3way",
        "git apply < git stash -p",
    ];
    let view = [
        "cat",
        "rg < bash -c rg",
        "clang-format -i a.cpp",
        "clangd",
        "llama-cpp",
        "bash -c make",
        "sh make.sh",
        "java -jar editor.jar",
        "/project/node_modules/.bin/esbuild",
        "/projects/tool",
        "sed < claude < make agent",
        "cat < node /usr/lib/node_modules/@anthropic-ai/claude-code/cli.js < make",
        r"cat < node.exe C:\npm\node_modules\@openai\codex\bin\codex.js < make",
        "cat < python3.12 -m aider < make",
        "cat < utf8fs run -- cat < make",
        "git grep x",
        "git -c a=b --no-pager grep x < make",
        "git apply -p 1 agent/fix.patch",
        "git -C agent apply fix.patch",
        "git apply -",
        "cat < python3 tool.py",
    ];
    let others = [
        ("iconv -f gbk", "reads all stored"),
        ("mv a b < claude", "reads all stored"),
        ("powershell.exe", "reads all stored"),
        ("python3.11 x.py", "reads declared"),
        ("/project/.venv/bin/python x.py", "reads declared"),
        ("perl -pi -e s/a/b/ make", "reads scripts"),
        ("lua5.1 x.lua", "reads scripts"),
    ];
    let table = raw
        .map(|chain| (chain, "raw"))
        .into_iter()
        .chain(view.map(|chain| (chain, "view")))
        .chain(others);
    for (chain, expected) in table {
        assert_eq!(role("", chain), expected, "{chain}");
    }
}

#[test]
fn the_configuration_extends_and_overrides_it() {
    let config =
        "raw-programs = ['MkFont.exe', 'gen', 'pack']\nview-programs = ['rsync', 'gcc', 'iconv']";
    for (chain, expected) in [
        ("cat < mkfont", "raw"),
        ("python3 tools/gen.py", "raw"),
        ("java -jar lib/pack.jar", "raw"),
        ("rsync < make", "view"),
        ("arm-none-eabi-gcc", "view"),
        ("iconv", "view"),
        ("make < rsync", "raw"),
    ] {
        assert_eq!(role(config, chain), expected, "{chain}");
    }
}
