//! What a letter costs, by how often its languages use it.

use std::sync::LazyLock;

use super::Bits;

/// The non-ASCII letters of each language, commonest first. One text keeps to one list.
const LATIN: [&str; 22] = [
    "éèàêçôîùâûïëœ",      // French
    "üäöß",               // German
    "óáíéñúü",            // Spanish
    "ãçáéíóõêúâàô",       // Portuguese
    "àèùòéì",             // Italian
    "óàéèíçòúïü",         // Catalan
    "ëéïèöü",             // Dutch
    "äöåé",               // Swedish, Finnish
    "åøæé",               // Danish, Norwegian
    "ðáíóþæöúéýø",        // Icelandic, Faroese
    "äõüöšž",             // Estonian
    "łęążóśćńź",          // Polish
    "íáéřžěýčšůúňťďó",    // Czech
    "áíýčúžéšťľóňôäďĺŕ",  // Slovak
    "áéóöőíüúű",          // Hungarian
    "čšžćđ",              // Croatian, Slovene
    "ăţşîâțș",            // Romanian
    "ıüşçğöİâî",          // Turkish
    "šėųąžįūčę",          // Lithuanian
    "āēīšūļņžķģč",        // Latvian
    "ĝĉŭŝĵĥ",             // Esperanto
    "đưôàáêơâăóíìùúãéòý", // Vietnamese
];

/// The same for other scripts, where a letter takes its best rank in any list.
const OTHER_SCRIPTS: [&str; 10] = [
    "оеаинтрсвлкпдмуяызьбгйчжхцфюшщэъё",   // Russian
    "оаніиертвкдслпумязбьгйчхжцюєфшїщґ",   // Ukrainian
    "аеоинтрсвдкплмзъгбяучцжфйшщхю",       // Bulgarian
    "аиеонрстдкупвмјлзгбшчцжћљњфхђџ",      // Serbian
    "αοτεινηρσκμπςυλίάέόδγήωύχθφώβξζψϊΐϋ", // Greek
    "יוהתלמרבאנשעקדכפחםסצןגטזךףץ׳״",       // Hebrew
    "اليمرتونةدعبفسحكقصجطخأشإزغضذىثئءظآؤ", // Arabic
    "ایردنهوتمبسشکلپفگزخجعآقحصطچغضظذژث",   // Persian
    "านรอก่เ้มงัลดยีวิตทสไบปะแหขคพใชืจ็ูุ์ผถโำึซฟธณญษศภฐฉๆฝฤฎฏฑฒฆฬฮฌ๊๋ฯ", // Thai
    "աներոիկտւմսյվլհդպցգքբթխշծղչռզջձփժճօէըֆև", // Armenian
];

/// A letter that its text's language does not use, as in a foreign name.
const FOREIGN: Bits = 9.5;
const RARE: Bits = 17.0;
/// Phonetic and African letters, which is what many common GBK characters are as UTF-8.
const RARE_LATIN: Bits = 19.0;
/// Up to the end of Thai.
pub const TABLED_LEN: usize = 0xE80;

/// Letter frequencies fall off about evenly with rank, on a logarithmic scale.
fn ranked(letters: &str) -> impl Iterator<Item = (char, Bits)> {
    let len = letters.chars().count() as Bits;
    let (first, fall) = ((len / 3.5).log2().max(1.0), (len / 2.0).min(5.5));
    letters.chars().enumerate().map(move |(rank, c)| (c, first + fall * rank as Bits / len))
}

fn both_cases(letter: char) -> impl Iterator<Item = usize> {
    let capital = letter.to_uppercase().filter(|capital| !capital.is_ascii());
    capital.chain([letter]).map(|letter| letter as usize)
}

/// The cost of a letter of a script other than Latin.
pub fn cost(letter: char) -> Bits {
    static COSTS: LazyLock<Vec<Bits>> = LazyLock::new(|| {
        let mut costs = vec![RARE; TABLED_LEN];
        for (letter, cost) in OTHER_SCRIPTS.into_iter().flat_map(ranked) {
            both_cases(letter).for_each(|index| costs[index] = costs[index].min(cost));
        }
        // These capitals are far rarer than their small letters.
        "ΆΈΉΊΌΎΏЪЫЬ".chars().for_each(|capital| costs[capital as usize] += 3.0);
        "ΪΫ".chars().for_each(|capital| costs[capital as usize] = RARE);
        costs
    });
    COSTS.get(letter as usize).copied().unwrap_or(RARE)
}

/// The running cost of a text's accented Latin letters, in each language at once.
#[derive(Default)]
pub struct LatinLetters([Bits; LATIN.len()]);

impl LatinLetters {
    pub fn add(&mut self, letter: char) {
        static COSTS: LazyLock<Vec<[Bits; LATIN.len()]>> = LazyLock::new(|| {
            let mut costs = vec![[RARE_LATIN; LATIN.len()]; 0x220];
            for (language, letters) in LATIN.into_iter().enumerate() {
                for (letter, cost) in ranked(letters) {
                    for index in both_cases(letter) {
                        costs[index] = costs[index].map(|other| other.min(FOREIGN));
                        costs[index][language] = cost;
                    }
                }
            }
            costs
        });
        let is_vietnamese = ('Ạ'..='ỹ').contains(&letter);
        let unlisted = [if is_vietnamese { 6.0 } else { RARE_LATIN }; LATIN.len()];
        let costs = COSTS.get(letter as usize).unwrap_or(&unlisted);
        self.0.iter_mut().zip(costs).for_each(|(total, cost)| *total += cost);
    }

    /// The cost in the language that fits best.
    pub fn cost(&self) -> Bits {
        self.0.into_iter().fold(Bits::INFINITY, Bits::min)
    }
}
