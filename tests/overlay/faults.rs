//! Unlucky orders of events, each of which could cost bytes.

use std::fs;
use utf8fs::overlay::End;

use crate::bare::Bare;
use crate::support::files::{Failure, Files, How};
use crate::support::model::MoreFiles;
use crate::support::patterns::Pattern;
use crate::support::samples::{self, EDITED, TEXT, gbk};
use crate::support::{Scratch, names};

fn served() -> Bare {
    Bare::new(Scratch::new())
}

#[test]
fn the_format_outlives_any_two_saves_in_a_row() {
    let files = served();
    let sample = samples::all().into_iter().find(|s| s.name == "sjis_duplicates.cpp").unwrap();
    for first in Pattern::ALL {
        for second in Pattern::ALL {
            let name = format!("src/{first:?}{second:?}.cpp");
            files.scratch().put(&name, &sample.stored);
            first.save(&files, &name, sample.view.replace("b = 2", "b = 7").as_bytes()).unwrap();
            second.save(&files, &name, sample.edited_view().as_bytes()).unwrap();
            assert!(files.scratch().stored(&name) == sample.edited_stored(), "{name}");
        }
    }
}

#[test]
fn a_new_file_that_is_set_aside_and_put_back_keeps_its_bytes() {
    let files = served();
    for (name, aside) in [("b.cpp", "b.cpp.bak"), ("c.cpp", "c.cpp~"), ("a.cpp", "old")] {
        _ = files.remove(name);
        files.save(name, EDITED).unwrap();
        files.rename(name, aside).unwrap();
        files.rename(aside, name).unwrap();
        assert_eq!(files.scratch().stored(name), gbk(EDITED), "{aside}");
    }
}

#[test]
fn a_rename_converts_no_other_link_of_a_new_file() {
    let files = served();
    files.save("b.cpp", EDITED).unwrap();
    files.link("b.cpp", "c.cpp").unwrap();
    files.rename("b.cpp", "notes.md").unwrap();
    assert_eq!(files.scratch().stored("c.cpp"), gbk(EDITED));
}

#[test]
fn a_refusal_after_a_rename_goes_back_no_further_than_the_rename() {
    let files = served();
    let outcome = files.with("copy.cpp", How::Replace, |file| {
        files.write(file, 0, &files.read("a.cpp")?)?;
        files.rename("copy.cpp", "a.cpp")?;
        files.write(file, TEXT.len() as u64, "✅\n".as_bytes())
    });
    assert_eq!((outcome, files.scratch().stored("a.cpp")), (Err(Failure::Refused), gbk(TEXT)));
}

#[test]
fn a_cut_character_waits_for_its_rest_across_a_close_and_a_rename() {
    let files = served();
    let (first, rest) = "// 楼层\n".as_bytes().split_at(4);
    files.scratch().put("plain.cpp", TEXT);
    let appended = files.with("plain.cpp", How::Append, |file| {
        files.write(file, 0, first)?;
        files.close_duplicate(file)?;
        files.write(file, 0, rest)
    });
    assert_eq!((appended, files.view("plain.cpp")), (Ok(()), format!("{TEXT}// 楼层\n")));

    let renamed = files.with("new.cpp", How::Replace, |file| {
        files.write(file, 0, &[EDITED.as_bytes(), first].concat())?;
        files.rename("new.cpp", "a.cpp")?;
        files.write(file, (EDITED.len() + first.len()) as u64, rest)
    });
    assert_eq!(renamed, Ok(()));
    assert_eq!(files.scratch().stored("a.cpp"), gbk(&format!("{EDITED}// 楼层\n")));
}

#[test]
fn a_descriptor_that_has_saved_does_not_overwrite_a_later_outside_change() {
    let files = served();
    let outcome = files.with("a.cpp", How::Replace, |file| {
        files.write(file, 0, TEXT.as_bytes())?;
        files.sync(file)?;
        files.scratch().put("a.cpp", gbk(EDITED));
        files.write(file, 0, b"##")
    });
    assert_eq!((outcome, files.scratch().stored("a.cpp")), (Err(Failure::Conflict), gbk(EDITED)));
}

#[test]
fn lines_that_nobody_wrote_are_not_converted_by_a_move_out_of_translation() {
    let files = served();
    fs::create_dir(files.scratch().source.join("node_modules")).unwrap();
    let outcome = files.with("a.cpp", How::Update, |file| {
        files.truncate(file, TEXT.len() as u64 - 1)?;
        files.rename("a.cpp", "node_modules/a.cpp")
    });
    let expected = gbk(if outcome.is_ok() { TEXT.trim_end() } else { TEXT });
    assert_eq!(files.scratch().stored("node_modules/a.cpp"), expected);
}

