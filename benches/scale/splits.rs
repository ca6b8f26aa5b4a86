//! Splits and bootstrap intervals.

use counterweight::Result;
use counterweight::validation::{Bootstrap, StratifiedKFold, TimeSplit};

use crate::Case;
use crate::inputs::{codes, scores};
use crate::measure::measure;

pub const VALIDATION: &[Case] = &[
    ("`StratifiedKFold`, {} rows", 300_000, |n| {
        let (y, _) = scores(n, 0.05);
        measure(|| StratifiedKFold::new().split(&y, 1))
    }),
    ("`StratifiedKFold`, {} rows in groups of 5", 100_000, |n| {
        let ((y, _), groups) = (scores(n, 0.05), codes(n, n / 5, 2));
        measure(|| StratifiedKFold::new().split_groups(&y, &groups, 1))
    }),
    ("`TimeSplit`, {} rows over 365 days", 300_000, |n| {
        let days: Vec<i64> = codes(n, 365, 2).iter().map(|&day| day as i64).collect();
        measure(|| TimeSplit::new().split(&days))
    }),
    (
        "`Bootstrap` of a mean, 200 resamples of {} rows",
        20_000,
        |n| {
            let (y, scores) = scores(n, 0.05);
            let mean = |rows: &[usize]| -> Result<f64> {
                Ok(rows.iter().map(|&row| scores[row]).sum::<f64>() / rows.len() as f64)
            };
            measure(|| Bootstrap::new().resamples(200).interval(&y, mean, 1))
        },
    ),
];
