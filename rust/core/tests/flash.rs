//! Saves and updates on flash with ECC, with the power cut at every write and every erasure.

use std::collections::VecDeque;

use bytemuck::{cast_slice, cast_slice_mut};
use embedded_storage::nor_flash::{
    ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash, check_erase, check_read, check_write,
};
use kafedge_core::device::frame::{Frame, send};
use kafedge_core::device::{Board, Footprint, Line, Refusal, serve};
use kafedge_core::runtime::{Model, Runtime, SUM, TEST};
use kafedge_core::store::{Area, Update, find_model};
use kafedge_core::{Error, format};

const PAGE: usize = 256;

#[derive(Clone, Copy, PartialEq)]
enum Cell {
    Erased,
    Written,
    Torn,
}

/// It takes `UNIT` bytes at once, and once only. Reading a torn unit fails.
#[derive(Clone)]
struct Ecc<const UNIT: usize> {
    words: Vec<u32>,
    cells: Vec<Cell>,
    /// The units that it can still write or erase. The last of them is torn.
    power: usize,
    erasures: usize,
}

impl<const UNIT: usize> Ecc<UNIT> {
    fn new(pages: usize) -> Self {
        Self {
            words: vec![0x5A5A_5A5A; pages * PAGE / 4],
            cells: vec![Cell::Written; pages * PAGE / UNIT],
            power: usize::MAX,
            erasures: 0,
        }
    }

    fn area(&mut self) -> Area<&mut Self> {
        Area::new(self, 0..u32::MAX)
    }

    fn set(&mut self, unit: usize, cell: Cell, bytes: &[u8]) -> Result<(), NorFlashErrorKind> {
        self.power = self.power.checked_sub(1).ok_or(NorFlashErrorKind::Other)?;
        cast_slice_mut(&mut self.words)[unit * UNIT..][..UNIT].copy_from_slice(bytes);
        self.cells[unit] = if self.power == 0 { Cell::Torn } else { cell };
        Ok(())
    }

    /// Runs `action` on copies, with the power cut ever later, and hands `check` each as it
    /// restarts, with whether the action was done. It ends with the action done here.
    fn cut_everywhere(
        &mut self,
        mut action: impl FnMut(&mut Self) -> bool,
        mut check: impl FnMut(&mut Self, bool),
    ) {
        for power in 1.. {
            let mut copy = Self {
                power,
                ..self.clone()
            };
            let is_done = action(&mut copy);
            assert_eq!(is_done, copy.power > 0);
            copy.power = usize::MAX;
            check(&mut copy.clone(), is_done);
            if is_done {
                *self = copy;
                return;
            }
        }
    }
}

impl<const UNIT: usize> ErrorType for Ecc<UNIT> {
    type Error = NorFlashErrorKind;
}

impl<const UNIT: usize> ReadNorFlash for Ecc<UNIT> {
    const READ_SIZE: usize = 1;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        check_read(self, offset, bytes.len()).unwrap();
        let (start, end) = (offset as usize, offset as usize + bytes.len());
        if self.power == 0 || self.cells[start / UNIT..end.div_ceil(UNIT)].contains(&Cell::Torn) {
            return Err(NorFlashErrorKind::Other);
        }
        bytes.copy_from_slice(&cast_slice(&self.words)[start..end]);
        Ok(())
    }

    fn capacity(&self) -> usize {
        4 * self.words.len()
    }
}

impl<const UNIT: usize> NorFlash for Ecc<UNIT> {
    const WRITE_SIZE: usize = UNIT;
    const ERASE_SIZE: usize = PAGE;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        check_erase(self, from, to).unwrap();
        self.erasures += (to - from) as usize / PAGE;
        // Backwards, so that stale headers outlive their records.
        let mut units = (from as usize / UNIT..to as usize / UNIT).rev();
        units.try_for_each(|unit| self.set(unit, Cell::Erased, &[0xFF; UNIT]))
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        check_write(self, offset, bytes.len()).unwrap();
        for (unit, bytes) in (offset as usize / UNIT..).zip(bytes.chunks(UNIT)) {
            assert!(
                self.power == 0 || self.cells[unit] == Cell::Erased,
                "written twice"
            );
            self.set(unit, Cell::Written, bytes)?;
        }
        Ok(())
    }
}

