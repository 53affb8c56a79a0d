//! Files as people and Windows editors really save them.

use std::path::Path;

use crate::sample::{Sample, TEXT, TRADITIONAL, crlf, encode};
use crate::{read, with_bom};

/// `text` in each format that Notepad and its kin offer.
fn as_editors_save(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let marked = format!("\u{FEFF}{text}");
    vec![
        ("UTF-8", text.into()),
        ("CRLF", crlf(text, "utf-8")),
        ("CR", text.replace('\n', "\r").into()),
        ("CR CR LF", text.replace('\n', "\r\r\n").into()),
        ("BOM", crlf(&marked, "utf-8")),
        ("UTF-16LE", crlf(&marked, "utf-16le")),
        ("UTF-16BE", crlf(&marked, "utf-16be")),
        ("UTF-16LE with no BOM", crlf(text, "utf-16le")),
        ("GBK", crlf(text, "gbk")),
    ]
}

#[test]
fn source_files_read_alike_and_an_edit_touches_only_its_line() {
    let edited = TEXT.replace("a = 1", "a = 9");
    for ((format, before), (_, after)) in
        as_editors_save(TEXT).into_iter().zip(as_editors_save(&edited))
    {
        let (sample, name) = (Sample::empty(), "我的 项目/Main File.CPP");
        sample.write(name, before);
        assert_eq!(read(&sample.open(), name).1, TEXT, "{format}");
        assert_eq!(sample.save(name, &edited).unwrap(), after, "{format}");
    }
}

#[test]
fn rule_files_work_in_every_format_and_for_any_folder_name() {
    for folder in ["help files", "帮助 文档", "目录", "系统", "繁体", "图", "模式", "台湾"]
    {
        for (rule_file, text) in [
            (
                ".utf8fs.toml",
                format!("\n[[files]]\n\nglob = \"{folder}/**\"\nencoding = \"big5\"\n"),
            ),
            (".editorconfig", format!("root = true\n\n[{folder}/**]\n\ncharset = big5\n")),
            (".gitattributes", format!("\n\"{folder}/**\" working-tree-encoding=big5\n")),
        ] {
            for (format, bytes) in as_editors_save(&text) {
                let sample = Sample::empty();
                sample.write(rule_file, bytes).write(format!("{folder}/old.txt"), "");
                let stored = sample.save(&format!("{folder}/new.txt"), TRADITIONAL).unwrap();
                assert!(stored == encode(TRADITIONAL, "big5"), "{rule_file} in {format}: {folder}");
            }
        }
    }
}

#[test]
fn configured_globs_may_be_typed_as_windows_paths() {
    for glob in [
        r"help\cht\**",
        r".\help\cht\*.txt",
        r"help\cht\",
        r"\help\cht",
        "HELP/**/*.TXT",
        " *.txt ",
    ] {
        let sample = Sample::empty();
        sample.write(".utf8fs.toml", format!("[[files]]\nglob = '{glob}'\nraw = true"));
        assert!(sample.open().is_untranslated(Path::new("Help/CHT/a.txt")), "{glob}");
        assert!(!sample.open().is_untranslated(Path::new("help/chs/a.c")), "{glob}");
    }
}

#[test]
fn configured_values_may_have_any_case_and_alias() {
    for encoding in ["GBK", "cp936", "GB2312", " gbk "] {
        let sample = Sample::empty();
        let config = format!("[[files]]\nglob='*'\nencoding='{encoding}'\nline-ending='CRLF'");
        assert_eq!(
            sample.write(".utf8fs.toml", config).save("a.c", TEXT).unwrap(),
            crlf(TEXT, "gbk")
        );
    }
}

#[test]
fn an_untidy_editorconfig_is_understood() {
    for text in [
        "[*.c]\nCHARSET = UTF-8-BOM",
        "ROOT = TRUE\n  [*.c]  \n\tcharset=utf-8-bom  ",
        "[*.c] # sources [all]\ncharset = utf-8-bom ; for MSVC",
        "[*.c]\ncharset = \"utf-8-bom\"",
        "[*.c]\nnonsense\nindent_size =\n= 4\ncharset = utf-8-bom",
        "[*.C]\ncharset = utf-8-bom",
        "[*.{h, c}]\ncharset = utf-8-bom",
        "[src\\*.c]\ncharset = utf-8-bom",
        "[src\\**]\ncharset = utf-8-bom",
        "[]\ncharset = big5\n[*.c]\ncharset = utf-8-bom",
        "[*.c]\ncharset = utf-8-bom\n[*.txt\ncharset = big5",
    ] {
        let sample = Sample::empty();
        let stored = sample.write(".editorconfig", text).save("Src/new.c", TEXT).unwrap();
        assert!(stored == with_bom(TEXT.as_bytes()), "{text}");
    }
}
