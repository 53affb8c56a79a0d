//! Line endings: LF with any run of CRs before it or, in a file with no LF, CR.

use memchr::{memchr, memchr_iter, memmem};

use super::Encoding;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ending {
    Lf,
    CrLf,
    Cr,
}

impl Ending {
    pub const ALL: [Self; 3] = [Self::Lf, Self::CrLf, Self::Cr];

    pub fn name(self) -> &'static str {
        match self {
            Self::Lf => "LF",
            Self::CrLf => "CRLF",
            Self::Cr => "CR",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|ending| ending.name().eq_ignore_ascii_case(name))
    }

    pub fn bytes(self, encoding: Encoding) -> &'static [u8] {
        match self {
            Self::Lf => encoding.lf(),
            Self::CrLf => encoding.crlf(),
            Self::Cr => encoding.cr(),
        }
    }
}

/// How many lines end in each way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct EndingCounts([usize; 3]);

impl EndingCounts {
    pub fn of(self, ending: Ending) -> usize {
        self.0[ending as usize]
    }

    pub fn most_common(self) -> Option<Ending> {
        Ending::ALL.into_iter().filter(|&e| self.of(e) > 0).max_by_key(|&e| self.of(e))
    }

    /// `CRLF`, `LF`, `CR`, `mixed` or `none`.
    pub fn name(self) -> &'static str {
        match self.most_common() {
            None => "none",
            Some(ending) if self.of(ending) == self.0.iter().sum::<usize>() => ending.name(),
            Some(_) => "mixed",
        }
    }
}

/// A stored line. Only the last can have an empty ending.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Line<'a> {
    pub content: &'a [u8],
    pub ending: &'a [u8],
}

#[derive(Clone, Debug)]
pub struct Lines<'a> {
    rest: &'a [u8],
    terminator: &'static [u8],
    cr: &'static [u8],
}

impl<'a> Lines<'a> {
    /// `body` has no BOM.
    pub fn new(encoding: Encoding, body: &'a [u8]) -> Self {
        let has_lf = find_unit(body, encoding.lf()).is_some();
        let terminator = if has_lf { encoding.lf() } else { encoding.cr() };
        Self { rest: body, terminator, cr: encoding.cr() }
    }

    /// The bytes of the lines that are still to come.
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    pub fn count_endings(self) -> EndingCounts {
        let (unit, ends_with_cr) = (self.cr.len(), self.terminator == self.cr);
        if self.terminator == b"\n" {
            let all = memchr_iter(b'\n', self.rest).count();
            let after_cr = count_crlfs(self.rest);
            return EndingCounts([all - after_cr, after_cr, 0]);
        }
        let mut counts = EndingCounts::default();
        for line in self.filter(|line| !line.ending.is_empty()) {
            let ending = match line.ending.len() > unit {
                true => Ending::CrLf,
                false if ends_with_cr => Ending::Cr,
                false => Ending::Lf,
            };
            counts.0[ending as usize] += 1;
        }
        counts
    }
}

impl<'a> Iterator for Lines<'a> {
    type Item = Line<'a>;

    #[inline]
    fn next(&mut self) -> Option<Line<'a>> {
        let Some(mut content_len) = find_unit(self.rest, self.terminator) else {
            let content = std::mem::take(&mut self.rest);
            return (!content.is_empty()).then_some(Line { content, ending: &[] });
        };
        let (line, rest) = self.rest.split_at(content_len + self.terminator.len());
        while ends_with_unit(&line[..content_len], self.cr) {
            content_len -= self.cr.len();
        }
        self.rest = rest;
        Some(Line { content: &line[..content_len], ending: &line[content_len..] })
    }

    /// Counting the endings in a block is much quicker than visiting them.
    fn nth(&mut self, mut skipped: usize) -> Option<Line<'a>> {
        const BLOCK: usize = 4096;
        if let &[terminator] = self.terminator {
            for block in self.rest.chunks(BLOCK) {
                // A block may end inside a line, so the line asked for must not start in it.
                match memchr_iter(terminator, block).count() {
                    count if count < skipped => skipped -= count,
                    _ => break,
                }
                self.rest = &self.rest[block.len()..];
            }
        }
        for _ in 0..skipped {
            self.next()?;
        }
        self.next()
    }
}

