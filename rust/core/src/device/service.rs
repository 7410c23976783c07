//! Answers requests for as long as one model runs.
//!
//! The stack is deepest inside the runtime. Whatever else needs much of it is not inlined, so that
//! the two never add up.

use bytemuck::cast_slice;

use super::banks::Pair;
use super::engine::{Engine, Words};
use super::frame::Frame;
use super::link::Link;
use super::protocol::{Chore, Request, VERSION, Work};
use super::{Bank, Board, Footprint, Refusal};
use crate::store::journal::Draft;
use crate::store::{BLOCK_BYTES, Flash};

/// Why service of a model ends. Whichever model is current then starts again from flash.
pub enum Exit {
    LineClosed,
    Restore,
    Commit,
}

pub struct Service<'a, H, B> {
    pub board: &'a mut H,
    pub link: &'a mut Link,
    pub models: Pair<'a, B>,
    pub update: &'a mut Draft,
    pub states: &'a mut [B; 2],
}

impl<H: Board, B: Bank> Service<'_, H, B> {
    /// Starts the model from its saved state, and answers requests with it.
    #[inline(never)]
    pub fn run(&mut self, memory: &mut [u32]) -> Exit {
        let mut engine = Err(Refusal::NoModel);
        let installed = self.update.open(&mut self.models);
        let model = installed.and_then(|offsets| self.models.lend(offsets));
        let buffer = Engine::start(&mut engine, model, memory);
        if let Ok(engine) = &mut engine {
            // If no state of this model's was saved, it stays as exported.
            let _ = engine.restore(&mut Pair::new(self.states), self.update.generation);
        }
        loop {
            // On the first pass, this answers the request that ended service of the last model.
            self.link.answer(self.board);
            let buffer_words = buffer.len();
            let Some(frame) = Frame::receive(self.board, buffer) else {
                return Exit::LineClosed;
            };
            if !self.link.accept(&frame) {
                continue;
            }
            let engine = engine.as_mut().map_err(|refusal| *refusal);
            let outcome = match Request::parse(&frame) {
                Some(Request::Work(work)) => engine.and_then(|engine| self.work(&work, engine)),
                Some(Request::Chore(chore)) => self.chore(
                    &chore,
                    engine.as_deref().map_err(|refusal| *refusal),
                    buffer_words,
                ),
                Some(Request::Restore) => return Exit::Restore,
                Some(Request::CommitUpdate) => {
                    // The new model's test takes the RAM, and the old model must outlive a failure.
                    // Worn-out state banks must not bar updates, so a refusal to save is dropped.
                    let _ = engine.and_then(|engine| self.save(engine));
                    return Exit::Commit;
                }
                None => Err(Refusal::UnknownRequest),
            };
            outcome.unwrap_or_else(|refusal| self.link.refuse(refusal));
        }
    }

    /// Replies with the ticks that the runtime took, and then its answer.
    fn work(&mut self, work: &Work, engine: &mut Engine) -> Result<(), Refusal> {
        match work {
            Work::NewUnit => self.link.is_known = true,
            Work::Reading { waits: true, .. } if !self.link.is_known => {
                return Err(Refusal::WasReset);
            }
            _ => {}
        }
        let mut words = Words::default();
        let before = self.board.ticks();
        let answer = engine.work(work, &mut words);
        self.link.extend(&[self.board.ticks().wrapping_sub(before)]);
        self.link.extend(answer?);
        Ok(())
    }

    #[inline(never)]
    fn chore(
        &mut self,
        chore: &Chore,
        engine: Result<&Engine, Refusal>,
        buffer_words: usize,
    ) -> Result<(), Refusal> {
        let reply = match *chore {
            Chore::Describe => [
                VERSION,
                cfg!(feature = "learn").into(),
                (buffer_words - Frame::OVERHEAD) as u32,
                self.models.bank_bytes().saturating_sub(BLOCK_BYTES) as u32,
                engine.map_or(0, |engine| engine.model().id()),
            ],
            Chore::Measure => {
                let Footprint {
                    firmware,
                    statics,
                    stack,
                } = self.board.footprint();
                let runtime_words = engine.map_or(0, |engine| engine.model().memory_words());
                [
                    firmware,
                    statics,
                    stack,
                    4 * buffer_words as u32,
                    4 * runtime_words as u32,
                ]
            }
            Chore::Progress => {
                let [age_low, age_high, changes_low, changes_high] = engine?.progress();
                let was_reset = !core::mem::replace(&mut self.link.is_known, true);
                [
                    age_low,
                    age_high,
                    changes_low,
                    changes_high,
                    was_reset.into(),
                ]
            }
            Chore::Save => return self.save(engine?),
            Chore::BeginUpdate { bytes } => return self.update.begin(&mut self.models, bytes, 0),
            Chore::ContinueUpdate { words } => {
                // The last word of a file that is not whole words is padded.
                let bytes: &[u8] = cast_slice(words);
                let padding = bytes.len().saturating_sub(self.update.left());
                let bytes = &bytes[..bytes.len() - padding * usize::from(padding < 4)];
                return self.update.write(&mut self.models, bytes);
            }
        };
        self.link.extend(&reply);
        Ok(())
    }

    /// The generation ties the state to one installation: the same model, installed again, starts afresh.
    #[inline(never)]
    fn save(&mut self, engine: &Engine) -> Result<(), Refusal> {
        engine.save(&mut Pair::new(self.states), self.update.generation)
    }
}
