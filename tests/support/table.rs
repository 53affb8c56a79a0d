//! What must hold however the overlay is reached. `save_table!` makes a test of each.

use super::files::{Failure, Files, How};
use super::patterns::Pattern;
use super::samples::{self, CODE, EDITED, TEXT, crlf, gbk};
use super::{eventually, names};

/// `$serve` turns a `Scratch` into something that implements `Files`.
#[macro_export]
macro_rules! save_table {
    ($serve:expr) => {
        $crate::save_table!($serve;
            every_sample_is_saved_exactly_in_every_way,
            a_refusal_loses_nothing_in_any_way,
            stored_bytes_are_not_converted_twice,
            a_copy_gets_the_bytes_of_its_original,
            new_files_follow_their_neighbours,
            appends_keep_the_format,
            binary_content_replaces_text_as_written,
            an_outside_edit_is_seen_and_never_overwritten,
        );
    };
    ($serve:expr; $($name:ident,)*) => {$(
        #[test]
        fn $name() {
            $crate::support::table::$name(&$serve($crate::support::Scratch::new()));
        }
    )*};
}

pub fn every_sample_is_saved_exactly_in_every_way(files: &impl Files) {
    let (scratch, samples) = (files.scratch(), samples::all());
    for pattern in Pattern::ALL {
        for sample in &samples {
            let name = format!("{pattern:?}/{}", sample.name);
            scratch.put(&name, &sample.stored);
            assert_eq!(files.size(&name), Ok(sample.view.len() as u64), "{name}");
            assert!(files.view(&name) == sample.view, "{name}");
            assert_eq!(
                pattern.save(files, &name, sample.edited_view().as_bytes()),
                Ok(()),
                "{name}"
            );
            assert!(scratch.stored(&name) == sample.edited_stored(), "{name}");
            assert!(files.view(&name) == sample.edited_view(), "{name}");
        }
        assert_eq!(
            names(&scratch.source.join(format!("{pattern:?}"))).len(),
            samples.len(),
            "{pattern:?}"
        );
    }
}

pub fn a_refusal_loses_nothing_in_any_way(files: &impl Files) {
    let scratch = files.scratch();
    for pattern in Pattern::ALL {
        let name = format!("src/{pattern:?}.cpp");
        scratch.put(&name, gbk(TEXT));
        let text = format!("{EDITED}// ✅ 完成\n");
        assert_eq!(pattern.save(files, &name, text.as_bytes()), Err(Failure::Refused), "{name}");
        assert_eq!(scratch.stored(&name), gbk(TEXT), "{name}");
        assert_eq!(files.view(&name), TEXT, "{name}");

        let refused = scratch.state().refusals().remove(0);
        assert!(refused.path.ends_with(&name), "{name}");
        assert_eq!(
            (refused.line, refused.character.as_deref()),
            (Some(5), Some("U+2705")),
            "{name}"
        );
        let kept = std::fs::read(&refused.kept).unwrap();
        assert!(kept.starts_with(format!("{EDITED}// ✅").as_bytes()), "{name}");

        assert_eq!(pattern.save(files, &name, EDITED.as_bytes()), Ok(()), "{name}");
        assert_eq!(scratch.stored(&name), gbk(EDITED), "{name}");
    }
    assert_eq!(files.save("src/new.cpp", "// ✅\n"), Err(Failure::Refused));
    eventually("the refused new file is gone", || !scratch.source.join("src/new.cpp").exists());
    assert_eq!(files.read("src/new.cpp"), Err(Failure::NotFound));
}

pub fn stored_bytes_are_not_converted_twice(files: &impl Files) {
    let scratch = files.scratch();
    files.save("a.cpp", format!("\u{FEFF}{}", EDITED.replace('\n', "\r\n"))).unwrap();
    assert_eq!((scratch.stored("a.cpp"), files.view("a.cpp")), (gbk(EDITED), EDITED.into()));
    for pattern in Pattern::ALL {
        for sample in samples::all() {
            let name = format!("{pattern:?}/{}", sample.name);
            scratch.put(&name, sample.edited_stored());
            assert_eq!(pattern.save(files, &name, &sample.stored), Ok(()), "{name}");
            assert!(scratch.stored(&name) == sample.stored, "{name}");
            assert!(files.view(&name) == sample.view, "{name}");
        }
    }
}

pub fn a_copy_gets_the_bytes_of_its_original(files: &impl Files) {
    let scratch = files.scratch();
    for sample in samples::all() {
        scratch.put(&format!("samples/{}", sample.name), &sample.stored);
        for copy in [format!("src/copy_{}", sample.name), format!("src/{}.md", sample.name)] {
            let view = files.read(&format!("samples/{}", sample.name)).unwrap();
            assert_eq!(Pattern::InPieces.save(files, &copy, &view), Ok(()), "{copy}");
            assert!(scratch.stored(&copy) == sample.stored, "{copy}");
            assert!(files.view(&copy) == sample.view, "{copy}");
        }
    }
    // A backup that is put back restores even the bytes of lines that were deleted meanwhile.
    let name = "samples/cut_character.cpp";
    let before = scratch.stored(name);
    files.save("samples/backup", files.read(name).unwrap()).unwrap();
    files.save(name, CODE).unwrap();
    files.rename("samples/backup", name).unwrap();
    assert_eq!(scratch.stored(name), before);
}

