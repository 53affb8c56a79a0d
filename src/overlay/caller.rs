//! Which bytes a caller is to see.

use super::facts::Shape;
use super::{Node, Overlay};
use crate::disk::Access;
use crate::programs::{Misread, Role};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Caller {
    /// The id that all threads of the process share.
    pub process: u32,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    View,
    Stored,
}

impl Caller {
    /// The side that its writes, and the files that it creates, go to.
    pub fn writing_side(&self) -> Side {
        if self.role == Role::Raw { Side::Stored } else { Side::View }
    }
}

impl Overlay {
    /// The side of a file that `caller` gets for `access`. A `stat` counts as reading.
    pub fn side(&self, node: &Node, caller: &Caller, access: Access) -> Side {
        let (Role::Misreads(misread), Access::Read) = (&caller.role, access) else {
            return caller.writing_side();
        };
        let path = node.path();
        let has_extension =
            |wanted: &str| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(wanted));
        let misreads = match misread {
            Misread::Everything => true,
            Misread::Scripts { extensions, main } => {
                extensions.iter().any(|wanted| has_extension(wanted))
                    || main.as_deref() == path.file_name()
            }
            Misread::DeclaredLegacy => {
                (has_extension("py")
                    || has_extension("pyw")
                    || has_extension("xml")
                    || path.extension().is_none())
                    && self.stat(node).is_ok()
                    && matches!(node.state.lock().shape(), Shape::Text(text) if text.declares_legacy)
            }
        };
        if misreads { Side::Stored } else { Side::View }
    }
}
