//! Does resampling beat moving the threshold? Cross-validates both on the wine data.
//!
//! ```sh
//! cargo run --release --example compare
//! ```

mod models;

use counterweight::cost::{BinaryCosts, FalseNegative, FalsePositive};
use counterweight::metrics::Ranking;
use counterweight::ndarray::{Array1, Axis};
use counterweight::neighbors::Search;
use counterweight::resampling::*;
use counterweight::validation::{Bootstrap, StratifiedKFold};
use models::{Model, Sampler, no_sampler};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn samplers() -> Vec<(&'static str, Sampler)> {
    // The columns differ in scale, and this scales them on each training part alone.
    let scaled = || Search::new().standardize(true);
    let smote = || Smote::new().search(scaled());
    let edited = || EditedNeighbors::new().search(scaled());
    vec![
        ("none", no_sampler()),
        ("random over", Box::new(RandomOver::new())),
        ("random under", Box::new(RandomUnder::new())),
        ("SMOTE", Box::new(smote())),
        ("ADASYN", Box::new(Adasyn::new().search(scaled()))),
        ("Tomek links", Box::new(TomekLinks::new().search(scaled()))),
        ("NearMiss", Box::new(NearMiss::new().search(scaled()))),
        ("SMOTE + ENN", Box::new(Chain::new(smote(), edited()))),
    ]
}

fn main() -> Result<()> {
    let (x, y) = test_data::raw::wine();
    let y = Array1::from(y);
    let costs = BinaryCosts::new(FalsePositive(1.0), FalseNegative(5.0))?;

    // Some wines are listed more than once. As a group, duplicates stay in one fold.
    let groups = x.map_axis(Axis(1), |row| row.mapv(f64::to_bits).to_vec());
    let k_fold = StratifiedKFold::new().repeats(3);
    let splits = k_fold.split_groups(&y, &groups, 1)?;

    for model in Model::ALL {
        // Each wine is tested three times, and the bootstrap keeps those together too.
        let rows = Vec::from_iter((0..3 * y.len()).map(|at| at % y.len()));
        let (actual, groups) = (&y.select(Axis(0), &rows), groups.select(Axis(0), &rows));
        let mut results = Vec::new();
        for (name, sampler) in samplers() {
            let (mut raw, mut corrected) = (Vec::new(), Vec::new());
            for repeat in splits.chunks(5) {
                let [own, moved] = model.out_of_fold((&x, &y), &*sampler, repeat)?;
                raw.extend(own);
                corrected.extend(moved);
            }
            results.push((name, Array1::from(raw), corrected));
        }
        let cost = |flagged: &Array1<bool>, rows: &[usize]| {
            let (actual, flagged) = (actual.select(Axis(0), rows), flagged.select(Axis(0), rows));
            let summary = costs.realized_cost(&actual, &flagged, &true);
            summary.map(|summary| 100.0 * summary.mean())
        };
        let all: Vec<usize> = (0..actual.len()).collect();
        let threshold_alone = costs.decide(&results[0].1)?;

        println!(
            "{model:?}: cost for every 100 wines, and its excess over the cost threshold alone"
        );
        println!(
            "{:13}{:>6}{:>29}{:>29}",
            "sampler", "AP", "raw, at 1/2", "corrected, at 1/6"
        );
        for (name, raw, p) in &results {
            let precision = Ranking::new(actual, p, &true)?.average_precision();
            print!("{name:13}{precision:6.3}");
            let at_half = raw.mapv(|p| p >= 0.5);
            for flagged in [at_half, costs.decide(p)?] {
                let excess = |rows: &[usize]| -> counterweight::Result<f64> {
                    Ok(cost(&flagged, rows)? - cost(&threshold_alone, rows)?)
                };
                let excess = Bootstrap::new().interval_groups(actual, &groups, excess, 3)?;
                let (cost, lower, upper) = (cost(&flagged, &all)?, excess.lower(), excess.upper());
                print!("{cost:12.1} ({lower:+5.1} to {upper:+5.1})");
            }
            println!();
        }
        println!();
    }
    Ok(())
}
