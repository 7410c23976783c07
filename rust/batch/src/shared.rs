//! Long calls on a model behind a lock.
//!
//! A [`Stop`] may run a signal handler, which may use the same model. So no thread polls while it
//! holds the lock: row-by-row work lets go between blocks, and other work runs on another thread.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::error::{FilterError, Stop, poll};

/// Roughly how many numbers a call works through between two polls of its [`Stop`].
pub(crate) const WORK_BETWEEN_POLLS: usize = 1 << 24;
/// Less work than this ends too soon to repay a thread, and is not interrupted.
const LONG_WORK: usize = 1 << 29;
const POLLING: Duration = Duration::from_millis(10);

pub fn lock<Model>(model: &Mutex<Model>) -> MutexGuard<'_, Model> {
    model.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `work` on consecutive blocks of rows. Between two, others see the rows done so far.
pub(crate) fn by_blocks<Model>(
    model: &Mutex<Model>,
    rows: usize,
    work_per_row: usize,
    stop: Stop,
    mut work: impl FnMut(&mut Model, Range<usize>) -> Result<(), FilterError>,
) -> Result<(), FilterError> {
    let block = WORK_BETWEEN_POLLS.div_ceil(work_per_row + 64);
    (0..rows).step_by(block).try_for_each(|first| {
        poll(stop)?;
        work(&mut lock(model), first..rows.min(first + block))
    })
}

/// Runs work that cannot be cut into blocks. Others wait for its end.
pub fn whole<Model: Send, Output: Send>(
    model: &Mutex<Model>,
    amount: usize,
    stop: Stop,
    work: impl FnOnce(&mut Model, Stop) -> Output + Send,
) -> Output {
    if amount < LONG_WORK {
        return work(&mut lock(model), &mut || false);
    }
    let (stopped, (running, ended)) = (&AtomicBool::new(false), channel::<()>());
    std::thread::scope(|scope| {
        let worker = scope.spawn(move || {
            let _running = running;
            work(&mut lock(model), &mut || stopped.load(Relaxed))
        });
        while ended.recv_timeout(POLLING) == Err(RecvTimeoutError::Timeout) {
            stopped.fetch_or(stop(), Relaxed);
        }
        worker
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
