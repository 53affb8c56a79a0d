use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Failure, Roots, Tool};
use crate::state::Status;

const MOST_REFUSALS: usize = 50;

#[derive(Deserialize, JsonSchema)]
pub struct GetStatus {}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    #[serde(flatten)]
    status: Status,
    /// How many older refusals are left out. `utf8fs status` lists them all.
    #[serde(skip_serializing_if = "Option::is_none")]
    older_refusals: Option<usize>,
}

impl Tool for GetStatus {
    const NAME: &str = "get_status";
    const TITLE: &str = "Show mounts and refused saves";
    const DESCRIPTION: &str = "List the live utf8fs mounts and the saves that were refused, newest \
        first, each with its file, line, character, a kept copy of the text, and what to do. Call \
        it when a write fails with EILSEQ (\"Invalid or incomplete multibyte or wide character\"), \
        or when a file does not hold what you wrote. If `kind` is damaged, the kept copy has \
        the original bytes of the file instead.";
    type Output = Output;

    fn run(self, roots: &Roots) -> Result<Output, Failure> {
        let mut status = roots.state().status();
        let older_refusals = status.refused.len().checked_sub(MOST_REFUSALS).filter(|&n| n > 0);
        status.refused.truncate(MOST_REFUSALS);
        Ok(Output { status, older_refusals })
    }
}
