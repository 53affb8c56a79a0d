//! Saves that are unusual in their order or their names.

use utf8fs::overlay::End;

use crate::bare::Bare;
use crate::support::Scratch;
use crate::support::files::{Failure, Files, How};
use crate::support::samples::{EDITED, TEXT, crlf, gbk};

#[test]
fn a_late_truncation_does_not_wipe_a_later_save() {
    let files = Bare::new(Scratch::new());
    let file = files.open("a.cpp", How::Replace).unwrap();
    files.scratch().put("a.cpp", gbk(EDITED));
    files.close(file).unwrap();
    assert_eq!(
        (files.scratch().stored("a.cpp"), files.view("a.cpp")),
        (gbk(EDITED), EDITED.into())
    );
}

#[test]
fn a_copier_that_cleans_up_after_a_refusal_leaves_the_old_file() {
    let files = Bare::new(Scratch::new());
    assert_eq!(files.save("a.cpp", "✅\n"), Err(Failure::Refused));
    files.remove("a.cpp").unwrap();
    assert_eq!(files.scratch().stored("a.cpp"), gbk(TEXT));
    files.remove("a.cpp").unwrap();
    assert_eq!(files.read("a.cpp"), Err(Failure::NotFound));
}

#[test]
fn a_text_that_is_written_backwards_is_text() {
    let (files, text) = (Bare::new(Scratch::new()), EDITED.repeat(40));
    for is_allocated in [false, true] {
        files.scratch().put("a.cpp", gbk(TEXT));
        let save = files.with("a.cpp", How::Replace, |file| {
            files.truncate(file, if is_allocated { text.len() as u64 } else { 0 })?;
            let mut blocks = text.as_bytes().chunks(1000).enumerate().rev();
            blocks.try_for_each(|(index, block)| files.write(file, index as u64 * 1000, block))
        });
        assert_eq!((save, files.scratch().stored("a.cpp")), (Ok(()), gbk(&text)));
    }
}

#[test]
fn a_temporary_file_with_a_source_extension_is_judged_by_its_final_name() {
    let files = Bare::new(Scratch::new());
    files.scratch().put("src/modern.cpp", crlf(TEXT, "utf-8"));
    let text = format!("{TEXT}// ✅\n");
    files.save("src/modern.tmp.cpp", &text).unwrap();
    files.rename("src/modern.tmp.cpp", "src/modern.cpp").unwrap();
    assert_eq!(files.scratch().stored("src/modern.cpp"), crlf(&text, "utf-8"));
    files.save("src/tmp.cpp", EDITED).unwrap();
    assert_eq!(files.scratch().stored("src/tmp.cpp"), gbk(EDITED));
}

#[test]
fn mojibake_on_a_last_line_with_no_ending_is_refused_by_the_write() {
    let files = Bare::new(Scratch::new());
    files.scratch().put("a.cpp", gbk(&format!("{TEXT}// 温度")));
    let file = files.open("a.cpp", How::Replace).unwrap();
    assert_eq!(files.write(&file, 0, format!("{TEXT}// 娓╁害").as_bytes()), Err(Failure::Refused));
    assert_eq!(files.close(file), Err(Failure::Refused));
}

#[test]
fn a_signal_saves_an_unclosed_text_only_if_it_looks_whole() {
    for (written, stored) in
        [(EDITED, EDITED), (EDITED.split_inclusive('\n').next().unwrap(), TEXT)]
    {
        let files = Bare::new(Scratch::new());
        let file = files.open("a.cpp", How::Replace).unwrap();
        files.write(&file, 0, written.as_bytes()).unwrap();
        files.overlay.finish(End::Requested);
        assert_eq!(files.scratch().stored("a.cpp"), gbk(stored));
    }
}

#[test]
fn a_repeated_character_that_is_valid_utf8_does_not_make_a_file_mixed() {
    let (files, text) = (Bare::new(Scratch::new()), format!("{TEXT}x = \"楼\"; y = \"楼\";\n"));
    files.scratch().put("a.cpp", gbk(&text));
    assert_eq!(files.view("a.cpp"), text);
}

#[test]
fn a_longer_extension_is_no_backup() {
    let (files, traditional) =
        (Bare::new(Scratch::new()), "// 讀取設定檔案，並且在畫面上顯示功能選單的內容\n");
    files.scratch().put("src/n.cpp", crlf(traditional, "big5"));
    files.save("src/n.c", traditional.repeat(2)).unwrap();
    files.rename("src/n.c", "src/n.cpp").unwrap();
    assert_eq!(files.scratch().stored("src/n.cpp"), crlf(&traditional.repeat(2), "big5"));
}

