//! A bar for each format.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use anstyle::Style;

use super::finding::{Finding, Kind};
use crate::cli::terminal::{self, ACCENT, FAINT, HEADING};

const BAR_WIDTH: usize = 30;

pub fn write(output: &mut impl Write, dir: &Path, findings: &[Finding]) -> io::Result<()> {
    let files = terminal::count(findings.len(), "file");
    writeln!(output, "{HEADING}{files} in {}{HEADING:#}", terminal::path(dir))?;

    let mut formats: BTreeMap<(String, &str), (usize, Style)> = BTreeMap::new();
    for finding in findings {
        let is_plain = finding.charset().is_none_or(|c| c.encoding.is_utf8() && !c.bom);
        formats.entry(format(finding)).or_insert((0, if is_plain { FAINT } else { ACCENT })).0 += 1;
    }
    let mut formats: Vec<_> = formats.into_iter().collect();
    formats.sort_by_key(|&(_, (count, _))| Reverse(count));
    let Some(&(_, (most, _))) = formats.first() else { return Ok(()) };
    let name_width = formats.iter().map(|((name, _), _)| name.len()).max().unwrap_or(0);
    let count_width = most.to_string().len();

    writeln!(output)?;
    for ((name, ending), (count, style)) in formats {
        let bar = "█".repeat((count * BAR_WIDTH).div_ceil(most));
        let label = format!("{name:name_width$}  {ending:5}  {count:count_width$}");
        writeln!(output, "  {label}  {style}{bar}{style:#}")?;
    }
    Ok(())
}

/// The encoding and the line ending.
fn format(finding: &Finding) -> (String, &'static str) {
    match &finding.kind {
        Kind::Text(_) => (finding.report.encoding.clone(), finding.report.line_ending()),
        Kind::Untranslated => ("raw".into(), ""),
        Kind::Binary | Kind::Oversized(_) => (finding.report.encoding.clone(), ""),
    }
}
