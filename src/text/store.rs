//! Turns an edited view back into stored bytes, changing no more of them than the edit did.

use foldhash::HashMap;
use memchr::{memchr, memrchr};

use super::align::common_ends;
use super::lines::{fold_endings, has_cr_ending, split_view};
use super::mojibake::Removed;
use super::odd_bytes::{self, Odd, Spare};
use super::origins::{self, Hunk, Origin};
use super::refusal::line_after;
use super::written::Written;
use super::{Cause, Charset, Document, Encoding, Ending, Line, Refusal};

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
    let stored = splice(base, &written, ending.unwrap_or(Ending::Lf).bytes(charset.encoding))?;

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
) -> Result<Vec<u8>, Refusal> {
    let (charset, old_view, new_view) = (base.charset(), base.view(), &*written.text);
    let (head, tail) = common_lines(old_view.as_bytes(), new_view.as_bytes());
    let first_line = line_after(&old_view.as_bytes()[..head]);

    let mut lines = charset.lines(base.stored());
    let line_before = first_line.checked_sub(2).and_then(|index| lines.nth(index));
    let stored_head = &base.stored()[..base.stored().len() - lines.rest().len()];
    let old = split_view(&old_view[head..old_view.len() - tail]).zip(lines.by_ref()).collect();
    let stored_tail = lines.rest();

    let new_text = &new_view[head..new_view.len() - tail];
    let change = Change { charset, old, new: split_view(new_text).collect() };
    let (mut origins, hunks) = origins::trace(change.old.iter().map(|old| old.0), &change.new);
    let mut odds = HashMap::default();
    for hunk in &hunks {
        change.pair_up(hunk, &mut origins, &mut odds);
    }
    let removed = Removed::new(hunks.iter().flat_map(|h| &h.removed).map(|&i| change.old[i].0));

    // At the top, a new line ends like the first one after it, or like those it replaces.
    let neighbours = (line_before.into_iter())
        .chain(origins.iter().filter_map(|&origin| change.source(origin)))
        .chain(lines.next())
        .chain(change.old.iter().map(|old| old.1));
    let mut ending = neighbours.map(|l| l.ending).find(|e| !e.is_empty()).unwrap_or(default_ending);

    let mut stored =
        Vec::with_capacity(stored_head.len() + new_text.len() * 9 / 8 + stored_tail.len());
    stored.extend_from_slice(stored_head);
    for (index, (&text, &origin)) in change.new.iter().zip(&origins).enumerate() {
        let source = change.source(origin);
        let encoding = change.encoding_after(source);
        if let (Origin::Kept(_), Some(line)) = (origin, source) {
            stored.extend_from_slice(line.content);
        } else if let Some(bytes) = written.stored_form.get(text) {
            stored.extend_from_slice(bytes);
        } else {
            let (start, line) = (stored.len(), first_line + index);
            let odds = odds.get(&index).map_or(&[][..], Vec::as_slice);
            change
                .encode(text, odds, encoding, &mut stored)
                .map_err(|character| Refusal::of_character(line, character, encoding))?;
            if let Some(first) = text.chars().find(|c| !c.is_ascii())
                && encoding.is_legacy()
                && stored[start..] != *text.as_bytes()
                && removed.is_garbled_as(&stored[start..])
            {
                return Err(Refusal { line, cause: Cause::Mojibake(first), encoding });
            }
        }
        ending = source.map(|line| line.ending).filter(|own| !own.is_empty()).unwrap_or(ending);
        if index + 1 < change.new.len() || new_text.ends_with('\n') {
            stored.extend_from_slice(ending);
        }
    }
    stored.extend_from_slice(stored_tail);
    Ok(stored)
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

/// The lines from the first change to the last.
struct Change<'a> {
    charset: Charset,
    old: Vec<(&'a str, Line<'a>)>,
    new: Vec<&'a str>,
}

impl<'a> Change<'a> {
    fn source(&self, origin: Origin) -> Option<Line<'a>> {
        match origin {
            Origin::Kept(index) | Origin::Changed(index) => Some(self.old[index as usize].1),
            Origin::New => None,
        }
    }

    /// The encoding of a line that was `source`, or that is new.
    fn encoding_after(&self, source: Option<Line<'_>>) -> Encoding {
        source.map_or(self.charset.encoding, |line| self.charset.encoding_of(line.content))
    }

    /// Finds the changed lines of `hunk`, and the odd bytes that each of its new lines inherits.
    fn pair_up(
        &self,
        hunk: &Hunk,
        origins: &mut [Origin],
        odds: &mut HashMap<usize, Vec<Odd<'a>>>,
    ) {
        let Some(&first_added) = hunk.added.first() else { return };
        let removed: Vec<(&str, Line<'_>)> = hunk.removed.iter().map(|&i| self.old[i]).collect();
        let mut old_odds: Vec<Vec<Odd<'a>>> = (removed.iter())
            .map(|(text, line)| {
                odd_bytes::find(text, line.content, self.encoding_after(Some(*line)))
            })
            .collect();
        let kind = |line: Line<'a>| (line.ending, self.encoding_after(Some(line)));
        let has_odds = old_odds.iter().any(|odds| !odds.is_empty());
        let are_alike = removed.iter().all(|old| kind(old.1) == kind(removed[0].1));
        let line_before = first_added.checked_sub(1).and_then(|index| self.source(origins[index]));
        let is_like_new = line_before.map(|line| (line.ending, self.charset.encoding))
            == Some(kind(removed[0].1));
        // The usual case, where no choice of pairs could change a byte.
        let is_contiguous = hunk.added.last() == Some(&(first_added + hunk.added.len() - 1));
        if !has_odds && are_alike && is_like_new && is_contiguous {
            return;
        }

        let old_texts: Vec<&str> = removed.iter().map(|old| old.0).collect();
        let new_texts: Vec<&str> = hunk.added.iter().map(|&index| self.new[index]).collect();
        for (from, to) in origins::pair(&old_texts, &new_texts) {
            origins[hunk.added[to]] = Origin::Changed(hunk.removed[from] as u32);
            if !old_odds[from].is_empty() {
                let own = std::mem::take(&mut old_odds[from]);
                let (kept, left) = odd_bytes::follow(own, old_texts[from], new_texts[to]);
                odds.insert(hunk.added[to], kept);
                old_odds[from] = left;
            }
        }
        let mut spare = Spare::default();
        for (left, old) in old_odds.into_iter().zip(&removed) {
            spare.add(left, self.encoding_after(Some(old.1)));
        }
        for &index in hunk.added.iter().filter(|_| has_odds) {
            let encoding = self.encoding_after(self.source(origins[index]));
            spare.hand_out(self.new[index], encoding, odds.entry(index).or_default());
        }
    }

    /// In a mixed file, a line that would be taken for the other encoding is stored in that one.
    fn encode(
        &self,
        text: &str,
        odds: &[Odd<'_>],
        encoding: Encoding,
        stored: &mut Vec<u8>,
    ) -> Result<(), char> {
        let start = stored.len();
        if encoding.lf().len() == 1 && text.is_ascii() {
            stored.extend_from_slice(text.as_bytes());
            return Ok(());
        }
        odd_bytes::encode(text, odds, encoding, stored)?;
        let read_as = self.charset.encoding_of(&stored[start..]);
        if read_as != encoding && odds.is_empty() && !text.contains(char::REPLACEMENT_CHARACTER) {
            stored.truncate(start);
            read_as.encode(text, stored)?;
        }
        Ok(())
    }
}
