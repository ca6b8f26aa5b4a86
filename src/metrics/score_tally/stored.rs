//! The serialised form of a tally of scores.

use super::bins::TallyBins;
use super::position;
use crate::base::class_key::ClassKey;
use crate::base::stored::versioned;
use crate::{Error, Result};

/// With this many bits dropped, the bins of all probabilities fit.
const MAX_SHIFT: u32 = 44;

versioned! {
    #[versions(1..=2)]
    pub(super) struct ScoreTally {
        has_f64: bool,
        shift: u32,
        /// The number of each occupied bin, ascending, and its positive and negative rows.
        bins: Vec<(u64, u64, u64)>,
        #[versions(2..)]
        class_key: Option<u32>,
    }
}

impl From<super::ScoreTally> for ScoreTally {
    fn from(tally: super::ScoreTally) -> Self {
        let shift = tally.bins.shift();
        let bins = tally.bins.entries();
        Self {
            version: 2,
            class_key: Some(tally.key.0),
            has_f64: tally.has_f64,
            shift,
            bins: bins
                .map(|(at, rows)| (at >> shift, rows[1], rows[0]))
                .collect(),
        }
    }
}

impl TryFrom<ScoreTally> for super::ScoreTally {
    type Error = Error;

    fn try_from(stored: ScoreTally) -> Result<Self> {
        let shift = stored.shift;
        if shift > MAX_SHIFT {
            return Err(Error::parameter("shift", shift, "at most 44"));
        }
        let mut tally = Self {
            bins: TallyBins::with_shift(shift),
            has_f64: stored.has_f64,
            key: ClassKey(stored.class_key.flatten()),
            ..Self::new()
        };
        let (mut entries, mut previous) = (Vec::new(), None);
        for (bin, positives, negatives) in stored.bins {
            let edge = position::lower_edge(bin << shift);
            let exists = (0.0..=1.0).contains(&edge) && position::of(edge) >> shift == bin;
            if !exists || previous >= Some(bin) || [positives, negatives] == [0; 2] {
                let expected = "occupied bins of probabilities, ascending";
                return Err(Error::parameter("bins", bin, expected));
            }
            tally.count_rows(positives, negatives)?;
            entries.push((bin << shift, [negatives, positives]));
            previous = Some(bin);
        }
        tally.bins.add_all(entries, shift);
        Ok(tally)
    }
}