impl<const UNIT: usize> AsRef<[u32]> for Ecc<UNIT> {
    fn as_ref(&self) -> &[u32] {
        &self.words
    }
}

/// A `model.bin` that adds `gain` times its input to its previous output.
fn adder(gain: f32) -> Vec<u32> {
    let numbers = [1.0, 0.0, 0.0, 1.0, 1.0, gain, 1.0].map(f32::to_bits);
    let sum = [&[0x100, 1, 1], &numbers[..]].concat();
    let expecting = |fingerprint: u32| {
        let (test, mut file) = ([fingerprint, 1, 0, 1f32.to_bits()], Vec::new());
        let sections = [(SUM, cast_slice(&sum)), (TEST, cast_slice(&test))];
        format::write(format::Kind::Edge, &sections, |piece| {
            file.extend_from_slice(piece)
        })
        .unwrap();
        file.chunks(4)
            .map(bytemuck::pod_read_unaligned)
            .collect::<Vec<u32>>()
    };
    expecting(boot(&expecting(0), &mut [0.0; 8]).fingerprint().unwrap())
}

fn boot<'a>(model: &'a [u32], memory: &'a mut [f32]) -> Runtime<'a> {
    Runtime::new(Model::parse(cast_slice(model)).unwrap(), memory).unwrap()
}

fn saves<const UNIT: usize>() {
    let (model, mut memory, mut flash) = (adder(1.0), [0.0; 8], Ecc::<UNIT>::new(2));
    let mut runtime = boot(&model, &mut memory);
    let restored = |flash: &mut Ecc<UNIT>| {
        let mut memory = [0.0; 8];
        let mut runtime = boot(&model, &mut memory);
        let _ = runtime.restore(&mut flash.area());
        (runtime.progress().changes, runtime.predict(&[0.0]).unwrap())
    };
    // Four records fill a bank.
    for count in 1..=14 {
        runtime.predict(&[1.0]).unwrap();
        let save = |flash: &mut Ecc<UNIT>| runtime.save(&mut flash.area()).is_ok();
        flash.cut_everywhere(save, |flash, is_done| {
            let expected = count - u64::from(!is_done);
            assert_eq!(restored(flash), (expected, expected as f32));
            // A second cut, in the save that recovers from the first.
            flash.cut_everywhere(save, |flash, is_redone| {
                assert_eq!(restored(flash).0, if is_redone { count } else { expected });
            });
        });
    }
    assert_eq!(flash.erasures, 4);
}

fn install<const UNIT: usize>(flash: &mut Ecc<UNIT>, model: &[u32]) -> Result<(), Refusal> {
    let (area, bytes) = (&mut flash.area(), cast_slice::<u32, u8>(model));
    let mut update = Update::begin(area, bytes.len())?;
    bytes
        .chunks(7)
        .try_for_each(|piece| update.write(area, piece))?;
    update.commit(area, &mut boot(model, &mut [0.0; 8]))
}

fn installed<const UNIT: usize>(flash: &mut Ecc<UNIT>) -> Option<Vec<u32>> {
    let offsets = find_model(&mut flash.area()).ok()?;
    Some(flash.words[offsets.start / 4..offsets.end / 4].to_vec())
}

fn updates<const UNIT: usize>() {
    let (mut flash, mut old) = (Ecc::<UNIT>::new(2), None);
    for new in [1.0, 2.0, 3.0, 4.0].map(adder) {
        flash.cut_everywhere(
            |flash| install(flash, &new).is_ok(),
            |flash, is_done| {
                assert_eq!(
                    installed(flash),
                    if is_done {
                        Some(new.clone())
                    } else {
                        old.clone()
                    }
                );
                install(flash, &adder(9.0)).unwrap();
                assert_eq!(installed(flash), Some(adder(9.0)));
            },
        );
        old = Some(new);
    }
}

#[test]
fn a_cut_in_a_save_leaves_the_old_state_or_the_new() {
    saves::<8>();
    saves::<16>();
    saves::<32>();
}

#[test]
fn a_cut_in_an_update_leaves_the_old_model_or_the_new() {
    updates::<8>();
    updates::<16>();
    updates::<32>();
}

