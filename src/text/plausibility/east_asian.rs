//! What a Han character, kana or Hangul syllable costs in each East Asian language.
//!
//! Each national standard sorts its characters into a common level and a rare one. The tables are
//! made by decoding those rows, on first use, and sharpened with the lists in [`common`].

use std::ops::RangeInclusive;
use std::sync::OnceLock;

use super::Bits;
use super::common::{self, Common};
use crate::text::Encoding;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Simplified,
    Traditional,
    Japanese,
    Korean,
}

/// From the kana to the last Hangul syllable.
const TABLED: RangeInclusive<u32> = 0x3040..=0xD7A3;
const OUTSIDE_THE_STANDARD: Bits = 21.0;

impl Language {
    const ALL: [Self; 4] = [Self::Simplified, Self::Traditional, Self::Japanese, Self::Korean];

    pub fn of(encoding: Encoding) -> Option<Self> {
        match encoding {
            _ if encoding == Encoding::GBK || encoding == Encoding::GB18030 => {
                Some(Self::Simplified)
            }
            _ if encoding == Encoding::BIG5 => Some(Self::Traditional),
            _ if encoding == Encoding::SHIFT_JIS || encoding == Encoding::EUC_JP => {
                Some(Self::Japanese)
            }
            _ => (encoding == Encoding::EUC_KR).then_some(Self::Korean),
        }
    }

    #[inline]
    pub fn cost(self, character: char) -> Bits {
        static TABLES: [OnceLock<Table>; 4] = [const { OnceLock::new() }; 4];
        TABLES[self as usize].get_or_init(|| self.table()).get(character)
    }

    /// The cost where the encoding does not tell the language.
    pub fn cost_in_any(character: char) -> Bits {
        Self::ALL.into_iter().map(|language| language.cost(character)).fold(17.0, Bits::min)
    }

    fn table(self) -> Table {
        let mut table = Table::new();
        match self {
            Self::Simplified => {
                table.lower_rows(Encoding::GBK, 0xB0A1..=0xD7F9, 14.5);
                table.lower_rows(Encoding::GBK, 0xD8A1..=0xF7FE, 18.0);
                table.lower_common(&common::SIMPLIFIED, 8.5, 11.5);
                // GBK also holds traditional Chinese and Japanese.
                table.lower_common(&common::TRADITIONAL, 13.5, 15.0);
                table.lower('ぁ'..='ヶ', 13.0);
            }
            Self::Traditional => {
                table.lower_rows(Encoding::BIG5, 0xA440..=0xC67E, 15.0);
                table.lower_common(&common::TRADITIONAL, 8.5, 11.5);
                let (simplified, level_one) = (common::SIMPLIFIED, 15.0);
                let mut shared: Vec<_> =
                    simplified.most.chars().chain(simplified.next.chars()).collect();
                shared.retain(|&character| table.get(character) <= level_one);
                table.lower(shared, 11.5);
                table.lower('ぁ'..='ヶ', 16.0);
            }
            Self::Japanese => {
                table.lower_rows(Encoding::EUC_JP, 0xB0A1..=0xCFD3, 15.0);
                table.lower_rows(Encoding::EUC_JP, 0xD0A1..=0xF4A6, 20.0);
                table.lower_common(&common::JAPANESE, 9.5, 12.0);
                let (kana, seldom) =
                    ('ぁ'..='ヶ', "ぁぃぅぇぉぢぬぴぷぺぽゃゅゎゐゑヂヅヮヰヱヲヵ");
                table.lower(kana.filter(|&kana| !seldom.contains(kana)), 8.5);
                table.lower(seldom.chars(), 12.5);
                table.lower("のにはをがでとしすまるたないてれんかりっらさ".chars(), 6.0);
                table.lower("ーンルストイッラリクタドフシデプ".chars(), 6.5);
            }
            Self::Korean => {
                table.lower_rows(Encoding::EUC_KR, 0xB0A1..=0xC8FE, 15.5);
                table.lower_rows(Encoding::EUC_KR, 0xCAA1..=0xFDFE, 19.5);
                table.lower_common(&common::KOREAN, 7.0, 10.0);
                table.lower('ㄱ'..='ㅣ', 14.0);
                table.lower('ぁ'..='ヶ', 16.0);
            }
        }
        table
    }
}

/// Costs in half bits.
struct Table(Vec<u8>);

impl Table {
    fn new() -> Self {
        Self(vec![(OUTSIDE_THE_STANDARD * 2.0) as u8; TABLED.count()])
    }

    fn index(character: char) -> usize {
        u32::from(character).wrapping_sub(*TABLED.start()) as usize
    }

    #[inline]
    fn get(&self, character: char) -> Bits {
        let halves = self.0.get(Self::index(character));
        halves.map_or(OUTSIDE_THE_STANDARD, |&halves| Bits::from(halves) / 2.0)
    }

    fn lower(&mut self, characters: impl IntoIterator<Item = char>, cost: Bits) {
        for character in characters {
            if let Some(halves) = self.0.get_mut(Self::index(character)) {
                *halves = (*halves).min((cost * 2.0) as u8);
            }
        }
    }

    fn lower_common(&mut self, common: &Common, most: Bits, next: Bits) {
        self.lower(common.most.chars(), most);
        self.lower(common.next.chars(), next);
    }

    fn lower_rows(&mut self, encoding: Encoding, codes: RangeInclusive<u16>, cost: Bits) {
        let is_trail = |byte| match byte {
            0x40..=0x7E => encoding == Encoding::BIG5,
            _ => (0xA1..=0xFE).contains(&byte),
        };
        let pairs = codes.map(u16::to_be_bytes).filter(|&[_, trail]| is_trail(trail));
        let mut text = String::new();
        encoding.decode(pairs.collect::<Vec<_>>().as_flattened(), &mut text);
        self.lower(text.chars(), cost);
    }
}
