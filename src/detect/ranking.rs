//! The readings of a file's content, cheapest first.

use std::cell::LazyCell;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs as whatwg;

use super::sample::Sample;
use crate::text::Encoding;
use crate::text::plausibility::{self, Bits};

/// What content alone can be found to be, with how unusual each is in source trees.
static CANDIDATES: [(Encoding, Bits); 23] = [
    (Encoding::GBK, 0.0),
    (Encoding::SHIFT_JIS, 3.0),
    (Encoding::BIG5, 3.0),
    (Encoding::EUC_KR, 3.5),
    (Encoding::EUC_JP, 5.0),
    (Encoding::WINDOWS_1252, 0.5),
    (Encoding::WINDOWS_1251, 3.0),
    (Encoding::Whatwg(&whatwg::WINDOWS_1250_INIT), 4.5),
    (Encoding::Whatwg(&whatwg::WINDOWS_1254_INIT), 5.5),
    (Encoding::Whatwg(&whatwg::ISO_8859_2_INIT), 6.5),
    (Encoding::Whatwg(&whatwg::IBM866_INIT), 6.5),
    (Encoding::Whatwg(&whatwg::KOI8_R_INIT), 6.5),
    (Encoding::Whatwg(&whatwg::WINDOWS_1253_INIT), 7.0),
    (Encoding::Whatwg(&whatwg::WINDOWS_1255_INIT), 7.0),
    (Encoding::Whatwg(&whatwg::WINDOWS_1256_INIT), 7.0),
    (Encoding::Whatwg(&whatwg::WINDOWS_1257_INIT), 7.0),
    (Encoding::Whatwg(&whatwg::WINDOWS_874_INIT), 7.0),
    (Encoding::Whatwg(&whatwg::WINDOWS_1258_INIT), 9.0),
    (Encoding::Whatwg(&whatwg::KOI8_U_INIT), 9.0),
    (Encoding::Whatwg(&whatwg::ISO_8859_7_INIT), 9.0),
    (Encoding::Whatwg(&whatwg::ISO_8859_5_INIT), 10.0),
    (Encoding::Whatwg(&whatwg::ISO_8859_4_INIT), 12.0),
    (Encoding::Whatwg(&whatwg::ISO_8859_6_INIT), 12.0),
];
const EAST_ASIAN: usize = 5;
const UNLISTED: Bits = 12.0;
const DAMAGED_UTF8: Bits = 5.0;
/// Text in a single-byte encoding is hardly ever valid UTF-8.
const SINGLE_BYTES_AS_UTF8: Bits = 6.0;

const QUICK_SAMPLE_LEN: usize = 128;
const FULL_SAMPLE_LEN: usize = 1024;
/// Readings this far behind the best are dropped: no hint could save them.
const HOPELESS: Bits = 48.0;

/// East Asian text costs under five bits a byte when read rightly, and over six otherwise.
const OBVIOUS_COST_PER_BYTE: Bits = 5.3;
const OBVIOUS_HIGH_BYTES: usize = 32;
const OBVIOUS_NOVELTY: f32 = 0.6;
const ORDINARY_COST_PER_BYTE: Bits = 6.5;
/// Dearer than this, even the best reading is hardly text.
const READABLE_COST_PER_BYTE: Bits = 8.0;
const SPACE_COST: Bits = 3.0;
const ASCII_COST: Bits = 6.0;

#[derive(Clone, Copy, Debug)]
pub struct Reading {
    pub encoding: Encoding,
    /// Of the content.
    pub cost: Bits,
    /// Of the encoding, before the content is seen.
    pub prior: Bits,
}

impl Reading {
    pub fn total(&self) -> Bits {
        self.cost + self.prior
    }
}

pub struct Ranking {
    /// Never empty.
    readings: Vec<Reading>,
    sample: Sample,
    is_utf8: bool,
}

impl Ranking {
    /// Ranks the readings of `lines`, which are not ASCII, in the usual encodings and in `extra`.
    pub fn of(lines: &[&[u8]], extra: &[Encoding]) -> Self {
        let is_utf8 = lines.iter().all(|line| std::str::from_utf8(line).is_ok());
        let quick = Sample::of(lines, QUICK_SAMPLE_LEN);
        if !is_utf8 && let Some(reading) = obvious_reading(&quick) {
            return Self { readings: vec![reading], sample: quick, is_utf8 };
        }
        let usual = CANDIDATES.iter().map(|&(encoding, _)| encoding);
        let all = usual.chain([Encoding::Utf8]).chain(extra.iter().copied());
        let mut ranking = Self::among(all.clone(), quick, is_utf8);
        if !ranking.sample.is_complete {
            // The larger sample need only part the readings that the small one left close.
            let is_trusted = ranking.is_ordinary();
            let close: Vec<_> = all.filter(|&e| !is_trusted || ranking.is_close(e)).collect();
            if close.len() > 1 {
                ranking = Self::among(close, Sample::of(lines, FULL_SAMPLE_LEN), is_utf8);
            }
        }
        if !is_utf8 {
            ranking.consult_chardetng();
        }
        ranking
    }

    fn among(encodings: impl IntoIterator<Item = Encoding>, sample: Sample, is_utf8: bool) -> Self {
        let mut ranking = Self { readings: Vec::new(), sample, is_utf8 };
        encodings.into_iter().for_each(|encoding| ranking.consider(encoding));
        ranking
    }