#[test]
fn a_file_that_has_become_ascii_with_lf_takes_endings_as_written() {
    let files = Bare::new(Scratch::new());
    files.scratch().put("a.cpp", [&b"x\n"[..], &gbk(TEXT)].concat());
    files.save("a.cpp", "x\n").unwrap();
    files.save("a.cpp", [&b"x\n"[..], &gbk(EDITED)].concat()).unwrap();
    assert_eq!(files.scratch().stored("a.cpp"), [&b"x\n"[..], &gbk(EDITED)].concat());
}

#[test]
#[cfg(unix)]
fn a_path_keeps_its_format_when_its_directory_is_renamed_away() {
    let traditional = "// 讀取設定檔案，並且在畫面上顯示功能選單的內容\n";
    let files = Bare::new(Scratch::new());
    for name in ["src/help/kept.cpp", "src/help/removed.cpp"] {
        files.scratch().put(name, crlf(traditional, "big5"));
    }
    files.rename("src", "old").unwrap();
    files.rename("old", "older").unwrap();
    files.remove("older/help/removed.cpp").unwrap();
    std::fs::create_dir_all(files.scratch().source.join("src/help")).unwrap();
    files.save("src/help/new.cpp", traditional).unwrap();
    assert_eq!(files.scratch().stored("src/help/new.cpp"), gbk(traditional));
    for name in ["src/help/kept.cpp", "src/help/removed.cpp"] {
        files.save(name, traditional.repeat(2)).unwrap();
        assert_eq!(files.scratch().stored(name), crlf(&traditional.repeat(2), "big5"), "{name}");
    }
}

#[test]
fn data_that_is_appended_in_short_records_is_stored_as_written() {
    let files = Bare::new(Scratch::new());
    let records: Vec<[u8; 8]> = (1..=60).map(|n| f64::from(n).sin().to_le_bytes()).collect();
    for first in 0..40 {
        let (name, records) = (format!("r{first}.bin"), &records[first..first + 20]);
        for (count, record) in records.iter().enumerate() {
            files.append(&name, record).unwrap();
            assert_eq!(files.read(&name).unwrap(), records[..=count].as_flattened(), "{name}");
        }
        assert_eq!(files.scratch().stored(&name), records.as_flattened());
    }
}

#[test]
fn a_new_log_patch_or_data_file_takes_additions_as_written() {
    let files = Bare::new(Scratch::new());
    let patch = b"diff --git a/a b/a\n@@ -1 +1 @@\n-\xCE\xC2\xB6\xC8\r\n+b\r\n";
    let cases: [(&str, [&[u8]; 2]); 5] = [
        ("progress.log", [b"1%\r", b"done\nnext\n"]),
        ("cut.log", [b"\xE6\xB8\xA9 \xE5\xBA", b"\xA6\n"]),
        ("two.patch", [patch, patch]),
        ("logo.png", [b"\x89PNG\r\n", b"\x1A\n\0\0\0\rIHDR\xFF\xFE\x81\n"]),
        ("records.xyz", [b"\xEE\r\t\x8FT\xED\xEA?", b"\xC3\xA9\n\xFF\0"]),
    ];
    for (name, parts) in cases {
        parts.iter().for_each(|part| files.append(name, part).unwrap());
        assert_eq!(files.scratch().stored(name), parts.concat(), "{name}");
    }
    files.scratch().put("progress.log", gbk(TEXT));
    files.append("progress.log", EDITED).unwrap();
    assert_eq!(files.scratch().stored("progress.log"), [gbk(TEXT), gbk(EDITED)].concat());
}

#[test]
fn a_write_that_cuts_an_old_character_fails_by_its_close() {
    let files = Bare::new(Scratch::new());
    let write =
        |file: &_| files.write(file, TEXT.find(|c: char| !c.is_ascii()).unwrap() as u64, b"X");
    assert_eq!(files.with("a.cpp", How::Update, write), Err(Failure::Refused));
    assert_eq!(files.scratch().stored("a.cpp"), gbk(TEXT));
}

