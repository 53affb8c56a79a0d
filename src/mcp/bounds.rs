//! Keeps every result small enough for a model's context.

use std::borrow::Cow;

/// The most text in one result, in bytes of UTF-8.
pub const PAGE_BYTES: usize = 64 * 1024;

/// `text`, without its middle if it is longer than `most` bytes.
pub fn abridge(text: &str, most: usize) -> Cow<'_, str> {
    if text.len() <= most {
        return text.into();
    }
    let head = &text[..text.floor_char_boundary(most / 2)];
    format!("{head}…{}", &text[text.ceil_char_boundary(text.len() - most / 2)..]).into()
}

/// At most `most` bytes of `line` around the offset `at`, with `…` where it is cut.
pub fn excerpt(line: &str, at: usize, most: usize) -> String {
    let start = at.saturating_sub(most / 4).min(line.len().saturating_sub(most));
    let (start, end) = (line.ceil_char_boundary(start), line.floor_char_boundary(start + most));
    let mark = |is_cut| if is_cut { "…" } else { "" };
    [mark(start > 0), &line[start..end], mark(end < line.len())].concat()
}

/// Part of a long list.
pub struct Page<T> {
    pub items: Vec<T>,
    /// The `offset` that gives the rest, if there is more.
    pub next_offset: Option<usize>,
}

impl<T> Page<T> {
    /// Skips `offset` items, and takes up to `limit` that fit. `text_len` measures an item.
    pub fn of(
        all: impl Iterator<Item = T>,
        offset: usize,
        limit: usize,
        text_len: impl Fn(&T) -> usize,
    ) -> Self {
        const FIELD_NAMES_LEN: usize = 32;
        let (mut items, mut bytes) = (Vec::new(), 0);
        for item in all.skip(offset) {
            bytes += text_len(&item) + FIELD_NAMES_LEN;
            if !items.is_empty() && (items.len() >= limit || bytes > PAGE_BYTES) {
                return Self { next_offset: Some(offset + items.len()), items };
            }
            items.push(item);
        }
        Self { items, next_offset: None }
    }
}

/// The first few of `warnings`, and a count of the others.
pub fn few(mut warnings: Vec<String>) -> Vec<String> {
    const MOST: usize = 5;
    let others = warnings.len().saturating_sub(MOST);
    warnings.sort_unstable();
    warnings = warnings.iter().take(MOST).map(|text| abridge(text, 1000).into()).collect();
    warnings.extend((others > 0).then(|| format!("and {others} more")));
    warnings
}