#[test]
fn nothing_is_changed_after_the_overlay_has_finished() {
    let files = served();
    let emptied = files.open("a.cpp", How::Replace).unwrap();
    let idle = files.open("src/part0.cpp", How::Update).unwrap();
    let before = files.scratch().stored("src/part0.cpp");
    files.overlay.finish(End::Unmounted);
    for file in [emptied, idle] {
        assert!(files.write(&file, 0, b"##").is_err());
        _ = files.close(file);
    }
    assert!(files.save("new.cpp", TEXT).is_err() && files.remove("a.cpp").is_err());
    assert_eq!(names(&files.scratch().source), ["a.cpp", "src"]);
    assert_eq!(files.scratch().stored("a.cpp"), gbk(TEXT));
    assert_eq!(files.scratch().stored("src/part0.cpp"), before);
}

#[test]
fn recovery_keeps_the_old_bytes_of_a_file_that_has_lost_the_name() {
    let scratch = Scratch::new();
    let (old, new) = (&gbk(TEXT)[..], &gbk(EDITED)[..]);
    let mut journal = scratch.state().new_journal().unwrap();
    let intent = utf8fs::state::Intent::Rewrite { offset: 0, old, new };
    journal.note(&scratch.source, "unlinked.cpp".as_ref(), intent).unwrap();
    journal.abandon();
    let files = Bare::new(scratch);
    assert_eq!(fs::read(&files.scratch().state().refusals()[0].kept).unwrap(), old);
}

#[test]
fn finishing_saves_additions_but_only_keeps_half_a_text() {
    let files = served();
    files.scratch().put("b.cpp", gbk(TEXT));
    files.write(&files.open("a.cpp", How::Replace).unwrap(), 0, b"// half").unwrap();
    files.write(&files.open("b.cpp", How::Append).unwrap(), 0, b"// more").unwrap();
    files.overlay.finish(End::Requested);
    assert_eq!(files.scratch().stored("a.cpp"), gbk(TEXT));
    assert_eq!(fs::read(&files.scratch().state().refusals()[0].kept).unwrap(), b"// half");
    assert_eq!(files.scratch().stored("b.cpp"), gbk(&format!("{TEXT}// more")));
}

#[test]
fn a_temporary_file_that_was_left_behind_can_be_used_again() {
    let files = served();
    files.scratch().put("a.cpp.tmp", "half of an earlier save");
    files.save("a.cpp.tmp", EDITED).unwrap();
    files.rename("a.cpp.tmp", "a.cpp").unwrap();
    assert_eq!(files.scratch().stored("a.cpp"), gbk(EDITED));
}

#[cfg(unix)]
#[test]
fn a_file_that_cannot_be_read_is_not_emptied_after_the_failed_write() {
    let files = served();
    files.scratch().put("ascii.cpp", "int a;\n");
    let file = files.open("ascii.cpp", How::Update).unwrap();
    let (source, away) = (&files.scratch().source, files.scratch().top.join("away"));
    fs::write(source.join("ascii.cpp"), "int b;\n").unwrap();
    fs::rename(source, &away).unwrap();
    assert!(files.write(&file, 0, b"int c;\n").is_err());
    fs::rename(away, source).unwrap();
    assert!(files.truncate(&file, 0).and(files.close(file)).is_err());
    assert_eq!(files.scratch().stored("ascii.cpp"), b"int b;\n");
}

#[test]
fn a_new_link_after_an_append_is_no_outside_change() {
    let files = served();
    files.scratch().put("a.cpp", gbk(&TEXT.repeat(200)));
    let outcome = files.with("a.cpp", How::Update, |file| {
        files.append("a.cpp", EDITED)?;
        let source = &files.scratch().source;
        fs::hard_link(source.join("a.cpp"), source.join("b.cpp")).unwrap();
        files.truncate(file, TEXT.len() as u64)
    });
    assert_eq!((outcome, files.scratch().stored("a.cpp")), (Ok(()), gbk(TEXT)));
}

#[test]
fn the_format_outlives_two_emptyings_through_one_descriptor() {
    let (files, stored) = (served(), samples::crlf(TEXT, "utf-8"));
    files.scratch().put("b.cpp", &stored);
    let outcome = files.with("b.cpp", How::Replace, |file| {
        files.sync(file)?;
        files.write(file, 0, EDITED.as_bytes())?;
        files.close_duplicate(file)?;
        files.truncate(file, 0)
    });
    outcome.and_then(|()| files.save("b.cpp", TEXT)).unwrap();
    assert_eq!(files.scratch().stored("b.cpp"), stored);
}

// Wine cannot rename over a file that is open.
#[cfg(unix)]
#[test]
fn an_emptied_file_keeps_its_format_for_a_descriptor_that_outlives_its_name() {
    let (files, stored) = (served(), samples::crlf(TEXT, "utf-8"));
    files.scratch().put("b.cpp", &stored);
    let outcome = files.with("b.cpp", How::Update, |file| {
        files.link("b.cpp", "c.cpp")?;
        let emptier = files.open("b.cpp", How::Replace)?;
        files.rename("a.cpp", "b.cpp")?;
        files.close(emptier)?;
        files.write(file, 0, TEXT.as_bytes())
    });
    assert_eq!((outcome, files.scratch().stored("c.cpp")), (Ok(()), stored));
}
