//! The life model's sections: which there are, and the check that they fit together.

use super::age_prior::AgePrior;
use super::averages::Averages;
use super::cleaning::Cleaning;
use super::clock::Clock;
use super::distribution::Distribution;
use super::encoding::Encoding;
use super::fallback::Fallback;
use super::health::Health;
use super::memory::Shape;
use super::metric::Metric;
use super::output::Output;
use super::passage::Passage;
use super::ratchet::Ratchet;
use super::regimes::Regimes;
use super::repair::Repair;
use super::scaling::Scaling;
use super::stage::{Layout, Sizes};
use crate::Error;
use crate::format::{Container, Tag};
use crate::runtime::sum::KernelSum;

/// Lists the stages, and gives [`Life`] a reader for each. A model leaves out those it lacks.
macro_rules! stages {
    ($($name:ident: $stage:ident = $tag:literal),* $(,)?) => {
        /// Each stage's name, tag and layout.
        pub const SECTIONS: &[(&str, Tag, Layout)] =
            &[$((stringify!($name), *$tag, $stage::LAYOUT)),*];

        /// The stages' tags, and then that of the second opinion's kernel sum.
        const TAGS: [Tag; SECTIONS.len() + 1] = [$(*$tag,)* *b"FSUM"];

        const SIZES: [Sizes; SECTIONS.len()] = [$($stage::LAYOUT.sizes()),*];

        #[allow(non_camel_case_types)]
        enum Place { $($name,)* fallback_sum }

        impl<'a> Life<'a> {
            $(#[inline(never)]
            pub(super) fn $name(&self) -> Option<$stage<'a>> {
                $stage::read(self.words_from(Place::$name)?)
            })*
        }
    };
}

stages! {
    clock: Clock = b"CLCK",
    encoding: Encoding = b"ENCD",
    regimes: Regimes = b"REGM",
    scaling: Scaling = b"SCAL",
    cleaning: Cleaning = b"CLEN",
    health: Health = b"HLTH",
    averages: Averages = b"AVGS",
    passage: Passage = b"PASS",
    repair: Repair = b"REPR",
    metric: Metric = b"METR",
    output: Output = b"OUTP",
    age_prior: AgePrior = b"AGES",
    fallback: Fallback = b"FALL",
    fallback_metric: Metric = b"FMET",
    ratchet: Ratchet = b"RTCH",
    distribution: Distribution = b"DIST",
    fallback_distribution: Distribution = b"FDST",
}

/// A checked view of a life model's sections, read in place. It is small, for a device's stack.
#[derive(Clone, Copy, Default)]
pub struct Life<'a> {
    body: &'a [f32],
    /// Where each section starts in the body; past its end for one that is absent.
    places: [u32; TAGS.len()],
    pub(super) shape: Shape,
}

impl<'a> Life<'a> {
    /// Takes the life model in a file that is aligned to 4. Returns whether there is one.
    #[inline(never)]
    pub fn read(&mut self, container: &Container<'a>) -> Result<bool, Error> {
        self.body = bytemuck::try_cast_slice(container.body()).map_err(|_| Error::Misaligned)?;
        let (mut sizes, mut are_whole) = (SIZES.iter(), true);
        for (place, &tag) in self.places.iter_mut().zip(&TAGS) {
            let sizes = sizes.next();
            *place = container.section(tag).map_or(u32::MAX, |section| {
                let words = bytemuck::try_cast_slice(section).unwrap_or_default();
                are_whole &= sizes.is_none_or(|sizes| sizes.fit(words));
                ((section.as_ptr().addr() - self.body.as_ptr().addr()) / 4) as u32
            });
        }
        if self.places[Place::clock as usize] != u32::MAX {
            self.shape = self
                .checked_shape()
                .filter(|_| are_whole)
                .ok_or(Error::Malformed)?;
        }
        Ok(self.is_present())
    }

    pub fn is_present(&self) -> bool {
        self.shape.features | self.shape.tracks != 0
    }

    /// The section, and all that follows it.
    #[inline(always)]
    fn words_from(&self, place: Place) -> Option<&'a [f32]> {
        self.body.get(self.places[place as usize] as usize..)
    }

    pub(super) fn fallback_sum(&self) -> Option<KernelSum<'a>> {
        let start = self.places[Place::fallback_sum as usize] as usize;
        // A section comes after its length.
        let (bytes, rest) = self.body.get(start.wrapping_sub(1)..)?.split_first()?;
        KernelSum::read(bytemuck::must_cast_slice(
            rest.get(..bytes.to_bits() as usize / 4)?,
        ))
    }

    /// The sizes, if the stages agree on them.
    fn checked_shape(&self) -> Option<Shape> {
        let sensors = self.cleaning()?.limits.len();
        let (conditions, regimes, terms) = self.regimes().map_or((0, 1, 0), |regimes| {
            (
                regimes.scales.len(),
                regimes.count(),
                regimes.terms.len() / 3,
            )
        });
        let signals = match self.health() {
            Some(health) => health.links.len().checked_div(sensors)?,
            None => sensors,
        };
        let tracks = match self.averages() {
            Some(_) => 1 + signals + usize::from(self.passage().is_some()),
            None => 0,
        };
        let features = match self.metric() {
            Some(metric) => metric.suits(tracks).then_some(metric.ranges.len())?,
            None => sensors,
        };
        let columns = match self.encoding() {
            Some(text) => (text.sources.len() == sensors).then_some(text.level_counts.len())?,
            None => conditions + sensors,
        };
        let mut spare = 0;
        if self.fallback().is_some() {
            let metric = self.fallback_metric()?;
            let sum = self
                .fallback_sum()
                .filter(|sum| sum.inputs() == metric.ranges.len())?;
            spare = metric
                .suits(tracks)
                .then_some(sum.inputs() + sum.scratch_words())?;
        }
        let scaling = self.scaling()?;
        let sound = self.clock()?.rules.step > 0.0
            && conditions <= columns
            && features + tracks > 0
            && regimes > 0
            && regimes.checked_mul(sensors)? == scaling.standards.len()
            && terms.checked_mul(sensors)? == scaling.shares.len()
            && self.output().is_none_or(|output| output.is_sound())
            && self.distribution().is_none_or(|it| it.is_sound())
            && self.fallback_distribution().is_none_or(|it| it.is_sound());
        let encoded = self.encoding().map_or(0, |_| sensors);
        let widest = columns | sensors | terms | signals | tracks | features | spare;
        (sound && u16::try_from(widest).is_ok()).then_some(Shape {
            columns: columns as u16,
            encoded: encoded as u16,
            sensors: sensors as u16,
            terms: terms as u16,
            signals: signals as u16,
            tracks: tracks as u16,
            features: features as u16,
            spare: spare as u16,
        })
    }
}
