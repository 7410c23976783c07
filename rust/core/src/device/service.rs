//! Answers requests for as long as one model runs.
//!
//! The stack is deepest inside the runtime. Whatever else needs much of it is not inlined, so that
//! the two never add up.

use super::engine::{Engine, Words};
use super::frame::Frame;
use super::link::Link;
use super::protocol::{Chore, Request, VERSION, Work};
use super::slots::{self, Record, Spare};
use super::{Bank, Board, Footprint, Refusal};

/// Why service of a model ends. Whichever model is current then starts again from flash.
pub enum Exit {
    LineClosed,
    Restore,
    Commit,
}

pub struct Service<'a, H, B> {
    pub board: &'a mut H,
    pub link: &'a mut Link,
    pub model: Option<Record<'a>>,
    pub update: Spare<'a, B>,
    pub states: &'a mut [B; 2],
}

impl<H: Board, B: Bank> Service<'_, H, B> {
    /// Starts the model from its saved state, and answers requests with it.
    #[inline(never)]
    pub fn run(&mut self, memory: &mut [u32]) -> Exit {
        let mut engine = Err(Refusal::NoModel);
        let buffer = Engine::start(&mut engine, self.model.map(|model| model.bytes), memory);
        if let Ok(engine) = &mut engine {
            self.restore(engine);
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
                self.update.capacity() as u32,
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
            Chore::Save => return self.save(engine?),
            Chore::BeginUpdate { bytes } => return self.update.begin(bytes),
            Chore::ContinueUpdate { words } => {
                return words.iter().try_for_each(|&word| self.update.push(word));
            }
        };
        self.link.extend(&reply);
        Ok(())
    }

    /// Ties saved state to one installation: the same model, installed again, starts afresh.
    fn owner(&self) -> u32 {
        self.model.map_or(0, |model| model.generation)
    }

    #[inline(never)]
    fn save(&mut self, engine: &Engine) -> Result<(), Refusal> {
        let owner = self.owner();
        let (_, mut spare) = slots::open(self.states);
        spare.begin(engine.state_bytes())?;
        let mut written = Ok(());
        engine.save(&mut |piece| {
            let mut words = piece
                .as_chunks()
                .0
                .iter()
                .map(|&word| u32::from_le_bytes(word));
            written = written.and_then(|()| words.try_for_each(|word| spare.push(word)));
        })?;
        written?;
        spare.seal(owner)
    }

    /// Takes back the saved state. If there is none of this model's, the model stays as exported.
    #[inline(never)]
    fn restore(&mut self, engine: &mut Engine) {
        let owner = self.owner();
        if let Some(state) = slots::open(self.states)
            .0
            .filter(|state| state.owner == owner)
        {
            let _ = engine.restore(state.bytes);
        }
    }
}
