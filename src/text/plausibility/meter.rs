//! Adds up the cost of a text: each character's own, and that of following the one before.

use std::ops::ControlFlow;

use super::Bits;
use super::alphabets::LatinLetters;
use super::east_asian::Language;
use super::glyph::{self, Case, Kind, Script};

/// Letters of two scripts in one word.
const CLASH: Bits = 11.0;
const BARE_MARK: Bits = 17.0;
/// Unicode can hold any script, so the choice of one is a surprise of its own.
const NEW_SCRIPT: Bits = 4.0;
/// East Asian encodings hold Greek, Cyrillic and accented letters, but seldom use them.
const BORROWED_LETTER: Bits = 6.0;
const KANA_MODIFIER: Bits = 3.5;
const LONG_WORD: u32 = 14;
/// A letter on its own, in a text with no word of such letters, is how one Han character reads
/// as UTF-8.
const STRAY_LETTER: Bits = 13.0;
/// Words, and the symbols of formulas.
const STANDING_ALONE: &str = "àáåäçèéñóöøüÀÉαβγεθλμπρστφωΔΣΩ";

#[derive(Clone, Copy)]
struct Seen {
    character: char,
    kind: Kind,
}

pub struct Meter {
    language: Option<Language>,
    is_legacy: bool,
    limit: Bits,
    sum: Bits,
    latin: LatinLetters,
    script: Script,
    last: Seen,
    before_last: Seen,
    /// The number of non-ASCII characters in a row, up to `last`.
    run: u32,
    has_stray_letter: bool,
    /// Some word of several letters is not ASCII.
    has_word: bool,
}

impl Meter {
    pub fn new(language: Option<Language>, is_legacy: bool, limit: Bits) -> Self {
        let start = Seen { character: '\n', kind: Kind::Gap };
        Self {
            language,
            is_legacy,
            limit,
            sum: 0.0,
            latin: LatinLetters::default(),
            script: Script::Latin,
            last: start,
            before_last: start,
            run: 0,
            has_stray_letter: false,
            has_word: false,
        }
    }

    /// Breaks once the cost is past the limit.
    #[inline]
    pub fn read(&mut self, character: char) -> ControlFlow<()> {
        let (mut kind, mut cost) = glyph::classify(character, self.language);
        if character.is_ascii() {
            // The letter of `\n` or `%s` is no part of a word.
            if matches!(self.last.character, '\\' | '%') {
                kind = Kind::Gap;
            }
        } else if let Kind::Letter(script, _) = kind {
            cost += self.enter_letter(character, script);
        } else if kind == Kind::HalfWidthKana && modifies_kana(character, self.last.character) {
            cost = KANA_MODIFIER;
        } else if character == self.last.character && kind != Kind::Syllable {
            // Rules and banners repeat one symbol, however rare.
            cost = if matches!(kind, Kind::Broken | Kind::HalfWidthKana) { cost } else { 1.0 };
        }
        self.advance(Seen { character, kind }, cost)
    }

    pub fn read_broken(&mut self, cost: Bits) -> ControlFlow<()> {
        self.advance(Seen { character: char::REPLACEMENT_CHARACTER, kind: Kind::Broken }, cost)
    }

    pub fn total(&self) -> Bits {
        let is_stray = !self.has_word && (self.has_stray_letter || self.is_at_stray_letter());
        self.sum + self.latin.cost() + if is_stray && !self.is_legacy { STRAY_LETTER } else { 0.0 }
    }

    fn is_at_stray_letter(&self) -> bool {
        let Seen { character, kind } = self.last;
        matches!(kind, Kind::Letter(..))
            && !character.is_ascii()
            && !STANDING_ALONE.contains(character)
    }

    fn enter_letter(&mut self, letter: char, script: Script) -> Bits {
        let mut cost = if self.language.is_some() { BORROWED_LETTER } else { 0.0 };
        if script == Script::Latin {
            self.latin.add(letter);
        } else if std::mem::replace(&mut self.script, script) != script && !self.is_legacy {
            cost += NEW_SCRIPT;
        }
        cost
    }

