//! The gaps between the rows of two blocks. `grid` says what a gap proves.

use super::grid::{Block, PANEL, Strip};
use super::shortlist::Shortlists;
use crate::neighbors::lanes::{Kernel, Lanes};

/// The most rows in a block.
pub(super) const BLOCK: usize = 256;
const PANELS: usize = BLOCK / PANEL;
/// The rows whose gaps to a block are computed before any is looked at.
const BAND: usize = 8;
/// The gates of rows that want no neighbours.
static SHUT: [Strip; PANELS] = [Strip([-1; PANEL]); PANELS];

/// Offers the rows of `theirs` to the shortlists of `ours`, and the reverse if they have any.
pub(super) struct Meeting<'a, 'b> {
    pub(super) ours: (&'a Block, &'a mut Shortlists<'b>),
    pub(super) theirs: (&'a Block, Option<&'a mut Shortlists<'b>>),
}

impl Kernel for Meeting<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let ((ours, our_lists), (theirs, mut their_lists)) = (self.ours, self.theirs);
        let mut gaps = [[Strip([0; PANEL]); PANELS]; BAND];
        let mut hits = [(0_u32, 0_u32); BAND * PANELS];
        let panels = theirs.panels().len();
        let bands = ours
            .panels()
            .flat_map(|p| (0..PANEL).step_by(BAND).map(move |at| (p, at)));
        for ((panel, lane), first) in bands.zip((0..ours.rows.len()).step_by(BAND)) {
            for (at, other) in theirs.panels().enumerate() {
                // As many sums as the registers hold.
                if L::WIDTH == 16 {
                    tile::<L, 8>(lanes, (panel, lane), other, (&mut gaps, at));
                } else {
                    tile::<L, 4>(lanes, (panel, lane), other, (&mut gaps, at));
                    tile::<L, 4>(lanes, (panel, lane + 4), other, (&mut gaps[4..], at));
                }
            }

            // Few pairs pass, at no predictable place, so they are listed without a branch.
            let mut found = 0;
            let their_gates = their_lists
                .as_ref()
                .map_or(&SHUT[..], |lists| lists.gates());
            for (row, gaps) in gaps.iter().enumerate().take(ours.rows.len() - first) {
                let gate = lanes.splat(our_lists.gate_for(first + row, &gaps[..panels]));
                for (at, (gaps, gates)) in gaps[..panels].iter().zip(their_gates).enumerate() {
                    let mut passed = 0;
                    for lane in (0..PANEL).step_by(L::WIDTH) {
                        let (gaps, gates) = (&gaps.0[lane..], &gates.0[lane..]);
                        passed |=
                            lanes.within_either(lanes.load(gaps), gate, lanes.load(gates)) << lane;
                    }
                    hits[found % hits.len()] = ((row * PANELS + at) as u32, passed as u32);
                    found += usize::from(passed != 0);
                }
            }

            for &(place, mut passed) in &hits[..found] {
                let (row, at) = (place as usize / PANELS % BAND, place as usize % PANELS);
                while passed != 0 {
                    let lane = passed.trailing_zeros() as usize;
                    passed &= passed - 1;
                    let gap = gaps[row][at].0[lane];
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

/// The gaps from `ROWS` rows of one panel, starting at a lane, to every row of another panel.
#[inline(always)]
fn tile<L: Lanes, const ROWS: usize>(
    lanes: L,
    (ours, first): (&[Strip], usize),
    theirs: &[Strip],
    (gaps, at): (&mut [[Strip; PANELS]], usize),
) {
    assert!(first <= PANEL - ROWS);
    for start in (0..PANEL).step_by(2 * L::WIDTH) {
        let starts = [start, start + L::WIDTH];
        let mut sums = [[lanes.splat(0); 2]; ROWS];
        for (ours, theirs) in ours[1..].iter().zip(&theirs[1..]) {
            let left = lanes.load(&theirs.0[starts[0]..]);
            let right = lanes.load(&theirs.0[starts[1]..]);
            for (row, sums) in sums.iter_mut().enumerate() {
                let pair = lanes.splat(ours.0[first + row]);
                sums[0] = lanes.add_dot(sums[0], pair, left);
                sums[1] = lanes.add_dot(sums[1], pair, right);
            }
        }
        for (row, (sums, gaps)) in sums.iter().zip(&mut gaps[..ROWS]).enumerate() {
            let half = lanes.splat(ours[0].0[first + row]);
            for (&sum, start) in sums.iter().zip(starts) {
                let gap = lanes.add_sub(half, lanes.load(&theirs[0].0[start..]), sum);
                lanes.store(gap, &mut gaps[at].0[start..]);
            }
        }
    }
}
