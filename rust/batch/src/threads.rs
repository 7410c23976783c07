//! The worker threads. Callers cut work into pieces that do not depend on how many threads there
//! are, so results do not either.

use std::sync::{Arc, Mutex, PoisonError};

use kafedge_core::{Expansion, Real};
use rayon::{ThreadPool, ThreadPoolBuilder, prelude::*};

/// Enough work to be worth a thread's waking.
const WORK_PER_TASK: usize = 1 << 20;

/// How many rows a task should measure against these centres. Rows go four at a time.
pub(crate) fn rows_per_task<T: Real>(expansion: Expansion<T>) -> usize {
    let work_per_row = (expansion.inputs() + 16) * (expansion.size() + 4);
    WORK_PER_TASK.div_ceil(work_per_row).next_multiple_of(4)
}

struct Workers {
    count: usize,
    /// A forked child has none of its parent's threads, so a pool remembers its process.
    pool: Option<(u32, Arc<ThreadPool>)>,
}

static WORKERS: Mutex<Workers> = Mutex::new(Workers {
    count: 0,
    pool: None,
});

/// Uses this many threads from now on; 0 means one for each core.
pub fn set_threads(count: usize) {
    let mut workers = WORKERS.lock().unwrap_or_else(PoisonError::into_inner);
    if workers.count != count {
        workers.count = count;
        // Dropping another process's pool would wait on threads that are not there.
        std::mem::forget(
            workers
                .pool
                .take()
                .filter(|(owner, _)| *owner != std::process::id()),
        );
    }
}

fn pool() -> Option<Arc<ThreadPool>> {
    let mut workers = WORKERS.lock().unwrap_or_else(PoisonError::into_inner);
    if workers.count == 1 {
        return None;
    }
    let process = std::process::id();
    if workers
        .pool
        .as_ref()
        .is_none_or(|(owner, _)| *owner != process)
    {
        let pool = ThreadPoolBuilder::new()
            .num_threads(workers.count)
            .build()
            .ok()?;
        std::mem::forget(workers.pool.replace((process, Arc::new(pool))));
    }
    workers.pool.as_ref().map(|(_, pool)| Arc::clone(pool))
}

/// Runs every task, and returns the results in the tasks' order.
pub fn map<Task: Send, Output: Send>(
    tasks: impl IntoIterator<Item = Task>,
    run: impl Fn(Task) -> Output + Send + Sync,
) -> Vec<Output> {
    let tasks: Vec<_> = tasks.into_iter().collect();
    match (tasks.len() > 1).then(pool).flatten() {
        Some(pool) => pool.install(|| tasks.into_par_iter().with_max_len(1).map(run).collect()),
        None => tasks.into_iter().map(run).collect(),
    }
}

pub fn for_each<Task: Send>(
    tasks: impl IntoIterator<Item = Task>,
    run: impl Fn(Task) + Send + Sync,
) {
    map(tasks, run);
}
