//! What a save leaves behind when it fails or is cut short.

use std::fs;
use std::path::Path;

use utf8fs::state::{Intent, RefusedSave};
use utf8fs::text::Encoding;

use crate::sample::Sample;

/// Recovers from the death of a process that was changing `a.c`.
fn recover_from(sample: &Sample, intent: Intent<'_>) {
    let mut journal = sample.state().new_journal().unwrap();
    journal.note(&sample.root, Path::new("a.c"), intent).unwrap();
    journal.abandon();
    sample.open().recover();
}

#[test]
fn the_original_of_a_damaged_file_outlasts_any_number_of_refusals() {
    let sample = Sample::empty();
    sample.write("a.c", "changed since");
    recover_from(&sample, Intent::Rewrite { offset: 0, old: b"original", new: b"new" });
    let state = sample.state();
    for _ in 0..502 {
        state.keep_refused(RefusedSave::default(), b"text").unwrap();
    }
    let refusals = state.refusals();
    assert_eq!(refusals.len(), 501);
    assert!(refusals[500].is_damage());
    assert_eq!(fs::read(&refusals[500].kept).unwrap(), b"original");
}

#[test]
fn a_cut_append_that_another_program_has_followed_is_left_alone() {
    let sample = Sample::empty();
    sample.write("a.c", "old\nneother\n");
    recover_from(&sample, Intent::Rewrite { offset: 4, old: b"", new: b"new\n" });
    assert_eq!(sample.stored("a.c"), b"old\nneother\n");
    assert_eq!(sample.state().refusals(), []);
}

#[test]
fn a_failed_conversion_leaves_the_remembered_format() {
    for wanted in [Encoding::Utf8, Encoding::Cp437] {
        let (sample, path) = (Sample::empty(), Path::new("a.c"));
        let project = sample.open();
        project.edit(path, None).unwrap().save("café\n", Some(Encoding::Cp850.into())).unwrap();
        let edit = project.edit(path, None).unwrap();
        sample.write(path, b"un caf\x82\n");
        edit.save("déjà vu, ça va\n", Some(wanted.into())).unwrap_err();

        let found = sample.state().remembered_format(
            &sample.root,
            &sample.root.join(path),
            b"un caf\x82\n",
        );
        assert_eq!(found.map(|found| found.charset.encoding), Some(Encoding::Cp850), "{wanted}");
    }
}

#[test]
#[cfg(unix)]
fn an_append_while_an_edit_opens_the_file_is_read_or_fails_the_save() {
    use std::io::Write;
    use std::sync::Barrier;

    let (sample, path) = (Sample::empty(), Path::new("a.c"));
    let project = sample.open();
    for round in 0..400 {
        sample.write("a.c", "old\n");
        let mut file = fs::File::options().append(true).open(sample.root.join(path)).unwrap();
        let start = Barrier::new(2);
        let pause = |turns| (0..turns).for_each(|_| std::hint::spin_loop());
        let edit = std::thread::scope(|scope| {
            scope.spawn(|| {
                start.wait();
                pause(round % 40 * 40);
                file.write_all(b"added\n").unwrap();
            });
            start.wait();
            project.edit(path, None).unwrap()
        });
        let text = edit.document().unwrap().view().replace("old", "new");
        if text == "new\n" {
            assert!(edit.save(&text, None).is_err(), "round {round}");
            assert_eq!(sample.stored("a.c"), b"old\nadded\n");
        } else {
            assert_eq!(text, "new\nadded\n");
        }
    }
}
