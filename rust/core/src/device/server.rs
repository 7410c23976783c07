//! The device's main loop.

use bytemuck::cast_slice_mut;

use super::engine::{self, Engine, Words};
use super::frame::{Frame, Line};
use super::link::Link;
use super::protocol::{LEAST_PAYLOAD, Request, VERSION, Work};
use super::slots::{self, Record, Spare};
use super::{Bank, Refusal};

/// The hardware, apart from flash.
pub trait Board: Line {
    /// A clock that counts up and wraps. Replies say how many ticks the runtime took.
    fn ticks(&self) -> u32;
    /// What the firmware occupies, apart from the banks and memory given to [`serve`].
    fn footprint(&self) -> Footprint;
}

/// Sizes in bytes.
#[derive(Default)]
pub struct Footprint {
    /// The image in flash.
    pub firmware: u32,
    /// Static variables.
    pub statics: u32,
    /// The deepest the stack has been since reset.
    pub stack: u32,
}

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
        let (model, mut update) = slots::open(models);
        match run(board, &mut link, model, &mut update, states, memory) {
            Exit::LineClosed => return,
            Exit::Restore => {}
            Exit::Commit => commit(update, memory).unwrap_or_else(|refusal| link.refuse(refusal)),
        }
    }
}

/// Why the running model stops. Whichever is current then starts again from flash.
enum Exit {
    LineClosed,
    Restore,
    Commit,
}

/// Starts `model` from its saved state, and answers requests with it.
// Not inlined, so that its stack and `commit`'s do not add up.
#[inline(never)]
fn run<B: Bank>(
    board: &mut impl Board,
    link: &mut Link,
    model: Option<Record>,
    update: &mut Spare<B>,
    states: &mut [B; 2],
    memory: &mut [u32],
) -> Exit {
    let owner = model.map_or(0, |model| model.generation);
    let mut engine = None;
    let (buffer, started) = start(model.map(|model| model.bytes), memory, &mut engine);
    let mut engine = started.and(engine.as_mut().ok_or(Refusal::NoModel));
    if let Ok(engine) = &mut engine {
        restore(engine, owner, states);
    }
    let buffer_words = buffer.len() as u32;

    loop {
        // On the first pass, this answers the request that stopped the last model.
        link.answer(board);
        let Some(frame) = Frame::receive(board, buffer) else {
            return Exit::LineClosed;
        };
        if !link.accept(&frame) {
            continue;
        }
        let engine = engine.as_deref_mut().map_err(|refusal| *refusal);
        let outcome = match Request::parse(&frame) {
            Ok(Request::Run(work)) => engine.and_then(|engine| timed(engine, &work, board, link)),
            Ok(Request::Describe) => {
                let id = engine.map_or(0, |engine| engine.model().id());
                let payload = buffer_words - Frame::OVERHEAD as u32;
                let learns = cfg!(feature = "learn").into();
                link.extend(&[VERSION, learns, payload, update.capacity() as u32, id]);
                Ok(())
            }
            Ok(Request::Measure) => {
                let Footprint {
                    firmware,
                    statics,
                    stack,
                } = board.footprint();
                let state = engine.map_or(0, |engine| engine.model().memory_words() as u32);
                link.extend(&[firmware, statics, stack, 4 * buffer_words, 4 * state]);
                Ok(())
            }
            Ok(Request::Save) => engine.and_then(|engine| save(engine, owner, states)),
            Ok(Request::Restore) => return Exit::Restore,
            Ok(Request::BeginUpdate { bytes }) => update.begin(bytes),
            Ok(Request::ContinueUpdate { words }) => words.iter().try_for_each(|&w| update.push(w)),
            Ok(Request::CommitUpdate) => {
                // The new model's test needs the RAM, and the old model must survive its failure.
                // Worn-out state banks must not bar updates, so their refusal is dropped.
                let _ = engine.and_then(|engine| save(engine, owner, states));
                return Exit::Commit;
            }
            Err(refusal) => Err(refusal),
        };
        outcome.unwrap_or_else(|refusal| link.refuse(refusal));
    }
}

/// Replies with the runtime's answer, after the ticks that it took.
fn timed(
    engine: &mut Engine,
    work: &Work,
    board: &impl Board,
    link: &mut Link,
) -> Result<(), Refusal> {
    let mut words = Words::default();
    let before = board.ticks();
    let answer = engine.work(work, &mut words);
    link.extend(&[board.ticks().wrapping_sub(before)]);
    link.extend(answer?);
    Ok(())
}

/// Shares `memory` between a frame buffer, which it returns, and the model, which it tests.
// The engine is built in the caller's place, as each copy of it costs 200 bytes of stack.
#[inline(always)]
fn start<'a>(
    bytes: Option<&'a [u8]>,
    memory: &'a mut [u32],
    place: &mut Option<Engine<'a>>,
) -> (&'a mut [u32], Result<(), Refusal>) {
    let (buffer, loaded) = load(bytes, memory, place);
    let tested = loaded.and_then(|()| Ok(place.as_mut().ok_or(Refusal::NoModel)?.self_test()?));
    (buffer, tested)
}

#[inline(never)]
fn load<'a>(
    bytes: Option<&'a [u8]>,
    memory: &'a mut [u32],
    place: &mut Option<Engine<'a>>,
) -> (&'a mut [u32], Result<(), Refusal>) {
    let model = bytes.ok_or(Refusal::NoModel).and_then(engine::parse);
    let payload = model
        .as_ref()
        .map_or(0, |model| 1 + model.columns())
        .max(LEAST_PAYLOAD);
    let (buffer, rest) = memory.split_at_mut(memory.len().min(payload + Frame::OVERHEAD));
    let engine = model.and_then(|model| Engine::new(model, cast_slice_mut(rest)));
    (buffer, engine.map(|engine| *place = Some(engine)))
}

/// Makes the uploaded model the current one, if it starts and gives its known answers.
#[inline(never)]
fn commit<B: Bank>(update: Spare<B>, memory: &mut [u32]) -> Result<(), Refusal> {
    start(Some(update.draft()?), memory, &mut None).1?;
    update.seal(0)
}

/// Writes the runtime's state to flash, for the model whose generation is `owner`.
#[inline(never)]
fn save<B: Bank>(engine: &Engine, owner: u32, states: &mut [B; 2]) -> Result<(), Refusal> {
    let (_, mut spare) = slots::open(states);
    spare.begin(engine.state_bytes())?;
    let mut outcome = Ok(());
    engine.save(&mut |chunk| {
        let mut words = chunk
            .as_chunks()
            .0
            .iter()
            .map(|&word| u32::from_le_bytes(word));
        outcome = outcome.and_then(|()| words.try_for_each(|word| spare.push(word)));
    })?;
    outcome?;
    spare.seal(owner)
}

/// Takes back the saved state, if this model saved it. Otherwise the model stays as exported.
#[inline(never)]
fn restore<B: Bank>(engine: &mut Engine, owner: u32, states: &mut [B; 2]) {
    if let Some(state) = slots::open(states).0.filter(|state| state.owner == owner) {
        let _ = engine.restore(state.bytes);
    }
}