#[test]
fn a_temporary_file_can_be_edited_before_it_is_renamed() {
    let files = Bare::new(Scratch::new());
    files.save("a.cpp.tmp", "int a;\n").unwrap();
    files.save("sedAb12Cd", EDITED).unwrap();
    files.rename("sedAb12Cd", "a.cpp.tmp").unwrap();
    files.rename("a.cpp.tmp", "a.cpp").unwrap();
    assert_eq!(files.scratch().stored("a.cpp"), gbk(EDITED));
}

#[test]
fn a_coding_line_counts_when_the_first_line_is_written_apart() {
    let (files, first, rest) =
        (Bare::new(Scratch::new()), "#!/usr/bin/python\n", "# coding: gbk\n# 温\n");
    let save = files.with("tool", How::Replace, |file| {
        files.write(file, 0, first.as_bytes())?;
        files.write(file, first.len() as u64, rest.as_bytes())
    });
    let expected = [first.as_bytes(), b"# coding: gbk\n# \xCE\xC2\n"].concat();
    assert_eq!((save, files.scratch().stored("tool")), (Ok(()), expected));
}

#[test]
fn a_long_extension_with_a_digit_is_no_temporary_name() {
    let files = Bare::new(Scratch::new());
    files.scratch().put("old.ps1xml", gbk(TEXT));
    files.save("new.ps1xml", EDITED).unwrap();
    assert_eq!(files.scratch().stored("new.ps1xml"), gbk(EDITED));
}

#[test]
fn a_copy_of_an_untranslated_file_keeps_its_bytes() {
    let (files, text) = (Bare::new(Scratch::new()), format!("{TEXT}// ✅\n"));
    files.scratch().put("node_modules/lib.cpp", &text);
    files.save("lib.cpp", files.view("node_modules/lib.cpp")).unwrap();
    assert_eq!(files.scratch().stored("lib.cpp"), text.as_bytes());
}

#[test]
fn utf16_that_is_written_as_it_is_stored_is_never_taken_for_its_own_view() {
    let files = Bare::new(Scratch::new());
    for (stored, is_own_view) in
        [(crlf(EDITED, "utf-16le"), false), (b"\x7FELF\0\0\0\x01".into(), true)]
    {
        let file = files.open("a.cpp", How::Replace).unwrap();
        files.write(&file, 0, &stored).unwrap();
        // Otherwise a reader that comes before the release would get the stored bytes.
        assert_eq!(files.overlay.stat_open(&file.0).unwrap().is_same_for_all, is_own_view);
        files.close(file).unwrap();
    }
}

#[test]
fn a_backup_brings_back_a_damaged_line() {
    let (files, damaged) = (Bare::new(Scratch::new()), [&gbk(TEXT)[..], b"// \xCE\r\n"].concat());
    files.scratch().put("a.bak", &damaged);
    files.save("a.cpp", files.view("a.bak")).unwrap();
    assert_eq!(files.scratch().stored("a.cpp"), damaged);
    files.scratch().put("modern.cpp", "// ✅\n");
    assert_eq!(files.save("a.cpp", files.view("modern.cpp")), Err(Failure::Refused));
}

#[test]
fn text_that_was_written_in_stored_form_takes_additions_in_its_format() {
    let files = Bare::new(Scratch::new());
    let line = "计算楼层净高，返回以毫米为单位的数值";
    for (name, label) in
        [("a.rc", "utf-16le"), ("a.log", "utf-16le"), ("README", "gbk"), ("a.dat", "gbk")]
    {
        files.save(name, crlf(&format!("{line}\n{line}"), label)).unwrap();
        files.append(name, "温度\n").unwrap();
        assert_eq!(
            files.scratch().stored(name),
            crlf(&format!("{line}\n{line}温度\n"), label),
            "{name}"
        );
    }
    files.save("NOTES", gbk(line)).unwrap();
    files.append("NOTES", "温度").unwrap();
    assert_eq!(files.scratch().stored("NOTES"), gbk(&format!("{line}温度")));
    files.scratch().put("short.dat", gbk("名称=温度\n单位=度"));
    assert_eq!(files.view("short.dat"), "名称=温度\n单位=度");
}

#[test]
fn an_edited_copy_keeps_its_format_under_a_new_name() {
    let files = Bare::new(Scratch::new());
    files.save("copy.tmp", files.view("a.cpp")).unwrap();
    files.save("sedAb12Cd", EDITED).unwrap();
    files.rename("sedAb12Cd", "copy.tmp").unwrap();
    files.rename("copy.tmp", "new.txt").unwrap();
    assert_eq!(files.scratch().stored("new.txt"), gbk(EDITED));
}
