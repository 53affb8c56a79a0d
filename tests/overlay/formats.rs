//! Which format a new, copied or renamed file gets.

use crate::bare::Bare;
use crate::support::Scratch;
use crate::support::files::{Failure, Files, How};
use crate::support::samples::{EDITED, TEXT, crlf, gbk};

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
fn a_longer_extension_is_no_backup() {
    let (files, traditional) =
        (Bare::new(Scratch::new()), "// 讀取設定檔案，並且在畫面上顯示功能選單的內容\n");
    files.scratch().put("src/n.cpp", crlf(traditional, "big5"));
    files.save("src/n.c", traditional.repeat(2)).unwrap();
    files.rename("src/n.c", "src/n.cpp").unwrap();
    assert_eq!(files.scratch().stored("src/n.cpp"), crlf(&traditional.repeat(2), "big5"));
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
fn a_backup_brings_back_a_damaged_line() {
    let (files, damaged) = (Bare::new(Scratch::new()), [&gbk(TEXT)[..], b"// \xCE\r\n"].concat());
    files.scratch().put("a.bak", &damaged);
    files.save("a.cpp", files.view("a.bak")).unwrap();
    assert_eq!(files.scratch().stored("a.cpp"), damaged);
    files.scratch().put("modern.cpp", "// ✅\n");
    assert_eq!(files.save("a.cpp", files.view("modern.cpp")), Err(Failure::Refused));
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

#[test]
fn a_doubtful_file_follows_neighbours_that_come_after_it() {
    let (files, short) = (Bare::new(Scratch::empty()), "// 捲\n");
    files.scratch().put("short.cpp", crlf(short, "big5"));
    assert_ne!(files.view("short.cpp"), short);
    for index in 0..9 {
        let text = "// 讀取設定檔案，並且在畫面上顯示功能選單的內容\n";
        files.scratch().put(&format!("{index}.cpp"), crlf(text, "big5"));
    }
    crate::support::eventually("the new reading", || files.view("short.cpp") == short);
}
