//! Every sampler that searches reports its progress, and can be cancelled at any report.

use std::ops::ControlFlow::{Break, Continue};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use counterweight::Error;
use counterweight::resampling::{Chain, Context, EditedNeighbors, Resample, Smote};

use super::data;
use super::table::{self, Has};

#[test]
fn each_step_rises_to_one_and_changes_nothing() {
    let (x, y) = data(&[600, 50, 30], 4, 1);
    for entry in table::all::<f64, u8>() {
        let (name, x) = (entry.name, entry.input(&x));
        let reports = Mutex::new(Vec::new());
        let context = Context::new(3).on_progress(|progress| {
            reports
                .try_lock()
                .expect("one call at a time")
                .push(progress);
            Continue(())
        });
        let out = entry.sampler.resample(&x, &y, &context).unwrap();
        assert_eq!(out, entry.sampler.resample(&x, &y, 3).unwrap(), "{name}");

        let reports = reports.lock().unwrap();
        let last = reports.last().map(|progress| progress.fraction());
        assert_eq!(last, entry.has(Has::Distances).then_some(1.0), "{name}");
        assert!(reports.iter().all(|p| p.done() <= p.total()), "{name}");
        for pair in reports.windows(2) {
            let goes_on = pair[0].total() == pair[1].total() && pair[0].done() <= pair[1].done();
            assert!(goes_on || pair[0].fraction() == 1.0, "{name}: {pair:?}");
        }
    }
}

#[test]
fn cancelling_ends_the_run_with_no_further_report() {
    let (x, y) = data(&[600, 50, 30], 4, 1);
    for entry in table::all::<f64, u8>()
        .iter()
        .filter(|e| e.has(Has::Distances))
    {
        let x = entry.input(&x);
        let run = |allowed: usize| {
            let calls = AtomicUsize::new(0);
            let context = Context::new(3).on_progress(|_| match calls.fetch_add(1, Relaxed) {
                call if call < allowed => Continue(()),
                _ => Break(()),
            });
            let result = entry.sampler.resample(&x, &y, &context);
            (result, calls.load(Relaxed))
        };
        let (_, total) = run(usize::MAX);
        for allowed in (0..total).step_by(total.div_ceil(25)).chain([total - 1]) {
            let (result, calls) = run(allowed);
            assert!(
                matches!(result, Err(Error::Cancelled)),
                "{} at {allowed}",
                entry.name
            );
            assert_eq!(calls, allowed + 1, "{}", entry.name);
        }
    }
}

/// A callback that waits for parallel work of its own takes up the sampler's tasks meanwhile.
#[test]
fn a_callback_may_take_up_tasks_of_the_sampler() {
    let (x, y) = data(&[500, 60], 20, 1);
    let chain = Chain::new(Smote::new(), EditedNeighbors::new());
    let context = Context::new(3).on_progress(|_| {
        rayon::yield_now();
        Continue(())
    });
    let out = crate::common::on_threads(8, || chain.resample(&x, &y, &context));
    assert_eq!(out.unwrap(), chain.resample(&x, &y, 3).unwrap());
}
