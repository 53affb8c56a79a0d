use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Failure, Roots, Tool};
use crate::mcp::target::UNTRANSLATED;
use crate::project::Report;

#[derive(Deserialize, JsonSchema)]
pub struct Detect {
    /// The file: absolute, or relative to the first root.
    pub path: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    pub path: String,
    /// A lower-case name such as gbk, utf-8, utf-8-sig, ascii or binary.
    pub encoding: String,
    /// From 0 to 1.
    confidence: f64,
    /// CRLF, LF, CR, mixed or none.
    line_ending: &'static str,
    /// The evidence that decided.
    reason: String,
}

impl Tool for Detect {
    const NAME: &str = "detect_file_encoding";
    const TITLE: &str = "Detect a file's encoding";
    const DESCRIPTION: &str = "Tell what a file really is on disk: its encoding and line endings, \
        how sure that is, and why. The whole file is judged, and no content is returned. Use it \
        before you touch a file with a tool that assumes UTF-8, or when text looks garbled.";
    type Output = Output;

    fn run(self, roots: &Roots) -> Result<Output, Failure> {
        let target = roots.resolve(&self.path)?;
        let report = target.content()?.report();
        let line_ending = report.line_ending();
        let Report { encoding, confidence, mut reason, .. } = report;
        if target.is_untranslated() {
            reason = format!("{reason}; {UNTRANSLATED}");
        }
        Ok(Output { path: target.shown(), encoding, confidence, line_ending, reason })
    }
}
