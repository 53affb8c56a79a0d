//! A line of JSON for a file.

use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;

use super::finding::{Finding, Kind};
use super::with_slashes;

#[derive(Serialize)]
struct Row {
    path: String,
    /// The exact name in hexadecimal, where `path` had to replace bytes that are not UTF-8.
    #[serde(skip_serializing_if = "Option::is_none")]
    path_hex: Option<String>,
    encoding: String,
    bom: bool,
    line_ending: &'static str,
    confidence: f64,
    malformed: usize,
    reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    mixed_with: Option<String>,
}

/// The path is given relative to `dir`.
pub fn write(output: &mut impl Write, dir: &Path, finding: &Finding) -> io::Result<()> {
    let path = finding.path.strip_prefix(dir).unwrap_or(&finding.path);
    let hex = || path.as_os_str().as_encoded_bytes().iter().map(|b| format!("{b:02x}")).collect();
    let (text, charset) = (finding.text(), finding.charset());
    let row = Row {
        path: with_slashes(path),
        path_hex: path.to_str().is_none().then(hex),
        encoding: finding.encoding_name(),
        bom: charset.is_some_and(|charset| charset.bom),
        line_ending: text.map_or("none", |text| text.endings.name()),
        confidence: match &finding.kind {
            Kind::Text(text) => text.evidence.confidence,
            Kind::Binary | Kind::Untranslated => 1.0,
            Kind::Oversized(_) => 0.5,
        },
        malformed: text.map_or(0, |text| text.malformed),
        reason: finding.reason(),
        mixed_with: charset.and_then(|charset| Some(charset.mixed_with?.to_string())),
    };
    serde_json::to_writer(&mut *output, &row)?;
    writeln!(output)
}
