//! A line of JSON for a file.

use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;

use super::finding::Finding;
use super::with_slashes;

#[derive(Serialize)]
struct Row<'a> {
    path: String,
    /// The exact name in hexadecimal, where `path` had to replace bytes that are not UTF-8.
    #[serde(skip_serializing_if = "Option::is_none")]
    path_hex: Option<String>,
    encoding: &'a str,
    bom: bool,
    line_ending: &'static str,
    confidence: f64,
    malformed: usize,
    reason: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    mixed_with: Option<String>,
}

/// The path is given relative to `dir`.
pub fn write(output: &mut impl Write, dir: &Path, finding: &Finding) -> io::Result<()> {
    let path = finding.path.strip_prefix(dir).unwrap_or(&finding.path);
    let hex = || path.as_os_str().as_encoded_bytes().iter().map(|b| format!("{b:02x}")).collect();
    let (text, charset, report) = (finding.text(), finding.charset(), &finding.report);
    let row = Row {
        path: with_slashes(path),
        path_hex: path.to_str().is_none().then(hex),
        encoding: &report.encoding,
        bom: charset.is_some_and(|charset| charset.bom),
        line_ending: report.line_ending(),
        confidence: report.confidence,
        malformed: text.map_or(0, |text| text.malformed),
        reason: &report.reason,
        mixed_with: charset.and_then(|charset| Some(charset.mixed_with?.to_string())),
    };
    serde_json::to_writer(&mut *output, &row)?;
    writeln!(output)
}
