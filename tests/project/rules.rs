//! `.utf8fs.toml`, `.editorconfig`, `.gitattributes` and `.gitignore`.

use std::path::Path;

use utf8fs::project::{Config, Content};

use crate::sample::{Sample, TEXT, TRADITIONAL, crlf, encode};
use crate::{read, with_bom};

#[test]
fn a_rule_decides_how_files_are_read_and_stored_and_the_last_match_wins() {
    let sample = Sample::gbk();
    sample.write(
        ".utf8fs.toml",
        "[[files]]\nglob = 'help/**'\nencoding = 'euc-kr'\nline-ending = 'crlf'\n\
         [[files]]\nglob = 'help/cht/**'\nencoding = 'big5'\n",
    );
    assert_eq!(sample.save("help/cht/new.md", TRADITIONAL).unwrap(), crlf(TRADITIONAL, "big5"));
    sample.write("help/old.txt", encode("温度", "gbk"));
    assert_eq!(read(&sample.open(), "help/old.txt").0, "euc-kr");
}

#[test]
fn a_raw_rule_turns_translation_off() {
    let sample = Sample::gbk();
    sample.write(".utf8fs.toml", "[[files]]\nglob = 'src/**'\nraw = true\n");
    assert!(matches!(sample.open().read(Path::new("src/a.cpp")), Ok(Content::Untranslated)));
    assert_eq!(sample.save("src/new.cpp", "✅\n").unwrap(), "✅\n".as_bytes());
}

#[test]
fn own_rules_come_before_gitattributes_and_those_before_editorconfig() {
    let sample = Sample::gbk();
    sample.write(".editorconfig", "[*]\ncharset = utf-8-bom\nend_of_line = lf\n");
    sample.write(".gitattributes", "*.h working-tree-encoding=UTF-16LE-BOM eol=crlf\n");
    sample.write(".utf8fs.toml", "[[files]]\nglob = 'own.h'\nencoding = 'gbk'\n");
    assert_eq!(sample.save("src/new.c", TEXT).unwrap(), with_bom(TEXT.as_bytes()));
    assert_eq!(sample.save("src/new.h", TEXT).unwrap(), crlf(&format!("\u{FEFF}{TEXT}"), "utf-16"));
    assert_eq!(sample.save("src/own.h", TEXT).unwrap(), crlf(TEXT, "gbk"));
}

#[test]
fn a_nearer_editorconfig_overrides_unsets_or_shuts_out_one_above() {
    for nearer in ["[*]\ncharset = gbk\n", "[*]\ncharset = unset\n", "root = true\n"] {
        let sample = Sample::gbk();
        sample.write(".editorconfig", "[*]\ncharset = utf-8\n").write("src/.editorconfig", nearer);
        assert_eq!(sample.save("src/new.c", TEXT).unwrap(), crlf(TEXT, "gbk"), "{nearer}");
    }
}

#[test]
fn a_declaration_that_the_bytes_belie_is_passed_over() {
    let sample = Sample::gbk();
    sample.write(".editorconfig", "[*]\ncharset = utf-8\n");
    assert_eq!(read(&sample.open(), "src/a.cpp"), ("gbk".into(), TEXT.into()));
}

#[test]
fn gitignore_can_take_a_path_back() {
    let sample = Sample::gbk();
    sample.write(".gitignore", "gen_*\r\n").write("src/.gitignore", "!gen_kept.c\r\n");
    assert_eq!(sample.save("src/gen_table.c", TEXT).unwrap(), TEXT.as_bytes());
    assert_eq!(sample.save("src/gen_kept.c", TEXT).unwrap(), crlf(TEXT, "gbk"));
}

