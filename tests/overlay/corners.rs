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
fn a_file_that_has_become_ascii_with_lf_takes_endings_as_written() {
    let files = Bare::new(Scratch::new());
    files.scratch().put("a.cpp", [&b"x\n"[..], &gbk(TEXT)].concat());
    files.save("a.cpp", "x\n").unwrap();
    files.save("a.cpp", [&b"x\n"[..], &gbk(EDITED)].concat()).unwrap();
    assert_eq!(files.scratch().stored("a.cpp"), [&b"x\n"[..], &gbk(EDITED)].concat());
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
