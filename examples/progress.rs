//! A progress bar for a long resampling, which gives up after a minute.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use counterweight::ndarray::{Array1, Array2};
use counterweight::resampling::{Chain, Context, EditedNeighbors, Resample, Smote};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

const ROWS: usize = 60_000;
const WIDTH: usize = 40;

fn main() -> counterweight::Result<()> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let x = Array2::from_shape_simple_fn((ROWS, 30), || rng.random::<f64>());
    let y = Array1::from_shape_fn(
        ROWS,
        |row| if x[[row, 0]] > 0.95 { "rare" } else { "common" },
    );

    let deadline = Instant::now() + Duration::from_secs(60);
    let drawn = AtomicUsize::new(usize::MAX);
    let context = Context::new(42).on_progress(|progress| {
        // Calls are frequent, so draw only when the bar moves. Each search gets a line.
        let filled = (progress.fraction() * WIDTH as f64) as usize;
        if drawn.swap(filled, Ordering::Relaxed) != filled {
            let end = if filled == WIDTH { "\n" } else { "" };
            eprint!(
                "\r[{:WIDTH$}] {:3.0}%{end}",
                "#".repeat(filled),
                100.0 * progress.fraction()
            );
        }
        if Instant::now() < deadline {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    });

    let out = Chain::new(Smote::new(), EditedNeighbors::new()).resample(&x, &y, &context)?;
    println!(
        "before\n{}\n\nafter\n{}",
        out.counts_before(),
        out.counts_after()
    );
    Ok(())
}
