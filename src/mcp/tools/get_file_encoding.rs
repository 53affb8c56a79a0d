use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::detect_file_encoding::Detect;
use super::{Failure, Roots, Tool};

#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct GetEncoding(Detect);

#[derive(Serialize, JsonSchema)]
pub struct Output {
    path: String,
    encoding: String,
}

impl Tool for GetEncoding {
    const NAME: &str = "get_file_encoding";
    const TITLE: &str = "Name a file's encoding";
    const DESCRIPTION: &str = "Give only the name of a file's encoding, such as gbk or utf-8. \
        For its line endings and the evidence, use detect_file_encoding.";
    type Output = Output;

    fn run(self, roots: &Roots) -> Result<Output, Failure> {
        self.0.run(roots).map(|found| Output { path: found.path, encoding: found.encoding })
    }
}
