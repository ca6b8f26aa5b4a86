//! What has been decided and labelled so far.

/// The most points of history. Beyond that, every other one is dropped.
pub(super) const MOST_POINTS: usize = 512;
/// From this many labels of flagged rows only, the labels of unflagged rows are taken to be absent,
/// not just late.
const ONE_SIDED_LABELS: f64 = 100.0;

#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Record {
    /// The rows that were decided, and those of them that were flagged.
    pub(super) decided: [f64; 2],
    /// The rows that the budget kept from being flagged.
    pub(super) turned_away: f64,
    /// The rows flagged before the first batch that had an unflagged row.
    pub(super) flagged_early: f64,
    /// The weight of the labelled rows, in the order TP, FP, FN, TN.
    pub(super) cells: [f64; 4],
    /// Every `stride`-th batch: `decided`, and then `cells`.
    pub(super) history: Vec<[f64; 6]>,
    pub(super) batches: u64,
}

impl Record {
    pub(super) fn add_batch(&mut self, rows: usize, flagged: usize) {
        self.decided = [
            self.decided[0] + rows as f64,
            self.decided[1] + flagged as f64,
        ];
        if self.decided[0] == self.decided[1] {
            self.flagged_early = self.decided[1];
        }
        self.batches = self.batches.saturating_add(1);
        let stride = self
            .batches
            .div_ceil(MOST_POINTS as u64)
            .next_power_of_two();
        if self.batches.is_multiple_of(stride) {
            if self.history.len() >= MOST_POINTS {
                self.history = self.history.iter().copied().skip(1).step_by(2).collect();
            }
            self.history.push(self.now());
        }
    }

    pub(super) fn now(&self) -> [f64; 6] {
        let ([rows, flagged], [tp, fp, fn_, tn]) = (self.decided, self.cells);
        [rows, flagged, tp, fp, fn_, tn]
    }

    /// Whether labels with these total confusion counts leave out the unflagged rows.
    pub(super) fn ignores_unflagged_rows(&self, [tp, fp, fn_, tn]: [f64; 4]) -> bool {
        let unflagged = self.decided[0] - self.decided[1];
        unflagged >= ONE_SIDED_LABELS
            && fn_ + tn == 0.0
            && tp + fp - self.flagged_early >= ONE_SIDED_LABELS
    }
}
