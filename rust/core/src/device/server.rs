//! The device's main loop: run the current model, and replace it when an update passes its tests.

use super::engine::Engine;
use super::link::Link;
use super::service::{Exit, Service};
use super::slots::{self, Spare};
use super::{Bank, Board, Refusal};

/// Answers requests until the line closes.
///
/// `models` and `states` are two banks each. `memory` holds one frame and the runtime's state:
/// a model that needs more is refused.
pub fn serve<B: Bank>(
    board: &mut impl Board,
    models: &mut [B; 2],
    states: &mut [B; 2],
    memory: &mut [u32],
) {
    let mut link = Link::default();
    loop {
        let (model, update) = slots::open(models);
        let mut service = Service {
            board: &mut *board,
            link: &mut link,
            model,
            update,
            states,
        };
        match service.run(memory) {
            Exit::LineClosed => return,
            Exit::Restore => {}
            Exit::Commit => {
                commit(service.update, memory).unwrap_or_else(|refusal| link.refuse(refusal));
            }
        }
    }
}

/// Makes the uploaded model the current one, if it starts and gives its known answers.
// Not inlined, so that its stack is not added to that of service.
#[inline(never)]
fn commit<B: Bank>(update: Spare<B>, memory: &mut [u32]) -> Result<(), Refusal> {
    let mut engine = Err(Refusal::NoModel);
    Engine::start(&mut engine, Some(update.draft()?), memory);
    engine?;
    update.seal(0)
}
