//! Chooses among the readings: by content if that is clear, else with the hints.

use super::ranking::{self, Ranking, Reading};
use super::{Census, Hints, Reason, gb18030};
use crate::text::Encoding;
use crate::text::plausibility::Bits;

/// A lead that no hint is allowed to overturn.
const SURE_LEAD: Bits = 20.0;
/// With a smaller lead after all the evidence, a person should have a look.
const DOUBTFUL_LEAD: Bits = 5.0;
/// With this much text, the letters that tell sister code pages apart would have turned up.
const AMPLE_HIGH_BYTES: usize = 16;

const EARLIER_WEIGHT: Bits = SURE_LEAD;
const PROJECT_ENCODING_WEIGHT: Bits = 10.0;
/// The chance that a file has nothing to do with its neighbours.
const OUTSIDER_SHARE: f32 = 0.02;

pub struct Verdict {
    pub encoding: Encoding,
    pub reason: Reason,
    pub sure: bool,
    lead: Bits,
}

impl Verdict {
    pub fn reach(ranking: &mut Ranking, declared: &[Encoding], hints: &Hints) -> Self {
        if let Some(&encoding) = declared.iter().find(|&&e| is_borne_out(ranking, e)) {
            return Self { encoding, reason: Reason::Declared, sure: true, lead: SURE_LEAD };
        }
        let is_ample = ranking.high_bytes() >= AMPLE_HIGH_BYTES;
        let lead = if is_ample { ranking.lead_over_other_texts() } else { ranking.lead() };
        if lead >= SURE_LEAD && ranking.is_readable() {
            let encoding = ranking.best().encoding;
            return Self { encoding, reason: Reason::Content, sure: true, lead };
        }
        let reason = weigh_hints(ranking, hints);
        // The least bad of several bad readings is not much of a lead.
        let is_blind = !ranking.is_readable() && matches!(reason, Reason::Content | Reason::Guess);
        let lead = if is_blind { 0.0 } else { ranking.lead_over_other_texts() };
        Self { encoding: ranking.best().encoding, reason, sure: false, lead }
    }

    pub fn is_doubtful(&self) -> bool {
        self.lead < DOUBTFUL_LEAD
            && !matches!(self.reason, Reason::Earlier | Reason::ProjectEncoding)
    }

    pub fn confidence(&self) -> f64 {
        // The costs are rough, so the odds are taken at half their face value.
        let chance = 1.0 / (1.0 + f64::from(-self.lead / 2.0).exp2());
        (chance * 100.0).round().min(99.0) / 100.0
    }
}

fn is_borne_out(ranking: &Ranking, declared: Encoding) -> bool {
    // Templates and editors declare these two whatever the file holds.
    let is_boilerplate = declared == Encoding::Utf8 || declared == Encoding::WINDOWS_1252;
    let tolerance = if is_boilerplate { 5.0 } else { 14.0 };
    // Against a declaration, valid UTF-8 has no head start.
    let best = ranking.best();
    let to_beat = if is_boilerplate { best.total() } else { best.cost + best.prior.max(0.0) };
    let behind = |reading: Reading| reading.cost + reading.prior.min(0.0) - to_beat;
    ranking.find(gb18030::narrow(declared)).is_some_and(|reading| behind(reading) <= tolerance)
}

/// Applies the hints, strongest first, until one agrees with the best reading.
fn weigh_hints(ranking: &mut Ranking, hints: &Hints) -> Reason {
    let usable = |hint: Option<Encoding>| {
        hint.map(gb18030::narrow).filter(|&e| e.is_legacy() || e == Encoding::Utf8)
    };
    let (earlier, configured) = (usable(hints.earlier), usable(hints.project_encoding));
    [earlier, configured].into_iter().flatten().for_each(|encoding| ranking.consider(encoding));
    let by_content = ranking.best().encoding;
    let is_clear = ranking.lead_over_other_texts() >= 2.0 * DOUBTFUL_LEAD;

    if let Some(earlier) = earlier {
        ranking.adjust(|reading| {
            if reading.encoding == earlier {
                reading.prior = reading.prior.min(0.0) - EARLIER_WEIGHT;
            }
        });
        if ranking.best().encoding == earlier {
            return Reason::Earlier;
        }
    }
    if let Some(configured) = configured {
        // It says which legacy encoding to expect, and nothing against UTF-8.
        ranking.adjust(|reading| match reading.encoding {
            encoding if encoding == configured => reading.prior = reading.prior.min(0.0),
            Encoding::Utf8 if reading.prior < 0.0 => {}
            _ => reading.prior += PROJECT_ENCODING_WEIGHT,
        });
        if ranking.best().encoding == configured {
            return Reason::ProjectEncoding;
        }
    }
    let census = hints.census.map(|take| take()).unwrap_or_default();
    let voters = || census.directory.iter().chain(&census.project).map(|v| gb18030::narrow(v.0));
    if voters().next().is_some() {
        voters().filter(|voter| voter.is_legacy()).for_each(|voter| ranking.consider(voter));
        ranking.adjust(|reading| {
            if reading.encoding.is_legacy() {
                reading.prior = prior_among(&census, reading.encoding);
            }
        });
    }
    match ranking.best().encoding {
        best if best == by_content && is_clear => Reason::Content,
        best if voters().any(|voter| voter == best) => Reason::Neighbours,
        _ => Reason::Guess,
    }
}

/// The directory's votes refine the project's, which refine what is usual anywhere.
fn prior_among(census: &Census, encoding: Encoding) -> Bits {
    let refine = |expected: f32, votes: &[(Encoding, u32)]| {
        let (mut same, mut all) = (expected, 1.0);
        for &(voter, count) in votes {
            all += count as f32;
            if gb18030::narrow(voter) == encoding {
                same += count as f32;
            }
        }
        same / all
    };
    let anywhere = (-ranking::usual_prior(encoding)).exp2() / 2.0;
    let in_project = refine(anywhere, &census.project);
    let nearby = 0.9 * refine(in_project, &census.directory) + 0.1 * in_project;
    -((1.0 - OUTSIDER_SHARE) * nearby + OUTSIDER_SHARE * anywhere).log2()
}
