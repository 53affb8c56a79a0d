//! An interpreter is known by its script, whatever options come before that.

use std::ffi::OsString;

use utf8fs::programs::{Process, Role, Rules, role_of};
use utf8fs::project::Config;

/// `~` stands for a space inside a word, which is how a `#!` line's options arrive.
fn runs_pack(command_line: &str) -> bool {
    let words: Vec<OsString> =
        command_line.split(' ').map(|word| word.replace('~', " ").into()).collect();
    let config = Config::parse("raw-programs = ['pack']").unwrap();
    let rules = Rules { config: &config, project_dirs: &[], is_view_patch: &|_, _| false };
    role_of([Process::new(1, None, words)].into_iter(), &rules) == Role::Raw
}

#[test]
fn options_do_not_hide_the_script() {
    for command_line in [
        "python3 -I pack.py",
        "python3 -E pack.py",
        "python3 -sE pack.py",
        "python3 -uW ignore -X utf8 pack.py",
        "python3 -Wignore::ResourceWarning pack.py",
        "python3 -W~once pack.py",
        "python3 --check-hash-based-pycs never pack.py",
        "python3 -Im pack",
        "python3 -mpack",
        "py -V:PythonCore/3.12 pack.py",
        "bash -eo pipefail pack",
        "bash -euo pipefail pack",
        "bash -oe pipefail pack",
        "bash +x +o posix -O extglob pack",
        "bash --rcfile rc -r pack",
        "sh - pack",
        "sh -e -- pack",
        "zsh -onoclobber pack",
        "perl -Isrc pack",
        "perl -I src -Mstrict pack",
        "perl -w~-Icode pack",
        "perl -w~--~#~-*-perl-*- pack",
        "perl -CE -d:Trace pack",
        "perl -wc pack",
        "ruby -Ke -rdate -I lib -E gbk pack.rb",
        "ruby -W:no-deprecated pack.rb",
        "php -d memory_limit=1G -c php.ini -e pack.php",
        "php -f pack.php",
        "lua5.1 -E -l lib -e x=1 pack.lua",
        "node -r hook --import=x --env-file .env pack.js",
        "deno run -A -c deno.json pack.ts",
        "bun run pack.ts",
    ] {
        assert!(runs_pack(command_line), "{command_line}");
    }
}

#[test]
fn code_values_and_arguments_are_not_the_script() {
    for command_line in [
        "python3 -Ic pack",
        "python3 -cprint(1) pack",
        "python3 - pack",
        "python3 -m black pack.py",
        "python3 -X pack edit.py",
        "python3 -I edit.py pack.py",
        "bash -euxvc pack",
        "bash -eo pipefail -c pack",
        "bash -s pack",
        "perl -0777 -lpi.bak -e s/a/b/ pack",
        "perl -lanE say pack",
        "perl -I pack edit.pl",
        "ruby -pe gsub pack",
        "php -r pack",
        "node -p pack",
        "node --eval=1 pack",
        "python3 -温 -W",
    ] {
        assert!(!runs_pack(command_line), "{command_line}");
    }
}
