//! Reads what a program wrote: usually UTF-8, sometimes text that is already in stored form.

use std::borrow::Cow;
use std::cell::LazyCell;

use foldhash::{HashMap, HashSet};

use super::lines::{fold_endings, has_cr_ending, split_view};
use super::store::common_lines;
use super::{Cause, Document, Encoding, Lines, Refusal, plausibility};

pub(super) struct Written<'a> {
    pub text: Cow<'a, str>,
    /// The bytes of the lines that arrived in stored form, by their text.
    pub stored_form: HashMap<String, &'a [u8]>,
}

impl<'a> Written<'a> {
    pub fn read(base: &Document, bytes: &'a [u8]) -> Result<Self, Refusal> {
        let bytes = without_bom(base, bytes);
        let utf8 = simdutf8::basic::from_utf8(bytes).ok();
        let stored_lines = match utf8 {
            Some(_) if is_plainly_view(base, bytes) => HashMap::default(),
            _ => stored_lines(base, utf8.is_some()),
        };
        let mut stored_form = HashMap::default();
        if let Some(text) = utf8
            && (stored_lines.is_empty()
                || !Lines::new(Encoding::Utf8, bytes).any(|l| stored_lines.contains_key(l.content)))
        {
            return Ok(Self { text: Cow::Borrowed(text), stored_form });
        }

        let view_lines = LazyCell::new(|| split_view(base.view()).collect::<HashSet<&str>>());
        let (legacy, open_line) = (base.charset().legacy(), open_line(base));
        let mut text = String::with_capacity(bytes.len());
        for (index, line) in Lines::new(Encoding::Utf8, bytes).enumerate() {
            let (content, start) = (line.content, text.len());
            let is_among_legacy = |valid: &str| {
                utf8.is_none()
                    && legacy.is_some_and(|legacy| !is_surely_utf8(valid, legacy))
                    && decode_legacy(base, content).is_ok()
            };
            let decode = |bytes: &[u8]| {
                let encoding = base.charset().encoding;
                decode_legacy(base, bytes).map_err(|cause| Refusal {
                    line: index + 1,
                    cause,
                    encoding,
                })
            };
            match (std::str::from_utf8(content), stored_lines.get(content)) {
                (Ok(valid), _) if valid.is_ascii() || view_lines.contains(valid) => {
                    text.push_str(valid)
                }
                (Ok(valid), None) if !is_among_legacy(valid) => text.push_str(valid),
                (Err(_), None) if let Some(added) = added_to(open_line, content) => {
                    text.push_str(open_line);
                    text.push_str(&decode(added)?);
                }
                (_, shown) => {
                    text.push_str(
                        &shown.map_or_else(|| decode(content), |&shown| Ok(shown.into()))?,
                    );
                    stored_form.insert(text[start..].into(), content);
                }
            }
            text.extend(line.ending.iter().copied().map(char::from));
        }
        Ok(Self { text: Cow::Owned(text), stored_form })
    }

    /// Turns the endings into LF. CRs with no LF among them are endings only if `cr_ends_lines`.
    pub fn fold_endings(&mut self, cr_ends_lines: bool) {
        if has_cr_ending(self.text.as_bytes()) && (cr_ends_lines || self.text.contains('\n')) {
            self.text = Cow::Owned(fold_endings(std::mem::take(&mut self.text).into_owned()));
        }
    }
}

/// The text of written bytes that are taken to be in the legacy encoding of `base`.
pub(super) fn decode_legacy(base: &Document, bytes: &[u8]) -> Result<String, Cause> {
    let legacy = base.charset().legacy();
    let text = legacy.and_then(|legacy| legacy.decode_strictly(bytes)).ok_or_else(|| {
        let first = bytes.utf8_chunks().find_map(|chunk| chunk.invalid().first().copied());
        Cause::InvalidBytes(first.unwrap_or_default())
    })?;
    // GBK's decoder takes the four-byte codes of GB18030 too.
    let may_be_wider = legacy == Some(Encoding::GBK)
        && bytes.windows(2).any(|pair| !pair[0].is_ascii() && pair[1].is_ascii_digit());
    let has_long_code = |character: &char| {
        let mut code = Vec::new();
        _ = Encoding::GB18030.encode(character.encode_utf8(&mut [0; 4]), &mut code);
        code.len() == 4
    };
    let wider = may_be_wider.then(|| text.chars().filter(|c| !c.is_ascii()).find(has_long_code));
    wider.flatten().map_or(Ok(text), |character| Err(Cause::Unmappable(character)))
}

/// The last line of the view, if it has no ending and is not ASCII. Otherwise nothing.
pub(super) fn open_line(base: &Document) -> &str {
    base.view().rsplit('\n').next().filter(|line| !line.is_ascii()).unwrap_or_default()
}

/// What has been appended to `open_line`, if `line` is that one. Unlike it, that may be legacy text.
pub(super) fn added_to<'a>(open_line: &str, line: &'a [u8]) -> Option<&'a [u8]> {
    line.strip_prefix(open_line.as_bytes()).filter(|_| !open_line.is_empty())
}

/// Whether a look at the changed lines alone shows that no line arrived in stored form.
fn is_plainly_view(base: &Document, written: &[u8]) -> bool {
    const MOST_SEARCHES: usize = 16;
    let (head, tail) = common_lines(base.view().as_bytes(), written);
    let changed = &written[head..written.len() - tail];
    let mut runs = changed.split(u8::is_ascii).filter(|run| !run.is_empty());
    let is_foreign = |run: &[u8]| memchr::memmem::find(base.stored(), run).is_none();
    runs.by_ref().take(MOST_SEARCHES).all(is_foreign) && runs.next().is_none()
}

/// Whether `start` cannot be the start of a UTF-8 text.
pub fn is_not_utf8(start: &[u8]) -> bool {
    simdutf8::compat::from_utf8(start).is_err_and(|error| error.error_len().is_some())
}

/// Among legacy lines, a short run of two-byte characters is legacy however it reads.
fn is_surely_utf8(line: &str, legacy: Encoding) -> bool {
    line.chars().any(|character| character.len_utf8() > 2)
        && plausibility::reads_as_utf8(line.as_bytes(), legacy)
}

/// A written BOM is a mark, not text, and the file keeps the one it has or lacks. Only UTF-8
/// takes it as written.
fn without_bom<'a>(base: &Document, bytes: &'a [u8]) -> &'a [u8] {
    let Some(rest) = bytes.strip_prefix(Encoding::Utf8.bom()) else { return bytes };
    let charset = base.charset();
    let first_line = Lines::new(Encoding::Utf8, bytes).next().map(|line| line.content);
    let is_text = base.view().starts_with('\u{FEFF}')
        || base.lines().any(|(shown, line)| {
            first_line == Some(shown.as_bytes()) || first_line == Some(line.content)
        });
    if is_text || (charset.encoding == Encoding::Utf8 && !charset.bom) { bytes } else { rest }
}

/// The view of each stored line that differs from it.
fn stored_lines(base: &Document, only_valid_utf8: bool) -> HashMap<&[u8], &str> {
    let charset = base.charset();
    let could_arrive =
        charset.legacy().is_some() || (charset.encoding.is_utf8() && !only_valid_utf8);
    if !could_arrive {
        return HashMap::default();
    }
    base.lines()
        .filter(|(shown, line)| shown.len() != line.content.len() || !line.content.is_ascii())
        .filter(|(_, line)| !only_valid_utf8 || std::str::from_utf8(line.content).is_ok())
        .filter(|(shown, line)| shown.as_bytes() != line.content)
        .map(|(shown, line)| (line.content, shown))
        .collect()
}