#[test]
fn only_a_whole_model_that_runs_is_installed() {
    let (mut flash, model, mut memory) = (Ecc::<8>::new(2), adder(1.0), [0.0; 8]);
    let (area, bytes) = (&mut flash.area(), cast_slice::<u32, u8>(&model));
    let runtime = &mut boot(&model, &mut memory);
    assert_eq!(
        Update::begin(area, PAGE - 31).err(),
        Some(Refusal::FlashTooSmall)
    );
    let mut damaged = bytes.to_vec();
    damaged[40] ^= 1;
    for (sent, refusal) in [
        (&bytes[1..], Refusal::OutOfOrder),
        (&[bytes, &[0]].concat(), Refusal::OutOfOrder),
        (&damaged, Error::Damaged.into()),
        (cast_slice(&adder(2.0)), Error::OtherModel.into()),
    ] {
        let mut update = Update::begin(area, bytes.len()).unwrap();
        let _ = update.write(area, sent);
        assert_eq!(update.commit(area, runtime), Err(refusal));
        assert_eq!(find_model(area), Err(Refusal::NoModel));
    }
}

#[test]
fn an_area_keeps_to_the_whole_pages_of_its_range() {
    let (mut flash, model, mut memory) = (Ecc::<8>::new(7), adder(1.0), [0.0; 8]);
    let mut area = Area::new(&mut flash, 1..(7 * PAGE - 1) as u32);
    (0..30).for_each(|_| boot(&model, &mut memory).save(&mut area).unwrap());
    assert_eq!(area.place(0..1), PAGE..PAGE + 1);
    let untouched = flash
        .words
        .chunks(PAGE / 4)
        .map(|page| page[0] == 0x5A5A_5A5A);
    assert!(untouched.eq([true, false, false, false, false, true, true]));
}

#[derive(Default)]
struct Wire {
    incoming: VecDeque<u8>,
    outgoing: VecDeque<u8>,
}

impl Line for Wire {
    fn receive(&mut self) -> Option<u8> {
        self.incoming.pop_front()
    }

    fn send(&mut self, byte: u8) {
        self.outgoing.push_back(byte);
    }
}

impl Board for Wire {
    fn ticks(&self) -> u32 {
        0
    }

    fn footprint(&self) -> Footprint {
        Footprint::default()
    }
}

/// Boots a whole device, sends it these requests, and returns the last word of the last reply.
fn converse(banks: &mut [[Ecc<16>; 2]; 2], requests: &[Vec<u32>]) -> u32 {
    let (mut wire, [models, states]) = (Wire::default(), banks);
    for (sequence, request) in (0..).zip(requests) {
        send(
            &mut wire,
            &[&[request[0] | sequence << 16], &request[1..]].concat(),
        );
    }
    wire.incoming = std::mem::take(&mut wire.outgoing);
    serve(&mut wire, models, states, &mut [0; 64]);
    wire.incoming = std::mem::take(&mut wire.outgoing);
    let mut last = 0;
    while let Some(reply) = Frame::receive(&mut wire, &mut [0; 16]) {
        last = reply.payload.last().copied().unwrap_or(0);
    }
    last
}

#[test]
fn the_whole_device_runs_on_such_flash() {
    let update = |gain| {
        let model = adder(gain);
        let pieces = model.chunks(5).map(|piece| [&[0x11], piece].concat());
        let begin = vec![0x10, 4 * model.len() as u32];
        [begin]
            .into_iter()
            .chain(pieces)
            .chain([vec![0x12]])
            .collect::<Vec<_>>()
    };
    let (predict, save) = (vec![0x22, 1f32.to_bits()], vec![0x03]);
    let mut banks = [(); 2].map(|()| [(); 2].map(|()| Ecc::<16>::new(1)));
    converse(
        &mut banks,
        &[update(1.0), vec![predict.clone(), save]].concat(),
    );

    let mut outputs: Vec<f32> = (1..40)
        .map(|power| {
            let mut banks = banks.clone();
            banks[0][1].power = power;
            converse(&mut banks, &update(10.0));
            banks[0][1].power = usize::MAX;
            f32::from_bits(converse(&mut banks, std::slice::from_ref(&predict)))
        })
        .collect();
    outputs.dedup();
    assert_eq!(outputs, [2.0, 10.0]);
}
