//! The lower bounds between the rows of two blocks. `quantized` derives them.
//!
//! Below AVX-512 the multiplier is the bottleneck, so the integer products use Winograd's inner
//! product, which halves the multiplications:
//!
//! ```text
//! a₁b₁ + a₂b₂ = (a₁ + b₂)(a₂ + b₁) − a₁a₂ − b₁b₂
//! ```
//!
//! The last two terms belong to one row each, and are summed once. Partial sums may wrap, which
//! does no harm as the total fits.

use super::quantized::{BATCH, BatchColumns, Block, PANEL, PanelStrips, Quantizer, Strip};
use super::shortlist::{CLOSED, Shortlists};
use crate::neighbors::lanes::{Kernel, Lanes};

/// The most rows in a block.
pub(super) const BLOCK: usize = 256;
const PANELS: usize = BLOCK / PANEL;
/// The number of panels whose marks share a word.
const MARKED: usize = i32::BITS as usize / BATCH;

/// Offers the rows of `theirs` to the shortlists of `ours`, and the reverse if they have any.
pub(super) struct BlockPair<'a, 'b> {
    pub(super) quantizer: Quantizer,
    pub(super) ours: (&'a Block, &'a mut Shortlists<'b>),
    pub(super) theirs: (&'a Block, Option<&'a mut Shortlists<'b>>),
}

/// Eight lanes of a panel.
struct QueryBatch<'a> {
    halves: [i32; BATCH],
    steps: [i32; BATCH],
    /// What the integer products start from.
    starts: [i32; BATCH],
    cutoffs: [i32; BATCH],
    coordinates: &'a [BatchColumns],
}

/// The lower bounds from a batch to a block.
struct BatchBounds {
    /// For each panel, and in it for each row of the batch.
    lower: [[Strip; BATCH]; PANELS],
    /// A bit for each bound that passes either row's cutoff, in its lane, in the order of `lower`.
    marks: [Strip; PANELS / MARKED],
}

impl Kernel for BlockPair<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let ((ours, our_lists), (theirs, mut their_lists)) = (self.ours, self.theirs);
        let quantizer = self.quantizer;
        let mut found = BatchBounds {
            lower: [[Strip([0; PANEL]); BATCH]; PANELS],
            marks: [Strip([0; PANEL]); PANELS / MARKED],
        };
        let mut their_steps = [Strip([0; PANEL]); PANELS];
        for (steps, panel) in their_steps.iter_mut().zip(theirs.panels()) {
            *steps = *panel.steps;
        }
        let panels = theirs.panels().len();
        for (index, panel) in ours.panels().enumerate() {
            let firsts = (index * PANEL..ours.rows.len()).step_by(BATCH);
            for first in firsts.take(PANEL / BATCH) {
                let rows = BATCH.min(ours.rows.len() - first);
                let their_cutoffs = their_lists
                    .as_ref()
                    .map_or(&[CLOSED; PANELS][..], |lists| lists.cutoffs());
                let mut batch = QueryBatch::new::<L>(ours, panel, first, quantizer.slack);
                batch.cutoffs = our_lists.cutoffs()[index].batch(first);
                found.fill(lanes, &batch, theirs, their_cutoffs);
                // An open cutoff passes everything, so it is narrowed and the marks are set again.
                if our_lists.any_open(first..first + rows) {
                    for row in 0..rows {
                        let lower = found.lower[..panels].iter().map(|lower| &lower[row]);
                        our_lists.narrow_open(
                            first + row,
                            batch.steps[row],
                            lower.zip(&their_steps),
                        );
                    }
                    batch.cutoffs = our_lists.cutoffs()[index].batch(first);
                    found.mark_again(lanes, &batch, &their_cutoffs[..panels]);
                }

                let mut places = 0;
                for at in (0..u64::BITS as usize).step_by(L::WIDTH) {
                    let marks = lanes.load(&found.marks[at / PANEL].0[at % PANEL..]);
                    places |= lanes.nonzero(marks) << at;
                }
                // One loop over all marks has one unpredictable end, not one for each place.
                while places != 0 {
                    let place = places.trailing_zeros() as usize;
                    let (word, lane) = (place / PANEL, place % PANEL);
                    let marks = &mut found.marks[word].0[lane];
                    let bit = marks.trailing_zeros() as usize;
                    *marks &= marks.wrapping_sub(1);
                    places ^= u64::from(*marks == 0) << place;

                    let (at, row) = (word * MARKED + bit / BATCH % MARKED, bit % BATCH);
                    let lower = found.lower[at][row].0[lane];
                    let upper = quantizer.upper(lower, [batch.steps[row], their_steps[at].0[lane]]);
                    let (our, their) = (first + row, at * PANEL + lane);
                    let (our_row, their_row) = (ours.rows[our], theirs.rows[their]);
                    if our_row != their_row {
                        our_lists.offer(our, [lower, upper], their_row);
                    }
                    if let Some(lists) = &mut their_lists {
                        lists.offer(their, [lower, upper], our_row);
                    }
                }
            }
        }
    }
}

/// AVX-512 multiplies and adds in one instruction, which beats Winograd's three for two.
#[inline(always)]
const fn uses_winograd<L: Lanes>() -> bool {
    L::WIDTH < 16
}

impl<'a> QueryBatch<'a> {
    /// The batch that starts at the row `first` of `block`, which is in `panel`.
    #[inline(always)]
    fn new<L: Lanes>(block: &'a Block, panel: PanelStrips<'_>, first: usize, slack: i32) -> Self {
        let width = panel.coordinates.len();
        let coordinates = &block.batches[first / BATCH * width..][..width];
        let mut starts = [slack; BATCH];
        if uses_winograd::<L>() {
            for (start, own_term) in starts.iter_mut().zip(panel.own_terms.batch(first)) {
                *start += own_term;
            }
        }
        Self {
            halves: panel.halves.batch(first),
            steps: panel.steps.batch(first),
            starts,
            cutoffs: [0; BATCH],
            coordinates,
        }
    }
}

