//! Who has what open: to keep the two sides of a file apart, and to know when a mount is in use.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use windows_sys::Win32::Foundation::{STATUS_SHARING_VIOLATION, STATUS_VOLUME_DISMOUNTED};

use super::status::{Result, Status};
use crate::overlay::{Node, Side};

/// The id of a node, and a number of its own.
pub(super) type Ticket = (u64, u64);

#[derive(Clone)]
pub(super) struct User {
    pub node: Arc<Node>,
    pub process: u32,
    /// The side that it could map into memory.
    pub maps: Option<Side>,
}

#[derive(Default)]
pub(super) struct Users(Mutex<Table>);

#[derive(Default)]
struct Table {
    users: BTreeMap<Ticket, User>,
    last_number: u64,
    is_closed: bool,
}

impl Users {
    /// If `sides_differ`, refuses a user who could map the pages of one on the other side.
    pub fn enter(&self, user: User, sides_differ: impl FnOnce() -> bool) -> Result<Ticket> {
        let node = user.node.id();
        let (ticket, has_rival) = {
            let mut table = self.0.lock();
            if table.is_closed {
                return Err(Status(STATUS_VOLUME_DISMOUNTED));
            }
            let has_rival = (table.users.range((node, 0)..=(node, u64::MAX)))
                .any(|(_, other)| other.maps.zip(user.maps).is_some_and(|(a, b)| a != b));
            table.last_number += 1;
            let ticket = (node, table.last_number);
            table.users.insert(ticket, user);
            (ticket, has_rival)
        };
        if has_rival && sides_differ() {
            self.leave(ticket);
            return Err(Status(STATUS_SHARING_VIOLATION));
        }
        Ok(ticket)
    }

    pub fn leave(&self, ticket: Ticket) {
        self.0.lock().users.remove(&ticket);
    }

    /// Lets nobody in from now on, unless there are users: they are the error.
    pub fn close(&self) -> std::result::Result<(), Vec<User>> {
        let mut table = self.0.lock();
        table.is_closed |= table.users.is_empty();
        if table.is_closed { Ok(()) } else { Err(table.users.values().cloned().collect()) }
    }
}
