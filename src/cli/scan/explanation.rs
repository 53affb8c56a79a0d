//! How one file is read, and why.

use std::io::{self, Write};
use std::path::Path;

use super::attention::{self, CONCERNS, Concern};
use super::finding::Finding;
use crate::cli::terminal::{self, HEADING, WARNING};
use crate::project::Project;
use crate::text::{Ending, EndingCounts};

pub fn write(
    output: &mut impl Write,
    project: &Project,
    typed_path: &Path,
    finding: &Finding,
) -> io::Result<()> {
    writeln!(output, "{HEADING}{}{HEADING:#}", terminal::path(typed_path))?;
    let report = &finding.report;
    let bom = finding.charset().filter(|charset| charset.bom).map_or("", |_| ", with a BOM");
    writeln!(output, "  encoding     {}{bom}", report.encoding)?;
    if let Some(endings) = report.endings {
        writeln!(output, "  line ending  {}", describe_endings(endings))?;
        writeln!(output, "  confidence   {:.0}%", report.confidence * 100.0)?;
    }
    writeln!(output, "  reason       {}", report.reason)?;
    for Concern { title, advice, describe } in CONCERNS {
        if let Some(details) = describe(finding) {
            writeln!(output, "\n{WARNING}{title}{WARNING:#} ({details}): {advice}")?;
        }
    }
    attention::write_rules(output, project, std::slice::from_ref(finding))
}

fn describe_endings(endings: EndingCounts) -> String {
    let present = Ending::ALL.into_iter().filter(|&ending| endings.of(ending) > 0);
    let counts: Vec<String> =
        present.map(|ending| format!("{} {}", endings.of(ending), ending.name())).collect();
    match counts.len() {
        0 | 1 => endings.name().into(),
        _ => format!("{}: {}", endings.name(), counts.join(", ")),
    }
}