fn count_crlfs(bytes: &[u8]) -> usize {
    // Sums that fit a byte let the compiler use vector instructions.
    const BLOCK: usize = 128;
    let following = bytes.get(1..).unwrap_or_default();
    let in_block = |(firsts, seconds): (&[u8], &[u8])| {
        let pairs = firsts.iter().zip(seconds);
        pairs.fold(0_u8, |sum, (&a, &b)| sum + u8::from((a == b'\r') & (b == b'\n')))
    };
    bytes.chunks(BLOCK).zip(following.chunks(BLOCK)).map(in_block).map(usize::from).sum()
}

#[inline]
fn ends_with_unit(bytes: &[u8], unit: &[u8]) -> bool {
    match unit {
        [byte] => bytes.last() == Some(byte),
        _ => bytes.ends_with(unit),
    }
}

#[inline]
fn find_unit(bytes: &[u8], unit: &[u8]) -> Option<usize> {
    match unit {
        [byte] => memchr(*byte, bytes),
        _ => memchr_iter(unit[0] | unit[unit.len() - 1], bytes)
            .map(|at| at - at % unit.len())
            .find(|&start| bytes[start..].starts_with(unit)),
    }
}

/// The lines of a text with LF endings, without them.
pub(super) fn split_view(text: &str) -> impl Iterator<Item = &str> + Clone {
    let unterminated = (!text.is_empty() && !text.ends_with('\n')).then_some(text.len());
    let mut start = 0;
    memchr_iter(b'\n', text.as_bytes())
        .chain(unterminated)
        .map(move |end| &text[std::mem::replace(&mut start, end + 1)..end])
}

pub(super) fn has_cr_ending(bytes: &[u8]) -> bool {
    memchr(b'\r', bytes).is_some()
        && (memchr(b'\n', bytes).is_none() || memmem::find(bytes, b"\r\n").is_some())
}

/// Turns every line ending into LF.
pub(super) fn fold_endings(text: String) -> String {
    if !has_cr_ending(text.as_bytes()) {
        return text;
    }
    if memchr(b'\n', text.as_bytes()).is_none() {
        return text.replace('\r', "\n");
    }
    let mut bytes = text.into_bytes();
    let (mut start, mut len) = (0, 0);
    while let Some(cr) = memchr(b'\r', &bytes[start..]).map(|found| start + found) {
        let after = cr + bytes[cr..].iter().take_while(|&&byte| byte == b'\r').count();
        let end = if bytes.get(after) == Some(&b'\n') { cr } else { after };
        bytes.copy_within(start..end, len);
        (start, len) = (after, len + end - start);
    }
    bytes.copy_within(start.., len);
    bytes.truncate(len + bytes.len() - start);
    // SAFETY: taking CRs out of UTF-8 leaves UTF-8.
    unsafe { String::from_utf8_unchecked(bytes) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn skipping_and_counting_agree_with_visiting_each_line() {
        let endings = ["\n", "\r\n", "\r\r\n", "\rx\n"];
        let mut body: String = (0..400).map(|n| "x".repeat(n % 97) + endings[n % 4]).collect();
        body += &"y".repeat(10_000);
        let lines = Lines::new(Encoding::Utf8, body.as_bytes());
        let visited: Vec<Line<'_>> = lines.clone().collect();
        for index in 0..visited.len() + 2 {
            let mut skipping = lines.clone();
            assert_eq!(skipping.nth(index).as_ref(), visited.get(index));
            assert_eq!(skipping.next().as_ref(), visited.get(index + 1));
        }
        assert_eq!(lines.count_endings(), EndingCounts([200, 200, 0]));
    }
}
