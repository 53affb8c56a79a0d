//! Turns an edited view back into stored bytes, changing no more of them than the edit did.

use std::ops::Range;

use memchr::{memchr, memrchr};

use super::align::common_ends;
use super::change::Change;
use super::lines::{fold_endings, has_cr_ending, split_view};
use super::mojibake::Removed;
use super::origins::Origin;
use super::refusal::line_after;
use super::written::Written;
use super::{Cause, Charset, Document, Encoding, Ending, Refusal};

/// The document that `base` becomes when a program writes `written` in place of its view.
///
/// New lines end like their neighbours, or with `ending` if they have none. Without an `ending`,
/// which suits only a base that has no endings but LF, all endings are stored as written.
pub fn store(base: &Document, written: &[u8], ending: Option<Ending>) -> Result<Document, Refusal> {
    if written == base.view().as_bytes() {
        return Ok(base.clone());
    }
    let charset = base.charset();
    let mut written = Written::read(base, written)?;
    if let Some(ending) = ending {
        written.fold_endings(ending == Ending::Cr);
    }
    let (stored, rebuilt) =
        splice(base, &written, ending.unwrap_or(Ending::Lf).bytes(charset.encoding))?;
    if rebuilt.reads_back(base, &stored, &written.text) {
        return Ok(Document::with_view(charset, stored, written.text.into_owned()));
    }

    let gains_bom = charset == Encoding::Utf8.into()
        && stored.starts_with(Encoding::Utf8.bom())
        && !base.stored().starts_with(Encoding::Utf8.bom());
    let expected = &written.text[if gains_bom { Encoding::Utf8.bom().len() } else { 0 }..];
    let result = Document::new(Charset { bom: charset.bom || gains_bom, ..charset }, stored);
    if has_cr_ending(expected.as_bytes()) {
        verify(result, &fold_endings(expected.to_owned()))
    } else {
        verify(result, expected)
    }
}

/// Where the rebuilt lines are, in the stored bytes and in the text.
struct Rebuilt {
    stored: Range<usize>,
    text: Range<usize>,
}

impl Rebuilt {
    /// Whether decoding these lines alone shows that all of `stored` reads back as `text`. The
    /// other lines are those of `base`, and a whole line reads the same wherever it is.
    fn reads_back(&self, base: &Document, stored: &[u8], text: &str) -> bool {
        let (charset, lines) = (base.charset(), &stored[self.stored.clone()]);
        let follows_lf =
            self.text.start > 0 && stored[..self.stored.start].ends_with(charset.encoding.lf());
        let is_apart = lines.ends_with(charset.encoding.lf())
            && lines.len().is_multiple_of(charset.encoding.lf().len());
        let reads_as =
            |(view, malformed): (String, usize)| view == text[self.text.clone()] && malformed == 0;
        base.malformed() == 0
            && follows_lf
            && is_apart
            && reads_as(Charset { bom: false, ..charset }.view(lines))
    }
}

/// The last guard: whatever went before, the result must read back as the text.
fn verify(result: Document, expected: &str) -> Result<Document, Refusal> {
    if result.view() == expected {
        return Ok(result);
    }
    let (common, _) = common_ends(result.view().as_bytes(), expected.as_bytes());
    let (before, rest) = expected.split_at(expected.floor_char_boundary(common));
    let character = rest.chars().next().unwrap_or(char::REPLACEMENT_CHARACTER);
    Err(Refusal::of_character(line_after(before.as_bytes()), character, result.charset().encoding))
}

/// Copies the stored lines before the first change and after the last, and rebuilds those between.
fn splice(
    base: &Document,
    written: &Written<'_>,
    default_ending: &[u8],
) -> Result<(Vec<u8>, Rebuilt), Refusal> {
    let (charset, old_view, new_view) = (base.charset(), base.view(), &*written.text);
    let (head, tail) = common_lines(old_view.as_bytes(), new_view.as_bytes());
    let first_line = line_after(&old_view.as_bytes()[..head]);

    let mut lines = charset.lines(base.stored());
    let line_before = first_line.checked_sub(2).and_then(|index| lines.nth(index));
    let stored_head = &base.stored()[..base.stored().len() - lines.rest().len()];
    let old = split_view(&old_view[head..old_view.len() - tail]).zip(lines.by_ref()).collect();
    let stored_tail = lines.rest();

    let new_text = &new_view[head..new_view.len() - tail];
    let change = Change::new(charset, old, split_view(new_text).collect());
    let is_added = |index: &usize| !matches!(change.origins[*index], Origin::Kept(_));
    let added: Vec<&str> = (0..change.new.len()).filter(is_added).map(|i| change.new[i]).collect();
    let mut removed = Removed::new(change.removed.iter().map(|&index| change.old[index].0), &added);

    // At the top, a new line ends like the first one after it, or like those it replaces.
    let neighbours = (line_before.into_iter())
        .chain((0..change.new.len()).filter_map(|index| change.source(index)))
        .chain(lines.next())
        .chain(change.old.iter().map(|old| old.1));
    let mut ending = neighbours.map(|l| l.ending).find(|e| !e.is_empty()).unwrap_or(default_ending);

    let mut stored =
        Vec::with_capacity(stored_head.len() + new_text.len() * 9 / 8 + stored_tail.len());
    stored.extend_from_slice(stored_head);
    for (index, (&text, &origin)) in change.new.iter().zip(&change.origins).enumerate() {
        let source = change.source(index);
        let encoding = change.encoding_after(source);
        if let (Origin::Kept(_), Some(line)) = (origin, source) {
            stored.extend_from_slice(line.content);
        } else {
            let (start, line) = (stored.len(), first_line + index);
            match written.stored_form.get(text) {
                Some(bytes) => stored.extend_from_slice(bytes),
                None => (change.encode(index, encoding, &mut stored))
                    .map_err(|character| Refusal::of_character(line, character, encoding))?,
            }
            if let Some(first) = text.chars().find(|c| !c.is_ascii())
                && let Some(encoding) = charset.legacy()
                && stored[start..] != *text.as_bytes()
                && removed.is_garbled_as(text, &stored[start..])
            {
                return Err(Refusal { line, cause: Cause::Mojibake(first), encoding });
            }
        }
        ending = source.map(|line| line.ending).filter(|own| !own.is_empty()).unwrap_or(ending);
        if index + 1 < change.new.len() || new_text.ends_with('\n') {
            stored.extend_from_slice(ending);
        }
    }
    let rebuilt =
        Rebuilt { stored: stored_head.len()..stored.len(), text: head..new_view.len() - tail };
    stored.extend_from_slice(stored_tail);
    Ok((stored, rebuilt))
}

/// The lengths of the whole lines that two texts share at their start and at their end.
pub(super) fn common_lines(old: &[u8], new: &[u8]) -> (usize, usize) {
    let head = memrchr(b'\n', &old[..common_ends(old, new).0]).map_or(0, |at| at + 1);
    let (old, new) = (&old[head..], &new[head..]);
    let shorter = old.len().min(new.len());
    // Cut to one length, the common start no longer hides a longer common end.
    let (prefix, suffix) = common_ends(&old[old.len() - shorter..], &new[new.len() - shorter..]);
    let suffix = if prefix == shorter { shorter } else { suffix };
    let starts_line = |text: &[u8]| text.len() == suffix || text[text.len() - suffix - 1] == b'\n';
    if starts_line(old) && starts_line(new) {
        return (head, suffix);
    }
    (head, memchr(b'\n', &old[old.len() - suffix..]).map_or(0, |at| suffix - at - 1))
}