impl BatchBounds {
    #[inline(always)]
    fn fill<L: Lanes>(
        &mut self,
        lanes: L,
        ours: &QueryBatch<'_>,
        theirs: &Block,
        cutoffs: &[Strip],
    ) {
        self.marks.fill(Strip([0; PANEL]));
        for (at, theirs) in theirs.panels().zip(cutoffs).enumerate().take(PANELS) {
            for start in (0..PANEL).step_by(2 * L::WIDTH) {
                // As many sums at a time as the registers hold.
                if L::WIDTH == 16 {
                    self.tile::<L, 8>(lanes, ours, theirs, (at, start, 0));
                } else {
                    self.tile::<L, 4>(lanes, ours, theirs, (at, start, 0));
                    self.tile::<L, 4>(lanes, ours, theirs, (at, start, 4));
                }
            }
        }
    }

    /// Compares `ROWS` rows of the batch, from `skipped` on, with two vectors of the block's panel
    /// `at`, from the lane `start` on.
    #[inline(always)]
    fn tile<L: Lanes, const ROWS: usize>(
        &mut self,
        lanes: L,
        ours: &QueryBatch<'_>,
        (theirs, their_cutoffs): (PanelStrips<'_>, &Strip),
        (at, start, skipped): (usize, usize, usize),
    ) {
        assert!(start <= PANEL - 2 * L::WIDTH);
        let starts = [start, start + L::WIDTH];
        let mut sums = [[lanes.splat(0); ROWS]; 2];
        for (sums, start) in sums.iter_mut().zip(starts) {
            for (row, sum) in (skipped..).zip(sums) {
                *sum = lanes.splat(ours.starts[row]);
                if uses_winograd::<L>() {
                    *sum = lanes.add(*sum, lanes.load(&theirs.own_terms.0[start..]));
                }
            }
        }
        for (ours, [first, second]) in ours.coordinates.iter().zip(theirs.coordinates) {
            for (sums, start) in sums.iter_mut().zip(starts) {
                let b = [
                    lanes.load(&first.0[start..]),
                    lanes.load(&second.0[start..]),
                ];
                for row in 0..ROWS {
                    let a = [
                        lanes.splat(ours[0][skipped + row]),
                        lanes.splat(ours[1][skipped + row]),
                    ];
                    sums[row] = if uses_winograd::<L>() {
                        let factors = [lanes.add_pairs(a[0], b[1]), lanes.add_pairs(a[1], b[0])];
                        lanes.add_dot(sums[row], factors[0], factors[1])
                    } else {
                        lanes.add_dot(lanes.add_dot(sums[row], a[0], b[0]), a[1], b[1])
                    };
                }
            }
        }
        for (sums, start) in sums.iter().zip(starts) {
            let their_halves = lanes.load(&theirs.halves.0[start..]);
            let their_steps = lanes.load(&theirs.steps.0[start..]);
            let their_cutoffs = lanes.load(&their_cutoffs.0[start..]);
            let mut marks = lanes.splat(0);
            for (row, &sum) in (skipped..skipped + ROWS).zip(sums).rev() {
                let halves = [lanes.splat(ours.halves[row]), their_halves];
                let steps = [lanes.splat(ours.steps[row]), their_steps];
                let lower = lanes.lower_bound(halves, sum, steps);
                lanes.store(lower, &mut self.lower[at][row].0[start..]);
                let cutoffs = [lanes.splat(ours.cutoffs[row]), their_cutoffs];
                marks = lanes.add(lanes.add(marks, marks), lanes.exceeds(lower, cutoffs));
            }
            self.add_marks::<L, ROWS>(lanes, marks, (at, start, skipped));
        }
    }

    /// Sets the marks from the stored bounds, after the batch's cutoffs have changed.
    #[inline(always)]
    fn mark_again<L: Lanes>(&mut self, lanes: L, ours: &QueryBatch<'_>, their_cutoffs: &[Strip]) {
        self.marks.fill(Strip([0; PANEL]));
        for (at, their_cutoffs) in their_cutoffs.iter().enumerate() {
            for start in (0..PANEL).step_by(L::WIDTH) {
                let (mut marks, theirs) = (lanes.splat(0), lanes.load(&their_cutoffs.0[start..]));
                for (row, lower) in self.lower[at].iter().enumerate().rev() {
                    let cutoffs = [lanes.splat(ours.cutoffs[row]), theirs];
                    let failed = lanes.exceeds(lanes.load(&lower.0[start..]), cutoffs);
                    marks = lanes.add(lanes.add(marks, marks), failed);
                }
                self.add_marks::<L, BATCH>(lanes, marks, (at, start, 0));
            }
        }
    }

    /// Sets the marks of `ROWS` rows from `skipped` on. `failed` has −2ⁱ for the i-th of them if it
    /// passes neither cutoff, which takes two additions a row to collect.
    #[inline(always)]
    fn add_marks<L: Lanes, const ROWS: usize>(
        &mut self,
        lanes: L,
        failed: L::Ints,
        (panel, start, skipped): (usize, usize, usize),
    ) {
        let word = &mut self.marks[panel / MARKED].0[start..];
        let marks = lanes.add(failed, lanes.splat((1 << ROWS) - 1));
        let marks = lanes.shift_left(marks, (panel % MARKED * BATCH + skipped) as u32);
        lanes.store(lanes.add(lanes.load(word), marks), word);
    }
}
