//! The two laws, and the exactness of edits, for every family of encodings.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use utf8fs::text::{Cause, Charset, Document, Encoding, Ending, Screen, store};

fn charsets() -> Vec<Charset> {
    let labels = "gbk gb18030 big5 shift_jis euc-jp euc-kr windows-1252 windows-1251 windows-874 \
                  koi8-r cp437 cp850 utf-8 utf-8-sig utf-16le utf-16be utf-32le utf-32be";
    let mut all: Vec<Charset> = labels.split(' ').map(|label| label.parse().unwrap()).collect();
    all.push(Encoding::Utf16Le.into());
    all.push(Charset { encoding: Encoding::GBK, bom: true, mixed_with: None });
    all.push(Charset { encoding: Encoding::GBK, bom: false, mixed_with: Some(Encoding::Utf8) });
    all.push(Charset { encoding: Encoding::Utf8, bom: false, mixed_with: Some(Encoding::BIG5) });
    all
}

const WORDS: &[&str] =
    &["a", "x = 1;", " ", "}", "\n", "\n", "中", "温度", "é", "Ж", "かな", "한", "≒"];

/// Text, every kind of ending, and bytes that are odd in some encoding.
fn documents() -> impl Strategy<Value = Document> {
    let odd: &[&[u8]] = &[
        b"\x81",
        b"\xFF",
        b"\xA3\xA0",
        b"\x87\x90",
        b"\xF9\xFA",
        b"\x88\x62",
        b"\x81\x30",
        b"\x3D\xD8",
        b"\xEF\xBB\xBF",
    ];
    let piece = prop_oneof![
        6 => select(WORDS).prop_map(Ok),
        3 => select(&["\r\n", "\r\n", "\r", "\r\r\n"][..]).prop_map(Ok),
        1 => select(odd).prop_map(|bytes| Err(bytes.to_vec())),
        1 => vec(any::<u8>(), 1..5).prop_map(Err),
    ];
    (select(charsets()), vec(piece, 0..40)).prop_map(|(charset, pieces)| {
        let mut stored = Document::empty(charset).stored().to_vec();
        for piece in pieces {
            match piece {
                Ok(text) => charset.encoding.encode(text, &mut stored).unwrap_or_default(),
                Err(bytes) => stored.extend(bytes),
            }
        }
        Document::new(charset, stored)
    })
}

fn save(base: &Document, text: &str) -> Result<Document, utf8fs::text::Refusal> {
    store(base, text.as_bytes(), Some(base.endings().most_common().unwrap_or(Ending::CrLf)))
}

fn has_lf_endings(text: &str) -> bool {
    !text.contains("\r\n")
        && (text.contains('\n') || !text.contains('\r'))
        && !text.starts_with('\u{FEFF}')
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_global_rejects: 100_000,
        ..ProptestConfig::default()
    })]

    #[test]
    fn storing_the_view_gives_the_bytes_back(base in documents()) {
        prop_assert_eq!(save(&base, base.view()), Ok(base.clone()));
    }

    #[test]
    fn accepted_text_reads_back(
        base in documents(),
        edits in vec((any::<Index>(), 0..4usize, select(WORDS)), 1..5),
    ) {
        let mut characters: Vec<char> = base.view().chars().collect();
        for (at, removed, word) in edits {
            let at = at.index(characters.len() + 1);
            characters.splice(at..characters.len().min(at + removed), word.chars());
        }
        let text: String = characters.into_iter().collect();
        prop_assume!(has_lf_endings(&text));
        match save(&base, &text) {
            Ok(saved) => {
                prop_assert_eq!(saved.charset().view(saved.stored()).0, text.clone());
                // The early check never refuses what can be stored, however the writes fall.
                let mut screen = Screen::default();
                for end in 1..=text.len() {
                    prop_assert_eq!(screen.check(&base, &text.as_bytes()[..end], end - 1), Ok(()));
                }
            }
            Err(refusal) => prop_assert!(
                base.malformed() > 0
                    || base.charset().mixed_with.is_some()
                    || matches!(refusal.cause, Cause::Unmappable(c) if !refusal.encoding.holds(c)),
                "{refusal}"
            ),
        }
    }

    #[test]
    fn adding_a_line_and_taking_it_out_changes_nothing(base in documents(), at: Index) {
        let mut lines: Vec<&str> = base.view().split_inclusive('\n').collect();
        prop_assume!(!lines.is_empty());
        lines.insert(at.index(lines.len()), "added\n");
        let grown = save(&base, &lines.concat()).unwrap();
        prop_assert_eq!(save(&grown, base.view()), Ok(base.clone()));
    }

    #[test]
    fn shuffled_lines_keep_their_bytes(base in documents(), order in vec(any::<Index>(), 8)) {
        let mut lines: Vec<&str> = base.view().split_inclusive('\n').collect();
        let movable = base.view().matches('\n').count();
        prop_assume!(movable > 1 && !base.view().contains('\u{FEFF}'));
        for pair in order.chunks(2) {
            lines.swap(pair[0].index(movable), pair[1].index(movable));
        }
        let sorted = |document: &Document| {
            let mut lines: Vec<_> = document.lines().map(|l| [l.1.content, l.1.ending].concat()).collect();
            lines.sort();
            lines
        };
        let saved = save(&base, &lines.concat()).unwrap();
        prop_assume!(saved.charset() == base.charset());
        prop_assert_eq!(sorted(&saved), sorted(&base));
    }

    #[test]
    fn indenting_a_line_keeps_its_bytes(base in documents(), at: Index) {
        let mut lines: Vec<String> = base.view().split_inclusive('\n').map(Into::into).collect();
        prop_assume!(!lines.is_empty() && base.charset().mixed_with.is_none());
        let at = at.index(lines.len());
        lines[at].insert(0, '\t');
        let saved = save(&base, &lines.concat()).unwrap();
        let unit = base.charset().encoding.lf().len();
        for (index, (old, new)) in base.lines().zip(saved.lines()).enumerate() {
            prop_assert_eq!(&new.1.content[if index == at { unit } else { 0 }..], old.1.content);
            prop_assert_eq!(new.1.ending, old.1.ending);
        }
    }

    #[test]
    fn any_written_bytes_are_stored_or_refused(base in documents(), other in documents()) {
        if let Ok(saved) = store(&base, other.stored(), Some(Ending::CrLf)) {
            prop_assert!(saved.malformed() == 0 || base.malformed() > 0);
        }
    }
}
