//! What the life model remembers of a unit, and the scratch in which it works.

use bytemuck::{Pod, Zeroable, try_cast_slice_mut};

use super::averages::Track;
use super::cleaning::{Faults, Watch};
use super::clock::{Marks, Time};
use super::distribution::Outlook;
use super::repair::Wear;
use super::stage::{Fields, record};

record! {
    /// The stages' single words.
    Counters {
        /// Readings in a row under unfamiliar conditions.
        unfamiliar,
        /// The ratchet's limit.
        limit,
        /// The last answer, which stands until another reading is taken.
        rul,
        flags,
    }
}

/// The part of a unit's state whose size is fixed.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Unit {
    pub time: Time,
    pub marks: Marks,
    pub faults: Faults,
    pub wear: Wear,
    pub counters: Counters,
    pub outlook: Outlook,
}

/// The tables of a unit's state, in order. They have no counts, and all zeros is a new unit.
pub const STATE: [Fields; 9] = [
    Time::FIELDS,
    Marks::FIELDS,
    Faults::FIELDS,
    Wear::FIELDS,
    Counters::FIELDS,
    Outlook::FIELDS,
    Watch::FIELDS,
    &["tracks"],
    &["delays"],
];

/// The sizes of a model. They are short, since a device copies them on its stack.
#[derive(Clone, Copy, Default)]
pub struct Shape {
    pub columns: u16,
    /// The sensors if any come from text, and otherwise none.
    pub encoded: u16,
    pub sensors: u16,
    pub terms: u16,
    /// The health indexes or, with no such stage, the sensors.
    pub signals: u16,
    /// The clock's, one for each signal, and the first passage's.
    pub tracks: u16,
    pub features: u16,
    /// The second opinion's input, and the scratch of its sum.
    pub spare: u16,
}

pub struct State<'a> {
    pub unit: &'a mut Unit,
    pub watches: &'a mut [Watch],
    pub tracks: &'a mut [Track],
    /// One if there is a first passage, and otherwise none.
    pub delays: &'a mut [Track],
}

pub struct Scratch<'a> {
    pub features: &'a mut [f32],
    pub terms: &'a mut [f32],
    pub values: &'a mut [f32],
    pub expected: &'a mut [f32],
    pub cleaned: &'a mut [f32],
}

/// What training may look at after a reading.
#[derive(Clone, Copy)]
pub enum View {
    Tracks,
    Features,
    Expected,
    Cleaned,
    Residuals,
}

impl Shape {
    pub fn state_words(&self) -> usize {
        let watches = usize::from(self.sensors) * size_of::<Watch>();
        let has_passage = usize::from(self.tracks) > usize::from(self.signals) + 1;
        let tracks = usize::from(self.tracks) + usize::from(has_passage);
        (size_of::<Unit>() + watches + tracks * size_of::<Track>()) / 4
    }

    pub fn scratch_words(&self) -> usize {
        let (sensors, terms) = (usize::from(self.sensors), usize::from(self.terms));
        // The second opinion runs once the others are done with theirs, and the known-answer test
        // keeps a reading after them.
        let shared = (terms + usize::from(self.encoded) + 2 * sensors).max(self.spare.into());
        usize::from(self.features) + shared + usize::from(self.columns)
    }

    #[inline(never)]
    pub fn state<'a>(&self, mut words: &'a mut [f32]) -> Option<State<'a>> {
        let unit = words.split_off_mut(..size_of::<Unit>() / 4)?;
        let watches = words.split_off_mut(..usize::from(self.sensors) * size_of::<Watch>() / 4)?;
        let (tracks, delays) = words
            .as_chunks_mut()
            .0
            .split_at_mut_checked(self.tracks.into())?;
        Some(State {
            unit: try_cast_slice_mut(unit).ok()?.first_mut()?,
            watches: try_cast_slice_mut(watches).ok()?,
            tracks,
            delays,
        })
    }

    #[inline(always)]
    pub fn scratch<'a>(&self, mut words: &'a mut [f32]) -> Option<Scratch<'a>> {
        let mut take = |count: u16| words.split_off_mut(..usize::from(count));
        Some(Scratch {
            features: take(self.features)?,
            terms: take(self.terms)?,
            values: take(self.encoded)?,
            expected: take(self.sensors)?,
            cleaned: take(self.sensors)?,
        })
    }

    /// Hands `sink` one view of the memory.
    pub fn show(&self, view: View, state: &mut [f32], scratch: &mut [f32], sink: impl FnMut(f32)) {
        let (Some(state), Some(scratch)) = (self.state(state), self.scratch(scratch)) else {
            return;
        };
        let words: &[f32] = match view {
            View::Tracks => state.tracks.as_flattened(),
            View::Features => scratch.features,
            View::Expected => scratch.expected,
            View::Cleaned => scratch.cleaned,
            View::Residuals => return state.watches.iter().map(|of| of.residual).for_each(sink),
        };
        words.iter().copied().for_each(sink);
    }
}
