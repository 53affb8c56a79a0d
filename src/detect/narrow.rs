//! Text in 8-bit units that is not ASCII: UTF-8, a legacy encoding, or lines of each.

use super::ranking::Ranking;
use super::survey::{self, Survey};
use super::verdict::Verdict;
use super::{Detection, Hints, Reason, declaration, gb18030};
use crate::text::plausibility::{self, Bits};
use crate::text::{Charset, Encoding};

/// How much better a line must read as UTF-8 to count as such in a file that is otherwise legacy.
const CLEARLY_UTF8: Bits = 13.0;
/// How much better the broken lines of a UTF-8 file must read in a legacy encoding to be taken for
/// it. One stray byte never does.
const CLEARLY_LEGACY: Bits = 16.0;

pub fn detect(bytes: &[u8], hints: &Hints) -> Detection {
    let body = bytes.strip_prefix(Encoding::Utf8.bom()).unwrap_or(bytes);
    let bom = body.len() < bytes.len();
    let utf8 = Charset { encoding: Encoding::Utf8, bom, mixed_with: None };
    match simdutf8::compat::from_utf8(body) {
        Ok(_) if bom => return Detection::certain(Some(utf8), Reason::Bom),
        Ok(text) if plausibility::is_surely_utf8(text) => {
            return Detection::certain(Some(utf8), Reason::Utf8);
        }
        _ => {}
    }

    let survey = Survey::of(body);
    let is_valid = survey.other.is_empty();
    let mut declared: Vec<_> =
        declaration(body).into_iter().chain(hints.declared.to_vec()).collect();
    declared.retain(|&encoding| encoding.is_legacy() || encoding == Encoding::Utf8);
    let extra: Vec<_> = declared.iter().copied().map(gb18030::narrow).collect();
    let mut ranking = Ranking::of(if is_valid { &survey.utf8 } else { &survey.other }, &extra);

    let rival = ranking.best().encoding;
    let has_utf8_lines = !is_valid && survey.utf8.iter().any(|line| is_clearly_utf8(line, rival));
    if (bom || has_utf8_lines) && !is_clearly_legacy(&ranking) {
        return Detection {
            confidence: 0.95,
            ..Detection::certain(Some(utf8), Reason::DamagedUtf8)
        };
    }

    let verdict = Verdict::reach(&mut ranking, &declared, hints);
    let encoding = gb18030::widen_if_needed(verdict.encoding, body);
    let (charset, reason) = match (encoding, verdict.reason) {
        (Encoding::Utf8, Reason::Content) if is_valid => (utf8, Reason::Utf8),
        (Encoding::Utf8, Reason::Content) => (utf8, Reason::DamagedUtf8),
        (Encoding::Utf8, reason) => (utf8, reason),
        _ if has_utf8_lines => (Charset { bom, ..mix(body, encoding) }, Reason::Mixed),
        _ if bom => (Charset { encoding, ..utf8 }, Reason::BomBeforeLegacy),
        (_, reason) => (encoding.into(), reason),
    };
    Detection {
        charset: Some(charset),
        confidence: verdict.confidence(),
        sure: verdict.sure,
        doubtful: verdict.is_doubtful(),
        reason,
    }
}

fn is_clearly_utf8(line: &[u8], rival: Encoding) -> bool {
    let legacy = if rival.is_legacy() { rival } else { Encoding::GBK };
    let lead = plausibility::utf8_lead(line, legacy);
    // A legacy character that is valid UTF-8 is so each time: repeating it proves nothing.
    let characters =
        || line.utf8_chunks().flat_map(|chunk| chunk.valid().chars()).filter(|c| !c.is_ascii());
    let first = characters().next();
    let is_one_character = || characters().all(|c| c.len_utf8() == 2 && Some(c) == first);
    lead >= CLEARLY_UTF8
        && (!is_one_character() || lead / characters().count() as Bits >= CLEARLY_UTF8)
}

fn is_clearly_legacy(ranking: &Ranking) -> bool {
    ranking
        .find(Encoding::Utf8)
        .is_none_or(|utf8| utf8.cost - ranking.best().cost >= CLEARLY_LEGACY)
}

/// The encoding of most non-ASCII lines comes first. A tie goes to the legacy one.
fn mix(body: &[u8], legacy: Encoding) -> Charset {
    let votes = survey::non_ascii_lines(body)
        .map(|line| if plausibility::reads_as_utf8(line, legacy) { 1 } else { -1 });
    let (encoding, other) =
        if votes.sum::<i64>() > 0 { (Encoding::Utf8, legacy) } else { (legacy, Encoding::Utf8) };
    Charset { encoding, bom: false, mixed_with: Some(other) }
}
