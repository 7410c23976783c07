//! Puts the sensors on one scale: standardised by regime, less the effect of the conditions.

use super::stage::{record, stage};

record! {
    Rules {
        /// 1 to go on through [`compress`], which tames heavy tails such as an error counter's.
        compresses,
    }
}

record! {
    /// A value becomes `(value - mean) * scale`.
    Standard { means, scales }
}

stage! {
    Scaling(rules: Rules) {
        /// For each regime, one for each sensor.
        standards: Standard,
        /// For each sensor, its share of each polynomial term of the conditions.
        shares,
    }
}

impl Scaling<'_> {
    /// The standards of one regime.
    pub fn of_regime(&self, regime: usize, sensors: usize) -> &[Standard] {
        self.standards.get(regime * sensors..).unwrap_or_default()
    }

    pub fn scale(&self, regime: usize, terms: &[f32], values: &[f32], scaled: &mut [f32]) {
        let (standards, mut shares) = (self.of_regime(regime, values.len()), self.shares);
        for ((scaled, value), standard) in scaled.iter_mut().zip(values).zip(standards) {
            *scaled = (value - standard.means) * standard.scales;
        }
        for scaled in scaled.iter_mut().take_while(|_| !terms.is_empty()) {
            let Some(own) = shares.split_off(..terms.len()) else {
                break;
            };
            for (share, term) in own.iter().zip(terms) {
                *scaled -= share * term;
            }
        }
        if self.rules.compresses > 0.0 {
            scaled.iter_mut().for_each(|x| *x = compress(*x));
        }
    }
}

/// log₂(1 + |x|) with the sign of x, within 0.01. Between powers of two it is a parabola, so that
/// it is smooth, takes a dozen instructions, and has the same bits on every machine.
fn compress(x: f32) -> f32 {
    let bits = (1.0 + x.abs()).to_bits();
    let (octave, within) = (
        (bits >> 23) as f32 - 127.0,
        (bits & 0x7f_ffff) as f32 / 8_388_608.0,
    );
    let size = octave + within * (4.0 - within) / 3.0;
    if x.is_nan() { x } else { size.copysign(x) }
}
