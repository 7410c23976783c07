//! The device's main loop: run the current model, and replace it when an update passes its tests.

use super::banks::Pair;
use super::engine::Engine;
use super::link::Link;
use super::service::{Exit, Service};
use super::{Bank, Board, Refusal};
use crate::store::journal::{Draft, Label};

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
    let (mut link, mut update) = (Link::default(), Draft::default());
    loop {
        let mut service = Service {
            board: &mut *board,
            link: &mut link,
            models: Pair::new(models),
            update: &mut update,
            states,
        };
        match service.run(memory) {
            Exit::LineClosed => return,
            Exit::Restore => {}
            Exit::Commit => {
                commit(&mut update, models, memory).unwrap_or_else(|refusal| link.refuse(refusal));
            }
        }
    }
}

/// Makes the uploaded model the current one, if it starts and gives its known answers.
// Not inlined, so that its stack is not added to that of service.
#[inline(never)]
fn commit<B: Bank>(
    update: &mut Draft,
    models: &mut [B; 2],
    memory: &mut [u32],
) -> Result<(), Refusal> {
    let mut engine = Err(Refusal::NoModel);
    Engine::start(
        &mut engine,
        Pair::new(models).lend(update.contents()?),
        memory,
    );
    engine?;
    update.finish(&mut Pair::new(models), &Label::default(), &[])
}
