//! What kind of character something is, and what it costs among others of that kind.

use std::sync::LazyLock;

use super::east_asian::Language;
use super::{Bits, alphabets};

/// A byte that no UTF-8 character accounts for.
pub const STRAY_BYTE: Bits = 16.0;
/// The first two or three bytes of a longer UTF-8 character.
pub const CUT_CHARACTER: Bits = 14.0;
/// An unassigned code, a control or a private-use character.
pub const NOT_TEXT: Bits = 22.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Script {
    Latin,
    Greek,
    Cyrillic,
    Armenian,
    Hebrew,
    Arabic,
    Thai,
    /// One that no legacy encoding holds, told apart by its block of code points.
    Other(u8),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Case {
    Lower,
    Upper,
    None,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// ASCII other than letters.
    Gap,
    Letter(Script, Case),
    /// A combining mark, which needs a letter of its script before it.
    Mark(Script),
    /// A Han character, kana or Hangul syllable.
    Syllable,
    WidePunctuation,
    HalfWidthKana,
    /// Whether it is usual right after a word, and right before one.
    Symbol {
        after_word: bool,
        before_word: bool,
    },
    Drawing,
    Broken,
}

const LOOSE: Kind = Kind::Symbol { after_word: false, before_word: false };
const OPENING: Kind = Kind::Symbol { after_word: false, before_word: true };
const CLOSING: Kind = Kind::Symbol { after_word: true, before_word: false };
const JOINING: Kind = Kind::Symbol { after_word: true, before_word: true };

/// Accented Latin letters are free here, since their cost depends on the whole text.
#[inline]
pub fn classify(character: char, language: Option<Language>) -> (Kind, Bits) {
    match character {
        'a'..='z' => (Kind::Letter(Script::Latin, Case::Lower), 4.5),
        'A'..='Z' => (Kind::Letter(Script::Latin, Case::Upper), 5.5),
        ' ' | '\n' | '\r' | '\t' => (Kind::Gap, 3.0),
        '@' | '[' | '\\' | ']' | '^' | '`' | '{' | '|' | '}' | '~' => (Kind::Gap, 8.0),
        '\0'..='\x7F' => (Kind::Gap, 6.0),
        'ぁ'..='ヺ' | 'ー' | 'ㄱ'..='ㅣ' | '一'..='\u{9FFF}' | '가'..='힣' => {
            let cost = match language {
                Some(language) => language.cost(character),
                None => Language::cost_in_any(character),
            };
            (Kind::Syllable, cost)
        }
        '\u{3400}'..='\u{4DBF}' | '\u{F900}'..='\u{FAFF}' | '\u{20000}'..='\u{3FFFF}' => {
            (Kind::Syllable, 21.0)
        }
        '\u{80}'..='\u{9F}' | '\u{E000}'..='\u{F8FF}' => (Kind::Broken, NOT_TEXT),
        'Ω' | 'μ' | 'π' | 'α' | 'β' | 'Δ' | 'θ' | 'Φ' if language.is_some() => {
            (Kind::WidePunctuation, 12.0)
        }
        _ => tabled_letter(character).unwrap_or_else(|| symbol(character, language.is_some())),
    }
}

/// Unicode's case tables are slow, so the letters of the legacy encodings are looked up once.
#[inline]
fn tabled_letter(character: char) -> Option<(Kind, Bits)> {
    static LETTERS: LazyLock<Vec<Option<(Kind, Bits)>>> =
        LazyLock::new(|| ('\0'..).take(alphabets::TABLED_LEN).map(letter).collect());
    match character {
        '\u{2000}'.. => None,
        _ => LETTERS.get(character as usize).copied().unwrap_or_else(|| letter(character)),
    }
}

fn letter(character: char) -> Option<(Kind, Bits)> {
    let listed = || alphabets::cost(character);
    let (script, cost) = match character {
        '×' | '÷' => return None,
        'À'..='\u{2AF}' | 'Ḁ'..='ỿ' => (Script::Latin, 0.0),
        // Vietnamese tones, and the accents of decomposed text.
        '\u{300}'..='\u{303}' | '\u{308}' | '\u{309}' | '\u{323}' => {
            return Some((Kind::Mark(Script::Latin), 5.0));
        }
        '\u{304}'..='\u{36F}' => return Some((Kind::Mark(Script::Latin), 11.0)),
        '\u{591}'..='\u{5C7}' => return Some((Kind::Mark(Script::Hebrew), 9.0)),
        '\u{64B}'..='\u{652}' => return Some((Kind::Mark(Script::Arabic), 9.0)),
        '\u{E31}' | '\u{E34}'..='\u{E3A}' | '\u{E47}'..='\u{E4E}' => {
            return Some((Kind::Mark(Script::Thai), listed()));
        }
        '\u{370}'..='\u{3FF}' | '\u{1F00}'..='\u{1FFF}' => (Script::Greek, listed()),
        '\u{400}'..='\u{52F}' => (Script::Cyrillic, listed()),
        '\u{530}'..='\u{58F}' => (Script::Armenian, listed()),
        '\u{5D0}'..='\u{5FF}' => (Script::Hebrew, listed()),
        '٠'..='٩' | '۰'..='۹' => return Some((JOINING, 6.0)),
        '،' | '؛' | '؟' => return Some((CLOSING, 5.0)),
        '\u{600}'..='\u{6FF}' => (Script::Arabic, listed()),
        '\u{E00}'..='\u{E7F}' => (Script::Thai, listed()),
        '\u{700}'..='\u{1DFF}' => (Script::Other((u32::from(character) >> 7) as u8), 9.0),
        _ => return None,
    };
    let case = match character {
        _ if character.is_lowercase() => Case::Lower,
        _ if character.is_uppercase() => Case::Upper,
        _ => Case::None,
    };
    Some((Kind::Letter(script, case), cost))
}

/// `wide` is for East Asian encodings, whose punctuation needs no spaces around it.
fn symbol(character: char, wide: bool) -> (Kind, Bits) {
    match character {
        '，' | '。' | '、' | '：' | '\u{3000}' => (Kind::WidePunctuation, 6.0),
        '（' | '）' | '！' | '？' | '；' | '「' | '」' | '・' => {
            (Kind::WidePunctuation, 8.0)
        }
        '《' | '》' | '【' | '】' | '『' | '』' | '～' | '．' | '々' | '０'..='９' => {
            (Kind::WidePunctuation, 10.0)
        }
        '“' | '”' | '‘' | '’' | '…' | '—' | '·' if wide => {
            (Kind::WidePunctuation, 9.0)
        }
        '\u{3001}'..='\u{301F}' | '！'..='～' | '￠'..='￥' => (Kind::WidePunctuation, 12.0),
        'ｧ'..='ﾟ' => (Kind::HalfWidthKana, 7.5),
        '｡'..='ｦ' => (Kind::HalfWidthKana, 10.0),
        '─' | '│' | '═' | '║' | '━' | '█' => (Kind::Drawing, 5.0),
        '┌' | '┐' | '└' | '┘' | '├' | '┤' | '╔' | '╗' | '╚' | '╝' | '▀'..='▓' => {
            (Kind::Drawing, 7.5)
        }
        '\u{2500}'..='\u{259F}' => (Kind::Drawing, 9.5),
        '■' | '□' | '▲' | '△' | '▼' | '◆' | '◇' | '○' | '◎' | '●' | '★' | '☆' | '※' | '←'..='↓'
            if wide =>
        {
            (Kind::WidePunctuation, 10.0)
        }
        '℃' | '°' | '±' | '×' | '÷' | '≤' | '≥' | '≠' | '①'..='⑩' if wide => {
            (Kind::WidePunctuation, 11.0)
        }
        '◢'..='◥' if wide => (Kind::Drawing, 9.5),
        'ⅰ'..='ⅹ' if wide => (Kind::WidePunctuation, 17.0),
        _ if wide => (Kind::WidePunctuation, 14.0),
        '’' => (JOINING, 2.5),
        '\u{A0}' | '–' | '—' | '°' => (JOINING, 4.0),
        '´' | '·' | 'µ' | 'º' | '×' => (JOINING, 6.0),
        '\u{AD}' | 'ʼ' | 'ʻ' | 'ˈ' | 'ː' | '\u{200B}'..='\u{200F}' | '\u{FEFF}' => {
            (JOINING, 9.0)
        }
        '“' | '©' | '«' => (OPENING, 3.5),
        '‘' | '„' | '•' | '¿' | '§' | '£' | '€' | '±' | '№' => (OPENING, 5.5),
        '¡' | '¥' => (OPENING, 7.0),
        '”' | '»' | '®' | '…' => (CLOSING, 4.0),
        '™' | '²' | 'ª' => (CLOSING, 6.0),
        '³' => (CLOSING, 8.0),
        '½' | '¼' | '¾' | '¢' | '¶' | '÷' | '¬' | '¦' | '¹' | '¤' | '¨' | '¯' => {
            (LOOSE, 9.0)
        }
        '\u{2B0}'..='\u{7FF}' => (LOOSE, 24.0),
        '\u{2000}'..='\u{27BF}' | '\u{FE0F}' | '\u{FFFD}' | '\u{1F000}'..='\u{1FAFF}' => {
            (LOOSE, 11.0)
        }
        _ => (LOOSE, 16.0),
    }
}