    #[inline]
    fn advance(&mut self, next: Seen, cost: Bits) -> ControlFlow<()> {
        let is_ascii = next.character.is_ascii();
        self.sum += cost;
        if !is_ascii || self.run > 0 {
            self.sum += self.step_to(next);
            if let (Kind::Letter(..), Kind::Letter(..) | Kind::Mark(_)) =
                (self.last.kind, next.kind)
            {
                self.has_word = true;
            } else if !self.has_word {
                self.has_stray_letter |= self.is_at_stray_letter();
            }
        }
        self.run = if is_ascii { 0 } else { self.run.saturating_add(1) };
        self.before_last = std::mem::replace(&mut self.last, next);
        if self.sum > self.limit { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    /// The cost of `next`'s kind after `last`'s. They are not both ASCII.
    #[inline]
    fn step_to(&self, next: Seen) -> Bits {
        use Kind::*;
        let is_ascii = next.character.is_ascii();
        let is_repeat = next.character == self.last.character;
        match (self.last.kind, next.kind) {
            (Syllable | WidePunctuation, Syllable | WidePunctuation) => 0.0,
            (_, Broken) | (Broken, _) => 0.0,
            (Letter(before, _), Letter(script, case)) if before == script => {
                self.step_in_word(next, script) + self.change_case(case)
            }
            (Letter(before, _) | Mark(before), Mark(script)) if before == script => 0.0,
            (Mark(before), Letter(script, _)) if before == script => 0.0,
            // The clash was paid for on the way into a lone foreign letter.
            (Letter(..), Letter(..)) if self.run == 1 && self.is_after_letter() => 4.0,
            (Gap, Mark(_)) => BARE_MARK,
            (_, Mark(_)) | (Letter(..) | Mark(_), Letter(..)) => CLASH,

            (Syllable, Gap) => self.lone_syllable() + 1.0,
            (_, Gap) => 0.0,
            (Gap, Letter(script, case)) => {
                let start = if script == Script::Latin { 5.0 } else { 2.0 };
                let after_digit = if self.last.character.is_ascii_digit() { 2.0 } else { 0.0 };
                start + after_digit + if case == Case::Upper { 1.5 } else { 0.0 }
            }
            (Gap, Syllable) => 2.0 + self.space_between_syllables(),
            (Gap, WidePunctuation) => 2.0,
            (Gap, HalfWidthKana) => 5.0,
            (Gap, Drawing) => 4.5,
            (Gap, _) => 3.0,

            (Letter(..), Syllable | WidePunctuation) if self.run == 0 => 4.5,
            (Syllable, Letter(..)) if is_ascii => 4.0 + self.lone_syllable(),
            (WidePunctuation, Letter(..)) if is_ascii => 2.0,
            (Letter(..) | Mark(_), Symbol { after_word: true, .. }) => 3.0,
            (Symbol { before_word: true, .. }, Letter(Script::Latin, _)) if !is_ascii => 6.0,
            (Symbol { before_word: true, .. }, Letter(..)) => 1.0,
            (Symbol { .. }, Symbol { .. }) if is_repeat && self.run > 1 => 1.0,
            (Symbol { .. }, Symbol { .. }) => 5.0,
            (Drawing, Drawing) | (HalfWidthKana, HalfWidthKana) => 0.0,
            (Drawing, Syllable | WidePunctuation) | (Syllable | WidePunctuation, Drawing) => 3.0,
            (Symbol { .. }, Syllable) | (Syllable, Symbol { .. }) => 3.0,
            _ => 8.0,
        }
    }

    fn step_in_word(&self, next: Seen, script: Script) -> Bits {
        let is_third = [self.last, self.before_last].iter().all(|s| s.character == next.character);
        let stutter = if is_third { 3.0 } else { 0.0 };
        stutter
            + match script {
                Script::Latin if next.character.is_ascii() => 0.0,
                // Accents are sprinkled over plain letters.
                Script::Latin => [3.0, 4.5, 7.0][self.run.min(2) as usize],
                Script::Thai | Script::Other(_) => 0.3,
                _ if is_final_form(self.last.character) => 8.0,
                _ if self.run >= LONG_WORD => 2.0,
                _ => 0.3,
            }
    }

    fn change_case(&self, case: Case) -> Bits {
        let is_upper = |seen: Seen| matches!(seen.kind, Kind::Letter(_, Case::Upper));
        match (is_upper(self.before_last), is_upper(self.last), case) {
            (_, false, Case::Upper) => 7.0,
            (false, true, Case::Upper) => 2.5,
            (true, true, Case::Lower) => 7.0,
            _ => 0.0,
        }
    }

    /// One syllable amid ASCII is how an accent or an apostrophe looks when it is misread.
    fn lone_syllable(&self) -> Bits {
        match self.run {
            1 if self.is_after_letter() => 4.0,
            1 => 2.0,
            _ => 0.0,
        }
    }

    fn is_after_letter(&self) -> bool {
        matches!(self.before_last.kind, Kind::Letter(..))
    }

    /// Only Korean puts spaces between words.
    fn space_between_syllables(&self) -> Bits {
        match (self.before_last.kind, self.last.character, self.language) {
            (Kind::Syllable, ' ', Some(Language::Korean)) => -3.0,
            (Kind::Syllable, ' ', Some(_)) => 1.0,
            _ => 0.0,
        }
    }
}

/// Whether `mark` voices or lengthens the half-width `kana` before it.
fn modifies_kana(mark: char, kana: char) -> bool {
    matches!((mark, kana), ('ﾞ', 'ｶ'..='ﾄ' | 'ﾊ'..='ﾎ') | ('ﾟ', 'ﾊ'..='ﾎ') | ('ｰ', 'ｧ'..='ｮ' | 'ｱ'..='ﾜ' | 'ﾞ' | 'ﾟ'))
}

fn is_final_form(letter: char) -> bool {
    matches!(letter, 'ς' | 'ך' | 'ם' | 'ן' | 'ף' | 'ץ' | 'ة' | 'ى')
}
