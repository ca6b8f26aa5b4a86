//! The monitor.

use counterweight::data::Weighted;
use counterweight::prevalence::Monitor;

use super::answers::{answer, hostile};
use super::inputs::{count, float, inputs};

hostile! {
    cases = 500;

    fn monitors(i in inputs(), rows in count(), level in float(), edge in float(), kind in 0..3_usize) {
        let labels = [(&i.y).into(), Weighted::counts(&i.y, &i.weights), Weighted::sampled(&i.y, &i.weights)];
        let Some(monitor) = answer(Monitor::fit(labels[kind], &i.p, &1)) else { return Ok(()) };
        let mut monitor = answer(monitor.clone().window(rows.saturating_mul(1000))).unwrap_or(monitor);
        for batch in [i.q.to_vec(), vec![edge; 300], vec![]] {
            let before = monitor.clone();
            let Some(status) = answer(monitor.update(&batch)) else {
                assert_eq!(monitor, before);
                continue;
            };
            assert!(0.0 < status.prevalence() && status.prevalence() < 1.0);
            assert!(monitor.prevalence().shares().iter().all(|&share| share > 0.0));
            let interval = answer(status.interval(level));
            assert!(interval.is_none_or(|found| [0.0, found.lower(), found.upper(), 1.0].is_sorted()));
            answer(status.expected(level, rows));
            assert_eq!(status.changed_columns().len(), 0);
            assert!(!status.to_string().contains("NaN"));
        }
        monitor.restart();
        assert!(!monitor.status().drifted());
    }
}
