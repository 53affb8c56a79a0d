//! What is known of a file besides its bytes.

use crate::text::Encoding;

/// Evidence from outside a file, strongest first.
#[derive(Clone, Copy, Default)]
pub struct Hints<'a> {
    /// A `[[files]]` rule. It always wins, though real binary stays binary.
    pub rule: Option<Encoding>,
    /// From `.editorconfig` or `working-tree-encoding`. One wins if the bytes bear it out.
    pub declared: &'a [Encoding],
    /// What utf8fs last saved this path as. The content has changed since.
    pub earlier: Option<Encoding>,
    /// The project's configured legacy encoding.
    pub project_encoding: Option<Encoding>,
    /// Costly, so only called for doubtful content.
    pub census: Option<&'a dyn Fn() -> Census>,
}

/// Counts of the non-ASCII files that are sure by their own content, most common first.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Census {
    /// In the file's own directory.
    pub directory: Vec<(Encoding, u32)>,
    pub project: Vec<(Encoding, u32)>,
}
