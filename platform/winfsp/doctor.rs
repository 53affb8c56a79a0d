//! What a mount needs of the system, and the fix for each thing that is missing.

use super::library;
use super::mountpoint::is_drive_taken;
use crate::platform::{Check, Problem};

pub fn checks() -> Vec<Check> {
    let check = |subject: &str, is_required, outcome| Check {
        subject: subject.into(),
        is_required,
        outcome,
    };
    let mut checks = vec![check("WinFsp is installed", true, library::load())];
    if checks[0].outcome.is_ok() {
        checks.push(check("watchers hear of changes in the source", false, notifications()));
    }
    checks.push(check("a drive letter is free for `run`", false, free_letter()));
    checks
}

fn notifications() -> Result<(), Problem> {
    library::can_notify().then_some(()).ok_or_else(|| {
        Problem::new(
            "before WinFsp 2.2, programs that watch the mount hear nothing of changes in the source",
            "upgrade WinFsp; until then, they see such a change when they next open the file",
        )
    })
}

fn free_letter() -> Result<(), Problem> {
    let problem = || Problem::new("every drive letter is in use", "disconnect a drive");
    (!('D'..='Z').all(is_drive_taken)).then_some(()).ok_or_else(problem)
}
