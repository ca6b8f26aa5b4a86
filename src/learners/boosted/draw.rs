//! Draws the rows of one round, by the size of their gradients (Ibragimov and Gusev, 2019).

use super::block::ROWS;
use super::sample::Drawn;
use super::scored::ScoredBlock;
use crate::base::seed::Stream;
use crate::weighting::Loss;

/// A probability of 1, as an integer.
const CERTAIN: u32 = 1 << 24;

/// What one task draws for each output.
pub(super) struct RowSampler {
    pub(super) rows: Vec<Vec<Drawn>>,
    /// The sum of the gradients' sizes over all its rows.
    pub(super) sizes: Vec<f64>,
    derivatives: Vec<[[f32; ROWS]; 2]>,
    stream: Stream,
}

impl RowSampler {
    pub(super) fn new(outputs: usize, stream: Stream) -> Self {
        Self {
            rows: vec![Vec::new(); outputs],
            sizes: vec![0.0; outputs],
            derivatives: vec![[[0.0; ROWS]; 2]; outputs],
            stream,
        }
    }

    /// Draws each row with a probability of `factors` times the magnitude of its gradient, capped
    /// at 1. The sampling is systematic, so the sample has nearly its expected size in every block.
    pub(super) fn add(&mut self, loss: &Loss, factors: &[f32], view: ScoredBlock<'_>) {
        loss.derive_block(view.logits, view.codes, &mut self.derivatives);
        for (output, [gradients, hessians]) in self.derivatives.iter_mut().enumerate() {
            let (mut chances, mut sizes) = ([0_u32; ROWS], [0.0_f32; ROWS]);
            let len = view.weights.len().min(ROWS);
            for row in 0..len {
                gradients[row] *= view.weights[row];
                hessians[row] *= view.weights[row];
                sizes[row] = gradients[row].abs();
                let chance = sizes[row] * factors[output];
                let chance = if chance < 1.0 { chance } else { 1.0 };
                // Adding 2^23 to a smaller float leaves its nearest integer in the low bits.
                let half =
                    (chance * (CERTAIN / 2 - 1) as f32 + (1 << 23) as f32).to_bits() & 0x7f_ffff;
                chances[row] = 2 * half + 2;
            }
            let mut lanes = [0.0; 8];
            for sizes in sizes.as_chunks::<8>().0 {
                (0..8).for_each(|lane| lanes[lane] += sizes[lane]);
            }
            self.sizes[output] += f64::from(lanes.iter().sum::<f32>());

            let (mut drawn, mut count) = ([0_u8; ROWS], 0);
            let mut due = self.stream.below(CERTAIN as usize) as u64;
            for (row, &chance) in chances[..len].iter().enumerate() {
                drawn[count % ROWS] = row as u8;
                due += u64::from(chance);
                count = (due / u64::from(CERTAIN)) as usize;
            }
            self.rows[output].extend(drawn[..count].iter().map(|&row| {
                let row = usize::from(row);
                let weight = CERTAIN as f32 / chances[row] as f32;
                Drawn {
                    row: (view.first_row + row) as u32,
                    gradient: gradients[row] * weight,
                    hessian: hessians[row] * weight,
                    mass: view.weights[row] * weight,
                }
            }));
        }
    }
}
