//! The gaps between the rows of two blocks. `grid` says what a gap proves.
//!
//! A sum starts at −h − h′ and takes in the dot product, so what it ends as is minus the gap.

use super::grid::{Block, PANEL, Strip};
use super::shortlist::{SHUT, Shortlists};
use crate::neighbors::lanes::{Kernel, Lanes};

/// The most rows in a block.
pub(super) const BLOCK: usize = 256;
const PANELS: usize = BLOCK / PANEL;
/// The rows whose gaps to a block are computed before any is looked at.
const BATCH: usize = 8;
/// The panels whose marks share a word.
const MARKED: usize = i32::BITS as usize / BATCH;

/// Offers the rows of `theirs` to the shortlists of `ours`, and the reverse if they have any.
pub(super) struct Meeting<'a, 'b> {
    pub(super) ours: (&'a Block, &'a mut Shortlists<'b>),
    pub(super) theirs: (&'a Block, Option<&'a mut Shortlists<'b>>),
}

/// What a batch of rows finds in a block.
struct Findings {
    /// For each panel, and in it for each row of the batch.
    sums: [[Strip; BATCH]; PANELS],
    /// A bit for each sum that passes either gate, in its lane, in the order of `sums`.
    marks: [Strip; PANELS / MARKED],
}

impl Kernel for Meeting<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let ((ours, our_lists), (theirs, mut their_lists)) = (self.ours, self.theirs);
        let mut found = Findings {
            sums: [[Strip([0; PANEL]); BATCH]; PANELS],
            marks: [Strip([0; PANEL]); PANELS / MARKED],
        };
        let panels = theirs.panels().len();
        for (index, panel) in ours.panels().enumerate() {
            for first in (index * PANEL..ours.rows.len())
                .step_by(BATCH)
                .take(PANEL / BATCH)
            {
                let rows = BATCH.min(ours.rows.len() - first);
                let their_floors = their_lists
                    .as_ref()
                    .map_or(&[SHUT; PANELS][..], |lists| lists.floors());
                // An open gate passes everything, so it is narrowed and the batch is done again.
                let mut again = our_lists.any_open(first..first + rows);
                loop {
                    let batch = (panel, first % PANEL, &our_lists.floors()[index]);
                    found.fill(lanes, batch, theirs, their_floors);
                    if !std::mem::take(&mut again) {
                        break;
                    }
                    for row in 0..rows {
                        let sums = found.sums[..panels].iter().map(|sums| &sums[row]);
                        our_lists.narrow_open(first + row, sums);
                    }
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
                    let gap = -found.sums[at][row].0[lane];
                    let (our, their) = (first + row, at * PANEL + lane);
                    let (our_row, their_row) = (ours.rows[our], theirs.rows[their]);
                    if our_row != their_row {
                        our_lists.offer(our, gap, their_row);
                    }
                    if let Some(lists) = &mut their_lists {
                        lists.offer(their, gap, our_row);
                    }
                }
            }
        }
    }
}

/// A panel, the first of its lanes that is meant, and its floors.
type Rows<'a> = (&'a [Strip], usize, &'a Strip);

impl Findings {
    #[inline(always)]
    fn fill<L: Lanes>(&mut self, lanes: L, ours: Rows<'_>, theirs: &Block, floors: &[Strip]) {
        self.marks.fill(Strip([0; PANEL]));
        for (at, theirs) in theirs.panels().zip(floors).enumerate().take(PANELS) {
            // As many sums at a time as the registers hold.
            if L::WIDTH == 16 {
                self.tile::<L, 8>(lanes, ours, theirs, (at, 0));
            } else {
                self.tile::<L, 4>(lanes, ours, theirs, (at, 0));
                self.tile::<L, 4>(lanes, ours, theirs, (at, 4));
            }
        }
    }

    /// Compares `ROWS` rows of the batch, from `skipped` on, with the block's panel `at`.
    #[inline(always)]
    fn tile<L: Lanes, const ROWS: usize>(
        &mut self,
        lanes: L,
        (ours, first, our_floors): Rows<'_>,
        (theirs, their_floors): (&[Strip], &Strip),
        (at, skipped): (usize, usize),
    ) {
        assert!(first <= PANEL - BATCH);
        let ours_at = |strip: &Strip, row: usize| strip.0[first + skipped + row];
        for start in (0..PANEL).step_by(2 * L::WIDTH) {
            let starts = [start, start + L::WIDTH];
            let mut sums = [[lanes.splat(0); ROWS]; 2];
            for (sums, start) in sums.iter_mut().zip(starts) {
                let halves = lanes.load(&theirs[0].0[start..]);
                for (row, sum) in sums.iter_mut().enumerate() {
                    *sum = lanes.add(halves, lanes.splat(ours_at(&ours[0], row)));
                }
            }
            for (ours, theirs) in ours[1..].iter().zip(&theirs[1..]) {
                let left = lanes.load(&theirs.0[starts[0]..]);
                let right = lanes.load(&theirs.0[starts[1]..]);
                let [lefts, rights] = &mut sums;
                for (row, sums) in lefts.iter_mut().zip(rights).enumerate() {
                    let pair = lanes.splat(ours_at(ours, row));
                    *sums.0 = lanes.add_dot(*sums.0, pair, left);
                    *sums.1 = lanes.add_dot(*sums.1, pair, right);
                }
            }
            for (sums, start) in sums.iter().zip(starts) {
                let their_floors = lanes.load(&their_floors.0[start..]);
                let mut marks = lanes.splat(0);
                for (row, &sum) in sums.iter().enumerate() {
                    lanes.store(sum, &mut self.sums[at][skipped + row].0[start..]);
                    let floors = [lanes.splat(ours_at(our_floors, row)), their_floors];
                    marks = lanes.mark(marks, 1 << row, sum, floors);
                }
                let word = &mut self.marks[at / MARKED].0[start..];
                let marks = lanes.shift_left(marks, (at % MARKED * BATCH + skipped) as u32);
                lanes.store(lanes.add(lanes.load(word), marks), word);
            }
        }
    }
}
