//! The names of encodings: the one that is printed, and the many that people type.

use std::fmt;
use std::str::FromStr;

use super::{Charset, Encoding};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "unknown encoding {0:?}; use a name such as gbk, gb18030, big5, shift_jis, euc-kr, \
     windows-1252, utf-8, utf-8-sig or utf-16le"
)]
pub struct UnknownEncoding(pub String);

impl fmt::Display for Encoding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Ascii => "ascii",
            Self::Utf8 => "utf-8",
            Self::Utf16Le => "utf-16le",
            Self::Utf16Be => "utf-16be",
            Self::Utf32Le => "utf-32le",
            Self::Utf32Be => "utf-32be",
            Self::Cp437 => "cp437",
            Self::Cp850 => "cp850",
            Self::Whatwg(encoding) => return formatter.pad(&encoding.name().to_ascii_lowercase()),
        })
    }
}

impl fmt::Display for Charset {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.encoding {
            Encoding::Utf8 if self.bom => formatter.pad("utf-8-sig"),
            encoding => encoding.fmt(formatter),
        }
    }
}

impl FromStr for Encoding {
    type Err = UnknownEncoding;

    fn from_str(label: &str) -> Result<Self, UnknownEncoding> {
        Ok(label.parse::<Charset>()?.encoding)
    }
}

/// UTF-16 and UTF-32 get a BOM, as Windows tools expect of them.
impl FromStr for Charset {
    type Err = UnknownEncoding;

    fn from_str(label: &str) -> Result<Self, UnknownEncoding> {
        let mut compact = label.to_ascii_lowercase();
        compact.retain(|character| !matches!(character, '-' | '_' | ' '));
        let (name, marked) =
            match ["withbom", "bom", "sig"].iter().find_map(|s| compact.strip_suffix(s)) {
                Some(name) => (name, true),
                None => (compact.as_str(), false),
            };
        let encoding = match name {
            "ascii" | "usascii" => Some(Encoding::Ascii),
            "utf8" | "cp65001" | "65001" => Some(Encoding::Utf8),
            "utf16" | "utf16le" | "ucs2" | "ucs2le" | "cp1200" => Some(Encoding::Utf16Le),
            "utf16be" | "ucs2be" | "cp1201" => Some(Encoding::Utf16Be),
            "utf32" | "utf32le" => Some(Encoding::Utf32Le),
            "utf32be" => Some(Encoding::Utf32Be),
            _ if marked => None,
            _ => legacy(name).or_else(|| whatwg(label)),
        };
        let encoding = encoding.ok_or_else(|| UnknownEncoding(label.to_owned()))?;
        Ok(Self { encoding, bom: marked || encoding.is_wide(), mixed_with: None })
    }
}

/// `name` is in lower case and has no separators.
fn legacy(name: &str) -> Option<Encoding> {
    let prefixes = ["windows", "win", "cp", "ms", "ibm"];
    let code_page = prefixes.iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name);
    match code_page {
        "437" => Some(Encoding::Cp437),
        "850" => Some(Encoding::Cp850),
        "936" | "euccn" => Some(Encoding::GBK),
        "54936" => Some(Encoding::GB18030),
        "950" | "big5hkscs" => Some(Encoding::BIG5),
        "932" | "31j" | "shiftjis" => Some(Encoding::SHIFT_JIS),
        "20932" | "51932" | "eucjp" => Some(Encoding::EUC_JP),
        "949" | "uhc" | "euckr" => Some(Encoding::EUC_KR),
        "koi8r" => whatwg("koi8-r"),
        "koi8u" => whatwg("koi8-u"),
        "macroman" => whatwg("macintosh"),
        "maccyrillic" => whatwg("x-mac-cyrillic"),
        _ => [name, &format!("windows-{code_page}"), &format!("cp{code_page}")]
            .into_iter()
            .find_map(whatwg),
    }
}

fn whatwg(label: &str) -> Option<Encoding> {
    let encoding = encoding_rs::Encoding::for_label_no_replacement(label.as_bytes())?;
    if encoding == encoding_rs::UTF_8 {
        return Some(Encoding::Utf8);
    }
    // ISO-2022-JP carries state from line to line, so its lines cannot be kept apart.
    let usable = encoding.is_ascii_compatible() && encoding != encoding_rs::X_USER_DEFINED;
    usable.then_some(Encoding::Whatwg(encoding))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn aliases_lead_to_the_printed_name() {
        for (alias, name) in [
            ("CP936", "gbk"),
            ("GB2312", "gbk"),
            ("GB-18030", "gb18030"),
            ("utf8", "utf-8"),
            ("utf_8_sig", "utf-8-sig"),
            ("utf-8-bom", "utf-8-sig"),
            ("cp932", "shift_jis"),
            ("Shift-JIS", "shift_jis"),
            ("UTF-16", "utf-16le"),
            ("latin-1", "windows-1252"),
            ("iso_8859_2", "iso-8859-2"),
            ("1251", "windows-1251"),
            ("cp866", "ibm866"),
            ("IBM437", "cp437"),
            ("ks_c_5601-1987", "euc-kr"),
        ] {
            assert_eq!(alias.parse::<Charset>().unwrap().to_string(), name, "{alias}");
            assert_eq!(name.parse::<Charset>().unwrap().to_string(), name);
        }
    }

    #[test]
    fn every_listed_encoding_is_found_by_its_name() {
        for &encoding in Encoding::ALL {
            assert_eq!(encoding.to_string().parse(), Ok(encoding));
        }
    }

    #[test]
    fn unusable_names_are_errors() {
        for label in ["", "klingon", "iso-2022-jp", "hz-gb-2312", "gbk-sig", "binary"] {
            assert_eq!(label.parse::<Charset>(), Err(UnknownEncoding(label.into())));
        }
    }
}
