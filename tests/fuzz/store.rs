//! The two laws, for any bytes in any charset under any edit.
#![no_main]

use utf8fs::detect::{Hints, detect};
use utf8fs::text::{Charset, Document, Encoding, Ending, Screen, store};

const LABELS: [&str; 12] = [
    "gbk",
    "gb18030",
    "big5",
    "shift_jis",
    "euc-jp",
    "euc-kr",
    "windows-1252",
    "cp437",
    "utf-8",
    "utf-8-sig",
    "utf-16le",
    "utf-32be",
];

libfuzzer_sys::fuzz_target!(|input: (u8, Vec<(u16, u8, &[u8])>, &[u8])| {
    let (choice, edits, stored) = input;
    let charset = match LABELS.get(usize::from(choice % 16)) {
        Some(label) => Some(label.parse::<Encoding>().unwrap().into()),
        None if choice % 16 == 12 => {
            Some(Charset { mixed_with: Some(Encoding::Utf8), ..Encoding::GBK.into() })
        }
        None => detect(stored, &Hints::default()).charset,
    };
    let Some(charset) = charset else { return };
    let base = Document::new(charset, stored.into());
    let ending = Some(base.endings().most_common().unwrap_or(Ending::CrLf));
    assert_eq!(base.lines().count(), base.view().split_inclusive('\n').count());
    assert_eq!(store(&base, base.view().as_bytes(), ending).unwrap().stored(), stored);

    // Unlike the view itself, a line put on top makes every old line go through the comparison.
    if base.view().contains('\n') && !base.view().starts_with('\u{FEFF}') {
        let grown = store(&base, format!("added\n{}", base.view()).as_bytes(), ending).unwrap();
        assert!(grown.stored().ends_with(charset.body(stored)));
    }

    let mut written = base.view().as_bytes().to_vec();
    for (at, removed, inserted) in edits {
        let at = usize::from(at) % (written.len() + 1);
        written.splice(at..written.len().min(at + usize::from(removed)), inserted.iter().copied());
    }
    _ = Screen::default().check(&base, &written, 0);
    let Ok(saved) = store(&base, &written, ending) else { return };
    assert_eq!(saved.charset().view(saved.stored()).0, saved.view());
    let is_stored_line = |line: &str| {
        base.lines().any(|(shown, old)| shown != line && old.content == line.as_bytes())
    };
    if let Ok(text) = std::str::from_utf8(&written)
        && !text.contains('\r')
        && !text.starts_with('\u{FEFF}')
        && !text.split('\n').any(is_stored_line)
    {
        assert_eq!(saved.view(), text);
    }
});