    fn is_close(&self, encoding: Encoding) -> bool {
        self.find(encoding).is_some_and(|reading| reading.total() < self.best().total() + HOPELESS)
    }

    /// Adds a reading, unless it is there or is hopeless.
    pub fn consider(&mut self, encoding: Encoding) {
        if self.find(encoding).is_some() {
            return;
        }
        let limit = self.readings.first().map_or(Bits::INFINITY, |best| best.total() + HOPELESS);
        if let Some(mut cost) = cost_up_to(&self.sample, encoding, limit) {
            if self.is_utf8 && matches!(encoding, Encoding::Whatwg(e) if e.is_single_byte()) {
                cost += SINGLE_BYTES_AS_UTF8;
            }
            let prior = match encoding {
                Encoding::Utf8 if self.is_utf8 => -plausibility::UTF8_HEAD_START,
                Encoding::Utf8 => DAMAGED_UTF8,
                _ => usual_prior(encoding),
            };
            let reading = Reading { encoding, cost, prior };
            let rank = self.readings.partition_point(|other| other.total() <= reading.total());
            self.readings.insert(rank, reading);
        }
    }

    pub fn adjust(&mut self, change: impl FnMut(&mut Reading)) {
        self.readings.iter_mut().for_each(change);
        self.readings.sort_by(|a, b| a.total().total_cmp(&b.total()));
    }

    pub fn best(&self) -> Reading {
        self.readings[0]
    }

    pub fn find(&self, encoding: Encoding) -> Option<Reading> {
        self.readings.iter().copied().find(|reading| reading.encoding == encoding)
    }

    /// How far the best reading is ahead of every other.
    pub fn lead(&self) -> Bits {
        self.readings.get(1).map_or(HOPELESS, |next| next.total() - self.best().total())
    }

    /// How far it is ahead of those that give another text.
    pub fn lead_over_other_texts(&self) -> Bits {
        let text_of = |reading: &Reading| {
            let mut text = String::new();
            reading.encoding.decode(&self.sample.bytes, &mut text);
            text
        };
        let best = self.best();
        let best_text = LazyCell::new(|| text_of(&best));
        let mut close =
            self.readings[1..].iter().take_while(|r| r.total() < best.total() + HOPELESS);
        let rival = close.find(|reading| text_of(reading) != *best_text);
        rival.map_or(HOPELESS, |rival| rival.total() - best.total())
    }

    pub fn high_bytes(&self) -> usize {
        self.sample.high_bytes
    }

    /// Whether the best reading is like everyday writing, and not a list of names or of codes.
    pub fn is_ordinary(&self) -> bool {
        self.best().cost <= allowance(&self.sample, ORDINARY_COST_PER_BYTE)
    }

    /// Whether the best reading is like text at all, and not just the least bad.
    pub fn is_readable(&self) -> bool {
        self.best().cost <= allowance(&self.sample, READABLE_COST_PER_BYTE) + 8.0
    }

    /// chardetng knows which letters follow which, so it has a say among close readings.
    fn consult_chardetng(&mut self) {
        if self.lead() >= HOPELESS {
            return;
        }
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(&self.sample.bytes, true);
        let guess = Encoding::Whatwg(detector.guess(None, Utf8Detection::Deny));
        self.consider(guess);
        let Some(guessed) = self.find(guess) else { return };
        // It is a coin toss on a few bytes, and seldom wrong on many.
        let weight = (self.high_bytes() as Bits / 4.0).min(10.0);
        // Readings of equal cost are the same text, which it cannot tell apart either.
        self.adjust(|reading| {
            if reading.cost == guessed.cost {
                reading.cost -= weight;
            }
        });
    }
}

pub fn usual_prior(encoding: Encoding) -> Bits {
    CANDIDATES.iter().find(|(listed, _)| *listed == encoding).map_or(UNLISTED, |&(_, prior)| prior)
}

/// A reading so full of common characters that no other needs to be tried.
fn obvious_reading(sample: &Sample) -> Option<Reading> {
    // Character art is cheap in several encodings, since it repeats a few symbols.
    if sample.high_bytes < OBVIOUS_HIGH_BYTES || sample.novelty < OBVIOUS_NOVELTY {
        return None;
    }
    let limit = allowance(sample, OBVIOUS_COST_PER_BYTE);
    CANDIDATES[..EAST_ASIAN].iter().find_map(|&(encoding, prior)| {
        let cost = cost_up_to(sample, encoding, limit)?;
        Some(Reading { encoding, cost, prior })
    })
}

/// The cost of the sample if each non-ASCII byte took `per_byte`, and the ASCII its usual share.
fn allowance(sample: &Sample, per_byte: Bits) -> Bits {
    let spaces = sample.bytes.iter().filter(|byte| byte.is_ascii_whitespace()).count();
    let others = sample.bytes.len() - sample.high_bytes - spaces;
    let ascii = spaces as Bits * SPACE_COST + others as Bits * ASCII_COST;
    (sample.high_bytes as Bits * per_byte + ascii) * sample.novelty
}

fn cost_up_to(sample: &Sample, encoding: Encoding, limit: Bits) -> Option<Bits> {
    let cost = plausibility::cost_up_to(&sample.bytes, encoding, limit / sample.novelty)?;
    Some(cost * sample.novelty)
}