pub fn new_files_follow_their_neighbours(files: &impl Files) {
    let scratch = files.scratch();
    for pattern in [
        Pattern::InPlace,
        Pattern::InPieces,
        Pattern::ByNamedTemporary,
        Pattern::ByAnonymousTemporary,
    ] {
        for (extension, stored) in [("h", gbk(EDITED)), ("md", EDITED.into()), ("bat", gbk(EDITED))]
        {
            let name = format!("src/{pattern:?}.{extension}");
            // Another text each time, or it would be a copy of the last.
            let (mark, stored_mark) = (
                format!("{name}\n"),
                format!("{name}{}\n", if extension == "md" { "" } else { "\r" }),
            );
            pattern.save(files, &name, format!("{EDITED}{mark}").as_bytes()).unwrap();
            assert_eq!(scratch.stored(&name), [stored, stored_mark.into()].concat(), "{name}");
        }
    }
    scratch.put("src/unix.cpp", CODE);
    files.save("src/unix.cpp", TEXT.replace('\n', "\r\n")).unwrap();
    assert_eq!(scratch.stored("src/unix.cpp"), gbk(TEXT));
    // In GBK, this is also `©` in UTF-8.
    scratch.put("src/ascii.cpp", gbk(CODE));
    files.save("src/ascii.cpp", format!("{CODE}// 漏\n")).unwrap();
    assert_eq!(scratch.stored("src/ascii.cpp"), gbk(&format!("{CODE}// 漏\n")));
    assert_eq!(files.view("src/ascii.cpp"), format!("{CODE}// 漏\n"));
}

pub fn appends_keep_the_format(files: &impl Files) {
    let scratch = files.scratch();
    for (label, bom) in
        [("gbk", &b""[..]), ("utf-16le", b"\xFF\xFE"), ("utf-8", b"\xEF\xBB\xBF"), ("utf-8", b"")]
    {
        for repeats in [1, 2000] {
            let (name, mut text) =
                (format!("{label}-{}-{repeats}.cpp", bom.len()), TEXT.repeat(repeats));
            scratch.put(&name, [bom, &crlf(&text, label)].concat());
            for addition in
                ["// 追加的一行\n", "no ending", " 然后是结尾\n", "// 目录\n", "last\r\n"]
            {
                files.append(&name, addition).unwrap();
                text += &addition.replace('\r', "");
                assert!(
                    scratch.stored(&name) == [bom, &crlf(&text, label)].concat(),
                    "{name}: {addition}"
                );
                assert_eq!(files.size(&name), Ok(text.len() as u64), "{name}: {addition}");
                assert!(files.view(&name) == text, "{name}: {addition}");
            }
        }
    }
    let before = scratch.stored("gbk-0-2000.cpp");
    assert_eq!(files.append("gbk-0-2000.cpp", "ok\n✅\n"), Err(Failure::Refused));
    assert!(scratch.stored("gbk-0-2000.cpp") == before);
    assert_eq!(scratch.state().refusals()[0].line, Some(6006));
}

pub fn binary_content_replaces_text_as_written(files: &impl Files) {
    let (scratch, binary) = (
        files.scratch(),
        [&b"\0\x01\x02\r\n\xFF".repeat(500)[..], "完成 ✅\n".as_bytes()].concat(),
    );
    for pattern in Pattern::ALL {
        let name = format!("src/{pattern:?}.cpp");
        scratch.put(&name, gbk(&TEXT.repeat(100)));
        assert_eq!(pattern.save(files, &name, &binary), Ok(()), "{name}");
        assert!(scratch.stored(&name) == binary && files.read(&name).unwrap() == binary, "{name}");
    }
    // One NUL in an edit does not make the lines around it binary.
    files.save("a.cpp", format!("{TEXT}\0\n")).unwrap();
    assert_eq!(scratch.stored("a.cpp"), gbk(&format!("{TEXT}\0\n")));
}

pub fn an_outside_edit_is_seen_and_never_overwritten(files: &impl Files) {
    let scratch = files.scratch();
    for round in 0..50 {
        let text = format!("{}// {round:04}\n", TEXT.repeat(1 + round / 2 % 3));
        scratch.put("a.cpp", gbk(&text));
        assert_eq!(files.view("a.cpp"), text);
    }
    let outcome = files.with("a.cpp", How::Append, |file| {
        files.write(file, 0, "// 追加\n".as_bytes())?;
        scratch.put("a.cpp", gbk(EDITED));
        Ok(())
    });
    assert_eq!((outcome, scratch.stored("a.cpp")), (Ok(()), gbk(&format!("{EDITED}// 追加\n"))));

    for is_outside_first in [true, false] {
        scratch.put("a.cpp", gbk(TEXT));
        let outcome = files.with("a.cpp", How::Update, |file| {
            is_outside_first.then(|| scratch.put("a.cpp", gbk(EDITED)));
            files.write(file, 0, b"##")?;
            scratch.put("a.cpp", gbk(EDITED));
            files.close_duplicate(file)
        });
        assert_eq!((outcome, scratch.stored("a.cpp")), (Err(Failure::Conflict), gbk(EDITED)));
    }
}