#[test]
fn a_mistake_is_named_with_its_line_and_its_cure() {
    for (config, line, cure) in [
        ("encodng = 'gbk'", 1, "expected one of `encoding`"),
        ("\nencoding = 'gkb'", 2, "use a name such as gbk"),
        ("[[files]]\nglob = \"help\\cht\"", 2, "single quotes"),
        ("[[files]]\nglob = \"help\\new\"", 2, "single quotes"),
        ("[[files]]\nglob = 'C:\\help'", 2, "relative"),
        ("[[files]]\nglob = '*'\nline-ending = 'dos'", 3, "use crlf, lf or cr"),
        ("[[files]]\nglob = '*'\nencoding = 'binary'", 3, "raw = true"),
        ("encoding\u{A0}= 'gbk'", 1, "no-break"),
        ("[files]\nglob = '*'", 1, "[[files]]"),
        ("encoding = “gbk”", 1, "ASCII quotes"),
    ] {
        let sample = Sample::gbk();
        sample.write(".utf8fs.toml", config);
        let error = sample.save("src/a.cpp", "").unwrap_err().to_string();
        let parts = [".utf8fs.toml", &format!("line {line}"), cure];
        assert!(parts.iter().all(|part| error.contains(part)), "{error}");
        assert_eq!(sample.save(".utf8fs.toml", "").unwrap(), b"", "it can still be corrected");
    }
}

#[test]
fn the_glob_for_a_file_matches_it_alone() {
    let odd_names = ["a[1].txt", "a{b,c}.txt", "#a", "!a", "a]", "帮助 文档/a b.txt"];
    let unix_only = ["a*", "a?", "a\\b", "a\u{1b}b", "a "];
    for name in odd_names.into_iter().chain(unix_only.into_iter().filter(|_| cfg!(unix))) {
        let sample = Sample::empty();
        let glob = toml::Value::from(Config::glob_for(name));
        sample.write(".utf8fs.toml", format!("[[files]]\nglob = {glob}\nraw = true\n"));
        let is_matched = |name: &str| sample.open().is_untranslated(Path::new(name));
        assert!(is_matched(name), "{glob}");
        for other in ["a", "ax", "a1.txt", "ab.txt", &format!("sub/{name}")] {
            assert!(!is_matched(other), "{glob} and {other}");
        }
    }
}

#[test]
fn what_is_ignored_is_what_git_ignores() {
    for (top, nested, is_ignored) in [
        ("build/\n!*.c\n", "", true),
        ("*\n!*.c\n", "", true),
        ("build/\n", "!*.c\n", true),
        ("*.c\n!build/\n", "", true),
        ("build/*\n!build/n.c\n", "", false),
        ("*\n!*/\n!*.c\n", "", false),
    ] {
        let sample = Sample::empty();
        sample
            .write(".git/HEAD", "")
            .write("a.c", crlf(TEXT, "gbk"))
            .write("build/a.c", crlf(TEXT, "gbk"));
        sample.write(".gitignore", top).write("build/.gitignore", nested);
        let expected = if is_ignored { TEXT.into() } else { crlf(TEXT, "gbk") };
        assert_eq!(sample.save("build/n.c", TEXT).unwrap(), expected, "{top}");
    }
}

#[test]
fn ignore_rules_end_at_the_top_of_a_repository() {
    let sample = Sample::empty();
    sample.write(".git/HEAD", "").write(".gitignore", "*.h\nout/\n").write("src/a.h", "");
    sample.write("inner/.git/HEAD", "").write("inner/src/b.h", "").write("out/c.h", "");
    let headers = |dir: &str| {
        let (mut files, _) = sample.open().files(dir.as_ref(), true);
        files.retain(|file| file.extension().is_some_and(|extension| extension == "h"));
        files
    };
    for dir in ["", "inner", "inner/src"] {
        assert_eq!(headers(dir), [std::path::Path::new("inner/src/b.h")], "{dir}");
    }
    assert!(headers("src").is_empty());
    assert_eq!(headers("out"), [std::path::Path::new("out/c.h")]);
}

#[test]
fn git_attributes_are_read_in_their_rarer_forms() {
    for (file, rules, label) in [
        (".gitattributes", "* text=auto eol=lf\n*.c -text\n", "gbk"),
        (".gitattributes", "* eol=lf\n*.c binary\n", "gbk"),
        (".gitattributes", "[attr]tw working-tree-encoding=Big5\n*.c tw\n", "big5"),
        (".git/info/attributes", "*.c working-tree-encoding=Big5\n", "big5"),
    ] {
        let sample = Sample::empty();
        sample.write(".git/HEAD", "").write("a.c", crlf(TEXT, "gbk")).write(file, rules);
        assert_eq!(sample.save("n.c", "// 中文\n").unwrap(), crlf("// 中文\n", label), "{rules}");
    }
}
